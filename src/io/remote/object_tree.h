// One listing of an object store, seen as folders, so that walking them costs no further request.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/remote/object_store.h"

namespace bowstring {

class ObjectTree {
 public:
  // `objects` are in the folder `root` or below it.
  ObjectTree(std::string root, const std::vector<ObjectInfo>& objects);

  // Whether the URL is below the root.
  bool Covers(const std::string& url) const;
  const std::string& root() const { return root_; }

  // Of the type NotFound if it was not listed. Where a file and a folder share a name, as they do
  // where Hadoop marks folders with empty files, it is the folder.
  ObjectInfo Find(const std::string& url) const;
  std::vector<arrow::fs::FileInfo> Children(const std::string& folder) const;

 private:
  std::string root_;
  // By folder, and then by URL.
  std::map<std::string, std::map<std::string, ObjectInfo>> folders_;
};

}  // namespace bowstring
