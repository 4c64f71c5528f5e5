// Finding the records in a JSON file: the items of its one array, or one value after another.
// Only brackets and quotes are looked at; whether a record is JSON is for the parser to say.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text/chunk_stream.h"

namespace bowstring {

enum class JsonLayout : uint8_t { kArray, kValues };

Result<JsonLayout> FindJsonLayout(const InputFile& file, const std::string& encoding);

BoundaryFinder JsonBoundaryFinder(JsonLayout layout);

// An entry is an item of the array, or whole lines. It is nearly always one record, but several
// may share a line. With `recovers`, a record that is never closed does not take the next with it.
Result<std::vector<std::string_view>> SplitEntries(const Chunk& chunk, JsonLayout layout,
                                                   bool recovers);

// The records of an entry. One that is never closed takes the rest.
std::vector<std::string_view> SplitRecords(std::string_view entry);

// Where a record that is never closed breaks off: at a line break in a string, or at its end.
// Nothing if it is closed.
std::optional<size_t> BreakingPoint(std::string_view record);

}  // namespace bowstring
