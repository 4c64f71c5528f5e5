#include "formats/file_limits.h"

#include <algorithm>

#include <arrow/extension_type.h>
#include <arrow/type.h>

namespace bowstring {
namespace {

bool NestsDeeperThan(const arrow::DataType& type, int levels) {
  if (type.id() == arrow::Type::EXTENSION)
    return NestsDeeperThan(*static_cast<const arrow::ExtensionType&>(type).storage_type(), levels);
  if (type.id() == arrow::Type::DICTIONARY)
    return NestsDeeperThan(*static_cast<const arrow::DictionaryType&>(type).value_type(), levels);
  return std::ranges::any_of(type.fields(), [&](const auto& field) {
    return levels == 0 || NestsDeeperThan(*field->type(), levels - 1);
  });
}

}  // namespace

Status TooManyFileColumns() {
  return Error(ErrorCode::kLimitExceeded, "there are more than ", kMostFileColumns, " columns")
      .ToStatus();
}

Status FileTypeTooDeep() {
  return Error(ErrorCode::kLimitExceeded, "values nest deeper than ", kDeepestFileType).ToStatus();
}

Status CheckWorkbookEntries(size_t count) {
  if (count <= kMostWorkbookEntries) return Status::OK();
  return Error(ErrorCode::kLimitExceeded, "it has more than ", kMostWorkbookEntries,
               " parts, sheets, styles or merged areas")
      .ToStatus();
}

Status CheckFileSchema(const arrow::Schema& schema) {
  if (schema.fields().size() > kMostFileColumns) return TooManyFileColumns();
  const auto is_too_deep = [](const auto& field) {
    return NestsDeeperThan(*field->type(), kDeepestFileType);
  };
  return std::ranges::any_of(schema.fields(), is_too_deep) ? FileTypeTooDeep() : Status::OK();
}

}  // namespace bowstring
