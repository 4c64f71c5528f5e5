// What runs a frame, or describes it.
#include <algorithm>
#include <sstream>

#include <bowstring/api.h>

#include "bindings.h"
#include "job.h"
#include "stream.h"

namespace bowstring::python {
namespace {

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

arrow::Result<std::string> Shown(const DataFrame& frame, int64_t max_rows) {
  std::ostringstream out;
  ARROW_RETURN_NOT_OK(frame.Show(out, max_rows));
  return out.str();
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

void BindActions(nb::class_<DataFrame>& frame) {
  using Frame = const DataFrame&;
  using Name = const std::string&;
  frame.def("collect", [](Frame self) { return Export(RunFrame(self, &DataFrame::Collect)); })
      .def("batches", [](Frame self) { return Batches{StartStream(self)}; })
      .def("stream", [](Frame self) { return StreamCapsule(StartForeignStream(self)); })
      .def("count", [](Frame self) { return RunFrame(self, &DataFrame::Count); })
      .def("cache", [](Frame self) { return RunFrame(self, &DataFrame::Cache); })
      .def("show",
           [](Frame self, int64_t max_rows) { return Text(RunFrame(self, Shown, max_rows)); })
      .def(
          "explain",
          [](Frame self, bool analyze) {
            return Text(RunFrame(self, analyze ? &DataFrame::ExplainAnalyze : &DataFrame::Explain));
          })
      .def("explain_graphviz",
           [](Frame self) { return Text(RunFrame(self, &DataFrame::ExplainGraphviz)); })
      .def("to_sql", [](Frame self) { return Text(RunFrame(self, &DataFrame::ToSql)); })
      .def("lineage", [](Frame self) { return SourcesByName(RunFrame(self, &DataFrame::Lineage)); })
      .def("lineage_graphviz",
           [](Frame self) { return Text(RunFrame(self, &DataFrame::LineageGraphviz)); })
      .def("write",
           [](Frame self, const nb::bytes& path, const Options& options) {
             RunFrame(self, &DataFrame::WriteFile, ImportPath(path), ImportOptions(options));
           })
      .def("create_table",
           [](Frame self, Name name, IfExists choice) {
             RunFrame(self, &DataFrame::CreateTable, name, choice);
           })
      .def("insert_into",
           [](Frame self, Name name) { RunFrame(self, &DataFrame::InsertInto, name); })
      .def("create_view", [](Frame self, Name name, IfExists choice) {
        WithoutGil([&] { return self.CreateTempView(name, choice); });
      });
}

}  // namespace

void BindFrame(nb::module_& module) {
  nb::enum_<IfExists>(module, "IfExists")
      .value("fail", IfExists::kFail)
      .value("replace", IfExists::kReplace)
      .value("ignore", IfExists::kIgnore);
  BindBatches(module);

  nb::class_<DataFrame> frame(module, "Frame");
  frame.def("has_result", &DataFrame::has_result)
      .def("schema", [](const DataFrame& self) { return Export(*self.schema().ToArrow()); })
      .def("reads_stream", [](const DataFrame& self) { return ReadsStream(Checked(self.plan())); })
      .def("qualified_names", &QualifiedNames);
  BindSteps(module, frame);
  BindActions(frame);
}

}  // namespace bowstring::python
