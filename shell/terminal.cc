#include "terminal.h"

#include <cstdlib>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace bowstring::shell {
namespace {

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Terminal::Terminal(int descriptor)
    : descriptor_(descriptor),
      exists_(isatty(descriptor) != 0),
      is_capable_(exists_ && Variable("TERM") != "dumb"),
      has_colour_(is_capable_ && Variable("NO_COLOR").empty()) {}

size_t Terminal::Columns() const {
  winsize size{};
  return ioctl(descriptor_, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string Terminal::Styled(std::string_view code, std::string_view text) const {
  return has_colour_ ? fmt::format("\x1B[{}m{}\x1B[0m", code, text) : std::string(text);
}

}  // namespace bowstring::shell
