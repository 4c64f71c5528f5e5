// The table of a workbook's texts, to which cells refer by index.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "formats/excel/workbook.h"
#include "formats/excel/xml_reader.h"
#include "runtime/spill_file.h"
#include "runtime/task_context.h"
#include "vector/string_heap.h"

namespace bowstring {

// It is parsed only as far as it is asked for. Cells may refer to any text at any time, so all are
// kept: in memory while there is room, and the later ones in temporary files.
class SharedStrings : private XmlHandler {
 public:
  // Both outlive it.
  SharedStrings(const Sheet& sheet, const TaskContext& query);

  Result<std::string> At(size_t index);
  // Verifies the checksum of the part, if any text was asked for. No more can be afterwards.
  Status Finish();

 private:
  // Of a text in the file of spilled texts.
  struct Extent {
    size_t offset;
    size_t size;
  };

  Status Start(const XmlElement& element) override;
  Status End(std::string_view name) override;
  Status Text(std::string_view piece) override;

  Status Open();
  Status ParseBlock();
  Status Add(const std::string& text);

  const Sheet& sheet_;
  const TaskContext& query_;
  MemoryReservation memory_;
  std::unique_ptr<ZipArchive> archive_;
  std::optional<XmlReader> xml_;

  // The text that is being parsed. A rich text has a run for each font.
  std::string text_;
  std::string run_;
  bool is_in_run_ = false;

  size_t count_ = 0;
  StringHeap heap_;
  std::deque<StringRef> in_memory_;
  std::unique_ptr<SpillFile> spilled_texts_;
  std::unique_ptr<SpillFile> spilled_extents_;
  size_t spilled_bytes_ = 0;
  // What the current block adds to the two files.
  std::string new_texts_;
  std::vector<Extent> new_extents_;
};

// Adds a piece to the text of a cell, unless that makes it too long.
Status AppendCellText(std::string_view piece, std::string* text);

}  // namespace bowstring
