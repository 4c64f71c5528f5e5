// The plan of a table's rows as a statement leaves them, with the table's rules applied.
#pragma once

#include <string>
#include <vector>

#include "binder/builder.h"
#include "plan/table_rules.h"
#include "statements/changes/change_plan.h"

namespace bowstring {

// The value as the column stores it. Any cast may serve.
Result<ExprPtr> CastForColumn(const ExprPtr& value, const arrow::Field& column,
                              const BindContext& context);

// The column's default, or else NULL.
Result<ExprPtr> BindDefault(const Environment& environment, const TableRules& rules, int column,
                            const arrow::Field& field);

// The parts as one VARCHAR, in which NULL is spelt out.
Result<ExprPtr> MakeMessage(const std::vector<ExprPtr>& parts, const BindContext& context);

class NewRow {
 public:
  // What a change's row has beside the table's columns. Each may be null. See ChangePlan.
  struct Extras {
    ExprPtr row_id;
    ExprPtr is_deleted;
    ExprPtr violation;
    // Its plan is a Project, whose expressions use the columns of plan().
    const Relation* returning = nullptr;
  };

  // `columns` are the table's. One that is not the plan's must be given a value by Write.
  NewRow(const Environment& environment, const TableRules& rules, PlanPtr plan,
         std::vector<SQLField> columns);

  // There is a value for each column, or null if it stays. Generated columns follow by themselves.
  Status Write(const std::vector<ExprPtr>& values);
  // For a column that stays, but whose constraints are new.
  void Recheck(int column) { is_written_[column] = true; }

  const PlanPtr& plan() const { return plan_; }
  const std::vector<SQLField>& columns() const { return columns_; }
  // Adds a column to plan().
  void Append(const Computed& column) { plan_ = AppendColumns(plan_, {column}); }

  // As the value of the column `generated`, or as a condition if that is null.
  Result<ExprPtr> Bind(const RowExpression& expression, const arrow::Field* generated) const;

  // Fills in the plan's rows, its columns and their positions.
  Result<ChangePlan> Finish(const Extras& extras) const;

 private:
  bool IsAnyWritten(const std::vector<int>& columns) const;
  // Null if no CHECK can fail.
  Result<ExprPtr> FailedCheck() const;
  Computed Replace(int column, ExprPtr value);

  const Environment& environment_;
  const TableRules& rules_;
  PlanPtr plan_;
  std::vector<SQLField> columns_;
  std::vector<bool> is_written_;
};

}  // namespace bowstring
