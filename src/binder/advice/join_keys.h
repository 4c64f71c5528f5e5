// Advice on a key of USING or NATURAL that a side of the join lacks, or has more than once.
#pragma once

#include "binder/advice/notes.h"
#include "binder/lookup.h"
#include "syntax/query.h"

namespace bowstring {

struct JoinKeyLookup {
  const SQLSchema& left;
  const SQLSchema& right;
  NameParts names;
  ast::JoinText text;
  // Null for a DataFrame.
  const QueryNotes* notes;

  Result<int> Find(const Identifier& name, bool on_left) const;
};

}  // namespace bowstring
