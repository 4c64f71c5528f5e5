// Histograms whose bins are given.
#pragma once

#include <cstdint>
#include <span>

#include "functions/aggregate/grouped_rows.h"
#include "functions/registry.h"

namespace bowstring {

// Whether a bin has the values from the one before it up to its own, or only its own.
enum class BinKind : uint8_t { kUpperBound, kExact };

// histogram(x, bins) and histogram_exact(x, bins).
Result<BoundFunction> BindBinnedHistogram(BinKind kind, const CallSite& call);

Result<BoundFunction> BindIsOtherBin(const CallSite& call);

LogicalType HistogramType(const LogicalType& key);

// A map for each of `groups`, which are ranges of the keys and their counts. NULL for an empty one.
Vector MakeHistograms(const Vector& keys, std::span<const int64_t> counts,
                      std::vector<ListRef> groups);

}  // namespace bowstring
