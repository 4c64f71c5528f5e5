// The catalog's macros and types.
#include <memory>
#include <utility>

#include "binder/definitions.h"
#include "catalog/catalog.h"

namespace bowstring {

std::shared_ptr<const Definitions> Catalog::definitions() const {
  const std::scoped_lock lock(mutex_);
  return definitions_;
}

Status Catalog::CheckDefinable(const Definition& definition, ast::OnConflict on_conflict,
                               Span span) const {
  const std::scoped_lock lock(mutex_);
  // Only its schema is in question, as tables have names of their own.
  RETURN_IF_ERROR(CheckAddable(definition.name, ast::OnConflict::kIgnore, span));
  if (on_conflict != ast::OnConflict::kFail ||
      !definitions_->Find(definition.kind, definition.name))
    return Status::OK();
  return Error(ErrorCode::kAlreadyExists,
               definition.kind == ast::DefinitionKind::kType ? "type " : "macro ",
               QuoteIfNeeded(definition.name.table), " already exists")
      .At(span)
      .ToStatus();
}

Status Catalog::Define(Definition definition, ast::OnConflict on_conflict, Span span) {
  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(CheckDefinable(definition, on_conflict, span));
  if (on_conflict == ast::OnConflict::kIgnore &&
      definitions_->Find(definition.kind, definition.name))
    return Status::OK();
  auto changed = std::make_shared<Definitions>(*definitions_);
  changed->Add(std::move(definition));
  definitions_ = std::move(changed);
  return Status::OK();
}

Status Catalog::Drop(const ast::DropDefinition& drop) {
  using enum ast::DefinitionKind;
  const std::scoped_lock lock(mutex_);
  auto changed = std::make_shared<Definitions>(*definitions_);
  for (const Name& name : drop.names) {
    const Definition* found = definitions_->Find(drop.kind, name);
    if (found == nullptr && drop.kind == kMacro) found = definitions_->Find(kTableMacro, name);
    if (found != nullptr) {
      changed->Remove(*found);
    } else if (!drop.if_exists) {
      return UnknownDefinition(drop.kind, name, definitions_.get());
    }
  }
  definitions_ = std::move(changed);
  return Status::OK();
}

Result<std::shared_ptr<const Definitions>> Catalog::DefinitionsAfter(
    const std::vector<std::pair<Key, const Name*>>& dropped, bool cascade) const {
  std::shared_ptr<Definitions> changed;
  for (const auto& [place, name] : dropped) {
    if (!place[2].empty()) continue;
    for (const auto& [key, definition] : definitions_->all()) {
      if (key.first[0] != place[0] || (!place[1].empty() && key.first[1] != place[1])) continue;
      if (!cascade) {
        return Error(ErrorCode::kInvalidQuery, JoinNameParts(*name), " is not empty")
            .At(SpanOf(*name))
            .Hint("add CASCADE to drop its macros and types too")
            .ToStatus();
      }
      if (changed == nullptr) changed = std::make_shared<Definitions>(*definitions_);
      changed->Remove(*definition);
    }
  }
  return changed != nullptr ? changed : definitions_;
}

}  // namespace bowstring
