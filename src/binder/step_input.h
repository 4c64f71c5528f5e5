// The frame that a step is bound over, and how the step's arguments find its columns.
#pragma once

#include <span>
#include <vector>

#include "binder/builder.h"
#include "binder/frame_steps.h"

namespace bowstring {

struct StepInput {
  // The one column that a name or a handle refers to.
  Result<SQLField> Resolve(const SelectItem& column) const;

  // The items, with each star and each expression of a selector written out for its columns.
  Result<syntax::NodeList> Expand(std::span<const SelectItem> items) const;

  // The columns of some names, handles, stars and selectors.
  Result<std::vector<SQLField>> ResolveAll(std::span<const SelectItem> items) const;

  Binder Scope(Clause clause) const { return builder.Scope(frame.names, clause, {frame.plan}); }

  const BindContext& context;
  const Builder& builder;
  const Relation& frame;
};

syntax::NodePtr WithoutAlias(const syntax::NodePtr& item);

// edit_steps.cc
Result<Relation> BindOver(const StepInput& input, const step::WithColumn& with);
Result<Relation> BindOver(const StepInput& input, const step::WithColumns& with);
Result<Relation> BindOver(const StepInput& input, const step::Rename& rename);
Result<Relation> BindOver(const StepInput& input, const step::Drop& drop);
Result<Relation> BindOver(const StepInput& input, const step::Unnest& unnest);
Result<Relation> BindOver(const StepInput& input, const step::FillNull& fill);

// join_steps.cc
Result<Relation> BindOver(const StepInput& left, const step::Join& join, const Relation& right);
Result<Relation> BindOver(const StepInput& left, const step::JoinUsing& join,
                          const Relation& right);
Result<Relation> BindOver(const StepInput& left, const step::JoinOn& join, const Relation& right);
Result<Relation> BindOver(const StepInput& left, const step::NaturalJoin& join,
                          const Relation& right);
Result<Relation> BindOver(const StepInput& left, const AsOfOptions& join, const Relation& right);

// reshape_steps.cc
Result<Relation> BindOver(const StepInput& input, const PivotOptions& pivot,
                          const ValueFinder& find_values);
Result<Relation> BindOver(const StepInput& input, const UnpivotOptions& unpivot);

}  // namespace bowstring
