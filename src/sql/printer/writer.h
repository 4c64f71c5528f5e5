// From blocks to text.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "sql/printer/expressions.h"
#include "sql/printer/names.h"
#include "sql/printer/unparser.h"

namespace bowstring::printer {

// Text is indented as it is made, never afterwards, as a string or a name may hold a line break.
class Writer : ExpressionWriter::Place {
 public:
  using Texts = std::vector<std::string>;

  Writer(const Tables& tables, const BindContext& context)
      : context_(context), unparser_(tables, context), expressions_(this, context) {}

  std::string Statement(const PlanPtr& root, const Texts& names);

 private:
  struct NamedCte {
    std::string name;
    Texts columns;
  };

  // One level deeper, for as long as it lives.
  class Indent {
   public:
    explicit Indent(Writer* writer) : margin_(writer->margin_) { margin_ += "  "; }
    Indent(const Indent&) = delete;
    Indent& operator=(const Indent&) = delete;
    ~Indent() { margin_.resize(margin_.size() - 2); }

   private:
    std::string& margin_;
  };

  Name NameOf(ColumnId id) override { return names_.NameOf(id); }
  bool HasRelationNamed(const std::string& name) const override {
    return names_.HasRelationNamed(name);
  }
  std::string SubqueryText(const PlanPtr& plan) override;

  // writer.cc. A query is its clauses. No `names` means that its columns' names do not matter.
  Texts Query(const QueryBlock& block, const Texts& names);
  // What stands between parentheses.
  std::string Nested(const std::function<Texts()>& query);
  std::string With(const QueryBlock& block);
  Texts Combined(const std::vector<BlockPtr>& branches, const std::string& op, const Texts& names);
  Texts Select(const QueryBlock& block, const Texts& names, Texts* shown);
  Texts Items(const QueryBlock& block, const Texts& names, Texts* shown);
  Texts GroupKeys(const Grouping& grouping);
  Texts OrderKeys(const QueryBlock& block, const Texts& shown);
  Texts Terms(const std::vector<ExprPtr>& terms);
  // On one line if they fit. The items have been written one level deeper.
  std::string List(const std::string& keyword, const Texts& items) const;

  // write_from.cc
  struct WrittenSource {
    std::string text;
    // What it and its columns are called without an alias. No columns: like the relation.
    std::string own_name;
    std::optional<Texts> own_columns;
    Texts columns;
  };
  WrittenSource WriteSource(const Source& source);
  std::string Aliased(const Source& source, const WrittenSource& written) const;
  Texts Joins(const From& from);
  std::string TableText(const TableSql& table) const;
  std::string ValuesText(const plan::Values& values);

  const BindContext& context_;
  Unparser unparser_;
  ExpressionWriter expressions_;
  Names names_;
  std::unordered_map<const Cte*, NamedCte> ctes_;
  NameSet visible_ctes_;
  // What starts a new line.
  std::string margin_ = "\n";
};

}  // namespace bowstring::printer
