#include "lake/iceberg/time_travel.h"

#include <ranges>

#include "common/identifier.h"
#include "common/suggestions.h"
#include "functions/cast.h"
#include "types/datetime.h"
#include "types/numbers.h"

namespace bowstring::iceberg {
namespace {

std::string TextOfMillis(int64_t millis) {
  const Value time = Value::FromInteger(LogicalType::Timestamp(TimeUnit::MILLI, "UTC"), millis);
  const Result<Vector> text = CastVector(time.vector(), time.type(), LogicalType::Varchar(), {});
  return text.ok() ? std::string(text->At<StringRef>(0).view()) : Concat(millis);
}

}  // namespace

Result<SnapshotChoice> SnapshotChoice::FromOptions(OptionReader* options,
                                                   const std::string& time_zone) {
  SnapshotChoice choice;
  if (const std::optional<std::string> text = options->Text("snapshot_id snapshot_from_id")) {
    if (const std::optional<Int128> id = ParseInteger(*text)) choice.id_ = IfFits<int64_t>(*id);
    if (!choice.id_) options->Reject("a whole number of 64 bits");
  }
  choice.time_ = options->Text("timestamp snapshot_from_timestamp");
  if (const auto time = choice.time_ ? ParseDateTime(*choice.time_) : std::nullopt) {
    ASSIGN_OR_RETURN(const TimeZone session_zone, TimeZone::Find(time_zone));
    const Clock clock{1000, time->zone.value_or(session_zone)};
    choice.time_ms_ = static_cast<int64_t>(
        clock.ToInstant((Int128{time->days} * kSecondsPerDay * 1000) + (time->nanos / 1'000'000)));
  } else if (choice.time_) {
    options->Reject("a date or a timestamp");
  }
  choice.branch_ = options->Text("branch");
  choice.tag_ = options->Text("tag");
  const std::array given = {choice.id_.has_value(), choice.time_.has_value(),
                            choice.branch_.has_value(), choice.tag_.has_value()};
  if (std::ranges::count(given, true) <= 1) return choice;
  return Error(ErrorCode::kInvalidArgument,
               "only one of the options snapshot_id, timestamp, branch and tag can be given")
      .ToStatus();
}

// The log tells what was current when. The snapshots' own times do not, after a rollback.
Result<int64_t> SnapshotChoice::SnapshotAtTime(const TableMetadata& table) const {
  for (const SnapshotLogEntry& entry : std::views::reverse(table.snapshot_log)) {
    if (entry.timestamp_ms <= time_ms_) return entry.snapshot_id;
  }
  Error error(ErrorCode::kInvalidArgument, "the table has no snapshot as of ", QuoteString(*time_));
  if (table.snapshot_log.empty()) return error.Detail("it records no history").ToStatus();
  return error.Detail("its history starts at ", TextOfMillis(table.snapshot_log[0].timestamp_ms))
      .ToStatus();
}

Result<int64_t> SnapshotChoice::SnapshotOfRef(const TableMetadata& table) const {
  const std::string& wanted = branch_ ? *branch_ : *tag_;
  std::vector<std::string> names;
  for (const auto& [name, ref] : table.refs) {
    if (ref.is_branch != branch_.has_value()) continue;
    if (name == wanted) return ref.snapshot_id;
    names.push_back(name);
  }
  Error error(ErrorCode::kInvalidArgument, "the table has no ", branch_ ? "branch " : "tag ",
              QuoteString(wanted));
  if (!names.empty()) ListFew(&error, branch_ ? "its branches are " : "its tags are ", names);
  if (table.refs.contains(wanted))
    error.Hint("write ", branch_ ? "tag = " : "branch = ", QuoteString(wanted));
  return error.ToStatus();
}

Result<ChosenSnapshot> SnapshotChoice::In(const TableMetadata& table) const {
  ChosenSnapshot chosen{.schema_id = table.current_schema_id};
  std::optional<int64_t> id = id_ ? id_ : table.current_snapshot_id;
  if (time_ || tag_ || (branch_ && branch_ != "main")) {
    ASSIGN_OR_RETURN(id, time_ ? SnapshotAtTime(table) : SnapshotOfRef(table));
  }
  if (!id) return chosen;
  const auto found = table.snapshots.find(*id);
  if (found == table.snapshots.end()) {
    return Error(ErrorCode::kInvalidArgument, "the table has no snapshot ", *id)
        .Detail(QuoteString(table.path), " does not list it, so it has expired or never was")
        .ToStatus();
  }
  chosen.snapshot = &found->second;
  if (branch_) chosen.options["branch"] = *branch_;
  if (!id_ && !time_ && !tag_) return chosen;
  chosen.options["snapshot_id"] = *id;
  chosen.schema_id = chosen.snapshot->schema_id.value_or(chosen.schema_id);
  if (table.schemas.contains(chosen.schema_id)) return chosen;
  return Error(ErrorCode::kInvalidFile, "cannot read ", QuoteString(table.path))
      .Detail("it lacks the schema of the snapshot ", *id)
      .ToStatus();
}

}  // namespace bowstring::iceberg
