"""The arguments of a DataFrame's joins, as the native module takes them."""

from __future__ import annotations

from typing import Literal, NamedTuple

from bowstring import _native
from bowstring._errors import refusal, wrong_type
from bowstring._expr import Expr, columns, flat
from bowstring._options import check_choice

How = Literal[
    "inner", "left", "right", "full", "semi", "anti", "cross", "natural",
    "natural_left", "natural_right", "natural_full", "natural_semi", "natural_anti",
]  # fmt: skip
AsOfHow = Literal["left", "inner"]
Strategy = Literal["backward", "forward"]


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


def join(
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


def names(given: object) -> list[str]:
    found = []
    for name in flat([given]):
        if not isinstance(name, str):
            raise wrong_type(name, "a column's name", "conditions are combined with &")
        found.append(name)
    return found
