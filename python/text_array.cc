// A numpy array of Python's strings, such as an object column of pandas, as an Arrow array.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <memory>
#include <span>

#include <arrow/array/array_binary.h>
#include <arrow/buffer.h>
#include <arrow/util/bit_util.h>

#include "bindings.h"
#include "capsules.h"

namespace bowstring::python {
namespace {

// The UTF-8 that a str owns. `data` is null for a missing value.
struct Utf8 {
  const char* data;
  Py_ssize_t size;
};

// False if the value is neither a str of valid Unicode, nor None, NaN or `missing`.
bool ReadUtf8(PyObject* value, nb::handle missing, Utf8* text) {
  if (value == nullptr) return false;
  if (PyUnicode_CheckExact(value)) {
    text->data = PyUnicode_AsUTF8AndSize(value, &text->size);
    if (text->data != nullptr) return true;
    PyErr_Clear();
    return false;
  }
  *text = {};
  return value == Py_None || value == missing.ptr() ||
         (PyFloat_Check(value) && std::isnan(PyFloat_AsDouble(value)));
}

// Most texts are so short that calling memcpy takes longer than two moves that overlap.
void CopyUtf8(Utf8 text, uint8_t* to) {
  const auto copy_ends = [&](size_t width) {
    std::memcpy(to, text.data, width);
    std::memcpy(to + text.size - width, text.data + text.size - width, width);
  };
  if (text.size < 4 || text.size > 16) {
    std::memcpy(to, text.data, text.size);
  } else if (text.size < 8) {
    copy_ends(4);
  } else {
    copy_ends(8);
  }
}

// Arrow's builder would update several lengths and a bit for each row, which is much of the work.
class TextArrayBuilder {
 public:
  explicit TextArrayBuilder(int64_t rows)
      : rows_(rows),
        validity_(Checked(arrow::AllocateBitmap(rows))),
        offsets_(Checked(arrow::AllocateBuffer((rows + 1) * int64_t{sizeof(int32_t)}))),
        bytes_(Checked(arrow::AllocateResizableBuffer(1))) {
    std::memset(validity_->mutable_data(), 0xff, validity_->size());
    offsets_->mutable_data_as<int32_t>()[0] = 0;
  }

  // False if the texts are too long for one array.
  bool Append(std::span<const Utf8> texts) {
    auto* const offsets = offsets_->mutable_data_as<int32_t>();
    int64_t row = done_, end = offsets[row], needed = end;
    for (const Utf8& text : texts) needed += text.size;
    if (needed > kMostBytes) return false;
    done_ += std::ssize(texts);
    if (needed > bytes_->size()) Checked(bytes_->Resize(RoomFor(needed)));
    uint8_t* const bytes = bytes_->mutable_data();
    for (const Utf8 text : texts) {
      if (text.data != nullptr) {
        CopyUtf8(text, bytes + end);
      } else {
        arrow::bit_util::ClearBit(validity_->mutable_data(), row);
        ++nulls_;
      }
      end += text.size;
      offsets[++row] = static_cast<int32_t>(end);
    }
    return true;
  }

  // None if there is no text at all.
  nb::object Finish() {
    if (nulls_ == rows_) return nb::none();
    const int64_t used = offsets_->data_as<int32_t>()[rows_];
    Checked(bytes_->Resize(used, /*shrink_to_fit=*/used < bytes_->size() / 2));
    return Export(
        arrow::StringArray(rows_, offsets_, bytes_, nulls_ > 0 ? validity_ : nullptr, nulls_));
  }

 private:
  static constexpr int64_t kMostBytes = INT32_MAX - 1;

  // Doubling would copy the bytes over and over, so it expects the rows to go on as they began,
  // within a limit in case they do not.
  int64_t RoomFor(int64_t needed) const {
    const int64_t expected = (needed / done_ + 2) * (rows_ - done_);
    return std::min(needed + std::min(expected, needed * 64), kMostBytes);
  }

  int64_t rows_;
  int64_t done_ = 0;
  int64_t nulls_ = 0;
  std::shared_ptr<arrow::Buffer> validity_;
  std::shared_ptr<arrow::Buffer> offsets_;
  std::shared_ptr<arrow::ResizableBuffer> bytes_;
};

// None unless each object is a str, None, NaN or `missing`, and together they fit a string array.
nb::object TextArray(nb::handle objects, nb::handle missing) {
  Py_buffer view;
  if (PyObject_GetBuffer(objects.ptr(), &view, PyBUF_RECORDS_RO) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, PyBuffer_Release);
  if (view.ndim != 1 || std::strcmp(view.format, "O") != 0) return nb::none();
  const auto object_at = [first = static_cast<const char*>(view.buf),
                          stride = view.strides[0]](Py_ssize_t row) {
    PyObject* object = nullptr;
    std::memcpy(static_cast<void*>(&object), first + row * stride, sizeof(PyObject*));
    return object;
  };
  const Py_ssize_t size = view.shape[0];
  TextArrayBuilder builder(size);
  // A block is read and then copied, so that neither loop waits for the other's memory.
  constexpr Py_ssize_t kBlock = 64;
  std::array<Utf8, kBlock> texts{};
  for (Py_ssize_t begin = 0; begin < size; begin += kBlock) {
    const Py_ssize_t count = std::min(kBlock, size - begin);
    for (Py_ssize_t i = 0; i < count; ++i) {
      // The objects are scattered over the heap.
      __builtin_prefetch(object_at(std::min(begin + i + kBlock, size - 1)));
      if (!ReadUtf8(object_at(begin + i), missing, &texts[i])) return nb::none();
    }
    if (!builder.Append(std::span(texts).first(count))) return nb::none();
  }
  return builder.Finish();
}

}  // namespace

void BindTextArray(nb::module_& module) { module.def("text_array", TextArray); }

}  // namespace bowstring::python
