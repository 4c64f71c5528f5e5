// Finding the table or column that a rename is of.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "tools/analysis/analyzer.h"

namespace bowstring {

struct RenameTarget {
  Symbol symbol;
  std::string new_name;
  // Whether the session has the table before the project's first statement.
  bool is_outside = false;

  const std::string& old_name() const {
    return symbol.kind == Symbol::Kind::kTable ? symbol.owner.table : symbol.name;
  }
};

// `kind` says whether `name` is of a table or of a column, if that is known. Fails with the
// project's first error, or if the new name is ever taken.
Result<RenameTarget> FindRenameTarget(const Session& session, std::span<const SourceFile> files,
                                      const Name& name, std::optional<Symbol::Kind> kind,
                                      const std::string& new_name);

}  // namespace bowstring
