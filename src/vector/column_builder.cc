#include "vector/column_builder.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include <arrow/type.h>

#include "common/collections.h"
#include "runtime/steps.h"
#include "vector/take.h"

namespace bowstring {

ColumnBuilder::ColumnBuilder(const LogicalType& type)
    : type_(type.physical()), width_(WidthOf(type_)) {
  if (type_ == PhysicalType::kOpaque) {
    opaque_owners_ = std::make_shared<std::vector<Owner>>();
    return;
  }
  for (const auto& field : type.fields()) children_.emplace_back(field.type);
}

void ColumnBuilder::MakeRoom(size_t more) {
  if (size_ + more <= capacity_) return;
  if (size_ + more >= kNoRow)
    throw std::length_error("a column cannot hold more than 4 billion rows");
  const size_t capacity = std::max(size_ + more, 2 * capacity_);
  values_ = values_.Enlarged(size_ * width_, capacity * width_);
  if (validity_) validity_ = validity_.Enlarged(size_, capacity);
  capacity_ = capacity;
}

void ColumnBuilder::Append(const Vector& vector, Selection rows) { Append(Take(vector, rows)); }

void ColumnBuilder::Append(const Vector& vector) {
  InSteps(vector.size(),
          [&](size_t begin, size_t end) { AppendFlat(Flatten(vector.Slice(begin, end - begin))); });
}

void ColumnBuilder::AppendFlat(const Vector& flat) {
  MakeRoom(flat.size());
  if (width_ > 0) {
    std::memcpy(values_.as<char>() + (size_ * width_), flat.raw_values(), flat.size() * width_);
  }
  AdoptReferences(flat);
  if (flat.validity() != nullptr) {
    if (!validity_) validity_ = Buffer::Filled(capacity_, 1);
    std::memcpy(validity_.as<uint8_t>() + size_, flat.validity(), flat.size());
  } else if (validity_) {
    std::memset(validity_.as<uint8_t>() + size_, 1, flat.size());
  }
  size_ += flat.size();
}

// Makes the rows just copied from `vector` point at memory of our own.
void ColumnBuilder::AdoptReferences(const Vector& vector) {
  if (type_ == PhysicalType::kString) {
    for (StringRef& text : std::span(values_.as<StringRef>() + size_, vector.size())) {
      if (!text.is_inline()) text = strings_.Add(text.view());
    }
  } else if (type_ == PhysicalType::kList) {
    std::vector<RowIndex> used;
    for (size_t row = 0; row < vector.size(); ++row) {
      const ListRef list = vector.IsNull(row) ? ListRef{} : vector.At<ListRef>(row);
      values_.as<ListRef>()[size_ + row] = {
          static_cast<uint32_t>(children_[0].size() + used.size()), list.size};
      for (uint32_t i = 0; i < list.size; ++i) used.push_back(list.offset + i);
    }
    children_[0].Append(vector.children()[0], used);
  } else if (type_ == PhysicalType::kStruct) {
    for (size_t i = 0; i < children_.size(); ++i) children_[i].Append(vector.children()[i]);
  } else if (type_ == PhysicalType::kOpaque) {
    opaque_owners_->push_back(vector.heap());
  }
}

size_t ColumnBuilder::bytes() const {
  size_t bytes = values_.size() + validity_.size() + strings_.bytes();
  for (const ColumnBuilder& child : children_) bytes += child.bytes();
  return bytes;
}

Vector ColumnBuilder::View() const {
  Vector view = Vector::Wrap(type_, size_, values_.as<void>(), values_.owner());
  if (type_ == PhysicalType::kStruct) {
    view = Vector::Struct(Map(children_, [](const auto& child) { return child.View(); }), size_);
  } else if (type_ == PhysicalType::kList) {
    view = Vector::List(std::move(view), children_[0].View());
  }
  view.KeepAlive(opaque_owners_ ? Owner(opaque_owners_) : strings_.owner());
  if (validity_) view.SetValidity(validity_);
  return view;
}

}  // namespace bowstring
