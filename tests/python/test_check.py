"""--check and --qualify."""

import json
import os
import subprocess

import pytest

import bowstring

TABLES = "CREATE TABLE a (id INT, name VARCHAR); CREATE TABLE b (id INT, total INT);\n"


def shell(*arguments, **options):
    command = [os.environ["BOWSTRING_SHELL"], *arguments]
    return subprocess.run(command, capture_output=True, **options)


def findings(sql):
    """Each as its code and the text that it points at."""
    text = (TABLES + sql).encode()
    run = shell("--check", "--error-format=json", input=text)
    found = [json.loads(line) for line in run.stderr.splitlines()]
    assert run.stdout == b""
    assert run.returncode == any(each["severity"] == "error" for each in found)
    return [
        f"{each['code']} {text[each['span']['begin'] : each['span']['end']].decode()}"
        for each in found
    ]


def qualified(sql):
    run = shell("--qualify", input=(TABLES + sql).encode())
    assert run.returncode == 0, run.stderr
    assert shell("--qualify", input=run.stdout).stdout == run.stdout
    return run.stdout.decode().removeprefix(TABLES)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            "SELECT nmae, uper(x), id + true FROM a WHERE 1.5 ORDER BY y; SELEC; FROM c",
            "unknown_column nmae,unknown_function uper,unknown_column x,type_mismatch id + true,"
            "type_mismatch 1.5,unknown_column y,syntax_error SELEC,unknown_table c",
        ),
        (
            "SELECT id, name, count(*), x FROM a",
            "ungrouped_column id,ungrouped_column name,unknown_column x",
        ),
        ("SELECT c.x, y, a.z FROM c JOIN a USING (id)", "unknown_column z,unknown_table c"),
        ("INSERT INTO a (x) SELECT y FROM b", "unknown_column x,unknown_column y"),
        (
            "CREATE VIEW v AS SELECT x, y FROM a; SELECT z FROM v",
            "unknown_column x,unknown_column y",
        ),
        ("SELECT * EXCEPT (x, y) FROM a", "unknown_column x,unknown_column y"),
        ("SELECT 1 FROM a JOIN b USING (x, y)", "unknown_column x,unknown_column y"),
        ("INSERT INTO a (x, y) VALUES (1, 2)", "unknown_column x,unknown_column y"),
        ("SELECT x FROM a ORDER BY 5, y", "unknown_column x,invalid_query 5,unknown_column y"),
        ("FROM a JOIN (SELECT 1 AS name) USING (name)", "type_mismatch name"),
        ("SELECT u, y FROM unnest(x) u", "unknown_column x"),
        ("SELECT y FROM (SELECT unnest(x) FROM a)", "unknown_column x"),
        ("SELECT list_filter(x, e -> e.y) FROM a", "unknown_column x"),
        ("SELECT s.* FROM x", "unknown_table x"),
        ("SELECT * FROM a, b", "duplicate_output *"),
        ("SELECT a.x FROM b, a, a", "unknown_column x,duplicate_alias a"),
    ],
)
def test_independent_errors_are_all_reported(sql, expected):
    assert findings(sql) == expected.split(",")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT upper(nmae) || 'x' AS n FROM a ORDER BY n",
        "SELECT name + 1 FROM (SELECT nmae FROM a)",
        "SELECT name, count(*) FROM a GROUP BY nmae",
        "SELECT q.x, y FROM (SELECT * FROM nope) q UNION SELECT 1, 2",
        "SELECT id FROM a JOIN b USING (idd)",
        "WITH w(x, y) AS (FROM nope) SELECT x, y FROM w",
        "CREATE TABLE c (x INT,,); INSERT INTO c (x) VALUES (1); SELECT x FROM c; DROP TABLE c",
        "CREATE VIEW v AS FROM nope; SELECT x FROM v; DROP VIEW v",
        "CREATE TABLE t AS SELECT nmae FROM a; INSERT INTO t VALUES ('a')",
        "WITH w AS (SELECT plce AS p FROM a) SELECT p.city FROM w",
        "CREATE VIEW v AS SELECT nmae AS n FROM a; SELECT n.f FROM v",
        "FROM a WHERE (id, name) IN (FROM nope)",
        "FROM nope ORDER BY 3",
        "SELECT nope.*, 1 FROM a UNION SELECT 1, 2, 3",
    ],
)
def test_an_error_that_follows_from_another_is_not(sql):
    assert len(findings(sql)) == 1


@pytest.mark.usefixtures("here")
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT date_trunc($1, now()), x FROM read_csv($2)",
        "COPY a TO 'o.parquet'; SELECT o.id FROM './o.parquet'; SELECT id FROM 'o*.parquet'",
        "COPY a TO 'd' (FORMAT csv, PARTITION_BY (id)); SELECT d.id FROM 'd/*/*.csv'",
        "COPY a TO 'o.csv' (HEADER false); SELECT column0 FROM 'o.csv'",
    ],
)
def test_what_is_known_only_when_running_is_not_blamed(sql):
    assert findings(sql) == []


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            "CREATE VIEW v AS FROM a; CREATE VIEW w AS SELECT count(*) FROM v;"
            "CREATE OR REPLACE TABLE a AS FROM read_csv($1); FROM w; DROP TABLE a; FROM w",
            "unknown_table",
        ),
        (
            "CREATE CATALOG c; CREATE TABLE c.t (x INT); CREATE VIEW v AS FROM c.t;"
            "CREATE SCHEMA c; FROM v",
            "unknown_table",
        ),
        (
            "CREATE VIEW v AS SELECT nullif(1, 2); CREATE MACRO nullif(x) AS 1; FROM v",
            "type_mismatch",
        ),
        (
            "CREATE VIEW v AS FROM range(2); CREATE MACRO range(n) AS TABLE SELECT n AS x;"
            "SELECT x FROM v; SELECT v.range FROM v",
            "unknown_column",
        ),
    ],
)
def test_a_view_follows_what_it_reads(context, sql, expected):
    assert [finding.code for finding in context.check(TABLES + sql)] == [expected]


def test_a_written_file_is_read_with_the_readers_options(context, here):
    script = """COPY (SELECT 1 AS a) TO 'd/f.parquet'; COPY (SELECT 1 AS b) TO 'd/f.csv';
        SELECT a, filename FROM read_parquet('d', filename = true);
        SELECT b FROM read_parquet('d')"""
    (finding,) = context.check(script)
    assert 'no column is named "b"' in str(finding)


def test_a_written_file_has_the_keys_of_its_folders(context, here):
    (here / "d/k=1").mkdir(parents=True)
    script = """COPY (SELECT 1 AS a) TO 'd/k=1/f.parquet';
        CREATE EXTERNAL TABLE e (a INT, k INT) STORED AS PARQUET LOCATION 'd';
        SELECT a + k AS x FROM 'd'"""
    assert context.check(script) == []
    assert context.sql(script).to_arrow().to_pylist() == [{"x": 2}]


def test_warnings():
    assert findings("SELECT name, b.total FROM a JOIN b USING (id) WHERE id > 0 ORDER BY name") == [
        "unqualified_column name"
    ]
    assert findings("SELECT id FROM a JOIN b USING (id), range(3)") == ["unqualified_column id"]
    assert findings("FROM a WHERE name IN (SELECT name FROM b)") == ["outer_column name"]
    assert findings("SELECT name FROM a WHERE id = $1 OR id IN (SELECT total FROM b)") == []


def test_nothing_runs_and_nothing_is_written(here):
    script = """CREATE TABLE big AS SELECT x // 0 AS n FROM range(1000000000000) t(x);
        COPY big TO 'out.parquet'; EXPLAIN ANALYZE FROM range(1000000000000);
        SELECT out.n, m FROM 'out.parquet'"""
    assert findings(script) == ["unknown_column m"]
    assert not os.listdir(here)


def test_the_session_is_left_as_it_was(context, rows):
    context.sql("CREATE TABLE t AS SELECT 1 AS x")
    found = context.check("INSERT INTO t VALUES (2); DROP TABLE t; SET threads = 7; FROM t")
    assert [(each.code, each.is_warning) for each in found] == [("unknown_table", False)]
    assert rows("FROM t") == [(1,)]
    assert rows("SHOW threads") == [("threads", "0")]
    assert context.qualify("SELECT x FROM t") == "SELECT t.x FROM t"


def test_a_frames_error_names_its_step(context):
    with pytest.raises(bowstring.Error, match="step: with_column\n") as caught:
        context.sql("SELECT 1 AS x").with_column("y", bowstring.col("z"))
    assert caught.value.step == "with_column"


def test_files_are_checked_in_order_and_named(here):
    (here / "schema.sql").write_text(TABLES)
    (here / "q.sql").write_text(".read schema.sql\n.format csv\nSELECT 'é', nmae\nFROM a")
    assert b"--> q.sql:3:13\n" in shell("--check", "-f", "q.sql").stderr
    found = json.loads(shell("--check", "--error-format=json", "-f", "q.sql").stderr)
    assert (found["file"], found["line"], found["column"]) == ("q.sql", 3, 13)
    assert found["fixes"][0]["replacement"] == "name"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "select  NAME, -- id\r\n\t/* id */ total\nfrom a x, b order by NAME ;",
            "select  x.NAME, -- id\r\n\t/* id */ b.total\nfrom a x, b order by x.NAME ;",
        ),
        ("SELECT (id + 1), 2 FROM a", 'SELECT (a.id + 1) AS "id + 1", 2 FROM a'),
        (
            'SELECT"id",max(id)FROM a GROUP BY 1',
            'SELECT a."id",max(a.id) AS "max(id)" FROM a GROUP BY 1',
        ),
        (
            "SELECT id AS n FROM a WHERE n IN (SELECT max(id) FROM b WHERE name = '')",
            "SELECT a.id AS n FROM a WHERE n IN (SELECT max(b.id) FROM b WHERE a.name = '')",
        ),
        ("SELECT q1 FROM (SELECT 1 AS q1)", "SELECT q2.q1 FROM (SELECT 1 AS q1) AS q2"),
        ("SELECT id FROM a FULL JOIN b USING (id)", "SELECT id FROM a FULL JOIN b USING (id)"),
        (
            "CREATE VIEW v AS SELECT -id FROM a;\n.tables\n",
            'CREATE VIEW v AS SELECT -a.id AS "-id" FROM a;\n.tables\n',
        ),
    ],
)
def test_qualifying(before, after):
    assert qualified(before) == after


def test_qualifying_prints_nothing_after_an_error():
    run = shell("--qualify", "-c", TABLES, "-c", "SELECT id FROM a, b")
    assert (run.returncode, run.stdout) == (1, b"")
    assert run.stderr.startswith(b"error[ambiguous_column]")


def test_qualified_texts_stay_apart():
    run = shell("--qualify", "-c", "SELECT 1 -- one", "-c", "SELECT 2")
    assert run.stdout == b"SELECT 1 -- one\n;\nSELECT 2\n"


@pytest.mark.parametrize(
    "written",
    ["ordres_417", "rders_417", "xorders_417", "zrders_417", "s.orders_417", "ORDERS_417xy"],
)
def test_a_suggestion_among_very_many_tables(context, written):
    tables = "".join(f"CREATE TABLE orders_{i} (a INT);" for i in range(100, 800))
    [finding] = context.check(f"{tables} CREATE SCHEMA s; FROM {written}")
    assert finding.hint == "did you mean orders_417?"


def test_many_macros_are_replaced_and_dropped(context):
    for i in range(40):
        context.sql(f"CREATE MACRO m{i}() AS {i}")
    for i in range(0, 40, 2):
        context.sql(f"DROP MACRO m{i}")
        context.sql(f"CREATE OR REPLACE MACRO m{i + 1}() AS 'new'")
    for i in range(40):
        assert [each.code for each in context.check(f"SELECT upper(m{i}())")] == (
            [] if i % 2 else ["unknown_function"]
        )
