#include "tools/project/sources.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "common/collections.h"
#include "runtime/cancellation.h"
#include "tools/analysis/analyzer.h"
#include "tools/project/dbt.h"
#include "tools/project/dot_commands.h"
#include "tools/project/find_files.h"

namespace bowstring {
namespace {

// The lines stay where they are.
void Blank(size_t begin, size_t end, std::string* text) {
  for (size_t i = begin; i < end; ++i) (*text)[i] = (*text)[i] == '\n' ? '\n' : ' ';
}

}  // namespace

Result<DocumentPtr> Sources::Open(const std::string& path) {
  CheckCancelled();
  if (const auto identity = IdentityOf(path); identity && files_.contains(*identity))
    return DocumentPtr(files_[*identity]);
  if (std::error_code ignored; skipped_ != nullptr && std::filesystem::is_other(path, ignored))
    return Error(ErrorCode::kIoError, QuoteString(path), " is not a regular file").ToStatus();
  ASSIGN_OR_RETURN(Document read, Document::Read(path));
  auto document = std::make_shared<Document>(std::move(read));
  documents_.push_back(document);
  if (document->identity) files_[*document->identity] = document;
  return document;
}

Status Sources::AddFile(const std::string& path, bool is_named, std::vector<Input>* added) {
  if (IsNamedAsManifest(path)) {
    ASSIGN_OR_RETURN(const std::vector<Input> nodes, ReadDbtProject(path));
    Extend(added, nodes);
  } else {
    ASSIGN_OR_RETURN(DocumentPtr document, Open(path));
    added->push_back({.document = std::move(document), .is_named = is_named});
  }
  return Status::OK();
}

Status Sources::Tolerate(const Status& status) {
  if (status.ok() || skipped_ == nullptr) return status;
  skipped_->push_back(status);
  return Status::OK();
}

Status Sources::AddPaths(std::span<const std::string> paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::vector<std::string> found;
    RETURN_IF_ERROR(Tolerate(FindSqlFiles(path).Value(&found)));
    Extend(&files, found);
  }
  SortNumbered(&files);
  std::vector<Input> added;
  for (const std::string& file : files)
    RETURN_IF_ERROR(Tolerate(AddFile(file, paths.size() == 1 && file == paths[0], &added)));
  for (Input& input : added) input.group = inputs_.size();
  Extend(&inputs_, added);
  return Status::OK();
}

void Sources::AddText(std::string text) {
  documents_.push_back(std::make_shared<Document>(Document::OfText(std::move(text))));
  inputs_.push_back({.document = documents_.back(), .group = inputs_.size(), .is_named = true});
}

Status Sources::Follow(std::string_view path, std::vector<DocumentPtr>* open, bool may_read,
                       Input* input) {
  constexpr size_t kDeepest = 32;
  // Files that each read the next one twice would never end.
  constexpr size_t kMostReads = 100'000;
  if (path.empty()) return Error(ErrorCode::kInvalidArgument, "expected a file, not ''").ToStatus();
  if (!may_read)
    return Error(ErrorCode::kAccessDenied, ".read is off while file access is confined").ToStatus();
  ASSIGN_OR_RETURN(const DocumentPtr document, Open(std::string(path)));
  if (open->size() == kDeepest || std::ranges::count(*open, document) > 0)
    return Error(ErrorCode::kLimitExceeded, ".read is nested too deeply").ToStatus();
  if (followed_.size() == kMostReads) {
    throw Failure(
        Error(ErrorCode::kLimitExceeded, "the files use .read more than ", kMostReads, " times")
            .ToStatus());
  }
  followed_.push_back(document);
  open->push_back(document);
  Expand(open, may_read, input);
  open->pop_back();
  return Status::OK();
}

void Sources::Expand(std::vector<DocumentPtr>* open, bool may_read, Input* input) {
  const DocumentPtr document = open->back();
  const std::vector<Span> commands = FindDotCommands(*document->text);
  if (commands.empty()) return input->parts.push_back({{document->path, document->text}, document});
  std::string rest = *document->text;
  size_t done = 0;
  const auto cut = [&](size_t end) {
    if (!SplitStatements(rest.substr(done, end - done)).empty()) {
      input->parts.push_back(
          {{document->path, std::make_shared<const std::string>(rest, 0, end)}, document});
    }
    Blank(std::exchange(done, end), end, &rest);
  };
  for (const Span line : commands) {
    Blank(line.begin, line.end, &rest);
    const std::string_view command =
        std::string_view(*document->text).substr(line.begin, line.end - line.begin);
    input->quits |= Quits(command);
    const auto path = PathToRead(command);
    if (!path) continue;
    cut(line.begin);
    const Status status = Follow(*path, open, may_read, input);
    if (status.ok()) continue;
    input->faults.push_back(Diagnostic::From(WithSource(WithSpan(status, line), document->text)));
    input->faults.back().file = document->path;
  }
  cut(rest.size());
}

std::vector<Input> Sources::Inputs(bool may_read, std::span<const DocumentPtr> further) {
  std::vector<Input> inputs = inputs_;
  for (const DocumentPtr& document : further)
    inputs.push_back({.document = document, .group = inputs_.size()});
  followed_.clear();
  std::set<DocumentPtr> taken;
  for (Input& input : inputs) {
    std::vector<DocumentPtr> open = {input.document};
    if (input.document != nullptr) Expand(&open, may_read, &input);
    if (input.is_named) taken.insert(input.document);
  }
  taken.insert(followed_.begin(), followed_.end());
  std::vector<Input> kept;
  for (Input& input : inputs) {
    // Files that read each other would all be left out, and their fault with them.
    if (input.is_named || input.document == nullptr || taken.insert(input.document).second ||
        std::ranges::count(input.faults, ErrorCode::kLimitExceeded, &Diagnostic::code) > 0)
      kept.push_back(std::move(input));
  }
  return kept;
}

}  // namespace bowstring
