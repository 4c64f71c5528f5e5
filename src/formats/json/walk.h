// Walking JSON values with simdjson, whose faults are thrown. Numbers stay as they were written.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <simdjson.h>

#include "formats/text/chunk_stream.h"

namespace bowstring {

using JsonValue = simdjson::ondemand::value;
using JsonObject = simdjson::ondemand::object;

enum class JsonKind : uint8_t { kNull, kBoolean, kNumber, kString, kList, kObject };

// The text of a scalar, with any quotes, or the bracket that opens anything else.
std::string_view TokenOf(JsonValue& value);

// NaN and Infinity, which Python writes, are numbers.
JsonKind KindOf(std::string_view token);

// A fault of a record that is well-formed.
struct JsonFault {
  std::string problem;
  ErrorCode code = ErrorCode::kInvalidFile;
};

class RecordParser {
 public:
  // A record that is no object is given as one with the field `value`. `record` is in `chunk`.
  Status Parse(const Chunk& chunk, std::string_view record,
               const std::function<void(JsonObject)>& visit);

 private:
  simdjson::ondemand::parser parser_;
  std::string wrapped_;
};

}  // namespace bowstring
