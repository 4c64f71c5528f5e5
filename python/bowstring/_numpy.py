"""numpy's arrays as columns. A masked value and NaT are NULL, and NaN stays NaN."""

from __future__ import annotations

import math
from typing import Any

from bowstring import _numpy_times
from bowstring._columns import Column, named, to_column
from bowstring._lazy import pa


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
        is_null = np.isnat(data) if mask is None else np.isnat(data) | mask
        return named(name, _numpy_times.from_array(data, is_null))
    if data.dtype.kind == "c" or data.dtype.itemsize > 8:
        raise TypeError(f"no SQL type holds {data.dtype}")
    return named(name, pa.array(data, mask=mask))


def _plain(array: Any) -> Any:
    """Without a subclass such as `matrix`, whose rows have two dimensions too."""
    import numpy as np

    data = np.asarray(np.ma.getdata(array))
    return np.ma.MaskedArray(data, array.mask) if isinstance(array, np.ma.MaskedArray) else data
