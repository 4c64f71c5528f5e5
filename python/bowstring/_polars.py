"""Arrow tables as Polars frames."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa

from bowstring._errors import refusal

if TYPE_CHECKING:
    import polars as pl

_is = pa.types


def to_polars(table: pa.Table) -> pl.DataFrame:
    import polars as pl

    hint = "cast the column to VARCHAR, or use to_arrow"
    for i, field in enumerate(table.schema):
        what = f"Polars cannot hold column {field.name!r}"
        try:
            if (held := _held_as(field.type)) != field.type:
                table = table.set_column(i, field.name, table.column(i).cast(held))
        except NotImplementedError as error:
            raise refusal(f"{what}: {error}", hint, "not_supported") from error
        except pa.ArrowInvalid as error:
            raise refusal(f"{what}: {error}", hint, "out_of_range") from error
    try:
        return pl.DataFrame(table)
    except pl.exceptions.PolarsError as error:
        raise refusal(f"Polars cannot hold a column: {error}", hint, "not_supported") from error


def _held_as(given: pa.DataType) -> pa.DataType:
    """The type that Polars takes unchanged.

    It makes milliseconds of seconds unchecked, misreads narrow decimals within lists and structs,
    and has no zone such as +05:30.
    """
    if _is.is_timestamp(given):
        is_odd = given.tz is not None and given.tz[0] in "+-" and not given.tz.endswith("00")
        return pa.timestamp(
            "ms" if given.unit == "s" else given.unit, "UTC" if is_odd else given.tz
        )
    if _is.is_decimal32(given) or _is.is_decimal64(given):
        return pa.decimal128(given.precision, given.scale)
    if _is.is_decimal256(given) or _is.is_interval(given) or _is.is_union(given):
        raise NotImplementedError(f"it has no type for {given}")
    fields = [given.field(i) for i in range(given.num_fields)]
    held = [field.with_type(_held_as(field.type)) for field in fields]
    if held == fields:
        return given
    if _is.is_map(given):
        return pa.map_(*held[0].type)
    return pa.struct(held) if _is.is_struct(given) else pa.large_list(held[0])
