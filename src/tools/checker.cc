#include "tools/checker.h"

#include "common/collections.h"
#include "tools/qualify.h"

namespace bowstring {
namespace {

bool IsDoubtful(const NameTrace::BareName& use) { return use.is_outer || use.has_rivals; }

std::optional<Diagnostic> WarningFor(const NameTrace::BareName& use, const TextPtr& text) {
  if (!IsDoubtful(use)) return std::nullopt;
  const std::string name = Quoted(use.name.text);
  Error warning =
      use.is_outer
          ? Error(ErrorCode::kOuterColumn, "column ", name, " is taken from the outer query")
                .Detail("the subquery has no such column; if it gains one, the name will mean that")
          : Error(ErrorCode::kUnqualifiedColumn, "column ", name, " has no qualifier")
                .Detail("a new column of that name in another table would make it ambiguous");
  const Span span = use.name.span;
  warning.At(span);
  if (use.is_outer) warning.AlsoAt(use.place, "it is from here");
  if (use.qualifier) {
    const std::string qualified =
        *use.qualifier + "." + text->substr(span.begin, span.end - span.begin);
    warning.Hint(use.is_outer ? "if that is meant, write " : "write ", qualified)
        .Offer(span, qualified);
  } else if (use.is_merged_key) {
    warning.Hint("write the key of one side, or coalesce those of both");
  } else {
    warning.Hint("give its table an alias of its own, and qualify it with that");
  }
  return Diagnostic::From(WithSource(warning.ToStatus(), text));
}

}  // namespace

std::vector<Diagnostic> FindingsOf(const SourceFile& file, const AnalyzedStatement& statement) {
  const NameTrace& trace = statement.trace;
  std::vector<Diagnostic> found = trace.warnings;
  for (const NameTrace::BareName& use : trace.bare_names) {
    // The name might as well be of the table that is not known.
    if (trace.has_unknown_table) break;
    if (auto warning = WarningFor(use, file.text)) found.push_back(std::move(*warning));
  }
  for (Diagnostic& warning : found) warning.file = file.path;
  Extend(&found, trace.errors);
  SortAndMerge(&found);
  return found;
}

std::vector<Diagnostic> CheckFile(Analyzer* analyzer, const SourceFile& file) {
  std::vector<Diagnostic> all;
  analyzer->Analyze(
      file, [&](const AnalyzedStatement& statement) { Extend(&all, FindingsOf(file, statement)); });
  return all;
}

Result<std::vector<Fix>> QualifyFile(Analyzer* analyzer, const SourceFile& file) {
  Status status;
  std::vector<Fix> insertions;
  analyzer->Analyze(file, [&](AnalyzedStatement statement) {
    NameTrace& trace = statement.trace;
    std::erase_if(trace.errors,
                  [](auto& error) { return error.code == ErrorCode::kDuplicateOutput; });
    SortAndMerge(&trace.errors);
    if (!trace.errors.empty()) status &= trace.errors[0].ToStatus();
    // A name might be of the table whose columns are not known.
    if (trace.has_unknown_table) return;
    Extend(&insertions, Qualifications(trace, statement.tokens,
                                       analyzer->session().options().duplicate_output_names));
  });
  RETURN_IF_ERROR(status);
  return insertions;
}

std::vector<Fix> QualifyDoubtfulNames(Analyzer* analyzer, const SourceFile& file) {
  std::vector<Fix> insertions;
  analyzer->Analyze(file, [&](AnalyzedStatement statement) {
    NameTrace& trace = statement.trace;
    if (trace.has_unknown_table) return;
    std::erase_if(trace.bare_names, [](auto& use) { return !IsDoubtful(use) || !use.qualifier; });
    Extend(&insertions, Qualifications(trace, statement.tokens,
                                       analyzer->session().options().duplicate_output_names));
  });
  return insertions;
}

}  // namespace bowstring
