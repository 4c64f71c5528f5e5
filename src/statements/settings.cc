#include "statements/settings.h"

#include "common/errno_status.h"
#include "common/identifier.h"
#include "io/file_access.h"
#include "optimizer/optimizer.h"

namespace bowstring {
namespace {

Status Forbidden(std::string_view what, std::string_view why) {
  return Error(ErrorCode::kAccessDenied, "SQL cannot ", what).Detail(why).ToStatus();
}

Status Pin(const FileAccess& access, SessionOptions* options) {
  auto pinned = access.PinFolders(options->allowed_directories);
  if (const int number = ErrnoFromStatus(pinned.status())) {
    return Error(ErrorCode::kInvalidArgument, "a path in allowed_directories cannot be followed")
        .Detail(std::strerror(number))
        .ToStatus();
  }
  return std::move(pinned).Value(&options->allowed_directories);
}

Status CheckNoLooser(const SessionOptions& before, const SessionOptions& after) {
  constexpr std::string_view kWhy = "it may only narrow the access to files";
  if (after.file_access && !before.file_access) return Forbidden("turn file_access on", kWhy);
  if (after.allowed_directories.empty() && !before.allowed_directories.empty())
    return Forbidden("clear allowed_directories", kWhy);
  if (!FileAccess(before).is_confined()) return Status::OK();
  // Another server would make an allowed URL mean another place, and would be sent the credentials.
  using Field = std::pair<std::string_view, std::string SessionOptions::*>;
  for (const auto& [name, field] : std::initializer_list<Field>{
           {"temp_directory", &SessionOptions::temp_directory},
           {"s3_endpoint", &SessionOptions::s3_endpoint},
           {"gcs_endpoint", &SessionOptions::gcs_endpoint},
           {"azure_storage_connection_string", &SessionOptions::azure_storage_connection_string},
           {"ca_cert_file", &SessionOptions::ca_cert_file}}) {
    if (after.*field != before.*field)
      return Forbidden(Concat("change ", name), "the access to files is confined");
  }
  return Status::OK();
}

}  // namespace

Status PinAllowedFolders(SessionOptions* options) {
  return Pin(FileAccess(SessionOptions()), options);
}

Result<SessionOptions> WithSetting(const SessionOptions& before, std::string_view name,
                                   std::string_view value, Setter setter) {
  const bool is_sql = setter == Setter::kSql;
  if (is_sql && before.lock_settings) return Forbidden("change a setting", "lock_settings is on");
  SessionOptions after = before;
  RETURN_IF_ERROR(after.Set(name, value));
  if (EqualsIgnoreCase(name, "disabled_rules")) RETURN_IF_ERROR(CheckDisabledRules(after));
  if (is_sql) RETURN_IF_ERROR(CheckNoLooser(before, after));
  if (EqualsIgnoreCase(name, "allowed_directories"))
    RETURN_IF_ERROR(is_sql ? Pin(FileAccess(before), &after) : PinAllowedFolders(&after));
  return after;
}

}  // namespace bowstring
