#include "lake/delta/stored_rules.h"

#include <arrow/type.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "functions/session_state.h"
#include "lake/delta/actions.h"
#include "sql/parse.h"

namespace bowstring::delta {
namespace {

Json EncodeExpression(const RowExpression& expression, const arrow::FieldVector& columns) {
  Json names = Json::object();
  for (size_t i = 0; i < expression.columns.size(); ++i)
    names[expression.names[i]] = columns[expression.columns[i]]->name();
  const auto& session = expression.session_state;
  return {{"sql", expression.text},
          {"table", expression.table},
          {"columns", std::move(names)},
          {"timeZone", expression.time_zone},
          {"integerDivision", session == nullptr || session->options.integer_division}};
}

// Its functions throw.
class RulesDecoder {
 public:
  explicit RulesDecoder(const arrow::FieldVector& columns) : schema_(columns) {}

  void Add(const Json& rule) {
    const auto kind = rule.at("kind").get<std::string>();
    const auto name = MemberOr<std::string>(rule, "name", "");
    if (kind == "default") {
      const auto sql = rule.at("sql").get<std::string>();
      rules.defaults[ColumnOf(rule.at("column"))] = {Parse(sql), sql};
    } else if (kind == "generated") {
      rules.generated.push_back({ColumnOf(rule.at("column")), ExpressionOf(rule)});
    } else if (kind == "check") {
      rules.checks.push_back({name, ExpressionOf(rule)});
    } else if (kind == "primaryKey" || kind == "unique") {
      const auto columns = Map(rule.at("columns"), [&](const Json& own) { return ColumnOf(own); });
      if (columns.empty()) throw Failure(Status::Invalid("a key has no columns"));
      rules.keys.push_back({name, columns, kind == "primaryKey"});
    } else {
      throw Failure(Status::Invalid("a rule is of the unknown kind ", QuoteString(kind)));
    }
  }

  TableRules rules;

 private:
  static syntax::NodePtr Parse(const std::string& sql) {
    Result<syntax::NodePtr> node = ParseSelectItem(sql);
    if (!node.ok()) throw Failure(node.status());
    return node.MoveValueUnsafe();
  }

  int ColumnOf(const Json& name) const {
    const int column = schema_.GetFieldIndex(name.get<std::string>());
    if (column >= 0) return column;
    throw Failure(Status::Invalid("the table has no column ", Quoted(name.get<std::string>())));
  }

  RowExpression ExpressionOf(const Json& rule) const {
    const auto sql = rule.at("sql").get<std::string>();
    RowExpression expression{Parse(sql), sql, rule.at("table").get<std::string>()};
    std::map<int, std::string> names;
    for (const auto& [own, column] : rule.at("columns").items()) names[ColumnOf(column)] = own;
    for (const auto& [column, own] : names) {
      expression.columns.push_back(column);
      expression.names.push_back(own);
    }
    SessionState session;
    session.options.time_zone = expression.time_zone = rule.at("timeZone").get<std::string>();
    session.options.integer_division = rule.at("integerDivision").get<bool>();
    expression.session_state = std::make_shared<const SessionState>(std::move(session));
    return expression;
  }

  arrow::Schema schema_;
};

}  // namespace

std::string EncodeRules(const TableRules& rules, const arrow::FieldVector& columns) {
  const auto name_of = [&](int column) { return columns[column]->name(); };
  Json all = Json::array();
  const auto add = [&](Json rule, const Json& more) {
    rule.update(more);
    all.push_back(std::move(rule));
  };
  for (const auto& [column, value] : rules.defaults)
    add({{"kind", "default"}, {"column", name_of(column)}}, {{"sql", value.text}});
  for (const auto& [column, value] : rules.generated)
    add({{"kind", "generated"}, {"column", name_of(column)}}, EncodeExpression(value, columns));
  for (const auto& [name, condition] : rules.checks)
    add({{"kind", "check"}, {"name", name}}, EncodeExpression(condition, columns));
  for (const TableRules::Key& key : rules.keys) {
    add({{"kind", key.is_primary ? "primaryKey" : "unique"}, {"name", key.name}},
        {{"columns", Map(key.columns, name_of)}});
  }
  return all.empty() ? "" : all.dump();
}

Result<TableRules> DecodeRules(const std::string& text, const arrow::FieldVector& columns) {
  if (text.empty()) return TableRules();
  RulesDecoder decoder(columns);
  const Status status = Guarded([&] {
    for (const Json& rule : ParseJson(text)) decoder.Add(rule);
    return Status::OK();
  });
  if (status.ok()) return std::move(decoder.rules);
  if (status.IsOutOfMemory() || status.IsCancelled()) return status;
  return Error(ErrorCode::kInvalidFile, "the constraints in the property ", kRulesProperty,
               " do not fit the table")
      .Detail(Diagnostic::From(status).message)
      .Hint("remove them with CREATE OR REPLACE TABLE t AS FROM t")
      .ToStatus();
}

}  // namespace bowstring::delta
