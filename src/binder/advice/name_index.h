// What each name in a statement stands for, as the binder resolved it. It is kept only for tools.
//
// A name reaches a column through aliases, joins and subqueries. Each column of a scope therefore
// has a ColumnOrigin, which says where its name was given.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "binder/lookup.h"
#include "binder/relation.h"
#include "syntax/query.h"

namespace bowstring {

struct CursorScope;

// Something that has a name.
struct Symbol {
  enum class Kind : uint8_t {
    kTable,  // Or a view.
    kColumn,
    kMacro,
    // These three are known only within their statement.
    kCte,
    kTableAlias,
    kColumnAlias,  // Also the label of a select item.
  };

  Kind kind = Kind::kTable;
  // The table or macro, or a column's table. A file has no catalog.
  Qualifier owner{};
  // Empty for a table or macro.
  std::string name{};
  // For one of a statement.
  Span declaration{};

  bool is_local() const { return kind >= Kind::kCte; }
  bool operator==(const Symbol& other) const;
};

// Names match in any case.
bool IsSameTable(const Qualifier& a, const Qualifier& b);

// One part of a name, at one place in the text.
struct NameUse {
  enum class Role : uint8_t {
    kDeclaration,
    kName,       // Of a table, CTE or macro, or in a list of columns.
    kQualifier,  // The `t` of `t.x` and of `t.*`.
    kColumn,     // In an expression.
    kAlias,      // A select alias in an expression of its own query.
    kOutput,     // A result column in ORDER BY.
    kModifier,   // After a star's EXCEPT or RENAME.
    kKey,        // In USING. There is one for each side.
  };

  Span span;
  Role role = Role::kName;
  Symbol symbol{};
  // With its qualifier, and without any struct fields.
  Span whole{};
  // These two are for a column in a query.
  std::optional<SQLField> column{};
  ExprPtr value{};
  // For kOutput, from 1.
  size_t position = 0;
};

struct NameIndex {
  struct Relation {
    // What its qualifier stands for, if anything.
    std::optional<Symbol> symbol;
    SQLSchema columns;
    // For a subquery without an alias, its place.
    Span unnamed{};
  };

  // A table or view in FROM.
  struct Table {
    Qualifier name;
    Span span;
    bool has_alias = false;
    // As in `COPY t TO`, where it can have no alias.
    bool stands_for_query = false;
    // The statement changes it, so no subquery can take its place.
    bool is_target = false;
    SQLSchema columns{};
  };

  struct SelectItem {
    syntax::NodePtr node;
    // With any brackets round it.
    Span span;
    // For each of its columns: the one of the FROM that it is, if it is no more than that.
    std::vector<std::optional<SQLField>> inputs;
    std::vector<SQLField> outputs;
  };

  struct MergedKey {
    SQLField left;
    SQLField right;
    // Nothing for a SEMI or ANTI join.
    std::optional<SQLField> merged{};
  };

  // USING or NATURAL.
  struct JoinOnNames {
    JoinType type;
    ast::JoinPairing pairing;
    ast::JoinText text;
    Name written;
    std::vector<MergedKey> keys{};
  };

  // A column of a new table or view that has its name from the query.
  struct CreatedColumn {
    Symbol symbol;
    SQLField output;
    // Its alias, or else its select item.
    Span span;
  };

  // An expression that is NULL in the plan, because a part of it stands in for a parameter.
  struct Masked {
    Span span;
    // Null if it could not be bound with that part.
    ExprPtr value{};
  };

  // An expression can be bound twice, so a use may be here twice.
  std::vector<NameUse> uses;
  // By SQLField::Reach::relation.
  std::unordered_map<uint64_t, Relation> relations;
  std::vector<Table> tables;
  std::vector<SelectItem> items;
  std::vector<JoinOnNames> joins;
  std::vector<CreatedColumn> created;
  // The innermost come first.
  std::vector<Masked> masked;
  // Null but for completion.
  CursorScope* cursor = nullptr;

  // What has no place, as in the body of a macro that is called, is left out.
  void Add(NameUse use);
  // `name` ends with the column's own.
  void AddColumn(NameParts name, NameUse::Role role, const SQLField& column, ExprPtr value = {});
  void AddOutput(const Identifier& name, const Computed& column, size_t position);
  void AddQualifier(NameParts qualifier, const SQLField& column);
  // For the latest of `joins`.
  void AddKey(const Identifier& name, const SQLField& left, const SQLField& right);

  // The rest give the columns their origins.

  // `cte` is the name in WITH, if the table is a CTE.
  void AddTable(const ast::TableRef& table, const Identifier* cte, bowstring::Relation* rows);
  // For the table that a statement changes.
  void AddTarget(const ast::TableRef& table, bowstring::Relation* rows);
  void AddTableAlias(const ast::TableRef& table, bowstring::Relation* rows);
  void AddColumnAliases(NameParts aliases, bowstring::Relation* rows);
  // `input` is as in SelectItem, and `alias` may be null.
  SQLField Selected(const SQLField& output, const std::optional<SQLField>& input,
                    const Identifier* alias, Span item);
  // For the latest key.
  SQLField Merged(const SQLField& key);
};

// Null if the column has none.
const Symbol* SymbolOf(const SQLField& column);

}  // namespace bowstring
