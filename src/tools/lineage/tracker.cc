#include "tools/lineage/tracker.h"

#include <arrow/type.h>

#include "common/collections.h"
#include "plan/plan_util.h"
#include "statements/lineage.h"
#include "tools/lineage/source_finder.h"

namespace bowstring::lineage {
namespace {

// All that have its expressions.
std::vector<PlanPtr> PlansOf(const AnalyzedStatement& statement) {
  std::vector<PlanPtr> plans;
  const auto& bound = statement.prepared ? statement.prepared : statement.bound;
  if (const auto* change = bound ? std::get_if<BoundChange>(&*bound) : nullptr)
    plans.push_back(change->change.rows.plan);
  if (const Relation* result = statement.result(); result && statement.trace.definitions.empty())
    plans.push_back(result->plan);
  for (const Relation& definition : statement.trace.definitions) plans.push_back(definition.plan);
  return plans;
}

void ForEachScan(const AnalyzedStatement& statement,
                 const std::function<void(const plan::Scan&)>& visit) {
  for (const PlanPtr& plan : PlansOf(statement)) {
    VisitEverything(plan, [&](const PlanNode& node) {
      const auto* scan = node.As<plan::Scan>();
      if (scan != nullptr && !scan->fields.empty()) visit(*scan);
    });
  }
}

}  // namespace

Tracker::Tracker(const Session& session, bool answers_for_statements)
    : scans_(session, &datasets_),
      effects_(&datasets_, &scans_),
      answers_for_statements_(answers_for_statements) {}

Status Tracker::Add(const SourceFile& file, const AnalyzedStatement& statement) {
  return Guarded([&] {
    if (answers_for_statements_) RememberScans(statement);
    effects_.Apply(file, statement);
    return Status::OK();
  });
}

void Tracker::RememberScans(const AnalyzedStatement& statement) {
  ForEachScan(statement, [&](const plan::Scan& scan) {
    if (!scan.source->cached_from.empty()) return;
    const std::optional<SourceNames> names = NameSource(scans_.session().catalog(), scan);
    if (names) remembered_[scan.fields[0].id()] = scans_.Resolve(scan, names->table);
  });
}

Status Tracker::Finish(Analyzer* analyzer) {
  return Guarded([&]() -> Status {
    for (const Id dataset : effects_.late_bound()) {
      if (datasets_[dataset].is_dropped) continue;
      ASSIGN_OR_RETURN(const Name name, ParseName(datasets_[dataset].name));
      const Result<Relation> rows = analyzer->Open(name);
      const ErrorCode code = Diagnostic::From(rows.status()).code;
      if (code == ErrorCode::kCancelled || code == ErrorCode::kTimeout) return rows.status();
      if (rows.ok()) {
        effects_.Reopen(dataset, *rows);
      } else {
        datasets_.Drop(dataset);
      }
    }
    return Status::OK();
  });
}

Result<std::vector<SourceColumn>> Tracker::SourcesOf(const AnalyzedStatement& statement,
                                                     const ExprPtr& value) {
  return Guarded([&]() -> Result<std::vector<SourceColumn>> {
    PlanReader reader(&scans_);
    ForEachScan(statement, [&](const plan::Scan& scan) {
      const auto found = remembered_.find(scan.fields[0].id());
      if (found != remembered_.end()) reader.Assume(scan, found->second);
    });
    for (const PlanPtr& plan : PlansOf(statement)) reader.Trace(plan);
    std::vector<Input> inputs = reader.InputsOf(value);
    std::erase_if(inputs, [](Input input) { return (input.kinds & kDirectInfluences) == 0; });
    return SourceFinder(graph(), false).SourcesOf(Map(inputs, std::mem_fn(&Input::node)));
  });
}

std::vector<SourceColumn> Tracker::SourcesOf(const Qualifier& table,
                                             const std::string& column) const {
  const Id dataset = datasets_.Find(NameOfTable(table));
  const Id found = dataset != kNone ? datasets_.FindColumn(dataset, column, 0) : kNone;
  if (found == kNone) return {{NameOfTable(table), column}};
  return SourceFinder(graph(), false).SourcesOf({datasets_[dataset].columns[found].node});
}

}  // namespace bowstring::lineage
