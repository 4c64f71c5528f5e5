#include "statements/changes/change_binder.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "common/collections.h"

namespace bowstring {
namespace {

// One of the values, which are one for each clause, by the position that `taken` gives. `otherwise`
// stands for those that are null. Null if all are.
ExprPtr ValueOfClause(const ExprPtr& taken, const std::vector<ExprPtr>& values, ExprPtr otherwise) {
  if (values.size() == 1) return values[0];
  std::vector<ExprPtr> cases;
  for (int i = 0; i < std::ssize(values); ++i) {
    if (values[i] == nullptr) continue;
    cases.push_back(MakeComparison(CompareOp::kEqual, taken, MakeLiteral(Value::Int32(i))));
    cases.push_back(values[i]);
  }
  if (cases.empty()) return nullptr;
  const LogicalType type = cases.back()->type();
  const bool is_used = otherwise != nullptr && cases.size() < 2 * values.size();
  cases.push_back(is_used ? std::move(otherwise) : MakeLiteral(Value::Null(type)));
  return BoundExpr::Make(expr::Case{}, std::move(cases), type);
}

// The columns whose values the statement stores, for lineage.
Relation StoredColumns(const ChangePlan& change) {
  std::vector<SQLField> fields;
  for (int i = 0; i < std::ssize(change.columns); ++i) {
    if (change.inserts || std::ranges::binary_search(change.updated, change.columns[i]))
      fields.push_back(change.rows.names.field(i));
  }
  return {change.rows.plan, SQLSchema(std::move(fields))};
}

}  // namespace

Result<TableEntry> FindChangeable(const Catalog& catalog, const Name& name) {
  ASSIGN_OR_RETURN(TableEntry entry, catalog.Find(name));
  if (const delta::DeltaTablePtr stored = entry.stored())
    RETURN_IF_ERROR(WithSpan(stored->CheckChangeable(), SpanOf(name)));
  if (entry.writable() != nullptr) return entry;
  const char* kind = "a table that the program provides";
  if (entry.is_view()) kind = "a view";
  if (std::holds_alternative<SourcePtr>(entry.content)) kind = "read from files";
  if (std::holds_alternative<TablePtr>(entry.content)) kind = "a stream";
  return Error(ErrorCode::kNotSupported, JoinNameParts(name), " cannot be changed, as it is ", kind)
      .At(SpanOf(name))
      .Hint(entry.is_view() ? "change the tables that it reads, or " : "",
            "copy it into memory with CREATE TABLE name AS FROM ", JoinNameParts(name),
            ", and change that")
      .ToStatus();
}

ChangeBinder::ChangeBinder(const StatementContext& context, const ast::CommonClauses& common)
    : context_(context),
      common_(common),
      planner_(context.resolver, context.environment),
      row_id_(SQLField::Unnamed(LogicalType::BigInt())) {}

Status ChangeBinder::Tolerate(const Status& status) const {
  NameTrace* const trace = environment().trace;
  if (trace == nullptr || status.ok()) return status;
  trace->Report(status);
  return Status::OK();
}

Status ChangeBinder::OpenTarget(const Name& table) {
  const Result<TableEntry> entry = FindChangeable(context_.session.catalog(), table);
  RETURN_IF_ERROR(Tolerate(entry.status()));
  stored_ = entry.ok() ? entry->stored() : nullptr;
  table_ = entry.ok() ? entry->writable() : std::make_shared<MemoryTable>(UnknownColumns());
  if (NameTrace* const trace = environment().trace) {
    is_unknown_ = schema().Equals(*UnknownColumns());
    trace->has_unknown_table |= is_unknown_;
  }
  const Qualifier name = entry.ok() ? entry->name : Qualifier{.table = table.back().text};
  ASSIGN_OR_RETURN(target_, planner_.NameTarget(Builder::Scan(table_, name), table, common_.alias));
  plan::Scan scan = *target_.plan->As<plan::Scan>();
  scan.table = WithRowIds(table_);
  scan.columns.push_back({schema().num_fields()});
  scan.fields.push_back(row_id_);
  target_.plan = PlanNode::Make(std::move(scan));
  return Status::OK();
}

Result<BoundStatement> ChangeBinder::Run(const Name& table,
                                         const std::function<Result<ChangePlan>()>& plan) {
  RETURN_IF_ERROR(OpenTarget(table));
  ChangePlan change;
  ASSIGN_OR_RETURN(change.rows, planner_.PlanWith(common_.with.get(), [&]() -> Result<Relation> {
    ASSIGN_OR_RETURN(change, plan());
    return Relation(change.rows);
  }));
  if (is_unknown_ || change.rows.plan == nullptr) return BoundNoOp{};
  using enum ast::CommonClauses::Explain;
  if (common_.explain == kNothing) return BoundChange{table_, std::move(change), stored_};
  if (common_.explain == kLineage)
    return BoundExplain{StoredColumns(change), ast::Explain::Subject::kLineage,
                        common_.as_graphviz};
  return BoundExplain{std::move(change.rows), ast::Explain::Subject::kPlan, common_.as_graphviz};
}

Result<ChangePlan> ChangeBinder::Finish(PlanPtr rows, std::vector<BoundClause> clauses,
                                        bool is_merge) {
  const auto does = [&](Action action) {
    return std::ranges::count(clauses, action, &BoundClause::action) > 0;
  };
  const bool reads_target = rows->schema().IndexOf(row_id_.id()) >= 0;
  ExprPtr taken;
  if (clauses.size() > 1 || clauses[0].condition != nullptr) {
    const ExprPtr none = MakeLiteral(Value::Null(LogicalType::Integer()));
    std::vector<ExprPtr> cases;
    int position = 0;
    for (const BoundClause& clause : clauses) {
      cases.push_back(clause.condition ? clause.condition : MakeAnd({}));
      cases.push_back(clause.action == Action::kNothing ? none
                                                        : MakeLiteral(Value::Int32(position++)));
    }
    cases.push_back(none);
    const Computed choice =
        Compute(BoundExpr::Make(expr::Case{}, std::move(cases), LogicalType::Integer()));
    taken = MakeColumn(choice.field);
    rows = MakeFilter(AppendColumns(rows, {choice}), {MakeNot(MakeIsNull(taken))});
    if (position > 0)
      std::erase_if(clauses, [](const auto& clause) { return clause.action == Action::kNothing; });
  }
  const auto choose = [&](const std::function<ExprPtr(const BoundClause&)>& value,
                          ExprPtr otherwise = nullptr) {
    return ValueOfClause(taken, Map(clauses, value), std::move(otherwise));
  };

  Row values;
  std::vector<bool> is_updated(schema().num_fields());
  for (int i = 0; i < schema().num_fields(); ++i) {
    const auto value = [&](const BoundClause& clause) {
      ExprPtr own = clause.values.empty() ? nullptr : clause.values[i];
      if (own != nullptr && clause.action == Action::kUpdate) is_updated[i] = true;
      return own;
    };
    values.push_back(choose(value, MakeColumn(target_.names.field(i))));
  }
  for (const auto& [column, value] : rules().generated)
    is_updated[column] = std::ranges::any_of(value.columns, [&](int i) { return is_updated[i]; });
  NewRow row(environment(), rules(), std::move(rows), target_.names.fields());
  RETURN_IF_ERROR(row.Write(values));

  NewRow::Extras extras;
  if (reads_target) {
    extras.row_id = choose([&](const BoundClause& clause) {
      return clause.action == Action::kInsert ? MakeLiteral(Value::Null(LogicalType::BigInt()))
                                              : MakeColumn(row_id_);
    });
    extras.is_deleted = choose([](const BoundClause& clause) {
      return MakeLiteral(Value::Boolean(clause.action == Action::kDelete));
    });
  }
  extras.violation = choose([](const BoundClause& clause) { return clause.message; });
  Relation returning;
  if (!common_.returning.items.empty()) {
    const auto name = [](const BoundClause& clause) {
      const char* other = clause.action == Action::kInsert ? "INSERT" : "DELETE";
      return MakeLiteral(Value::String(clause.action == Action::kUpdate ? "UPDATE" : other));
    };
    ASSIGN_OR_RETURN(returning, BindReturning(&row, is_merge ? choose(name) : nullptr));
    extras.returning = &returning;
  }
  ASSIGN_OR_RETURN(ChangePlan change, row.Finish(extras));
  change.inserts = does(Action::kInsert);
  change.deletes = does(Action::kDelete);
  change.target = target_.plan->As<plan::Scan>()->source->name;
  if (taken != nullptr) change.clause = taken->As<expr::Column>()->id;
  for (int i = 0; i < schema().num_fields(); ++i) {
    if (is_updated[i]) change.updated.push_back(i);
  }
  return change;
}

// `action_name` is null unless the statement is a MERGE.
Result<Relation> ChangeBinder::BindReturning(NewRow* row, const ExprPtr& action_name) {
  std::vector<SQLField> names = row->columns();
  syntax::Select list = common_.returning;
  if (action_name != nullptr && !names.empty()) {
    names.push_back(SQLField(arrow::field("merge_action", arrow::utf8()))
                        .WithReach({names[0].reach().relation}));
    row->Append({names.back(), action_name});
    // It has no qualifier, so a star that has the target's leaves it out.
    for (syntax::NodePtr& item : list.items) {
      const auto* written = item->As<syntax::Star>();
      if (written == nullptr || !written->qualifier.empty()) continue;
      syntax::Star star = *written;
      star.qualifier = {{names[0].qualifier()->table}};
      item = syntax::Make(std::move(star), item->args, item->span);
    }
  }
  // Only the expressions are wanted. Over the real plan, advice would point into the source.
  const Relation changed = Relation::Of(PlanNode::Make(plan::Values{std::move(names)}));
  ASSIGN_OR_RETURN(Relation selected, planner_.PlanReturning(changed, list));
  if (selected.plan->Is<plan::Project>() && selected.plan->input(0) == changed.plan)
    return selected;
  return Error(ErrorCode::kInvalidQuery,
               "RETURNING cannot have an aggregate, a window function or UNNEST")
      .At({list.item_spans.front().begin, list.item_spans.back().end})
      .ToStatus();
}

}  // namespace bowstring
