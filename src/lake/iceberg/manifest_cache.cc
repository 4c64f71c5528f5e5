#include "lake/iceberg/manifest_cache.h"

#include <list>
#include <mutex>
#include <unordered_map>

#include <arrow/filesystem/filesystem.h>

#include "io/input_file.h"
#include "io/paths.h"
#include "runtime/fork_safe_mutex.h"

namespace bowstring::iceberg {
namespace {

// It drops the least recently used. Thread-safe.
class ManifestCache {
 public:
  ManifestPtr Find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_key_.find(key);
    if (found == by_key_.end()) return nullptr;
    by_age_.splice(by_age_.end(), by_age_, found->second);
    return found->second->second;
  }

  void Add(const std::string& key, const ManifestPtr& manifest) {
    constexpr size_t kMostBytes = 32 << 20;
    const std::scoped_lock lock(mutex_);
    if (by_key_.contains(key) || manifest->bytes() > kMostBytes) return;
    Entries added = {{key, manifest}};
    by_key_.emplace(key, added.begin());
    by_age_.splice(by_age_.end(), added);
    for (bytes_ += manifest->bytes(); bytes_ > kMostBytes; by_age_.pop_front()) {
      bytes_ -= by_age_.front().second->bytes();
      by_key_.erase(by_age_.front().first);
    }
  }

 private:
  using Entries = std::list<std::pair<std::string, ManifestPtr>>;

  ForkSafeMutex mutex_;
  Entries by_age_;
  std::unordered_map<std::string, Entries::iterator> by_key_;
  size_t bytes_ = 0;
};

// A manifest never changes, and only one snapshot of one table has added it. But sessions share the
// cache, and none may get what it could not read. So a local file is looked at each time, and a
// remote one must lie beside the list.
std::optional<std::string> CacheKeyOf(const ManifestInfo& info, const std::string& table_uuid,
                                      const std::string& list_path, const FileAccess& access) {
  if (table_uuid.empty() || info.added_snapshot_id == 0) return std::nullopt;
  const std::string key = Concat(table_uuid, ' ', info.added_snapshot_id, ' ', info.length, ' ',
                                 info.live_files.value_or(-1), ' ', info.path);
  if (IsUrl(info.path))
    return FolderOfPath(info.path) == FolderOfPath(list_path) ? std::optional(key) : std::nullopt;
  const arrow::fs::FileInfo file = access.Info(info.path).ValueOr({});
  if (!file.IsFile()) return std::nullopt;
  return key + InputFile(info.path, file, access).Version();
}

}  // namespace

Result<ManifestPtr> ReadManifestOnce(const ManifestInfo& info, const std::string& table_uuid,
                                     const std::string& list_path, const FileAccess& access) {
  static auto* const cache = new ManifestCache();
  const std::optional<std::string> key = CacheKeyOf(info, table_uuid, list_path, access);
  if (ManifestPtr known = key ? cache->Find(*key) : nullptr) return known;
  ASSIGN_OR_RETURN(ManifestPtr manifest, ReadManifest(info, access));
  if (key) cache->Add(*key, manifest);
  return manifest;
}

}  // namespace bowstring::iceberg
