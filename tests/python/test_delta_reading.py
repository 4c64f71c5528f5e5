"""Reading Delta tables that deltalake has written, or that follow the protocol by hand."""

import datetime as dt
import math
import os
import random
import re
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from delta_logs import (
    actions,
    add,
    commit,
    deletion_vector,
    field,
    in_order,
    metadata,
    protocol,
    queried,
    remove,
    rows_of,
    struct_of,
    theirs,
)
from deltalake import DeltaTable, write_deltalake

import bowstring

pytestmark = pytest.mark.usefixtures("here")
UTC = dt.UTC
LEGACY = {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}


@pytest.fixture
def ours(context):
    return lambda sql: rows_of(context.sql(sql).to_arrow())


def skipped(context, sql):
    plan = "\n".join(context.sql(f"EXPLAIN ANALYZE {sql}").to_arrow()["plan"].to_pylist())
    return tuple(map(int, re.search(r"skipped (\d+) of (\d+) files", plan).groups()))


def test_every_type(context, ours):
    table = pa.table(
        {
            "b": [True, None],
            "i8": pa.array([-128, None], pa.int8()),
            "i16": pa.array([7, None], pa.int16()),
            "i64": [2**63 - 1, None],
            "f": pa.array([1.5, None], pa.float32()),
            "s": ["añb", None],
            "bin": [b"\xff\0", None],
            "d": [dt.date(1, 1, 1), None],
            "ts": [dt.datetime(1969, 12, 31, 1, 2, 3, 456789, UTC), None],
            "ntz": [dt.datetime(2020, 2, 29, 1), None],
            "dec": pa.array([Decimal("-12345678901234567890.123"), None], pa.decimal128(30, 3)),
            "l": [[{"x": 1}, None], None],
            "m": pa.array([[("k", [1])], None], pa.map_(pa.string(), pa.list_(pa.int32()))),
            "a b,c": [{"x": {"y": "z"}}, None],
        }
    )
    write_deltalake("t", table)
    assert ours("FROM 't'") == ours("FROM delta_scan('t/')") == rows_of(table)
    assert context.read_delta("t").to_arrow().column_names == table.column_names
    assert ours("""SELECT t."a b,c".x.y FROM 't'""") == [("z",), (None,)]


def test_each_version_of_a_long_history(ours):
    rng = random.Random(1)
    for step in range(24):
        ids = range(step * 10, step * 10 + 10)
        new = {"id": ids, "p": [rng.choice(["a", "b c", None]) for _ in ids]}
        if step > 12:
            new["later"] = [float(step)] * 10
        write_deltalake("t", pa.table(new), mode="append", partition_by=["p"], schema_mode="merge")
        table = DeltaTable("t")
        if step % 5 == 1:
            table.delete(f"id % 7 = {step % 7}")
        if step % 5 == 3:
            table.update({"p": "'moved'"}, predicate=f"id % 11 = {step % 11}")
        if step in (9, 20):
            table.optimize.compact()
            table.create_checkpoint()
        assert ours("FROM 't'") == theirs("t")
    for version in range(0, DeltaTable("t").version(), 3):
        assert ours(f"FROM read_delta('t', version = {version})") == theirs("t", version)


def test_a_log_that_has_lost_its_start(ours, failure):
    for i in range(4):
        write_deltalake("t", pa.table({"x": [i]}), mode="append")
        if i == 2:
            DeltaTable("t").create_checkpoint()
    for version in range(3):
        os.remove(f"t/_delta_log/{version:020}.json")
    assert ours("FROM 't'") == [(0,), (1,), (2,), (3,)]
    assert ours("FROM read_delta('t', version = 2)") == [(0,), (1,), (2,)]
    for version in (1, 4):
        code, text = failure(f"FROM read_delta('t', version = {version})")
        assert code == "invalid_argument"
        assert "versions 2 to 3" in text


@pytest.mark.parametrize("kind", ["parts", "sidecars", "struct statistics"])
def test_other_kinds_of_checkpoint(ours, context, kind):
    properties = {"delta.checkpoint.writeStatsAsStruct": "true"}
    properties["delta.checkpoint.writeStatsAsJson"] = "false"
    for i in range(4):
        own = properties if kind == "struct statistics" else None
        write_deltalake("t", pa.table({"x": [i]}), mode="append", configuration=own)
    DeltaTable("t").create_checkpoint()
    stem = "t/_delta_log/00000000000000000003.checkpoint"
    whole = pq.read_table(f"{stem}.parquet")
    if kind == "parts":
        pq.write_table(whole[:3], f"{stem}.0000000001.0000000002.parquet")
        pq.write_table(whole[3:], f"{stem}.0000000002.0000000002.parquet")
        pq.write_table(whole[:1], f"{stem}.0000000001.0000000003.parquet")
    if kind == "sidecars":
        side = Path("t/_delta_log/_sidecars/one.parquet")
        side.parent.mkdir()
        pq.write_table(whole.select(["add", "remove"]), side)
        head = [own for own in actions("t", 0) if "metaData" in own]
        link = {"sidecar": {"path": side.name, "sizeInBytes": side.stat().st_size}}
        commit("t", 0, protocol("v2Checkpoint"), *head, link)
        os.rename(f"t/_delta_log/{0:020}.json", f"{stem}.80a083e8-7026-4e79-81be-64bd76c43a11.json")
    if kind != "struct statistics":
        os.remove(f"{stem}.parquet")
    for version in range(3):
        Path(f"t/_delta_log/{version:020}.json").unlink(missing_ok=True)
    assert ours("FROM 't'") == [(0,), (1,), (2,), (3,)]
    assert skipped(context, "FROM 't' WHERE x = 2") == (3, 4)


@pytest.mark.parametrize(
    "values",
    [
        ["a b", "a%20b", "x/y=z", "é+#?", "NULL", None],
        [-1, 2**40, None],
        [True, False],
        [0.1, -1e30],
        [dt.date(1999, 12, 31), None],
        [dt.datetime(2020, 1, 1, 1, 2, 3, 4, UTC)],
        [dt.datetime(2020, 1, 1, 1, 2, 3, 4)],
        [Decimal("1.50"), Decimal("12.00")],
        [b"\x01\xff", b"ab"],
    ],
)
def test_partition_values(context, tuples, values):
    table = pa.table({"p": values, "n": range(len(values))})
    write_deltalake("t", table, partition_by=["p"])
    context.set("time_zone", "Asia/Tokyo")
    assert rows_of(context.sql("FROM 't'").to_arrow()) == rows_of(table)
    for n, value in enumerate(values):
        found = context.sql("SELECT n FROM 't' WHERE p IS NOT DISTINCT FROM $1", [value])
        assert tuples(found) == [(n,)]


def test_files_that_are_skipped_are_not_opened(context, ours):
    for i in range(6):
        rows = {"id": [i * 10, i * 10 + 9], "p": [i % 2] * 2, "s": [{"k": f"k{i}"}] * 2}
        write_deltalake("t", pa.table(rows), mode="append", partition_by=["p"])
    assert skipped(context, "FROM 't' WHERE id BETWEEN 19 AND 20") == (4, 6)
    assert skipped(context, "FROM 't' WHERE s.k = 'k3'") == (5, 6)
    for path in Path("t/p=1").iterdir():
        path.unlink()
    assert ours("SELECT sum(id) FROM 't' WHERE p = 0") == [(147,)]
    assert ours("SELECT count(*) FROM 't'") == [(12,)]


@pytest.mark.parametrize(
    "values",
    [
        [1.0, math.nan],
        pa.array([0.7, 0.1], pa.float32()),
        [-0.0, math.inf],
        ["z" * 100 + "a", "z" * 100 + "\U0001f600"],
        [dt.datetime(2020, 1, 1, 0, 0, 0, 999, UTC), dt.datetime(1960, 1, 1, 0, 0, 0, 999, UTC)],
        [Decimal("99999999999999999999.99"), Decimal("12345678901234567891.23")],
        [2**63 - 1, 2**53 + 1],
        [True, None],
    ],
)
def test_rounded_statistics_lose_no_row(context, tuples, values):
    write_deltalake("t", pa.table({"x": values}))
    context.sql("CREATE TABLE m AS FROM 't'")
    for place in range(2):
        context.sql(f"SET VARIABLE v = (SELECT x FROM m OFFSET {place} LIMIT 1)")
        for test in ["=", "<=", ">=", "<", ">", "IS NOT DISTINCT FROM"]:
            counted = f"WHERE x {test} getvariable('v')"
            assert tuples(context.sql(f"SELECT count(*) FROM 't' {counted}")) == tuples(
                context.sql(f"SELECT count(*) FROM m {counted}")
            )


def test_bounds_as_spark_cuts_them(ours):
    rows = {"s": ["ab\U0001f600"], "t": [dt.datetime(2020, 1, 1, 0, 0, 0, 1500, UTC)]}
    ends = {"s": "ab\ufffd", "t": "2020-01-01T09:00:00.001+09:00"}
    stats = {"numRecords": 1, "minValues": {**ends, "s": "ab"}, "maxValues": ends}
    commit(
        "t",
        0,
        LEGACY,
        metadata(field("s", "string"), field("t", "timestamp")),
        add("t", "a.parquet", rows, stats),
    )
    assert ours("SELECT count(*) FROM 't' WHERE s = 'ab\U0001f600'") == [(1,)]
    assert ours("SELECT count(*) FROM 't' WHERE t > '2020-01-01 00:00:00.0012Z'") == [(1,)]


def with_id(name, kind, number):
    return pa.field(name, kind, metadata={"PARQUET:field_id": str(number)})


@pytest.mark.parametrize("mode", ["name", "id"])
def test_mapped_columns_are_not_taken_by_their_names(ours, mode):
    name = (lambda number: f"col-{number}") if mode == "name" else (lambda number: f"n{9 - number}")
    inner = pa.struct([with_id(name(4), pa.int32(), 4), with_id(name(5), pa.int32(), 5)])
    schema = pa.schema([with_id(name(1), pa.int64(), 1), with_id(name(2), pa.int64(), 2)])
    schema = schema.append(with_id(name(3), pa.list_(inner), 3))
    stored = pa.table([[1], [2], [[{name(4): 4, name(5): 5}, None]]], schema)

    def define(*fields, parts):
        items = {"type": "array", "elementType": struct_of(*parts), "containsNull": True}
        all_fields = [*fields, field("items", items, 3), field("p", "string", 6)]
        return metadata(
            *all_fields, partitions=["p"], properties={"delta.columnMapping.mode": mode}
        )

    first = define(
        field("a", "long", 1),
        field("b", "long", 2),
        parts=[field("x", "integer", 4), field("y", "integer", 5)],
    )
    stats = {"numRecords": 1, "minValues": {"col-1": 1, "col-2": 2}}
    stats["maxValues"] = stats["minValues"]
    file = add("t", "f.parquet", stored, stats, partitionValues={"col-6": "P"})
    commit("t", 0, protocol("columnMapping"), first, file)
    assert ours("FROM 't'") == [(1, 2, [{"x": 4, "y": 5}, None], "P")]
    second = define(
        field("a", "long", 2),
        field("b", "long", 7),
        parts=[field("x", "integer", 5), field("y", "integer", 8)],
    )
    commit("t", 1, second)
    assert ours("FROM 't' WHERE a = 2") == [(2, None, [{"x": 5, "y": None}, None], "P")]
    assert ours("SELECT items[1].x FROM 't' WHERE b IS NULL AND p = 'P'") == [(5,)]
    if mode == "name":
        assert ours("SELECT a, b, p FROM 't'") == queried("t", "SELECT a, b, p FROM t")


def test_widened_types(ours, failure):
    rows = {"i": pa.array([7], pa.int8()), "d": [dt.date(2020, 1, 2)], "f": pa.array([0.5], "f4")}
    wide = [field("i", "decimal(12,2)"), field("d", "timestamp_ntz"), field("f", "double")]
    commit("t", 0, protocol("typeWidening", "timestampNtz"), metadata(*wide), add("t", "a", rows))
    assert ours("FROM 't' WHERE i = 7") == [(Decimal("7.00"), dt.datetime(2020, 1, 2), 0.5)]
    commit("t", 1, metadata(field("d", "long")))
    assert failure("FROM 't'")[0] == "invalid_file"


@pytest.mark.parametrize("storage", ["u", "i", "p"])
def test_deletion_vectors(context, ours, tuples, storage):
    count = 70_000
    stats = {"numRecords": count}
    commit(
        "t",
        0,
        protocol("deletionVectors"),
        metadata(field("x", "long")),
        add("t", "a.parquet", {"x": range(count)}, stats),
    )
    first = {0, 1, count - 1}
    second = first | set(range(2000, 4100)) | set(random.Random(2).sample(range(count), 900))
    vectors = [deletion_vector("t", gone, storage) for gone in (first, second)]
    commit(
        "t", 1, add("t", "a.parquet", None, stats, deletionVector=vectors[0]), remove("a.parquet")
    )
    commit(
        "t",
        2,
        remove("a.parquet", deletionVector=vectors[0]),
        add("t", "a.parquet", None, stats, deletionVector=vectors[1]),
    )
    live = [(x,) for x in range(count) if x not in second]
    assert tuples(context.sql("FROM 't'")) == live
    assert tuples(context.sql("FROM 't' LIMIT 300 OFFSET 1900")) == live[1900:2200]
    assert tuples(context.sql("FROM 't' ORDER BY x DESC LIMIT 3")) == live[:-4:-1]
    assert ours("SELECT count(*), min(x), max(x) FROM 't'") == [
        (len(live), live[0][0], live[-1][0])
    ]
    assert ours("FROM 't' WHERE x % 1000 = 1") == in_order(r for r in live if r[0] % 1000 == 1)
    assert ours("SELECT count(*) FROM read_delta('t', version = 1)") == [(count - 3,)]


@pytest.mark.parametrize("storage", ["u", "i", "p"])
def test_deltalake_reads_the_same_deletion_vectors(ours, storage):
    vector = deletion_vector("t", {0, 5, 6, 99}, storage)
    file = add("t", "a.parquet", {"x": range(100)}, {"numRecords": 100}, deletionVector=vector)
    commit("t", 0, protocol("deletionVectors"), metadata(field("x", "long")), file)
    assert ours("FROM 't'") == queried("t")
    assert len(queried("t")) == 96


@pytest.mark.parametrize("damage", ["bit", "missing", "count", "beyond"])
def test_a_damaged_deletion_vector_is_an_error(failure, damage):
    vector = deletion_vector("t", {1, 9 if damage == "beyond" else 2})
    (path,) = Path("t/ab").iterdir()
    if damage == "bit":
        path.write_bytes(path.read_bytes()[:-6] + b"\0\0" + path.read_bytes()[-4:])
    if damage == "missing":
        path.unlink()
    vector["cardinality"] += damage == "count"
    file = add("t", "a", {"x": range(5)}, {"numRecords": 5}, deletionVector=vector)
    commit("t", 0, protocol("deletionVectors"), metadata(field("x", "long")), file)
    assert failure("FROM 't'")[0] == ("file_not_found" if damage == "missing" else "invalid_file")


@pytest.mark.parametrize("in_commit", [False, True])
def test_travel_to_a_time(context, ours, failure, in_commit):
    properties = {"delta.enableInCommitTimestamps": str(in_commit).lower()}
    for version in range(3):
        seconds = dt.datetime(2024, 1, 1 + version, tzinfo=UTC).timestamp()
        head = [LEGACY, metadata(field("x", "long"), properties=properties)] * (version == 0)
        info = {"commitInfo": {"inCommitTimestamp": int(seconds * 1000)}}
        commit("t", version, info, *head, add("t", f"{version}", {"x": [version]}))
        if not in_commit:
            os.utime(f"t/_delta_log/{version:020}.json", (seconds, seconds))
    at = "SELECT max(x) FROM read_delta('t', timestamp = {})".format
    assert ours(at("TIMESTAMP '2024-01-02 00:00:00'")) == [(1,)]
    assert ours(at("'2024-01-02 08:59:59+09'")) == [(0,)]
    assert ours(at("now()")) == [(2,)]
    assert context.read_delta("t", timestamp=dt.date(2024, 1, 2)).count() == 2
    assert failure(at("'2023-12-31'"))[0] == failure(at("'soon'"))[0] == "invalid_argument"


@pytest.mark.parametrize(
    ("head", "named"),
    [
        ([protocol("catalogManaged"), metadata(field("x", "long"))], "catalogManaged"),
        ([protocol("variantType"), metadata(field("x", "variant"))], "variantType"),
        (
            [{"protocol": {"minReaderVersion": 4, "minWriterVersion": 8}}, metadata()],
            "reader version 4",
        ),
    ],
)
def test_a_feature_that_we_lack_is_named(failure, head, named):
    commit("t", 0, *head)
    code, text = failure("FROM 't'")
    assert code == "not_supported"
    assert named in text


@pytest.mark.parametrize(
    "text",
    ["", '{"add": {"path": "a", "si', "[]", '{"add": {"path": 1}}', "[" * 100_000 + "]" * 100_000],
    ids=["empty", "cut", "no action", "wrong type", "deep"],
)
def test_a_damaged_commit_is_an_error(failure, text):
    write_deltalake("t", pa.table({"x": [1]}))
    Path(f"t/_delta_log/{1:020}.json").write_text(text)
    assert failure("FROM 't'")[0] == "invalid_file"


def test_what_the_log_and_the_files_disagree_on_is_an_error(failure):
    head = [LEGACY, metadata(field("x", "long"))]
    commit("gap", 0, *head)
    commit("gap", 2, add("gap", "a", {"x": [1]}))
    commit("rows", 0, *head, add("rows", "a", {"x": [1]}, {"numRecords": 2}))
    assert failure("FROM 'gap'")[0] == failure("FROM 'rows'")[0] == "invalid_file"
    assert failure("FROM read_delta('nowhere')")[0] == "file_not_found"
    code, text = failure("FROM read_parquet('rows')")
    assert code == "not_supported"
    assert "read_delta" in text


def test_a_table_that_has_taken_anothers_place(ours):
    for value in range(5):
        for path in Path("t/_delta_log").glob("*"):
            path.unlink()
        commit("t", 0, LEGACY, metadata(field("x", "long")), add("t", f"f{value}", {"x": [value]}))
        assert ours("FROM 't'") == [(value,)]


def test_the_log_does_not_lead_out_of_confinement(here, refused):
    secret = add(".", "secret.parquet", {"x": [1]})
    for number, path in enumerate(["../../secret.parquet", (here / "secret.parquet").as_uri()]):
        file = {"add": {**secret["add"], "path": path}}
        commit(f"in/t{number}", 0, LEGACY, metadata(field("x", "long")), file)
        assert bowstring.SessionContext().sql(f"FROM 'in/t{number}'").count() == 1
        with refused("access_denied"):
            bowstring.SessionContext(allowed_directories=["in"]).sql(f"FROM 'in/t{number}'").count()
    with refused("access_denied"):
        bowstring.SessionContext(file_access=False).sql("FROM read_delta('in/t0')")


def test_names_lineage_and_sql(context, tuples):
    write_deltalake("lake/orders", pa.table({"id": [1]}))
    context.register("named", "lake/orders")
    frame = context.sql("SELECT orders.id FROM read_delta('lake/orders', version = 0)")
    write_deltalake("lake/orders", pa.table({"id": [2]}), mode="append")
    assert tuples(context.sql(frame.to_sql())) == [(1,)]
    assert context.table("named").count() == 2
    assert tuples(context.sql("EXPLAIN LINEAGE FROM 'lake/orders'")) == [("id", "'lake/orders'.id")]
    assert [own.code for own in context.check("SELECT di FROM 'lake/orders'")] == ["unknown_column"]
    context.sql("CREATE EXTERNAL TABLE e STORED AS DELTA LOCATION 'lake/orders'")
    assert context.table("e").count() == 2
