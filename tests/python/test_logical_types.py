"""UUID, JSON, ENUM, MAP, HUGEINT, wide decimals and durations, against Python's own values."""

import json
import random
import uuid
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bowstring

LABELS = ["low", "", "it's, é", "mid", "null", "high"]
HUGEINT = {"ARROW:extension:name": "bowstring.hugeint"}


def enum_array(values, labels=LABELS):
    indices = pa.array([value if value is None else labels.index(value) for value in values], "i1")
    return pa.DictionaryArray.from_arrays(indices, labels, ordered=True)


@dataclass(frozen=True)
class Case:
    name: str
    type: pa.DataType
    # In SQL's order.
    values: list
    metadata: dict | None = None

    def table(self, values):
        is_enum = pa.types.is_dictionary(self.type)
        array = enum_array(values) if is_enum else pa.array(values, self.type)
        schema = pa.schema([pa.field("x", array.type, metadata=self.metadata), ("i", pa.int64())])
        return pa.table([array, range(len(values))], schema=schema)

    def rank(self, value):
        return len(self.values) if value is None else self.values.index(value)


CASES = [
    Case("UUID", pa.uuid(), [uuid.UUID(int=n) for n in (0, 255, 2**64, 2**127, 2**128 - 1)]),
    Case("JSON", pa.json_(), ['"é\\n"', "1", "[1,\n 2]", "null", '{"a": {"b": "it\'s"}}']),
    Case(
        "ENUM('low', '', 'it''s, é', 'mid', 'null', 'high')",
        pa.dictionary(pa.int8(), pa.string(), ordered=True),
        LABELS,
    ),
    Case(
        "MAP(VARCHAR, INTEGER)",
        pa.map_(pa.string(), pa.int32()),
        [[], [("", None)], [("a", 1)], [("a", 1), ("b=}", 2)], [("a", 2)], [("it's", 0)]],
    ),
    Case(
        "HUGEINT",
        pa.decimal256(39, 0),
        [-(2**127), -(10**38), -1, 0, 2**64, 2**127 - 1],
        HUGEINT,
    ),
    Case(
        "DECIMAL(76,5)",
        pa.decimal256(76, 5),
        [Decimal(t) for t in ("-" + "9" * 71, "-2e38", "-0.00001", "0", "0.00256", "9" * 71)],
    ),
    Case(
        "DURATION",
        pa.duration("us"),
        [timedelta(microseconds=n) for n in (-(2**62), -1, 0, 86_400 * 10**6 + 1, 2**62)],
    ),
]
each_type = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name.split("(")[0])


def shuffled(case, count=60):
    return random.Random(0).choices([*case.values, None], k=count)


def column(frame):
    return frame.to_arrow().column(0).to_pylist()


def type_of(context, source):
    return column(context.sql(f"SELECT typeof(x) FROM {source} LIMIT 1"))[0]


@pytest.fixture
def values(context, case):
    drawn = shuffled(case)
    context.register("t", case.table(drawn))
    return drawn


def assert_kept(context, source, case, values):
    assert type_of(context, source) == case.name
    assert column(context.sql(f"SELECT x FROM {source} ORDER BY i")) == values
    assert column(context.sql(f"SELECT x FROM {source} ORDER BY x")) == sorted(
        values, key=case.rank
    )


@each_type
@pytest.mark.parametrize("settings", [{}, {"force_spilling": True, "batch_size": 7}], ids=str)
def test_it_is_a_key(tuples, case, settings):
    context = bowstring.SessionContext(threads=2, **settings)
    values = shuffled(case, 300)
    context.register("t", case.table(values))
    assert_kept(context, "t", case, values)
    counts = sorted(Counter(map(case.rank, values)).items())
    groups = tuples(context.sql("SELECT x, count(*) FROM t GROUP BY x ORDER BY x"))
    assert [(case.rank(x), n) for x, n in groups] == counts
    pairs = sum(n * n for rank, n in counts if rank < len(case.values))
    assert column(context.sql("SELECT count(*) FROM t a JOIN t b USING (x)")) == [pairs]
    ends = tuples(context.sql("SELECT min(x), max(x), count(DISTINCT x) FROM t"))
    assert ends == [(case.values[0], case.values[-1], len(case.values))]
    ranks = context.sql("SELECT dense_rank() OVER (ORDER BY x) - 1 FROM t ORDER BY i")
    assert column(ranks) == list(map(case.rank, values))


@each_type
@pytest.mark.parametrize(
    ("wrap", "type"), [("x", "{}"), ("[x, x]", "{}[]"), ("{'f': x}", "STRUCT(f {})")]
)
def test_it_reads_back_from_its_text(rows, case, values, wrap, type):
    cast = f"({wrap})::VARCHAR::{type.format(case.name)}"
    assert rows(f"SELECT count(*) FROM t WHERE {cast} IS NOT DISTINCT FROM {wrap}") == [(60,)]


@each_type
def test_it_is_written_as_sql(context, case):
    frame = context.from_arrow(case.table([*case.values, None]))
    assert context.sql(frame.to_sql()).to_arrow()["x"].to_pylist() == [*case.values, None]


@each_type
@pytest.mark.parametrize("path", ["t.parquet", "t.arrow", "t.arrows"])
def test_a_file_keeps_it(here, context, case, values, path):
    context.sql(f"COPY (SELECT *, [{{'f': x}}] AS nested FROM t) TO '{path}'")
    assert_kept(context, f"'{path}'", case, values)
    assert_kept(context, f"(SELECT nested[1].f AS x, i FROM '{path}')", case, values)
    if path == "t.parquet":
        assert pq.read_table(path, columns=["x"])["x"].to_pylist() == values


@each_type
def test_a_partitioned_folder_keeps_it(here, context, case, values):
    context.sql("COPY (SELECT *, i % 3 AS k FROM t) TO 'out' (FORMAT parquet, PARTITION_BY (k))")
    assert_kept(context, "'out'", case, values)


@each_type
@pytest.mark.parametrize("path", ["t.csv", "t.jsonl"])
def test_a_text_file_keeps_it_when_it_is_declared(here, context, case, path):
    # In these formats an empty cell and JSON's null are NULL.
    values = [value for value in shuffled(case) if value not in ("", "null", "[1,\n 2]")]
    context.from_arrow(case.table(values)).write_file(path)
    context.register("back", context.read_file(path, types={"x": case.name}))
    assert_kept(context, "back", case, values)


@each_type
def test_tables_and_streams_keep_it(context, case, values):
    context.sql("CREATE TABLE made AS FROM t")
    context.sql(f"CREATE TABLE filled (x {case.name}, i BIGINT)")
    context.sql("INSERT INTO filled FROM t")
    context.register("cached", context.table("t").cache())
    context.register("result", context.table("t").to_arrow())
    context.register("streamed", context.from_arrow(case.table(values).to_reader(7)).cache())
    for name in ["made", "filled", "cached", "result", "streamed"]:
        assert_kept(context, name, case, values)


@each_type
def test_a_cast_and_a_function_know_it_by_name(context, case, values):
    text = bowstring.col("x").cast("VARCHAR")
    context.register_function("same", lambda x: x, [case.name], case.name)
    context.register("back", context.table("t").with_column("x", text.cast(case.name)))
    assert_kept(context, "(SELECT same(x) AS x, i FROM back)", case, values)


@each_type
def test_pandas_keeps_it(context, case, values):
    context.register("back", context.table("t").to_pandas())
    # pandas has no string methods for a column of Arrow's JSON, so it gets plain text.
    source = "(SELECT x::JSON AS x, i FROM back)" if case.name == "JSON" else "back"
    assert_kept(context, source, case, values)


@each_type
@pytest.mark.filterwarnings("ignore:Extension type")
def test_polars_keeps_its_values(context, refused, case, values):
    if case.name.startswith("DECIMAL"):
        with refused("not_supported"):
            context.table("t").to_polars()
        return
    context.register("back", context.table("t").to_polars())
    # Polars has no type of its own for these, and holds their storage.
    is_native = not case.name.startswith(("UUID", "JSON", "MAP"))
    source = "back" if is_native else f"(SELECT x::{case.name} AS x, i FROM back)"
    assert_kept(context, source, case, values)


def test_polars_extension_types_arrive(context):
    one = uuid.UUID(int=7)
    frame = pl.DataFrame({"u": [one.bytes, None], "j": ["{}", None]}).with_columns(
        pl.col("u").ext.to(pl.Extension("arrow.uuid", pl.Binary)),
        pl.col("j").ext.to(pl.Extension("arrow.json", pl.String)),
    )
    context.register("t", frame)
    found = context.sql("SELECT u, typeof(j) AS j FROM t").to_arrow().to_pydict()
    assert found == {"u": [one, None], "j": ["JSON", "JSON"]}


def test_duckdbs_parquet_arrives_and_ours_is_read_by_it(here, context, rows):
    values = """'0b5e7c1a-42d3-4f6e-9a10-77c2d8e4f901'::UUID AS u, '{"a": 1}'::JSON AS j,
        MAP {'a': 1} AS m, INTERVAL '14 months 2 days 3.5 seconds' AS i,
        [INTERVAL 1 DAY, NULL] AS l, {'i': INTERVAL 1 HOUR, 'n': 1} AS s"""
    described = "SELECT typeof(u), typeof(j), typeof(m), typeof(l), i::VARCHAR, s.i::VARCHAR"
    expected = duckdb.sql(f"{described} FROM (SELECT {values})").fetchall()
    duckdb.sql(f"COPY (SELECT {values}) TO 'theirs.parquet'")
    context.sql(f"COPY (SELECT {values}) TO 'ours.parquet'")
    assert rows(f"{described} FROM 'theirs.parquet'") == expected
    assert rows("FROM 'theirs.parquet'") == rows("FROM 'ours.parquet'") == rows(f"SELECT {values}")
    assert duckdb.sql(f"{described} FROM 'ours.parquet'").fetchall() == expected
    assert duckdb.sql("FROM 'ours.parquet'").fetchall() == duckdb.sql(f"SELECT {values}").fetchall()


@pytest.mark.parametrize("interval", ["-1 day", "1 microsecond", "1194 hours"])
def test_an_interval_that_parquet_cannot_hold_is_written_as_a_duration(
    here, context, rows, failure, interval
):
    code, text = failure(f"COPY (SELECT INTERVAL '{interval}' AS x) TO 'a.parquet'")
    assert (code, "DURATION" in text, list(here.iterdir())) == ("out_of_range", True, [])
    context.sql(f"COPY (SELECT INTERVAL '{interval}'::DURATION AS x) TO 'a.parquet'")
    assert rows(f"SELECT x = INTERVAL '{interval}' FROM 'a.parquet'") == [(True,)]


def test_intervals_without_months_become_time_deltas(context, refused):
    def frame(*texts):
        return context.sql("SELECT unnest(?)::INTERVAL AS x", [list(texts)])

    spans = ["-1 day 2 hours", None, "200000 days 1 microsecond"]
    expected = [timedelta(-1, hours=2), None, timedelta(200_000, microseconds=1)]
    assert frame(*spans).to_polars()["x"].to_list() == expected
    assert pa.array(frame(*spans).to_pandas()["x"]).to_pylist() == expected
    assert frame("1 day 1 nanosecond").to_pandas()["x"][0] == pd.Timedelta(days=1, nanoseconds=1)
    assert frame("1 month", "1 day").to_pandas()["x"][0].months == 1
    with refused("not_supported", "months"):
        frame("1 month").to_polars()


def test_json_is_written_as_itself_and_an_object_is_read_as_a_map(here, context, rows, refused):
    context.register("t", pa.table({"j": pa.array(['{"a":\n1, "é": null}'], pa.json_())}))
    context.sql("COPY t TO 't.jsonl'")
    assert json.loads((here / "t.jsonl").read_text()) == {"j": {"a": 1, "é": None}}
    read = "read_json('t.jsonl', types = {'j': 'MAP(VARCHAR, INTEGER)'})"
    assert rows(f"FROM {read}") == [([("a", 1), ("é", None)],)]
    with refused("invalid_cast"):
        context.from_arrow(pa.table({"j": pa.array(['1, "x": 2'], pa.json_())})).write_json(
            "u.json"
        )


def test_a_key_that_a_map_has_twice_has_no_value(context, rows, failure):
    twice = pa.array([[("a", 1), ("b", 2), ("a", 3)]], pa.map_(pa.string(), pa.int32()))
    context.register("t", pa.table({"m": twice}))
    assert rows("SELECT m['b'] FROM t") == [(2,)]
    assert failure("SELECT m['a'] FROM t")[0] == "invalid_argument"


def test_a_hugeint_that_does_not_fit_is_refused(context, failure):
    context.register("t", CASES[4].table([2**127]))
    assert failure("FROM t")[0] == "out_of_range"


class TestLabels:
    """Where the chunks of one column have dictionaries of their own."""

    @staticmethod
    def table(*dictionaries):
        chunks = [enum_array(labels[::-1], labels) for labels in dictionaries]
        return pa.table({"x": pa.chunked_array(chunks)})

    @pytest.mark.parametrize("source", ["memory", "row groups", "files", "stream file"])
    @pytest.mark.parametrize(
        ("second", "type", "order"),
        [(["z", "m", "a"], "ENUM('z', 'm', 'a')", "zzmaa"), (["a", "z"], "VARCHAR", "aazz")],
    )
    def test_one_of_them_has_to_have_all(self, here, context, source, second, type, order):
        table = self.table(["z", "a"], second)
        if source == "files":
            for i, batch in enumerate(table.to_batches()):
                pq.write_table(pa.table(batch), f"{i}.parquet")
        elif source != "memory":
            make = pq.ParquetWriter if source == "row groups" else pa.ipc.new_stream
            with make("t.parquet" if source == "row groups" else "t.arrows", table.schema) as out:
                for batch in table.to_batches():
                    out.write_batch(batch)
        context.register("t", table if source == "memory" else here)
        assert type_of(context, "t") == type
        assert "".join(column(context.sql("FROM t ORDER BY x"))) == order

    def test_a_stream_cannot_gain_one(self, context, refused):
        frame = context.from_arrow(self.table(["z"], ["z", "a"]).to_reader())
        with refused("invalid_cast", "gained the label 'a'"):
            frame.to_arrow()

    def test_a_stream_that_was_looked_into_is_not_handed_over_again(self, context, refused):
        table = self.table(["z", "a"], ["z"])
        first = pa.record_batch({"other": [1]})
        reader = pa.RecordBatchReader.from_batches(table.schema, [first, *table.to_batches()])
        with refused("extension_failed"):
            context.register("t", reader)
        with refused("stream_consumed"):
            context.register("t", reader)

    def test_a_provider_gets_no_bounds_in_another_order(self, context):
        class Provider:
            schema = self.table(["z", "m", "a"]).schema

            def scan(own, request):
                rows = self.table(["z", "m", "a"])
                for wanted in request.filters:
                    assert (wanted.min, wanted.max) == (None, None)
                    labels = [label.as_py() for label in wanted.one_of]
                    rows = rows.filter([x in labels for x in rows["x"].to_pylist()])
                return rows

        context.register("t", Provider())
        assert column(context.sql("FROM t WHERE x > 'z' ORDER BY x")) == ["m", "a"]
        assert column(context.sql("FROM t WHERE x IN ('z', 'a') ORDER BY x")) == ["z", "a"]

    def test_unused_categories_survive_pandas_parquet(self, here, context):
        levels = pd.Categorical([None, "a", "z"], ["z", "unused", "a"], ordered=True)
        pd.DataFrame({"x": levels}).to_parquet("t.parquet")
        back = context.sql("FROM 't.parquet' ORDER BY x").to_pandas()["x"]
        assert (back.dtype, back.tolist()[:2]) == (levels.dtype, ["z", "a"])

    def test_a_partition_key_keeps_them(self, here, context):
        context.from_arrow(CASES[2].table(["high", "low", "null"])).write_parquet(
            "out", partition_by=["x"]
        )
        assert column(context.sql("SELECT x FROM 'out' ORDER BY x")) == ["low", "null", "high"]


def test_pandas_works_on_json_as_on_text(context):
    frame = context.sql("SELECT unnest(['[1]', '1', NULL])::JSON AS j").to_pandas()
    assert frame.sort_values("j").j.str.len().tolist()[:2] == [1, 3]


@pytest.mark.parametrize("type", ["HUGEINT", "DECIMAL(45,2)", "DECIMAL(76,0)"])
def test_duckdb_reads_our_widest_numbers(here, context, rows, type):
    values = f"SELECT x::{type} AS x, [x::{type}] AS l FROM (VALUES (5), (-7), (NULL)) v(x)"
    context.sql(f"COPY ({values}) TO 'wide.parquet'")
    expected = [(5, [5]), (-7, [-7]), (None, [None])]
    assert duckdb.sql("FROM 'wide.parquet'").fetchall() == expected
    assert [tuple(row.values()) for row in pq.read_table("wide.parquet").to_pylist()] == expected
    assert rows("FROM 'wide.parquet' WHERE x < 0") == rows(f"{values} WHERE x < 0")
    assert type_of(context, "'wide.parquet'") == type


def test_json_strings_are_decoded_in_a_cast(context):
    texts = ['q"q,r', "café 😀", "a\nb", "C:\\x\\", "it's", "null", "1", "x=y", ""]

    def cast(value, type):
        return column(context.sql(f"SELECT ?::JSON::{type} AS x", [json.dumps(value)]))[0]

    assert cast(texts, "VARCHAR[]") == texts
    assert [json.loads(text) for text in cast([*texts, 1], "JSON[]")] == [*texts, 1]
    assert cast({"é": texts}, 'STRUCT("é" VARCHAR[])') == {"é": texts}
    pairs = {text: text for text in texts}
    assert dict(cast(pairs, "MAP(VARCHAR, VARCHAR)")) == pairs


RISKS = ["low", "mid", "high"]


@pytest.fixture
def risks():
    return pd.DataFrame({"x": pd.Categorical(["high", "low", "mid"], RISKS, ordered=True)})


@pytest.mark.parametrize("format", ["parquet", "feather"])
@pytest.mark.parametrize("empty", ["a", "z"])
def test_an_empty_file_leaves_an_enum_its_order(here, context, risks, format, empty):
    getattr(risks, f"to_{format}")(f"m.{format}")
    getattr(risks[:0], f"to_{format}")(f"{empty}.{format}")
    assert column(context.sql(f"FROM '*.{format}' WHERE x > 'low' ORDER BY x")) == RISKS[1:]
    assert column(context.sql(f"FROM '{empty}.{format}' WHERE x > 'low'")) == []


def test_an_empty_frame_has_its_categories(context, risks):
    context.register("t", risks)
    context.register("none", risks[:0])
    assert column(context.sql("FROM (FROM none UNION ALL FROM t) ORDER BY x")) == RISKS
    assert context.sql("FROM t WHERE false").to_pandas().x.dtype == risks.x.dtype


def test_an_empty_arrow_table_has_its_labels(context):
    context.register("none", pa.table({"x": enum_array([], RISKS)}))
    assert context.sql("FROM none").to_arrow()["x"].chunk(0).dictionary.to_pylist() == RISKS


@pytest.mark.parametrize("keeps_dictionary", [True, False])
def test_no_order_is_invented_for_a_nested_dictionary(here, context, keeps_dictionary):
    values = pa.StructArray.from_arrays([enum_array(["high", "low", "mid"], RISKS)], ["r"])
    pq.write_table(pa.table({"s": values}), "s.parquet", use_dictionary=keeps_dictionary)
    expected = "ENUM('low', 'mid', 'high')" if keeps_dictionary else "VARCHAR"
    assert type_of(context, "(SELECT s.r AS x FROM 's.parquet')") == expected


@pytest.mark.parametrize("join", ["t JOIN v", "v JOIN t", "t LEFT JOIN v", "v RIGHT JOIN t"])
def test_a_join_with_text_leaves_the_key_its_order(context, risks, join):
    context.register("t", risks)
    context.register("v", pa.table({"x": [*RISKS, "other"]}))
    found = context.sql(f"SELECT x FROM {join} USING (x) WHERE x > 'low' ORDER BY x")
    assert column(found) == RISKS[1:]


def test_labels_in_the_metadata_give_way_to_new_ones(context):
    few = context.sql("SELECT 'mid'::ENUM('low', 'mid') AS x").to_arrow()
    more = context.sql("SELECT 'high'::ENUM('low', 'mid', 'high') AS x").to_arrow()
    context.register("t", pa.concat_tables([few, more]))
    assert column(context.sql("FROM t ORDER BY x")) == RISKS[1:]


def test_a_list_of_uuids_is_a_parameter(context):
    ids = [uuid.UUID(int=7), None]
    assert column(context.sql("SELECT ? = ANY(?) AS x", [ids[0], ids])) == [True]


def test_a_duration_is_divided_by_a_time_delta(context):
    context.register("t", pa.table({"d": [timedelta(minutes=90)]}))
    hours = (bowstring.col("d") / timedelta(hours=1)).alias("hours")
    assert column(context.table("t").select(hours)) == [1.5]


def test_an_empty_table_keeps_the_labels_of_a_nested_enum(context):
    levels = pa.DictionaryArray.from_arrays([0], ["low", "high"], ordered=True)
    rows = pa.table({"s": pa.StructArray.from_arrays([levels], ["level"])})
    context.register("t", rows.slice(0, 0))
    described = context.sql("DESCRIBE t").to_arrow()
    assert described["column_type"].to_pylist() == ["STRUCT(level ENUM('low', 'high'))"]
