"""`str`, `dt`, `list` and `struct`. Most of their methods are those of `Expr`'s namespaces."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import pyarrow as pa
from narwhals.exceptions import ColumnNotFoundError

from bowstring import Expr, call, when
from bowstring._narwhals import aggregates
from bowstring._narwhals.dtypes import Typed, as_timestamp, decoded, literal

if TYPE_CHECKING:
    from bowstring._narwhals.expr import LazyExpr


class _Accessor:
    _accessor: ClassVar[str]
    # The methods that mean the same in Narwhals as in the namespace of `Expr`.
    _same: ClassVar[str] = ""

    def __init__(self, compliant: LazyExpr, /) -> None:
        self.compliant = compliant

    def __init_subclass__(cls) -> None:
        for name in cls._same.split():
            setattr(cls, name, _delegate(name))

    def _apply(self, name: str, *operands: LazyExpr, **options: object) -> LazyExpr:
        def translate(value: Expr, **given: Expr) -> Any:
            return getattr(getattr(value, self._accessor), name)(*given.values(), **options)

        named = {f"operand{i}": operand for i, operand in enumerate(operands)}
        return self.compliant._with_elementwise(translate, expression_args=named)


def _delegate(name: str) -> Callable[..., LazyExpr]:
    return lambda self, *operands, **options: self._apply(name, *operands, **options)


class Strings(_Accessor):
    _accessor = "str"
    _same = """
        contains ends_with len_chars pad_end pad_start slice split starts_with strip_chars
        strip_chars_end strip_chars_start to_date to_datetime to_lowercase to_time to_titlecase
        to_uppercase
    """

    def zfill(self, width: int) -> LazyExpr:
        # Narwhals counts characters, where Polars itself counts bytes.
        return self.compliant._with_elementwise(
            lambda text: text.str._with_zeros(width - text.str.len_chars())
        )

    def replace(self, value: LazyExpr, pattern: str, *, literal: bool, n: int) -> LazyExpr:
        if n == 0:
            return self.compliant._with_elementwise(lambda text: text)
        if n > 1:
            raise NotImplementedError("bowstring replaces the first match or all, not the first n")
        return self._replace("replace" if n == 1 else "replace_all", value, pattern, literal)

    def replace_all(self, value: LazyExpr, pattern: str, *, literal: bool) -> LazyExpr:
        return self._replace("replace_all", value, pattern, literal)

    def _replace(self, name: str, value: LazyExpr, pattern: str, literal: bool) -> LazyExpr:
        def translate(text: Expr, new: Expr) -> Any:
            # Only in a str do `$1` and its kin stand for groups.
            given = value._constant if isinstance(value._constant, str) else new
            return getattr(text.str, name)(pattern, given, literal=literal)

        return self.compliant._with_elementwise(translate, expression_args={"new": value})


class Times(_Accessor):
    _accessor = "dt"
    _same = """
        convert_time_zone date day hour microsecond millisecond minute month nanosecond offset_by
        ordinal_day second timestamp total_microseconds total_milliseconds total_minutes
        total_nanoseconds total_seconds truncate weekday year
    """

    def to_string(self, format: str) -> LazyExpr:
        def translate(x: Typed) -> Expr:
            if pa.types.is_time(x.type):
                return call("make_timestamp_ns", x.value.dt.epoch("ns")).dt.to_string(format)
            return x.value.dt.to_string(format)

        return self.compliant._with_types(translate)

    def replace_time_zone(self, time_zone: str | None) -> LazyExpr:
        def translate(x: Typed) -> Expr:
            moved = x.value.dt.replace_time_zone(time_zone)
            if getattr(x.type, "unit", "us") in ("us", "ns"):
                return moved
            return as_timestamp(moved, x.type.unit, time_zone)

        return self.compliant._with_types(translate)


class Lists(_Accessor):
    _accessor = "list"
    _same = "get len mean median min sort"

    def contains(self, item: object) -> LazyExpr:
        return self._apply("contains", item=literal(item))

    def unique(self, *, maintain_order: bool) -> LazyExpr:
        return self._apply("unique")

    def sum(self) -> LazyExpr:
        def translate(x: Typed) -> Expr:
            total = aggregates.or_zero(x.value.list.sum(), _element_type(x))
            return when(x.value.is_not_null(), total)

        return self.compliant._with_types(translate)

    def max(self) -> LazyExpr:
        def translate(x: Typed) -> Expr:
            largest = x.value.list.max()
            if not pa.types.is_floating(_element_type(x)):
                return largest
            return x.value.list.filter(lambda e: e != math.nan).list.max().fill_null(largest)

        return self.compliant._with_types(translate)


def _element_type(x: Typed) -> pa.DataType:
    return decoded(getattr(x.type, "value_type", pa.null()))


class Structs(_Accessor):
    _accessor = "struct"

    def field(self, name: str) -> LazyExpr:
        def translate(x: Typed) -> Expr:
            # The engine would also take a name in another case.
            if pa.types.is_struct(x.type) and name not in x.type.names:
                raise ColumnNotFoundError(f"no field is named {name!r} among {x.type.names}")
            return x.value.field(name)

        return self.compliant._with_types(translate).alias(name)
