#include "tools/lineage/project_lineage.h"

#include "runtime/cancellation.h"
#include "tools/lineage/formats.h"
#include "tools/lineage/source_finder.h"
#include "tools/lineage/tracker.h"

namespace bowstring {
namespace lineage {
namespace {

bool HasColumnOfNoType(const Relation* result) {
  const auto has_none = [](const SQLField& column) { return IsNull(column.logical_type()); };
  return result != nullptr && std::ranges::any_of(result->Visible(), has_none);
}

// A parameter adds no source, so NULL will do for it, unless it decides the columns or their types.
std::map<std::string, Value> NullParameters(const SourceFile& file,
                                            const std::vector<Token>& tokens, Analyzer* analyzer) {
  if (std::ranges::count(tokens, Token::Kind::kParameter, &Token::kind) == 0) return {};
  const AnalyzedStatement open = analyzer->Try(file, tokens);
  if (!open.syntax || open.trace.has_unknown_table || HasColumnOfNoType(open.result())) return {};
  std::map<std::string, Value> nulls;
  for (const Identifier& parameter : open.syntax->parameters) nulls[parameter.text] = Value();
  analyzer->set_parameters(nulls);
  if (FirstFault(analyzer->Try(file, tokens)) != nullptr) nulls.clear();
  return nulls;
}

Status TraceFile(const SourceFile& file, Analyzer* analyzer, Tracker* tracker) {
  for (std::vector<Token>& tokens : SplitStatements(*file.text)) {
    analyzer->set_parameters(NullParameters(file, tokens, analyzer));
    const AnalyzedStatement statement = analyzer->Analyze(file, std::move(tokens));
    analyzer->set_parameters({});
    if (const Diagnostic* error = FirstFault(statement)) return error->ToStatus();
    RETURN_IF_ERROR(tracker->Add(file, statement));
  }
  return Status::OK();
}

// Gives what `use` makes of the project's graph.
template <typename T, typename Use>
Result<T> WithGraph(const Session& session, std::span<const SourceFile> files, const Use& use) {
  Analyzer analyzer(session.Clone(), {.tries_fixes = false});
  Tracker tracker(analyzer.session());
  for (const SourceFile& file : files) RETURN_IF_ERROR(TraceFile(file, &analyzer, &tracker));
  RETURN_IF_ERROR(tracker.Finish(&analyzer));
  const auto task = session.StartTask();
  const CurrentQuery current(task.get());
  return use(tracker.graph());
}

Status NotAllKnown(const Dataset& dataset, const Statement& cause) {
  Diagnostic error = Diagnostic::From(
      Error(ErrorCode::kNotSupported, "the lineage of ", dataset.name, " is not all known")
          .Detail("this statement cannot be traced, as ", cause.gap)
          .Hint("give it constants and list its columns, or get what is known as JSON")
          .At(cause.span)
          .ToStatus());
  error.source = cause.text;
  error.file = cause.file;
  return error.ToStatus();
}

Result<std::vector<ColumnLineage>> MadeColumns(const Graph& graph, LineageScope scope) {
  const bool with_indirect = scope == LineageScope::kWithIndirect;
  SourceFinder finder(graph, with_indirect);
  std::vector<ColumnLineage> made;
  for (const Dataset& dataset : graph.datasets) {
    if (dataset.is_dropped || dataset.statements.empty() || dataset.kind == Dataset::Kind::kQuery)
      continue;
    if (const Id gap = graph.GapOf(dataset); gap != kNone)
      return NotAllKnown(dataset, graph.statements[gap]);
    for (const Column& column : dataset.columns) {
      const Node& node = graph.nodes[column.node];
      if (column.is_dropped || (!node.is_made && !with_indirect)) continue;
      const SourceColumn own = graph.NameOf(node);
      std::vector<SourceColumn> sources = with_indirect
                                              ? finder.SourcesOf({column.node, dataset.rows})
                                              : finder.SourcesOf({column.node});
      if (node.is_made || sources != std::vector{own})
        made.push_back({own.ToString(), std::move(sources)});
    }
  }
  return made;
}

}  // namespace
}  // namespace lineage

Result<LineageFormat> ParseLineageFormat(std::string_view name) {
  const std::vector<std::string> names = {"json", "openlineage", "dot", "html"};
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<LineageFormat>(found - names.begin());
  return Error(ErrorCode::kInvalidArgument, "lineage is written as one of ", JoinTexts(names),
               ", not as ", Quoted(name))
      .ToStatus();
}

Result<std::vector<ColumnLineage>> FindLineage(const Session& session,
                                               std::span<const SourceFile> files,
                                               LineageScope scope) {
  return lineage::WithGraph<std::vector<ColumnLineage>>(
      session, files,
      [&](const lineage::Graph& graph) { return lineage::MadeColumns(graph, scope); });
}

Result<std::string> WriteLineage(const Session& session, std::span<const SourceFile> files,
                                 LineageFormat format) {
  return lineage::WithGraph<std::string>(session, files, [&](const lineage::Graph& graph) {
    if (format == LineageFormat::kJson) return ToJson(graph);
    if (format == LineageFormat::kOpenLineage) return ToOpenLineage(graph);
    return format == LineageFormat::kDot ? ToDot(graph) : ToHtml(graph);
  });
}

}  // namespace bowstring
