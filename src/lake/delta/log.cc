// A version is its newest checkpoint with the later commits applied in order, as "Action
// Reconciliation" in the Delta protocol says. A file is known by its path together with its
// deletion vector, so a commit may remove and add one path in either order.
#include "lake/delta/log.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <ranges>

#include "common/collections.h"
#include "common/identifier.h"
#include "io/read_errors.h"
#include "lake/delta/checkpoint.h"
#include "lake/delta/features.h"
#include "runtime/cancellation.h"
#include "runtime/fork_safe_mutex.h"

namespace bowstring::delta {
namespace {

// Its functions throw for a log that is damaged.
class Replay {
 public:
  Replay(const std::string& root, StatePtr start) : root_(root), start_(std::move(start)) {
    if (start_ == nullptr) return;
    protocol_ = start_->definition->protocol;
    metadata_ = start_->definition->metadata;
    state_.records = start_->records;
  }

  void ApplyCheckpointAction(const Json& action) {
    const auto file_of = [&](const Json& file) {
      return Locate(std::make_shared<const FileAction>(FileAction::From(file)));
    };
    if (const Json* added = Member(action, "add")) return Add(file_of(*added));
    if (const Json* gone = Member(action, "remove"))
      return state_.tombstones.push_back(file_of(*gone));
    ApplyOther(action);
  }

  void Apply(const Commit& commit) {
    for (const FileActionPtr& file : commit.removed) Remove(Locate(file));
    for (const FileActionPtr& file : commit.added) Add(Locate(file));
    for (const Json& action : commit.others) ApplyOther(action);
    state_.fingerprint = commit.fingerprint;
  }

  Result<StatePtr> Finish(int64_t version) {
    if (!protocol_ || !metadata_) return Status::Invalid("the log has no protocol or no metadata");
    state_.version = version;
    if (start_ != nullptr && !is_redefined_) {
      state_.definition = start_->definition;
    } else {
      ASSIGN_OR_RETURN(state_.definition, Definition::Make(root_, *protocol_, *metadata_));
    }
    ListFiles();
    return std::make_shared<const TableState>(std::move(state_));
  }

 private:
  // What has happened to one path since the start.
  struct Change {
    FileActionPtr added;
    // Those since it was last added.
    std::vector<FileActionPtr> removals;
  };

  LiveFile Locate(const FileActionPtr& file) const { return {PathOfUri(root_, file->path), file}; }

  void Add(const LiveFile& file) { changes_[file.path] = {file.action}; }

  void Remove(LiveFile file) {
    changes_[file.path].removals.push_back(file.action);
    state_.tombstones.push_back(std::move(file));
  }

  void ApplyOther(const Json& action) {
    if (const Json* protocol = Member(action, "protocol")) {
      protocol_ = Protocol::From(*protocol);
      is_redefined_ = true;
    } else if (const Json* metadata = Member(action, "metaData")) {
      metadata_ = Metadata::From(*metadata);
      is_redefined_ = true;
    } else if (const Json* txn = Member(action, "txn")) {
      state_.records["txn " + txn->at("appId").get<std::string>()] = action;
    } else if (const Json* domain = Member(action, "domainMetadata")) {
      const std::string key = "domain " + domain->at("domain").get<std::string>();
      state_.records[key] = action;
      if (MemberOr(*domain, "removed", false)) state_.records.erase(key);
    }
  }

  static bool IsRemoved(const FileAction& file, const Change& change) {
    return std::ranges::any_of(change.removals, [&](const FileActionPtr& removal) {
      return removal->deletion_vector == file.deletion_vector;
    });
  }

  void ListFiles() {
    std::vector<LiveFile>& files = state_.files;
    if (start_ != nullptr) {
      Extend(&state_.tombstones, start_->tombstones);
      std::ranges::copy_if(start_->files, std::back_inserter(files), [&](const LiveFile& file) {
        const auto found = changes_.find(file.path);
        return found == changes_.end() ||
               (!found->second.added && !IsRemoved(*file.action, found->second));
      });
    }
    const auto kept = std::ssize(files);
    for (const auto& [path, change] : changes_) {
      if (change.added && !IsRemoved(*change.added, change)) files.push_back({path, change.added});
    }
    const auto order = [](const LiveFile& file) { return std::tie(file.action->time, file.path); };
    std::ranges::sort(files.begin() + kept, files.end(), {}, order);
    std::ranges::inplace_merge(files, files.begin() + kept, {}, order);
  }

  const std::string& root_;
  StatePtr start_;
  TableState state_;
  std::optional<Protocol> protocol_;
  std::optional<Metadata> metadata_;
  bool is_redefined_ = false;
  std::unordered_map<std::string, Change> changes_;
};

// The last state of each of the tables that were last loaded. An entry is only a guess until its
// fingerprint has been read again, through the reader's own access.
class RecentStates {
 public:
  static RecentStates& Instance() {
    static auto* const instance = new RecentStates();
    return *instance;
  }

  StatePtr Find(const std::string& root) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, root, &Entry::first);
    return found != entries_.end() ? found->second : nullptr;
  }

  void Keep(const std::string& root, const StatePtr& state) {
    constexpr size_t kMostFiles = 100'000;
    constexpr size_t kFilesPerTable = 1000;
    const std::scoped_lock lock(mutex_);
    entries_.remove_if([&](const Entry& entry) { return entry.first == root; });
    if (state == nullptr || state->is_dropped) return;
    size_t files = 0;
    entries_.remove_if([&](const Entry& entry) {
      return (files += entry.second->files.size() + kFilesPerTable) > kMostFiles;
    });
    entries_.emplace_front(root, state);
  }

 private:
  using Entry = std::pair<std::string, StatePtr>;

  ForkSafeMutex mutex_;
  std::list<Entry> entries_;
};

StatePtr DroppedAt(int64_t version, const Commit& commit) {
  return std::make_shared<const TableState>(TableState{version, commit.fingerprint, true});
}

// Null if it is not, or no longer, the start of what is in the log.
Result<StatePtr> FindRecent(const Location& table) {
  StatePtr recent = RecentStates::Instance().Find(table.root);
  if (recent == nullptr) return recent;
  ASSIGN_OR_RETURN(const std::string fingerprint, ReadFingerprint(table, recent->version));
  return !fingerprint.empty() && fingerprint == recent->fingerprint ? recent : nullptr;
}

Result<StatePtr> CatchUp(const Location& table, const StatePtr& start) {
  std::optional<Replay> replay;
  for (int64_t version = start->version;; ++version) {
    ASSIGN_OR_RETURN(const std::optional<Commit> next, Commit::Read(table, version + 1));
    if (!next) return replay ? replay->Finish(version) : StatePtr(start);
    if (next->is_drop()) return DroppedAt(version + 1, *next);
    if (!replay) replay.emplace(table.root, start);
    replay->Apply(*next);
  }
}

Result<Commit> ReadListed(const Location& table, int64_t version) {
  ASSIGN_OR_RETURN(std::optional<Commit> commit, Commit::Read(table, version));
  if (commit) return std::move(*commit);
  return Status::Invalid("the log lacks version ", version);
}

Result<StatePtr> ReplayListed(const Location& table, const LogListing& log, int64_t version) {
  // It is read first, as the others may be gone if it drops the table.
  ASSIGN_OR_RETURN(const std::optional<Commit> last, Commit::Read(table, version));
  if (last && last->is_drop()) return DroppedAt(version, *last);
  Replay replay(table.root, nullptr);
  int64_t next = 0;
  if (auto checkpoint = log.checkpoints.upper_bound(version);
      checkpoint != log.checkpoints.begin()) {
    --checkpoint;
    RETURN_IF_ERROR(ReadCheckpoint(table, checkpoint->second,
                                   std::bind_front(&Replay::ApplyCheckpointAction, &replay)));
    next = checkpoint->first + 1;
  }
  for (; next < version; ++next) {
    ASSIGN_OR_RETURN(const Commit commit, ReadListed(table, next));
    replay.Apply(commit);
  }
  if (next == version && !last) return Status::Invalid("the log lacks version ", version);
  // After its own checkpoint, only its fingerprint is new.
  if (last) replay.Apply(next == version ? *last : Commit{last->fingerprint});
  return replay.Finish(version);
}

// Null if there is no table. DROP and VACUUM may remove files of the log once they are listed.
Result<StatePtr> ReplayLatest(const Location& table) {
  ASSIGN_OR_RETURN(LogListing log, LogListing::Of(table));
  while (const std::optional<int64_t> latest = log.latest()) {
    Result<StatePtr> state = ReplayListed(table, log, *latest);
    if (state.ok()) return state;
    const size_t files = log.files.size();
    ASSIGN_OR_RETURN(log, LogListing::Of(table));
    if (log.latest() == latest && log.files.size() == files) return state;
  }
  return nullptr;
}

// The first version from which the log can be replayed.
int64_t EarliestVersion(const LogListing& log) {
  return log.commits.contains(0) || log.checkpoints.empty() ? 0 : log.checkpoints.begin()->first;
}

// In microseconds.
Result<int64_t> CommitTime(const Location& table, const LogListing& log, const Metadata& metadata,
                           int64_t version) {
  const std::string since = metadata.Property("delta.inCommitTimestampEnablementVersion");
  if (metadata.IsEnabled("delta.enableInCommitTimestamps") &&
      (since.empty() || version >= std::stoll(since))) {
    ASSIGN_OR_RETURN(const Commit commit, ReadListed(table, version));
    return std::clamp(commit.info.at("inCommitTimestamp").get<int64_t>(), int64_t{0},
                      INT64_MAX / 1000) *
           1000;
  }
  using namespace std::chrono;
  return duration_cast<microseconds>(log.commits.at(version).mtime().time_since_epoch()).count();
}

Status NoTableAt(const std::string& root) {
  return Error(ErrorCode::kFileNotFound, "there is no Delta table at ", QuoteString(root))
      .ToStatus();
}

}  // namespace

Result<DefinitionPtr> Definition::Make(const std::string& root, Protocol protocol,
                                       Metadata metadata) {
  RETURN_IF_ERROR(CheckReadable(root, protocol, metadata));
  ASSIGN_OR_RETURN(TableSchema schema, TableSchema::Of(protocol, metadata));
  return std::make_shared<const Definition>(
      Definition{std::move(protocol), std::move(metadata), std::move(schema)});
}

bool Definition::IsSameAs(const Definition& other) const {
  const auto parts = [](const Definition& own) {
    return std::tie(own.protocol, own.metadata.id, own.metadata.schema,
                    own.metadata.partition_columns, own.metadata.properties);
  };
  return this == &other || parts(*this) == parts(other);
}

Result<StatePtr> LoadLatest(const Location& table) {
  return GuardRead(table.LogPath(), [&]() -> Result<StatePtr> {
    ASSIGN_OR_RETURN(StatePtr state, FindRecent(table));
    ASSIGN_OR_RETURN(state, state != nullptr ? CatchUp(table, state) : ReplayLatest(table));
    RecentStates::Instance().Keep(table.root, state);
    return state;
  });
}

Result<StatePtr> LoadExisting(const Location& table) {
  ASSIGN_OR_RETURN(StatePtr state, LoadLatest(table));
  if (state == nullptr || state->is_dropped) return NoTableAt(table.root);
  return state;
}

bool IsGone(const Location& table, const TableState& state) {
  for (int64_t version = state.version + 1;; ++version) {
    const std::optional<Commit> next = Commit::Read(table, version).ValueOr(std::nullopt);
    if (!next) break;
    if (next->is_drop()) return true;
  }
  // This is looked at last, as DROP removes the log from its start.
  return ReadFingerprint(table, state.version).ValueOr(state.fingerprint) != state.fingerprint;
}

Result<StatePtr> LoadVersion(const Location& table, int64_t version) {
  ASSIGN_OR_RETURN(StatePtr state, FindRecent(table));
  if (state != nullptr && state->version == version) return state;
  ASSIGN_OR_RETURN(const LogListing log, LogListing::Of(table));
  const std::optional<int64_t> latest = log.latest();
  if (!latest) return NoTableAt(table.root);
  if (version < EarliestVersion(log) || version > *latest) {
    return Error(ErrorCode::kInvalidArgument, QuoteString(table.root), " has no version ", version)
        .Detail("its log has the versions ", EarliestVersion(log), " to ", *latest)
        .ToStatus();
  }
  ASSIGN_OR_RETURN(state,
                   GuardRead(table.LogPath(), [&] { return ReplayListed(table, log, version); }));
  if (state->is_dropped) return NoTableAt(table.root);
  if (version == *latest) RecentStates::Instance().Keep(table.root, state);
  return state;
}

Result<StatePtr> LoadAsOf(const Location& table, int64_t time) {
  ASSIGN_OR_RETURN(const StatePtr latest, LoadExisting(table));
  ASSIGN_OR_RETURN(const LogListing log, LogListing::Of(table));
  std::optional<int64_t> found;
  // The times of files need not rise with their versions, so the first that is too late decides.
  RETURN_IF_ERROR(GuardRead(table.LogPath(), [&] {
    for (auto at = log.commits.lower_bound(EarliestVersion(log)); at != log.commits.end(); ++at) {
      ASSIGN_OR_RETURN(const int64_t own,
                       CommitTime(table, log, latest->definition->metadata, at->first));
      if (own > time) break;
      found = at->first;
    }
    return Status::OK();
  }));
  if (found) return LoadVersion(table, *found);
  return Error(ErrorCode::kInvalidArgument, QuoteString(table.root),
               " has no version from before that time")
      .Detail("a version has the time of its file in the log, which copying may have changed")
      .ToStatus();
}

}  // namespace bowstring::delta
