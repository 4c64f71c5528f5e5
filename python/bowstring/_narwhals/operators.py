"""Arithmetic as Polars does it: a float gives an infinity or NaN where SQL would fail."""

from __future__ import annotations

import math

import pyarrow as pa
from narwhals.exceptions import InvalidOperationError

from bowstring import Expr, lit, when
from bowstring._narwhals.dtypes import Typed, as_timestamp, is_text, plain

_is = pa.types
_UNITS = ["s", "ms", "us", "ns"]


def adapted(number: object, constant: Typed, beside: pa.DataType) -> Typed:
    """A Python number in the type of the column beside it, if it fits."""
    fits = False
    if type(number) is int and _is.is_integer(beside):
        low = -(2 ** (beside.bit_width - 1)) if _is.is_signed_integer(beside) else 0
        fits = low <= number < low + 2**beside.bit_width
    elif isinstance(number, int | float) and _is.is_float32(beside):
        fits = not isinstance(number, bool) and abs(number) < 2.0**127
    return Typed(constant.value.cast(beside), beside) if fits else constant


def unified(operands: list[Typed]) -> list[Typed]:
    """Operands that meet, in types of which SQL makes the common type that Polars does."""
    zones = [x.type.tz for x in operands if getattr(x.type, "tz", None)]
    return [_as_instant(x, zones[0]) for x in operands] if zones else _widened(operands)


def _as_instant(x: Typed, zone: str) -> Typed:
    """SQL would read a time without a zone in the session's."""
    if _is.is_date(x.type):
        instant = x.value.cast("TIMESTAMP").dt.convert_time_zone(zone)
        return Typed(instant, pa.timestamp("us", zone))
    if is_text(x.type) or (_is.is_timestamp(x.type) and not x.type.tz):
        raise InvalidOperationError(f"a time in the zone {zone} cannot be combined with {x.type}")
    return x


def _widened(operands: list[Typed]) -> list[Typed]:
    """Keeps a UBIGINT beside a signed integer an integer, where SQL makes both decimals."""
    types = [x.type for x in operands]
    if not all(map(_is.is_integer, types)) or pa.uint64() not in types:
        return operands
    if not any(map(_is.is_signed_integer, types)):
        return operands
    return [Typed(x.value.cast("HUGEINT"), pa.int64()) for x in operands]


def number(operand: Typed) -> Expr:
    return operand.value.cast("INTEGER") if _is.is_boolean(operand.type) else operand.value


def add(a: Typed, b: Typed) -> Expr:
    if is_text(a.type) and is_text(b.type):
        return a.value._call("||", b.value)
    return _as_time(number(a) + number(b), a, b)


def subtract(a: Typed, b: Typed) -> Expr:
    if _is.is_date(a.type) and _is.is_date(b.type):
        return (a.value - b.value)._call("to_days").cast("DURATION")
    if all(_is.is_timestamp(side.type) or _is.is_date(side.type) for side in (a, b)):
        return (a.value - b.value).cast(pa.duration(_finest_unit(a, b)))
    return _as_time(number(a) - number(b), a, b)


def _finest_unit(*sides: Typed) -> str:
    units: list[str] = [side.type.unit for side in sides if hasattr(side.type, "unit")]
    return max(units, key=_UNITS.index)


def _as_time(result: Expr, *sides: Typed) -> Expr:
    """A moved date is a date, and a moved timestamp needs no finer unit than either side has."""
    for side in sides:
        if _is.is_date(side.type):
            return result.cast("DATE")
        if _is.is_timestamp(side.type) and not any(_is.is_interval(s.type) for s in sides):
            return as_timestamp(result, _finest_unit(*sides), side.type.tz)
    return result


def multiply(a: Typed, b: Typed) -> Expr:
    return number(a) * number(b)


def divide(a: Typed, b: Typed) -> Expr:
    if _is.is_duration(plain(a.type)):
        return a.value / b.value
    return number(a)._call("ieee_divide", number(b))


def floor_divide(a: Typed, b: Typed) -> Expr:
    if a.is_float or b.is_float:
        return divide(a, b).floor()
    return number(a) // number(b)._call("nullif", 0)


def modulo(a: Typed, b: Typed) -> Expr:
    if a.is_float or b.is_float:
        is_undefined = (number(b) == 0) | number(b).is_infinite()
        return number(a) % when(is_undefined, math.nan).otherwise(number(b))
    return number(a) % number(b)._call("nullif", 0)


def power(a: Typed, b: Typed) -> Expr:
    return number(a)._call("ieee_power", number(b))


def both(a: Typed, b: Typed) -> Expr:
    return a.value._call("&", b.value) if _is.is_integer(a.type) else a.value & b.value


def either(a: Typed, b: Typed) -> Expr:
    return a.value._call("|", b.value) if _is.is_integer(a.type) else a.value | b.value


def invert(x: Typed) -> Expr:
    if _is.is_unsigned_integer(x.type):
        return (lit(2**x.type.bit_width - 1) - x.value).cast(x.type)
    return x.value._call("~") if _is.is_integer(x.type) else ~x.value
