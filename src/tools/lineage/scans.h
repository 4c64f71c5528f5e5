// From what a plan reads to the nodes that those columns have at that moment. Views and external
// tables are bound late, so they get new nodes here if their tables or files have changed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "catalog/declared_files.h"
#include "plan/lineage.h"
#include "statements/bound_statement.h"
#include "tools/lineage/datasets.h"

namespace bowstring::lineage {

// One of the datasets that a scan reads. Only a scan of files has several.
struct ScannedPart {
  Id rows;
  // For each column of the scan's table, its node or kNone.
  std::vector<Id> columns;
};

using Scanned = std::vector<ScannedPart>;

class Scans {
 public:
  Scans(const Session& session, Datasets* datasets) : session_(session), datasets_(*datasets) {}

  const Session& session() const { return session_; }

  // `view` is the one whose query has the scan, or kNone.
  Scanned Resolve(const plan::Scan& scan, const std::string& name, Id view = kNone);
  // For a column that is known only by its name.
  Id Resolve(const TracedInput& input, Id view);

  // The dataset that the COPY writes: a new one, unless it adds to a folder.
  Id OpenToWrite(const BoundCopyTo& copy);

 private:
  struct WrittenFile {
    Id dataset;
    FileFormat format = FileFormat::kParquet;
    bool has_names = true;
    std::vector<std::string> partition_by{};
  };

  ScannedPart PartOf(Id dataset, const std::vector<Id>& columns, Id view);
  ScannedPart ReadSource(Dataset source, const arrow::Schema& schema, Id view);
  Id Follow(const plan::Scan& scan, const std::string& name);
  void Redefine(Id dataset, const arrow::Schema& schema, std::vector<Input> rows,
                std::vector<std::vector<Input>> columns, bool is_source = false);
  Scanned ReadFiles(const plan::Scan& scan, const std::string& name,
                    const DeclaredFiles::Reading& reading, Id view);
  Scanned ReadWritten(const DeclaredFiles::Reading& reading, const arrow::Schema& schema);
  std::vector<Id> MatchColumns(const WrittenFile& file, const arrow::Schema& schema,
                               const DeclaredFiles::Reading& reading) const;
  void FollowExternal(const std::string& name, const arrow::Schema& schema, const Scanned& written,
                      bool is_source);
  std::optional<DeclaredFiles::Reading> ReadingOf(const plan::Scan& scan) const;

  const Session& session_;
  Datasets& datasets_;
  // The stand-in that each view was last traced from.
  std::unordered_map<Id, TablePtr> traced_;
  // By DeclaredPath.
  std::map<std::string, WrittenFile> written_;
  // The views and external tables that the next COPY may change.
  std::vector<Id> file_readers_;
};

// Traces the plans of one statement or view.
class PlanReader {
 public:
  // `clause` is as in ChangePlan, and `view` as in Scans.
  explicit PlanReader(Scans* scans, std::optional<ColumnId> clause = std::nullopt, Id view = kNone);

  // Says what a scan has read, in place of what it would read now.
  void Assume(const plan::Scan& scan, Scanned scanned) { scanned_[&scan] = std::move(scanned); }

  // As in PlanTracer.
  std::vector<Input> Trace(const PlanPtr& plan) { return Link(tracer_.Trace(plan)); }
  std::vector<Input> InputsOf(const ExprPtr& value) { return Link(tracer_.InputsOf(value)); }
  std::vector<Input> InputsOf(const SQLField& column);

 private:
  std::vector<Input> Link(const std::vector<TracedInput>& traced);

  Scans& scans_;
  Id view_;
  PlanTracer tracer_;
  std::unordered_map<const plan::Scan*, Scanned> scanned_;
};

}  // namespace bowstring::lineage
