// COPY and CREATE EXTERNAL TABLE.
#include "runtime/recursion.h"
#include "sql/parser/parser.h"

namespace bowstring::parser {

Parser::StatementNode Parser::Copy() {
  const size_t first = at_;
  const auto options = [&] {
    if (!Accept("with")) Accept("options");
    std::vector<ast::Option> all;
    if (At("(")) Try([&] { all = Parenthesized([&] { return Option(); }); });
    return all;
  };
  MutableQuery query;
  if (At("(")) {
    query = ParenthesizedQuery();
  } else {
    auto table = MakeTreeNode<ast::TableRef>();
    const Name name = Peek().kind == Token::Kind::kString ? Name() : TargetName();
    if (name.empty())
      table->node = ast::FileTable{String()};
    else
      table->node = ast::NamedTable{name};
    table->span = SpanFrom(first);
    table->stands_for_query = true;
    const Name columns = At("(") ? NameList() : Name();
    if (!name.empty() && Accept("from"))
      return ast::CopyFrom{name, columns, Accept("stdin") ? "-" : String(), options()};
    query = SelectFrom(std::move(table), columns);
  }
  Assume("to");
  return ast::CopyTo{query, Accept("stdout") ? "/dev/stdout" : String(), options()};
}

ast::CreateExternalTable Parser::CreateExternalTable(ast::OnConflict on_conflict) {
  ast::CreateExternalTable table{DottedName(), on_conflict};
  if (At("(")) table.columns = Parenthesized([&] { return ColumnDefinition(); });
  std::optional<std::string> location;
  for (size_t first = at_;; first = at_) {
    if (AcceptAll({"stored", "as"})) {
      table.options.push_back({{"format", SpanFrom(first)}, {AnyWord().text}});
    } else if (AcceptAll({"with", "header", "row"})) {
      table.options.push_back({{"header", SpanFrom(first)}, {"true"}});
    } else if (Accept("options")) {
      for (ast::Option& option : Parenthesized([&] { return Option(); }))
        table.options.push_back(std::move(option));
    } else if (!location && Accept("location")) {
      location = String();
    } else if (At("partitioned")) {
      Fail(ErrorCode::kNotSupported, Peek().span,
           "partitions are found from the names of folders; leave out PARTITIONED BY");
    } else {
      break;
    }
  }
  if (!location) Expected("LOCATION");
  table.location = std::move(*location);
  return table;
}

// HEADER, FORMAT csv, delim = ';', PARTITION_BY (a, b), or 'format.delimiter' ';'.
ast::Option Parser::Option() {
  const size_t first = at_;
  ast::Option option{Peek().kind == Token::Kind::kString ? Identifier{String(), SpanFrom(first)}
                                                         : AnyWord()};
  if (option.name.text.starts_with("format.")) option.name.text.erase(0, std::strlen("format."));
  Accept("=");
  std::vector<std::string> seen;
  const auto word = [&] {
    const Span span = Peek().span;
    std::string text = Peek().kind == Token::Kind::kString ? String() : AnyWord().text;
    if (EqualsIgnoreCase(option.name.text, "partition_by") && std::ranges::count(seen, text) > 0)
      Fail(ErrorCode::kDuplicateColumn, span, "partition_by has this column twice");
    return seen.emplace_back(std::move(text));
  };
  if (AtAny({",", ")"}))
    option.words = {"true"};
  else if (At("("))
    option.words = Parenthesized(word);
  else if (AtName() && AtAny({",", ")"}, 1))
    option.words = {word()};
  else
    option.value = Expression();
  return option;
}

}  // namespace bowstring::parser
