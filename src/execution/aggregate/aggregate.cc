// Each thread groups its rows by all keys in a table of its own. The tables are then merged, one
// part of the hashes at a time, and once for each grouping set.
#include "execution/aggregate/aggregate.h"

#include <deque>

#include "common/collections.h"
#include "execution/aggregate/division.h"
#include "execution/aggregate/overflow.h"
#include "execution/collect.h"
#include "execution/sort/sort.h"
#include "runtime/parallel.h"
#include "vector/select.h"

namespace bowstring {
namespace {

using SpecPtr = std::shared_ptr<const AggregateSpec>;
using Tables = std::vector<std::shared_ptr<Groups>>;

class Grouper : public Sink {
 public:
  Grouper(const AggregateSpec& spec, MemoryPtr memory)
      : spec_(spec), memory_(std::move(memory)), overflow_(MakeOverflow(spec, *memory_)) {}

  Worker* AddWorker() override { return &workers_.emplace_back(this); }
  bool is_serial() const override { return spec_.is_order_sensitive; }

  // At least one.
  Result<Tables> SealTables() {
    if (workers_.empty()) AddWorker();
    for (const Filler& worker : workers_) RETURN_IF_ERROR(worker.table->Seal());
    return Map(workers_, std::mem_fn(&Filler::table));
  }

  bool has_overflowed() const {
    return std::ranges::any_of(workers_, [](const Filler& worker) { return worker.overflow; });
  }
  Partitioner* overflow() const { return overflow_.get(); }

 private:
  struct Filler : BlockingWorker {
    explicit Filler(Grouper* grouper)
        : owner(*grouper),
          table(std::make_shared<Groups>(owner.spec_, owner.spec_.all_keys, owner.memory_)) {
      // Merging the groups of all keys into those of a set would lose the order of their rows.
      if (!owner.spec_.sorted_by.columns.empty() && owner.spec_.sets.size() > 1)
        overflow = owner.overflow_->AddWorker();
    }

    Status Append(Batch batch, size_t position) override {
      if (overflow != nullptr) return overflow->Append(std::move(batch), position);
      RETURN_IF_ERROR(table->Add(batch));
      if (owner.spec_.all_keys.empty() || !table->is_full()) return Status::OK();
      overflow = owner.overflow_->AddWorker();
      return table->Seal();
    }

    Grouper& owner;
    std::shared_ptr<Groups> table;
    BlockingWorker* overflow = nullptr;
  };

  const AggregateSpec& spec_;
  MemoryPtr memory_;
  std::unique_ptr<Partitioner> overflow_;
  std::deque<Filler> workers_;
};

class TableMerger {
 public:
  TableMerger(SpecPtr spec, Tables tables, MemoryPtr memory)
      : spec_(std::move(spec)),
        sets_(spec_->sets),
        tables_(std::move(tables)),
        memory_(std::move(memory)),
        query_(memory_->query()) {}

  // What dividing the tables takes.
  static size_t BytesFor(const AggregateSpec& spec, const Tables& tables) {
    constexpr size_t kBytesPerGroup = 10;
    return spec.sets.size() * GroupsOf(tables) * kBytesPerGroup;
  }

  // Divides the result into morsels, and returns how many.
  Result<size_t> Plan() {
    constexpr size_t kGroupsPerMorsel = 32'768;
    RETURN_IF_ERROR(memory_->Grow(BytesFor(*spec_, tables_)));
    const size_t total = GroupsOf(tables_);
    // Few groups can still have many rows each to finish.
    parts_ = std::max((total / kGroupsPerMorsel) + 1,
                      spec_->keeps_rows ? std::min(total, 8 * query_.threads()) : 1);
    divisions_.resize(sets_.size(), std::vector<Division>(tables_.size()));
    const auto divide = [&](size_t task) {
      return Divide(task / tables_.size(), task % tables_.size());
    };
    const size_t tasks = sets_.size() * tables_.size();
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

  Result<SinkResult> Produce(size_t morsel, const Emit& emit) const {
    const size_t set = morsel / parts_;
    const size_t part = morsel % parts_;
    if (NeedsNoMerge(set)) {
      const size_t size = tables_[0]->size();
      return tables_[0]->Finish(set, size * part / parts_, size * (part + 1) / parts_, emit);
    }
    if (sets_[set].empty() && part > 0) return SinkResult::kNeedsMore;
    for (size_t table = 0; FindsLoneGroups(set) && table < tables_.size(); ++table)
      RETURN_IF_FINISHED(ProduceLone(set, table, part, emit));
    return ProduceMerged(set, part, emit);
  }

 private:
  static size_t GroupsOf(const Tables& tables) {
    size_t total = 0;
    for (const auto& table : tables) total += table->size();
    return total;
  }

  bool HasAllKeys(size_t set) const { return sets_[set].size() == spec_->all_keys.size(); }
  bool NeedsNoMerge(size_t set) const { return tables_.size() == 1 && HasAllKeys(set); }
  bool FindsLoneGroups(size_t set) const {
    return tables_.size() > 1 && parts_ > 1 && HasAllKeys(set) && !sets_[set].empty();
  }

  Status Divide(size_t set, size_t table) {
    if (NeedsNoMerge(set)) return Status::OK();
    const Batch keys = tables_[table]->KeysOf(sets_[set]);
    Division& division = divisions_[set][table] = Division::Of(keys, parts_);
    if (FindsLoneGroups(set)) division.needs_merge.resize(keys.size);
    return query_.CheckRunning();
  }

  // A share of the groups that only this table has, in the order that they are stored.
  Result<SinkResult> ProduceLone(size_t set, size_t table, size_t share, const Emit& emit) const {
    const Groups& groups = *tables_[table];
    const uint8_t* needs_merge = divisions_[set][table].needs_merge.data();
    const size_t end = groups.size() * (share + 1) / parts_;
    SelectionBuffer buffer;
    const size_t step = groups.step();
    for (size_t at = groups.size() * share / parts_; at < end; at += step) {
      const size_t size = std::min(step, end - at);
      RowIndex* rows = buffer.Reserve(size);
      const size_t count = SelectZero(needs_merge + at, size, rows);
      for (size_t i = 0; i < count; ++i) rows[i] += at;
      if (count > 0) RETURN_IF_FINISHED(groups.Finish(set, {rows, count}, emit));
    }
    return SinkResult::kNeedsMore;
  }

  Result<SinkResult> ProduceMerged(size_t set, size_t part, const Emit& emit) const {
    Groups merged(*spec_, sets_[set], memory_);
    size_t most = 0;
    for (const Division& division : divisions_[set]) most += division.parts[part].groups.size();
    if (HasAllKeys(set)) merged.Reserve(most);
    for (size_t i = 0; i < tables_.size(); ++i)
      RETURN_IF_ERROR(merged.Merge(*tables_[i], divisions_[set][i].parts[part].groups));
    return merged.Finish(set, 0, merged.size(), emit);
  }

  SpecPtr spec_;
  const std::vector<KeySet>& sets_;
  Tables tables_;
  MemoryPtr memory_;
  const TaskContext& query_;
  size_t parts_ = 1;
  // For each set and table.
  std::vector<std::vector<Division>> divisions_;
};

}  // namespace

PhysicalAggregate::PhysicalAggregate(const PlanPtr& node, PhysicalPtr input)
    : PhysicalOperator(node),
      input_(std::move(input)),
      spec_(std::make_shared<const AggregateSpec>(node)) {}

Result<Pipeline> PhysicalAggregate::OpenPipeline(ExecutionContext* context,
                                                 const Filters& filters) const {
  const TaskContext& query = context->query;
  // A filter on a key drops whole groups, unless some grouping set lacks that key.
  ASSIGN_OR_RETURN(
      Pipeline input,
      input_->Open(context, spec_->node().set_index ? Filters()
                                                    : FiltersBelow(filters, spec_->node().groups)));
  const MemoryPtr memory = MakeMemory(query, "grouping");
  Grouper grouper(*spec_, memory);
  input.Project(spec_->columns);
  if (!spec_->sorted_by.columns.empty()) {
    ASSIGN_OR_RETURN(SortedInput sorted,
                     SortInput(std::move(input), spec_->sorted_by, memory->Fresh()));
    input = ReadSorted(std::move(sorted), spec_->schema.fields());
  }
  RETURN_IF_ERROR(Drain(std::move(input), query, &grouper));
  ASSIGN_OR_RETURN(Tables tables, grouper.SealTables());
  if (grouper.has_overflowed() ||
      (spec_->sets.size() > 1 && !memory->HasRoomFor(TableMerger::BytesFor(*spec_, tables)))) {
    return FinishOverflow(spec_, tables, grouper.overflow(), *memory);
  }
  const auto merger = std::make_shared<TableMerger>(spec_, std::move(tables), memory);
  ASSIGN_OR_RETURN(const size_t morsels, merger->Plan());
  return Pipeline(MakeSource(query, morsels,
                             [merger](size_t morsel, const Emit& emit) {
                               return merger->Produce(morsel, emit);
                             }),
                  node()->schema());
}

}  // namespace bowstring
