#include "common/limits.h"

#include <arrow/type.h>

namespace bowstring {
namespace {

Status CheckFields(const arrow::DataType& type, size_t depth, size_t* fields) {
  for (const auto& field : type.fields()) {
    RETURN_IF_ERROR(limits::kTypeNesting.Check(depth + 1));
    RETURN_IF_ERROR(limits::kTypeFields.Check(++*fields));
    RETURN_IF_ERROR(CheckFields(*field->type(), depth + 1, fields));
  }
  return Status::OK();
}

}  // namespace

Status CheckTypeSize(const arrow::DataType& type) {
  size_t fields = 0;
  return CheckFields(type, 0, &fields);
}

}  // namespace bowstring
