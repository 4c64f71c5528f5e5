// Interval literals.
#include <optional>
#include <string>

#include "sql/parser/parser.h"
#include "types/interval.h"
#include "types/interval_fields.h"

namespace bowstring::parser {

// INTERVAL '1 day', INTERVAL '90' DAY, INTERVAL 3 MONTHS, INTERVAL (n) DAY, and
// INTERVAL '1-2' YEAR TO MONTH.
NodePtr Parser::Interval() {
  const size_t first = at_;
  Expect("interval");
  const auto from_text = [&](const std::string& text) {
    return Make(first, syntax::Cast{LogicalType::Interval()},
                {Make(first, syntax::Literal{Value::String(text)})});
  };
  // Short units such as D are left to be aliases.
  const auto at_unit = [&] { return Peek().key.size() > 2 && IntervalUnit(Peek().key); };
  if (At("(")) {
    const NodePtr count = InParentheses();
    if (!at_unit()) Expected("a unit such as DAY");
    return MakeCall(first, "*", {count, from_text("1 " + Advance().key)});
  }
  const std::string sign = Accept("-") ? "-" : "";
  const bool is_number = Peek().kind == Token::Kind::kNumber;
  const std::string count = sign + Advance().text;
  if (is_number && !at_unit()) Expected("a unit such as DAY");
  const std::optional<size_t> from = IntervalField(Peek().key), to = IntervalField(Peek(2).key);
  if (from && to && At("to", 1)) {
    at_ += 3;
    if (!IsFieldRange(*from, *to)) {
      Fail(ErrorCode::kSyntaxError, SpanFrom(at_ - 3),
           "the fields must be YEAR TO MONTH, or go down from DAY, HOUR or MINUTE");
    }
    if (const auto spelled = SpellFields(count, *from, *to)) return from_text(*spelled);
    Fail(ErrorCode::kInvalidCast, SpanFrom(first),
         Concat("cannot read ", QuoteString(count), " as ", TextFrom(at_ - 3)));
  }
  // After text that is an interval by itself, a word such as MIL is an alias too.
  const bool has_unit = at_unit() && (from || !ParseInterval(count));
  return from_text(has_unit ? count + " " + Advance().key : count);
}

}  // namespace bowstring::parser
