#include "statements/table_definition.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <arrow/type.h>

#include "binder/definitions.h"
#include "common/collections.h"
#include "lake/delta/schema.h"
#include "runtime/recursion.h"
#include "statements/changes/new_row.h"
#include "statements/column_lists.h"
#include "types/enum.h"

namespace bowstring {
namespace {

void CollectNamedColumns(const syntax::Node& node, const SQLSchema& scope, std::set<int>* columns) {
  CheckStackDepth();
  if (const auto* column = node.As<syntax::Column>()) {
    const NameReading reading = Read(scope, column->name);
    if (reading.kind == NameReading::Kind::kColumn) {
      columns->insert(reading.matches[0]);
    } else {
      // The keys of JSON, or the fields of a generated column that has no type yet.
      for (const int first : scope.IndicesNamed(column->name[0].text)) columns->insert(first);
    }
  }
  for (const syntax::NodePtr& arg : node.args) CollectNamedColumns(*arg, scope, columns);
}

// Text that is checked, spelt or ordered in a way of its own.
bool HoldsSpecialText(const LogicalType& type) {
  return type.id() == TypeId::kEnum || type.id() == TypeId::kUuid || type.id() == TypeId::kJson ||
         std::ranges::any_of(type.fields(), HoldsSpecialText, &LogicalType::Field::type);
}

// The place of a column changes when another is dropped.
Status CheckNoPositions(const syntax::Node& node) {
  CheckStackDepth();
  if (const auto* column = node.As<syntax::Column>(); column != nullptr && column->position) {
    return Error(ErrorCode::kInvalidQuery, "a table's definition refers to its columns by name")
        .At(node.span)
        .ToStatus();
  }
  for (const syntax::NodePtr& arg : node.args) RETURN_IF_ERROR(CheckNoPositions(*arg));
  return Status::OK();
}

}  // namespace

TableDefinition::TableDefinition(Environment environment, std::string table,
                                 arrow::FieldVector fields, TableRules rules)
    : environment_(std::move(environment)),
      index_(environment_.index()),
      table_(std::move(table)),
      fields_(std::move(fields)),
      rules_(std::move(rules)) {
  // A definition with a stand-in for a fault is of no use to later statements.
  environment_.trace = nullptr;
  const auto refuse = [](const auto&...) -> Result<Relation> {
    return Error(ErrorCode::kInvalidQuery, "a table's definition cannot have a subquery")
        .ToStatus();
  };
  environment_.plan_subquery = refuse;
  environment_.plan_apart = refuse;
}

bool HoldsNanoseconds(const LogicalType& type) {
  return (IsTimestamp(type) && type.unit() == TimeUnit::NANO) ||
         std::ranges::any_of(type.fields(), HoldsNanoseconds, &LogicalType::Field::type);
}

Result<ArrowType> TableDefinition::StoredType(const Identifier& column,
                                              const ArrowType& written) const {
  const LogicalType given = LogicalType::Of(written);
  ASSIGN_OR_RETURN(LogicalType type, ResolveType(given, environment_.context));
  if (is_for_delta_) {
    // Later values would be rounded, or be checked and ordered otherwise, without a word.
    if (HoldsNanoseconds(type) || HoldsSpecialText(type)) {
      return Error(ErrorCode::kNotSupported, "column ", Quoted(column.text), " is ", type.name(),
                   ", which a Delta table cannot hold")
          .At(column.span)
          .Hint(HoldsNanoseconds(type) ? "use TIMESTAMP, in microseconds"
                                       : "use VARCHAR, and a CHECK for its values")
          .ToStatus();
    }
    ASSIGN_OR_RETURN(type, WithSpan(delta::StorableType(column.text, type), column.span));
  }
  return type == given ? ArrowType(written) : type.ToArrow();
}

SQLSchema TableDefinition::Scope() const {
  return SQLSchema::FromArrow(arrow::Schema(fields_), {.table = table_});
}

Result<ExprPtr> TableDefinition::Bind(const syntax::NodePtr& node, const SQLSchema& scope,
                                      std::string_view clause, bool is_condition) const {
  RETURN_IF_ERROR(CheckNoPositions(*node));
  if (index_ != nullptr) {
    // Only a trace indexes names. The errors are left to the binding below.
    NameTrace trace{.index = index_};
    Environment indexing = environment_;
    indexing.trace = &trace;
    std::ignore = Builder(indexing).Scope(scope, {clause}).Bind(node);
  }
  Binder binder = Builder(environment_).Scope(scope, {clause});
  return is_condition ? binder.BindCondition(node) : binder.Bind(node);
}

// A column that is named may be missing from the bound expression, as in typeof(x).
RowExpression TableDefinition::Keep(const ast::StoredExpression& expression, const SQLSchema& scope,
                                    const ExprPtr& bound) const {
  std::set<int> columns;
  CollectNamedColumns(*expression.kept, scope, &columns);
  for (const ColumnId id : ColumnsOf(bound)) columns.insert(scope.IndexOf(id));
  columns.erase(-1);
  return {expression.kept,
          expression.text,
          table_,
          {columns.begin(), columns.end()},
          Map(columns, [&](int column) { return fields_[column]->name(); }),
          environment_.context.time_zone,
          environment_.context.session_state};
}

Status TableDefinition::AddColumns(std::span<const ast::ColumnDefinition> columns) {
  const int first = static_cast<int>(fields_.size());
  Name names = Map(fields_, [](const auto& field) { return Identifier{field->name()}; });
  for (const ast::ColumnDefinition& column : columns) {
    names.push_back(column.name);
    ASSIGN_OR_RETURN(ArrowType type,
                     column.type ? StoredType(column.name, column.type) : arrow::null());
    fields_.push_back(arrow::field(column.name.text, std::move(type), !column.not_null));
  }
  RETURN_IF_ERROR(CheckDistinct(names));
  RETURN_IF_ERROR(AddGenerated(columns, first));
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (columns[i].default_value) RETURN_IF_ERROR(SetDefault(first + i, *columns[i].default_value));
    for (const ast::Constraint& constraint : columns[i].constraints)
      RETURN_IF_ERROR(AddConstraint(constraint));
  }
  return Status::OK();
}

// Each is bound once those that it uses have their types.
Status TableDefinition::AddGenerated(std::span<const ast::ColumnDefinition> columns, int first) {
  std::set<int> pending;
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (columns[i].generated) pending.insert(first + i);
  }
  while (!pending.empty()) {
    const SQLSchema scope = Scope();
    const auto ready = std::ranges::find_if(pending, [&](int column) {
      std::set<int> used;
      CollectNamedColumns(*columns[column - first].generated->kept, scope, &used);
      return std::ranges::none_of(used, [&](int other) { return pending.contains(other); });
    });
    const int position = ready != pending.end() ? *ready : *pending.begin();
    const ast::ColumnDefinition& column = columns[position - first];
    const auto invalid = [&](const char* fault) {
      return Error(ErrorCode::kInvalidQuery, "generated column ", Quoted(column.name.text), fault)
          .At(column.generated->written->span)
          .ToStatus();
    };
    if (ready == pending.end()) return invalid(" uses a column that is computed from itself");
    ASSIGN_OR_RETURN(const ExprPtr value,
                     Bind(column.generated->written, scope, "a generated column"));
    for (const ColumnId id : ColumnsOf(value)) {
      if (pending.contains(scope.IndexOf(id)))
        return invalid(" uses a column that is computed from itself");
    }
    if (value->is_volatile()) return invalid(" cannot use a volatile function");
    if (!column.type) {
      ASSIGN_OR_RETURN(const ArrowType type, StoredType(column.name, value->type().ToArrow()));
      fields_[position] = fields_[position]->WithType(type);
    }
    RETURN_IF_ERROR(CastForColumn(value, *fields_[position], environment_.context));
    rules_.generated.push_back({position, Keep(*column.generated, scope, value)});
    pending.erase(ready);
  }
  return Status::OK();
}

Status TableDefinition::SetDefault(int column, const ast::StoredExpression& value) {
  const Span span = value.written->span;
  ASSIGN_OR_RETURN(const ExprPtr bound, Bind(value.written, {}, "DEFAULT"));
  ASSIGN_OR_RETURN(const ExprPtr cast,
                   WithSpan(CastForColumn(bound, *fields_[column], environment_.context), span));
  // A constant that does not fit would fail every INSERT that needs it. In check mode, an ENUM
  // whose labels come from a query has none.
  const Value* constant = LiteralOf(bound);
  if (constant != nullptr && cast->type() != LogicalType::Enum(EnumLabels::Make({})))
    RETURN_IF_ERROR(WithSpan(CastValue(*constant, cast->type(), environment_.context), span));
  rules_.defaults[column] = {value.kept, value.text};
  return Status::OK();
}

Status TableDefinition::AddConstraint(const ast::Constraint& constraint) {
  std::string name = constraint.name ? constraint.name->text : "";
  const auto is_namesake = [&](const auto& other) { return EqualsIgnoreCase(other.name, name); };
  if (constraint.name && (std::ranges::any_of(rules_.checks, is_namesake) ||
                          std::ranges::any_of(rules_.keys, is_namesake))) {
    return Error(ErrorCode::kAlreadyExists, "the table already has a constraint ", Quoted(name))
        .At(constraint.name->span)
        .ToStatus();
  }
  if (constraint.kind != ast::Constraint::Kind::kCheck) return AddKey(constraint, std::move(name));
  const SQLSchema scope = Scope();
  ASSIGN_OR_RETURN(const ExprPtr condition, Bind(constraint.check.written, scope, "CHECK", true));
  rules_.checks.push_back({std::move(name), Keep(constraint.check, scope, condition)});
  return Status::OK();
}

Status TableDefinition::AddKey(const ast::Constraint& constraint, std::string name) {
  const bool is_primary = constraint.kind == ast::Constraint::Kind::kPrimaryKey;
  if (is_primary && std::ranges::any_of(rules_.keys, &TableRules::Key::is_primary)) {
    return Error(ErrorCode::kInvalidQuery, "the table has a primary key already")
        .At(constraint.span)
        .Hint("for one key of several columns, write PRIMARY KEY (a, b) after the columns")
        .ToStatus();
  }
  ASSIGN_OR_RETURN(std::vector<int> columns,
                   FindTargets(arrow::Schema(fields_), constraint.columns));
  for (const int column : columns) {
    RETURN_IF_ERROR(CheckComparable(LogicalType::Of(fields_[column]->type()), constraint.span));
    if (is_primary) fields_[column] = fields_[column]->WithNullable(false);
  }
  rules_.keys.push_back({std::move(name), std::move(columns), is_primary});
  return Status::OK();
}

bool TableDefinition::DropConstraint(const std::string& name) {
  const auto is_named = [&](const auto& own) { return EqualsIgnoreCase(own.name, name); };
  return std::erase_if(rules_.checks, is_named) + std::erase_if(rules_.keys, is_named) > 0;
}

Status TableDefinition::CheckNotUsed(int column, Span span) const {
  for (const auto& [user, value] : rules_.generated) {
    if (std::ranges::count(value.columns, column) == 0) continue;
    return Error(ErrorCode::kInvalidQuery, "generated column ", Quoted(fields_[user]->name()),
                 " uses column ", Quoted(fields_[column]->name()))
        .At(span)
        .Hint("drop the generated column first")
        .ToStatus();
  }
  return Status::OK();
}

Status TableDefinition::DropColumn(int column, bool cascade, Span span) {
  RETURN_IF_ERROR(CheckNotUsed(column, span));
  if (fields_.size() == 1) {
    return Error(ErrorCode::kInvalidQuery, "a table's only column cannot be dropped")
        .At(span)
        .ToStatus();
  }
  bool is_shared = false;
  const auto uses = [&](const std::vector<int>& columns) {
    const bool has_it = std::ranges::count(columns, column) > 0;
    is_shared |= has_it && columns.size() > 1;
    return has_it;
  };
  std::erase_if(rules_.checks, [&](const auto& check) { return uses(check.condition.columns); });
  std::erase_if(rules_.keys, [&](const auto& key) { return uses(key.columns); });
  if (is_shared && !cascade) {
    return Error(ErrorCode::kInvalidQuery, "a constraint uses column ",
                 Quoted(fields_[column]->name()), " together with others")
        .At(span)
        .Hint("add CASCADE to drop the constraint too")
        .ToStatus();
  }
  fields_.erase(fields_.begin() + column);
  std::erase_if(rules_.generated, [&](const auto& own) { return own.column == column; });
  const auto moved = [&](int position) { return position > column ? position - 1 : position; };
  for (auto& [own, value] : rules_.generated) {
    own = moved(own);
    value.columns = Map(value.columns, moved);
  }
  for (auto& check : rules_.checks) check.condition.columns = Map(check.condition.columns, moved);
  for (auto& key : rules_.keys) key.columns = Map(key.columns, moved);
  std::map<int, TableRules::Default> defaults;
  for (const auto& [own, value] : rules_.defaults) {
    if (own != column) defaults.emplace(moved(own), value);
  }
  rules_.defaults = std::move(defaults);
  return Status::OK();
}

}  // namespace bowstring
