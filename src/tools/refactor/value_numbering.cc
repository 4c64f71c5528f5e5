#include "tools/refactor/value_numbering.h"

#include <utility>

#include <arrow/type.h>

#include "catalog/sources.h"
#include "common/collections.h"
#include "plan/plan_util.h"
#include "runtime/recursion.h"
#include "tools/analysis/view_cache.h"
#include "tools/refactor/operations.h"

namespace bowstring {
namespace {

std::string FoldedName(const Qualifier& table) {
  return FoldCase(JoinNameParts(std::vector{table.catalog, table.schema, table.table}));
}

}  // namespace

Number NumberTable::Of(std::string operation, const std::vector<Number>& operands) {
  // The count comes last, so that no two keys run into each other.
  for (const Number operand : operands) operation.append(" ").append(std::to_string(operand));
  operation.append(" ").append(std::to_string(operands.size()));
  return numbers_.try_emplace(std::move(operation), numbers_.size()).first->second;
}

void ProjectVersion::NoteTableRenamed(const Qualifier& from, const Qualifier& to) {
  tables_[FoldedName(to)] = OriginalName(from);
}

void ProjectVersion::NoteColumnRenamed(const Qualifier& table, const std::string& from,
                                       const std::string& to) {
  columns_[{OriginalName(table), to}] = from;
}

std::string ProjectVersion::OriginalName(const Qualifier& table) const {
  std::string name = FoldedName(table);
  const auto renamed = tables_.find(name);
  return renamed != tables_.end() ? renamed->second : name;
}

std::string ProjectVersion::OriginalName(const Qualifier& table, const std::string& column) const {
  const auto renamed = columns_.find({OriginalName(table), column});
  return renamed != columns_.end() ? renamed->second : column;
}

Number ValueNumbering::RowsOf(const PlanPtr& node) {
  CheckStackDepth();
  return std::visit([&](const auto& payload) { return Rows(payload, *node); }, node->payload());
}

Number ValueNumbering::ValueOf(const SQLField& column) { return ValueOf(MakeColumn(column)); }

Number ValueNumbering::ValueOf(const ExprPtr& e) {
  CheckStackDepth();
  if (const auto* column = e->As<expr::Column>()) {
    const auto found = columns_.find(column->id);
    return found != columns_.end() ? found->second : Of("a column that is in no plan");
  }
  const auto* field = e->As<expr::GetField>();
  if (field != nullptr && e->arg(0)->Is<expr::MakeStruct>())
    return ValueOf(e->arg(0)->arg(field->index));
  Numbers operands = Map(e->args(), [&](const ExprPtr& arg) { return ValueOf(arg); });
  if (const auto* subquery = e->As<expr::Subquery>()) operands.push_back(SubqueryOf(*subquery));
  if (const auto* call = e->As<expr::Call>(); call != nullptr && call->function->is_volatile)
    operands.push_back(volatile_calls_.try_emplace(e, volatile_calls_.size()).first->second);
  // The binder has folded any cast of a constant that works.
  if (e->Is<expr::Cast>() && LiteralOf(e->arg(0)) != nullptr) failing_casts_.push_back(e);
  std::string operation = OperationOf(*e);
  return operation.empty() ? operands[0] : Of(std::move(operation), operands);
}

Number ValueNumbering::SubqueryOf(const expr::Subquery& subquery) {
  ++depth_;
  const size_t outer_scans = std::exchange(scans_, 0);
  Numbers parts = {RowsOf(subquery.plan)};
  if (subquery.kind != SubqueryKind::kExists) Extend(&parts, ColumnsOf(subquery.plan));
  scans_ = outer_scans;
  --depth_;
  return Of("query", parts);
}

ValueNumbering::Numbers ValueNumbering::ColumnsOf(const PlanPtr& node) {
  return Map(node->schema().fields(), [&](const SQLField& column) { return ValueOf(column); });
}

// For values that depend on which other rows there are.
void ValueNumbering::Define(const std::vector<Computed>& columns, Number rows) {
  for (const Computed& column : columns)
    columns_[column.field.id()] = Of("over", {rows, ValueOf(column.expr)});
}

const ValueNumbering::Numbers& ValueNumbering::NumbersOfView(const plan::Scan& scan) {
  const auto known = version_.views_.find(scan.table);
  if (known != version_.views_.end()) return known->second;
  const Relation& definition = ViewStandIn::Of(scan)->definition();
  ValueNumbering own(&version_);
  Numbers numbers = {own.RowsOf(definition.plan)};
  for (const SQLField& column : definition.names.fields()) numbers.push_back(own.ValueOf(column));
  return version_.views_.emplace(scan.table, std::move(numbers)).first->second;
}

Number ValueNumbering::Rows(const plan::Scan& scan, const PlanNode& /*node*/) {
  const TableSource& source = *scan.source;
  const Numbers* view = ViewStandIn::Of(scan) != nullptr ? &NumbersOfView(scan) : nullptr;
  const std::string name = Concat("table ", version_.OriginalName(source.name),
                                  source.files ? PathsText(*source.files) : "",
                                  JoinTexts(Map(source.arguments, LiteralText)));
  const Number rows = Of("read", {NextScan(), view != nullptr ? view->front() : Of(name)});
  for (size_t i = 0; i < scan.fields.size(); ++i) {
    const int column = scan.columns[i].column;
    const std::string& own =
        i < file_columns_.size() ? file_columns_[i] : scan.table->schema()->field(column)->name();
    const Number value = view != nullptr ? (*view)[column + 1]
                                         : Of("column " + version_.OriginalName(source.name, own));
    columns_[scan.fields[i].id()] = Of("over", {rows, value});
  }
  return rows;
}

Number ValueNumbering::Rows(const plan::Values& values, const PlanNode& /*node*/) {
  const Number rows = Of(Concat("values ", values.rows.size()), {NextScan()});
  for (size_t i = 0; i < values.fields.size(); ++i) {
    Numbers cells = Map(values.rows, [&](const auto& row) { return ValueOf(row[i]); });
    cells.push_back(rows);
    columns_[values.fields[i].id()] = Of("cells", cells);
  }
  return rows;
}

Number ValueNumbering::Rows(const plan::Filter& filter, const PlanNode& node) {
  return Of("filter", {RowsOf(node.input(0)), ValueOf(filter.predicate)});
}

Number ValueNumbering::Rows(const plan::Project& project, const PlanNode& node) {
  const Number rows = RowsOf(node.input(0));
  for (const Computed& column : project.columns) columns_[column.field.id()] = ValueOf(column.expr);
  return rows;
}

Number ValueNumbering::Rows(const plan::Alias& /*alias*/, const PlanNode& node) {
  return RowsOf(node.input(0));
}

Number ValueNumbering::Rows(const plan::Join& join, const PlanNode& node) {
  Numbers parts = {RowsOf(node.input(0)), RowsOf(node.input(1))};
  for (const ExprPtr& term : JoinTerms(join)) {
    const Value* constant = LiteralOf(term);
    if (constant == nullptr || !constant->IsIdenticalTo(Value::Boolean(true)))
      parts.push_back(ValueOf(term));
  }
  const Number test = join.mark_test != nullptr ? ValueOf(join.mark_test) : Of("no test");
  const Number rows = Of("join", {Of(Concat("kind ", static_cast<int>(join.kind)), parts), test});
  // A constant on the side that is padded with NULLs is a constant no more.
  for (const size_t side : {0, 1}) {
    if (side == 0 ? !join.pads_left() : !join.pads_right()) continue;
    for (const SQLField& column : node.input(side)->schema().fields())
      columns_[column.id()] = Of("padded", {rows, ValueOf(column)});
  }
  if (join.mark) columns_[join.mark->id()] = Of("mark", {rows});
  return rows;
}

Number ValueNumbering::Rows(const plan::Aggregate& aggregate, const PlanNode& node) {
  Numbers parts = {RowsOf(node.input(0))};
  for (const Computed& group : aggregate.groups) parts.push_back(ValueOf(group.expr));
  for (const std::vector<size_t>& set : aggregate.grouping_sets) parts.push_back(Of("set", set));
  const Number rows = Of("group", parts);
  for (size_t i = 0; i < aggregate.groups.size(); ++i)
    columns_[aggregate.groups[i].field.id()] = Of("over", {rows, parts[i + 1]});
  Define(aggregate.aggregates, rows);
  if (aggregate.set_index) columns_[aggregate.set_index->id()] = Of("set index", {rows});
  return rows;
}

Number ValueNumbering::Rows(const plan::Distinct& /*distinct*/, const PlanNode& node) {
  return Of("distinct", {RowsOf(node.input(0)), Of("columns", ColumnsOf(node.input(0)))});
}

Number ValueNumbering::Rows(const plan::Window& window, const PlanNode& node) {
  const Number rows = RowsOf(node.input(0));
  Define(window.calls, rows);
  return rows;
}

Number ValueNumbering::Rows(const plan::Sort& sort, const PlanNode& node) {
  Numbers parts = {RowsOf(node.input(0))};
  for (const OrderKey& key : sort.keys)
    parts.push_back(Of("key " + OrderingOf(key.expr->type(), key.order), {ValueOf(key.expr)}));
  return Of(Concat("sort ", sort.limit.value_or(-1)), parts);
}

Number ValueNumbering::Rows(const plan::Limit& limit, const PlanNode& node) {
  return Of(Concat("limit ", limit.count.value_or(-1), " ", limit.offset), {RowsOf(node.input(0))});
}

Number ValueNumbering::Rows(const plan::SetOperation& operation, const PlanNode& node) {
  Numbers parts;
  std::vector<Numbers> columns(operation.fields.size());
  for (const PlanPtr& input : node.inputs()) {
    parts.push_back(RowsOf(input));
    const Numbers own = ColumnsOf(input);
    for (size_t i = 0; i < columns.size(); ++i) columns[i].push_back(own[i]);
    // All but UNION ALL compare whole rows.
    if (operation.op != SetOperator::kUnion || !operation.all) Extend(&parts, own);
  }
  const Number rows = Of(Concat("combine ", static_cast<int>(operation.op), operation.all), parts);
  for (size_t i = 0; i < columns.size(); ++i)
    columns_[operation.fields[i].id()] = Of("over", {rows, Of("either", columns[i])});
  return rows;
}

Number ValueNumbering::Rows(const plan::Unnest& unnest, const PlanNode& node) {
  Numbers parts = {RowsOf(node.input(0))};
  for (const Computed& list : unnest.lists) parts.push_back(ValueOf(list.expr));
  const Number rows = Of("unnest", parts);
  for (size_t i = 0; i < unnest.lists.size(); ++i)
    columns_[unnest.lists[i].field.id()] = Of("over", {rows, parts[i + 1]});
  if (unnest.ordinality) columns_[unnest.ordinality->id()] = Of("ordinality", {rows});
  return rows;
}

Number ValueNumbering::Rows(const plan::With& with, const PlanNode& node) {
  ctes_[with.id] = RowsOf(node.input(0));
  return RowsOf(node.input(1));
}

// The step reads the round before, whose columns are known by those that start the recursion.
Number ValueNumbering::Rows(const plan::RecursiveCte& cte, const PlanNode& node) {
  const Number start = ctes_[cte.id] = Of("round", {RowsOf(node.input(0))});
  Numbers parts = ColumnsOf(node.input(0));
  const auto define = [&](Number rows) {
    for (size_t i = 0; i < cte.fields.size(); ++i)
      columns_[cte.fields[i].id()] = Of(Concat("position ", i), {rows});
  };
  define(start);
  Extend(&parts, Numbers{start, RowsOf(node.input(1))});
  Extend(&parts, ColumnsOf(node.input(1)));
  const Number rows = Of(Concat("recursion ", cte.all), parts);
  define(rows);
  return rows;
}

Number ValueNumbering::Rows(const plan::CteScan& scan, const PlanNode& /*node*/) {
  const Number rows = Of("read", {NextScan(), ctes_[scan.id]});
  for (size_t i = 0; i < scan.fields.size(); ++i)
    columns_[scan.fields[i].id()] = Of("over", {rows, columns_[scan.sources[i]]});
  return rows;
}

}  // namespace bowstring
