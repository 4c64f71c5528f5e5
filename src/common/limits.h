// How large a query may be. Beyond a limit it fails with limit_exceeded; docs/limits.md lists them.
#pragma once

#include <cstddef>
#include <string_view>

#include "common/error.h"

namespace bowstring {

// What is counted, and how much of it there may be.
struct SizeLimit {
  size_t most;
  // Completes "the query has more than 1000 ...".
  std::string_view what;

  Status Exceeded(Span span = {}) const {
    return Error(ErrorCode::kLimitExceeded, "the query has more than ", most, " ", what)
        .At(span)
        .ToStatus();
  }
  Status Check(size_t count, Span span = {}) const {
    return count <= most ? Status::OK() : Exceeded(span);
  }
  // For code that has no status to return.
  void Enforce(size_t count, Span span = {}) const {
    if (count > most) throw Failure(Exceeded(span));
  }
};

namespace limits {

inline constexpr SizeLimit kStatementBytes{size_t{128} << 20, "bytes in one statement"};
inline constexpr SizeLimit kStatementTokens{5'000'000, "tokens in one statement"};

// Of expressions, brackets and joins. The terms of a chain such as `a + b + c` are on one level.
inline constexpr SizeLimit kNesting{1000, "levels of nesting"};
inline constexpr SizeLimit kQueryNesting{256, "levels of subqueries"};
inline constexpr SizeLimit kViewNesting{200, "levels of views"};
inline constexpr SizeLimit kMacroNesting{100, "levels of macros"};
// Of the bodies that one call leads to, each counted as often as it is called.
inline constexpr SizeLimit kMacroTokens{200'000, "tokens in the macros that one macro calls"};
// Code that walks a type, Arrow's too, does not check the stack: CheckStackDepth leaves room for
// this much.
inline constexpr SizeLimit kTypeNesting{64, "levels in one type"};
inline constexpr SizeLimit kGroupingNesting{32, "levels of GROUPING SETS"};
// AND and OR do not count.
inline constexpr SizeLimit kChain{10'000, "operators in one chain"};
// Once aliases are replaced by what they stand for, and conversions are added.
inline constexpr SizeLimit kExpressionDepth{kChain.most + (2 * kNesting.most),
                                            "operations that each use the one before"};
inline constexpr SizeLimit kPlanDepth{2000, "steps that each read the one before"};

inline constexpr SizeLimit kColumns{100'000, "columns"};
inline constexpr SizeLimit kTypeFields{100'000, "fields in one type"};
inline constexpr SizeLimit kGroupingSets{4096, "grouping sets"};

// These count a part each time that it is used, so they stop whatever doubles with each level.
inline constexpr SizeLimit kExpressionNodes{2'000'000, "terms in one expression"};
inline constexpr SizeLimit kPlanSteps{100'000, "steps"};
inline constexpr SizeLimit kPlanTerms{10'000'000, "columns and terms in all its steps"};

}  // namespace limits

}  // namespace bowstring
