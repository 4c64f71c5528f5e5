#include "tables/partition_folder.h"

#include <map>
#include <set>

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/hive.h"
#include "functions/cast.h"
#include "io/data_files.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

namespace fs = std::filesystem;

// Empty for a folder that names no partition.
std::vector<std::string> KeysOfPath(const fs::path& file) {
  std::vector<std::string> keys;
  for (const fs::path& folder : file.parent_path())
    keys.push_back(ParsePartitionFolder(folder.native()).value_or(PartitionName()).key);
  return keys;
}

// The text of the value that `text` stands for in `type`, unless a cast would round it.
std::optional<std::string> ExactValueText(const std::string& text, const LogicalType& type) {
  const Result<Value> value = CastValue(Value::String(text), type, {});
  if (!value.ok()) return std::nullopt;
  LogicalType finer = type;
  if (IsExactNumber(type)) finer = LogicalType::Double();
  if (type.id() == TypeId::kDate || IsTimestamp(type))
    finer = LogicalType::Timestamp(TimeUnit::NANO, "UTC");
  if (type.id() == TypeId::kTime) finer = LogicalType::Time(TimeUnit::NANO);
  const auto finely = [&](const std::string& spelling) {
    return CastValue(Value::String(spelling), finer, {}).Map(ValueText).ValueOr("");
  };
  const std::string own = ValueText(*value);
  return finely(own) == finely(text) ? std::optional(own) : std::nullopt;
}

// The same for all spellings of one value, such as 1 and 01, or true and True.
std::string PartitionIdentity(const fs::path& folder, const LogicalType& type) {
  const std::optional<std::string> spelling =
      ParsePartitionFolder(folder.native()).value_or(PartitionName()).spelling;
  const bool is_text = IsTextOrBlob(type) || IsTextual(type);
  if (!spelling || (!is_text && EqualsIgnoreCase(*spelling, "null"))) return "-";
  const std::string text = UnescapePartitionText(*spelling);
  const std::string value = is_text ? text : ExactValueText(text, type).value_or(text);
  return Concat(value.size(), ":", value);
}

// Finds the folder that a partition has already, however it is spelt.
class PartitionIndex {
 public:
  explicit PartitionIndex(std::vector<LogicalType> key_types) : types_(std::move(key_types)) {}

  // The first spelling that is added of each value stays its folder.
  fs::path Add(const fs::path& partition) {
    const auto [known, is_new] = resolved_.try_emplace(partition);
    if (!is_new) return known->second;
    std::string identity;
    fs::path first;
    auto type = types_.begin();
    for (const fs::path& folder : partition) {
      identity += PartitionIdentity(folder, *type++);
      first = folders_.try_emplace(identity, first / folder).first->second;
    }
    return known->second = first;
  }

 private:
  std::vector<LogicalType> types_;
  std::map<std::string, fs::path> folders_;
  std::map<fs::path, fs::path> resolved_;
};

}  // namespace

Result<PartitionFolderState> PartitionFolderState::Read(Target target) {
  ASSIGN_OR_RETURN(std::vector<FolderFile> files, ListFolderFiles(target.path, target.access));
  PartitionFolderState state(std::move(target));
  for (FolderFile& file : files) RETURN_IF_ERROR(state.Add(std::move(file)));
  return state;
}

ExistingFile PartitionFolderState::Existing(const FolderFile& file) const {
  return {file, target_.format, target_.write_options, target_.access};
}

Status PartitionFolderState::Add(FolderFile file) {
  const std::string name = file.path.filename();
  const auto foreign = [&](const std::string& why) {
    return ForeignFile(target_.path, file.path, why);
  };
  if (std::ranges::count(file.path, "_delta_log") > 0) return foreign("is of a Delta Lake table");
  if (name.starts_with('.') && name.ends_with(".crc")) checksums_.push_back(file.path);
  if (std::ranges::any_of(file.path, IsHiddenName)) return Status::OK();
  if (!file.info.IsFile()) return foreign("is neither a file nor a folder of its own");
  const FileRole role = RoleOf(file.info, target_.format);
  if (role == FileRole::kOther) return Status::OK();
  const std::optional<FileFormat> format = DataFormatOfName(name);
  // Hive's files have no extension, but a number.
  if (role == FileRole::kUnclear ||
      (!format && name.find_first_of("0123456789") == std::string::npos))
    return foreign("may or may not be data");
  if (format && FamilyName(*format) != FamilyName(target_.format))
    return foreign(Concat("is not ", FamilyName(target_.format), ", as the new files would be"));
  if (!file.path.has_parent_path() && IsOwnDataFile(name)) {
    ASSIGN_OR_RETURN(const bool has_rows, HasRows(Existing(file)));
    if (!has_rows) placeholders_.push_back(file.path);
    if (!has_rows) return Status::OK();
  }
  if (!std::ranges::equal(KeysOfPath(file.path), target_.keys, EqualsIgnoreCase))
    return foreign(Concat("is not partitioned by (", JoinTexts(target_.keys), ")"));
  data_.push_back(std::move(file));
  return Status::OK();
}

// The newest file stands for all, so that appending does not get slower with their number.
Result<std::shared_ptr<arrow::Schema>> PartitionFolderState::StoredSchema(
    std::shared_ptr<arrow::Schema> rows) const {
  const auto newest = std::ranges::max_element(data_, {}, [](const FolderFile& file) {
    return std::pair(file.info.size() != 0, file.info.mtime());
  });
  if (newest == data_.end() || newest->info.size() == 0) return rows;
  return FitColumns(*rows, KeysOfPath(newest->path), Existing(*newest));
}

Result<FolderChange> PartitionFolderState::Plan(const std::vector<fs::path>& staged,
                                                const arrow::Schema& stored, bool replaces) const {
  FolderChange change;
  // Without rows there is only a placeholder, and the folder needs no second one.
  if (!staged.at(0).has_parent_path()) {
    if (data_.empty() && placeholders_.empty()) change.added = {{staged[0], {}}};
    return change;
  }
  const ArrowWriter columns(arrow::schema(stored.fields()));
  PartitionIndex index(Map(target_.keys, [&](const std::string& key) {
    const auto is_key = [&](const auto& field) { return EqualsIgnoreCase(field->name(), key); };
    return columns.types()[std::ranges::find_if(stored.fields(), is_key) - stored.fields().begin()];
  }));
  for (const FolderFile& file : data_) index.Add(file.path.parent_path());
  std::set<fs::path> touched;
  for (const fs::path& file : staged)
    change.added.push_back({file, *touched.insert(index.Add(file.parent_path())).first});
  change.removed = placeholders_;
  for (const FolderFile& file : data_) {
    if (!replaces || !touched.contains(index.Add(file.path.parent_path()))) continue;
    change.removed.push_back(file.path);
    fs::path checksum = file.path.parent_path() / ("." + file.path.filename().native() + ".crc");
    if (std::ranges::binary_search(checksums_, checksum))
      change.removed.push_back(std::move(checksum));
  }
  return change;
}

}  // namespace bowstring
