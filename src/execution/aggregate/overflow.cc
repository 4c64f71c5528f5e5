// A table that is full stays in memory as it is, and later rows go to disk by the hash of their
// keys. Each part then starts from its share of the table's groups, and adds its rows. No state is
// ever written, so this works for any aggregate, and a group sees its rows in their order.
#include "execution/aggregate/overflow.h"

#include "common/collections.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// Some groups of a sealed table.
struct Seed {
  std::shared_ptr<const Groups> table;
  std::vector<RowIndex> groups;
};

// All that is known of some groups of one grouping set.
struct Part {
  size_t set = 0;
  std::vector<Seed> seeds;
  Blocks rows;
};

std::vector<size_t> KeyColumns(const AggregateSpec& spec, size_t set) {
  return Map(spec.sets[set], [&](size_t key) { return spec.key_columns[key]; });
}

class Finisher {
 public:
  Finisher(std::shared_ptr<const AggregateSpec> spec, const OperatorMemory& memory)
      : spec_(std::move(spec)), growing_(memory.Fresh()), for_seeds_(memory.Fresh()) {}

  // `whole` has no rows: they have been divided already.
  std::vector<Part> Divide(const Part& whole, const ByPart<Blocks>& rows, size_t level) const {
    std::vector<Part> parts =
        Map(rows, [&](const Blocks& blocks) { return Part{whole.set, {}, blocks}; });
    for (const Seed& seed : whole.seeds) {
      const Batch keys = seed.table->KeysOf(spec_->sets[whole.set]);
      const bool is_all = seed.groups.size() == keys.size;
      auto divided = DivideRows(is_all ? keys : Take(keys, seed.groups), level);
      for (size_t i = 0; i < kPartCount; ++i) {
        for (RowIndex& group : divided[i]) group = seed.groups[group];
        if (!divided[i].empty()) parts[i].seeds.push_back({seed.table, std::move(divided[i])});
      }
    }
    std::erase_if(parts, [](const Part& part) { return part.seeds.empty() && part.rows.empty(); });
    return parts;
  }

  // `level` is for dividing it, should it not fit.
  Result<SinkResult> Produce(Part part, size_t level, const Emit& emit) const {
    const auto table = std::make_shared<Groups>(*spec_, spec_->sets[part.set], growing_);
    RETURN_IF_ERROR(Fill(table.get(), &part, level));
    if (part.seeds.empty() && part.rows.empty())
      return table->Finish(part.set, 0, table->size(), emit);

    RETURN_IF_ERROR(table->Seal());
    part.seeds.insert(part.seeds.begin(), {table, AllRows(table->size())});
    ASSIGN_OR_RETURN(const auto rows, DivideStored(std::exchange(part.rows, {}), part.set, level));
    for (Part& smaller : Divide(part, rows, level))
      RETURN_IF_FINISHED(Produce(std::move(smaller), level + 1, emit));
    return SinkResult::kNeedsMore;
  }

  Status ReserveSeeds(size_t groups) const { return for_seeds_->Grow(groups * sizeof(RowIndex)); }

 private:
  // Leaves in the part what did not fit. One group has to fit, as do those that hash alike.
  Status Fill(Groups* table, Part* part, size_t level) const {
    constexpr size_t kDeepest = 12;
    const TaskContext& query = growing_->query();
    const auto has_room = [&] {
      return table->size() < 2 || level > kDeepest || !table->is_full();
    };
    for (Seed& seed : part->seeds) {
      size_t done = 0;
      for (size_t count = 0; done < seed.groups.size() && has_room(); done += count) {
        count = std::min(seed.table->step(), seed.groups.size() - done);
        RETURN_IF_ERROR(table->Merge(*seed.table, Selection(seed.groups).subspan(done, count)));
      }
      seed.groups.erase(seed.groups.begin(), seed.groups.begin() + static_cast<ptrdiff_t>(done));
      if (!seed.groups.empty()) break;
    }
    std::erase_if(part->seeds, [](const Seed& seed) { return seed.groups.empty(); });
    auto next = part->rows.begin();
    for (; part->seeds.empty() && next != part->rows.end() && has_room(); ++next) {
      RETURN_IF_ERROR(query.CheckRunning());
      ASSIGN_OR_RETURN(const Batch rows, next->Read());
      RETURN_IF_ERROR(table->Add(rows));
    }
    part->rows.erase(part->rows.begin(), next);
    return Status::OK();
  }

  Result<ByPart<Blocks>> DivideStored(const Blocks& blocks, size_t set, size_t level) const {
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
std::unique_ptr<Partitioner> MakeOverflow(const AggregateSpec& spec, const OperatorMemory& memory) {
  return std::make_unique<Partitioner>(
      spec.schema, spec.sets.size() == 1 ? KeyColumns(spec, 0) : std::vector<size_t>(), 0,
      memory.Fresh());
}

Result<Pipeline> FinishOverflow(const std::shared_ptr<const AggregateSpec>& spec,
                                const std::vector<std::shared_ptr<Groups>>& tables,
                                Partitioner* overflow, const OperatorMemory& memory) {
  ASSIGN_OR_RETURN(const auto rows, overflow->Finish());
  const auto finisher = std::make_shared<const Finisher>(spec, memory);
  const auto whole = [tables](size_t set, Blocks blocks) {
    const auto seed = [](const auto& table) { return Seed{table, AllRows(table->size())}; };
    return Part{set, Map(tables, seed), std::move(blocks)};
  };
  const TaskContext& query = memory.query();
  const size_t at_once = std::min(spec->sets.size(), query.threads());
  for (const auto& table : tables) RETURN_IF_ERROR(finisher->ReserveSeeds(at_once * table->size()));
  if (spec->sets.size() > 1) {
    return Pipeline(MakeSource(query, spec->sets.size(),
                               [finisher, whole, all = rows[0]](size_t set, const Emit& emit) {
                                 return finisher->Produce(whole(set, all), 0, emit);
                               }),
                    spec->owner->schema());
  }
  const auto parts = std::make_shared<std::vector<Part>>(finisher->Divide(whole(0, {}), rows, 0));
  return Pipeline(MakeSource(query, parts->size(),
                             [finisher, parts](size_t part, const Emit& emit) {
                               return finisher->Produce(std::move((*parts)[part]), 1, emit);
                             }),
                  spec->owner->schema());
}

}  // namespace bowstring
