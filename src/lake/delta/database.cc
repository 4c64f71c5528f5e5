#include "lake/delta/database.h"

#include <thread>

#include "common/collections.h"
#include "common/identifier.h"
#include "io/listing.h"
#include "io/paths.h"
#include "io/read_errors.h"
#include "io/staging.h"
#include "io/table_formats.h"
#include "lake/delta/cleanup.h"
#include "runtime/cancellation.h"

namespace bowstring::delta {
namespace {

// No such name leads out of the database's folder.
bool IsFolderName(const std::string& name) {
  constexpr size_t kLongestName = 255;
  const auto is_special = [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; };
  return !name.empty() && name.size() <= kLongestName && !name.starts_with('.') &&
         name != "_delta_log" && std::ranges::none_of(name, is_special);
}

Status RenameFolder(const std::filesystem::path& parent, const std::string& name,
                    const std::string& new_name) {
  ASSIGN_OR_RETURN(const Folder folder, Folder::Open(parent));
  RETURN_IF_ERROR(folder.Move(name, folder, new_name));
  return SyncNames(folder);
}

}  // namespace

Result<DatabasePtr> Database::Open(const std::string& path, const FileAccess& access,
                                   bool is_read_only) {
  RETURN_IF_ERROR(PathPattern::Make(path, access));
  ASSIGN_OR_RETURN(std::string root, AbsolutePath(path));
  while (root.size() > 1 && root.ends_with('/')) root.pop_back();
  ASSIGN_OR_RETURN(const auto info, GuardRead(path, [&] { return access.Info(root); }));
  if (info.type() == arrow::fs::FileType::NotFound) {
    if (is_read_only)
      return Error(ErrorCode::kFileNotFound, "there is no folder ", QuoteString(path)).ToStatus();
  } else if (!info.IsDirectory() || TableFormatOf(root, access)) {
    return Error(ErrorCode::kInvalidArgument, QuoteString(path), " is a ",
                 info.IsDirectory() ? "table" : "file", ", and not a folder of Delta tables")
        .Hint(info.IsDirectory() ? "attach the folder that it is in, or read it with FROM "
                                 : "if it is data, read it with FROM ",
              QuoteString(path))
        .ToStatus();
  }
  return std::make_shared<Database>(std::move(root), access, is_read_only);
}

Location Database::LocationOf(const std::string& name) const {
  return {JoinPath(root_, name), access_};
}

Result<std::vector<std::string>> Database::ListFolders() const {
  ASSIGN_OR_RETURN(const auto entries, ListIfPresent(root_, access_));
  std::vector<std::string> names;
  for (const arrow::fs::FileInfo& entry : entries) {
    if (!entry.IsFile() && IsFolderName(entry.base_name())) names.push_back(entry.base_name());
  }
  std::ranges::sort(names);
  return names;
}

Result<std::vector<std::string>> Database::ListTables() const {
  ASSIGN_OR_RETURN(std::vector<std::string> names, ListFolders());
  std::erase_if(names, [&](const std::string& name) {
    CheckCancelled();
    const Location table = LocationOf(name);
    const std::optional<int64_t> latest = LogListing::Of(table).ValueOr({}).latest();
    const auto last = latest ? Commit::Read(table, *latest).ValueOr(std::nullopt) : std::nullopt;
    return !latest || (last && last->is_drop());
  });
  return names;
}

Result<DeltaTablePtr> Database::OpenTable(const std::string& name) {
  const Location location = LocationOf(name);
  ASSIGN_OR_RETURN(const StatePtr state, LoadLatest(location));
  const auto known = [&]() -> DeltaTablePtr {
    const std::scoped_lock lock(mutex_);
    const auto found = tables_.find(name);
    if (found == tables_.end()) return nullptr;
    if (state && !state->is_dropped && found->second->definition().IsSameAs(*state->definition))
      return found->second;
    tables_.erase(found);
    return nullptr;
  };
  if (DeltaTablePtr table = known()) {
    RETURN_IF_ERROR(table->Follow(state));
    return table;
  }
  if (state == nullptr || state->is_dropped) return nullptr;
  ASSIGN_OR_RETURN(DeltaTablePtr table, DeltaTable::Open(name, location, state, is_read_only_));
  const std::scoped_lock lock(mutex_);
  // Another thread may have been first.
  if (DeltaTablePtr other = known()) return other;
  return DeltaTablePtr(tables_[name] = std::move(table));
}

Result<DeltaTablePtr> Database::Find(const std::string& name) {
  if (!IsFolderName(name)) return nullptr;
  ASSIGN_OR_RETURN(DeltaTablePtr found, OpenTable(name));
  if (found != nullptr) return found;
  ASSIGN_OR_RETURN(const std::vector<std::string> folders, ListFolders());
  for (const std::string& folder : folders) {
    if (folder == name || !EqualsIgnoreCase(folder, name)) continue;
    ASSIGN_OR_RETURN(DeltaTablePtr table, OpenTable(folder));
    if (table != nullptr && found != nullptr) {
      return Error(ErrorCode::kAmbiguousFile, Quoted(name), " may be the table ",
                   Quoted(found->name()), " or ", Quoted(folder))
          .Hint("spell it as its folder is spelt")
          .ToStatus();
    }
    if (table != nullptr) found = std::move(table);
  }
  return found;
}

Status Database::CheckCreatable(const std::string& name) const {
  if (is_read_only_)
    return Error(ErrorCode::kAccessDenied, QuoteString(root_), " is attached READ_ONLY").ToStatus();
  if (IsFolderName(name)) return Status::OK();
  return Error(ErrorCode::kInvalidArgument, Quoted(name), " cannot be the name of a table's folder")
      .Detail("that has up to 255 bytes, no slash or control character, and no dot at its start")
      .ToStatus();
}

// A DROP that is still at work is given a little time, as two should not remove one log.
Status Database::Vacate(const Location& table) const {
  constexpr int kMostLooks = 40;
  for (int looks = 0;; ++looks) {
    ASSIGN_OR_RETURN(const StatePtr state, LoadLatest(table));
    if (state == nullptr) break;
    if (!state->is_dropped) {
      return Error(ErrorCode::kAlreadyExists, "the table ", QuoteString(table.root),
                   " already exists")
          .ToStatus();
    }
    CheckCancelled();
    if (looks < kMostLooks) std::this_thread::sleep_for(std::chrono::milliseconds(50));
    if (looks >= kMostLooks) RETURN_IF_ERROR(RemoveDropped(table, *state));
  }
  return CheckHasNoData(table);
}

Result<std::unique_ptr<Transaction>> Database::StartCreate(const std::string& name) const {
  RETURN_IF_ERROR(CheckCreatable(name));
  RETURN_IF_ERROR(Vacate(LocationOf(name)));
  return std::make_unique<Transaction>(LocationOf(name), nullptr);
}

Status Database::Rename(DeltaTable* table, const std::string& name, const TaskContext& task) const {
  RETURN_IF_ERROR(CheckCreatable(name));
  ASSIGN_OR_RETURN(const auto turn, table->StartWriter(task));
  ASSIGN_OR_RETURN(const StatePtr state, LoadExisting(table->location()));
  const auto is_absolute = [](const LiveFile& file) {
    return file.action->path.starts_with('/') || file.action->path.starts_with("file:");
  };
  if (IsUrl(root_) || std::ranges::any_of(state->files, is_absolute)) {
    return Error(ErrorCode::kNotSupported, "table ", Quoted(table->name()), " cannot be renamed")
        .Detail(IsUrl(root_) ? "an object store cannot rename a folder"
                             : "its log has the absolute paths of its files")
        .Hint("copy it with CREATE TABLE ... AS, and drop it")
        .ToStatus();
  }
  if (const Location target = LocationOf(name); !EqualsIgnoreCase(name, table->name())) {
    RETURN_IF_ERROR(Vacate(target));
    RemoveEmptyFolders(target, target.root);
  }
  ASSIGN_OR_RETURN(const std::filesystem::path parent, access_.Resolve(root_));
  Status status = RenameFolder(parent, table->name(), name);
  const int number = ErrnoFromStatus(status);
  if (number == 0) return status;
  const bool is_taken = number == ENOTEMPTY || number == EEXIST || number == ENOTDIR;
  return Error(is_taken ? ErrorCode::kAlreadyExists : ErrorCode::kIoError, "cannot rename ",
               QuoteString(table->location().root), " to ", QuoteString(name))
      .Detail(std::strerror(number))
      .ToStatus();
}

Status Database::Drop(DeltaTable* table, const TaskContext& task) {
  ASSIGN_OR_RETURN(const auto writer, table->StartWriter(task));
  RETURN_IF_ERROR(writer->transaction().Commit(kDropOperation));
  ASSIGN_OR_RETURN(const StatePtr state, LoadLatest(table->location()));
  return state && state->is_dropped ? RemoveDropped(table->location(), *state) : Status::OK();
}

}  // namespace bowstring::delta
