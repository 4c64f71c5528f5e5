"""Dicts of columns, lists of rows and numpy arrays as sources."""

import datetime as dt
import math
import sqlite3
from collections import namedtuple
from dataclasses import dataclass
from decimal import Decimal
from types import SimpleNamespace
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest

from bowstring._sources import is_table_variable

Point = namedtuple("Point", "x y")
NOON = dt.datetime(2024, 5, 1, 12)


@dataclass(slots=True)
class Place:
    x: int
    y: object = None


def as_dict(frame):
    return frame.to_arrow().to_pydict()


def column(context, values):
    """The SQL type and the values of a column made of these."""
    context.register("t", {"v": values})
    found = as_dict(context.sql("SELECT typeof(v) AS type, v FROM t"))
    return found["type"][0], found["v"]


@pytest.mark.parametrize(
    "rows",
    [
        [{"x": 1, "y": "a"}, {"y": None, "x": 2}],
        [Point(1, "a"), Point(2, None)],
        [Place(1, "a"), Place(2)],
        (Point(1, "a"), {"x": 2}),
        {"x": range(1, 3), "y": ("a", None)},
        np.array([(1, "a"), (2, None)], [("x", "i8"), ("y", "O")]),
    ],
)
def test_each_form_is_a_source_everywhere(context, rows):
    expected = {"x": [1, 2], "y": ["a", None]}
    context.register("t", rows)
    context.register_table_function("f", lambda: rows)
    context.register_catalog("c", SimpleNamespace(find_table=lambda schema, table: rows))
    for name in ["t", "t", "f()", "c.any"]:
        assert as_dict(context.sql(f"FROM {name}")) == expected
    assert as_dict(context.from_arrow(rows)) == expected


def test_keys_that_only_later_rows_have_are_kept(context):
    rows = [{"a": {"p": 1}}] * 5000 + [{"b": 1.5, "a": {"q": "x"}}]
    found = context.from_rows(iter(rows)).to_arrow().to_pylist()
    assert found[0] == {"a": {"p": 1, "q": None}, "b": None}
    assert found[-1] == {"a": {"p": None, "q": "x"}, "b": 1.5}


def test_columns_can_be_named(context):
    assert as_dict(context.from_rows([(1, "a"), [2, "b"]])) == {"col0": [1, 2], "col1": ["a", "b"]}
    assert as_dict(context.from_rows([(1, "a")], ["n", "s"])) == {"n": [1], "s": ["a"]}
    assert as_dict(context.from_rows([], ["n", "s"])) == {"n": [], "s": []}
    named = context.from_rows([{"b": 1, "a": 2}], ["a", "b", "c"])
    assert list(as_dict(named).items()) == [("a", [2]), ("b", [1]), ("c", [None])]


def test_the_rows_of_sqlite_have_names(context, refused):
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    assert as_dict(context.from_rows(database.execute("SELECT 1 a, 'x' b"))) == {
        "a": [1],
        "b": ["x"],
    }
    with refused("invalid_argument", "'a' is given twice"):
        context.from_rows(database.execute("SELECT 1 a, 2 a"))
    database.close()


@pytest.mark.parametrize(
    ("rows", "columns", "message"),
    [
        ([(1, 2), (3,)], None, r"rows\[1\] has 1 values"),
        ([(1,), (2, 3)], None, r"rows\[1\] has 2 values"),
        ([(1, 2)], ["a"], "1 names for 2 columns"),
        ([(1, 2)], ["a", "a"], "given twice"),
        ([(1, 2)], "ab", "a list of the columns' names"),
        ([{"a": 1, "b": 2}], ["a"], "'b' is not among"),
        ([{"a": 1}, (2,)], None, "only some"),
        ([{1: 2}], None, "not a str"),
        ([{"a\0b": 2}], None, "NUL"),
        (["ab", "cd"], None, "expected a row, not str"),
        ([1, 2], None, "expected a row, not int"),
        ([{"a": 1}, None], None, "rows|row"),
        ([{1, 2}], None, "expected a row, not set"),
        ({"a": [1]}, None, "a list of rows"),
        ([], None, "needs a column"),
        (np.zeros((2, 2, 2)), None, "3 dimensions"),
    ],
)
def test_rows_that_make_no_table(context, refused, rows, columns, message):
    with refused("invalid_argument", message):
        context.from_rows(rows, columns)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": [1, 2], "b": [1]}, "'b' has 1 values, but 'a' has 2"),
        ({"a": "text"}, "not str"),
        ({"a": 1}, "not int"),
        ({"a": {1, 2}}, "not set"),
        ({"a": {0: 1}}, "not dict"),
        ({"a": pd.Series([1, 2]), "b": pd.Series([1, 2], index=[1, 0])}, "different indexes"),
        ({}, "needs a column"),
        ([1], "a dict of columns"),
    ],
)
def test_columns_that_make_no_table(context, refused, data, message):
    with refused("invalid_argument", message):
        context.from_dict(data)


@pytest.mark.parametrize(
    ("values", "sql_type"),
    [
        ([True, None], "BOOLEAN"),
        ([-(2**63), None, 2**63 - 1], "BIGINT"),
        ([2**63, None, -(2**127)], "HUGEINT"),
        ([10**60, 1], "DECIMAL(61,0)"),
        ([1, 0.5, 2**60, math.inf], "DOUBLE"),
        ([Decimal("1.25"), 10**20, None], "DECIMAL(23,2)"),
        (["a\0b", "é", ""], "VARCHAR"),
        ([b"a", bytearray(b"\xff")], "BLOB"),
        ([NOON.date(), dt.date.min], "DATE"),
        ([NOON, dt.datetime.max], "TIMESTAMP"),
        ([NOON, pd.Timestamp("2020-01-01 00:00:00.000000001")], "TIMESTAMP_NS"),
        ([NOON.replace(tzinfo=dt.UTC), pd.Timestamp(NOON, tz="Asia/Tokyo")], "TIMESTAMPTZ"),
        ([dt.timedelta(days=-1, microseconds=1)], "DURATION"),
        ([dt.time(1, 2, 3, 4)], "TIME"),
        ([pa.MonthDayNano([1, 2, 3])], "INTERVAL"),
        ([UUID(int=5), None], "UUID"),
        ([[1, None], None, [], [2.5]], "DOUBLE[]"),
        ([[2**70], [1]], "HUGEINT[]"),
        ([{"a": 2**70}, None], "STRUCT(a HUGEINT)"),
        ([np.int8(1), None], "TINYINT"),
        ([np.int8(1), 300, np.uint64(2**63 - 1)], "BIGINT"),
        ([np.float32(0.5), 2**30 + 1], "DOUBLE"),
    ],
)
def test_values_come_back_equal(context, values, sql_type):
    assert column(context, values) == (sql_type, values)


def test_nested_records_keep_their_names_and_missing_values_are_null(context):
    assert column(context, [Point(1, 2), Place(3)])[1] == [{"x": 1, "y": 2}, {"x": 3, "y": None}]
    assert column(context, [1, pd.NA, pd.NaT, np.ma.masked]) == ("BIGINT", [1, None, None, None])
    assert math.isnan(column(context, [math.nan, 1])[1][0])


@pytest.mark.parametrize(
    "values",
    [
        [1, True],
        [1.5, True],
        [np.True_, 2.0],
        [0.5, 2**53 + 1],
        [0.5, 10**400],
        [np.float32(1), np.int64(2**53 + 1)],
        [0.1, Decimal(1)],
        [Decimal("NaN")],
        [10**80],
        ["a", b"b"],
        ["a", 1],
        ["a", math.nan],
        [NOON.date(), NOON],
        [NOON, 5],
        [NOON, NOON.replace(tzinfo=dt.UTC)],
        [dt.datetime.max, pd.Timestamp(1)],
        [dt.time(1, tzinfo=dt.UTC)],
        [dt.timedelta.max],
        [pd.Timestamp(np.datetime64("20000-01-01", "s"))],
        [pd.Timedelta(np.timedelta64(2**50, "s"))],
        [pd.DateOffset(day=3)],
        [pd.DateOffset(2, months=1)],
        [np.datetime64(1, "s"), np.datetime64(1, "ns")],
        [[1.5], [True]],
        [{"a": 1.5}, {"a": True}],
        [[1], 2],
        [{1: 2}],
        ["\ud800"],
        [1j],
        [object()],
        pd.Series([1.5, True]),
        np.array([1.5, True], object),
        np.array([1j]),
        np.array([1], np.longdouble),
        np.array([1], "m8[M]"),
        np.array([1], "M8[ps]"),
        np.array([2**40], "M8[D]"),
        np.array([2**62], "M8[h]"),
    ],
    ids=ascii,
)
def test_no_value_is_changed_to_fit(context, refused, values):
    with refused("invalid_argument", "column 'v'"):
        context.from_dict({"v": values})


def test_a_list_that_holds_itself_is_refused(context, refused):
    endless = []
    endless.append(endless)
    with refused("invalid_argument"):
        context.from_dict({"v": endless})


@pytest.mark.parametrize(
    "array",
    [
        np.arange(6, dtype="u1")[::-2],
        np.array([1, 2**40], ">i8"),
        np.array([0.5, 2], "f2"),
        np.array([True, False]),
        np.array(["a\0b", "é"]),
        np.array(["a\0b", "é"], "T"),
        np.array([b"a\0b", b""]),
        np.array(["2024-05-01", "NaT"], "M8[D]"),
        np.array(["2024-05"], "M8[M]"),
        np.array([3, "NaT"], "M8[5m]"),
        np.array([3, -1], ">M8[ms]"),
        np.array([3, "NaT"], "m8[W]"),
        np.array([3], "m8[10us]"),
        np.ma.array([1, 2, 3], mask=[0, 1, 0]),
        np.ma.array(["a", "b"], mask=[1, 0]),
        np.ma.array([1, "b"], object, mask=[0, 1]),
        np.ma.array([1, 2, "NaT"], "M8[s]", mask=[0, 1, 0]),
    ],
    ids=lambda array: str(array.dtype),
)
def test_a_vector_has_the_values_that_numpy_lists(context, array):
    assert as_dict(context.from_arrow(array)) == {"col0": array.tolist()}
    if array.dtype != object:
        assert column(context, list(array))[1] == array.tolist()


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_matrix_has_a_row_for_each_of_its_rows(context):
    matrix = np.arange(6).reshape(3, 2)
    for array in [matrix, np.asfortranarray(matrix), np.matrix(matrix), list(matrix)]:
        assert as_dict(context.from_numpy(array, ["a", "b"])) == {"a": [0, 2, 4], "b": [1, 3, 5]}
    masked = np.ma.masked_equal(matrix, 3)
    assert as_dict(context.from_numpy(masked)) == {"col0": [0, 2, 4], "col1": [1, None, 5]}
    assert column(context, masked) == ("BIGINT[2]", [[0, 1], [2, None], [4, 5]])


def test_a_structured_array_has_a_column_for_each_field(context):
    kind = [("scan", "i2"), ("at", [("x", "f8")]), ("pair", "i1", 2)]
    array = np.array([(1, (0.5,), (1, 2)), (2, (1.5,), (3, 4))], kind)
    expected = {"scan": [1, 2], "at": [{"x": 0.5}, {"x": 1.5}], "pair": [[1, 2], [3, 4]]}
    assert as_dict(context.from_arrow(array.view(np.recarray))) == expected
    masked = np.ma.array(array)
    masked["scan"][0] = np.ma.masked
    assert as_dict(context.from_arrow(masked)) == expected | {"scan": [None, 2]}


def test_the_columns_of_a_dict_may_come_from_any_library(context):
    data = {
        "a": pa.chunked_array([[1], [2]]),
        "b": pd.Series([1.5, math.nan], index=["x", "y"]),
        "c": pl.Series([2**100, None], dtype=pl.Int128),
        "d": pd.Categorical(["u", None]),
        "e": pd.period_range("2024-05", periods=2, freq="M"),
        "f": {"k": 0, "l": 0}.keys(),
        "g": (n * n for n in (2, 3)),
    }
    assert context.from_dict(data).to_arrow().to_pylist() == [
        {"a": 1, "b": 1.5, "c": 2**100, "d": "u", "e": "2024-05", "f": "k", "g": 4},
        {"a": 2, "b": None, "c": None, "d": None, "e": "2024-06", "f": "l", "g": 9},
    ]


class Answering:
    """Like the frames that make an attribute of each column."""

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return print

    def __arrow_c_stream__(self, requested_schema=None):
        return pa.table({"scan": [1]}).__arrow_c_stream__()


def test_a_column_named_scan_makes_no_provider(context):
    for data in [pd.DataFrame({"scan": [1]}), Answering()]:
        assert as_dict(context.from_arrow(data)) == {"scan": [1]}


def test_which_variables_are_tables(context):
    table = pa.table({"a": [1]})
    frames = [table.to_pandas(), pl.DataFrame(table), pl.LazyFrame(table), context.sql("SELECT 1")]
    arrow = [table, table.to_batches()[0], table.to_reader(), ds.dataset(table), Answering()]
    assert all(map(is_table_variable, frames + arrow))
    others = [{"a": [1]}, [(1,)], "a.csv", None, pa.Table, pd.DataFrame, ds.Dataset, pd, np.ones(2)]
    assert not any(map(is_table_variable, others))
