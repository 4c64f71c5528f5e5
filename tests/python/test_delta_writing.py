"""Attached folders. A table in memory is the model of each statement, and deltalake reads what
we write."""

import datetime as dt
import os
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from delta_logs import (
    actions,
    add,
    commit,
    deletion_vector,
    field,
    metadata,
    protocol,
    queried,
    rows_of,
    struct_of,
    theirs,
)
from deltalake import DeltaTable, write_deltalake

import bowstring

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture
def context(here):
    return bowstring.connect("w")


def run(session, *statements):
    for statement in statements:
        session.sql(statement)


def stored(sql="FROM t"):
    """As a new session sees it."""
    return rows_of(bowstring.connect("w").sql(sql).to_arrow())


def files(folder="w"):
    return sorted(str(path) for path in Path(folder).rglob("*") if path.is_file())


def age(paths, days):
    for path in paths:
        os.utime(path, (time.time() - days * 86400,) * 2)


def random_statement(rng):
    low = rng.randrange(300)
    some = rng.choice([f"id BETWEEN {low} AND {low + 40}", f"id % 7 = {low % 7}", "p IS NULL"])
    new = f"SELECT i, nullif(i % 4, 3), 's' || i, [i] FROM range({low}, {low + 60}) r(i)"
    return rng.choice(
        [
            f"INSERT INTO t {new}",
            f"INSERT INTO t SELECT id + 1, p, s, l FROM t WHERE {some}",
            f"UPDATE t SET s = s || 'x', l = [id, NULL] WHERE {some}",
            f"UPDATE t SET p = (id + 1) % 3 WHERE {some}",
            f"DELETE FROM t WHERE {some}",
            f"""MERGE INTO t USING ({new}) n(id, p, s, l) ON t.id = n.id
                WHEN MATCHED AND n.p = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET s = NULL
                WHEN NOT MATCHED THEN INSERT BY NAME""",
            "OPTIMIZE t",
            "VACUUM t RETAIN 0 HOURS",
        ]
    )


@pytest.mark.parametrize("layout", ["", "PARTITIONED BY (p)"])
def test_statements_do_what_they_do_in_memory(layout):
    rng = random.Random(len(layout))
    model, context = bowstring.connect(), bowstring.connect("w", batch_size=16)
    create = "CREATE TABLE t (id BIGINT, p INTEGER, s VARCHAR, l BIGINT[])"
    run(model, create)
    run(context, f"{create} {layout}")
    for _ in range(45):
        statement = random_statement(rng)
        run(model, statement)
        run(context, statement)
        assert stored() == rows_of(model.table("t").to_arrow()) == theirs("w/t"), statement
    assert list(Path("w/t/_delta_log").glob("*.checkpoint.parquet"))
    run(context, "TRUNCATE t")
    assert stored() == theirs("w/t") == []


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ("255::UTINYINT", "SMALLINT"),
        ("4294967295::UINTEGER", "BIGINT"),
        ("18446744073709551615::UBIGINT", "DECIMAL(20,0)"),
        ("99999999999999999999999999::HUGEINT", "DECIMAL(38,0)"),
        ("'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::UUID", "VARCHAR"),
        ("'[1]'::JSON", "VARCHAR"),
        ("'b'::ENUM('b', 'a')", "VARCHAR"),
        ("NULL", "INTEGER"),
        ("'2020-01-01 01:02:03.000004'::TIMESTAMP_NS", "TIMESTAMP"),
        ("[1, 2]::UTINYINT[2]", "SMALLINT[]"),
        ("MAP {'k': {'u': 1::USMALLINT}}", "MAP(VARCHAR, STRUCT(u INTEGER))"),
        ("'\\xFF'::BLOB", "BLOB"),
        ("'NaN'::REAL", "REAL"),
        ("DATE '9999-12-31'", "DATE"),
    ],
)
def test_types_are_kept_or_widened(context, rows, value, kind):
    run(context, f"CREATE TABLE t AS SELECT {value} AS x")
    assert stored("DESCRIBE t")[0][1] == kind
    assert stored("SELECT x::VARCHAR FROM t") == rows(f"SELECT ({value})::VARCHAR")
    assert repr(stored()) == repr(theirs("w/t"))


@pytest.mark.parametrize(
    ("definition", "code"),
    [
        ("(x TIME)", "not_supported"),
        ("(x TIMESTAMP_NS)", "not_supported"),
        ("(x ENUM('a')[])", "not_supported"),
        ("(x UUID PRIMARY KEY)", "not_supported"),
        ("(x STRUCT(j JSON))", "not_supported"),
        ('AS SELECT 1 AS x, 2 AS "X"', "duplicate_column"),
        ("PARTITIONED BY (p) AS SELECT repeat('z', 254) AS p, 1 AS x", "invalid_argument"),
        ("AS SELECT INTERVAL 1 DAY AS x", "not_supported"),
        ("AS SELECT row(1, 2) AS x", "not_supported"),
        ("AS SELECT ['2020-01-01 01:02:03.000000004'::TIMESTAMP_NS] AS x", "constraint_violation"),
        ("AS SELECT 170141183460469231731687303715884105727::HUGEINT AS x", "out_of_range"),
        ("PARTITIONED BY (p) AS SELECT '' AS p, 1 AS x", "invalid_argument"),
        ("PARTITIONED BY (p) AS SELECT 1 AS p", "invalid_query"),
        ("AS SELECT 1 // (99999 - range) AS x FROM range(100000)", "division_by_zero"),
    ],
)
def test_a_refused_table_leaves_nothing(failure, definition, code):
    assert failure(f"CREATE TABLE t {definition}")[0] == code
    assert files() == []
    assert stored("SHOW TABLES") == []


def test_a_timestamp_keeps_its_zone(context):
    context.set("time_zone", "Asia/Tokyo")
    run(context, "CREATE TABLE t AS SELECT TIMESTAMPTZ '2020-01-01 08:00:00' AS x")
    assert context.table("t").to_arrow().schema[0].type.tz == "Asia/Tokyo"
    assert theirs("w/t") == [(dt.datetime(2019, 12, 31, 23, tzinfo=dt.UTC),)]


@pytest.mark.parametrize("partitioned", [False, True])
@pytest.mark.parametrize(
    "values",
    [
        ["a b", "a%20b", "../x=y", "é+#?", "NULL", "z" * 253, "~" * 70, "é" * 70, None],
        [0.1, -1e300, float("inf"), None],
        [dt.date(1, 1, 1), dt.date(2020, 2, 29)],
        [dt.datetime(1960, 1, 1, 1, 2, 3, 4, dt.UTC), dt.datetime(2020, 1, 1, tzinfo=dt.UTC)],
        [dt.datetime(2020, 1, 1, 1, 2, 3, 999), None],
        [Decimal("0.07"), Decimal("12345678901234567890.12")],
        [True, False],
    ],
)
def test_other_readers_skip_by_our_partitions_and_statistics(context, values, partitioned):
    table = pa.table({"x": values, "n": range(len(values))})
    context.register("given", table)
    run(context, f"CREATE TABLE t {'PARTITIONED BY (x)' * partitioned} AS FROM given LIMIT 0")
    run(context, *(f"INSERT INTO t FROM given WHERE n = {n}" for n in range(len(values))))
    assert stored() == theirs("w/t") == rows_of(table)
    for n, value in enumerate(values):
        if value is not None:
            found = DeltaTable("w/t").to_pyarrow_table(filters=[("x", "=", value)])
            assert found["n"].to_pylist() == [n]
            assert context.sql("FROM t WHERE x = $1", [value]).count() == 1


@pytest.mark.parametrize("name", ["p", "_day", "a:b #1 50%", "it's"])
def test_polars_finds_partitions_in_our_folders(context, name):
    values = ["a/b%20", "null", "z" * 230, None]
    context.register("given", pa.table({"n": range(4), name: values}))
    run(context, f'CREATE TABLE t PARTITIONED BY ("{name}") AS FROM given')
    assert sorted(pl.read_delta("w/t").rows()) == stored() == list(enumerate(values))
    run(context, "DROP TABLE t")
    assert os.listdir("w") == []


def test_empty_folders_do_not_keep_a_name_taken(context, failure):
    run(context, "CREATE TABLE t AS SELECT 1 AS x")
    for folder in ("w/u/p=1/q=2", "w/u/_delta_log", "w/mine/photos"):
        os.makedirs(folder)
    assert failure("ALTER TABLE t RENAME TO mine")[0] == "already_exists"
    run(context, "ALTER TABLE t RENAME TO u")
    assert stored("FROM u") == [(1,)]


def test_alter(context, failure):
    model = bowstring.connect()
    run(model, "CREATE TABLE t AS SELECT range AS a, range % 2 AS p, 'x' AS b FROM range(4)")
    context.register("first", model.table("t").to_arrow())
    run(context, "CREATE TABLE t PARTITIONED BY (p) AS FROM first")
    for action in [
        "ADD COLUMN c DOUBLE",
        "DROP COLUMN b",
        "ADD COLUMN b VARCHAR",
        "RENAME COLUMN a TO z",
        "RENAME COLUMN p TO a",
        "ADD COLUMN d INTEGER NOT NULL DEFAULT 5",
        "ALTER z TYPE VARCHAR USING 'n' || z",
        "ALTER a TYPE BOOLEAN",
        "ADD COLUMN g AS (d + 1)",
        "ADD COLUMN at TIMESTAMP",
        "ADD PRIMARY KEY (z)",
        "DROP COLUMN a",
    ]:
        run(model, f"ALTER TABLE t {action}")
        run(context, f"ALTER TABLE t {action}")
        assert stored() == rows_of(model.table("t").to_arrow()) == theirs("w/t"), action
        assert stored("DESCRIBE t") == rows_of(model.sql("DESCRIBE t").to_arrow())
    before = files()
    assert failure("ALTER TABLE t ALTER c SET NOT NULL")[0] == "not_null_violation"
    assert failure("ALTER TABLE t ADD COLUMN e INTEGER NOT NULL")[0] == "not_null_violation"
    assert failure("ALTER TABLE t ADD UNIQUE (d)")[0] == "constraint_violation"
    assert failure("ALTER TABLE t ALTER z TYPE VARCHAR USING 'same'")[0] == "constraint_violation"
    assert failure("ALTER TABLE t ADD CHECK (d < 0)")[0] == "constraint_violation"
    assert files() == before
    assert stored("FROM read_delta('w/t', version = 0)") == rows_of(
        context.table("first").to_arrow()
    )


def test_rules_last(context, refused):
    context.set("integer_division", False)
    run(
        context,
        """CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER DEFAULT 3 CHECK (t.n >= 0),
           half AS (n / 2), "it's" VARCHAR UNIQUE DEFAULT uuid())""",
        "ALTER TABLE t RENAME n TO amount",
        "ALTER TABLE t RENAME TO u",
    )
    later = bowstring.connect("w")
    run(later, "INSERT INTO u (id) VALUES (1), (2)")
    run(later, "INSERT INTO u (id, amount) VALUES (2, 9) ON CONFLICT (id) DO UPDATE SET amount = 5")
    assert stored("SELECT id, amount, half FROM u") == [(1, 3, 1.5), (2, 5, 2.5)]
    for statement in [
        "INSERT INTO u (id) VALUES (1)",
        "UPDATE u SET amount = -1",
        "UPDATE u SET id = 1",
    ]:
        with refused("constraint_violation"):
            later.sql(statement)
    run(later, "CREATE MACRO twice(x) AS 2 * x", "SET VARIABLE v = 1")
    for rule in ["CHECK (twice(x) > 0)", "DEFAULT twice(1)", "CHECK (x > getvariable('v'))"]:
        with refused("not_supported", "cannot keep"):
            later.sql(f"CREATE TABLE other (x INTEGER {rule})")


def test_both_write_to_one_table(context):
    write_deltalake("w/t", pa.table({"id": [0], "p": ["a"]}), partition_by=["p"], description="D")
    for i in range(1, 23):
        if i % 3:
            run(context, f"INSERT INTO t VALUES ({i}, 'b')")
        else:
            write_deltalake("w/t", pa.table({"id": [i], "p": ["a"]}), mode="append")
    for version in range(20):
        os.remove(f"w/t/_delta_log/{version:020}.json")
    DeltaTable("w/t").delete("id < 5")
    run(context, "DELETE FROM t WHERE id > 20")
    assert [row[0] for row in sorted(stored())] == list(range(5, 21))
    assert stored() == theirs("w/t")
    assert DeltaTable("w/t").metadata().description == "D"
    assert DeltaTable("w/t").history(1)[0]["operation"] == "DELETE"


def test_a_checkpoint_keeps_what_others_have_recorded(context):
    records = [
        {"txn": {"appId": "stream", "version": 41}},
        {"domainMetadata": {"domain": "app", "configuration": "{}", "removed": False}},
    ]
    vector = deletion_vector("w/t", {1})
    file = add("w/t", "a", {"x": [1, 2]}, {"numRecords": 2}, deletionVector=vector)
    head = protocol("deletionVectors", writer_features=["domainMetadata"])
    commit("w/t", 0, head, metadata(field("x", "long")), file, *records)
    run(context, *["INSERT INTO t VALUES (7)"] * 10)
    for version in range(10):
        os.remove(f"w/t/_delta_log/{version:020}.json")
    assert DeltaTable("w/t").transaction_version("stream") == 41
    kept = pq.read_table(f"w/t/_delta_log/{10:020}.checkpoint.parquet")["domainMetadata"]
    assert kept.drop_null().to_pylist() == [records[1]["domainMetadata"]]
    assert queried("w/t") == [(1,)] + [(7,)] * 10
    run(context, "UPDATE t SET x = 0 WHERE x = 1", "VACUUM t RETAIN 0 HOURS")
    assert stored() == queried("w/t") == [(0,)] + [(7,)] * 10
    assert not Path("w/t/ab").exists()


def test_mapped_columns_change_without_a_rewrite(context):
    properties = {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "4"}
    columns = [field("a", "long", 1), field("s", struct_of(field("x", "long", 3)), 2)]
    commit(
        "w/t",
        0,
        protocol("columnMapping"),
        metadata(*columns, field("p", "string", 4), partitions=["p"], properties=properties),
    )
    run(context, "INSERT INTO t VALUES (1, {'x': 2}, 'P')")
    (data,) = Path("w/t").rglob("*.parquet")
    assert pq.read_schema(data).field("col-2").type[0].metadata == {b"PARQUET:field_id": b"3"}
    for action in ["DROP a", "ADD a BIGINT", "RENAME s TO r", "RENAME p TO q"]:
        run(context, f"ALTER TABLE t {action}")
    assert list(Path("w/t").rglob("*.parquet")) == [data]
    run(context, "INSERT INTO t VALUES ({'x': 4}, 'Q', 3)")
    assert stored() == queried("w/t") == [({"x": 2}, "P", None), ({"x": 4}, "Q", 3)]


@pytest.mark.parametrize(
    ("feature", "properties", "column"),
    [
        ("rowTracking", {}, {}),
        ("changeDataFeed", {"delta.enableChangeDataFeed": "true"}, {}),
        ("checkConstraints", {"delta.constraints.c": "x > 0"}, {}),
        ("invariants", {}, {"delta.invariants": "{}"}),
        ("generatedColumns", {}, {"delta.generationExpression": "1"}),
        ("identityColumns", {}, {"delta.identity.start": 1}),
    ],
)
def test_a_table_with_a_writer_feature_that_we_lack(failure, feature, properties, column):
    head = metadata(field("x", "long", metadata=column), properties=properties)
    commit("w/t", 0, protocol(writer_features=[feature]), head, add("w/t", "a", {"x": [1]}))
    before = files()
    for statement in [
        "INSERT INTO t VALUES (2)",
        "DELETE FROM t",
        "ALTER TABLE t ADD y INTEGER",
        "ALTER TABLE t RENAME TO u",
        "CREATE OR REPLACE TABLE t (y INTEGER)",
        "OPTIMIZE t",
        "VACUUM t",
        "DROP TABLE t",
    ]:
        code, text = failure(statement)
        assert code == "not_supported"
        assert feature in text
    assert files() == before
    assert stored() == [(1,)]


def test_what_another_tool_forbids_stays_forbidden(context, failure):
    inner = pa.struct([pa.field("x", pa.int64(), False)])
    table = pa.table({"s": pa.array([{"x": 1}], inner)})
    write_deltalake("w/t", table, configuration={"delta.appendOnly": "true"})
    run(context, "INSERT INTO t VALUES (NULL), ({'x': 2})", "OPTIMIZE t")
    assert failure("INSERT INTO t VALUES ({'x': NULL})")[0] == "not_null_violation"
    assert "appendOnly" in failure("DELETE FROM t WHERE s.x = 1")[1]
    assert stored() == queried("w/t") == [(None,), ({"x": 1},), ({"x": 2},)]


def interleave(context, first, second):
    """Another session runs `second` while `first`, which calls pause(), is computing its rows."""
    left, lock = [second], threading.Lock()

    def pause(value):
        with lock:
            if left:
                bowstring.connect("w").sql(left.pop())
        return value

    context.register_function("pause", pause, ["BIGINT"], "BIGINT", volatile=True)
    context.sql(first)


UPDATE = "UPDATE t SET n = pause(n) + 1 WHERE id = 1"
UPSERT = """MERGE INTO t USING (SELECT 7 AS id) s USING (id)
            WHEN NOT MATCHED THEN INSERT VALUES (s.id, pause(0))"""


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("INSERT INTO t VALUES (3, pause(0))", "DELETE FROM t", [(3, 0)]),
        (UPDATE, "INSERT INTO t VALUES (1, 9)", [(1, 1), (1, 9), (2, 0)]),
        (UPDATE, "UPDATE t SET n = 5 WHERE id = 2", [(1, 1), (2, 5)]),
        (UPDATE, "UPDATE t SET n = 5 WHERE id = 1", None),
        (UPDATE, "UPDATE t SET id = 1 WHERE id = 2", None),
        (UPDATE, "OPTIMIZE t", None),
        (UPDATE, "DROP TABLE t", None),
        (UPDATE, "ALTER TABLE t RENAME TO u", None),
        (UPDATE, "ALTER TABLE t ADD c INTEGER", None),
        (UPSERT, UPSERT.replace("pause(0)", "1"), None),
        ("INSERT INTO t SELECT pause(count(*)), 0 FROM t", "DELETE FROM t WHERE id = 1", None),
        ("ALTER TABLE t ALTER n TYPE DOUBLE USING pause(n)", "INSERT INTO t VALUES (3, 3)", None),
        ("INSERT INTO t VALUES (3, pause(0))", "CREATE OR REPLACE TABLE t (s VARCHAR)", None),
        ("INSERT INTO t VALUES (3, pause(0))", "ALTER TABLE t RENAME TO u", None),
        ("INSERT INTO t VALUES (3, pause(0))", "DROP TABLE t", None),
    ],
)
def test_two_writers(context, refused, first, second, expected):
    run(context, "CREATE TABLE t (id BIGINT, n BIGINT)")
    run(context, "INSERT INTO t VALUES (1, 0)", "INSERT INTO t VALUES (2, 0)")
    if expected is not None:
        interleave(context, first, second)
        assert stored() == theirs("w/t") == expected
        return
    with refused("write_conflict"):
        interleave(context, first, second)
    logs = "".join(path.read_text() for path in Path("w").rglob("*.json"))
    assert all(path.name in logs for path in Path("w").rglob("part-*"))


@pytest.mark.parametrize("key", ["", "PRIMARY KEY"])
def test_concurrent_appends_all_succeed(context, key):
    def append(writer):
        session = bowstring.connect("w")
        run(session, f"CREATE TABLE IF NOT EXISTS t (id INTEGER {key})")
        run(session, *(f"INSERT INTO t VALUES ({i * 4 + writer})" for i in range(15)))
        try:
            session.sql("INSERT INTO t VALUES (-1)")
        except bowstring.Error as error:
            return error.code
        return "ok"

    with ThreadPoolExecutor(4) as pool:
        outcomes = sorted(pool.map(append, range(4)))
    winners = 1 if key else 4
    assert outcomes == ["constraint_violation"] * (4 - winners) + ["ok"] * winners
    assert sorted(theirs("w/t")) == [(-1,)] * winners + [(i,) for i in range(60)]


def test_threads_of_one_session_take_turns(context):
    run(context, "CREATE TABLE t AS SELECT 0 AS n")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(context.sql, ["UPDATE t SET n = n + 1"] * 20))
    assert stored() == [(20,)]


def test_vacuum(context, tuples):
    run(context, "CREATE TABLE t AS SELECT 1 AS x")
    (first,) = Path("w/t").glob("*.parquet")
    run(context, "UPDATE t SET x = 2")
    name = "part-00000-{}0000000-0000-4000-8000-000000000000.snappy.parquet".format
    mine = [Path("w/t", own) for own in ["notes.txt", "export.parquet", name(1), name(2)]]
    for path in mine:
        path.write_text("x")
    age(set(files()) - {str(mine[3])}, 20)
    before = files()
    assert tuples(context.sql("VACUUM t DRY RUN")) == [(str(mine[2].absolute()),)]
    assert files() == before
    run(context, "VACUUM")
    assert stored("FROM read_delta('w/t', version = 0)") == [(1,)]
    run(context, "VACUUM t RETAIN 0 HOURS")
    assert set(before) - set(files()) == {str(mine[2]), str(first)}
    assert stored() == [(2,)]


def test_vacuum_shortens_an_old_log(context):
    run(context, "CREATE TABLE t (x INTEGER)", *["INSERT INTO t VALUES (1)"] * 23)
    age([path for path in files("w/t/_delta_log") if path < f"w/t/_delta_log/{15:020}"], 40)
    run(context, "VACUUM t")
    assert Path(files("w/t/_delta_log")[0]).name == f"{10:020}.checkpoint.parquet"
    assert len(theirs("w/t", 10)) == 10
    assert len(stored()) == len(theirs("w/t")) == 23


def test_optimize_merges_files_and_changes_no_data(context):
    run(context, "CREATE TABLE t (x INTEGER, p INTEGER) PARTITIONED BY (p)")
    run(context, *(f"INSERT INTO t VALUES ({i}, {i % 2})" for i in range(6)))
    run(context, "OPTIMIZE t", "OPTIMIZE t")
    table = DeltaTable("w/t")
    assert (table.version(), len(table.file_uris())) == (7, 2)
    changes = [own.get("add") or own["remove"] for own in actions("w/t", 7)[1:]]
    assert not any(own["dataChange"] for own in changes)
    assert theirs("w/t") == theirs("w/t", 6)


def test_drop_removes_only_what_is_the_tables(here, context, failure):
    write_deltalake("w/t", pa.table({"x": [1], "p": [1]}), partition_by=["p"])
    write_deltalake("w/t/inner", pa.table({"x": [1]}))
    outside = add("elsewhere", "a.parquet", {"x": [2]}, partitionValues={"p": "2"})["add"]
    Path("w/t/link").symlink_to(here / "elsewhere")
    commit(
        "w/t",
        1,
        *({"add": {**outside, "path": f"{way}/a.parquet"}} for way in ["link", "../../elsewhere"]),
    )
    run(context, *["INSERT INTO t VALUES (3, 3)"] * 10, "DELETE FROM t WHERE p = 1")
    Path("w/t/p=3/notes.txt").write_text("mine")
    kept = ["w/t/p=3/notes.txt", *files("w/t/inner")]
    run(context, "DROP TABLE t", "DROP TABLE IF EXISTS t")
    assert files() == sorted(kept)
    assert files("elsewhere") == ["elsewhere/a.parquet"]
    assert failure("FROM t")[0] == "unknown_table"
    run(
        context, "CREATE TABLE t AS SELECT 'new' AS s", "CREATE TABLE u (x INTEGER)", "DROP TABLE u"
    )
    assert theirs("w/t") == [("new",)]
    assert not Path("w/u").exists()


def test_a_drop_that_was_interrupted(context, failure):
    run(context, "CREATE TABLE t AS SELECT 1 AS x", "INSERT INTO t VALUES (2)")
    commit("w/t", 2, {"commitInfo": {"operation": "DROP TABLE"}})
    os.remove(f"w/t/_delta_log/{0:020}.json")
    assert stored("SHOW TABLES") == []
    assert failure("FROM t")[0] == "unknown_table"
    run(context, "CREATE TABLE t AS SELECT 3 AS y")
    assert theirs("w/t") == [(3,)]
    assert len(files()) == 2


def test_names(context, failure, rows):
    Path("w/plain").mkdir(parents=True)
    pq.write_table(pa.table({"x": [1]}), "w/plain/a.parquet")
    run(
        context,
        'CREATE TABLE "Größe 100%" AS SELECT 1 AS x',
        "CREATE TEMP TABLE scratch (x INTEGER)",
    )
    assert rows('SELECT "größe 100%".x FROM "GRÖßE 100%"') == [(1,)]
    assert stored("SHOW TABLES") == [("Größe 100%",)]
    assert failure('CREATE TABLE "größe 100%" (x INTEGER)')[0] == "already_exists"
    assert failure("CREATE TABLE plain (x INTEGER)")[0] == "already_exists"
    for name in ["../out", "a/b", "..", "_delta_log"]:
        assert failure(f'CREATE TABLE "{name}" (x INTEGER)')[0] == "invalid_argument"
    for statement in ["CREATE VIEW v AS SELECT 1", "CREATE SCHEMA s"]:
        assert failure(statement)[0] == "not_supported"


def test_a_registered_name_only_hides_a_stored_table(context, rows, refused):
    run(context, "CREATE TABLE t AS SELECT 1 AS x")
    context.register("t", pa.table({"x": [2]}))
    assert rows("FROM t") == [(2,)]
    context.deregister("t")
    with refused("not_supported"):
        context.deregister("t")
    assert rows("FROM t") == [(1,)]


def test_attach_and_detach(refused, tuples):
    session = bowstring.connect()
    run(session, "ATTACH 'w' AS a", "ATTACH IF NOT EXISTS 'other' AS a", "ATTACH 'deep/b/'")
    run(
        session,
        "CREATE TABLE a.t AS SELECT 1 AS id",
        "CREATE TABLE b.t AS SELECT id + 1 AS id FROM a.t",
    )
    assert tuples(session.sql("SELECT a.t.id, b.t.id AS n FROM a.t, b.t")) == [(1, 2)]
    listed = session.sql("SELECT table_catalog, column_name FROM information_schema.columns")
    assert tuples(listed) == [("a", "id"), ("b", "id")]
    run(session, "DETACH a", "ATTACH 'w' AS a (READ_ONLY)")
    before = files()
    for statement in [
        "DELETE FROM a.t",
        "DROP TABLE a.t",
        "CREATE TABLE a.u (x INTEGER)",
        "VACUUM a.t",
    ]:
        with refused("access_denied"):
            session.sql(statement)
    for statement, code in [
        ("DROP DATABASE b CASCADE", "invalid_query"),
        ("ATTACH 'w' AS b", "already_exists"),
        ("ATTACH 'w/t' AS c", "invalid_argument"),
        ("ATTACH 'nowhere' AS c (READ_ONLY)", "file_not_found"),
        ("DETACH c", "unknown_schema"),
    ]:
        with refused(code):
            session.sql(statement)
    assert files() == before


def test_confinement(refused):
    for settings in [{"file_access": False}, {"allowed_directories": ["in"]}]:
        with refused("access_denied"):
            bowstring.connect(**settings).sql("ATTACH 'w' AS w")
    session = bowstring.connect("in", allowed_directories=["in"])
    run(session, "CREATE TABLE t AS SELECT 1 AS x", "ALTER TABLE t RENAME TO u", "DROP TABLE u")
    write_deltalake("outside", pa.table({"x": [1]}))
    Path("in/t").symlink_to("../outside")
    with refused("access_denied"):
        session.sql("DROP TABLE t")


def test_frames_follow_their_tables(context, refused, tuples):
    context.from_arrow(pa.table({"x": [1]})).create_table("t")
    frame = context.table("t")
    context.from_arrow(pa.table({"x": [2]})).insert_into("t")
    assert tuples(frame) == tuples(context.sql(frame.to_sql())) == [(1,), (2,)]
    assert tuples(context.sql("EXPLAIN LINEAGE FROM t")) == [("x", "t.x")]
    run(context, "ALTER TABLE t ADD y INTEGER")
    with refused("write_conflict"):
        frame.to_arrow()


def test_check_mode_writes_nothing(context):
    run(context, "CREATE TABLE t AS SELECT 1 AS x", "CREATE TABLE gone (x INTEGER)")
    before = files(".")
    script = """
        ATTACH 'new' AS n; CREATE TABLE n.u AS FROM t; INSERT INTO t FROM n.u; OPTIMIZE t; VACUUM;
        ALTER TABLE t ADD y INTEGER; ALTER TABLE t RENAME TO r; DROP TABLE gone; SELECT y FROM r;
        FROM t; FROM gone; CREATE TABLE n.v (x TIME);"""
    found = [error.code for error in context.check(script)]
    assert found == ["unknown_table", "unknown_table", "not_supported"]
    assert files(".") == before
    assert stored() == [(1,)]


def test_rows_need_not_fit_in_memory(refused):
    session = bowstring.connect("w", memory_limit="24MB", threads=2)
    rows = "SELECT range AS id, range % 3 AS p, md5(range::VARCHAR) AS s FROM range(1500000)"
    run(session, f"CREATE TABLE t PARTITIONED BY (p) AS {rows}", "DELETE FROM t WHERE id = 5")
    assert stored("SELECT count(DISTINCT s), sum(p) FROM t") == [(1_499_999, 1_499_998)]
    before = files()
    session.set("timeout", "150ms")
    with refused("timeout"):
        session.sql("INSERT INTO t SELECT range, 1, 'x' FROM range(10000000000)")
    assert files() == before


def test_the_shell():
    def shell(*arguments):
        command = [os.environ["BOWSTRING_SHELL"], "--database", "w", "--format", "csv", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert shell("-c", "CREATE TABLE t AS SELECT 7 AS x").returncode == 0
    assert "access_denied" in shell("--read-only", "-c", "DROP TABLE t").stderr
    assert shell("-c", "FROM t").stdout == "x\n7\n"
