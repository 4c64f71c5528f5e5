"""A result as one numpy array."""

from __future__ import annotations

import math
from typing import Any

from bowstring import _native
from bowstring._lazy import pa, types


def to_matrix(table: pa.Table) -> Any:
    import numpy as np

    if (columns := _of_one_type(table)) is not None:
        return np.column_stack([each.to_numpy() for each in columns])
    # Given nested lists, numpy would add dimensions for the lists among the values.
    rows = _native.ResultRows.of_table(table).fetch(table.num_rows, False)
    cells = (value for row in rows for value in row)
    return np.fromiter(cells, object, math.prod(table.shape)).reshape(table.shape)


def _of_one_type(table: pa.Table) -> list[pa.ChunkedArray] | None:
    """None unless one of numpy's own types holds every value unchanged."""
    found = set(table.schema.types)
    has_nulls = any(column.null_count > 0 for column in table.columns)
    if len(found) == 1 and _is_held(table.field(0).type, has_nulls):
        return list(table.columns)
    if not found or not all(types.is_integer(each) or types.is_floating(each) for each in found):
        return None
    are_whole = not has_nulls and all(map(types.is_integer, found))
    try:
        return [each.cast(pa.int64() if are_whole else pa.float64()) for each in table.columns]
    except pa.ArrowInvalid:
        return None


def _is_held(given: pa.DataType, has_nulls: bool) -> bool:
    if types.is_integer(given) or types.is_boolean(given):
        return not has_nulls
    is_naive = types.is_timestamp(given) and given.tz is None
    return bool(is_naive or types.is_floating(given) or types.is_date(given))
