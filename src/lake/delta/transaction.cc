// Writers are optimistic. Each writes its data files under new names, and then tries to create the
// log's next file, which only one of them can. A loser reads the winner's commit, and tries the
// number after it unless the two conflict.
//
// The isolation is Delta's "write serializable". The result is that of some order of the
// statements, in which a blind append, one that has read nothing of the table, may come later than
// the log shows it. So appends conflict with no UPDATE, DELETE or MERGE.
#include "lake/delta/transaction.h"

#include <arrow/io/interfaces.h>

#include "bowstring/version.h"
#include "common/collections.h"
#include "common/identifier.h"
#include "io/paths.h"
#include "io/staged_output.h"
#include "lake/delta/checkpoint.h"
#include "lake/delta/cleanup.h"
#include "lake/delta/delta_snapshot.h"
#include "lake/delta/stored_rules.h"
#include "runtime/cancellation.h"

namespace bowstring::delta {
namespace {

// Not every writer says so.
bool IsBlindAppend(const Commit& commit) {
  const Json* stated = Member(commit.info, "isBlindAppend");
  if (stated != nullptr) return *stated == true;
  return commit.removed.empty() && MemberOr(commit.info, "operation", Json()) == "WRITE";
}

bool Redefines(const Commit& commit) {
  return commit.is_drop() || std::ranges::any_of(commit.others, [](const Json& action) {
           return action.contains("metaData") || action.contains("protocol");
         });
}

Status WriteCheckpointIfDue(const Location& table, int64_t version, bool is_needed) {
  ASSIGN_OR_RETURN(const StatePtr state, LoadExisting(table));
  if (!is_needed && !IsCheckpointDue(*state, version)) return Status::OK();
  return WriteCheckpoint(table, *state);
}

}  // namespace

Transaction::Transaction(Location table, StatePtr base)
    : table_(std::move(table)),
      base_(std::move(base)),
      definition_(base_ != nullptr ? base_->definition : nullptr) {}

Transaction::~Transaction() {
  if (may_be_committed_) return;
  // The query may have been cancelled, which would stop a request to an object store.
  const CurrentQuery none(nullptr);
  std::ignore = Guarded([&] {
    const auto path_of = [&](const FileAction& file) { return PathOfUri(table_.root, file.path); };
    return RemoveFiles(table_, Map(added_, path_of));
  });
}

void Transaction::NoteRead(const ScanSpec& scan) {
  Read read{scan.columns, scan.CurrentFilters()};
  const std::scoped_lock lock(mutex_);
  reads_.push_back(std::move(read));
}

Status Transaction::Redefine(const Layout& layout, const std::string& rules) {
  Protocol protocol = base_ != nullptr ? definition_->protocol : Protocol();
  Metadata metadata =
      base_ != nullptr ? definition_->metadata
                       : Metadata{.id = RandomUuid(), .others = {{"createdTime", NowInMillis()}}};
  RETURN_IF_ERROR(SetLayout(layout, &protocol, &metadata));
  metadata.properties[kRulesProperty] = rules;
  if (rules.empty()) metadata.properties.erase(kRulesProperty);
  return Definition::Make(table_.root, std::move(protocol), std::move(metadata))
      .Value(&definition_);
}

void Transaction::Remove(const LiveFile& file) { removed_.emplace(file.path, file.action); }

void Transaction::RemoveAll() {
  NoteRead({});
  for (const LiveFile& file : base_->files) Remove(file);
}

Status Transaction::Write(const RowSource& rows) {
  return Explained(WriteDataFiles(table_, *definition_, rows, &added_));
}

// DROP and RENAME take away the files and folders that a writer is using.
Status Transaction::Explained(const Status& status) const {
  if (status.ok() || base_ == nullptr) return status;
  const ErrorCode code = Diagnostic::From(status).code;
  const bool is_of_files = code == ErrorCode::kIoError || code == ErrorCode::kFileNotFound;
  return is_of_files && IsGone(table_, *base_) ? Conflict("dropped or renamed") : status;
}

bool Transaction::MayHaveRead(const FileAction& file) const {
  return std::ranges::any_of(reads_, [&](const Read& read) {
    return std::ranges::all_of(read.filters, [&](const ColumnConstraint& filter) {
      return MayHold(base_->definition->schema, file, read.columns[filter.column], filter);
    });
  });
}

Status Transaction::Conflict(const char* what) const {
  return Error(ErrorCode::kWriteConflict, "another writer has ", what, " ",
               QuoteString(table_.root), " meanwhile")
      .Detail("the statement has changed nothing")
      .Hint("run it again")
      .ToStatus();
}

Status Transaction::CheckConflict(const delta::Commit& winner) const {
  if (base_ == nullptr) return Conflict("created");
  if (Redefines(winner)) return Conflict("altered or dropped");
  std::unordered_set<std::string> gone;
  for (const FileActionPtr& file : winner.removed) {
    const std::string& path = *gone.insert(PathOfUri(table_.root, file->path)).first;
    if (removed_.contains(path)) return Conflict("rewritten the same files of");
  }
  if (!winner.changes_data || reads_.empty()) return Status::OK();
  // A removal need not repeat the file's statistics, so they are taken from the base. A file that
  // the base lacks may hold rows that have been moved there since.
  bool is_stale = false;
  for (size_t i = 0; i < base_->files.size() && !gone.empty(); ++i)
    is_stale |= gone.erase(base_->files[i].path) > 0 && MayHaveRead(*base_->files[i].action);
  is_stale |= !gone.empty();
  // Rows that were added under the old definition may not fit a new one.
  if (is_redefined() || !IsBlindAppend(winner)) {
    is_stale |=
        std::ranges::any_of(winner.added, [&](const auto& own) { return MayHaveRead(*own); });
  }
  return is_stale ? Conflict("changed rows that this statement has read in") : Status::OK();
}

std::string Transaction::CommitText(const std::string& operation) {
  const int64_t now = NowInMillis();
  const bool is_blind = reads_.empty() && removed_.empty();
  Json info = {
      {"timestamp", now},
      {"operation", operation},
      {"operationParameters", operation == "WRITE" ? Json{{"mode", "Append"}} : Json::object()},
      {"isolationLevel", "WriteSerializable"},
      {"isBlindAppend", is_blind},
      {"engineInfo", Concat("bowstring/", Version())},
      {"txnId", id_}};
  if (base_ != nullptr) info["readVersion"] = base_->version;
  std::string text;
  const auto add = [&](const Json& action) { text.append(action.dump()) += '\n'; };
  add({{"commitInfo", std::move(info)}});
  if (base_ == nullptr || definition_->protocol != base_->definition->protocol)
    add({{"protocol", definition_->protocol.ToJson()}});
  if (is_redefined()) add({{"metaData", definition_->metadata.ToJson()}});
  for (const auto& [path, file] : removed_) add(file->ToRemove(now, changes_data_));
  // Files are read in the order of their times, so new rows come last even within a millisecond.
  const bool has_files = base_ != nullptr && !base_->files.empty();
  const int64_t time = std::max(now - 1, has_files ? base_->files.back().action->time : 0) + 1;
  for (FileAction& file : added_) {
    file.time = time;
    add(file.ToAdd(changes_data_));
  }
  return text;
}

// If the table was dropped or renamed just before the commit, that has begun a log of its own.
Status Transaction::CheckLogIsOurs(int64_t version, const std::string& previous) {
  if (base_ == nullptr || ReadFingerprint(table_, version - 1).ValueOr(previous) == previous)
    return Status::OK();
  const Result<StatePtr> now = LoadLatest(table_);
  const bool is_foreign = now.ok() ? *now != nullptr && !(*now)->is_dropped &&
                                         (*now)->definition->metadata.id != definition_->metadata.id
                                   : Diagnostic::From(now.status()).code == ErrorCode::kInvalidFile;
  if (!is_foreign || ReadFingerprint(table_, version).ValueOr("").find(id_) == std::string::npos)
    return Status::OK();
  RETURN_IF_ERROR(RemoveFile(table_.CommitPath(version), table_.access));
  RemoveEmptyFolder(table_.LogPath(), table_.access);
  may_be_committed_ = false;
  return Conflict("dropped or renamed");
}

// False if the version is taken.
Result<bool> Transaction::TryCreate(int64_t version, const std::string& text) {
  const auto fill = [&](arrow::io::OutputStream* out) {
    // A DROP that comes after this look removes the staged file, which then cannot be linked.
    if (base_ != nullptr && !IsUrl(table_.root) && IsGone(table_, *base_))
      return Conflict("dropped or renamed");
    // After a failure from here on it is not known whether the file was made.
    may_be_committed_ = true;
    return out->Write(text);
  };
  const Result<bool> is_made = CreateFile(table_.CommitPath(version), table_.access, fill);
  may_be_committed_ &=
      is_made.ValueOr(Diagnostic::From(is_made.status()).code != ErrorCode::kNotSupported);
  RETURN_IF_ERROR(Explained(is_made.status()));
  return *is_made;
}

Status Transaction::Commit(const std::string& operation) {
  const bool drops = operation == kDropOperation;
  if (added_.empty() && removed_.empty() && !is_redefined() && !drops) return Status::OK();
  if (changes_data_ && !removed_.empty() && definition_->metadata.IsEnabled("delta.appendOnly")) {
    return Error(ErrorCode::kNotSupported, "rows can only be added to ", QuoteString(table_.root))
        .Detail("it has the feature appendOnly")
        .ToStatus();
  }
  const std::string text = CommitText(operation);
  int64_t version = base_ != nullptr ? base_->version + 1 : 0;
  std::string previous = base_ != nullptr ? base_->fingerprint : "";
  for (bool is_taken = false;;) {
    CheckCancelled();
    ASSIGN_OR_RETURN(const std::optional<delta::Commit> winner, Commit::Read(table_, version));
    if (winner) {
      RETURN_IF_ERROR(CheckConflict(*winner));
      previous = winner->fingerprint;
      ++version;
      is_taken = false;
      continue;
    }
    ASSIGN_OR_RETURN(const std::string found,
                     version > 0 ? ReadFingerprint(table_, version - 1) : std::string());
    if (is_taken || found != previous) return Conflict("dropped or renamed");
    ASSIGN_OR_RETURN(const bool is_made, TryCreate(version, text));
    if (is_made) break;
    is_taken = true;
  }
  // The change is made, so cancelling must not fail the statement now.
  const CurrentQuery none(nullptr);
  RETURN_IF_ERROR(CheckLogIsOurs(version, previous));
  // Some readers parse the partition values of removed files too, by the new schema.
  const bool is_needed = is_redefined() && !removed_.empty();
  // The commit stands without a checkpoint.
  if (!drops)
    std::ignore = Guarded([&] { return WriteCheckpointIfDue(table_, version, is_needed); });
  return Status::OK();
}

}  // namespace bowstring::delta
