// What each kind of statement does to the lineage of the tables and files that it writes.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "tools/analysis/analyzer.h"
#include "tools/lineage/scans.h"

namespace bowstring::lineage {

// Its first error, or null. Names that clash keep a query from running, but not from being traced.
const Diagnostic* FirstFault(const AnalyzedStatement& statement);

class Effects {
 public:
  Effects(Datasets* datasets, Scans* scans) : datasets_(*datasets), scans_(*scans) {}

  void Apply(const SourceFile& file, const AnalyzedStatement& statement);

  // The views and external tables that statements have created.
  const std::vector<Id>& late_bound() const { return late_bound_; }
  // `rows` are what one of them has now.
  void Reopen(Id dataset, const Relation& rows);

 private:
  // The inputs of a query's result.
  struct Traced {
    std::shared_ptr<arrow::Schema> schema;
    std::vector<Input> rows{};
    std::vector<std::vector<Input>> columns{};

    bool reads_nothing() const;
  };

  // effects.cc
  void Do(const BoundSelect& select);
  void Do(const BoundCreateTable& create);
  void Do(const BoundCreateStored& create);
  void Do(const BoundCreateEntry& create);
  void Do(const BoundCopyTo& copy);
  void Do(const BoundRename& rename);
  void Do(const ast::Drop& drop);
  void Do(const BoundAttach& attach);
  void Do(const BoundNoOp& nothing);
  // The other statements write no column.
  void Do(const auto& /*other*/) {}

  Traced Trace(const Relation& query);
  void CreateTable(const Qualifier& name, const std::shared_ptr<arrow::Schema>& schema,
                   const std::optional<Relation>& query);
  // Adds the query's rows to those that the dataset has, if it has any.
  void Fill(Id dataset, std::string_view action, Traced query);
  void AddQuery(Traced query);
  void DropWithin(const Name& schema_or_catalog);
  std::string Locate(const Name& table) const;
  // Records the statement, as one that writes the dataset.
  Id Begin(Id dataset, std::string_view action);

  // changes.cc
  void Do(const BoundChange& statement);
  void Do(const BoundAlter& alter);
  void Do(const BoundAlterStored& alter) { Do(alter.definition); }

  // Its columns are sources for as long as no query fills them.
  void Empty(Id dataset, Id statement);
  void AddRowInputs(Id dataset, Id statement, std::vector<Input> inputs);
  void WriteColumn(Node node, bool is_inserted, bool reads_others);
  // For one that ALTER adds or retypes.
  void ComputeColumn(Node node);

  Datasets& datasets_;
  Scans& scans_;
  std::vector<Id> late_bound_;
  // The nodes of columns that are declared and have no rows, and of those that ALTER has added.
  std::unordered_set<Id> declared_;
  std::unordered_set<Id> added_;
  // The folder that each catalog was last attached to.
  std::map<std::string, std::string> attached_;
  // How many queries start at each place.
  std::unordered_map<std::string, int> queries_;

  // The statement at hand, and what is recorded of it.
  const AnalyzedStatement* statement_ = nullptr;
  Statement record_;
};

}  // namespace bowstring::lineage
