"""A list of Python's objects as a column that holds each of them exactly.

pyarrow alone would make 1.0 of True, bytes of text, and a list of a named tuple. So the values are
first sorted into kinds by their classes, and only numbers may mix.
"""

from __future__ import annotations

import datetime as dt
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal
from itertools import accumulate, chain
from typing import Any, NamedTuple

from bowstring import _numpy_times
from bowstring._lazy import dataclasses, pa
from bowstring._objects import check_unchanged
from bowstring._types import hugeint_field

_NULL_CLASSES = ("NoneType", "NAType", "NaTType", "MaskedConstant")
# A subclass comes before its base.
_KINDS: tuple[tuple[Any, str], ...] = (
    (bool, "bool"),
    (int, "int"),
    (float, "float"),
    (Decimal, "Decimal"),
    (str, "str"),
    (bytes | bytearray | memoryview, "bytes"),
    (dt.datetime, "datetime"),
    (dt.timedelta, "timedelta"),
)


class Column(NamedTuple):
    """The field is there for its metadata, which alone tells a HUGEINT."""

    field: pa.Field
    values: pa.Array | pa.ChunkedArray


def named(name: str, values: pa.Array | pa.ChunkedArray) -> Column:
    return Column(pa.field(name, values.type), values)


def to_column(name: str, values: Sequence[Any]) -> Column:
    """Raises a ValueError, a TypeError or one of pyarrow's if no one type holds all the values."""
    classes = set(map(type, values))
    if nulls := {each for each in classes if each.__name__ in _NULL_CLASSES}:
        classes -= nulls
        if nulls != {type(None)}:
            values = [None if type(value) in nulls else value for value in values]
    if len(classes) > 1 and any(map(_is_numpy_scalar, classes)):
        values = list(map(_plain, values))
        classes = set(map(type, values)) - {type(None)}
    kinds = set(map(_kind, classes))
    if len(kinds) > 1:
        return named(name, _mixed_numbers(values, kinds))
    match next(iter(kinds), None):
        case "int":
            return _integers(name, values)
        case "record":
            return _structs(name, values)
        case "list":
            return _lists(name, values)
        case "Decimal":
            array = _decimals(values)
        case "datetime64" | "timedelta64":
            array = _numpy_times.from_scalars(values)
        case kind:
            array = _times(values) if kind in ("datetime", "timedelta") else pa.array(values)
            check_unchanged(values, array.type)
    return named(name, array)


def is_record(kind: type) -> bool:
    """Whether its instances name their values. The rows of sqlite3 and SQLAlchemy do."""
    has_names = hasattr(kind, "_fields") or hasattr(kind, "keys")
    is_row = issubclass(kind, Sequence) and has_names
    return is_row or issubclass(kind, Mapping) or dataclasses.is_dataclass(kind)


def record_values(records: Sequence[Any]) -> dict[str, list[Any]]:
    """The values under each name that any record has. None counts as a record without names."""
    mappings = [each if type(each) is dict else _as_mapping(each) for each in records]
    names = checked_names(dict.fromkeys(chain.from_iterable(mappings)))
    return {name: [mapping.get(name) for mapping in mappings] for name in names}


def checked_names(given: Iterable[object]) -> list[str]:
    names = []
    for name in given:
        if not isinstance(name, str):
            raise TypeError(f"the name {name!r} is not a str")
        if "\0" in name:
            raise ValueError(f"the name {name!r} holds a NUL character")
        names.append(name)
    if len(set(names)) < len(names):
        raise ValueError(f"the name {Counter(names).most_common(1)[0][0]!r} is given twice")
    return names


def _as_mapping(record: Any) -> Mapping[Any, Any]:
    if record is None or isinstance(record, Mapping):
        return record or {}
    if dataclasses.is_dataclass(record):
        return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    names = record._fields if hasattr(type(record), "_fields") else record.keys()
    mapping = dict(zip(names, record, strict=True))
    if len(mapping) < len(names):
        checked_names(names)
    return mapping


def _is_numpy_scalar(kind: type) -> bool:
    return issubclass(kind, getattr(sys.modules.get("numpy"), "generic", ()))


def _plain(value: Any) -> object:
    """numpy's dates stay, as `item` makes a number of one with nanoseconds."""
    return value.item() if _is_numpy_scalar(type(value)) and value.dtype.kind in "biufSU" else value


def _kind(kind: type) -> str:
    for base, name in _KINDS:
        if issubclass(kind, base):
            return name
    if issubclass(kind, pa.Scalar | pa.MonthDayNano):
        return kind.__name__
    if is_record(kind):
        return "record"
    is_array = issubclass(kind, getattr(sys.modules.get("numpy"), "ndarray", ()))
    return "list" if is_array or issubclass(kind, Sequence | Set) else kind.__name__


def _mixed_numbers(values: Sequence[Any], kinds: set[str]) -> pa.Array:
    if kinds == {"int", "Decimal"}:
        return _decimals(values)
    if kinds != {"int", "float"}:
        raise TypeError(f"it mixes {' and '.join(sorted(kinds))} values")
    for value in values:
        if isinstance(value, int) and (value.bit_length() > 1023 or float(value) != value):
            raise ValueError(f"the int {value} would change beside a float")
    return pa.array([None if value is None else float(value) for value in values], pa.float64())


def _integers(name: str, values: Sequence[Any]) -> Column:
    try:
        return named(name, pa.array(values, pa.int64()))
    except OverflowError:
        if not all(value is None or -(2**127) <= value < 2**127 for value in values):
            return named(name, _decimals(values))
    field = hugeint_field(name)
    return Column(field, pa.array(values, field.type))


def _decimals(values: Sequence[Any]) -> pa.Array:
    decimals = [None if value is None else Decimal(value) for value in values]
    for value in decimals:
        if value is not None and not value.is_finite():
            raise ValueError(f"a DECIMAL cannot be {value}")
    return pa.array(decimals)


def _times(values: Sequence[Any]) -> pa.Array:
    array = pa.array(values)
    # Only pandas' subclasses have these.
    if any(getattr(each, "nanosecond", 0) or getattr(each, "nanoseconds", 0) for each in values):
        is_timestamp = pa.types.is_timestamp(array.type)
        unit = pa.timestamp("ns", array.type.tz) if is_timestamp else pa.duration("ns")
        return pa.array(values, unit)
    return array


def _nulls_among(values: Sequence[Any]) -> pa.Array:
    return pa.array([value is None for value in values], pa.bool_())


def _structs(name: str, records: Sequence[Any]) -> Column:
    children = [to_column(*field) for field in record_values(records).items()]
    if not children:
        raise ValueError("a struct needs a field")
    fields, arrays = zip(*children, strict=True)
    structs = pa.StructArray.from_arrays(arrays, fields=fields, mask=_nulls_among(records))
    return named(name, structs)


def _lists(name: str, lists: Sequence[Any]) -> Column:
    items = to_column("item", [item for each in lists if each is not None for item in each])
    offsets = accumulate((0 if each is None else len(each) for each in lists), initial=0)
    array = pa.ListArray.from_arrays(
        pa.array(offsets, pa.int32()), items.values, pa.list_(items.field), mask=_nulls_among(lists)
    )
    return named(name, array)
