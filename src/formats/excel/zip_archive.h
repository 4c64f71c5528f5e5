// The parts of a workbook, which is a zip archive.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>

#include "io/input_file.h"

namespace bowstring {

// Reads one part at a time, from its start to its end. Failures do not name the file.
class ZipArchive {
 public:
  static Result<std::unique_ptr<ZipArchive>> Open(const InputFile& file);
  ZipArchive(const ZipArchive&) = delete;
  ZipArchive& operator=(const ZipArchive&) = delete;
  ~ZipArchive();

  // False if there is no such part. Case is ignored, as the Open Packaging Conventions ask.
  Result<bool> OpenPart(const std::string& name);
  // Gives 0 at the end of the part, once its checksum has been verified.
  Result<size_t> Read(std::span<char> out);
  // Reads to the end, for the checksum alone.
  Status SkipRest();

  const std::string& part() const { return part_; }
  size_t buffer_size() const;

 private:
  struct Stream;

  explicit ZipArchive(std::unique_ptr<Stream> stream);
  Status ListParts();
  Status CheckPart();
  Status Damaged() const;

  std::unique_ptr<Stream> stream_;
  void* zip_;
  // Where the directory describes each part.
  std::unordered_map<std::string, int64_t> entries_;
  std::string part_;
  // By the size that the archive states for the part.
  int64_t bytes_left_ = 0;
};

}  // namespace bowstring
