#include "tables/pandas_periods.h"

#include <algorithm>

#include <arrow/extension_type.h>
#include <arrow/util/key_value_metadata.h>

#include "common/identifier.h"

namespace bowstring {
namespace {

// Arrow leaves the name in the metadata unless the process has registered the type.
std::string ExtensionName(const arrow::Field& field) {
  if (field.type()->id() == arrow::Type::EXTENSION)
    return static_cast<const arrow::ExtensionType&>(*field.type()).extension_name();
  return field.HasMetadata() ? field.metadata()->Get("ARROW:extension:name").ValueOr("") : "";
}

}  // namespace

bool HoldsPeriods(const arrow::Field& field) {
  return ExtensionName(field) == "pandas.period" ||
         std::ranges::any_of(field.type()->fields(),
                             [](const auto& child) { return HoldsPeriods(*child); });
}

Status CheckNoPeriods(const arrow::Field& field, const std::string& file,
                      const DeclaredColumns& declared) {
  if (!HoldsPeriods(field)) return Status::OK();
  const LogicalType counts = LogicalType::Of(field.type());
  if (declared.TypeOf(field.name()) == counts) return Status::OK();
  return Error(ErrorCode::kNotSupported, "column ", Quoted(field.name()), " of ", QuoteString(file),
               " holds pandas Periods")
      .Hint("read the file with pandas, or for the counts of periods since 1970 ",
            TypesHint(field.name(), counts))
      .ToStatus();
}

}  // namespace bowstring
