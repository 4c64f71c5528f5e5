// Binding what points at a DataFrame's column: handles, and a subquery's outer columns.
//
// A frame's steps are bound before anyone knows that it will be a subquery, so a handle there gets
// the inner column even if the enclosing frame has that column too. Each step therefore notes the
// handles that could be meant as a correlation, and Enclose refuses those that reach both frames.
// Only one use is beyond doubt: the sole column of a term, as in `pay > 60` or `avg(pay)`, which
// would otherwise have nothing to do with the subquery's rows.
#include <arrow/type.h>

#include "binder/binder.h"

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
class DescendantFinder {
 public:
  explicit DescendantFinder(ColumnId ancestor) : ancestor_(ancestor) {}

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

  // Whether it is the column of the very frame that the handle was taken from.
  bool is_own() const { return found_->reach().origin->id == ancestor_; }

  bool is_aliased() const {
    const auto& before = AncestorOf(*found_, ancestor_)->qualifier;
    return found_->qualifier() && (!before || *before != *found_->qualifier());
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
  DescendantFinder heir(handle.origin->id);
  const auto [begin, end] = by_origin_.equal_range(handle.origin->root);
  for (auto entry = begin; entry != end; ++entry)
    RETURN_IF_ERROR(heir.Consider(columns_.field(entry->second)));
  if (heir.found() != nullptr) {
    if (term_) {
      ++term_->columns;
      term_->handles.push_back(handle.origin->id);
    }
    // One of several selected columns can be compared with the others by a later step.
    const bool may_correlate = is_in_condition_ || select_items_.size() > 1;
    const bool is_doubtful = heir.is_aliased() || (may_correlate && !heir.is_own());
    if (is_doubtful && environment_.doubtful_handles != nullptr)
      environment_.doubtful_handles->insert(handle.origin->id);
    return Picked(*heir.found(), {});
  }
  return Error(ErrorCode::kUnknownColumn, "the handle to column ", Quoted(handle.name),
               " reaches no column of this frame")
      .Detail("it comes from another frame, or the column has been dropped or replaced")
      .Hint("in a subquery, take a column of the enclosing frame with its outer method")
      .ToStatus();
}

Result<ExprPtr> Binder::BindTerm(const syntax::NodePtr& node) {
  term_ = Term();
  const OnExit close([this] { term_.reset(); });
  Result<ExprPtr> bound = Bind(node);
  if (term_->columns > 1)
    environment_.doubtful_handles->insert(term_->handles.begin(), term_->handles.end());
  return bound;
}

Result<Relation> Binder::Enclose(const Relation& frame) const {
  for (const ColumnId use : frame.doubtful_handles) {
    for (const SQLField& field : columns_.fields()) {
      if (AncestorOf(field, use) == nullptr) continue;
      return Error(ErrorCode::kAmbiguousColumn, "the subquery's handle to column ",
                   Quoted(field.name()), " is ambiguous")
          .Detail("it could be the column of this frame, or that of the subquery")
          .Hint("take this frame's column with its outer method, and the subquery's by its name, ",
                "with col; if a frame in between has the column too, give each an alias")
          .ToStatus();
    }
  }
  return Correlate(frame);
}

Result<Relation> Binder::Correlate(const Relation& frame) const {
  if (environment_.doubtful_handles != nullptr)
    environment_.doubtful_handles->insert(frame.doubtful_handles.begin(),
                                          frame.doubtful_handles.end());
  Relation copy = frame.Copy();
  ColumnSubstitutes substitutes;
  for (const ExprPtr& use : OuterReferences(copy.plan)) {
    const ColumnId id = use->As<expr::Column>()->id;
    DescendantFinder heir(id);
    for (const SQLField& field : columns_.fields()) RETURN_IF_ERROR(heir.Consider(field));
    // It may be a column of a frame further out.
    if (heir.found() == nullptr) continue;
    if (!heir.is_own() && environment_.doubtful_handles != nullptr)
      environment_.doubtful_handles->insert(id);
    const ExprPtr column = MakeColumn(*heir.found());
    if (column->type() != use->type()) {
      return Error(ErrorCode::kTypeMismatch, "the outer column ", Quoted(heir.found()->name()),
                   " is no longer ", use->type().name())
          .ToStatus();
    }
    substitutes.emplace(id, column);
  }
  if (!substitutes.empty()) copy.plan = SubstituteColumns(copy.plan, substitutes);
  return copy;
}

}  // namespace bowstring
