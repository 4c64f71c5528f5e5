#include "statements/copy.h"

#include "sql/planner.h"
#include "statements/column_lists.h"
#include "statements/run_query.h"

namespace bowstring {

Result<FileOptions> BindFileOptions(const std::vector<ast::Option>& given,
                                    const StatementContext& context) {
  FileOptions options;
  SqlPlanner planner(context.resolver, context.environment);
  Binder scope = Builder(planner.environment()).Scope({}, {"an option"});
  for (const ast::Option& option : given) {
    const auto [entry, is_new] =
        options.emplace(FoldCase(option.name.text), FileOption::List(option.words));
    if (!is_new) {
      return Error(ErrorCode::kInvalidArgument, "the option ", entry->first, " is given twice")
          .At(option.name.span)
          .ToStatus();
    }
    if (option.value == nullptr) continue;
    ASSIGN_OR_RETURN(const Value value, scope.BindConstant(option.value));
    ASSIGN_OR_RETURN(entry->second, ToFileOption(value));
  }
  return options;
}

Result<BoundStatement> Bind(const ast::CopyTo& copy, const StatementContext& context) {
  ASSIGN_OR_RETURN(FileOptions options, BindFileOptions(copy.options, context));
  ASSIGN_OR_RETURN(FileWriter writer, FileWriter::Make(copy.path, std::nullopt, options,
                                                       context.resolver->file_access()));
  ASSIGN_OR_RETURN(Relation rows,
                   SqlPlanner(context.resolver, context.environment).Plan(*copy.query));
  return BoundCopyTo{std::move(rows), std::move(writer), std::move(options), copy.path};
}

Status Execute(const BoundCopyTo& copy, Attempt* attempt) {
  return WriteQuery(attempt, copy.rows, copy.writer);
}

bool WritesNames(const BoundCopyTo& copy) {
  const auto header = copy.options.find("header");
  return header == copy.options.end() || header->second.values.empty() ||
         header->second.values == std::vector<std::string>{"true"};
}

std::string WrittenPath(const BoundCopyTo& copy) {
  return copy.writer.is_partitioned() && !copy.path.ends_with('/') ? copy.path + '/' : copy.path;
}

Status DryRun(const BoundCopyTo& copy, const Session& clone) {
  ASSIGN_OR_RETURN(auto schema, clone.OutputOf(copy.rows));
  if (const auto keys = copy.options.find("partition_by"); keys != copy.options.end())
    RETURN_IF_ERROR(FindTargets(*schema, ToName(keys->second.values)));
  clone.catalog().DeclareFile(
      {WrittenPath(copy), copy.writer.format(), std::move(schema), WritesNames(copy)});
  return Status::OK();
}

}  // namespace bowstring
