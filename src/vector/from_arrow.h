// Reading Arrow arrays as vectors.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "common/error.h"
#include "vector/value.h"
#include "vector/vector.h"

namespace bowstring {

// Reads pieces of one column's arrays, of any Arrow type, as vectors of its logical type.
// Fixed-width values and the bytes of strings are not copied. A dictionary is converted once for
// as long as the arrays share it, so use one reader for a column on each thread.
class ArrowReader {
 public:
  struct Window;

  // The vectors have the type that the arrays' own stands for.
  ArrowReader() = default;
  // For a column whose type says more than its arrays' does, as types/arrow_import.h tells.
  explicit ArrowReader(LogicalType type) : type_(std::move(type)), is_type_given_(true) {}

  // Rows [offset, offset + size), or only `rows` of those, which count from `offset`. Other rows
  // cost nothing.
  Result<Vector> Read(const std::shared_ptr<arrow::ArrayData>& array, size_t offset, size_t size,
                      std::optional<Selection> rows = std::nullopt);

 private:
  Result<Vector> Read(const Window& window);
  Result<Vector> ReadDictionary(const Window& window);
  Result<Vector> ReadValues(const Window& window);
  Result<Vector> ReadLabels(const Window& window);
  Result<Vector> ReadStruct(const Window& window);
  Result<Vector> ReadList(const Window& window);

  ArrowType arrow_type_;
  LogicalType type_;
  bool is_type_given_ = false;
  std::shared_ptr<arrow::ArrayData> dictionary_;
  Vector entries_;
  std::vector<ArrowReader> children_;
};

// A reader for each of these columns of a table.
std::vector<ArrowReader> ReadersOf(const arrow::Schema& schema, std::span<const int> columns);

Result<Value> ValueFromArrow(const arrow::Scalar& scalar);

}  // namespace bowstring
