// A statement's way from its tokens to its result or its errors.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bowstring/parameters.h"
#include "sql/lexer.h"
#include "statements/bound_statement.h"

namespace bowstring {

// `tokens` are one statement's, of `source`. Here and below, a failure has only the fixes that
// work.
Result<ast::Statement> ParseInSession(const Session& session, const std::string& source,
                                      std::vector<Token> tokens);

// Binds the statement and executes it. `source` may be null.
Result<StatementResult> RunStatement(const Session& session, const ast::Statement& statement,
                                     const std::shared_ptr<const std::string>& source,
                                     const Parameters& parameters);

// Spans cannot point into a longer text.
Status CheckTextSize(std::string_view text);

using ScalarsByName = std::map<std::string, std::shared_ptr<arrow::Scalar>>;
// The names are as in syntax::Parameter.
ScalarsByName ByName(const Parameters& parameters);

// Fails unless each of the values has one of the names in `used`.
Status CheckAllUsed(const Parameters& parameters, const std::vector<std::string>& used);

}  // namespace bowstring
