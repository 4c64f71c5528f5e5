#include "binder/macro_scope.h"

#include <array>
#include <memory>
#include <utility>

#include <arrow/type.h>

#include "common/collections.h"
#include "common/limits.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

// A copy in which each subquery has ids of its own.
ExprPtr WithOwnSubqueries(const ExprPtr& argument) {
  return RewriteExpr(argument, [](const ExprPtr& e) {
    if (!e->Is<expr::Subquery>()) return e;
    expr::Subquery copy = *e->As<expr::Subquery>();
    copy.plan = CopyWithNewIds(copy.plan);
    return BoundExpr::Make(copy, e->args(), e->type(), e->span());
  });
}

// One node of a volatile call is one value, so each use of the parameter needs its own.
ExprPtr WithOwnVolatileCalls(const ExprPtr& e, std::unordered_map<ExprPtr, ExprPtr>* copies) {
  if (!e->is_volatile()) return e;
  if (const auto found = copies->find(e); found != copies->end()) return found->second;
  CheckStackDepth();
  return (*copies)[e] = e->WithArgs(
             Map(e->args(), [&](const ExprPtr& arg) { return WithOwnVolatileCalls(arg, copies); }));
}

}  // namespace

MacroScope::MacroScope(const MacroCall& call, Binder* caller)
    : call_(call),
      caller_(caller),
      parent_(caller->environment().macro),
      depth_(parent_ != nullptr ? parent_->depth_ + 1 : 1),
      tokens_(parent_ != nullptr ? parent_->tokens_ : &own_tokens_) {
  const Environment& outside = caller->environment();
  environment_.context = outside.context;
  environment_.notes = &notes_;
  environment_.trace = outside.trace;
  environment_.macro = this;
  environment_.plan_apart = outside.plan_apart;
  environment_.plan_subquery = [this](const syntax::Query& query, Binder* outer) {
    return environment_.plan_apart(query, environment_, outer);
  };
  if (outside.trace == nullptr) return;
  errors_ = outside.trace->errors.size();
  divisions_ = outside.trace->divisions.size();
}

MacroScope::~MacroScope() = default;

bool MacroScope::IsExpanding(const ast::MacroOverload& overload) const {
  for (const MacroScope* scope = this; scope != nullptr; scope = scope->parent_) {
    if (scope->call_.overload == &overload) return true;
  }
  return false;
}

Result<ExprPtr> MacroScope::BindArgument(const ast::MacroParameter& parameter, ExprPtr given) {
  if (given == nullptr) {
    ASSIGN_OR_RETURN(
        given, Binder(environment_, {}, nullptr, {"a default"}, {}).Bind(parameter.default_value));
  }
  if (!parameter.type) return given;
  ASSIGN_OR_RETURN(const LogicalType type, ResolveType(*parameter.type, environment_.context));
  if (ArgumentCost(given, type)) return MakeCast(given, type, environment_.context);
  return Error(ErrorCode::kTypeMismatch, "parameter ", Quoted(parameter.name.text), " is ",
               type.name(), ", but its default is ", given->type().name())
      .At(parameter.name.span)
      .ToStatus();
}

void MacroScope::MakeBinder(const std::vector<ExprPtr>& arguments, Clause clause) {
  const auto qualifier =
      std::make_shared<const Qualifier>(Qualifier{.table = call_.macro->name.table});
  const uint64_t relation = NewRelationId();
  std::vector<SQLField> columns;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& name = call_.overload->parameters[i].name.text;
    const SQLField column(arrow::field(name, arguments[i]->type().ToArrow()), qualifier);
    columns.push_back(column.WithReach({relation}));
    arguments_.emplace(column.id(), arguments[i]);
  }
  binder_.emplace(environment_, SQLSchema(std::move(columns)), nullptr, clause,
                  std::vector<PlanPtr>());
}

Status MacroScope::Open(Clause clause) {
  RETURN_IF_ERROR(limits::kMacroNesting.Check(depth_));
  if (parent_ != nullptr)
    RETURN_IF_ERROR(limits::kMacroTokens.Check(*tokens_ += call_.overload->tokens));
  std::vector<ExprPtr> arguments = call_.arguments;
  for (size_t i = 0; i < arguments.size(); ++i) {
    ASSIGN_OR_RETURN(arguments[i], BindArgument(call_.overload->parameters[i], arguments[i]));
  }
  MakeBinder(arguments, clause);
  return Status::OK();
}

Status MacroScope::OpenToCheck(const ast::MacroOverload& written) {
  environment_.source = notes_.source = caller_->environment().source;
  const ExprPtr unknown = MakeLiteral(Value());
  for (const ast::MacroParameter& parameter : written.parameters)
    RETURN_IF_ERROR(BindArgument(parameter, parameter.default_value ? nullptr : unknown));
  if (!written.parameters.empty()) ++environment_.trace->stand_ins;
  MakeBinder(std::vector(written.parameters.size(), unknown),
             {.name = "a macro", .aggregates = true, .windows = true, .unnest = true});
  return Status::OK();
}

Result<std::optional<Reference>> MacroScope::ArgumentFor(const SQLField& column,
                                                         const Binder& user) const {
  const auto found = arguments_.find(column.id());
  if (found == arguments_.end()) return std::nullopt;
  std::unordered_map<ExprPtr, ExprPtr> copies;
  ExprPtr value = WithOwnVolatileCalls(found->second, &copies);
  // A query of the body has a planner, and so an environment, of its own.
  if (&user.environment() != &environment_) {
    if (UsesAny(value, binder_->windows().ids) || UsesAny(value, binder_->unnests().ids)) {
      return Error(ErrorCode::kInvalidQuery, "a subquery cannot use parameter ",
                   Quoted(column.name()), ", whose argument holds a window function or UNNEST")
          .Hint("compute the argument in a subquery in FROM")
          .ToStatus();
    }
    if (value->has_subquery()) value = WithOwnSubqueries(value);
  }
  return Reference{std::move(value), SQLField(column.field())};
}

Status MacroScope::CheckNotAParameter(const Identifier& name, const Binder& user) const {
  if (!HasParameter(name)) return Status::OK();
  const LookupContext here = user.Here();
  const auto column = here.Find({&name, 1});
  if (column && column->depth + 1 == here.scopes.size()) return Status::OK();
  const std::string parameter = JoinNameParts(std::vector{call_.macro->name.table, name.text});
  Error error(ErrorCode::kAmbiguousColumn, Quoted(name.text),
              " is both a column and a parameter of the macro");
  const auto qualified = column ? here.Spell(*column, true) : std::nullopt;
  if (qualified && *qualified != QuoteIfNeeded(name.text)) {
    error.Hint("write ", *qualified, " for the column, or ", parameter, " for the parameter")
        .Offer(name.span, *qualified);
  } else {
    error.Hint("qualify the column, or write ", parameter, " for the parameter");
  }
  return error.Offer(name.span, parameter).At(name.span).ToStatus();
}

Status MacroScope::SetWindow(syntax::WindowSpec window) {
  std::vector<syntax::NodePtr*> parts;
  for (syntax::NodePtr& key : window.partition_by) parts.push_back(&key);
  for (syntax::SortItem& key : window.order_by) parts.push_back(&key.expr);
  if (window.frame)
    Extend(&parts, std::array{&window.frame->start_offset, &window.frame->end_offset});
  for (syntax::NodePtr* part : parts) {
    if (*part == nullptr) continue;
    ASSIGN_OR_RETURN(const ExprPtr bound, caller_->Bind(*part));
    const SQLField hidden = SQLField::Unnamed(bound->type());
    arguments_.emplace(hidden.id(), bound);
    *part = ResolvedColumn(hidden);
  }
  window_ = std::move(window);
  return Status::OK();
}

Status MacroScope::BlameCall(const Status& failure) const {
  // A call inside another body has no place, and leaves this to the call of that.
  if (call_.span.empty() && parent_ != nullptr) return failure;
  const std::string name = QuoteIfNeeded(call_.macro->name.table);
  const auto blame = [&](Diagnostic* error) {
    if (!error->span.empty() || error->source != nullptr) return;
    error->span = call_.span;
    error->fixes.clear();
    error->detail =
        Concat("in the body of macro ", name, error->detail.empty() ? "" : "; ", error->detail);
  };
  if (NameTrace* trace = environment_.trace) {
    for (Diagnostic& error : std::span(trace->errors).subspan(errors_)) blame(&error);
    for (NameTrace::Division& division : std::span(trace->divisions).subspan(divisions_))
      division = {.span = call_.span, .macro = name};
  }
  if (failure.ok()) return failure;
  Diagnostic error = Diagnostic::From(failure);
  blame(&error);
  return error.ToStatus();
}

}  // namespace bowstring
