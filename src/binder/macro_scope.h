// The scope in which a macro's body is bound, for one call.
//
// No text or syntax is substituted. The arguments are bound first, in the caller's scope. The body
// then gets a scope with no outer one, whose only columns are the parameters, and a use of such a
// column gives the bound argument. Its subqueries get a planner of their own, which knows no CTEs.
// So no name can cross in either direction. Only aggregates, windows and UNNEST reach the caller,
// as they are computed by its query.
#pragma once

#include <optional>
#include <unordered_map>

#include "binder/binder.h"
#include "binder/macro_call.h"

namespace bowstring {

class MacroScope {
 public:
  MacroScope(const MacroCall& call, Binder* caller);
  MacroScope(const MacroScope&) = delete;
  MacroScope& operator=(const MacroScope&) = delete;
  ~MacroScope();

  // Checks the limits, fills in the defaults, and makes `binder`.
  Status Open(Clause clause);
  // For CREATE MACRO, with a trace: each parameter stands in for a value of any type. `written` is
  // the call's overload with its spans, which point into the caller's text.
  Status OpenToCheck(const ast::MacroOverload& written);

  Binder& binder() { return *binder_; }
  Binder* caller() const { return caller_; }
  const Environment& environment() const { return environment_; }
  bool IsOwn(const Binder& scope) const { return binder_ && &*binder_ == &scope; }
  // Whether this call, or one that it is inside, is of that overload.
  bool IsExpanding(const ast::MacroOverload& overload) const;

  // What a column of this scope stands for, when it is used in `user`. Nothing for another column.
  Result<std::optional<Reference>> ArgumentFor(const SQLField& column, const Binder& user) const;
  bool HasParameter(const Identifier& name) const {
    return binder_ && !binder_->columns().IndicesNamed(name.text).empty();
  }
  // Fails if a bare name that means a column of the body's FROM is a parameter's too.
  Status CheckNotAParameter(const Identifier& name, const Binder& user) const;

  // For `macro(x) OVER window`: binds its keys in the caller's scope. The aggregates of the body
  // take the window.
  Status SetWindow(syntax::WindowSpec window);
  const std::optional<syntax::WindowSpec>& window() const { return window_; }

  // Makes the failure, and all that the trace has gained from the body, point at the call.
  Status BlameCall(const Status& failure) const;

 private:
  Result<ExprPtr> BindArgument(const ast::MacroParameter& parameter, ExprPtr given);
  void MakeBinder(const std::vector<ExprPtr>& arguments, Clause clause);

  const MacroCall& call_;
  Binder* caller_;
  const MacroScope* parent_;
  size_t depth_;
  // The tokens of all bodies below the outermost call, which holds the count.
  size_t own_tokens_ = 0;
  size_t* tokens_;
  // What the trace had before.
  size_t errors_ = 0;
  size_t divisions_ = 0;
  QueryNotes notes_;
  Environment environment_;
  ColumnSubstitutes arguments_;
  std::optional<syntax::WindowSpec> window_;
  std::optional<Binder> binder_;
};

}  // namespace bowstring
