// Functions that tell of the session. Those that read its state take only constants, so each call
// becomes a literal when it is bound, and a worker of a cluster never sees it.
#include <algorithm>
#include <string>
#include <utility>

#include "bowstring/version.h"
#include "common/default_names.h"
#include "common/identifier.h"
#include "functions/cast.h"
#include "functions/registry.h"
#include "functions/session_state.h"
#include "functions/vectorize.h"

namespace bowstring {
namespace {

BoundFunction Giving(const Value& value, std::vector<LogicalType> arguments = {},
                     Nulls nulls = Nulls::kHandled) {
  return MakeScalar(std::move(arguments), value.type(), nulls,
                    [value](auto, size_t size) -> Result<Vector> { return value.Repeat(size); });
}

Result<BoundFunction> BindGetVariable(const CallSite& call) {
  if (call.size() != 1) return call.Mismatch();
  Value value;
  if (const auto& given = call.arguments[0].literal; !given || !given->is_null()) {
    ASSIGN_OR_RETURN(const Value name, call.Constant(0, LogicalType::Varchar()));
    if (const auto& variables = call.context.session().variables) {
      const auto found = variables->find(FoldCase(name.text()));
      if (found != variables->end()) value = found->second;
    }
  }
  return Giving(value, {LogicalType::Varchar()});
}

Result<BoundFunction> BindCurrentSetting(const CallSite& call) {
  if (call.size() != 1) return call.Mismatch();
  ASSIGN_OR_RETURN(const Value given, call.Constant(0, LogicalType::Varchar()));
  const std::string name = FoldCase(given.text());
  ASSIGN_OR_RETURN(const std::string text, call.context.session().options.Get(name));
  ASSIGN_OR_RETURN(const std::string initial, SessionOptions().Get(name));
  LogicalType type = LogicalType::Varchar();
  if (initial == "true" || initial == "false") type = LogicalType::Boolean();
  if (name == "threads" || name == "batch_size" || name == "http_retries")
    type = LogicalType::BigInt();
  ASSIGN_OR_RETURN(const Value value, CastValue(Value::String(text), type, call.context));
  return Giving(value, {LogicalType::Varchar()});
}

Result<BoundFunction> BindCurrentQuery(const CallSite& call) {
  const SessionState& session = call.context.session();
  if (session.script == nullptr) return Giving(Value::Null(LogicalType::Varchar()));
  const Span span = session.statement;
  return Giving(
      Value::String(std::string_view(*session.script).substr(span.begin, span.end - span.begin)));
}

BoundFunction CurrentSchemas() {
  return MakeScalar({LogicalType::Boolean()}, LogicalType::List(LogicalType::Varchar()),
                    Nulls::kPropagate,
                    [](std::span<const Vector> arguments, size_t size) -> Result<Vector> {
                      Vector lists = Vector::List(Vector::Allocate(PhysicalType::kList, size),
                                                  Value::String(kDefaultSchema).vector());
                      std::fill_n(lists.mutable_values<ListRef>(), size, ListRef{0, 1});
                      lists.AddNullsOf(arguments[0]);
                      return lists;
                    });
}

bool InSearchPath(std::string_view catalog, std::string_view schema) {
  return EqualsIgnoreCase(catalog, kDefaultCatalog) && EqualsIgnoreCase(schema, kDefaultSchema);
}

}  // namespace

void RegisterSession(FunctionRegistry* r) {
  r->BeginCategory("The session");
  r->Add({"getvariable", "getvariable('variable')",
          "The value that SET VARIABLE gave it, or else NULL.", "getvariable('unset')", "NULL"},
         BindGetVariable);
  r->Add({"current_setting", "current_setting('setting')", "The value of a setting.",
          "current_setting('time_zone')", "UTC"},
         BindCurrentSetting);
  r->Add(
      {"current_query", "current_query()", "The text of the statement. NULL in a DataFrame's step.",
       "current_query()", "SELECT current_query()"},
      BindCurrentQuery);
  r->Add({"current_database current_catalog", "current_database()", "The default catalog.",
          "current_database()", "bowstring"},
         {Giving(Value::String(kDefaultCatalog))});
  r->Add(
      {"current_schema", "current_schema()", "The default schema.", "current_schema()", "public"},
      {Giving(Value::String(kDefaultSchema))});
  r->Add({"current_schemas", "current_schemas(implicit)",
          "The schemas in which a bare name is looked up. None of them is implicit.",
          "current_schemas(true)", "['public']"},
         {CurrentSchemas()});
  r->Add({"in_search_path", "in_search_path(catalog, schema)",
          "Whether a bare name is looked up in that schema.",
          "in_search_path('bowstring', 'public')", "true"},
         {Vectorize(InSearchPath)});
  r->Add({"current_user user session_user current_role", "current_user()",
          "The engine's name, as it has no accounts.", "current_user()", "bowstring"},
         {Giving(Value::String("bowstring"))});
  r->Add({"version", "version()", "The version of bowstring, after a `v`.", "version() LIKE 'v_%'",
          "true"},
         {Giving(Value::String(Concat("v", Version())))});
}

}  // namespace bowstring
