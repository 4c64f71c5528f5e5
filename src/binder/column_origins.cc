#include "binder/column_origins.h"

#include "binder/lookup.h"
#include "common/collections.h"
#include "common/limits.h"
#include "runtime/recursion.h"

namespace bowstring {

Result<Relation> WithNewOrigins(Relation relation) {
  RETURN_IF_ERROR(limits::kPlanDepth.Check(relation.plan->depth()));
  const auto stamp = [](const SQLField& field) {
    SQLField::Reach reach = field.reach();
    auto origin = MakeTreeNode<ColumnOrigin>();
    if (reach.origin) origin->root = reach.origin->root;
    origin->qualifier = field.qualifier();
    origin->parent = std::exchange(reach.origin, origin);
    return field.WithReach(std::move(reach));
  };
  relation.names = SQLSchema(Map(relation.names.fields(), stamp), relation.names.metadata());
  return relation;
}

Relation WithOriginsOf(const SQLSchema& before, Relation again) {
  if (!std::ranges::equal(before.fields(), again.names.fields(), {}, &SQLField::name,
                          &SQLField::name))
    return again;
  std::vector<SQLField> fields = again.names.fields();
  for (int i = 0; i < before.num_fields(); ++i) {
    SQLField::Reach reach = fields[i].reach();
    reach.origin = before.field(i).reach().origin;
    fields[i] = fields[i].WithReach(std::move(reach));
  }
  again.names = SQLSchema(std::move(fields), again.names.metadata());
  return again;
}

}  // namespace bowstring
