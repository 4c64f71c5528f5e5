// Which of a file's columns a statement reads where it names the columns itself.
#pragma once

#include <string>
#include <vector>

#include "statements/session.h"
#include "syntax/statement.h"

namespace bowstring {

// For each of `names`: its position in a CSV file, or else the name that the reader looks for.
std::vector<std::string> FileColumns(const Session& session, const std::string& path,
                                     const std::vector<ast::Option>& options,
                                     const std::vector<std::string>& names);

}  // namespace bowstring
