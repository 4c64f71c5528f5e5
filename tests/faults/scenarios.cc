#include "faults/scenarios.h"

#include <algorithm>

#include "common/error.h"

namespace bowstring::faults {
namespace {

void AddOperators(std::vector<Scenario>* all) {
  const std::vector<std::pair<std::string, std::string>> queries = {
      {"join", "SELECT a.id, b.s FROM t a FULL JOIN t b ON a.id = b.id + 50 AND a.k = b.k + 1"},
      {"group",
       "SELECT s, sum(id) n, count(DISTINCT k) c, max(s) m, median(id) d FROM t GROUP BY s"},
      {"distinct", "SELECT DISTINCT s, k FROM t EXCEPT SELECT s, 1 FROM t"},
      {"sort", "SELECT id, l FROM t ORDER BY s DESC, id OFFSET 150"},
      {"window",
       "SELECT sum(id) OVER (PARTITION BY k ORDER BY id ROWS 3 PRECEDING) n, "
       "lag(s) OVER (ORDER BY id) p FROM t"},
      {"subquery",
       "WITH c AS (SELECT k, avg(id) m FROM t GROUP BY k) SELECT id FROM t "
       "WHERE id > (SELECT m FROM c WHERE c.k = t.k) AND id NOT IN (SELECT m FROM c)"},
      {"recursion",
       "WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n % 4 + 1 FROM r) FROM r, range(3)"},
  };
  for (const auto& [name, sql] : queries) {
    all->push_back({name, "", sql});
    all->push_back({name + "_spilled", "SET force_spilling = true", sql});
  }
  all->push_back({"functions", "",
                  "SELECT upper(s) || k AS a, regexp_replace(s, 'a+', 'b') AS b, unnest(l) AS c, "
                  "CAST(id AS DECIMAL(20, 2)) / 3 AS d, TRY_CAST(substr(s, 15) AS INT) AS e, "
                  "DATE '2024-01-31' + 1 AS f FROM t WHERE s LIKE '%1%' ORDER BY id, c LIMIT 20"});
}

void AddFiles(std::vector<Scenario>* all) {
  for (const std::string file :
       {"a.csv", "a.csv.gz", "a.jsonl", "a.parquet", "a.arrow", "a.arrows", "a.arrow.zst"}) {
    std::string name = file.substr(2);
    std::ranges::replace(name, '.', '_');
    const std::string rows = Concat("FROM '", file, "'");
    const std::string write = Concat("COPY t TO '", file, "'");
    all->push_back({"read_" + name, write, rows + " WHERE id > 20"});
    all->push_back(
        {"write_" + name, Concat("COPY (SELECT 1 AS old) TO '", file, "'"), write, rows});
  }
  const std::string lake = "COPY t TO 'lake' (PARTITION_BY (k), OVERWRITE)";
  all->push_back({"read_partitions", lake, "SELECT id, k FROM 'lake' WHERE k < 3"});
  all->push_back({"read_confined", lake + "; SET allowed_directories = '.'",
                  "SELECT max(s) FROM 'lake/*/*.parquet'"});
  all->push_back({"write_partitions",
                  "COPY (SELECT 1 AS k, 2 AS old) TO 'lake' (PARTITION_BY (k), OVERWRITE)", lake,
                  "FROM 'lake'"});
  for (const std::string mode : {"append", "overwrite_partitions"}) {
    all->push_back({"write_" + mode, lake,
                    Concat("COPY (SELECT * REPLACE (k + 1 AS k) FROM t WHERE k < 2) TO 'lake' "
                           "(PARTITION_BY (k), ",
                           mode, ")"),
                    "FROM 'lake' ORDER BY id, k"});
  }
  all->push_back({"read_ignoring_errors", "COPY t TO 'a.jsonl'",
                  "SELECT count(*) FROM read_json('a.jsonl', ignore_errors = true)"});
}

void AddCatalogChanges(std::vector<Scenario>* all) {
  const std::string old = "CREATE OR REPLACE TABLE u AS SELECT id, s FROM t WHERE id < 2";
  const std::string columns = "FROM information_schema.columns";
  all->insert(
      all->end(),
      {
          {"insert", old, "INSERT INTO u SELECT id, s FROM t ORDER BY s", "FROM u"},
          {"copy_from", old + "; COPY (SELECT id, s FROM t) TO 'a.csv'", "COPY u FROM 'a.csv'",
           "FROM u"},
          {"update", old, "UPDATE u SET s = t.s || '!' FROM t WHERE t.id = u.id", "FROM u"},
          {"merge", old + "; ALTER TABLE u ADD UNIQUE (id)",
           "MERGE INTO u USING (SELECT DISTINCT id FROM t) USING (id) WHEN MATCHED THEN DELETE "
           "WHEN NOT MATCHED THEN INSERT BY NAME",
           "FROM u ORDER BY id"},
          {"alter", old, "ALTER TABLE u ADD n INTEGER DEFAULT 1", "FROM u"},
          {"create", "DROP TABLE IF EXISTS u", "CREATE TABLE u AS FROM t", columns},
          {"replace", old, "CREATE OR REPLACE TABLE u AS SELECT s, count(*) n FROM t GROUP BY s",
           "FROM u"},
          {"drop", old + "; CREATE OR REPLACE TABLE v (n INT)", "DROP TABLE u, v", columns},
          {"create_catalog", "DROP DATABASE IF EXISTS c", "CREATE DATABASE c",
           "FROM information_schema.schemata"},
          {"set", "SET timeout = 0", "SET timeout = '1h'", "SHOW timeout"},
          {"list_columns",
           "COPY t TO 'a.parquet'; CREATE EXTERNAL TABLE e STORED AS PARQUET LOCATION 'a.parquet'",
           columns},
      });
}

}  // namespace

std::vector<Scenario> Scenarios() {
  std::vector<Scenario> all;
  AddOperators(&all);
  AddFiles(&all);
  AddCatalogChanges(&all);
  return all;
}

}  // namespace bowstring::faults
