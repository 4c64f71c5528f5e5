#include "interpreter.h"

#include <atomic>
#include <chrono>
#include <map>
#include <string>
#include <thread>

#include <bowstring/diagnostic.h>

namespace bowstring::python {
namespace {

std::atomic<bool> is_closed = false;
std::atomic<int> running_callbacks = 0;
thread_local int own_callbacks = 0;
thread_local bool is_closing_thread = false;

// An exiting interpreter ends any other thread that wants the GIL by unwinding its stack, which
// C++ frames do not survive. Such a thread waits for the end of the process instead.
[[noreturn]] void Park() {
  while (true) std::this_thread::sleep_for(std::chrono::hours(1));
}

template <typename Call>
auto OrPark(const Call& call_of_c) {
  try {
    return call_of_c();
  } catch (...) {
    Park();
  }
}

// The stable ABI lacks PyGILState_Check. Only a thread that has the GIL gets its dictionary.
bool HasGil() { return Py_IsInitialized() != 0 && PyThreadState_GetDict() != nullptr; }

// Holds the GIL, unless the interpreter is exiting.
class Callback {
 public:
  Callback() {
    ++running_callbacks;
    ++own_callbacks;
    if (!is_closed) state_ = OrPark(PyGILState_Ensure);
  }
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
  ~Callback() {
    if (state_) PyGILState_Release(*state_);
    --own_callbacks;
    --running_callbacks;
  }

  bool has_gil() const { return state_.has_value(); }

 private:
  std::optional<PyGILState_STATE> state_;
};

struct Raised : arrow::StatusDetail {
  explicit Raised(Shared raised) : exception(std::move(raised)) {}
  const char* type_id() const override { return "bowstring::python::Raised"; }
  std::string ToString() const override { return "raised in Python"; }

  Shared exception;
};

std::string Describe(nb::handle exception) {
  std::string type = nb::steal<nb::str>(PyType_GetName(Py_TYPE(exception.ptr()))).c_str();
  try {
    const auto message =
        nb::cast<nb::bytes>(nb::str(exception).attr("encode")("utf-8", "backslashreplace"));
    return message.size() == 0 ? type : type + ": " + message.c_str();
  } catch (const nb::python_error&) {
    return type;
  }
}

[[noreturn]] void Raise(nb::handle exception) {
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  throw nb::python_error();
}

nb::list Edits(const Diagnostic& diagnostic) {
  nb::list edits;
  for (const Fix& fix : diagnostic.fixes) {
    edits.append(nb::make_tuple(fix.span.begin, fix.span.end,
                                nb::bytes(fix.replacement.data(), fix.replacement.size())));
  }
  return edits;
}

}  // namespace

Shared Share(nb::object object) {
  return {object.release().ptr(), [](PyObject* owned) {
            const Callback callback;
            if (callback.has_gil()) OrPark([&] { Py_DECREF(owned); });
          }};
}

arrow::Status WithPython(const std::function<void()>& body) {
  const Callback callback;
  if (!callback.has_gil()) return arrow::Status::Cancelled("Python is exiting");
  try {
    body();
    return arrow::Status::OK();
  } catch (const nb::python_error& error) {
    return {arrow::StatusCode::UnknownError, Describe(error.value()),
            std::make_shared<Raised>(Share(nb::borrow(error.value())))};
  } catch (const std::exception& error) {
    return arrow::Status::UnknownError(error.what());
  }
}

Shared PackageFunction(const std::string& module, const char* name) {
  return Share(nb::module_::import_(("bowstring." + module).c_str()).attr(name));
}

nb::object Invoke(const Shared& function, const nb::tuple& arguments) {
  PyObject* const result =
      OrPark([&] { return PyObject_CallObject(function.get(), arguments.ptr()); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

ReleasedGil::ReleasedGil() : state_(HasGil() ? PyEval_SaveThread() : nullptr) {}

ReleasedGil::~ReleasedGil() {
  if (state_ == nullptr) return;
  // A daemon thread would only report that the exit has cancelled its query.
  if (is_closed && !is_closing_thread && own_callbacks == 0) Park();
  OrPark([&] { PyEval_RestoreThread(state_); });
}

void ClosePython() {
  is_closing_thread = true;
  is_closed = true;
  const ReleasedGil released;
  for (int patience = 1000; patience > 0 && running_callbacks > 0; --patience)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

Shared ExceptionOf(const arrow::Status& status) {
  const auto* raised = dynamic_cast<const Raised*>(status.detail().get());
  return raised != nullptr ? raised->exception : nullptr;
}

nb::str Text(std::string_view text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

nb::list ErrorsOf(std::vector<Diagnostic> diagnostics) {
  const Shared type = PackageFunction("_errors", "coded");
  std::map<const std::string*, nb::bytes> sources;
  nb::list errors;
  for (Diagnostic& diagnostic : diagnostics) {
    // A step's caller is this module, and the traceback has the place that matters.
    if (diagnostic.line > 0) diagnostic.file.clear();
    const nb::object error =
        Invoke(type, nb::make_tuple(Text(diagnostic.Render()), Text(ErrorCodeName(diagnostic.code)),
                                    Text(diagnostic.hint), Text(diagnostic.step),
                                    diagnostic.is_warning()));
    if (const std::string* source = diagnostic.source.get()) {
      error.attr("_source") =
          sources.try_emplace(source, source->data(), source->size()).first->second;
      error.attr("_edits") = Edits(diagnostic);
    }
    errors.append(error);
  }
  return errors;
}

void Checked(const arrow::Status& status) {
  if (status.ok()) return;
  // The engine has not seen this one: it is a signal handler's.
  if (const Shared own = ExceptionOf(status)) Raise(own.get());
  const Diagnostic diagnostic = Diagnostic::From(status);
  const Shared cause = ExceptionOf(diagnostic.cause);
  // KeyboardInterrupt and SystemExit are not failures of the code that they pass through.
  if (cause && PyErr_GivenExceptionMatches(cause.get(), PyExc_Exception) == 0) Raise(cause.get());
  const nb::object error = ErrorsOf({diagnostic})[0];
  if (cause) error.attr("__cause__") = nb::handle(cause.get());
  Raise(error);
}

DataFrame Checked(DataFrame frame) {
  Checked(frame.status());
  return frame;
}

}  // namespace bowstring::python
