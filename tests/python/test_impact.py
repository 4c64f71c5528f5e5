"""What `impact` reports of a change, and what it does not."""

import re

import pyarrow as pa
import pytest

import bowstring

TABLES = """CREATE TABLE orders (id INT, buyer INT, price INT);
CREATE TABLE people (id INT, name VARCHAR);
"""
ADD = "ALTER TABLE orders ADD COLUMN name VARCHAR"
DROP = "ALTER TABLE orders DROP COLUMN buyer"
RENAME = "ALTER TABLE orders RENAME buyer TO customer"
LOAD = "COPY (SELECT 1 id, 2 buyer, 3 price) TO 'f.{0}'; COPY orders FROM 'f.{0}'"


def retype(kind):
    return f"ALTER TABLE orders ALTER price TYPE {kind}"


def impact(change, *statements):
    """The codes of each statement's findings."""
    found = [set() for _ in statements]
    for finding in bowstring.SessionContext().impact(TABLES + ";\n".join(statements), change):
        line = int(re.search(r"^ *(\d+) \|", str(finding), re.MULTILINE)[1])
        found[line - 1 - TABLES.count("\n")].add(finding.code.removeprefix("changed_"))
    return [" ".join(sorted(codes)) for codes in found]


@pytest.mark.parametrize(
    ("change", "sql", "expected"),
    [
        (ADD, "SELECT price FROM orders", ""),
        (ADD, "SELECT now(), random(), price FROM (FROM orders) WHERE EXISTS (FROM orders)", ""),
        (ADD, "SELECT count(*) FROM (FROM orders UNION ALL FROM orders)", ""),
        (ADD, "SELECT (o).price FROM orders o", ""),
        (ADD, "SELECT price::VARCHAR AS name FROM orders ORDER BY name", ""),
        (ADD, "SELECT price FROM orders WHERE EXISTS (FROM orders o WHERE o.id = $1)", ""),
        (ADD, "INSERT INTO orders (id) VALUES (1)", ""),
        (ADD, "UPDATE orders SET price = 1", ""),
        (ADD, "SELECT nope FROM orders", ""),
        (ADD, "FROM orders", "result"),
        (ADD, "COPY orders TO 'o.csv'", "result"),
        (ADD, "DELETE FROM orders RETURNING *", "result"),
        (ADD, "SELECT o FROM orders o", "meaning result"),
        (ADD, "SELECT name FROM orders JOIN people USING (id)", "ambiguous_column"),
        (ADD, "SELECT o.*, p.name FROM orders o, people p", "duplicate_output"),
        (ADD, "INSERT INTO orders VALUES (1, 2, 3)", "invalid_query"),
        (ADD + " NOT NULL", "INSERT INTO orders (id) VALUES (1)", "not_null_violation"),
        (ADD + " NOT NULL DEFAULT ''", "INSERT INTO orders (id) VALUES (1)", ""),
        (ADD, "SELECT id FROM people WHERE EXISTS (FROM orders WHERE name = 'a')", "meaning"),
        (ADD, "SELECT id FROM people WHERE EXISTS (FROM orders WHERE name = $1)", "meaning"),
        (ADD, "DELETE FROM people WHERE name IN (SELECT name FROM orders)", "meaning"),
        (ADD, "UPDATE people SET name = (SELECT name FROM orders LIMIT 1)", "meaning"),
        (ADD, "SELECT price::VARCHAR AS name FROM orders WHERE name = '1'", "meaning"),
        (ADD, "SELECT price FROM orders NATURAL JOIN people", "meaning"),
        (ADD, "SELECT count(*) FROM (SELECT DISTINCT * FROM orders)", "meaning"),
        (ADD, "SELECT #4 AS x FROM orders, people", "meaning result"),
        (ADD, "PIVOT orders ON buyer USING sum(price)", "meaning result"),
        (ADD, "PIVOT orders ON buyer USING sum(price) GROUP BY id", ""),
        (ADD, "COPY (SELECT 1, 2, 3) TO 'f.csv'; COPY orders FROM 'f.csv'", "invalid_argument"),
        (RENAME, "COPY (SELECT 1, 2, 3) TO 'f.csv'; COPY orders FROM 'f.csv'", ""),
        (RENAME, LOAD.format("json"), "meaning"),
        (RENAME, LOAD.format("parquet"), "unknown_column"),
        (DROP, "CREATE TABLE IF NOT EXISTS people AS SELECT buyer FROM orders", "unknown_column"),
        (DROP, "SELECT price FROM orders", ""),
        (DROP, "SELECT sum(buyer) FROM orders", "unknown_column"),
        (DROP, "WITH unused AS (SELECT buyer FROM orders) SELECT 1", "unknown_column"),
        (DROP, "FROM orders", "result"),
        (DROP, "SELECT b FROM orders o(a, b)", "meaning"),
        (DROP, "FROM orders ORDER BY 2", "meaning result"),
        (DROP, "SELECT price AS buyer FROM orders WHERE buyer > 1", "meaning"),
        (DROP, "SELECT (SELECT max(buyer + id) FROM orders) FROM people p(buyer)", "meaning"),
        (RENAME, "FROM orders", "result"),
        (RENAME, "SELECT buyer FROM orders", "unknown_column"),
        (RENAME, "SELECT count(*) FROM (SELECT DISTINCT * FROM orders)", ""),
        (RENAME, "INSERT INTO orders VALUES (1, 2, 3)", ""),
        (retype("BIGINT"), "SELECT id FROM orders WHERE price > 5 ORDER BY price / 2", ""),
        (retype("DECIMAL(9,2)"), "SELECT id FROM orders WHERE price + 1 IN (5, 6)", ""),
        (retype("DOUBLE"), "SELECT id FROM orders WHERE price BETWEEN 1 AND 2.5", ""),
        (retype("DOUBLE"), "INSERT INTO orders VALUES (1, 2, 3)", ""),
        (retype("DOUBLE"), "SELECT sum(price) AS total FROM orders", "result"),
        (retype("DOUBLE"), "SELECT id FROM orders WHERE price / 2 > 1", "meaning"),
        (retype("VARCHAR"), "SELECT count(price) FROM orders WHERE price IS NOT NULL", ""),
        (retype("VARCHAR"), "SELECT id FROM orders ORDER BY price", "meaning"),
        (retype("VARCHAR"), "SELECT sum(price) FROM orders", "type_mismatch"),
        (retype("TINYINT"), "INSERT INTO orders VALUES (1, 2, 300)", "out_of_range"),
        ("DROP TABLE orders", "SELECT 1 FROM people", ""),
        ("DROP TABLE orders", "SELECT 1 FROM orders", "unknown_table"),
        ("ALTER TABLE orders RENAME TO sales", "TRUNCATE orders", "unknown_table"),
        (f"{DROP}; ALTER TABLE orders ADD buyer INT", "SELECT buyer FROM orders", "meaning"),
    ],
)
def test_one_statement(change, sql, expected, here):
    assert impact(change, sql) == [expected]


def test_a_failure_reaches_all_that_needs_its_statement():
    assert impact(
        DROP,
        "CREATE VIEW v AS SELECT id, buyer FROM orders",
        "CREATE TABLE t AS SELECT id FROM v",
        "CREATE MACRO m() AS (SELECT max(id) FROM t)",
        "SELECT m()",
        "DROP TABLE IF EXISTS t",
        "CREATE TABLE t AS SELECT id FROM people",
        "FROM t",
    ) == ["unknown_column", "unknown_table", "unknown_table", "unknown_function", "", "", ""]


@pytest.mark.parametrize("query", ["SELECT id, buyer FROM orders", "FROM v"])
def test_a_failure_reaches_the_readers_of_a_file(query, here):
    assert impact(
        DROP,
        "CREATE VIEW v AS SELECT id, buyer FROM orders",
        f"COPY ({query}) TO 'o.parquet'",
        "CREATE TABLE t AS SELECT id FROM 'o.parquet'",
        "FROM t",
    )[2:] == ["file_not_found", "unknown_table"]


def test_columns_pass_through_stars_and_files(here):
    assert impact(
        ADD,
        "CREATE TABLE t AS FROM orders",
        "COPY t TO 'o.parquet'",
        "CREATE VIEW v AS FROM 'o.parquet'",
        "SELECT price FROM v",
        "SELECT name FROM v, people",
    ) == ["result", "result", "result", "", "ambiguous_column"]


def test_a_view_passes_on_its_meaning_to_the_queries_that_use_that_part():
    assert impact(
        ADD,
        "CREATE VIEW v AS SELECT id, (SELECT name FROM orders LIMIT 1) AS x FROM people",
        "SELECT x FROM v",
        "SELECT id FROM v",
    ) == ["meaning", "meaning", ""]


def test_the_change_is_made_once_it_can_be():
    statements = "ALTER TABLE orders ADD x INT", "SELECT x FROM orders"
    assert impact("ALTER TABLE orders DROP x", *statements) == ["", "unknown_column"]
    statements = "CREATE OR REPLACE TABLE orders (buyer INT, x INT)", "SELECT buyer FROM orders"
    assert impact(DROP, *statements) == ["", "unknown_column"]


def test_a_constant_that_a_join_pads_is_not_the_constant(context):
    script = """CREATE TABLE t (a INT, z INT);
        SELECT #3 AS x FROM (FROM t LEFT JOIN (SELECT 1 AS c) ON false), (SELECT 1 AS d)"""
    found = context.impact(script, "ALTER TABLE t DROP z")
    assert [finding.code for finding in found] == ["changed_meaning"]


def test_a_table_of_an_attached_folder_is_followed_by_its_path(context, here):
    create = "ATTACH 'w'; CREATE TABLE IF NOT EXISTS w.t (a INT, b INT);"
    script = create + "SELECT a FROM 'w/t'; SELECT b FROM read_delta('w/t')"
    for _ in ("before it exists", "after"):
        found = context.impact(script, "ALTER TABLE w.t DROP b")
        assert [finding.code for finding in found] == ["unknown_column"]
        bowstring.SessionContext().sql(create)


def test_a_finding_says_what_the_name_would_mean(context):
    sql = "SELECT id FROM people p WHERE EXISTS (FROM orders o WHERE name = 'Ada')"
    (finding,) = context.impact(TABLES + sql, ADD)
    assert '"name" would mean o.name, not p.name' in str(finding)
    assert finding.hint == "to keep its meaning, write p.name"
    assert not finding.is_warning


def test_views_files_and_variables_can_be_changed_and_stay_as_they_are(context, here):
    (here / "t.csv").write_text("a,b\n1,2\n")
    context.register("filed", "t.csv")
    context.sql("CREATE VIEW viewed AS FROM filed")
    variable = pa.table({"a": [1], "b": [2]})
    for changed, read in [("filed",) * 2, ("viewed",) * 2, ("filed", "viewed"), ("variable",) * 2]:
        script = f"SELECT a FROM {read}; SELECT b FROM {read}"
        found = context.impact(script, f"ALTER TABLE {changed} DROP b")
        assert [finding.code for finding in found] == ["unknown_column"]
    assert context.sql("FROM viewed").to_arrow().equals(variable)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ("", "invalid_argument"),
        ("DELETE FROM orders", "invalid_argument"),
        ("ALTER TABLE orders", "syntax_error"),
        ("ALTER TABLE ordres DROP id", "unknown_table"),
        ("DROP TABLE ordres", "unknown_table"),
        ("ALTER TABLE orders DROP nope", "unknown_column"),
        ("ALTER TABLE orders ADD id INT", "duplicate_column"),
    ],
)
def test_a_change_that_is_not_valid_is_an_error(context, refused, change, code):
    with refused(code):
        context.impact(TABLES, change)
