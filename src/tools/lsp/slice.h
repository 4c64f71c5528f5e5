// The statements that one request is about. Leaving out the rest saves binding them, and keeps an
// error in an unrelated script from getting in the way.
#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "tools/lsp/incremental_check.h"

namespace bowstring::lsp {

class Slice {
 public:
  explicit Slice(IncrementalCheck* check);

  // Which of the tables of that name a file sees: the first file that does, counting from the last
  // script that shadows the name.
  size_t LifeOf(NameId name, size_t file) const;

  // Adds the statement, those that define or fill what it mentions, and so on.
  void AddUpstream(StatementPlace place);
  // Adds the statements that a change of the table may reach, and their upstream. `file` sees it.
  void AddDownstream(NameId table, size_t file);
  // Adds the statements that define or fill any table of that name, and their upstream.
  void AddDefinitions(NameId table);

  bool Contains(StatementPlace place) const { return statements_.contains(place); }

  struct Files {
    // All other statements are blank, so spans hold.
    std::vector<SourceFile> sources;
    // The place of each among the check's files. Nothing for one that drops a shadowed name.
    std::vector<std::optional<size_t>> places;
  };
  Files ToFiles() const;

 private:
  void AddReaders(NameId table, const std::set<size_t>& lives);
  std::string DropsBefore(size_t file) const;

  IncrementalCheck& check_;
  std::vector<StatementPlace> all_;
  // For each name: the files that shadow it, and the statements that define or fill it.
  std::unordered_map<NameId, std::vector<size_t>> births_;
  std::unordered_map<NameId, std::vector<StatementPlace>> writers_;
  std::set<std::pair<NameId, size_t>> followed_;
  std::set<StatementPlace> statements_;
};

}  // namespace bowstring::lsp
