// Stages, for bowstring.cluster. Rows cross as pyarrow buffers, and are not copied.
#include <arrow/buffer.h>
#include <bowstring/api.h>

#include "bindings.h"
#include "capsules.h"
#include "job.h"

namespace bowstring::python {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;
using Stop = const arrow::StopToken&;

class PythonBuffer : public arrow::Buffer {
 public:
  explicit PythonBuffer(nb::handle buffer)
      // NOLINTNEXTLINE(performance-no-int-to-ptr): pyarrow gives the address as a number.
      : Buffer(reinterpret_cast<const uint8_t*>(nb::cast<uintptr_t>(buffer.attr("address"))),
               nb::cast<int64_t>(buffer.attr("size"))),
        owner_(Share(nb::borrow(buffer))) {}

 private:
  Shared owner_;
};

arrow::BufferVector ImportBuffers(nb::handle list) {
  arrow::BufferVector buffers;
  for (const nb::handle buffer : list) buffers.push_back(std::make_shared<PythonBuffer>(buffer));
  return buffers;
}

nb::object ExportBuffer(const BufferPtr& buffer) {
  if (buffer == nullptr) return nb::none();
  const nb::capsule owner(new BufferPtr(buffer),
                          [](void* pointer) noexcept { delete static_cast<BufferPtr*>(pointer); });
  return nb::module_::import_("pyarrow").attr("foreign_buffer")(buffer->address(), buffer->size(),
                                                                owner);
}

nb::bytes Bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }

// `schedule` gives the last stage's outputs. What it raises is raised again as it is.
template <typename Body>
auto WithScheduler(const DataFrame& frame, nb::object schedule, const Body& body) {
  return Interruptible([frame, schedule = Share(std::move(schedule)), body](Stop stop) {
    arrow::Status raised;
    const auto scheduler = [&](const StagedQuery& query) -> arrow::Result<arrow::BufferVector> {
      arrow::BufferVector outputs;
      raised = WithPython(
          [&] { outputs = ImportBuffers(Invoke(schedule, nb::make_tuple(StagedQuery(query)))); });
      ARROW_RETURN_NOT_OK(raised);
      return outputs;
    };
    auto outcome = body(frame.WithStopToken(stop), scheduler);
    return raised.ok() ? outcome : raised;
  });
}

// One run of one piece of a stage, which another thread can stop.
struct Task {
  std::shared_ptr<Job> job = std::make_shared<Job>();

  nb::list Run(const SessionContext& worker, const nb::bytes& fragment, int piece,
               const nb::list& given) const {
    std::vector<arrow::BufferVector> inputs;
    for (const nb::handle input : given) inputs.push_back(ImportBuffers(input));
    const PieceResult result = Interruptible(
        [worker, bytes = ImportPath(fragment), piece, inputs = std::move(inputs)](Stop stop) {
          return RunPiece(worker.WithStopToken(stop), bytes, piece, inputs);
        },
        job);
    nb::list outputs;
    for (const BufferPtr& output : result.outputs) outputs.append(ExportBuffer(output));
    return outputs;
  }
};

void BindStageTypes(nb::module_& module) {
  nb::class_<StageOptions>(module, "StageOptions")
      .def(nb::init<>())
      .def_rw("workers", &StageOptions::workers)
      .def_rw("pieces", &StageOptions::pieces)
      .def_rw("broadcast_limit", &StageOptions::broadcast_limit)
      .def_rw("send_limit", &StageOptions::send_limit);
  nb::enum_<Stage::Read>(module, "Read")
      .value("all", Stage::Read::kAll)
      .value("partition", Stage::Read::kPartition)
      .value("piece", Stage::Read::kPiece);
  nb::class_<Stage>(module, "Stage")
      .def_prop_ro("fragment", [](const Stage& self) { return Bytes(self.fragment); })
      .def_prop_ro("rows", [](const Stage& self) { return ExportBuffer(self.rows); })
      .def_prop_ro("inputs",
                   [](const Stage& self) {
                     std::vector<std::pair<int, Stage::Read>> inputs;
                     for (const auto& [stage, read] : self.inputs) inputs.emplace_back(stage, read);
                     return inputs;
                   })
      .def_ro("pieces", &Stage::pieces)
      .def_ro("outputs", &Stage::outputs)
      .def_ro("is_repeatable", &Stage::is_repeatable);
  nb::class_<StagedQuery>(module, "StagedQuery")
      .def_ro("stages", &StagedQuery::stages)
      .def("check_running", [](const StagedQuery& self) { Checked(self.check_running()); });
  nb::class_<Task>(module, "Task")
      .def(nb::init<>())
      .def("run", &Task::Run)
      .def("stop", [](const Task& self) { self.job->Cancel(); })
      .def("was_stopped", [](const Task& self) { return self.job->token().IsStopRequested(); });
}

}  // namespace

void BindStages(nb::module_& module) {
  using Frame = const DataFrame&;
  using Scheduler = const StageScheduler&;
  BindStageTypes(module);
  module
      .def("collect_in_stages",
           [](Frame frame, StageOptions options, nb::object schedule) {
             return Export(WithScheduler(frame, std::move(schedule), [=](Frame own, Scheduler run) {
               return CollectInStages(own, options, run);
             }));
           })
      .def("write_in_stages",
           [](Frame frame, const nb::bytes& path, const Options& given, StageOptions options,
              nb::object schedule) {
             WithScheduler(frame, std::move(schedule),
                           [target = ImportPath(path), how = ImportOptions(given), options](
                               Frame own, Scheduler run) {
                             return WriteInStages(own, target, how, options, run);
                           });
           })
      .def("explain_stages", [](Frame frame, StageOptions options) {
        return Text(Interruptible(
            [=](Stop stop) { return ExplainStages(frame.WithStopToken(stop), options); }));
      });
}

}  // namespace bowstring::python
