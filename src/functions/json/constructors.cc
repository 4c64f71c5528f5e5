// Making JSON text of SQL values, and of a group's rows.
#include <optional>
#include <utility>

#include "common/collections.h"
#include "functions/aggregate/grouped_rows.h"
#include "functions/json/casts.h"
#include "functions/json/columns.h"
#include "functions/json/functions.h"
#include "functions/json/writer.h"

namespace bowstring::json {
namespace {

using Types = std::vector<LogicalType>;

// Writes the elements of an array, or the members of an object, from a call's arguments.
struct Container {
  // In an object, every other argument is a key.
  static Result<Container> Of(const CallSite& call, bool is_object) {
    if (is_object && call.size() % 2 != 0) return call.Mismatch();
    Types types = Map(call.arguments, [](const Argument& argument) { return argument.type; });
    for (size_t i = 0; is_object && i < types.size(); i += 2) types[i] = LogicalType::Varchar();
    return Container{std::move(types), is_object};
  }

  // One container of all of these rows. A member whose key is NULL is left out.
  Status Write(Arguments columns, ListRef rows, Writer* out) const {
    out->Clear();
    out->Write(is_object ? "{" : "[");
    for (size_t row = rows.offset; row < rows.offset + rows.size; ++row) {
      for (size_t i = 0; i < columns.size(); ++i) {
        if (is_object) {
          const Vector& keys = columns[i++];
          if (keys.IsNull(row)) continue;
          out->NextMember(keys.At<StringRef>(row).view());
        } else {
          out->NextElement();
        }
        RETURN_IF_ERROR(out->WriteValue(columns[i], row, types[i]));
      }
    }
    out->Write(is_object ? "}" : "]");
    return Status::OK();
  }

  Result<Vector> OfEachRow(Arguments arguments, size_t size) const {
    Writer writer;
    TextColumn texts;
    for (RowIndex row = 0; row < size; ++row) {
      RETURN_IF_ERROR(Write(arguments, {row, 1}, &writer));
      texts.Add(writer.text());
    }
    return texts.Finish();
  }

  Result<Vector> OfEachGroup(const GroupedRows& rows) const {
    const FunctionMemoryScope scope;
    Writer writer;
    TextColumn texts;
    for (const ListRef group : rows.groups) {
      RETURN_IF_ERROR(Write(rows.columns, group, &writer));
      const bool is_empty = writer.text() == "[]" || writer.text() == "{}";
      is_empty ? texts.AddNull() : texts.Add(writer.text());
    }
    return texts.Finish();
  }

  Types types;
  bool is_object;
};

FunctionBinder Constructing(bool is_object) {
  return [is_object](const CallSite& call) -> Result<BoundFunction> {
    ASSIGN_OR_RETURN(const Container container, Container::Of(call, is_object));
    return MakeScalar(container.types, JsonType(), Nulls::kHandled,
                      [container](Arguments arguments, size_t size) {
                        return container.OfEachRow(arguments, size);
                      });
  };
}

FunctionBinder Grouping(bool is_object) {
  return [is_object](const CallSite& call) -> Result<BoundFunction> {
    if (call.size() != (is_object ? 2 : 1)) return call.Mismatch();
    ASSIGN_OR_RETURN(const Container container, Container::Of(call, is_object));
    AggregateKernel kernel = Collecting(container.types, [container](const GroupedRows& rows) {
      return container.OfEachGroup(rows);
    });
    kernel.is_order_sensitive = true;
    return MakeAggregate(container.types, JsonType(), std::move(kernel));
  };
}

// Of one argument, which has to be of the kind `only` if that is given.
FunctionBinder Converting(std::optional<TypeId> only) {
  return [only](const CallSite& call) -> Result<BoundFunction> {
    if (call.size() != 1) return call.Mismatch();
    const LogicalType& type = call.type(0);
    if (only && type.id() != *only && !IsNull(type)) return call.Mismatch();
    const Converter convert = MakeWriter(type, CastMode::kStrict);
    return MakeScalar({type}, JsonType(), Nulls::kPropagate,
                      [convert](Arguments arguments, size_t) { return convert(arguments[0]); });
  };
}

Result<Vector> Indent(Arguments arguments, size_t size) {
  Parser parser;
  Writer writer;
  TextColumn texts;
  for (size_t row = 0; row < size; ++row) {
    ASSIGN_OR_RETURN(const Node* root, parser.Parse(arguments[0], row));
    writer.Clear();
    if (root != nullptr) writer.WriteIndented(*root);
    root != nullptr ? texts.Add(writer.text()) : texts.AddNull();
  }
  return texts.Finish();
}

}  // namespace

void RegisterConstructors(FunctionRegistry* r) {
  r->Add(
      {"to_json json_quote", "to_json(x)",
       "Any value as JSON. Lists are arrays, structs and maps are objects, and text is a string.",
       "to_json({'a': [1, NULL], 'b': 'x'})", "{\"a\":[1,null],\"b\":\"x\"}"},
      Converting(std::nullopt));
  r->Add({"array_to_json", "array_to_json(l)", "The same, for lists only.", "array_to_json([1, 2])",
          "[1,2]"},
         Converting(TypeId::kList));
  r->Add({"row_to_json", "row_to_json(x)", "The same, for structs only.", "row_to_json({'a': 1})",
          "{\"a\":1}"},
         Converting(TypeId::kStruct));
  r->Add({"json_array", "json_array(a, ...)", "An array of values of any types.",
          "json_array(1, 'a', NULL)", "[1,\"a\",null]"},
         Constructing(false));
  r->Add({"json_object", "json_object(key, x, ...)",
          "An object of keys and values in turn. A NULL key is left out with its value.",
          "json_object('a', 1, 'b', [true])", "{\"a\":1,\"b\":[true]}"},
         Constructing(true));
  r->Add({"json_pretty", "json_pretty(json)",
          "As indented text, with a line for each element and member.",
          "string_split(json_pretty('[1, 2]'), chr(10))[2] = '    1,'", "true"},
         [](const CallSite& call) -> Result<BoundFunction> {
           ASSIGN_OR_RETURN(const auto types, DocumentTypes(call, 1));
           return MakeParsing(types, LogicalType::Varchar(), Indent);
         });
}

void RegisterCollectors(FunctionRegistry* r) {
  r->Add({"json_group_array", "json_group_array(x)", "The values as an array, NULLs included.",
          "json_group_array(x) FROM range(3) t(x)", "[0,1,2]"},
         Grouping(false));
  r->Add({"json_group_object", "json_group_object(key, x)",
          "An object with a member for each row whose key is not NULL.",
          "json_group_object('k' || x, x) FROM range(2) t(x)", "{\"k0\":0,\"k1\":1}"},
         Grouping(true));
}

}  // namespace bowstring::json
