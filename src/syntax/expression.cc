#include "syntax/expression.h"

#include <array>

#include "common/collections.h"
#include "common/limits.h"
#include "functions/session_state.h"
#include "runtime/recursion.h"
#include "types/collation.h"
#include "types/type_name.h"

namespace bowstring::syntax {
namespace {

enum Precedence : uint8_t { kOr, kAnd, kNot, kIs, kCompare, kOther, kSum, kProduct, kSign, kAtom };

struct Printed {
  std::string text;
  int precedence = kAtom;
};

Printed Print(const NodePtr& node, bool negated = false);

std::string Operand(const NodePtr& node, int least) {
  const Printed printed = Print(node);
  return printed.precedence < least ? "(" + printed.text + ")" : printed.text;
}

std::string List(std::span<const NodePtr> nodes) { return JoinTexts(Map(nodes, Label)); }

std::string OrderText(const std::vector<SortItem>& items) {
  return "ORDER BY " + JoinTexts(Map(items, [](const SortItem& item) {
           if (item.is_spelled_out) return Label(item.expr) + SpelledOut(item.order({}));
           std::string text = Label(item.expr) + (item.descending ? " DESC" : "");
           if (item.nulls_first.value_or(item.descending) == item.descending) return text;
           return text + (item.descending ? " NULLS LAST" : " NULLS FIRST");
         }));
}

std::string FrameText(const Frame& frame) {
  constexpr std::array kUnits = {"ROWS", "RANGE", "GROUPS"};
  constexpr std::array kBounds = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
                                  "UNBOUNDED FOLLOWING"};
  constexpr std::array kExclusions = {"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP",
                                      " EXCLUDE TIES"};
  const auto bound = [&](const FrameBound& shape, const NodePtr& offset) {
    return (offset ? Label(offset) : "") + kBounds[static_cast<size_t>(shape.kind)];
  };
  return Concat(kUnits[static_cast<size_t>(frame.shape.unit)], " BETWEEN ",
                bound(frame.shape.start, frame.start_offset), " AND ",
                bound(frame.shape.end, frame.end_offset),
                kExclusions[static_cast<size_t>(frame.shape.exclusion)]);
}

std::string WindowText(const WindowSpec& window) {
  std::vector<std::string> parts;
  if (window.base) parts.push_back(QuoteIfNeeded(window.base->text));
  if (!window.partition_by.empty()) parts.push_back("PARTITION BY " + List(window.partition_by));
  if (!window.order_by.empty()) parts.push_back(OrderText(window.order_by));
  if (window.frame) parts.push_back(FrameText(*window.frame));
  return window.base && parts.size() == 1 ? parts[0] : "(" + JoinTexts(parts, " ") + ")";
}

std::string StarText(const Star& star, const NodeList& replacements) {
  std::string text = star.qualifier.empty() ? "*" : JoinNameParts(star.qualifier) + ".*";
  const auto except = Map(star.except, [](const Name& name) { return JoinNameParts(name); });
  const auto renames = Map(star.renames, [](const auto& rename) {
    return JoinNameParts(rename.first) + " AS " + QuoteIfNeeded(rename.second.text);
  });
  if (!except.empty()) text += " EXCEPT (" + JoinTexts(except) + ")";
  if (!replacements.empty()) text += " REPLACE (" + List(replacements) + ")";
  return renames.empty() ? text : text + " RENAME (" + JoinTexts(renames) + ")";
}

std::string ColumnsText(std::span<const NodePtr> args) {
  return List(args.subspan(args.size() > 1 && Label(args[0]) == "*" ? 1 : 0));
}

std::string ArgumentsText(const Call& call, const NodeList& args) {
  std::vector<std::string> texts = Map(args, Label);
  for (size_t i = 0; i < call.argument_names.size(); ++i) {
    const std::string& name = call.argument_names[i].text;
    if (!name.empty()) texts[i] = QuoteIfNeeded(name) + " := " + texts[i];
  }
  return JoinTexts(texts);
}

bool IsLike(const Call& call) { return call.name.text == "like" || call.name.text == "ilike"; }

Printed PrintChain(const Node& infix) {
  const std::vector<const Node*> links = LinksOf(infix);
  Printed printed = Print(links[0]->args[0]);
  size_t brackets = 0;
  for (const Node* link : links) {
    const std::string& name = link->As<Call>()->name.text;
    int precedence = name.find_first_of("*/%") == 0 ? kProduct : kOther;
    if (name == "+" || name == "-") precedence = kSum;
    if (std::exchange(printed.precedence, precedence) < precedence) {
      ++brackets;
      printed.text += ")";
    }
    printed.text += " " + name + " " + Operand(link->args[1], precedence + 1);
  }
  printed.text.insert(0, brackets, '(');
  return printed;
}

Printed PrintCall(const Call& call, const NodeList& args, bool negated) {
  const std::string name = FoldCase(call.name.text);
  if (IsLike(call) && args.size() >= 2) {
    return {Concat(Operand(args[0], kOther), negated ? " NOT" : "",
                   name == "like" ? " LIKE " : " ILIKE ", Operand(args[1], kOther),
                   args.size() > 2 ? " ESCAPE " + Label(args[2]) : ""),
            kCompare};
  }
  if (IsOperatorName(name) && args.size() == 1) return {name + Operand(args[0], kAtom), kSign};
  if (name == "list_value") return {"[" + List(args) + "]"};
  if (name == "list_extract" && args.size() == 2)
    return {Operand(args[0], kAtom) + "[" + Label(args[1]) + "]"};
  std::string text = name + (call.distinct ? "(DISTINCT " : "(") +
                     (name == "count" && args.empty() ? "*" : ArgumentsText(call, args));
  if (!call.order_by.empty()) text += " " + OrderText(call.order_by);
  text += call.ignore_nulls ? " IGNORE NULLS)" : ")";
  if (call.filter) text += " FILTER (WHERE " + Label(call.filter) + ")";
  return {call.over ? text + " OVER " + WindowText(*call.over) : text};
}

bool IsSameConnective(const Node& a, const Node& b) {
  return (a.Is(Operator::kAnd) && b.Is(Operator::kAnd)) ||
         (a.Is(Operator::kOr) && b.Is(Operator::kOr));
}

// Whether NOT goes inside the text, as in IS NOT NULL.
bool AbsorbsNot(const NodePtr& node) {
  if (const auto* op = node->As<Operator>())
    return *op >= Operator::kIsNull && *op <= Operator::kIn;
  return node->As<Call>() != nullptr && IsLike(*node->As<Call>()) && node->args.size() >= 2;
}

Printed PrintOperator(Operator op, std::span<const NodePtr> args, bool negated) {
  const std::string maybe_not = negated ? " NOT" : "";
  const auto chain = [&](const char* word, int precedence) -> Printed {
    return {
        JoinTexts(Map(args, [&](const NodePtr& arg) { return Operand(arg, precedence); }), word),
        precedence};
  };
  const auto is = [&](const char* what) -> Printed {
    return {Operand(args[0], kCompare) + " IS" + maybe_not + what, kIs};
  };
  switch (op) {
    case Operator::kAnd:
      return chain(" AND ", kAnd);
    case Operator::kOr:
      return chain(" OR ", kOr);
    case Operator::kNot:
      return AbsorbsNot(args[0]) ? Print(args[0], true)
                                 : Printed{"NOT " + Operand(args[0], kNot), kNot};
    case Operator::kIsNull:
      return is(" NULL");
    case Operator::kIsTrue:
      return is(" TRUE");
    case Operator::kIsFalse:
      return is(" FALSE");
    case Operator::kBetween:
      return {Operand(args[0], kOther) + maybe_not + " BETWEEN " + Operand(args[1], kOther) +
                  " AND " + Operand(args[2], kOther),
              kCompare};
    case Operator::kIn:
      return {Operand(args[0], kOther) + maybe_not + " IN (" + List(args.subspan(1)) + ")",
              kCompare};
    case Operator::kRow:
      return {(args.size() == 1 ? "ROW(" : "(") + List(args) + ")"};
    default:
      break;
  }
  std::string text = "CASE";
  if (op == Operator::kSimpleCase) text += " " + Label(std::exchange(args, args.subspan(1))[0]);
  for (; args.size() > 1; args = args.subspan(2))
    text += " WHEN " + Label(args[0]) + " THEN " + Label(args[1]);
  const std::string otherwise = Label(args[0]);
  return {text + (otherwise == "NULL" ? "" : " ELSE " + otherwise) + " END"};
}

Printed Print(const NodePtr& node, bool negated) {
  CheckStackDepth();
  const NodeList& args = node->args;
  return std::visit<Printed>(
      Overloaded{
          [](const Column& column) { return Printed{JoinNameParts(column.name)}; },
          [](const Handle& handle) { return Printed{QuoteIfNeeded(handle.name)}; },
          [](const Resolved& resolved) { return Printed{QuoteIfNeeded(resolved.name)}; },
          [](const Literal& literal) {
            const std::string text = LiteralText(literal.value);
            return Printed{text, text.starts_with('-') ? kSign : kAtom};
          },
          [](const Parameter& parameter) { return Printed{"$" + parameter.name}; },
          [&](Operator op) {
            const bool is_chain = op == Operator::kAnd || op == Operator::kOr;
            return PrintOperator(op, is_chain ? TermsOf(*node) : args, negated);
          },
          [&](const Comparison& c) {
            return Printed{Concat(Operand(args[0], kOther), " ", OperatorText(c.op), " ",
                                  Operand(args[1], kOther)),
                           kCompare};
          },
          [&](const Call& call) {
            return IsInfix(*node) ? PrintChain(*node) : PrintCall(call, args, negated);
          },
          [&](const Cast& cast) {
            if (cast.is_collate)
              return Printed{Operand(args[0], kAtom) + " COLLATE " + CollationName(cast.type),
                             kSign};
            return Printed{Concat(cast.mode == CastMode::kTry ? "TRY_CAST(" : "CAST(",
                                  Label(args[0]), " AS ", ExactName(cast.type), ")")};
          },
          [&](const Field& field) {
            return Printed{Operand(args[0], kAtom) + "." + QuoteIfNeeded(field.name.text)};
          },
          [&](const Struct& literal) {
            std::vector<std::string> fields;
            for (size_t i = 0; i < args.size(); ++i)
              fields.push_back(QuoteString(literal.names[i].text) + ": " + Label(args[i]));
            return Printed{"{" + JoinTexts(fields) + "}"};
          },
          [&](const Subquery& subquery) {
            const std::string query = "(" + subquery.query->text + ")";
            if (subquery.is_list) return Printed{"ARRAY" + query};
            if (args.empty())
              return Printed{(subquery.kind == SubqueryKind::kExists ? "EXISTS " : "") + query};
            const std::string op =
                subquery.op == CompareOp::kEqual ? "IN" : Concat(OperatorText(subquery.op), " ANY");
            return Printed{Operand(args[0], kOther) + " " + op + " " + query, kCompare};
          },
          [&](const Lambda& lambda) {
            const auto names = Map(Texts(lambda.parameters), QuoteIfNeeded);
            return Printed{"lambda " + JoinTexts(names) + ": " + Label(args[0]), kOr};
          },
          [&](const Star& star) { return Printed{StarText(star, args)}; },
          [&](const Columns& columns) {
            const std::string chosen = columns.chooser ? columns.chooser->text : ColumnsText(args);
            return Printed{"COLUMNS(" + chosen + ")"};
          },
          [&](const Unpack&) { return Printed{"UNPACK(" + Label(args[0]) + ")"}; },
          [&](const Alias& alias) {
            return Printed{Label(args[0]) + " AS " + QuoteIfNeeded(alias.name.text), kOr};
          },
          [](const Invalid&) { return Printed{"<invalid>"}; },
      },
      node->payload);
}

}  // namespace

SortOrder SortItem::order(const BindContext& context) const {
  const SessionOptions& options = context.session().options;
  const bool down =
      descending || (!has_direction && options.default_order == SortDirection::kDescending);
  const NullOrder nulls = options.default_null_order;
  const NullOrder first_this_way =
      down ? NullOrder::kNullsLastOnAscFirstOnDesc : NullOrder::kNullsFirstOnAscLastOnDesc;
  return {down, nulls_first.value_or(nulls == NullOrder::kNullsFirst || nulls == first_this_way)};
}

std::string SpelledOut(const SortOrder& order) {
  return Concat(order.descending ? " DESC" : " ASC",
                order.nulls_first ? " NULLS FIRST" : " NULLS LAST");
}

std::vector<SortItem> SortItems(const std::vector<SortKey>& keys) {
  return Map(keys, [](const SortKey& key) {
    return SortItem{key.expr.node(), key.descending, key.nulls_first, key.has_direction};
  });
}

Node::Payload::Payload(const Payload& other) = default;
Node::Payload::Payload(Payload&& other) noexcept = default;
Node::Payload::~Payload() = default;

NodePtr Make(Node::Payload payload, NodeList args, Span span) {
  const auto node = MakeTreeNode<Node>(std::move(payload), std::move(args), span);
  node->has_columns = node->As<Columns>() != nullptr || node->As<Unpack>() != nullptr;
  const auto count = [&](const NodePtr& part, bool is_nested = true) {
    if (part == nullptr) return;
    node->has_columns |= part->has_columns;
    node->depth = std::max(node->depth, part->depth + (is_nested ? 1 : 0));
    node->size += part->size;
  };
  for (const NodePtr& arg : node->args) {
    if (arg->As<Invalid>() != nullptr) return arg;
    const bool is_link = &arg == node->args.data() && IsInfix(*node) && IsInfix(*arg);
    count(arg, !is_link && !IsSameConnective(*node, *arg));
  }
  if (const auto* call = node->As<Call>()) {
    count(call->filter);
    for (const SortItem& key : call->order_by) count(key.expr);
    if (call->over) {
      for (const NodePtr& key : call->over->partition_by) count(key);
      for (const SortItem& key : call->over->order_by) count(key.expr);
    }
  }
  const Status status =
      limits::kNesting.Check(node->depth, span) & limits::kExpressionNodes.Check(node->size, span);
  return status.ok() ? node : MakeTreeNode<Node>(Invalid{status});
}

NodePtr MapParts(const NodePtr& node, const std::function<NodePtr(const NodePtr&)>& map) {
  Node::Payload payload = node->payload;
  NodeList args = Map(node->args, map);
  if (auto* call = std::get_if<Call>(&payload)) {
    if (call->filter) call->filter = map(call->filter);
    for (SortItem& key : call->order_by) key.expr = map(key.expr);
    if (call->over) {
      for (NodePtr& key : call->over->partition_by) key = map(key);
      for (SortItem& key : call->over->order_by) key.expr = map(key.expr);
    }
  }
  return Make(std::move(payload), std::move(args), node->span);
}

NodeList TermsOf(const Node& connective) {
  NodeList terms;
  for (NodeList pending(connective.args.rbegin(), connective.args.rend()); !pending.empty();) {
    NodePtr next = std::move(pending.back());
    pending.pop_back();
    if (IsSameConnective(connective, *next)) {
      pending.insert(pending.end(), next->args.rbegin(), next->args.rend());
    } else {
      terms.push_back(std::move(next));
    }
  }
  return terms;
}

bool IsInfix(const Node& node) {
  const auto* call = node.As<Call>();
  return call != nullptr && node.args.size() == 2 && IsOperatorName(call->name.text) &&
         call->argument_names.empty() && !call->has_modifiers();
}

std::vector<const Node*> LinksOf(const Node& infix) {
  std::vector<const Node*> links;
  for (const Node* link = &infix; IsInfix(*link); link = link->args[0].get()) links.push_back(link);
  std::ranges::reverse(links);
  return links;
}

std::string Label(const NodePtr& node) { return Print(node).text; }

}  // namespace bowstring::syntax
