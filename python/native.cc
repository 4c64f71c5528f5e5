// The private half of the Python package. Data crosses as Arrow C streams, so the module does not
// depend on how pyarrow was built.
#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <bowstring/api.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace bowstring {
namespace {

using ReaderPtr = std::shared_ptr<arrow::RecordBatchReader>;

constexpr const char* kStreamCapsule = "arrow_array_stream";

// A message may quote bytes of a file that are not UTF-8.
nb::object Text(std::string_view text) {
  return nb::steal(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

void Check(const arrow::Status& status) {
  if (status.ok()) return;
  const Diagnostic diagnostic = Diagnostic::From(status);
  nb::list fixes;
  for (const Fix& fix : diagnostic.fixes) {
    if (diagnostic.source == nullptr) continue;
    fixes.append(
        Text(std::string(*diagnostic.source)
                 .replace(fix.span.begin, fix.span.end - fix.span.begin, fix.replacement)));
  }
  const nb::object type = nb::module_::import_("bowstring").attr("Error");
  PyErr_SetObject(type.ptr(), type(Text(diagnostic.Render()), ErrorCodeName(diagnostic.code),
                                   Text(diagnostic.hint), fixes)
                                  .ptr());
  throw nb::python_error();
}

DataFrame Checked(DataFrame frame) {
  Check(frame.status());
  return frame;
}

template <typename T>
T Checked(arrow::Result<T> result) {
  Check(result.status());
  return result.MoveValueUnsafe();
}

template <typename Work>
auto WithoutGil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

ReaderPtr Import(const nb::capsule& capsule) {
  auto* stream =
      static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), kStreamCapsule));
  if (stream == nullptr) throw nb::python_error();
  return Checked(arrow::ImportRecordBatchReader(stream));
}

nb::capsule Export(ReaderPtr reader) {
  auto stream = std::make_unique<ArrowArrayStream>();
  Check(arrow::ExportRecordBatchReader(std::move(reader), stream.get()));
  return {stream.release(), kStreamCapsule, [](void* pointer) noexcept {
            const std::unique_ptr<ArrowArrayStream> owned(static_cast<ArrowArrayStream*>(pointer));
            if (owned->release != nullptr) WithoutGil([&] { owned->release(owned.get()); });
          }};
}

// A table of one row, with a column for each parameter.
Parameters ImportParameters(const nb::object& row) {
  Parameters parameters;
  if (row.is_none()) return parameters;
  const auto table = Checked(Import(nb::cast<nb::capsule>(row))->ToTable());
  for (int i = 0; i < table->num_columns(); ++i)
    parameters.named[table->field(i)->name()] = Checked(table->column(i)->GetScalar(0));
  return parameters;
}

// Each option is its values and their names.
using Options =
    std::map<std::string, std::pair<std::vector<std::string>, std::vector<std::string>>>;

FileOptions ImportOptions(const Options& given) {
  FileOptions options;
  for (const auto& [name, option] : given)
    std::tie(options[name].values, options[name].names) = option;
  return options;
}

std::string ImportPath(const nb::bytes& path) { return {path.c_str(), path.size()}; }

void BindFrame(nb::module_& module) {
  nb::class_<DataFrame>(module, "Frame")
      .def("collect",
           [](const DataFrame& frame) {
             return Export(std::make_shared<arrow::TableBatchReader>(
                 Checked(WithoutGil([&] { return frame.Collect(); }))));
           })
      .def("stream",
           [](const DataFrame& frame) {
             return Export(Checked(WithoutGil([&] { return frame.Stream(); })));
           })
      .def("explain",
           [](const DataFrame& frame, bool analyze) {
             return Text(Checked(
                 WithoutGil([&] { return analyze ? frame.ExplainAnalyze() : frame.Explain(); })));
           })
      .def("columns",
           [](const DataFrame& frame) { return frame.schema().ToArrow()->field_names(); })
      .def("write",
           [](const DataFrame& frame, const nb::bytes& path, const Options& options) {
             Check(WithoutGil([&, target = ImportPath(path)] {
               return frame.WriteFile(target, ImportOptions(options));
             }));
           })
      .def("create_view", [](const DataFrame& frame, std::string_view name) {
        Check(frame.CreateOrReplaceTempView(name));
      });
}

void BindSession(nb::module_& module) {
  nb::class_<SessionContext>(module, "Session")
      .def(nb::init<>())
      .def("set", [](SessionContext& session, std::string_view name,
                     std::string_view value) { Check(session.Set(name, value)); })
      .def(
          "sql",
          [](SessionContext& session, std::string_view text, const nb::object& row) {
            const Parameters parameters = ImportParameters(row);
            return Checked(WithoutGil([&] { return session.Sql(text, parameters); }));
          },
          nb::arg("text"), nb::arg("parameters").none())
      .def("table",
           [](const SessionContext& session, std::string_view name) {
             return Checked(WithoutGil([&] { return session.Table(name); }));
           })
      .def("from_stream",
           [](const SessionContext& session, const nb::capsule& stream) {
             return Checked(
                 WithoutGil([&, reader = Import(stream)] { return session.FromArrow(reader); }));
           })
      .def("register_stream",
           [](SessionContext& session, std::string_view name, const nb::capsule& stream) {
             Check(WithoutGil(
                 [&, reader = Import(stream)] { return session.RegisterTable(name, reader); }));
           })
      .def("read",
           [](const SessionContext& session, const std::vector<nb::bytes>& given,
              const Options& options) {
             std::vector<std::string> paths;
             for (const nb::bytes& path : given) paths.push_back(ImportPath(path));
             return Checked(
                 WithoutGil([&] { return session.ReadFiles(paths, ImportOptions(options)); }));
           })
      .def("register_file", [](SessionContext& session, std::string_view name,
                               const nb::bytes& path, const Options& options) {
        Check(WithoutGil([&, source = ImportPath(path)] {
          return session.RegisterFile(name, source, ImportOptions(options));
        }));
      });
}

}  // namespace
}  // namespace bowstring

NB_MODULE(_native, module) {  // NOLINT
  module.attr("version") = bowstring::Version();
  bowstring::BindFrame(module);
  bowstring::BindSession(module);
}
