// What the fuzzer feeds. Any bytes must give a valid result or a coded error other than `internal`.
#pragma once

#include <string>
#include <string_view>

namespace bowstring {

// `target` is sql, csv, json or parquet. Gives what went wrong, or nothing.
std::string Fuzz(std::string_view target, std::string_view input);

}  // namespace bowstring
