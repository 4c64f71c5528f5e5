// The edits that qualify a statement's columns.
#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "binder/advice/notes.h"
#include "bowstring/options.h"
#include "sql/lexer.h"

namespace bowstring {

// Names that the statement does not use, for the subqueries that have none.
class AliasMaker {
 public:
  explicit AliasMaker(const std::vector<Token>& tokens) {
    for (const Token& token : tokens) taken_.insert(FoldCase(token.text));
  }

  std::string Next() {
    while (taken_.contains(Concat("q", ++count_))) {
    }
    return Concat("q", count_);
  }

 private:
  std::unordered_set<std::string> taken_;
  int count_ = 0;
};

// Insertions, in the order of the text.
std::vector<Fix> Qualifications(const NameTrace& trace, const std::vector<Token>& tokens,
                                DuplicateOutputNames output_names);

}  // namespace bowstring
