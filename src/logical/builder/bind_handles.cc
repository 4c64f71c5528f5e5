// Binding what points at a DataFrame's column: handles, and a subquery's outer columns.
#include <arrow/type.h>

#include "logical/builder/binder.h"

namespace bowstring {
namespace {

// Null unless the field continues that column.
const ColumnOrigin* AncestorOf(const SQLField& field, ColumnId ancestor) {
  for (const ColumnOrigin* step = field.reach().origin.get(); step != nullptr;
       step = step->parent.get()) {
    if (step->id == ancestor) return step;
  }
  return nullptr;
}

// Keeps the one column, among those it is shown, that continues an ancestor.
class Heir {
 public:
  explicit Heir(ColumnId ancestor) : ancestor_(ancestor) {}

  Status Consider(const SQLField& field) {
    if (AncestorOf(field, ancestor_) == nullptr) return Status::OK();
    if (found_ != nullptr && found_->id() != field.id()) {
      return Error(ErrorCode::kAmbiguousColumn, "the handle to column ", Quoted(field.name()),
                   " is ambiguous")
          .Detail("its frame is in this one more than once")
          .Hint("give each side an alias, and take the handles from the aliased frames")
          .ToStatus();
    }
    if (found_ == nullptr || field.qualifier() != nullptr) found_ = &field;
    return Status::OK();
  }

  const SQLField* found() const { return found_; }

  void NoteIfAliased(const Environment& environment) const {
    if (found_ == nullptr || !found_->qualifier() || environment.aliased_uses == nullptr) return;
    const auto& before = AncestorOf(*found_, ancestor_)->qualifier;
    if (!before || *before != *found_->qualifier()) environment.aliased_uses->insert(ancestor_);
  }

 private:
  ColumnId ancestor_;
  const SQLField* found_ = nullptr;
};

}  // namespace

Result<Reference> Binder::BindHandle(const syntax::Handle& handle) {
  if (by_origin_.empty()) {
    for (int i = 0; i < columns_.num_fields(); ++i) {
      if (const auto& origin = columns_.field(i).reach().origin)
        by_origin_.emplace(origin->root, i);
    }
  }
  Heir heir(handle.origin->id);
  const auto [begin, end] = by_origin_.equal_range(handle.origin->root);
  for (auto entry = begin; entry != end; ++entry)
    RETURN_IF_ERROR(heir.Consider(columns_.field(entry->second)));
  heir.NoteIfAliased(environment_);
  if (heir.found() != nullptr) return Picked(*heir.found(), {});
  return Error(ErrorCode::kUnknownColumn, "the handle to column ", Quoted(handle.name),
               " reaches no column of this frame")
      .Detail("it comes from another frame, or the column has been dropped or replaced")
      .Hint("in a subquery, take a column of the enclosing frame with its outer method")
      .ToStatus();
}

Result<Relation> Binder::Enclose(const Relation& frame) const {
  for (const ColumnId use : frame.aliased_uses) {
    for (const SQLField& field : columns_.fields()) {
      if (AncestorOf(field, use) == nullptr) continue;
      return Error(ErrorCode::kAmbiguousColumn, "the subquery's handle to column ",
                   Quoted(field.name()), " is ambiguous")
          .Detail("its frame is both this one and, under an alias, inside the subquery")
          .Hint("give this frame an alias too; take its columns with that one's outer method, and ",
                "the subquery's from its own alias")
          .ToStatus();
    }
  }
  return Correlate(frame);
}

Result<Relation> Binder::Correlate(const Relation& frame) const {
  if (environment_.aliased_uses != nullptr)
    environment_.aliased_uses->insert(frame.aliased_uses.begin(), frame.aliased_uses.end());
  Relation copy = frame.Copy();
  ColumnSubstitutes substitutes;
  for (const ExprPtr& use : OuterReferences(copy.plan)) {
    const ColumnId id = use->As<expr::Column>()->id;
    Heir heir(id);
    for (const SQLField& field : columns_.fields()) RETURN_IF_ERROR(heir.Consider(field));
    // It may be a column of a frame further out.
    if (heir.found() == nullptr) continue;
    heir.NoteIfAliased(environment_);
    const ExprPtr column = MakeColumn(*heir.found());
    if (!column->type()->Equals(*use->type())) {
      return Error(ErrorCode::kTypeMismatch, "the outer column ", Quoted(heir.found()->name()),
                   " is no longer ", TypeName(*use->type()))
          .ToStatus();
    }
    substitutes.emplace(id, column);
  }
  if (!substitutes.empty()) copy.plan = SubstituteColumns(copy.plan, substitutes);
  return copy;
}

}  // namespace bowstring
