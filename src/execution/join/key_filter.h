// The set of one join key's values on the build side, as a test for the probe side.
#pragma once

#include <bit>
#include <memory>
#include <optional>

#include "eval/row_filter.h"

namespace bowstring {

// Exact for integers that lie close together, as a bit for each value of their range. A Bloom
// filter for anything else. NULL never passes.
class KeyFilter : public VectorFilter {
 public:
  // Null if the keys are not such integers and `exact_only` is set. `keys` is flat.
  static std::shared_ptr<KeyFilter> Make(const Vector& keys, const LogicalType& type,
                                         bool exact_only);

  size_t Select(const Vector& values, RowIndex* out) const override;
  std::optional<ColumnConstraint> AsConstraint() const override { return bounds_; }

  bool is_exact() const { return is_exact_; }
  size_t bytes() const { return words_.size(); }

  // For an exact filter: bit i is the value low() + i. The last bit, at range(), is never set.
  std::span<const uint64_t> words() const {
    return {words_.as<uint64_t>(), words_.size() / sizeof(uint64_t)};
  }
  uint64_t low() const { return low_; }
  uint64_t range() const { return range_; }

 private:
  void FillBloom(const Vector& keys);

  Buffer words_;
  bool is_exact_ = false;
  uint64_t low_ = 0;
  uint64_t range_ = 0;
  std::optional<ColumnConstraint> bounds_;
};

}  // namespace bowstring
