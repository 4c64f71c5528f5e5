// What a format's reader is given, and what it makes of the files of one table.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <arrow/type.h>

#include "formats/option_reader.h"
#include "io/input_file.h"
#include "plan/table.h"

namespace bowstring {

class InferenceSample;

struct FileSet {
  // The columns of all files, matched by name.
  std::shared_ptr<arrow::Schema> schema;
  double rows = 0;
  // One of the files as a table, with the columns that it has.
  std::function<Result<TablePtr>(size_t file)> open;
  // The partition keys that the files record, once for each type that they give one.
  arrow::FieldVector recorded_keys;
  // The exact number of rows in each file. Empty if the format does not state it.
  std::vector<size_t> row_counts;
};

// Case is ignored.
bool HasName(const arrow::FieldVector& fields, std::string_view name);

// A hint that says how to declare the column's type.
std::string TypesHint(const std::string& column, const LogicalType& type);

// The options `columns`, which stands for all columns, and `types`, for some.
struct DeclaredColumns {
  arrow::FieldVector fields;
  bool is_complete = false;

  // The declared type, if there is one. A name that is spelt exactly so comes before one in another
  // case.
  std::optional<LogicalType> TypeOf(std::string_view name) const;
};

struct ReadRequest {
  std::vector<InputFile> files;
  DeclaredColumns declared;
  std::shared_ptr<InferenceSample> inference_sample;
  // The statement that opens the files. The tables outlive it, so they must not keep it.
  const TaskContext* query = nullptr;
  std::vector<std::string> partition_keys{};
};

// A reader is made from its options, before any file is opened.
using FormatReader = std::function<Result<FileSet>(const ReadRequest&)>;

// Numbers the columns of several files by name, ignoring case. The second `a` of one file is the
// second `a` of another.
class UnionByName {
 public:
  // The number of each. New names get the next ones.
  std::vector<size_t> Add(const std::vector<std::string>& names);
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::vector<size_t>> numbers_;
};

}  // namespace bowstring
