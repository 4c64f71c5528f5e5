#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace bowstring {

/// \brief The value of an option of a reader or a writer: one value, a list, or a list by name.
struct FileOption {
  FileOption() = default;
  FileOption(std::string text) : values{std::move(text)} {}
  FileOption(const char* text) : values{text} {}
  FileOption(char character) : values{std::string(1, character)} {}
  FileOption(bool flag) : values{flag ? "true" : "false"} {}
  FileOption(int number) : values{std::to_string(number)} {}
  FileOption(int64_t number) : values{std::to_string(number)} {}

  static FileOption List(std::vector<std::string> items) {
    FileOption option;
    option.values = std::move(items);
    return option;
  }

  static FileOption ByName(const std::vector<std::pair<std::string, std::string>>& items) {
    FileOption option;
    for (const auto& [name, value] : items) {
      option.names.push_back(name);
      option.values.push_back(value);
    }
    return option;
  }

  std::vector<std::string> values;
  /// One for each value, or none.
  std::vector<std::string> names;
};

/// \brief Options under the names that they have in SQL. One that is not known is an error.
///
///     ctx.ReadCsv("a.csv", {{"delim", ';'}, {"types", FileOption::ByName({{"zip", "VARCHAR"}})}});
///     frame.WriteParquet("out", {{"partition_by", FileOption::List({"year", "month"})}});
using FileOptions = std::map<std::string, FileOption>;

}  // namespace bowstring
