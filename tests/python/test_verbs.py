"""The verbs that edit, join, reshape and sample a frame, against Polars."""

import datetime as dt
import random
from decimal import Decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import bowstring
from bowstring import Window, col, lit
from bowstring import functions as F
from bowstring import selectors as S

DATA = {
    "id": [1, 2, 3, 4],
    "big": [2**60 + 1, None, 3, None],
    "x": [0.5, float("inf"), None, None],
    "a.b": ["p", None, "", None],
    "ok": [True, None, False, None],
}


def same(frame, expected):
    """With the same names, and rows in the same order."""
    assert frame.columns == expected.columns
    assert frame.to_arrow().to_pylist() == expected.to_dicts()


@pytest.fixture
def frame(context):
    return context.from_arrow(pa.table(DATA)).alias("t")


@pytest.fixture
def pairs(frame):
    return frame.alias("l").join(frame.alias("r"), left_on="id", right_on="big")


def test_with_columns_computes_all_from_the_input(frame):
    same(
        frame.with_columns((col("id") * 2).alias("a b"), id=col("big"), big=col("id")),
        pl.DataFrame(DATA).with_columns(
            (pl.col("id") * 2).alias("a b"), id=pl.col("big"), big=pl.col("id")
        ),
    )
    assert frame.with_columns({"ID": 0}).qualified_columns[0] == "t.id"


def test_with_columns_never_guesses(frame, pairs, refused):
    with refused("invalid_argument", "has no name"):
        frame.with_columns(col("x") * 2)
    for rows in (frame, frame.select("x")):
        with refused("ungrouped_column", "window"):
            rows.with_columns(x=F.sum("x"))
    with refused("ambiguous_column"):
        pairs.with_columns(x=lit(0))
    for first, second in (("x", "X"), ("new", "NEW")):
        with refused("duplicate_column"):
            frame.with_columns(**{first: lit(1), second: lit(2)})


def test_rename_is_simultaneous(frame, pairs, refused):
    same(
        frame.rename({"id": "x", "x": "id", '"a.b"': "c.d"}),
        pl.DataFrame(DATA).rename({"id": "x", "x": "id", "a.b": "c.d"}),
    )
    assert pairs.rename({"r.id": "other"}).qualified_columns[5] == "r.other"
    for names, code in [
        ({"id": "a"}, "ambiguous_column"),
        ({"nope": "a"}, "unknown_column"),
        ({"l.id": "a", "L.ID": "b"}, "duplicate_column"),
        ({"l.id": 1}, "invalid_argument"),
    ]:
        with refused(code):
            pairs.rename(names)


@pytest.mark.parametrize("value", [0, "none", False])
def test_fill_null_fills_the_columns_of_its_kind(frame, value):
    same(frame.fill_null(value), pl.DataFrame(DATA).fill_null(value))
    assert frame.fill_null(value).schema.types == frame.schema.types


def test_fill_null_keeps_a_type_that_holds_the_value(context, frame, tuples, refused):
    assert tuples(frame.fill_null(0.0).select("big").limit(2)) == [(2**60 + 1,), (0,)]
    narrow = context.sql("SELECT NULL::TINYINT AS i, NULL::DECIMAL(4, 1) AS d, NULL::REAL AS r")
    assert narrow.fill_null(1).schema.types == narrow.schema.types
    assert tuples(narrow.fill_null(1000)) == [(1000, Decimal(1000), 1000.0)]
    assert tuples(narrow.fill_null(0.25)) == [(None, None, 0.25)]
    assert tuples(narrow.fill_null(0.25, "*")) == [(0.25, 0.25, 0.25)]
    filled = frame.fill_null({"x": col("id"), '"a.b"': "id"}).select("x", '"a.b"', "big")
    assert tuples(filled)[3] == (4.0, "id", None)
    assert tuples(frame.fill_null(0, [])) == tuples(frame)
    with refused("type_mismatch"):
        frame.fill_null(dt.date(2020, 1, 1))
    with refused("unknown_column"):
        frame.fill_null(0, "nope")


def test_drop_nulls(frame, pairs, refused):
    same(frame.drop_nulls(), pl.DataFrame(DATA).drop_nulls())
    same(frame.drop_nulls(["big", "ok"]), pl.DataFrame(DATA).drop_nulls(["big", "ok"]))
    same(frame.drop_nulls(~S.by_name("id"), how="all"), pl.DataFrame(DATA).head(3))
    assert frame.select("x").drop_nulls().count() == 2
    with refused("ambiguous_column"):
        pairs.drop_nulls("x")


def test_a_list_of_names_is_verbatim(frame, pairs, refused):
    same(frame[["a.b", "id"]], pl.DataFrame(DATA)[["a.b", "id"]])
    with refused("ambiguous_column"):
        pairs[["id"]]


@pytest.mark.parametrize("how", ["inner", "left", "right", "full", "semi", "anti"])
def test_keys_are_named_on_their_own_sides(context, tuples, how):
    data = pl.DataFrame({"id": [1, 2, 3, None], "boss": [None, 1, 1, 9], "k": [0, 0, 1, 0]})
    staff = context.from_arrow(data)
    keys = {"left_on": ["boss", "k"], "right_on": ["id", "k"]}
    joined = staff.join(staff, how=how, **keys)
    expected = data.join(data, how=how, coalesce=False, **keys)
    renamed = joined.alias("j", expected.columns)
    assert sorted(tuples(renamed), key=repr) == sorted(expected.rows(), key=repr)


def test_keys_must_pair_up(frame, refused):
    for keys in (
        {"left_on": "id"},
        {"on": "id", "left_on": "id", "right_on": "id"},
        {"left_on": ["id", "x"], "right_on": "id"},
        {"left_on": [], "right_on": []},
    ):
        with refused("invalid_argument"):
            frame.join(frame, **keys)


def events(seed, count):
    draw = random.Random(seed)
    return pl.DataFrame(
        {
            "t": [draw.randrange(40) for _ in range(count)],
            "k": [draw.choice(["a", "b", None]) for _ in range(count)],
            f"n{seed}": range(count),
        }
    )


@pytest.mark.parametrize("strategy", ["backward", "forward"])
@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("tolerance", [None, 2])
def test_join_asof_with_ties_and_unsorted_sides(context, strategy, exact, tolerance):
    left, right = events(1, 80), events(2, 60)
    options = {"strategy": strategy, "allow_exact_matches": exact, "tolerance": tolerance}
    in_order = [side.sort("t", maintain_order=True) for side in (left, right)]
    expected = pl.DataFrame.join_asof(*in_order, on="t", by="k", check_sortedness=False, **options)
    expected = expected.sort("n1", descending=True).select("k", "t", "n1", "n2")
    ours, other = context.from_arrow(left).sort(col("n1").desc()), context.from_arrow(right)
    joined = ours.join_asof(other, "t", by="k", **options)
    same(joined, expected)
    same(context.sql(joined.to_sql()), expected)
    same(ours.join_asof(other, "t", by="k", how="inner", **options), expected.drop_nulls("n2"))
    for keys in ({"by": "k"}, {"by_left": "k", "by_right": "k"}):
        apart = ours.join_asof(other, left_on="t", right_on="t", **keys, **options)
        same(apart.select(ours["t"], other["n2"]), expected.select("t", "n2"))


def test_join_asof_on_dates(context, tuples, refused):
    days = context.sql("FROM (VALUES (DATE '2024-03-01'), ('2024-03-05')) d(day)").sort("day")
    rates = context.sql("SELECT DATE '2024-02-29' AS day, 7 AS rate").alias("r")
    near = days.join_asof(rates, "day", tolerance=dt.timedelta(days=2))
    assert tuples(near.select("r.day", "rate")) == [(dt.date(2024, 2, 29), 7), (None, None)]
    assert near.lineage()["rate"] == days.join_asof(rates, "day").lineage()["rate"]
    for wrong in ({}, {"on": "day", "left_on": "day"}, {"on": "day", "strategy": "nearest"}):
        with refused("invalid_argument"):
            days.join_asof(rates, **wrong)


SALES = pl.DataFrame(
    {"city": ["b", "a", "a", None, "a"], "year": [2, 1, 1, 2, 2], "n": [1, 2, 3, 4, None]}
)


def test_pivot(context, refused):
    sales = context.from_arrow(SALES)
    options = {"index": "city", "values": "n", "aggregate_function": "max"}
    expected = SALES.pivot("year", sort_columns=True, **options).sort("city", nulls_last=True)
    same(sales.pivot("year", **options).sort("city"), expected)
    same(sales.pivot("year", values=F.max("n")).sort("city"), expected)
    same(sales.pivot("year", [2], **options).sort("city"), expected.drop("1"))
    both = sales.pivot(
        "year", [1], index="city", values=[F.sum("n").alias("s"), F.count().alias("c")]
    )
    assert both.columns == ["city", "1_s", "1_c"]
    with refused("invalid_query", "needs an aggregate"):
        sales.pivot("year", index="city", values="n")
    with refused("not_supported", "stream"):
        context.from_arrow(SALES.to_arrow().to_reader()).pivot("year")


def test_pivot_starts_over_after_a_wrong_guess(context, here):
    (here / "a.csv").write_text("k,n\n" + "1,1\n" * 300_000 + "late,1\n")
    counts = context.read_csv("a.csv", sample_size=10).pivot("k", values=F.sum("n"))
    assert counts.to_arrow().to_pylist() == [{"1": 300_000, "late": 1}]


def test_unpivot(context, refused):
    sales, order = context.from_arrow(SALES), ["city", "variable", "value"]
    expected = SALES.unpivot(["year", "n"], index="city").sort(order, nulls_last=True)
    for long in (
        sales.unpivot(["year", "n"]),
        sales.unpivot(index="city"),
        sales.unpivot(S.numeric()),
    ):
        same(long.sort(order), expected)
    same(
        sales.unpivot("n", index="year", value_name="v"),
        SALES.unpivot("n", index="year", value_name="v"),
    )
    assert sales.unpivot("n", keep_nulls=False).count() == 4
    with refused("type_mismatch"):
        sales.unpivot(["city", "n"])
    with refused("invalid_query"):
        sales.unpivot("n", index="n")


def test_sample(context, tuples, refused):
    numbers = context.sql("FROM range(1000) t(n)")
    assert len(set(tuples(numbers.sample(10)))) == 10
    assert numbers.sample(fraction=0.29).count() == 290
    assert numbers.sample(5000).count() == 1000
    assert tuples(numbers.sample(9, seed=1)) == tuples(numbers.sample(9, seed=1))
    assert tuples(numbers.sample(9, seed=1)) != tuples(numbers.sample(9, seed=2))
    for wrong in ({}, {"n": 0.5}, {"n": -1}, {"fraction": 1.5}, {"n": 1, "fraction": 1}):
        with refused("invalid_argument"):
            numbers.sample(**wrong)


def test_summary_statistics(context, tuples):
    context.register("sales", SALES)
    sales = context.table("sales")
    described = sales.describe([0.25, 0.999]).filter(col("column_name") == "n")
    expected = [SALES["n"].quantile(q, "linear") for q in (0.25, 0.999)]
    assert tuples(described.select("p25", '"p99.9"'))[0] == pytest.approx(expected)
    assert tuples(sales.summary()) == tuples(context.sql("SUMMARIZE sales"))


def test_sort_takes_directions(context, refused):
    sales = context.from_arrow(SALES.drop_nulls())
    same(
        sales.sort("year", "n", descending=[False, True]),
        SALES.drop_nulls().sort("year", "n", descending=[False, True]),
    )
    same(
        sales.sort("n", descending=True).head(2),
        SALES.drop_nulls().sort("n", descending=True).head(2),
    )
    with refused("invalid_argument"):
        sales.sort(col("n").asc(), descending=True)


ORDERED_STEPS = {
    "with_columns": lambda f, _: f.with_columns(c=F.count().over(Window(partition_by="k"))),
    "fill_null": lambda f, _: f.fill_null(F.max("k").over(Window(partition_by="k")), "k"),
    "drop_nulls": lambda f, _: f.drop_nulls(),
    "sample": lambda f, _: f.sample(5000, seed=1),
    "fraction": lambda f, _: f.sample(fraction=0.5),
    "left": lambda f, other: f.join(other, "k", "left"),
    "semi": lambda f, other: f.join(other, how="semi", left_on="k", right_on="k"),
    "anti": lambda f, other: f.join(other, f["n"] == other["k"], "anti"),
    "join_asof": lambda f, other: f.join_asof(other, "k"),
    "unpivot": lambda f, _: f.unpivot("k"),
}


@pytest.mark.parametrize("step", ORDERED_STEPS)
@pytest.mark.parametrize("is_cached", [False, True])
def test_a_sorted_frame_stays_sorted(step, is_cached):
    context = bowstring.SessionContext(threads=4, batch_size=512)
    rows = context.sql("SELECT n, n * 7919 % 1009 AS k, -n AS key FROM range(20000) t(n)")
    other = context.sql("SELECT k FROM range(500, 100000) t(k)")
    ordered = rows.sort("key").drop("key")
    result = ORDERED_STEPS[step](ordered.cache() if is_cached else ordered, other)
    again = result.with_columns(last=F.max("n").over(Window(partition_by=col("n") % 3)))
    for frame in (result, again):
        found = frame.to_arrow()["n"].to_pylist()
        assert len(found) > 400
        assert found == sorted(found, reverse=True)


def test_a_mapping_fills_in_one_step(context, frame, refused):
    wide = context.from_dict({f"c{i}": [None, i] for i in range(2500)})
    filled = wide[wide.columns].fill_null({f"c{i}": -i for i in range(2500)})
    assert filled.to_arrow().to_pydict() == {f"c{i}": [-i, i] for i in range(2500)}
    same(frame.fill_null({}), pl.DataFrame(DATA))
    with refused("duplicate_column"):
        frame.fill_null({"x": 1, "X": 2})


@pytest.mark.parametrize("make", [np.array, pa.array, pl.Series])
def test_an_array_is_not_taken_for_a_constant_column(frame, refused, make):
    with refused("invalid_argument", "one value"):
        frame.with_columns(y=make([1, 2, 3, 4]))


@pytest.mark.parametrize("strategy", ["backward", "forward"])
@pytest.mark.parametrize("start", [dt.datetime(2024, 3, 30, 12), dt.datetime(2024, 10, 26, 12)])
def test_a_tolerance_of_a_day_is_24_hours_when_the_clocks_change(start, strategy):
    context = bowstring.SessionContext(timezone="Europe/Berlin")
    start, sign = start.replace(tzinfo=dt.UTC), 1 if strategy == "backward" else -1
    own = start if strategy == "backward" else start + dt.timedelta(days=1)
    times = [own + sign * dt.timedelta(hours=hours) for hours in (23.5, 24, 24.5)]
    left, right = context.from_dict({"t": times}), context.from_dict({"t": [own], "v": [1]})
    joined = left.join_asof(right, "t", strategy=strategy, tolerance=dt.timedelta(days=1))
    assert {row["t"]: row["v"] for row in joined.to_pylist()} == dict(
        zip(times, [1, 1, None], strict=True)
    )


def test_pivot_names_several_values_as_their_columns(frame):
    rows = frame.select("id", "big", k=lit("k"), **{"a b": col("x")})
    for values in (["big", '"a b"'], [rows["big"], S.floating()]):
        wide = rows.pivot("k", index="id", values=values, aggregate_function="max")
        assert wide.columns == ["id", "k_big", "k_a b"]
    counted = rows.select("k", "big").pivot("k", values="big", aggregate_function="len")
    assert counted.to_pylist() == [{"k": 4}]


def test_nothing_is_in_an_empty_list(frame):
    found = frame.select(a=F.random().is_in([]), b=col("big").is_in([None])).to_arrow()
    assert found.to_pydict() == {"a": [False] * 4, "b": [False, None, False, None]}
