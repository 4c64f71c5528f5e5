"""Which files a project has, and the order in which they run."""

import itertools
import os
import random
from pathlib import Path

import pytest
from project_files import faults, findings, named, printed, project, shell
from saving import save

pytestmark = pytest.mark.usefixtures("here")

TABLE = "CREATE TABLE t AS SELECT 1 AS x"


def test_a_folder_is_its_sql_files_each_once():
    for name in [
        "p/b.sql",
        "p/a/z.SQL",
        "p/_c.sql",
        "p/.d.sql",
        "p/.git/e.sql",
        "p/f.txt",
        "q/g.sql",
    ]:
        save(name, f"SELECT 1 AS {Path(name).stem.strip('.')}")
    save("p/empty.sql", "")
    os.symlink("..", "p/a/loop")
    os.symlink("../q", "p/linked")
    os.symlink("b.sql", "p/same.sql")
    os.mkfifo("p/pipe.sql")
    assert printed("-f", "p")[::2] == ["_c", "z", "b", "g"]
    assert printed("-f", "p", "-f", "p/", "-f", "p/_c.sql")[::2] == ["z", "b", "g", "_c"]
    assert printed("-f", "p/**/[bg].sql")[::2] == ["b", "g"]
    assert printed("-f", "p/b.sql", "-f", "p/b.sql")[::2] == ["b", "b"]


def test_a_name_with_wildcards_may_be_a_file():
    project(**{"[a]": "SELECT 1 AS right_one", "a": "SELECT 1 AS wrong"})
    assert printed("-f", "p/[a].sql") == ["right_one", "1"]


@pytest.mark.parametrize("path", ["missing.sql", "missing/*.sql", "empty", "broken", ""])
@pytest.mark.parametrize("mode", [[], ["--check"]])
def test_a_path_without_sql_is_an_error(path, mode):
    os.mkdir("empty")
    os.mkdir("broken")
    os.symlink("nowhere", "broken/a.sql")
    assert [found["code"] for found in findings(*mode, "-f", path)] == ["file_not_found"]


@pytest.mark.parametrize(
    ("use", "creation"),
    [
        ("FROM t", TABLE),
        ('FROM bowstring.public."T"', TABLE),
        ("FROM t", "CREATE TABLE main.t AS SELECT 1 AS x"),
        ("FROM straße", "CREATE VIEW STRAẞE AS SELECT 1"),
        ("SELECT 1 FROM range(1) a JOIN range(1) b ON a.range IN (1, 2), t", TABLE),
        ("SELECT 1 FROM (range(1) a CROSS JOIN (t))", TABLE),
        ("SELECT 1 FROM (VALUES (1), (2)) v(a), t", TABLE),
        ("SELECT 1 FROM VALUES (1) v(a), u: t", TABLE),
        ("SELECT extract(year FROM (SELECT DATE '2020-01-01' FROM t))", TABLE),
        ("WITH t AS (FROM t) FROM t", TABLE),
        ("FROM (WITH t AS (SELECT 1 AS y) FROM t) a, t", TABLE),
        ("WITH t AS (SELECT 1) FROM public.t", TABLE),
        ("TABLE t", TABLE),
        ("DESCRIBE t", TABLE),
        ("FROM (SUMMARIZE t)", TABLE),
        ("PIVOT t ON x IN (1) USING count(*)", TABLE),
        ("COPY t TO 'out.csv'", TABLE),
        ("WITH s AS (SELECT 2) INSERT INTO t FROM s", TABLE),
        ("CREATE TABLE u (y INT); DELETE FROM u USING t WHERE y = x", TABLE),
        ("CREATE TABLE u (y INT); UPDATE u SET y = x FROM t", TABLE),
        ("CREATE TABLE u (y INT); MERGE INTO u USING t ON y = x WHEN MATCHED THEN DELETE", TABLE),
        ("TRUNCATE t", TABLE),
        ("ALTER TABLE t ADD COLUMN y INT", TABLE),
        ("DROP TABLE t", TABLE),
        ("FROM u", f"{TABLE}; ALTER TABLE t RENAME TO u"),
        ("SELECT twice(1)", "CREATE MACRO twice(x) AS 2 * x"),
        ("SELECT x.twice() FROM range(1) r(x)", "CREATE MACRO twice(x) AS 2 * x"),
        ("SELECT s.one()", "CREATE SCHEMA s; CREATE MACRO s.one() AS 1"),
        ("FROM ones(1)", "CREATE FUNCTION ones(n) AS TABLE FROM range(n)"),
        *(
            (use, "CREATE TYPE mood AS ENUM ('a')")
            for use in [
                "SELECT 'a'::mood",
                "SELECT CAST(NULL AS STRUCT(m mood))",
                "SELECT NULL::MAP(INT, mood)",
                "SELECT NULL::ARRAY<mood>",
                "CREATE TABLE u (id INT, m mood[])",
                "CREATE TYPE other AS mood",
                "CREATE TABLE u (id INT); ALTER TABLE u ADD COLUMN m mood",
            ]
        ),
        ("CREATE TABLE s.u (x INT)", "CREATE SCHEMA s"),
        ("CREATE SCHEMA c.s", "CREATE CATALOG c"),
        ("CREATE TABLE lake.u (x INT)", "ATTACH 'lake'"),
        ("FROM './o.csv'", "COPY (SELECT 1 AS x) TO 'o.csv'"),
        ("FROM read_parquet('o*.parquet')", "COPY (SELECT 1 AS x) TO 'o1.parquet'"),
        ("FROM 'o/*/*.parquet'", "COPY (SELECT 1 x, 2 y) TO 'o' (FORMAT parquet, PARTITION_BY x)"),
        ("CREATE TABLE u (x INT); COPY u FROM 'o.csv'", "COPY (SELECT 1 AS x) TO 'o.csv'"),
        ("CREATE EXTERNAL TABLE u STORED AS CSV LOCATION 'o.csv'", "COPY (SELECT 1 x) TO 'o.csv'"),
        ("EXECUTE q", "PREPARE q AS SELECT 1"),
    ],
)
def test_a_use_waits_for_the_file_that_creates_the_name(context, use, creation):
    project(a=use, b=creation)
    assert context.check(use) != []
    printed(*named("a", "b"))


@pytest.mark.parametrize(
    "sql",
    [
        "WITH t AS (SELECT 1) FROM t",
        "WITH s(x) AS MATERIALIZED (SELECT 1), T AS (FROM s) SELECT (FROM t)",
        "WITH RECURSIVE t(n) AS (SELECT 1 UNION SELECT n FROM t) FROM t",
        "SELECT t.x AS t FROM range(1) t(x) ORDER BY x, t",
        "SELECT extract(year FROM t), t IS DISTINCT FROM t FROM (SELECT DATE '2020-01-01' AS t)",
        "SELECT trim(FROM t), 'FROM t' /* FROM t */ FROM (SELECT 'a' AS t) GROUP BY 1, t",
        "CREATE TABLE u (mood INT, t INT); UPDATE u SET mood = 1, t = 2 RETURNING mood, t",
        "SELECT list(mood) FROM (SELECT 1 AS mood, [1] AS t) WHERE mood IN t",
        "FROM unnest(string_split('t.csv', '')), read_csv('u.csv', nullstr = 't.csv')",
        "CREATE SCHEMA s; CREATE TABLE s.t (x INT); FROM s.t",
    ],
)
def test_what_only_looks_like_a_use_makes_no_cycle(sql):
    save("u.csv", "y\n1\n")
    made = f"{TABLE}; CREATE TYPE mood AS INT; COPY t TO 't.csv'"
    project(a=f"CREATE TABLE first (x INT); {sql}", b=f"FROM first; {made}")
    printed("-f", "p")


def test_in_a_folder_a_table_is_filled_before_it_is_read_and_dropped_last():
    project(
        a_drop="DROP TABLE t",
        b_report="SELECT sum(x) AS through_views FROM w",
        c_report="SELECT sum(x) AS direct FROM t",
        d_load="INSERT INTO t VALUES (10)",
        e_change="UPDATE t SET x = 2 * x",
        schema=f"{TABLE}; CREATE VIEW v AS FROM t; CREATE VIEW w AS FROM v",
        z_reset="DROP TABLE IF EXISTS t",
    )
    expected = ["through_views", "22", "direct", "22"]
    assert printed("-f", "p") == printed("-f", "p/*.sql") == expected
    assert printed("-f", *sorted(Path("p").iterdir())) == expected


def test_numbered_files_keep_their_order():
    project(
        **{"1": TABLE, "2": "CREATE TABLE kept AS FROM t", "3": "DELETE FROM t", "4": "FROM kept"}
    )
    assert printed("-f", "p") == ["x", "1"]


@pytest.mark.parametrize(
    "names",
    [
        ["1_a", "2_a", "10_a", "11_a"],
        ["V1__a", "V1.1__a", "V1.10__a", "V2__a"],
        ["V9__a", "V9_1__a", "V10__a", "V11__a"],
    ],
)
def test_numbers_count_by_their_value(names):
    steps = [TABLE, "UPDATE t SET x = x + 1", "CREATE TABLE kept AS FROM t", "DELETE FROM t"]
    project(**dict(zip(names, steps, strict=True)))
    expanded = sorted(f"p/{name}.sql" for name in names)
    for paths in (["p"], expanded):
        assert printed("-f", *paths, "-c", "FROM kept") == ["x", "2"]


def test_a_folder_starts_with_its_settings():
    project(a="SELECT 1 / 2 AS x", settings="SET integer_division = false")
    assert printed("-f", "p") == ["x", "0.5"]
    assert printed(*named("a", "settings")) == ["x", "0"]


def test_a_glob_does_not_wait_for_more_than_has_been_written():
    project(
        first="COPY (SELECT 1 x) TO 'o1.csv'",
        read="SELECT sum(x) AS x FROM 'o*.csv'",
        second="COPY (SELECT 2 x) TO 'o2.csv'",
    )
    assert printed(*named("first", "read", "second")) == ["x", "1"]


def test_a_named_file_does_not_wait_for_what_it_can_do_without():
    project(alter="ALTER TABLE IF EXISTS t ADD COLUMN y INT", table=TABLE)
    assert printed(*named("alter", "table"), "-c", "FROM t") == ["x", "1"]
    assert printed("-f", "p", "-c", "FROM t") == ["x,y", "1,"]


def test_no_file_moves_past_a_quit():
    project(a="SELECT 1 AS x;\n.quit\nFROM t", b=f"{TABLE}; SELECT 2 AS y")
    assert shell("--format=csv", *named("a", "b")).stdout.split() == [b"x", b"1"]


def test_files_that_create_one_name():
    project(a="FROM t", b="CREATE OR REPLACE TABLE t AS SELECT 2 AS x", c=TABLE)
    assert printed("-f", "p") == ["x", "2"]
    project(b=TABLE)
    assert faults("-f", "p") == [("already_exists", "p/c.sql")]


def test_any_file_that_makes_sure_of_a_schema_will_do():
    schema = "CREATE SCHEMA IF NOT EXISTS s"
    project(a=f"{schema}; FROM s.b", b="CREATE TABLE s.b AS SELECT 1 AS x", c=schema)
    assert printed("-f", "p") == ["x", "1"]


def test_named_files_keep_an_order_that_works():
    save("t.csv", "x\n5\n")
    project(read="FROM t", replace="CREATE OR REPLACE TABLE t AS SELECT 6 AS x", table=TABLE)
    project(load="INSERT INTO t VALUES (2)", drop="DROP TABLE t")
    assert printed("--table=t=t.csv", *named("read", "replace")) == ["x", "5"]
    assert printed(*named("table", "read", "load")) == ["x", "1"]
    assert printed(*named("table", "read", "drop", "replace", "read")) == ["x", "1", "x", "6"]
    # These would fail where they are.
    assert printed(*named("read", "table", "load")) == ["x", "1", "2"]
    assert printed(*named("table", "drop", "read", "replace")) == ["x", "6"]
    assert printed("-c", "FROM t", *named("table")) == ["x", "1"]


@pytest.mark.parametrize(
    ("setup", "use", "later"),
    [
        ("COPY (SELECT 1 x) TO 'o1.csv'", "FROM 'o*.csv'", "COPY (SELECT 2 x) TO 'o2.csv'"),
        (
            "ATTACH 'd'; CREATE TABLE d.t AS SELECT 1 x",
            "FROM d.t",
            "CREATE OR REPLACE TABLE d.t (y INT)",
        ),
        ("", "SELECT abs(-1) AS x", "CREATE MACRO abs(x) AS 2"),
        (
            "",
            "SELECT count(*) AS x FROM range(1)",
            "CREATE MACRO range(n) AS TABLE VALUES (1), (2)",
        ),
        ("", "SELECT coalesce(getvariable('v'), 1) AS x", "SET VARIABLE v = 2"),
    ],
)
def test_a_named_file_does_not_wait_for_what_exists(setup, use, later):
    assert shell("-c", setup).returncode == 0
    project(use=use, later=later)
    assert printed("-c", "ATTACH 'd'", *named("use", "later")) == ["x", "1"]


def test_a_folder_reads_what_this_run_has_made():
    for n in (1, 2):
        project(a="FROM t", b=f"CREATE OR REPLACE TABLE t AS SELECT {n} AS x")
        assert printed("--database=d", "-f", "p") == ["x", str(n)]


def test_a_file_may_be_written_by_what_runs_before_it():
    for n in (1, 2):
        write = f"COPY (SELECT 'SELECT {n} AS x') TO 'a.sql' (FORMAT csv, HEADER false)"
        assert shell("--format=csv", "-c", write, "-f", "a.sql").stdout.split() == [b"x", b"%d" % n]
    assert shell("--format=csv", "-f", "/dev/stdin", input=b"SELECT 1 AS x").stdout == b"x\n1\n"


def test_every_order_of_naming_gives_the_same_rows():
    project(
        a=TABLE,
        b="CREATE VIEW v AS FROM t",
        c="SELECT f(x) AS y FROM v",
        d="CREATE MACRO f(x) AS -x",
    )
    for names in itertools.permutations("abcd"):
        assert shell("--format=csv", *named(*names)).stdout == b"y\n-1\n"


def test_a_long_chain_in_random_order(context):
    names = [f"m{n}" for n in range(1500)]
    random.Random(1).shuffle(names)
    project(**{b: f"CREATE TABLE {b} AS FROM {a}" for a, b in itertools.pairwise(names)})
    project(first=f"CREATE TABLE {names[0]} (x INT)")
    assert context.check(Path("p")) == []
    project(first=f"CREATE TABLE {names[0]} AS FROM {names[-1]}")
    (cycle,) = context.check(Path("p"))
    assert "1500 files need each other" in str(cycle)


def test_a_cycle_shows_itself_and_hides_nothing():
    project(
        a="CREATE TABLE a AS SELECT f(1) AS x, 1::mood FROM b, 'o.csv';\nSELECT nope; FROM b",
        b="CREATE TYPE mood AS INT; CREATE MACRO f(x) AS x;\nCREATE VIEW b AS\n  FROM c",
        c="CREATE TABLE c AS FROM a; COPY c TO 'o.csv'",
        d="SELECT x FROM c; FROM missing",
    )
    found = findings("--check", "-f", "p")
    assert [(finding["code"], finding["file"]) for finding in found] == [
        ("dependency_cycle", "p/a.sql"),
        ("unknown_column", "p/a.sql"),
        ("unknown_table", "p/d.sql"),
    ]
    assert found[0]["detail"].splitlines() == [
        "p/a.sql:1:53 uses 'o.csv', which p/c.sql:1:37 writes",
        "p/c.sql:1:24 uses a, which p/a.sql:1:14 creates",
    ]
    for mode in [[], ["--qualify"], ["--rename=a.x=y"], ["--impact=DROP TABLE a"]]:
        assert findings(*mode, "-f", "p") == found[:1]


def test_a_name_that_exists_already_closes_no_cycle():
    save("t.csv", "x\n5\n")
    project(a="CREATE OR REPLACE TABLE t AS SELECT x + 1 AS x FROM u", b="CREATE TABLE u AS FROM t")
    assert printed("--table=t=t.csv", "-f", "p", "-c", "FROM t") == ["x", "6"]


def test_a_file_with_a_syntax_error_has_its_place():
    project(
        a="SELECT nope FROM u; FROM t", b="CREATE TABLE t AS SELECT 1 +; CREATE TABLE u (x INT)"
    )
    assert faults("-f", "p") == [("syntax_error", "p/b.sql"), ("unknown_column", "p/a.sql")]


def test_read_is_followed():
    project(
        a="FROM t",
        b="SELECT '\n.read no' AS s WHERE false;\n.timer off\n  .read 'p/c.sql';",
        c=TABLE,
    )
    assert printed("-f", "p") == ["s", "x", "1"]
    assert faults("--set=file_access=false", *named("b")) == [("access_denied", "p/b.sql")]
    project(c=".read p/b.sql\n.read p/b.sql")
    assert ("limit_exceeded", "p/c.sql") in faults("-f", "p")


def test_a_byte_order_mark_takes_no_column():
    project(a="\ufeff.timer off\r\nFROM t", b="\ufeffSELECT nope;\r\n" + TABLE)
    assert [(found["line"], found["column"]) for found in findings("--check", "-f", "p")] == [
        (1, 8)
    ]


def test_qualifying_prints_a_script_that_runs():
    project(a="SELECT x FROM t -- last", b=TABLE)
    script = shell("--qualify", "-f", "p").stdout
    assert script == f"{TABLE}\n;\nSELECT t.x FROM t -- last".encode()


def test_qualifying_reports_the_first_error_of_each_file():
    project(a="SELECT nope; SELECT never", b="SELECT 1 AS x, 2 AS x", c="FROM nowhere")
    assert [(found["code"], found["file"]) for found in findings("--qualify", "-f", "p")] == [
        ("unknown_column", "p/a.sql"),
        ("unknown_table", "p/c.sql"),
    ]


def test_the_places_of_many_findings():
    lines = [f"SELECT '{'é' * (i * 37 % 700)}', no{i};" for i in range(100)]
    project(a="\n".join(lines), b=" ".join(lines))
    expected = [
        (row, line.index(f" no{i};") + 2)
        for text in (lines, [" ".join(lines)])
        for i in range(100)
        for row, line in enumerate(text, 1)
        if f" no{i};" in line
    ]
    assert [(each["line"], each["column"]) for each in findings("--check", "-f", "p")] == expected
