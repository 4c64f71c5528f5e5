// Avro's object container file, which manifests and their lists are. It is read whole.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "common/error.h"
#include "lake/iceberg/avro_value.h"

namespace bowstring::iceberg {

// Its values are views of it, so it is never moved. Call it under GuardRead.
class AvroFile {
 public:
  static Result<std::unique_ptr<const AvroFile>> Parse(std::string_view bytes);

  // From the header.
  std::optional<std::string> Property(const std::string& key) const;
  void ForEachRecord(const std::function<void(const AvroRecord&)>& visit) const;
  // About how much memory it holds.
  size_t bytes() const;

 private:
  std::map<std::string, std::string> properties_;
  AvroTypePtr type_;
  // All blocks, decompressed and end to end.
  std::string data_;
  size_t record_count_ = 0;
};

}  // namespace bowstring::iceberg
