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

    It takes the type of dates and times from the first, and then cuts the time off a datetime,
    drops a zone or nanoseconds, and counts a number from 1970.
    """
    if not _has_times(inferred):
        return
    if inferred.num_fields == 0:
        values = set(values)
    present = [value for value in values if not _is_missing(value)]
    if types.is_struct(inferred):
        rows = [row for row in present if isinstance(row, Mapping)]
        for field in inferred:
            check_unchanged((row.get(field.name) for row in rows), field.type)
    elif types.is_list(inferred):
        check_unchanged(chain.from_iterable(present), inferred.value_type)
    else:
        for value in present:
            if not _fits(value, inferred):
                raise ValueError(f"{value!r} would change as a {inferred}")


def _is_missing(value: object) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _has_times(inferred: pa.DataType) -> bool:
    children = (inferred.field(i).type for i in range(inferred.num_fields))
    return bool(types.is_temporal(inferred)) or any(map(_has_times, children))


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
