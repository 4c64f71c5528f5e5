#include "binder/advice/lookup_context.h"

namespace bowstring {

std::optional<LookupContext::Place> LookupContext::Find(NameParts name) const {
  for (size_t depth = 0; depth < scopes.size(); ++depth) {
    const NameReading reading = Read(scopes[depth].columns, name);
    if (reading.kind == NameReading::Kind::kNothing) continue;
    if (reading.kind != NameReading::Kind::kColumn || reading.qualifier_size + 1 < name.size())
      break;
    return Place{depth, reading.matches[0]};
  }
  return std::nullopt;
}

std::optional<std::string> LookupContext::QualifierOf(Place place) const {
  const SQLField& column = field(place);
  const SQLSchema& scope = scopes[place.depth].columns;
  // A merged key has no qualifier, but may be the very column of one side.
  const Qualifier* qualifier = column.qualifier().get();
  for (const int index : qualifier ? std::span<const int>() : scope.IndicesNamed(column.name())) {
    const SQLField& side = scope.field(index);
    if (side.id() == column.id() && side.name() == column.name() && side.qualifier())
      qualifier = side.qualifier().get();
  }
  if (qualifier == nullptr) return std::nullopt;
  Name name = {{column.name()}};
  for (const std::string& part : {qualifier->table, qualifier->schema, qualifier->catalog}) {
    if (part.empty()) break;
    name.insert(name.begin(), {part});
    const auto found = Find(name);
    if (found && found->depth == place.depth && field(*found).id() == column.id())
      return JoinNameParts(NameParts(name).first(name.size() - 1));
  }
  return std::nullopt;
}

std::optional<std::string> LookupContext::Spell(Place place, bool qualified) const {
  const std::string name = QuoteIfNeeded(field(place).name());
  const auto bare = Find(ToName({field(place).name()}));
  const bool may_be_bare = bare && field(*bare).id() == field(place).id();
  if (const auto qualifier = may_be_bare && !qualified ? std::nullopt : QualifierOf(place))
    return *qualifier + "." + name;
  return may_be_bare ? std::optional(name) : std::nullopt;
}

}  // namespace bowstring
