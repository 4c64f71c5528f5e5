// Turning written expressions into bound ones: the one place where names become ids.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "binder/advice/lookup_context.h"
#include "binder/lookup.h"
#include "binder/relation.h"
#include "eval/evaluator.h"
#include "functions/registry.h"
#include "plan/collation.h"
#include "plan/lambda.h"
#include "plan/plan_util.h"
#include "syntax/expression.h"

namespace bowstring {

class Binder;
class MacroScope;
struct MacroCall;

// What all scopes of a statement share.
struct Environment {
  BindContext context;
  std::map<std::string, Value> parameters;
  // Plans a subquery that sees `outer`.
  std::function<Result<Relation>(const syntax::Query&, Binder* outer)> plan_subquery;
  // These three are null for a DataFrame, and the last unless a tool has asked for it.
  std::shared_ptr<const std::string> source;
  const QueryNotes* notes = nullptr;
  NameTrace* trace = nullptr;
  // For a DataFrame's step: where it adds to Relation::doubtful_handles.
  ColumnSet* doubtful_handles = nullptr;
  // Plans a subquery in another environment, where it sees none of this one's CTEs.
  std::function<Result<Relation>(const syntax::Query&, const Environment&, Binder* outer)>
      plan_apart;
  // The call whose body is being bound, or null.
  const MacroScope* macro = nullptr;

  static Environment InZone(std::string time_zone);

  // Null unless a tool has asked for one.
  NameIndex* index() const { return trace != nullptr ? trace->index : nullptr; }
};

// What the clause that is being bound may hold.
struct Clause {
  std::string_view name;
  bool aggregates = false;
  bool windows = false;
  bool unnest = false;
  // Its expressions are keys, which may repeat those of the select list.
  bool keys = false;
};

// Calls that a plan node of their own computes. An expression sees each as a column.
struct PendingCalls {
  std::vector<Computed> columns;
  ColumnSet ids;
  std::unordered_map<ExprPtr, size_t, ExprHash, ExprEqual> positions;

  // The same column for the same computation.
  ExprPtr Add(const ExprPtr& call, const LogicalType& type);
};

// An expression, and the column or struct field that it is, if it is no more than that.
struct Reference {
  ExprPtr expr;
  std::optional<SQLField> field;
};

// One scope: the columns of a FROM, and what the clauses over them have asked for so far.
class Binder {
 public:
  // `inputs`, the plans that the columns come from, serve only to explain a name that is missing.
  Binder(const Environment& environment, SQLSchema columns, Binder* outer, Clause clause,
         std::vector<PlanPtr> inputs);
  Binder(Binder&& other) noexcept;
  ~Binder();

  void Enter(Clause clause) { clause_ = clause; }

  Result<ExprPtr> Bind(const syntax::NodePtr& node);
  // `is_term` if it is an operand of AND or OR.
  Result<ExprPtr> BindCondition(const syntax::NodePtr& node, bool is_term = false);
  Result<Reference> BindReference(const syntax::NodePtr& node);
  Result<Value> BindConstant(const syntax::NodePtr& node,
                             const std::optional<LogicalType>& type = {});

  // The columns of `*` or `t.*`, which may be a relation of an outer scope, or a struct.
  Result<syntax::NodeList> ExpandStar(const syntax::Node& star);
  // The select items that a star or an item with COLUMNS stands for, or else just the item.
  Result<syntax::NodeList> ExpandItem(const syntax::NodePtr& item);
  // An expression for each column of its COLUMNS, or else just the expression.
  Result<syntax::NodeList> ExpandColumns(const syntax::NodePtr& node);
  // The COLUMNS that an expression is repeated for, or null.
  Result<syntax::NodePtr> ColumnsIn(const syntax::NodePtr& node);
  // The value of a select item. It is one column, unless it unnests a struct.
  Result<std::vector<Reference>> BindColumns(const syntax::NodePtr& item);

  // A copy of a DataFrame's plan, in which the outer columns that are of this scope are bound.
  Result<Relation> Correlate(const Relation& frame) const;
  // The same for a subquery, which fails if one of its handles could be of this scope too.
  Result<Relation> Enclose(const Relation& frame) const;

  // Makes a select alias the last resort for later names.
  void DefineAlias(const SQLField& field, ExprPtr expression, Span span);
  Status DefineWindow(const Identifier& name, const syntax::WindowSpec& spec);

  // Fails if a select item, reached by its alias or position, holds what this clause may not.
  Status CheckAllowed(const ExprPtr& item, Span span) const;

  // bind_macros.cc. For a bare name that means a column: fails if it is a macro's parameter too.
  Status CheckNotAParameter(const Identifier& name) const;

  // For the manual and SHOW FUNCTIONS.
  static std::vector<FunctionDoc> SpecialFormDocs();

  // bind_tracing.cc
  LookupContext Here() const;
  void set_select_items(std::span<const syntax::NodePtr> items) { select_items_ = items; }
  // With a trace, these note a failure and give NULL in its place. So does anything that holds such
  // a NULL, which shows in a change of `stand_ins`.
  size_t stand_ins() const;
  Result<ExprPtr> Recover(Result<ExprPtr> bound, size_t stand_ins_before) const;
  Result<Reference> RecoverName(const Status& failure, NameParts name) const;
  // For a name in ORDER BY that means a select item.
  void NoteSelected(const Identifier& name, const ExprPtr& item) const;

  const Environment& environment() const { return environment_; }
  const Binder* outer() const { return outer_; }
  const SQLSchema& columns() const { return columns_; }
  const BindContext& context() const { return environment_.context; }
  const PendingCalls& aggregates() const { return aggregates_; }
  const PendingCalls& windows() const { return windows_; }
  const PendingCalls& unnests() const { return unnests_; }
  // The lists for each Unnest node, from the first to run. Only a list of lists takes several.
  std::vector<std::vector<Computed>> UnnestLevels() const;
  // Each use of GROUPING, with its arguments as args. Its ids are among the aggregates'.
  const std::vector<Computed>& groupings() const { return groupings_; }

 private:
  using Args = std::vector<ExprPtr>;

  struct SelectAlias : Computed {
    Span span;
  };

  // binder.cc
  Result<ExprPtr> BindNode(const syntax::NodePtr& node);
  // What Bind makes of a node's outcome: a failure gets its span, and the limits are checked.
  Result<ExprPtr> Checked(Result<ExprPtr> bound, Span span, size_t stand_ins_before) const;
  Result<Value> AsConstant(const ExprPtr& bound, const std::optional<LogicalType>& type,
                           Span span) const;
  Result<Args> BindAll(const syntax::NodeList& nodes);
  Result<ExprPtr> BindOperator(syntax::Operator op, const syntax::Node& node);
  Result<ExprPtr> AsCondition(const ExprPtr& bound, Span span, bool is_term = false) const;
  Result<ExprPtr> BindCase(const syntax::NodeList& args);
  Result<ExprPtr> BindStruct(const Name& names, const syntax::NodeList& values);
  Result<Args> CastAll(Args args, const Result<LogicalType>& type) const;

  // comparisons.cc
  Result<ExprPtr> BindComparison(CompareOp op, const syntax::NodePtr& left,
                                 const syntax::NodePtr& right);
  Result<Args> BindSides(CompareOp op, const syntax::NodePtr& left, const syntax::NodePtr& right);
  Status BindFields(CompareOp op, const syntax::NodePtr& left, const syntax::NodePtr& right,
                    std::vector<Args>* pairs);
  Result<ExprPtr> BindIn(const syntax::NodeList& args);

  // bind_subqueries.cc
  Result<PlanPtr> PlanSubquery(const syntax::Query& query);
  PlanPtr SharedSubquery(const syntax::Node& node, PlanPtr plan);
  Result<ExprPtr> BindSubquery(const syntax::Subquery& subquery, const syntax::Node& node);
  Result<ExprPtr> BindAny(const syntax::Node& node);
  Result<Args> BindRowSubquery(const syntax::Node& node, size_t width);

  // bind_lambdas.cc
  Result<ExprPtr> BindListArgument(const syntax::Node& call);
  Result<OpenLambda> BindBody(const syntax::Node& lambda, const std::vector<LogicalType>& types);
  Result<ExprPtr> BindTransform(const syntax::Node& call);
  Result<ExprPtr> BindListFilter(const syntax::Node& call);
  Result<ExprPtr> BindReduce(const syntax::Node& call);

  // bind_unnest.cc
  struct UnnestOptions {
    int64_t depth = 1;
    bool keeps_parent_names = false;
  };
  Result<UnnestOptions> BindUnnestOptions(const syntax::Node& call);
  Result<ExprPtr> AddUnnest(const ExprPtr& list, size_t levels, Span span);
  Result<std::vector<Reference>> BindUnnestColumns(const syntax::Node& call);
  Result<ExprPtr> BindUnnest(const syntax::Node& call);
  Result<ExprPtr> BindGenerateSubscripts(const syntax::Node& call);
  Result<ExprPtr> BindSplitToTable(const syntax::Node& call);

  // bind_stars.cc
  Result<syntax::NodeList> ExpandStruct(const syntax::Node& star);

  // bind_columns.cc
  struct ChosenColumns {
    syntax::NodeList items;
    // The regular expression that chose them, if one did.
    std::optional<Value> pattern;
  };
  Result<ChosenColumns> ChooseColumns(const syntax::Node& columns);
  Result<syntax::NodePtr> SpliceUnpacked(const syntax::NodePtr& node);
  Result<syntax::NodeList> Expand(const syntax::NodePtr& node, bool is_item);

  // bind_chains.cc
  Result<ExprPtr> BindChain(const syntax::Node& infix);

  // bind_names.cc
  Result<Reference> BindName(NameParts name);
  Result<std::optional<Reference>> FindAlias(NameParts name, const Binder& user) const;
  Result<Reference> ResolveName(NameParts name);
  // Null if no relation has this name.
  Result<ExprPtr> BindWholeRow(NameParts relation) const;
  Status CheckNotAColumn(const Identifier& keyword) const;

  // bind_json.cc. A name that means nothing else may be a JSON value and keys in it.
  Result<Reference> ResolveJsonKeys(NameParts name);

  // bind_tracing.cc
  void NoteBareName(const Identifier& name, size_t depth, int index) const;
  bool HasRivalsFor(const SQLField& column) const;
  size_t SidesOf(const SQLField& column) const;

  // bind_macros.cc
  struct ExpandedMacro {
    const void* overload;
    Args arguments;
    ExprPtr value;
  };
  Result<ExprPtr> BindMacroOrCall(const syntax::Call& call, const syntax::Node& node);
  Result<ExprPtr> BindFunctionCall(const syntax::Node& node);
  Result<ExprPtr> BindMacro(const MacroCall& macro, const syntax::Call& call);
  // Nothing unless the column is a macro's parameter. `bare_name` is null if it was not written so.
  Result<std::optional<Reference>> FindMacroArgument(const SQLField& column,
                                                     const Identifier* bare_name) const;
  // Whether this scope's columns are a macro's parameters. It is no query, and has no outer scope.
  bool IsMacroScope() const;
  std::optional<syntax::WindowSpec> WindowOfMacro() const;
  // This scope and the next one out, as aggregates see them: through the calls of macros.
  Binder* OwningQuery();
  Binder* Enclosing() const;

  // bind_session.cc
  Result<ExprPtr> MakeInfixCall(const syntax::Node& infix, Args sides) const;
  // For a name that means no column and no alias.
  std::optional<Reference> BindSessionKeyword(NameParts name) const;

  // bind_handles.cc
  Result<Reference> BindHandle(const syntax::Handle& handle);
  Result<ExprPtr> BindTerm(const syntax::NodePtr& node);

  // bind_special_forms.cc
  // What is written like a call, but is bound by a method of its own from its arguments' syntax.
  struct SpecialForm {
    FunctionDoc doc;
    size_t least_arguments;
    size_t most_arguments;
    Result<ExprPtr> (Binder::*bind)(const syntax::Node& call);
    bool takes_named_arguments = false;
  };
  static std::span<const SpecialForm> SpecialForms();
  // Null if there is none. `name` is in lower case.
  static const SpecialForm* FindSpecialForm(std::string_view name);
  Result<ExprPtr> BindSpecialForm(const SpecialForm& form, const syntax::Node& call);
  Result<ExprPtr> BindAlias(const syntax::Node& call);
  Result<ExprPtr> BindCanCast(const syntax::Node& call);
  Result<ExprPtr> BindCastToType(const syntax::Node& call);
  Result<ExprPtr> BindCoalesce(const syntax::Node& call);
  Result<ExprPtr> BindConstantOrNull(const syntax::Node& call);
  Result<ExprPtr> BindDate(const syntax::Node& call);
  Result<ExprPtr> BindGrouping(const syntax::Node& call);
  Result<ExprPtr> BindIf(const syntax::Node& call);
  Result<ExprPtr> BindNullIfCall(const syntax::Node& call);
  Result<ExprPtr> BindRow(const syntax::Node& call);
  Result<ExprPtr> BindSwitch(const syntax::Node& call);
  Result<ExprPtr> BindTry(const syntax::Node& call);

  // bind_struct_forms.cc
  Result<ExprPtr> BindFieldArguments(const syntax::Node& call, size_t first);
  Result<ExprPtr> BindStructChange(const syntax::Node& call);
  Result<ExprPtr> BindStructExtract(const syntax::Node& call);
  Result<ExprPtr> BindStructPack(const syntax::Node& call);

  // bind_calls.cc
  Result<ExprPtr> BindCall(const syntax::Call& call, const syntax::Node& node);
  Result<ExprPtr> BindScalarCall(const syntax::Call& call, const syntax::Node& node);
  Result<Args> BindArguments(const syntax::NodeList& nodes);
  Result<Binder*> AggregateOwner(const ExprPtr& call);
  Result<syntax::WindowSpec> Inherit(const syntax::WindowSpec& spec) const;
  Status NotAllowed(std::string_view what, Span span) const;

  // bind_aggregates.cc
  Result<ExprPtr> BindAggregateParts(const syntax::Call& call, const syntax::Node& node);

  // bind_windows.cc
  Result<ExprPtr> BindWindow(const syntax::Call& call, const syntax::Node& node);
  Status BindFrame(const syntax::Frame& frame, expr::Window* window, Args* args);

  const Environment& environment_;
  SQLSchema columns_;
  Binder* outer_;
  Clause clause_;
  std::vector<PlanPtr> inputs_;
  std::span<const syntax::NodePtr> select_items_;
  // Whether the name that is being bound is compared with text.
  bool expects_text_ = false;
  // In a DataFrame's step, the expression below any AND, OR and NOT that is being bound.
  struct Term {
    size_t columns = 0;
    std::vector<ColumnId> handles;
  };
  std::optional<Term> term_;
  bool is_in_condition_ = false;
  // 0 until it is needed.
  mutable size_t relation_count_ = 0;
  std::unordered_map<std::string, std::vector<SelectAlias>> aliases_;
  std::unordered_map<std::string, syntax::WindowSpec> named_windows_;
  std::unordered_multimap<const ColumnOrigin*, int> by_origin_;
  // By their text.
  std::unordered_map<std::string, PlanPtr> subqueries_;
  // Those that hold subqueries.
  std::vector<ExpandedMacro> macro_calls_;
  PendingCalls aggregates_;
  PendingCalls windows_;
  // Its ids include those of the earlier ones, which a list of lists passes through first.
  PendingCalls unnests_;
  std::vector<PendingCalls> earlier_unnests_;
  // The parameters of the lambdas around what is being bound, the innermost last.
  std::vector<SQLSchema> lambdas_;
  std::vector<Computed> groupings_;
};

// A type as SQL wrote it, where TIMESTAMPTZ is in the session's zone.
LogicalType InSessionZone(const LogicalType& type, const BindContext& context);

// A side of a USING key is an ordinary column once it has been picked out.
Reference Picked(const SQLField& field, Span span);

// The one field of a struct that `name` means.
Result<Reference> AccessField(const Reference& structure, const Identifier& name);

}  // namespace bowstring
