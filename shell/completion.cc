#include "completion.h"

#include <algorithm>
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

Completion CompletePath(std::string_view before, size_t begin) {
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

}  // namespace

Completion CompleteInput(const SessionContext& session, std::string_view text, size_t cursor) {
  const std::string_view before = text.substr(0, cursor);
  if (std::ranges::count(before, '\'') % 2 == 1)
    return CompletePath(before, before.rfind('\'') + 1);
  if (!before.starts_with('.')) return session.Complete(text, cursor);
  const size_t argument = before.find(' ') + 1;
  if (argument == 0) return Among(CommandNames(), before, 0);
  if (before.starts_with(".read ")) return CompletePath(before, argument);
  if (before.starts_with(".format ")) return Among(Formats(), before, argument);
  if (before.starts_with(".timer ")) return Among({"on", "off"}, before, argument);
  const std::string query = "FROM" + std::string(before.substr(argument - 1));
  Completion tables = session.Complete(query, query.size());
  tables.begin += before.size() - query.size();
  return tables;
}

}  // namespace bowstring::shell
