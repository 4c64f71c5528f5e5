#include "bowstring/sql_schema.h"

#include <array>
#include <atomic>
#include <memory_resource>
#include <mutex>
#include <unordered_map>

#include <arrow/type.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "plan/plan_util.h"
#include "types/logical_type.h"

namespace bowstring {

ColumnId NewColumnId() {
  static std::atomic<uint64_t> next = 1;
  return ColumnId{next++};
}

SQLField::SQLField(std::shared_ptr<arrow::Field> field, std::shared_ptr<const Qualifier> qualifier,
                   ColumnId id)
    : field_(std::move(field)), qualifier_(std::move(qualifier)), id_(id) {}

SQLField::SQLField(const SQLField& other) noexcept = default;
SQLField::SQLField(SQLField&& other) noexcept = default;
SQLField& SQLField::operator=(const SQLField& other) noexcept = default;
SQLField& SQLField::operator=(SQLField&& other) noexcept = default;
SQLField::~SQLField() = default;

SQLField SQLField::Unnamed(const LogicalType& type) {
  return SQLField(arrow::field("", type.ToArrow()));
}

const std::string& SQLField::name() const { return field_->name(); }
const std::shared_ptr<arrow::DataType>& SQLField::type() const { return field_->type(); }
LogicalType SQLField::logical_type() const { return LogicalType::Of(type()); }

std::string SQLField::QualifiedName() const {
  return (qualifier_ ? QuoteIfNeeded(qualifier_->table) + "." : "") + QuoteIfNeeded(name());
}

SQLField SQLField::WithId(ColumnId id) const {
  SQLField changed = *this;
  changed.id_ = id;
  return changed;
}

SQLField SQLField::WithField(std::shared_ptr<arrow::Field> field) const {
  SQLField changed(std::move(field), qualifier_, id_);
  changed.reach_ = reach_;
  return changed;
}

SQLField SQLField::WithQualifier(std::shared_ptr<const Qualifier> qualifier) const {
  SQLField changed(field_, std::move(qualifier), id_);
  changed.reach_ = reach_;
  return changed;
}

SQLField SQLField::WithReach(Reach reach) const {
  SQLField changed(field_, qualifier_, id_);
  changed.reach_ = std::move(reach);
  return changed;
}

// Most schemas are searched a few times at most, so the first lookups scan the fields, and only
// later ones build an index.
struct SQLSchema::Impl {
  static constexpr size_t kScans = 6;

  // Counts a lookup, and gives its number. It stops at about kScans.
  static size_t Count(std::atomic<size_t>* lookups) {
    return *lookups < kScans ? (*lookups)++ : kScans;
  }

  std::vector<SQLField> fields;
  std::shared_ptr<const arrow::KeyValueMetadata> metadata;
  mutable std::atomic<size_t> name_lookups = 0;
  mutable std::atomic<size_t> id_lookups = 0;
  // What each scan for a name has found.
  mutable std::array<std::vector<int>, kScans> scanned;
  mutable std::once_flag names_built;
  mutable std::pmr::monotonic_buffer_resource names_arena;
  mutable std::pmr::unordered_map<std::string, std::pmr::vector<int>> by_name{&names_arena};
  mutable std::once_flag ids_built;
  mutable std::pmr::monotonic_buffer_resource ids_arena;
  mutable std::pmr::unordered_map<ColumnId, int> by_id{&ids_arena};
};

SQLSchema::SQLSchema() : SQLSchema(std::vector<SQLField>()) {}

SQLSchema::SQLSchema(std::vector<SQLField> fields,
                     std::shared_ptr<const arrow::KeyValueMetadata> metadata) {
  auto impl = std::make_shared<Impl>();
  impl->fields = std::move(fields);
  impl->metadata = std::move(metadata);
  impl_ = std::move(impl);
}

SQLSchema SQLSchema::FromArrow(const arrow::Schema& schema, Qualifier qualifier) {
  const auto shared =
      qualifier.table.empty() ? nullptr : std::make_shared<const Qualifier>(std::move(qualifier));
  const SQLField::Reach reach{.relation = NewRelationId()};
  return SQLSchema(Map(schema.fields(),
                       [&](const auto& field) { return SQLField(field, shared).WithReach(reach); }),
                   schema.metadata());
}

std::shared_ptr<arrow::Schema> SQLSchema::ToArrow() const {
  return arrow::schema(Map(fields(), [](const SQLField& field) { return field.field(); }),
                       metadata());
}

const std::vector<SQLField>& SQLSchema::fields() const { return impl_->fields; }
int SQLSchema::num_fields() const { return static_cast<int>(impl_->fields.size()); }
const SQLField& SQLSchema::field(int index) const { return impl_->fields[index]; }
const std::shared_ptr<const arrow::KeyValueMetadata>& SQLSchema::metadata() const {
  return impl_->metadata;
}

SQLSchema SQLSchema::Concat(const SQLSchema& other) const {
  std::vector<SQLField> both = fields();
  Extend(&both, other.fields());
  return SQLSchema(std::move(both));
}

std::span<const int> SQLSchema::IndicesNamed(std::string_view name) const {
  if (const size_t lookup = Impl::Count(&impl_->name_lookups); lookup < Impl::kScans) {
    for (int i = 0; i < num_fields(); ++i) {
      if (EqualsIgnoreCase(field(i).name(), name)) impl_->scanned[lookup].push_back(i);
    }
    return impl_->scanned[lookup];
  }
  std::call_once(impl_->names_built, [&] {
    impl_->by_name.reserve(fields().size());
    for (int i = 0; i < num_fields(); ++i) impl_->by_name[FoldCase(field(i).name())].push_back(i);
  });
  const auto found = impl_->by_name.find(FoldCase(name));
  return found != impl_->by_name.end() ? std::span<const int>(found->second)
                                       : std::span<const int>();
}

int SQLSchema::IndexOf(ColumnId id) const {
  constexpr int kScannedFields = 48;
  if (num_fields() <= kScannedFields || Impl::Count(&impl_->id_lookups) < Impl::kScans) {
    const auto found = std::ranges::find(fields(), id, &SQLField::id);
    return found != fields().end() ? static_cast<int>(found - fields().begin()) : -1;
  }
  std::call_once(impl_->ids_built, [&] {
    impl_->by_id.reserve(fields().size());
    for (int i = 0; i < num_fields(); ++i) impl_->by_id.emplace(field(i).id(), i);
  });
  const auto found = impl_->by_id.find(id);
  return found != impl_->by_id.end() ? found->second : -1;
}

}  // namespace bowstring
