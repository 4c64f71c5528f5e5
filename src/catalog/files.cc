#include "catalog/files.h"

#include "binder/binder.h"
#include "functions/cast.h"
#include "lake/lake_source.h"
#include "sql/parse.h"
#include "vector/take.h"

namespace bowstring {

Result<FileOption> ToFileOption(const Value& value) {
  const LogicalType& type = value.type();
  std::vector<Value> items;
  FileOption option;
  if (value.is_null() || type.num_fields() == 0) {
    items = {value};
  } else if (type.id() == TypeId::kStruct) {
    for (int i = 0; i < type.num_fields(); ++i) {
      option.names.push_back(type.field(i).name);
      items.push_back(Value::FromRow(type.field(i).type, FieldOf(value.vector(), i), 0));
    }
  } else {
    const ListRef list = value.As<ListRef>();
    for (size_t i = 0; i < list.size; ++i)
      items.push_back(
          Value::FromRow(type.element(), value.vector().children()[0], list.offset + i));
  }
  for (const Value& item : items) {
    if (item.is_null())
      return Error(ErrorCode::kInvalidArgument, "a path or an option cannot be NULL").ToStatus();
    option.values.push_back(ValueText(item));
  }
  return option;
}

Result<FileOptions> ToFileOptions(const std::map<std::string, Value>& values) {
  FileOptions options;
  for (const auto& [name, value] : values) {
    ASSIGN_OR_RETURN(options[name], ToFileOption(value));
  }
  return options;
}

Result<LogicalType> ParseColumnType(std::string_view text, const BindContext& context) {
  const Result<LogicalType> type = ParseType(text, context);
  if (type.ok()) return InSessionZone(*type, context);
  // Its span is not one of the statement's.
  return Error(ErrorCode::kUnknownType, "no type is named ", QuoteString(text)).ToStatus();
}

Result<SourcePtr> MakeFileSource(const std::vector<std::string>& paths,
                                 std::optional<FileFormat> format, const FileOptions& options,
                                 const FileAccess& access, const BindContext& context,
                                 DeclaredColumns declared) {
  if (!format) {
    ASSIGN_OR_RETURN(SourcePtr lake, FindLakeSource(paths, options, declared, access, context));
    if (lake != nullptr) return lake;
  }
  const auto parse_type = [&](std::string_view text) { return ParseColumnType(text, context); };
  return FileSource::Make(paths, format, options, access, parse_type, std::move(declared));
}

}  // namespace bowstring
