// All that can be seen from one place in a query. It spells columns, and says why a name fails.
// It is made only after a failure, or for a tool.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binder/advice/notes.h"
#include "binder/lookup.h"

namespace bowstring {

struct LookupContext {
  struct Scope {
    SQLSchema columns;
    // The plans that the columns come out of, if they are known.
    std::vector<PlanPtr> inputs{};
  };

  struct Place {
    size_t depth;
    int index;
  };

  // Innermost first.
  std::vector<Scope> scopes;
  // Null for a DataFrame.
  const QueryNotes* notes = nullptr;
  // The select aliases that a name here may use, and all that the query has.
  std::vector<std::string> aliases{};
  std::vector<std::string> all_aliases{};
  // Whether the name is compared with text.
  bool expects_text = false;

  const SQLField& field(Place place) const {
    return scopes[place.depth].columns.field(place.index);
  }
  Span PlaceOf(const SQLField& column) const { return notes ? notes->PlaceOf(column) : Span(); }

  // lookup_context.cc
  // The whole column that the name means, if it means one.
  std::optional<Place> Find(NameParts name) const;
  // The shortest qualifier under which the column's name means it here.
  std::optional<std::string> QualifierOf(Place place) const;
  // The shortest name that means it here, quoted as needed; if `qualified`, bare only if it must
  // be.
  std::optional<std::string> Spell(Place place, bool qualified = false) const;

  // name_errors.cc
  // For a name that means no column here, or several.
  Status Explain(NameParts name) const;
  Status Ambiguous(size_t depth, std::span<const int> matches, NameParts name) const;
  // `column` is what follows the qualifier: nothing for a star.
  Status UnknownRelation(NameParts qualifier, NameParts column = {}) const;

  // out_of_reach.cc. Gives `error` the reason, if the name is that of something nearby.
  bool ExplainReach(NameParts name, Error* error) const;
};

// `what` is the value that has no such field.
Status UnknownField(const std::string& what, const LogicalType& type, const Identifier& field);

}  // namespace bowstring
