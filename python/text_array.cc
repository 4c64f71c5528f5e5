// A numpy array of Python's strings, such as an object column of pandas, as an Arrow array.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>

#include <arrow/array/array_binary.h>
#include <arrow/buffer.h>
#include <arrow/util/bit_util.h>

#include "bindings.h"
#include "capsules.h"

namespace bowstring::python {
namespace {

bool IsMissing(PyObject* value, nb::handle missing) {
  return value == Py_None || value == missing.ptr() ||
         (PyFloat_Check(value) && std::isnan(PyFloat_AsDouble(value)));
}

// The room for texts that need `used` bytes after `done` of their rows. Doubling would copy the
// bytes over and over, so it expects the rows to go on as they began, within a limit in case they
// do not.
int64_t RoomFor(int64_t used, int64_t done, int64_t rows) {
  const int64_t expected = (used / done + 2) * (rows - done);
  return std::min<int64_t>(used + std::min(expected, used * 64), INT32_MAX - 1);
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
  // Arrow's builder would keep several lengths and a bit for each row, which is much of the work.
  const std::shared_ptr<arrow::Buffer> validity = Checked(arrow::AllocateBitmap(size));
  std::memset(validity->mutable_data(), 0xff, validity->size());
  const std::shared_ptr<arrow::Buffer> offsets = Checked(arrow::AllocateBuffer((size + 1) * 4));
  const std::shared_ptr<arrow::ResizableBuffer> bytes = Checked(arrow::AllocateResizableBuffer(1));
  auto* const starts = offsets->mutable_data_as<int32_t>();
  int64_t used = 0, nulls = 0;
  for (Py_ssize_t row = 0; row < size; ++row) {
    // The objects are scattered over the heap.
    constexpr Py_ssize_t kAhead = 32;
    if (row + kAhead < size) __builtin_prefetch(object_at(row + kAhead));
    starts[row] = static_cast<int32_t>(used);
    PyObject* const value = object_at(row);
    if (value == nullptr) return nb::none();
    if (!PyUnicode_CheckExact(value)) {
      if (!IsMissing(value, missing)) return nb::none();
      arrow::bit_util::ClearBit(validity->mutable_data(), row);
      ++nulls;
      continue;
    }
    Py_ssize_t length = 0;
    const char* const text = PyUnicode_AsUTF8AndSize(value, &length);
    if (text == nullptr) PyErr_Clear();
    if (text == nullptr || length >= INT32_MAX - used - 1) return nb::none();
    if (used + length > bytes->size())
      Checked(bytes->Resize(RoomFor(used + length, row + 1, size)));
    std::memcpy(bytes->mutable_data() + used, text, length);
    used += length;
  }
  if (nulls == size) return nb::none();
  starts[size] = static_cast<int32_t>(used);
  Checked(bytes->Resize(used, /*shrink_to_fit=*/used < bytes->size() / 2));
  return Export(arrow::StringArray(size, offsets, bytes, nulls > 0 ? validity : nullptr, nulls));
}

}  // namespace

void BindTextArray(nb::module_& module) { module.def("text_array", TextArray); }

}  // namespace bowstring::python
