// WITH RECURSIVE ... USING KEY, in which a row replaces any earlier one that has its key.
#pragma once

#include <string>
#include <vector>

#include "binder/builder.h"

namespace bowstring {

class KeyedRecursion {
 public:
  // `keys` name columns of `anchor`.
  static Result<KeyedRecursion> Declare(const std::string& name, const Relation& anchor,
                                        NameParts keys);

  // What the step may read: the rows of the round before, and the result so far.
  const Cte& working() const { return working_; }
  const Cte& recurring() const { return recurring_; }

  Result<Relation> Finish(const Builder& builder, const Relation& step, bool reads_working,
                          bool reads_recurring) const;

 private:
  // The last row for each key, without the flag.
  Relation LatestRows(const Relation& flagged) const;

  Relation anchor_;
  std::vector<int> keys_;
  // The anchor's columns, and a flag for whether the row is new in its round.
  Cte rounds_;
  Cte working_;
  Cte recurring_;
};

}  // namespace bowstring
