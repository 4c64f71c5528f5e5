// JSON Merge Patch, RFC 7396.
#include <algorithm>

#include "functions/json/columns.h"
#include "functions/json/functions.h"
#include "functions/json/writer.h"
#include "runtime/recursion.h"

namespace bowstring::json {
namespace {

// The members that the patch leaves alone come first, and then those that it sets.
void WritePatched(const Node* target, const Node& patch, Writer* out) {
  static constexpr Node kEmptyObject{.kind = Kind::kObject};
  if (patch.kind != Kind::kObject) return out->Write(patch);
  CheckStackDepth();
  const Node& object = target != nullptr && target->kind == Kind::kObject ? *target : kEmptyObject;
  const MemberIndex old_members(object, patch.size), new_members(patch, object.size);
  out->Write("{");
  for (const Node& member : object) {
    if (new_members.Find(member.key()) != nullptr) continue;
    out->NextMember(member.key());
    out->Write(member);
  }
  for (const Node& member : patch) {
    if (member.kind == Kind::kNull) continue;
    out->NextMember(member.key());
    WritePatched(old_members.Find(member.key()), member, out);
  }
  out->Write("}");
}

Result<Vector> MergePatches(Arguments arguments, size_t size) {
  Parser targets, patches;
  Writer writer;
  TextColumn merged;
  for (size_t row = 0; row < size; ++row) {
    // A NULL patch gives NULL, and the patch after a NULL is taken as it is.
    size_t first = arguments.size();
    while (first > 0 && !arguments[first - 1].IsNull(row)) --first;
    if (first == arguments.size()) {
      merged.AddNull();
      continue;
    }
    ASSIGN_OR_RETURN(const Node* target, targets.Parse(arguments[first], row));
    if (first + 1 == arguments.size()) writer.JsonOf(*target);
    for (size_t i = first + 1; i < arguments.size(); ++i) {
      if (i > first + 1) {
        ASSIGN_OR_RETURN(target, targets.Parse(writer.text()));
      }
      ASSIGN_OR_RETURN(const Node* patch, patches.Parse(arguments[i], row));
      writer.Clear();
      WritePatched(target, *patch, &writer);
    }
    merged.Add(writer.text());
  }
  return merged.Finish();
}

}  // namespace

void RegisterMergePatch(FunctionRegistry* r) {
  r->Add(
      {"json_merge_patch", "json_merge_patch(json, patch, ...)",
       "With each patch applied as in RFC 7396: objects merge, and null removes a member.",
       "json_merge_patch('{\"a\": 1, \"b\": 2}', '{\"a\": null, \"c\": 3}')", "{\"b\":2,\"c\":3}"},
      [](const CallSite& call) -> Result<BoundFunction> {
        ASSIGN_OR_RETURN(const auto types, DocumentTypes(call, std::max<size_t>(call.size(), 2)));
        return MakeParsing(types, JsonType(), MergePatches, Nulls::kHandled);
      });
}

}  // namespace bowstring::json
