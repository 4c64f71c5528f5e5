"""Arrow tables as Polars frames, and back."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from bowstring._errors import refusal
from bowstring._lazy import pa, types
from bowstring._types import as_durations, hugeint_field, is_hugeint

if TYPE_CHECKING:
    import polars as pl

_MOST_DIGITS = 38


def from_polars(frame: Any) -> pa.Table:
    """Arrow refuses the forms in which Polars exports an Int128 and a UUID."""
    import polars as pl

    check_no_objects(frame)
    fields: dict[str, pa.Field] = {}
    for name, dtype in frame.schema.items():
        if dtype == pl.Int128:
            fields[name] = hugeint_field(name)
            frame = frame.with_columns(frame[name].cast(pl.String))
        elif type(dtype).__name__ == "Extension" and dtype.ext_name() == "arrow.uuid":
            fields[name] = pa.field(name, pa.uuid())
            frame = frame.with_columns(frame[name].ext.storage())
    table = pa.RecordBatchReader.from_stream(frame).read_all()
    for name, field in fields.items():
        plain = table[name].cast(pa.large_string() if is_hugeint(field) else pa.large_binary())
        table = table.set_column(table.column_names.index(name), field, plain.cast(field.type))
    return table


def check_no_objects(frame: Any) -> None:
    """Polars exports a column of Python objects as their addresses."""
    for name, dtype in frame.schema.items():
        if dtype.is_object():
            hint = f"convert it, as with polars.Series(frame[{name!r}].to_list())"
            raise refusal(f"column {name!r} holds Python objects", hint, "not_supported")


def to_polars(table: pa.Table) -> pl.DataFrame:
    import polars as pl

    hint = "cast the column to VARCHAR, or use to_arrow"
    huge = [field.name for field in table.schema if is_hugeint(field)]
    for i, field in enumerate(table.schema):
        what = f"Polars cannot hold column {field.name!r}"
        try:
            if is_hugeint(field):
                table = table.set_column(i, field.name, table.column(i).cast(pa.string()))
            elif types.is_interval(field.type):
                if (durations := as_durations(table.column(i))) is None:
                    raise NotImplementedError("an interval has months, or is too long")
                table = table.set_column(i, field.name, durations)
            elif (held := _held_as(field.type)) != field.type:
                table = table.set_column(i, field.name, table.column(i).cast(held))
        except NotImplementedError as error:
            raise refusal(f"{what}: {error}", hint, "not_supported") from error
        except pa.ArrowInvalid as error:
            raise refusal(f"{what}: {error}", hint, "out_of_range") from error
    try:
        # Polars would make up a name for a column whose own is empty.
        frame = pl.DataFrame(table.rename_columns([str(i) for i in range(table.num_columns)]))
        frame.columns = table.column_names
        return frame.with_columns(frame[name].cast(pl.Int128) for name in huge)
    except pl.exceptions.PolarsError as error:
        raise refusal(f"Polars cannot hold a column: {error}", hint, "not_supported") from error


def _held_as(given: pa.DataType) -> pa.DataType:
    """The type that Polars takes unchanged.

    It makes milliseconds of seconds unchecked, misreads narrow decimals within lists and structs,
    and has no zone such as +05:30.
    """
    if types.is_timestamp(given):
        is_odd = given.tz is not None and given.tz[0] in "+-" and not given.tz.endswith("00")
        return pa.timestamp(
            "ms" if given.unit == "s" else given.unit, "UTC" if is_odd else given.tz
        )
    if types.is_duration(given) and given.unit == "s":
        return pa.duration("ms")
    if types.is_decimal(given) and given.precision <= _MOST_DIGITS:
        return pa.decimal128(given.precision, given.scale)
    if types.is_decimal256(given) or types.is_interval(given) or types.is_union(given):
        raise NotImplementedError(f"it has no type for {given}")
    fields = [given.field(i) for i in range(given.num_fields)]
    held = [field.with_type(_held_as(field.type)) for field in fields]
    if held == fields:
        return given
    if types.is_map(given):
        return pa.map_(*held[0].type)
    return pa.struct(held) if types.is_struct(given) else pa.large_list(held[0])
