// The errors of names that match several columns or none, with the names that would do.
#include <unordered_set>

#include <arrow/type.h>

#include "binder/advice/lookup_context.h"
#include "binder/advice/rewrites.h"
#include "common/collections.h"
#include "common/suggestions.h"
#include "types/logical_type.h"

namespace bowstring {
namespace {

using Names = std::vector<std::string>;
using Place = LookupContext::Place;

std::string Written(NameParts name) {
  return name.size() == 1 ? Quoted(name[0].text) : JoinNameParts(name);
}

template <typename Visit>
void ForEachColumn(const LookupContext& here, Visit visit) {
  for (size_t depth = 0; depth < here.scopes.size(); ++depth) {
    for (int i = 0; i < here.scopes[depth].columns.num_fields(); ++i) visit(Place{depth, i});
  }
}

// How to write each column of this name.
Names Spellings(const LookupContext& here, const std::string& name, bool qualified = false) {
  constexpr size_t kMost = 8;
  Names spellings;
  for (size_t depth = 0; depth < here.scopes.size(); ++depth) {
    for (const int index : here.scopes[depth].columns.IndicesNamed(name)) {
      const auto spelling =
          spellings.size() < kMost ? here.Spell({depth, index}, qualified) : std::nullopt;
      if (spelling && std::ranges::count(spellings, *spelling) == 0) spellings.push_back(*spelling);
    }
  }
  return spellings;
}

// For `a.b` where a column is named "a.b", and for "t.a" where there is a t.a.
bool ExplainQuotes(const LookupContext& here, NameParts name, Error* error) {
  for (size_t first = 0; first + 1 < name.size(); ++first) {
    Name joined(name.begin(), name.begin() + static_cast<ptrdiff_t>(first));
    joined.push_back({JoinTexts(Texts(name.subspan(first)), ".")});
    if (!here.Find(joined)) continue;
    error->Hint("a name with a dot in it needs double quotes: ", JoinNameParts(joined))
        .Offer(SpanOf(name), JoinNameParts(joined));
    return true;
  }
  const Result<Name> parts = ParseName(name[0].text);
  if (name.size() > 1 || !parts.ok() || parts->size() == 1 || !here.Find(*parts)) return false;
  error->Hint("this is one name with a dot in it; a qualified name is ", JoinNameParts(*parts))
      .Offer(name[0].span, JoinNameParts(*parts));
  return true;
}

// `name` is as much of `whole` as ends in the column that is missing.
Status UnknownColumn(const LookupContext& here, NameParts name, NameParts whole) {
  const NameParts qualifier = name.first(name.size() - 1);
  const Identifier& column = name.back();
  Error error(
      ErrorCode::kUnknownColumn,
      qualifier.empty() ? "no column is named " : Written(qualifier) + " has no column named ",
      Quoted(column.text));
  error.At(column.span);
  if (ExplainQuotes(here, whole, &error) || here.ExplainReach(name, &error))
    return error.ToStatus();
  if (const Names elsewhere = Spellings(here, column.text, true); !elsewhere.empty())
    return Suggest(&error, SpanOf(name), elsewhere).ToStatus();

  Names known;
  ForEachColumn(here, [&](Place place) {
    const SQLField& field = here.field(place);
    if (!field.name().empty() && IsQualifiedBy(field, qualifier)) known.push_back(field.name());
  });
  const size_t columns = known.size();
  if (qualifier.empty()) Extend(&known, here.aliases);
  Names nearest;
  for (const std::string& near : NearestNames(column.text, known)) {
    const Names spellings = qualifier.empty() ? Spellings(here, near) : Names();
    Extend(&nearest, spellings.empty() ? Names{QuoteIfNeeded(near)} : spellings);
  }
  ForEachColumn(here, [&](Place place) {
    const SQLField& field = here.field(place);
    if (field.logical_type().id() != TypeId::kStruct || !qualifier.empty()) return;
    for (const auto& part : field.type()->fields()) {
      if (nearest.size() >= kMostSuggestions || !EqualsIgnoreCase(part->name(), column.text))
        continue;
      if (const auto spelling = here.Spell(place))
        nearest.push_back(*spelling + "." + QuoteIfNeeded(part->name()));
    }
  });
  const bool was_quoted = column.span.end - column.span.begin >= column.text.size() + 2;
  const bool may_be_text =
      qualifier.empty() && !column.span.empty() && (was_quoted || here.expects_text);
  Suggest(&error, column.span, nearest);
  if (may_be_text) {
    const std::string literal = QuoteString(column.text);
    error
        .Hint(nearest.empty() ? "" : "did you mean " + Alternatives(nearest) + "? ",
              "a string is written in single quotes: ", literal)
        .Offer(column.span, literal, "a string is written in single quotes: " + literal);
  }
  if (nearest.empty()) ListFew(&error, "the columns are ", {known.data(), columns});
  return error.ToStatus();
}

// The aliases that hide a table of this name.
std::vector<const SQLField*> Hiding(const LookupContext& here, const std::string& table) {
  std::vector<const SQLField*> firsts;
  ForEachColumn(here, [&](Place place) {
    const SQLField& field = here.field(place);
    if (field.qualifier() && EqualsIgnoreCase(field.qualifier()->hides, table) &&
        std::ranges::none_of(firsts, [&](const SQLField* seen) {
          return seen->qualifier()->table == field.qualifier()->table;
        }))
      firsts.push_back(&field);
  });
  return firsts;
}

// For a column that no name reaches: gives its relation an alias under which one does.
std::optional<Fix> Reaching(const LookupContext& here, Place place, std::span<const int> matches,
                            NameParts name) {
  if (here.notes == nullptr || here.notes->source == nullptr) return std::nullopt;
  const SQLField& column = here.field(place);
  const auto relation = here.notes->RelationOf(column);
  if (relation == nullptr || relation->columns.IndexOf(column.id()) < 0) return std::nullopt;
  const SQLSchema& scope = here.scopes[place.depth].columns;
  std::vector<ColumnId> twins;
  for (const int index : matches) {
    const ColumnId id = scope.field(index).id();
    if (id != column.id() && relation->columns.IndexOf(id) >= 0) twins.push_back(id);
  }
  const std::string& source = *here.notes->source;
  const std::string alias = NameOrNew(*relation, scope);
  Fix fix = WithAlias(source, *relation, alias, scope, twins);
  if (twins.size() + 1 == matches.size()) return fix;
  if (SpanOf(name).empty()) return std::nullopt;
  const std::string qualified = JoinNameParts(std::vector{alias, column.name()});
  return Merged(source, {fix, {SpanOf(name), qualified}},
                fix.description + ", and write " + qualified);
}

}  // namespace

Status LookupContext::Ambiguous(size_t depth, std::span<const int> matches, NameParts name) const {
  constexpr size_t kMostLabels = 8;
  Error error(ErrorCode::kAmbiguousColumn, "column ", Written(name), " is ambiguous");
  // Columns that one relation has under one spelling cannot be told apart, however many they are.
  std::map<std::pair<uint64_t, std::string>, size_t> alike;
  const auto key = [&](int index) {
    return std::pair(field({depth, index}).reach().relation, field({depth, index}).QualifiedName());
  };
  for (const int index : matches) ++alike[key(index)];
  Names candidates;
  std::vector<Fix> fixes;
  size_t unreached = 0;
  for (const int index : matches) {
    if (const auto spelling = alike[key(index)] == 1 ? Spell({depth, index}) : std::nullopt)
      fixes.push_back({SpanOf(name), *spelling});
    else if (auto fix = ++unreached > kMostFixes ? std::nullopt
                                                 : Reaching(*this, {depth, index}, matches, name))
      fixes.push_back(std::move(*fix));
  }
  for (const int index : matches) {
    const size_t count = std::exchange(alike[key(index)], 0);
    if (count == 0) continue;
    const SQLField& column = field({depth, index});
    const auto spelling = count == 1 ? Spell({depth, index}) : std::nullopt;
    const std::string shown = spelling.value_or(column.QualifiedName());
    candidates.push_back(count == 1 ? shown : Concat("one of ", count, " columns named ", shown));
    if (candidates.size() <= kMostLabels) error.AlsoAt(PlaceOf(column), shown + " is from here");
  }
  if (unreached > 0) error.Detail("it could be ", Alternatives(candidates));
  // A key that a FULL JOIN has merged has no name of its own, but its sides do.
  if (fixes.empty() && name.size() == 1) {
    for (const std::string& side : Spellings(*this, name[0].text))
      fixes.push_back({SpanOf(name), side});
  }
  error.Hint(fixes.empty() ? "give the columns or their relations different aliases"
                           : HintFor(ErrorCode::kAmbiguousColumn, fixes));
  for (const Fix& fix : fixes) error.Offer(fix.span, fix.replacement, fix.description);
  return error.At(SpanOf(name)).ToStatus();
}

Status LookupContext::Explain(NameParts name) const {
  using enum NameReading::Kind;
  const auto no_field = [&](Place place, const Identifier& part) {
    Error error(Diagnostic::From(
        UnknownField(field(place).QualifiedName(), field(place).logical_type(), part)));
    ExplainQuotes(*this, name, &error);
    return error.ToStatus();
  };
  for (size_t depth = 0; depth < scopes.size(); ++depth) {
    const NameReading reading = Read(scopes[depth].columns, name);
    const NameParts column = name.first(reading.qualifier_size + 1);
    if (reading.kind == kAmbiguous) return Ambiguous(depth, reading.matches, column);
    if (reading.kind == kNotAStruct)
      return no_field({depth, reading.matches[0]}, name[column.size()]);
    if (reading.kind == kNoSuchColumn) return UnknownColumn(*this, column, name);
  }
  if (name.size() == 1) return UnknownColumn(*this, name, name);
  for (size_t depth = 0; depth < scopes.size(); ++depth) {
    const NameReading start = Read(scopes[depth].columns, name.first(1));
    if (!start.matches.empty()) return no_field({depth, start.matches[0]}, name[1]);
  }
  return UnknownRelation(name.first(name.size() - 1), name.last(1));
}

Status LookupContext::UnknownRelation(NameParts qualifier, NameParts column) const {
  const Span span = SpanOf(qualifier);
  const auto has_column = [&](const std::string& table) {
    return column.empty() || Find(Name{{table}, column[0]}).has_value();
  };
  Error error(ErrorCode::kUnknownTable, "no table or alias named ", Written(qualifier),
              " is visible here");
  error.At(span);
  Name whole(qualifier.begin(), qualifier.end());
  whole.push_back(column.empty() ? Identifier{"*"} : column[0]);
  const auto hiding = Hiding(*this, qualifier.back().text);
  const bool is_hidden = std::ranges::any_of(
      hiding, [&](const SQLField* first) { return has_column(first->qualifier()->table); });
  if (!is_hidden && (ExplainQuotes(*this, whole, &error) || ExplainReach(whole, &error)))
    return error.ToStatus();
  if (!hiding.empty()) {
    error =
        Error(ErrorCode::kUnknownTable, "table ", Written(qualifier), " is hidden by its alias");
    Names aliases_to_use;
    for (const SQLField* first : hiding) {
      const std::string& alias = first->qualifier()->table;
      error.AlsoAt(PlaceOf(*first), "here it is named " + QuoteIfNeeded(alias));
      if (!has_column(alias)) continue;
      error.Offer(span, QuoteIfNeeded(alias));
      aliases_to_use.push_back(QuoteIfNeeded(alias) +
                               (column.empty() ? ".*" : "." + JoinNameParts(column)));
    }
    if (aliases_to_use.empty())
      return error.At(span)
          .Detail(
              "under its alias there is no such column, or an inner relation has that alias too")
          .ToStatus();
    return error.At(span).Hint("write ", Alternatives(aliases_to_use)).ToStatus();
  }

  Names tables;
  std::unordered_set<std::string> seen;
  ForEachColumn(*this, [&](Place place) {
    const auto& known = field(place).qualifier();
    if (known && seen.insert(known->table).second) tables.push_back(known->table);
  });
  Names fitting = tables;
  std::erase_if(fitting, std::not_fn(has_column));
  Names nearest = NearestNames(qualifier.back().text, fitting);
  // Aliases are too short to be near each other, but the column may tell which is meant.
  if (nearest.empty() && !column.empty() && fitting.size() <= kMostSuggestions) nearest = fitting;
  Suggest(&error, span, Map(nearest, QuoteIfNeeded));
  if (nearest.empty()) ListFew(&error, "the names here are ", tables);
  return error.ToStatus();
}

Status UnknownField(const std::string& what, const LogicalType& type, const Identifier& field) {
  Error error(ErrorCode::kUnknownField, what, " has no field named ", Quoted(field.text));
  error.At(field.span);
  if (type.id() != TypeId::kStruct) return error.Detail("its type is ", type.name()).ToStatus();
  const Names fields = Map(type.fields(), [](const auto& own) { return own.name; });
  const Names nearest = NearestNames(field.text, fields);
  if (nearest.empty()) ListFew(&error, "its fields are ", fields);
  return Suggest(&error, field.span, Map(nearest, QuoteIfNeeded)).ToStatus();
}

}  // namespace bowstring
