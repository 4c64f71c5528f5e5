// The part of FileAccess that is about URLs.
#include <algorithm>

#include "common/collections.h"
#include "io/file_access.h"
#include "io/paths.h"
#include "io/remote/object_tree.h"
#include "io/remote/url.h"

namespace bowstring {

using arrow::fs::FileInfo;

Result<std::string> FileAccess::ResolveUrl(const std::string& url) const {
  Result<std::string> canonical = CanonicalUrl(url);
  if (!is_confined()) return canonical;
  const auto holds = [&](const std::string& folder) { return IsWithinUrl(*canonical, folder); };
  if (canonical.ok() && std::ranges::any_of(bounds_->allowed_urls, holds)) return canonical;
  return Denied(url);
}

Result<ObjectStorePtr> FileAccess::StoreOf(const std::string& url) const {
  RETURN_IF_ERROR(AbsolutePath(url));
  RETURN_IF_ERROR(ResolveUrl(url));
  ASSIGN_OR_RETURN(const Storage storage, StorageOf(url));
  switch (storage) {
    case Storage::kS3:
      return MakeS3Store(options_);
    case Storage::kGcs:
      return MakeGcsStore(options_);
    case Storage::kAzure:
      return MakeAzureStore(options_);
    case Storage::kHttp:
      break;
  }
  return MakeHttpStore(options_, [access = *this](const std::string& target) {
    return access.ResolveUrl(target).status();
  });
}

Result<FileInfo> FileAccess::InfoOfUrl(const std::string& url) const {
  using enum arrow::fs::FileType;
  if (listing_ != nullptr && listing_->Covers(url)) return listing_->Find(url).file;
  ASSIGN_OR_RETURN(const ObjectStorePtr store, StoreOf(url));
  if (!url.ends_with('/') && (IsHttpUrl(url) || std::ranges::count(url, '/') > 2)) {
    ASSIGN_OR_RETURN(const std::optional<ObjectInfo> object, store->Stat(url));
    if (object) return FileInfo(object->file);
  }
  if (IsHttpUrl(url)) return FileInfo(url, NotFound);
  ASSIGN_OR_RETURN(const auto inside, store->List(JoinPath(url, ""), ListDepth::kAny));
  return FileInfo(url, inside.empty() ? NotFound : Directory);
}

Result<std::vector<FileInfo>> FileAccess::ListUrl(const std::string& folder) const {
  if (listing_ != nullptr && listing_->CoversChildren(folder)) return listing_->Children(folder);
  const std::string prefix = JoinPath(folder, "");
  ASSIGN_OR_RETURN(const ObjectStorePtr store, StoreOf(folder));
  ASSIGN_OR_RETURN(std::vector<ObjectInfo> children, store->List(prefix, ListDepth::kChildren));
  // The key that marks the folder itself.
  std::erase_if(children, [&](const auto& own) { return own.file.path().size() <= prefix.size(); });
  return Map(children, std::mem_fn(&ObjectInfo::file));
}

Result<FileAccess> FileAccess::WithListing(const std::string& prefix, ListDepth depth) const {
  const std::string folder = FolderOfPath(prefix);
  ASSIGN_OR_RETURN(const ObjectStorePtr store, StoreOf(folder));
  ASSIGN_OR_RETURN(const std::vector<ObjectInfo> objects, store->List(prefix, depth));
  FileAccess listed = *this;
  listed.listing_ = std::make_shared<const ObjectTree>(prefix, depth, objects);
  return listed;
}

std::string FileAccess::ListedVersion(const std::string& url) const {
  return listing_ != nullptr ? listing_->Find(url).version : "";
}

}  // namespace bowstring
