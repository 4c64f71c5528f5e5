"""The functions that start an expression."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextvars import ContextVar

from bowstring import _native
from bowstring._errors import refusal, wrong_type
from bowstring._expr import Column, Expr, argument, column, operand
from bowstring._lazy import inspect

_lambda_depth = ContextVar("lambda_depth", default=0)


def col(name: str, *parts: str) -> Expr:
    """A column by a dotted, possibly quoted name: `t1.id`, `t."a.b"`, `address.city`.

    Given several strings, it takes each verbatim as one part: `col("t", "a.b")`.
    """
    if not isinstance(name, str):
        raise wrong_type(name, "a column's name")
    return Expr(_native.column([name, *parts]) if parts else _native.item(name))


def star(qualifier: str = "", *, exclude: str | Iterable[str] = ()) -> Expr:
    """All columns, or all of one table or alias, without those that `exclude` names."""
    return Expr(_native.star(qualifier, [exclude] if isinstance(exclude, str) else [*exclude]))


def sql_expr(text: str) -> Expr:
    """An item of a select list, written in SQL. Its subqueries see the session's tables."""
    return Expr(_native.sql_expr(text))


def _lambda(function: Callable[..., object]) -> _native.Expr:
    """Names the parameters so that they hide no column, and no enclosing lambda's parameter."""
    depth = _lambda_depth.get() + 1
    names = [f"{name}#{depth}" for name in inspect.signature(function).parameters]
    outer = _lambda_depth.set(depth)
    try:
        body = function(*(Expr(_native.column([name])) for name in names))
    finally:
        _lambda_depth.reset(outer)
    return _native.lambda_(names, operand(body))


def call(function: str, /, *arguments: object) -> Expr:
    """A call of a built-in or registered function. A str argument is a column's name.

    A Python function is a lambda, as in `call("list_filter", "l", lambda x: x > 0)`. It is called
    once, with an expression for each parameter.
    """
    values = [_lambda(each) if inspect.isfunction(each) else argument(each) for each in arguments]
    if function.lower() == "count" and [value.text() for value in values] == ["*"]:
        values = []
    return Expr(_native.call(function, values))


def struct(**fields: object) -> Expr:
    """A struct of these fields. A str is a column's name."""
    return Expr(_native.struct([(name, argument(value)) for name, value in fields.items()]))


class When(Expr):
    """A CASE expression that can take further branches. As it is, it gives NULL if none fits."""

    __slots__ = ("_branches",)

    def __init__(self, branches: list[tuple[_native.Expr, _native.Expr]]) -> None:
        super().__init__(_native.case(branches, _native.null()))
        self._branches = branches

    def when(self, condition: Column, result: object) -> When:
        """Adds a branch, which is tried after the others."""
        return When([*self._branches, (column(condition), operand(result))])

    def otherwise(self, result: object) -> Expr:
        """Gives the result for rows that no branch fits."""
        return Expr(_native.case(self._branches, operand(result)))


def when(condition: Column, result: object) -> When:
    """Starts a CASE: `when(col("n") < 0, "minus").otherwise("plus")`. A str result is text."""
    return When([(column(condition), operand(result))])


def case(*branches: tuple[Column, object], otherwise: object = None) -> Expr:
    """The result beside the first condition that is true. A str result is text."""
    if not all(isinstance(branch, tuple) and len(branch) == 2 for branch in branches):
        raise refusal("each branch of a case is a pair of a condition and a result")
    return When([(column(test), operand(result)) for test, result in branches]).otherwise(otherwise)
