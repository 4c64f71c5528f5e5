"""The steps that make one frame of two: joins and set operations."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable
from typing import Literal, NamedTuple, Self

from bowstring import _native
from bowstring._errors import refusal, wrong_type
from bowstring._expr import Column, Columns, Expr, column, columns, flat, operand
from bowstring._lazy import pa
from bowstring._options import check_choice
from bowstring._results import Results

How = Literal[
    "inner", "left", "right", "full", "semi", "anti", "cross", "natural",
    "natural_left", "natural_right", "natural_full", "natural_semi", "natural_anti",
]  # fmt: skip
AsOfHow = Literal["left", "inner"]
Strategy = Literal["backward", "forward"]

# As many as 64 bits of nanoseconds hold.
_MOST_DAYS = 106_751


class AsOf(NamedTuple):
    on: str
    left_on: _native.Expr | None
    right_on: _native.Expr | None
    by: list[str]
    by_left: list[_native.Expr]
    by_right: list[_native.Expr]
    direction: _native.Direction
    allow_exact_matches: bool
    tolerance: _native.Expr | None
    kind: _native.JoinType


class Combining(Results):
    """The methods of `DataFrame` that take a second frame."""

    def _then(self, frame: _native.Frame) -> Self:
        return type(self)(frame, self._session)

    def join(
        self,
        right: Combining,
        on: Expr | str | Iterable[str] | None = None,
        how: How = "inner",
        *,
        left_on: Columns | None = None,
        right_on: Columns | None = None,
    ) -> Self:
        """Joins on a condition, or on key names, each pair of which is merged as by USING.

        `left_on` and `right_on` name the keys among each side's own columns, and both stay. A cross
        join takes no keys, nor does a natural one, whose keys are all the shared names.
        """
        return self._then(_join(self._frame, _native_frame(right), how, on, left_on, right_on))

    def join_asof(
        self,
        right: Combining,
        on: str | None = None,
        *,
        left_on: Column | None = None,
        right_on: Column | None = None,
        by: str | Iterable[str] = (),
        by_left: Columns = (),
        by_right: Columns = (),
        strategy: Strategy = "backward",
        allow_exact_matches: bool = True,
        tolerance: object = None,
        how: AsOfHow = "left",
    ) -> Self:
        """Joins each row with the last right row at or before its time, or else the first after.

        The `by` keys must be equal, and the times no further apart than `tolerance`. Neither side
        needs sorting. `on` and `by` are merged as by USING.
        """
        check_choice("strategy", strategy, Strategy)
        check_choice("how", how, AsOfHow)
        if not isinstance(on, str | None):
            raise wrong_type(on, "one column's name", "give further keys as `by`")
        options = AsOf(
            on or "",
            None if left_on is None else column(left_on),
            None if right_on is None else column(right_on),
            names(by),
            columns([by_left]),
            columns([by_right]),
            _native.Direction[strategy],
            bool(allow_exact_matches),
            None if tolerance is None else _tolerance(tolerance),
            _native.JoinType[how],
        )
        return self._then(self._frame.join_asof(_native_frame(right), options))

    def union(self, other: Combining) -> Self:
        """The distinct rows of both. Columns match by position, and take this frame's names."""
        return self._then(self._frame.union(_native_frame(other)))

    def union_all(self, other: Combining) -> Self:
        """All rows of both."""
        return self._then(self._frame.union_all(_native_frame(other)))

    def union_by_name(self, other: Combining) -> Self:
        """`union`, matching columns by name. One that a side lacks is NULL in its rows."""
        return self._then(self._frame.union_by_name(_native_frame(other)))

    def union_all_by_name(self, other: Combining) -> Self:
        """`union_all`, matching columns by name."""
        return self._then(self._frame.union_all_by_name(_native_frame(other)))

    def intersect(self, other: Combining) -> Self:
        """The distinct rows that both have."""
        return self._then(self._frame.intersect(_native_frame(other)))

    def intersect_all(self, other: Combining) -> Self:
        """Each row as often as both have it."""
        return self._then(self._frame.intersect_all(_native_frame(other)))

    def except_(self, other: Combining) -> Self:
        """The distinct rows that the other lacks."""
        return self._then(self._frame.except_(_native_frame(other)))

    def except_all(self, other: Combining) -> Self:
        """Each row as many times as this frame has it more often than the other."""
        return self._then(self._frame.except_all(_native_frame(other)))


def _native_frame(frame: object) -> _native.Frame:
    if isinstance(frame, Combining):
        return frame._frame
    raise wrong_type(frame, "a bowstring DataFrame", "make one with SessionContext.from_arrow")


def _join(
    left: _native.Frame,
    right: _native.Frame,
    how: How,
    on: object,
    left_on: object,
    right_on: object,
) -> _native.Frame:
    check_choice("how", how, How)
    has_pairs = left_on is not None or right_on is not None
    if has_pairs and (on is not None or left_on is None or right_on is None):
        raise refusal("a join takes `on`, or else both `left_on` and `right_on`")
    is_natural, has_keys = how.startswith("natural"), has_pairs or on is not None
    if has_keys == (is_natural or how == "cross"):
        raise refusal(f"a join with how={how!r} {'takes no' if has_keys else 'needs'} `on`")
    if how == "cross":
        return left.cross_join(right)
    kind = _native.JoinType["inner" if how == "natural" else how.removeprefix("natural_")]
    if is_natural:
        return left.natural_join(right, kind)
    if has_pairs:
        return left.join_keys(right, columns([left_on]), columns([right_on]), kind)
    if isinstance(on, Expr):
        return left.join_on(right, on._expr, kind)
    return left.join_using(right, names(on), kind)


def _tolerance(given: object) -> _native.Expr:
    """A timedelta's day is 24 hours, where an INTERVAL's follows the session's zone."""
    if isinstance(given, dt.timedelta) and abs(given.days) < _MOST_DAYS:
        whole = given // dt.timedelta(microseconds=1) * 1000
        return operand(pa.MonthDayNano([0, 0, whole + getattr(given, "nanoseconds", 0)]))
    return operand(given)


def names(given: object) -> list[str]:
    found = []
    for name in flat([given]):
        if not isinstance(name, str):
            raise wrong_type(name, "a column's name", "conditions are combined with &")
        found.append(name)
    return found
