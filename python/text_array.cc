// A numpy array of Python's strings, such as an object column of pandas, as an Arrow array.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>

#include <arrow/array/builder_binary.h>

#include "bindings.h"
#include "capsules.h"

namespace bowstring::python {
namespace {

bool IsMissing(PyObject* value, nb::handle missing) {
  return value == Py_None || value == missing.ptr() ||
         (PyFloat_Check(value) && std::isnan(PyFloat_AsDouble(value)));
}

// How many more bytes to reserve for a text that does not fit. Doubling would copy the bytes over
// and over, so it expects the rows to go on as they began, within a limit in case they do not.
int64_t RoomFor(int64_t length, const arrow::StringBuilder& builder, int64_t rows) {
  const int64_t used = builder.value_data_length();
  const int64_t expected = (used / (builder.length() + 1) + 2) * (rows - builder.length());
  return std::max(length, std::min({expected, used * 64, INT32_MAX - used - 1}));
}

// None unless each object is a str, None, NaN or `missing`, and together they fit a string array.
nb::object TextArray(nb::handle objects, nb::handle missing) {
  Py_buffer view;
  if (PyObject_GetBuffer(objects.ptr(), &view, PyBUF_RECORDS_RO) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, PyBuffer_Release);
  if (view.ndim != 1 || std::strcmp(view.format, "O") != 0) return nb::none();
  const auto object_at = [&](Py_ssize_t row) {
    PyObject* object = nullptr;
    std::memcpy(static_cast<void*>(&object), static_cast<char*>(view.buf) + row * view.strides[0],
                sizeof(PyObject*));
    return object;
  };
  const Py_ssize_t size = view.shape[0];
  arrow::StringBuilder builder;
  Checked(builder.Reserve(size));
  for (Py_ssize_t row = 0; row < size; ++row) {
    // The objects are scattered over the heap.
    constexpr Py_ssize_t kAhead = 16;
    if (row + kAhead < size) __builtin_prefetch(object_at(row + kAhead));
    PyObject* const value = object_at(row);
    if (value == nullptr) return nb::none();
    if (!PyUnicode_CheckExact(value)) {
      if (!IsMissing(value, missing)) return nb::none();
      builder.UnsafeAppendNull();
      continue;
    }
    Py_ssize_t length = 0;
    const char* const text = PyUnicode_AsUTF8AndSize(value, &length);
    if (text == nullptr) PyErr_Clear();
    if (text == nullptr || length >= INT32_MAX - builder.value_data_length() - 1) return nb::none();
    if (length > builder.value_data_capacity() - builder.value_data_length())
      Checked(builder.ReserveData(RoomFor(length, builder, size)));
    builder.UnsafeAppend(text, static_cast<int32_t>(length));
  }
  if (builder.null_count() == size) return nb::none();
  return Export(*Checked(builder.Finish()));
}

}  // namespace

void BindTextArray(nb::module_& module) { module.def("text_array", TextArray); }

}  // namespace bowstring::python
