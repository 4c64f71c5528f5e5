// Making, walking and rewriting bound expressions.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "plan/bound_expr.h"

namespace bowstring {

using ColumnSet = std::unordered_set<ColumnId>;
using ColumnSubstitutes = std::unordered_map<ColumnId, ExprPtr>;

ExprPtr MakeColumn(const SQLField& field, Span span = {});
ExprPtr MakeLiteral(Value value, Span span = {});
ExprPtr MakeComparison(CompareOp op, ExprPtr left, ExprPtr right, Span span = {});
ExprPtr MakeNot(ExprPtr operand);
ExprPtr MakeIsNull(ExprPtr operand);
// These flatten nested ones. Of no terms they give TRUE and FALSE; of one, that term.
ExprPtr MakeAnd(const std::vector<ExprPtr>& terms);
ExprPtr MakeOr(const std::vector<ExprPtr>& terms);

// `operand` itself if it has that type already. A literal that converts is converted at once.
Result<ExprPtr> MakeCast(ExprPtr operand, const LogicalType& type, const BindContext& context,
                         CastMode mode = CastMode::kStrict);

// These are computed at once if their args are literals. `names` are empty for `(x, y)`.
ExprPtr MakeFieldAccess(ExprPtr structure, int index, Span span = {});
ExprPtr MakeStructOf(const std::vector<std::string>& names, std::vector<ExprPtr> fields);

// The first of the args that is not NULL. They have one type.
ExprPtr MakeCoalesce(std::vector<ExprPtr> args);

// A call of a scalar function that is bound already, with arguments of its types.
ExprPtr MakeCall(FunctionPtr function, std::vector<ExprPtr> arguments, Span span = {});

// Binds a scalar or aggregate function and casts its arguments. A scalar function of literals is
// computed at once, unless that fails.
Result<ExprPtr> MakeCall(std::string_view name, std::vector<ExprPtr> arguments,
                         const BindContext& context, Span span = {});
// The same without regard to collations.
Result<ExprPtr> MakePlainCall(std::string_view name, std::vector<ExprPtr> arguments,
                              const BindContext& context, Span span = {});

Argument ArgumentOf(const ExprPtr& expression);

// The terms of an AND; nothing for null or TRUE.
std::vector<ExprPtr> Conjuncts(const ExprPtr& predicate);

// Parents first, without entering subqueries. Return false to skip a node's args.
void VisitExpr(const ExprPtr& root, const std::function<bool(const ExprPtr&)>& visit);

// Args first. Returning the same node means "no change".
ExprPtr RewriteExpr(const ExprPtr& root, const std::function<ExprPtr(const ExprPtr&)>& rewrite);

// The literal's value, or null if it is something else.
const Value* LiteralOf(const ExprPtr& expression);

// These count the columns from outside that a subquery uses, too.
void CollectColumns(const ExprPtr& root, ColumnSet* columns);
ColumnSet ColumnsOf(const ExprPtr& root);
bool UsesAny(const ExprPtr& root, const ColumnSet& columns);
bool UsesAny(const ExprPtr& root, const SQLSchema& schema);
bool UsesOnly(const ExprPtr& root, const SQLSchema& schema);

// Inside subqueries too.
ExprPtr SubstituteColumns(const ExprPtr& root, const ColumnSubstitutes& substitutes);

}  // namespace bowstring
