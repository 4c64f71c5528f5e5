#include "logical/lookup.h"

#include <array>

#include <arrow/type.h>

#include "common/collections.h"
#include "common/types.h"

namespace bowstring {
namespace {

constexpr size_t kLongestQualifier = 3;

bool IsQualifiedBy(const SQLField& field, NameParts written) {
  if (written.empty()) return !field.reach().needs_qualifier;
  const Qualifier* qualifier = field.qualifier().get();
  if (qualifier == nullptr || written.size() > kLongestQualifier) return false;
  const std::array parts = {&qualifier->table, &qualifier->schema, &qualifier->catalog};
  for (size_t i = 0; i < written.size(); ++i) {
    if (parts[i]->empty() || !EqualsIgnoreCase(*parts[i], written[written.size() - 1 - i].text))
      return false;
  }
  return true;
}

// The columns that `name` could mean if its first `length` parts are a qualifier.
std::vector<int> Candidates(const SQLSchema& scope, NameParts name, size_t length) {
  std::vector<int> matches;
  for (const int index : scope.IndicesNamed(name[length].text)) {
    if (IsQualifiedBy(scope.field(index), name.first(length))) matches.push_back(index);
  }
  return matches;
}

size_t LongestQualifier(NameParts name) { return std::min(kLongestQualifier, name.size() - 1); }

std::string Written(NameParts name) {
  return name.size() == 1 ? Quoted(name[0].text) : JoinNameParts(name);
}

// The shortest name that means just this column, if one does.
std::optional<std::string> UniqueName(const SQLSchema& scope, int index) {
  const SQLField& field = scope.field(index);
  Name name = {{field.name()}};
  if (field.qualifier() == nullptr) return std::nullopt;
  for (const std::string& part :
       {field.qualifier()->table, field.qualifier()->schema, field.qualifier()->catalog}) {
    if (part.empty()) break;
    name.insert(name.begin(), {part});
    std::vector<int> matches = Candidates(scope, name, name.size() - 1);
    std::erase_if(matches, [&](int i) {
      return scope.field(i).name() != field.name() &&
             scope.field(i).reach().relation == field.reach().relation;
    });
    if (matches.size() == 1) return JoinNameParts(name);
  }
  return std::nullopt;
}

Status UnknownColumn(std::span<const SQLSchema> scopes, NameParts qualifier,
                     const Identifier& column) {
  Error error = qualifier.empty()
                    ? Error(ErrorCode::kUnknownColumn, "no column is named ", Quoted(column.text))
                    : Error(ErrorCode::kUnknownColumn, Written(qualifier), " has no column named ",
                            Quoted(column.text));
  std::vector<std::string> names;
  for (const SQLSchema& scope : scopes) {
    for (const SQLField& field : scope.fields()) {
      if (IsQualifiedBy(field, qualifier)) names.push_back(field.name());
    }
  }
  const std::string closest = ClosestName(column.text, names);
  if (!closest.empty()) {
    error.Hint("did you mean ", QuoteIfNeeded(closest), "?")
        .Offer(column.span, QuoteIfNeeded(closest));
  }
  return error.At(column.span).ToStatus();
}

Status NotAStruct(const std::string& what, const arrow::DataType& type, const Identifier& field) {
  return Error(ErrorCode::kUnknownField, what, " has no field named ", Quoted(field.text))
      .At(field.span)
      .Detail("its type is ", TypeName(type))
      .ToStatus();
}

}  // namespace

uint64_t NewRelationId() { return static_cast<uint64_t>(NewColumnId()); }

Result<int> ChooseColumn(const SQLSchema& scope, std::span<const int> matches, NameParts name) {
  if (matches.size() == 1) return matches[0];
  std::vector<int> exact;
  bool one_relation = true;
  for (const int index : matches) {
    one_relation &= scope.field(index).reach().relation == scope.field(matches[0]).reach().relation;
    if (scope.field(index).name() == name.back().text) exact.push_back(index);
  }
  if (one_relation && exact.size() == 1) return exact[0];

  constexpr size_t kMostShown = 8;
  Error error(ErrorCode::kAmbiguousColumn, "column ", Written(name), " is ambiguous");
  std::vector<std::string> candidates, spellings;
  for (const int index : matches.first(std::min(matches.size(), kMostShown))) {
    candidates.push_back(scope.field(index).QualifiedName());
    if (const auto unique = UniqueName(scope, index))
      error.Offer(SpanOf(name), spellings.emplace_back(*unique));
  }
  error.Detail("it could be ", JoinTexts(candidates, " or "),
               matches.size() > kMostShown ? " or others" : "");
  if (spellings.empty()) {
    error.Hint("give the columns or their relations different aliases");
  } else {
    error.Hint("write ", JoinTexts(spellings, " or "));
  }
  return error.At(SpanOf(name)).ToStatus();
}

Result<std::optional<ColumnMatch>> LookUp(const SQLSchema& scope, NameParts name) {
  Status starts_no_path;
  for (size_t length = LongestQualifier(name) + 1; length-- > 0;) {
    std::vector<int> matches = Candidates(scope, name, length);
    const NameParts fields = name.subspan(length + 1);
    if (!fields.empty() && !matches.empty()) {
      const SQLField& first = scope.field(matches[0]);
      if (length > 0) starts_no_path = NotAStruct(first.QualifiedName(), *first.type(), fields[0]);
      std::erase_if(matches, [&](int i) {
        return PhysicalTypeOf(*scope.field(i).type()) != PhysicalType::kStruct;
      });
    }
    if (matches.empty()) continue;
    ASSIGN_OR_RETURN(const int index, ChooseColumn(scope, matches, name.first(length + 1)));
    return ColumnMatch{index, fields};
  }
  RETURN_IF_ERROR(starts_no_path);
  for (size_t length = LongestQualifier(name); length > 0; --length) {
    const auto is_named = [&](const SQLField& field) {
      return IsQualifiedBy(field, name.first(length));
    };
    if (std::ranges::any_of(scope.fields(), is_named))
      return UnknownColumn({&scope, 1}, name.first(length), name[length]);
  }
  return std::nullopt;
}

Status NotFound(std::span<const SQLSchema> scopes, NameParts name) {
  if (name.size() == 1) return UnknownColumn(scopes, {}, name[0]);
  for (const SQLSchema& scope : scopes) {
    for (const int index : Candidates(scope, name, 0)) {
      return NotAStruct(scope.field(index).QualifiedName(), *scope.field(index).type(), name[1]);
    }
  }
  return UnknownRelation(scopes, name.first(name.size() - 1));
}

Status UnknownRelation(std::span<const SQLSchema> scopes, NameParts qualifier) {
  const Span span = SpanOf(qualifier);
  std::vector<std::string> tables;
  for (const SQLSchema& scope : scopes) {
    for (const SQLField& field : scope.fields()) {
      const Qualifier* known = field.qualifier().get();
      if (known == nullptr || (!tables.empty() && tables.back() == known->table)) continue;
      tables.push_back(known->table);
      if (!EqualsIgnoreCase(known->hides, qualifier.back().text)) continue;
      return Error(ErrorCode::kUnknownTable, "table ", Written(qualifier),
                   " is hidden by its alias")
          .At(span)
          .Hint("write ", QuoteIfNeeded(known->table), " instead")
          .Offer(span, QuoteIfNeeded(known->table))
          .ToStatus();
    }
  }
  Error error(ErrorCode::kUnknownTable, "no table or alias named ", Written(qualifier),
              " is visible here");
  if (const std::string closest = ClosestName(qualifier.back().text, tables); !closest.empty()) {
    error.Hint("did you mean ", QuoteIfNeeded(closest), "?").Offer(span, QuoteIfNeeded(closest));
  }
  return error.At(span).ToStatus();
}

Result<int> FindColumn(const SQLSchema& scope, NameParts name) {
  ASSIGN_OR_RETURN(const auto match, LookUp(scope, name));
  if (!match) return NotFound({&scope, 1}, name);
  if (match->fields.empty()) return match->index;
  return Error(ErrorCode::kInvalidQuery, Written(name), " is a field of a struct, not a column")
      .At(SpanOf(name))
      .ToStatus();
}

Result<std::vector<SQLField>> ColumnsOfRelation(const SQLSchema& scope, NameParts qualifier) {
  std::vector<SQLField> columns;
  for (const SQLField& field : scope.fields()) {
    if (!IsQualifiedBy(field, qualifier)) continue;
    if (!qualifier.empty() && !columns.empty() &&
        columns[0].reach().relation != field.reach().relation) {
      return Error(ErrorCode::kAmbiguousColumn, JoinNameParts(qualifier),
                   ".* could be the columns of several relations")
          .At(SpanOf(qualifier))
          .Hint("give the relations different aliases")
          .ToStatus();
    }
    columns.push_back(field.WithReach({field.reach().relation, false, field.reach().origin}));
  }
  return columns;
}

Result<int> FindStructField(const arrow::DataType& type, const Identifier& name) {
  if (type.id() == arrow::Type::STRUCT) {
    const SQLSchema fields = SQLSchema::FromArrow(arrow::Schema(type.fields()));
    const auto matches = fields.IndicesNamed(name.text);
    if (!matches.empty()) return ChooseColumn(fields, matches, {&name, 1});
  }
  return NotAStruct("the value", type, name);
}

}  // namespace bowstring
