"""Results as Python's values, beside pyarrow's conversion and DuckDB's."""

import datetime as dt
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import bowstring

TEXTS = ["", "é" * 20, None, "a\0b"]
BLOBS = [b"", b"\xff" * 20, None, b"\0"]
INSTANTS = [-62_135_500_000, -1, None, 1_729_989_000, 1_729_992_600, 253_402_200_000]
ARRAYS = [
    pa.nulls(3),
    pa.array([True, None, False]),
    *(pa.array([0, -(2 ** (n - 1)), None], f"int{n}") for n in (8, 16, 32, 64)),
    *(pa.array([0, 2**n - 1, None], f"uint{n}") for n in (8, 16, 32, 64)),
    *(pa.array([0.1, None, float("-inf"), -0.0]).cast(f"float{n}") for n in (16, 32, 64)),
    *(
        pa.array([Decimal("1.50"), None, Decimal("-0.0000001"), Decimal(0)], decimal(9, 7))
        for decimal in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)
    ),
    pa.array([0, 10**75, None], pa.decimal256(76, 0)),
    *(pa.array(TEXTS, kind) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *(pa.array(BLOBS, kind) for kind in (pa.binary(), pa.large_binary(), pa.binary_view())),
    pa.array([b"ab", None, b"cd"], pa.binary(2)),
    pa.array(TEXTS).dictionary_encode(),
    pa.DictionaryArray.from_arrays([1, None, 0], ["low", "high"], ordered=True),
    pa.array([b"\0" * 16, uuid.UUID(int=2**127 + 5).bytes, None], pa.uuid()),
    pa.array(["1", '{"a": 1}', None], pa.json_()),
    *(pa.array([None, dt.date.min, dt.date.max], kind) for kind in (pa.date32(), pa.date64())),
    *(pa.array([0, None, 86_399], pa.time32(unit)) for unit in ("s", "ms")),
    *(pa.array([0, None, 86_399_999_000], pa.time64(unit)) for unit in ("us", "ns")),
    *(
        pa.array(INSTANTS, pa.timestamp(unit, zone))
        for unit in ("s", "ms", "us")
        for zone in (None, "UTC", "Europe/Oslo", "-03:30")
    ),
    *(pa.array([0, -1, None, 10**12], pa.duration(unit)) for unit in ("s", "ms", "us")),
]


def spelled(value):
    """Tells 1 from 1.0 and True, and one zone's time from another's."""
    match value:
        case dt.datetime():
            return value.isoformat()
        case list():
            return [*map(spelled, value)]
        case dict():
            return {key: spelled(item) for key, item in value.items()}
    return repr(value)


@pytest.mark.parametrize("array", ARRAYS, ids=lambda array: str(array.type))
def test_values_are_pyarrows(context, array):
    size = len(array)
    mask = pa.array([row == size - 1 for row in range(size)])
    starts = pa.array([0, 0, *[size] * (size - 1)], pa.int32())
    table = pa.table(
        {
            "plain": array,
            "list": pa.ListArray.from_arrays(starts, array, mask=mask),
            "large": pa.LargeListArray.from_arrays(starts.cast("int64"), array),
            "fixed": pa.FixedSizeListArray.from_arrays(array, 1),
            "struct": pa.StructArray.from_arrays([array], ["a b"], mask=mask),
        }
    )
    table = pa.concat_tables([table.slice(1), table])
    assert spelled(context.from_arrow(table).to_pylist()) == spelled(table.to_pylist())


@pytest.mark.parametrize(
    "value",
    [
        "-170141183460469231731687303715884105727::HUGEINT",
        "[{'n': 5::HUGEINT, 'u': '0b5e7c1a-42d3-4f6e-9a10-77c2d8e4f901'::UUID}]",
        "MAP {1::HUGEINT: [1], 2::HUGEINT: NULL}",
        "row(1, 'a')",
        "INTERVAL '-3 days 04:05:06.000007'",
        "['b']::ENUM('a', 'b')[]",
        "TIMESTAMP_NS '1969-12-31 23:59:59.999999'",
    ],
)
def test_values_are_duckdbs(value):
    ours, theirs = (each.connect().execute(f"SELECT {value}") for each in (bowstring, duckdb))
    assert repr(ours.fetchall()) == repr(theirs.fetchall())


def test_what_a_timedelta_or_a_dict_cannot_hold_is_kept_whole():
    con = bowstring.connect()
    interval, pairs = con.execute("SELECT INTERVAL '1 month 2 days', MAP {[1]: 2}").fetchone()
    assert (interval, pairs) == (pa.MonthDayNano([1, 2, 0]), [([1], 2)])
    for value in (interval, pa.MonthDayNano([0, 0, 1])):
        assert con.execute("SELECT ?", [value]).fetchone() == (value,)


def test_a_union_gives_its_member(context):
    kinds = pa.array([0, 1, 0], pa.int8())
    members = [pa.array([1, 2, None]), pa.array(["a", "b", "c"])]
    dense = pa.UnionArray.from_dense(kinds, pa.array([1, 0, 2], pa.int32()), members)
    table = pa.table({"s": pa.UnionArray.from_sparse(kinds, members), "d": dense}).slice(1)
    assert context.from_arrow(table).to_pylist() == table.to_pylist()


@pytest.mark.parametrize(
    "array",
    [
        pa.array([2_932_897], pa.date32()),
        pa.array([-719_163], pa.date32()),
        pa.array([2**62], pa.timestamp("s")),
        pa.array([253_402_300_799], pa.timestamp("s", "+01:00")),
        pa.array([[1]], pa.list_(pa.timestamp("ns"))),
        pa.array([-1], pa.duration("ns")),
        pa.array([2**62], pa.duration("s")),
        pa.array([1], pa.time64("ns")),
        pa.array([(0, 2**31 - 1, 0)], pa.month_day_nano_interval()),
        pa.array([[("k", 1), ("k", 2)]], pa.map_(pa.string(), pa.int64())),
        pa.StructArray.from_arrays([[1], [2]], ["a", "a"]),
    ],
    ids=lambda array: str(array.type),
)
def test_a_value_that_would_change_is_refused_and_no_row_is_lost(array, refused):
    con = bowstring.connect()
    table = pa.table({"odd one": pa.chunked_array([pa.nulls(2, array.type), array])})
    con.register("t", table)
    cursor = con.execute("FROM t")
    assert cursor.fetchone() == (None,)
    with refused("out_of_range", '"odd one"'):
        cursor.fetchall()
    assert cursor.to_arrow().equals(table.slice(1))


@pytest.mark.parametrize(
    "values",
    [
        ["", None, "é\U0001f600" * 9, float("nan"), pd.NA, "a\0b"] * 20,
        ["a", pd.NaT, np.str_("b")],
        [None, None],
        [],
    ],
    ids=len,
)
def test_an_object_column_is_read_as_pyarrow_reads_it(context, values):
    frame = pd.DataFrame({"a": values, "b": values}, dtype=object)
    for rows in (frame, frame[::-2].reset_index(drop=True)):
        expected = pa.Table.from_pandas(rows, preserve_index=False)
        assert context.from_arrow(rows).to_arrow().equals(expected)
        assert list(rows.dtypes) == [object, object]


def test_an_object_column_keeps_texts_of_each_length(context):
    texts = [None if n % 7 == 6 else "".join(map(chr, range(n, n + n % 41))) for n in range(300)]
    frame = pd.DataFrame({"a": texts}, dtype=object)
    assert context.from_arrow(frame).to_arrow()["a"].to_pylist() == texts


@pytest.mark.parametrize("odd", [1.5, b"b", "\ud800"], ids=repr)
def test_an_object_column_that_is_not_all_text_is_refused(context, refused, odd):
    with refused("invalid_argument"):
        context.from_arrow(pd.DataFrame({"a": ["a", odd]}, dtype=object))
