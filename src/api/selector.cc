#include "bowstring/selector.h"

#include <arrow/type.h>
#include <re2/re2.h>

#include "binder/definitions.h"
#include "binder/lookup.h"
#include "common/collections.h"
#include "common/limits.h"
#include "runtime/recursion.h"
#include "sql/parse.h"
#include "types/collation.h"

namespace bowstring {

using syntax::ColumnChooser;

struct SelectorAccess {
  // Every Selector has one. It counts as a syntax::Node does, and is held to the same limits.
  struct Chooser : ColumnChooser {
    size_t depth;
    size_t size;
  };

  static Selector Make(std::string text, ColumnChooser::Choose choose, size_t depth = 1,
                       size_t size = 1) {
    auto chooser =
        std::make_shared<const Chooser>(Chooser{{std::move(text), std::move(choose)}, depth, size});
    return Selector(syntax::Make(syntax::Columns{std::move(chooser)}, {Expr::Star().node()}));
  }

  static std::shared_ptr<const Chooser> ChooserOf(const Selector& selector) {
    return std::static_pointer_cast<const Chooser>(selector.node()->As<syntax::Columns>()->chooser);
  }
};

namespace {

using Chosen = Result<std::vector<bool>>;

template <typename Test>
std::vector<bool> Passing(const SQLSchema& columns, const Test& test) {
  std::vector<bool> chosen;
  for (const SQLField& column : columns.fields()) chosen.push_back(test(column));
  return chosen;
}

Selector ByKind(std::string_view name, bool (*test)(const LogicalType&)) {
  return SelectorAccess::Make(Concat(name, "()"), [test](const SQLSchema& columns, const auto&) {
    return Passing(columns, [&](const SQLField& column) { return test(column.logical_type()); });
  });
}

Selector ByType(const Result<LogicalType>& written) {
  return SelectorAccess::Make(
      Concat("by_type(", written.ok() ? written->name() : "?", ")"),
      [written](const SQLSchema& columns, const BindContext& context) -> Chosen {
        RETURN_IF_ERROR(written);
        ASSIGN_OR_RETURN(const LogicalType type, ResolveTypeNames(*written, context));
        // By name, so that TIMESTAMPTZ stands for every zone.
        return Passing(columns, [&](const SQLField& column) {
          return column.logical_type().name() == type.name();
        });
      });
}

Selector ByPart(std::string_view name, std::string_view part,
                bool (*test)(std::string_view whole, std::string_view part)) {
  return SelectorAccess::Make(Concat(name, "(", QuoteString(part), ")"),
                              [test, part = FoldCase(part)](const SQLSchema& columns, const auto&) {
                                return Passing(columns, [&](const SQLField& column) {
                                  return test(FoldCase(column.name()), part);
                                });
                              });
}

Selector Combined(const Selector& left, std::string_view sign, const Selector& right,
                  bool (*combine)(bool, bool)) {
  const auto a = SelectorAccess::ChooserOf(left), b = SelectorAccess::ChooserOf(right);
  const size_t depth = std::max(a->depth, b->depth) + 1, size = a->size + b->size;
  const Status status = limits::kNesting.Check(depth) & limits::kChain.Check(size);
  if (!status.ok()) {
    return SelectorAccess::Make("<invalid>",
                                [status](const auto&, const auto&) -> Chosen { return status; });
  }
  return SelectorAccess::Make(
      Concat("(", a->text, " ", sign, " ", b->text, ")"),
      [a, b, combine](const SQLSchema& columns, const BindContext& context) -> Chosen {
        CheckStackDepth();
        ASSIGN_OR_RETURN(std::vector<bool> chosen, a->choose(columns, context));
        ASSIGN_OR_RETURN(const std::vector<bool> other, b->choose(columns, context));
        for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = combine(chosen[i], other[i]);
        return chosen;
      },
      depth, size);
}

}  // namespace

Selector Selector::All() {
  return ByKind("all", [](const LogicalType&) { return true; });
}
Selector Selector::Numeric() {
  return ByKind("numeric", [](const LogicalType& t) { return IsNumeric(t) || IsWideDecimal(t); });
}
Selector Selector::Integer() { return ByKind("integer", IsInteger); }
Selector Selector::Floating() { return ByKind("floating", IsFloating); }
Selector Selector::Decimal() {
  return ByKind("decimal", [](const LogicalType& t) { return IsDecimal(t) || IsWideDecimal(t); });
}
Selector Selector::Text() {
  return ByKind("string", [](const LogicalType& type) {
    return IsText(type) || IsCollated(type) || type.id() == TypeId::kEnum;
  });
}
Selector Selector::Boolean() {
  return ByKind("boolean", [](const LogicalType& type) { return type.id() == TypeId::kBoolean; });
}
Selector Selector::Temporal() {
  return ByKind("temporal", [](const LogicalType& type) {
    using enum TypeId;
    return std::ranges::count(std::array{kDate, kTime, kTimestamp, kInterval, kDuration},
                              type.id()) > 0;
  });
}
Selector Selector::Nested() {
  return ByKind("nested", [](const LogicalType& type) {
    return type.id() == TypeId::kList || type.id() == TypeId::kStruct || type.id() == TypeId::kMap;
  });
}

Selector Selector::OfType(std::string_view sql_type) {
  return ByType(Guarded([&] { return ParseWrittenType(sql_type); }));
}
Selector Selector::OfType(const std::shared_ptr<arrow::DataType>& type) {
  if (type != nullptr) return ByType(LogicalType::Of(type));
  return ByType(Error(ErrorCode::kInvalidArgument, "the selector's type is null").ToStatus());
}

Selector Selector::Named(const std::vector<std::string>& names) {
  return SelectorAccess::Make(Concat("by_name(", JoinTexts(Map(names, QuoteString)), ")"),
                              [names](const SQLSchema& columns, const auto&) -> Chosen {
                                std::vector<bool> chosen(columns.fields().size());
                                for (const std::string& name : names) {
                                  ASSIGN_OR_RETURN(const Name parts, ParseName(name));
                                  ASSIGN_OR_RETURN(const int index, FindColumn(columns, parts));
                                  chosen[index] = true;
                                }
                                return chosen;
                              });
}

Selector Selector::StartsWith(std::string_view prefix) {
  return ByPart("starts_with", prefix, [](auto name, auto part) { return name.starts_with(part); });
}
Selector Selector::EndsWith(std::string_view suffix) {
  return ByPart("ends_with", suffix, [](auto name, auto part) { return name.ends_with(part); });
}
Selector Selector::Contains(std::string_view part) {
  return ByPart("contains", part,
                [](auto name, auto inner) { return name.find(inner) != std::string_view::npos; });
}

Selector Selector::Matches(std::string_view pattern) {
  const auto regex = std::make_shared<const RE2>(pattern, RE2::Quiet);
  return SelectorAccess::Make(
      Concat("matches(", QuoteString(pattern), ")"),
      [regex](const SQLSchema& columns, const auto&) -> Chosen {
        if (!regex->ok()) {
          return Error(ErrorCode::kInvalidArgument, QuoteString(regex->pattern()),
                       " is not a regular expression")
              .Detail(regex->error())
              .ToStatus();
        }
        return Passing(columns,
                       [&](const SQLField& c) { return RE2::PartialMatch(c.name(), *regex); });
      });
}

Selector Selector::operator|(const Selector& other) const {
  return Combined(*this, "|", other, [](bool a, bool b) { return a || b; });
}
Selector Selector::operator&(const Selector& other) const {
  return Combined(*this, "&", other, [](bool a, bool b) { return a && b; });
}
Selector Selector::operator-(const Selector& other) const {
  return Combined(*this, "-", other, [](bool a, bool b) { return a && !b; });
}
Selector Selector::operator~() const { return All() - *this; }

}  // namespace bowstring
