// One listing of an object store, seen as folders, so that walking them costs no further request.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/remote/object_store.h"

namespace bowstring {

class ObjectTree {
 public:
  // `objects` are what the store has listed for `prefix`, to this depth.
  ObjectTree(std::string prefix, ListDepth depth, const std::vector<ObjectInfo>& objects);

  // Whether the listing would have shown it.
  bool Covers(const std::string& url) const;
  // Whether it has shown what is in the folder: of the folder that the prefix ends in, only those
  // names that start so.
  bool CoversChildren(const std::string& folder) const;

  // Of the type NotFound if it was not listed. A file and a folder may share a name. Then it is the
  // file, unless the URL ends in `/` or the file is empty, as those are that mark Hadoop's folders.
  ObjectInfo Find(const std::string& url) const;
  std::vector<arrow::fs::FileInfo> Children(const std::string& folder) const;

 private:
  void AddFolder(const std::string& url);

  std::string prefix_;
  ListDepth depth_;
  // By folder, and then by URL, which for a folder ends in `/` here.
  std::map<std::string, std::map<std::string, ObjectInfo>> folders_;
};

}  // namespace bowstring
