// Running SQL statements.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "api/session.h"
#include "bowstring/session_context.h"

namespace bowstring {

// Plans a query, and carries out anything else. Nothing if the statement has no result.
// `trace` is for a rehearsal.
Result<std::optional<Planned>> RunStatement(const Session& origin, const ast::Statement& statement,
                                            const std::shared_ptr<const std::string>& source,
                                            const Parameters& parameters,
                                            NameTrace* trace = nullptr);

// Spans cannot point into a longer text.
Status CheckTextSize(std::string_view text);

// Fails unless each of the values has one of the names in `used`.
Status CheckAllUsed(const Parameters& parameters, const std::vector<std::string>& used);

}  // namespace bowstring
