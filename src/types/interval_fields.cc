#include "types/interval_fields.h"

#include <array>
#include <utility>

#include "types/text_cursor.h"

namespace bowstring {
namespace {

// Each field, with the character that parts it from the one before.
constexpr auto kIntervalFields = std::to_array<std::pair<std::string_view, char>>(
    {{"year", 0}, {"month", '-'}, {"day", 0}, {"hour", ' '}, {"minute", ':'}, {"second", ':'}});
constexpr size_t kDayField = 2;

}  // namespace

bool IsFieldRange(size_t first, size_t last) {
  return first < last && (first < kDayField) == (last < kDayField);
}

std::optional<size_t> IntervalField(std::string_view word) {
  if (word.ends_with('s')) word.remove_suffix(1);
  for (size_t i = 0; i < kIntervalFields.size(); ++i) {
    if (kIntervalFields[i].first == word) return i;
  }
  return std::nullopt;
}

std::optional<std::string> SpellFields(std::string_view text, size_t first, size_t last) {
  TextCursor cursor{Trim(text)};
  std::string spelled;
  int sign = 1;
  for (size_t field = first; field <= last; ++field) {
    if (field > first && !cursor.Take(kIntervalFields[field].second)) return std::nullopt;
    if (field == first || field == kDayField + 1) sign = cursor.Sign();
    const std::string_view count = cursor.While([](char c) { return IsDigit(c) || c == '.'; });
    const bool is_inner = field > first && field != kDayField + 1;
    const int64_t whole = TextCursor{count}.Number(1, 2);
    if (count.empty() || (is_inner && (whole < 0 || whole >= (field < kDayField ? 12 : 60))))
      return std::nullopt;
    const bool is_alone = field == first && cursor.text.empty();
    spelled += Concat(spelled.empty() ? "" : " ", sign < 0 ? "-" : "", count, " ",
                      kIntervalFields[is_alone ? last : field].first);
    if (cursor.text.empty()) return spelled;
  }
  return std::nullopt;
}

}  // namespace bowstring
