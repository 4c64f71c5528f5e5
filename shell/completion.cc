#include "completion.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "commands.h"

namespace bowstring::shell {
namespace {

Completion Among(std::vector<std::string> choices, std::string_view before, size_t begin) {
  std::erase_if(choices, [&](const std::string& choice) {
    return !choice.starts_with(before.substr(begin));
  });
  std::ranges::sort(choices);
  return {begin, std::move(choices)};
}

Completion CompletePath(const SessionContext& session, std::string_view before, size_t begin) {
  if (HasConfinedFiles(session)) return {before.size()};
  const size_t name = std::max(begin, before.rfind('/') + 1);
  const std::string folder(before.substr(begin, name - begin));
  std::vector<std::string> names;
  std::error_code failed;
  for (std::filesystem::directory_iterator entry(folder.empty() ? "." : folder, failed), end;
       entry != end; entry.increment(failed)) {
    const std::string own = entry->path().filename();
    if (own.starts_with('.') && name == before.size()) continue;
    names.push_back(own + (entry->is_directory(failed) ? "/" : ""));
  }
  return Among(std::move(names), before, name);
}

// Where the string that is open at the end starts, or 0.
size_t OpenString(std::string_view sql) {
  char quote = '\0';
  size_t start = 0;
  for (size_t i = 0; i < sql.size(); ++i) {
    if (quote == '\0' && (sql[i] == '\'' || sql[i] == '"')) {
      quote = sql[i];
      start = i + 1;
    } else if (sql[i] == quote) {
      quote = '\0';
    }
  }
  return quote == '\'' ? start : 0;
}

// `sql` ends with the quote that opens a string.
bool TakesPath(std::string_view sql) {
  constexpr std::array kBeforePath = {"from", "join",     "to",    "location",
                                      "copy", "describe", "schema"};
  sql.remove_suffix(1);
  sql = sql.substr(0, sql.find_last_not_of(" \t\r\n") + 1);
  const bool is_argument = sql.ends_with('(') || sql.ends_with("([");
  if (is_argument) sql = sql.substr(0, sql.rfind('('));
  std::string word;
  for (; !sql.empty(); sql.remove_suffix(1)) {
    const auto last = static_cast<unsigned char>(sql.back());
    if (std::isalnum(last) == 0 && last != '_') break;
    word += static_cast<char>(std::tolower(last));
  }
  std::ranges::reverse(word);
  return is_argument ? word.starts_with("read_") : std::ranges::count(kBeforePath, word) > 0;
}

}  // namespace

Completion CompleteInput(const SessionContext& session, std::string_view text, size_t cursor) {
  const std::string_view before = text.substr(0, cursor);
  if (const size_t string = OpenString(before))
    return TakesPath(before.substr(0, string)) ? CompletePath(session, before, string)
                                               : Completion{cursor};
  if (!before.starts_with('.')) return session.Complete(text, cursor);
  const size_t argument = before.find(' ') + 1;
  if (argument == 0) return Among(CommandNames(), before, 0);
  if (before.starts_with(".read ")) return CompletePath(session, before, argument);
  if (before.starts_with(".format ")) return Among(Formats(), before, argument);
  if (before.starts_with(".timer ")) return Among({"on", "off"}, before, argument);
  const std::string query = "FROM" + std::string(before.substr(argument - 1));
  Completion tables = session.Complete(query, query.size());
  tables.begin += before.size() - query.size();
  return tables;
}

}  // namespace bowstring::shell
