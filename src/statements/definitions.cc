#include "statements/definitions.h"

#include <algorithm>
#include <memory>
#include <set>
#include <unordered_set>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "binder/advice/rewrites.h"
#include "binder/macro_scope.h"
#include "common/collections.h"
#include "functions/session_state.h"
#include "runtime/cancellation.h"
#include "sql/planner.h"
#include "statements/run_query.h"
#include "types/enum.h"
#include "vector/from_arrow.h"

namespace bowstring {
namespace {

// Nothing if the name is taken and is to be left so. The rest of the statement is not looked at.
Result<std::optional<BoundDefine>> BindDefinitionName(ast::DefinitionKind kind, const Name& name,
                                                      ast::OnConflict on_conflict,
                                                      const StatementContext& context) {
  const Catalog& catalog = context.session.catalog();
  ASSIGN_OR_RETURN(Qualifier place, catalog.Locate(name));
  if (catalog.DatabaseOf(place) && place.catalog != kDefaultCatalog) {
    return Error(ErrorCode::kNotSupported, "a folder of Delta tables stores no macros and no types")
        .At(SpanOf(name))
        .ToStatus();
  }
  BoundDefine define{{std::move(place), kind}, on_conflict, SpanOf(name)};
  RETURN_IF_ERROR(catalog.CheckDefinable(define.definition, on_conflict, define.span));
  if (on_conflict == ast::OnConflict::kIgnore &&
      catalog.definitions()->Find(kind, define.definition.name) != nullptr)
    return std::nullopt;
  return define;
}

Status CheckMacroName(const ast::CreateMacro& create, const StatementContext& context) {
  const std::string name = FoldCase(create.name.back().text);
  const bool is_taken = create.written[0].query != nullptr
                            ? context.resolver->HasUserFunction(name)
                            : context.environment.context.FindUserFunction(name) != nullptr;
  // The engine writes calls of UNNEST itself.
  if (!is_taken && !IsOperatorName(name) && name != "unnest") return Status::OK();
  return Error(ErrorCode::kAlreadyExists, "a macro cannot hide ",
               is_taken ? "the program's function " : "", Quoted(name))
      .At(SpanOf(create.name))
      .ToStatus();
}

Status CheckOverloadsDiffer(const ast::CreateMacro& create, const BindContext& context) {
  std::set<std::vector<std::string>> seen;
  for (const ast::MacroOverload& overload : create.written) {
    std::vector<std::string> types;
    for (const ast::MacroParameter& parameter : overload.parameters) {
      ASSIGN_OR_RETURN(const LogicalType type,
                       ResolveType(parameter.type.value_or(LogicalType()), context));
      types.push_back(type.name());
    }
    if (seen.insert(std::move(types)).second) continue;
    return Error(ErrorCode::kInvalidQuery, "no call could tell the overload ",
                 overload.parameters_text, " from an earlier one")
        .At(SpanOf(create.name))
        .ToStatus();
  }
  return Status::OK();
}

// In `p.*` the parameter is a struct, which its stand-in is not.
void ExcuseStarsOfParameters(const ast::MacroOverload& written, const Environment& environment) {
  std::erase_if(environment.trace->errors, [&](const Diagnostic& error) {
    if (error.code != ErrorCode::kUnknownTable || error.source != nullptr) return false;
    const std::string name = TextAt(*environment.source, error.span);
    const auto is_named = [&](const auto& own) { return EqualsIgnoreCase(own.name.text, name); };
    return environment.source->compare(error.span.end, 2, ".*") == 0 &&
           std::ranges::any_of(written.parameters, is_named);
  });
}

// The bodies see the new macro, so that its overloads can call each other.
Status CheckBodies(const ast::CreateMacro& create, const Definition& macro,
                   const StatementContext& context) {
  SessionState session = context.environment.context.session();
  const auto definitions = std::make_shared<Definitions>(*session.definitions);
  definitions->Add(macro);
  const Definition* added = definitions->Find(macro.kind, macro.name);
  session.definitions = definitions;
  Environment with_macro = context.environment;
  with_macro.context.session_state = std::make_shared<const SessionState>(std::move(session));
  return CheckWithStandIns(std::move(with_macro), [&](const Environment& environment) {
    const SqlPlanner planner(context.resolver, environment);
    Binder caller = Builder(planner.environment())
                        .Scope({}, {.name = "a macro", .aggregates = true, .windows = true});
    for (size_t i = 0; i < create.written.size(); ++i) {
      const ast::MacroOverload& written = create.written[i];
      const MacroCall call{added, &added->overloads[i]};
      MacroScope scope(call, &caller);
      RETURN_IF_ERROR(scope.OpenToCheck(written));
      if (written.expression) {
        RETURN_IF_ERROR(scope.binder().Bind(written.expression));
      } else if (const auto rows = SqlPlanner(context.resolver, scope.environment())
                                       .Plan(*written.query, &scope.binder());
                 !rows.ok()) {
        environment.trace->Report(rows.status());
      } else {
        environment.trace->definitions.push_back(*rows);
      }
      ExcuseStarsOfParameters(written, environment);
    }
    return Status::OK();
  });
}

// In the order of their first rows, and without NULL.
Result<LogicalType> CollectLabels(Attempt* attempt, const Relation& texts) {
  ASSIGN_OR_RETURN(const auto table, CollectQuery(attempt, texts, StoredSchema(texts)));
  std::unordered_set<std::string_view> seen;
  std::vector<std::string_view> labels;
  for (const auto& chunk : table->column(0)->chunks()) {
    CheckCancelled();
    const auto& strings = static_cast<const arrow::StringArray&>(*chunk);
    for (int64_t row = 0; row < strings.length(); ++row) {
      if (strings.IsValid(row) && seen.insert(strings.GetView(row)).second)
        labels.push_back(strings.GetView(row));
    }
  }
  return LogicalType::Enum(EnumLabels::Make(labels));
}

}  // namespace

Status CheckWithStandIns(Environment environment,
                         const std::function<Status(const Environment&)>& bind) {
  NameTrace own;
  if (environment.trace == nullptr) environment.trace = &own;
  const Status status = bind(environment);
  if (!status.ok()) environment.trace->errors.push_back(Diagnostic::From(status));
  // A table function of the program's may have been given the NULL of a stand-in.
  if (environment.trace->stand_ins > 0) {
    std::erase_if(environment.trace->errors,
                  [](const Diagnostic& e) { return e.code == ErrorCode::kExtensionFailed; });
  }
  SortAndMerge(&own.errors);
  return own.errors.empty() ? Status::OK() : own.errors[0].ToStatus();
}

Result<BoundStatement> Bind(const ast::CreateMacro& create, const StatementContext& context) {
  using enum ast::DefinitionKind;
  ASSIGN_OR_RETURN(auto define, BindDefinitionName(create.written[0].query ? kTableMacro : kMacro,
                                                   create.name, create.on_conflict, context));
  if (!define) return BoundNoOp{};
  RETURN_IF_ERROR(CheckMacroName(create, context));
  RETURN_IF_ERROR(CheckOverloadsDiffer(create, context.environment.context));
  define->definition.overloads = create.kept;
  RETURN_IF_ERROR(CheckBodies(create, define->definition, context));
  // The fixes of its errors are still to be tried, which needs the name to stay free.
  const NameTrace* trace = context.environment.trace;
  if (trace != nullptr && !trace->errors.empty()) return BoundNoOp{};
  return std::move(*define);
}

Result<BoundStatement> Bind(const ast::CreateType& create, const StatementContext& context) {
  ASSIGN_OR_RETURN(auto define, BindDefinitionName(ast::DefinitionKind::kType, create.name,
                                                   create.on_conflict, context));
  if (!define) return BoundNoOp{};
  if (!create.labels) {
    ASSIGN_OR_RETURN(define->definition.type,
                     ResolveTypeNames(create.type, context.environment.context));
    return std::move(*define);
  }
  SqlPlanner planner(context.resolver, context.environment);
  ASSIGN_OR_RETURN(const Relation rows, planner.PlanUnlabelled(*create.labels));
  const std::vector<SQLField> columns = rows.Visible();
  if (columns.size() != 1) {
    return Error(ErrorCode::kInvalidQuery, "the query of an ENUM has one column, not ",
                 columns.size())
        .At(create.labels->span)
        .ToStatus();
  }
  ASSIGN_OR_RETURN(const ExprPtr text, MakeCast(MakeColumn(columns[0]), LogicalType::Varchar(),
                                                context.environment.context));
  define->labels = Relation::Of(PlanNode::Make(plan::Project{{Compute(text)}}, {rows.plan}));
  // For a dry run, which reads no rows.
  define->definition.type = LogicalType::Enum(EnumLabels::Make({}));
  const NameTrace* trace = context.environment.trace;
  if (trace != nullptr && !trace->errors.empty()) return BoundNoOp{};
  return std::move(*define);
}

Result<BoundStatement> Bind(const ast::DropDefinition& drop, const StatementContext&) {
  return BoundStatement(drop);
}

Result<BoundStatement> Bind(const ast::SetVariable& set, const StatementContext& context) {
  BoundSetVariable bound{FoldCase(set.name.text)};
  if (set.value == nullptr) return bound;
  const SqlPlanner planner(context.resolver, context.environment);
  ASSIGN_OR_RETURN(bound.value,
                   Builder(planner.environment()).Scope({}, {"SET VARIABLE"}).Bind(set.value));
  return bound;
}

Status Execute(const BoundDefine& define, Attempt* attempt) {
  Definition definition = define.definition;
  if (define.labels) {
    ASSIGN_OR_RETURN(definition.type, CollectLabels(attempt, *define.labels));
  }
  return attempt->session().catalog().Define(std::move(definition), define.on_conflict,
                                             define.span);
}

Status DryRun(const BoundDefine& define, const Session& clone) {
  return clone.catalog().Define(define.definition, define.on_conflict, define.span);
}

Status Execute(const ast::DropDefinition& drop, Attempt* attempt) {
  return DryRun(drop, attempt->session());
}

Status DryRun(const ast::DropDefinition& drop, const Session& clone) {
  return clone.catalog().Drop(drop);
}

Status Execute(const BoundSetVariable& set, Attempt* attempt) {
  if (set.value == nullptr || LiteralOf(set.value) != nullptr)
    return DryRun(set, attempt->session());
  const Relation row =
      Relation::Of(PlanNode::Make(plan::Project{{Compute(set.value)}}, {Builder::OneRow().plan}));
  ASSIGN_OR_RETURN(const auto table, CollectQuery(attempt, row, StoredSchema(row)));
  ASSIGN_OR_RETURN(const auto batch, table->CombineChunksToBatch());
  ASSIGN_OR_RETURN(const Vector value,
                   ArrowReader(set.value->type()).Read(batch->column_data(0), 0, 1));
  attempt->session().SetVariable(set.name, Value::FromRow(set.value->type(), value, 0));
  return Status::OK();
}

// A value that has to be computed is left unset, which a trace takes for any value.
Status DryRun(const BoundSetVariable& set, const Session& clone) {
  const Value* value = set.value != nullptr ? LiteralOf(set.value) : nullptr;
  clone.SetVariable(set.name, value != nullptr ? std::optional(*value) : std::nullopt);
  return Status::OK();
}

}  // namespace bowstring
