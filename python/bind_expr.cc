#include <arrow/array.h>
#include <bowstring/api.h>

#include "bindings.h"
#include "capsules.h"

namespace bowstring::python {
namespace {

using Exprs = std::vector<Expr>;

nb::list ListFunctions() {
  nb::list entries;
  for (const FunctionInfo& info : BuiltInFunctions())
    entries.append(
        nb::make_tuple(info.names, info.signature, info.description, info.is_special_form));
  return entries;
}

void BindWindow(nb::module_& module) {
  using Frame = Window::Frame;
  nb::class_<SortKey>(module, "SortKey")
      .def(nb::init<Expr>())
      .def("nulls_first", &SortKey::NullsFirst)
      .def("nulls_last", &SortKey::NullsLast);
  nb::enum_<Frame::Unit>(module, "FrameUnit")
      .value("rows", Frame::Unit::kRows)
      .value("range", Frame::Unit::kRange)
      .value("groups", Frame::Unit::kGroups);
  nb::class_<Window>(module, "Window")
      .def("__init__",
           [](Window* window, const Exprs& partition_by, std::vector<SortKey> order_by) {
             new (window) Window{Items(partition_by), std::move(order_by)};
           })
      .def(
          "set_frame",
          [](Window& window, Frame::Unit unit, std::optional<Expr> start, std::optional<Expr> end) {
            window.frame = Frame{std::move(start), std::move(end), unit};
          },
          nb::arg(), nb::arg().none(), nb::arg().none());
}

}  // namespace

void BindExpr(nb::module_& module) {
  nb::class_<Expr>(module, "Expr")
      .def("text", [](const Expr& e) { return Text(e.ToString()); })
      .def("alias", &Expr::As)
      .def("cast", [](const Expr& e, nb::handle type) { return e.Cast(ImportType(type)); })
      .def("try_cast", [](const Expr& e, nb::handle type) { return e.TryCast(ImportType(type)); })
      .def("cast_to", [](const Expr& e, const std::string& type) { return e.CastTo(type); })
      .def("try_cast_to", [](const Expr& e, const std::string& type) { return e.TryCastTo(type); })
      .def("field", &Expr::Field)
      .def("is_null", &Expr::IsNull)
      .def("is_not_distinct_from", &Expr::IsNotDistinctFrom)
      .def("isin", &Expr::In)
      .def("in_subquery", &Expr::InSubquery)
      .def("between", &Expr::Between)
      .def("like", &Expr::Like)
      .def("ilike", &Expr::ILike)
      .def("distinct", &Expr::Distinct)
      .def("filter", &Expr::Filter)
      .def("order_by", &Expr::OrderBy)
      .def("over", &Expr::Over)
      .def("ignore_nulls", &Expr::IgnoreNulls)
      .def("asc", &Expr::Asc)
      .def("desc", &Expr::Desc)
      .def("eq", [](const Expr& a, const Expr& b) { return a == b; })
      .def("ne", [](const Expr& a, const Expr& b) { return a != b; })
      .def("lt", [](const Expr& a, const Expr& b) { return a < b; })
      .def("le", [](const Expr& a, const Expr& b) { return a <= b; })
      .def("gt", [](const Expr& a, const Expr& b) { return a > b; })
      .def("ge", [](const Expr& a, const Expr& b) { return a >= b; })
      .def("and_", [](const Expr& a, const Expr& b) { return a && b; })
      .def("or_", [](const Expr& a, const Expr& b) { return a || b; })
      .def("not_", [](const Expr& e) { return !e; });
  BindWindow(module);

  module.def("column", &Expr::Column)
      .def("item", [](const std::string& name) { return SelectItem(name).expr; })
      .def("literal", [](nb::handle value) { return Expr::Literal(ImportScalar(value)); })
      .def("null", &Expr::Null)
      .def("star", [](const std::string& qualifier,
                      const Names& except) { return Expr::Star(qualifier, except); })
      .def("sql_expr", [](const std::string& sql) { return SqlExpr(sql); })
      .def("call", &Call)
      .def("lambda_", &Lambda)
      .def("case", &Case)
      .def("struct", &Struct)
      .def("parse_type",
           [](nb::handle name) {
             return nb::object(
                 Export(*arrow::schema({arrow::field("", ImportType(name))})).attr("types")[0]);
           })
      .def("format_type", [](nb::handle field) { return Text(FormatType(*ImportField(field))); })
      .def("format_values",
           [](nb::handle values) {
             const ArrayPtr array = ImportArray(values);
             return Export(*WithoutGil([&] { return FormatValues(*array); }));
           })
      .def("built_in_functions", &ListFunctions);
}

}  // namespace bowstring::python
