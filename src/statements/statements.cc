#include "statements/statements.h"

#include <numeric>

#include <arrow/table.h>

#include "api/frame_state.h"
#include "binder/advice/rewrites.h"
#include "binder/advice/select_list.h"
#include "common/collections.h"
#include "common/suggestions.h"
#include "runtime/cancellation.h"
#include "sql/parse.h"
#include "sql/planner.h"
#include "statements/lineage.h"
#include "statements/fixes.h"
#include "catalog/system_tables.h"
#include "catalog/catalog_resolver.h"
#include "vector/from_arrow.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

using ScalarsByName = std::map<std::string, std::shared_ptr<arrow::Scalar>>;

ScalarsByName ByName(const Parameters& parameters) {
  ScalarsByName all;
  for (size_t i = 0; i < parameters.positional.size(); ++i)
    all.emplace(std::to_string(i + 1), parameters.positional[i]);
  for (const auto& [name, value] : parameters.named) all.emplace(FoldCase(name), value);
  return all;
}

Status Repeated(const Identifier& name) {
  return Error(ErrorCode::kDuplicateColumn, "column ", Quoted(name.text),
               " is given more than once")
      .At(name.span)
      .ToStatus();
}

Status CheckDistinct(const Name& columns) {
  std::unordered_set<std::string> seen;
  for (const Identifier& name : columns) {
    if (!seen.insert(name.text).second) return Repeated(name);
  }
  return Status::OK();
}

// Each has the span of its select item, where that is known.
Name ColumnNames(const Relation& relation) {
  Name names =
      Map(relation.Visible(), [](const SQLField& field) { return Identifier{field.name()}; });
  if (relation.written == nullptr) return names;
  for (const SelectList::Item& item : relation.written->items) {
    for (size_t i = item.first; i < item.end; ++i) names[i].span = item.span;
  }
  return names;
}

// For a column that is listed twice, the ones that are not listed.
std::vector<Fix> UnlistedColumns(const arrow::Schema& table, const Name& listed, Span span) {
  const std::vector<std::string> names = Texts(listed);
  std::vector<Fix> fixes;
  for (const auto& field : table.fields()) {
    if (!span.empty() && fixes.size() < kMostSuggestions &&
        !ContainsIgnoreCase(names, field->name()))
      fixes.push_back({span, QuoteIfNeeded(field->name())});
  }
  return fixes;
}

// No names stand for all columns.
Result<std::vector<int>> FindTargets(const arrow::Schema& table, const Name& columns,
                                     NameTrace* trace = nullptr) {
  if (columns.empty()) {
    std::vector<int> all(table.num_fields());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  const SQLSchema scope = SQLSchema::FromArrow(table);
  std::unordered_set<int> seen;
  return FindEach(columns, trace, [&](const Identifier& name) -> Result<int> {
    ASSIGN_OR_RETURN(const int index, FindColumn(scope, {&name, 1}));
    if (seen.insert(index).second) return index;
    return WithFixes(Repeated(name), UnlistedColumns(table, columns, name.span));
  });
}

Status CheckNotNull(const arrow::Schema& table, const arrow::Table& rows) {
  for (int i = 0; i < table.num_fields(); ++i) {
    if (table.field(i)->nullable() || rows.column(i)->null_count() == 0) continue;
    return Error(ErrorCode::kNotNullViolation, "column ", Quoted(table.field(i)->name()),
                 " cannot be NULL")
        .ToStatus();
  }
  return Status::OK();
}

// The functions that give a Status are for statements without a result.
class StatementRunner {
 public:
  StatementRunner(const std::shared_ptr<Session>& session, const Environment& environment,
                  CatalogResolver* resolver, std::shared_ptr<const std::string> source)
      : session_(session),
        catalog_(session->catalog()),
        environment_(environment),
        resolver_(*resolver),
        planner_(resolver, environment),
        source_(std::move(source)) {}

  Result<Planned> Run(const ast::QueryStatement& statement) {
    ASSIGN_OR_RETURN(Planned planned,
                     resolver_.Plan([query = statement.query,
                                     environment = environment_](TableResolver* resolver) {
                       return SqlPlanner(resolver, environment).Plan(*query);
                     }));
    if (session_->is_rehearsal()) RETURN_IF_ERROR(session_->OutputOf(planned.relation));
    return planned;
  }

  Status Run(const ast::CopyTo& copy) {
    ASSIGN_OR_RETURN(const FileOptions options, Evaluate(copy.options));
    ASSIGN_OR_RETURN(FileWriter writer,
                     FileWriter::Make(copy.path, std::nullopt, options, resolver_.file_access()));
    ASSIGN_OR_RETURN(const Planned rows, Run(ast::QueryStatement{copy.query}));
    if (session_->is_rehearsal()) {
      ASSIGN_OR_RETURN(auto schema, session_->OutputOf(rows.relation));
      if (const auto keys = options.find("partition_by"); keys != options.end())
        RETURN_IF_ERROR(FindTargets(*schema, ToName(keys->second.values)));
      // Without a header, a reader makes up the names.
      if (const auto header = options.find("header");
          header != options.end() && header->second.values != std::vector<std::string>{"true"} &&
          !header->second.values.empty())
        schema = UnknownColumns();
      catalog_.DeclareFile(copy.path, std::move(schema));
      return Status::OK();
    }
    return FrameFactory::Write(FrameFactory::Make(session_, std::optional(rows), source_),
                               std::move(writer));
  }

  Status Run(const ast::CopyFrom& copy) {
    ASSIGN_OR_RETURN(const auto table, FindToInsert(copy.table));
    ASSIGN_OR_RETURN(const std::vector<int> targets, FindTargets(*table->schema(), copy.columns));
    ASSIGN_OR_RETURN(const FileOptions options, Evaluate(copy.options));
    if (catalog_.FindDeclaredFile(copy.path)) return Status::OK();
    const DeclaredColumns declared{
        Map(targets,
            [&](int i) {
              const auto& field = table->schema()->field(i);
              return arrow::field(field->name(), LogicalType::Of(field->type()).ToArrow());
            }),
        true};
    ASSIGN_OR_RETURN(const Relation rows, resolver_.OpenSource("", [&] {
      return MakeFileSource({copy.path}, std::nullopt, options, resolver_.file_access(),
                            environment_.context, declared);
    }));
    return Append(table.get(), rows, targets, {});
  }

  Status Run(const ast::CreateExternalTable& create) {
    ASSIGN_OR_RETURN(const Qualifier name, catalog_.Locate(create.name));
    const Result<TableEntry> existing = catalog_.Find(create.name);
    if (existing.ok() && create.on_conflict != ast::OnConflict::kReplace)
      return catalog_.Add(*existing, create.on_conflict, SpanOf(create.name));
    ASSIGN_OR_RETURN(const FileOptions options, Evaluate(create.options));
    ASSIGN_OR_RETURN(const arrow::FieldVector fields, Declare(create.columns));
    if (const auto promised = catalog_.FindDeclaredFile(create.location)) {
      const auto content =
          fields.empty() ? promised->content : std::make_shared<MemoryTable>(arrow::schema(fields));
      return catalog_.Add({name, content}, create.on_conflict, SpanOf(create.name));
    }
    ASSIGN_OR_RETURN(
        const SourcePtr source,
        MakeFileSource({create.location}, std::nullopt, options, resolver_.file_access(),
                       environment_.context, {fields, !fields.empty()}));
    RETURN_IF_ERROR(resolver_.Open({name, source}));
    return catalog_.Add({name, source}, create.on_conflict, SpanOf(create.name));
  }

  Status Run(const ast::CreateTable& create) {
    ASSIGN_OR_RETURN(const Qualifier name, catalog_.Locate(create.name));
    const Result<TableEntry> existing = catalog_.Find(create.name);
    if (existing.ok() && create.on_conflict != ast::OnConflict::kReplace)
      return catalog_.Add(*existing, create.on_conflict, SpanOf(create.name));
    ASSIGN_OR_RETURN(const auto table,
                     create.query ? Materialize(create) : MakeEmpty(create.columns));
    // Its fixes are still to be planned, with the name not yet taken.
    if (environment_.trace != nullptr && !environment_.trace->errors.empty()) return Status::OK();
    return catalog_.Add({name, table}, create.on_conflict, SpanOf(create.name));
  }

  Status Run(const ast::CreateView& create) {
    ASSIGN_OR_RETURN(const Qualifier name, catalog_.Locate(create.name));
    const TableEntry entry{name, SqlView{create.query, create.column_aliases, source_}};
    const Result<TableEntry> existing = catalog_.Find(create.name);
    if (NameTrace* trace = environment_.trace) {
      // A view is planned without a trace wherever it is used.
      RETURN_IF_ERROR(planner_.Plan(*create.query));
      trace->has_unknown_table |= !trace->errors.empty();
      if (trace->has_unknown_table) return Status::OK();
    }
    if (!existing.ok() || create.on_conflict == ast::OnConflict::kReplace)
      RETURN_IF_ERROR(resolver_.Open(entry));
    if (existing.ok() && !existing->is_view() && create.on_conflict == ast::OnConflict::kReplace) {
      return Error(ErrorCode::kAlreadyExists, JoinNameParts(create.name),
                   " is a table, which a view does not replace")
          .At(SpanOf(create.name))
          .ToStatus();
    }
    return catalog_.Add(entry, create.on_conflict, SpanOf(create.name));
  }

  Status Run(const ast::CreateSchema& create) {
    return catalog_.AddSchema(create.name, create.if_not_exists);
  }
  Status Run(const ast::CreateCatalog& create) {
    return catalog_.AddCatalog(create.name, create.if_not_exists);
  }
  Status Run(const ast::Drop& drop) { return catalog_.Drop(drop); }

  Status Run(const ast::Insert& insert) {
    const auto found = FindToInsert(insert.table);
    NameTrace* const trace = environment_.trace;
    if (trace != nullptr)
      trace->has_unknown_table = found.ok() && (*found)->schema()->Equals(*UnknownColumns());
    auto listed = found.Map(
        [&](const auto& to) { return FindTargets(*to->schema(), insert.columns, trace); });
    if (trace != nullptr && !listed.ok()) trace->Report(listed.status());
    if (trace != nullptr && (!listed.ok() || trace->has_unknown_table))
      return planner_.Plan(*insert.query).status();
    ASSIGN_OR_RETURN(std::vector<int> targets, std::move(listed));
    const std::shared_ptr<MemoryTable>& table = *found;
    const arrow::Schema& schema = *table->schema();
    if (insert.by_name) targets.clear();
    const auto types =
        Map(targets, [&](int i) { return LogicalType::Of(schema.field(i)->type()); });
    ASSIGN_OR_RETURN(const Relation rows,
                     insert.by_name ? planner_.Plan(*insert.query)
                                    : planner_.PlanUnlabelled(*insert.query, nullptr, types));
    if (insert.by_name) {
      RETURN_IF_ERROR(CheckNoRepeats(rows, ErrorCode::kDuplicateColumn));
      ASSIGN_OR_RETURN(targets, FindTargets(schema, ColumnNames(rows)));
    }
    return Append(table.get(), rows, targets, insert.query->span);
  }

  Status Run(const ast::Set& set) {
    ASSIGN_OR_RETURN(const std::string initial,
                     WithSpan(SessionOptions().Get(set.name.text), set.name.span));
    return WithSpan(session_->Set(set.name.text, set.value.value_or(initial), Setter::kSql),
                    set.value_span);
  }

  Result<Relation> Run(const ast::Describe& describe) {
    ASSIGN_OR_RETURN(const Relation relation, planner_.Plan(*describe.query));
    return MakeTextTable({"column_name", "column_type", "null"},
                       Map(relation.Visible(), DescribeColumn));
  }

  Result<Relation> Run(const ast::ShowTables& show) {
    ASSIGN_OR_RETURN(const Qualifier schema, catalog_.LocateSchema(show.schema));
    ASSIGN_OR_RETURN(std::vector<Qualifier> tables, catalog_.ProvidedTables(schema.catalog));
    for (const TableEntry& entry : catalog_.Tables()) tables.push_back(entry.name);
    TextRows rows;
    for (const Qualifier& name : tables) {
      if (name.catalog == schema.catalog && EqualsIgnoreCase(name.schema, schema.schema))
        rows.push_back({name.table});
    }
    return MakeTextTable({"name"}, rows);
  }

  Result<Relation> Run(const ast::ShowSetting& show) {
    TextRows rows;
    for (const std::string& name :
         show.name ? std::vector{FoldCase(show.name->text)} : SessionOptions::Names()) {
      ASSIGN_OR_RETURN(const std::string value, session_->options().Get(name));
      rows.push_back({name, value});
    }
    return MakeTextTable({"name", "value"}, rows);
  }

  Result<Relation> Run(const ast::Explain& explain) {
    ASSIGN_OR_RETURN(const Relation relation, planner_.Plan(*explain.query));
    return Explanation(*session_, relation, explain);
  }

 private:
  Result<FileOptions> Evaluate(const std::vector<ast::Option>& given) const {
    FileOptions options;
    Binder scope = Builder(planner_.environment()).Scope({}, {"an option"});
    for (const ast::Option& option : given) {
      const auto [entry, is_new] =
          options.emplace(FoldCase(option.name.text), FileOption::List(option.words));
      if (!is_new) {
        return Error(ErrorCode::kInvalidArgument, "the option ", entry->first, " is given twice")
            .At(option.name.span)
            .ToStatus();
      }
      if (option.value == nullptr) continue;
      ASSIGN_OR_RETURN(const Value value, scope.BindConstant(option.value));
      ASSIGN_OR_RETURN(entry->second, ToFileOption(value));
    }
    return options;
  }

  Result<std::shared_ptr<MemoryTable>> FindToInsert(const Name& name) const {
    ASSIGN_OR_RETURN(const TableEntry entry, catalog_.Find(name));
    if (const auto* table = std::get_if<std::shared_ptr<MemoryTable>>(&entry.content))
      return *table;
    return Error(ErrorCode::kNotSupported, "rows can be added only to a table in memory, which ",
                 JoinNameParts(name), " is not")
        .At(SpanOf(name))
        .ToStatus();
  }

  // Adds all of the rows or none.
  Status Append(MemoryTable* table, const Relation& given, const std::vector<int>& targets,
                Span span) const {
    const arrow::Schema& schema = *table->schema();
    ASSIGN_OR_RETURN(
        const Relation rows,
        WithSpan(Builder(planner_.environment()).Assign(given, schema, targets), span));
    ASSIGN_OR_RETURN(const auto values, Collect(rows));
    RETURN_IF_ERROR(CheckNotNull(schema, *values));
    return table->Append(*values);
  }

  Result<std::shared_ptr<arrow::Table>> Collect(const Relation& rows) const {
    const auto schema = arrow::schema(Map(rows.Visible(), [](const SQLField& field) {
      return field.field()->WithType(OutputType(field.type()))->WithNullable(true);
    }));
    return session_->Collect(rows, schema).Map(OwnedRows);
  }

  Result<std::shared_ptr<MemoryTable>> Materialize(const ast::CreateTable& create) {
    ASSIGN_OR_RETURN(Relation rows, planner_.Plan(*create.query));
    if (create.column_aliases.empty())
      RETURN_IF_ERROR(CheckNoRepeats(rows, ErrorCode::kDuplicateColumn));
    Name names = ColumnNames(rows);
    ASSIGN_OR_RETURN(rows, Builder::Alias(rows, {}, create.column_aliases));
    // The list comes last, so that a repeat is blamed on the name that is easiest to change.
    names.erase(names.begin(), names.begin() + std::ssize(create.column_aliases));
    Extend(&names, create.column_aliases);
    RETURN_IF_ERROR(WithSpan(CheckDistinct(names), create.query->span));
    ASSIGN_OR_RETURN(const auto table, Collect(rows));
    arrow::FieldVector fields = table->fields();
    for (size_t i = 0; i < create.columns.size(); ++i)
      fields[i] = fields[i]->WithNullable(!create.columns[i].not_null);
    const auto schema = arrow::schema(std::move(fields));
    RETURN_IF_ERROR(CheckNotNull(*schema, *table));
    return MemoryTable::Make(arrow::Table::Make(schema, table->columns(), table->num_rows()));
  }

  Result<arrow::FieldVector> Declare(const std::vector<ast::ColumnDefinition>& columns) const {
    RETURN_IF_ERROR(CheckDistinct(Map(columns, [](const auto& column) { return column.name; })));
    return Map(columns, [&](const auto& column) {
      const LogicalType type = LogicalType::Of(column.type);
      return arrow::field(
          column.name.text,
          HasTimeZone(type) ? InSessionZone(type, environment_.context).ToArrow() : column.type,
          !column.not_null);
    });
  }

  Result<std::shared_ptr<MemoryTable>> MakeEmpty(
      const std::vector<ast::ColumnDefinition>& columns) const {
    ASSIGN_OR_RETURN(arrow::FieldVector fields, Declare(columns));
    return std::make_shared<MemoryTable>(arrow::schema(std::move(fields)));
  }

  const std::shared_ptr<Session>& session_;
  Catalog& catalog_;
  const Environment& environment_;
  CatalogResolver& resolver_;
  SqlPlanner planner_;
  std::shared_ptr<const std::string> source_;
};

using Outcome = Result<std::optional<Planned>>;

Outcome ToOutcome(const Status& status) { return status.ok() ? Outcome(std::nullopt) : status; }
Outcome ToOutcome(Result<Planned> planned) { return planned; }
Outcome ToOutcome(const Result<Relation>& listing) {
  return listing.Map([](const Relation& rows) { return Planned{rows}; });
}

Outcome Run(const ast::Statement& statement, const SessionPtr& session,
            const Environment& environment, CatalogResolver* resolver) {
  StatementRunner runner(session, environment, resolver, environment.source);
  return std::visit([&](const auto& node) { return ToOutcome(runner.Run(node)); }, statement.node);
}

// Its statements are rehearsed with the tables that `catalog` has opened, and change nothing.
FixPlanner MakeFixPlanner(const Session& session, const Environment& environment,
                          CatalogResolver* resolver, const std::string& source, Span statement) {
  const auto dry_run = [&session, &environment, resolver](const std::string& sql) {
    resolver->RepeatCalls();
    NameTrace trace;
    const Environment tracing{.context = environment.context,
                              .parameters = environment.parameters,
                              .source = std::make_shared<const std::string>(sql),
                              .trace = &trace};
    const Status status = Guarded([&] {
      size_t position = 0;
      ASSIGN_OR_RETURN(const ast::Statement parsed, ParseStatement(LexStatement(sql, &position)));
      return Run(parsed, session.Clone(), tracing, resolver).status();
    });
    if (!status.ok()) trace.Report(status);
    SortAndMerge(&trace.errors);
    for (Diagnostic& fault : trace.errors) {
      if (fault.source != nullptr && fault.source != tracing.source) fault.fixes.clear();
    }
    return trace.errors;
  };
  using enum FixPlanner::Goal;
  return {source, statement, environment.trace != nullptr ? kOwnFault : kWholeStatement, dry_run};
}

// A fault in a view is in another text, which cannot be planned in this statement's place.
void PlanFixes(FixPlanner* planner, const std::string& source, Diagnostic* error) {
  if (error->source == nullptr || error->source.get() == &source) planner->Plan(error);
}

Status WithPlannedFixes(const Status& failure, FixPlanner* planner, const std::string& source) {
  if (failure.ok()) return failure;
  Diagnostic error = Diagnostic::From(failure);
  if (error.fixes.empty() && error.code != ErrorCode::kDuplicateColumn &&
      error.code != ErrorCode::kDuplicateOutput)
    return failure;
  PlanFixes(planner, source, &error);
  return error.ToStatus();
}

// Names that clash in a result are an error only once it runs, when the statement is gone.
void PlanFixesOfOutput(const Session& session, FixPlanner* planner, Relation* result) {
  const Status names = result->written ? session.OutputOf(*result).status() : Status::OK();
  if (names.ok()) return;
  auto written = std::make_shared<SelectList>(*result->written);
  written->planned_failure = WithPlannedFixes(names, planner, *written->source);
  result->written = std::move(written);
}

}  // namespace

Status WithPlannedFixes(const Status& failure, const Session& session, CatalogResolver* resolver,
                        const std::string& source, Span statement) {
  const Environment environment = session.MakeEnvironment();
  FixPlanner planner = MakeFixPlanner(session, environment, resolver, source, statement);
  return WithPlannedFixes(failure, &planner, source);
}

Result<ast::Statement> ParseInSession(const Session& session, const std::string& source,
                                      std::vector<Token> tokens) {
  const Span span{tokens.front().span.begin, tokens[tokens.size() - 2].span.end};
  Result<ast::Statement> statement = ParseStatement(std::move(tokens));
  if (statement.ok()) return statement;
  const auto work = session.StartTask();
  CatalogResolver resolver(session, *work);
  return WithPlannedFixes(statement.status(), session, &resolver, source, span);
}

Status CheckTextSize(std::string_view text) {
  if (text.size() <= UINT32_MAX) return Status::OK();
  return Error(ErrorCode::kLimitExceeded, "the SQL is longer than 4 GiB").ToStatus();
}

Status CheckAllUsed(const Parameters& parameters, const std::vector<std::string>& used) {
  const std::unordered_set<std::string_view> names(used.begin(), used.end());
  const ScalarsByName values = ByName(parameters);
  if (values.size() < parameters.positional.size() + parameters.named.size())
    return Error(ErrorCode::kInvalidArgument,
                 "two values are given for one parameter; their names match in any case")
        .ToStatus();
  for (const auto& [name, value] : values) {
    if (names.contains(name)) continue;
    return Error(ErrorCode::kInvalidArgument, "a value is given for $", name,
                 ", which the SQL does not use")
        .ToStatus();
  }
  return Status::OK();
}

Result<std::optional<Planned>> RunStatement(const Session& origin, const ast::Statement& statement,
                                            const std::shared_ptr<const std::string>& source,
                                            const Parameters& parameters, NameTrace* trace) {
  const SessionPtr session = origin.ForOneRun();
  Environment environment = session->MakeEnvironment();
  environment.source = source;
  environment.trace = trace;
  for (const auto& [name, scalar] : ByName(parameters)) {
    ASSIGN_OR_RETURN(environment.parameters[name], scalar ? ValueFromArrow(*scalar) : Value());
  }
  CatalogResolver::ResolvedNames findings;
  const auto attempt = [&](bool plans_anew) {
    const auto work = session->StartTask();
    const CurrentQuery current(work.get());
    CatalogResolver resolver =
        plans_anew ? CatalogResolver(session->catalog(), environment.context, *work, findings)
                   : CatalogResolver(*session, *work);
    Outcome outcome = Run(statement, session, environment, &resolver);
    if (!outcome.ok()) findings = resolver.findings();
    // A frame's statement has no text to fix, and one that has had its effect must not fail now.
    if (source == nullptr || (trace == nullptr && outcome.ok() && !*outcome)) return outcome;
    FixPlanner planner = MakeFixPlanner(*session, environment, &resolver, *source, statement.span);
    if (trace != nullptr) {
      SortAndMerge(&trace->errors);
      for (Diagnostic& error : trace->errors) PlanFixes(&planner, *source, &error);
    }
    if (!outcome.ok()) return Outcome(WithPlannedFixes(outcome.status(), &planner, *source));
    if (*outcome) PlanFixesOfOutput(*session, &planner, &(*outcome)->relation);
    return outcome;
  };
  // COPY starts over by itself, where its target allows that.
  return WithSpan(WithWiderTypes(attempt, !std::holds_alternative<ast::CopyTo>(statement.node)),
                  statement.span);
}

}  // namespace bowstring
