// What a binder does for diagnostics and tools: seeing from its place, going on after a fault, and
// noting the names that it has bound.
#include <arrow/type.h>

#include "binder/advice/name_index.h"
#include "binder/binder.h"

namespace bowstring {
namespace {

// The `t` of `t.x` is known even if the columns of `t` are not.
void IndexUnknownTable(const LookupContext& here, NameParts name, NameIndex* index) {
  for (const LookupContext::Scope& scope : here.scopes) {
    for (const int column : scope.columns.IndicesNamed(kUnknownColumns)) {
      const SQLField& unknown = scope.columns.field(column);
      for (size_t parts = name.size() - 1; parts > 0; --parts) {
        if (IsQualifiedBy(unknown, name.first(parts)))
          return index->AddQualifier(name.first(parts), unknown);
      }
    }
  }
}

}  // namespace

LookupContext Binder::Here() const {
  LookupContext here{.notes = environment_.notes, .expects_text = expects_text_};
  for (const Binder* scope = this; scope != nullptr; scope = scope->outer_) {
    here.scopes.push_back({scope->columns_, scope->inputs_});
    for (const SQLSchema& parameters : scope->lambdas_) {
      for (const SQLField& parameter : parameters.fields())
        here.aliases.push_back(parameter.name());
    }
    for (const auto& [key, definitions] : scope->aliases_)
      here.aliases.push_back(definitions[0].field.name());
  }
  std::ranges::sort(here.aliases);
  for (const syntax::NodePtr& item : select_items_) {
    if (const auto* alias = item->As<syntax::Alias>()) here.all_aliases.push_back(alias->name.text);
  }
  return here;
}

size_t Binder::stand_ins() const { return environment_.trace ? environment_.trace->stand_ins : 0; }

Result<ExprPtr> Binder::Recover(Result<ExprPtr> bound, size_t stand_ins_before) const {
  NameTrace* const trace = environment_.trace;
  if (trace == nullptr || (bound.ok() && trace->stand_ins == stand_ins_before)) return bound;
  if (!bound.ok()) {
    Diagnostic error = Diagnostic::From(bound.status());
    if (error.code == ErrorCode::kLimitExceeded || error.code == ErrorCode::kCancelled ||
        error.code == ErrorCode::kTimeout)
      return bound;
    // Such as a row that is compared with the star of an unknown table.
    const bool may_follow = trace->stand_ins > stand_ins_before ||
                            (trace->has_unknown_table && error.code == ErrorCode::kInvalidQuery);
    if (!may_follow || error.code == ErrorCode::kUnknownFunction ||
        error.code == ErrorCode::kDuplicateAlias)
      trace->errors.push_back(std::move(error));
  }
  ++trace->stand_ins;
  return MakeLiteral(Value());
}

Result<Reference> Binder::RecoverName(const Status& failure, NameParts name) const {
  NameTrace* const trace = environment_.trace;
  if (trace == nullptr) return failure;
  Diagnostic error = Diagnostic::From(failure);
  bool is_excused = trace->has_failed_join && error.code == ErrorCode::kAmbiguousColumn;
  const LookupContext here = Here();
  for (const LookupContext::Scope& scope : here.scopes) {
    for (const int index : scope.columns.IndicesNamed(kUnknownColumns)) {
      const SQLField& unknown = scope.columns.field(index);
      is_excused |= error.code != ErrorCode::kAmbiguousColumn &&
                    (name.size() == 1 || error.code == ErrorCode::kUnknownTable ||
                     IsQualifiedBy(unknown, name.first(1)) ||
                     IsQualifiedBy(unknown, name.first(name.size() - 1)));
    }
  }
  if (NameIndex* index = environment_.index()) IndexUnknownTable(here, name, index);
  for (size_t parts = 1; trace->stand_ins > 0 && parts < name.size(); ++parts) {
    const auto start = here.Find(name.first(parts));
    is_excused |= start && IsNull(here.field(*start).logical_type());
  }
  // A query further out will most likely ask for the name that was meant.
  const Result<Name> meant =
      ParseName(error.fixes.empty() || is_excused ? "" : error.fixes[0].replacement);
  const bool is_typo = error.code == ErrorCode::kUnknownColumn && meant.ok() && !meant->empty() &&
                       error.fixes[0].span.end == name.back().span.end &&
                       !error.fixes[0].replacement.starts_with('\'');
  if (!is_excused) trace->errors.push_back(std::move(error));
  ++trace->stand_ins;
  return Reference{
      MakeLiteral(Value()),
      SQLField(arrow::field((is_typo ? meant->back() : name.back()).text, arrow::null()))};
}

bool Binder::HasRivalsFor(const SQLField& column) const {
  if (relation_count_ == 0) {
    std::unordered_set<uint64_t> relations;
    for (const SQLField& field : columns_.fields()) relations.insert(field.reach().relation);
    relation_count_ = relations.size();
  }
  // The sides of a merged key have the column already.
  return relation_count_ > std::max<size_t>(SidesOf(column), 1);
}

size_t Binder::SidesOf(const SQLField& column) const {
  return std::ranges::count_if(columns_.IndicesNamed(column.name()), [&](int index) {
    return columns_.field(index).reach().needs_qualifier;
  });
}

void Binder::NoteBareName(const Identifier& name, size_t depth, int index) const {
  NameTrace* const trace = environment_.trace;
  if (trace == nullptr || name.span.empty()) return;
  LookupContext here{.notes = environment_.notes};
  NameTrace::BareName use{name};
  const Binder* owner = this;
  for (;; owner = owner->outer_) {
    // A lambda's parameter can hide a qualifier.
    for (const SQLSchema& parameters : owner->lambdas_) here.scopes.push_back({parameters});
    here.scopes.push_back({owner->columns_});
    if (depth-- == 0) break;
    use.is_outer |= owner->columns_.num_fields() > 0;
  }
  const SQLField& column = owner->columns_.field(index);
  use.qualifier = here.QualifierOf({here.scopes.size() - 1, index});
  use.place = here.PlaceOf(column);
  use.has_rivals = owner->HasRivalsFor(column);
  use.is_merged_key = column.qualifier() == nullptr && owner->SidesOf(column) > 0;
  const auto unnamed = trace->unnamed.find(column.id());
  if (!column.qualifier() && unnamed != trace->unnamed.end() &&
      unnamed->second.first == column.reach().relation)
    use.unnamed_table = unnamed->second.second;
  trace->bare_names.push_back(std::move(use));
}

void Binder::NoteSelected(const Identifier& name, const ExprPtr& item) const {
  const auto* column = item->As<expr::Column>();
  if (environment_.trace == nullptr || column == nullptr) return;
  for (const int index : columns_.IndicesNamed(name.text)) {
    if (columns_.field(index).id() != column->id) continue;
    NoteBareName(name, 0, index);
    // An output name comes first in ORDER BY, whatever columns the tables gain.
    if (!name.span.empty()) environment_.trace->bare_names.back().has_rivals = false;
    return;
  }
}

}  // namespace bowstring
