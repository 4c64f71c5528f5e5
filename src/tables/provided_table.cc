#include "tables/provided_table.h"

#include <mutex>

#include <arrow/extension_type.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "functions/cast.h"
#include "runtime/extension.h"
#include "tables/memory_table.h"
#include "tables/reader_scan.h"
#include "types/arrow_import.h"
#include "vector/from_arrow.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

using ScalarPtr = std::shared_ptr<arrow::Scalar>;

class ArrowProvider : public TableProvider {
 public:
  explicit ArrowProvider(std::shared_ptr<arrow::Table> table) : table_(std::move(table)) {}

  std::shared_ptr<arrow::Schema> schema() const override {
    return table_ ? table_->schema() : nullptr;
  }
  Result<ReaderPtr> Scan(const ScanRequest&) const override {
    RETURN_IF_ERROR(ValidateTable(*table_));
    return std::make_shared<arrow::TableBatchReader>(table_);
  }
  TableStatistics statistics() const override { return {.rows = table_->num_rows()}; }

 private:
  std::shared_ptr<arrow::Table> table_;
};

// Fails unless the column's type holds the value exactly: a rounded bound would lose rows.
Result<ScalarPtr> InColumnType(const Value& value, const ArrowType& declared) {
  if (value.type().id() == TypeId::kEnum)
    return std::make_shared<arrow::StringScalar>(ValueText(value));
  ArrowType type = OutputType(declared);
  if (type->id() == arrow::Type::EXTENSION)
    type = static_cast<const arrow::ExtensionType&>(*type).storage_type();
  ASSIGN_OR_RETURN(ScalarPtr scalar, ToScalar(value, type));
  // The upper bound of a LIKE prefix may be no UTF-8.
  RETURN_IF_ERROR(scalar->ValidateFull());
  ASSIGN_OR_RETURN(const Value back, ValueFromArrow(*scalar));
  if (back.type().physical() != value.type().physical() || CompareValues(back, value) != 0)
    return Status::Invalid("the value would be rounded");
  return scalar;
}

// Without the parts that the column's type cannot say.
ColumnFilter ToFilter(const ColumnConstraint& constraint, int column, const ArrowType& type) {
  const auto convert = [&](const Value& value) { return InColumnType(value, type); };
  // A provider would compare an ENUM's bounds as text.
  const auto bound = [&](const std::optional<Value>& value) {
    return value && value->type().id() != TypeId::kEnum ? convert(*value).ValueOr(nullptr)
                                                        : nullptr;
  };
  return {.column = column,
          .min = bound(constraint.min),
          .max = bound(constraint.max),
          .one_of = TryMap(constraint.one_of, convert).ValueOr(std::vector<ScalarPtr>()),
          .keeps_nulls = constraint.keeps_nulls};
}

// Each partition keeps the request alive, as the provider's may refer to it.
Result<Partitions> PartitionsOf(const TableProvider& provider, ScanRequest request,
                                const std::string& who) {
  const auto kept = std::make_shared<const ScanRequest>(std::move(request));
  ASSIGN_OR_RETURN(Partitions partitions,
                   CallExtension(who, [&] { return provider.ScanPartitions(*kept); }));
  for (TableProvider::Partition& partition : partitions) {
    if (!partition) return ExtensionMisbehaved(who, "returned a null partition");
    partition = [kept, open = std::move(partition)] { return open(); };
  }
  return partitions;
}

// Where an ordered dictionary needs its labels, the provider is asked for its first batch. With a
// limit, it might make a dictionary of those rows alone.
Result<std::shared_ptr<arrow::Schema>> ImportedSchema(const TableProvider& provider,
                                                      const std::shared_ptr<arrow::Schema>& given,
                                                      const std::string& who) {
  SchemaImporter importer(given);
  const std::vector<int>& columns = importer.unlabelled();
  if (columns.empty()) return importer.Finish();
  const ScanRequest request{
      .columns = columns,
      .schema = arrow::schema(Map(columns, [&](int i) { return given->field(i); }))};
  ASSIGN_OR_RETURN(Partitions partitions, PartitionsOf(provider, request, who));
  PartitionReader rows(std::move(partitions));
  ASSIGN_OR_RETURN(const auto first, rows.Read(who, *given, columns));
  for (size_t i = 0; first != nullptr && i < columns.size(); ++i)
    importer.Observe(columns[i], *first->column_data()[i]);
  return importer.Finish();
}

class ProvidedTable : public Table {
 public:
  ProvidedTable(ProviderPtr provider, std::shared_ptr<arrow::Schema> given,
                std::shared_ptr<arrow::Schema> schema, std::string who)
      : provider_(std::move(provider)),
        given_(std::move(given)),
        schema_(std::move(schema)),
        who_(std::move(who)) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }

  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override {
    const auto list = [this](const ScanSpec& wanted) {
      const std::vector<int> columns = wanted.ColumnIndices();
      ScanRequest request{
          .columns = columns,
          .schema = arrow::schema(Map(columns, [&](int i) { return given_->field(i); })),
          .limit = wanted.limit};
      for (const ColumnConstraint& constraint : wanted.CurrentFilters()) {
        const int column = columns[constraint.column];
        const auto filter = ToFilter(constraint, column, schema_->field(column)->type());
        if (filter.min || filter.max || !filter.one_of.empty()) request.filters.push_back(filter);
      }
      return PartitionsOf(*provider_, std::move(request), who_);
    };
    return ScanReader(who_, schema_, spec, list, query);
  }

  double EstimateRows() const override {
    const auto rows = statistics().rows;
    return rows && *rows >= 0 ? static_cast<double>(*rows) : kUnknownRows;
  }

  ColumnStatistics Statistics(int column) const override {
    const auto found = statistics().columns.find(column);
    if (found == statistics().columns.end()) return {};
    const PhysicalType held = LogicalType::Of(schema_->field(column)->type()).physical();
    const auto bound = [held](const ScalarPtr& scalar) -> std::optional<Value> {
      const Value value = scalar ? ValueFromArrow(*scalar).ValueOr(Value()) : Value();
      return value.is_null() || value.type().physical() != held ? std::nullopt
                                                                : std::optional(value);
    };
    return {bound(found->second.min), bound(found->second.max),
            std::optional<double>(found->second.distinct_count)};
  }

 private:
  const TableStatistics& statistics() const {
    const std::scoped_lock lock(mutex_);
    if (statistics_) return *statistics_;
    const auto given =
        CallExtension(who_, [&]() -> Result<TableStatistics> { return provider_->statistics(); });
    if (!given.ok()) throw Failure(given.status());
    return statistics_.emplace(*given);
  }

  ProviderPtr provider_;
  // The provider's own, and the imported one.
  std::shared_ptr<arrow::Schema> given_;
  std::shared_ptr<arrow::Schema> schema_;
  std::string who_;
  mutable std::mutex mutex_;
  mutable std::optional<TableStatistics> statistics_;
};

}  // namespace

TableProvider::~TableProvider() = default;
CatalogProvider::~CatalogProvider() = default;

Result<ReaderPtr> TableProvider::Scan(const ScanRequest& /*request*/) const {
  return Status::NotImplemented("a provider must override Scan or ScanPartitions");
}

Result<Partitions> TableProvider::ScanPartitions(const ScanRequest& request) const {
  return Partitions{[this, request] { return Scan(request); }};
}

ProviderPtr TableProvider::FromArrow(std::shared_ptr<arrow::Table> table) {
  return std::make_shared<ArrowProvider>(std::move(table));
}

Result<TablePtr> OpenProvider(ProviderPtr provider, std::string_view name) {
  if (provider == nullptr)
    return Error(ErrorCode::kInvalidArgument, "the provider is null").ToStatus();
  std::string who = name.empty() ? "the table provider" : "the provider of " + Quoted(name);
  using SchemaPtr = std::shared_ptr<arrow::Schema>;
  ASSIGN_OR_RETURN(SchemaPtr schema,
                   CallExtension(who, [&]() -> Result<SchemaPtr> { return provider->schema(); }));
  const auto lacks_type = [](const auto& field) { return !field || !field->type(); };
  if (schema == nullptr || std::ranges::any_of(schema->fields(), lacks_type))
    return ExtensionMisbehaved(who, "has no schema");
  ASSIGN_OR_RETURN(SchemaPtr imported, ImportedSchema(*provider, schema, who));
  return std::make_shared<const ProvidedTable>(std::move(provider), std::move(schema),
                                               std::move(imported), std::move(who));
}

}  // namespace bowstring
