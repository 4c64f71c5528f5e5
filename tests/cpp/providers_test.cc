// Tables, catalogs and streams that the program supplies.
#include <latch>

#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <gmock/gmock.h>

#include "support/results.h"

namespace bowstring {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using ReaderPtr = std::shared_ptr<arrow::RecordBatchReader>;
using TablePtr = std::shared_ptr<arrow::Table>;

TablePtr Rows(const std::string& sql) { return *SessionContext().Sql(sql).Collect(); }
ReaderPtr ReaderOf(const TablePtr& table) {
  return std::make_shared<arrow::TableBatchReader>(table);
}

struct Provider : TableProvider {
  std::shared_ptr<arrow::Schema> schema() const override { return table->schema(); }
  arrow::Result<ReaderPtr> Scan(const ScanRequest& request) const override {
    requests.push_back(request);
    return scan ? scan() : ReaderOf(*table->SelectColumns(request.columns));
  }
  TableStatistics statistics() const override { return estimate(); }

  TablePtr table = Rows("SELECT x AS a, x % 7 AS b, 'v' || x AS c FROM range(100000) t(x)");
  std::function<arrow::Result<ReaderPtr>()> scan;
  std::function<TableStatistics()> estimate = [] { return TableStatistics(); };
  mutable std::vector<ScanRequest> requests;
};

class ProviderTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(CodeOf(ctx_.RegisterTable("p", provider_)), "ok"); }
  Lines Run(const std::string& sql) { return LinesOf(ctx_.Sql(sql)); }
  const ScanRequest& request() const { return provider_->requests.back(); }

  SessionContext ctx_;
  std::shared_ptr<Provider> provider_ = std::make_shared<Provider>();
};

TEST_F(ProviderTest, GetsColumnsAndFiltersAndMayIgnoreThem) {
  EXPECT_THAT(Run("SELECT c FROM p WHERE a > 99998 LIMIT 1"), ElementsAre("c", "v99999"));
  EXPECT_THAT(request().columns, ElementsAre(0, 2));
  ASSERT_EQ(request().filters.size(), 1);
  EXPECT_EQ(request().filters[0].min->ToString(), "99998");
  EXPECT_EQ(request().filters[0].max, nullptr);
  EXPECT_EQ(request().limit, std::nullopt);
  EXPECT_THAT(Run("SELECT count(*) AS n FROM p"), ElementsAre("n", "100000"));
  EXPECT_THAT(request().columns, IsEmpty());
}

TEST_F(ProviderTest, AQueryKeepsOneVersionOfATableThatChangesUnderIt) {
  ASSERT_THAT(Run("CREATE TABLE t AS SELECT 1 AS a; FROM t"), ElementsAre("a", "1"));
  provider_->scan = [&] {
    EXPECT_EQ(CodeOf(ctx_.Sql("INSERT INTO t VALUES (2)").status()), "ok");
    return ReaderOf(provider_->table);
  };
  const DataFrame counts = ctx_.Sql(
      "SELECT count(*) AS n FROM t UNION ALL SELECT sum(b) * 0 FROM p UNION ALL SELECT sum(a) FROM "
      "t");
  EXPECT_THAT(SortedLinesOf(counts), ElementsAre("n", "0", "1", "1"));
  EXPECT_THAT(SortedLinesOf(counts), ElementsAre("n", "0", "2", "3"));
}

TEST_F(ProviderTest, GetsALimitOnlyWhereNoRowIsDroppedOrMovedFirst) {
  EXPECT_THAT(Run("SELECT a + 1 AS n FROM p LIMIT 1 OFFSET 2"), ElementsAre("n", "3"));
  EXPECT_EQ(request().limit, 3);
  for (const std::string rest : {"WHERE a + b > 50000", "ORDER BY a DESC", "GROUP BY a"}) {
    EXPECT_EQ(Run("SELECT a FROM p " + rest + " LIMIT 1").size(), 2);
    EXPECT_EQ(request().limit, std::nullopt) << rest;
  }
}

TEST_F(ProviderTest, GetsTheRangeOfAJoinsKeys) {
  EXPECT_THAT(Run("SELECT c FROM p JOIN range(5, 7) r(k) ON a = k"), ElementsAre("c", "v5", "v6"));
  ASSERT_EQ(request().filters.size(), 1);
  EXPECT_EQ(request().filters[0].max->ToString(), "6");
}

TEST_F(ProviderTest, GetsNoBoundThatItsTypeWouldRound) {
  const auto seconds =
      arrow::MakeArrayFromScalar(arrow::Time32Scalar(1, arrow::TimeUnit::SECOND), 1);
  provider_->table = arrow::Table::Make(arrow::schema({{"t", (*seconds)->type()}}), {*seconds});
  EXPECT_THAT(Run("FROM p WHERE t > '00:00:00.5'"), ElementsAre("t", "00:00:01"));
  EXPECT_THAT(request().filters, IsEmpty());
  EXPECT_THAT(Run("FROM p WHERE t >= '00:00:01'"), ElementsAre("t", "00:00:01"));
  EXPECT_EQ(request().filters.at(0).min->type->id(), arrow::Type::TIME32);
}

TEST_F(ProviderTest, StatisticsChooseTheSideThatIsHeld) {
  const std::string sql = "SELECT c FROM p JOIN range(1000) r(k) ON a = k";
  const auto is_held = [&] {
    const std::string plan = *ctx_.Sql(sql).Explain();
    return plan.find("Scan p") > plan.find("Scan range");
  };
  EXPECT_FALSE(is_held());
  provider_->estimate = [] { return TableStatistics{.rows = 3}; };
  EXPECT_TRUE(is_held());
  EXPECT_EQ(*ctx_.Sql(sql).Count(), 1000);
}

struct Partitioned : TableProvider {
  std::shared_ptr<arrow::Schema> schema() const override { return table->schema(); }
  arrow::Result<std::vector<Partition>> ScanPartitions(const ScanRequest& request) const override {
    std::vector<Partition> partitions;
    for (int64_t first = 0; first < table->num_rows(); first += 250) {
      partitions.emplace_back([this, first, &request] {
        before_opening();
        return ReaderOf(*table->Slice(first, 250)->SelectColumns(request.columns));
      });
    }
    if (last) partitions.push_back(*last);
    return partitions;
  }

  TablePtr table = Rows("SELECT x AS a, -x AS b FROM range(1000) t(x)");
  std::function<void()> before_opening = [] {};
  std::optional<Partition> last;
};

TEST(PartitionsTest, AreOpenAtOnceAndKeepTheirOrder) {
  const auto provider = std::make_shared<Partitioned>();
  std::latch all_open(4);
  provider->before_opening = [&] { all_open.arrive_and_wait(); };
  const SessionContext ctx({.threads = 4, .batch_size = 16});
  EXPECT_TRUE((*ctx.FromProvider(provider).Collect())->Equals(*provider->table));
}

TEST(PartitionsTest, MisuseIsCoded) {
  const TableProvider::Partition partitions[] = {
      nullptr, [] { return ReaderPtr(); }, [] { return arrow::Status::IOError("gone"); },
      []() -> ReaderPtr { throw std::runtime_error("thrown"); }};
  const auto provider = std::make_shared<Partitioned>();
  const DataFrame rows = SessionContext().FromProvider(provider);
  for (const auto& partition : partitions) {
    provider->last = partition;
    EXPECT_EQ(CodeOf(rows.Collect().status()), "extension_failed");
  }

  struct WithoutScan : TableProvider {
    std::shared_ptr<arrow::Schema> schema() const override { return Rows("SELECT 1")->schema(); }
  };
  const DataFrame none = SessionContext().FromProvider(std::make_shared<WithoutScan>());
  EXPECT_EQ(CodeOf(none.Collect().status()), "extension_failed");
}

TEST_F(ProviderTest, MisuseIsCodedAndTheSessionGoesOn) {
  const std::function<arrow::Result<ReaderPtr>()> scans[] = {
      [] { return arrow::Status::IOError("gone"); },
      [] { return arrow::Status::AlreadyExists("which would end a scan early"); },
      []() -> ReaderPtr { throw std::runtime_error("thrown"); },
      [] { return ReaderPtr(); },
      [] { return ReaderOf(Rows("SELECT 'text' AS a")); },
      [] { return ReaderOf(Rows("SELECT 1::BIGINT AS b")); },
      [] {
        return SessionContext().Sql("SELECT 1 / (x - 90000) AS a FROM range(99999) t(x)").Stream();
      },
  };
  for (const auto& scan : scans) {
    provider_->scan = scan;
    EXPECT_THAT(Run("SELECT a FROM p"), ElementsAre("error extension_failed"));
  }
  provider_->scan = scans[0];
  const Diagnostic failure = Diagnostic::From(ctx_.Table("p").Count().status());
  EXPECT_EQ(failure.message, "the provider of \"p\" failed: gone");
  EXPECT_TRUE(failure.cause.IsIOError());
  provider_->scan = [&] { return ReaderOf(provider_->table); };
  EXPECT_THAT(Run("SELECT c FROM p WHERE a = 7"), ElementsAre("c", "v7"));
  provider_->estimate = []() -> TableStatistics { throw std::runtime_error("thrown"); };
  EXPECT_THAT(Run("FROM p"), ElementsAre("error extension_failed"));
  EXPECT_EQ(CodeOf(ctx_.RegisterTable("q", std::shared_ptr<TableProvider>())), "invalid_argument");
  EXPECT_EQ(CodeOf(ctx_.FromProvider(TableProvider::FromArrow(nullptr)).status()),
            "extension_failed");
}

struct Shelf : CatalogProvider {
  arrow::Result<std::shared_ptr<TableProvider>> FindTable(const TableName& name) const override {
    asked.push_back(name.schema + "." + name.table);
    if (name.table == "broken") return arrow::Status::IOError("no connection");
    if (name.table != "Books") return nullptr;
    return TableProvider::FromArrow(Rows("SELECT '" + name.schema + "' AS place"));
  }
  arrow::Result<std::vector<TableName>> ListTables() const override {
    return std::vector<TableName>{{"public", "Books"}, {"attic", "Books"}};
  }

  mutable Lines asked;
};

TEST_F(ProviderTest, ACatalogIsAskedOnlyForWhatIsNamed) {
  const auto shelf = std::make_shared<Shelf>();
  ASSERT_EQ(CodeOf(ctx_.RegisterCatalog("lib", shelf)), "ok");
  EXPECT_THAT(Run("SHOW TABLES FROM lib.attic"), ElementsAre("name", "Books"));
  EXPECT_THAT(shelf->asked, IsEmpty());
  EXPECT_THAT(Run("SELECT lib.attic.books.place FROM lib.Books, LIB.attic.BOOKS"),
              ElementsAre("place", "attic"));
  EXPECT_THAT(shelf->asked, ElementsAre("public.Books", "attic.BOOKS", "attic.Books"));
  EXPECT_THAT(
      Run("SELECT count(*) AS n FROM information_schema.columns WHERE table_catalog = 'lib'"),
      ElementsAre("n", "2"));
  EXPECT_THAT(Diagnostic::From(ctx_.Table("lib.boks").status()).hint,
              HasSubstr("lib.public.Books"));
  EXPECT_THAT(Run("FROM lib.broken"), ElementsAre("error extension_failed"));
  for (const char* sql : {"DROP TABLE IF EXISTS lib.books", "CREATE TABLE lib.t (x INT)",
                          "CREATE SCHEMA lib.s", "INSERT INTO lib.books VALUES ('x')"})
    EXPECT_EQ(CodeOf(ctx_.Sql(sql).status()), "not_supported") << sql;
  EXPECT_EQ(CodeOf(ctx_.RegisterCatalog("bowstring", shelf)), "already_exists");
  EXPECT_THAT(Run("DROP CATALOG lib; FROM lib.books"), ElementsAre("error unknown_table"));
}

TEST_F(ProviderTest, AStreamServesOneQueryHoweverOftenThatReadsIt) {
  const std::pair<const char*, const char*> cases[] = {
      {"SELECT count(*) FROM s", "100000"},
      {"SELECT count(*) FROM s x JOIN s y ON x.a = y.b", "100000"},
      {"SELECT count(*) FROM s WHERE a > (SELECT avg(a) FROM s)", "50000"},
      {"SELECT count(*) FROM (SELECT a FROM s UNION ALL SELECT b FROM s)", "200000"},
      {"SELECT count(*) FROM s WHERE a < 9 AND 2 < (SELECT count(*) FROM range(9) r(k) WHERE k < "
       "a)",
       "6"},
      {"WITH RECURSIVE r(n) AS (SELECT 0::BIGINT UNION ALL SELECT a FROM r JOIN s ON a = n + 1 "
       "WHERE a < 5) SELECT count(*) FROM r",
       "5"},
  };
  for (const auto& [sql, count] : cases) {
    ASSERT_EQ(CodeOf(ctx_.RegisterTable("s", ReaderOf(provider_->table))), "ok");
    EXPECT_TRUE(ctx_.Sql(sql).Explain().ok());
    EXPECT_THAT(Run(sql), ElementsAre("count(*)", count)) << sql;
    EXPECT_THAT(Run(sql), ElementsAre("error stream_consumed")) << sql;
  }
}

TEST_F(ProviderTest, AReaderThatIsHandedOverTwiceIsOneStream) {
  const ReaderPtr reader = ReaderOf(provider_->table);
  EXPECT_EQ(*ctx_.FromArrow(reader).Join(ctx_.FromArrow(reader), {"a"}).Count(), 100000);
  EXPECT_EQ(CodeOf(SessionContext().FromArrow(reader).Count().status()), "stream_consumed");
}

TEST_F(ProviderTest, ABatchThatBeliesItsSchemaIsRefused) {
  const auto batch = arrow::RecordBatch::Make(arrow::schema({{"a", arrow::utf8()}}), 1,
                                              {Rows("SELECT 1")->column(0)->chunk(0)});
  EXPECT_EQ(CodeOf(ctx_.FromArrow(batch).status()), "invalid_argument");
}

TEST_F(ProviderTest, GetsNoBoundThatIsNotText) {
  EXPECT_THAT(Run("SELECT c FROM p WHERE c LIKE 'ÿ%'"), ElementsAre("c"));
  EXPECT_EQ(request().filters.at(0).min->ToString(), "ÿ");
  EXPECT_EQ(request().filters.at(0).max, nullptr);
}

TEST_F(ProviderTest, AStreamIsReadAsItIsNeededAndInOrder) {
  ArrowArrayStream stream{};
  ASSERT_TRUE(arrow::ExportRecordBatchReader(
                  *SessionContext().Sql("FROM range(1000000000000) t(x)").Stream(), &stream)
                  .ok());
  const DataFrame endless = ctx_.FromArrow(&stream);
  const DataFrame some = endless.Filter(Col("x") % 50000 == 1).Limit(3).Cache();
  EXPECT_THAT(LinesOf(some), ElementsAre("x", "1", "50001", "100001"));
  EXPECT_EQ(*some.Count(), 3);
  EXPECT_THAT(LinesOf(endless), ElementsAre("error stream_consumed"));
  EXPECT_EQ(CodeOf(ctx_.FromArrow(&stream).status()), "invalid_argument");
}

TEST(PlanSqlTest, AFieldIsACallOfStructExtract) {
  const auto type = arrow::struct_({{"x", arrow::int64()}, {"y", arrow::boolean()}});
  const LogicalPlan plan =
      *PlanSql("SELECT s FROM t WHERE s.y", {{"t", arrow::schema({{"s", type}})}});
  const PlanExpr field = plan.inputs().at(0).expressions().at(0);
  EXPECT_EQ(field.As<PlanExpr::Call>()->name, "struct_extract");
  EXPECT_EQ(field.inputs().at(1).As<PlanExpr::Literal>()->value->ToString(), "y");
}

TEST(PlanSqlTest, PlansFromSchemasAlone) {
  const auto schema = arrow::schema({{"id", arrow::int64()}});
  const auto plan_of = [&](const char* sql) {
    return PlanSql(sql, {{"c.s.t", schema}, {"u", schema}});
  };
  const LogicalPlan plan = *plan_of("SELECT t.id FROM c.s.t WHERE id < 5");
  const LogicalPlan filter = plan.inputs().at(0);
  const PlanExpr test = filter.expressions().at(0);
  EXPECT_EQ(test.As<PlanExpr::Call>()->name, "<");
  EXPECT_EQ(test.inputs()[0].As<PlanExpr::Column>()->id, filter.schema().field(0).id());
  EXPECT_TRUE(test.inputs()[1].As<PlanExpr::Literal>()->value->Equals(arrow::Int64Scalar(5)));
  EXPECT_EQ(filter.inputs()[0].As<LogicalPlan::Scan>()->table_name, "t");
  EXPECT_THAT(LinesOf(SessionContext().FromPlan(plan)), ElementsAre("error extension_failed"));
  EXPECT_EQ(CodeOf(plan_of("SELECT id FROM c.s.t, u").status()), "ambiguous_column");
  EXPECT_EQ(CodeOf(plan_of("DROP TABLE u").status()), "invalid_query");
  EXPECT_EQ(CodeOf(plan_of("FROM read_csv('README.md')").status()), "not_supported");
}

}  // namespace
}  // namespace bowstring
