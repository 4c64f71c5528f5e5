// Each thread groups its rows by all keys in a table of its own. The tables are then merged, one
// partition of the hashes at a time, and once for each grouping set.
#include "execution/aggregate/aggregate.h"

#include <deque>
#include <numeric>

#include "common/collections.h"
#include "eval/row_filter.h"
#include "execution/aggregate/group_table.h"
#include "execution/parallel.h"
#include "vector/hash.h"
#include "vector/take.h"

namespace bowstring {
namespace {

using Rows = std::vector<RowIndex>;

// Groups and their partial states.
struct Groups {
  Groups(const std::vector<TypePtr>& key_types, const std::vector<AggregateCall>& calls)
      : table(key_types),
        states(Map(calls, [](const AggregateCall& call) { return call.kernel.make(); })) {
    for (const auto& state : states) state->Resize(table.size());
  }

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
  std::vector<std::unique_ptr<Accumulator>> states;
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
    partitions_.resize(sets_.size() * workers_.size());
    const auto partition = [&](size_t task) {
      return Partition(task / workers_.size(), task % workers_.size());
    };
    if (parts_ > 1) RETURN_IF_ERROR(ParallelFor(query_, partitions_.size(), partition));
    for (size_t task = 0; parts_ == 1 && task < partitions_.size(); ++task)
      RETURN_IF_ERROR(partition(task));
    return sets_.size() * parts_;
  }

  Status Produce(size_t morsel, const Emit& emit) {
    const size_t set = morsel / parts_;
    const size_t part = morsel % parts_;
    if (NeedsNoMerge(set)) {
      const Groups& groups = workers_[0].groups();
      return Finish(set, groups, groups.table.size() * part / parts_,
                    groups.table.size() * (part + 1) / parts_, emit);
    }
    if (sets_[set].empty() && part > 0) return Status::OK();
    Groups merged(Map(sets_[set], [&](size_t key) { return node_.groups[key].expr->type(); }),
                  calls_);
    size_t most = 0;
    for (size_t i = 0; i < workers_.size(); ++i)
      most += partitions_[(set * workers_.size()) + i][part].size();
    if (sets_[set].size() == node_.groups.size()) merged.table.Reserve(most);
    for (size_t i = 0; i < workers_.size(); ++i) {
      const Batch keys = KeysOf(set, i);
      const Selection rows = partitions_[(set * workers_.size()) + i][part];
      for (size_t at = 0; at < rows.size(); at += query_.batch_size()) {
        const Selection from = rows.subspan(at, std::min(query_.batch_size(), rows.size() - at));
        const Selection to = merged.FindOrAdd(Take(keys, from));
        for (size_t call = 0; call < calls_.size(); ++call) {
          RETURN_IF_ERROR(merged.states[call]->Merge(*workers_[i].groups().states[call], from, to));
        }
      }
    }
    return Finish(set, merged, 0, merged.table.size(), emit);
  }

 private:
  bool NeedsNoMerge(size_t set) const {
    return workers_.size() == 1 && sets_[set].size() == node_.groups.size();
  }

  Batch KeysOf(size_t set, size_t worker) {
    const Batch all = workers_[worker].groups().table.keys();
    return {Map(sets_[set], [&](size_t key) { return all.columns[key]; }), all.size};
  }

  Status Partition(size_t set, size_t worker) {
    if (NeedsNoMerge(set)) return Status::OK();
    const Batch keys = KeysOf(set, worker);
    RETURN_IF_ERROR(memory_.Grow(keys.size * sizeof(RowIndex)));
    std::vector<Rows>& parts = partitions_[(set * workers_.size()) + worker];
    parts.resize(parts_);
    if (parts_ == 1 || keys.columns.empty()) {
      parts[0] = AllRows(keys.size);
      return Status::OK();
    }
    for (Rows& part : parts) part.reserve(keys.size / parts_ * 9 / 8);
    std::vector<uint64_t> hashes(query_.batch_size());
    for (size_t at = 0; at < keys.size; at += hashes.size()) {
      const size_t count = std::min(hashes.size(), keys.size - at);
      HashRows(Slice(keys, at, count).columns, hashes.data());
      // The tables use the upper half of a hash.
      for (size_t i = 0; i < count; ++i)
        parts[((hashes[i] & UINT32_MAX) * parts_) >> 32].push_back(at + i);
    }
    return query_.CheckRunning();
  }

  Status Finish(size_t set, const Groups& groups, size_t begin, size_t end,
                const Emit& emit) const {
    const Batch keys = groups.table.keys();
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
            WithSpan(groups.states[call]->Finish(at, count), node_.aggregates[call].expr->span()));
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
  // For each set and worker, the groups in each part.
  std::vector<std::vector<Rows>> partitions_;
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
