// Making fixes that change more than the faulty name. They are guesses until statements/fixes.cc
// has planned them.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "binder/advice/notes.h"
#include "syntax/expression.h"

namespace bowstring {

// No error offers more such fixes than this, however many columns a name could mean.
inline constexpr size_t kMostFixes = 8;

std::string TextAt(const std::string& source, Span span);

// One fix that makes all of the edits, which do not overlap. An edit's span may be empty.
Fix Merged(const std::string& source, std::vector<Fix> edits, std::string description);

using NameTest = std::function<bool(const std::string&)>;

// The first of name_2, name_3 and so on that is not taken.
std::string UnusedName(const std::string& name, const NameTest& is_taken);

// The relation's name, or for one without, a name that no relation of `scope` has.
std::string NameOrNew(const RelationNote& relation, const SQLSchema& scope);

// Gives the relation this alias, and the `renamed` columns names that `scope` does not have.
Fix WithAlias(const std::string& source, const RelationNote& relation, const std::string& alias,
              const SQLSchema& scope = {}, std::span<const ColumnId> renamed = {});

// For a select alias that several items define: the fixes that leave the name to one of them.
std::vector<Fix> AliasRenamings(const std::string& source, std::span<const Identifier> aliases,
                                const SQLSchema& scope);

// For a target of REPLACE that several of the star's columns have: the fixes that except one of
// them, and select the new value beside the star.
std::vector<Fix> ReplacementsByExcept(const std::string& source, const syntax::Node& star,
                                      const syntax::NodePtr& replacement, const SQLSchema& columns);

}  // namespace bowstring
