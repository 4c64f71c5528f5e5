// What the files of date and time functions share.
#pragma once

#include <cstdint>
#include <string_view>

#include "functions/registry.h"
#include "functions/vectorize.h"
#include "types/calendar.h"

namespace bowstring {

inline int64_t DayOf(Timestamp t) { return FloorDivide(t.micros, kMicrosPerDay); }
inline int64_t MicrosOf(Timestamp t) { return FloorModulo(t.micros, kMicrosPerDay); }

inline Result<Timestamp> ToTimestamp(Int128 micros) {
  ASSIGN_OR_RETURN(const int64_t fitted, OrOverflow(IfFits<int64_t>(micros), "TIMESTAMP"));
  return Timestamp{fitted};
}

// TIMESTAMPTZ, as a result in this statement.
LogicalType InstantType(const BindContext& context);

// The type in which a call reads its times: microseconds, as instants if any argument is one.
LogicalType TimeTypeOf(const CallSite& call);
// The same, but in nanoseconds if any argument is, so that it loses no digits.
LogicalType ExactTimeTypeOf(const CallSite& call);
// The same, or the TIME type of an argument that is one.
LogicalType TicksTypeOf(const CallSite& call);

// Binds the rest of a call, given what one of its arguments names, such as a part or a zone.
using NamedBinder = Result<BoundFunction> (*)(const CallSite& rest, std::string_view name);

// Binds a call whose argument `index` is such a name. Unless it is a constant, the call has the
// types that it has for `model`, and is bound again for each name in a batch.
Result<BoundFunction> BindNamed(const CallSite& call, size_t index, std::string_view model,
                                NamedBinder bind);

// The families that RegisterDatesAndTimes consists of, each in the file of its name.
[[gnu::cold]] void AddExtraction(FunctionRegistry* registry);
[[gnu::cold]] void AddOwnZones(FunctionRegistry* registry);
[[gnu::cold]] void AddSpans(FunctionRegistry* registry);
[[gnu::cold]] void AddTimeBuckets(FunctionRegistry* registry);
[[gnu::cold]] void AddConstructors(FunctionRegistry* registry);
[[gnu::cold]] void AddTimeFormats(FunctionRegistry* registry);
[[gnu::cold]] void AddToChar(FunctionRegistry* registry);

}  // namespace bowstring
