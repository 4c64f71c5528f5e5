// The in-memory hash join, for every kind of join.
//
// A JoinTable groups the right rows by key, so a left row's candidates are a range of positions.
// Without keys there is one group, and this is a block nested loop join. While groups are small,
// each candidate is simply tested. If they are crowded, that would take quadratic time, so:
//
//   - a RangeIndex narrows the candidates by up to two inequalities of the condition;
//   - an OR, or the test of a mark, is split into lookups with tables of their own (join_lookup.h).
//
// These compute parts of the condition for whole sides, and so for rows that are in no pair. If
// that fails, they are not used, and the error is left for a pair to raise.
//
// Once built, all this is read-only but for a "matched" flag for each right row, so threads probe
// it without locks (prober.cc). Right rows that come out for having a match, or for lacking one,
// are known only when the whole left input has been probed. So they are a second source, which the
// pipeline runs after the first.
//
// join.cc decides whether the build side fits in memory, and partitions both sides if not.
#include "execution/join/hash_join.h"

#include "common/collections.h"
#include "execution/collect.h"
#include "runtime/parallel.h"

namespace bowstring {
namespace {

SQLSchema UnnamedSchemaOf(const std::vector<ExprPtr>& expressions) {
  return SQLSchema(Map(expressions, [](const ExprPtr& e) { return SQLField::Unnamed(e->type()); }));
}

}  // namespace

HashJoin::HashJoin(std::shared_ptr<const JoinLayout> layout, MemoryPtr memory,
                   std::shared_ptr<ChunkProgress> progress)
    : layout_(std::move(layout)),
      memory_(std::move(memory)),
      query_(memory_->query()),
      progress_(std::move(progress)),
      rows_(std::make_shared<BuildRows>(query_)) {}

Status HashJoin::Build(Blocks right) {
  const plan::Join& join = layout_->join;
  RETURN_IF_ERROR(rows_->Load(std::move(right), layout_->build_schema, memory_.get()));
  if (layout_->tracks_right()) {
    RETURN_IF_ERROR(memory_->Grow(rows_->size()));
    ASSIGN_OR_RETURN(right_matched_, FilledInParallel(query_, rows_->size(), 0));
  }
  std::vector<KeyWords::Key> keys;
  for (const plan::JoinKey& key : join.keys)
    keys.push_back({layout_->key_columns[keys.size()], key.nulls_equal});
  plain_.lookup = &layout_->plain;
  ASSIGN_OR_RETURN(plain_.table, BuildTable(rows_, keys, join.condition || join.mark_test));
  if (plain_.table->is_crowded()) RETURN_IF_ERROR(Refine());
  // A batch for which a refined lookup fails takes the plain one, which must then rank its rows.
  return refined_.empty() || layout_->takes_first() ? AddRanges(&plain_) : Status::OK();
}

Result<std::shared_ptr<const JoinTable>> HashJoin::BuildTable(
    std::shared_ptr<const BuildRows> rows, const std::vector<KeyWords::Key>& keys,
    bool tests_pairs) const {
  using enum JoinTable::Detail;
  const plan::Join& join = layout_->join;
  JoinTable::Detail detail = kGroups;
  if (!tests_pairs && !join.outputs_right()) detail = kPresence;
  // All rows of a key then share the flag of their head.
  if (!join.condition && !join.outputs_left()) detail = kHeads;
  auto table = std::make_shared<JoinTable>();
  RETURN_IF_ERROR(table->Build(std::move(rows), keys, detail, memory_.get()));
  return table;
}

Status HashJoin::Refine() {
  for (const JoinLookup& lookup : layout_->refined) {
    Index index{&lookup, plain_.table};
    if (!lookup.keys.empty()) {
      std::vector<ExprPtr> expressions;
      std::vector<KeyWords::Key> keys;
      for (const size_t column : layout_->key_columns) {
        keys.push_back({keys.size(), layout_->join.keys[keys.size()].nulls_equal});
        expressions.push_back(MakeColumn(layout_->build_schema.field(column)));
      }
      for (const plan::JoinKey& key : lookup.keys) {
        keys.push_back({keys.size(), key.nulls_equal});
        expressions.push_back(key.right);
      }
      Result<std::vector<Batch>> values = Compute(expressions);
      if (!values.ok()) {
        refined_.clear();
        return query_.CheckRunning();
      }
      Blocks blocks;
      for (Batch& batch : *values) blocks.emplace_back(std::move(batch));
      for (const plan::JoinKey& key : lookup.keys)
        RETURN_IF_ERROR(memory_->Grow(rows_->size() * WidthOf(key.right->type().physical())));
      const auto rows = std::make_shared<BuildRows>(query_);
      RETURN_IF_ERROR(rows->Load(std::move(blocks), UnnamedSchemaOf(expressions), memory_.get()));
      ASSIGN_OR_RETURN(index.table, BuildTable(rows, keys, lookup.condition != nullptr));
    }
    RETURN_IF_ERROR(AddRanges(&index));
    // Without its ranges, the one lookup of a ranking is of no use.
    if (layout_->takes_first() && index.table->has_groups() && !index.ranges) break;
    refined_.push_back(std::move(index));
  }
  return Status::OK();
}

Status HashJoin::AddRanges(Index* index) {
  const JoinLookup& lookup = *index->lookup;
  const JoinTable& table = *index->table;
  uint8_t* spent = layout_->join.outputs_left() ? nullptr : right_matched_.as<uint8_t>();
  const bool helps = table.is_crowded() && (lookup.sorted || spent != nullptr);
  if (!table.has_groups() || (!helps && !layout_->takes_first())) return Status::OK();

  std::vector<ExprPtr> expressions = Map(lookup.order, std::mem_fn(&OrderKey::expr));
  if (lookup.sifted) expressions.push_back(lookup.sifted->right);
  Result<std::vector<Batch>> pieces = Compute(expressions);
  if (!pieces.ok())
    return layout_->takes_first() && index == &plain_ ? pieces.status() : query_.CheckRunning();
  ASSIGN_OR_RETURN(const Batch values,
                   ConcatenateBatches(*std::move(pieces), UnnamedSchemaOf(expressions), &query_));
  return index->ranges.emplace().Build(table, lookup, values, spent, query_, memory_.get());
}

Result<std::vector<Batch>> HashJoin::Compute(const std::vector<ExprPtr>& expressions) const {
  RowRequest used;
  for (const ExprPtr& e : expressions) CollectColumns(e, &used.columns);
  const SQLSchema input(used.Among(layout_->build_schema));
  const auto columns = Map(input.fields(), [&](const SQLField& field) -> size_t {
    return layout_->build_schema.IndexOf(field.id());
  });
  std::vector<Batch> batches(rows_->piece_count());
  RETURN_IF_ERROR(rows_->ForEachPiece([&](const BuildRows::Piece& piece) {
    return Evaluator(expressions, input)
        .Evaluate(rows_->Read(columns, piece))
        .Value(&batches[piece.index]);
  }));
  return batches;
}

// A filter for each key that is a plain column on the left. It may pass rows that have no match,
// but never drops one that has. Only a join that drops unmatched left rows can use any.
Result<std::vector<RuntimeFilter>> HashJoin::MakeRuntimeFilters() const {
  const plan::Join& join = layout_->join;
  std::vector<RuntimeFilter> filters;
  for (size_t i = 0; i < join.keys.size() && join.drops_unmatched_left(); ++i) {
    const auto* column = join.keys[i].left->As<expr::Column>();
    if (column == nullptr) continue;
    ASSIGN_OR_RETURN(auto filter, plain_.table->FilterOf(i, join.keys[i].right->type()));
    if (filter) filters.push_back({column->id, std::move(filter)});
  }
  return filters;
}

// The right rows that are known to come out only once every left row has been seen.
Pipeline HashJoin::RemainingRight() {
  const size_t step = 8 * query_.batch_size();
  const auto produce = [this, step, self = shared_from_this()](size_t morsel,
                                                               const BatchConsumer& emit) {
    const uint8_t* matched = right_matched_.as<uint8_t>();
    const RowIndex* heads = plain_.table->has_groups() ? nullptr : plain_.table->row_heads();
    const uint8_t wanted = layout_->join.kind == plan::Join::Kind::kRightSemi ? 1 : 0;
    SelectionBuffer buffer;
    RowIndex* rows = buffer.Reserve(step);
    size_t count = 0;
    for (size_t row = morsel * step, end = std::min(row + step, rows_->size()); row < end; ++row) {
      rows[count] = row;
      const size_t flag = heads != nullptr && heads[row] != kNoRow ? heads[row] : row;
      count += matched[flag] == wanted ? 1 : 0;
    }
    Batch batch{Map(layout_->left_output,
                    [&](const SQLField& f) { return Vector::Nulls(f.logical_type(), count); }),
                count};
    Extend(&batch.columns, rows_->Take(layout_->output_columns, buffer.first(count)).columns);
    return emit(std::move(batch));
  };
  return {MakeSource(query_, (rows_->size() + step - 1) / step, produce), layout_->output};
}

}  // namespace bowstring
