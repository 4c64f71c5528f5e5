"""Macros, named types and the dialect's settings, in DataFrames and in the tools."""

import pyarrow as pa
import pytest

import bowstring
from bowstring import SessionContext, call, col, sql_expr

TABLE = "CREATE TABLE t AS FROM (VALUES (1, 250), (2, NULL), (3, 75)) AS v(id, cents);"


@pytest.fixture
def session():
    session = SessionContext(threads=1)
    session.sql(TABLE)
    return session


def values(frame):
    return frame.to_arrow().column(0).to_pylist()


def place_of(error):
    """The code, and the text that is underlined."""
    lines = str(error).splitlines()
    at = next(i for i, line in enumerate(lines) if "^" in line)
    return error.code, lines[at - 1][lines[at].index("^") : lines[at].rindex("^") + 1]


def findings(session, script):
    return [place_of(found) for found in session.check(script)]


def test_frames_call_macros(session):
    session.sql(
        "CREATE MACRO scaled(x, factor := 2) AS x * factor; CREATE MACRO total(x) AS sum(x);"
        "CREATE MACRO below(x) AS (SELECT count(*) FROM t WHERE id < x)"
    )
    t = session.table("t")
    assert values(t.select(call("scaled", t["id"]))) == [2, 4, 6]
    assert values(t.select(sql_expr("scaled(id, factor := 10)"))) == [10, 20, 30]
    assert values(t.agg(call("total", "cents"))) == [325]
    assert values(t.filter(call("below", "id") == 2)) == [3]


def test_lineage_follows_arguments_and_bodies(session):
    session.sql("CREATE MACRO plus_most(x) AS x + (SELECT max(cents) FROM t)")
    lineage = session.sql("EXPLAIN LINEAGE SELECT plus_most(id) AS v FROM t").to_arrow()
    assert set(lineage["sources"][0].as_py().split(", ")) == {"t.id", "t.cents"}


def test_an_error_in_a_body_points_at_the_call(session):
    session.sql("CREATE MACRO inverse(x) AS 1 // (x - 1); CREATE MACRO outer_one(x) AS inverse(x)")
    for argument, code in [("[id]", "type_mismatch"), ("id", "division_by_zero")]:
        sql = f"SELECT id, outer_one({argument}) FROM t"
        with pytest.raises(bowstring.Error) as caught:
            session.sql(sql).to_arrow()
        assert place_of(caught.value) == (code, f"outer_one({argument})")


def test_expansion_that_doubles_is_refused(session, refused):
    session.sql("CREATE MACRO m0(x) AS x; CREATE MACRO both_of(x) AS (SELECT x) + (SELECT x)")
    for i in range(1, 60):
        session.sql(f"CREATE MACRO m{i}(x) AS m{i - 1}(x) - m{i - 1}(x)")
    for call_text in ["m59(1)", "both_of(" * 60 + "1" + ")" * 60]:
        with refused("limit_exceeded"):
            session.sql("SELECT " + call_text)


def test_the_programs_functions_are_listed_and_not_hidden(session, refused):
    session.register_function("own", lambda x: x, [pa.int64()], pa.int64())
    with refused("already_exists"):
        session.sql("CREATE MACRO own(x) AS x")
    listed = {row["name"]: row for row in session.sql("SHOW FUNCTIONS").to_arrow().to_pylist()}
    assert listed["own"]["signature"] == "own(BIGINT)"
    assert [listed[name]["kind"] for name in ["nvl", "sum", "rank", "read_csv"]] == [
        "scalar",
        "aggregate",
        "window",
        "table",
    ]
    assert [name for name, row in listed.items() if not row["description"]] == []


def test_named_types_are_resolved_when_they_are_used(session, refused, tmp_path):
    cast = session.prepare("SELECT $1::level")
    as_level = col("id").cast("VARCHAR").try_cast("level")
    assert values(session.sql("CREATE TYPE level AS ENUM ('3', '1'); SELECT '1'::level")) == ["1"]
    assert values(cast.execute(["3"])) == ["3"]
    assert values(session.table("t").select(v=as_level).sort("v")) == ["3", "1", None]
    (tmp_path / "l.csv").write_text("v\n1\n3\n")
    read = f"SELECT max(v) FROM read_csv('{tmp_path}/l.csv', types = {{'v': 'level'}})"
    assert values(session.sql(read)) == ["1"]
    for text in ["levle", "int) + (1", "int; x"]:
        with refused("unknown_type"):
            session.table("t").select(col("id").cast(text))


def test_a_prepared_statement_changes_rows_only_when_it_is_executed(session):
    session.sql("PREPARE add_row AS INSERT INTO t VALUES ($1, 0)")
    assert values(session.sql("EXECUTE add_row(4); SELECT id FROM t")) == [1, 2, 3, 4]


def test_frames_follow_the_settings():
    session = SessionContext(
        integer_division=False, default_null_order="nulls_last", default_order="desc"
    )
    session.sql(TABLE)
    t = session.table("t")
    assert values(t.select(sql_expr("id / 2"))) == [0.5, 1, 1.5]
    assert values(t.sort("cents")) == [1, 3, 2]
    assert values(t.sort(col("cents").asc())) == [3, 1, 2]


def test_checking_follows_definitions_and_changes_nothing(session, refused):
    script = """
        CREATE TYPE level AS ENUM (SELECT id FROM t);
        CREATE MACRO twice(x) AS x * 2;
        CREATE MACRO rows_in(path) AS TABLE FROM read_csv(path);
        SET VARIABLE path = (SELECT max(id)::VARCHAR FROM t);
        PREPARE p AS SELECT twice($1), idd FROM t;
        SELECT twice([id]), '1'::level, 1::levle FROM t;
        SELECT anything FROM rows_in(getvariable('path'));
        CREATE MACRO faulty(x) AS x + y;
        CREATE VIEW v AS SELECT faulty(1) AS w;
        SELECT faulty(1) || 'a', w FROM v, faulty(2);
    """
    assert findings(session, script) == [
        ("unknown_column", "idd"),
        ("type_mismatch", "twice([id])"),
        ("unknown_type", "levle"),
        ("unknown_column", "y"),
    ]
    with refused("unknown_function"):
        session.sql("SELECT twice(1)")


def test_both_fixes_of_an_ambiguous_parameter_work(session):
    script = "CREATE MACRO row_of(id) AS TABLE FROM t WHERE cents > id"
    (error,) = session.check(script)
    assert [fix.split(" > ")[1] for fix in error.fixes] == ["t.id", "row_of.id"]


def test_qualifying_leaves_parameters_alone(session):
    script = "CREATE MACRO m(x) AS TABLE SELECT id FROM t WHERE cents > x; SELECT id FROM m(100)"
    assert session.qualify(script) == (
        "CREATE MACRO m(x) AS TABLE SELECT t.id FROM t WHERE t.cents > x; SELECT m.id FROM m(100)"
    )


@pytest.mark.parametrize(
    ("script", "kept", "dropped"),
    [
        ("SELECT cents / 100 AS v FROM t WHERE id = 1", 2.5, 2),
        ("SELECT(cents + 0) -- a / b\n / (50 + 50) AS v FROM t WHERE id = 1", 2.5, 2),
        ("SELECT 1 + 2 * cents / 100 / 2 AS v FROM t WHERE id = 1", 3.5, 3),
        ("SELECT cents / 100 AS v FROM t WHERE id = 1 GROUP BY CENTS/100", 2.5, 2),
        ("CREATE TABLE u AS SELECT max(cents) / 100 AS v FROM t; FROM u", 2.5, 2),
    ],
)
def test_dividing_integers_is_a_warning_with_fixes(session, script, kept, dropped):
    (warning,) = session.check(script)
    assert warning.code == "integer_division"
    assert session.check(warning.fixes[0]) == []
    for fix, expected in zip(warning.fixes, [kept, dropped], strict=True):
        assert values(SessionContext().sql(TABLE + fix)) == [expected]


def test_a_fix_that_breaks_the_statement_is_not_offered(session):
    (warning,) = session.check("SELECT [1, 2][id / 2] FROM t")
    assert warning.fixes == ["SELECT [1, 2][id // 2] FROM t"]


def test_a_division_in_a_macro_is_blamed_on_the_call(session):
    script = (
        "CREATE MACRO dollars(c) AS c / 100; SELECT dollars(cents), dollars(cents * 1.0) FROM t"
    )
    assert findings(session, script) == [("integer_division", "dollars(cents)")]


@pytest.mark.parametrize(
    "script",
    [
        "SELECT cents // 100, cents / 100.0, 7 / 2, cents / $1 FROM t",
        "SET integer_division = false; SELECT cents / 100 FROM t",
    ],
)
def test_other_divisions_are_no_warning(session, script):
    assert session.check(script) == []


def test_the_information_schema_has_a_tables_rules(context, rows):
    context.sql("""CREATE TABLE ruled (
        a INTEGER DEFAULT 1 + 1, b AS (a * 2), CONSTRAINT pair UNIQUE (b, a), CHECK (a > 0))""")
    made = rows("SELECT column_default, generation_expression FROM information_schema.columns")
    assert made == [("1 + 1", None), (None, "a * 2")]
    assert rows("""SELECT constraint_name, constraint_type, key_column, check_clause
                   FROM information_schema.constraints""") == [
        ("pair", "UNIQUE", "b", None),
        ("pair", "UNIQUE", "a", None),
        (None, "CHECK", None, "a > 0"),
    ]
