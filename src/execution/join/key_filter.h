// The set of one join key's values on the build side, as a test for the probe side.
#pragma once

#include <memory>
#include <optional>

#include "eval/row_filter.h"
#include "execution/join/key_words.h"

namespace bowstring {

// Exact for integers that lie close together, as a bit for each value of their range. A few
// integers that lie far apart are hashed to one bit each. A Bloom filter for other keys, and just
// the range for very many integers. NULL never passes.
class KeyFilter : public VectorFilter {
 public:
  // `words` are those of one key, which has at most `distinct` values. `bitmap` is theirs, or
  // empty. Null if a filter would not pay.
  static Result<std::shared_ptr<const VectorFilter>> Make(const BuildRows& rows, KeyWords words,
                                                          const LogicalType& type, size_t distinct,
                                                          Buffer bitmap);

  size_t Select(const Vector& values, RowIndex* out) const override;
  std::optional<ColumnConstraint> AsConstraint() const override { return constraint_; }

 private:
  void Constrain(const BuildRows& rows, const LogicalType& type);
  Status FillHashedBitmap(const BuildRows& rows, size_t distinct);
  Status FillBloom(const BuildRows& rows, size_t distinct);
  size_t SelectInBitmap(const Vector& flat, RowIndex* out) const;

  KeyWords words_;
  // At most one of these is set.
  Buffer bitmap_;
  Buffer bloom_;
  // Set if the bitmap is hashed.
  std::optional<int> hash_shift_;
  std::optional<ColumnConstraint> constraint_;
};

}  // namespace bowstring
