// Finding the records in a JSON file: its lines, the items of its array, or one value after
// another.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/text/chunk_stream.h"

namespace bowstring {

enum class JsonLayout : uint8_t { kLines, kArray, kSequence };

Result<JsonLayout> FindJsonLayout(const InputFile& file, const std::string& encoding);

Cutter JsonCutter(JsonLayout layout);

// Only brackets and quotes are looked at; whether a record is JSON is for the parser to say.
Result<std::vector<std::string_view>> SplitRecords(const Chunk& chunk, JsonLayout layout);

}  // namespace bowstring
