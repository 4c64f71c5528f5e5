// A table's schema never changes, so ALTER puts another table in its place. The two share the
// memory of every column that stays. Only a query that has started can go on reading the old one.
#include "statements/alter.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <arrow/table.h>

#include "common/collections.h"
#include "runtime/cancellation.h"
#include "statements/changes/change_binder.h"
#include "statements/changes/computed_rows.h"
#include "statements/column_lists.h"
#include "statements/stored_tables.h"
#include "statements/table_definition.h"
#include "vector/take.h"

namespace bowstring {
namespace {

class AlterBinder {
 public:
  AlterBinder(const ast::Alter& alter, const TableEntry& entry, const Environment& environment)
      : alter_(alter),
        environment_(environment),
        stored_(entry.stored()),
        bound_{entry.name, entry.writable()},
        old_(Builder::Scan(bound_.table, entry.name)),
        definition_(environment, entry.name.table, bound_.table->schema()->fields(),
                    bound_.table->rules()),
        fields_(definition_.fields()),
        rules_(definition_.rules()) {
    bound_.sources.resize(fields_.size());
    std::iota(bound_.sources.begin(), bound_.sources.end(), 0);
    if (stored_ != nullptr) definition_.UseDeltaTypes();
  }

  Result<BoundStatement> Bind() {
    if (alter_.is_conditional && IsDoneAlready()) return BoundNoOp{};
    RETURN_IF_ERROR(BindAction());
    // Metadata such as that of pandas describes the columns.
    const arrow::Schema& before = *bound_.table->schema();
    const bool has_same_columns = arrow::Schema(fields_).Equals(before);
    bound_.schema = arrow::schema(fields_, has_same_columns ? before.metadata() : nullptr);
    bound_.rules = std::make_shared<const TableRules>(rules_);
    if (stored_ != nullptr) return BindStored();
    if (value_ != nullptr || rechecked_) {
      ASSIGN_OR_RETURN(bound_.rows, PlanRows());
    }
    return std::move(bound_);
  }

 private:
  using Action = ast::Alter::Action;

  // Where columns are found by name, the files must be written again for a name to change or go.
  Result<BoundStatement> BindStored() {
    RETURN_IF_ERROR(CheckRulesLast(rules_, fields_, environment_));
    BoundAlterStored stored{.table = stored_};
    const delta::Definition& before = stored_->definition();
    for (const int column : before.schema.partition_columns) {
      const auto kept = std::ranges::find(bound_.sources, column);
      const bool is_dropped = kept == bound_.sources.end() && alter_.action == Action::kDropColumn;
      stored.rewrites |= is_dropped;
      if (is_dropped) continue;
      stored.partition_columns.push_back(
          kept != bound_.sources.end() ? static_cast<int>(kept - bound_.sources.begin()) : column);
    }
    const bool adds_nulls = alter_.action == Action::kAddColumn && !alter_.column.default_value &&
                            !alter_.column.generated;
    const bool is_by_name =
        delta::ColumnMappingOf(before.protocol, before.metadata) == delta::ColumnMapping::kNone;
    stored.rewrites |= (value_ != nullptr && !adds_nulls) ||
                       (is_by_name && alter_.action == Action::kRenameColumn) ||
                       (is_by_name && alter_.action == Action::kDropColumn);
    const auto is_new = [&](int column) { return bound_.sources[column] < 0; };
    stored.checks_keys = rules_.keys.size() > stored_->rules().keys.size() ||
                         std::ranges::any_of(rules_.keys, [&](const TableRules::Key& key) {
                           return std::ranges::any_of(key.columns, is_new);
                         });
    if (stored.rewrites) {
      rechecked_.emplace(fields_.size());
      std::iota(rechecked_->begin(), rechecked_->end(), 0);
    }
    const bool allows_nulls = !alter_.column.not_null && alter_.column.constraints.empty();
    if (rechecked_ || (adds_nulls && !allows_nulls)) {
      ASSIGN_OR_RETURN(bound_.rows, PlanRows());
    }
    stored.definition = std::move(bound_);
    return stored;
  }

  bool IsDoneAlready() const {
    if (alter_.action == Action::kDropConstraint) return false;
    const bool exists = !old_.names.IndicesNamed(alter_.column.name.text).empty();
    return exists == (alter_.action == Action::kAddColumn);
  }

  Status BindAction() {
    if (alter_.action == Action::kAddColumn) return AddColumn();
    if (alter_.action == Action::kAddConstraint) return AddConstraint();
    if (alter_.action == Action::kDropConstraint) return DropConstraint();
    const Identifier& name = alter_.column.name;
    ASSIGN_OR_RETURN(const int column, FindColumn(old_.names, {&name, 1}));
    if (alter_.action == Action::kRenameColumn) {
      RETURN_IF_ERROR(CheckNameIsFree(alter_.new_name, column));
      fields_[column] = fields_[column]->WithName(alter_.new_name.text);
      return Status::OK();
    }
    if (alter_.action == Action::kDropColumn) {
      bound_.sources.erase(bound_.sources.begin() + column);
      return definition_.DropColumn(column, alter_.cascade, name.span);
    }
    if (alter_.action == Action::kSetNotNull) return SetNotNull(column);
    if (std::ranges::count(rules_.generated, column, &TableRules::Generated::column) > 0)
      return Refusal(" is generated", "drop it, and add it again");
    if (alter_.action == Action::kSetType) return SetType(column);
    rules_.defaults.erase(column);
    const auto& value = alter_.column.default_value;
    return value ? definition_.SetDefault(column, *value) : Status::OK();
  }

  Status Refusal(const char* fault, const char* hint) const {
    return Error(ErrorCode::kInvalidQuery, "column ", Quoted(alter_.column.name.text), fault)
        .At(alter_.column.name.span)
        .Hint(hint)
        .ToStatus();
  }

  // Also in another case, as that would take over references to the column that has it.
  Status CheckNameIsFree(const Identifier& name, int own_column) const {
    for (const int column : old_.names.IndicesNamed(name.text)) {
      if (column == own_column) continue;
      return Error(ErrorCode::kDuplicateColumn, "the table already has a column ",
                   Quoted(old_.names.field(column).name()))
          .At(name.span)
          .ToStatus();
    }
    return Status::OK();
  }

  Status AddColumn() {
    RETURN_IF_ERROR(CheckNameIsFree(alter_.column.name, -1));
    const int column = static_cast<int>(fields_.size());
    RETURN_IF_ERROR(definition_.AddColumns({&alter_.column, 1}));
    bound_.sources.push_back(-1);
    return BindDefault(environment_, rules_, column, *fields_[column]).Value(&value_);
  }

  Status AddConstraint() {
    RETURN_IF_ERROR(definition_.AddConstraint(alter_.constraint));
    rechecked_ = alter_.constraint.kind == ast::Constraint::Kind::kCheck
                     ? rules_.checks.back().condition.columns
                     : rules_.keys.back().columns;
    return Status::OK();
  }

  Status DropConstraint() {
    const Identifier& name = *alter_.constraint.name;
    if (definition_.DropConstraint(name.text) || alter_.is_conditional) return Status::OK();
    return Error(ErrorCode::kInvalidQuery, "the table has no constraint ", Quoted(name.text))
        .At(name.span)
        .ToStatus();
  }

  Status SetNotNull(int column) {
    const auto is_in_primary_key = [&](const TableRules::Key& key) {
      return key.is_primary && std::ranges::count(key.columns, column) > 0;
    };
    if (!alter_.column.not_null && std::ranges::any_of(rules_.keys, is_in_primary_key))
      return Refusal(" is in the primary key",
                     "drop the key first: by its name with DROP CONSTRAINT, or with all other "
                     "constraints by CREATE OR REPLACE TABLE t AS FROM t");
    fields_[column] = fields_[column]->WithNullable(!alter_.column.not_null);
    if (alter_.column.not_null) rechecked_ = {column};
    return Status::OK();
  }

  Status SetType(int column) {
    const Span span = alter_.column.name.span;
    RETURN_IF_ERROR(definition_.CheckNotUsed(column, span));
    value_ = MakeColumn(old_.names.field(column), span);
    if (alter_.using_value != nullptr) {
      ASSIGN_OR_RETURN(value_, definition_.Bind(alter_.using_value, old_.names, "USING"));
    }
    const ArrowType& written = alter_.column.type;
    ASSIGN_OR_RETURN(
        const ArrowType type,
        definition_.StoredType(alter_.column.name, written ? written : value_->type().ToArrow()));
    // The old metadata may say what the old type meant.
    fields_[column] = arrow::field(fields_[column]->name(), type, fields_[column]->nullable());
    bound_.sources[column] = -1;
    ASSIGN_OR_RETURN(value_, CastForColumn(value_, *fields_[column], environment_.context));
    ASSIGN_OR_RETURN(const ExprPtr fallback,
                     BindDefault(environment_, rules_, column, *fields_[column]));
    if (fallback->Is<expr::Cast>() && LiteralOf(fallback->arg(0)) != nullptr)
      return Refusal(" has a default that is not of the new type", "drop the default first");
    return Status::OK();
  }

  // It only scans and computes, so its rows are in the table's order.
  Result<ChangePlan> PlanRows() const {
    std::vector<SQLField> columns;
    std::vector<ExprPtr> values;
    for (const int source : bound_.sources) {
      columns.push_back(source < 0 ? SQLField(fields_[columns.size()]) : old_.names.field(source));
      values.push_back(source < 0 ? value_ : nullptr);
    }
    NewRow row(environment_, rules_, old_.plan, std::move(columns));
    RETURN_IF_ERROR(row.Write(values));
    for (const int column : rechecked_.value_or(std::vector<int>())) row.Recheck(column);
    return row.Finish({});
  }

  const ast::Alter& alter_;
  const Environment& environment_;
  delta::DeltaTablePtr stored_;
  BoundAlter bound_;
  Relation old_;
  TableDefinition definition_;
  arrow::FieldVector& fields_;
  TableRules& rules_;
  // For the column whose source is -1, if there is one.
  ExprPtr value_;
  // The columns of a new constraint.
  std::optional<std::vector<int>> rechecked_;
};

// Nothing unless the table is of an attached folder.
Result<std::optional<TableEntry>> FindStoredToRename(const BoundRename& rename,
                                                     const Catalog& catalog) {
  const auto entry = catalog.Lookup(rename.table).ValueOr(std::nullopt);
  const delta::DeltaTablePtr table = entry ? entry->stored() : nullptr;
  if (table == nullptr || rename.kind != ast::ObjectKind::kTable) return std::nullopt;
  RETURN_IF_ERROR(table->CheckWritable());
  Qualifier name = entry->name;
  name.table = rename.new_name.text;
  if (!EqualsIgnoreCase(name.table, entry->name.table))
    RETURN_IF_ERROR(catalog.IsFree(name, ast::OnConflict::kFail, rename.new_name.span));
  return TableEntry(*entry);
}

std::shared_ptr<MemoryTable> InMemory(const BoundAlter& alter) {
  return std::static_pointer_cast<MemoryTable>(alter.table);
}

}  // namespace

Result<BoundStatement> Bind(const ast::Alter& alter, const StatementContext& context) {
  const Catalog& catalog = context.session.catalog();
  if (alter.if_table_exists &&
      Diagnostic::From(catalog.Find(alter.table).status()).code == ErrorCode::kUnknownTable)
    return BoundNoOp{};
  if (alter.action == ast::Alter::Action::kRename) {
    return BoundRename{alter.table,
                       alter.is_view ? ast::ObjectKind::kView : ast::ObjectKind::kTable,
                       alter.new_name};
  }
  ASSIGN_OR_RETURN(const TableEntry entry, FindChangeable(catalog, alter.table));
  if (entry.writable()->schema()->Equals(*UnknownColumns())) return BoundNoOp{};
  return AlterBinder(alter, entry, context.environment).Bind();
}

Status Execute(const BoundRename& rename, Attempt* attempt) {
  Catalog& catalog = attempt->session().catalog();
  ASSIGN_OR_RETURN(const std::optional<TableEntry> stored, FindStoredToRename(rename, catalog));
  if (!stored) return catalog.Rename(rename.table, rename.kind, rename.new_name);
  const delta::DatabasePtr database = catalog.DatabaseOf(stored->name);
  if (database == nullptr) return ChangedMeanwhile();
  return database->Rename(stored->stored().get(), rename.new_name.text, *CurrentQuery::Get());
}

Status DryRun(const BoundRename& rename, const Session& clone) {
  Catalog& catalog = clone.catalog();
  ASSIGN_OR_RETURN(const std::optional<TableEntry> stored, FindStoredToRename(rename, catalog));
  if (stored) {
    catalog.HideStored(stored->name);
    RETURN_IF_ERROR(catalog.Add(*stored, ast::OnConflict::kReplace));
  }
  return catalog.Rename(rename.table, rename.kind, rename.new_name);
}

Status Execute(const BoundAlter& alter, Attempt* attempt) {
  ASSIGN_OR_RETURN(const auto turn, alter.table->StartWrite(*CurrentQuery::Get()));
  std::shared_ptr<arrow::Table> new_column;
  if (alter.rows) {
    ASSIGN_OR_RETURN(const auto rows, ComputedRows::Compute(attempt, *alter.rows, *alter.schema));
    const std::vector<RowIndex> all = AllRows(rows->size());
    RETURN_IF_ERROR(rows->CheckKeys(*alter.rules, all, nullptr, nullptr, {}));
    if (const auto found = std::ranges::find(alter.sources, -1); found != alter.sources.end()) {
      const int position = rows->PositionOf(static_cast<int>(found - alter.sources.begin()));
      ASSIGN_OR_RETURN(new_column, rows->Keep(position, 1, all));
    }
  }
  auto altered = std::make_shared<MemoryTable>(alter.schema, alter.rules);
  RETURN_IF_ERROR(altered->FillFrom(*InMemory(alter), alter.sources, new_column.get()));
  RETURN_IF_ERROR(
      attempt->session().catalog().Replace(alter.name, InMemory(alter), std::move(altered)));
  InMemory(alter)->Retire();
  return Status::OK();
}

Status DryRun(const BoundAlter& alter, const Session& clone) {
  return clone.catalog().Replace(alter.name, InMemory(alter),
                                 std::make_shared<MemoryTable>(alter.schema, alter.rules));
}

}  // namespace bowstring
