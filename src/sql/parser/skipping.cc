// Skipping tokens after an error, and noting what the tree may then have wrong.
#include "runtime/steps.h"
#include "sql/parser/recovery.h"
#include "sql/split.h"

namespace bowstring::parser {
namespace {

bool IsNameToken(const Token& token) {
  return token.kind == Token::Kind::kQuotedName ||
         (token.kind == Token::Kind::kWord && !IsReservedWord(token.key));
}

}  // namespace

// An invalid token, a keyword that seems to be meant as a name, or the rest of a dotted name.
void Parser::SkipBadName() {
  if (At(".") && at_ > 0) {
    const size_t before = at_ - 1;
    while (Accept(".") && AtName()) ++at_;
    DoubtNamesBefore(before);
    Quieten();
    return;
  }
  const bool lacks_by = AtAny({"group", "order"}) && !At("by", 1);
  const bool stands_alone = AtClose(1) || AtAny({",", "=", "<", ">", "<>", "as", "from"}, 1);
  const bool is_keyword = Peek().kind == Token::Kind::kWord && !AtClause() && stands_alone;
  if (Peek().kind != Token::Kind::kInvalid && !lacks_by && !is_keyword) return;
  if (IsUnclosed(Peek())) recovery_->has_lost_table |= is_in_from_;
  Doubt(at_++);
  Quieten();
}

// Any word is a name after a dot or AS. But in `SELECT t. FROM t`, the name is not typed yet.
bool Parser::LacksName() const {
  if (recovery_ == nullptr || at_ == 0 || !IsReservedWord(Peek().key)) return false;
  const Token& last = tokens_[at_ - 1];
  if (last.key == ".") return last.span.end < Peek().span.begin;
  return last.key == "as" && AtAny({"from", "where", "join", "on"}) && (AtName(1) || At("(", 1)) &&
         At("from") != is_in_from_;
}

bool Parser::AtClause() const {
  const auto follows = [&](size_t back, std::string_view key) {
    return at_ >= back && tokens_[at_ - back].key == key;
  };
  const bool is_qualifier = At(".", 1) && Peek().span.end == Peek(1).span.begin;
  if (is_qualifier || (follows(1, ".") && !LacksName())) return false;
  if (At("from")) return !follows(1, "distinct") || follows(2, "select");
  if (AtAny({"group", "order"})) return AtName(1) || Peek(1).kind == Token::Kind::kNumber;
  if (At("with")) return AtAny({"data", "no"}, 1);
  if (At("using")) return At("sample", 1);
  // The next overload of a macro.
  if (At(",")) return At("(", 1) && At("as", PastBrackets(1));
  if (is_in_change_ && At("on")) return At("conflict", 1);
  if (is_in_change_ && At("when")) return At("matched", At("not", 1) ? 2 : 1);
  if (At("except") && follows(1, "*") && At("(", 1) && !AtQuery(2)) return false;
  return AtReturning() || (AtAny({"select", "where", "having", "qualify", "window", "limit",
                                  "offset", "fetch", "union", "intersect", "except"}) &&
                           !AtAny({",", "=", "as"}, 1));
}

bool Parser::AtBoundary() const {
  return Peek().kind == Token::Kind::kEnd || (NestingOf(Peek()) < 0 && !recovery_->is_stray[at_]) ||
         AtClause();
}

void Parser::SkipTo(Keys stops, bool stops_at_clause) {
  const size_t first = at_;
  for (int depth = 0; Peek().kind != Token::Kind::kEnd; ++at_) {
    CountStep();
    const int nesting = recovery_->is_stray[at_] ? 0 : NestingOf(Peek());
    if (depth == 0 && (nesting < 0 || AtAny(stops))) break;
    if ((depth == 0 ? stops_at_clause : recovery_->has_unclosed_bracket) && AtClause()) break;
    recovery_->has_lost_table |= depth == 0 && At("join");
    if (At("(") && AtQuery(1) && At(")", PastBrackets(0) - 1)) {
      at_ = closers_[at_];
    } else {
      depth += nesting;
    }
  }
  NoteSkipped(first);
}

void Parser::SkipInBrackets(std::string_view separator) {
  const size_t first = at_;
  const std::string_view stop = separator.empty() ? ")" : separator;
  if (recovery_->has_unclosed_bracket) {
    SkipTo({stop, "join", "inner", "cross", "natural", "values"});
    return;
  }
  SkipTo({stop, "from"}, false);
  if (!At("from")) return;
  // The brackets may hold a query that has lost its SELECT.
  size_t opening = first;
  for (int depth = 0; opening > 0 && depth <= 0;) depth += NestingOf(tokens_[--opening]);
  SkipTo({}, false);
  Doubt(opening);
}

void Parser::NoteSkipped(size_t first) {
  Quieten();
  if (first == at_) {
    const uint32_t place = at_ > 0 ? tokens_[at_ - 1].span.end : 0;
    recovery_->damage.doubtful.push_back({place, place});
    return;
  }
  recovery_->skipped = {first, at_};
  DoubtNamesBefore(first);
}

// In `count x + 1`, neither name is what it seems.
void Parser::DoubtNamesBefore(size_t token) {
  size_t first = token;
  const auto follows_name = [&] { return first > 0 && IsNameToken(tokens_[first - 1]); };
  for (int names = 0; names < 2 && follows_name(); ++names) {
    --first;
    while (first > 1 && tokens_[first - 1].key == ".") first -= 2;
  }
  Doubt(first);
  if (first == token && token > 0)
    recovery_->damage.doubtful.back().begin = tokens_[token - 1].span.end;
}

void Parser::Doubt(size_t first) {
  ++recovery_->repairs;
  recovery_->damage.doubtful.push_back(SpanFrom(first));
}

}  // namespace bowstring::parser
