// Binding what is done with one row: SET, VALUES, and a source's whole row.
#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "binder/advice/name_index.h"
#include "common/collections.h"
#include "statements/changes/change_binder.h"
#include "statements/column_lists.h"

namespace bowstring {
namespace {

Status CheckValueCount(size_t columns, size_t values, Span span) {
  if (columns == values) return Status::OK();
  return Error(ErrorCode::kInvalidQuery, values, values == 1 ? " value is" : " values are",
               " given for ", columns, columns == 1 ? " column" : " columns")
      .At(span)
      .ToStatus();
}

}  // namespace

// DEFAULT is not reserved, so it is read as a name. Quotes would make its span longer.
bool ChangeBinder::IsDefaultKeyword(const syntax::Node& node) {
  const auto* column = node.As<syntax::Column>();
  if (column == nullptr || column->name.size() != 1) return false;
  const auto& [text, span] = column->name[0];
  return EqualsIgnoreCase(text, "default") && span.end - span.begin == text.size();
}

Status ChangeBinder::CheckNotGenerated(int column, Span span) const {
  if (std::ranges::count(rules().generated, column, &TableRules::Generated::column) == 0)
    return Status::OK();
  return Error(ErrorCode::kInvalidQuery, "column ", Quoted(schema().field(column)->name()),
               " is generated, and cannot be given a value")
      .At(span)
      .ToStatus();
}

Result<std::vector<int>> ChangeBinder::FindWritten(const Name& columns) const {
  ASSIGN_OR_RETURN(std::vector<int> found, FindTargets(schema(), columns, environment().trace));
  for (size_t i = 0; i < columns.size(); ++i)
    RETURN_IF_ERROR(CheckNotGenerated(found[i], columns[i].span));
  for (const TableRules::Generated& generated : rules().generated)
    std::erase(found, generated.column);
  return found;
}

Status ChangeBinder::FillDefaults(Row* row) const {
  for (int i = 0; i < schema().num_fields(); ++i) {
    if ((*row)[i] != nullptr) continue;
    ASSIGN_OR_RETURN((*row)[i], BindDefault(environment(), rules(), i, *schema().field(i)));
  }
  return Status::OK();
}

// `column` is -1 if, with a trace, it was not found.
Result<ExprPtr> ChangeBinder::BindValue(const syntax::NodePtr& node, int column, Binder* binder) {
  if (IsDefaultKeyword(*node)) {
    if (!binder->columns().IndicesNamed("default").empty()) {
      const std::string quoted = Quoted(node->As<syntax::Column>()->name[0].text);
      return Error(ErrorCode::kAmbiguousColumn, "DEFAULT is both a column and a keyword")
          .At(node->span)
          .Hint("write ", quoted, " for the column, or write out the default's value")
          .Offer(node->span, quoted)
          .ToStatus();
    }
    if (column < 0) return MakeLiteral(Value());
    return BindDefault(environment(), rules(), column, *schema().field(column));
  }
  ASSIGN_OR_RETURN(ExprPtr value, binder->Bind(node));
  if (column < 0) return value;
  Result<ExprPtr> cast =
      WithSpan(CastForColumn(value, *schema().field(column), environment().context), node->span);
  if (cast.ok()) return cast;
  RETURN_IF_ERROR(binder->Recover(cast, binder->stand_ins()));
  return MakeLiteral(Value::Null(LogicalType::Of(schema().field(column)->type())));
}

// The columns are the fields of one scalar subquery, so that it runs once.
Result<std::vector<ExprPtr>> ChangeBinder::BindSubqueryRow(const syntax::Node& subquery,
                                                           Binder* binder) {
  ASSIGN_OR_RETURN(const Relation rows,
                   environment().plan_subquery(*subquery.As<syntax::Subquery>()->query, binder));
  const auto columns = Map(rows.Visible(), [](const SQLField& field) { return MakeColumn(field); });
  const Computed packed = Compute(MakeStructOf(std::vector<std::string>(columns.size()), columns));
  const ExprPtr row = BoundExpr::Make(
      expr::Subquery{SubqueryKind::kScalar, PlanNode::Make(plan::Project{{packed}}, {rows.plan})},
      {}, packed.expr->type(), subquery.span);
  std::vector<ExprPtr> values;
  for (int i = 0; i < std::ssize(columns); ++i)
    values.push_back(MakeFieldAccess(row, i, subquery.span));
  return values;
}

Status ChangeBinder::BindAssignment(const ast::Assignment& assignment, Binder* binder, Row* row) {
  std::vector<int> columns;
  for (const Name& name : assignment.columns) {
    const auto find = [&]() -> Result<int> {
      if (is_unknown_) return -1;
      ASSIGN_OR_RETURN(const int column, FindColumn(target_.names, name, environment().notes));
      if (NameIndex* index = environment().index())
        index->AddColumn(name, NameUse::Role::kName, target_.names.field(column));
      RETURN_IF_ERROR(CheckNotGenerated(column, SpanOf(name)));
      if ((*row)[column] == nullptr && std::ranges::count(columns, column) == 0) return column;
      return Error(ErrorCode::kDuplicateColumn, "column ", Quoted(name.back().text),
                   " is set more than once")
          .At(SpanOf(name))
          .ToStatus();
    };
    const Result<int> column = find();
    RETURN_IF_ERROR(Tolerate(column.status()));
    columns.push_back(column.ValueOr(-1));
  }
  const syntax::NodePtr& value = assignment.value;
  const auto* subquery = value->As<syntax::Subquery>();
  if (columns.size() > 1 && subquery != nullptr && subquery->kind == SubqueryKind::kScalar) {
    ASSIGN_OR_RETURN(const auto values, BindSubqueryRow(*value, binder));
    RETURN_IF_ERROR(CheckValueCount(columns.size(), values.size(), value->span));
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i] < 0) continue;
      ASSIGN_OR_RETURN((*row)[columns[i]], CastForColumn(values[i], *schema().field(columns[i]),
                                                         environment().context));
    }
    return Status::OK();
  }
  const syntax::NodeList values = columns.size() > 1 && value->Is(syntax::Operator::kRow)
                                      ? value->args
                                      : syntax::NodeList{value};
  RETURN_IF_ERROR(CheckValueCount(columns.size(), values.size(), value->span));
  for (size_t i = 0; i < columns.size(); ++i) {
    ASSIGN_OR_RETURN(ExprPtr bound, BindValue(values[i], columns[i], binder));
    if (columns[i] >= 0) (*row)[columns[i]] = std::move(bound);
  }
  return Status::OK();
}

Status ChangeBinder::BindInsertedRow(const ast::ChangeClause& clause, Binder* binder, Row* row) {
  if (clause.row.empty()) return Status::OK();
  const Result<std::vector<int>> columns = FindWritten(clause.columns);
  const Status fits = columns.ok()
                          ? CheckValueCount(columns->size(), clause.row.size(), clause.span)
                          : columns.status();
  RETURN_IF_ERROR(Tolerate(fits));
  for (size_t i = 0; i < clause.row.size(); ++i) {
    const int column = fits.ok() && !is_unknown_ ? (*columns)[i] : -1;
    ASSIGN_OR_RETURN(ExprPtr value, BindValue(clause.row[i], column, binder));
    if (column >= 0) (*row)[column] = std::move(value);
  }
  return Status::OK();
}

Status ChangeBinder::BindSourceRow(const ast::ChangeClause& clause,
                                   const std::vector<SQLField>& source, Row* row) {
  using enum ast::ChangeClause::Values;
  const Name names =
      Map(source, [&](const SQLField& field) { return Identifier{field.name(), clause.span}; });
  ASSIGN_OR_RETURN(const auto columns, FindWritten(clause.values == kByName ? names : Name()));
  RETURN_IF_ERROR(CheckValueCount(columns.size(), source.size(), clause.span));
  for (size_t i = 0; i < columns.size(); ++i) {
    // DuckDB goes by position here, and Spark by name.
    const auto namesakes = target_.names.IndicesNamed(source[i].name());
    if (clause.values == kStar && !namesakes.empty() &&
        std::ranges::count(namesakes, columns[i]) == 0) {
      return Error(ErrorCode::kAmbiguousColumn, "the source has its column ",
                   Quoted(source[i].name()), " at another position than the target has")
          .At(clause.span)
          .Hint("write ", clause.action == Action::kInsert ? "INSERT" : "UPDATE",
                " BY NAME or BY POSITION")
          .ToStatus();
    }
    ASSIGN_OR_RETURN((*row)[columns[i]],
                     CastForColumn(MakeColumn(source[i], clause.span), *schema().field(columns[i]),
                                   environment().context));
  }
  return Status::OK();
}

Result<ChangeBinder::BoundClause> ChangeBinder::BindClause(const ast::ChangeClause& clause,
                                                           const Relation& scope,
                                                           const std::vector<SQLField>& source) {
  BoundClause bound{clause.action};
  Binder binder = Builder(environment()).Scope(scope.names, {"a new value"}, {scope.plan});
  if (clause.action == Action::kUpdate || clause.action == Action::kInsert) {
    bound.values.resize(schema().num_fields());
    if (clause.values != ast::ChangeClause::Values::kWritten && !is_unknown_)
      RETURN_IF_ERROR(Tolerate(BindSourceRow(clause, source, &bound.values)));
    for (const ast::Assignment& assignment : clause.assignments)
      RETURN_IF_ERROR(Tolerate(BindAssignment(assignment, &binder, &bound.values)));
    RETURN_IF_ERROR(BindInsertedRow(clause, &binder, &bound.values));
    if (clause.action == Action::kInsert) RETURN_IF_ERROR(FillDefaults(&bound.values));
  }
  if (clause.action == Action::kError) {
    std::vector<ExprPtr> parts = {MakeLiteral(Value::String(
        Concat("a row has reached the ERROR action of MERGE", clause.message ? ": " : "")))};
    if (clause.message != nullptr) {
      ASSIGN_OR_RETURN(parts.emplace_back(), binder.Bind(clause.message));
    }
    ASSIGN_OR_RETURN(bound.message, MakeMessage(parts, environment().context));
  }
  if (clause.condition != nullptr) {
    binder.Enter({"a condition"});
    ASSIGN_OR_RETURN(bound.condition, binder.BindCondition(clause.condition));
  }
  return bound;
}

}  // namespace bowstring
