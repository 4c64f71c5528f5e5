"""An awkward table, and a comparison of results, for the tests that have Polars as their oracle."""

import math
from decimal import Decimal

import polars as pl
import pyarrow as pa

NAN, INF = math.nan, math.inf


def _times(texts, unit, zone=None):
    return pa.array(texts).cast(pa.timestamp(unit)).cast(pa.timestamp(unit, zone))


# In UTC. They are beside the changes of Paris' clocks, before 1970, and at the ends of months.
_TIMES = [
    "2024-03-31 01:30:00.123456",
    "2024-03-30 11:00:00",
    "2024-10-27 00:45:00",
    "2024-10-27 01:45:00.5",
    None,
    "1969-12-31 23:59:59.999500",
    "2020-02-29 23:30:00",
    "2021-01-03 00:00:00",
    "2023-01-31 12:00:07.120",
    "1999-12-31 23:59:59.000001",
]
_NANOS = [text and text[:19] + ".000123789" for text in _TIMES]
_SPANS = [90061001, -90061001, 0, 1, None, -1, 59999, 86400000, 3600000, -1500]
_CENTS = ["2.50", "3.50", "-2.50", "0.25", None, "0.35", "-0.45", "15.00", "25.00", "999.99"]

TABLE = pa.table(
    {
        "id": range(10),
        "k": ["a", "a", "a", "b", "c", None, None, "b", "a", "d"],
        "order": [5, None, 3, 9, 1, 0, 7, 8, 2, 6],
        "i": [7, -7, 0, 25, None, 2, 2, None, 15, -1],
        "j": pa.array([2, 2, 0, -3, 1, None, 0, 5, -2, 1], pa.int8()),
        "u": pa.array([0, 1, 2**40, 3, None, 3, 5, 8, 13, 21], pa.uint64()),
        "x": [2.5, -0.5, 0.0, 1.25, None, 3.5, 3.5, None, -7.75, 100.0],
        "odd": [NAN, 1.5, -0.0, NAN, None, INF, -INF, NAN, 0.0, -2.0],
        "real": pa.array([0.1, 1.5, None, -2.5, 0.0, 3.0, 0.1, 8.0, 9.0, 1.0], pa.float32()),
        "cents": pa.array([text and Decimal(text) for text in _CENTS], pa.decimal128(7, 2)),
        "b": [True, False, None, True, None, False, False, True, True, None],
        "s": [
            "",
            "a.b",
            "añ🎉b",
            "-12",
            None,
            " \tab\u2003",
            "+",
            "it's a1B é_x",
            "a$1\\a",
            "abab",
        ],
        "part": ["", ".", "ñ", "-", "a", None, "++", "s", "\\", "ab"],
        "t": _times(_TIMES, "us"),
        "ms": _times([text and text[:23] for text in _TIMES], "ms"),
        "ns": _times(_NANOS, "ns"),
        "paris": _times(_TIMES, "us", "Europe/Paris"),
        "nepal": _times(_NANOS, "ns", "Asia/Kathmandu"),
        "day": _times(_TIMES, "us").cast(pa.date32()),
        "clock": _times(_NANOS, "ns").cast(pa.time64("ns")),
        "span": pa.array(_SPANS, pa.duration("ms")),
        "l": [[3, None, 1, 3, None], [], None, [None], [5], [2, 1], [0], [1, 1], [4, 9, 2], [-1]],
        "lx": [[NAN, 1.0], [NAN], None, [], [None, -INF], [0.5], [2.0, NAN, NAN], [], [], []],
        "ls": [["b", None, "a"], [], None, [None], [""], ["é", "e"], ["a", "a"], [], [], []],
        "lb": [[True, None], [], None, [None], [False], [True, False], [True], [], [], []],
        "record": [{"a.b": n, "v": "x", "V": None if n else 1.5} for n in range(9)] + [None],
    }
)
POLARS = pl.DataFrame(TABLE)


def _kind(dtype):
    """Numbers of one kind may differ in width."""
    if isinstance(dtype, pl.List):
        return [_kind(dtype.inner)]
    if isinstance(dtype, pl.Struct):
        return {field.name: _kind(field.dtype) for field in dtype.fields}
    if dtype.is_numeric():
        return "integer" if dtype.is_integer() else "float" if dtype.is_float() else "decimal"
    return dtype


def _is_same(a, b, tolerance):
    if isinstance(a, float) and isinstance(b, int | float):
        close = math.isclose(a, b, rel_tol=tolerance, abs_tol=1e-12)
        return close or (math.isnan(a) and math.isnan(b))
    if isinstance(a, dict) and isinstance(b, dict):
        return _is_same(list(a.items()), list(b.items()), tolerance)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(
            _is_same(*pair, tolerance) for pair in zip(a, b, strict=True)
        )
    return a == b


def _values(column):
    # Python's times have no nanoseconds.
    return (column.to_physical() if column.dtype.is_temporal() else column).to_list()


def assert_same(ours, theirs, *, types=True):
    """Two Polars frames have the same names, kinds of types and rows."""
    assert ours.columns == theirs.columns
    for own, other in zip(ours, theirs, strict=True):
        assert not types or _kind(own.dtype) == _kind(other.dtype), own.name
        tolerance = 1e-6 if pl.Float32 in (own.dtype, other.dtype) else 1e-11
        assert _is_same(_values(own), _values(other), tolerance), (
            f"{own.name}:\n{own.to_list()}\n{other.to_list()}"
        )


def each(template, *choices):
    """The template with every choice for each `@`. A str holds choices between spaces."""
    texts = [template]
    for choice in choices:
        words = choice.split() if isinstance(choice, str) else choice
        texts = [text.replace("@", str(word), 1) for text in texts for word in words]
    return texts
