#include "formats/json/column_builder.h"

#include <arrow/type.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/text/declared.h"
#include "runtime/cancellation.h"

namespace bowstring {

void NullCounter::Add() {
  constexpr size_t kBetweenChecks = 1 << 16;
  // Its text and validity, as collected and as finished.
  constexpr size_t kBytesEach = 2 * (sizeof(StringRef) + 1);
  if (++count_ % kBetweenChecks != 0) return;
  CheckCancelled();
  if (Status status = memory_->GrowTo(count_ * kBytesEach); !status.ok())
    throw Failure(std::move(status));
}

JsonColumnBuilder::JsonColumnBuilder(LogicalType type, std::span<const Origin> fields,
                                     const TimeFormats& formats, NullCounter* nulls)
    : type_(std::move(type)), formats_(&formats), nulls_(nulls) {
  for (int i = 0; i < type_.num_fields(); ++i)
    children_.emplace_back(type_.field(i).type, fields[i], formats, nulls);
}

JsonColumnBuilder::JsonColumnBuilder(LogicalType type, Origin origin, const TimeFormats& formats,
                                     NullCounter* nulls)
    : type_(std::move(type)),
      origin_(std::move(origin)),
      formats_(&formats),
      nulls_(nulls),
      ignores_unknown_keys_(origin_.declared.has_value()) {
  for (int i = 0; i < type_.num_fields(); ++i) {
    children_.emplace_back(type_.field(i).type,
                           origin_.declared ? Origin{nullptr, origin_.declared->field(i).type}
                                            : Origin{origin_.sample->child(i)},
                           formats, nulls);
  }
  for (int kind = 0; kind < ValueParser::kText; ++kind) {
    const ValueParser parser{static_cast<ValueParser::Kind>(kind)};
    if (parser.type() == type_) parser_ = parser;
  }
  if (parser_.is_number()) parser_.is_alternate = false;
}

void JsonColumnBuilder::KeepOnly(std::span<const int> fields, bool ignores_unknown_keys) {
  ignores_unknown_keys_ = ignores_unknown_keys;
  for (JsonColumnBuilder& child : children_) child.is_wanted_ = false;
  for (const int field : fields) children_[field].is_wanted_ = true;
}

// Most records have their keys in one order, so the search starts after the last that was found.
size_t JsonColumnBuilder::FieldNamed(std::string_view name) {
  if (current_ + 1 < children_.size() && type_.fields()[current_ + 1].name == name)
    return current_ + 1;
  if (fields_by_name_.empty()) {
    for (int i = 0; i < type_.num_fields(); ++i) fields_by_name_.emplace(type_.field(i).name, i);
  }
  if (const auto found = fields_by_name_.find(name); found != fields_by_name_.end())
    return found->second;
  // A declared name stands for its key in any case.
  for (size_t i = 0; ignores_unknown_keys_ && i < children_.size(); ++i) {
    if (!children_[i].is_wanted_ || !EqualsIgnoreCase(type_.fields()[i].name, name)) continue;
    if (origin_.declared) return i;
    throw JsonTypeMismatch{std::string(name), true};
  }
  return children_.size();
}

void JsonColumnBuilder::AppendFields(JsonObject object) {
  const size_t before = validity_.size();
  current_ = SIZE_MAX;
  for (simdjson::ondemand::field field : object) {
    const std::string_view name = field.unescaped_key();
    current_ = FieldNamed(name);
    if (current_ == children_.size()) {
      if (ignores_unknown_keys_) continue;
      throw JsonTypeMismatch{std::string(name), true};
    }
    JsonColumnBuilder& child = children_[current_];
    if (!child.is_wanted_) continue;
    if (child.validity_.size() > before)
      throw JsonFault{"an object has the key " + Quoted(name) + " twice"};
    child.Append(field.value());
  }
  validity_.push_back(1);
  for (JsonColumnBuilder& child : children_) {
    if (child.is_wanted_ && child.validity_.size() == before) child.AppendNull();
  }
}

void JsonColumnBuilder::Append(JsonValue value) {
  using enum JsonKind;
  const std::string_view token = TokenOf(value);
  const JsonKind kind = KindOf(token);
  if (kind == kNull) {
    AppendNull();
  } else if (kind == kObject && type_.id() == TypeId::kStruct) {
    AppendFields(value.get_object());
  } else if (kind == kList && type_.id() == TypeId::kList) {
    const auto first = static_cast<uint32_t>(children_[0].validity_.size());
    for (const JsonValue& item : value.get_array()) children_[0].Append(item);
    lists_.push_back({first, static_cast<uint32_t>(children_[0].validity_.size()) - first});
    validity_.push_back(1);
  } else if (kind == kObject && IsDeclared(TypeId::kMap)) {
    AppendEntries(value.get_object());
  } else if (kind == kList || kind == kObject) {
    AppendScalar(kind, CheckedText(value));
  } else {
    AppendScalar(
        kind, kind == kString && !IsDeclared(TypeId::kJson) ? value.get_string().value() : token);
  }
}

// A map is built as the list of its entries.
void JsonColumnBuilder::AppendEntries(JsonObject object) {
  JsonColumnBuilder& entries = children_[0];
  const auto first = static_cast<uint32_t>(entries.validity_.size());
  for (simdjson::ondemand::field field : object) {
    entries.children_[0].AppendScalar(JsonKind::kString, field.unescaped_key().value());
    entries.children_[1].Append(field.value());
    entries.validity_.push_back(1);
  }
  lists_.push_back({first, static_cast<uint32_t>(entries.validity_.size()) - first});
  validity_.push_back(1);
}

void JsonColumnBuilder::AppendScalar(JsonKind kind, std::string_view text) {
  using enum JsonKind;
  bool fits = kind == kString ? (parser_.is_dated() && !text.empty()) ||
                                    (parser_.kind == ValueParser::kDouble && SpellsNonFinite(text))
                              : (kind == kNumber && parser_.is_number()) ||
                                    (kind == kBoolean && parser_.kind == ValueParser::kBoolean);
  // VARCHAR is only a placeholder where the sample had nothing but nulls.
  if (!fits && IsText(type_)) {
    fits = kind == kString || origin_.declared || (origin_.sample && origin_.sample->has_values());
  }
  if (!fits) throw JsonTypeMismatch{std::string(text)};
  texts_.push_back(origin_.declared ? AddDeclared(text) : heap_.Add(text));
  validity_.push_back(1);
}

// CAST does not know the user's formats.
StringRef JsonColumnBuilder::AddDeclared(std::string_view text) {
  if (formats_->is_given() && IsDated(*origin_.declared)) {
    if (const auto date = ReadDated(text, std::nullopt, *formats_))
      return heap_.Add(CastableText(*date, *origin_.declared));
    if (formats_->are_exclusive) throw JsonTypeMismatch{std::string(text)};
  }
  return heap_.Add(text);
}

void JsonColumnBuilder::AppendNull() {
  nulls_->Add();
  validity_.push_back(0);
  if (type_.id() == TypeId::kList) {
    lists_.emplace_back();
  } else if (type_.id() == TypeId::kStruct) {
    for (JsonColumnBuilder& child : children_) child.AppendNull();
  } else {
    texts_.emplace_back();
  }
}

Vector JsonColumnBuilder::FinishField(size_t field) { return children_[current_ = field].Finish(); }

Vector JsonColumnBuilder::Finish() {
  const size_t size = validity_.size();
  const auto copy_of = [&]<typename T>(PhysicalType type, const std::vector<T>& values) {
    Vector vector = Vector::Uninitialized(type, size);
    std::ranges::copy(values, vector.mutable_values<T>());
    return vector;
  };
  Vector vector;
  if (type_.id() == TypeId::kList) {
    vector = Vector::List(copy_of(PhysicalType::kList, lists_), children_[0].Finish());
  } else if (type_.id() == TypeId::kStruct) {
    std::vector<Vector> fields;
    for (JsonColumnBuilder& child : children_) fields.push_back(child.Finish());
    vector = Vector::Struct(std::move(fields), size);
  } else if (IsText(type_)) {
    vector = copy_of(PhysicalType::kString, texts_);
    vector.KeepAlive(heap_.owner());
  } else {
    const auto views = Map(texts_, [](const StringRef& text) { return text.view(); });
    const size_t fitting = parser_.Parse(views, *formats_, &vector);
    if (fitting < size) throw JsonTypeMismatch{std::string(views[fitting])};
  }
  if (std::ranges::count(validity_, 0) > 0)
    vector.SetValidity(Buffer::Copy(validity_.data(), size));
  return vector;
}

}  // namespace bowstring
