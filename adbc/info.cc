#include "info.h"

#include <algorithm>
#include <map>
#include <string>

#include <arrow-adbc/adbc.h>
#include <arrow/builder.h>
#include <arrow/config.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/table_builder.h>
#include <bowstring/version.h>

namespace bowstring::adbc {
namespace {

std::map<uint32_t, std::shared_ptr<arrow::Scalar>> Facts() {
  const auto name = arrow::MakeScalar(std::string("bowstring"));
  const auto version = arrow::MakeScalar(std::string(Version()));
  const auto arrow_version = arrow::MakeScalar(arrow::GetBuildInfo().version_string);
  return {
      {ADBC_INFO_VENDOR_NAME, name},
      {ADBC_INFO_VENDOR_VERSION, version},
      {ADBC_INFO_VENDOR_ARROW_VERSION, arrow_version},
      {ADBC_INFO_VENDOR_SQL, arrow::MakeScalar(true)},
      {ADBC_INFO_VENDOR_SUBSTRAIT, arrow::MakeScalar(false)},
      {ADBC_INFO_DRIVER_NAME, name},
      {ADBC_INFO_DRIVER_VERSION, version},
      {ADBC_INFO_DRIVER_ARROW_VERSION, arrow_version},
      {ADBC_INFO_DRIVER_ADBC_VERSION, arrow::MakeScalar(int64_t{ADBC_VERSION_1_1_0})},
  };
}

}  // namespace

arrow::Result<std::shared_ptr<arrow::RecordBatch>> DriverInfo(
    std::optional<std::span<const uint32_t>> codes) {
  const arrow::FieldVector kinds = {
      arrow::field("string_value", arrow::utf8()),
      arrow::field("bool_value", arrow::boolean()),
      arrow::field("int64_value", arrow::int64()),
      arrow::field("int32_bitmask", arrow::int32()),
      arrow::field("string_list", arrow::list(arrow::utf8())),
      arrow::field("int32_to_int32_list_map",
                   arrow::map(arrow::int32(), arrow::list(arrow::int32()))),
  };
  const auto schema = arrow::schema({arrow::field("info_name", arrow::uint32(), false),
                                     arrow::field("info_value", arrow::dense_union(kinds))});
  ARROW_ASSIGN_OR_RAISE(const auto rows,
                        arrow::RecordBatchBuilder::Make(schema, arrow::default_memory_pool()));
  auto* values = rows->GetFieldAs<arrow::DenseUnionBuilder>(1);
  for (const auto& [code, value] : Facts()) {
    if (codes && std::ranges::count(*codes, code) == 0) continue;
    int8_t kind = 0;
    while (!kinds.at(kind)->type()->Equals(value->type)) ++kind;
    ARROW_RETURN_NOT_OK(rows->GetFieldAs<arrow::UInt32Builder>(0)->Append(code));
    ARROW_RETURN_NOT_OK(values->Append(kind));
    ARROW_RETURN_NOT_OK(values->child(kind)->AppendScalar(*value));
  }
  return rows->Flush();
}

}  // namespace bowstring::adbc
