// Binding a table's columns and constraints, for CREATE TABLE and ALTER TABLE.
#pragma once

#include <memory>
#include <span>
#include <string>

#include <arrow/type_fwd.h>

#include "binder/builder.h"
#include "plan/table_rules.h"
#include "syntax/table_definition.h"

namespace bowstring {

// A definition in the making.
class TableDefinition {
 public:
  TableDefinition(Environment environment, std::string table, arrow::FieldVector fields = {},
                  TableRules rules = {});

  // From now on, new columns get types that a Delta table can hold.
  void UseDeltaTypes() { is_for_delta_ = true; }

  // With their defaults and constraints. Their names are distinct from all others.
  Status AddColumns(std::span<const ast::ColumnDefinition> columns);
  Status AddConstraint(const ast::Constraint& constraint);
  Status SetDefault(int column, const ast::StoredExpression& value);
  // A constraint that uses other columns too is dropped only with `cascade`.
  Status DropColumn(int column, bool cascade, Span span);
  // Whether there was one of that name.
  bool DropConstraint(const std::string& name);
  // Fails if a generated column uses this one.
  Status CheckNotUsed(int column, Span span) const;

  // A type as it was written, as a column has it.
  Result<ArrowType> StoredType(const Identifier& column, const ArrowType& written) const;
  // An expression over one row, which has no subquery.
  Result<ExprPtr> Bind(const syntax::NodePtr& node, const SQLSchema& scope, std::string_view clause,
                       bool is_condition = false) const;

  arrow::FieldVector& fields() { return fields_; }
  TableRules& rules() { return rules_; }

 private:
  SQLSchema Scope() const;
  RowExpression Keep(const ast::StoredExpression& expression, const SQLSchema& scope,
                     const ExprPtr& bound) const;
  Status AddGenerated(std::span<const ast::ColumnDefinition> columns, int first);
  Status AddKey(const ast::Constraint& constraint, std::string name);

  Environment environment_;
  // May be null.
  NameIndex* index_;
  std::string table_;
  arrow::FieldVector fields_;
  TableRules rules_;
  bool is_for_delta_ = false;
};

// Whether it is, or has within it, a timestamp in nanoseconds.
bool HoldsNanoseconds(const LogicalType& type);

}  // namespace bowstring
