#include "lake/delta/log_files.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "common/strings.h"
#include "io/paths.h"
#include "io/read_errors.h"
#include "runtime/cancellation.h"

namespace bowstring::delta {
namespace {

using arrow::fs::FileInfo;

// A file's version alone may repeat within a tick of the clock. A commit starts with its time, or
// with some UUID.
constexpr int64_t kFingerprintBytes = 512;

struct CommitBytes {
  std::string fingerprint;
  std::shared_ptr<arrow::Buffer> bytes;
};

// `bytes` is null if there is no such file.
Result<CommitBytes> ReadCommitBytes(const Location& table, int64_t version, int64_t most) {
  const std::string path = table.CommitPath(version);
  Result<CommitBytes> read = GuardRead(path, [&]() -> Result<CommitBytes> {
    ASSIGN_OR_RETURN(const RangeFilePtr file, table.access.Open(path, path));
    ASSIGN_OR_RETURN(const int64_t size, file->GetSize());
    ASSIGN_OR_RETURN(auto bytes, file->ReadAt(0, std::min(size, most), false));
    const std::string_view start = std::string_view(*bytes).substr(0, kFingerprintBytes);
    return CommitBytes{Concat(file->version(), ' ', start), std::move(bytes)};
  });
  if (read.ok() || Diagnostic::From(read.status()).code != ErrorCode::kFileNotFound) return read;
  return CommitBytes();
}

void AddAction(const Json& action, Commit* commit) {
  const Json* added = Member(action, "add");
  if (const Json* file = added != nullptr ? added : Member(action, "remove")) {
    (added != nullptr ? commit->added : commit->removed)
        .push_back(std::make_shared<const FileAction>(FileAction::From(*file)));
    commit->changes_data |= MemberOr(*file, "dataChange", true);
  } else if (const Json* info = Member(action, "commitInfo")) {
    commit->info = *info;
  } else {
    commit->others.push_back(action);
  }
}

}  // namespace

std::string Location::LogPath(const std::string& name) const {
  return JoinPath(root, name.empty() ? "_delta_log" : "_delta_log/" + name);
}

std::string Location::CommitPath(int64_t version) const {
  return LogPath(fmt::format("{:020}.json", version));
}

std::string Location::CheckpointPath(int64_t version) const {
  return LogPath(fmt::format("{:020}.checkpoint.parquet", version));
}

Result<std::vector<FileInfo>> ListIfPresent(const std::string& folder, const FileAccess& access) {
  return GuardRead(folder, [&]() -> Result<std::vector<FileInfo>> {
    Result<std::vector<FileInfo>> files = access.List(folder);
    const int number = ErrnoFromStatus(files.status());
    if (number == ENOENT || number == ENOTDIR) return std::vector<FileInfo>();
    return files;
  });
}

std::optional<int64_t> VersionOfName(const std::string& name) {
  static const RE2 numbered(R"(00(\d{18})\..*)");
  int64_t version = 0;
  return RE2::FullMatch(name, numbered, &version) ? std::optional(version) : std::nullopt;
}

Result<LogListing> LogListing::Of(const Location& table) {
  static const RE2 whole(R"(\d+\.checkpoint\.(parquet|[-\w]{36}\.(json|parquet)))");
  static const RE2 part(R"(\d+\.checkpoint\.\d{10}\.(\d{10})\.parquet)");
  ASSIGN_OR_RETURN(const std::vector<FileInfo> files, ListIfPresent(table.LogPath(), table.access));
  LogListing listing;
  // By version and by the number of parts.
  std::map<std::pair<int64_t, size_t>, std::vector<FileInfo>> parts;
  for (const FileInfo& file : files) {
    const std::string name = file.base_name();
    const std::optional<int64_t> version = VersionOfName(name);
    if (!version || file.IsDirectory() || file.type() == arrow::fs::FileType::NotFound) continue;
    listing.files.emplace(*version, file);
    if (name.substr(name.find('.')) == ".json") listing.commits.emplace(*version, file);
    // Some writers leave an empty file where they have failed.
    if (file.size() == 0) continue;
    if (RE2::FullMatch(name, whole)) listing.checkpoints[*version] = {file};
    if (size_t count = 0; RE2::FullMatch(name, part, &count))
      parts[{*version, count}].push_back(file);
  }
  for (const auto& [key, found] : parts) {
    if (found.size() == key.second) listing.checkpoints.emplace(key.first, found);
  }
  return listing;
}

std::optional<int64_t> LogListing::latest() const {
  std::optional<int64_t> version;
  if (!commits.empty()) version = commits.rbegin()->first;
  if (!checkpoints.empty()) version = std::max(version.value_or(0), checkpoints.rbegin()->first);
  return version;
}

Result<std::optional<Commit>> Commit::Read(const Location& table, int64_t version) {
  ASSIGN_OR_RETURN(CommitBytes read, ReadCommitBytes(table, version, INT64_MAX));
  if (read.bytes == nullptr) return std::nullopt;
  return GuardRead(table.CommitPath(version), [&]() -> Result<std::optional<Commit>> {
    const std::string_view text(*read.bytes);
    if (Trim(text).empty()) return Status::Invalid("the commit is empty");
    Commit commit{std::move(read.fingerprint)};
    VisitActionLines(text, [&](const Json& action) { AddAction(action, &commit); });
    return std::move(commit);
  });
}

bool Commit::is_drop() const { return MemberOr(info, "operation", Json()) == kDropOperation; }

Result<std::string> ReadFingerprint(const Location& table, int64_t version) {
  ASSIGN_OR_RETURN(CommitBytes read, ReadCommitBytes(table, version, kFingerprintBytes));
  return std::move(read.fingerprint);
}

void VisitActionLines(std::string_view text, const ActionVisitor& visit) {
  for (const std::string_view line : SplitText(text, '\n')) {
    CheckCancelled();
    if (Trim(line).empty()) continue;
    const Json action = ParseJson(line);
    if (!action.is_object()) throw Failure(Status::Invalid("a line is no action"));
    visit(action);
  }
}

}  // namespace bowstring::delta
