#include <algorithm>
#include <sstream>

#include <bowstring/api.h>

#include "bindings.h"
#include "job.h"
#include "stream.h"

namespace bowstring::python {
namespace {

using Exprs = std::vector<Expr>;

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

// In a loop, as the plan may be deep and the thread's stack small.
bool ReadsStream(const LogicalPlan& root) {
  for (std::vector plans = {root}; !plans.empty();) {
    const LogicalPlan plan = std::move(plans.back());
    plans.pop_back();
    if (const auto scan = plan.As<LogicalPlan::Scan>(); scan && scan->is_stream) return true;
    std::ranges::copy(plan.inputs(), std::back_inserter(plans));
    for (std::vector exprs = plan.expressions(); !exprs.empty();) {
      const PlanExpr expr = std::move(exprs.back());
      exprs.pop_back();
      if (const auto subquery = expr.As<PlanExpr::Subquery>()) plans.push_back(subquery->plan);
      std::ranges::copy(expr.inputs(), std::back_inserter(exprs));
    }
  }
  return false;
}

// A method that runs the query.
template <typename Action, typename... Args>
auto Run(const DataFrame& frame, Action action, const Args&... args) {
  return Interruptible([=](const arrow::StopToken& stop) {
    return std::invoke(action, frame.WithStopToken(stop), args...);
  });
}

arrow::Result<std::string> Shown(const DataFrame& frame, int64_t max_rows) {
  std::ostringstream out;
  ARROW_RETURN_NOT_OK(frame.Show(out, max_rows));
  return out.str();
}

nb::dict LineageByName(const DataFrame& frame) {
  nb::dict lineage;
  for (const ColumnLineage& column : Run(frame, &DataFrame::Lineage)) {
    nb::list sources;
    for (const SourceColumn& source : column.sources) sources.append(Text(source.ToString()));
    lineage[Text(column.name)] = sources;
  }
  return lineage;
}

// A wrong name fails here, and not in the step that uses the result.
Expr CheckedColumn(const DataFrame& frame, const Expr& column) {
  std::ignore = WithoutGil([&] { return frame.Select({column}); });
  return column;
}

Names QualifiedNames(const DataFrame& frame) {
  const SQLSchema schema = frame.schema();
  Names names;
  for (const SQLField& field : schema.fields()) names.push_back(field.QualifiedName());
  return names;
}

struct Batches {
  ReaderPtr reader;
};

void BindBatches(nb::module_& module) {
  nb::class_<Batches>(module, "Batches")
      .def("schema", [](const Batches& batches) { return Export(*batches.reader->schema()); })
      .def("__iter__", [](nb::object self) { return self; })
      .def("__next__", [](const Batches& batches) {
        const BatchPtr batch = Checked(batches.reader->Next());
        if (batch == nullptr) throw nb::stop_iteration();
        return Export(*batch);
      });
}

void BindSteps(nb::class_<DataFrame>& frame) {
  using Frame = const DataFrame&;
  frame.def("alias", Step(&DataFrame::As))
      .def("select", Step(&DataFrame::Select))
      .def("filter", Step(&DataFrame::Filter))
      .def("with_column", Step(&DataFrame::WithColumn))
      .def("rename", Step(&DataFrame::Rename))
      .def("drop", Step(&DataFrame::Drop))
      .def("unnest", Step(&DataFrame::Unnest))
      .def("join_on", Step(nb::overload_cast<Frame, const Expr&, JoinType, Caller>(&DataFrame::Join,
                                                                                   nb::const_)))
      .def("join_using", Step(nb::overload_cast<Frame, const Names&, JoinType, Caller>(
                             &DataFrame::Join, nb::const_)))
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
      .def("describe", [](Frame self) { return WithoutGil([&] { return self.Describe(); }); })
      .def("handle",
           [](Frame self, const std::string& name) { return CheckedColumn(self, self[name]); })
      .def("outer",
           [](Frame self, const Expr& column) { return self.Outer(CheckedColumn(self, column)); })
      .def("exists", &DataFrame::Exists)
      .def("scalar", &DataFrame::Scalar);
}

void BindActions(nb::class_<DataFrame>& frame) {
  using Frame = const DataFrame&;
  using Name = const std::string&;
  frame.def("collect", [](Frame self) { return Export(Run(self, &DataFrame::Collect)); })
      .def("batches", [](Frame self) { return Batches{StartStream(self)}; })
      .def("stream", [](Frame self) { return StreamCapsule(StartForeignStream(self)); })
      .def("count", [](Frame self) { return Run(self, &DataFrame::Count); })
      .def("cache", [](Frame self) { return Run(self, &DataFrame::Cache); })
      .def("show", [](Frame self, int64_t max_rows) { return Text(Run(self, Shown, max_rows)); })
      .def("explain",
           [](Frame self, bool analyze) {
             return Text(Run(self, analyze ? &DataFrame::ExplainAnalyze : &DataFrame::Explain));
           })
      .def("explain_graphviz",
           [](Frame self) { return Text(Run(self, &DataFrame::ExplainGraphviz)); })
      .def("to_sql", [](Frame self) { return Text(Run(self, &DataFrame::ToSql)); })
      .def("lineage", LineageByName)
      .def("lineage_graphviz",
           [](Frame self) { return Text(Run(self, &DataFrame::LineageGraphviz)); })
      .def("write",
           [](Frame self, const nb::bytes& path, const Options& options) {
             Run(self, &DataFrame::WriteFile, ImportPath(path), ImportOptions(options));
           })
      .def("create_table",
           [](Frame self, Name name, IfExists choice) {
             Run(self, &DataFrame::CreateTable, name, choice);
           })
      .def("insert_into", [](Frame self, Name name) { Run(self, &DataFrame::InsertInto, name); })
      .def("create_view", [](Frame self, Name name, IfExists choice) {
        WithoutGil([&] { return self.CreateTempView(name, choice); });
      });
}

}  // namespace

void BindFrame(nb::module_& module) {
  nb::enum_<JoinType>(module, "JoinType")
      .value("inner", JoinType::kInner)
      .value("left", JoinType::kLeft)
      .value("right", JoinType::kRight)
      .value("full", JoinType::kFull)
      .value("semi", JoinType::kSemi)
      .value("anti", JoinType::kAnti);
  nb::enum_<IfExists>(module, "IfExists")
      .value("fail", IfExists::kFail)
      .value("replace", IfExists::kReplace)
      .value("ignore", IfExists::kIgnore);
  BindBatches(module);
  nb::class_<GroupedFrame>(module, "Grouped").def("aggregate", Step(&GroupedFrame::Aggregate));

  nb::class_<DataFrame> frame(module, "Frame");
  frame.def("has_result", &DataFrame::has_result)
      .def("schema", [](const DataFrame& self) { return Export(*self.schema().ToArrow()); })
      .def("reads_stream", [](const DataFrame& self) { return ReadsStream(Checked(self.plan())); })
      .def("qualified_names", &QualifiedNames);
  BindSteps(frame);
  BindActions(frame);
}

}  // namespace bowstring::python
