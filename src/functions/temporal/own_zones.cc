// The functions that go by the zone in a timestamp's Arrow type, as pandas and Polars do. All
// others go by the session's zone.
#include <array>
#include <span>
#include <string>

#include "functions/temporal/time_calls.h"

namespace bowstring {
namespace {

bool IsDateOrTimestamp(const LogicalType& type) {
  return type.id() == TypeId::kDate || IsTimestamp(type);
}

// Gives the values of its one argument as they are, under another type.
BoundFunction Relabelled(const LogicalType& from, const LogicalType& to) {
  return MakeScalar(
      {from}, to, Nulls::kPropagate,
      [](std::span<const Vector> arguments, size_t) -> Result<Vector> { return arguments[0]; });
}

Result<BoundFunction> BindWallClock(const CallSite& call) {
  if (call.size() != 1) return call.Mismatch();
  const LogicalType type = IsNull(call.type(0)) ? LogicalType::Timestamp() : call.type(0);
  if (!IsDateOrTimestamp(type) && type.id() != TypeId::kTime) return call.Mismatch();
  if (!HasTimeZone(type)) return Relabelled(type, type);
  ASSIGN_OR_RETURN(const Clock clock, ClockOf(type, type.zone()));
  const LogicalType result = LogicalType::Timestamp(type.unit());
  if (clock.zone.is_utc()) return Relabelled(type, result);
  return Vectorize([clock](int64_t ticks) {
           return OrOverflow(IfFits<int64_t>(clock.ToLocal(ticks)), "TIMESTAMP");
         })
      .Typed({type}, result)
      .RarelyFailing();
}

Result<BoundFunction> BindWithWallClock(const CallSite& call) {
  if (call.size() != 2) return call.Mismatch();
  const LogicalType type = IsNull(call.type(0)) ? LogicalType::Timestamp() : call.type(0);
  const LogicalType& given = call.type(1);
  if (!IsDateOrTimestamp(type) || HasTimeZone(given) ||
      (!IsDateOrTimestamp(given) && !IsNull(given)))
    return call.Mismatch();
  if (!IsTimestamp(type))
    return Vectorize([](int32_t, int32_t day) { return day; }).Typed({type, type}, type);
  ASSIGN_OR_RETURN(const Clock clock, ClockOf(type, type.zone()));
  const auto move = [clock](int64_t ticks, int64_t local) {
    const auto same_offset = IfFits<int64_t>(local - (clock.ToLocal(ticks) - ticks));
    const bool keeps_offset = same_offset && clock.ToLocal(*same_offset) == local;
    return OrOverflow(keeps_offset ? same_offset : IfFits<int64_t>(clock.ToInstant(local)),
                      "TIMESTAMP");
  };
  return Vectorize(move).Typed({type, LogicalType::Timestamp(type.unit())}, type).RarelyFailing();
}

Result<BoundFunction> BindWithTimeZone(const CallSite& call) {
  if (call.size() != 2) return call.Mismatch();
  const LogicalType type = IsNull(call.type(0)) ? LogicalType::Timestamp() : call.type(0);
  if (!IsTimestamp(type)) return call.Mismatch();
  ASSIGN_OR_RETURN(const Value zone, call.Constant(1, LogicalType::Varchar()));
  RETURN_IF_ERROR(TimeZone::Find(zone.text()));
  BoundFunction function =
      Relabelled(type, LogicalType::Timestamp(type.unit(), std::string(zone.text())));
  function.argument_types.push_back(LogicalType::Varchar());
  return function;
}

}  // namespace

void AddOwnZones(FunctionRegistry* r) {
  r->Add({"with_time_zone", "with_time_zone(t, 'zone')",
          "The same instant, with that zone in its Arrow type. A TIMESTAMP counts as UTC.",
          "with_time_zone(TIMESTAMP '2021-07-01 12:00', 'UTC')", "2021-07-01 12:00:00+00"},
         BindWithTimeZone);
  r->Add({"wall_clock", "wall_clock(t)",
          "An instant on the wall clock of the zone in its Arrow type, and not of the session's. "
          "A date or time without a zone stays as it is.",
          "wall_clock(with_time_zone(TIMESTAMP '2021-07-01 12:00', 'Asia/Tokyo'))",
          "2021-07-01 21:00:00"},
         BindWallClock);
  r->Add({"with_wall_clock", "with_wall_clock(t, local)",
          "The value of the type of `t` whose `wall_clock` is `local`. Of two such instants, the "
          "one with the UTC offset of `t`.",
          "with_wall_clock(DATE '2021-07-01', TIMESTAMP '2022-01-01 12:00')", "2022-01-01"},
         BindWithWallClock);
}

}  // namespace bowstring
