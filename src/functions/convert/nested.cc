// Casts of lists, maps and structs, part by part.
#include "functions/convert/conversion.h"
#include "functions/map_keys.h"
#include "types/coercion.h"
#include "vector/compact.h"
#include "vector/take.h"

namespace bowstring {
namespace {

Result<Converter> ToList(const Conversion& c, const BindContext& context) {
  ASSIGN_OR_RETURN(const Converter convert,
                   MakeConverter({c.from.element(), c.to.element(), c.mode}, context));
  return Converter([c, convert](const Vector& input) -> Result<Vector> {
    // Leaves out the elements of rows that are gone, which must raise no error.
    const Vector lists = WithoutUnusedElements(input);
    ASSIGN_OR_RETURN(const Vector elements, convert(lists.children()[0]));
    Vector output = Vector::List(lists, Flatten(elements));
    // Keys that were different may have become the same.
    const bool has_new_keys =
        c.to.id() == TypeId::kMap && (c.from.id() != TypeId::kMap || c.from.key() != c.to.key());
    return has_new_keys ? WithCheckedKeys(std::move(output), c.to, c.mode) : output;
  });
}

Result<Converter> ToStruct(const Conversion& c, const BindContext& context) {
  const auto sources = MatchStructFields(c.from, c.to);
  if (!sources) return Converter();
  std::vector<Converter> converters(sources->size());
  for (int i = 0; i < c.to.num_fields(); ++i) {
    const Conversion field{c.from.field((*sources)[i]).type, c.to.field(i).type, c.mode};
    ASSIGN_OR_RETURN(converters[i], MakeConverter(field, context));
  }
  return Converter([converters, sources = *sources](const Vector& input) -> Result<Vector> {
    std::vector<Vector> fields(sources.size());
    for (size_t i = 0; i < sources.size(); ++i) {
      ASSIGN_OR_RETURN(fields[i], converters[i](Flatten(FieldOf(input, sources[i]))));
    }
    Vector output = Vector::Struct(std::move(fields), input.size());
    output.AddNullsOf(input);
    return output;
  });
}

}  // namespace

Result<Converter> NestedConverter(const Conversion& c, const BindContext& context) {
  if (c.from.physical() != c.to.physical() || c.to.id() == TypeId::kOpaque) return Converter();
  // Only a list of structs is the entries of a map.
  if (c.from.id() != c.to.id() && c.from.element().id() != c.to.element().id()) return Converter();
  return c.to.id() == TypeId::kStruct ? ToStruct(c, context) : ToList(c, context);
}

}  // namespace bowstring
