"""Narwhals' types as the engine's and back, and casts as Polars makes them."""

from __future__ import annotations

import datetime as dt
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
from narwhals._arrow import utils as arrow

from bowstring import Expr, _native, lit, when
from bowstring._types import enum_labels, is_hugeint

if TYPE_CHECKING:
    from narwhals.dtypes import DType
    from narwhals.typing import IntoDType
    from narwhals.utils import Version

_is = pa.types
_DIGITS = {"s": "", "ms": "%.3f", "us": "%.6f", "ns": "%.9f"}
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 1000, "ns": 1}


class Typed(NamedTuple):
    """An expression, and the type that it has in some frame."""

    value: Expr
    type: pa.DataType

    @property
    def is_float(self) -> bool:
        return bool(_is.is_floating(self.type))


def literal(value: object) -> Expr:
    """`lit`, but a timedelta is elapsed time and a datetime keeps its zone, as in Polars."""
    match value:
        case dt.timedelta():
            unit = "ns" if getattr(value, "nanoseconds", 0) else "us"
            return lit(pa.scalar(value, pa.duration(unit)))
        case dt.datetime(tzinfo=dt.tzinfo()):
            return lit(value).dt.convert_time_zone(pa.scalar(value).type.tz)
        case list() | tuple():
            return lit([literal(item) for item in value])
        case dict():
            return lit({name: literal(item) for name, item in value.items()})
    return lit(value)


def to_narwhals(field: pa.Field, version: Version) -> DType:
    dtypes, given = version.dtypes, decoded(field.type)
    if is_hugeint(field):
        return dtypes.Int128()
    if _is.is_dictionary(given):
        if version is version.V1:
            return dtypes.Enum()  # type: ignore[call-arg]
        return dtypes.Enum(enum_labels(_native.format_type(field)))
    if _is.is_struct(given):
        return dtypes.Struct({each.name: to_narwhals(each, version) for each in given})
    if _is.is_fixed_size_list(given):
        return dtypes.Array(to_narwhals(given.value_field, version), given.list_size)
    if _is_list(given):
        return dtypes.List(to_narwhals(given.value_field, version))
    return arrow.native_to_narwhals_dtype(plain(given), version)


def decoded(given: pa.DataType) -> pa.DataType:
    """The type of a column in a result, where a frame's schema has the encoding of its source."""
    if _is.is_dictionary(given) and given.ordered and is_text(given.value_type):
        return given
    if _is.is_dictionary(given) or _is.is_run_end_encoded(given):
        return decoded(given.value_type)
    if _is.is_list_view(given) or _is.is_large_list_view(given):
        return pa.list_(given.value_field)
    return given


def plain(given: pa.DataType) -> pa.DataType:
    """The type that Narwhals knows for the same values."""
    if _is.is_interval(given):
        return pa.duration("us")
    if _is.is_date64(given):
        return pa.date32()
    if _is.is_decimal(given) and given.precision <= 38:
        return pa.decimal128(given.precision, given.scale)
    if _is.is_large_binary(given) or _is.is_binary_view(given) or _is.is_fixed_size_binary(given):
        return pa.binary()
    return pa.string() if isinstance(given, pa.JsonType) else given


def is_text(given: pa.DataType) -> bool:
    return bool(_is.is_string(given) or _is.is_large_string(given) or _is.is_string_view(given))


def cast(source: Typed, dtype: IntoDType, version: Version) -> Expr:
    dtypes = version.dtypes
    if dtype == dtypes.Int128:
        return _whole(source).cast("HUGEINT")
    if isinstance(dtype, dtypes.Enum) and version is not version.V1:
        labels = ("'" + label.replace("'", "''") + "'" for label in dtype.categories)
        return source.value.cast(f"ENUM({', '.join(labels)})")
    if dtype.base_type() in (dtypes.Categorical, dtypes.Float16, dtypes.UInt128):
        raise NotImplementedError(f"bowstring cannot cast to {dtype}")
    return _convert(source, arrow.narwhals_to_native_dtype(dtype, version))


def _convert(source: Typed, to: pa.DataType) -> Expr:
    value, given = source
    if _is.is_integer(to):
        return _whole(source).cast(to)
    if _is.is_floating(to):
        return _number(source).cast(to)
    if is_text(to):
        return as_text(source)
    if _is.is_integer(given) and _is.is_temporal(to):
        return _from_ticks(value, to)
    if _is.is_timestamp(to):
        return _to_timestamp(source, to)
    if _is.is_timestamp(given):
        return _in_utc(value).cast(to)
    if _is.is_decimal(to) and (_is.is_decimal(given) or source.is_float):
        return round_to_even(source, to.scale).cast(to)
    if _is.is_duration(given) and _is.is_duration(to):
        return _to_duration(source, to)
    return _convert_parts(source, to).cast(to)


def _convert_parts(source: Typed, to: pa.DataType) -> Expr:
    value, given = source
    if _is_list(given) and _is_list(to):
        return value.list.transform(
            lambda element: _convert(Typed(element, decoded(given.value_type)), to.value_type)
        )
    if _is.is_struct(given) and _is.is_struct(to) and set(to.names) <= set(given.names):
        fields = {
            each.name: _convert(Typed(value.field(each.name), given[each.name].type), each.type)
            for each in to
        }
        return when(value.is_not_null(), fields)
    return value


def _is_list(given: pa.DataType) -> bool:
    return bool(_is.is_list(given) or _is.is_large_list(given) or _is.is_fixed_size_list(given))


def _number(source: Typed) -> Expr:
    """A time as the count of its units, a label as its code, and anything else as it is."""
    value, given = source.value, plain(source.type)
    if _is.is_dictionary(given):
        return value._call("enum_code")
    if _is.is_date(given):
        return value.dt.epoch("d")
    if _is.is_time(given):
        return value.dt.epoch("ns")
    if _is.is_timestamp(given) or _is.is_duration(given):
        return value.dt.epoch(given.unit)
    return value


def _whole(source: Typed) -> Expr:
    """Polars drops a float's fraction, and rounds a decimal's half to even."""
    if _is.is_decimal(source.type):
        return round_to_even(source, 0)
    return source.value._call("trunc") if source.is_float else _number(source)


def round_to_even(x: Typed, decimals: int) -> Expr:
    if x.is_float:
        return x.value.round(decimals, "half_to_even")
    if decimals >= getattr(x.type, "scale", 0):
        return x.value
    # The engine's `round_even` gives a DOUBLE, which would lose digits.
    unit = Decimal(1).scaleb(-decimals)
    is_tie_above_even = abs(x.value)._call("%", 2 * unit) == unit / 2
    towards_zero = x.value._call("trunc", decimals)
    return when(is_tie_above_even, towards_zero).otherwise(x.value.round(decimals))


def _from_ticks(count: Expr, to: pa.DataType) -> Expr:
    if _is.is_date(to):
        return count._call("make_date")
    if to.unit == "ns":
        time = count._call("make_timestamp_ns")
    else:
        time = (count.cast("BIGINT") * (_NANOSECONDS[to.unit] // 1000))._call("make_timestamp")
    if _is.is_duration(to):
        return (time - dt.datetime(1970, 1, 1)).cast(to)
    return (
        _to_timestamp(Typed(time, pa.timestamp("ns")), to)
        if _is.is_timestamp(to)
        else time.cast(to)
    )


def _in_utc(time: Expr) -> Expr:
    return time.dt.convert_time_zone("UTC").dt.replace_time_zone(None)


def as_timestamp(time: Expr, unit: str, zone: str | None) -> Expr:
    """In another unit. A cast alone could put the session's zone in place of UTC."""
    converted = time.cast(pa.timestamp(unit, zone))
    return converted.dt.convert_time_zone(zone) if zone else converted


def _to_timestamp(source: Typed, to: pa.DataType) -> Expr:
    """Polars goes by UTC between times with and without a zone, where SQL takes the session's."""
    value, given = source
    if is_text(given):
        # A cast to TIMESTAMP would ignore an offset in the text.
        has_offset = value.str.contains(r":\d\d(\.\d*)? ?([Zz+-]|[A-Z])")
        instant = _in_utc(value.cast(pa.timestamp(to.unit, "UTC")))
        value = has_offset._call("if", instant, value.cast(pa.timestamp(to.unit)))
    elif getattr(given, "tz", None):
        value = _in_utc(value)
    value = value.cast(pa.timestamp(to.unit))
    return value.dt.convert_time_zone(to.tz) if to.tz else value


def _to_duration(source: Typed, to: pa.DataType) -> Expr:
    """Polars truncates to a coarser unit, where SQL rounds."""
    factor = _NANOSECONDS[to.unit] // _NANOSECONDS[source.type.unit]
    if factor <= 1:
        return source.value.cast(to)
    return _from_ticks(_number(source)._call("/", factor), to)


def as_text(source: Typed) -> Expr:
    value, given = source
    if _is.is_timestamp(given):
        return value.dt.to_string(f"%F %T{_DIGITS[given.unit]}{'%:z' if given.tz else ''}")
    text = value.cast("VARCHAR")
    return text.str.replace_all("Infinity", "inf") if source.is_float else text
