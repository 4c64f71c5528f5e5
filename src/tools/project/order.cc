// Two kinds of edge decide the order. A file requires one that creates a name which it uses, and a
// cycle of these is an error. The rest, such as that a table is filled before it is read, are
// preferences, which give way where they contradict each other.
#include "tools/project/order.h"

#include <algorithm>
#include <array>
#include <queue>

#include "common/collections.h"
#include "common/text_position.h"
#include "io/paths.h"
#include "tools/project/existing_names.h"
#include "tools/project/preferences.h"

namespace bowstring {
namespace {

struct Requirement {
  const Touch* user;
  const Touch* provider;
};

// By the input that has them.
using Requirements = std::vector<std::vector<Requirement>>;

const Touch* FirstProvider(const TouchedName& name) {
  const auto found = std::ranges::find(name.touches, true, &Touch::provides);
  return found != name.touches.end() ? &*found : nullptr;
}

// A file that has its place, and finds the name there already, is not to wait for it.
void KeepWorkingPlaces(std::span<const OrderInput> inputs, ExistingNames* existing,
                       TouchedName* name) {
  const Touch* provider = FirstProvider(*name);
  for (Touch& touch : name->touches) {
    if (provider == nullptr || &touch == provider || touch.role == Touch::Role::kClear) return;
    const bool has_place =
        inputs[touch.input].is_named ||
        (!touch.is_loose() && FolderOfPath(touch.file->path) == FolderOfPath(provider->file->path));
    if (touch.needs && has_place && existing->Has(*touch.mention)) touch.needs = false;
    if (touch.role == Touch::Role::kDrop && !touch.needs) return;
  }
}

// Any of a name's providers will do, so this finds the one that can run first. Null if none can.
std::vector<const Touch*> ChooseProviders(const std::vector<TouchedName>& names, size_t inputs) {
  std::vector<size_t> waits(inputs);
  std::vector<std::vector<std::pair<size_t, const Touch*>>> provided(inputs);
  for (size_t name = 0; name < names.size(); ++name) {
    if (FirstProvider(names[name]) == nullptr) continue;
    for (const Touch& touch : names[name].touches) {
      if (touch.needs) ++waits[touch.input];
      if (touch.provides) provided[touch.input].emplace_back(name, &touch);
    }
  }
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t input = 0; input < inputs; ++input) {
    if (waits[input] == 0) ready.push(input);
  }
  std::vector<const Touch*> chosen(names.size());
  while (!ready.empty()) {
    const size_t input = ready.top();
    ready.pop();
    for (const auto& [name, provider] : provided[input]) {
      if (chosen[name] != nullptr) continue;
      chosen[name] = provider;
      for (const Touch& touch : names[name].touches) {
        if (touch.needs && --waits[touch.input] == 0) ready.push(touch.input);
      }
    }
  }
  return chosen;
}

Requirements FindRequirements(size_t inputs, ExistingNames* existing,
                              std::vector<TouchedName>* names) {
  std::vector<const Touch*> chosen = ChooseProviders(*names, inputs);
  // There is no cycle through a name that exists from the start.
  for (size_t name = 0; name < names->size(); ++name) {
    if (chosen[name] != nullptr || FirstProvider((*names)[name]) == nullptr) continue;
    for (Touch& touch : (*names)[name].touches)
      touch.needs = touch.needs && !existing->Has(*touch.mention);
  }
  chosen = ChooseProviders(*names, inputs);
  Requirements requirements(inputs);
  for (size_t name = 0; name < names->size(); ++name) {
    const Touch* provider = chosen[name] != nullptr ? chosen[name] : FirstProvider((*names)[name]);
    for (const Touch& touch : (*names)[name].touches) {
      if (touch.needs && provider != nullptr)
        requirements[touch.input].push_back({&touch, provider});
    }
  }
  return requirements;
}

// By breadth-first search. Empty if `start` is on none.
std::vector<Requirement> ShortestCycle(const Requirements& requirements,
                                       const std::vector<size_t>& components, size_t start) {
  std::unordered_map<size_t, Requirement> reached_by;
  for (std::queue<size_t> next({start}); !next.empty(); next.pop()) {
    for (const Requirement& edge : requirements[next.front()]) {
      const size_t input = edge.provider->input;
      if (components[input] == components[start] && reached_by.emplace(input, edge).second)
        next.push(input);
    }
    if (reached_by.contains(start)) break;
  }
  std::vector<Requirement> cycle;
  for (size_t at = start; reached_by.contains(at) && (cycle.empty() || at != start);
       at = cycle.back().user->input)
    cycle.push_back(reached_by.at(at));
  std::ranges::reverse(cycle);
  return cycle;
}

std::string PlaceOfTouch(const Touch& touch) {
  std::string file = touch.file->path.empty() ? "<text>" : touch.file->path;
  const Span span = SpanOf(touch.mention->name);
  if (span.empty()) return file;
  const auto position = TextPosition::Of(touch.file->text, span.begin);
  return Concat(file, ':', position.line, ':', position.column);
}

Diagnostic CycleError(const std::vector<Requirement>& cycle) {
  const auto step = [](const Requirement& edge) {
    const Mention& used = *edge.user->mention;
    const bool is_file = used.kind == Mention::Kind::kFile;
    return Concat(PlaceOfTouch(*edge.user), " uses ",
                  is_file ? QuoteString(used.name[0].text) : JoinNameParts(used.name), ", which ",
                  PlaceOfTouch(*edge.provider), is_file ? " writes" : " creates");
  };
  const Touch& first = *cycle[0].user;
  return {.code = ErrorCode::kDependencyCycle,
          .message = Concat(cycle.size(), " files need each other in a cycle"),
          .detail = JoinTexts(Map(cycle, step), "\n"),
          .hint = "a file runs as a whole, so remove one of these uses, or split a file in two",
          .span = SpanOf(first.mention->name),
          .source = first.file->text,
          .file = first.file->path};
}

// A folder's file of settings is meant for all of its files, whatever it is called.
void PreferSettingsFirst(std::span<const OrderInput> inputs, Precedence* graph) {
  const auto is_settings = [](const OrderInput& input) {
    return !input.is_named && input.parts.size() == 1 && input.parts[0]->is_settings &&
           !input.parts[0]->is_numbered;
  };
  // By group.
  std::unordered_map<size_t, size_t> junctions;
  for (const OrderInput& input : inputs) {
    if (is_settings(input)) junctions.try_emplace(input.group, graph->AddJunction());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto set = junctions.find(inputs[i].group);
    if (set == junctions.end()) continue;
    is_settings(inputs[i]) ? graph->Prefer(i, set->second) : graph->Prefer(set->second, i);
  }
}

// Those that are on a cycle become preferences.
void AddRequirements(std::span<const OrderInput> inputs, const Requirements& requirements,
                     Precedence* graph, FileOrder* result) {
  const std::vector<size_t> components = StrongComponents(Map(requirements, [](const auto& edges) {
    return Map(edges, [](const Requirement& edge) { return edge.provider->input; });
  }));
  std::vector<bool> is_reported(inputs.size());
  for (size_t input = 0; input < inputs.size(); ++input) {
    std::unordered_set<std::string> unmet;
    for (const auto& [user, provider] : requirements[input]) {
      if (components[provider->input] != components[input]) {
        graph->Require(provider->input, input);
      } else {
        graph->Prefer(provider->input, input);
        unmet.insert(user->mention->key);
      }
    }
    if (unmet.empty()) continue;
    for (const Footprint* file : inputs[input].parts) result->excused.Add(*file, unmet);
    if (is_reported[components[input]]) continue;
    is_reported[components[input]] = true;
    result->cycles.push_back(CycleError(ShortestCycle(requirements, components, input)));
  }
}

}  // namespace

void ExcusedNames::Add(const Footprint& file, const std::unordered_set<std::string>& keys) {
  for (const Mention& mention : file.mentions) {
    if (keys.contains(mention.key)) spans_[file.text].push_back(SpanOf(mention.name));
  }
}

bool ExcusedNames::Covers(const Diagnostic& finding) const {
  using enum ErrorCode;
  constexpr std::array kMissing = {kUnknownTable, kUnknownFunction, kUnknownType, kUnknownSchema,
                                   kFileNotFound};
  const auto spans = spans_.find(finding.source);
  return spans != spans_.end() && std::ranges::count(kMissing, finding.code) > 0 &&
         std::ranges::any_of(spans->second, [&](Span span) {
           return span.begin < finding.span.end && finding.span.begin < span.end;
         });
}

FileOrder OrderFiles(const Session& session, std::span<const OrderInput> inputs) {
  std::vector<TouchedName> names = FindTouches(inputs);
  ExistingNames existing(session, inputs);
  for (TouchedName& name : names) {
    SortTouches(&name.touches);
    KeepWorkingPlaces(inputs, &existing, &name);
    MoveBehindProviders(&name.touches);
  }
  FileOrder result;
  Precedence graph(inputs.size());
  AddPreferences(names, &graph);
  PreferSettingsFirst(inputs, &graph);
  AddRequirements(inputs, FindRequirements(inputs.size(), &existing, &names), &graph, &result);
  result.order = graph.Sort();
  return result;
}

}  // namespace bowstring
