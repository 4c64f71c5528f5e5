"""Polars' LazyFrames and pyarrow's Datasets, which are told the columns, filters and limit."""

import datetime as dt
import itertools
import math
import os
import random
from decimal import Decimal
from uuid import UUID

import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from polars.io.plugins import register_io_source

import bowstring

pytestmark = pytest.mark.usefixtures("here")

FLOATS = [-math.inf, -1.5, -0.0, 0.0, 0.1, 1.0, math.inf, math.nan]
TEXTS = ["", "A", "a", "a\0", "ab", "b", "é", "\U0010ffff", "z" * 70]
TICKS = [-1001, -1, 0, 1, 1000, 1_700_000_000_000]
DAYS = [dt.date(1969, 12, 31), dt.date(1970, 1, 1), dt.date(2024, 2, 29)]
COLUMNS = {
    "flag": pa.array([False, True]),
    "tiny": pa.array([-128, 0, 127], pa.int8()),
    "big": pa.array([-(2**63), -1, 2**53, 2**53 + 1, 2**63 - 1]),
    "unsigned": pa.array([0, 2**63, 2**64 - 1], pa.uint64()),
    "real": pa.array(FLOATS, pa.float32()),
    "double": pa.array(FLOATS),
    "money": pa.array(map(Decimal, ["-1.25", "0.00", "0.01", "99.99"]), pa.decimal128(4, 2)),
    "wide": pa.array([1 - 10**28, 0, Decimal("1e-10"), 10**28 - 1], pa.decimal128(38, 10)),
    "text": pa.array(TEXTS),
    "large": pa.array(TEXTS, pa.large_string()),
    "bytes": pa.array([b"", b"\0", b"a", b"\x80", b"\xff"]),
    "day": pa.array(DAYS),
    "clock": pa.array([0, 1, 999, 1000, 1001, 86_399_999_999_999], pa.time64("ns")),
    "micros": pa.array([0, 1, 3_600_000_000], pa.time64("us")),
    "seconds": pa.array([0, 1, 3600], pa.time32("s")),
    "moment": pa.array(TICKS[:-1], pa.timestamp("s")),
    "wait": pa.array(TICKS, pa.duration("s")),
    "day64": pa.array(DAYS, pa.date64()),
    "word": pa.array([0, 2**31, 2**32 - 1], pa.uint32()),
    "coarse": pa.array(TICKS, pa.timestamp("ms")),
    "fine": pa.array(TICKS, pa.timestamp("ns")),
    "zoned": pa.array(TICKS, pa.timestamp("us", "America/New_York")),
    "span": pa.array(TICKS, pa.duration("ms")),
    "^coded.*$": pa.array(TEXTS).dictionary_encode(),
    ".level": pa.DictionaryArray.from_arrays([0, 1, 2], ["low", "mid", "high"], ordered=True),
    "uuid": pa.array([UUID(int=1).bytes, UUID(int=2**127).bytes], pa.uuid()),
}
PARTITIONS = {"part": pa.array([-1, 2, 10]), "region": pa.array(["a", "B", "c d"])}


def random_table(rng, columns, count=72):
    """In runs, so that statistics and partitions can rule rows out."""

    def picks(size):
        while True:
            pool = rng.sample([*range(size), None], rng.choice([1, 2, 2, 3]))
            yield from rng.choices(pool, k=6)

    data = {
        name: values.take(pa.array(itertools.islice(picks(len(values)), count), pa.int32()))
        for name, values in columns.items()
    }
    return pa.table({"id": range(count), **data})


def write_files(table, extension="parquet"):
    os.mkdir("files")
    for start in range(0, len(table), 24):
        rows, path = table.slice(start, 24), f"files/{start:03}.{extension}"
        if extension == "parquet":
            pq.write_table(rows, path, row_group_size=6)
        else:
            pl.DataFrame(rows).write_ipc(path)
    return "files"


def write_partitions(table):
    keys = ["id", "text", "double", *PARTITIONS]
    pq.write_to_dataset(table.select(keys), "hive", partition_cols=list(PARTITIONS))
    return "hive"


def dictionary_partitions(table):
    keys = ds.HivePartitioning.discover(infer_dictionary=True)
    return ds.dataset(write_partitions(table), partitioning=keys)


def rewritten_by_polars(table):
    pl.DataFrame(table).write_parquet("t.parquet", row_group_size=6)
    return pl.scan_parquet("t.parquet")


SOURCES = {
    "dataset in memory": ds.dataset,
    "dataset of parquet": lambda table: ds.dataset(write_files(table)),
    "dataset of views": lambda t: ds.dataset(
        write_files(t.select(["id", "text", "bytes", "big"]), "arrow"), format="ipc"
    ),
    "dataset of partitions": lambda t: ds.dataset(write_partitions(t), partitioning="hive"),
    "dataset of dictionary partitions": dictionary_partitions,
    "filtered dataset": lambda t: ds.dataset(write_files(t)).filter(ds.field("id") > 9),
    "union of datasets": lambda t: ds.dataset([ds.dataset(write_files(t)), ds.dataset("files")]),
    "frame in memory": pl.LazyFrame,
    "frame of parquet": lambda table: pl.scan_parquet(write_files(table)),
    "frame of its parquet": rewritten_by_polars,
    "frame of partitions": lambda table: pl.scan_parquet(write_partitions(table)),
    "frame of polars' own": lambda table: pl.LazyFrame(table).with_columns(
        pl.col("big").cast(pl.Int128), pl.col(".level").cast(pl.Enum(["low", "mid", "high"]))
    ),
}


def random_query(rng, name, constants):
    column = f'"{name}"'
    a, b, c = (rng.choice(constants) for _ in range(3))
    forms = [
        *(f"WHERE {column} {op} {a}" for op in ("=", "<", "<=", ">", ">=")),
        f"WHERE {column} IS NOT DISTINCT FROM {a}",
        f"WHERE {column} BETWEEN {a} AND {b}",
        f"WHERE {column} IN ({a}, {b}, NULL, {c})",
        f"WHERE {column} = {a} OR {column} >= {b}",
        f"WHERE {column} <= {a} OR {column} IS NULL",
        f"WHERE {column} >= {a} AND id < {rng.randrange(72)}",
        f"SEMI JOIN (VALUES ({a}), ({b})) v(k) ON {column} = k",
        f"SEMI JOIN (VALUES ({a}), (NULL)) v(k) ON {column} IS NOT DISTINCT FROM k",
    ]
    if name in ("text", "large", "region", "^coded.*$"):
        forms += [f"WHERE {column} LIKE 'a%'", f"WHERE {column} COLLATE NOCASE = {a}"]
    return f"SELECT id FROM {{}} {rng.choice(forms)}"


def constants_of(context, name):
    """Its own values, and for a number, a date or a time also some of another type."""
    texts = f'SELECT DISTINCT typeof("{name}") t, "{name}"::VARCHAR v FROM whole ORDER BY v'
    rows = context.sql(texts).to_arrow().to_pylist()
    kind = "TIME_NS" if name == "clock" else rows[0]["t"]
    own = [f"CAST('{row['v']}' AS {kind})" for row in rows if row["v"] is not None]
    if name in ("tiny", "big", "real", "double", "money", "part"):
        return [*own, "0.005", "0.1::DOUBLE", "1", "-0.0::DOUBLE"]
    if name in ("day", "coarse", "fine", "zoned"):
        return [*own, "DATE '1970-01-01'", "TIMESTAMPTZ '1970-01-01 05:30:00.0005+05:30'"]
    return own


@pytest.mark.parametrize("kind", SOURCES)
def test_a_pushed_filter_keeps_the_rows_that_the_engine_would(context, rows, kind):
    rng = random.Random(kind)
    source = SOURCES[kind](random_table(rng, COLUMNS | PARTITIONS))
    context.set("time_zone", "Asia/Kolkata")
    context.register("pushed", source)
    context.register("whole", source.collect() if "frame" in kind else source.to_table())
    names = context.table("whole").columns
    for name in names:
        as_text = f'SELECT typeof("{name}"), "{name}"::VARCHAR FROM {{}}'
        constants = constants_of(context, name)
        queries = [random_query(rng, name, constants) for _ in range(100 // len(names))]
        for query in [as_text, *queries]:
            assert rows(query.format("pushed")) == rows(query.format("whole")), query


@pytest.mark.parametrize("open_file", [ds.dataset, pl.scan_parquet])
def test_nan_is_found_where_statistics_leave_it_out(context, rows, open_file):
    pq.write_table(pa.table({"id": [1, 2, 3], "x": [1.0, math.nan, -0.0]}), "t.parquet", 2)
    context.register("t", open_file("t.parquet"))
    for condition in ["x > 5", "x = 'NaN'", "x IN ('NaN', 7)", "x BETWEEN 5 AND 'NaN'"]:
        assert rows(f"SELECT id FROM t WHERE {condition}") == [(2,)], condition
    assert rows("SELECT id FROM t WHERE x IN (0, 7)") == [(3,)]


@pytest.mark.parametrize("open_file", [ds.dataset, pl.scan_parquet])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"coerce_timestamps": "ms", "store_decimal_as_integer": True},
        {"use_deprecated_int96_timestamps": True},
        {"version": "1.0", "write_page_index": True},
    ],
)
def test_statistics_may_have_another_unit_than_the_column(context, rows, open_file, options):
    kinds = [pa.time64("us"), pa.duration("s"), pa.timestamp("s"), pa.timestamp("ns", "UTC")]
    columns = [pa.array([5 * 10**9], kind) for kind in kinds]
    columns += [pa.array([Decimal("-1.5")]), pa.array([2**32 - 1], pa.uint32())]
    table = pa.table(columns, list("abcdef"))
    pq.write_table(table, "t.parquet", **options)
    context.register("t", open_file("t.parquet"))
    for name in table.column_names:
        [(text,)] = rows(f"SELECT {name}::VARCHAR FROM t")
        assert rows(f"SELECT count(*) FROM t WHERE {name} = '{text}'") == [(1,)], name


def test_a_file_may_have_other_types_than_its_dataset(context, rows):
    pq.write_table(pa.table({"x": [9, 10, 100]}), "t.parquet")
    schema = pa.schema({"x": pa.string(), "absent": pa.int8()})
    context.register("t", ds.dataset("t.parquet", schema))
    assert rows("FROM t WHERE x >= '9'") == [("9", None)]
    assert rows("FROM t WHERE absent = 1") == []


def test_a_dataset_opens_only_the_files_that_are_needed(context, rows, failure):
    table = pa.table({"k": [1, 1, 2, 3], "v": [1, 2, 3, 4]})
    pq.write_to_dataset(table, "d", ["k"], basename_template="{i}.parquet")
    context.register("t", ds.dataset("d", partitioning="hive"))
    os.remove("d/k=3/0.parquet")
    assert rows("SELECT v FROM t WHERE k < 3 AND k <= 2") == [(1,), (2,), (3,)]
    assert rows("SELECT count(*) FROM t WHERE k IN (1, 2)") == [(3,)]
    assert rows("SELECT v FROM t JOIN (VALUES (2::INTEGER)) w(k) USING (k)") == [(3,)]
    assert rows("SELECT v FROM t LIMIT 2") == [(1,), (2,)]
    assert failure("FROM t")[0] == "extension_failed"


@pytest.mark.parametrize("open_file", [ds.dataset, pl.scan_parquet])
def test_unwanted_columns_and_row_groups_are_not_decoded(context, rows, failure, open_file):
    pq.write_table(pa.table({"a": range(200), "b": range(200)}), "t.parquet", 100)
    damaged = pq.read_metadata("t.parquet").row_group(1).column(1)
    with open("t.parquet", "r+b") as file:
        file.seek(damaged.dictionary_page_offset)
        file.write(b"\xff" * 40)
    context.register("t", open_file("t.parquet"))
    assert rows("SELECT sum(a), count(*) FROM t") == [(19900, 200)]
    assert rows("SELECT count(*) FROM t") == [(200,)]
    assert rows("SELECT b FROM t WHERE a = 7") == [(7,)]
    assert failure("SELECT sum(b) FROM t")[0] == "extension_failed"


@pytest.mark.parametrize("own_filter", [None, ds.field("a") >= 0], ids=["plain", "filtered"])
def test_a_dataset_is_not_read_far_ahead_of_the_query(context, own_filter):
    group = pa.table({"a": pa.repeat(0, 100_000)})
    # Arrow scans a filtered dataset as a whole, and itself keeps about 100 of these ready.
    count = 200 if own_filter is None else 400
    with pq.ParquetWriter("t.parquet", group.schema) as writer:
        for _ in range(count):
            writer.write_table(group)
    dataset = ds.dataset("t.parquet")
    context.set("threads", 2)
    frame = context.from_arrow(dataset if own_filter is None else dataset.filter(own_filter))
    before = pa.total_allocated_bytes()
    most = max(pa.total_allocated_bytes() for _ in frame.to_reader())
    assert most - before < count / 2 * group.nbytes


def test_a_lazy_frame_is_told_what_is_needed_and_stopped(context, rows):
    requests = []

    def endless(columns, predicate, limit, batch_size):
        requests.append((columns, predicate is not None, limit))
        for start in itertools.count(0, 50_000):
            batch = pl.DataFrame({"a": range(start, start + 50_000)}).with_columns(b=1)
            yield (batch if predicate is None else batch.filter(predicate)).select(columns)

    context.register("t", register_io_source(endless, schema={"a": pl.Int64, "b": pl.Int32}))
    assert requests == []
    assert rows("SELECT a FROM t LIMIT 2") == [(0,), (1,)]
    assert rows("SELECT a FROM t WHERE a > 7 LIMIT 1") == [(8,)]
    assert requests == [(["a"], False, 2), (["a"], True, None)]


def test_a_panic_of_polars_is_not_the_end_of_the_rows(context, rows):
    pq.write_table(pa.table({"u": COLUMNS["uuid"]}), "t.parquet")
    context.register("t", pl.scan_parquet("t.parquet").filter(pl.col("u") > b""))
    try:
        found = rows("SELECT count(u) FROM t")
    except bowstring.Error as error:
        found = error.code
    assert found in ([(2,)], "extension_failed")


def test_a_lazy_frame_that_fails(context, refused):
    frame = pl.LazyFrame({"a": ["x"]})
    with refused("extension_failed", "missing"):
        context.from_arrow(frame.select("missing"))
    with refused("extension_failed") as caught:
        context.from_arrow(frame.select(pl.col("a").cast(pl.Int8))).to_arrow()
    assert isinstance(caught.value.__cause__, pl.exceptions.PolarsError)
    with refused("not_supported", "Python objects"):
        context.from_arrow(pl.LazyFrame({"a": [object()]}))


@pytest.mark.parametrize("make", [ds.dataset, pl.LazyFrame])
def test_they_can_be_read_twice_in_a_query_and_may_be_empty(context, rows, make):
    table = pa.table({"a": [1, 2]})
    context.register("t", make(table))
    context.register_table_function("none", lambda: make(table.slice(0, 0)))
    assert rows("SELECT x.a, y.a AS b FROM t x JOIN t y ON x.a < y.a") == [(1, 2)]
    assert rows("SELECT count(*) FROM none()") == [(0,)]
    assert rows("FROM none()") == []
