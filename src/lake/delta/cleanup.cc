// Only files that the table's folder holds are removed, whatever paths its log names, and links are
// not followed.
//
// DROP first commits, so that it is ordered with the writers and takes effect at once. It then
// removes the data, and the log from its start, with that last commit at the very end. If it is
// interrupted the table stays dropped, and a CREATE of the same name finishes the work.
#include "lake/delta/cleanup.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include <re2/re2.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "io/data_files.h"
#include "io/input_file.h"
#include "io/paths.h"
#include "io/read_errors.h"
#include "io/staged_output.h"
#include "lake/delta/checkpoint.h"
#include "lake/delta/data_files.h"
#include "lake/delta/deletion_vector.h"
#include "runtime/cancellation.h"

namespace bowstring::delta {
namespace {

using arrow::fs::FileInfo;

constexpr int64_t kDay = 86'400'000;

int64_t MillisOf(const FileInfo& file) {
  using namespace std::chrono;
  return duration_cast<milliseconds>(file.mtime().time_since_epoch()).count();
}

// Leaves out the log, hidden folders and the folders of other tables.
Status ListFolder(const Location& table, const std::string& folder, std::vector<FileInfo>* files) {
  CheckCancelled();
  ASSIGN_OR_RETURN(const std::vector<FileInfo> entries, ListIfPresent(folder, table.access));
  const auto marks_table = [](const FileInfo& own) {
    return own.IsDirectory() && (own.base_name() == "_delta_log" || own.base_name() == "metadata");
  };
  if (folder != table.root && std::ranges::any_of(entries, marks_table)) return Status::OK();
  for (const FileInfo& entry : entries) {
    const std::string name = entry.base_name();
    const bool is_hidden = (name.starts_with('_') || name.starts_with('.')) &&
                           name.find('=') == std::string::npos && name != "_change_data";
    if (entry.IsFile()) files->push_back(entry);
    if (entry.IsDirectory() && !is_hidden) RETURN_IF_ERROR(ListFolder(table, entry.path(), files));
  }
  return Status::OK();
}

Result<std::vector<FileInfo>> ListTableFolder(const Location& table) {
  std::vector<FileInfo> files;
  RETURN_IF_ERROR(ListFolder(table, table.root, &files));
  return files;
}

Result<std::vector<std::string>> PathsOf(const Location& table, const FileAction& file) {
  std::vector<std::string> paths = {PathOfUri(table.root, file.path)};
  if (!file.deletion_vector) return paths;
  ASSIGN_OR_RETURN(std::string vector, DeletionVectorPath(table.root, *file.deletion_vector));
  if (!vector.empty()) paths.push_back(std::move(vector));
  return paths;
}

// Each file that the log still tells of, with the last time that it was added or removed.
using LastUses = std::unordered_map<std::string, int64_t>;

// `logged_at` stands in where the action has no time.
Status NoteUse(const Location& table, const FileAction& file, int64_t logged_at, LastUses* uses) {
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, PathsOf(table, file));
  for (const std::string& path : paths) {
    int64_t& last = (*uses)[path];
    last = std::max(last, file.time > 0 ? file.time : logged_at);
  }
  return Status::OK();
}

Result<LastUses> ReadLastUses(const Location& table, const LogListing& log) {
  LastUses uses;
  Status status;
  const auto note_action = [&](int64_t logged_at, const Json& action) {
    for (const char* kind : {"add", "remove", "cdc"}) {
      if (const Json* file = Member(action, kind))
        status &= NoteUse(table, FileAction::From(*file), logged_at, &uses);
    }
  };
  for (const auto& [version, file] : log.commits) {
    ASSIGN_OR_RETURN(const std::optional<std::string> text,
                     ReadWholeFile(file.path(), table.access));
    VisitActionLines(text.value_or(""), std::bind_front(note_action, MillisOf(file)));
  }
  if (!log.commits.contains(0) && !log.checkpoints.empty()) {
    const std::vector<FileInfo>& first = log.checkpoints.begin()->second;
    RETURN_IF_ERROR(ReadCheckpoint(table, first, std::bind_front(note_action, MillisOf(first[0]))));
  }
  RETURN_IF_ERROR(status);
  return uses;
}

// The writers of Delta put a UUID in each name.
bool IsNamedAsData(const std::string& name) {
  static const RE2 named(
      R"((part|cdc)-\d+-[-[:xdigit:]]{36}.*\.parquet|deletion_vector_[-[:xdigit:]]{36}\.bin)");
  return IsOurFileName(name) || RE2::FullMatch(name, named);
}

// The paths of the live files. One that is not among `listed` may be there under another spelling,
// so its bare name is given.
Result<std::set<std::string>> LivePaths(const Location& table, const TableState& state,
                                        const std::vector<FileInfo>& listed) {
  std::set<std::string> present, live;
  for (const FileInfo& file : listed) present.insert(file.path());
  for (const LiveFile& file : state.files) {
    ASSIGN_OR_RETURN(const std::vector<std::string> paths, PathsOf(table, *file.action));
    for (const std::string& path : paths)
      live.insert(present.contains(path) ? path : BaseName(path));
  }
  return live;
}

// Those before the last checkpoint that is from before `expiry`, oldest first.
std::vector<std::string> ExpiredLogFiles(const LogListing& log, int64_t expiry) {
  const auto is_recent = [&](const auto& commit) { return MillisOf(commit.second) > expiry; };
  const auto recent = std::ranges::find_if(log.commits, is_recent);
  const auto after =
      log.checkpoints.lower_bound(recent != log.commits.end() ? recent->first : INT64_MAX);
  if (after == log.checkpoints.begin()) return {};
  const auto expired =
      std::ranges::subrange(log.files.begin(), log.files.lower_bound(std::prev(after)->first));
  std::vector<std::string> paths;
  for (const auto& [version, file] : expired) paths.push_back(file.path());
  return paths;
}

// Hadoop keeps `.name.crc` beside `name`.
std::string WithoutChecksumName(const FileInfo& file) {
  const std::string name = file.base_name();
  if (!name.starts_with('.') || !name.ends_with(".crc") || name.size() <= 5) return file.path();
  return file.path().substr(0, file.path().size() - name.size()) + name.substr(1, name.size() - 5);
}

Result<std::vector<std::string>> FindObsolete(const Location& table,
                                              std::optional<int64_t> retention) {
  // The state is loaded last, so that a file which is committed meanwhile is seen to be live.
  ASSIGN_OR_RETURN(std::vector<FileInfo> listed, ListTableFolder(table));
  ASSIGN_OR_RETURN(const LogListing log, LogListing::Of(table));
  ASSIGN_OR_RETURN(LastUses uses, ReadLastUses(table, log));
  ASSIGN_OR_RETURN(const StatePtr state, LoadExisting(table));
  for (const LiveFile& file : state->tombstones)
    RETURN_IF_ERROR(NoteUse(table, *file.action, 0, &uses));
  ASSIGN_OR_RETURN(const std::set<std::string> live, LivePaths(table, *state, listed));
  const Metadata& metadata = state->definition->metadata;
  if (!retention) {
    ASSIGN_OR_RETURN(retention, TombstoneRetention(metadata));
  }
  const int64_t now = NowInMillis();
  std::vector<std::string> obsolete;
  for (const FileInfo& file : listed) {
    if (live.contains(file.path()) || live.contains(file.base_name())) continue;
    const auto used = uses.find(file.path());
    // A file that the log does not know may be one that a writer is about to commit.
    if (used != uses.end()
            ? used->second <= now - *retention
            : IsNamedAsData(file.base_name()) && MillisOf(file) <= now - std::max(*retention, kDay))
      obsolete.push_back(file.path());
  }
  std::ranges::sort(obsolete);
  ASSIGN_OR_RETURN(const int64_t kept, metadata.Duration("delta.logRetentionDuration", 30 * kDay));
  if (metadata.Property("delta.enableExpiredLogCleanup") != "false")
    Extend(&obsolete, ExpiredLogFiles(log, now - std::max(kept, *retention)));
  return obsolete;
}

// Without its commits and checkpoints.
Result<std::vector<std::string>> OtherFilesOfDropped(const Location& table, const LogListing& log) {
  ASSIGN_OR_RETURN(const LastUses uses, ReadLastUses(table, log));
  ASSIGN_OR_RETURN(const std::vector<FileInfo> data, ListTableFolder(table));
  ASSIGN_OR_RETURN(const std::vector<FileInfo> records,
                   ListIfPresent(table.LogPath(), table.access));
  std::vector<std::string> paths;
  for (const FileInfo& file : data) {
    if (uses.contains(WithoutChecksumName(file)) || IsOurFileName(file.base_name()))
      paths.push_back(file.path());
  }
  for (const FileInfo& file : records) {
    const std::string name = BaseName(WithoutChecksumName(file));
    if (name == "_last_checkpoint" || IsOurFileName(name) ||
        (name != file.base_name() && VersionOfName(name)))
      paths.push_back(file.path());
  }
  return paths;
}

}  // namespace

Result<std::vector<std::string>> FindObsoleteFiles(const Location& table,
                                                   std::optional<int64_t> retention) {
  return GuardRead(table.LogPath(), [&] { return FindObsolete(table, retention); });
}

Status RemoveFiles(const Location& table, const std::vector<std::string>& paths) {
  std::set<std::string> folders;
  for (std::string path : paths) {
    CheckCancelled();
    RETURN_IF_ERROR(RemoveFile(path, table.access));
    for (path.resize(path.rfind('/')); path.size() >= table.root.size();
         path.resize(path.rfind('/')))
      folders.insert(path);
  }
  for (const std::string& folder : std::views::reverse(folders))
    RemoveEmptyFolder(folder, table.access);
  return Status::OK();
}

Status RemoveDropped(const Location& table, const TableState& dropped) {
  ASSIGN_OR_RETURN(const LogListing log, LogListing::Of(table));
  ASSIGN_OR_RETURN(const std::vector<std::string> others,
                   GuardRead(table.LogPath(), [&] { return OtherFilesOfDropped(table, log); }));
  // Another process may finish the work, and make a new table whose files have the same names.
  const auto remove = [&](const std::vector<std::string>& paths) {
    ASSIGN_OR_RETURN(const std::string last, ReadFingerprint(table, dropped.version));
    return last == dropped.fingerprint ? RemoveFiles(table, paths) : Status::OK();
  };
  RETURN_IF_ERROR(remove(others));
  const std::string last = table.CommitPath(dropped.version);
  for (const auto& [version, file] : log.files) {
    if (file.path() != last) RETURN_IF_ERROR(remove({file.path()}));
  }
  ASSIGN_OR_RETURN(const auto sidecars, ListIfPresent(table.LogPath("_sidecars"), table.access));
  RETURN_IF_ERROR(remove(Map(sidecars, std::mem_fn(&FileInfo::path))));
  return remove({last});
}

void RemoveEmptyFolders(const Location& table, const std::string& folder) {
  for (const FileInfo& entry : ListIfPresent(folder, table.access).ValueOr({})) {
    const std::string name = entry.base_name();
    if (entry.IsDirectory() && (name == "_delta_log" || name.find('=') != std::string::npos))
      RemoveEmptyFolders(table, entry.path());
  }
  RemoveEmptyFolder(folder, table.access);
}

Status CheckHasNoData(const Location& table) {
  ASSIGN_OR_RETURN(const std::vector<FileInfo> files, ListTableFolder(table));
  for (const FileInfo& file : files) {
    if (IsOurFileName(file.base_name()) ||
        (DataFormatOfName(file.path()) != FileFormat::kParquet && !IsNamedAsData(file.base_name())))
      continue;
    return Error(ErrorCode::kAlreadyExists, QuoteString(table.root),
                 " has data files, but is no Delta table")
        .Detail("one is ", QuoteString(file.path()))
        .Hint("give the table another name, or move the folder")
        .ToStatus();
  }
  return Status::OK();
}

}  // namespace bowstring::delta
