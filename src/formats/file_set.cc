#include "formats/file_set.h"

#include <algorithm>

#include "common/identifier.h"

namespace bowstring {

std::string TypesHint(const std::string& column, const LogicalType& type) {
  return Concat("set types, as in types = {", QuoteString(column), ": ", QuoteString(type.name()),
                "}");
}

bool HasName(const arrow::FieldVector& fields, std::string_view name) {
  return std::ranges::any_of(fields,
                             [&](auto& own) { return EqualsIgnoreCase(own->name(), name); });
}

std::optional<LogicalType> DeclaredColumns::TypeOf(std::string_view name) const {
  std::optional<LogicalType> type;
  for (const auto& field : fields) {
    if (field->name() == name) return LogicalType::Of(field->type());
    if (EqualsIgnoreCase(field->name(), name)) type = LogicalType::Of(field->type());
  }
  return type;
}

// Where a file has both `a` and `A`, each first takes the column that is spelt as it is.
std::vector<size_t> UnionByName::Add(const std::vector<std::string>& names) {
  std::vector<size_t> numbers(names.size(), SIZE_MAX);
  std::vector<bool> is_taken(names_.size() + names.size());
  for (const bool exactly : {true, false}) {
    // Where the search for each name goes on, so that one which repeats is not quadratic.
    std::unordered_map<std::string, size_t> searched;
    for (size_t i = 0; i < names.size(); ++i) {
      if (numbers[i] != SIZE_MAX) continue;
      const std::string folded = FoldCase(names[i]);
      std::vector<size_t>& alike = numbers_[folded];
      size_t& start = searched[exactly ? names[i] : folded];
      const auto rest = std::ranges::next(alike.begin(), static_cast<ptrdiff_t>(start));
      const auto found = std::find_if(rest, alike.end(), [&](size_t number) {
        return !is_taken[number] && (!exactly || names_[number] == names[i]);
      });
      start = found - alike.begin();
      if (found == alike.end() && exactly) continue;
      numbers[i] = found != alike.end() ? *found : alike.emplace_back(names_.size());
      if (numbers[i] == names_.size()) names_.push_back(names[i]);
      is_taken[numbers[i]] = true;
    }
  }
  return numbers;
}

}  // namespace bowstring
