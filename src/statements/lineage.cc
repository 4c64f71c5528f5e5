#include "statements/lineage.h"

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "catalog/declared_files.h"
#include "catalog/sources.h"
#include "common/collections.h"
#include "common/json_text.h"
#include "common/strings.h"

namespace bowstring {
namespace {

constexpr const char* kLineageKey = "bowstring.lineage";

std::string CallText(const TableSource& call) {
  std::vector<std::string> arguments = Map(call.arguments, LiteralText);
  for (const auto& [name, value] : call.options)
    arguments.push_back(QuoteIfNeeded(name) + " := " + LiteralText(value));
  return QuoteIfNeeded(call.name.table) + "(" + JoinTexts(arguments) + ")";
}

}  // namespace

std::optional<SourceNames> NameSource(const Catalog& catalog, const plan::Scan& scan) {
  const TableSource& source = *scan.source;
  const std::vector<std::string> columns = scan.table->schema()->field_names();
  if (source.is_in_catalog()) return SourceNames{JoinNameParts(ShortestName(source.name)), columns};
  if (source.view)
    return SourceNames{JoinNameParts(ShortestName(*source.view)), source.view_columns};
  if (source.files) return SourceNames{PathsText(*source.files), columns};
  if (const DeclaredFiles* files = DeclaredFiles::Of(scan))
    return SourceNames{PathsText(files->reading().paths), columns};
  if (source.is_call)
    return source.content ? std::optional(SourceNames{CallText(source), columns}) : std::nullopt;
  if (const auto found = FindName(catalog, scan))
    return SourceNames{JoinNameParts(ShortestName(found->name)), found->columns};
  // Its alias is all the name that it has, and must not pass for a table's.
  const auto alias = scan.fields.empty() ? nullptr : scan.fields[0].qualifier();
  const bool is_free =
      alias != nullptr && !catalog.Lookup(ToName({alias->table})).ValueOr(std::nullopt);
  return SourceNames{is_free ? QuoteIfNeeded(alias->table) : "", columns, true};
}

std::vector<std::vector<SourceColumn>> TraceSources(const Session& session, const PlanPtr& plan,
                                                    const std::vector<SQLField>& columns) {
  return TraceColumns(plan, columns,
                      [&](const plan::Scan& scan) { return NameSource(session.catalog(), scan); });
}

Result<std::shared_ptr<arrow::Schema>> DistinctColumns(const Session& session,
                                                       const Relation& relation) {
  const DuplicateOutputNames mode = session.options().duplicate_output_names;
  return OutputSchema(relation,
                      mode == DuplicateOutputNames::kError ? DuplicateOutputNames::kQualify : mode);
}

Result<std::vector<ColumnLineage>> LineageOf(const Session& session, const Relation& relation) {
  ASSIGN_OR_RETURN(const auto schema, DistinctColumns(session, relation));
  std::vector<ColumnLineage> lineage;
  for (auto& sources : TraceSources(session, relation.plan, relation.Visible()))
    lineage.push_back({schema->fields()[lineage.size()]->name(), std::move(sources)});
  return lineage;
}

std::shared_ptr<arrow::Schema> WithLineage(const arrow::Schema& schema, const Session& session,
                                           const Relation& relation) {
  arrow::FieldVector fields;
  for (const auto& sources : TraceSources(session, relation.plan, relation.Visible())) {
    const std::string list = "[" + JoinTexts(Map(SourceTexts(sources), JsonString)) + "]";
    fields.push_back(schema.fields()[fields.size()]->WithMergedMetadata(
        arrow::key_value_metadata({kLineageKey}, {list})));
  }
  return arrow::schema(std::move(fields), schema.metadata());
}

std::vector<std::string> SourceTexts(const std::vector<SourceColumn>& sources) {
  return Map(sources, std::mem_fn(&SourceColumn::ToString));
}

}  // namespace bowstring
