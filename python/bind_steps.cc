// The steps that make one frame of another.
#include <bowstring/api.h>

#include "bindings.h"
#include "capsules.h"
#include "job.h"

namespace bowstring::python {
namespace {

using Exprs = std::vector<Expr>;
using Frame = const DataFrame&;
using Renames = std::vector<std::pair<SelectItem, std::string>>;

// Python has only expressions where the C++ has select items.
template <typename T>
struct Given {
  using Type = T;
  static T Convert(const T& value) { return value; }
};
template <>
struct Given<SelectItem> : Given<Expr> {};
template <>
struct Given<std::string_view> : Given<std::string> {};
template <>
struct Given<std::vector<SelectItem>> {
  using Type = Exprs;
  static std::vector<SelectItem> Convert(const Exprs& exprs) { return Items(exprs); }
};
template <typename T>
struct Given<std::vector<std::pair<SelectItem, T>>> {
  using Type = std::vector<std::pair<Expr, T>>;
  static std::vector<std::pair<SelectItem, T>> Convert(const Type& pairs) {
    return {pairs.begin(), pairs.end()};
  }
};

// A method that makes one frame of another. Resolving names can call a catalog or a function.
template <typename Self, typename... Args>
auto Step(DataFrame (Self::*step)(Args...) const) {
  // The last argument, the caller, is not Python's to give.
  return [step]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    using All = std::tuple<Given<std::decay_t<Args>>...>;
    return
        [step](const Self& self, const typename std::tuple_element_t<kIndex, All>::Type&... args) {
          return WithoutGil([&] {
            return (self.*step)(std::tuple_element_t<kIndex, All>::Convert(args)..., {});
          });
        };
  }(std::make_index_sequence<sizeof...(Args) - 1>());
}

// A wrong name fails here, and not in the step that uses the result.
Expr CheckedColumn(const DataFrame& frame, const Expr& column) {
  std::ignore = WithoutGil([&] { return frame.Select({column}); });
  return column;
}

void BindPlainSteps(nb::class_<DataFrame>& frame) {
  frame.def("alias", Step(&DataFrame::As))
      .def("select", Step(&DataFrame::Select))
      .def("filter", Step(&DataFrame::Filter))
      .def("with_column", Step(&DataFrame::WithColumn))
      .def("with_columns", Step(&DataFrame::WithColumns))
      .def("rename",
           Step(nb::overload_cast<const Renames&, Caller>(&DataFrame::Rename, nb::const_)))
      .def("fill_null", Step(&DataFrame::FillNull))
      .def("fill_null_each", Step(&DataFrame::FillNullEach))
      .def("drop_nulls", Step(&DataFrame::DropNulls))
      .def("sample", Step(&DataFrame::Sample), nb::arg(), nb::arg().none())
      .def("sample_fraction", Step(&DataFrame::SampleFraction), nb::arg(), nb::arg().none())
      .def("drop", Step(&DataFrame::Drop))
      .def("unnest", Step(&DataFrame::Unnest))
      .def("join_on", Step(nb::overload_cast<Frame, const Expr&, JoinType, Caller>(&DataFrame::Join,
                                                                                   nb::const_)))
      .def("join_using", Step(nb::overload_cast<Frame, const Names&, JoinType, Caller>(
                             &DataFrame::Join, nb::const_)))
      .def("join_keys", Step(&DataFrame::JoinOn))
      .def("natural_join", Step(&DataFrame::NaturalJoin))
      .def("cross_join", Step(&DataFrame::CrossJoin))
      .def("group_by", [](Frame self, const Exprs& keys) { return self.GroupBy(Items(keys)); })
      .def("rollup", [](Frame self, const Exprs& keys) { return self.Rollup(Items(keys)); })
      .def("cube", [](Frame self, const Exprs& keys) { return self.Cube(Items(keys)); })
      .def("grouping_sets",
           [](Frame self, const std::vector<Exprs>& given) {
             std::vector<std::vector<SelectItem>> sets;
             for (const Exprs& keys : given) sets.push_back(Items(keys));
             return self.GroupingSets(sets);
           })
      .def("distinct", Step(&DataFrame::Distinct))
      .def("distinct_on", Step(&DataFrame::DistinctOn))
      .def("sort", Step(&DataFrame::Sort))
      .def("limit", Step(&DataFrame::Limit))
      .def("union", Step(&DataFrame::Union))
      .def("union_all", Step(&DataFrame::UnionAll))
      .def("union_by_name", Step(&DataFrame::UnionByName))
      .def("union_all_by_name", Step(&DataFrame::UnionAllByName))
      .def("intersect", Step(&DataFrame::Intersect))
      .def("intersect_all", Step(&DataFrame::IntersectAll))
      .def("except_", Step(&DataFrame::Except))
      .def("except_all", Step(&DataFrame::ExceptAll))
      .def("describe",
           [](Frame self, const std::vector<double>& quantiles) {
             return WithoutGil([&] { return self.Describe(quantiles); });
           })
      .def("summary", [](Frame self) { return WithoutGil([&] { return self.Summary(); }); })
      .def("handle",
           [](Frame self, const std::string& name) {
             return WithoutGil([&] { return self.Column(name); });
           })
      .def("outer",
           [](Frame self, const Expr& column) { return self.Outer(CheckedColumn(self, column)); })
      .def("exists", &DataFrame::Exists)
      .def("scalar", &DataFrame::Scalar);
}

// `options` is an AsOf of _combining.py.
DataFrame JoinAsOf(Frame left, Frame right, nb::handle options) {
  const auto time = [&](const char* name) -> std::optional<SelectItem> {
    return nb::cast<std::optional<Expr>>(options.attr(name));
  };
  const AsOfOptions join{.on = nb::cast<std::string>(options.attr("on")),
                         .left_on = time("left_on"),
                         .right_on = time("right_on"),
                         .by = nb::cast<Names>(options.attr("by")),
                         .by_left = Items(nb::cast<Exprs>(options.attr("by_left"))),
                         .by_right = Items(nb::cast<Exprs>(options.attr("by_right"))),
                         .direction = nb::cast<AsOfOptions::Direction>(options.attr("direction")),
                         .allow_exact_matches = nb::cast<bool>(options.attr("allow_exact_matches")),
                         .tolerance = nb::cast<std::optional<Expr>>(options.attr("tolerance")),
                         .type = nb::cast<JoinType>(options.attr("kind"))};
  return WithoutGil([&] { return left.JoinAsOf(right, join, {}); });
}

DataFrame Pivot(Frame self, const Exprs& on, const Exprs& values, const Exprs& index,
                const std::vector<Exprs>& on_values) {
  return RunFrame(self, &DataFrame::Pivot,
                  PivotOptions{Items(on), Items(values), Items(index), on_values}, Caller());
}

DataFrame Unpivot(Frame self, const Exprs& on, const Exprs& index, const std::string& variable_name,
                  const std::string& value_name, bool keeps_nulls) {
  return WithoutGil([&] {
    return self.Unpivot({Items(on), Items(index), variable_name, value_name, keeps_nulls});
  });
}

void BindSelector(nb::module_& module) {
  using Text = const std::string&;
  nb::class_<Selector, Expr>(module, "Selector")
      .def_static("all", &Selector::All)
      .def_static("numeric", &Selector::Numeric)
      .def_static("integer", &Selector::Integer)
      .def_static("floating", &Selector::Floating)
      .def_static("decimal", &Selector::Decimal)
      .def_static("string", &Selector::Text)
      .def_static("boolean", &Selector::Boolean)
      .def_static("temporal", &Selector::Temporal)
      .def_static("nested", &Selector::Nested)
      .def_static("of_sql_type", [](Text type) { return Selector::OfType(type); })
      .def_static("of_type", [](nb::handle type) { return Selector::OfType(ImportType(type)); })
      .def_static("named", &Selector::Named)
      .def_static("starts_with", [](Text part) { return Selector::StartsWith(part); })
      .def_static("ends_with", [](Text part) { return Selector::EndsWith(part); })
      .def_static("contains", [](Text part) { return Selector::Contains(part); })
      .def_static("matches", [](Text pattern) { return Selector::Matches(pattern); })
      .def("union", &Selector::operator|)
      .def("intersection", &Selector::operator&)
      .def("difference", &Selector::operator-)
      .def("complement", &Selector::operator~);
}

}  // namespace

void BindSteps(nb::module_& module, nb::class_<DataFrame>& frame) {
  nb::enum_<JoinType>(module, "JoinType")
      .value("inner", JoinType::kInner)
      .value("left", JoinType::kLeft)
      .value("right", JoinType::kRight)
      .value("full", JoinType::kFull)
      .value("semi", JoinType::kSemi)
      .value("anti", JoinType::kAnti);
  nb::enum_<NullsIn>(module, "NullsIn").value("any", NullsIn::kAny).value("all", NullsIn::kAll);
  nb::enum_<AsOfOptions::Direction>(module, "Direction")
      .value("backward", AsOfOptions::Direction::kBackward)
      .value("forward", AsOfOptions::Direction::kForward);
  nb::class_<GroupedFrame>(module, "Grouped").def("aggregate", Step(&GroupedFrame::Aggregate));
  BindSelector(module);
  BindPlainSteps(frame);
  frame.def("join_asof", &JoinAsOf).def("pivot", &Pivot).def("unpivot", &Unpivot);
}

}  // namespace bowstring::python
