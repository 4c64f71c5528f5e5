#include "statements/changes/new_row.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <arrow/type.h>

#include "common/collections.h"
#include "common/limits.h"
#include "functions/coercion.h"

namespace bowstring {

Result<ExprPtr> CastForColumn(const ExprPtr& value, const arrow::Field& column,
                              const BindContext& context) {
  const LogicalType type = LogicalType::Of(column.type());
  Result<ExprPtr> cast = MakeCast(value, type, context);
  const bool is_mismatch = cast.ok()
                               ? LosesFields(value->type(), type)
                               : Diagnostic::From(cast.status()).code == ErrorCode::kTypeMismatch;
  if (!is_mismatch) return cast;
  return Error(ErrorCode::kTypeMismatch, "column ", Quoted(column.name()), " is ", type.name(),
               ", but the value is ", value->type().name())
      .At(value->span())
      .ToStatus();
}

Result<ExprPtr> BindDefault(const Environment& environment, const TableRules& rules, int column,
                            const arrow::Field& field) {
  const auto found = rules.defaults.find(column);
  if (found == rules.defaults.end()) return MakeLiteral(Value::Null(LogicalType::Of(field.type())));
  ASSIGN_OR_RETURN(const ExprPtr value,
                   Builder(environment).Scope({}, {"DEFAULT"}).Bind(found->second.node));
  return CastForColumn(value, field, environment.context);
}

Result<ExprPtr> MakeMessage(const std::vector<ExprPtr>& parts, const BindContext& context) {
  std::vector<ExprPtr> texts;
  for (const ExprPtr& part : parts) {
    ASSIGN_OR_RETURN(ExprPtr text, MakeCast(part, LogicalType::Varchar(), context));
    texts.push_back(MakeCoalesce({std::move(text), MakeLiteral(Value::String("NULL"))}));
  }
  return MakeCall("concat", std::move(texts), {context.time_zone});
}

NewRow::NewRow(const Environment& environment, const TableRules& rules, PlanPtr plan,
               std::vector<SQLField> columns)
    : environment_(environment),
      rules_(rules),
      plan_(std::move(plan)),
      columns_(std::move(columns)),
      is_written_(columns_.size()) {}

bool NewRow::IsAnyWritten(const std::vector<int>& columns) const {
  return std::ranges::any_of(columns, [&](int column) { return is_written_[column]; });
}

Computed NewRow::Replace(int column, ExprPtr value) {
  SQLField& field = columns_[column];
  field = field.WithId(NewColumnId()).WithField(field.field()->WithNullable(true));
  is_written_[column] = true;
  return {field, std::move(value)};
}

Status NewRow::Write(const std::vector<ExprPtr>& values) {
  std::vector<Computed> written;
  for (int i = 0; i < std::ssize(values); ++i) {
    if (values[i] != nullptr) written.push_back(Replace(i, values[i]));
  }
  plan_ = AppendColumns(plan_, written);
  for (const auto& [column, expression] : rules_.generated) {
    if (!is_written_[column] && !IsAnyWritten(expression.columns)) continue;
    ASSIGN_OR_RETURN(const ExprPtr value, Bind(expression, columns_[column].field().get()));
    Append(Replace(column, value));
  }
  return limits::kPlanDepth.Check(plan_->depth());
}

Result<ExprPtr> NewRow::Bind(const RowExpression& expression, const arrow::Field* generated) const {
  const auto table = std::make_shared<const Qualifier>(Qualifier{.table = expression.table});
  std::vector<SQLField> scope;
  for (size_t i = 0; i < expression.columns.size(); ++i) {
    const SQLField& column = columns_[expression.columns[i]];
    scope.emplace_back(column.field()->WithName(expression.names[i]), table, column.id());
  }
  Environment environment = environment_;
  environment.context.time_zone = expression.time_zone;
  environment.context.session_state = expression.session_state;
  Binder binder = Builder(environment).Scope(SQLSchema(scope), {"a table's definition"});
  if (generated == nullptr) return binder.BindCondition(expression.node);
  ASSIGN_OR_RETURN(const ExprPtr value, binder.Bind(expression.node));
  return CastForColumn(value, *generated, environment.context);
}

Result<ExprPtr> NewRow::FailedCheck() const {
  std::vector<ExprPtr> cases;
  for (const auto& [name, condition] : rules_.checks) {
    if (!condition.columns.empty() && !IsAnyWritten(condition.columns)) continue;
    ASSIGN_OR_RETURN(const ExprPtr holds, Bind(condition, nullptr));
    std::vector<ExprPtr> message = {MakeLiteral(Value::String(
        Concat("a row violates ", name.empty() ? "" : "constraint " + Quoted(name) + ", ",
               "CHECK (", condition.text, ")")))};
    for (const int column : condition.columns) {
      const SQLField& field = columns_[column];
      if (field.logical_type().physical() == PhysicalType::kOpaque) continue;
      message.push_back(MakeLiteral(Value::String(
          Concat(message.size() == 1 ? ": " : ", ", QuoteIfNeeded(field.name()), " is "))));
      message.push_back(MakeColumn(field));
    }
    cases.push_back(MakeNot(holds));
    ASSIGN_OR_RETURN(cases.emplace_back(), MakeMessage(message, environment_.context));
  }
  if (cases.empty()) return ExprPtr();
  cases.push_back(MakeLiteral(Value::Null(LogicalType::Varchar())));
  return BoundExpr::Make(expr::Case{}, std::move(cases), LogicalType::Varchar());
}

Result<ChangePlan> NewRow::Finish(const Extras& extras) const {
  std::vector<bool> is_wanted = is_written_;
  for (const TableRules::Key& key : rules_.keys) {
    if (!IsAnyWritten(key.columns)) continue;
    for (const int column : key.columns) is_wanted[column] = true;
  }
  ChangePlan change;
  plan::Project project;
  const auto add = [&](const Computed& column) {
    project.columns.push_back({column.field.WithId(NewColumnId()), column.expr});
    return static_cast<int>(project.columns.size()) - 1;
  };
  for (int i = 0; i < std::ssize(columns_); ++i) {
    if (!is_wanted[i]) continue;
    change.columns.push_back(i);
    add(PassThrough(columns_[i]));
  }
  if (extras.row_id != nullptr) {
    change.row_id = add(Compute(extras.row_id));
    change.is_deleted = add(Compute(extras.is_deleted));
  }
  ASSIGN_OR_RETURN(ExprPtr violation, FailedCheck());
  if (extras.violation != nullptr)
    violation = violation ? MakeCoalesce({extras.violation, violation}) : extras.violation;
  if (violation != nullptr) change.violation = add(Compute(violation));
  change.first_returned = static_cast<int>(project.columns.size());
  if (extras.returning != nullptr) {
    for (const Computed& column : extras.returning->plan->As<plan::Project>()->columns) add(column);
  }
  change.rows = Relation::Of(PlanNode::Make(std::move(project), {plan_}));
  if (extras.returning != nullptr) change.rows.written = extras.returning->written;
  return change;
}

}  // namespace bowstring
