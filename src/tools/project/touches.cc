#include "tools/project/touches.h"

#include <set>

#include <fnmatch.h>

#include "runtime/cancellation.h"

namespace bowstring {
namespace {

// The keys of the files that COPY writes.
using WrittenFiles = std::set<std::string_view>;

std::vector<std::string_view> FilesReadThrough(const std::string& key,
                                               const WrittenFiles& written) {
  std::vector<std::string_view> found;
  // The path may lead into a folder of partitions.
  for (size_t end = key.find('/'); end != std::string::npos; end = key.find('/', end + 1)) {
    if (const auto folder = written.find(std::string_view(key).substr(0, end));
        folder != written.end())
      found.push_back(*folder);
  }
  const std::string start = key.substr(0, key.find_first_of("*?["));
  const size_t any_depth = key.find("**/");
  const std::string pattern =
      any_depth == std::string::npos ? key : std::string(key).erase(any_depth + 1, 2);
  const int flags = FNM_LEADING_DIR | (any_depth == std::string::npos ? FNM_PATHNAME : 0);
  for (auto file = written.lower_bound(start); file != written.end() && file->starts_with(start);
       ++file) {
    // Each view is of a whole string, and the first character is the kind.
    if (*file == key || fnmatch(pattern.c_str() + 1, file->data() + 1, flags) == 0)
      found.push_back(*file);
  }
  return found;
}

bool Creates(const Mention& mention) {
  using enum Mention::Action;
  return mention.action == kCreate || mention.action == kReplace ||
         mention.action == kCreateIfMissing;
}

// Takes in one more of the input's mentions of the name.
void Accumulate(const Mention& mention, Touch* touch) {
  using Action = Mention::Action;
  using enum Touch::Role;
  Touch::Role& role = touch->role;
  if (mention.action == Action::kDrop || mention.action == Action::kDropIfExists) {
    role = touch->needs ? kDrop : kClear;
    touch->provides = false;
  } else if (Creates(mention)) {
    touch->provides = !touch->needs;
    // Any number of files may make sure of a schema, in any order.
    if (mention.action == Action::kCreateIfMissing && mention.kind == Mention::Kind::kSchema)
      return;
    const bool is_first = mention.action == Action::kCreate && &mention == touch->mention;
    role = touch->needs ? kChange : (is_first ? kCreate : kReplace);
  } else if (mention.action == Action::kAppend && role == kRead) {
    role = kAppend;
  } else if (mention.action == Action::kChange && (role == kRead || role == kAppend)) {
    role = kChange;
  }
}

class TouchFinder {
 public:
  // Only a name that some file does more than read can decide anything.
  explicit TouchFinder(std::span<const OrderInput> inputs) {
    for (const OrderInput& input : inputs) {
      for (const Footprint* file : input.parts) {
        for (const Mention& mention : file->mentions) {
          if (mention.action == Mention::Action::kRead) continue;
          places_.try_emplace(mention.key, places_.size());
          if (mention.kind == Mention::Kind::kFile) written_.insert(mention.key);
        }
      }
    }
    names.resize(places_.size());
  }

  // `blank` has the input and its position.
  void Add(const Footprint& file, const Touch& blank) {
    for (const Mention& mention : file.mentions) {
      if (mention.kind == Mention::Kind::kFile && mention.action == Mention::Action::kRead) {
        for (const std::string_view key : FilesReadBy(mention, blank))
          Add(places_.at(key), file, mention, blank);
      } else if (const auto place = places_.find(mention.key); place != places_.end()) {
        if (mention.kind == Mention::Kind::kFile) written_so_far_.insert(mention.key);
        Add(place->second, file, mention, blank);
      }
    }
  }

  std::vector<TouchedName> names;

 private:
  // One match is enough for a glob to work, so an input that has its place waits for no further
  // one.
  std::vector<std::string_view> FilesReadBy(const Mention& read, const Touch& blank) const {
    std::vector<std::string_view> found;
    if (!blank.is_loose()) found = FilesReadThrough(read.key, written_so_far_);
    return found.empty() ? FilesReadThrough(read.key, written_) : found;
  }

  void Add(size_t name, const Footprint& file, const Mention& mention, const Touch& blank) {
    std::vector<Touch>& touches = names[name].touches;
    if (touches.empty() || touches.back().input != blank.input) {
      Touch& touch = touches.emplace_back(blank);
      touch.mention = &mention;
      touch.file = &file;
      touch.needs = !Creates(mention) && mention.action != Mention::Action::kDropIfExists;
    }
    Accumulate(mention, &touches.back());
    if (mention.within) names[places_.at(file.mentions[*mention.within].key)].body.push_back(name);
  }

  std::unordered_map<std::string_view, size_t> places_;
  WrittenFiles written_;
  WrittenFiles written_so_far_;
};

}  // namespace

std::vector<TouchedName> FindTouches(std::span<const OrderInput> inputs) {
  TouchFinder finder(inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    CheckCancelled();
    const OrderInput& input = inputs[i];
    const bool has_place = input.is_named || (!input.parts.empty() && input.parts[0]->is_numbered);
    const Touch blank{i, {input.group, has_place ? i : Touch::kAnywhere}};
    for (const Footprint* file : input.parts) finder.Add(*file, blank);
  }
  return std::move(finder.names);
}

}  // namespace bowstring
