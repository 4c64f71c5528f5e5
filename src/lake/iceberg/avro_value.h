// Avro's binary encoding. A value is a view of its bytes and is decoded only when it is asked for,
// so the statistics of the columns that no query filters on cost no more than their bytes.
//
// Everything here throws Malformed if the bytes do not fit the type, or the type the question.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "lake/iceberg/avro_schema.h"

namespace bowstring::iceberg {

class AvroValue;

// Takes values off the front of some bytes.
class AvroDecoder {
 public:
  explicit AvroDecoder(std::string_view bytes) : rest_(bytes) {}

  size_t remaining() const { return rest_.size(); }

  int64_t ReadLong();
  std::string_view ReadFixed(int64_t size);
  std::string_view ReadBytes() { return ReadFixed(ReadLong()); }
  // The number of items in the next block of an array or a map, which is 0 at its end.
  int64_t ReadItemCount();
  // For a union, the value of its branch.
  AvroValue Read(const AvroType& type);

 private:
  const AvroType& ReadBranch(const AvroType& type);
  void Skip(const AvroType& type);

  std::string_view rest_;
};

// It outlives neither its type nor its bytes.
class AvroValue {
 public:
  // NULL.
  AvroValue();
  AvroValue(const AvroType& type, std::string_view encoded) : type_(&type), encoded_(encoded) {}

  const AvroType& type() const { return *type_; }
  bool is_null() const { return type_->kind == AvroType::Kind::kNull; }

  // Of a boolean too.
  int64_t AsLong() const;
  int AsInt() const;
  std::optional<int64_t> AsOptionalLong() const;
  // Of a float too.
  double AsDouble() const;
  // Of a string or a fixed too.
  std::string_view AsBytes() const;
  // Of an array. NULL has none.
  std::vector<AvroValue> Items() const;
  // In an array of records of an integer key and a value. NULL if it is, or lacks the key.
  AvroValue Lookup(int key) const;

 private:
  friend class AvroRecord;

  const AvroType* type_;
  std::string_view encoded_;
};

// A record, split into its fields.
class AvroRecord {
 public:
  explicit AvroRecord(const AvroValue& record);

  const std::vector<AvroValue>& fields() const { return fields_; }
  bool Has(int field_id) const;
  // NULL if there is no such field.
  AvroValue operator[](int field_id) const;

 private:
  const AvroType* type_;
  std::vector<AvroValue> fields_;
};

}  // namespace bowstring::iceberg
