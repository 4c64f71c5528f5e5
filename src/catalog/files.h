// From SQL's paths, options and type names to a FileSource.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "functions/function.h"
#include "tables/file_source.h"

namespace bowstring {

using SourcePtr = std::shared_ptr<FileSource>;

// A list is a list, a struct is a list by name, and anything else is its text.
Result<FileOption> ToFileOption(const Value& value);
Result<FileOptions> ToFileOptions(const std::map<std::string, Value>& values);

// What a statement says of the files that it reads.
struct HowToRead {
  std::optional<FileFormat> format{};
  FileOptions options{};
  // All of the columns, if it names them outside the options.
  arrow::FieldVector columns{};
};

// A file that a dry run would have written.
struct DeclaredFile {
  // That of a folder of partitions or of a Delta table ends with a slash.
  std::string path;
  FileFormat format = FileFormat::kParquet;
  // Null if it would have been removed.
  std::shared_ptr<arrow::Schema> schema{};
  // False for text without a header.
  bool has_names = true;
};

// A type's name in an option. Here and below, `context` gives a TIMESTAMPTZ its zone.
Result<LogicalType> ParseColumnType(std::string_view text, const BindContext& context);

Result<SourcePtr> MakeFileSource(const std::vector<std::string>& paths,
                                 std::optional<FileFormat> format, const FileOptions& options,
                                 const FileAccess& access, const BindContext& context,
                                 DeclaredColumns declared = {});

}  // namespace bowstring
