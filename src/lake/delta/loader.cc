// read_delta, and its options for time travel.
#include "common/identifier.h"
#include "functions/cast.h"
#include "lake/delta/delta_snapshot.h"
#include "lake/loaders.h"

namespace bowstring {

Result<SnapshotLoader> DeltaLoader(const std::string& location, OptionReader* options,
                                   const FileAccess& access, const BindContext& context) {
  const std::optional<int64_t> version = options->Count("version");
  std::optional<int64_t> time;
  if (const std::optional<std::string> text = options->Text("timestamp")) {
    const LogicalType type = LogicalType::Timestamp(TimeUnit::MICRO, context.time_zone);
    const Result<Value> value = CastValue(Value::String(*text), type, context);
    if (value.ok()) time = value->As<int64_t>();
    if (!value.ok()) options->Reject("a time such as '2026-01-31 12:00:00'");
    if (version) options->Reject("left out where a version is given");
  }
  const delta::Location table{location.substr(0, location.find_last_not_of('/') + 1), access};
  return SnapshotLoader([=](const TaskContext&) -> Result<SnapshotPtr> {
    ASSIGN_OR_RETURN(delta::StatePtr state, version ? delta::LoadVersion(table, *version)
                                            : time  ? delta::LoadAsOf(table, *time)
                                                    : delta::LoadExisting(table));
    return std::make_shared<const delta::DeltaSnapshot>(table, std::move(state));
  });
}

}  // namespace bowstring
