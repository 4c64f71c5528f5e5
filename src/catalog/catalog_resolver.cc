#include "catalog/catalog_resolver.h"

#include <arrow/type.h>

#include "catalog/declared_files.h"
#include "catalog/repeat.h"
#include "catalog/sources.h"
#include "common/collections.h"
#include "common/limits.h"
#include "common/suggestions.h"
#include "functions/cast.h"
#include "lake/lake_source.h"
#include "plan/table_rules.h"
#include "runtime/cancellation.h"
#include "runtime/extension.h"
#include "sql/parse.h"
#include "sql/planner.h"
#include "tables/series.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

// With neither kind of format, the files decide.
using ReaderFormat = std::variant<std::optional<FileFormat>, TableFormat>;

const std::map<std::string, ReaderFormat>& FileFunctions() {
  using enum FileFormat;
  using enum TableFormat;
  static const std::map<std::string, ReaderFormat> functions = {
      {"read_csv", kCsv},        {"read_csv_auto", kCsv},    {"read_json", kJson},
      {"read_json_auto", kJson}, {"read_ndjson", kJson},     {"read_parquet", kParquet},
      {"read_arrow", kIpcFile},  {"read_ipc", kIpcFile},     {"read_file", std::nullopt},
      {"read_xlsx", kXlsx},      {"read_excel", kXlsx},      {"read_delta", kDelta},
      {"delta_scan", kDelta},    {"read_iceberg", kIceberg}, {"iceberg_scan", kIceberg}};
  return functions;
}

Result<Relation> WithHintOnVariables(Result<Relation> table) {
  Diagnostic failure = Diagnostic::From(table.status());
  if (table.ok() || !failure.hint.empty()) return table;
  failure.hint = "a view cannot read a variable, so register it first";
  return failure.ToStatus();
}

}  // namespace

Result<TableEntry> CatalogResolver::Find(NameParts name) {
  if (name.size() < 2 || !EqualsIgnoreCase(name[name.size() - 2].text, kInformationSchema))
    return catalog_.Find(name);
  ASSIGN_OR_RETURN(const Relation rows, InformationSchema(FoldCase(name.back().text)));
  return TableEntry{*rows.names.field(0).qualifier(), BoundQuery{rows}};
}

Result<Relation> CatalogResolver::OpenTable(NameParts name) {
  const std::string key = FoldCase(JoinNameParts(name));
  if (!names_.tables.contains(key)) {
    ASSIGN_OR_RETURN(TableEntry entry, Find(name));
    names_.tables.emplace(key, std::move(entry));
  }
  return Open(names_.tables.at(key));
}

Result<Relation> CatalogResolver::OpenTableOrFallback(NameParts name) {
  if (name.size() > 1) return OpenTable(name);
  const std::string own_key = FoldCase(JoinNameParts(name));
  // No table of the session has such a key, as a name with a space is quoted.
  const std::string key = "fallback " + own_key;
  const bool is_in_view = !expanding_.empty();
  if (!is_in_view && names_.tables.contains(key)) return Open(names_.tables.at(key));
  if (fallback_ == nullptr || names_.tables.contains(own_key)) return OpenTable(name);
  ASSIGN_OR_RETURN(std::optional<TableEntry> own, catalog_.Lookup(name));
  if (own) return Open(names_.tables.emplace(own_key, std::move(*own)).first->second);
  if (file_access().is_confined() || task_.options().lock_settings) return OpenTable(name);
  if (is_in_view) return WithHintOnVariables(OpenTable(name));
  ASSIGN_OR_RETURN(std::optional<BoundQuery> found, (*fallback_)(name[0].text));
  if (!found) return OpenTable(name);
  TableEntry entry{{kDefaultCatalog, kDefaultSchema, name[0].text}, std::move(*found)};
  return Open(names_.tables.emplace(key, std::move(entry)).first->second);
}

Result<Relation> CatalogResolver::Scan(const SourcePtr& source, Qualifier name) {
  TablePtr& table = opened_[source];
  if (table == nullptr) {
    ASSIGN_OR_RETURN(table, source->Open(task_));
  }
  return ScanOf(table, {.name = std::move(name), .files = source});
}

Result<Relation> CatalogResolver::Scan(const ProviderPtr& provider, Qualifier name) {
  TablePtr& table = opened_[provider];
  if (table == nullptr) {
    ASSIGN_OR_RETURN(table, OpenProvider(provider, name.table));
  }
  return ScanOf(table, {std::move(name), provider});
}

Result<Relation> CatalogResolver::OpenSource(const std::string& key,
                                             const std::function<Result<SourcePtr>()>& make) {
  SourcePtr& source = names_.files[key];
  if (source == nullptr) {
    const CurrentQuery current(&task_);
    ASSIGN_OR_RETURN(source, make());
  }
  return OpenFiles(source);
}

Result<Relation> CatalogResolver::OpenFiles(const SourcePtr& source) {
  return Scan(source, {.table = source->Alias()});
}

Result<Relation> CatalogResolver::Open(const TableEntry& entry) {
  return std::visit<Result<Relation>>(
      Overloaded{
          [&](const std::shared_ptr<MemoryTable>& table) {
            TableSource source{.name = entry.name};
            for (const TableRules::Key& key : table->rules().keys) {
              if (key.is_primary) source.primary_key = key.columns;
            }
            return ScanOf(table, std::move(source));
          },
          // Other tools may have repeated its key, so no plan relies on that.
          [&](const delta::DeltaTablePtr& table) { return ScanOf(table, {.name = entry.name}); },
          [&](const SourcePtr& source) { return Scan(source, entry.name); },
          [&](const ProviderPtr& provider) { return Scan(provider, entry.name); },
          [&](const TablePtr& stream) { return Builder::Scan(stream, entry.name); },
          [&](const SqlView& view) { return ExpandView(entry.name, view); },
          [&](const BoundQuery& frame) { return ViewOf(frame.relation, entry); },
      },
      entry.content);
}

Result<Relation> CatalogResolver::ExpandView(const Qualifier& name, const SqlView& view) {
  // Views that each read another twice would double the task with every level.
  constexpr size_t kMostRepeatedExpansions = 16;
  const auto is_this = [&](const Qualifier& other) {
    return other.catalog == name.catalog && other.schema == name.schema &&
           EqualsIgnoreCase(other.table, name.table);
  };
  if (std::ranges::any_of(expanding_, is_this))
    return Error(ErrorCode::kInvalidQuery, "view ", Quoted(name.table), " would read itself")
        .ToStatus();
  RETURN_IF_ERROR(limits::kViewNesting.Check(expanding_.size() + 1));
  if (const auto known = expanded_views_.find(view.query); known != expanded_views_.end())
    return Builder::Alias(known->second.Copy(), name, view.column_aliases);
  const size_t before = expansions_++;
  const size_t skipped = skipped_queries_;
  expanding_.push_back(name);
  Result<Relation> relation =
      SqlPlanner(this, {.context = context_, .source = view.source}).Plan(*view.query);
  expanding_.pop_back();
  if (skipped_queries_ > skipped)
    return Builder::Scan(std::make_shared<MemoryTable>(UnknownColumns()), name);
  if (relation.ok() && expansions_ - before > kMostRepeatedExpansions)
    expanded_views_.emplace(view.query, *relation);
  if (relation.ok()) relation = Builder::Alias(relation->Copy(), name, view.column_aliases);
  if (!relation.ok()) return WithSource(relation.status(), view.source);
  return relation;
}

Result<Relation> CatalogResolver::OpenFile(const std::string& path) {
  return OpenPaths(QuoteString(path), {path}, [&](const std::vector<std::string>& paths) {
    return MakeFileSource(paths, std::nullopt, {}, file_access(), context_);
  });
}

Result<Relation> CatalogResolver::OpenPaths(const std::string& key,
                                            const std::vector<std::string>& paths,
                                            const SourceMaker& make, const HowToRead& how) {
  ASSIGN_OR_RETURN(const auto declared, FindDeclaredFiles(paths, make, how));
  return declared ? Open(*declared) : OpenSource(key, [&] { return make(paths); });
}

Result<std::optional<TableEntry>> CatalogResolver::FindDeclaredFiles(
    const std::vector<std::string>& paths, const SourceMaker& make, const HowToRead& how) const {
  const CurrentQuery current(&task_);
  const auto open = [&](const std::vector<std::string>& files) -> Result<TablePtr> {
    ASSIGN_OR_RETURN(const SourcePtr source, make(files));
    return source->Open(task_);
  };
  return DeclaredFiles::Open(catalog_, paths, {file_access(), how, context_, open});
}

Result<std::optional<std::vector<Value>>> CatalogResolver::RunWhilePlanning(const PlanPtr& plan) {
  if (skips_queries_) {
    ++skipped_queries_;
    return std::nullopt;
  }
  if (names_.run_query != nullptr) return names_.run_query(plan, task_);
  return Error(ErrorCode::kNotSupported, "a plan from schemas has no rows to find columns in")
      .Hint("list the values after IN")
      .ToStatus();
}

bool CatalogResolver::HasUserFunction(const std::string& name) const {
  return names_.table_functions->contains(name);
}

Result<Relation> CatalogResolver::CallUserFunction(const std::string& name,
                                                   const std::vector<Value>& arguments,
                                                   const std::map<std::string, Value>& options) {
  const auto convert = [](const Value& value) {
    return ToScalar(value, OutputType(value.type().ToArrow()));
  };
  Parameters given;
  ASSIGN_OR_RETURN(given.positional, TryMap(arguments, convert));
  for (const auto& [option, value] : options) {
    ASSIGN_OR_RETURN(given.named[option], convert(value));
  }
  const std::string who = "table function " + Quoted(name);
  std::string key = who + JoinTexts(Map(arguments, LiteralText));
  for (const auto& [option, value] : options) key += Quoted(option) + LiteralText(value);
  TablePtr& table = called_[key];
  if (repeats_calls_ && table == nullptr) return ExtensionMisbehaved(who, "has not been called");
  if (!repeats_calls_) {
    ASSIGN_OR_RETURN(const ProviderPtr provider, CallExtension(who, [&] {
                       return (*names_.table_functions->at(name))(given);
                     }));
    if (provider == nullptr) return ExtensionMisbehaved(who, "returned no table");
    ASSIGN_OR_RETURN(table, OpenProvider(provider, name));
  }
  return ScanOf(table, CallOf(name, names_.table_functions->at(name), arguments, options));
}

Result<Relation> CatalogResolver::QueryTable(const std::vector<Value>& arguments,
                                             const std::map<std::string, Value>& options) {
  const LogicalType type = arguments.empty() ? LogicalType() : arguments[0].type();
  const bool has_flag = arguments.size() == 2 && arguments[1].type() == LogicalType::Boolean();
  if (arguments.size() != (has_flag ? 2 : 1) || !options.empty() ||
      (!IsText(type) && type != LogicalType::List(LogicalType::Varchar())) ||
      std::ranges::any_of(arguments, &Value::is_null)) {
    return Error(ErrorCode::kTypeMismatch,
                 "query_table takes the name of a table, or a list of names")
        .ToStatus();
  }
  ASSIGN_OR_RETURN(const FileOption names, ToFileOption(arguments[0]));
  std::vector<Relation> tables;
  for (const std::string& name : names.values) {
    ASSIGN_OR_RETURN(const Name table, ParseName(name));
    ASSIGN_OR_RETURN(tables.emplace_back(), OpenTable(table));
  }
  if (tables.empty())
    return Error(ErrorCode::kInvalidArgument, "query_table needs a table").ToStatus();
  if (tables.size() == 1) return std::move(tables[0]);
  const Environment environment{context_};
  ASSIGN_OR_RETURN(
      const Relation all,
      Builder(environment)
          .Combine(SetOperator::kUnion, true,
                   has_flag && arguments[1].IsIdenticalTo(Value::Boolean(true)), tables));
  return Builder::Alias(all, {.table = "query_table"});
}

// The text is planned as a view's is, so it sees no name of the query around it.
Result<Relation> CatalogResolver::QueryText(const std::vector<Value>& arguments,
                                            const std::map<std::string, Value>& options) {
  if (arguments.size() != 1 || !options.empty() || !IsText(arguments[0].type()) ||
      arguments[0].is_null())
    return Error(ErrorCode::kTypeMismatch, "query takes the text of a query").ToStatus();
  const auto source = std::make_shared<const std::string>(arguments[0].text());
  size_t position = 0;
  const Result<ast::Statement> statement = ParseStatement(LexStatement(*source, &position));
  if (!statement.ok()) return WithSource(statement.status(), source);
  const auto* select = std::get_if<ast::QueryStatement>(&statement->node);
  if (select == nullptr || !LexStatement(*source, &position).front().span.empty())
    return Error(ErrorCode::kInvalidQuery, "query takes one query and no other statement")
        .ToStatus();
  ASSIGN_OR_RETURN(const Relation rows,
                   ExpandView({.table = *source}, {.query = select->query, .source = source}));
  return Builder::Alias(rows, {.table = "query"});
}

Result<Relation> CatalogResolver::CallTableFunction(const Identifier& call,
                                                    const std::vector<Value>& arguments,
                                                    const std::map<std::string, Value>& options) {
  const std::string name = FoldCase(call.text);
  if (HasUserFunction(name)) return CallUserFunction(name, arguments, options);
  if (name == "range" || name == "generate_series") {
    if (!options.empty())
      return Error(ErrorCode::kInvalidArgument, name, " takes no options").ToStatus();
    ASSIGN_OR_RETURN(const TablePtr series, MakeSeriesTable(arguments, name != "range", context_));
    return ScanOf(series, CallOf(name, nullptr, arguments, options));
  }
  if (name == "repeat" || name == "repeat_row") return RepeatedRows(name, arguments, options);
  if (name == "query") return QueryText(arguments, options);
  if (name == "query_table") return QueryTable(arguments, options);
  if (FindDefinition(ast::DefinitionKind::kMacro, {&call, 1}, context_) != nullptr &&
      !FileFunctions().contains(name)) {
    return Error(ErrorCode::kInvalidQuery, Quoted(name), " is a scalar macro")
        .Hint("call it in a select list, or create it AS TABLE")
        .ToStatus();
  }
  const auto function = FileFunctions().find(name);
  if (function == FileFunctions().end()) {
    std::vector<std::string> known = {"range",  "generate_series", "repeat",   "repeat_row",
                                      "unnest", "json_each",       "json_tree"};
    for (const auto& [reader, format] : FileFunctions()) known.push_back(reader);
    for (const auto& [own, code] : *names_.table_functions) known.push_back(own);
    const auto definitions = catalog_.definitions();
    for (const auto& [key, own] : definitions->all()) {
      if (own->kind == ast::DefinitionKind::kTableMacro) known.push_back(own->name.table);
    }
    Error error(ErrorCode::kUnknownFunction, "no table function is named ", Quoted(name));
    const auto nearest = NearestNames(name, known);
    if (nearest.empty()) error.Detail("they are ", JoinTexts(known));
    return Suggest(&error, call.span, nearest).At(call.span).ToStatus();
  }
  const LogicalType type = arguments.size() == 1 ? arguments[0].type() : LogicalType();
  if (!IsText(type) && type != LogicalType::List(LogicalType::Varchar()))
    return Error(ErrorCode::kTypeMismatch, name, " takes a path or a list of paths").ToStatus();
  ASSIGN_OR_RETURN(const FileOption paths, ToFileOption(arguments[0]));
  ASSIGN_OR_RETURN(const FileOptions named, ToFileOptions(options));
  std::string key = name + JoinTexts(Map(paths.values, QuoteString));
  for (const auto& [option, value] : named)
    key += Quoted(option) + JoinTexts(Map(value.names, Quoted)) +
           JoinTexts(Map(value.values, QuoteString));
  const auto* lake = std::get_if<TableFormat>(&function->second);
  const HowToRead how{lake != nullptr ? std::nullopt : std::get<0>(function->second), named};
  const auto make = [&](const std::vector<std::string>& files) {
    if (lake != nullptr) return MakeLakeSource(files, *lake, named, file_access(), context_);
    return MakeFileSource(files, how.format, named, file_access(), context_);
  };
  return OpenPaths(key, paths.values, make, how);
}

}  // namespace bowstring
