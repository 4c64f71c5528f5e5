// The project as an editor sees it: the files on the disk, with the open buffers in their place.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tools/lsp/incremental_check.h"
#include "tools/project/order.h"
#include "tools/project/sources.h"

namespace bowstring::lsp {

// Nothing unless it is a file's.
std::optional<std::string> PathOfUri(std::string_view uri);

// A text as the client has it, or will have once it opens the file.
struct ClientText {
  std::string uri;
  TextPtr text;
  // Nothing unless it is open.
  std::optional<int64_t> version{};
};

class Workspace {
 public:
  struct Finding {
    const Diagnostic* diagnostic;
    // In the document.
    Span span;
    // If not, the diagnostic's own spans are in the text of a view that the statement reads.
    bool is_here = true;
  };

  struct Findings {
    ClientText document;
    std::vector<Finding> list{};
    // It changes whenever the list does.
    Version revision = 0;
  };

  // Each of `paths` is what one `-f` names. Without any, the project is the folders.
  Workspace(SessionPtr session, std::vector<std::vector<std::string>> paths, bool may_read);

  void AddFolder(const std::string& path);
  void RemoveFolder(const std::string& path);
  void SetBuffer(ClientText buffer);
  void CloseBuffer(const std::string& uri);
  // Null unless it is open.
  const ClientText* FindBuffer(const std::string& uri) const;
  // Anything on the disk may have changed.
  void ForgetDisk() { needs_reading_ = needs_check_ = true; }

  // Checks what has changed, if anything has, and tells whether so. The rest needs this first.
  bool Refresh();

  IncrementalCheck& check() { return check_; }
  // Why some files are left out.
  const std::vector<Status>& failures() const { return failures_; }
  // By URI, for each open buffer and each file that has any.
  std::map<std::string, Findings> AllFindings() const;
  std::vector<Finding> FindingsIn(size_t file) const;

  // The places of a document among the check's files. There are several if it has `.read` in it.
  std::vector<size_t> FilesOf(const std::string& uri) const;
  // Of the file that has this text, if any has.
  std::optional<size_t> FileWith(const TextPtr& text) const;
  // Nothing for generated SQL that no file holds.
  std::optional<ClientText> DocumentOf(size_t file) const;

 private:
  struct Buffer {
    ClientText client;
    // Its text is the buffer's, with any byte order mark blanked.
    DocumentPtr document;
  };

  struct Part {
    CheckedFile checked;
    Footprint footprint;
    // A hash of what the footprint says about the order of files.
    Version shape;
    DocumentPtr document{};
  };
  using PartPtr = std::shared_ptr<Part>;

  void ReadDisk();
  std::vector<Input> Inputs();
  void OverlayBuffers();
  // Gives the same object as last time for a part that has not changed.
  PartPtr PartFor(const Input::Part& part);
  void Arrange(const std::vector<Input>& inputs);
  void FindShadows(const std::vector<std::vector<PartPtr>>& parts);
  ClientText ClientTextOf(const DocumentPtr& document) const;
  bool IsExcused(const CheckedFile& file, const Diagnostic& finding) const;

  std::vector<std::vector<std::string>> paths_;
  std::vector<std::string> folders_;
  bool may_read_;
  std::map<std::string, Buffer> buffers_;
  bool needs_reading_ = true;
  bool needs_check_ = true;

  Sources sources_;
  std::vector<Status> failures_;
  // The documents whose texts are those of buffers.
  std::unordered_map<DocumentPtr, const Buffer*> overlaid_;
  // The inputs from this one on are buffers that are no part of the project.
  size_t first_stray_ = 0;

  // In the order in which they run. Those of the last check wait by path while the next is set up.
  std::vector<PartPtr> parts_;
  std::unordered_multimap<std::string_view, PartPtr> old_parts_;
  // A hash of all that decided `order_`.
  Version shape_ = 0;
  FileOrder order_;
  std::vector<std::vector<Mention>> shadows_;
  // Such as a `.read` of a file that is not there.
  std::vector<Diagnostic> faults_;
  IncrementalCheck check_;
};

}  // namespace bowstring::lsp
