// Running SQL statements.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "bowstring/session_context.h"
#include "sql/lexer.h"
#include "statements/session.h"

namespace bowstring {

class CatalogResolver;

// Plans a query, and carries out anything else. Nothing if the statement has no result.
// `source` may be null, and `trace` is for a rehearsal.
Result<std::optional<Planned>> RunStatement(const Session& origin, const ast::Statement& statement,
                                            const std::shared_ptr<const std::string>& source,
                                            const Parameters& parameters,
                                            NameTrace* trace = nullptr);

// `tokens` are one statement's, of `source`. A failure has only the fixes that work.
Result<ast::Statement> ParseInSession(const Session& session, const std::string& source,
                                      std::vector<Token> tokens);

// Of a query that `catalog` has failed to plan, keeps the fixes that work.
Status WithPlannedFixes(const Status& failure, const Session& session, CatalogResolver* resolver,
                        const std::string& source, Span statement);

// Spans cannot point into a longer text.
Status CheckTextSize(std::string_view text);

// Fails unless each of the values has one of the names in `used`.
Status CheckAllUsed(const Parameters& parameters, const std::vector<std::string>& used);

}  // namespace bowstring
