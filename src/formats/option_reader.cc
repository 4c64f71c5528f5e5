#include "formats/option_reader.h"

#include <algorithm>

#include "common/collections.h"
#include "common/identifier.h"
#include "common/strings.h"
#include "common/suggestions.h"
#include "types/numbers.h"

namespace bowstring {

OptionReader::OptionReader(const FileOptions& options) {
  for (const auto& [name, value] : options) left_[FoldCase(name)] = value;
}

std::optional<FileOption> OptionReader::Take(std::string_view names) {
  const std::vector<std::string_view> spellings = SplitText(names, ' ');
  known_.emplace_back(spellings[0]);
  std::optional<FileOption> found;
  for (const std::string_view name : spellings) {
    auto entry = left_.extract(std::string(name));
    if (entry.empty()) continue;
    if (found) Reject("given under one name");
    found = std::move(entry.mapped());
  }
  if (!found || found->names.empty() || found->names.size() == found->values.size()) return found;
  Reject("a value for each name");
  return std::nullopt;
}

std::optional<std::string> OptionReader::Text(std::string_view names) {
  const std::optional<FileOption> option = Take(names);
  if (option && option->values.size() == 1 && option->names.empty()) return option->values[0];
  if (option) Reject("one value");
  return std::nullopt;
}

std::optional<bool> OptionReader::Flag(std::string_view names) {
  const std::optional<std::string> text = Text(names);
  const std::optional<bool> flag = text ? ParseBoolean(*text) : std::nullopt;
  if (text && !flag) Reject("true or false");
  return flag;
}

std::optional<int64_t> OptionReader::Count(std::string_view names, int64_t least) {
  const std::optional<std::string> text = Text(names);
  const std::optional<Int128> count = text ? ParseInteger(*text) : std::nullopt;
  if (count && *count >= least && *count <= INT64_MAX) return static_cast<int64_t>(*count);
  if (text) Reject(Concat("a whole number from ", least));
  return std::nullopt;
}

std::optional<char> OptionReader::Character(std::string_view names) {
  const std::optional<std::string> text = Text(names);
  if (!text) return std::nullopt;
  if (*text == "\\t") return '\t';
  const char first = text->empty() ? '\0' : text->front();
  if (text->size() <= 1 && (first & 0x80) == 0 && first != '\n' && first != '\r') return first;
  Reject("one ASCII character");
  return std::nullopt;
}

std::optional<std::string> OptionReader::Choice(std::string_view names,
                                                const std::vector<std::string>& choices) {
  const std::optional<std::string> text = Text(names);
  if (text && std::ranges::count(choices, FoldCase(*text)) > 0) return FoldCase(*text);
  if (text) Reject("one of " + JoinTexts(choices));
  return std::nullopt;
}

std::vector<std::string> OptionReader::List(std::string_view names) {
  const FileOption option = Take(names).value_or(FileOption());
  if (!option.names.empty()) Reject("a list");
  return option.values;
}

void OptionReader::Reject(std::string_view expected) {
  status_ &= Error(ErrorCode::kInvalidArgument, "the option ", known_.back(), " must be ", expected)
                 .ToStatus();
}

Status OptionReader::Finish(std::string_view what) const {
  RETURN_IF_ERROR(status_);
  if (left_.empty()) return Status::OK();
  const std::string& name = left_.begin()->first;
  Error error(ErrorCode::kInvalidArgument, "there is no option ", Quoted(name), " for ", what);
  Suggest(&error, {}, NearestNames(name, known_));
  return error.Detail("the options are ", JoinTexts(known_)).ToStatus();
}

}  // namespace bowstring
