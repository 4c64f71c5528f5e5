// One INSERT in the place of an INSERT that is to run for many sets of values.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bowstring/parameters.h"
#include "statements/session.h"
#include "syntax/statement.h"

namespace bowstring {

// Sets of values for the same parameters. It points into the sets that it was made of.
struct ParameterRows {
  std::vector<std::string> names;
  size_t size = 0;
  // Set after set, in the order of `names`. Null stands for NULL.
  std::vector<const arrow::Scalar*> values{};

  const arrow::Scalar* at(size_t set, size_t name) const {
    return values[set * names.size() + name];
  }
};

// Fails unless each set has just one value for each name.
Result<ParameterRows> InOrder(const std::vector<Parameters>& sets,
                              const std::vector<std::string>& names);

// A statement without parameters that stores the same values as `statement` would for one set after
// another. Nothing unless it is an INSERT of VALUES whose rows cannot depend on the earlier ones.
// There must be a set, and a current query.
Result<std::optional<ast::Statement>> BatchInsert(const Session& session,
                                                  const ast::Statement& statement,
                                                  const ParameterRows& sets);

}  // namespace bowstring
