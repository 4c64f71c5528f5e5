"""numpy's datetime64 and timedelta64 as Arrow's dates, timestamps and durations."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bowstring._lazy import pa

# The unit of Arrow's that holds each of numpy's.
_TIME_UNITS = {"s": "s", "ms": "ms", "us": "us", "ns": "ns", "h": "s", "m": "s"}
_DATE_UNITS = ("Y", "M", "W", "D")


def from_array(data: Any, is_null: Any) -> pa.Array:
    """pyarrow takes few of numpy's units, and ignores a multiple such as 5 minutes."""
    import numpy as np

    given, is_span = np.datetime_data(data.dtype)[0], data.dtype.kind == "m"
    if is_span and given in ("Y", "M", "generic"):
        raise TypeError(f"{data.dtype} is no fixed length of time")
    unit = ("s" if is_span else "D") if given in _DATE_UNITS else _TIME_UNITS.get(given, "ns")
    converted = data.astype(f"{data.dtype.kind}8[{unit}]", copy=False)
    if converted is not data and not (is_null | (converted.astype(data.dtype) == data)).all():
        raise ValueError(f"a value of {data.dtype} would change as a {converted.dtype}")
    ticks = pa.array(converted.view("i8"), mask=is_null)
    if unit == "D":
        return ticks.cast(pa.int32()).cast(pa.date32())
    return ticks.cast(pa.duration(unit) if is_span else pa.timestamp(unit))


def from_scalars(values: Sequence[Any]) -> pa.Array:
    """numpy would bring them to one unit, without a check for overflow."""
    import numpy as np

    is_null = np.array([value is None or np.isnat(value) for value in values])
    dtypes = {value.dtype for value, null in zip(values, is_null, strict=True) if not null}
    if len(dtypes) > 1:
        raise ValueError(f"it mixes {' and '.join(sorted(map(str, dtypes)))} values")
    return from_array(np.array(values, *dtypes), is_null) if dtypes else pa.nulls(len(values))
