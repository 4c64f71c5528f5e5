// Our spans, findings and edits as the protocol's structures.
#pragma once

#include <span>
#include <vector>

#include "tools/lsp/connection.h"
#include "tools/lsp/line_index.h"
#include "tools/lsp/workspace.h"

namespace bowstring::lsp {

// What the server and its client have agreed on.
struct Conventions {
  // From the client's capabilities.
  static Conventions Of(const Json& capabilities);

  Encoding encoding = Encoding::kUtf16;
  bool has_markdown = false;
  bool has_versioned_edits = false;
  bool prepares_renames = false;
  bool watches_files = false;
  // Whether it is the server, and not the user, that has confined the access to files.
  bool is_offline = false;
};

// Positions in one document.
class DocumentMap {
 public:
  DocumentMap(ClientText document, const Conventions& conventions)
      : document_(std::move(document)), lines_(document_.text, conventions.encoding) {}

  const ClientText& document() const { return document_; }

  // Both throw a Json::exception if that is not what they are given.
  uint32_t OffsetOf(const Json& position) const;
  Span SpanOf(const Json& range) const;

  Json RangeOf(Span span) const;
  Json LocationOf(Span span) const;

 private:
  ClientText document_;
  LineIndex lines_;
};

// The message, and then the detail and the hint, each on a line.
std::string MessageOf(const Diagnostic& diagnostic);

Json DiagnosticOf(const Workspace::Finding& finding, const DocumentMap& map,
                  const Workspace& workspace, const Conventions& conventions);

// Adds a document's edits, which are in the order of its text, to a WorkspaceEdit.
void AddEdits(const DocumentMap& map, std::span<const Fix> edits, const Conventions& conventions,
              Json* workspace_edit);

}  // namespace bowstring::lsp
