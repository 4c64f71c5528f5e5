#include "lake/iceberg/avro_file.h"

#include "lake/iceberg/decompress.h"
#include "lake/iceberg/malformed.h"

namespace bowstring::iceberg {

Result<std::unique_ptr<const AvroFile>> AvroFile::Parse(std::string_view bytes) {
  constexpr std::string_view kMagic = "Obj\x01";
  constexpr int64_t kMarkerSize = 16;
  if (!bytes.starts_with(kMagic)) return Status::Invalid("it is not an Avro file");
  auto file = std::make_unique<AvroFile>();
  AvroDecoder decoder(bytes.substr(kMagic.size()));
  while (int64_t count = decoder.ReadItemCount()) {
    while (count-- > 0) {
      const std::string key(decoder.ReadBytes());
      file->properties_[key] = decoder.ReadBytes();
    }
  }
  const std::string_view marker = decoder.ReadFixed(kMarkerSize);
  file->type_ = ParseAvroSchema(file->Property("avro.schema").value_or(""));
  const std::string codec = file->Property("avro.codec").value_or("null");
  while (decoder.remaining() > 0) {
    const int64_t count = decoder.ReadLong();
    const std::string_view block = decoder.ReadBytes();
    if (decoder.ReadFixed(kMarkerSize) != marker)
      return Status::Invalid("an Avro block does not end with the file's marker");
    const size_t before = file->data_.size();
    RETURN_IF_ERROR(DecompressAvroBlock(codec, block, &file->data_));
    if (count < 0 || std::cmp_greater(count, file->data_.size() - before))
      return Status::Invalid("an Avro block is too short for its records");
    file->record_count_ += count;
  }
  file->data_.shrink_to_fit();
  return std::unique_ptr<const AvroFile>(std::move(file));
}

std::optional<std::string> AvroFile::Property(const std::string& key) const {
  const auto found = properties_.find(key);
  return found != properties_.end() ? std::optional(found->second) : std::nullopt;
}

void AvroFile::ForEachRecord(const std::function<void(const AvroRecord&)>& visit) const {
  AvroDecoder decoder(data_);
  for (size_t i = 0; i < record_count_; ++i) visit(AvroRecord(decoder.Read(*type_)));
  if (decoder.remaining() > 0) throw Malformed("its Avro blocks hold more than their records");
}

size_t AvroFile::bytes() const {
  size_t total = data_.size() + (type_->type_count * sizeof(AvroType));
  for (const auto& [key, value] : properties_) total += key.size() + value.size();
  return total;
}

}  // namespace bowstring::iceberg
