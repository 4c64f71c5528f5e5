#include "tools/lsp/name_versions.h"

#include <array>
#include <utility>

#include "common/identifier.h"

namespace bowstring::lsp {

Version HashOfText(std::string_view text) { return std::hash<std::string_view>()(text); }

Version Mixed(Version a, Version b) {
  const std::array both = {a, b};
  return HashOfText({reinterpret_cast<const char*>(both.data()), sizeof both});
}

NameId NameVersions::IdOf(std::string_view name) {
  const auto [found, is_new] = ids_.try_emplace(FoldCase(name), entries_.size());
  if (is_new) entries_.emplace_back();
  return found->second;
}

void NameVersions::StartPass(Version files) {
  for (Entry& entry : entries_) {
    entry.version = 0;
    entry.is_stale = false;
    entry.bodies.clear();
    entry.readers.clear();
  }
  entries_[kFiles].version = files;
}

Version NameVersions::Observe(std::span<const NameId> names) {
  Refresh(names);
  Version all = 0;
  for (const NameId name : names) {
    if (HasChanged(name)) all = Mixed(all + name, entries_[name].version);
  }
  return all;
}

// Bodies can mention each other in a cycle, so all that are reached take in one hash of them all.
void NameVersions::Refresh(std::span<const NameId> names) {
  std::vector<NameId> reached;
  const auto reach = [&](NameId name) {
    if (std::exchange(entries_[name].is_stale, false)) reached.push_back(name);
  };
  for (const NameId name : names) reach(name);
  Version all = 0;
  for (size_t done = 0; done < reached.size();) {
    const NameId name = reached[done++];
    for (const Body& body : entries_[name].bodies) {
      all = Mixed(all, body.text);
      for (const NameId mention : body.mentions) {
        reach(mention);
        all = Mixed(all, entries_[mention].version);
        entries_[mention].readers.push_back(name);
      }
    }
  }
  for (const NameId name : reached) entries_[name].version = Mixed(entries_[name].version, all);
}

void NameVersions::Change(NameId name, Version change) {
  entries_[name].version = Mixed(entries_[name].version, change);
  if (entries_[name].readers.empty()) return;
  for (std::vector pending = {name}; !pending.empty();) {
    const std::vector<NameId> readers = std::exchange(entries_[pending.back()].readers, {});
    pending.pop_back();
    for (const NameId reader : readers) {
      if (!std::exchange(entries_[reader].is_stale, true)) pending.push_back(reader);
    }
  }
}

void NameVersions::AddBody(NameId name, Body body, bool is_planned) {
  entries_[name].bodies.push_back(body);
  entries_[name].is_stale |= !is_planned;
  if (!is_planned) return;
  for (const NameId mention : body.mentions) {
    if (mention != name) entries_[mention].readers.push_back(name);
  }
}

}  // namespace bowstring::lsp
