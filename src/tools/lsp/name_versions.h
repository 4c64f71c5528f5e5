// A hash for each name of all that a statement can learn through it, at one point of a project.
//
// A statement whose names have the versions that they had in the last pass need not be bound again.
// Names are told by their last part in any case, and any word of a statement counts as one. So a
// statement may be bound without need, but never left out wrongly.
//
// A view shows only its columns until something that it mentions changes. It is then planned anew
// where it is used, as a macro always is. From then on its version also covers its text, and the
// versions of what that mentions.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace bowstring::lsp {

using NameId = uint32_t;
using Version = uint64_t;

Version Mixed(Version a, Version b);
Version HashOfText(std::string_view text);

class NameVersions {
 public:
  // Settings, variables, schemas and attached folders.
  static constexpr NameId kSession = 0;
  // Data files, whether they are on the disk or are written by COPY.
  static constexpr NameId kFiles = 1;
  // What a suggestion for a misspelt name is chosen from.
  static constexpr NameId kAllTables = 2;
  static constexpr NameId kAllDefinitions = 3;
  static constexpr NameId kFirstWord = 4;

  // That of a view, a macro or a prepared statement. `mentions` must last until the next pass.
  struct Body {
    Version text;
    std::span<const NameId> mentions;
  };

  // It is the same in every pass.
  NameId IdOf(std::string_view name);

  // `files` differs from that of the last pass if data files may have changed.
  void StartPass(Version files);

  // One hash of all their versions.
  Version Observe(std::span<const NameId> names);
  bool HasChanged(NameId name) const { return entries_[name].version != 0; }

  void Change(NameId name, Version change);
  // After Change. It `is_planned` if that covered all that the body has to show for now.
  void AddBody(NameId name, Body body, bool is_planned);

 private:
  struct Entry {
    Version version = 0;
    std::vector<Body> bodies;
    // Whether `version` has yet to take in the bodies.
    bool is_stale = false;
    // The names whose bodies mention this one, and that are not stale.
    std::vector<NameId> readers;
  };

  void Refresh(std::span<const NameId> names);

  std::unordered_map<std::string, NameId> ids_;
  std::vector<Entry> entries_{kFirstWord};
};

}  // namespace bowstring::lsp
