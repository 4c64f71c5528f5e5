#include "functions/bind_data.h"

#include <memory>
#include <utility>

namespace bowstring {

FunctionPtr WithBindData(BoundFunction function, BindData::Origin origin) {
  function.bind_data = std::make_shared<const BindData>(BindData{std::move(origin)});
  return std::make_shared<const BoundFunction>(std::move(function));
}

bool BoundFunction::is_user_defined() const { return bind_data->Is<BindData::UserDefined>(); }

bool BoundFunction::IsSameAs(const BoundFunction& other) const {
  if (this == &other) return true;
  const BindData& a = *bind_data;
  const BindData& b = *other.bind_data;
  // A program's function may have the name of another that it has replaced.
  if (a.origin.index() != b.origin.index() || is_user_defined()) return false;
  // The statement's time does not count, as now() and its kin become literals when they are bound.
  if (const auto* own = a.As<BindData::Registered>()) {
    const auto* theirs = b.As<BindData::Registered>();
    return own->name == theirs->name && own->time_zone == theirs->time_zone;
  }
  if (const auto* own = a.As<BindData::Cast>()) {
    const auto* theirs = b.As<BindData::Cast>();
    return own->mode == theirs->mode && own->time_zone == theirs->time_zone;
  }
  if (const auto* own = a.As<BindData::NullIf>())
    return own->time_zone == b.As<BindData::NullIf>()->time_zone;
  if (const auto* own = a.As<BindData::AggregateStep>()) {
    const auto* theirs = b.As<BindData::AggregateStep>();
    return own->is_final == theirs->is_final && own->modifiers == theirs->modifiers &&
           own->aggregate->IsSameAs(*theirs->aggregate);
  }
  const auto* form = a.As<BindData::SpecialForm>();
  return form == nullptr || form->name == b.As<BindData::SpecialForm>()->name;
}

}  // namespace bowstring
