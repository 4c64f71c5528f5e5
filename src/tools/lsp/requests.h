// The requests about a place in a document.
#pragma once

#include "tools/lsp/messages.h"
#include "tools/lsp/navigation.h"

namespace bowstring::lsp {

// Each function gives the result, and throws a Json::exception if the parameters are malformed.
class DocumentRequest {
 public:
  // The workspace is refreshed. `files` are the document's, and there is at least one.
  DocumentRequest(Workspace* workspace, const Conventions& conventions, const Json& params,
                  ClientText document, std::vector<size_t> files)
      : workspace_(*workspace),
        check_(workspace->check()),
        conventions_(conventions),
        params_(params),
        map_(std::move(document), conventions),
        files_(std::move(files)) {}

  // requests.cc
  Result<Json> Completion();
  Result<Json> Hover();
  Result<Json> Definition();
  Result<Json> References();

  // editing_requests.cc
  Result<Json> CodeActions();
  Result<Json> PrepareRename();
  Result<Json> Rename();

 private:
  // The file that has the request's position, and the offset of that.
  std::pair<size_t, uint32_t> Cursor() const;
  std::optional<NameAtCursor> FindName() const;
  Json LocationsOf(const std::vector<Location>& places) const;

  bool Wants(std::string_view kind) const;
  void AddFixes(Json* actions) const;
  void AddQualifying(Json* actions) const;

  Workspace& workspace_;
  IncrementalCheck& check_;
  const Conventions& conventions_;
  const Json& params_;
  DocumentMap map_;
  std::vector<size_t> files_;
};

inline constexpr const char* kQualifyAction = "source.qualify";

}  // namespace bowstring::lsp
