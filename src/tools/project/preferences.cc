#include "tools/project/preferences.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

namespace bowstring {
namespace {

using Role = Touch::Role;

bool Removes(const Touch& touch) { return touch.role == Role::kDrop || touch.role == Role::kClear; }

// `life` starts with the provider, and may go on after the name is gone again.
void PlaceInLife(std::span<const Touch> life, const std::vector<Touch*>& waiting) {
  const Touch::Position created = life[0].position;
  Touch::Position filled = created, last = created;
  for (const Touch& touch : life) {
    if (touch.position != created && (touch.provides || Removes(touch))) break;
    if (touch.is_change()) filled = touch.position;
    last = touch.position;
  }
  for (Touch* touch : waiting)
    touch->position = touch->is_change() ? created : (touch->role == Role::kRead ? filled : last);
}

// The order of such neighbours makes no difference to the name.
bool Commute(const Touch& a, const Touch& b) {
  return a.role == b.role &&
         (a.role == Role::kRead || a.role == Role::kAppend || a.role == Role::kClear);
}

void PreferSequence(const std::vector<Touch>& touches, Precedence* graph) {
  // Files that each make and use a table of one name have nothing to do with each other.
  if (std::ranges::all_of(touches, [](auto& touch) { return touch.is_loose() && !touch.needs; }))
    return;
  std::optional<size_t> before;
  for (size_t begin = 0, end = 0; begin < touches.size(); begin = end) {
    for (++end; end < touches.size() && Commute(touches[begin], touches[end]);) ++end;
    const size_t after = graph->AddJunction();
    for (size_t i = begin; i < end; ++i) {
      if (before) graph->Prefer(*before, touches[i].input);
      graph->Prefer(touches[i].input, after);
    }
    before = after;
  }
}

// A file that reads a view reads its tables too. Listing them for each reader could take quadratic
// time, so each name has two junctions, which are linked as the views are: `filled` comes after the
// changes and before the reads, and `unused` after the reads and before the drops.
class ViewLinks {
 public:
  ViewLinks(const std::vector<TouchedName>& names, size_t group, Precedence* graph)
      : names_(names), position_(group, Touch::kAnywhere), graph_(graph) {}

  void AddReader(size_t input, size_t view) {
    const Junctions own = JunctionsOf(view);
    graph_->Prefer(own.filled, input);
    graph_->Prefer(input, own.unused);
    while (!unlinked_.empty()) {
      const size_t name = unlinked_.back();
      unlinked_.pop_back();
      Link(name);
    }
  }

 private:
  struct Junctions {
    size_t filled;
    size_t unused;
  };

  Junctions JunctionsOf(size_t name) {
    const auto [found, is_new] = junctions_.try_emplace(name);
    if (!is_new) return found->second;
    unlinked_.push_back(name);
    return found->second = {graph_->AddJunction(), graph_->AddJunction()};
  }

  void Link(size_t name) {
    const Junctions own = JunctionsOf(name);
    for (const Touch& touch :
         std::ranges::equal_range(names_[name].touches, position_, {}, &Touch::position)) {
      if (touch.is_change()) graph_->Prefer(touch.input, own.filled);
      if (touch.role == Role::kDrop) graph_->Prefer(own.unused, touch.input);
    }
    for (const size_t used : names_[name].body) {
      const Junctions inner = JunctionsOf(used);
      graph_->Prefer(inner.filled, own.filled);
      graph_->Prefer(own.unused, inner.unused);
    }
  }

  const std::vector<TouchedName>& names_;
  Touch::Position position_;
  Precedence* graph_;
  std::unordered_map<size_t, Junctions> junctions_;
  std::vector<size_t> unlinked_;
};

}  // namespace

void SortTouches(std::vector<Touch>* touches) {
  std::ranges::sort(*touches, {}, [](const Touch& touch) {
    return std::tuple(touch.position, touch.is_change() ? Role::kChange : touch.role, touch.input);
  });
}

void MoveBehindProviders(std::vector<Touch>* touches) {
  std::vector<Touch*> waiting;
  bool exists = false;
  for (auto touch = touches->begin(); touch != touches->end(); ++touch) {
    if (touch->provides && !waiting.empty()) {
      PlaceInLife({touch, touches->end()}, waiting);
      waiting.clear();
    }
    if (touch->needs && !exists) waiting.push_back(&*touch);
    exists = touch->provides || (exists && !Removes(*touch));
  }
  SortTouches(touches);
}

void AddPreferences(const std::vector<TouchedName>& names, Precedence* graph) {
  std::map<size_t, ViewLinks> by_group;
  for (size_t name = 0; name < names.size(); ++name) {
    PreferSequence(names[name].touches, graph);
    for (const Touch& touch : names[name].touches) {
      if (names[name].body.empty() || !touch.is_loose() || !touch.needs) continue;
      const size_t group = touch.position.first;
      by_group.try_emplace(group, names, group, graph).first->second.AddReader(touch.input, name);
    }
  }
}

}  // namespace bowstring
