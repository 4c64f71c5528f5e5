// What one file creates, changes and uses. It is found from the tokens alone, so it is cheap, needs
// no other file, and works for SQL that does not parse.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/identifier.h"
#include "tools/source_file.h"

namespace bowstring {

struct Mention {
  // A view is a kTable, and a catalog is a kSchema.
  enum class Kind : uint8_t { kTable, kMacro, kType, kSchema, kFile, kVariable, kPrepared };
  enum class Action : uint8_t {
    kRead,
    kAppend,  // INSERT and COPY FROM.
    kChange,  // ALTER, UPDATE and the like.
    kCreate,
    kReplace,
    kCreateIfMissing,
    kDrop,
    kDropIfExists,
  };

  Kind kind = Kind::kTable;
  Action action = Action::kRead;
  // For a file, one part: its path as it is written.
  Name name{};
  // The same for all spellings of one thing.
  std::string key{};
  // For a use in the body of a view or a macro: the place of that among the mentions.
  std::optional<size_t> within{};
  // For ALTER TABLE IF EXISTS, which does not fail without the name.
  bool is_optional = false;
};

// Its first character tells the kind.
std::string KeyOf(Mention::Kind kind, const Name& name);

struct Footprint {
  std::string path{};
  TextPtr text{};
  // In the order in which they take effect. Every call is listed, as any may be of a macro.
  std::vector<Mention> mentions{};
  // Its ATTACH statements, which bring in tables that no file creates.
  std::vector<Span> attachments{};
  // Whether the file is named like a migration.
  bool is_numbered = false;
  // Whether it does nothing but SET settings.
  bool is_settings = false;
};

Footprint FootprintOf(const SourceFile& file);

}  // namespace bowstring
