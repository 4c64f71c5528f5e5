// The names of a statement that are outside its queries: what it creates, alters or drops, and its
// lists of columns.
#pragma once

#include "catalog/catalog.h"
#include "syntax/statement.h"

namespace bowstring {

struct AnalyzedStatement;

// Adds them to the statement's index, before it has any effect. `syntax` is its own, or the one
// that it prepares.
void IndexDefinedNames(const ast::Statement& syntax, const Catalog& catalog,
                       AnalyzedStatement* statement);

}  // namespace bowstring
