// What the shell knows of its terminal.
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
  bool has_colour() const { return has_colour_; }
  size_t Columns() const;

  // Each gives the text as it is where there is no colour.
  std::string Bold(std::string_view text) const { return Styled("1", text); }
  std::string Alarming(std::string_view text) const { return Styled("1;31", text); }

 private:
  std::string Styled(std::string_view code, std::string_view text) const;

  int descriptor_;
  bool exists_;
  bool is_capable_;
  bool has_colour_;
};

}  // namespace bowstring::shell
