// The macros and types that a session has defined.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "bowstring/sql_schema.h"
#include "syntax/definition.h"

namespace bowstring {

struct Definition {
  Qualifier name;
  ast::DefinitionKind kind;
  // Of a macro. None for one that check mode could not create, whose calls are not blamed for that.
  std::vector<ast::MacroOverload> overloads{};
  // Of a type. It holds no name.
  LogicalType type{};
};

// A session replaces the whole set to change it, so that a statement sees one set.
class Definitions {
 public:
  using Key = std::pair<std::array<std::string, 3>, ast::DefinitionKind>;
  using ByKey = std::map<Key, std::shared_ptr<const Definition>>;

  // Null if there is none. The schema is found as a table's is.
  const Definition* Find(ast::DefinitionKind kind, std::span<const Identifier> name) const;
  const Definition* Find(ast::DefinitionKind kind, const Qualifier& name) const;

  // Replaces any that has the name and kind.
  void Add(Definition definition);
  void Remove(const Definition& definition);

  // In order of name.
  ByKey all() const;

 private:
  // Null stands for one that is removed.
  void Put(const Key& key, std::shared_ptr<const Definition> definition);

  // Copies share these, so that n definitions do not take n copies of them all. As in an LSM tree,
  // each is less than half the size of the one before, whose entries it overrides.
  std::vector<std::shared_ptr<const ByKey>> levels_;
};

// Null if the statement's session has none, or if there is no session.
const Definition* FindDefinition(ast::DefinitionKind kind, std::span<const Identifier> name,
                                 const BindContext& context);

// The type with each name in it replaced by what it stands for. Fails with unknown_type.
Result<LogicalType> ResolveTypeNames(const LogicalType& written, const BindContext& context);

// What a type that SQL wrote means in the session: that, and TIMESTAMPTZ in the session's zone.
Result<LogicalType> ResolveType(const LogicalType& written, const BindContext& context);

// The error for a name that no definition of this kind has.
Status UnknownDefinition(ast::DefinitionKind kind, const Name& name, const Definitions* known);

}  // namespace bowstring
