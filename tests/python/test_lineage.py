"""to_sql, lineage and pictures, as Python gives them."""

import json
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bowstring
from bowstring import col, lit
from bowstring import functions as f

PEOPLE = pa.table({"id": [1, 2, 2, None], "name": ["Ada", "Bo", "it's", None]})


@pytest.fixture
def context():
    context = bowstring.SessionContext(threads=1, duplicate_output_names="suffix")
    context.register("t1", pa.table({"id": [2, 1, 3, 1], "v": [5, 7, None, 1]}))
    context.from_arrow(PEOPLE).create_or_replace_temp_view("t2")
    return context


def test_lineage_is_by_table_name(context):
    frame = context.sql("SELECT b.name, a.v + b.id AS n, 1 AS one FROM t1 a JOIN t2 b USING (id)")
    assert frame.lineage() == {"name": ["t2.name"], "n": ["t1.v", "t2.id"], "one": []}
    assert frame.lineage_graphviz().count(" -> ") == 3
    assert "Scan t1" in frame.explain_graphviz()


def test_origins_outlive_the_qualifiers_in_a_file(context, tmp_path):
    context.sql("SET lineage_metadata = true")
    context.sql("SELECT a.id, b.id FROM t1 a, t2 b").write_parquet(tmp_path / "out.parquet")
    fields = pq.read_schema(tmp_path / "out.parquet")
    stored = {field.name: json.loads(field.metadata[b"bowstring.lineage"]) for field in fields}
    assert stored == {"id": ["t1.id"], "id_1": ["t2.id"]}


def test_data_is_named_written_out_or_refused(context):
    assert context.from_arrow(PEOPLE).to_sql() == "SELECT *\nFROM t2"
    small = pa.table({"at": pa.array([1000, None], pa.timestamp("ns", "UTC")), "x": [0.1, None]})
    written = context.from_arrow(small).to_sql()
    assert (
        context.sql(written).to_arrow().to_pylist()
        == small.cast(pa.schema({"at": pa.timestamp("us", "UTC"), "x": pa.float64()})).to_pylist()
    )
    with pytest.raises(bowstring.Error) as refusal:
        context.from_arrow(pa.table({"x": range(20_000)})).to_sql()
    assert refusal.value.code == "not_supported"
    assert "register" in refusal.value.hint


@pytest.mark.parametrize(
    "item",
    [
        "z = '2020-01-02 03:00:00'",
        "z < TIMESTAMP_NS '2020-01-02 03:00:00.000000001'",
        "greatest(TIMESTAMP '2020-01-02 03:00:00', z)",
        "count(*) OVER (ORDER BY z RANGE INTERVAL 1 DAY PRECEDING)",
    ],
)
def test_times_of_a_unit_and_zone_that_sql_has_no_name_for(context, item):
    times = pa.array([1577934000000, 1577935000000], pa.timestamp("ms", "Asia/Tokyo"))
    context.register("times", pa.table({"z": times}))
    frame = context.sql(f"SELECT {item} AS r FROM times")
    assert context.sql(frame.to_sql()).to_arrow() == frame.to_arrow()


def steps(random, other):
    """Each keeps the columns id and v, as integers, and leaves nothing to chance."""
    key, value, number = col("id"), col("v"), random.randrange(4)
    everything = bowstring.Window(order_by=[key, value])
    kind = random.choice(["inner", "left", "right", "full"])
    right = other.select(key, value.alias("w"))
    return [
        lambda d: d.filter((value > number) | key.is_null()),
        lambda d: d.with_column("v", value + key),
        lambda d: d.with_column("id", lit(number)),
        lambda d: d.select(value.alias("id"), key.alias("v")),
        lambda d: d.sort(value.desc(), key).limit(number + 2),
        lambda d: d.sort(key, value),
        lambda d: d.distinct(),
        lambda d: d.alias("t1"),
        lambda d: d.group_by("id").agg(f.sum(value).alias("v")),
        lambda d: d.group_by((key % 2).alias("id")).agg(f.count(value).alias("v")),
        lambda d: (
            d.rollup("id", "v")
            .agg(f.grouping(key, value).alias("g"))
            .select("id", col("g").alias("v"))
        ),
        lambda d: d.with_column("v", f.sum(value).over(everything)),
        lambda d: d.with_column("v", f.list_value(key, value)).unnest("v"),
        lambda d: d.union_all(other),
        lambda d: d.except_(other),
        lambda d: d.join(right, "id", how=kind).select(
            "id", f.coalesce(col("w"), value).alias("v")
        ),
        lambda d: d.join(right, "id", how="anti"),
        lambda d: d.filter(other.filter(value > d.outer("id")).exists()),
        lambda d: d.with_column("v", other.filter(key <= d.outer("v")).agg(f.max(value)).scalar()),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_random_chains_of_steps_keep_their_rows(context, seed):
    random = Random(seed)
    for _ in range(100):
        other = frame = context.table("t1")
        for _ in range(random.randrange(1, 8)):
            frame = random.choice(steps(random, other))(frame)
            if random.random() < 0.2:
                other = frame
        written = frame.to_sql()
        actual, expected = context.sql(written).to_arrow(), frame.to_arrow()
        assert (actual.schema.names, actual.schema.types) == (
            expected.schema.names,
            expected.schema.types,
        )
        assert sorted(map(str, actual.to_pylist())) == sorted(map(str, expected.to_pylist())), (
            written
        )


def test_to_sql_keeps_the_zone_of_data_that_it_writes_out(context, tuples):
    instants = pa.array([None, 0], pa.timestamp("ms", "Asia/Tokyo"))
    hours = context.from_dict({"t": instants}).select(bowstring.col("t").dt.hour())
    assert tuples(context.sql(hours.to_sql())) == tuples(hours) == [(None,), (9,)]
