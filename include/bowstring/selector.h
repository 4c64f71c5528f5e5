#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

#include "bowstring/expr.h"

namespace bowstring {

/// \brief Columns chosen by type or by name, as SQL's COLUMNS(...) chooses them.
///
/// An expression that holds one is repeated for each of its columns, in the frame's order, and
/// each result has its column's name. Using one that chooses no column is an error.
///
///     sales.GroupBy({"day"}).Aggregate({Sum(Selector::Numeric() - Selector::EndsWith("_id"))})
class BOWSTRING_API Selector : public Expr {
 public:
  static Selector All();

  static Selector Numeric();
  static Selector Integer();
  static Selector Floating();
  static Selector Decimal();
  /// \brief VARCHAR, with any collation, and ENUM.
  static Selector Text();
  static Selector Boolean();
  /// \brief Dates, times, timestamps, intervals and durations.
  static Selector Temporal();
  /// \brief Lists, structs and maps.
  static Selector Nested();
  /// \brief Exactly this type, as SQL writes it or as Arrow stores it.
  static Selector OfType(std::string_view sql_type);
  static Selector OfType(const std::shared_ptr<arrow::DataType>& type);

  /// \brief Each is a reference, which must match one column.
  static Selector Named(const std::vector<std::string>& names);
  /// \brief These three match in any case, as names do.
  static Selector StartsWith(std::string_view prefix);
  static Selector EndsWith(std::string_view suffix);
  static Selector Contains(std::string_view part);
  /// \brief A regular expression that is found anywhere in the name.
  static Selector Matches(std::string_view pattern);

  /// \brief Union, intersection, difference and complement.
  Selector operator|(const Selector& other) const;
  Selector operator&(const Selector& other) const;
  Selector operator-(const Selector& other) const;
  Selector operator~() const;

 private:
  friend struct SelectorAccess;
  explicit Selector(std::shared_ptr<const syntax::Node> node) : Expr(std::move(node)) {}
};

}  // namespace bowstring
