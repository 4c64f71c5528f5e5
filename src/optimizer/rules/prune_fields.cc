// Tells each scan which parts of its nested columns the query uses, so that it may leave the others
// NULL. No type changes, so this reaches where a column path cannot: into lists and maps, and
// through unions and CTEs.
//
//   Project item#2.price                   Project item#2.price
//     Unnest o.items#1 AS item#2     =>      Unnest o.items#1 AS item#2
//       Scan o [o.items#1]                     Scan o [o.items#1[{price}]]
//
// What is used of a value follows from what is used of the expressions around it. An expression
// that is not known here uses its arguments whole, so the NULLs meet only code that moves them. The
// rule runs last, as another rule might add a use.
#include <unordered_map>

#include "optimizer/rules.h"
#include "plan/lambda.h"
#include "plan/table.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

bool HasParts(const LogicalType& type) {
  return type.physical() == PhysicalType::kStruct || type.physical() == PhysicalType::kList;
}

bool ScansParts(const PlanPtr& node) {
  const auto* scan = node->As<plan::Scan>();
  return scan != nullptr && scan->table->reads_fields() &&
         std::ranges::any_of(scan->fields, HasParts, &SQLField::logical_type);
}

// What is used of a list's elements, or at least their shape.
UsedParts OfElements(const UsedParts& list) {
  const UsedParts* elements = list.Find(0);
  return elements != nullptr ? *elements : UsedParts::Shape();
}

// What a built-in function uses of its first argument, a list or a map, for `used` of its result.
UsedParts UsedByListFunction(std::string_view name, const BoundExpr& call, const UsedParts& used) {
  const auto in_list = [](UsedParts elements) { return UsedParts::Only(0, std::move(elements)); };
  if (name == "length" || name == "array_length") return UsedParts::Shape();
  if (call.arg(0)->type().id() == TypeId::kMap) {
    if (name == "map_keys") return in_list(UsedParts::Only(0, {}));
    if (name == "map_values") return in_list(UsedParts::Only(1, OfElements(used)));
    if (name != "map_extract_value" && name != "list_extract") return {};
    UsedParts entries = UsedParts::Only(1, used);
    entries.Add(UsedParts::Only(0, {}));
    return in_list(std::move(entries));
  }
  if (name == "list_extract" || name == "element_at" || name == "flatten") return in_list(used);
  return name == "list_slice" || name == "list_reverse" ? used : UsedParts();
}

class FieldPruner {
 public:
  PlanPtr Prune(const PlanPtr& root) {
    UseAll(root->schema());
    Visit(root);
    return RewritePlan(root, [&](const PlanPtr& node) {
      if (!ScansParts(node)) return node;
      plan::Scan scan = *node->As<plan::Scan>();
      for (size_t i = 0; i < scan.fields.size(); ++i) {
        if (HasParts(scan.fields[i].logical_type())) scan.columns[i].used = UsedOf(scan.fields[i]);
      }
      return PlanNode::Make(std::move(scan));
    });
  }

 private:
  UsedParts UsedOf(const SQLField& field) const {
    const auto found = used_.find(field.id());
    return found != used_.end() ? found->second : UsedParts::Shape();
  }

  // Of the list whose elements the column has.
  UsedParts UsedOfList(const SQLField& element) const {
    return used_.contains(element.id()) ? UsedParts::Only(0, UsedOf(element)) : UsedParts::Shape();
  }

  void Use(ColumnId id, const UsedParts& used) {
    used_.try_emplace(id, UsedParts::Shape()).first->second.Add(used);
  }

  void UseAll(const SQLSchema& schema) {
    for (const SQLField& field : schema.fields()) Use(field.id(), {});
  }

  void UseInLambda(const BoundExpr& e, bool filters, const UsedParts& used) {
    const OpenLambda lambda = Open(e);
    Use(lambda.body, filters ? UsedParts() : OfElements(used));
    UsedParts list = UsedOfList(lambda.parameters[0]);
    if (filters) list.Add(used);
    Use(e.arg(0), list);
  }

  static UsedParts UsedOfFirstArg(const BoundExpr& e, const UsedParts& used) {
    const LogicalType& type = e.arg(0)->type();
    if (const auto* access = e.As<expr::GetField>()) return UsedParts::Only(access->index, used);
    if (e.Is<expr::IsNull>()) return UsedParts::Shape();
    if (const auto* call = e.As<expr::Aggregate>()) {
      const bool counts = call->function->id == FunctionId::kCount && !call->distinct &&
                          call->function->argument_types.size() == 1;
      return counts ? UsedParts::Shape() : UsedParts();
    }
    if (type.physical() != PhysicalType::kList) return {};
    // From a list of a fixed size to a plain one.
    if (e.Is<expr::Cast>() && e.type() == LogicalType::List(type.element())) return used;
    const auto* call = e.As<expr::Call>();
    if (call == nullptr || call->function->is_user_defined()) return {};
    return UsedByListFunction(call->function->name, e, used);
  }

  void Use(const ExprPtr& e, const UsedParts& used) {
    CheckStackDepth();
    if (const auto* column = e->As<expr::Column>()) return Use(column->id, used);
    const auto* lambda = e->As<expr::Lambda>();
    if (lambda != nullptr && lambda->kind != expr::Lambda::Kind::kReduce)
      return UseInLambda(*e, lambda->kind == expr::Lambda::Kind::kFilter, used);
    for (size_t i = 0; i < e->args().size(); ++i) {
      if (e->Is<expr::Coalesce>() || e->Is<expr::Case>()) {
        Use(e->arg(i), HasParts(e->arg(i)->type()) ? used : UsedParts());
      } else {
        Use(e->arg(i), i == 0 ? UsedOfFirstArg(*e, used) : UsedParts());
      }
    }
  }

  // A node's users are visited before it, and ids are unique, so one map serves the whole plan.
  void Visit(const PlanPtr& node) {
    CheckStackDepth();
    if (const auto* project = node->As<plan::Project>()) {
      for (const Computed& column : project->columns) Use(column.expr, UsedOf(column.field));
    } else if (const auto* unnest = node->As<plan::Unnest>()) {
      for (const Computed& list : unnest->lists) Use(list.expr, UsedOfList(list.field));
    } else if (const auto* scan = node->As<plan::CteScan>()) {
      for (size_t i = 0; i < scan->fields.size(); ++i)
        Use(scan->sources[i], UsedOf(scan->fields[i]));
    } else if (const auto* operation = node->As<plan::SetOperation>()) {
      for (const PlanPtr& input : node->inputs()) {
        for (int i = 0; i < input->schema().num_fields(); ++i)
          Use(input->schema().field(i).id(), UsedOf(operation->fields[i]));
      }
    } else if (node->Is<plan::RecursiveCte>()) {
      for (const PlanPtr& input : node->inputs()) UseAll(input->schema());
    } else {
      ForEachExpr(*node, [&](const ExprPtr& e) { Use(e, {}); });
    }
    // The body of a With comes after the definition that it uses.
    for (size_t i = node->inputs().size(); i-- > 0;) Visit(node->input(i));
  }

  std::unordered_map<ColumnId, UsedParts> used_;
};

}  // namespace

PlanPtr PruneFields(const PlanPtr& root) {
  bool scans_parts = false;
  VisitPlan(root, [&](const PlanPtr& node) { scans_parts = scans_parts || ScansParts(node); });
  return scans_parts ? FieldPruner().Prune(root) : root;
}

}  // namespace bowstring
