#include "io/remote/object_tree.h"

#include "common/collections.h"

namespace bowstring {
namespace {

std::string FolderOfUrl(const std::string& url) { return url.substr(0, url.rfind('/')); }

}  // namespace

ObjectTree::ObjectTree(std::string prefix, ListDepth depth, const std::vector<ObjectInfo>& objects)
    : prefix_(std::move(prefix)), depth_(depth) {
  for (const ObjectInfo& object : objects) {
    const std::string& url = object.file.path();
    if (!Covers(url)) continue;
    folders_[FolderOfUrl(url)].emplace(url, object);
    for (std::string above = FolderOfUrl(url); Covers(above); above = FolderOfUrl(above)) {
      ObjectInfo& entry = folders_[FolderOfUrl(above)][above];
      entry = {arrow::fs::FileInfo(above, arrow::fs::FileType::Directory)};
    }
  }
}

bool ObjectTree::Covers(const std::string& url) const { return url.starts_with(prefix_); }

bool ObjectTree::CoversChildren(const std::string& folder) const {
  return folder == FolderOfUrl(prefix_) || (depth_ == ListDepth::kAll && Covers(folder));
}

ObjectInfo ObjectTree::Find(const std::string& url) const {
  if (url.ends_with('/')) return Find(FolderOfUrl(url));
  if (const auto folder = folders_.find(FolderOfUrl(url)); folder != folders_.end()) {
    if (const auto found = folder->second.find(url); found != folder->second.end())
      return found->second;
  }
  return {arrow::fs::FileInfo(url, arrow::fs::FileType::NotFound)};
}

std::vector<arrow::fs::FileInfo> ObjectTree::Children(const std::string& folder) const {
  const auto found = folders_.find(folder);
  if (found == folders_.end()) return {};
  return Map(found->second, [](const auto& entry) { return entry.second.file; });
}

}  // namespace bowstring
