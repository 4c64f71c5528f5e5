#include "api/session_catalog.h"

#include <filesystem>

#include <arrow/type.h>

#include "common/collections.h"
#include "formats/series.h"
#include "sql/planner.h"

namespace bowstring {
namespace {

Result<CsvOptions> ReadCsvOptions(const std::map<std::string, Value>& given) {
  CsvOptions options;
  for (const auto& [name, value] : given) {
    const bool is_switch = value.type()->id() == arrow::Type::BOOL && !value.is_null();
    const Int128 count = IsInteger(value.type()) ? value.AsInteger().value_or(-1) : -1;
    const std::string_view text = IsText(value.type()) ? value.text() : "";
    if (name == "header" && is_switch) {
      options.header = value.AsInteger() == 1;
    } else if (name == "all_varchar" && is_switch) {
      options.all_varchar = value.AsInteger() == 1;
    } else if (name == "skip" && count >= 0 && count <= INT16_MAX) {
      options.skip = static_cast<int>(count);
    } else if ((name == "delim" || name == "sep") && (text.size() == 1 || text == "\\t")) {
      options.delimiter = text.size() == 1 ? text[0] : '\t';
    } else {
      return Error(ErrorCode::kInvalidArgument, "read_csv does not take ", name, " = ",
                   LiteralText(value))
          .Detail(
              "it takes options such as delim = ';', header = false, skip = 2 and all_varchar = "
              "true")
          .ToStatus();
    }
  }
  return options;
}

}  // namespace

Result<Relation> ScanFile(const std::string& path, const Result<ProviderPtr>& provider) {
  RETURN_IF_ERROR(provider);
  return Builder::Scan(*provider, {.table = std::filesystem::path(path).stem().string()});
}

Result<Relation> SessionCatalog::OpenTable(NameParts name) {
  if (name.size() >= 2 && EqualsIgnoreCase(name[name.size() - 2].text, kInformationSchema))
    return InformationSchema(FoldCase(name.back().text));
  ASSIGN_OR_RETURN(const TableEntry entry, directory_.Find(name));
  return Open(entry);
}

Result<Relation> SessionCatalog::Open(const TableEntry& entry) {
  return std::visit<Result<Relation>>(
      Overloaded{
          [&](const std::shared_ptr<MemoryTable>& table) {
            return Builder::Scan(table, entry.name);
          },
          [&](const FileOpener& open) -> Result<Relation> {
            ProviderPtr& provider = opened_[JoinNameParts(
                std::array{entry.name.catalog, entry.name.schema, entry.name.table})];
            if (provider == nullptr) {
              ASSIGN_OR_RETURN(provider, open());
            }
            return Builder::Scan(provider, entry.name);
          },
          [&](const SqlView& view) { return ExpandView(entry.name, view); },
          [&](const Relation& frame) { return Builder::Alias(frame.Copy(), entry.name); },
      },
      entry.content);
}

Result<Relation> SessionCatalog::ExpandView(const Qualifier& name, const SqlView& view) {
  constexpr size_t kDeepestViews = 200;
  const auto is_this = [&](const Qualifier& other) {
    return other.catalog == name.catalog && other.schema == name.schema &&
           EqualsIgnoreCase(other.table, name.table);
  };
  if (std::ranges::any_of(expanding_, is_this))
    return Error(ErrorCode::kInvalidQuery, "view ", Quoted(name.table), " would read itself")
        .ToStatus();
  if (expanding_.size() == kDeepestViews) return syntax::TooDeep();
  expanding_.push_back(name);
  Result<Relation> relation = SqlPlanner(this, {context_}).Plan(*view.query);
  expanding_.pop_back();
  if (relation.ok()) relation = Builder::Alias(relation->Copy(), name, view.column_aliases);
  return relation.ok() ? relation : WithSource(relation.status(), view.source);
}

Result<Relation> SessionCatalog::OpenFile(const std::string& path) {
  ProviderPtr& provider = opened_[QuoteString(path)];
  if (provider == nullptr) {
    ASSIGN_OR_RETURN(provider, bowstring::OpenFile(path));
  }
  return ScanFile(path, provider);
}

Result<Relation> SessionCatalog::CallTableFunction(const std::string& name,
                                                   const std::vector<Value>& arguments,
                                                   const std::map<std::string, Value>& options) {
  const bool is_series = name == "range" || name == "generate_series";
  const bool is_csv = name == "read_csv" || name == "read_csv_auto";
  if (!is_series && !is_csv && name != "read_parquet") {
    return Error(ErrorCode::kUnknownFunction, "no table function is named ", Quoted(name))
        .Detail("they are read_csv, read_parquet, range, generate_series and unnest")
        .ToStatus();
  }
  if (!is_csv && !options.empty())
    return Error(ErrorCode::kInvalidArgument, name, " takes no options").ToStatus();
  if (is_series) {
    ASSIGN_OR_RETURN(const ProviderPtr series,
                     MakeSeriesTable(arguments, name != "range", context_));
    return Builder::Scan(series, {.table = name});
  }
  if (arguments.size() != 1 || !IsText(arguments[0].type()))
    return Error(ErrorCode::kTypeMismatch, name, " takes one path").ToStatus();
  const std::string path(arguments[0].text());
  ASSIGN_OR_RETURN(const CsvOptions csv, ReadCsvOptions(options));
  return ScanFile(path, is_csv ? OpenCsv(path, csv) : OpenParquet(path));
}

}  // namespace bowstring
