// Function calls, and the clauses that aggregates and windows add to them.
#include <arrow/type.h>

#include "sql/parser/recovery.h"

namespace bowstring::parser {

NodePtr Parser::Call(bool in_from, const NodePtr& receiver) {
  const size_t first = at_;
  syntax::Call call{.name = AnyWord(), .is_chained = receiver != nullptr};
  Expect("(");
  const size_t before = repairs();
  NodeList args;
  if ((receiver || !SpecialArguments(&call, &args)) && !At(")") && !(At("order") && At("by", 1))) {
    if (At("*") && AtStar()) {
      Advance();
      if (!EqualsIgnoreCase(call.name.text, "count"))
        Fail(ErrorCode::kInvalidQuery, SpanFrom(first), "only count takes a star");
    } else {
      call.distinct = Accept("distinct");
      if (!call.distinct) Accept("all");
      if (receiver) call.argument_names.emplace_back();
      bool any_named = false;
      do {
        // The receiver may be a schema, so the list may still be to come.
        const bool takes_arrow = !call.argument_names.empty() && args.size() <= 1 &&
                                 (args.empty() || !args[0]->As<syntax::Lambda>()) &&
                                 TakesLambda(call.name.text);
        const bool named = Peek().kind != Token::Kind::kString &&
                           (AtAny({":=", "=>"}, 1) || (in_from && AtName() && At("=", 1)));
        call.argument_names.push_back(named ? AnyWord() : Identifier());
        if (named) Advance();
        any_named |= named;
        args.push_back(AtLambda(takes_arrow) ? Lambda() : Expression());
      } while (Accept(",") ? !(At(")") && EqualsIgnoreCase(call.name.text, "coalesce"))
                           : !AtAny({"order", "respect", "ignore"}) && ResumeInBrackets());
      if (!any_named) call.argument_names.clear();
    }
  }
  if (receiver) args.insert(args.begin(), receiver);
  if (AcceptAll({"order", "by"})) call.order_by = CommaList([&] { return SortItem(); });
  call.ignore_nulls = !AcceptAll({"respect", "nulls"}) && AcceptAll({"ignore", "nulls"});
  Expect(")");
  // It may be no call at all.
  if (repairs() > before) recovery_->damage.doubtful.push_back(call.name.span);
  CallSuffixes(&call, &args);
  if (!receiver) return Make(first, std::move(call), std::move(args));
  return Make({receiver->span.begin, SpanFrom(first).end}, std::move(call), std::move(args));
}

// The standard's forms that have keywords between the arguments. False if this is not one.
bool Parser::SpecialArguments(syntax::Call* call, NodeList* args) {
  const std::string name = FoldCase(call->name.text);
  const size_t first = at_;
  if (name == "extract") {
    call->name.text = "date_part";
    const std::string part = Peek().kind == Token::Kind::kString ? String() : AnyWord().text;
    args->push_back(Make(first, syntax::Literal{Value::String(FoldCase(part))}));
    Expect("from");
    args->push_back(Expression());
  } else if (name == "position") {
    call->name.text = "strpos";
    const NodePtr part = Expression(kOther);
    if (!Accept(",")) Expect("in");
    *args = {Expression(), part};
  } else if (name == "trim") {
    if (Accept("leading"))
      call->name.text = "ltrim";
    else if (Accept("trailing"))
      call->name.text = "rtrim";
    else
      Accept("both");
    if (!At("from")) *args = Expressions();
    if (Accept("from")) args->insert(args->begin(), Expression());
  } else if (name == "substring" || name == "overlay") {
    *args = Expressions();
    if (Accept("placing")) args->push_back(Expression());
    if (Accept("from")) args->push_back(Expression());
    if (At("for") && args->size() == 1)
      args->push_back(Make(first, syntax::Literal{Value::Int32(1)}));
    if (Accept("for")) args->push_back(Expression());
  }
  return !args->empty();
}

void Parser::CallSuffixes(syntax::Call* call, NodeList* args) {
  if (AcceptAll({"within", "group"})) {
    for (const char* key : {"(", "order", "by"}) Expect(key);
    call->order_by = CommaList([&] { return SortItem(); });
    Expect(")");
    // For a percentile or the mode, what is sorted is the value itself.
    const std::string name = FoldCase(call->name.text);
    if ((name.starts_with("percentile") || name == "mode") && call->order_by.size() == 1) {
      args->insert(args->begin(), call->order_by[0].expr);
      if (!call->order_by[0].descending) call->order_by.clear();
    }
  }
  if (AcceptAll({"filter", "("})) {
    Accept("where");
    call->filter = Expression();
    Expect(")");
  }
  if (!AcceptAll({"respect", "nulls"}) && AcceptAll({"ignore", "nulls"})) call->ignore_nulls = true;
  if (At("over") && (At("(", 1) || AtName(1))) {
    Advance();
    call->over = At("(") ? WindowSpec() : syntax::WindowSpec{Word()};
  }
}

syntax::WindowSpec Parser::WindowSpec() {
  Expect("(");
  syntax::WindowSpec spec;
  const auto at_frame = [&] { return AtAny({"rows", "range", "groups"}); };
  if (AtName() && !At("partition") && !at_frame()) spec.base = Word();
  if (AcceptAll({"partition", "by"})) spec.partition_by = Expressions();
  if (AcceptAll({"order", "by"})) spec.order_by = CommaList([&] { return SortItem(); });
  if (at_frame()) spec.frame = Frame();
  Expect(")");
  return spec;
}

syntax::Frame Parser::Frame() {
  using Kind = FrameBound::Kind;
  using Shape = WindowFrame;
  syntax::Frame frame;
  const std::string unit = Advance().key;
  if (unit != "range")
    frame.shape.unit = unit == "rows" ? Shape::Unit::kRows : Shape::Unit::kGroups;
  const auto bound = [&](NodePtr* offset) {
    if (AcceptAll({"current", "row"})) return Kind::kCurrentRow;
    if (!Accept("unbounded")) *offset = Expression();
    if (Accept("preceding")) return *offset ? Kind::kPreceding : Kind::kUnboundedPreceding;
    if (!Accept("following")) Expected("PRECEDING or FOLLOWING");
    return *offset ? Kind::kFollowing : Kind::kUnboundedFollowing;
  };
  const bool between = Accept("between");
  frame.shape.start.kind = bound(&frame.start_offset);
  if (between) {
    Expect("and");
    frame.shape.end.kind = bound(&frame.end_offset);
  }
  if (!Accept("exclude") || AcceptAll({"no", "others"})) return frame;
  if (AcceptAll({"current", "row"}))
    frame.shape.exclusion = Shape::Exclusion::kCurrentRow;
  else if (Accept("group"))
    frame.shape.exclusion = Shape::Exclusion::kGroup;
  else if (Accept("ties"))
    frame.shape.exclusion = Shape::Exclusion::kTies;
  else
    Expected("CURRENT ROW, GROUP, TIES or NO OTHERS");
  return frame;
}

syntax::SortItem Parser::SortItem() {
  syntax::SortItem item{Expression()};
  SortDirection(&item);
  return item;
}

void Parser::SortDirection(syntax::SortItem* item) {
  item->has_direction = AtAny({"asc", "desc"});
  item->descending = !Accept("asc") && Accept("desc");
  if (!Accept("nulls")) return;
  if (!AtAny({"first", "last"})) Expected("FIRST or LAST");
  item->nulls_first = Advance().key == "first";
}

}  // namespace bowstring::parser
