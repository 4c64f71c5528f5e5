#include "binder/relation.h"

#include <unordered_map>
#include <unordered_set>

#include <arrow/type.h>

#include "binder/advice/select_list.h"
#include "common/collections.h"
#include "plan/plan_util.h"
#include "vector/to_arrow.h"

namespace bowstring {
namespace {

// Columns whose name is theirs alone keep it, whatever the others are renamed to.
Result<std::vector<std::string>> UniqueNames(const std::vector<SQLField>& fields,
                                             const SelectList* written, DuplicateOutputNames mode) {
  std::unordered_map<std::string, int> uses;
  for (const SQLField& field : fields) ++uses[field.name()];
  std::unordered_set<std::string> given;
  std::unordered_map<std::string, int> last_suffix;
  return TryMap(fields, [&](const SQLField& field) -> Result<std::string> {
    if (uses.at(field.name()) == 1) return std::string(field.name());
    if (mode == DuplicateOutputNames::kError) return DuplicateOutput(fields, written);
    const bool qualifies = mode == DuplicateOutputNames::kQualify && field.qualifier() != nullptr;
    const std::string base =
        qualifies ? field.qualifier()->table + "." + field.name() : field.name();
    std::string name = base;
    while ((name != field.name() && uses.contains(name)) || !given.insert(name).second) {
      name = Concat(base, "_", ++last_suffix[base]);
    }
    return name;
  });
}

}  // namespace

Relation Relation::Of(PlanPtr plan) {
  SQLSchema names = plan->schema();
  return {std::move(plan), std::move(names)};
}

std::vector<SQLField> Relation::Visible() const {
  std::vector<SQLField> fields = names.fields();
  std::erase_if(fields, [](const SQLField& field) { return field.reach().needs_qualifier; });
  return fields;
}

PlanPtr Relation::VisiblePlan() const { return KeepColumns(plan, Visible()); }

Relation Relation::Copy() const {
  IdMap ids;
  PlanPtr copy = CopyWithNewIds(plan, &ids, Spans::kDrop);
  std::unordered_map<uint64_t, uint64_t> relations;
  const auto renew = [&](const SQLField& field) {
    SQLField::Reach reach = field.reach();
    reach.relation =
        relations.emplace(reach.relation, static_cast<uint64_t>(ids.at(field.id()))).first->second;
    return field.WithId(ids.at(field.id())).WithReach(std::move(reach));
  };
  return {std::move(copy), SQLSchema(Map(names.fields(), renew), names.metadata())};
}

Result<std::shared_ptr<arrow::Schema>> OutputSchema(const Relation& relation,
                                                    DuplicateOutputNames mode) {
  const std::vector<SQLField> fields = relation.Visible();
  ASSIGN_OR_RETURN(const std::vector<std::string> names,
                   UniqueNames(fields, relation.written.get(), mode));
  arrow::FieldVector output;
  for (size_t i = 0; i < fields.size(); ++i) {
    const arrow::Field& field = *fields[i].field();
    output.push_back(OutputField(field.WithName(names[i])));
  }
  return arrow::schema(std::move(output), relation.names.metadata());
}

}  // namespace bowstring
