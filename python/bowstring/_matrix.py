"""A result as one numpy array."""

from __future__ import annotations

from typing import Any

from bowstring._lazy import pa, types


def typed_array(table: pa.Table) -> Any:
    """None unless one of numpy's own types holds every value unchanged."""
    import numpy as np

    columns = _of_one_type(table)
    return None if columns is None else np.column_stack([each.to_numpy() for each in columns])


def object_array(rows: list[tuple[object, ...]], width: int) -> Any:
    import numpy as np

    # Given nested lists, numpy would add dimensions for the lists among the values.
    cells = (value for row in rows for value in row)
    return np.fromiter(cells, object, len(rows) * width).reshape(len(rows), width)


def _of_one_type(table: pa.Table) -> list[pa.ChunkedArray] | None:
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
