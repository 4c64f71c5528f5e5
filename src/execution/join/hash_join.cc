// The in-memory hash join, for every kind of join.
//
// Build. The right input is concatenated into flat columns, and a JoinTable chains together its
// rows that may have equal keys. After that the build side is read-only, but for one "matched" flag
// for each row, so all threads probe it without locks.
//
// Probe. Each batch of left rows is joined a vector at a time, as in Boncz, Zukowski and Nes,
// "MonetDB/X100: Hyper-Pipelining Query Execution" (2005). One lookup finds the head of every row's
// chain. Then, in rounds, until no row has a candidate left:
//
//   1. TakeCandidates pairs each open left row with the next few rows of its chain.
//   2. KeepMatches drops the pairs whose keys differ, or that fail the rest of the condition.
//   3. RecordMatches notes which rows of either side have found a partner.
//   4. The pairs are emitted, if the join gives both sides' columns.
//
// A round makes at most a batch of pairs, so memory is bounded and a query can be cancelled however
// many partners one row has.
//
// Rows that come out for having a match, or for lacking one, need all of their candidates tried
// first. For left rows (left, semi, anti and mark joins) that is so at the end of their batch. For
// right rows (right, right semi and right anti joins) it is so only when the whole left input has
// been probed, so they are a second source, which the pipeline runs after the first. A full join
// does both.
//
// A join without keys has all right rows in one chain, and is thus a block nested loop join. If its
// condition has inequalities, a RangeIndex narrows each row's chain to a range of it.
//
// join.cc decides whether the build side fits in memory, and partitions both sides if not.
#include "execution/join/hash_join.h"

#include "common/collections.h"
#include "execution/collect.h"
#include "execution/sort/sort_rows.h"
#include "plan/plan_util.h"
#include "vector/select.h"
#include "vector/take.h"

namespace bowstring {

using Kind = plan::Join::Kind;

// One thread's state while it probes.
class HashJoin::Prober {
 public:
  Prober(std::shared_ptr<HashJoin> owner, const SQLSchema& left, BatchConsumer next)
      : owner_(std::move(owner)),
        layout_(*owner_->layout_),
        join_(layout_.join),
        left_(left),
        next_(std::move(next)),
        keys_(owner_->ranges_ ? Map(layout_.bounds, std::mem_fn(&RangeIndex::Bound::left))
                              : Map(join_.keys, std::mem_fn(&plan::JoinKey::left)),
              left) {
    // A candidate pair gets only the columns that the condition reads. Most pairs may fail it.
    const ColumnSet tested = ColumnsOf(MakeAnd({join_.condition ? join_.condition : MakeAnd({}),
                                                join_.mark_test ? join_.mark_test : MakeAnd({})}));
    tested_left_ = RowRequest{tested}.Among(left);
    tested_right_ = RowRequest{tested}.Among(layout_.build_schema);
    const SQLSchema pair = SQLSchema(tested_left_).Concat(SQLSchema(tested_right_));
    if (join_.condition) condition_.emplace(join_.condition, pair);
    if (join_.mark_test) mark_test_.emplace(std::span(&join_.mark_test, 1), pair);
  }

  Result<SinkResult> Push(const Batch& batch) {
    batch_ = &batch;
    ASSIGN_OR_RETURN(key_values_, keys_.Evaluate(batch));
    for (Vector& key : key_values_.columns) key = Flatten(key);
    if (owner_->ranges_) {
      owner_->ranges_->Find(key_values_.columns, chains_.Reserve(batch.size),
                            ends_.Reserve(batch.size));
    } else {
      owner_->table_.FindChains(key_values_.columns, batch.size, chains_.Reserve(batch.size));
    }
    // A row is open while it has candidates to try. At first, those are the rows that have a chain.
    matched_ = Vector::Allocate(PhysicalType::kBool, batch.size);
    RowIndex* open = open_.Reserve(batch.size);
    const RowIndex* chains = chains_.data();
    size_t count = 0;
    for (RowIndex row = 0; row < batch.size; ++row) {
      open[count] = row;
      count += chains[row] != kNoRow ? 1 : 0;
    }
    open_count_ = count;

    for (bool first_round = true; open_count_ > 0; first_round = false) {
      RETURN_IF_ERROR(owner_->query_.CheckRunning());
      TakeCandidates();
      RETURN_IF_ERROR(KeepMatches());
      RETURN_IF_ERROR(RecordMatches());
      if (!join_.outputs_left() || !join_.outputs_right() || pairs_ == 0) continue;
      // The common case of a foreign key: one round has settled the batch, and no row has two
      // partners. If every left row comes out too, its columns can be passed on as they are.
      const bool is_one_to_one = first_round && open_count_ == 0 &&
                                 std::ranges::adjacent_find(left_rows()) == left_rows().end();
      if (is_one_to_one && (join_.pads_right() || pairs_ == batch.size) && !owner_->progress_)
        return EmitAligned();
      RETURN_IF_FINISHED(next_(Pairs(layout_.left_output, layout_.right_output)));
    }
    return EmitLeftRows();
  }

 private:
  Selection left_rows() const { return left_rows_.first(pairs_); }
  Selection right_rows() const { return right_rows_.first(pairs_); }
  const Vector& LeftColumn(const SQLField& field) const {
    return batch_->columns[left_.IndexOf(field.id())];
  }
  size_t RightColumn(const SQLField& field) const {
    return layout_.build_schema.IndexOf(field.id());
  }

  // Fills left_rows_ and right_rows_ with this round's pairs, moves each row along its chain, and
  // closes the rows whose chains have ended.
  void TakeCandidates() {
    const JoinTable& table = owner_->table_;
    const size_t room = std::max(owner_->query_.batch_size(), open_count_);
    RowIndex* __restrict left = left_rows_.Reserve(room);
    RowIndex* __restrict right = right_rows_.Reserve(room);
    RowIndex* chains = chains_.data();
    const RowIndex* links = table.links();
    // If a chain holds only true matches and the right columns are not wanted, its head says all.
    // With no links, every chain is one row long. Either way, one round is enough.
    const bool first_decides =
        !join_.outputs_right() && table.is_exact() && !condition_ && !mark_test_;
    size_t pairs = 0;
    if (links == nullptr || first_decides) {
      for (const RowIndex row : open_.first(std::exchange(open_count_, 0))) {
        left[pairs] = row;
        right[pairs++] = chains[row];
      }
      pairs_ = pairs;
      return;
    }
    // The open rows share the batch equally. As rows close, the others get more each, so the batch
    // stays full even when a single long chain is left.
    const size_t quota = room / open_count_;
    RowIndex* open = open_.data();
    size_t still_open = 0;
    for (const RowIndex row : open_.first(open_count_)) {
      RowIndex candidate = chains[row];
      const RowIndex end = owner_->ranges_ ? ends_.data()[row] : kNoRow;
      size_t taken = 0;
      do {
        left[pairs] = row;
        right[pairs++] = candidate;
        candidate = links[candidate] != end ? links[candidate] : kNoRow;
      } while (++taken < quota && candidate != kNoRow);
      chains[row] = candidate;
      open[still_open] = row;
      still_open += candidate != kNoRow ? 1 : 0;
    }
    open_count_ = still_open;
    pairs_ = pairs;
  }

  // `kept` are ascending positions among the pairs, so they can be compacted in place.
  void KeepPairs(Selection kept) {
    for (RowIndex* rows : {left_rows_.data(), right_rows_.data()}) {
      for (size_t i = 0; i < kept.size() && kept.size() < pairs_; ++i) rows[i] = rows[kept[i]];
    }
    pairs_ = kept.size();
  }

  Status KeepMatches() {
    // A hashed chain has all rows of a bucket, whose keys may differ.
    if (!owner_->table_.is_exact()) {
      const Buffer matches = Buffer::Filled(pairs_, 1);
      owner_->table_.Match(key_values_.columns, left_rows(), right_rows(), matches.as<uint8_t>());
      const size_t count = SelectNonZero(matches.as<uint8_t>(), pairs_, scratch_.Reserve(pairs_));
      KeepPairs(scratch_.first(count));
    }
    if (!condition_ || pairs_ == 0) return Status::OK();
    const Batch pairs = Pairs(tested_left_, tested_right_);
    LazyBatch rows(pairs);
    RETURN_IF_ERROR(condition_->Apply(&rows));
    if (rows.size() < pairs_) KeepPairs(rows.rows());
    return Status::OK();
  }

  Status RecordMatches() {
    if (join_.kind == Kind::kInner || pairs_ == 0) return Status::OK();
    // A mark is a three-valued OR over a row's pairs. A test that is NULL makes it unknown, unless
    // some other pair is true, which EmitMarks sorts out.
    if (mark_test_) {
      ASSIGN_OR_RETURN(const Batch tested,
                       mark_test_->Evaluate(Pairs(tested_left_, tested_right_)));
      const Vector& outcome = tested.columns[0];
      for (size_t i = 0; outcome.validity() != nullptr && i < pairs_; ++i) {
        if (outcome.IsNull(i)) matched_.SetNull(left_rows()[i]);
      }
      const size_t count = SelectTrue(outcome, scratch_.Reserve(pairs_));
      KeepPairs(scratch_.first(count));
    }
    auto* matched = matched_.mutable_values<uint8_t>();
    for (const RowIndex row : left_rows()) matched[row] = 1;
    if (layout_.tracks_right()) {
      for (const RowIndex row : right_rows()) {
        // Reading first keeps the cache line shared between threads.
        std::atomic<uint8_t>& flag = owner_->right_matched_[row];
        if (flag.load(std::memory_order_relaxed) == 0) flag.store(1, std::memory_order_relaxed);
      }
    }
    // One match settles a row of a semi, anti or mark join, so the rest of its chain is skipped.
    if (!join_.outputs_right()) {
      open_count_ = std::remove_if(open_.data(), open_.data() + open_count_,
                                   [&](RowIndex row) { return matched[row] != 0; }) -
                    open_.data();
    }
    return Status::OK();
  }

  // These columns of either side, with a row for each of the pairs.
  Batch Pairs(const std::vector<SQLField>& left, const std::vector<SQLField>& right) const {
    Batch pairs{
        Map(left, [&](const SQLField& field) { return Take(LeftColumn(field), left_rows()); }),
        pairs_};
    for (const SQLField& field : right)
      pairs.columns.push_back(owner_->BuildColumn(RightColumn(field), right_rows()));
    return pairs;
  }

  Batch WholeLeft() const {
    return {Map(layout_.left_output, [&](const SQLField& field) { return LeftColumn(field); }),
            batch_->size};
  }

  // Each left row comes out once, so its columns need no copying.
  Result<SinkResult> EmitAligned() {
    Batch output = WholeLeft();
    // The chains are used up, so their buffer takes each row's partner, or kNoRow to pad it.
    RowIndex* partners = chains_.data();
    if (pairs_ < output.size) {
      std::fill_n(partners, output.size, kNoRow);
      for (size_t i = 0; i < pairs_; ++i) partners[left_rows()[i]] = right_rows()[i];
    }
    for (const SQLField& field : layout_.right_output) {
      output.columns.push_back(
          pairs_ < output.size
              ? TakeOrNull(owner_->build_.columns[RightColumn(field)], chains_.first(output.size))
              : owner_->BuildColumn(RightColumn(field), right_rows()));
    }
    return next_(std::move(output));
  }

  // The left rows that come out on their own: once for having any match, or for having none.
  Result<SinkResult> EmitLeftRows() {
    if (!layout_.tracks_left()) return SinkResult::kNeedsMore;
    // When the build side comes in chunks, a row is known to be unmatched only after the last one.
    if (owner_->progress_) {
      CombineWithEarlierChunks();
      if (!owner_->progress_->is_last_chunk) return SinkResult::kNeedsMore;
    }
    if (join_.kind == Kind::kMark) return EmitMarks();
    const auto select = join_.kind == Kind::kSemi ? SelectNonZero : SelectZero;
    const size_t count =
        select(matched_.values<uint8_t>(), batch_->size, scratch_.Reserve(batch_->size));
    if (count == 0) return SinkResult::kNeedsMore;
    Batch output = count == batch_->size ? WholeLeft() : Take(WholeLeft(), scratch_.first(count));
    for (const SQLField& field : layout_.right_output)
      output.columns.push_back(Vector::Nulls(field.logical_type(), count));
    return next_(std::move(output));
  }

  // The last column has each row's number. One thread has a row at a time, so this needs no lock.
  void CombineWithEarlierChunks() {
    using enum ChunkProgress::Outcome;
    auto* matched = matched_.mutable_values<uint8_t>();
    for (size_t row = 0; row < batch_->size; ++row) {
      auto& outcome = owner_->progress_->outcomes[batch_->columns.back().At<int64_t>(row)];
      if (matched_.IsNull(row)) outcome = std::max(outcome, kUnknown);
      if (matched[row] != 0) outcome = kMatched;
      matched[row] = outcome == kMatched ? 1 : 0;
      if (outcome == kUnknown) matched_.SetNull(row);
    }
  }

  Result<SinkResult> EmitMarks() {
    // `x IN (SELECT y ...)` without a match is NULL, not false, if x or any y is NULL. But with no
    // rows at all it is false, even for a NULL x. A match makes it true in any case.
    const bool null_keys_count = layout_.is_null_aware && layout_.right_has_rows;
    if (matched_.validity() != nullptr || null_keys_count) {
      uint8_t* known = matched_.mutable_validity();
      for (size_t row = 0; row < batch_->size; ++row) {
        if (null_keys_count && (layout_.right_has_null_key || key_values_.columns[0].IsNull(row)))
          known[row] = 0;
        known[row] |= matched_.values<uint8_t>()[row];
      }
    }
    Batch output = WholeLeft();
    output.columns.push_back(matched_);
    return next_(std::move(output));
  }

  std::shared_ptr<HashJoin> owner_;
  const JoinLayout& layout_;
  const plan::Join& join_;
  SQLSchema left_;
  BatchConsumer next_;
  Evaluator keys_;
  std::vector<SQLField> tested_left_;
  std::vector<SQLField> tested_right_;
  std::optional<RowFilter> condition_;
  std::optional<Evaluator> mark_test_;

  // The batch in hand: each row's next candidate, the rows that have one, and this round's pairs.
  const Batch* batch_ = nullptr;
  Batch key_values_;
  Vector matched_;
  SelectionBuffer chains_;
  SelectionBuffer ends_;
  SelectionBuffer open_;
  size_t open_count_ = 0;
  SelectionBuffer left_rows_;
  SelectionBuffer right_rows_;
  size_t pairs_ = 0;
  SelectionBuffer scratch_;
};

HashJoin::HashJoin(std::shared_ptr<const JoinLayout> layout, MemoryPtr memory,
                   std::shared_ptr<ChunkProgress> progress)
    : layout_(std::move(layout)),
      memory_(std::move(memory)),
      query_(memory_->query()),
      progress_(std::move(progress)) {}

Status HashJoin::Build(Blocks right) {
  ASSIGN_OR_RETURN(build_, LoadRows(std::move(right), layout_->build_schema, memory_.get()));
  const std::vector<RangeIndex::Bound>& bounds = layout_->bounds;
  // To test a few rows together is quicker than to search them.
  constexpr size_t kWorthSearching = 32;
  if (!bounds.empty() && build_.size >= std::min(kWorthSearching, query_.batch_size())) {
    // Sorted by the first inequality, the candidates of a left row are a range of the one chain.
    RETURN_IF_ERROR(memory_->Grow(build_.size * kSortBytesPerRow));
    ASSIGN_OR_RETURN(const auto order,
                     SortRows({&build_.columns[layout_->bound_columns[0]], 1},
                              std::array{RangeIndex::OrderFor(bounds[0])}, query_));
    for (Vector& column : build_.columns) column = Take(column, order);
    ranges_.emplace(bounds, PickColumns(build_, layout_->bound_columns).columns);
  }
  std::vector<JoinTable::Key> keys;
  for (const plan::JoinKey& key : layout_->join.keys) {
    Vector values = build_.columns[layout_->key_columns[keys.size()]];
    // A key without a validity buffer takes the quicker paths of the table.
    if (!HasNull(values)) values.SetValidity(nullptr, nullptr);
    keys.push_back({values, key.right->type(), key.nulls_equal});
  }
  if (layout_->tracks_right()) {
    RETURN_IF_ERROR(memory_->Grow(build_.size));
    right_matched_ = std::vector<std::atomic<uint8_t>>(build_.size);
  }
  return table_.Build(std::move(keys), build_.size, query_, memory_.get());
}

// A filter for each key that is a plain column on the left. It may pass rows that have no match,
// but never drops one that has. Only a join that drops unmatched left rows can use any.
std::vector<RuntimeFilter> HashJoin::MakeRuntimeFilters() const {
  std::vector<RuntimeFilter> tests;
  for (size_t i = 0; i < layout_->join.keys.size() && layout_->join.drops_unmatched_left(); ++i) {
    const auto* column = layout_->join.keys[i].left->As<expr::Column>();
    if (auto test = column != nullptr ? table_.FilterOf(i) : nullptr)
      tests.push_back({column->id, std::move(test)});
  }
  return tests;
}

// Strings stay a dictionary over the build side, so that work on one is not repeated for its pairs.
Vector HashJoin::BuildColumn(size_t column, Selection rows) const {
  const Vector& values = build_.columns[column];
  if (values.size() == 1) return Vector::Constant(values, rows.size());
  if (values.type() != PhysicalType::kString) return Take(values, rows);
  const Buffer indices = Buffer::Copy(rows.data(), rows.size_bytes());
  return Vector::Dictionary(values, rows.size(), indices.as<RowIndex>(), indices.owner());
}

Pipeline HashJoin::Probe(Pipeline left) {
  left.Add(
      [self = shared_from_this(), input = left.schema()](BatchConsumer next) -> BatchConsumer {
        return [prober = std::make_shared<Prober>(self, input, std::move(next))](
                   const Batch& batch) { return prober->Push(batch); };
      },
      layout_->output);
  // Branches run one after another, so all flags are set before this one reads them.
  if (layout_->tracks_right()) left.Append(RemainingRight());
  return left;
}

// The right rows that are known to come out only once every left row has been seen.
Pipeline HashJoin::RemainingRight() {
  const size_t step = 8 * query_.batch_size();
  return {
      MakeSource(query_, (build_.size + step - 1) / step,
                 [this, step, self = shared_from_this()](size_t morsel, const BatchConsumer& emit) {
                   std::vector<RowIndex> rows;
                   for (size_t row = morsel * step;
                        row < std::min((morsel + 1) * step, build_.size); ++row) {
                     if ((right_matched_[row].load(std::memory_order_relaxed) != 0) ==
                         (layout_->join.kind == Kind::kRightSemi))
                       rows.push_back(row);
                   }
                   Batch batch{Map(layout_->left_output,
                                   [&](const SQLField& field) {
                                     return Vector::Nulls(field.logical_type(), rows.size());
                                   }),
                               rows.size()};
                   for (const SQLField& field : layout_->right_output)
                     batch.columns.push_back(
                         BuildColumn(layout_->build_schema.IndexOf(field.id()), rows));
                   return emit(std::move(batch));
                 }),
      layout_->output};
}

}  // namespace bowstring
