// Building a vector of a given type from the values at one path in JSON records.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/json/structure.h"
#include "formats/text/type_inference.h"
#include "runtime/memory_budget.h"
#include "vector/string_heap.h"

namespace bowstring {

// Thrown for a value that the type does not hold, or a key that it lacks.
struct JsonTypeMismatch {
  std::string text;
  bool is_key = false;
};

// Accounts for the memory of a chunk's NULLs. Each key that a record lacks is one, so there can be
// far more of them than the chunk has bytes.
class NullCounter {
 public:
  explicit NullCounter(MemoryReservation* memory) : memory_(memory) {}

  // Throws a Failure if they outgrow the memory limit.
  void Add();

 private:
  MemoryReservation* memory_;
  size_t count_ = 0;
};

// For one chunk. A list or a struct has a builder for each child.
class JsonColumnBuilder {
 public:
  // Where a type comes from.
  struct Origin {
    // What the sample has at this place.
    const JsonStructure* sample = nullptr;
    // The user's type, which the values are then cast to. Its scalars are collected as text.
    std::optional<LogicalType> declared;
  };

  JsonColumnBuilder(LogicalType type, Origin origin, const TimeFormats& formats,
                    NullCounter* nulls);
  // For whole records, with an origin for each field.
  JsonColumnBuilder(LogicalType type, std::span<const Origin> fields, const TimeFormats& formats,
                    NullCounter* nulls);

  // For the builder of whole records: only these fields are kept.
  void KeepOnly(std::span<const int> fields, bool ignores_unknown_keys);
  void AppendFields(JsonObject object);
  // After a mismatch, the field that had it, or the number of fields if that was a key.
  size_t current_field() const { return current_; }

  Vector FinishField(size_t field);

 private:
  bool IsDeclared(TypeId id) const { return origin_.declared && origin_.declared->id() == id; }
  void Append(JsonValue value);
  void AppendEntries(JsonObject object);
  void AppendNull();
  void AppendScalar(JsonKind kind, std::string_view text);
  StringRef AddDeclared(std::string_view text);
  size_t FieldNamed(std::string_view name);
  Vector Finish();

  LogicalType type_;
  // Made when a key is first out of order.
  std::unordered_map<std::string_view, size_t> fields_by_name_;
  Origin origin_;
  const TimeFormats* formats_;
  NullCounter* nulls_;
  ValueParser parser_;
  bool is_wanted_ = true;
  bool ignores_unknown_keys_ = false;
  std::vector<uint8_t> validity_;
  // Scalars are kept as text, and converted together.
  std::vector<StringRef> texts_;
  StringHeap heap_;
  std::vector<ListRef> lists_;
  std::vector<JsonColumnBuilder> children_;
  size_t current_ = 0;
};

}  // namespace bowstring
