// What the shell knows of its terminal, and how text is made safe and measured for one.
#pragma once

#include <string>
#include <string_view>

namespace bowstring::shell {

// One of the standard streams.
class Terminal {
 public:
  explicit Terminal(int descriptor);

  bool exists() const { return exists_; }
  // Whether it can redraw a line.
  bool is_capable() const { return is_capable_; }
  size_t Columns() const;

  // Each gives the text as it is where there is no colour.
  std::string Bold(std::string_view text) const { return Styled("1", text); }
  std::string Faint(std::string_view text) const { return Styled("2", text); }
  std::string Alarming(std::string_view text) const { return Styled("1;31", text); }

 private:
  std::string Styled(std::string_view code, std::string_view text) const;

  int descriptor_;
  bool exists_;
  bool is_capable_;
  bool has_colour_;
};

// With escapes for what would move the cursor, start a command or reorder the line, and for bytes
// that are not UTF-8. The characters in `kept` stay.
std::string Harmless(std::string_view text, std::string_view kept = {});

// The columns that harmless text takes.
size_t DisplayWidth(std::string_view text);

// At most `width` columns, with an ellipsis if anything is cut.
std::string Shortened(std::string_view text, size_t width);

}  // namespace bowstring::shell
