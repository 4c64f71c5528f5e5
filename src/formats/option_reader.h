// Taking the options of a reader or a writer, one by one.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bowstring/file_options.h"
#include "common/error.h"
#include "io/file_format.h"

namespace bowstring {

// An option is asked for by its names, separated by spaces: the usual one, then its aliases. A
// bad value gives the default, and fails Finish.
class OptionReader {
 public:
  explicit OptionReader(const FileOptions& options);

  std::optional<FileOption> Take(std::string_view names);
  std::optional<std::string> Text(std::string_view names);
  std::optional<bool> Flag(std::string_view names);
  std::optional<int64_t> Count(std::string_view names, int64_t least = 0);
  // One ASCII character, or 0 for the empty string. `\t` is a tab.
  std::optional<char> Character(std::string_view names);
  // One of `choices`, in lower case.
  std::optional<std::string> Choice(std::string_view names,
                                    const std::vector<std::string>& choices);
  std::vector<std::string> List(std::string_view names);
  // The option `format`, which takes any extension.
  std::optional<FileFormat> Format() {
    return FormatNamed(Choice("format", FormatExtensions()).value_or(""));
  }

  // Records that the option which was last asked for is wrong.
  void Reject(std::string_view expected);

  // Fails if a value was bad.
  const Status& status() const { return status_; }
  // Fails then too, or if an option was never asked for. `what` is such as "CSV".
  Status Finish(std::string_view what) const;

 private:
  FileOptions left_;
  std::vector<std::string> known_;
  Status status_;
};

}  // namespace bowstring
