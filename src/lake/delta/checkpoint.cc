// A checkpoint has a row for each action, and a struct column for each kind. Its rows are turned
// into the JSON that a commit has for them, and back.
#include "lake/delta/checkpoint.h"

#include <charconv>
#include <unordered_set>

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <arrow/table_builder.h>
#include <arrow/util/iterator.h>

#include "common/collections.h"
#include "formats/readers.h"
#include "formats/write/encoder.h"
#include "functions/cast.h"
#include "io/paths.h"
#include "io/staged_output.h"
#include "runtime/cancellation.h"
#include "tables/row_scan.h"

namespace bowstring::delta {
namespace {

Json JsonOf(const Vector& values, const LogicalType& type, size_t row);

Json JsonOfList(const Vector& lists, const LogicalType& type, size_t row) {
  const ListRef list = lists.At<ListRef>(row);
  const Vector& elements = lists.children()[0];
  Json result = type.id() == TypeId::kMap ? Json::object() : Json::array();
  for (size_t i = list.offset; i < list.offset + list.size; ++i) {
    if (type.id() == TypeId::kList) {
      result.push_back(JsonOf(elements, type.element(), i));
    } else {
      result[JsonOf(elements.children()[0], type.key(), i).get<std::string>()] =
          JsonOf(elements.children()[1], type.value(), i);
    }
  }
  return result;
}

Json JsonOf(const Vector& values, const LogicalType& type, size_t row) {
  if (values.IsNull(row)) return nullptr;
  switch (type.id()) {
    case TypeId::kVarchar:
      return values.At<StringRef>(row).view();
    case TypeId::kBoolean:
      return values.At<uint8_t>(row) != 0;
    case TypeId::kInteger:
      return values.At<int32_t>(row);
    case TypeId::kBigInt:
      return values.At<int64_t>(row);
    case TypeId::kList:
    case TypeId::kMap:
      return JsonOfList(values, type, row);
    case TypeId::kStruct: {
      Json object = Json::object();
      for (int i = 0; i < type.num_fields(); ++i) {
        Json member = JsonOf(values.children()[i], type.field(i).type, values.SlotOf(row));
        if (!member.is_null()) object[type.field(i).name] = std::move(member);
      }
      return object;
    }
    // The others occur only in statistics, which may be left out.
    case TypeId::kDate:
    case TypeId::kTimestamp:
      return ValueText(Value::FromRow(type, values, row));
    default:
      return nullptr;
  }
}

// Some versions of delta-rs write the partition values of removed files with levels that no reader
// can make sense of. Nothing needs them.
UsedParts UsedOf(const std::string& kind, const LogicalType& type) {
  UsedParts used = UsedParts::Shape();
  for (int i = 0; i < type.num_fields(); ++i) {
    const std::string& name = type.field(i).name;
    if (name != "partitionValues_parsed" && (kind != "remove" || name != "partitionValues"))
      used.Add(UsedParts::Only(i, {}));
  }
  return used;
}

Status ReadParquetActions(const InputFile& file, const ActionVisitor& visit) {
  ASSIGN_OR_RETURN(const TypedFile opened, OpenParquet(file));
  const arrow::FieldVector& kinds = opened.table->schema()->fields();
  const auto types = Map(kinds, [](const auto& kind) { return LogicalType::Of(kind->type()); });
  std::vector<ColumnPath> columns;
  for (int i = 0; i < std::ssize(kinds); ++i)
    columns.push_back({.column = i, .used = UsedOf(kinds[i]->name(), types[i])});
  ASSIGN_OR_RETURN(const auto scan, RowScan::Of(opened.table, std::move(columns)));
  for (;;) {
    ASSIGN_OR_RETURN(const std::optional<Batch> rows, scan->Next());
    if (!rows) return Status::OK();
    for (size_t kind = 0; kind < kinds.size(); ++kind) {
      for (size_t row = 0; row < rows->size; ++row) {
        Json action = JsonOf(rows->columns[kind], types[kind], row);
        if (action.is_object() && !action.empty())
          visit(Json::object({{kinds[kind]->name(), std::move(action)}}));
      }
    }
  }
}

Status ReadActions(const Location& table, const std::string& path, int64_t size,
                   const ActionVisitor& visit) {
  return GuardRead(path, [&] {
    if (!path.ends_with(".json"))
      return ReadParquetActions(InputFile::OfKnownSize(path, size, table.access), visit);
    ASSIGN_OR_RETURN(const std::optional<std::string> text, ReadWholeFile(path, table.access));
    if (!text) return StatusFromErrno(ENOENT);
    VisitActionLines(*text, visit);
    return Status::OK();
  });
}

std::shared_ptr<arrow::Schema> CheckpointSchema() {
  using arrow::field;
  using arrow::struct_;
  const ArrowType &text = arrow::utf8(), &flag = arrow::boolean();
  const ArrowType &number = arrow::int64(), &small = arrow::int32();
  const ArrowType texts = arrow::list(text), map = arrow::map(text, text);
  const arrow::FieldVector file = {
      field("path", text), field("dataChange", flag),
      field("deletionVector", struct_({field("storageType", text), field("pathOrInlineDv", text),
                                       field("offset", small), field("sizeInBytes", small),
                                       field("cardinality", number)}))};
  const auto file_with = [&](arrow::FieldVector more) {
    more.insert(more.begin(), file.begin(), file.end());
    return struct_(more);
  };
  return arrow::schema({
      field("protocol", struct_({field("minReaderVersion", small), field("minWriterVersion", small),
                                 field("readerFeatures", texts), field("writerFeatures", texts)})),
      field("metaData",
            struct_({field("id", text), field("name", text), field("description", text),
                     field("format", struct_({field("provider", text), field("options", map)})),
                     field("schemaString", text), field("partitionColumns", texts),
                     field("createdTime", number), field("configuration", map)})),
      field("txn", struct_({field("appId", text), field("version", number),
                            field("lastUpdated", number)})),
      field("domainMetadata",
            struct_({field("domain", text), field("configuration", text), field("removed", flag)})),
      field("add", file_with({field("partitionValues", map), field("size", number),
                              field("modificationTime", number), field("stats", text),
                              field("tags", map)})),
      field("remove", file_with({field("deletionTimestamp", number)})),
  });
}

Status AppendMember(const Json& object, const arrow::Field& field, arrow::ArrayBuilder* builder);

Status AppendJson(const Json& value, const arrow::DataType& type, arrow::ArrayBuilder* builder) {
  if (value.is_null()) return builder->AppendNull();
  switch (type.id()) {
    case arrow::Type::STRING:
      return static_cast<arrow::StringBuilder*>(builder)->Append(
          value.get_ref<const std::string&>());
    case arrow::Type::BOOL:
      return static_cast<arrow::BooleanBuilder*>(builder)->Append(value.get<bool>());
    case arrow::Type::INT32:
      return static_cast<arrow::Int32Builder*>(builder)->Append(value.get<int32_t>());
    case arrow::Type::INT64:
      return static_cast<arrow::Int64Builder*>(builder)->Append(value.get<int64_t>());
    case arrow::Type::LIST: {
      auto* list = static_cast<arrow::ListBuilder*>(builder);
      RETURN_IF_ERROR(list->Append());
      for (const Json& item : value)
        RETURN_IF_ERROR(AppendJson(item, *arrow::utf8(), list->value_builder()));
      return Status::OK();
    }
    case arrow::Type::MAP: {
      auto* map = static_cast<arrow::MapBuilder*>(builder);
      RETURN_IF_ERROR(map->Append());
      for (const auto& [key, item] : value.items()) {
        RETURN_IF_ERROR(AppendJson(key, *arrow::utf8(), map->key_builder()));
        RETURN_IF_ERROR(AppendJson(item, *arrow::utf8(), map->item_builder()));
      }
      return Status::OK();
    }
    default:
      RETURN_IF_ERROR(static_cast<arrow::StructBuilder*>(builder)->Append());
      for (int i = 0; i < type.num_fields(); ++i)
        RETURN_IF_ERROR(AppendMember(value, *type.field(i), builder->child(i)));
      return Status::OK();
  }
}

Status AppendMember(const Json& object, const arrow::Field& field, arrow::ArrayBuilder* builder) {
  const Json* member = Member(object, field.name());
  return member != nullptr ? AppendJson(*member, *field.type(), builder) : builder->AppendNull();
}

// Makes the actions one at a time, as all of them together would be large.
class CheckpointActions {
 public:
  CheckpointActions(const TableState& state, int64_t expiry) : state_(state) {
    head_ = {{{"protocol", state.definition->protocol.ToJson()}},
             {{"metaData", state.definition->metadata.ToJson()}}};
    for (const auto& [key, record] : state.records) head_.push_back(record);
    // A file is there once: as it is now, or else as it was last removed.
    std::unordered_set<std::string> seen;
    for (const LiveFile& file : state.files) seen.insert(IdentityOf(file));
    tombstones_ = state.tombstones;
    std::ranges::sort(tombstones_, std::greater(),
                      [](const LiveFile& own) { return own.action->time; });
    std::erase_if(tombstones_, [&](const LiveFile& file) {
      return file.action->time < expiry || !seen.insert(IdentityOf(file)).second;
    });
  }

  size_t size() const { return head_.size() + state_.files.size() + tombstones_.size(); }

  Json At(size_t row) const {
    if (row < head_.size()) return head_[row];
    row -= head_.size();
    if (row < state_.files.size()) return state_.files[row].action->ToAdd(false);
    const FileAction& gone = *tombstones_[row - state_.files.size()].action;
    return gone.ToRemove(gone.time, false);
  }

 private:
  static std::string IdentityOf(const LiveFile& file) {
    const std::optional<DeletionVector>& vector = file.action->deletion_vector;
    if (!vector) return file.path;
    return Concat(file.path, '\0', vector->path_or_inline, '@', vector->offset.value_or(0));
  }

  const TableState& state_;
  std::vector<Json> head_;
  std::vector<LiveFile> tombstones_;
};

Status EncodeActions(const CheckpointActions& actions, arrow::io::OutputStream* out) {
  constexpr size_t kRowsAtOnce = 4096;
  const auto schema = CheckpointSchema();
  ASSIGN_OR_RETURN(const auto builder,
                   arrow::RecordBatchBuilder::Make(schema, arrow::default_memory_pool()));
  size_t row = 0;
  const auto next = [&]() -> Result<std::shared_ptr<arrow::RecordBatch>> {
    CheckCancelled();
    if (row == actions.size()) return nullptr;
    for (const size_t end = std::min(row + kRowsAtOnce, actions.size()); row < end; ++row) {
      const Json action = actions.At(row);
      for (int i = 0; i < schema->num_fields(); ++i)
        RETURN_IF_ERROR(AppendMember(action, *schema->field(i), builder->GetField(i)));
    }
    return builder->Flush();
  };
  ASSIGN_OR_RETURN(const auto rows, arrow::RecordBatchReader::MakeFromIterator(
                                        arrow::MakeFunctionIterator(next), schema));
  OptionReader defaults({});
  return ParquetEncoder(&defaults)(rows.get(), out);
}

}  // namespace

Status ReadCheckpoint(const Location& table, const std::vector<arrow::fs::FileInfo>& files,
                      const ActionVisitor& visit) {
  std::vector<std::pair<std::string, int64_t>> sidecars;
  for (const arrow::fs::FileInfo& file : files) {
    RETURN_IF_ERROR(ReadActions(table, file.path(), file.size(), [&](const Json& action) {
      const Json* sidecar = Member(action, "sidecar");
      if (sidecar == nullptr) return visit(action);
      const std::string path = PathOfUri("", sidecar->at("path").get<std::string>());
      sidecars.emplace_back(table.LogPath("_sidecars" + path.substr(path.rfind('/'))),
                            sidecar->at("sizeInBytes").get<int64_t>());
    }));
  }
  for (const auto& [path, size] : sidecars) RETURN_IF_ERROR(ReadActions(table, path, size, visit));
  return Status::OK();
}

// One takes time and space in proportion to the table's files, so a large table has them less
// often.
bool IsCheckpointDue(const TableState& state, int64_t version) {
  constexpr size_t kManyFiles = 1000;
  const Metadata& metadata = state.definition->metadata;
  // Such a table wants statistics in a form that we do not write.
  if (metadata.IsEnabled("delta.checkpoint.writeStatsAsStruct") ||
      metadata.Property("delta.checkpoint.writeStatsAsJson") == "false")
    return false;
  int64_t interval = state.files.size() + state.tombstones.size() < kManyFiles ? 10 : 100;
  const std::string given = metadata.Property("delta.checkpointInterval");
  std::from_chars(given.data(), given.data() + given.size(), interval);
  return version > 0 && version % std::max<int64_t>(interval, 1) == 0;
}

Status WriteCheckpoint(const Location& table, const TableState& state) {
  ASSIGN_OR_RETURN(const int64_t retention, TombstoneRetention(state.definition->metadata));
  const CheckpointActions actions(state, NowInMillis() - retention);
  const std::string path = table.CheckpointPath(state.version);
  ASSIGN_OR_RETURN(
      const bool is_made,
      CreateFile(path, table.access, std::bind_front(EncodeActions, std::cref(actions))));
  if (!is_made) return Status::OK();
  const std::string hint_path = table.LogPath("_last_checkpoint");
  const std::string hint = Json{{"version", state.version}, {"size", actions.size()}}.dump();
  Status status = ReplaceFile(hint_path, table.access,
                              [&](arrow::io::OutputStream* out) { return out->Write(hint); });
  if (!IsGone(table, state)) return status;
  // It would bring a dropped table back, or pass for the state of the next table of that name.
  status = RemoveFile(path, table.access) & RemoveFile(hint_path, table.access);
  RemoveEmptyFolder(table.LogPath(), table.access);
  RemoveEmptyFolder(table.root, table.access);
  return status;
}

Result<int64_t> TombstoneRetention(const Metadata& metadata) {
  constexpr int64_t kWeek = 604'800'000;
  return metadata.Duration("delta.deletedFileRetentionDuration", kWeek);
}

}  // namespace bowstring::delta
