"""Lineage through the statements of a script."""

import functools
import json
import operator
from random import Random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bowstring

TABLES = """
CREATE TABLE s (k INTEGER, a INTEGER, b INTEGER);
CREATE TABLE u (k INTEGER, c INTEGER, d INTEGER);
"""


def spaced(lineage):
    return {column: " ".join(sources) for column, sources in lineage.items()}


@pytest.fixture
def lineage(context, here):
    return lambda script, **options: spaced(context.lineage(TABLES + script, **options))


@pytest.fixture
def last_table(context, here):
    def find(script):
        return json.loads(context.lineage_as(TABLES + script, "json"))["tables"][-1]

    return find


CASES = {
    "a chain": (
        """CREATE VIEW v AS SELECT k, a * b AS p FROM s WHERE k > 0;
           CREATE TABLE t AS SELECT sum(p) AS x, count(*) AS n FROM v JOIN u USING (k) GROUP BY c;
           SELECT x FROM t""",
        {"v.k": "s.k", "v.p": "s.a s.b", "t.x": "s.a s.b", "t.n": ""},
    ),
    "constants make a source": (
        """CREATE TABLE r AS FROM range(3) r(n); INSERT INTO s VALUES (1, 2, 3);
           CREATE TABLE w AS FROM (VALUES (1)) w(m); INSERT INTO w SELECT * FROM range(2);
           CREATE TABLE t AS SELECT n + m + a AS x FROM r, w, s""",
        {"t.x": "r.n s.a w.m"},
    ),
    "inserts": (
        """CREATE TABLE t (x INTEGER, y INTEGER DEFAULT 1, z INTEGER AS (x + y));
           INSERT INTO t (x) SELECT a FROM s; INSERT INTO t VALUES (1, 2);
           INSERT INTO t BY NAME SELECT d AS y, c AS x FROM u""",
        {"t.x": "s.a u.c", "t.y": "u.d", "t.z": "s.a u.c u.d"},
    ),
    "a table's own rows stay a source": (
        "CREATE TABLE t (x INTEGER); INSERT INTO t VALUES (1); INSERT INTO t SELECT a FROM s",
        {"t.x": "s.a t.x"},
    ),
    "an update adds to a source, but not to what was copied before": (
        """CREATE TABLE t AS SELECT a FROM s; UPDATE s SET a = c, b = b + 1 FROM u WHERE s.k = u.k;
           CREATE TABLE w AS SELECT a FROM s""",
        {"s.a": "s.a u.c", "t.a": "s.a", "w.a": "s.a u.c"},
    ),
    "a row from a subquery": (
        "UPDATE s SET (a, b) = (SELECT c, d FROM u WHERE u.k = s.k)",
        {"s.a": "s.a u.c", "s.b": "s.b u.d"},
    ),
    "the conditions of a merge are not sources": (
        """CREATE TABLE t AS SELECT k, a FROM s;
           MERGE INTO t USING u ON t.k = u.k WHEN MATCHED AND d = 0 THEN DELETE
           WHEN MATCHED THEN UPDATE SET a = c
           WHEN NOT MATCHED AND d > 1 THEN INSERT VALUES (u.k, 0)""",
        {"t.k": "s.k u.k", "t.a": "s.a u.c"},
    ),
    "on conflict": (
        """CREATE TABLE t (k INTEGER PRIMARY KEY, x INTEGER, y INTEGER);
           INSERT INTO t FROM s ON CONFLICT DO UPDATE SET x = excluded.y WHERE excluded.k > 0""",
        {"t.k": "s.k", "t.x": "s.a s.b", "t.y": "s.b"},
    ),
    "emptied and filled again": (
        "CREATE TABLE t AS SELECT a FROM s; TRUNCATE t; INSERT INTO t SELECT c FROM u",
        {"t.a": "u.c"},
    ),
    "views are bound late": (
        """CREATE TABLE t AS SELECT a AS x FROM s; CREATE VIEW v AS FROM t; CREATE VIEW w AS FROM v;
           CREATE TABLE one AS FROM w; INSERT INTO t SELECT b FROM s; CREATE TABLE two AS FROM w;
           CREATE OR REPLACE TABLE t AS SELECT c AS y FROM u""",
        {"v.y": "u.c", "w.y": "u.c", "one.x": "s.a", "two.x": "s.a s.b", "t.y": "u.c"},
    ),
    "a view without its table is gone": (
        """CREATE TABLE t AS SELECT a FROM s; CREATE VIEW v AS FROM t; CREATE TABLE w AS FROM v;
           DROP TABLE T""",
        {"w.a": "s.a"},
    ),
    "a view's names may clash": (
        "CREATE VIEW v AS SELECT s.k, u.k FROM s, u",
        {"v.k": "s.k", "v.k_1": "u.k"},
    ),
    "macros": (
        """CREATE MACRO plus(x) AS x + (SELECT max(c) FROM u);
           CREATE MACRO above(n) AS TABLE SELECT a FROM s WHERE b > n;
           CREATE VIEW v AS SELECT plus(a) AS x FROM above(1); CREATE TABLE t AS FROM v;
           CREATE OR REPLACE MACRO plus(x) AS x""",
        {"v.x": "s.a", "t.x": "s.a u.c"},
    ),
    "renames": (
        """CREATE TABLE t AS SELECT a, b FROM s; ALTER TABLE t RENAME a TO x;
           ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME TO w; ALTER TABLE s RENAME a TO z;
           CREATE TABLE t AS SELECT a FROM w""",
        {"w.x": "s.z", "w.a": "s.b", "t.a": "s.b"},
    ),
    "added, retyped and dropped columns": (
        """CREATE TABLE t AS FROM s; ALTER TABLE t DROP k; ALTER TABLE t ADD k INTEGER;
           ALTER TABLE t ADD g INTEGER AS (b + 1); ALTER TABLE t ALTER a TYPE BIGINT USING a + b;
           ALTER TABLE u ADD e INTEGER; UPDATE u SET e = c; ALTER TABLE u ALTER d TYPE BIGINT""",
        {"t.a": "s.a s.b", "t.b": "s.b", "t.k": "", "t.g": "s.b", "u.e": "u.c"},
    ),
    "replaced from itself": (
        """CREATE OR REPLACE TABLE s AS SELECT a + b AS x, k FROM s;
           CREATE OR REPLACE TABLE s AS SELECT x AS k FROM s""",
        {"s.k": "s.a s.b"},
    ),
    "schemas": (
        """CREATE SCHEMA one; CREATE SCHEMA "t.wo"; CREATE TABLE one.t AS SELECT a FROM s;
           CREATE TABLE "t.wo".t AS SELECT a AS "x y" FROM ONE.T; DROP SCHEMA one CASCADE""",
        {'"t.wo".t."x y"': "s.a"},
    ),
    "an attached folder": (
        """ATTACH 'lake' AS lake; CREATE TABLE lake.t AS SELECT a FROM s;
           INSERT INTO lake.t SELECT c FROM u; ALTER TABLE lake.t RENAME a TO x""",
        {"lake.public.t.x": "s.a u.c"},
    ),
    "prepared statements count when they are executed": (
        """CREATE TABLE t (x INTEGER); PREPARE never AS INSERT INTO t SELECT c + $1 FROM u;
           PREPARE fill AS INSERT INTO t SELECT a * $1 FROM s; EXECUTE fill(2);
           EXPLAIN INSERT INTO t SELECT d FROM u; CREATE TABLE IF NOT EXISTS t AS FROM u""",
        {"t.x": "s.a"},
    ),
}


@pytest.mark.parametrize(("script", "expected"), CASES.values(), ids=CASES)
def test_statements(lineage, script, expected):
    assert lineage(script) == expected


WRITES = """
COPY (SELECT a AS x, b AS y FROM s) TO 'out/one.parquet';
COPY (SELECT d AS y, c AS x FROM u) TO './out/two.parquet';
COPY (SELECT a AS x, b AS y FROM s) TO 'named.csv';
COPY (SELECT a AS y, b AS x FROM s) TO 'bare.csv' (HEADER false);
COPY (SELECT k, a AS x, b AS y FROM s) TO 'parts' (PARTITION_BY k);
COPY (SELECT k, c AS x, d AS y FROM u) TO 'parts' (PARTITION_BY k, APPEND);
"""
CSV_IN_FOLDER = "COPY (SELECT k AS x FROM u) TO 'out/three.csv';"


@pytest.mark.parametrize(
    ("reading", "expected"),
    [
        ("CREATE TABLE t AS FROM 'out/../out/one.parquet'", "s.a"),
        ("CREATE TABLE t AS FROM 'out/t*.parquet'", "u.c"),
        ("CREATE TABLE t AS FROM '**/???.parquet' WHERE x > 0", "s.a u.c"),
        ("CREATE TABLE t AS FROM 'out'", "s.a u.c"),
        ("CREATE TABLE t AS FROM read_parquet(['out/one.parquet', 'out/two.parquet'])", "s.a u.c"),
        (CSV_IN_FOLDER + "CREATE TABLE t AS FROM read_parquet('out')", "s.a u.c"),
        (CSV_IN_FOLDER + "CREATE TABLE t AS FROM read_csv('out')", "u.k"),
        (CSV_IN_FOLDER + "CREATE EXTERNAL TABLE t STORED AS CSV LOCATION 'out'", "u.k"),
        ("CREATE TABLE t AS FROM '**/n*.csv'", "s.a"),
        ("CREATE TABLE t AS FROM read_csv('named.csv', names = ['y', 'x'])", "s.b"),
        ("CREATE TABLE t AS FROM read_csv('bare.csv', columns = {'p': 'INT', 'x': 'INT'})", "s.b"),
        ("CREATE TABLE t AS FROM 'parts'", "s.a u.c"),
        ("CREATE TABLE t AS FROM 'parts/k=1/*.parquet'", "s.a u.c"),
        ("CREATE EXTERNAL TABLE t STORED AS PARQUET LOCATION 'out/'", "s.a u.c"),
        (
            "CREATE EXTERNAL TABLE t (y INTEGER, x INTEGER) STORED AS CSV LOCATION 'named.csv'",
            "s.a",
        ),
        ("CREATE TABLE t (p INTEGER, x INTEGER); COPY t FROM 'bare.csv'", "s.b"),
        ("CREATE TABLE t (x INTEGER, y INTEGER); COPY t FROM 'bare.csv'", "s.a"),
        ("CREATE TABLE t (y INTEGER, x INTEGER); COPY t FROM 'out/two.parquet'", "u.c"),
        ("CREATE VIEW t AS FROM 'named.csv'; COPY (SELECT k AS x FROM u) TO 'named.csv'", "u.k"),
    ],
)
def test_files_that_are_read_later(lineage, here, reading, expected):
    found = lineage(WRITES + reading)
    assert found["t.x"] == expected
    assert found["'out/one.parquet'.y"] == "s.b"
    assert list(here.iterdir()) == []


def test_files_that_exist(context, lineage, here, refused):
    (here / "data").mkdir()
    pq.write_table(pa.table({"x": [1], "old": [2]}), here / "data/old.parquet")
    context.register("registered", "data/old.parquet")
    assert lineage("CREATE TABLE t (x BIGINT); COPY t FROM 'data/old.parquet'") == {
        "t.x": "'data/old.parquet'.x"
    }
    write = "COPY (SELECT a AS x FROM s) TO 'data/new.parquet';"
    found = lineage(write + "CREATE TABLE t AS FROM 'data/*.parquet'")
    assert (found["t.x"], found["t.old"]) == ("'data/*.parquet'.x s.a", "'data/*.parquet'.old")
    found = lineage("""CREATE TABLE before AS FROM registered;
        COPY (SELECT a AS x, b AS old FROM s) TO 'data/old.parquet';
        CREATE TABLE later AS FROM registered""")
    assert (found["before.x"], found["later.x"]) == ("registered.x", "s.a")
    with refused("file_not_found"):
        lineage(write + "FROM read_parquet(['data/new.parquet', 'data/missing.parquet'])")


def kinds(inputs):
    return {f"{one['table']}.{one['column']}": " ".join(one["kinds"]) for one in inputs}


@pytest.mark.parametrize(
    ("value", "direct", "indirect"),
    [
        ("a", {"s.a": "identity"}, {}),
        ("{'f': a, 'g': b}.f", {"s.a": "identity"}, {}),
        ("-a", {"s.a": "transformation"}, {}),
        ("sum(a + 1) * 2", {"s.a": "aggregation"}, {}),
        (
            "if(b > 0, a, 0)",
            {"s.a": "transformation", "s.b": "transformation"},
            {"s.b": "conditional"},
        ),
        ("sum(a) FILTER (b > 0)", {"s.a": "aggregation", "s.b": "aggregation"}, {"s.b": "filter"}),
        (
            "lag(a) OVER (ORDER BY b)",
            {"s.a": "aggregation", "s.b": "transformation"},
            {"s.b": "window"},
        ),
        ("(SELECT c FROM u WHERE d = a)", {"u.c": "identity"}, {"s.a": "filter", "u.d": "filter"}),
        ("EXISTS (FROM u WHERE c = 1)", {}, {"u.c": "filter"}),
    ],
)
def test_kinds_of_a_column(last_table, value, direct, indirect):
    table = last_table(f"SELECT {value} FROM s")
    (column,) = table["columns"]
    assert (kinds(column["direct"]), kinds(column["indirect"])) == (direct, indirect)
    assert table["indirect"] == []


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (
            "SELECT 1 FROM s JOIN u USING (k) WHERE a > 0 GROUP BY b "
            "HAVING max(c) > 0 ORDER BY min(d)",
            {
                "s.k": "join",
                "u.k": "join",
                "s.a": "filter",
                "s.b": "group_by",
                "u.c": "filter",
                "u.d": "sort",
            },
        ),
        (
            "FROM s WHERE a IN (SELECT c FROM u GROUP BY c, d)",
            {"s.a": "filter", "u.c": "filter group_by", "u.d": "group_by"},
        ),
        (
            "WITH unused AS (FROM u WHERE c > 0), w AS (FROM s WHERE a > 0) FROM w",
            {"s.a": "filter"},
        ),
        ("FROM s QUALIFY row_number() OVER (PARTITION BY a) = 1", {"s.a": "filter window"}),
        ("SELECT DISTINCT a FROM s", {"s.a": "group_by"}),
        ("SELECT a FROM s EXCEPT SELECT c FROM u", {"s.a": "filter", "u.c": "filter"}),
        ("DELETE FROM u WHERE c IN (SELECT a FROM s)", {"s.a": "filter", "u.c": "filter"}),
        (
            "CREATE TABLE t (x INTEGER UNIQUE); INSERT OR IGNORE INTO t SELECT a FROM s",
            {"s.a": "filter"},
        ),
    ],
)
def test_kinds_of_the_rows(last_table, statement, expected):
    assert kinds(last_table(statement)["indirect"]) == expected


def test_indirect_sources_go_downstream(lineage):
    script = """CREATE TABLE t AS SELECT a, b FROM s WHERE k > 0;
        UPDATE t SET a = 0 FROM u WHERE c = 1; DELETE FROM u WHERE d = 0;
        CREATE TABLE n AS SELECT count(*) AS n FROM t"""
    assert lineage(script) == {"t.a": "s.a", "t.b": "s.b", "n.n": ""}
    assert lineage(script, indirect=True) == {
        "u.k": "u.d u.k",
        "u.c": "u.c u.d",
        "t.a": "s.a s.k u.c",
        "t.b": "s.b s.k",
        "n.n": "s.k",
    }


def test_the_session_and_variables(context):
    people = pa.table({"id": [1], "name": ["Ada"]})
    shouted = context.from_arrow(people).select(bowstring.col("name").alias("n"))  # noqa: F841
    context.sql("CREATE TABLE orders AS SELECT 1 AS id, 2 AS total")
    context.sql("CREATE VIEW big AS SELECT id, total * 2 AS twice FROM orders")
    script = """CREATE TABLE t AS SELECT name, twice, n FROM people JOIN big USING (id), shouted;
        INSERT INTO orders SELECT id, 0 FROM people"""
    assert spaced(context.lineage(script)) == {
        "orders.id": "orders.id people.id",
        "orders.total": "orders.total",
        "t.name": "people.name",
        "t.twice": "orders.total",
        "t.n": "shouted.n",
    }
    assert context.sql("SHOW TABLES").to_arrow()["name"].to_pylist() == ["big", "orders"]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("CREATE TABLE t AS SELECT a * $1 AS x FROM s", "parameter"),
        ("CREATE TABLE t (x INTEGER, y INTEGER); INSERT INTO t FROM read_csv($1)", "parameter"),
        (
            "SET VARIABLE v = (SELECT max(c) FROM u); "
            "CREATE VIEW t AS SELECT a + getvariable('v') FROM s",
            "variable",
        ),
        ("CREATE TABLE t AS PIVOT s ON a USING sum(b)", "PIVOT"),
        (
            "CREATE TABLE p AS PIVOT s ON a USING sum(b); "
            "CREATE VIEW t AS SELECT k FROM p; DROP TABLE p",
            "PIVOT",
        ),
        (
            "COPY s TO 'a.csv' (HEADER false); CREATE TABLE t AS SELECT column0 FROM 'a.csv'",
            "columns are not known",
        ),
        (
            "CREATE TABLE p AS FROM s; CREATE VIEW t AS FROM p; "
            "CREATE OR REPLACE TABLE p AS FROM read_csv($1)",
            "",
        ),
    ],
)
def test_what_is_not_known_is_said(context, lineage, refused, script, reason):
    with refused("not_supported", "is not all known") as caught:
        lineage(script)
    assert reason in str(caught.value)
    tables = json.loads(context.lineage_as(TABLES + script, "json"))["tables"]
    assert {table["name"]: table["complete"] for table in tables}.items() >= {
        "s": True,
        "t": False,
    }.items()
    for format in ("openlineage", "dot"):
        assert "incomplete" in context.lineage_as(TABLES + script, format)


def test_a_parameter_adds_no_source(lineage):
    script = """CREATE TABLE t AS SELECT a AS x FROM s WHERE b = $day;
        INSERT INTO t SELECT CASE WHEN ? THEN c ELSE d * ? END FROM u"""
    assert lineage(script) == {"t.x": "s.a u.c u.d"}
    assert lineage(script, indirect=True) == {"t.x": "s.a s.b u.c u.d"}


def test_a_pivot_is_followed_as_far_as_it_is_known(last_table, lineage):
    columns = last_table("CREATE TABLE t AS PIVOT s ON a USING sum(b)")["columns"]
    assert {column["name"]: column["sources"] for column in columns} == {
        "k": ["s.k"],
        "*": ["s.a", "s.b"],
    }
    assert lineage("CREATE TABLE t AS PIVOT s ON a IN (1) USING sum(b); FROM s WHERE a = $1") == {
        "t.k": "s.k",
        't."1"': "s.a s.b",
    }


def test_errors(context, lineage, refused):
    with refused("unknown_column"):
        lineage("CREATE TABLE t AS SELECT a FROM s; SELECT nope FROM t")
    with refused("syntax_error"):
        context.lineage_as("CREATE TABLE t AS SELECT (1", "html")
    with refused("invalid_argument", "openlineage"):
        context.lineage_as("", "xml")
    with refused("access_denied"):
        bowstring.SessionContext(file_access=False).lineage("COPY (SELECT 1) TO 'a.csv'")
    assert context.lineage("") == {}


def test_it_can_be_interrupted(context, refused):
    def interrupting():
        context.interrupt()
        return pa.table({"n": [1]})

    context.register_table_function("interrupting", interrupting)
    with refused("cancelled"):
        context.lineage("CREATE TABLE t AS FROM interrupting(), interrupting() AS again(m); FROM t")


def test_a_long_chain(context):
    steps = [
        f"CREATE TABLE t{i + 1} AS SELECT x + y AS x, x - y AS y FROM t{i}" for i in range(1500)
    ]
    found = context.lineage(";".join(["CREATE TABLE t0 (x DOUBLE, y DOUBLE)", *steps]))
    assert (len(found), found["t1500.y"]) == (3000, ["t0.x", "t0.y"])


class RandomProject:
    """Each source column's values have a bit of their own, and every statement only ORs values. So
    once the project has run, the bits in a column are its sources."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.sources = [f"s{i}.{column}" for i in range(6) for column in "xy"]
        self.tables, self.readable = [], [f"s{i}" for i in range(6)]
        self.statements = [
            f"CREATE TABLE s{i} AS FROM (VALUES (1, {4**i}, {2 * 4**i})) v(k, x, y)"
            for i in range(6)
        ]
        self.add(f"CREATE TABLE t AS {self.query()}", table="t")
        for number in range(14):
            self.random.choice([self.create, self.change, self.change])(f"t{number}")

    def add(self, statement, table=None):
        self.statements.append(statement)
        if table:
            self.tables.append(table)
            self.readable.append(table)

    def query(self):
        left, right = self.random.choices(self.readable, k=2)
        x, y = (
            " | ".join(
                self.random.sample(["l.x", "l.y", "r.x", "r.y"], self.random.choice([1, 1, 2]))
            )
            for _ in "xy"
        )
        return f"""SELECT l.k, bit_or({x}) AS x, bit_or({y}) AS y FROM {left} l
            JOIN {right} r ON l.k = r.k WHERE l.x > 0 AND r.y > 0 GROUP BY l.k"""

    def create(self, name):
        kind = self.random.choice(["TABLE", "VIEW", "file"])
        if kind == "file":
            self.add(f"COPY ({self.query()}) TO '{name}.parquet'")
            self.add(f"CREATE VIEW {name} AS FROM 't*.parquet'")
        else:
            self.add(f"CREATE {kind} {name} AS {self.query()}")
        self.readable.append(name)
        self.tables += [name] * (kind == "TABLE")

    def change(self, _):
        t, query = self.random.choice(self.tables), self.query()
        choices = [
            f"INSERT INTO {t} (k, y, x) {query}",
            f"UPDATE {t} SET x = {t}.x | q.y FROM ({query}) q WHERE q.k = {t}.k",
            f"""MERGE INTO {t} USING ({query}) q ON q.k = {t}.k WHEN MATCHED AND q.y < 0 THEN DELETE
                WHEN MATCHED THEN UPDATE SET y = {t}.y | q.x""",
            f"CREATE OR REPLACE TABLE {t} AS {query}",
            f"ALTER TABLE {t} RENAME x TO z; ALTER TABLE {t} RENAME y TO x; "
            f"ALTER TABLE {t} RENAME z TO y",
        ]
        self.add(self.random.choice(choices))


@pytest.mark.parametrize("seed", range(25))
def test_sources_are_where_the_values_come_from_in_duckdb(context, here, seed):
    project = RandomProject(seed)
    script = ";\n".join(project.statements)
    found = context.lineage(script)
    with duckdb.connect(config={"threads": 1}) as peer:
        peer.execute(script)
        for name in project.readable[6:]:
            for column in "xy":
                values = peer.execute(f"SELECT {column} FROM {name}").fetchall()
                bits = functools.reduce(operator.or_, (value for (value,) in values))
                expected = [source for i, source in enumerate(project.sources) if bits >> i & 1]
                assert found[f"{name}.{column}"] == expected, script
