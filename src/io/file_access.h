// The one way to files, which keeps to the settings file_access and allowed_directories. A path is
// local, or it is a URL that an ObjectStore serves.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <arrow/filesystem/type_fwd.h>

#include "bowstring/options.h"
#include "io/folder.h"
#include "io/range_file.h"
#include "io/remote/object_store.h"

namespace bowstring {

class ObjectTree;

// Expands `~`, and fixes the path against a change of working directory. A URL stays as it is.
Result<std::string> AbsolutePath(const std::string& path);

// Where access is confined, a path is resolved without looking at anything outside the allowed
// folders, and is then opened a folder at a time, so that a link which has appeared meanwhile is
// not followed. Cheap to copy, and thread-safe.
class FileAccess {
 public:
  // The allowed folders are as `PinFolders` gives them.
  explicit FileAccess(const SessionOptions& options);

  // Each folder by its real path, and by the name given if that leads through a link. The links are
  // not followed again, so no later one can move a folder.
  Result<std::vector<std::string>> PinFolders(const std::vector<std::string>& folders) const;

  // If so, there are no pipes and no devices, and no standard input or output.
  bool is_confined() const { return bounds_ != nullptr; }

  // The path without links and `..`, which need not exist. Fails if that is out of bounds.
  Result<std::filesystem::path> Resolve(const std::string& path) const;
  Status Denied(const std::string& path) const;

  // These take absolute paths. The folders on the way to an allowed one have an `Info` too.
  Result<arrow::fs::FileInfo> Info(const std::string& path) const;
  // What is in the folder. A link is given as itself, of an unknown type. In an object store, a
  // folder that does not exist is empty.
  Result<std::vector<arrow::fs::FileInfo>> List(const std::string& folder) const;
  // `name` is what messages call the file.
  Result<RangeFilePtr> Open(const std::string& path, const std::string& name) const;

  // Fails if the URL is out of bounds. Sends no request.
  Result<ObjectStorePtr> StoreOf(const std::string& url) const;
  // A copy whose Info and List answer from one listing of the URLs that start with `prefix`, as far
  // as that can tell.
  Result<FileAccess> WithListing(const std::string& prefix, ListDepth depth) const;
  // The version that this listing has shown, if any.
  std::string ListedVersion(const std::string& url) const;

 private:
  struct Bounds {
    std::vector<std::filesystem::path> allowed;
    std::vector<std::string> allowed_urls;
    std::filesystem::path working_folder;
  };

  bool Allows(const std::filesystem::path& real) const;
  bool MayPassThrough(const std::filesystem::path& path) const;
  // As Resolve, but it may end on the way to an allowed folder.
  Result<std::filesystem::path> Follow(const std::string& path) const;
  Result<FileDescriptor> OpenDescriptor(const std::string& path) const;

  Result<std::string> ResolveUrl(const std::string& url) const;
  Result<arrow::fs::FileInfo> InfoOfUrl(const std::string& url) const;
  Result<std::vector<arrow::fs::FileInfo>> ListUrl(const std::string& folder) const;

  SharedOptions options_;
  std::shared_ptr<const Bounds> bounds_;
  std::shared_ptr<const ObjectTree> listing_;
};

}  // namespace bowstring
