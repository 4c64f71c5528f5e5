// In the VALUES of an INSERT, each cell is cast to its column's type by itself. A batch must keep
// to that: a common type for a parameter's values would turn 1 into 1.0 beside 0.5, and round a
// large integer. So there are two ways, neither of which looks for one.
//  - If the cells are just parameters, the values of each type are cast together, and the INSERT
//    reads a table of the results.
//  - Otherwise the VALUES are repeated for each set, with its values as literals.
#include "statements/batched_insert.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include <arrow/array/builder_base.h>
#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include "catalog/sources.h"
#include "common/collections.h"
#include "functions/coercion.h"
#include "plan/plan_util.h"
#include "runtime/cancellation.h"
#include "runtime/recursion.h"
#include "statements/bound_statement.h"
#include "statements/retry.h"
#include "statements/statements.h"
#include "types/arrow_type.h"
#include "vector/from_arrow.h"
#include "vector/take.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

using ValuesByName = std::map<std::string, Value>;

Status AppendInOrder(const Parameters& set, ParameterRows* rows) {
  const std::vector<std::string>& names = rows->names;
  const size_t count = set.positional.size();
  const bool is_in_order = set.named.empty() && count == names.size() &&
                           (count == 0 || names.back() == std::to_string(count));
  if (is_in_order) {
    for (const auto& value : set.positional) rows->values.push_back(value.get());
    return Status::OK();
  }
  RETURN_IF_ERROR(CheckAllUsed(set, names));
  const ScalarsByName given = ByName(set);
  for (const std::string& name : names) {
    const auto found = given.find(name);
    if (found == given.end())
      return Error(ErrorCode::kInvalidArgument, "no value was given for $", name).ToStatus();
    rows->values.push_back(found->second.get());
  }
  return Status::OK();
}

Result<ValuesByName> ValuesOfSet(const ParameterRows& sets, size_t set) {
  ValuesByName values;
  for (size_t i = 0; i < sets.names.size(); ++i) {
    const arrow::Scalar* const scalar = sets.at(set, i);
    ASSIGN_OR_RETURN(values[sets.names[i]], scalar ? ValueFromArrow(*scalar) : Value());
  }
  return values;
}

// Adds to `replaced` the number of parameters that it meets. It does not look into subqueries.
syntax::NodePtr WithLiterals(const syntax::NodePtr& node, const ValuesByName& values,
                             size_t* replaced) {
  CheckStackDepth();
  if (const auto* parameter = node->As<syntax::Parameter>()) {
    ++*replaced;
    return syntax::Make(syntax::Literal{values.at(parameter->name)}, {}, node->span);
  }
  return syntax::MapParts(node,
                          [&](const auto& part) { return WithLiterals(part, values, replaced); });
}

// The statement's VALUES for each of the first `count` sets. Null if it has parameters elsewhere.
Result<ast::QueryPtr> RepeatValues(const ast::Statement& statement, const ParameterRows& sets,
                                   size_t count) {
  const ast::Query& written = *std::get<ast::Insert>(statement.node).query;
  ast::Values all;
  for (size_t set = 0; set < count; ++set) {
    CheckCancelled();
    ASSIGN_OR_RETURN(const ValuesByName values, ValuesOfSet(sets, set));
    size_t replaced = 0;
    for (const syntax::NodeList& row : written.As<ast::Values>()->rows) {
      all.rows.push_back(
          Map(row, [&](const auto& cell) { return WithLiterals(cell, values, &replaced); }));
    }
    if (replaced != statement.parameters.size()) return nullptr;
  }
  auto query = MakeTreeNode<ast::Query>();
  query->body = std::move(all);
  query->span = written.span;
  return query;
}

ast::Statement WithRows(ast::Statement insert, ast::QueryPtr rows) {
  std::get<ast::Insert>(insert.node).query = std::move(rows);
  return insert;
}

// The columns of the INSERT's VALUES, with the types that their cells are cast to. Nothing if it
// reads anything else, which the plan tells even of a macro's subquery and of DO UPDATE.
std::optional<std::vector<SQLField>> ColumnsOfValues(const ast::Statement& insert,
                                                     const StatementContext& context) {
  const Result<BoundStatement> bound = BindStatement(insert, context);
  const auto* change = bound.ok() ? std::get_if<BoundChange>(&*bound) : nullptr;
  if (change == nullptr) return std::nullopt;
  std::vector<const plan::Values*> leaves;
  VisitEverything(change->change.rows.plan, [&](const PlanNode& node) {
    if (node.inputs().empty()) leaves.push_back(node.As<plan::Values>());
  });
  if (leaves.size() != 1 || leaves[0] == nullptr) return std::nullopt;
  return leaves[0]->fields;
}

// Some of a parameter's values, which have one type, and their places among all.
struct ValueGroup {
  std::vector<const arrow::Scalar*> values;
  std::vector<RowIndex> rows;
};

bool HasBuilder(const arrow::DataType& type) {
  return arrow::is_primitive(type) || arrow::is_base_binary_like(type.id()) ||
         arrow::is_decimal(type) || type.id() == arrow::Type::NA;
}

// A value of a type that Arrow's builders may not take is a group by itself.
std::vector<ValueGroup> GroupByType(const std::vector<const arrow::Scalar*>& values) {
  static const arrow::NullScalar kNull;
  std::vector<ValueGroup> groups;
  std::unordered_map<std::string_view, size_t> by_type;
  for (RowIndex row = 0; row < values.size(); ++row) {
    const arrow::Scalar* const value = values[row] != nullptr ? values[row] : &kNull;
    const arrow::DataType& type = *value->type;
    size_t group = groups.size();
    if (HasBuilder(type)) group = by_type.emplace(type.fingerprint(), group).first->second;
    if (group == groups.size()) groups.emplace_back();
    groups[group].values.push_back(value);
    groups[group].rows.push_back(row);
  }
  return groups;
}

Result<std::shared_ptr<arrow::Array>> ArrayOfGroup(const ValueGroup& group) {
  const arrow::Scalar& first = *group.values[0];
  if (group.values.size() == 1 || first.type->id() == arrow::Type::NA)
    return arrow::MakeArrayFromScalar(first, std::ssize(group.values));
  ASSIGN_OR_RETURN(const auto builder, arrow::MakeBuilder(first.type));
  for (const arrow::Scalar* value : group.values) RETURN_IF_ERROR(builder->AppendScalar(*value));
  return builder->Finish();
}

Result<Vector> CastEachValue(const std::vector<const arrow::Scalar*>& values, const LogicalType& to,
                             const BindContext& context) {
  std::vector<Vector> parts;
  std::vector<RowIndex> places(values.size());
  RowIndex place = 0;
  for (const ValueGroup& group : GroupByType(values)) {
    ASSIGN_OR_RETURN(const auto array, ArrayOfGroup(group));
    ASSIGN_OR_RETURN(const Vector given, ArrowReader().Read(array->data(), 0, array->length()));
    const LogicalType from = LogicalType::Of(array->type());
    if (LosesFields(from, to)) {
      return Error(ErrorCode::kTypeMismatch, "the column is ", to.name(), ", but the value is ",
                   from.name())
          .ToStatus();
    }
    ASSIGN_OR_RETURN(parts.emplace_back(), CastVector(given, from, to, context));
    for (const RowIndex row : group.rows) places[row] = place++;
  }
  return Take(Concatenate(parts), places);
}

// Where the batch ends that starts with this set. Long strings make it short.
size_t EndOfSets(const ParameterRows& sets, size_t begin) {
  constexpr size_t kMostSets = 8192;
  constexpr size_t kMostBytes = 16 << 20;
  size_t end = begin;
  for (size_t bytes = 0; end < std::min(sets.size, begin + kMostSets) && bytes < kMostBytes;
       ++end) {
    for (size_t i = 0; i < sets.names.size(); ++i) {
      const arrow::Scalar* const value = sets.at(end, i);
      if (value != nullptr && arrow::is_base_binary_like(value->type->id()))
        bytes += static_cast<const arrow::BaseBinaryScalar*>(value)->view().size();
    }
  }
  return end;
}

// `cells` are parameters.
Result<ast::QueryPtr> TableOfValues(const syntax::NodeList& cells,
                                    const std::vector<SQLField>& columns, const ParameterRows& sets,
                                    const BindContext& context) {
  const auto schema = arrow::schema(
      Map(columns, [](const SQLField& column) { return OutputField(column.field()); }));
  const ArrowWriter writer(schema);
  arrow::RecordBatchVector batches;
  for (size_t begin = 0, end = 0; begin < sets.size; begin = end) {
    CheckCancelled();
    end = EndOfSets(sets, begin);
    Batch batch{{}, end - begin};
    for (size_t i = 0; i < cells.size(); ++i) {
      const size_t name = std::ranges::find(sets.names, cells[i]->As<syntax::Parameter>()->name) -
                          sets.names.begin();
      std::vector<const arrow::Scalar*> values;
      for (size_t set = begin; set < end; ++set) values.push_back(sets.at(set, name));
      ASSIGN_OR_RETURN(
          batch.columns.emplace_back(),
          WithSpan(CastEachValue(values, columns[i].logical_type(), context), cells[i]->span));
    }
    ASSIGN_OR_RETURN(batches.emplace_back(), writer.Write(batch));
  }
  ASSIGN_OR_RETURN(const auto rows, arrow::Table::FromRecordBatches(schema, batches));
  ASSIGN_OR_RETURN(const auto table, MemoryTable::Make(rows));
  return AsSubquery({ScanOf(table, {})});
}

// Null unless the statement inserts VALUES that have no clauses.
const ast::Values* PlainValues(const ast::Statement& statement) {
  const auto* insert = std::get_if<ast::Insert>(&statement.node);
  if (insert == nullptr || insert->query == nullptr || insert->by_name) return nullptr;
  const ast::Query& query = *insert->query;
  const bool has_clauses =
      !query.ctes.empty() || !query.order_by.items.empty() || query.limit || query.offset;
  return has_clauses ? nullptr : query.As<ast::Values>();
}

}  // namespace

Result<ParameterRows> InOrder(const std::vector<Parameters>& sets,
                              const std::vector<std::string>& names) {
  ParameterRows rows{names, sets.size()};
  rows.values.reserve(sets.size() * names.size());
  for (size_t i = 0; i < sets.size(); ++i) {
    CheckCancelled();
    const Status status = AppendInOrder(sets[i], &rows);
    if (status.ok()) continue;
    Diagnostic diagnostic = Diagnostic::From(status);
    diagnostic.detail = Concat("this is for set ", i + 1, " of the values, and none has run");
    return diagnostic.ToStatus();
  }
  return rows;
}

Result<std::optional<ast::Statement>> BatchInsert(const Session& session,
                                                  const ast::Statement& statement,
                                                  const ParameterRows& sets) {
  const ast::Values* const values = PlainValues(statement);
  if (values == nullptr) return std::nullopt;
  ASSIGN_OR_RETURN(ast::QueryPtr rows, RepeatValues(statement, sets, 1));
  if (rows == nullptr) return std::nullopt;
  const Environment environment = session.MakeEnvironment();
  CatalogResolver resolver = session.MakeResolver(environment.context, *CurrentQuery::Get());
  // A failure to bind is left to the first set, which explains it better.
  const auto columns =
      ColumnsOfValues(WithRows(statement, rows), {session, environment, &resolver});
  if (!columns) return std::nullopt;

  const syntax::NodeList& cells = values->rows[0];
  const auto is_parameter = [](const syntax::NodePtr& cell) {
    return cell->As<syntax::Parameter>() != nullptr;
  };
  ASSIGN_OR_RETURN(rows, values->rows.size() == 1 && std::ranges::all_of(cells, is_parameter)
                             ? TableOfValues(cells, *columns, sets, environment.context)
                             : RepeatValues(statement, sets, sets.size));
  return WithRows(statement, std::move(rows));
}

}  // namespace bowstring
