"""Python's objects as Arrow arrays, where pyarrow would change some to fit the others."""

from __future__ import annotations

import datetime as dt
import math
from collections.abc import Iterable, Mapping
from itertools import chain
from numbers import Number
from typing import Any

from bowstring._lazy import pa, types


def check_unchanged(values: Iterable[Any], inferred: pa.DataType) -> None:
    """Raises a ValueError if converting the values to the type that pyarrow chose changed one.

    It makes 1.0 of True beside a float, and gives str and bytes one type. It takes the type of
    dates and times from the first, and then cuts the time off a datetime, drops a zone or
    nanoseconds, and counts a number from 1970.
    """
    # Only within a list or a struct does it make text of bytes.
    if not types.is_string(inferred):
        _check(values, inferred)


def _check(values: Iterable[Any], inferred: pa.DataType) -> None:
    if not _may_change(inferred):
        return
    if types.is_struct(inferred):
        rows = [row for row in values if isinstance(row, Mapping)]
        for field in inferred:
            _check((row.get(field.name) for row in rows), field.type)
    elif types.is_list(inferred):
        lists = (each for each in values if not _is_missing(each) and not _is_of_numbers(each))
        _check(chain.from_iterable(lists), inferred.value_type)
    elif types.is_temporal(inferred):
        for value in set(values):
            if not _is_missing(value) and not _fits(value, inferred):
                raise ValueError(f"{value!r} would change as a {inferred}")
    else:
        changed = bytes | bytearray if types.is_string(inferred) else str | bool
        for kind in set(map(type, values)):
            if issubclass(kind, changed):
                raise ValueError(f"a {kind.__name__} would change as a {inferred}")


def _is_missing(value: object) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _is_of_numbers(items: object) -> bool:
    """Whether it is numpy's array of numbers, which need not be looked at one by one."""
    return getattr(getattr(items, "dtype", None), "kind", "") in ("i", "u", "f")


def _may_change(inferred: pa.DataType) -> bool:
    if types.is_struct(inferred) or types.is_list(inferred):
        return any(_may_change(inferred.field(i).type) for i in range(inferred.num_fields))
    tests = (types.is_temporal, types.is_floating, types.is_decimal, types.is_binary)
    return any(test(inferred) for test in (*tests, types.is_string))


def _fits(value: Any, inferred: pa.DataType) -> bool:
    nanoseconds = getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0)
    match value:
        case dt.datetime() if types.is_timestamp(inferred):
            agrees_on_zone = (value.tzinfo is None) == (inferred.tz is None)
            # pandas has more years than Python, and pyarrow reads those as 1970 or 1972.
            is_in_range = dt.MINYEAR <= value.year <= dt.MAXYEAR
            return agrees_on_zone and is_in_range and (not nanoseconds or inferred.unit == "ns")
        case dt.timedelta() if types.is_duration(inferred):
            is_in_range = abs(value.days) <= dt.timedelta.max.days
            return is_in_range and (not nanoseconds or inferred.unit == "ns")
        case dt.time():
            return value.tzinfo is None
        case _ if type(value).__name__ == "DateOffset":
            # pyarrow reads only lengths, such as `days`, and not settings, such as `day`.
            return value.n == 1 and {name[-1] for name in value.kwds} == {"s"}
        case _:
            return not isinstance(value, dt.datetime | Number)
