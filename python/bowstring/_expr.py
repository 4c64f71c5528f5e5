from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import NoReturn

from bowstring import _native
from bowstring._errors import refusal, wrong_type
from bowstring._lazy import pa
from bowstring._methods import Methods
from bowstring._results import Results
from bowstring._values import Type, checked_type, is_null, one_value


class Expr(Methods):
    """An expression whose names are not resolved yet. Make one with `col`, `lit` or `frame[name]`.

    Any other value beside an operator or given to a method is a literal, a str too. `&`, `|` and
    `~` are AND, OR and NOT. `/`, `//` and `%` divide as they do in Python.
    """

    __slots__ = ("_expr",)
    # Has numpy leave `numpy.int64(1) + expr` to the methods below.
    __array_ufunc__ = None

    def __init__(self, expr: _native.Expr) -> None:
        self._expr = expr

    def _plain(self) -> Expr:
        return Expr(self._expr)

    def _call(self, function: str, *operands: object) -> Expr:
        return _apply(function, self, *operands)

    def alias(self, name: str) -> Expr:
        """Names the column that this gives. The name is taken verbatim."""
        return Expr(self._expr.alias(name))

    def cast(self, to: Type) -> Expr:
        """Converts to a pyarrow type, or one that SQL names, such as "DECIMAL(9, 2)"."""
        if isinstance(to, str):
            return Expr(self._expr.cast_to(to))
        return Expr(self._expr.cast(checked_type(to)))

    def try_cast(self, to: Type) -> Expr:
        """The same as `cast`, but NULL for a value that does not convert."""
        if isinstance(to, str):
            return Expr(self._expr.try_cast_to(to))
        return Expr(self._expr.try_cast(checked_type(to)))

    def field(self, name: str) -> Expr:
        """A field of a struct."""
        return Expr(self._expr.field(name))

    def is_null(self) -> Expr:
        """Whether the value is NULL."""
        return Expr(self._expr.is_null())

    def is_not_null(self) -> Expr:
        """Whether the value is not NULL."""
        return ~self.is_null()

    def is_not_distinct_from(self, other: object) -> Expr:
        """The same as `==`, but NULL equals NULL and the result is never NULL."""
        return Expr(self._expr.is_not_distinct_from(operand(other)))

    def isin(self, values: Iterable[object] | Results) -> Expr:
        """Whether the value is among these, or among the rows of a frame of one column."""
        if isinstance(values, Results):
            return Expr(self._expr.in_subquery(values._frame))
        if isinstance(values, str | bytes | Expr) or not isinstance(values, Iterable):
            raise wrong_type(values, "a collection of values or a DataFrame")
        return Expr(self._expr.isin([_compared(value) for value in values]))

    def is_in(self, values: Iterable[object] | Results) -> Expr:
        """`isin`, but a None among the values matches nothing, and a NULL always gives NULL."""
        if isinstance(values, str | bytes | Expr | Results) or not isinstance(values, Iterable):
            return self.isin(values)
        known = [value for value in values if not is_null(value)]
        return self.isin(known) if known else self.is_null() & lit(None)

    def between(self, low: object, high: object) -> Expr:
        """Whether the value is from `low` to `high`, both included."""
        return Expr(self._expr.between(_compared(low), _compared(high)))

    def like(self, pattern: str | Expr) -> Expr:
        """Whether the text fits a pattern, in which `%` is any text and `_` one character."""
        return Expr(self._expr.like(_compared(pattern)))

    def ilike(self, pattern: str | Expr) -> Expr:
        """The same as `like`, in any case."""
        return Expr(self._expr.ilike(_compared(pattern)))

    def distinct(self) -> Expr:
        """This aggregate, over distinct values."""
        return Expr(self._expr.distinct())

    def filter(self, condition: Column) -> Expr:
        """This aggregate, over the rows where the condition is true."""
        return Expr(self._expr.filter(column(condition)))

    def order_by(self, *keys: SortKeys) -> Expr:
        """This aggregate, over sorted rows."""
        return Expr(self._expr.order_by(sort_keys(keys)))

    def over(
        self, *keys: Columns | Window, order_by: SortKeys = (), window: Window | None = None
    ) -> Expr:
        """Each aggregate or window function in this expression, over the rows with equal keys.

        Without keys, over all rows. An aggregate sees all of them, even with `order_by`. For a
        running or a moving one, pass a `Window` in place of the keys.
        """
        order = sort_keys([order_by])
        given = [key for key in (*keys, window) if key is not None]
        if any(isinstance(key, Window) for key in given):
            if order or len(given) > 1 or not isinstance(given[0], Window):
                raise refusal("a Window takes the place of all keys, and of order_by")
            return Expr(self._expr.over(given[0]._window))
        whole = _native.Window(columns(given), order)
        if order:
            whole.set_frame(_native.FrameUnit.rows, None, None)
        return Expr(self._expr.over(whole))

    def ignore_nulls(self) -> Expr:
        """This call of lag, lead, first_value, last_value or nth_value, passing over NULLs."""
        return Expr(self._expr.ignore_nulls())

    def asc(self) -> SortKey:
        """Sorts upwards, with NULLs last unless `default_null_order` says otherwise."""
        return SortKey(self._expr.asc())

    def desc(self) -> SortKey:
        """Sorts downwards, with NULLs first unless `default_null_order` says otherwise."""
        return SortKey(self._expr.desc())

    def __eq__(self, other: object) -> Expr:  # type: ignore[override]
        return Expr(self._expr.eq(_compared(other)))

    def __ne__(self, other: object) -> Expr:  # type: ignore[override]
        return Expr(self._expr.ne(_compared(other)))

    def __lt__(self, other: object) -> Expr:
        return Expr(self._expr.lt(_compared(other)))

    def __le__(self, other: object) -> Expr:
        return Expr(self._expr.le(_compared(other)))

    def __gt__(self, other: object) -> Expr:
        return Expr(self._expr.gt(_compared(other)))

    def __ge__(self, other: object) -> Expr:
        return Expr(self._expr.ge(_compared(other)))

    def __and__(self, other: Expr | bool) -> Expr:
        return Expr(self._expr.and_(operand(other)))

    def __rand__(self, other: bool) -> Expr:
        return lit(other) & self

    def __or__(self, other: Expr | bool) -> Expr:
        return Expr(self._expr.or_(operand(other)))

    def __ror__(self, other: bool) -> Expr:
        return lit(other) | self

    def __invert__(self) -> Expr:
        return Expr(self._expr.not_())

    def __neg__(self) -> Expr:
        return _apply("-", self)

    def __abs__(self) -> Expr:
        return _apply("abs", self)

    def __add__(self, other: object) -> Expr:
        return _apply("+", self, other)

    def __radd__(self, other: object) -> Expr:
        return lit(other) + self

    def __sub__(self, other: object) -> Expr:
        return _apply("-", self, other)

    def __rsub__(self, other: object) -> Expr:
        return lit(other) - self

    def __mul__(self, other: object) -> Expr:
        return _apply("*", self, other)

    def __rmul__(self, other: object) -> Expr:
        return lit(other) * self

    def __truediv__(self, other: object) -> Expr:
        return _apply("fdiv", self, other)

    def __rtruediv__(self, other: object) -> Expr:
        return lit(other) / self

    def __floordiv__(self, other: object) -> Expr:
        return _apply("floor_div", self, other)

    def __rfloordiv__(self, other: object) -> Expr:
        return lit(other) // self

    def __mod__(self, other: object) -> Expr:
        return _apply("floor_mod", self, other)

    def __rmod__(self, other: object) -> Expr:
        return lit(other) % self

    def __pow__(self, other: object) -> Expr:
        return _apply("power", self, other)

    def __rpow__(self, other: object) -> Expr:
        return lit(other) ** self

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "an Expr is neither true nor false until a query runs: for `and`, `or` and `not` write "
            "&, | and ~, with each comparison in parentheses; for `a < x < b` write "
            "(a < x) & (x < b); and for `x in values` write x.isin(values)"
        )

    def __iter__(self) -> NoReturn:
        raise TypeError("an Expr has no values to iterate over: select it, and run the frame")

    def __contains__(self, value: object) -> NoReturn:
        raise TypeError("`in` cannot make an Expr: write x.isin(values) or functions.contains")

    def __str__(self) -> str:
        return self._expr.text()

    def __repr__(self) -> str:
        return f"<bowstring.Expr {self}>"


class SortKey:
    """What to sort by, from `Expr.asc` or `Expr.desc`."""

    __slots__ = ("_key",)

    def __init__(self, key: _native.SortKey) -> None:
        self._key = key

    def nulls_first(self) -> SortKey:
        """The same order, with NULLs before all values."""
        return SortKey(self._key.nulls_first())

    def nulls_last(self) -> SortKey:
        """The same order, with NULLs after all values."""
        return SortKey(self._key.nulls_last())


Column = str | Expr
Columns = Column | Iterable[Column]
SortKeys = Column | SortKey | Iterable[Column | SortKey]
Offset = int | float | Decimal | dt.timedelta | Expr | None


class Window:
    """The rows that a window function sees, for `Expr.over`.

    One of `rows`, `range` and `groups` gives the frame's start and end as offsets from the current
    row: negative before it, and None for no bound. `rows=(-2, 0)` is this row and the two before.
    Without any, the frame ends at the current row's last peer.
    """

    def __init__(
        self,
        partition_by: Columns = (),
        order_by: SortKeys = (),
        *,
        rows: tuple[int | None, int | None] | None = None,
        range: tuple[Offset, Offset] | None = None,
        groups: tuple[int | None, int | None] | None = None,
    ) -> None:
        self._window = _native.Window(columns([partition_by]), sort_keys([order_by]))
        given = {"rows": rows, "range": range, "groups": groups}
        match [(unit, frame) for unit, frame in given.items() if frame is not None]:
            case [(unit, (start, end))]:
                self._window.set_frame(_native.FrameUnit[unit], _offset(start), _offset(end))
            case [_, *_]:
                raise refusal("a window takes one of rows, range and groups, as a start and an end")


def lit(value: object) -> Expr:
    """A constant, typed as in SQL: 1 is an INTEGER, 1.5 a DOUBLE and Decimal("1.5") a DECIMAL.

    A list is a list and a dict a struct. Scalars of numpy and pyarrow keep their types.
    """
    return Expr(operand(value))


def operand(value: object) -> _native.Expr:
    """An expression as it is, and anything else as a literal."""
    match value:
        case Expr():
            return value._expr
        case list() | tuple() if not isinstance(value, pa.MonthDayNano):
            return _native.call("list_value", [operand(item) for item in value])
        case Mapping() if all(isinstance(name, str) for name in value):
            return _native.struct([(name, operand(item)) for name, item in value.items()])
        case None:
            return _native.null()
        case Results():
            raise wrong_type(value, "a value or an Expr", "as a subquery, write frame.scalar()")
    array = one_value(value)
    if isinstance(value, dt.date | dt.time | dt.timedelta) and not is_null(value):
        # As SQL reads DATE '2020-01-01', so that labels agree and the session's zone applies.
        return _native.literal(_native.format_values(array)).cast(array.type)
    return _native.literal(array)


def column(item: object) -> _native.Expr:
    """An expression as it is, and a str as a name."""
    if isinstance(item, Expr):
        return item._expr
    if isinstance(item, str):
        return _native.item(item)
    raise wrong_type(item, "a column's name or an Expr", "for a constant, write lit(value)")


def argument(value: object) -> _native.Expr:
    """A str as a name, and anything else as an operand."""
    return column(value) if isinstance(value, str) else operand(value)


def columns(items: Iterable[object], /, **named: object) -> list[_native.Expr]:
    aliased = [column(item).alias(name) for name, item in named.items()]
    return [column(item) for item in flat(items)] + aliased


def sort_keys(keys: Iterable[object]) -> list[_native.SortKey]:
    return [
        key._key if isinstance(key, SortKey) else _native.SortKey(column(key)) for key in flat(keys)
    ]


def flat(items: Iterable[object]) -> list[object]:
    """The items, with each collection among them spread out."""
    spread: list[object] = []
    for item in items:
        if isinstance(item, Iterable) and not isinstance(item, str | Expr | Mapping | Results):
            spread += item
        else:
            spread.append(item)
    return spread


def _compared(value: object) -> _native.Expr:
    if is_null(value):
        raise refusal(
            "a comparison with None is never true",
            "write is_null(), is_not_null() or is_not_distinct_from(value)",
        )
    return operand(value)


def _apply(function: str, *operands: object) -> Expr:
    return Expr(_native.call(function, [operand(value) for value in operands]))


def _offset(offset: Offset) -> _native.Expr | None:
    if offset is None:
        return None
    return offset._expr if isinstance(offset, Expr) else _native.literal(one_value(offset))
