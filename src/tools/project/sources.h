// Reading a project: files, folders, globs, dbt manifests and texts, and what `.read` brings in.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "common/identifier.h"
#include "tools/project/document.h"

namespace bowstring {

// A file or a text that runs as a whole.
struct Input {
  struct Part {
    SourceFile file;
    // Null if the file is generated.
    DocumentPtr document{};
  };

  // Null for a node of a dbt project.
  DocumentPtr document{};
  // A file that has `.read` in it is cut there. Each part is blank up to where it starts.
  std::vector<Part> parts{};
  // As in OrderInput.
  size_t group = 0;
  bool is_named = false;
  // Whether it has a `.quit`, after which nothing runs.
  bool quits = false;
  // Why something that it should have is missing, and the tables that are missing for that reason.
  std::vector<Diagnostic> faults{};
  std::vector<Name> missing_tables{};
};

class Sources {
 public:
  Sources() = default;
  // For an editor. What cannot be read is left out, with its failure in `skipped`. So is anything
  // but a regular file, as reading a pipe might never end.
  explicit Sources(std::vector<Status>* skipped) : skipped_(skipped) {}

  // Their files form one group. After a failure, none of them is added.
  Status AddPaths(std::span<const std::string> paths);
  void AddText(std::string text);

  // In the order of adding, from the documents' present texts. A file of a folder or a glob is left
  // out if it runs anyway. Unless it `may_read`, a `.read` is a fault.
  // The `further` documents come last, for this call only.
  std::vector<Input> Inputs(bool may_read, std::span<const DocumentPtr> further = {});

  // Each once, those that `.read` has led to included.
  const std::vector<DocumentPtr>& documents() const { return documents_; }

 private:
  Result<DocumentPtr> Open(const std::string& path);
  Status AddFile(const std::string& path, bool is_named, std::vector<Input>* added);
  // `open` has the document, and those that are reading it.
  void Expand(std::vector<DocumentPtr>* open, bool may_read, Input* input);
  Status Follow(std::string_view path, std::vector<DocumentPtr>* open, bool may_read, Input* input);

  // The failure, unless it is skipped.
  Status Tolerate(const Status& status);

  std::vector<Status>* skipped_ = nullptr;
  // Only those of dbt have parts yet.
  std::vector<Input> inputs_;
  std::vector<DocumentPtr> documents_;
  std::map<Document::Identity, DocumentPtr> files_;
  // Of the latest call of Inputs.
  std::vector<DocumentPtr> followed_;
};

}  // namespace bowstring
