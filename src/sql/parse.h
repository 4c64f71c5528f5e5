// From tokens to a syntax tree.
#pragma once

#include <string_view>
#include <vector>

#include "sql/lexer.h"
#include "syntax/statement.h"

namespace bowstring {

// `tokens` are one statement's, as LexStatement gives them.
Result<ast::Statement> ParseStatement(std::vector<Token> tokens);

// One item of a select list. Its nodes have no spans, as they go into plans of other texts.
Result<syntax::NodePtr> ParseSelectItem(std::string_view text);

// A type as SQL spells it, which may hold names that are still to be resolved. They have no spans.
Result<LogicalType> ParseWrittenType(std::string_view text);

// The same with its names resolved. Without a session, only the built-in ones are known.
Result<LogicalType> ParseType(std::string_view text, const BindContext& context = {});

}  // namespace bowstring
