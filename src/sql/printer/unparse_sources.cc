// Composing what FROM and WITH hold: tables, subqueries, joins, set operations and CTEs.
#include <arrow/type.h>

#include "common/collections.h"
#include "plan/plan_util.h"
#include "plan/table_source.h"
#include "runtime/recursion.h"
#include "sql/printer/conversions.h"
#include "sql/printer/unparser.h"

namespace bowstring::printer {
namespace {

using enum QueryBlock::Stage;

BlockPtr Share(QueryBlock block) { return MakeTreeNode<QueryBlock>(std::move(block)); }

// `own` is what the source is called without an alias.
QueryBlock Read(decltype(Source::content) content, const std::string& own,
                const std::vector<SQLField>& fields, bool has_alias = false) {
  return SelectAll(
      {std::move(content), fields, has_alias ? fields[0].qualifier()->table : own, has_alias});
}

// The qualifier of all the items that have one, if they agree.
std::string SharedQualifier(const QueryBlock& block) {
  std::string shared;
  for (const Computed& item : block.items) {
    const auto& qualifier = item.field.qualifier();
    if (qualifier == nullptr) continue;
    if (!shared.empty() && shared != qualifier->table) return "";
    shared = qualifier->table;
  }
  return shared;
}

// Whether a side's FROM can be part of the join's, with its WHERE and its items after the join.
bool CanJoin(const QueryBlock& side, const ExprPtr& condition, bool is_padded,
             bool can_filter_later) {
  if (side.stage != kFrom || !side.from || side.is_ordered_or_limited()) return false;
  if (condition != nullptr) {
    if (!Definitions(side).FitInto(condition)) return false;
    // The filter may be what keeps the condition from failing.
    can_filter_later &= !condition->can_fail() && !condition->has_subquery();
  }
  const auto can_wait = [&](const ExprPtr& term) {
    return can_filter_later && !term->is_volatile();
  };
  return std::ranges::all_of(side.where, can_wait) &&
         std::ranges::all_of(side.items, [&](const Computed& item) {
           if (!is_padded) return !item.expr->is_volatile();
           return item.expr->Is<expr::Column>() && UsesAny(item.expr, side.own_columns);
         });
}

// The builder ends each branch with a Project that casts. This leaves out what it would put back.
std::vector<PlanPtr> Unconverted(const PlanNode& operation, const BindContext& context) {
  auto projects = Map(operation.inputs(), [](const PlanPtr& input) {
    const auto* project = input->As<plan::Project>();
    return project != nullptr ? *project
                              : plan::Project{Map(input->schema().fields(), PassThrough)};
  });
  for (int i = 0; i < operation.schema().num_fields(); ++i) {
    // The digits of a decimal depend on which branches the binder sees a literal in.
    if (IsDecimal(operation.schema().field(i).logical_type())) continue;
    const auto cells = Map(projects, [&](const auto& project) { return project.columns[i].expr; });
    const std::vector<ExprPtr> plain = AsCombined(cells, context);
    for (size_t branch = 0; branch < plain.size(); ++branch)
      projects[branch].columns[i].expr = plain[branch];
  }
  std::vector<PlanPtr> branches;
  for (const PlanPtr& input : operation.inputs()) {
    branches.push_back(PlanNode::Make(std::move(projects[branches.size()]),
                                      {input->Is<plan::Project>() ? input->input(0) : input}));
  }
  return branches;
}

}  // namespace

QueryBlock Unparser::Wrap(QueryBlock block, bool keeps_ctes) {
  // Deeper than this is hard to read, and in the end more than the parser takes.
  constexpr size_t kDeepest = 16;
  std::vector<const Cte*> ctes;
  if (!keeps_ctes) ctes.swap(block.ctes);
  const std::vector<SQLField> outputs = Map(block.items, std::mem_fn(&Computed::field));
  Source source{.fields = Map(outputs, [](const SQLField& f) { return f.WithId(NewColumnId()); }),
                .name = SharedQualifier(block)};
  size_t depth = block.depth + 1;
  if (depth > kDeepest && !keeps_ctes) {
    source.content =
        ctes.emplace_back(&ctes_.emplace_back(Cte{"step", outputs, Share(std::move(block))}));
    depth = 0;
  } else {
    source.content = Share(std::move(block));
  }
  QueryBlock outer = SelectAll(std::move(source));
  for (size_t i = 0; i < outputs.size(); ++i) outer.items[i].field = outputs[i];
  outer.ctes = std::move(ctes);
  outer.depth = depth;
  return outer;
}

QueryBlock Unparser::Step(const plan::Scan& scan, const PlanNode&) {
  const auto found = tables_.Find(scan);
  const auto qualifier = scan.fields.empty() ? nullptr : scan.fields[0].qualifier();
  const bool has_alias = qualifier != nullptr &&
                         qualifier->table != scan.source->view.value_or(scan.source->name).table;
  if (const auto* table = std::get_if<TableSql>(&found))
    return Read(*table, table->name.table, scan.fields, has_alias);
  QueryBlock block = Unparse(std::get<PlanPtr>(found));
  if (qualifier != nullptr) block.from->first.name = qualifier->table;
  block.from->first.is_users_alias = has_alias;
  return block;
}

QueryBlock Unparser::Step(const plan::Values& values, const PlanNode&) {
  return values.fields.empty() ? QueryBlock() : SelectAll({values, values.fields});
}

QueryBlock Unparser::Step(const plan::Alias& alias, const PlanNode& node) {
  if (alias.view && tables_.HasView(*alias.view)) {
    const TableSql view{alias.view->name, "", Map(alias.fields, std::mem_fn(&SQLField::name))};
    return Read(view, alias.name, alias.fields);
  }
  QueryBlock block = Unparse(node.input(0));
  const auto keeps_name = [](const Computed& item, const SQLField& field) {
    return item.field.name() == field.name();
  };
  const bool is_whole = IsOneWholeSource(block) &&
                        std::ranges::equal(block.items, block.from->first.fields, keeps_name);
  for (size_t i = 0; i < alias.fields.size(); ++i) block.items[i].field = alias.fields[i];
  if (alias.name.empty()) return block;
  if (!is_whole) block = Wrap(std::move(block));
  Source& source = block.from->first;
  for (size_t i = 0; i < alias.fields.size(); ++i)
    source.fields[i] = alias.fields[i].WithId(source.fields[i].id());
  source.name = alias.name;
  source.is_users_alias = true;
  return block;
}

QueryBlock Unparser::UnparseLateral(const PlanPtr& right, QueryBlock* left) {
  const Definitions before(*left);
  if (!std::ranges::all_of(OuterColumns(right),
                           [&](ColumnId id) { return before.FitIntoSubquery(id); }))
    *left = Wrap(std::move(*left));
  const PlanPtr plan = SubstituteColumns(right, Definitions(*left).all());
  QueryBlock block = Unparse(plan);
  // Its CTEs may use the left side too.
  if (!IsOneWholeSource(block) || !block.ctes.empty()) block = Wrap(std::move(block), true);
  block.from->first.outer_columns = OuterColumns(plan);
  return block;
}

QueryBlock Unparser::Step(const plan::Join& join, const PlanNode& node) {
  QueryBlock left = Unparse(node.input(0));
  if (!CanJoin(left, join.condition, join.pads_left(), !join.pads_left() && !join.lateral))
    left = Wrap(std::move(left));
  QueryBlock right = join.lateral ? UnparseLateral(node.input(1), &left) : Unparse(node.input(1));
  if (!CanJoin(right, join.condition, join.pads_right(), join.kind == plan::Join::Kind::kInner))
    right = Wrap(std::move(right));

  const size_t left_width = left.items.size();
  Extend(&left.items, right.items);
  left.from->joins.push_back({join.kind, std::move(*right.from),
                              join.condition ? Definitions(left).Into(join.condition) : nullptr});
  while (!join.outputs_right() && left.items.size() > left_width) left.items.pop_back();
  Extend(&left.ctes, right.ctes);
  Extend(&left.where, right.where);
  left.own_columns.merge(right.own_columns);
  left.depth = std::max(left.depth, right.depth);
  return left;
}

QueryBlock Unparser::Step(const plan::SetOperation& operation, const PlanNode& node) {
  QueryBlock block{.stage = kCombined,
                   .items = Map(operation.fields, PassThrough),
                   .op = operation.op,
                   .all = operation.all};
  const auto type_of = [](const Computed& item) { return item.expr->type(); };
  for (const PlanPtr& input : Unconverted(node, context_)) {
    QueryBlock branch = Unparse(input);
    const bool continues = block.branches.empty() && branch.stage == kCombined &&
                           branch.op == block.op && branch.all == block.all &&
                           !branch.is_ordered_or_limited() &&
                           std::ranges::equal(branch.items, block.items, {}, type_of, type_of);
    if (branch.stage == kCombined && !continues) ++branch.depth;
    Extend(&block.ctes, std::exchange(branch.ctes, {}));
    block.depth = std::max(block.depth, branch.depth);
    if (continues) {
      block.branches = std::move(branch.branches);
    } else {
      block.branches.push_back(Share(std::move(branch)));
    }
  }
  return block;
}

QueryBlock Unparser::Step(const plan::With& with, const PlanNode& node) {
  // The Alias on top only names the definition.
  PlanPtr query = node.input(0);
  if (query->Is<plan::Alias>() && !query->As<plan::Alias>()->view) query = query->input(0);
  QueryBlock definition = Unparse(query);
  std::vector<const Cte*> ctes = std::exchange(definition.ctes, {});
  if (!query->Is<plan::RecursiveCte>()) {
    ctes.push_back(&ctes_.emplace_back(
        Cte{with.name, node.input(0)->schema().fields(), Share(std::move(definition))}));
  }
  ctes_by_id_[with.id] = ctes.back();
  QueryBlock body = Unparse(node.input(1));
  body.ctes.insert(body.ctes.begin(), ctes.begin(), ctes.end());
  return body;
}

QueryBlock Unparser::Step(const plan::RecursiveCte& recursive, const PlanNode& node) {
  Cte& cte = ctes_.emplace_back(Cte{recursive.name, recursive.fields});
  ctes_by_id_[recursive.id] = &cte;
  QueryBlock block = Read(&cte, cte.name, cte.fields);
  QueryBlock anchor = Unparse(node.input(0));
  block.ctes = std::exchange(anchor.ctes, {});
  block.ctes.push_back(&cte);
  cte.query = Share(std::move(anchor));
  cte.step = Share(Unparse(node.input(1)));
  cte.all = recursive.all;
  return block;
}

QueryBlock Unparser::Step(const plan::CteScan& scan, const PlanNode&) {
  const auto cte = ctes_by_id_.find(scan.id);
  if (cte == ctes_by_id_.end())
    Refuse("a part of a plan", "it reads a CTE that it does not define");
  return Read(cte->second, scan.name, scan.fields);
}

}  // namespace bowstring::printer
