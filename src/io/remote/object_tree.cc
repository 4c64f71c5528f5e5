#include "io/remote/object_tree.h"

#include "common/collections.h"
#include "io/paths.h"

namespace bowstring {

ObjectTree::ObjectTree(std::string prefix, ListDepth depth, const std::vector<ObjectInfo>& objects)
    : prefix_(std::move(prefix)), depth_(depth) {
  for (const ObjectInfo& object : objects) {
    const std::string& url = object.file.path();
    if (!Covers(url)) continue;
    if (object.file.IsDirectory()) {
      AddFolder(url);
      continue;
    }
    AddFolder(FolderOfPath(url));
    auto& siblings = folders_[FolderOfPath(url)];
    if (object.file.size() != 0 || !siblings.contains(url + '/')) siblings.emplace(url, object);
  }
}

// With those above it.
void ObjectTree::AddFolder(const std::string& url) {
  for (std::string at = url; Covers(at); at = FolderOfPath(at)) {
    auto& siblings = folders_[FolderOfPath(at)];
    if (!siblings.emplace(at + '/', arrow::fs::FileInfo(at, arrow::fs::FileType::Directory)).second)
      return;
    const auto mark = siblings.find(at);
    if (mark != siblings.end() && mark->second.file.size() == 0) siblings.erase(mark);
  }
}

bool ObjectTree::Covers(const std::string& url) const { return url.starts_with(prefix_); }

bool ObjectTree::CoversChildren(const std::string& folder) const {
  return folder == FolderOfPath(prefix_) || (depth_ == ListDepth::kAll && Covers(folder));
}

ObjectInfo ObjectTree::Find(const std::string& url) const {
  const std::string name = url.ends_with('/') ? FolderOfPath(url) : url;
  if (const auto folder = folders_.find(FolderOfPath(name)); folder != folders_.end()) {
    for (const std::string& key : {url, name + '/'}) {
      if (const auto found = folder->second.find(key); found != folder->second.end())
        return found->second;
    }
  }
  return {arrow::fs::FileInfo(url, arrow::fs::FileType::NotFound)};
}

std::vector<arrow::fs::FileInfo> ObjectTree::Children(const std::string& folder) const {
  const auto found = folders_.find(folder);
  if (found == folders_.end()) return {};
  return Map(found->second, [](const auto& entry) { return entry.second.file; });
}

}  // namespace bowstring
