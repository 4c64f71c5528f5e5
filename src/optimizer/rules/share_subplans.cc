// Computes once an aggregation that stands in the plan several times, such as a view that is
// joined with its own average.
//
//   Join                          With shared
//     Aggregate A        =>         Aggregate A
//     Aggregate A                   Join
//                                     CteScan shared
//                                     CteScan shared
//
// Anything else is as cheap to compute again as to keep, and gains from a join's filters.
#include <deque>
#include <ranges>

#include <arrow/type.h>

#include "common/collections.h"
#include "optimizer/rules.h"
#include "runtime/recursion.h"
#include "vector/hash.h"

namespace bowstring {
namespace {

// Whether two nodes do the same but for their expressions. A kind that is not listed never does.
bool HaveOneShape(const PlanNode& a, const PlanNode& b) {
  return a.payload().index() == b.payload().index() &&
         std::visit(Overloaded{
                        [&](const plan::Scan& scan) {
                          return scan.table == b.As<plan::Scan>()->table &&
                                 scan.columns == b.As<plan::Scan>()->columns;
                        },
                        [&](const plan::Join& join) {
                          const plan::Join& other = *b.As<plan::Join>();
                          return join.kind == other.kind && !join.mark &&
                                 std::ranges::equal(join.keys, other.keys, {},
                                                    &plan::JoinKey::nulls_equal,
                                                    &plan::JoinKey::nulls_equal);
                        },
                        [&](const plan::Aggregate& aggregate) {
                          return aggregate.grouping_sets == b.As<plan::Aggregate>()->grouping_sets;
                        },
                        [](const plan::Filter&) { return true; },
                        [](const plan::Project&) { return true; },
                        [](const plan::SetOperation&) { return true; },
                        [](const auto&) { return false; },
                    },
                    a.payload());
}

std::vector<ExprPtr> ExprsOf(const PlanNode& node) {
  std::vector<ExprPtr> expressions;
  ForEachExpr(node, [&](const ExprPtr& e) { expressions.push_back(e); });
  return expressions;
}

// `twins` collects, for each column of `b`, the column of `a` that stands in its place.
bool GiveSameRows(const PlanPtr& a, const PlanPtr& b, ColumnSubstitutes* twins) {
  CheckStackDepth();
  const auto inputs_agree = [&](const PlanPtr& x, const PlanPtr& y) {
    return GiveSameRows(x, y, twins);
  };
  const auto exprs_agree = [&](const ExprPtr& x, const ExprPtr& y) {
    return !x->is_volatile() && x->Equals(*SubstituteColumns(y, *twins));
  };
  if (a->depth() != b->depth() || a->schema().num_fields() != b->schema().num_fields() ||
      !HaveOneShape(*a, *b) || !std::ranges::equal(a->inputs(), b->inputs(), inputs_agree) ||
      !std::ranges::equal(ExprsOf(*a), ExprsOf(*b), exprs_agree))
    return false;
  for (int i = 0; i < a->schema().num_fields(); ++i)
    (*twins)[b->schema().field(i).id()] = MakeColumn(a->schema().field(i));
  return true;
}

class CommonSubplanEliminator {
 public:
  PlanPtr Share(const PlanPtr& root) {
    FindRepeats(root);
    PlanPtr shared = ReadRepeats(root);
    for (const Subplan* subplan : std::views::reverse(defined_))
      shared = PlanNode::Make(subplan->with, {subplan->definition, shared});
    return shared;
  }

 private:
  struct Subplan {
    PlanPtr first;
    plan::With with{NewCteId(), "shared"};
    PlanPtr definition;
  };

  // Equal for plans that give the same rows, so that few others are compared.
  uint64_t Fingerprint(const PlanPtr& node) {
    if (const auto found = fingerprints_.find(node); found != fingerprints_.end())
      return found->second;
    CheckStackDepth();
    const auto* scan = node->As<plan::Scan>();
    uint64_t hash =
        scan != nullptr ? std::hash<const void*>()(scan->table.get()) : node->payload().index();
    for (const PlanPtr& input : node->inputs())
      hash = HashWord(CombineHashes(hash, Fingerprint(input)));
    ForEachExpr(*node, [&](const ExprPtr& expression) {
      VisitExpr(expression, [&](const ExprPtr& e) {
        hash = CombineHashes(hash, LiteralOf(e) != nullptr ? e->hash() : e->payload().index());
        return true;
      });
    });
    return fingerprints_[node] = hash;
  }

  void FindRepeats(const PlanPtr& node) {
    CheckStackDepth();
    if (node->Is<plan::Aggregate>()) {
      std::deque<Subplan>& alike = subplans_[Fingerprint(node)];
      for (Subplan& earlier : alike) {
        ColumnSubstitutes twins;
        if (!GiveSameRows(earlier.first, node, &twins)) continue;
        repeats_[earlier.first] = repeats_[node] = &earlier;
        return;
      }
      alike.push_back({node});
    }
    for (const PlanPtr& input : node->inputs()) FindRepeats(input);
  }

  PlanPtr ReadRepeats(const PlanPtr& node) {
    const auto in_inputs = [&](const PlanPtr& parent) {
      return MapInputs(parent, [&](const PlanPtr& input) { return ReadRepeats(input); });
    };
    const auto repeat = repeats_.find(node);
    if (repeat == repeats_.end()) return in_inputs(node);
    Subplan* subplan = repeat->second;
    if (subplan->definition == nullptr) {
      subplan->definition = CopyWithNewIds(in_inputs(subplan->first));
      defined_.push_back(subplan);
    }
    const std::vector<ColumnId> sources = Map(subplan->definition->schema().fields(),
                                              [](const SQLField& field) { return field.id(); });
    return PlanNode::Make(
        plan::CteScan{subplan->with.id, subplan->with.name, sources, node->schema().fields()});
  }

  std::unordered_map<PlanPtr, uint64_t> fingerprints_;
  std::unordered_map<uint64_t, std::deque<Subplan>> subplans_;
  std::unordered_map<PlanPtr, Subplan*> repeats_;
  // Each may read the ones before it.
  std::vector<const Subplan*> defined_;
};

}  // namespace

PlanPtr ShareSubplans(const PlanPtr& root) { return CommonSubplanEliminator().Share(root); }

}  // namespace bowstring
