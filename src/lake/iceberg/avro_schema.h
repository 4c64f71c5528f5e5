// The schema of an Avro file, with the field ids that Iceberg adds to it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace bowstring::iceberg {

struct AvroType;
using AvroTypePtr = std::shared_ptr<const AvroType>;

struct AvroType {
  // Ints, longs and enums are encoded alike, and so are strings and bytes.
  enum class Kind : uint8_t {
    kNull,
    kBoolean,
    kLong,
    kFloat,
    kDouble,
    kBytes,
    kFixed,
    kRecord,
    kArray,
    kUnion,
  };

  Kind kind = Kind::kNull;
  // Of a fixed.
  int64_t size = 0;
  bool is_decimal = false;
  // A record's fields, a union's branches, or an array's items. A map is encoded as an array of
  // records of a key and a value, and is held as one.
  std::vector<AvroTypePtr> children{};
  // One for each of a record's fields.
  std::vector<std::optional<int>> field_ids{};
  // How many types it consists of, and how deeply they nest, with each name written out.
  size_t type_count = 1;
  int depth = 0;
};

// Throws Malformed. A type that contains itself is refused, as Iceberg has none.
AvroTypePtr ParseAvroSchema(std::string_view json);

}  // namespace bowstring::iceberg
