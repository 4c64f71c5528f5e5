#include "tools/lsp/unrelated_scripts.h"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>

#include "common/collections.h"

namespace bowstring::lsp {
namespace {

// The inputs that create one name, by their paths.
using Creators = std::map<std::string_view, size_t>;

size_t SharedFolderSize(std::string_view a, std::string_view b) {
  return a.substr(0, std::ranges::mismatch(a, b).in1 - a.begin()).rfind('/') + 1;
}

// In the order of paths, the nearest folder is that of a neighbour. The earlier one wins a tie.
size_t NearestCreator(const Creators& creators, std::string_view path) {
  const auto after = creators.upper_bound(path);
  if (after == creators.begin()) return after->second;
  const auto before = std::prev(after);
  const bool is_after = after != creators.end() && SharedFolderSize(after->first, path) >
                                                       SharedFolderSize(before->first, path);
  return (is_after ? after : before)->second;
}

// Numbered files, such as migrations, follow each other, and so are no rivals.
std::unordered_map<std::string_view, Creators> ContestedNames(std::span<const OrderInput> inputs) {
  std::unordered_map<std::string_view, Creators> names;
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (const Footprint* file : inputs[i].parts) {
      if (file->is_numbered) continue;
      for (const Mention* name : OwnNames(*file)) {
        if (name->kind != Mention::Kind::kSchema)
          names[name->key].emplace(inputs[i].parts[0]->path, i);
      }
    }
  }
  std::erase_if(names, [](const auto& name) { return name.second.size() < 2; });
  return names;
}

}  // namespace

std::vector<const Mention*> OwnNames(const Footprint& file) {
  using enum Mention::Action;
  std::vector<const Mention*> own;
  std::unordered_set<std::string_view> seen;
  for (const Mention& name : file.mentions) {
    if (name.action == kDropIfExists || !seen.insert(name.key).second) continue;
    const bool creates = name.action == kCreate || name.action == kReplace ||
                         (name.action == kCreateIfMissing && !file.is_numbered);
    if (creates && name.kind <= Mention::Kind::kSchema) own.push_back(&name);
  }
  return own;
}

FileOrder OrderScripts(const Session& session, std::vector<OrderInput> inputs) {
  const auto contested = ContestedNames(inputs);
  if (contested.empty()) return OrderFiles(session, inputs);
  // In these copies, each script's table has a key of its own.
  std::deque<Footprint> copies;
  // For each input, one more than the last rival whose table it needs.
  std::vector<size_t> turns(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (const Footprint*& file : inputs[i].parts) {
      Footprint& copy = copies.emplace_back(*file);
      file = &copy;
      for (Mention& name : copy.mentions) {
        const auto creators = contested.find(name.key);
        if (creators == contested.end()) continue;
        const size_t creator = NearestCreator(creators->second, inputs[i].parts[0]->path);
        name.key += Concat('\0', creator);
        if (!copy.is_numbered) turns[i] = std::max(turns[i], creator + 1);
      }
    }
  }
  // Of the inputs that could run next, the first one does. So a rival waits as long as it can.
  std::vector<size_t> places(inputs.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, {}, [&](size_t input) { return turns[input]; });
  FileOrder found = OrderFiles(session, Map(places, [&](size_t input) { return inputs[input]; }));
  for (size_t& input : found.order) input = places[input];
  return found;
}

}  // namespace bowstring::lsp
