// An ENUM's value is one of its labels. It is held as the label's position, and sorts by that.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <arrow/type_fwd.h>

#include "types/logical_type.h"

namespace bowstring {

// Immutable.
class EnumLabels {
 public:
  // Null if a label is there twice.
  static std::shared_ptr<const EnumLabels> Make(const std::vector<std::string_view>& labels);

  size_t size() const { return positions_.size(); }
  std::string_view label(size_t position) const;
  std::optional<uint32_t> Find(std::string_view label) const;
  // The dictionary of the type's Arrow arrays.
  const std::shared_ptr<arrow::StringArray>& array() const { return array_; }

  // Whether all of the other's labels are among these, in the same order.
  bool Includes(const EnumLabels& other) const;
  bool operator==(const EnumLabels& other) const {
    return this == &other || (size() == other.size() && Includes(other));
  }

  // As Polars has them in a field's metadata: each label's size, a semicolon and the label.
  std::string Serialize() const;
  // Null if the text is not of that form.
  static std::shared_ptr<const EnumLabels> Deserialize(std::string_view text);

 private:
  std::shared_ptr<arrow::StringArray> array_;
  std::unordered_map<std::string_view, uint32_t> positions_;
};

}  // namespace bowstring
