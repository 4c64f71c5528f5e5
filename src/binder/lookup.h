// Finding what a name means among the columns of one scope. docs/names.md gives the rules.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bowstring/sql_schema.h"
#include "common/identifier.h"
#include "syntax/expression.h"

namespace bowstring {

struct QueryNotes;
struct Symbol;

using NameParts = std::span<const Identifier>;

// One column of one DataFrame, and the column of the frame before that it continues. A handle is
// one of these, and reaches the columns that have it among their ancestors.
// For a NameIndex it is one column of a table or select list, and the one whose name it passes on.
struct ColumnOrigin {
  std::shared_ptr<const ColumnOrigin> parent;
  // The first of the line; equal for all columns that might be related.
  const ColumnOrigin* root = this;
  // What a subquery's plan knows the column by, until the subquery is used in a step.
  ColumnId id = NewColumnId();
  // The column's qualifier in that frame, or null.
  std::shared_ptr<const Qualifier> qualifier;
  // Only for a NameIndex.
  std::shared_ptr<const Symbol> symbol;
};

// A reference to this very column, whatever else has its name.
syntax::NodePtr ResolvedColumn(const SQLField& field, Span span = {});

// What one scope makes of a name. With anything but kNothing, outer scopes have no say.
struct NameReading {
  enum class Kind : uint8_t {
    kNothing,
    kColumn,
    kAmbiguous,
    kNoSuchColumn,  // A relation has the name's qualifier, but not its column.
    kNotAStruct,    // The name goes on after a qualified column that has no fields.
  };

  Kind kind = Kind::kNothing;
  // The parts that are the qualifier. Then comes the column, and then any struct fields.
  size_t qualifier_size = 0;
  std::vector<int> matches;
};

NameReading Read(const SQLSchema& scope, NameParts name);

// With no parts: whether a bare name can mean the field.
bool IsQualifiedBy(const SQLField& field, NameParts written);

// The rest fail with advice that knows of this scope alone, and of how it is written if there are
// `notes`.

struct ColumnMatch {
  int index;
  // The parts that are left over, which name struct fields.
  NameParts fields;
};

// Nothing if this scope has no reading of the name.
Result<std::optional<ColumnMatch>> LookUp(const SQLSchema& scope, NameParts name,
                                          const QueryNotes* notes = nullptr);

// A name that has to be a whole column of this scope.
Result<int> FindColumn(const SQLSchema& scope, NameParts name, const QueryNotes* notes = nullptr);

// The one column among `matches`, all of which the name could mean.
Result<int> ChooseColumn(const SQLSchema& scope, std::span<const int> matches, NameParts name);

// The columns of `t.*`, or none if no relation here is named so.
Result<std::vector<SQLField>> ColumnsOfRelation(const SQLSchema& scope, NameParts qualifier);

// `what` is the value that has the type, for messages.
Result<int> FindStructField(const LogicalType& type, const Identifier& name,
                            const std::string& what);

}  // namespace bowstring
