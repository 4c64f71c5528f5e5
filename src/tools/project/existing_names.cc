#include "tools/project/existing_names.h"

#include "functions/function.h"
#include "io/listing.h"
#include "io/paths.h"

namespace bowstring {

Analyzer& ExistingNames::WithAttachments() {
  if (analyzer_) return *analyzer_;
  analyzer_.emplace(session_.Clone(), Analyzer::Options{.tries_fixes = false});
  for (const OrderInput& input : inputs_) {
    for (const Footprint* file : input.parts) {
      for (const Span span : file->attachments) {
        size_t position = span.begin;
        analyzer_->Analyze({file->path, file->text}, LexStatement(*file->text, &position));
      }
    }
  }
  return *analyzer_;
}

bool ExistingNames::HasFile(const std::string& path) const {
  // A server is not asked, as the settings that reach it may be in the files.
  if (IsUrl(path)) return true;
  const Result<PathPattern> pattern = PathPattern::Make(path, FileAccess(session_.options()));
  const Status listed = pattern.ok() ? pattern->List(std::nullopt).status() : pattern.status();
  return listed.ok() || Diagnostic::From(listed).code != ErrorCode::kFileNotFound;
}

bool ExistingNames::Has(const Mention& mention) {
  if (mention.is_optional) return true;
  const Name& name = mention.name;
  const auto is_defined = [&](ast::DefinitionKind kind) {
    return session_.catalog().definitions()->Find(kind, name) != nullptr;
  };
  switch (mention.kind) {
    case Mention::Kind::kTable: {
      const Status opened = WithAttachments().Open(name).status();
      const ErrorCode code = Diagnostic::From(opened).code;
      return opened.ok() || (code != ErrorCode::kUnknownTable && code != ErrorCode::kUnknownSchema);
    }
    case Mention::Kind::kMacro:
      return is_defined(ast::DefinitionKind::kMacro) ||
             is_defined(ast::DefinitionKind::kTableMacro) || IsFunction(name);
    case Mention::Kind::kType:
      return is_defined(ast::DefinitionKind::kType);
    case Mention::Kind::kSchema:
      // The schemas of an attached folder are there once its catalog is.
      return (name.size() > 1 ? WithAttachments().session() : session_)
          .catalog()
          .LocateSchema(name)
          .ok();
    case Mention::Kind::kFile:
      return HasFile(name[0].text);
    case Mention::Kind::kPrepared:
      return session_.FindPrepared(name[0].text) != nullptr;
    case Mention::Kind::kVariable:
      break;
  }
  // A variable that is not set is NULL.
  return true;
}

bool ExistingNames::IsFunction(const Name& name) {
  if (name.size() > 1) return false;
  if (FindFunction(name[0].text, session_.MakeEnvironment().context)) return true;
  // Only the resolver knows the table functions.
  const auto call = std::make_shared<const std::string>("FROM " + Quoted(name[0].text) + "()");
  const AnalyzedStatement tried = WithAttachments().Try({.text = call}, SplitStatements(*call)[0]);
  return std::ranges::count(tried.trace.errors, ErrorCode::kUnknownFunction, &Diagnostic::code) ==
         0;
}

}  // namespace bowstring
