// Parses a JSON document once, however many paths are read from it.
//
//   Project j ->> 'b', j -> 'c' ->> 'd'        Project s.1, s.2
//     Filter j ->> 'a' = 'x' AND n > 0    =>     Filter s.0 = 'x'
//       Scan                                       Project *, "json queries"(j, ...) AS s
//                                                    Filter n > 0
//                                                      Scan
//
// The shared call never fails. It is NULL for text that is not JSON, and `s.0` above is short for
// CASE WHEN s IS NULL THEN j ->> 'a' ELSE s.0 END, so just the rows that reach the original call
// raise its error. Where no filter reads the document, the shared call stays in the expressions,
// and the evaluator computes it once.
#include <algorithm>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "common/collections.h"
#include "functions/json/queries.h"
#include "optimizer/rules.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

FunctionId JsonCallId(const ExprPtr& e) {
  const auto* call = e->As<expr::Call>();
  const FunctionId id = call != nullptr ? call->function->id : FunctionId::kOther;
  const bool is_json = id == FunctionId::kJsonExtract || id == FunctionId::kJsonQuery;
  return is_json && (e->args().size() == 1 || LiteralOf(e->arg(1))) ? id : FunctionId::kOther;
}

// The document at the start of a chain such as j -> 'a' ->> 'b'.
const ExprPtr& DocumentOf(const ExprPtr& call) {
  const ExprPtr* document = &call->arg(0);
  while (JsonCallId(*document) == FunctionId::kJsonExtract) document = &(*document)->arg(0);
  return *document;
}

ExprPtr NumberedStruct(const std::vector<ExprPtr>& fields) {
  std::vector<std::string> names;
  for (size_t i = 0; i < fields.size(); ++i) names.push_back(std::to_string(i));
  return MakeStructOf(names, fields);
}

// The call as json::kSharedQueries takes it.
ExprPtr DescribeJsonCall(const ExprPtr& call) {
  std::vector<ExprPtr> parts;
  const ExprPtr& document = DocumentOf(call);
  for (ExprPtr link = call; link != document; link = link->arg(0))
    parts.push_back(link->args().size() > 1 ? link->arg(1) : MakeLiteral(Value::String("$")));
  // A subscript has the name list_extract.
  const bool gives_json = call->type().id() == TypeId::kJson ||
                          call->type() == LogicalType::List(LogicalType(TypeId::kJson));
  parts.push_back(MakeLiteral(
      Value::String(gives_json ? "json_extract" : call->As<expr::Call>()->function->name)));
  std::ranges::reverse(parts);
  return NumberedStruct(parts);
}

// Reading it for more rows costs nothing, and raises no error.
bool IsStoredValue(const ExprPtr& e) {
  return e->Is<expr::Column>() || (e->Is<expr::GetField>() && IsStoredValue(e->arg(0)));
}

// Whether it cannot fail at all, not even by overflow.
bool NeedsNoGuard(const ExprPtr& term) {
  bool computes = false;
  VisitExpr(term, [&](const ExprPtr& e) {
    const auto* call = e->As<expr::Call>();
    computes |= e->Is<expr::Cast>() || (call != nullptr && call->function->id != FunctionId::kLike);
    return !computes;
  });
  return !computes && !term->can_fail();
}

bool HasJsonCall(const ExprPtr& term) {
  bool found = false;
  VisitExpr(term,
            [&](const ExprPtr& e) { return !(found |= JsonCallId(e) != FunctionId::kOther); });
  return found;
}

// The JSON calls of some expressions, by document.
class JsonCalls {
 public:
  // The expressions that follow are computed apart from those before.
  void BeginEvaluator() { seen_.clear(); }

  // With `only_known`, it takes no new documents.
  void Collect(const ExprPtr& root, bool only_known = false) {
    // Rebuilding a volatile expression would make two calls of one that is used twice.
    if (root->is_volatile()) return;
    VisitExpr(root, [&](const ExprPtr& e) {
      if (JsonCallId(e) == FunctionId::kOther) return true;
      const ExprPtr& source = DocumentOf(e);
      if ((only_known && !positions_.contains(source)) || !seen_.insert(e).second) return false;
      const auto [position, is_new] = positions_.emplace(source, documents_.size());
      if (is_new) documents_.push_back({source});
      Document& document = documents_[position->second];
      if (fields_.emplace(e, document.calls.size()).second) document.calls.push_back(e);
      document.parses += e->arg(0) == source ? 1 : 2;
      return false;
    });
  }

  // Leaves alone the documents that `other` has shared.
  void Forget(const JsonCalls& other) {
    for (const Document& document : other.documents_) {
      const auto own = positions_.find(document.source);
      if (document.shared != nullptr && own != positions_.end()) documents_[own->second].parses = 0;
    }
  }

  // Shares what is parsed more than once. With `columns`, only stored values, as new columns.
  void Share(std::vector<Computed>* columns = nullptr) {
    for (Document& document : documents_) {
      if (document.parses < 2 || (columns != nullptr && !IsStoredValue(document.source))) continue;
      const ExprPtr calls = NumberedStruct(Map(document.calls, DescribeJsonCall));
      Result<ExprPtr> shared = MakeCall(json::kSharedQueries, {document.source, calls}, {});
      if (!shared.ok()) throw Failure(shared.status());
      document.shared =
          columns != nullptr ? MakeColumn(columns->emplace_back(Compute(*shared)).field) : *shared;
    }
  }

  ExprPtr Replace(const ExprPtr& e) const {
    if (fields_.empty() || e->args().empty() || e->is_volatile()) return e;
    CheckStackDepth();
    if (const auto field = fields_.find(e); field != fields_.end()) {
      const ExprPtr& shared = documents_[positions_.at(DocumentOf(e))].shared;
      if (shared == nullptr) return e;
      return BoundExpr::Make(expr::Case{},
                             {MakeIsNull(shared), e, MakeFieldAccess(shared, field->second)},
                             e->type(), e->span());
    }
    std::vector<ExprPtr> args = Map(e->args(), [&](const ExprPtr& arg) { return Replace(arg); });
    return args == e->args() ? e : e->WithArgs(std::move(args));
  }

 private:
  struct Document {
    ExprPtr source;
    std::vector<ExprPtr> calls{};
    size_t parses = 0;
    ExprPtr shared{};
  };

  std::vector<Document> documents_;
  std::unordered_map<ExprPtr, size_t, ExprHash, ExprEqual> positions_;
  // Of each call, its position among its document's.
  std::unordered_map<ExprPtr, int, ExprHash, ExprEqual> fields_;
  std::unordered_set<ExprPtr, ExprHash, ExprEqual> seen_;
};

ExprPtr ShareJsonInTerm(const ExprPtr& term) {
  JsonCalls calls;
  calls.Collect(term);
  calls.Share();
  return calls.Replace(term);
}

// Each term of a filter is computed by itself, so what they share has to be a column. `above` is
// null, or a node that reads the filter. Gives the filter's rows, with any new columns.
PlanPtr ShareJsonInFilter(const PlanPtr& filter, const PlanPtr& above, JsonCalls* calls) {
  const std::vector<ExprPtr> terms = Conjuncts(filter->As<plan::Filter>()->predicate);
  for (const ExprPtr& term : terms) {
    calls->Collect(term);
    calls->BeginEvaluator();
  }
  if (above != nullptr) ForEachExpr(*above, [&](const ExprPtr& e) { calls->Collect(e, true); });
  std::vector<ExprPtr> before, after;
  for (const ExprPtr& term : terms) (NeedsNoGuard(term) ? before : after).push_back(term);
  // Another term may rule out so many rows that parsing all of them once is the slower way.
  std::vector<Computed> columns;
  if (std::ranges::all_of(after, HasJsonCall)) calls->Share(&columns);
  if (columns.empty()) {
    const std::vector<ExprPtr> each = Map(terms, ShareJsonInTerm);
    return each == terms ? filter : MakeFilter(filter->input(0), each);
  }
  for (ExprPtr& term : after) term = calls->Replace(term);
  return MakeFilter(AppendColumns(MakeFilter(filter->input(0), before), columns), after);
}

}  // namespace

// Parents come first, so that a filter shares with the node above it.
PlanPtr ShareJsonParsing(const PlanPtr& root) {
  CheckStackDepth();
  JsonCalls in_filter;
  if (root->Is<plan::Filter>()) {
    return KeepColumns(ShareJsonInFilter(MapInputs(root, ShareJsonParsing), nullptr, &in_filter),
                       root->schema().fields());
  }
  // These two do not pass on their input's columns, so it may get more.
  const bool hides_input = root->Is<plan::Project>() || root->Is<plan::Aggregate>();
  PlanPtr node = MapInputs(root, [&](const PlanPtr& input) {
    if (!hides_input || !input->Is<plan::Filter>()) return ShareJsonParsing(input);
    return ShareJsonInFilter(MapInputs(input, ShareJsonParsing), root, &in_filter);
  });
  if (!hides_input && !node->Is<plan::Sort>() && !node->Is<plan::Window>() &&
      !node->Is<plan::Unnest>())
    return node;
  JsonCalls own;
  ForEachExpr(*node, [&](const ExprPtr& e) { own.Collect(e); });
  own.Forget(in_filter);
  own.Share();
  return MapExprs(node, [&](const ExprPtr& e) { return in_filter.Replace(own.Replace(e)); });
}

}  // namespace bowstring
