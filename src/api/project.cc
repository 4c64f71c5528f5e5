#include "bowstring/project.h"

#include "common/collections.h"
#include "tools/lineage/project_lineage.h"
#include "tools/lsp/server.h"
#include "tools/project/diff.h"
#include "tools/project/rewrite.h"
#include "tools/project/save.h"
#include "tools/refactor/impact.h"

namespace bowstring {
namespace {

Project::Source SourceOf(const DocumentPtr& document) {
  return {document->path, document->Bytes(), document->identity.has_value(), document->is_edited()};
}

}  // namespace

struct Project::Impl {
  SessionPtr session;
  Sources sources{};

  Result<Arrangement> Arrange() { return Arrangement::Of(*session, &sources); }

  // Gives what `tool` makes of the session and the files, in the order in which they run.
  template <typename Tool>
  auto WithFiles(const Tool& tool) {
    return Guarded([&]() -> decltype(tool(*session, std::vector<SourceFile>())) {
      ASSIGN_OR_RETURN(const Arrangement project, Arrange());
      ASSIGN_OR_RETURN(const std::vector<SourceFile> files, project.Files());
      return tool(*session, files);
    });
  }
};

Project::Project(const SessionContext& session) : impl_(std::make_unique<Impl>(session.session_)) {}
Project::Project(Project&& other) noexcept = default;
Project& Project::operator=(Project&& other) noexcept = default;
Project::~Project() = default;

Status Project::AddPath(const std::string& path) { return AddPaths({path}); }

Status Project::AddPaths(const std::vector<std::string>& paths) {
  return RunCancellably(*impl_->session, [&] { return impl_->sources.AddPaths(paths); });
}

void Project::AddText(std::string text) { impl_->sources.AddText(std::move(text)); }

Result<std::vector<Project::Source>> Project::InOrder() const {
  return Guarded([&]() -> Result<std::vector<Source>> {
    ASSIGN_OR_RETURN(const Arrangement project, impl_->Arrange());
    if (!project.cycles.empty()) return project.cycles[0].ToStatus();
    return TryMap(project.inputs, [](const Input& input) -> Result<Source> {
      if (input.document != nullptr) return SourceOf(input.document);
      return Error(ErrorCode::kNotSupported, "a dbt project cannot be run")
          .Detail("the rows of its sources are in the warehouse")
          .Hint("use --check, --impact or --lineage")
          .ToStatus();
    });
  });
}

std::vector<Project::Source> Project::sources() const {
  return Map(impl_->sources.documents(), SourceOf);
}

Result<std::vector<Diagnostic>> Project::Check() const {
  return Guarded([&]() -> Result<std::vector<Diagnostic>> {
    ASSIGN_OR_RETURN(const Arrangement project, impl_->Arrange());
    return project.Check(*impl_->session);
  });
}

Result<std::string> Project::Qualify() const {
  return Guarded([&] { return QualifyProject(*impl_->session, &impl_->sources); });
}

Result<std::vector<Diagnostic>> Project::Impact(std::string_view change) const {
  return impl_->WithFiles([&](const Session& session, std::span<const SourceFile> files) {
    return FindImpact(session, files, change);
  });
}

Result<std::vector<ColumnLineage>> Project::Lineage(LineageScope scope) const {
  return impl_->WithFiles([&](const Session& session, std::span<const SourceFile> files) {
    return FindLineage(session, files, scope);
  });
}

Result<std::string> Project::Lineage(LineageFormat format) const {
  return impl_->WithFiles([&](const Session& session, std::span<const SourceFile> files) {
    return WriteLineage(session, files, format);
  });
}

Result<std::vector<Diagnostic>> Project::Fix() {
  return Guarded([&] { return FixProject(*impl_->session, &impl_->sources); });
}

Status Project::Rename(std::string_view old_name, std::string_view new_name) {
  return Guarded(
      [&] { return RenameInProject(*impl_->session, &impl_->sources, old_name, new_name); });
}

Result<std::string> Project::Diff() const {
  return Guarded([&] { return Result<std::string>(UnifiedDiff(impl_->sources.documents())); });
}

Status Project::ServeEditor(const SessionContext& session,
                            std::vector<std::vector<std::string>> paths, std::istream* input,
                            std::ostream* output) {
  return Guarded([&] { return lsp::Serve(*session.session_, std::move(paths), input, output); });
}

Status Project::Write() {
  return Guarded([&] { return SaveDocuments(impl_->sources.documents()); });
}

}  // namespace bowstring
