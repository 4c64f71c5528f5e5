"""Dicts of columns, lists of rows and numpy's arrays as Arrow tables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, MappingView, Sequence, Set
from contextlib import contextmanager
from typing import Any

from bowstring import _numpy, _pandas, _polars
from bowstring._columns import Column, checked_names, is_record, named, record_values, to_column
from bowstring._errors import refusal, wrong_type
from bowstring._lazy import pa
from bowstring._values import is_instance

_ROW_HINT = "a row is a dict, a tuple or a dataclass; for one column, pass {name: values}"


def is_plain_data(data: object) -> bool:
    return isinstance(data, Mapping | list | tuple) or is_instance(data, "numpy", "ndarray")


def from_plain_data(data: Any) -> pa.Table:
    return from_dict(data) if isinstance(data, Mapping) else from_rows(data)


def from_dict(data: Mapping[str, Any]) -> pa.Table:
    if not isinstance(data, Mapping):
        raise wrong_type(data, "a dict of columns")
    with _refusing("this dict is not a table"):
        names = checked_names(data)
    if not names:
        raise refusal("a table needs a column", "if there are no rows, name the columns")
    _check_aligned(data)
    columns = []
    for name in names:
        with _refusing(f"cannot make column {name!r}"):
            columns.append(_column(name, data[name]))
        if (count := len(columns[-1].values)) != (wanted := len(columns[0].values)):
            raise refusal(f"column {name!r} has {count} values, but {names[0]!r} has {wanted}")
    fields, arrays = zip(*columns, strict=True)
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


def from_rows(rows: Any, columns: Iterable[str] | None = None) -> pa.Table:
    if not _is_ordered(rows):
        raise wrong_type(rows, "a list of rows")
    if columns is not None and not _is_ordered(columns):
        raise wrong_type(columns, "a list of the columns' names")
    is_array = is_instance(rows, "numpy", "ndarray")
    # What the program's own iterator raises is not ours to rename.
    rows, columns = rows if is_array else list(rows), None if columns is None else list(columns)
    with _refusing("this array is not a table" if is_array else "these rows are not a table"):
        names = None if columns is None else checked_names(columns)
        values = _numpy.array_columns(rows) if is_array else _transposed(rows, len(names or ()))
        if isinstance(values, list):
            data = _by_position(values, names)
        else:
            data = values if names is None else _by_name(values, names, len(rows))
    return from_dict(data)


@contextmanager
def _refusing(what: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise refusal(f"{what}: {error}") from error


def _is_ordered(values: object) -> bool:
    """Whether it is values in an order, and not one value that can be iterated over."""
    is_other = isinstance(values, str | bytes | bytearray | Mapping | Set)
    return isinstance(values, MappingView) or (isinstance(values, Iterable) and not is_other)


def _transposed(rows: list[Any], width_if_empty: int) -> list[Any] | dict[str, Any]:
    """The columns, by name if the rows name their values."""
    if not rows:
        return [[]] * width_if_empty
    classes = set(map(type, rows))
    if all(map(is_record, classes)):
        return record_values(rows)
    for kind in classes:
        row = next(row for row in rows if type(row) is kind)
        if is_record(kind):
            raise ValueError("only some of them name their values")
        is_sequence = isinstance(row, Sequence) or is_instance(row, "numpy", "ndarray")
        if not is_sequence or not _is_ordered(row):
            raise wrong_type(row, "a row", _ROW_HINT)
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(f"rows[{index}] has {len(row)} values, but rows[0] has {len(rows[0])}")
    return [[row[i] for row in rows] for i in range(len(rows[0]))]


def _by_position(values: list[Any], names: list[str] | None) -> dict[str, Any]:
    if names is None:
        names = [f"col{i}" for i in range(len(values))]
    if len(names) != len(values):
        raise ValueError(f"there are {len(names)} names for {len(values)} columns")
    return dict(zip(names, values, strict=True))


def _by_name(values: dict[str, Any], names: list[str], count: int) -> dict[str, Any]:
    if left_out := sorted(values.keys() - set(names)):
        raise ValueError(f"{left_out[0]!r} is not among the columns that are named")
    return {name: values[name] if name in values else [None] * count for name in names}


def _check_aligned(data: Mapping[str, Any]) -> None:
    """pandas would match Series by their labels, and we go by position."""
    series = [name for name, values in data.items() if is_instance(values, "pandas", "Series")]
    for name in series[1:]:
        if not data[name].index.equals(data[series[0]].index):
            hint = "align them in a pandas DataFrame, or pass their `array`"
            raise refusal(f"columns {series[0]!r} and {name!r} have different indexes", hint)


def _column(name: str, values: Any) -> Column:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return named(name, values)
    if is_instance(values, "numpy", "ndarray"):
        return _numpy.from_numpy(name, values)
    if is_instance(values, "polars", "Series"):
        return _only_column(_polars.from_polars(values.to_frame(name)))
    is_pandas = any(is_instance(values, "pandas", kind) for kind in ("Series", "Index"))
    if is_pandas or is_instance(values, "pandas.api.extensions", "ExtensionArray"):
        return _from_pandas(name, values)
    if not _is_ordered(values) or is_instance(values, "pandas", "DataFrame"):
        raise TypeError(f"expected a list or an array of values, not {type(values).__name__}")
    return to_column(name, values if isinstance(values, list) else list(values))


def _from_pandas(name: str, values: Any) -> Column:
    import pandas as pd

    series = pd.Series(values.to_flat_index() if isinstance(values, pd.Index) else values)
    series = series.reset_index(drop=True)
    if series.dtype == object:
        return to_column(name, series.where(series.notna(), None).tolist())
    return _only_column(_pandas.from_pandas(series.to_frame(name)))


def _only_column(table: pa.Table) -> Column:
    return Column(table.field(0), table.column(0))
