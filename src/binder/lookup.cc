#include "binder/lookup.h"

#include <array>

#include <arrow/type.h>

#include "binder/advice/lookup_context.h"
#include "common/default_names.h"
#include "common/suggestions.h"
#include "types/logical_type.h"

namespace bowstring {
namespace {

constexpr size_t kLongestQualifier = 3;

// The columns that `name` could mean if its first `length` parts are a qualifier.
std::vector<int> Candidates(const SQLSchema& scope, NameParts name, size_t length) {
  std::vector<int> matches;
  for (const int index : scope.IndicesNamed(name[length].text)) {
    if (IsQualifiedBy(scope.field(index), name.first(length))) matches.push_back(index);
  }
  return matches;
}

size_t LongestQualifier(NameParts name) { return std::min(kLongestQualifier, name.size() - 1); }

// Exact spelling breaks a tie among the columns of one relation.
std::optional<int> BreakTie(const SQLSchema& scope, std::span<const int> matches,
                            const std::string& written) {
  if (matches.size() == 1) return matches[0];
  std::optional<int> exact;
  for (const int index : matches) {
    const SQLField& field = scope.field(index);
    if (field.reach().relation != scope.field(matches[0]).reach().relation) return std::nullopt;
    if (field.name() == written && std::exchange(exact, index)) return std::nullopt;
  }
  return exact;
}

Status AmbiguousStar(const SQLSchema& scope, NameParts qualifier) {
  std::vector<Fix> fixes;
  for (const SQLField& field : scope.fields()) {
    if (!IsQualifiedBy(field, qualifier) || field.qualifier()->schema.empty()) continue;
    const Qualifier& own = *field.qualifier();
    const std::string whole = JoinNameParts(std::vector{own.catalog, own.schema, own.table});
    if (!SpanOf(qualifier).empty() && std::ranges::count(fixes, whole, &Fix::replacement) == 0)
      fixes.push_back({SpanOf(qualifier), whole});
  }
  return WithFixes(Error(ErrorCode::kAmbiguousColumn, JoinNameParts(qualifier),
                         ".* could be the columns of several relations")
                       .At(SpanOf(qualifier))
                       .Hint("give the relations different aliases")
                       .ToStatus(),
                   fixes);
}

}  // namespace

syntax::NodePtr ResolvedColumn(const SQLField& field, Span span) {
  return syntax::Make(syntax::Resolved{std::make_shared<SQLField>(field), field.name()}, {}, span);
}

Result<int> SQLSchema::Find(std::string_view name) const {
  ASSIGN_OR_RETURN(const Name parts, ParseName(name));
  return FindColumn(*this, parts);
}

bool IsQualifiedBy(const SQLField& field, NameParts written) {
  if (written.empty()) return !field.reach().needs_qualifier;
  const Qualifier* qualifier = field.qualifier().get();
  if (qualifier == nullptr || written.size() > kLongestQualifier) return false;
  // As in FROM, the name of another catalog stands for its default schema too.
  if (written.size() == 2 && qualifier->schema == kDefaultSchema &&
      qualifier->catalog != kDefaultCatalog &&
      EqualsIgnoreCase(qualifier->catalog, written[0].text))
    written = written.subspan(1);
  const std::array parts = {&qualifier->table, &qualifier->schema, &qualifier->catalog};
  for (size_t i = 0; i < written.size(); ++i) {
    if (parts[i]->empty() || !EqualsIgnoreCase(*parts[i], written[written.size() - 1 - i].text))
      return false;
  }
  return true;
}

NameReading Read(const SQLSchema& scope, NameParts name) {
  using enum NameReading::Kind;
  NameReading starts_no_path;
  for (size_t length = LongestQualifier(name) + 1; length-- > 0;) {
    std::vector<int> matches = Candidates(scope, name, length);
    if (length + 1 < name.size() && !matches.empty()) {
      if (length > 0) starts_no_path = {kNotAStruct, length, {matches[0]}};
      std::erase_if(matches, [&](int i) {
        return scope.field(i).logical_type().physical() != PhysicalType::kStruct;
      });
    }
    if (matches.empty()) continue;
    const auto chosen = BreakTie(scope, matches, name[length].text);
    return chosen ? NameReading{kColumn, length, {*chosen}}
                  : NameReading{kAmbiguous, length, matches};
  }
  if (starts_no_path.kind != kNothing) return starts_no_path;
  for (size_t length = LongestQualifier(name); length > 0; --length) {
    const auto is_named = [&](const SQLField& field) {
      return IsQualifiedBy(field, name.first(length));
    };
    if (std::ranges::any_of(scope.fields(), is_named)) return {kNoSuchColumn, length};
  }
  return {};
}

Result<int> ChooseColumn(const SQLSchema& scope, std::span<const int> matches, NameParts name) {
  if (const auto chosen = BreakTie(scope, matches, name.back().text)) return *chosen;
  return LookupContext{{{scope}}}.Ambiguous(0, matches, name);
}

Result<std::optional<ColumnMatch>> LookUp(const SQLSchema& scope, NameParts name,
                                          const QueryNotes* notes) {
  const NameReading reading = Read(scope, name);
  if (reading.kind == NameReading::Kind::kNothing) return std::nullopt;
  if (reading.kind != NameReading::Kind::kColumn)
    return LookupContext{{{scope}}, notes}.Explain(name);
  return ColumnMatch{reading.matches[0], name.subspan(reading.qualifier_size + 1)};
}

Result<int> FindColumn(const SQLSchema& scope, NameParts name, const QueryNotes* notes) {
  ASSIGN_OR_RETURN(const auto match, LookUp(scope, name, notes));
  if (!match) return LookupContext{{{scope}}, notes}.Explain(name);
  if (match->fields.empty()) return match->index;
  return Error(ErrorCode::kInvalidQuery, JoinNameParts(name),
               " is a field of a struct, not a column")
      .At(SpanOf(name))
      .ToStatus();
}

Result<std::vector<SQLField>> ColumnsOfRelation(const SQLSchema& scope, NameParts qualifier) {
  std::vector<SQLField> columns;
  for (const SQLField& field : scope.fields()) {
    if (!IsQualifiedBy(field, qualifier)) continue;
    if (!qualifier.empty() && !columns.empty() &&
        columns[0].reach().relation != field.reach().relation) {
      return AmbiguousStar(scope, qualifier);
    }
    columns.push_back(field.WithReach({field.reach().relation, false, field.reach().origin}));
  }
  return columns;
}

Result<int> FindStructField(const LogicalType& type, const Identifier& name,
                            const std::string& what) {
  if (type.id() == TypeId::kStruct) {
    const SQLSchema fields = SQLSchema::FromArrow(arrow::Schema(type.ToArrow()->fields()));
    const auto matches = fields.IndicesNamed(name.text);
    if (!matches.empty()) return ChooseColumn(fields, matches, {&name, 1});
  }
  return UnknownField(what, type, name);
}

}  // namespace bowstring
