// Writing FROM.
#include <array>

#include "common/collections.h"
#include "plan/table_source.h"
#include "runtime/recursion.h"
#include "sql/printer/conversions.h"
#include "sql/printer/writer.h"

namespace bowstring::printer {

std::string Writer::TableText(const TableSql& table) const {
  if (table.name.catalog.empty()) return table.text;
  Texts parts = ShortestName(table.name);
  if (parts.size() == 1 && visible_ctes_.contains(FoldCase(parts[0])))
    parts.insert(parts.begin(), table.name.schema);
  return JoinNameParts(parts);
}

std::string Writer::ValuesText(const plan::Values& values) {
  const auto query = [&] {
    std::vector<Texts> rows(values.rows.size());
    for (size_t i = 0; i < values.fields.size(); ++i) {
      const auto cells =
          AsCombined(Map(values.rows, [&](const auto& row) { return row[i]; }), context_);
      for (size_t row = 0; row < rows.size(); ++row)
        rows[row].push_back(expressions_.Text(cells[row]));
    }
    return Texts{
        List("VALUES", Map(rows, [](const Texts& row) { return "(" + JoinTexts(row) + ")"; }))};
  };
  return "(" + Nested(query) + ")";
}

Writer::WrittenSource Writer::WriteSource(const Source& source) {
  const Texts columns = names_.ColumnNames(source.fields);
  const std::string lateral = source.outer_columns.empty() ? "" : "LATERAL ";
  const Overloaded write{
      [&](const TableSql& table) {
        return WrittenSource{TableText(table), table.name.table, table.columns};
      },
      [&](const Cte* cte) {
        const NamedCte& named = ctes_.at(cte);
        return WrittenSource{QuoteIfNeeded(named.name), named.name, named.columns};
      },
      [&](const BlockPtr& block) {
        return WrittenSource{lateral + "(" + Nested([&] { return Query(*block, columns); }) + ")",
                             "", columns};
      },
      [&](const plan::Values& values) {
        Texts own;
        while (own.size() < columns.size()) own.push_back(Concat("col", own.size()));
        return WrittenSource{lateral + ValuesText(values), "", own};
      },
      [&](const plan::Unnest& unnest) {
        const Texts lists =
            Map(unnest.lists, [&](const Computed& list) { return expressions_.Text(list.expr); });
        return WrittenSource{
            "unnest(" + JoinTexts(lists) + (unnest.ordinality ? ") WITH ORDINALITY" : ")"),
            "unnest"};
      },
  };
  WrittenSource written =
      names_.Keeping(source.outer_columns, [&] { return std::visit(write, source.content); });
  written.columns = columns;
  names_.Define(source, columns);
  return written;
}

std::string Writer::Aliased(const Source& source, const WrittenSource& written) const {
  const Names::Relation& relation = names_.RelationOf(source);
  Texts list = written.columns;
  if (written.own_columns) {
    while (!list.empty() && list.back() == (*written.own_columns)[list.size() - 1]) list.pop_back();
  } else if (list == Texts{relation.name}) {
    list.clear();
  }
  // Its own name could clash with another source's, or hide an outer one.
  const bool is_renamed = !written.own_name.empty() && relation.name != written.own_name;
  const bool is_wanted = written.own_name.empty() && (source.is_users_alias || relation.is_used);
  if (list.empty() && !is_renamed && !is_wanted) return written.text;
  const std::string text = written.text + " AS " + QuoteIfNeeded(relation.name);
  return list.empty() ? text : text + "(" + JoinTexts(Map(list, QuoteIfNeeded)) + ")";
}

// A line for each source. Among several, every column is qualified.
Writer::Texts Writer::Joins(const From& from) {
  CheckStackDepth();
  constexpr std::array kKinds = {"", "LEFT ", "RIGHT ", "FULL ", "SEMI ", "ANTI "};
  Texts lines = {Aliased(from.first, WriteSource(from.first))};
  for (const Join& join : from.joins) {
    const std::string right = join.right.joins.empty()
                                  ? Joins(join.right)[0]
                                  : "(" + Nested([&] { return Joins(join.right); }) + ")";
    if (join.kind == plan::Join::Kind::kInner && !join.condition) {
      lines.push_back("CROSS JOIN " + right);
    } else {
      lines.push_back(Concat(kKinds.at(static_cast<size_t>(join.kind)), "JOIN ", right, " ON ",
                             join.condition ? expressions_.Text(join.condition) : "true"));
    }
  }
  return lines;
}

}  // namespace bowstring::printer
