"""Columns chosen by type or by name.

An expression that holds a selector is repeated for each of its columns, in the frame's order, and
each result has its column's name. Using a selector that chooses no column is an error.

    from bowstring import selectors as S

    sales.group_by("day").agg((S.numeric() - S.ends_with("_id")).sum())
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from bowstring import _native
from bowstring._errors import refusal, wrong_type
from bowstring._expr import Expr, flat
from bowstring._values import Type, checked_type

__all__ = [
    "Selector",
    "all",
    "boolean",
    "by_name",
    "by_type",
    "contains",
    "decimal",
    "ends_with",
    "floating",
    "integer",
    "matches",
    "nested",
    "numeric",
    "starts_with",
    "string",
    "temporal",
]


class Selector(Expr):
    """Some of a frame's columns. The operators `|`, `&`, `-` and `~` work on sets of columns."""

    __slots__ = ()
    _expr: _native.Selector

    def exclude(self, *names: str | Iterable[str]) -> Selector:
        """These columns without the named ones."""
        return Selector(self._expr.difference(by_name(*names)._expr))

    def as_expr(self) -> Expr:
        """The same columns, with `|`, `&`, `-` and `~` working on their values."""
        return Expr(self._expr)

    def __or__(self, other: Expr | bool) -> Selector:
        return Selector(self._expr.union(_other(other)))

    def __and__(self, other: Expr | bool) -> Selector:
        return Selector(self._expr.intersection(_other(other)))

    def __sub__(self, other: object) -> Selector:
        return Selector(self._expr.difference(_other(other)))

    def __invert__(self) -> Selector:
        return Selector(self._expr.complement())


def _other(value: object) -> _native.Selector:
    if isinstance(value, Selector):
        return value._expr
    hint = "to leave out a column, write exclude(name); to compute with the values, as_expr()"
    raise wrong_type(value, "a selector", hint)


def _texts(given: Iterable[object]) -> list[str]:
    texts = []
    for text in flat(given):
        if not isinstance(text, str):
            raise wrong_type(text, "a str")
        texts.append(text)
    return texts


def _any_of[T](make: Callable[[T], _native.Selector], given: list[T]) -> Selector:
    if not given:
        raise refusal("the selector needs something to look for")
    if len(given) == 1:
        return Selector(make(given[0]))
    # In halves, as a chain would soon be nested too deeply.
    half = len(given) // 2
    return _any_of(make, given[:half]) | _any_of(make, given[half:])


def all() -> Selector:
    """Every column."""
    return Selector(_native.Selector.all())


def numeric() -> Selector:
    """Integers, floating-point numbers and decimals."""
    return Selector(_native.Selector.numeric())


def integer() -> Selector:
    """Integers of any size."""
    return Selector(_native.Selector.integer())


def floating() -> Selector:
    """REAL and DOUBLE."""
    return Selector(_native.Selector.floating())


def decimal() -> Selector:
    """Decimals of any precision."""
    return Selector(_native.Selector.decimal())


def string() -> Selector:
    """VARCHAR and ENUM."""
    return Selector(_native.Selector.string())


def boolean() -> Selector:
    """BOOLEAN."""
    return Selector(_native.Selector.boolean())


def temporal() -> Selector:
    """Dates, times, timestamps, intervals and durations."""
    return Selector(_native.Selector.temporal())


def nested() -> Selector:
    """Lists, structs and maps."""
    return Selector(_native.Selector.nested())


def by_type(*types: Type) -> Selector:
    """The columns of exactly these types, each a pyarrow type or the name of a SQL type."""

    def make(given: Type) -> _native.Selector:
        if isinstance(given, str):
            return _native.Selector.of_sql_type(given)
        return _native.Selector.of_type(checked_type(given))

    return _any_of(make, [*types])


def by_name(*names: str | Iterable[str]) -> Selector:
    """These columns. Each name may be dotted or quoted, and must match one column."""
    return Selector(_native.Selector.named(_texts(names)))


def starts_with(*prefixes: str) -> Selector:
    """The columns whose names start with one of these, in any case."""
    return _any_of(_native.Selector.starts_with, _texts(prefixes))


def ends_with(*suffixes: str) -> Selector:
    """The columns whose names end with one of these, in any case."""
    return _any_of(_native.Selector.ends_with, _texts(suffixes))


def contains(*parts: str) -> Selector:
    """The columns whose names contain one of these, in any case."""
    return _any_of(_native.Selector.contains, _texts(parts))


def matches(pattern: str) -> Selector:
    """The columns in whose names a regular expression is found, as by `regexp_matches`."""
    return _any_of(_native.Selector.matches, _texts([pattern]))
