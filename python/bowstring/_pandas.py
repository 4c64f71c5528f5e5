"""pandas frames as Arrow tables, and back."""

from __future__ import annotations

from typing import Any

from bowstring import _native
from bowstring._errors import refusal
from bowstring._lazy import pa, types
from bowstring._objects import check_unchanged
from bowstring._types import as_durations, holds, hugeint_field, is_hugeint


def from_pandas(frame: Any) -> pa.Table:
    """The index is data too; what pandas notes of itself would go stale."""
    table = _columns_of(_with_texts_in_arrow(frame))
    for i, (field, dtype) in enumerate(zip(table.schema, frame.dtypes, strict=True)):
        if dtype.kind == "O":
            _check_objects(frame.iloc[:, i], field)
    levels = _index_levels(frame, table.column_names)
    arrays = [pa.array(level, from_pandas=True) for level in levels.values()]
    fields = [pa.field(name, array.type) for name, array in zip(levels, arrays, strict=True)]
    for level, field in zip(levels.values(), fields, strict=True):
        _check_objects(level, field)
    if not levels:
        return table.replace_schema_metadata(None)
    return pa.Table.from_arrays(
        [*arrays, *table.columns], schema=pa.schema([*fields, *table.schema])
    )


def _with_texts_in_arrow(frame: Any) -> Any:
    """pyarrow would go over an object column twice, the first time to find its type."""
    import pandas as pd

    converted = frame.copy(deep=False)
    for i, dtype in enumerate(frame.dtypes):
        if pd.api.types.is_object_dtype(dtype):
            texts = _native.text_array(frame.iloc[:, i].to_numpy(), pd.NA)
            if texts is not None:
                converted.isetitem(i, pd.arrays.ArrowExtensionArray(texts))
    return converted


def _columns_of(frame: Any) -> pa.Table:
    """pyarrow refuses an int of more than 64 bits."""
    try:
        return pa.Table.from_pandas(frame, preserve_index=False)
    except OverflowError:
        huge = [i for i in range(frame.shape[1]) if _has_huge_integers(frame.iloc[:, i])]
    rest = frame.copy(deep=False)
    for i in huge:
        rest.isetitem(i, False)
    table = pa.Table.from_pandas(rest, preserve_index=False)
    for i in huge:
        field = hugeint_field(table.field(i).name)
        table = table.set_column(i, field, pa.array(frame.iloc[:, i], field.type, from_pandas=True))
    return table


def _has_huge_integers(values: Any) -> bool:
    present = values.dropna().tolist() if values.dtype == object else []
    are_integers = all(type(value) is int for value in present)
    return are_integers and any(not -(2**63) <= value < 2**63 for value in present)


def _check_objects(values: Any, field: pa.Field) -> None:
    if types.is_dictionary(field.type) and values.dtype.name == "category":
        _check_objects(values.dtype.categories, field.with_type(field.type.value_type))
    elif values.dtype == object:
        try:
            check_unchanged(values.to_numpy(), field.type)
        except ValueError as error:
            hint = "give the column one type, as astype or pandas.to_datetime does"
            raise refusal(f"in column {field.name!r}, {error}", hint) from error


def _index_levels(frame: Any, columns: list[str]) -> dict[str, Any]:
    """By names that no column has. Row numbers are left out, and so is a copy of a column."""
    levels: dict[str, Any] = {}
    for i, given in enumerate(frame.index.names):
        level = frame.index.get_level_values(i)
        name = "index" if given is None else str(given)
        numbers_rows = level.dtype.kind in "iu" or (level.empty and level.dtype == object)
        if given is None and numbers_rows and frame.index.nlevels == 1:
            continue
        if name in columns and level.array.equals(frame.iloc[:, columns.index(name)].array):
            continue
        while name in columns or name in levels:
            name += "_index"
        levels[name] = level
    return levels


def is_period(given: pa.Field) -> bool:
    """Whether it is pandas' Period, which Arrow stores as a count of months, days or the like."""
    inner = given.type.value_type if types.is_dictionary(given.type) else given.type
    unregistered = (given.metadata or {}).get(b"ARROW:extension:name", b"").decode(errors="replace")
    return bool(getattr(inner, "extension_name", unregistered) == "pandas.period")


def with_periods_as_text(table: pa.Table) -> pa.Table:
    for i, field in enumerate(table.schema):
        if not is_period(field):
            continue
        chunks = table.column(i).chunks
        if types.is_dictionary(field.type):
            texts = [_period_texts(chunk.dictionary).take(chunk.indices) for chunk in chunks]
        elif isinstance(field.type, pa.BaseExtensionType):
            texts = [_period_texts(chunk) for chunk in chunks]
        else:
            raise period_refusal(field)
        table = table.set_column(i, field.name, pa.chunked_array(texts, pa.string()))
    return table


def period_refusal(field: pa.Field) -> Exception:
    hint = "pass the data as a pandas DataFrame"
    return refusal(f"column {field.name!r} holds pandas Periods", hint, "not_supported")


def _period_texts(periods: pa.Array) -> pa.Array:
    values = periods.to_pandas()
    return pa.array(values.astype(str).to_numpy(), pa.string(), mask=values.isna().to_numpy())


def to_pandas(table: pa.Table) -> Any:
    special: dict[int, Any] = {}
    try:
        for i, (field, column) in enumerate(zip(table.schema, table.columns, strict=True)):
            if (values := _special_column(field, column)) is not None:
                special[i] = values
        for i in special:
            table = table.set_column(i, table.field(i).name, pa.repeat(False, table.num_rows))
        frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    except (pa.ArrowException, OverflowError, ValueError) as error:
        hint = "cast the column to VARCHAR, or use to_arrow"
        raise refusal(f"pandas cannot hold a value: {error}", hint, "out_of_range") from error
    for i, values in special.items():
        frame.isetitem(i, values)
    return frame


def _special_column(field: pa.Field, column: pa.ChunkedArray) -> Any:
    """None unless pyarrow, left to itself, would lose something of the values or of their type."""
    import pandas as pd

    given = field.type
    if types.is_integer(given) and column.null_count > 0:
        masked = pd.api.types.pandas_dtype(str(given).title().replace("Ui", "UI"))
        return column.to_pandas(types_mapper={given: masked}.get)
    if is_hugeint(field):
        return pd.Series([n if n is None else int(n) for n in column.to_pylist()], dtype=object)
    if types.is_interval(given):
        durations = as_durations(column)
        return None if durations is None else durations.to_pandas()
    if isinstance(given, pa.JsonType):
        return column.cast(given.storage_type).to_pandas()
    if types.is_map(given):
        return pd.Series(pd.arrays.ArrowExtensionArray(column))
    if isinstance(given, pa.UuidType) or (given.num_fields > 0 and holds(given, _is_lost_within)):
        return pd.Series(column.to_pylist(), dtype=object)
    return None


def _is_lost_within(given: pa.DataType) -> bool:
    """Within a list or a struct, pyarrow drops a zone, and gives nanoseconds as an integer."""
    if types.is_timestamp(given):
        return given.tz is not None or given.unit == "ns"
    if types.is_duration(given):
        return bool(given.unit == "ns")
    return isinstance(given, pa.UuidType | pa.JsonType)
