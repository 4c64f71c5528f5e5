"""numpy's arrays as columns. A masked value and NaT are NULL, and NaN stays NaN."""

from __future__ import annotations

import math
from typing import Any

from bowstring._columns import Column, named, to_column
from bowstring._lazy import pa

# The unit of Arrow's that holds each of numpy's.
_TIME_UNITS = {"s": "s", "ms": "ms", "us": "us", "ns": "ns", "h": "s", "m": "s"}
_DATE_UNITS = ("Y", "M", "W", "D")


def array_columns(array: Any) -> list[Any] | dict[str, Any]:
    """A structured array's fields by name, a matrix's columns, or a vector as the only column."""
    array = _plain(array)
    if array.dtype.names is not None and array.ndim == 1:
        return {name: array[name] for name in array.dtype.names}
    if array.ndim not in (1, 2):
        raise ValueError(f"it has {array.ndim} dimensions")
    return [array] if array.ndim == 1 else list(array.T)


def from_numpy(name: str, array: Any) -> Column:
    """Each dimension after the first is a list of a fixed size."""
    import numpy as np

    array = _plain(array)
    if array.ndim == 0 or 0 in array.shape[1:]:
        raise ValueError(f"its array has the shape {array.shape}")
    if array.ndim > 1:
        items = from_numpy("item", array.reshape(math.prod(array.shape[:2]), *array.shape[2:]))
        lists = pa.list_(items.field, array.shape[1])
        return named(name, pa.FixedSizeListArray.from_arrays(items.values, type=lists))
    if array.dtype.names:
        children = [from_numpy(field, array[field]) for field in array.dtype.names]
        fields, arrays = zip(*children, strict=True)
        return named(name, pa.StructArray.from_arrays(arrays, fields=fields))
    if array.dtype.kind == "O":
        return to_column(name, array.tolist())
    if array.dtype.kind in "SUTV":
        # Given the array itself, pyarrow would end each value at its first NUL.
        kind = pa.binary() if array.dtype.kind in "SV" else pa.string()
        return named(name, pa.array(array.tolist(), kind, from_pandas=True))
    mask = np.ma.getmaskarray(array) if np.ma.is_masked(array) else None
    data = np.ma.getdata(array).astype(array.dtype.newbyteorder("="), copy=False)
    if data.dtype.kind in "Mm":
        return named(name, _times(data, np.isnat(data) if mask is None else np.isnat(data) | mask))
    if data.dtype.kind == "c" or data.dtype.itemsize > 8:
        raise TypeError(f"no SQL type holds {data.dtype}")
    return named(name, pa.array(data, mask=mask))


def _plain(array: Any) -> Any:
    """Without a subclass such as `matrix`, whose rows have two dimensions too."""
    import numpy as np

    data = np.asarray(np.ma.getdata(array))
    return np.ma.MaskedArray(data, array.mask) if isinstance(array, np.ma.MaskedArray) else data


def _times(data: Any, is_null: Any) -> pa.Array:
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
