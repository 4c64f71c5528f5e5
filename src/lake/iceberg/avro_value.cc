#include "lake/iceberg/avro_value.h"

#include <algorithm>
#include <utility>

#include <arrow/util/ubsan.h>

#include "lake/iceberg/malformed.h"
#include "runtime/recursion.h"

namespace bowstring::iceberg {
namespace {

Failure EndsEarly() { return Malformed("its Avro data ends in the middle of a value"); }

Failure NotOfKind(const char* expected) {
  return Malformed("a field that Iceberg requires is missing, or is not ", expected);
}

}  // namespace

// Seven bits a byte, lowest first, with the sign in the lowest bit.
int64_t AvroDecoder::ReadLong() {
  uint64_t bits = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    if (rest_.empty()) throw EndsEarly();
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    bits |= static_cast<uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return static_cast<int64_t>((bits >> 1) ^ (0 - (bits & 1)));
  }
  throw Malformed("an Avro integer has more than 64 bits");
}

std::string_view AvroDecoder::ReadFixed(int64_t size) {
  if (size < 0 || std::cmp_greater(size, rest_.size())) throw EndsEarly();
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

int64_t AvroDecoder::ReadItemCount() {
  const int64_t count = ReadLong();
  // Each of Iceberg's items takes a byte or more, so a wrong count cannot keep a loop busy.
  if (count > std::ssize(rest_) || count < -std::ssize(rest_)) throw EndsEarly();
  // A negative count is followed by the block's size.
  if (count < 0) ReadLong();
  return std::abs(count);
}

const AvroType& AvroDecoder::ReadBranch(const AvroType& type) {
  const int64_t branch = ReadLong();
  if (branch < 0 || branch >= std::ssize(type.children))
    throw Malformed("an Avro union has no branch ", branch);
  return *type.children[branch];
}

void AvroDecoder::Skip(const AvroType& type) {
  using enum AvroType::Kind;
  switch (type.kind) {
    case kNull:
      break;
    case kBoolean:
      ReadFixed(1);
      break;
    case kLong:
      ReadLong();
      break;
    case kFloat:
      ReadFixed(sizeof(float));
      break;
    case kDouble:
      ReadFixed(sizeof(double));
      break;
    case kBytes:
      ReadBytes();
      break;
    case kFixed:
      ReadFixed(type.size);
      break;
    case kRecord:
      CheckStackDepth();
      for (const AvroTypePtr& field : type.children) Skip(*field);
      break;
    case kArray:
      while (int64_t count = ReadItemCount()) {
        const size_t before = rest_.size();
        Skip(*type.children[0]);
        if (rest_.size() == before) throw Malformed("the items of an Avro array have no bytes");
        while (--count > 0) Skip(*type.children[0]);
      }
      break;
    case kUnion:
      Skip(ReadBranch(type));
  }
}

AvroValue AvroDecoder::Read(const AvroType& type) {
  if (type.kind == AvroType::Kind::kUnion) return Read(ReadBranch(type));
  const std::string_view start = rest_;
  Skip(type);
  return {type, start.substr(0, start.size() - rest_.size())};
}

AvroValue::AvroValue() {
  static const AvroType null;
  type_ = &null;
}

int64_t AvroValue::AsLong() const {
  if (type_->kind == AvroType::Kind::kBoolean) return encoded_[0] != 0 ? 1 : 0;
  if (type_->kind != AvroType::Kind::kLong) throw NotOfKind("an integer");
  return AvroDecoder(encoded_).ReadLong();
}

int AvroValue::AsInt() const {
  const int64_t value = AsLong();
  if (!std::in_range<int>(value)) throw NotOfKind("an integer of 32 bits");
  return static_cast<int>(value);
}

std::optional<int64_t> AvroValue::AsOptionalLong() const {
  return is_null() ? std::nullopt : std::optional(AsLong());
}

double AvroValue::AsDouble() const {
  const auto* bytes = reinterpret_cast<const uint8_t*>(encoded_.data());
  if (type_->kind == AvroType::Kind::kFloat) return arrow::util::SafeLoadAs<float>(bytes);
  if (type_->kind != AvroType::Kind::kDouble) throw NotOfKind("a floating-point number");
  return arrow::util::SafeLoadAs<double>(bytes);
}

std::string_view AvroValue::AsBytes() const {
  if (type_->kind == AvroType::Kind::kFixed) return encoded_;
  if (type_->kind != AvroType::Kind::kBytes) throw NotOfKind("text or bytes");
  return AvroDecoder(encoded_).ReadBytes();
}

std::vector<AvroValue> AvroValue::Items() const {
  if (is_null()) return {};
  if (type_->kind != AvroType::Kind::kArray) throw NotOfKind("a list");
  std::vector<AvroValue> items;
  AvroDecoder decoder(encoded_);
  while (int64_t count = decoder.ReadItemCount()) {
    while (count-- > 0) items.push_back(decoder.Read(*type_->children[0]));
  }
  return items;
}

AvroValue AvroValue::Lookup(int key) const {
  using enum AvroType::Kind;
  if (is_null()) return {};
  const AvroType* entry = type_->kind == kArray ? type_->children[0].get() : type_;
  if (entry == type_ || entry->kind != kRecord || entry->children.size() != 2)
    throw NotOfKind("a map");
  AvroDecoder decoder(encoded_);
  while (int64_t count = decoder.ReadItemCount()) {
    while (count-- > 0) {
      const bool is_it = decoder.Read(*entry->children[0]).AsLong() == key;
      const AvroValue value = decoder.Read(*entry->children[1]);
      if (is_it) return value;
    }
  }
  return {};
}

AvroRecord::AvroRecord(const AvroValue& record) : type_(record.type_) {
  if (type_->kind != AvroType::Kind::kRecord) throw NotOfKind("a record");
  AvroDecoder decoder(record.encoded_);
  fields_.reserve(type_->children.size());
  for (const AvroTypePtr& field : type_->children) fields_.push_back(decoder.Read(*field));
}

bool AvroRecord::Has(int field_id) const {
  return std::ranges::count(type_->field_ids, std::optional(field_id)) > 0;
}

AvroValue AvroRecord::operator[](int field_id) const {
  const auto found = std::ranges::find(type_->field_ids, std::optional(field_id));
  return found != type_->field_ids.end() ? fields_[found - type_->field_ids.begin()] : AvroValue();
}

}  // namespace bowstring::iceberg
