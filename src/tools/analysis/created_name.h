// What a statement would create, as far as that shows even if the rest of it is no SQL.
#pragma once

#include <vector>

#include "catalog/catalog.h"
#include "sql/lexer.h"

namespace bowstring {

struct CreatedName {
  static CreatedName In(const std::vector<Token>& tokens);
  // What an ALTER TABLE leaves unknown if it has a syntax error.
  static CreatedName AlteredIn(const std::vector<Token>& tokens);

  // So that the statements which use it are not blamed for the one that failed to make it.
  void DeclareUnknown(Catalog* catalog) const;

  // Empty if the statement creates no table, view, macro or type.
  Name name{};
  // Empty for a table or view.
  std::vector<ast::DefinitionKind> kinds{};
  bool is_view = false;
  bool replaces = false;
};

}  // namespace bowstring
