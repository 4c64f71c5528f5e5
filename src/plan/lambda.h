// Between a lambda as plans hold it and a body over ordinary columns.
//
// In a plan, a parameter is no column, so a rule can rewrite a body like any other expression and
// never meets a column that nothing produces. To bind, run or print a body, it is opened.
#pragma once

#include <vector>

#include "plan/bound_expr.h"

namespace bowstring {

struct OpenLambda {
  // The element and its position, and for kReduce the value so far before them. The last ones may
  // be left out.
  std::vector<SQLField> parameters;
  ExprPtr body;
};

// The types of all the parameters. `result` is the type of the whole call.
std::vector<LogicalType> ParameterTypes(expr::Lambda::Kind kind, const LogicalType& list,
                                        const LogicalType& result);

// `inputs` are the list and any initial value. No subquery in the body may use a parameter.
ExprPtr Close(expr::Lambda::Kind kind, std::vector<ExprPtr> inputs, const OpenLambda& lambda,
              LogicalType result, Span span = {});

// With a new column for each of the parameters.
OpenLambda Open(const BoundExpr& lambda);

// The function that SQL calls it by.
std::string_view FunctionOf(expr::Lambda::Kind kind);

}  // namespace bowstring
