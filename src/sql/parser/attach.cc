// ATTACH, DETACH, OPTIMIZE and VACUUM.
#include <charconv>

#include "sql/parser/parser.h"

namespace bowstring::parser {

ast::Attach Parser::Attach() {
  Accept("database");
  ast::Attach attach{.if_not_exists = AcceptAll({"if", "not", "exists"})};
  attach.path = String();
  if (Accept("as")) attach.name = Word();
  if (At("(")) attach.options = Parenthesized([&] { return Option(); });
  return attach;
}

ast::Detach Parser::Detach() {
  if (AtName(1) || At("if", 1)) Accept("database");
  const bool if_exists = AcceptAll({"if", "exists"});
  return {Word(), if_exists};
}

ast::Upkeep Parser::Upkeep(ast::Upkeep::Kind kind) {
  constexpr int64_t kMostHours = 1'000'000'000;
  ast::Upkeep upkeep{kind};
  Accept("table");
  const auto at_retain = [&] { return At("retain") && At("hours", 2); };
  if (AtName() && !at_retain() && !(At("dry") && At("run", 1))) upkeep.table = DottedName();
  if (kind == ast::Upkeep::Kind::kOptimize) return upkeep;
  if (Accept("retain")) {
    const std::string& digits = Peek().text;
    int64_t hours = -1;
    const char* const end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, hours).ptr != end || hours < 0 || hours > kMostHours)
      Expected("a whole number of hours");
    Advance();
    Expect("hours");
    upkeep.retained_hours = hours;
  }
  upkeep.is_dry_run = AcceptAll({"dry", "run"});
  return upkeep;
}

}  // namespace bowstring::parser
