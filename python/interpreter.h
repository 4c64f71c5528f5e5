// Crossing between Python and the engine, which calls back and drops references on any thread.
//
// No thread waits for the engine while it holds the GIL, so a callback can always get it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <arrow/result.h>
#include <bowstring/data_frame.h>
#include <bowstring/diagnostic.h>
#include <nanobind/nanobind.h>

namespace bowstring::python {

namespace nb = nanobind;

// A reference that may be copied and dropped without the GIL.
using Shared = std::shared_ptr<PyObject>;
Shared Share(nb::object object);

// Runs `body` with the GIL, from any thread. An exception becomes a status that keeps it.
arrow::Status WithPython(const std::function<void()>& body);

// The same, for a body with a result.
template <typename Body, typename T = std::invoke_result_t<Body>>
arrow::Result<T> FromPython(const Body& body) {
  std::optional<T> value;
  ARROW_RETURN_NOT_OK(WithPython([&] { value.emplace(body()); }));
  return std::move(*value);
}

// Calls Python code, with the GIL. Any other way crashes a daemon thread that the interpreter's
// exit ends meanwhile.
nb::object Invoke(const Shared& function, const nb::tuple& arguments = nb::tuple());

// A function of one of the package's modules, such as "_values".
Shared PackageFunction(const std::string& module, const char* name);

// Lets go of the GIL, if this thread has it.
class ReleasedGil {
 public:
  ReleasedGil();
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil();

 private:
  PyThreadState* state_;
};

// Refuses callbacks from now on, and gives those that are running a moment to end.
void ClosePython();

// The exception that a status of WithPython keeps, or null.
Shared ExceptionOf(const arrow::Status& status);

// Bytes that are not UTF-8, as a message may quote from a file, are replaced.
nb::str Text(std::string_view text);

// Each as a bowstring.Error. They share the SQL that they point into.
nb::list ErrorsOf(std::vector<Diagnostic> diagnostics);

// These raise bowstring.Error for a failure.
void Checked(const arrow::Status& status);
DataFrame Checked(DataFrame frame);
template <typename T>
T Checked(arrow::Result<T> result) {
  Checked(result.status());
  return result.MoveValueUnsafe();
}

// For a short call of the engine. See job.h for those that Ctrl-C should stop.
template <typename Work>
auto WithoutGil(const Work& work) {
  return Checked([&] {
    const ReleasedGil released;
    return work();
  }());
}

}  // namespace bowstring::python
