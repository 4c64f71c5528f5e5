#include "parameters.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/scalar.h>

#include "errors.h"

namespace bowstring::adbc {
namespace {

bool IsNumbered(const std::string& name) {
  return name.find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

SchemaPtr ParameterSchema(const PreparedStatement& statement) {
  arrow::FieldVector fields;
  for (const std::string& name : statement.parameter_names())
    fields.push_back(arrow::field(IsNumbered(name) ? "" : name, arrow::null()));
  return arrow::schema(std::move(fields));
}

arrow::Result<ParameterColumns> ParameterColumns::Match(const PreparedStatement& statement,
                                                        SchemaPtr columns, bool by_name) {
  const std::vector<std::string>& wanted = statement.parameter_names();
  if (columns->num_fields() != std::ssize(wanted)) {
    return Failure(ErrorCode::kInvalidArgument, "the number of parameters is " +
                                                    std::to_string(wanted.size()) +
                                                    ", but that of the bound columns is " +
                                                    std::to_string(columns->num_fields()));
  }
  std::vector<std::string> given;
  for (const auto& column : columns->fields()) {
    std::string& name = given.emplace_back(column->name());
    for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    by_name |= !IsNumbered(name) && std::ranges::count(wanted, name) > 0;
  }
  ParameterColumns matched;
  matched.columns_ = std::move(columns);
  matched.names_ = by_name ? given : wanted;
  return matched;
}

arrow::Result<Parameters> ParameterColumns::Row(const arrow::RecordBatch& rows, int64_t row) const {
  arrow::ScalarVector values;
  for (const auto& column : rows.columns()) {
    ARROW_ASSIGN_OR_RAISE(values.emplace_back(), column->GetScalar(row));
  }
  return Assign(values);
}

Parameters ParameterColumns::Nulls() const {
  arrow::ScalarVector values;
  for (const auto& column : columns_->fields())
    values.push_back(arrow::MakeNullScalar(column->type()));
  return Assign(values);
}

Parameters ParameterColumns::Assign(const arrow::ScalarVector& values) const {
  Parameters parameters;
  for (size_t i = 0; i < values.size(); ++i) {
    if (names_[i] == std::to_string(parameters.positional.size() + 1))
      parameters.positional.push_back(values[i]);
    else
      parameters.named.emplace(names_[i], values[i]);
  }
  return parameters;
}

}  // namespace bowstring::adbc
