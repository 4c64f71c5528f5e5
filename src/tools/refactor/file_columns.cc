#include "tools/refactor/file_columns.h"

#include <arrow/type.h>

#include "common/collections.h"
#include "formats/option_reader.h"
#include "runtime/cancellation.h"
#include "statements/copy.h"

namespace bowstring {
namespace {

// The names that a CSV file has for its columns. Nothing for another format.
Result<std::optional<std::vector<std::string>>> CsvHeader(const Session& session,
                                                          const std::string& path,
                                                          const std::vector<ast::Option>& given) {
  const auto task = session.StartTask();
  const CurrentQuery current(task.get());
  const Environment environment = session.MakeEnvironment();
  CatalogResolver resolver = session.MakeResolver(environment.context, *task);
  ASSIGN_OR_RETURN(const FileOptions options,
                   BindFileOptions(given, {session, environment, &resolver}));
  std::optional<FileFormat> format = OptionReader(options).Format();
  if (!format) format = FormatOfName(path);
  if (!format || *format > FileFormat::kTsv) return std::nullopt;
  const auto make = [&](const std::vector<std::string>& paths) {
    return MakeFileSource(paths, std::nullopt, options, resolver.file_access(),
                          environment.context);
  };
  ASSIGN_OR_RETURN(const Relation rows, resolver.OpenPaths("", {path}, make, {{}, options}));
  return std::optional(rows.names.ToArrow()->field_names());
}

}  // namespace

std::vector<std::string> FileColumns(const Session& session, const std::string& path,
                                     const std::vector<ast::Option>& options,
                                     const std::vector<std::string>& names) {
  // Where the header is in doubt, any other name counts as another column.
  const auto header = CsvHeader(session, path, options).ValueOr(std::nullopt);
  if (!header) return Map(names, [](const std::string& name) { return FoldCase(name); });
  const auto position_of = [&](const std::string& name) -> size_t {
    const auto is_it = [&](const std::string& own) { return EqualsIgnoreCase(own, name); };
    return std::ranges::find_if(*header, is_it) - header->begin();
  };
  std::vector<size_t> positions = Map(names, position_of);
  if (std::ranges::count(positions, header->size()) > 0) {
    for (size_t i = 0; i < positions.size(); ++i) positions[i] = i;
  }
  return Map(positions, [](size_t position) { return Concat("at ", position); });
}

}  // namespace bowstring
