#include "formats/excel/shared_strings.h"

#include "formats/file_limits.h"

namespace bowstring {

Status AppendCellText(std::string_view piece, std::string* text) {
  if (text->append(piece).size() <= kLongestSheetCell) return Status::OK();
  return Error(ErrorCode::kLimitExceeded, "a cell is longer than ", kLongestSheetCell >> 20, " MiB")
      .ToStatus();
}

SharedStrings::SharedStrings(const Sheet& sheet, const TaskContext& query)
    : sheet_(sheet), query_(query), memory_(query.budget(), "scan") {}

Status SharedStrings::Start(const XmlElement& element) {
  is_in_run_ = element.name() == "t";
  return Status::OK();
}

Status SharedStrings::Text(std::string_view piece) {
  return is_in_run_ ? AppendCellText(piece, &run_) : Status::OK();
}

Status SharedStrings::End(std::string_view name) {
  is_in_run_ = false;
  if (name == "si") return Add(std::exchange(text_, {}));
  UnescapeWorkbookText(&run_);
  return AppendCellText(std::exchange(run_, {}), &text_);
}

Status SharedStrings::Add(const std::string& text) {
  ++count_;
  if (spilled_texts_ == nullptr) {
    in_memory_.push_back(heap_.Add(text));
  } else {
    new_extents_.push_back({spilled_bytes_, text.size()});
    new_texts_ += text;
    spilled_bytes_ += text.size();
  }
  return Status::OK();
}

Status SharedStrings::Open() {
  ASSIGN_OR_RETURN(archive_, ZipArchive::Open(sheet_.file));
  ASSIGN_OR_RETURN(const bool exists, archive_->OpenPart(sheet_.strings_part));
  if (!exists) return Status::Invalid("its shared strings are missing");
  xml_.emplace(archive_.get(), static_cast<XmlHandler*>(this));
  return Status::OK();
}

Status SharedStrings::ParseBlock() {
  // The operators above the scan need most of the memory.
  const bool is_full = 4 * static_cast<int64_t>(memory_.held()) > query_.budget()->available();
  if (spilled_texts_ == nullptr && (is_full || query_.options().force_spilling)) {
    ASSIGN_OR_RETURN(spilled_extents_, SpillFile::Create(query_.options().temp_directory));
    ASSIGN_OR_RETURN(spilled_texts_, SpillFile::Create(query_.options().temp_directory));
  }
  RETURN_IF_ERROR(xml_->ParseBlock());
  if (spilled_texts_ != nullptr) {
    const std::vector<Extent> extents = std::exchange(new_extents_, {});
    RETURN_IF_ERROR(spilled_texts_->Append(std::exchange(new_texts_, {})));
    RETURN_IF_ERROR(spilled_extents_->Append(
        {reinterpret_cast<const char*>(extents.data()), extents.size() * sizeof(Extent)}));
  }
  return memory_.GrowTo(archive_->buffer_size() + heap_.bytes() +
                        (in_memory_.size() * sizeof(StringRef)));
}

Result<std::string> SharedStrings::At(size_t index) {
  if (!xml_) RETURN_IF_ERROR(Open());
  while (index >= count_ && !xml_->has_ended()) RETURN_IF_ERROR(ParseBlock());
  if (index >= count_)
    return Status::Invalid("a cell refers to shared string ", index, ", but there are ", count_);
  if (index < in_memory_.size()) return std::string(in_memory_[index].view());
  Extent extent{};
  RETURN_IF_ERROR(spilled_extents_->Read((index - in_memory_.size()) * sizeof(Extent),
                                         {reinterpret_cast<char*>(&extent), sizeof(Extent)}));
  std::string text(extent.size, '\0');
  RETURN_IF_ERROR(spilled_texts_->Read(extent.offset, text));
  return text;
}

Status SharedStrings::Finish() {
  return xml_ && !xml_->has_ended() ? archive_->SkipRest() : Status::OK();
}

}  // namespace bowstring
