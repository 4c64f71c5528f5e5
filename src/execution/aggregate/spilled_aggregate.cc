// Hash aggregation of more groups than fit in memory.
//
// When a thread's hash table reaches its limit, the table is sealed and stays in memory. The
// thread's later rows are radix-partitioned to disk by the hash of their keys. Afterwards the
// partitions are aggregated one at a time on each thread. A partition's table starts from its
// seeds, which are the groups of the sealed tables that hash to it, and then takes its rows from
// disk. If that table fills up too, it is sealed in turn, and what is left is partitioned again
// with another hash.
//
// Only input rows are written, never states, so this works for every aggregate, the program's own
// included. Seeds are merged before rows are added, so a group sees its rows in their order.
#include "execution/aggregate/spilled_aggregate.h"

#include "common/collections.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// Some groups of a sealed table.
struct Seed {
  std::shared_ptr<const AggregateHashTable> table;
  std::vector<RowIndex> groups;
};

// All that is known of some groups of one grouping set.
struct Partition {
  size_t set = 0;
  std::vector<Seed> seeds;
  Blocks rows;
};

std::vector<size_t> KeyColumns(const AggregateSpec& spec, size_t set) {
  return Map(spec.sets[set], [&](size_t key) { return spec.key_columns[key]; });
}

class SpilledAggregate {
 public:
  SpilledAggregate(std::shared_ptr<const AggregateSpec> spec, const OperatorMemory& memory)
      : spec_(std::move(spec)), growing_(memory.Fresh()), for_seeds_(memory.Fresh()) {}

  // `whole` has no rows: they have been divided already.
  std::vector<Partition> Repartition(const Partition& whole, const ByPartition<Blocks>& rows,
                                     size_t level) const {
    std::vector<Partition> partitions =
        Map(rows, [&](const Blocks& blocks) { return Partition{whole.set, {}, blocks}; });
    for (const Seed& seed : whole.seeds) {
      const Batch keys = seed.table->KeysOf(spec_->sets[whole.set]);
      const bool is_all = seed.groups.size() == keys.size;
      auto divided = PartitionRows(is_all ? keys : Take(keys, seed.groups), level);
      for (size_t i = 0; i < kPartitionCount; ++i) {
        for (RowIndex& group : divided[i]) group = seed.groups[group];
        if (!divided[i].empty()) partitions[i].seeds.push_back({seed.table, std::move(divided[i])});
      }
    }
    std::erase_if(partitions, [](const Partition& partition) {
      return partition.seeds.empty() && partition.rows.empty();
    });
    return partitions;
  }

  // `level` is for dividing it, should it not fit.
  Result<SinkResult> Produce(Partition partition, size_t level, const BatchConsumer& emit) const {
    const auto table =
        std::make_shared<AggregateHashTable>(*spec_, spec_->sets[partition.set], growing_);
    RETURN_IF_ERROR(Fill(table.get(), &partition, level));
    if (partition.seeds.empty() && partition.rows.empty())
      return table->Finish(partition.set, 0, table->size(), emit);

    RETURN_IF_ERROR(table->Seal());
    partition.seeds.insert(partition.seeds.begin(), {table, AllRows(table->size())});
    ASSIGN_OR_RETURN(const auto rows,
                     RepartitionStored(std::exchange(partition.rows, {}), partition.set, level));
    for (Partition& smaller : Repartition(partition, rows, level))
      RETURN_IF_FINISHED(Produce(std::move(smaller), level + 1, emit));
    return SinkResult::kNeedsMore;
  }

  Status ReserveSeeds(size_t groups) const { return for_seeds_->Grow(groups * sizeof(RowIndex)); }

 private:
  // Leaves in the partition what did not fit. One group has to fit, as do those that hash alike.
  Status Fill(AggregateHashTable* table, Partition* partition, size_t level) const {
    constexpr size_t kDeepest = 12;
    const TaskContext& query = growing_->query();
    const auto has_room = [&] {
      return table->size() < 2 || level > kDeepest || !table->is_full();
    };
    for (Seed& seed : partition->seeds) {
      size_t done = 0;
      for (size_t count = 0; done < seed.groups.size() && has_room(); done += count) {
        count = std::min(seed.table->step(), seed.groups.size() - done);
        RETURN_IF_ERROR(table->Merge(*seed.table, Selection(seed.groups).subspan(done, count)));
      }
      seed.groups.erase(seed.groups.begin(), seed.groups.begin() + static_cast<ptrdiff_t>(done));
      if (!seed.groups.empty()) break;
    }
    std::erase_if(partition->seeds, [](const Seed& seed) { return seed.groups.empty(); });
    auto next = partition->rows.begin();
    for (; partition->seeds.empty() && next != partition->rows.end() && has_room(); ++next) {
      RETURN_IF_ERROR(query.CheckRunning());
      ASSIGN_OR_RETURN(const Batch rows, next->Read());
      RETURN_IF_ERROR(table->Add(rows));
    }
    partition->rows.erase(partition->rows.begin(), next);
    return Status::OK();
  }

  Result<ByPartition<Blocks>> RepartitionStored(const Blocks& blocks, size_t set,
                                                size_t level) const {
    Partitioner partitioner(spec_->schema, KeyColumns(*spec_, set), level, growing_->Fresh());
    Sink::BlockingWorker* worker = partitioner.AddWorker();
    for (const Block& block : blocks) {
      RETURN_IF_ERROR(growing_->query().CheckRunning());
      ASSIGN_OR_RETURN(Batch rows, block.Read());
      RETURN_IF_ERROR(worker->Append(std::move(rows), 0));
    }
    return partitioner.Finish();
  }

  std::shared_ptr<const AggregateSpec> spec_;
  MemoryPtr growing_;
  MemoryPtr for_seeds_;
};

}  // namespace

// With several grouping sets, each divides the rows by its own keys later, if it has to.
std::unique_ptr<Partitioner> MakeSpillPartitioner(const AggregateSpec& spec,
                                                  const OperatorMemory& memory) {
  return std::make_unique<Partitioner>(
      spec.schema, spec.sets.size() == 1 ? KeyColumns(spec, 0) : std::vector<size_t>(), 0,
      memory.Fresh());
}

Result<Pipeline> FinishSpilledAggregate(
    const std::shared_ptr<const AggregateSpec>& spec,
    const std::vector<std::shared_ptr<AggregateHashTable>>& tables, Partitioner* spill,
    const OperatorMemory& memory) {
  ASSIGN_OR_RETURN(const auto rows, spill->Finish());
  const auto spilled = std::make_shared<const SpilledAggregate>(spec, memory);
  const auto whole = [tables](size_t set, Blocks blocks) {
    const auto seed = [](const auto& table) { return Seed{table, AllRows(table->size())}; };
    return Partition{set, Map(tables, seed), std::move(blocks)};
  };
  const TaskContext& query = memory.query();
  const size_t at_once = std::min(spec->sets.size(), query.threads());
  for (const auto& table : tables) RETURN_IF_ERROR(spilled->ReserveSeeds(at_once * table->size()));
  if (spec->sets.size() > 1) {
    return Pipeline(
        MakeSource(query, spec->sets.size(),
                   [spilled, whole, all = rows[0]](size_t set, const BatchConsumer& emit) {
                     return spilled->Produce(whole(set, all), 0, emit);
                   }),
        spec->owner->schema());
  }
  const auto partitions =
      std::make_shared<std::vector<Partition>>(spilled->Repartition(whole(0, {}), rows, 0));
  return Pipeline(MakeSource(query, partitions->size(),
                             [spilled, partitions](size_t partition, const BatchConsumer& emit) {
                               return spilled->Produce(std::move((*partitions)[partition]), 1,
                                                       emit);
                             }),
                  spec->owner->schema());
}

}  // namespace bowstring
