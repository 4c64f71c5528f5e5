#include "distributed/storage_settings.h"

#include <array>
#include <set>

#include "common/collections.h"
#include "io/file_access.h"
#include "io/paths.h"
#include "io/remote/url.h"

namespace bowstring {
namespace {

struct StorageSetting {
  Storage storage;
  std::string SessionOptions::* field;
};

constexpr auto kStorageSettings = std::to_array<StorageSetting>({
    {Storage::kS3, &SessionOptions::s3_endpoint},
    {Storage::kS3, &SessionOptions::s3_region},
    {Storage::kS3, &SessionOptions::s3_access_key_id},
    {Storage::kS3, &SessionOptions::s3_secret_access_key},
    {Storage::kS3, &SessionOptions::s3_session_token},
    {Storage::kGcs, &SessionOptions::gcs_endpoint},
    {Storage::kGcs, &SessionOptions::gcs_access_token},
    {Storage::kAzure, &SessionOptions::azure_storage_connection_string},
});

}  // namespace

std::vector<std::string> StorageSettingsFor(const std::vector<Fragment::Table>& tables,
                                            const SessionOptions& client) {
  std::set<Storage> used;
  const auto note = [&](const std::string& path) {
    if (IsUrl(path)) used.insert(StorageOf(path).ValueOr(Storage::kHttp));
  };
  for (const Fragment::Table& table : tables) {
    if (const auto* lake = std::get_if<LakeVersion>(&table)) note(lake->location);
    if (const auto* files = std::get_if<Fragment::Files>(&table)) {
      for (const FileSnapshot::File& file : files->snapshot.files) note(file.path);
    }
  }
  if (used.empty()) return {};
  return Map(kStorageSettings, [&](const StorageSetting& setting) {
    return used.contains(setting.storage) ? client.*setting.field : std::string();
  });
}

void AdoptStorageSettings(const std::vector<std::string>& settings, SessionOptions* worker) {
  if (settings.size() != kStorageSettings.size() || FileAccess(*worker).is_confined()) return;
  std::set<Storage> own;
  for (const auto& [storage, field] : kStorageSettings) {
    if (!(worker->*field).empty()) own.insert(storage);
  }
  for (size_t i = 0; i < settings.size(); ++i) {
    const auto& [storage, field] = kStorageSettings.at(i);
    if (!own.contains(storage)) worker->*field = settings[i];
  }
}

}  // namespace bowstring
