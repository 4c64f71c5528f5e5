// A diagnostic as text for people and as JSON for programs.
#include <algorithm>

#include <fmt/format.h>

#include "bowstring/diagnostic.h"
#include "bowstring/secrets.h"
#include "common/collections.h"
#include "common/display.h"
#include "common/json_text.h"
#include "common/text_position.h"

namespace bowstring {
namespace {

// The bytes of a long line that are shown before a mark, and in all.
constexpr size_t kLead = 60;
constexpr size_t kWindow = 160;

// Tabs become spaces, so that marks line up whatever the terminal's tab stops.
std::string Shown(std::string_view text) {
  std::string spaced;
  for (const char byte : text) spaced.append(byte == '\t' ? 4 : 1, byte == '\t' ? ' ' : byte);
  return Harmless(spaced);
}

struct Mark {
  Span span;
  char sign;
  std::string_view note;
};

// The masks of a text are found once for all of its findings. Valid until the next call.
std::string_view WithoutSecrets(const std::shared_ptr<const std::string>& text) {
  thread_local std::weak_ptr<const std::string> last;
  // Empty if there is nothing to mask.
  thread_local std::string masked;
  if (last.lock() != text) {
    std::string found = MaskSecrets(*text);
    std::string(found == *text ? "" : std::move(found)).swap(masked);
    last = text;
  }
  return masked.empty() ? *text : masked;
}

// Each line that has a mark, once, cut short if it is long, with its marks below it.
std::string Excerpts(const std::shared_ptr<const std::string>& written, std::vector<Mark> marks) {
  const std::string_view source = WithoutSecrets(written);
  std::erase_if(marks, [&](const Mark& m) { return m.span.empty() || m.span.end > source.size(); });
  if (marks.empty()) return {};
  std::ranges::stable_sort(marks, {}, [](const Mark& mark) { return mark.span.begin; });
  const size_t gutter =
      std::to_string(TextPosition::Of(written, marks.back().span.begin).line).size();
  std::string text, lead;
  size_t from = 0, to = 0;
  for (const Mark& mark : marks) {
    const size_t begin = mark.span.begin;
    if (begin >= to) {
      const auto position = TextPosition::Of(written, begin);
      // Past the window, all that counts is that the line goes on.
      const std::string_view near = source.substr(0, begin + 2 * kWindow);
      const size_t line_end = std::min(near.find_first_of("\r\n", begin), near.size());
      const bool fits = line_end - position.line_begin <= kWindow;
      from = fits ? position.line_begin : begin - std::min(begin - position.line_begin, kLead);
      to = std::min(line_end, from + kWindow);
      while (from < begin && !TextPosition::StartsCharacter(source[from])) ++from;
      while (to < line_end && !TextPosition::StartsCharacter(source[to])) ++to;
      lead = from > position.line_begin ? "..." : "";
      text += fmt::format("\n{:>{}} | {}{}{}", position.line, gutter, lead,
                          Shown(source.substr(from, to - from)), to < line_end ? "..." : "");
    }
    const auto width = [&](size_t first, size_t last) {
      return DisplayWidth(Shown(source.substr(first, last - first)));
    };
    const size_t signs =
        std::max<size_t>(1, width(begin, std::clamp<size_t>(mark.span.end, begin, to)));
    text += fmt::format(
        "\n{:{}} | {}{}{}{}", "", gutter, std::string(lead.size() + width(from, begin), ' '),
        std::string(signs, mark.sign), mark.note.empty() ? "" : " ", Harmless(mark.note));
  }
  return text;
}

// Further lines stand under the first.
std::string Note(std::string_view kind, const std::string& text) {
  if (text.empty()) return {};
  std::string note = fmt::format("\n  {}: ", kind);
  for (const char byte : Harmless(text, "\n")) {
    note += byte;
    if (byte == '\n') note.append(kind.size() + 4, ' ');
  }
  return note;
}

const char* SeverityOf(const Diagnostic& diagnostic) {
  return diagnostic.is_warning() ? "warning" : "error";
}

}  // namespace

std::string Diagnostic::Render() const {
  std::string text =
      fmt::format("{}[{}]: {}", SeverityOf(*this), ErrorCodeName(code), Harmless(message, "\n"));
  if (source != nullptr) {
    if (!file.empty() && step.empty() && !span.empty()) {
      const auto position = TextPosition::Of(source, span.begin);
      text += fmt::format("\n--> {}:{}:{}", Harmless(file), position.line, position.column);
    }
    std::vector<Mark> marks = {{span, '^'}};
    for (const Label& label : labels) marks.push_back({label.span, '-', label.text});
    text += Excerpts(source, std::move(marks));
  }
  if (!step.empty())
    text += Note("step", file.empty() ? step : fmt::format("{}, at {}:{}", step, file, line));
  return text + Note("detail", detail) + Note("hint", hint);
}

std::string Diagnostic::ToJson() const {
  const auto range = [](Span bytes) {
    return fmt::format(R"({{"begin":{},"end":{}}})", bytes.begin, bytes.end);
  };
  const auto with_span = [&](Span bytes, std::string_view key, const std::string& value) {
    return fmt::format(R"({{"span":{},"{}":{}}})", range(bytes), key, JsonString(value));
  };
  const auto or_null = [](const std::string& value) {
    return value.empty() ? "null" : JsonString(value);
  };
  std::string place =
      fmt::format(R"("line":{},"column":null)", line > 0 ? std::to_string(line) : "null");
  if (source != nullptr && !span.empty() && step.empty()) {
    const auto position = TextPosition::Of(source, span.begin);
    place = fmt::format(R"("line":{},"column":{})", position.line, position.column);
  }
  return fmt::format(
      R"({{"severity":"{}","code":{},"message":{},"detail":{},"hint":{},"step":{},"file":{},{},)"
      R"("span":{},"labels":[{}],"fixes":[{}]}})",
      SeverityOf(*this), JsonString(ErrorCodeName(code)), JsonString(message), JsonString(detail),
      JsonString(hint), or_null(step), or_null(file), place, span.empty() ? "null" : range(span),
      JoinTexts(Map(labels, [&](const Label& l) { return with_span(l.span, "text", l.text); }),
                ","),
      JoinTexts(
          Map(fixes, [&](const Fix& f) { return with_span(f.span, "replacement", f.replacement); }),
          ","));
}

}  // namespace bowstring
