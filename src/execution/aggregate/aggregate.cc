// Each thread groups its rows by all keys in a table of its own. The tables are then merged, one
// part of the hashes at a time, and once for each grouping set.
#include "execution/aggregate/aggregate.h"

#include <deque>
#include <numeric>

#include "common/collections.h"
#include "eval/row_filter.h"
#include "execution/aggregate/division.h"
#include "execution/aggregate/group_table.h"
#include "execution/parallel.h"
#include "vector/hash.h"
#include "vector/select.h"
#include "vector/take.h"

namespace bowstring {
namespace {

using Rows = std::vector<RowIndex>;

using States = std::vector<std::unique_ptr<Accumulator>>;

States MakeStates(const std::vector<AggregateCall>& calls, size_t groups) {
  States states = Map(calls, [](const AggregateCall& call) { return call.kernel.make(); });
  for (const auto& state : states) state->Resize(groups);
  return states;
}

Status MergeStates(const States& source, Selection from, const States& target, Selection to) {
  for (size_t i = 0; i < source.size(); ++i)
    RETURN_IF_ERROR(target[i]->Merge(*source[i], from, to));
  return Status::OK();
}

// Groups and their partial states.
struct Groups {
  Groups(const std::vector<TypePtr>& key_types, const std::vector<AggregateCall>& calls)
      : table(key_types), states(MakeStates(calls, table.size())) {}

  Selection FindOrAdd(const Batch& keys) {
    table.FindOrAdd(keys, found.Reserve(keys.size));
    for (const auto& state : states) state->Resize(table.size());
    return found.first(keys.size);
  }

  size_t bytes() const {
    size_t bytes = table.bytes();
    for (const auto& state : states) bytes += state->bytes();
    return bytes;
  }

  GroupTable table;
  States states;
  SelectionBuffer found;
};

class Grouper : public Sink::Worker {
 public:
  Grouper(const plan::Aggregate& node, const std::vector<AggregateCall>& calls,
          const SQLSchema& input, MemoryReservation* memory)
      : groups_(Map(node.groups, [](const Computed& key) { return key.expr->type(); }), calls),
        calls_(calls),
        key_count_(node.groups.size()),
        evaluator_(SharedExpressions(node, calls), input),
        memory_(memory) {
    for (const AggregateCall& call : calls) {
      if (call.filter)
        filtered_.push_back({RowFilter(call.filter, input), Evaluator(call.inputs, input)});
    }
  }

  Status Consume(Batch batch, size_t) override {
    ASSIGN_OR_RETURN(Batch values, evaluator_.Evaluate(batch));
    const auto arguments = Map(std::span(values.columns).subspan(key_count_), Flatten);
    values.columns.resize(key_count_);
    const Selection ids = groups_.FindOrAdd(values);
    std::span<const Vector> rest = arguments;
    auto filtered = filtered_.begin();
    for (size_t i = 0; i < calls_.size(); ++i) {
      if (calls_[i].filter) {
        RETURN_IF_ERROR(UpdateFiltered(i, &*filtered++, batch, ids));
        continue;
      }
      const size_t count = calls_[i].inputs.size();
      RETURN_IF_ERROR(Update(i, std::exchange(rest, rest.subspan(count)).first(count), ids));
    }
    return memory_->Resize(&reserved_, groups_.bytes());
  }

  Groups& groups() { return groups_; }

 private:
  // The arguments of a call with FILTER are computed only for its rows.
  struct Filtered {
    RowFilter filter;
    Evaluator inputs;
  };

  static std::vector<ExprPtr> SharedExpressions(const plan::Aggregate& node,
                                                const std::vector<AggregateCall>& calls) {
    std::vector<ExprPtr> expressions =
        Map(node.groups, [](const Computed& key) { return key.expr; });
    for (const AggregateCall& call : calls) {
      if (!call.filter) Extend(&expressions, call.inputs);
    }
    return expressions;
  }

  Status Update(size_t call, std::span<const Vector> arguments, Selection ids) {
    Accumulator& state = *groups_.states[call];
    return groups_.table.size() == 1 ? state.UpdateOneGroup(arguments, ids)
                                     : state.Update(arguments, ids);
  }

  Status UpdateFiltered(size_t call, Filtered* filtered, const Batch& batch, Selection ids) {
    LazyBatch rows(batch);
    RETURN_IF_ERROR(filtered->filter.Apply(&rows));
    if (rows.size() == 0) return Status::OK();
    const bool all = rows.size() == batch.size;
    ASSIGN_OR_RETURN(const Batch arguments,
                     filtered->inputs.Evaluate(all ? batch : Take(batch, rows.rows())));
    const Rows kept = all ? Rows() : Map(rows.rows(), [&](RowIndex row) { return ids[row]; });
    return Update(call, Map(arguments.columns, Flatten), all ? ids : Selection(kept));
  }

  Groups groups_;
  const std::vector<AggregateCall>& calls_;
  size_t key_count_;
  Evaluator evaluator_;
  std::vector<Filtered> filtered_;
  MemoryReservation* memory_;
  size_t reserved_ = 0;
};

class Aggregation : public Sink {
 public:
  Aggregation(const PlanPtr& node, SQLSchema input, const QueryContext& query)
      : owner_(node),
        node_(*node->As<plan::Aggregate>()),
        input_(std::move(input)),
        query_(query),
        memory_(query, "grouping"),
        calls_(
            Map(node_.aggregates, [](const Computed& call) { return AggregateCall(*call.expr); })),
        sets_(node_.grouping_sets) {
    if (!sets_.empty()) return;
    sets_.emplace_back(node_.groups.size());
    std::iota(sets_[0].begin(), sets_[0].end(), 0);
  }

  Worker* AddWorker() override { return &workers_.emplace_back(node_, calls_, input_, &memory_); }

  bool is_serial() const override {
    return std::ranges::any_of(
        calls_, [](const AggregateCall& call) { return call.kernel.is_order_sensitive; });
  }

  // Divides the result into morsels, and returns how many.
  Result<size_t> Plan() {
    constexpr size_t kGroupsPerMorsel = 32'768;
    if (workers_.empty()) AddWorker();
    size_t total = 0;
    for (Grouper& worker : workers_) {
      worker.groups().table.Seal();
      total += worker.groups().table.size();
    }
    // Few groups can still have many rows each to finish.
    const bool keeps_rows = std::ranges::any_of(
        calls_, [](const AggregateCall& call) { return call.kernel.keeps_rows; });
    parts_ = std::max((total / kGroupsPerMorsel) + 1,
                      keeps_rows ? std::min(total, 8 * query_.threads()) : 1);
    divisions_.resize(sets_.size(), std::vector<Division>(workers_.size()));
    const auto divide = [&](size_t task) {
      return Divide(task / workers_.size(), task % workers_.size());
    };
    const size_t tasks = sets_.size() * workers_.size();
    if (parts_ > 1) RETURN_IF_ERROR(ParallelFor(query_, tasks, divide));
    for (size_t task = 0; parts_ == 1 && task < tasks; ++task) RETURN_IF_ERROR(divide(task));
    for (size_t set = 0; set < sets_.size(); ++set) {
      if (!FindsLoneGroups(set)) continue;
      RETURN_IF_ERROR(ParallelFor(query_, parts_, [&](size_t part) {
        DropLoneGroups(divisions_[set], part);
        return query_.CheckRunning();
      }));
    }
    return sets_.size() * parts_;
  }

  Status Produce(size_t morsel, const Emit& emit) {
    const size_t set = morsel / parts_;
    const size_t part = morsel % parts_;
    if (NeedsNoMerge(set)) {
      const Groups& groups = workers_[0].groups();
      return Finish(set, groups.table.keys(), groups.states, groups.table.size() * part / parts_,
                    groups.table.size() * (part + 1) / parts_, emit);
    }
    if (sets_[set].empty() && part > 0) return Status::OK();
    for (size_t worker = 0; FindsLoneGroups(set) && worker < workers_.size(); ++worker)
      RETURN_IF_ERROR(ProduceLone(set, worker, part, emit));
    return ProduceMerged(set, part, emit);
  }

 private:
  bool HasAllKeys(size_t set) const { return sets_[set].size() == node_.groups.size(); }
  bool NeedsNoMerge(size_t set) const { return workers_.size() == 1 && HasAllKeys(set); }
  bool FindsLoneGroups(size_t set) const {
    return workers_.size() > 1 && parts_ > 1 && HasAllKeys(set) && !sets_[set].empty();
  }

  Batch KeysOf(size_t set, size_t worker) {
    const Batch all = workers_[worker].groups().table.keys();
    return {Map(sets_[set], [&](size_t key) { return all.columns[key]; }), all.size};
  }

  Status Divide(size_t set, size_t worker) {
    if (NeedsNoMerge(set)) return Status::OK();
    const Batch keys = KeysOf(set, worker);
    RETURN_IF_ERROR(memory_.Grow(keys.size * (sizeof(RowIndex) + sizeof(uint32_t))));
    Division& division = divisions_[set][worker] = Division::Of(keys, parts_);
    if (FindsLoneGroups(set)) division.needs_merge.resize(keys.size);
    return query_.CheckRunning();
  }

  // A share of the groups that only this worker has, in the order that they are stored.
  Status ProduceLone(size_t set, size_t worker, size_t share, const Emit& emit) {
    const Batch keys = KeysOf(set, worker);
    const uint8_t* needs_merge = divisions_[set][worker].needs_merge.data();
    const size_t end = keys.size * (share + 1) / parts_;
    SelectionBuffer buffer;
    for (size_t at = keys.size * share / parts_; at < end; at += query_.batch_size()) {
      const size_t size = std::min(query_.batch_size(), end - at);
      RowIndex* rows = buffer.Reserve(size);
      const size_t count = SelectZero(needs_merge + at, size, rows);
      if (count == 0) continue;
      for (size_t i = 0; i < count; ++i) rows[i] += at;
      const States states = MakeStates(calls_, count);
      RETURN_IF_ERROR(
          MergeStates(workers_[worker].groups().states, {rows, count}, states, AllRows(count)));
      RETURN_IF_ERROR(Finish(set, Take(keys, {rows, count}), states, 0, count, emit));
    }
    return Status::OK();
  }

  Status ProduceMerged(size_t set, size_t part, const Emit& emit) {
    Groups merged(Map(sets_[set], [&](size_t key) { return node_.groups[key].expr->type(); }),
                  calls_);
    size_t most = 0;
    for (const Division& division : divisions_[set]) most += division.parts[part].groups.size();
    if (HasAllKeys(set)) merged.table.Reserve(most);
    for (size_t i = 0; i < workers_.size(); ++i) {
      const Batch keys = KeysOf(set, i);
      const Selection rows = divisions_[set][i].parts[part].groups;
      for (size_t at = 0; at < rows.size(); at += query_.batch_size()) {
        const Selection from = rows.subspan(at, std::min(query_.batch_size(), rows.size() - at));
        const Selection to = merged.FindOrAdd(Take(keys, from));
        RETURN_IF_ERROR(MergeStates(workers_[i].groups().states, from, merged.states, to));
      }
    }
    return Finish(set, merged.table.keys(), merged.states, 0, merged.table.size(), emit);
  }

  Status Finish(size_t set, const Batch& keys, const States& states, size_t begin, size_t end,
                const Emit& emit) const {
    for (size_t at = begin; at < end; at += query_.batch_size()) {
      const size_t count = std::min(query_.batch_size(), end - at);
      Batch batch{{}, count};
      for (size_t key = 0, stored = 0; key < node_.groups.size(); ++key) {
        const bool in_set = stored < sets_[set].size() && sets_[set][stored] == key;
        batch.columns.push_back(in_set ? keys.columns[stored++].Slice(at, count)
                                       : Vector::Nulls(*node_.groups[key].expr->type(), count));
      }
      for (size_t call = 0; call < calls_.size(); ++call) {
        ASSIGN_OR_RETURN(
            batch.columns.emplace_back(),
            WithSpan(states[call]->Finish(at, count), node_.aggregates[call].expr->span()));
      }
      if (node_.set_index)
        batch.columns.push_back(Value::Int32(static_cast<int32_t>(set)).Repeat(count));
      RETURN_IF_ERROR(emit(std::move(batch)));
    }
    return Status::OK();
  }

  PlanPtr owner_;
  const plan::Aggregate& node_;
  SQLSchema input_;
  const QueryContext& query_;
  OperatorMemory memory_;
  std::vector<AggregateCall> calls_;
  // Each is ascending.
  std::vector<std::vector<size_t>> sets_;
  std::deque<Grouper> workers_;
  size_t parts_ = 1;
  // For each set and worker.
  std::vector<std::vector<Division>> divisions_;
};

}  // namespace

AggregateCall::AggregateCall(const BoundExpr& call) {
  const auto* window = call.As<expr::Window>();
  const expr::Aggregate& aggregate = window != nullptr ? window->call : *call.As<expr::Aggregate>();
  const CallParts parts = PartsOf(call);
  Extend(&inputs, parts.arguments);
  Extend(&inputs, parts.argument_order);
  filter = parts.filter;
  if (aggregate.function->aggregate == nullptr) return;
  kernel =
      WithModifiers(*aggregate.function, Map(inputs, [](const ExprPtr& e) { return e->type(); }),
                    aggregate.distinct, aggregate.order);
}

Result<Pipeline> RunAggregate(const PlanPtr& node, const Pipeline& input,
                              const QueryContext& query) {
  const auto aggregation = std::make_shared<Aggregation>(node, input.schema(), query);
  RETURN_IF_ERROR(input.Run(query, aggregation.get()));
  ASSIGN_OR_RETURN(const size_t morsels, aggregation->Plan());
  return Pipeline(MakeSource(query, morsels,
                             [aggregation](size_t morsel, const Emit& emit) {
                               return aggregation->Produce(morsel, emit);
                             }),
                  node->schema());
}

}  // namespace bowstring
