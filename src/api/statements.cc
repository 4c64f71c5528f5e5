#include "api/statements.h"

#include <numeric>

#include <arrow/table.h>
#include <arrow/util/string.h>

#include "api/listings.h"
#include "api/session_catalog.h"
#include "common/collections.h"
#include "sql/planner.h"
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

Name ColumnNames(const Relation& relation) {
  return Map(relation.Visible(), [](const SQLField& field) { return Identifier{field.name()}; });
}

Result<std::vector<int>> FindTargets(const arrow::Schema& table, const Name& columns) {
  const SQLSchema scope = SQLSchema::FromArrow(table);
  std::unordered_set<int> seen;
  return TryMap(columns, [&](const Identifier& name) -> Result<int> {
    ASSIGN_OR_RETURN(const int index, FindColumn(scope, {&name, 1}));
    if (!seen.insert(index).second) return Repeated(name);
    return index;
  });
}

// The functions that give a Status are for statements without a result.
class StatementRunner {
 public:
  StatementRunner(Session* session, const Environment& environment,
                  std::shared_ptr<const std::string> source)
      : session_(session),
        directory_(session->directory()),
        catalog_(directory_, environment.context),
        planner_(&catalog_, environment),
        source_(std::move(source)) {}

  Result<Relation> Run(const ast::QueryStatement& statement) {
    return planner_.Plan(*statement.query);
  }

  Status Run(const ast::CreateTable& create) {
    ASSIGN_OR_RETURN(const Qualifier name, directory_.Locate(create.name));
    const Result<TableEntry> existing = directory_.Find(create.name);
    if (existing.ok() && create.on_conflict != ast::OnConflict::kReplace)
      return directory_.Add(*existing, create.on_conflict, SpanOf(create.name));
    ASSIGN_OR_RETURN(const auto table,
                     create.query ? Materialize(create) : Declare(create.columns));
    return directory_.Add({name, table}, create.on_conflict, SpanOf(create.name));
  }

  Status Run(const ast::CreateView& create) {
    ASSIGN_OR_RETURN(const Qualifier name, directory_.Locate(create.name));
    const TableEntry entry{name, SqlView{create.query, create.column_aliases, source_}};
    const Result<TableEntry> existing = directory_.Find(create.name);
    if (!existing.ok() || create.on_conflict == ast::OnConflict::kReplace)
      RETURN_IF_ERROR(catalog_.Open(entry));
    if (existing.ok() && !existing->is_view() && create.on_conflict == ast::OnConflict::kReplace) {
      return Error(ErrorCode::kAlreadyExists, JoinNameParts(create.name),
                   " is a table, which a view does not replace")
          .At(SpanOf(create.name))
          .ToStatus();
    }
    return directory_.Add(entry, create.on_conflict, SpanOf(create.name));
  }

  Status Run(const ast::CreateSchema& create) {
    return directory_.AddSchema(create.name, create.if_not_exists);
  }
  Status Run(const ast::CreateCatalog& create) {
    return directory_.AddCatalog(create.name, create.if_not_exists);
  }
  Status Run(const ast::Drop& drop) { return directory_.Drop(drop); }

  // Adds all of the rows or none.
  Status Run(const ast::Insert& insert) {
    ASSIGN_OR_RETURN(const TableEntry entry, directory_.Find(insert.table));
    const auto* table = std::get_if<std::shared_ptr<MemoryTable>>(&entry.content);
    if (table == nullptr) {
      return Error(ErrorCode::kNotSupported, "INSERT into a ", entry.is_view() ? "view" : "file",
                   " is not supported")
          .At(SpanOf(insert.table))
          .ToStatus();
    }
    const arrow::Schema& schema = *(*table)->schema();
    ASSIGN_OR_RETURN(std::vector<int> targets, FindTargets(schema, insert.columns));
    if (targets.empty() && !insert.by_name) {
      targets.resize(schema.num_fields());
      std::iota(targets.begin(), targets.end(), 0);
    }
    const auto types = Map(targets, [&](int i) { return CanonicalType(schema.field(i)->type()); });
    ASSIGN_OR_RETURN(Relation rows, planner_.Plan(*insert.query, nullptr, types));
    if (insert.by_name) {
      ASSIGN_OR_RETURN(targets, FindTargets(schema, ColumnNames(rows)));
    }
    ASSIGN_OR_RETURN(rows, WithSpan(Builder(planner_.environment()).Assign(rows, schema, targets),
                                    insert.query->span));
    ASSIGN_OR_RETURN(const auto values, Collect(rows));
    for (int i = 0; i < schema.num_fields(); ++i) {
      if (schema.field(i)->nullable() || values->column(i)->null_count() == 0) continue;
      return Error(ErrorCode::kNotNullViolation, "column ", Quoted(schema.field(i)->name()),
                   " cannot be NULL")
          .ToStatus();
    }
    return (*table)->Append(*values);
  }

  Status Run(const ast::Set& set) {
    ASSIGN_OR_RETURN(const std::string initial,
                     WithSpan(SessionOptions().Get(set.name.text), set.name.span));
    return WithSpan(session_->Set(set.name.text, set.value.value_or(initial)), set.value_span);
  }

  Result<Relation> Run(const ast::Describe& describe) {
    ASSIGN_OR_RETURN(const Relation relation, planner_.Plan(*describe.query));
    return MakeListing({"column_name", "column_type", "null"},
                       Map(relation.Visible(), DescribeColumn));
  }

  Result<Relation> Run(const ast::ShowTables& show) {
    ASSIGN_OR_RETURN(const Qualifier schema, directory_.LocateSchema(show.schema));
    TextRows rows;
    for (const TableEntry& entry : directory_.Tables()) {
      if (entry.name.catalog == schema.catalog && entry.name.schema == schema.schema)
        rows.push_back({entry.name.table});
    }
    return MakeListing({"name"}, rows);
  }

  Result<Relation> Run(const ast::ShowSetting& show) {
    TextRows rows;
    for (const std::string& name :
         show.name ? std::vector{FoldCase(show.name->text)} : SessionOptions::Names()) {
      ASSIGN_OR_RETURN(const std::string value, session_->options().Get(name));
      rows.push_back({name, value});
    }
    return MakeListing({"name", "value"}, rows);
  }

  Result<Relation> Run(const ast::Explain& explain) {
    ASSIGN_OR_RETURN(const Relation relation, planner_.Plan(*explain.query));
    ASSIGN_OR_RETURN(std::string text, session_->Explain(relation, explain.analyze));
    text.pop_back();
    return MakeListing(
        {"plan"}, Map(arrow::internal::SplitString(text, '\n'),
                      [](std::string_view line) { return std::vector(1, std::string(line)); }));
  }

 private:
  Result<std::shared_ptr<arrow::Table>> Collect(const Relation& rows) const {
    return session_->Collect(
        rows, arrow::schema(Map(rows.Visible(), [](const SQLField& field) {
          return field.field()->WithType(OutputType(field.type()))->WithNullable(true);
        })));
  }

  Result<std::shared_ptr<MemoryTable>> Materialize(const ast::CreateTable& create) {
    ASSIGN_OR_RETURN(Relation rows, planner_.Plan(*create.query));
    ASSIGN_OR_RETURN(rows, Builder::Alias(rows, {}, create.column_aliases));
    RETURN_IF_ERROR(WithSpan(CheckDistinct(ColumnNames(rows)), create.query->span));
    ASSIGN_OR_RETURN(const auto table, Collect(rows));
    return MemoryTable::Make(table);
  }

  Result<std::shared_ptr<MemoryTable>> Declare(
      const std::vector<ast::ColumnDefinition>& columns) const {
    RETURN_IF_ERROR(CheckDistinct(Map(columns, [](const auto& column) { return column.name; })));
    return std::make_shared<MemoryTable>(arrow::schema(Map(columns, [&](const auto& column) {
      return arrow::field(column.name.text,
                          InSessionZone(column.type, planner_.environment().context),
                          !column.not_null);
    })));
  }

  Session* session_;
  Directory& directory_;
  SessionCatalog catalog_;
  SqlPlanner planner_;
  std::shared_ptr<const std::string> source_;
};

}  // namespace

Status CheckAllUsed(const Parameters& parameters, const Name& uses) {
  for (const auto& [name, value] : ByName(parameters)) {
    if (std::ranges::count(uses, name, &Identifier::text) > 0) continue;
    return Error(ErrorCode::kInvalidArgument, "a value is given for $", name,
                 ", which the SQL does not use")
        .ToStatus();
  }
  return Status::OK();
}

Result<std::optional<Relation>> RunStatement(Session* session, const ast::Statement& statement,
                                             const std::shared_ptr<const std::string>& source,
                                             const Parameters& parameters) {
  Environment environment = Environment::InZone(session->options().time_zone);
  for (const auto& [name, scalar] : ByName(parameters)) {
    ASSIGN_OR_RETURN(environment.parameters[name], scalar ? ValueFromArrow(*scalar) : Value());
  }
  StatementRunner runner(session, environment, source);
  return WithSpan(std::visit(
                      [&](const auto& node) -> Result<std::optional<Relation>> {
                        auto outcome = runner.Run(node);
                        RETURN_IF_ERROR(outcome);
                        if constexpr (std::is_same_v<decltype(outcome), Status>)
                          return std::nullopt;
                        else
                          return outcome.MoveValueUnsafe();
                      },
                      statement.node),
                  statement.span);
}

}  // namespace bowstring
