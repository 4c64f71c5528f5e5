#include "tools/project/dot_commands.h"

#include <algorithm>

#include "common/strings.h"
#include "sql/lexer.h"

namespace bowstring {
namespace {

bool StartsWithCommand(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  return text.size() > 1 && text[0] == '.' && text[1] >= 'A';
}

}  // namespace

std::vector<Span> FindDotCommands(std::string_view text) {
  std::vector<Span> commands;
  // Where the next statement starts. The text is lexed only as far as a line starts with a dot.
  size_t position = 0;
  for (size_t line = 0, end = 0; line < text.size(); line = end + 1) {
    end = std::min(text.find('\n', line), text.size());
    if (!StartsWithCommand(text.substr(line))) continue;
    // The statement that starts on this line, if any, is cut off after its dot.
    const size_t dot = text.find('.', line);
    while (position <= line) {
      size_t next = position;
      if (LexStatement(text.substr(0, dot + 1), &next)[0].span.begin == dot) {
        commands.push_back({static_cast<uint32_t>(line), static_cast<uint32_t>(end)});
        position = end;
      } else if (next <= dot) {
        position = next;
      } else {
        LexStatement(text, &position);
      }
    }
  }
  return commands;
}

std::optional<std::string_view> PathToRead(std::string_view line) {
  line = Trim(line.substr(0, line.find_last_not_of(" \t\r;") + 1));
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  if (word != ".read") return std::nullopt;
  const std::string_view path = Trim(line.substr(word.size()));
  const bool is_quoted =
      path.size() > 1 && path.front() == path.back() && (path[0] == '\'' || path[0] == '"');
  return is_quoted ? path.substr(1, path.size() - 2) : path;
}

bool Quits(std::string_view line) {
  line = Trim(line);
  const std::string_view word = line.substr(0, line.find_first_of(" \t\r;"));
  return word == ".quit" || word == ".exit";
}

}  // namespace bowstring
