// Each new text is first written and synced beside its file, so that all but the renames have
// succeeded before any file changes. Folders are opened one at a time, as there may be more of them
// than a process may have open.
#include "tools/project/save.h"

#include <cstdio>
#include <filesystem>

#include <arrow/io/interfaces.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "io/staged_output.h"
#include "io/staging.h"

namespace bowstring {
namespace {

struct StagedDocument {
  DocumentPtr document;
  std::filesystem::path stage;
  std::filesystem::path target;
};

FillFile FillWith(std::string bytes) {
  return [bytes = std::move(bytes)](arrow::io::OutputStream* out) { return out->Write(bytes); };
}

Status Stage(const DocumentPtr& document, const FileAccess& access,
             std::vector<StagedDocument>* staged) {
  ASSIGN_OR_RETURN(const WriteTarget target, FindTarget(std::filesystem::absolute(document->path),
                                                        access, Folder::IfMissing::kFail));
  const Folder& folder = target.folder;
  if (faccessat(folder.descriptor(), target.name.c_str(), W_OK, 0) != 0) return StatusFromErrno();
  const std::string name = NewStagingName();
  staged->push_back({document, folder.path() / name, folder.path() / target.name});
  return WriteNewFile(folder, name, [&](arrow::io::OutputStream* out) {
    ASSIGN_OR_RETURN(const FileDescriptor file, folder.OpenFile(name, O_RDONLY));
    RETURN_IF_ERROR(KeepPermissions(target, file));
    return out->Write(document->Bytes());
  });
}

Status CheckUnchanged(const Document& document) {
  ASSIGN_OR_RETURN(const Document now, Document::Read(document.path));
  if (now.mark == document.mark && *now.text == *document.original) return Status::OK();
  return Error(ErrorCode::kWriteConflict, QuoteString(document.path),
               " has changed since it was read")
      .Detail("no file was written")
      .ToStatus();
}

// Puts back the files that were replaced before `failure`.
Status Undo(std::span<const StagedDocument> replaced, const FileAccess& access,
            const Status& failure) {
  std::vector<std::string> left;
  for (const StagedDocument& file : replaced) {
    if (!ReplaceFile(file.target, access, FillWith(file.document->OriginalBytes())).ok())
      left.push_back(QuoteString(file.document->path));
  }
  if (left.empty()) return failure;
  return Error(Diagnostic::From(failure))
      .Hint("these files have their new text, and could not be put back: ", JoinTexts(left))
      .ToStatus();
}

}  // namespace

Status SaveDocuments(std::span<const DocumentPtr> documents) {
  const FileAccess access{SessionOptions()};
  std::vector<StagedDocument> staged;
  const OnExit clean_up([&] {
    for (const StagedDocument& file : staged) unlink(file.stage.c_str());
  });
  for (const DocumentPtr& document : documents) {
    if (!document->identity || !document->is_edited()) continue;
    RETURN_IF_ERROR(Writing(document->path, [&] { return Stage(document, access, &staged); }));
  }
  for (const StagedDocument& file : staged) RETURN_IF_ERROR(CheckUnchanged(*file.document));
  for (size_t i = 0; i < staged.size(); ++i) {
    const Status status = Writing(staged[i].document->path, [&] {
      const bool is_done =
          renameat(AT_FDCWD, staged[i].stage.c_str(), AT_FDCWD, staged[i].target.c_str()) == 0;
      return is_done ? Status::OK() : StatusFromErrno();
    });
    if (!status.ok()) return Undo(std::span(staged).first(i), access, status);
  }
  for (const StagedDocument& file : staged) file.document->original = file.document->text;
  return Status::OK();
}

}  // namespace bowstring
