// Collecting the names and keywords that a word may be the start of.
#pragma once

#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "binder/advice/cursor_scope.h"
#include "tools/completion.h"

namespace bowstring {

// They keep the order in which they are added.
class CompletionItems {
 public:
  CompletionItems(const Session& session, std::string_view word);

  std::vector<CompletionItem>& all() { return items_; }

  // What a name without a dot can mean.
  void AddScope(const CursorScope& scope);
  // The columns or fields of the scope's qualifier. False if it means nothing there.
  bool AddMembers(const CursorScope& scope);
  void AddColumns(std::span<const SQLField> columns);
  void AddCtes(std::span<const std::string> names);
  // Those of any schema, if `schema` is empty.
  void AddTables(NameParts schema);
  void AddSchemas(NameParts catalog);
  void AddDefinitions(ast::DefinitionKind kind, NameParts schema);
  void AddFunctions(bool gives_table);
  void AddKeywords(std::span<const std::string_view> keywords);

 private:
  using Kind = CompletionItem::Kind;

  bool Fits(std::string_view name) const;
  // `text` is the name, quoted as needed, unless it is given.
  void Add(Kind kind, const std::string& name, std::string detail = "", std::string text = "");
  // With as much of its place as a name needs after `schema`. Nothing if it is not in that.
  void AddFromCatalog(Kind kind, const Qualifier& name, NameParts schema, std::string detail);

  const Session& session_;
  // Case-folded.
  std::string word_;
  bool is_upper_case_;
  std::vector<CompletionItem> items_;
  std::unordered_set<std::string> seen_;
};

}  // namespace bowstring
