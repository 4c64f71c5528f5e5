"""The SQL types that pandas and Polars hold in another form than Arrow's."""

from __future__ import annotations

import re
from collections.abc import Callable

from bowstring._lazy import pa, pc

_EXTENSION_NAME = b"ARROW:extension:name"
_HUGEINT_NAME = b"bowstring.hugeint"
_NANOSECONDS_PER_DAY = 86_400 * 10**9


def hugeint_field(name: str) -> pa.Field:
    return pa.field(name, pa.decimal256(39, 0), metadata={_EXTENSION_NAME: _HUGEINT_NAME})


def is_hugeint(field: pa.Field) -> bool:
    return bool((field.metadata or {}).get(_EXTENSION_NAME) == _HUGEINT_NAME)


def enum_labels(type_name: str) -> list[str]:
    return [label.replace("''", "'") for label in re.findall(r"'((?:[^']|'')*)'", type_name)]


def holds(given: pa.DataType, test: Callable[[pa.DataType], bool]) -> bool:
    """Whether the type passes the test, or a type within it does."""
    return test(given) or any(holds(given.field(i).type, test) for i in range(given.num_fields))


def orders_as_in_sql(field: pa.Field) -> bool:
    """Whether the engine computes on the column's values just as Arrow and Polars hold them."""
    kinds = "boolean integer float32 float64 decimal date32 time timestamp duration"
    texts = "string large_string string_view binary large_binary binary_view"
    is_plain = any(
        getattr(pa.types, f"is_{kind}")(field.type) for kind in f"{kinds} {texts}".split()
    )
    return is_plain and _EXTENSION_NAME not in (field.metadata or {})


def as_durations(column: pa.ChunkedArray) -> pa.Array | None:
    """Intervals with a day as 24 hours. None if one has months, or is too long for a duration."""
    intervals = column.combine_chunks()
    validity, values = intervals.buffers()
    count, end = len(intervals), intervals.offset + len(intervals)

    def part(word: pa.DataType, position: int) -> pa.Array:
        words = 16 // word.byte_width
        rows = pa.FixedSizeListArray.from_arrays(
            pa.Array.from_buffers(word, end * words, [None, values]), words
        )
        own = pc.list_element(rows, position).cast(pa.int64()).buffers()[1]
        return pa.Array.from_buffers(pa.int64(), count, [validity, own], offset=intervals.offset)

    if intervals.null_count == count:
        return pa.nulls(count, pa.duration("us"))
    months, days, nanoseconds = part(pa.int32(), 0), part(pa.int32(), 1), part(pa.int64(), 1)
    if pc.any(pc.not_equal(months, 0)).as_py():
        return None
    microseconds = pc.divide(nanoseconds, 1000)
    is_coarse = pc.all(pc.equal(pc.multiply(microseconds, 1000), nanoseconds)).as_py()
    unit, ticks, per_tick = ("us", microseconds, 1000) if is_coarse else ("ns", nanoseconds, 1)
    try:
        whole_days = pc.multiply_checked(days, _NANOSECONDS_PER_DAY // per_tick)
        return pc.add_checked(whole_days, ticks).cast(pa.duration(unit))
    except pa.ArrowInvalid:
        return None
