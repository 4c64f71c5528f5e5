// A folder of Delta tables, as ATTACH makes it a catalog. Each table is the subfolder of its name.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "lake/delta/delta_table.h"

namespace bowstring::delta {

using DeltaTablePtr = std::shared_ptr<DeltaTable>;

// Thread-safe. It keeps nothing that another process could make untrue.
class Database {
 public:
  // The folder is made with its first table. It keeps `access` for good.
  static Result<std::shared_ptr<Database>> Open(const std::string& path, const FileAccess& access,
                                                bool is_read_only);

  Database(std::string root, FileAccess access, bool is_read_only)
      : root_(std::move(root)), access_(std::move(access)), is_read_only_(is_read_only) {}

  const std::string& root() const { return root_; }
  bool is_read_only() const { return is_read_only_; }

  // In order. Those that we cannot read are among them.
  Result<std::vector<std::string>> ListTables() const;

  // Null if there is none. The name matches in any case. It gives the same table for as long as the
  // table's definition stays.
  Result<DeltaTablePtr> Find(const std::string& name);

  // Fails if it is attached to be read only, or if no folder can have that name.
  Status CheckCreatable(const std::string& name) const;
  // For a name that no table has. The caller defines the table, and commits.
  Result<std::unique_ptr<Transaction>> StartCreate(const std::string& name) const;

  Status Rename(DeltaTable* table, const std::string& name, const TaskContext& task) const;
  static Status Drop(DeltaTable* table, const TaskContext& task);

 private:
  Location LocationOf(const std::string& name) const;
  Result<std::vector<std::string>> ListFolders() const;
  // Null unless the folder of exactly that name is a table.
  Result<DeltaTablePtr> OpenTable(const std::string& name);
  Status Vacate(const Location& table) const;

  std::string root_;
  FileAccess access_;
  bool is_read_only_;
  ForkSafeMutex mutex_;
  std::map<std::string, DeltaTablePtr> tables_;
};

using DatabasePtr = std::shared_ptr<Database>;

}  // namespace bowstring::delta
