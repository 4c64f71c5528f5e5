// Advice on a key of USING or NATURAL that a side of the join lacks, or has more than once.
#pragma once

#include "binder/advice/notes.h"
#include "binder/lookup.h"

namespace bowstring {

// How a join on names was written in SQL.
struct JoinText {
  // From NATURAL up to the next word, or empty.
  Span natural;
  // USING and its list, or for a natural join the empty span after the right side.
  Span keys;
};

struct JoinKeyLookup {
  const SQLSchema& left;
  const SQLSchema& right;
  NameParts names;
  JoinText text;
  // Null for a DataFrame.
  const QueryNotes* notes;

  Result<int> Find(const Identifier& name, bool on_left) const;
};

}  // namespace bowstring
