#include "slt/slt_file.h"

#include <fstream>

namespace bowstring {

std::vector<SltRecord> ReadSlt(const std::filesystem::path& path) {
  enum class Part : uint8_t { kBetween, kSql, kResult };
  std::vector<SltRecord> records;
  std::ifstream file(path);
  Part part = Part::kBetween;
  int number = 0;
  for (std::string line; ++number, std::getline(file, line);) {
    if (line.empty()) {
      part = Part::kBetween;
    } else if (part == Part::kResult) {
      records.back().expected.push_back(line);
    } else if (part == Part::kSql) {
      if (line == "----")
        part = Part::kResult;
      else
        records.back().sql += line + "\n";
    } else if (!line.starts_with('#')) {
      records.push_back({number, line});
      part = Part::kSql;
    }
  }
  return records;
}

}  // namespace bowstring
