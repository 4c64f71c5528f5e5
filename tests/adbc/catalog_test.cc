// What a connection tells about the driver and the tables.
#include <arrow/api.h>
#include <arrow/c/bridge.h>

#include "fixture.h"

namespace bowstring::adbc {
namespace {

// Each object's name, then its children in brackets unless their list is null.
std::string Outline(const arrow::Array& objects) {
  const auto& structs = static_cast<const arrow::StructArray&>(objects);
  const int children = structs.num_fields() == 2 ? 1 : structs.num_fields() == 4 ? 2 : 0;
  std::string text;
  for (int64_t i = 0; i < structs.length(); ++i) {
    text += (i == 0 ? "" : " ") + structs.field(0)->GetScalar(i).ValueOrDie()->ToString();
    if (children == 0 || structs.field(children)->IsNull(i)) continue;
    const auto& lists = static_cast<const arrow::ListArray&>(*structs.field(children));
    text += "[" + Outline(*lists.value_slice(i)) + "]";
  }
  return text;
}

struct Filter {
  int depth = ADBC_OBJECT_DEPTH_ALL;
  const char* catalog = nullptr;
  const char* schema = nullptr;
  const char* table = nullptr;
  const char** types = nullptr;
  const char* column = nullptr;
};

class CatalogTest : public AdbcTest {
 protected:
  void SetUp() override {
    AdbcTest::SetUp();
    Run(R"(CREATE TABLE t (z INTEGER NOT NULL, a DECIMAL(9, 2));
           CREATE VIEW v AS SELECT z FROM t;
           CREATE CATALOG c;
           CREATE SCHEMA c.s;
           CREATE TABLE c.s."it's\a.t" (y VARCHAR))");
  }

  std::shared_ptr<arrow::StructArray> Objects(const Filter& f) {
    EXPECT_EQ(Outcome(AdbcConnectionGetObjects(&connection, f.depth, f.catalog, f.schema, f.table,
                                               f.types, f.column, &stream, &error)),
              "ok");
    const auto batch = arrow::ImportRecordBatchReader(&stream).ValueOrDie()->Next().ValueOrDie();
    EXPECT_TRUE(batch->ValidateFull().ok());
    return batch->ToStructArray().ValueOrDie();
  }

  std::string List(const Filter& filter) { return Outline(*Objects(filter)); }

  std::string Columns(const char* catalog, const char* db_schema, const char* table) {
    return Fields(
        AdbcConnectionGetTableSchema(&connection, catalog, db_schema, table, &schema, &error));
  }
};

TEST_F(CatalogTest, ListsToEachDepth) {
  EXPECT_EQ(List({.depth = ADBC_OBJECT_DEPTH_CATALOGS}), "bowstring c");
  EXPECT_EQ(List({.depth = ADBC_OBJECT_DEPTH_DB_SCHEMAS}), "bowstring[public] c[public s]");
  EXPECT_EQ(List({.depth = ADBC_OBJECT_DEPTH_TABLES}),
            R"(bowstring[public[t v]] c[public[] s[it's\a.t]])");
  EXPECT_EQ(List({}), R"(bowstring[public[t[z a] v[z]]] c[public[] s[it's\a.t[y]]])");
  EXPECT_EQ(Outcome(AdbcConnectionGetObjects(&connection, 4, nullptr, nullptr, nullptr, nullptr,
                                             nullptr, &stream, &error)),
            "INVALID_ARGUMENT 22023 invalid_argument");
}

TEST_F(CatalogTest, FiltersEachLevel) {
  const char* views[] = {"OTHER", "VIEW", nullptr};
  EXPECT_EQ(List({.catalog = ""}), "");
  EXPECT_EQ(List({.schema = ""}), "bowstring[] c[]");
  EXPECT_EQ(List({.catalog = "_", .schema = "S", .table = R"(it's\a%)"}), R"(c[s[it's\a.t[y]]])");
  EXPECT_EQ(List({.catalog = "bow%", .table = "none"}), "bowstring[public[]]");
  EXPECT_EQ(List({.catalog = "bow%", .types = views}), "bowstring[public[v[z]]]");
  EXPECT_EQ(List({.catalog = "bow%", .column = "a"}), "bowstring[public[t[a] v[]]]");
}

TEST_F(CatalogTest, DescribesColumns) {
  std::shared_ptr<arrow::StructArray> level = Objects({.table = "t"});
  const auto descend = [&](const char* name) {
    const auto lists = std::static_pointer_cast<arrow::ListArray>(level->GetFieldByName(name));
    level = std::static_pointer_cast<arrow::StructArray>(lists->value_slice(0));
  };
  const auto values = [&](const char* name) {
    std::string text = level->GetFieldByName(name)->ToString();
    std::erase_if(text, [](char c) { return c == ' ' || c == '\n' || c == '"'; });
    return text;
  };
  descend("catalog_db_schemas");
  descend("db_schema_tables");
  EXPECT_EQ(values("table_type"), "[BASETABLE]");
  EXPECT_EQ(level->GetFieldByName("table_constraints")->null_count(), 0);
  descend("table_columns");
  EXPECT_EQ(level->num_fields(), 19);
  EXPECT_EQ(values("ordinal_position"), "[1,2]");
  EXPECT_EQ(values("xdbc_type_name"), "[INTEGER,DECIMAL(9,2)]");
  EXPECT_EQ(values("xdbc_nullable"), "[0,1]");
  EXPECT_EQ(values("xdbc_is_nullable"), "[NO,YES]");
  EXPECT_EQ(values("remarks"), "[null,null]");
}

TEST_F(CatalogTest, GivesATablesSchema) {
  EXPECT_EQ(Columns(nullptr, nullptr, "t"), "z: int32, a: decimal128(9, 2)");
  EXPECT_EQ(Columns("bowstring", "public", "V"), "z: int32");
  EXPECT_EQ(Columns("c", "s", R"(it's\a.t)"), "y: string");
  EXPECT_EQ(Columns(nullptr, nullptr, "public.t"), "NOT_FOUND 42P01 unknown_table");
  EXPECT_EQ(Columns(nullptr, nullptr, nullptr), "INVALID_ARGUMENT 22023 invalid_argument");
}

TEST_F(CatalogTest, ListsTableTypes) {
  ASSERT_EQ(Outcome(AdbcConnectionGetTableTypes(&connection, &stream, &error)), "ok");
  EXPECT_EQ(Read(&stream), (Lines{"table_type", "BASE TABLE", "VIEW"}));
}

TEST_F(CatalogTest, CancelsAListing) {
  ASSERT_EQ(Outcome(AdbcConnectionGetTableTypes(&connection, &stream, &error)), "ok");
  EXPECT_EQ(Outcome(AdbcConnectionCancel(&connection, &error)), "ok");
  EXPECT_EQ(Read(&stream), Lines{"CANCELLED HY008 cancelled"});
}

TEST_F(CatalogTest, TellsAboutTheDriver) {
  const uint32_t codes[] = {ADBC_INFO_VENDOR_NAME, ADBC_INFO_VENDOR_SUBSTRAIT, 99999,
                            ADBC_INFO_DRIVER_ADBC_VERSION};
  ASSERT_EQ(Outcome(AdbcConnectionGetInfo(&connection, codes, 4, &stream, &error)), "ok");
  EXPECT_EQ(
      Read(&stream),
      (Lines{"info_name info_value", "0 union{string_value: string = bowstring}",
             "4 union{bool_value: bool = false}", "103 union{int64_value: int64 = 1001000}"}));
  ASSERT_EQ(Outcome(AdbcConnectionGetInfo(&connection, nullptr, 0, &stream, &error)), "ok");
  EXPECT_EQ(Read(&stream).size(), 1 + 9);
}

TEST_F(CatalogTest, OnlyConnectionsOfOneDatabaseShareTables) {
  AdbcDatabase separate = {};
  AdbcDatabaseNew(&separate, &error);
  AdbcDatabaseSetOption(&separate, "driver", DriverPath(), &error);
  ASSERT_EQ(Outcome(AdbcDatabaseInit(&separate, &error)), "ok");
  for (AdbcDatabase* owner : {&database, &separate}) {
    AdbcConnection other = {};
    AdbcConnectionNew(&other, &error);
    ASSERT_EQ(Outcome(AdbcConnectionInit(&other, owner, &error)), "ok");
    EXPECT_EQ(Fields(AdbcConnectionGetTableSchema(&other, nullptr, nullptr, "v", &schema, &error)),
              owner == &database ? "z: int32" : "NOT_FOUND 42P01 unknown_table");
    AdbcConnectionRelease(&other, &error);
  }
  AdbcDatabaseRelease(&separate, &error);
}

}  // namespace
}  // namespace bowstring::adbc
