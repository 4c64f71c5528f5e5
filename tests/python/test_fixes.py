"""Every clash of names in SQL has fixes, and every fix that is offered runs."""

import pyarrow as pa
import pytest

import bowstring

TABLES = """
    CREATE TABLE a AS FROM (VALUES (1, 'x'), (2, 'y')) t(id, name);
    CREATE TABLE b AS FROM (VALUES (2, 20), (3, 30)) t(id, total);
    CREATE TABLE c AS FROM (VALUES (2, 'Oslo')) t(id, city);
    CREATE TABLE dated AS SELECT DATE '2001-02-03' AS current_date;
    CREATE VIEW twice AS SELECT a.id, b.id FROM a, b;
    CREATE SCHEMA s; CREATE TABLE s.a AS SELECT 7 AS id
"""
CLASHES = [
    "SELECT id FROM a, b",
    "SELECT id, a.id FROM a, b",
    "SELECT id FROM a JOIN b ON id = id WHERE id > 0 ORDER BY id",
    "SELECT id, name FROM a, a other",
    "SELECT id, count(*) FROM a, b GROUP BY a.id",
    "SELECT id, count(*) FROM a, b GROUP BY id",
    "SELECT id, count(*) FROM a, b",
    "SELECT id FROM (SELECT a.id, b.id FROM a, b) s",
    "SELECT s.id FROM (SELECT a.id, b.id FROM a, b) AS s WHERE id > 1",
    "SELECT id FROM (SELECT a.id, b.id FROM a, b)",
    "SELECT id FROM (SELECT * FROM a, b) s, c",
    "SELECT id FROM (SELECT 1 AS id), (SELECT 2 AS id)",
    "SELECT x FROM (VALUES (1, 2, 3)) t(x, x)",
    "WITH w AS (SELECT * FROM a, b) SELECT id FROM w",
    "SELECT id FROM twice",
    "SELECT (SELECT id) FROM twice",
    "SELECT v FROM 'twice.csv'",
    "SELECT id FROM a, s.a",
    "SELECT a.* FROM a, s.a",
    "SELECT id FROM (a FULL JOIN b USING (id)), (c FULL JOIN c d USING (id))",
    "SELECT id AS x, total AS x FROM b ORDER BY x",
    "SELECT id AS x, total AS x FROM b WHERE x > 1",
    "SELECT id AS x, total AS x, x + 1 AS y FROM b",
    "SELECT id, total AS id FROM b ORDER BY id",
    "SELECT a.id, b.id FROM a, b ORDER BY id",
    "SELECT a.id, b.id FROM a, b UNION SELECT 1, 2 ORDER BY id",
    "SELECT a.id, b.id FROM a, b UNION BY NAME SELECT 1 AS id",
    "SELECT city FROM a JOIN b ON a.id = b.id NATURAL JOIN c",
    "SELECT * FROM a JOIN b ON a.id = b.id NATURAL LEFT JOIN c",
    "SELECT city FROM a JOIN b ON a.id = b.id JOIN c USING (id)",
    "SELECT city FROM c JOIN twice USING (id)",
    "SELECT city FROM twice NATURAL JOIN c",
    "SELECT * EXCEPT (id) FROM a, b",
    "SELECT * EXCEPT (id) FROM twice",
    "SELECT * EXCEPT (id, id) FROM a",
    "SELECT * REPLACE (0 AS id) FROM a, b",
    "SELECT * REPLACE (0 AS id, (1 + 1) AS id) FROM a",
    "SELECT current_date FROM dated",
    "SELECT id AS current_date FROM a ORDER BY current_date",
    "SELECT * FROM a, a",
    "SELECT x.total FROM a x JOIN b x ON true",
    "SELECT 1 FROM 'twice.csv', 'twice.csv'",
    "SELECT * FROM range(2), range(3)",
    "SELECT 1 FROM a JOIN (b JOIN a ON true) ON true",
    "WITH w AS (SELECT 1 AS x), w AS (SELECT 2 AS y) FROM w",
    "SELECT * FROM a JOIN b USING (id, id)",
    "SELECT {'k': 1, 'k': 2} AS s",
    "SELECT struct_pack(k := 1, k := 2) AS s",
    "SELECT NULL::STRUCT(k INT, k TEXT) AS s",
    "SELECT * FROM a, b",
    "SELECT *, * FROM a",
    "SELECT 1, 1",
    "FROM twice",
    "FROM 'twice.csv'",
    "SELECT DISTINCT * FROM (SELECT 1 AS id), (SELECT 2 AS id), twice",
    "SELECT * FROM (SELECT * FROM a, b) s UNION ALL SELECT 1, 'a', 2, 3",
    "CREATE TABLE made (x INT, y DECIMAL(9, 2), x TEXT)",
    "CREATE TABLE made AS SELECT * FROM a, b",
    "CREATE TABLE made AS FROM twice",
    "CREATE TABLE made (x, x) AS FROM a",
    "CREATE TABLE made (name) AS FROM a",
    "CREATE TABLE made AS SELECT id FROM a, b",
    "CREATE VIEW made AS SELECT id FROM twice",
    "INSERT INTO b (id, id) VALUES (1, 2)",
    "INSERT INTO b BY NAME SELECT a.id, c.id FROM a, c",
    "COPY (FROM a, b) TO 'out.csv'",
    "COPY a (id, id) TO 'out.csv'",
    "COPY 'twice.csv' TO 'out.parquet'",
    "COPY a TO 'out' (PARTITION_BY (id, id))",
    "SELECT 'é' AS é; SELECT id AS ü FROM twice; SELECT 2",
]


@pytest.fixture
def shop(here):
    (here / "twice.csv").write_text("id,v,v\n1,2,3\n")

    def make():
        context = bowstring.SessionContext(threads=1)
        context.sql(TABLES)
        return context

    return make


def error_of(context, sql):
    with pytest.raises(bowstring.Error) as caught:
        context.sql(sql).to_arrow()
    return caught.value


@pytest.mark.parametrize("sql", CLASHES)
def test_a_clash_has_fixes_and_each_one_runs(shop, sql):
    error = error_of(shop(), sql)
    assert error.code.startswith(("ambiguous_", "duplicate_")), str(error)
    assert error.fixes, str(error)
    assert error.hint
    for fix in error.fixes:
        shop().sql(fix).to_arrow()


def test_a_fix_that_would_not_plan_is_neither_offered_nor_hinted_at(shop):
    error = error_of(shop(), "SELECT id, count(*) FROM a, b GROUP BY a.id")
    assert error.fixes == ["SELECT a.id, count(*) FROM a, b GROUP BY a.id"]
    assert error.hint == "write a.id"


def test_each_column_of_one_name_can_be_reached_by_a_fix(shop, tuples):
    error = error_of(shop(), "SELECT v FROM 'twice.csv'")
    assert [tuples(shop().sql(fix)) for fix in error.fixes] == [[(2,)], [(3,)]]


def test_a_fix_keeps_to_one_table_but_compares_no_column_with_itself(shop):
    error = error_of(shop(), "SELECT id FROM a JOIN b ON id = id")
    assert error.fixes == [
        "SELECT a.id FROM a JOIN b ON a.id = b.id",
        "SELECT b.id FROM a JOIN b ON b.id = a.id",
    ]


@pytest.mark.parametrize(
    ("join", "expected"),
    [
        ("b x JOIN b y ON total = id", ["x.total = y.id", "y.total = x.id"]),
        ("b x JOIN b y ON abs(id) = abs(id)", ["abs(x.id) = abs(y.id)", "abs(y.id) = abs(x.id)"]),
        ("b x JOIN b y ON x.id = id", ["x.id = y.id"]),
        ("b JOIN b ON b.id = b.id AND b.total < b.total", ["b.id = b2.id AND b.total < b2.total"]),
        ("b JOIN b ON b.total = b.id", ["b.total = b2.id", "b.total = b.id"]),
    ],
)
def test_a_fix_of_a_self_join_compares_its_two_sides(shop, join, expected):
    error = error_of(shop(), f"SELECT count(*) FROM {join}")
    assert [fix.split(" ON ")[1] for fix in error.fixes] == expected


def test_no_fix_drops_the_other_columns_of_a_star(shop):
    error = error_of(shop(), "SELECT * FROM b GROUP BY id")
    assert (error.code, error.fixes) == ("ungrouped_column", [])


def test_a_fix_leaves_a_fault_of_another_kind_to_its_own_error(shop):
    error = error_of(shop(), "SELECT id, totl FROM a, b")
    assert error.fixes == ["SELECT a.id, totl FROM a, b", "SELECT b.id, totl FROM a, b"]


def test_recursive_is_advised_only_where_it_helps(shop, tuples):
    shop = shop()
    shop.sql("CREATE TABLE orders (id INTEGER)")
    error = error_of(shop, "WITH ordrs AS (SELECT id FROM ordrs) FROM ordrs")
    assert error.hint == "did you mean orders?"
    error = error_of(shop, "WITH n AS (SELECT 1 AS i UNION SELECT i + 1 FROM n WHERE i < 2) FROM n")
    assert [tuples(shop.sql(fix).sort("i")) for fix in error.fixes] == [[(1,), (2,)]]


def test_a_keyword_is_offered_in_quotes_only_where_it_is_a_name(shop):
    shop = shop()
    shop.sql('CREATE TABLE "order" (id INTEGER)')
    assert error_of(shop, "SELECT id FROM order").fixes == ['SELECT id FROM "order"']
    error = error_of(shop, "SELECT FROM a")
    assert (error.fixes, error.hint) == ([], "")


def test_trying_fixes_runs_nothing_and_calls_no_table_function_again(shop, here):
    shop, calls = shop(), []
    shop.register_table_function("ids", lambda: calls.append(1) or pa.table({"id": [1]}))
    assert len(error_of(shop, "COPY (SELECT id FROM a, ids()) TO 'out.csv'").fixes) == 2
    assert len(error_of(shop, "INSERT INTO b (id) SELECT id FROM a, c").fixes) == 2
    assert (calls, (here / "out.csv").exists(), shop.table("b").count()) == ([1], False, 2)


def test_checking_gives_each_finding_fixes_of_its_own(shop):
    sql = "CREATE TABLE made AS SELECT id, a.name FROM a, b WHERE {} > 1"
    first, second = shop().check(sql.format("id"))
    assert first.fixes == [sql.replace("id", name).format("id") for name in ("a.id", "b.id")]
    assert second.fixes == [sql.format("a.id"), sql.format("b.id")]
