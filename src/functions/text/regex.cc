#include "functions/text/regex.h"

#include <deque>
#include <memory>

#include "common/identifier.h"
#include "functions/vectorize.h"

namespace bowstring {
namespace {

using Regex = std::shared_ptr<const RE2>;

Result<Regex> Compile(Text pattern, Text flags) {
  RE2::Options options(RE2::Quiet);
  for (const char flag : flags) {
    if (flag == 'i' || flag == 'c') {
      options.set_case_sensitive(flag == 'c');
    } else if (flag == 's' || flag == 'm' || flag == 'n' || flag == 'p') {
      options.set_dot_nl(flag == 's');
    } else if (flag == 'l') {
      options.set_literal(true);
    } else if (flag != 'g' && flag != ' ') {
      return Error(ErrorCode::kInvalidArgument, QuoteString(flags),
                   " are not flags of a regular expression")
          .Detail("the flags are c, i, l, m, n, p, s and g")
          .ToStatus();
    }
  }
  auto regex = std::make_shared<const RE2>(pattern, options);
  if (regex->ok()) return regex;
  return Error(ErrorCode::kInvalidArgument, QuoteString(pattern), " is not a regular expression")
      .Detail(regex->error())
      .ToStatus();
}

}  // namespace

// Each thread keeps its own recent expressions, as threads that share one contend for its lock.
Result<const RE2*> Compiled(Text pattern, Text flags) {
  constexpr size_t kKept = 16;
  thread_local std::deque<std::pair<std::string, Regex>> recent;
  for (const auto& [kept_flags, regex] : recent) {
    if (regex->pattern() == pattern && kept_flags == flags) return regex.get();
  }
  CheckCancelled();
  ASSIGN_OR_RETURN(Regex regex, Compile(pattern, flags));
  if (recent.size() == kKept) recent.pop_back();
  return recent.emplace_front(flags, std::move(regex)).second.get();
}

}  // namespace bowstring
