#include "tools/lsp/slice.h"

#include <ranges>
#include <unordered_set>

namespace bowstring::lsp {
namespace {

// The list of all tables only leads to suggestions.
bool CarriesMeaning(NameId name) { return name != NameVersions::kAllTables; }

}  // namespace

Slice::Slice(IncrementalCheck* check) : check_(*check) {
  for (size_t file = 0; file < check_.files().size(); ++file) {
    const CheckedFile& own = *check_.files()[file];
    for (const Mention& name : own.shadows) {
      if (name.kind != Mention::Kind::kSchema)
        births_[check_.IdOf(name.name.back().text)].push_back(file);
    }
    for (size_t i = 0; i < own.statements.size(); ++i) {
      const CheckedStatement& statement = own.statements[i];
      all_.push_back({file, i});
      for (const NameId name : statement.changed) {
        if (CarriesMeaning(name)) writers_[name].push_back(all_.back());
      }
      if (statement.filled) writers_[*statement.filled].push_back(all_.back());
    }
  }
}

size_t Slice::LifeOf(NameId name, size_t file) const {
  const auto births = births_.find(name);
  if (births == births_.end()) return 0;
  const auto next = std::ranges::upper_bound(births->second, file);
  return next == births->second.begin() ? 0 : *std::prev(next);
}

void Slice::AddUpstream(StatementPlace place) {
  for (std::vector pending = {place}; !pending.empty();) {
    const StatementPlace next = pending.back();
    pending.pop_back();
    if (!statements_.insert(next).second) continue;
    for (const NameId name : check_.at(next).mentions) {
      const auto writers = writers_.find(name);
      const size_t life = LifeOf(name, next.file);
      if (writers == writers_.end() || !followed_.emplace(name, life).second) continue;
      for (auto writer = std::ranges::lower_bound(writers->second, StatementPlace{life, 0});
           writer != writers->second.end() && LifeOf(name, writer->file) == life; ++writer)
        pending.push_back(*writer);
    }
  }
}

void Slice::AddDefinitions(NameId table) {
  for (const StatementPlace writer : writers_[table]) AddUpstream(writer);
}

void Slice::AddReaders(NameId table, const std::set<size_t>& lives) {
  // Names with their lives: those that are made from the table, and the views and macros that
  // would read it although they were made for another table of its name.
  std::set<std::pair<NameId, size_t>> reached, waiting;
  for (const StatementPlace place : all_) {
    const CheckedStatement& statement = check_.at(place);
    const auto mentions_any = [&](const auto& names) {
      return std::ranges::any_of(statement.mentions, [&](NameId name) {
        return names.contains({name, LifeOf(name, place.file)});
      });
    };
    const bool leads_to_name = statement.Mentions(table) || mentions_any(waiting);
    const bool is_reached =
        (leads_to_name && lives.contains(LifeOf(table, place.file))) || mentions_any(reached);
    if (is_reached) AddUpstream(place);
    if (!is_reached && (!leads_to_name || statement.body == 0)) continue;
    for (const NameId name : statement.changed) {
      if (CarriesMeaning(name) && name != table)
        (is_reached ? reached : waiting).emplace(name, LifeOf(name, place.file));
    }
  }
}

// Another table of the name may turn out to be upstream. The two cannot be told apart then.
void Slice::AddDownstream(NameId table, size_t file) {
  std::set lives = {LifeOf(table, file)};
  for (size_t done = 0; std::exchange(done, lives.size()) != done;) {
    AddReaders(table, lives);
    for (const auto& [name, life] : followed_) {
      if (name == table) lives.insert(life);
    }
  }
}

std::string Slice::DropsBefore(size_t file) const {
  std::string drops;
  for (const Mention& name : check_.files()[file]->shadows) {
    const auto writers = writers_.find(check_.IdOf(name.name.back().text));
    if (writers == writers_.end() || name.kind == Mention::Kind::kSchema) continue;
    const auto earlier =
        std::ranges::subrange(writers->second.begin(),
                              std::ranges::lower_bound(writers->second, StatementPlace{file, 0}));
    const auto latest_first = std::views::reverse(earlier);
    const auto last = std::ranges::find_if(latest_first, [&](auto own) { return Contains(own); });
    if (last == latest_first.end()) continue;
    const char* kind = check_.at(*last).body != 0 ? "VIEW" : "TABLE";
    if (name.kind != Mention::Kind::kTable)
      kind = name.kind == Mention::Kind::kType ? "TYPE" : "MACRO";
    drops += Concat("DROP ", kind, " IF EXISTS ", JoinNameParts(name.name), ";\n");
  }
  return drops;
}

Slice::Files Slice::ToFiles() const {
  Files files;
  for (auto next = statements_.begin(); next != statements_.end();) {
    const size_t place = next->file;
    if (std::string drops = DropsBefore(place); !drops.empty()) {
      files.sources.push_back({.text = std::make_shared<const std::string>(std::move(drops))});
      files.places.emplace_back();
    }
    SourceFile source = check_.files()[place]->source;
    std::string text = *source.text;
    std::ranges::replace_if(text, [](char byte) { return byte != '\n'; }, ' ');
    for (; next != statements_.end() && next->file == place; ++next) {
      const CheckedStatement& statement = check_.at(*next);
      const size_t begin = statement.first_token.begin;
      const size_t size = std::max(statement.end, statement.semicolon.end) - begin;
      text.replace(begin, size, *source.text, begin, size);
    }
    source.text = std::make_shared<const std::string>(std::move(text));
    files.sources.push_back(std::move(source));
    files.places.emplace_back(place);
  }
  return files;
}

}  // namespace bowstring::lsp
