// All that a call of a quantile function asks for: one fraction, or a list of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "functions/aggregate/quantile.h"

namespace bowstring {

// Whoever has the values asks Locate which of them are needed, and gives those to Finish.
class Quantiles {
 public:
  enum class Method : uint8_t {
    kDiscrete,    // The first value at or past the quantile.
    kLower,       // The last value at or before the continuous quantile.
    kHigher,      // The first value at or past that.
    kNearest,     // The nearer of those two.
    kContinuous,  // Of doubles, intervals, or values that are held in 64 or 128 bits.
  };

  // From the call's second argument, or one half if it has none. The values are taken as `type`.
  static Result<Quantiles> Of(const CallSite& call, Method method, const LogicalType& type);

  // The same fractions, counted from the other end.
  Quantiles Reversed() const;

  const LogicalType& value_type() const { return type_; }
  LogicalType result_type() const;

  // How many values a group's result is made of.
  size_t width() const { return fractions_.size() * (method_ == Method::kContinuous ? 2 : 1); }

  // Sets `positions` to those of the width() values among `count` sorted ones, or empties it if
  // there are none. Appends to `weights` what Finish needs for this group.
  void Locate(size_t count, std::vector<size_t>* positions, std::vector<Int128>* weights) const;

  // `picked` is flat, and has width() values for each group. They are NULL if it has no rows.
  Vector Finish(const Vector& picked, std::span<const Int128> weights) const;

 private:
  size_t PositionOf(const Quantile& fraction, size_t count) const;
  Vector Interpolate(const Vector& pairs, std::span<const Int128> weights) const;

  Method method_ = Method::kDiscrete;
  LogicalType type_;
  // Never empty. One that stands in for an empty list tells which groups have rows.
  std::vector<Quantile> fractions_;
  std::optional<uint32_t> list_size_;
};

}  // namespace bowstring
