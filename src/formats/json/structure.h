// Type inference for JSON: a tree of the kinds of value that have been seen at each path in the
// records. Its type is the narrowest that holds them all.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "formats/json/walk.h"
#include "formats/text/type_inference.h"

namespace bowstring {

class JsonStructure {
 public:
  void Observe(JsonValue value, const TimeFormats& formats, int depth);
  void ObserveFields(JsonObject object, const TimeFormats& formats, int depth = 0);

  // As if it had observed the values of `other` too. Keys match as they are spelt.
  void Merge(const JsonStructure& other);
  // The same for the records of another file, whose keys match in any case. Returns the position of
  // each of its keys here.
  std::vector<size_t> MergeFile(const JsonStructure& records);

  bool has_values() const { return kinds_ != 0; }
  const std::vector<std::string>& names() const { return names_; }
  // A list's element or an object's field, as in Type(). Null if there is none.
  const JsonStructure* child(size_t i) const;

  // Values of several kinds are text, as JSON if they are not strings.
  LogicalType Type() const;
  arrow::FieldVector Fields() const;

  // Checks a record as Observe would, and keeps nothing.
  static void Validate(JsonObject record) { JsonStructure().ObserveFields(record, {}); }

 private:
  bool Has(JsonKind kind) const { return (kinds_ & (1U << static_cast<int>(kind))) != 0; }

  size_t PositionOf(std::string_view name);

  unsigned kinds_ = 0;
  TypeGuess numbers_;
  TypeGuess strings_;
  // Whether every string is "NaN" or an infinity, which is how strict JSON has to write them.
  bool strings_are_numbers_ = true;
  bool has_plain_string_ = false;
  // A list's one element, or an object's fields, in the order of their names.
  std::vector<JsonStructure> element_;
  std::vector<JsonStructure> fields_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, size_t> positions_;
};

bool SpellsNonFinite(std::string_view text);

}  // namespace bowstring
