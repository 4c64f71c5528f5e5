#include "binder/advice/notes.h"

#include <arrow/type.h>

namespace bowstring {

std::shared_ptr<arrow::Schema> UnknownColumns() {
  return arrow::schema({{std::string(kUnknownColumns), arrow::null()}});
}

void NameTrace::Report(const Status& failure) {
  using enum ErrorCode;
  Diagnostic error = Diagnostic::From(failure);
  const bool is_about_shape =
      error.code == kTypeMismatch || error.code == kInvalidQuery || error.code == kInvalidArgument;
  const bool is_about_columns = error.code == kUnknownColumn || error.code == kDuplicateColumn ||
                                error.code == kDuplicateOutput;
  if (is_about_shape && (stand_ins > 0 || has_unknown_table)) return;
  if (is_about_columns && (has_unknown_table || has_failed_join)) return;
  errors.push_back(std::move(error));
}

void SortAndMerge(std::vector<Diagnostic>* found) {
  const auto key = [](const Diagnostic& d) { return std::tie(d.span.begin, d.code, d.message); };
  std::ranges::stable_sort(*found, {}, key);
  found->erase(std::ranges::unique(*found, {}, key).begin(), found->end());
}

}  // namespace bowstring
