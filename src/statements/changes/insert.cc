// Binding INSERT and COPY FROM.
#include <algorithm>
#include <memory>
#include <utility>

#include <arrow/type.h>

#include "binder/advice/select_list.h"
#include "common/collections.h"
#include "statements/changes/change_binder.h"
#include "statements/column_lists.h"
#include "statements/copy.h"

namespace bowstring {

Result<BoundStatement> ChangeBinder::Bind(const ast::Insert& insert) {
  return Run(insert.table, [&] { return PlanInsert(insert); });
}

// Here and below, a plan without rows is that of a statement which only check mode could accept.
Result<BoundStatement> ChangeBinder::Bind(const ast::CopyFrom& copy) {
  return Run(copy.table, [&]() -> Result<ChangePlan> {
    if (is_unknown_) return ChangePlan();
    ASSIGN_OR_RETURN(const std::vector<int> columns, FindWritten(copy.columns));
    ASSIGN_OR_RETURN(const FileOptions options, BindFileOptions(copy.options, context_));
    const auto field_of = [&](int i) {
      const auto& field = schema().field(i);
      return arrow::field(field->name(), LogicalType::Of(field->type()).ToArrow());
    };
    const DeclaredColumns declared{Map(columns, field_of), true};
    const auto make = [&](const std::vector<std::string>& paths) {
      return MakeFileSource(paths, std::nullopt, options, context_.resolver->file_access(),
                            environment().context, declared);
    };
    ASSIGN_OR_RETURN(
        const Relation rows,
        context_.resolver->OpenPaths("", {copy.path}, make, {{}, options, declared.fields}));
    return PlanInsertion(rows, columns, std::nullopt);
  });
}

Result<ChangePlan> ChangeBinder::PlanInsert(const ast::Insert& insert) {
  if (insert.query == nullptr) return PlanInsertion(Builder::OneRow(), {}, insert.on_conflict);
  Result<std::vector<int>> listed = FindWritten(insert.columns);
  if (!listed.ok() || is_unknown_) {
    RETURN_IF_ERROR(Tolerate(listed.status()));
    // The query may have errors of its own.
    RETURN_IF_ERROR(PlanValues(*insert.query, {}));
    return ChangePlan();
  }
  Relation rows;
  if (insert.by_name) {
    ASSIGN_OR_RETURN(rows, planner_.Plan(*insert.query));
    RETURN_IF_ERROR(CheckNoRepeats(rows, ErrorCode::kDuplicateColumn));
    listed = FindWritten(ColumnNames(rows));
    RETURN_IF_ERROR(listed);
  } else {
    ASSIGN_OR_RETURN(rows, PlanValues(*insert.query, *listed));
  }
  return WithSpan(PlanInsertion(rows, *listed, insert.on_conflict), insert.query->span);
}

// In a plain VALUES, a cell may be DEFAULT, and is cast to its column's type by itself.
Result<Relation> ChangeBinder::PlanValues(const ast::Query& query,
                                          const std::vector<int>& columns) {
  const auto types =
      Map(columns, [&](int i) { return LogicalType::Of(schema().field(i)->type()); });
  if (query.As<ast::Values>() == nullptr) return planner_.PlanUnlabelled(query, nullptr, types);
  ast::Query filled = query;
  for (syntax::NodeList& row : std::get<ast::Values>(filled.body).rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (!IsDefaultKeyword(*row[i])) continue;
      const auto found = rules().defaults.find(i < columns.size() ? columns[i] : -1);
      row[i] =
          found != rules().defaults.end() ? found->second.node : syntax::Make(syntax::Literal{});
    }
  }
  return planner_.PlanUnlabelled(filled, nullptr, types);
}

Result<ChangePlan> ChangeBinder::PlanInsertion(
    const Relation& given, const std::vector<int>& columns,
    const std::optional<ast::ConflictClause>& on_conflict) {
  ASSIGN_OR_RETURN(const Relation assigned,
                   Builder(environment()).Assign(given, schema(), columns));
  const auto& cast = assigned.plan->As<plan::Project>()->columns;
  Row values(schema().num_fields());
  for (const int column : columns) values[column] = cast[column].expr;
  RETURN_IF_ERROR(FillDefaults(&values));

  std::vector<size_t> keys;
  if (on_conflict) {
    ASSIGN_OR_RETURN(keys, FindKeys(*on_conflict));
    if (on_conflict->clause.action == Action::kUpdate)
      return PlanUpsert(given.plan, values, columns, on_conflict->clause, rules().keys[keys[0]]);
  }
  ASSIGN_OR_RETURN(ChangePlan change,
                   Finish(given.plan, {{.action = Action::kInsert, .values = std::move(values)}}));
  change.skipping_keys = std::move(keys);
  return change;
}

Result<std::vector<size_t>> ChangeBinder::FindKeys(const ast::ConflictClause& conflict) const {
  ASSIGN_OR_RETURN(const std::vector<int> columns, FindTargets(schema(), conflict.columns));
  std::vector<size_t> found;
  for (size_t i = 0; i < rules().keys.size(); ++i) {
    const TableRules::Key& key = rules().keys[i];
    if (conflict.constraint && !EqualsIgnoreCase(key.name, conflict.constraint->text)) continue;
    if (conflict.columns.empty() || std::ranges::is_permutation(key.columns, columns))
      found.push_back(i);
  }
  const bool is_named = conflict.constraint || !conflict.columns.empty();
  const bool updates = conflict.clause.action == Action::kUpdate;
  if (found.empty() && (is_named || updates)) {
    return Error(ErrorCode::kInvalidQuery, "the table has no ", is_named ? "such " : "",
                 "PRIMARY KEY or UNIQUE constraint")
        .At(conflict.clause.span)
        .Hint("add one with ALTER TABLE, or use MERGE, which needs none")
        .ToStatus();
  }
  if (found.size() > 1 && updates && !is_named) {
    return Error(ErrorCode::kInvalidQuery, "the table has several keys that a row could repeat")
        .At(conflict.clause.span)
        .Hint("name one, as in ON CONFLICT (column) DO UPDATE")
        .ToStatus();
  }
  return found;
}

// A MERGE on the key, whose source is named `excluded`.
Result<ChangePlan> ChangeBinder::PlanUpsert(const PlanPtr& rows, const Row& values,
                                            const std::vector<int>& columns,
                                            const ast::ChangeClause& update,
                                            const TableRules::Key& key) {
  std::vector<SQLField> names = SQLSchema::FromArrow(schema(), {.table = "excluded"}).fields();
  // So a bare name is the target's.
  for (int i = 0; i < std::ssize(names); ++i) {
    names[i] = names[i].WithReach(
        {names[i].reach().relation, true, target_.names.field(i).reach().origin});
  }
  NewRow proposed(environment(), rules(), rows, std::move(names));
  RETURN_IF_ERROR(proposed.Write(values));
  const Row excluded = Map(proposed.columns(), [](const SQLField& own) { return MakeColumn(own); });

  Relation target = target_;
  const ExprPtr has_target = MarkSide(&target);
  const auto same_key = Map(key.columns, [&](int i) {
    return MakeComparison(CompareOp::kEqual, excluded[i], MakeColumn(target.names.field(i)));
  });
  const Relation joined{MakeJoin(plan::Join::Kind::kLeft, proposed.plan(), target.plan, same_key),
                        target.names.Concat(SQLSchema(proposed.columns()))};

  BoundClause matched{.action = Action::kUpdate, .values = Row(excluded.size())};
  if (update.values == ast::ChangeClause::Values::kWritten) {
    ASSIGN_OR_RETURN(matched, BindClause(update, joined));
  } else {
    for (const int column : columns) matched.values[column] = excluded[column];
    for (const int column : key.columns) matched.values[column] = nullptr;
  }
  matched.condition = matched.condition ? MakeAnd({has_target, matched.condition}) : has_target;
  return Finish(joined.plan, {matched, {Action::kInsert, MakeNot(has_target), excluded}});
}

}  // namespace bowstring
