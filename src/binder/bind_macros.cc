// Binding calls of scalar macros, and calls whose name has a schema.
#include <algorithm>
#include <array>
#include <utility>

#include "binder/binder.h"
#include "binder/macro_scope.h"
#include "common/collections.h"
#include "common/default_names.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

// Gives the nodes of a macro's body the span of its call, for errors at run time. A node that is
// shared stays shared.
ExprPtr PointedAt(const ExprPtr& e, Span span, std::unordered_map<ExprPtr, ExprPtr>* done) {
  if (!e->span().empty()) return e;
  if (const auto found = done->find(e); found != done->end()) return found->second;
  CheckStackDepth();
  auto args = Map(e->args(), [&](const ExprPtr& arg) { return PointedAt(arg, span, done); });
  return (*done)[e] = BoundExpr::Make(e->payload(), std::move(args), e->type(), span);
}

// What may stand before a built-in function: the default schema, here and in DuckDB, and the places
// where PostgreSQL and DuckDB keep theirs.
enum class FunctionSchema : uint8_t { kNone, kDefault, kSystem };

FunctionSchema FunctionSchemaOf(NameParts qualifier) {
  const std::string name = FoldCase(JoinNameParts(qualifier));
  if (name == "pg_catalog" || name == "system.main") return FunctionSchema::kSystem;
  const bool is_default = name == kDefaultSchemaAlias || name == kDefaultSchema ||
                          name == Concat(kDefaultCatalog, ".", kDefaultSchema);
  return is_default ? FunctionSchema::kDefault : FunctionSchema::kNone;
}

}  // namespace

Result<ExprPtr> Binder::BindMacroOrCall(const syntax::Call& call, const syntax::Node& node) {
  using enum ast::DefinitionKind;
  if (call.is_bare) return BindCall(call, node);
  const Name name = QualifiedNameOf(node);
  const NameParts qualifier = NameParts(name).first(name.size() - 1);
  FunctionSchema schema = qualifier.empty() ? FunctionSchema::kNone : FunctionSchemaOf(qualifier);
  // A column of that name is the first argument of a chained call.
  if (schema != FunctionSchema::kNone &&
      (FindDefinition(kMacro, name, context()) != nullptr || ResolveName(qualifier).ok()))
    schema = FunctionSchema::kNone;
  if (schema != FunctionSchema::kNone) {
    const syntax::NodePtr plain = WithoutQualifier(node);
    return schema == FunctionSchema::kDefault ? Bind(plain) : BindFunctionCall(*plain);
  }
  ASSIGN_OR_RETURN(const auto macro, MatchMacro(kMacro, node, this));
  if (macro) return BindMacro(*macro, call);
  if (FindDefinition(kTableMacro, name, context()) == nullptr ||
      FindFunction(call.name.text, context()) || FindSpecialForm(FoldCase(call.name.text)))
    return BindFunctionCall(node);
  return Error(ErrorCode::kInvalidQuery, JoinNameParts(name), " is a table macro")
      .Hint("call it in FROM")
      .ToStatus();
}

Result<ExprPtr> Binder::BindFunctionCall(const syntax::Node& node) {
  const syntax::Call& call = *node.As<syntax::Call>();
  if (const auto window = WindowOfMacro();
      window && !call.over && FindFunction(call.name.text, context()) == FunctionKind::kAggregate) {
    syntax::Call windowed = call;
    windowed.over = window;
    return BindFunctionCall(*syntax::Make(std::move(windowed), node.args, node.span));
  }
  Result<ExprPtr> bound = BindCall(call, node);
  // A dry run does not compute a variable, so its value may be anything.
  if (environment_.trace != nullptr && bound.ok() && IsNull((*bound)->type()) &&
      EqualsIgnoreCase(call.name.text, "getvariable"))
    ++environment_.trace->stand_ins;
  return bound;
}

std::optional<syntax::WindowSpec> Binder::WindowOfMacro() const {
  return IsMacroScope() ? environment_.macro->window() : std::nullopt;
}

Result<ExprPtr> Binder::BindMacro(const MacroCall& macro, const syntax::Call& call) {
  const auto misused = [&](std::string_view problem) {
    return Error(ErrorCode::kInvalidQuery, "macro ", QuoteIfNeeded(call.name.text), problem)
        .ToStatus();
  };
  if (call.distinct || call.ignore_nulls || call.filter || !call.order_by.empty())
    return misused(" does not take DISTINCT, FILTER, ORDER BY or IGNORE NULLS");
  if (macro.overload == nullptr) {
    // A view is planned without the trace.
    if (environment_.trace != nullptr) ++environment_.trace->stand_ins;
    return MakeLiteral(Value());
  }
  // A key that repeats a call of the select list means the same subqueries.
  for (const ExpandedMacro& earlier : clause_.keys ? macro_calls_ : std::span<ExpandedMacro>()) {
    const auto is_same = [](const ExprPtr& a, const ExprPtr& b) {
      return a && b ? a->Equals(*b) : a == b;
    };
    if (!call.over && earlier.overload == macro.overload &&
        std::ranges::equal(earlier.arguments, macro.arguments, is_same)) {
      RETURN_IF_ERROR(CheckAllowed(earlier.value, macro.span));
      return earlier.value;
    }
  }

  MacroScope scope(macro, this);
  if (auto window = call.over ? call.over : WindowOfMacro()) {
    ASSIGN_OR_RETURN(window, Inherit(*window));
    RETURN_IF_ERROR(scope.SetWindow(std::move(*window)));
  }
  const size_t before = stand_ins();
  const Result<ExprPtr> value = [&]() -> Result<ExprPtr> {
    RETURN_IF_ERROR(scope.Open(clause_));
    // The body adds its windows and UNNESTs to this query's.
    const auto exchange = [&] {
      std::swap(windows_, scope.binder().windows_);
      std::swap(unnests_, scope.binder().unnests_);
      std::swap(earlier_unnests_, scope.binder().earlier_unnests_);
    };
    exchange();
    const OnExit take_back(exchange);
    return scope.binder().Bind(macro.overload->expression);
  }();
  RETURN_IF_ERROR(scope.BlameCall(value.status()));
  if (call.over && stand_ins() == before && !UsesAny(*value, windows_.ids))
    return misused(" has no aggregate to take the OVER clause");
  std::unordered_map<ExprPtr, ExprPtr> done;
  ExprPtr result = macro.span.empty() ? *value : PointedAt(*value, macro.span, &done);
  if (result->has_subquery() && !result->is_volatile() && !call.over)
    macro_calls_.push_back({macro.overload, macro.arguments, result});
  return result;
}

bool Binder::IsMacroScope() const {
  return environment_.macro != nullptr && environment_.macro->IsOwn(*this);
}

Binder* Binder::OwningQuery() {
  Binder* query = this;
  while (query->IsMacroScope()) query = query->environment_.macro->caller();
  return query;
}

Binder* Binder::Enclosing() const { return IsMacroScope() ? environment_.macro->caller() : outer_; }

Result<std::optional<Reference>> Binder::FindMacroArgument(const SQLField& column,
                                                           const Identifier* bare_name) const {
  if (environment_.macro == nullptr) return std::nullopt;
  ASSIGN_OR_RETURN(auto argument, environment_.macro->ArgumentFor(column, *this));
  if (!argument && bare_name != nullptr) RETURN_IF_ERROR(CheckNotAParameter(*bare_name));
  return argument;
}

Status Binder::CheckNotAParameter(const Identifier& name) const {
  return environment_.macro != nullptr ? environment_.macro->CheckNotAParameter(name, *this)
                                       : Status::OK();
}

}  // namespace bowstring
