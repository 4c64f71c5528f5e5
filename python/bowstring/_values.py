"""Python's values and SQL's type names, as Arrow's."""

from __future__ import annotations

import datetime as dt
import sys
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

from bowstring import _native
from bowstring._errors import refusal, wrong_type
from bowstring._lazy import pa, uuid
from bowstring._objects import check_unchanged

type Type = str | pa.DataType
Parameters = Sequence[object] | Mapping[str, object]

_MAX_DIGITS = 76
_MAX_NARROW_DIGITS = 38
_EPOCHS = dt.datetime(1970, 1, 1), dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_NO_NAMES: dict[str, object] = {}
_parse_type = lru_cache(maxsize=256)(_native.parse_type)


def arrow_type(given: Type) -> pa.DataType:
    if isinstance(given, str):
        return _parse_type(given)
    if isinstance(given, pa.DataType):
        return given
    raise wrong_type(given, "a pyarrow type or the name of a SQL type", 'write "BIGINT" or so')


def checked_type(given: Type) -> Type:
    arrow_type(given)
    return given


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance`, for a library that need not be installed or imported."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_null(value: object) -> bool:
    if isinstance(value, pa.Scalar):
        return not value.is_valid
    pandas = sys.modules.get("pandas")
    return value is None or any(value is getattr(pandas, name, None) for name in ("NA", "NaT"))


def _decimal(value: Decimal) -> pa.Array:
    if not value.is_finite():
        raise ValueError(f"a DECIMAL cannot be {value}")
    whole, _, fraction = format(value, "f").lstrip("-0").partition(".")
    digits = max(len(whole) + len(fraction), 1)
    if digits > _MAX_DIGITS:
        raise ValueError(f"a DECIMAL has at most {_MAX_DIGITS} digits")
    decimal = pa.decimal128 if digits <= _MAX_NARROW_DIGITS else pa.decimal256
    return pa.array([value], decimal(digits, len(fraction)))


def _integer(value: int) -> pa.Array:
    for bits, fitting in ((31, pa.int32()), (63, pa.int64())):
        if -(2**bits) <= value < 2**bits:
            return pa.array([value], fitting)
    return _decimal(Decimal(value))


def _interval(value: dt.timedelta) -> pa.Array:
    # Python keeps minus an hour as minus a day and 23 hours.
    sign, size = -1 if value.days < 0 else 1, abs(value)
    nanoseconds = (size.seconds * 10**6 + size.microseconds) * 1000
    nanoseconds += getattr(size, "nanoseconds", 0)
    return pa.array([(0, sign * size.days, sign * nanoseconds)], pa.month_day_nano_interval())


def _convert(value: object) -> pa.Array:
    match value:
        case pa.ExtensionScalar():
            return value.type.wrap_array(pa.array([value.value], value.type.storage_type))
        case pa.Scalar():
            return pa.repeat(value, 1)
        case _ if is_null(value):
            return pa.nulls(1)
        case int() if not isinstance(value, bool):
            return _integer(value)
        case Decimal():
            return _decimal(value)
        case dt.timedelta():
            return _interval(value)
        case dt.time() if value.tzinfo is not None:
            raise ValueError("a TIME has no zone")
        case dt.datetime():
            unit = "ns" if getattr(value, "nanosecond", 0) else "us"
            return pa.array([value], pa.timestamp(unit, value.tzinfo and "UTC"))
        case [*items] if any(isinstance(item, uuid.UUID) for item in items):
            return pa.ListArray.from_arrays([0, len(items)], pa.array(items))
        case _ if is_instance(value, "numpy", "generic"):
            return pa.array(sys.modules["numpy"].array([value]))
    array = pa.array([value])
    check_unchanged([value], array.type)
    return array


def one_value(value: object) -> pa.Array:
    """An array of just this value, of the type that the same literal has in SQL."""
    try:
        return _convert(value)
    except (pa.ArrowException, OverflowError, TypeError, ValueError) as error:
        raise refusal(f"this {type(value).__name__} is not a SQL value: {error}") from error


def native_parameters(given: Any) -> tuple[list[object], dict[str, object]]:
    """Those that go by position, and those that go by name."""
    if isinstance(given, (tuple, list)):
        return [*given], _NO_NAMES
    if given is None:
        return [], _NO_NAMES
    if isinstance(given, Mapping):
        return [], {str(name): value for name, value in given.items()}
    if isinstance(given, Sequence) and not isinstance(given, str | bytes):
        return [*given], _NO_NAMES
    if is_instance(given, "numpy", "ndarray") and given.ndim == 1:
        return [*given], _NO_NAMES
    raise wrong_type(given, "parameters in a list or a dict")


# The native module calls the rest.


def parameter(value: object) -> pa.Array:
    # A statement's types should not change with the size of an int.
    array = one_value(value)
    return array.cast(pa.int64()) if isinstance(value, int) and array.type == pa.int32() else array


def since_epoch(value: dt.datetime) -> tuple[int, bool]:
    """In microseconds, and whether it has a zone."""
    is_aware = value.utcoffset() is not None
    return (value - _EPOCHS[is_aware]) // dt.timedelta.resolution, is_aware


def time_zone(name: str) -> dt.tzinfo:
    """The zone of an Arrow timestamp: a name, or an offset such as +05:30."""
    from zoneinfo import ZoneInfo

    try:
        if name[0] in "+-":
            return dt.time.fromisoformat(f"00:00{name}").tzinfo or dt.UTC
        return dt.UTC if name == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError) as error:
        raise refusal(f"Python has no zone {name!r}", "install tzdata", "not_supported") from error


def month_day_nano(months: int, days: int, nanoseconds: int) -> object:
    return pa.MonthDayNano([months, days, nanoseconds])
