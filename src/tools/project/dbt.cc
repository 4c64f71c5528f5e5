#include "tools/project/dbt.h"

#include <filesystem>
#include <map>
#include <set>

#include "common/collections.h"
#include "tools/analysis/analyzer.h"
#include "tools/analysis/token_cursor.h"
#include "tools/project/dbt_artifact.h"
#include "tools/project/footprint.h"
#include "tools/project/warehouse_types.h"

namespace bowstring {
namespace {

// The name by which compiled SQL refers to a node. Empty if it has none.
std::vector<std::string> RelationOf(const JsonValue& node) {
  // It leaves out the parts that the warehouse does not have.
  const auto statements = SplitStatements(node["relation_name"].text());
  if (statements.size() == 1) {
    TokenCursor cursor(statements[0]);
    const Name name = cursor.DottedName();
    if (cursor.AtEnd() && name.size() <= 3) return Texts(name);
  }
  std::string table = node["alias"].text();
  if (table.empty()) table = node["identifier"].text();
  if (table.empty()) table = node["name"].text();
  if (table.empty()) return {};
  std::vector<std::string> parts = {node["database"].text(), node["schema"].text(), table};
  std::erase(parts, "");
  return parts;
}

// A list for CREATE TABLE. Empty if the catalog has no columns for the table.
std::string ColumnsOf(const JsonValue& table) {
  std::multimap<int64_t, std::string> definitions;
  std::set<std::string> structs;
  for (const auto& [key, column] : table["columns"].members()) {
    if (column["type"].text().find("STRUCT<") != std::string::npos) structs.insert(key);
  }
  for (const auto& [key, column] : table["columns"].members()) {
    // BigQuery lists each field of a struct as a column too.
    if (key.find('.') != std::string::npos && structs.contains(key.substr(0, key.find('.'))))
      continue;
    definitions.emplace(column["index"].integer(),
                        QuoteIfNeeded(key) + " " + NearestType(column["type"].text()));
  }
  return JoinTexts(Map(definitions, [](const auto& entry) { return entry.second; }));
}

// The columns that dbt adds to those of a snapshot's query.
std::string SnapshotColumns(const JsonValue& node, const std::string& table) {
  std::vector<std::pair<std::string, std::string>> columns = {{"dbt_scd_id", "VARCHAR"},
                                                              {"dbt_updated_at", "TIMESTAMP"},
                                                              {"dbt_valid_from", "TIMESTAMP"},
                                                              {"dbt_valid_to", "TIMESTAMP"}};
  const JsonValue config = node["config"];
  if (config["hard_deletes"].text() == "new_record")
    columns.emplace_back("dbt_is_deleted", "VARCHAR");
  std::string sql;
  for (const auto& [name, type] : columns) {
    const std::string chosen = config["snapshot_meta_column_names"][name].text();
    sql += Concat("ALTER TABLE ", table, " ADD COLUMN IF NOT EXISTS ",
                  QuoteIfNeeded(chosen.empty() ? name : chosen), " ", type, ";\n");
  }
  return sql;
}

Input::Part GeneratedPart(std::string path, std::string sql) {
  return {{.path = std::move(path),
           .text = std::make_shared<const std::string>(std::move(sql)),
           .is_generated = true}};
}

class DbtReader {
 public:
  DbtReader(const std::filesystem::path& path, const JsonValue& manifest, const JsonValue& catalog)
      : path_(path),
        root_((path.parent_path() / "..").lexically_normal()),
        manifest_(manifest),
        has_catalog_(catalog.is_object()) {
    for (const char* section : {"nodes", "sources"}) {
      for (const auto& [id, table] : catalog[section].members()) cataloged_.emplace(id, table);
    }
    for (const auto& [id, node] : manifest["nodes"].members()) {
      if (!IsModel(node)) continue;
      models_.emplace(id, node);
      for (const JsonValue& parent : node["depends_on"]["nodes"].items())
        used_.insert(parent.text());
    }
  }

  Result<std::vector<Input>> Read() {
    const auto is_compiled = [](const auto& model) {
      return model.second["compiled_code"].is_text();
    };
    if (!models_.empty() && std::ranges::none_of(models_, is_compiled)) {
      return Error(ErrorCode::kInvalidFile, "no model in ", QuoteString(path_.string()),
                   " is compiled")
          .Hint("run dbt compile")
          .ToStatus();
    }
    for (const auto& [id, source] : manifest_["sources"].members()) Declare(id, source);
    for (const auto& [id, node] : manifest_["nodes"].members()) {
      if (node["resource_type"].text() == "seed") AddSeed(id, node);
    }
    for (const auto& [id, node] : models_) RETURN_IF_ERROR(AddModel(id, node));
    if (!uncataloged_.empty()) ReportUncataloged();
    // Its lines are in no file.
    first_.parts = {GeneratedPart("", schemas_ + tables_)};
    nodes_.insert(nodes_.begin(), std::move(first_));
    return std::move(nodes_);
  }

 private:
  static bool IsModel(const JsonValue& node) {
    const std::string kind = node["resource_type"].text();
    return kind == "model" || kind == "snapshot";
  }

  std::string InProject(const JsonValue& path) const {
    return (root_ / path.text()).lexically_normal();
  }

  // Gives the name as SQL.
  std::string WithSchema(const std::vector<std::string>& name) {
    for (size_t size = 1; size < name.size(); ++size) {
      const std::string statement =
          Concat("CREATE ", size + 1 < name.size() ? "CATALOG" : "SCHEMA", " IF NOT EXISTS ",
                 JoinNameParts(std::span(name).first(size)), ";\n");
      if (made_.insert(statement).second) schemas_ += statement;
    }
    return JoinNameParts(name);
  }

  bool DeclareFromCatalog(const std::string& id, const std::vector<std::string>& name) {
    const auto table = cataloged_.find(id);
    const std::string columns = table != cataloged_.end() ? ColumnsOf(table->second) : "";
    if (columns.empty() || name.empty()) return false;
    tables_ += Concat("CREATE TABLE IF NOT EXISTS ", WithSchema(name), " (", columns, ");\n");
    return true;
  }

  // For a table whose columns only the warehouse knows.
  void Declare(const std::string& id, const JsonValue& node) {
    const std::vector<std::string> name = RelationOf(node);
    if (DeclareFromCatalog(id, name) || !used_.contains(id) || name.empty()) return;
    uncataloged_.push_back(WithSchema(name));
    first_.missing_tables.push_back(ToName(name));
  }

  void AddSeed(const std::string& id, const JsonValue& node) {
    const std::vector<std::string> name = RelationOf(node);
    const std::string file = InProject(node["original_file_path"]);
    if (cataloged_.contains(id) || !IdentityOf(file) || name.empty()) return Declare(id, node);
    const std::string table = WithSchema(name);
    tables_ += Concat("CREATE TABLE IF NOT EXISTS ", table, " AS FROM read_csv(", QuoteString(file),
                      ", header = true);\n");
    for (const auto& [column, type] : node["config"]["column_types"].members()) {
      tables_ += Concat("ALTER TABLE ", table, " ALTER COLUMN ", QuoteIfNeeded(column), " TYPE ",
                        NearestType(type.text()), " USING NULL;\n");
    }
  }

  Status AddModel(const std::string& id, const JsonValue& node) {
    const std::string materialized = node["config"]["materialized"].text();
    const std::vector<std::string> name = RelationOf(node);
    if (name.empty()) return NotAnArtifact(path_, Concat("the node ", id, " has no name"));
    // dbt has copied it into each model that uses it.
    if (materialized == "ephemeral" && used_.contains(id)) return Status::OK();
    if (node["language"].text() == "python") {
      Declare(id, node);
    } else if (node["compiled_code"].is_text()) {
      AddQuery(id, node, name, materialized);
    } else if (materialized != "ephemeral") {
      first_.faults.push_back({.code = ErrorCode::kInvalidFile,
                               .message = Concat(id, " is not compiled"),
                               .hint = "run dbt compile without --select or --exclude",
                               .file = InProject(node["original_file_path"])});
      if (!DeclareFromCatalog(id, name)) first_.missing_tables.push_back(ToName(name));
    }
    return Status::OK();
  }

  void AddQuery(const std::string& id, const JsonValue& node, const std::vector<std::string>& name,
                const std::string& materialized) {
    const bool is_written = node["compiled_path"].is_text();
    Input input{.parts = {GeneratedPart(
                    InProject(node[is_written ? "compiled_path" : "original_file_path"]),
                    node["compiled_code"].text())}};
    SourceFile& file = input.parts[0].file;
    const std::string table = WithSchema(name);
    // An incremental model may read what its last run has left.
    if (materialized == "incremental" &&
        std::ranges::count(FootprintOf(file).mentions, KeyOf(Mention::Kind::kTable, ToName(name)),
                           &Mention::key) > 0) {
      used_.insert(id);
      Declare(id, node);
    }
    file.model = {name, materialized == "view" || materialized == "ephemeral"};
    if (node["resource_type"].text() == "snapshot")
      input.parts.push_back(GeneratedPart("", SnapshotColumns(node, table)));
    nodes_.push_back(std::move(input));
  }

  void ReportUncataloged() {
    const std::string catalog = path_.parent_path() / "catalog.json";
    first_.faults.push_back(
        {.code = has_catalog_ ? ErrorCode::kUnknownTable : ErrorCode::kFileNotFound,
         .message = has_catalog_ ? Concat(QuoteString(catalog), " lacks tables that models read")
                                 : Concat("there is no file ", QuoteString(catalog)),
         .detail = "it is needed for the columns of " + JoinTexts(uncataloged_),
         .hint = "run dbt docs generate while these tables exist",
         .file = path_});
  }

  std::filesystem::path path_;
  std::filesystem::path root_;
  JsonValue manifest_;
  bool has_catalog_;
  // By dbt's unique ids.
  std::map<std::string, JsonValue> cataloged_;
  std::map<std::string, JsonValue> models_;
  std::set<std::string> used_;

  std::set<std::string> made_;
  std::string schemas_;
  std::string tables_;
  std::vector<std::string> uncataloged_;
  Input first_{.is_named = true};
  std::vector<Input> nodes_;
};

}  // namespace

Result<std::vector<Input>> ReadDbtProject(const std::string& manifest_path) {
  // dbt 1.3 wrote version 7, the first to have `compiled_code`.
  constexpr int kOldest = 7, kNewest = 12;
  ASSIGN_OR_RETURN(const DbtArtifact manifest,
                   DbtArtifact::Read(manifest_path, "manifest", kOldest, kNewest));
  const std::string catalog_path =
      std::filesystem::path(manifest_path).replace_filename("catalog.json");
  DbtArtifact catalog;
  if (IdentityOf(catalog_path)) {
    ASSIGN_OR_RETURN(catalog, DbtArtifact::Read(catalog_path, "catalog", 1, 1));
  }
  return DbtReader(manifest_path, manifest.root(), catalog.root()).Read();
}

}  // namespace bowstring
