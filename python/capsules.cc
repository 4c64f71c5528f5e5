#include "capsules.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <bowstring/api.h>

namespace bowstring::python {
namespace {

template <typename Struct>
constexpr const char* kCapsuleName = nullptr;
template <>
constexpr const char* kCapsuleName<ArrowSchema> = "arrow_schema";
template <>
constexpr const char* kCapsuleName<ArrowArray> = "arrow_array";
template <>
constexpr const char* kCapsuleName<ArrowArrayStream> = "arrow_array_stream";

template <typename Struct>
Struct* Inside(const nb::object& capsule) {
  void* const pointer = PyCapsule_GetPointer(capsule.ptr(), kCapsuleName<Struct>);
  if (pointer == nullptr) throw nb::python_error();
  return static_cast<Struct*>(pointer);
}

template <typename Struct>
nb::capsule EmptyCapsule() {
  return {new Struct{}, kCapsuleName<Struct>, [](void* pointer) noexcept {
            const std::unique_ptr<Struct> owned(static_cast<Struct*>(pointer));
            if (owned->release != nullptr) owned->release(owned.get());
          }};
}

// Calls the function of bowstring._capsules that makes a pyarrow object of these.
template <typename... Capsules>
nb::object Open(const char* function, const Capsules&... capsules) {
  return Invoke(PackageFunction("_capsules", function), nb::make_tuple(capsules...));
}

// Planning has no effects, and the label shows whether the text was a type and nothing else.
TypePtr ParseType(const std::string& name) {
  const auto cast_to = [](const std::string& type) { return "CAST(NULL AS " + type + ")"; };
  const SchemaPtr schema = Checked(PlanSql("SELECT " + cast_to(name), {})).schema().ToArrow();
  const auto& field = schema->field(0);
  if (schema->num_fields() > 1 || field->name() != cast_to(FormatType(*field->type()))) {
    Checked(
        Diagnostic{.code = ErrorCode::kUnknownType, .message = Harmless(name) + " is not a type"}
            .ToStatus());
  }
  return field->type();
}

}  // namespace

std::shared_ptr<arrow::Field> ImportField(nb::handle field) {
  return Checked(arrow::ImportField(Inside<ArrowSchema>(field.attr("__arrow_c_schema__")())));
}

TypePtr ImportType(nb::handle type) {
  if (nb::isinstance<nb::str>(type)) return ParseType(nb::cast<std::string>(type));
  return Checked(arrow::ImportType(Inside<ArrowSchema>(type.attr("__arrow_c_schema__")())));
}

SchemaPtr ImportSchema(nb::handle schema) {
  return Checked(arrow::ImportSchema(Inside<ArrowSchema>(schema.attr("__arrow_c_schema__")())));
}

ArrayPtr ImportArray(nb::handle array) {
  const nb::object pair = array.attr("__arrow_c_array__")();
  return Checked(arrow::ImportArray(Inside<ArrowArray>(pair[1]), Inside<ArrowSchema>(pair[0])));
}

ScalarPtr ImportScalar(nb::handle array) { return Checked(ImportArray(array)->GetScalar(0)); }

BatchPtr ImportBatch(nb::handle batch) {
  const nb::object pair = batch.attr("__arrow_c_array__")();
  return Checked(
      arrow::ImportRecordBatch(Inside<ArrowArray>(pair[1]), Inside<ArrowSchema>(pair[0])));
}

TablePtr ImportTable(nb::handle table) {
  const nb::object rows = nb::module_::import_("bowstring._capsules").attr("stream_of")(table);
  const ReaderPtr reader = Checked(arrow::ImportRecordBatchReader(Inside<ArrowArrayStream>(rows)));
  const TablePtr imported = WithoutGil([&] { return reader->ToTable(); });
  // Arrow imports an empty slice of views without its buffer, and then finds it invalid. Other
  // empty chunks stay, as their dictionaries have the labels of ENUMs.
  const auto is_useless = [](const ArrayPtr& chunk) {
    return chunk->length() == 0 && !chunk->Validate().ok();
  };
  arrow::ChunkedArrayVector columns = imported->columns();
  for (auto& column : columns) {
    arrow::ArrayVector chunks = column->chunks();
    std::erase_if(chunks, is_useless);
    column = std::make_shared<arrow::ChunkedArray>(std::move(chunks), column->type());
  }
  return arrow::Table::Make(imported->schema(), std::move(columns), imported->num_rows());
}

nb::object Export(const arrow::Schema& schema) {
  const nb::capsule capsule = EmptyCapsule<ArrowSchema>();
  Checked(arrow::ExportSchema(schema, Inside<ArrowSchema>(capsule)));
  return Open("schema", capsule);
}

nb::object Export(const arrow::Array& array) {
  const nb::capsule type = EmptyCapsule<ArrowSchema>(), data = EmptyCapsule<ArrowArray>();
  Checked(arrow::ExportArray(array, Inside<ArrowArray>(data), Inside<ArrowSchema>(type)));
  return Open("array", type, data);
}

nb::object Export(const ScalarPtr& scalar) {
  if (scalar == nullptr) return nb::none();
  return Export(*Checked(arrow::MakeArrayFromScalar(*scalar, 1)))[0];
}

nb::object Export(const arrow::RecordBatch& batch) {
  const nb::capsule type = EmptyCapsule<ArrowSchema>(), data = EmptyCapsule<ArrowArray>();
  Checked(arrow::ExportRecordBatch(batch, Inside<ArrowArray>(data), Inside<ArrowSchema>(type)));
  return Open("batch", type, data);
}

nb::object Export(const TablePtr& table) {
  if (table->num_rows() > 0)
    return Open("table", StreamCapsule(std::make_shared<arrow::TableBatchReader>(table)));
  // A batch without rows still has its dictionaries.
  const BatchPtr none = Checked(table->CombineChunksToBatch());
  return Open("table", StreamCapsule(Checked(arrow::RecordBatchReader::Make({none}))));
}

nb::capsule StreamCapsule(ReaderPtr reader) {
  nb::capsule capsule = EmptyCapsule<ArrowArrayStream>();
  Checked(arrow::ExportRecordBatchReader(std::move(reader), Inside<ArrowArrayStream>(capsule)));
  return capsule;
}

}  // namespace bowstring::python
