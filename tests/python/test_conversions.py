"""Values of pandas, Polars and Python cross without a change, or are refused."""

import datetime as dt
import gc
import os
import subprocess
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

BIG = 2**53 + 1
NOON = dt.datetime(2024, 1, 1, 12)


@pytest.mark.parametrize(("type", "dtype"), [("int64", "Int64"), ("uint64", "UInt64")])
def test_integers_beside_a_null_stay_integers(context, type, dtype):
    table = pa.table({"n": pa.array([BIG, None], type), "full": [1, 2]})
    expected = pd.DataFrame({"n": pd.array([BIG, None], dtype), "full": [1, 2]})
    pd.testing.assert_frame_equal(context.from_arrow(table).to_pandas(), expected)


def test_so_do_nested_ones_and_times(context):
    fine, zoned = pd.Timestamp(1), NOON.replace(tzinfo=dt.UTC)
    columns = {
        "list": [[BIG, None], None],
        "struct": [{"a": BIG}, {"a": None}],
        "fine": pa.array([{"t": fine}, None], pa.struct({"t": pa.timestamp("ns")})),
        "zoned": [[zoned], []],
    }
    first = context.from_arrow(pa.table(columns)).to_pandas().iloc[0]
    assert list(first["list"]) == [BIG, None]
    assert list(first[1:]) == [{"a": BIG}, {"t": fine}, [zoned]]


def test_a_value_that_pandas_cannot_hold_is_a_coded_error(context, refused):
    with refused("out_of_range"):
        context.from_arrow(pa.table({"t": pa.array([1], pa.time64("ns"))})).to_pandas()


CITIES = pd.DataFrame({"city": ["Oslo", "Oslo", "Rome"], "n": [1, 2, 3]})


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (
            CITIES.groupby("city").agg({"city": "count"}),
            {"city_index": ["Oslo", "Rome"], "city": [2, 1]},
        ),
        (CITIES.set_index("city", drop=False), CITIES.to_dict("list")),
        (CITIES[["n"]].agg(["min", "max"]), {"index": ["min", "max"], "n": [1, 3]}),
        (pd.DataFrame({"n": [1]}, index=[NOON]), {"index": [NOON], "n": [1]}),
        (CITIES.set_index("city")[[]], {"city": ["Oslo", "Oslo", "Rome"]}),
        (
            pd.DataFrame({"n": [1]}, index=pd.MultiIndex.from_tuples([("a", "b", 0)])),
            {"index": ["a"], "index_index": ["b"], "index_index_index": [0], "n": [1]},
        ),
    ],
)
def test_an_index_is_data_unless_it_numbers_the_rows(context, frame, expected):
    assert context.from_arrow(frame).to_arrow().to_pydict() == expected


@pytest.mark.parametrize(
    "give", [lambda f: f, lambda f: f.astype("category"), lambda f: f.set_index("m"), pa.table]
)
@pytest.mark.parametrize("text", ["2024-05", "2024Q2", "2024-05-17"])
def test_a_period_is_its_text(context, tuples, give, text):
    frame = pd.DataFrame({"m": pd.array([pd.Period(text), None])})
    assert tuples(context.from_arrow(give(frame))) == [(text,), (None,)]


def test_a_stream_of_periods_is_refused(context, refused):
    periods = pa.table(pd.DataFrame({"m": [pd.Period("2024-05")]}))
    with refused("not_supported", "Period"):
        context.from_arrow(periods.to_reader())


@pytest.mark.parametrize("method", ["to_parquet", "to_feather"])
def test_periods_in_a_file_do_not_pass_for_numbers(rows, refused, tmp_path, method):
    path = tmp_path / "months"
    getattr(pd.DataFrame({"m": [pd.Period("1971-02")], "n": [7]}), method)(path)
    for options in ("", ", types = {'m': 'VARCHAR'}"):
        with refused("not_supported", "Period"):
            rows(f"SELECT m FROM read_file('{path}'{options})")
    assert rows(f"SELECT n FROM read_file('{path}')") == [(7,)]
    assert rows(f"FROM read_file('{path}', types = {{'m': 'BIGINT'}})") == [(13, 7)]
    # The shell has not registered pandas' types.
    shell = [os.environ["BOWSTRING_SHELL"], "-c", f"FROM read_file('{path}')"]
    assert "Period" in subprocess.run(shell, capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    ("values", "type", "code"),
    [
        ([2**62], pa.timestamp("s"), "out_of_range"),
        ([[{"t": 2**62}]], pa.list_(pa.struct({"t": pa.timestamp("s")})), "out_of_range"),
        ([[("t", 2**62)]], pa.map_(pa.string(), pa.timestamp("s")), "out_of_range"),
        ([1], pa.decimal256(50, 0), "not_supported"),
        ([(1, 2, 3)], pa.month_day_nano_interval(), "not_supported"),
    ],
    ids=str,
)
def test_what_polars_cannot_hold_is_refused(context, refused, values, type, code):
    with refused(code, "Polars cannot hold column 'c'"):
        context.from_arrow(pa.table({"c": pa.array(values, type)})).to_polars()


def test_polars_gets_narrow_decimals_within_lists(context):
    values = [[Decimal("1.50"), Decimal("2.50")]]
    table = pa.table({"c": pa.array(values, pa.list_(pa.decimal64(5, 2)))})
    assert context.from_arrow(table).to_polars()["c"].to_list() == values


def test_polars_gets_the_instants_of_a_half_hour_zone(context):
    noon = NOON.replace(tzinfo=dt.UTC)
    times = pa.array([[noon, None], None], pa.list_(pa.timestamp("s", "+05:30")))
    frame = context.from_arrow(pa.table({"c": times})).to_polars()
    assert frame["c"].to_list() == [[noon, None], None]


def test_a_pandas_interval_has_its_ends_as_fields(context, rows):
    frame = pd.DataFrame({"i": pd.interval_range(0, 2, closed="left")})
    context.register("t", frame)
    assert rows('SELECT i."left", i."right" FROM t') == [(0, 1), (1, 2)]
    pd.testing.assert_frame_equal(context.table("t").to_pandas(), frame)


@pytest.mark.parametrize(
    "values",
    [
        [NOON.date(), NOON],
        [NOON, NOON.replace(tzinfo=dt.UTC)],
        [NOON.replace(tzinfo=dt.UTC), NOON],
        [NOON, 5],
        [NOON.date(), np.int64(5)],
        [dt.time(1, tzinfo=dt.UTC)],
        [pd.Timestamp(1)],
        [[NOON.date()], [NOON]],
        [{"a": NOON.date()}, {"a": NOON}],
        [1.5, True],
        [["a", b"b"]],
        ["a", b"b"],
        [[1.5], None, [True]],
        [{"a": 1.5}, {"a": True}],
    ],
    ids=str,
)
def test_objects_are_not_changed_to_fit_the_first(context, refused, values):
    with refused("invalid_argument", "would change"):
        context.from_arrow(pd.DataFrame({"c": pd.Series(values, dtype=object)}))
    with refused("invalid_argument", "would change"):
        context.sql("SELECT $1", [values])


def test_categories_are_not_changed_to_fit_the_first(context, refused):
    with refused("invalid_argument", "would change"):
        context.from_arrow(pd.DataFrame({"c": pd.Categorical([NOON.date(), NOON])}))


def test_objects_of_one_kind_are_taken(context, tuples):
    days = pd.Series([NOON.date(), None, float("nan"), pd.NaT], dtype=object)
    assert tuples(context.from_arrow(days.to_frame("d"))) == [(NOON.date(),), *[(None,)] * 3]


def test_polars_objects_are_not_read_as_addresses(context, refused):
    objects = pl.Series("o", [b"one"], dtype=pl.Object)
    with refused("not_supported", "Python objects"):
        context.from_arrow(objects.to_frame())
    context.register_function("f", lambda _: objects, ["BIGINT"], "BLOB")
    with refused("extension_failed", "Python objects"):
        context.sql("SELECT f(1)").to_arrow()


class Slotted:
    """It takes no weak reference."""

    __slots__ = ("source",)

    def __init__(self, source):
        self.source = source

    def __arrow_c_stream__(self, requested_schema=None):
        return self.source.__arrow_c_stream__()


class Counted(Slotted):
    def __len__(self):
        return 2


TWO = pa.table({"n": [1, 2]})


def test_a_stream_without_weak_references_is_handed_over_once(context, refused):
    stream = Slotted(TWO.to_reader())
    assert context.from_arrow(stream).count() == 2
    with refused("stream_consumed"):
        context.from_arrow(stream)
    assert [context.from_arrow(Slotted(TWO)).count() for _ in range(50)] == [2] * 50
    gc.collect()
    assert sum(isinstance(held, Slotted) for held in gc.get_objects()) <= 2


def test_a_stream_with_a_length_does_not_seem_empty_the_second_time(context, refused):
    table, stream = Counted(TWO), Counted(TWO.to_reader())
    assert [context.from_arrow(given).count() for given in (table, table, stream)] == [2, 2, 2]
    with refused("extension_failed", "handed over already"):
        context.from_arrow(stream).count()
