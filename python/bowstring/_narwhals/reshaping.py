"""The methods of `LazyFrame` that join frames or change their shape."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

from narwhals.exceptions import InvalidOperationError

from bowstring import DataFrame, Expr, call, col, lit, when
from bowstring._narwhals import dtypes, operators

if TYPE_CHECKING:
    from narwhals.typing import AsofJoinStrategy, JoinStrategy

    from bowstring._narwhals.frame import LazyFrame


def _numbered(frame: LazyFrame, side: str, keys: Sequence[str]) -> DataFrame:
    """A side of a join, under names that cannot clash: its columns, then copies of its keys."""
    columns = (x.alias(f"{side}{i}") for i, x in enumerate(frame._iter_columns()))
    copies = (x.alias(f"{side}_key{i}") for i, x in enumerate(frame._find(keys)))
    return frame.native.select(columns, copies)


def _named(
    joined: DataFrame, left: LazyFrame, right: LazyFrame, dropped: Sequence[str], suffix: str
) -> LazyFrame:
    """Gives the columns of two numbered sides their names back."""
    own = (col(f"left{i}").alias(name) for i, name in enumerate(left.columns))
    added = (
        col(f"right{i}").alias(name + suffix if name in left._columns else name)
        for i, name in enumerate(right.columns)
        if name not in dropped
    )
    return left._with_native(joined.select(own, added))


def join(
    self: LazyFrame,
    other: LazyFrame,
    *,
    how: JoinStrategy,
    left_on: Sequence[str] | None,
    right_on: Sequence[str] | None,
    suffix: str,
) -> LazyFrame:
    left_on, right_on = left_on or (), right_on or ()
    equal = [col(f"left_key{i}") == col(f"right_key{i}") for i in range(len(left_on))]
    joined = _numbered(self, "left", left_on).join(
        _numbered(other, "right", right_on), reduce(operator.and_, equal) if equal else None, how
    )
    dropped = {"full": (), "semi": other.columns, "anti": other.columns}.get(how, right_on)
    return _named(joined, self, other, dropped, suffix)


def join_asof(
    self: LazyFrame,
    other: LazyFrame,
    *,
    left_on: str,
    right_on: str,
    by_left: Sequence[str] | None,
    by_right: Sequence[str] | None,
    strategy: AsofJoinStrategy,
    suffix: str,
) -> LazyFrame:
    if strategy == "nearest":
        raise NotImplementedError("bowstring joins backward or forward, not to the nearest row")
    by_left, by_right = by_left or (), by_right or ()
    joined = _numbered(self, "left", [left_on, *by_left]).join_asof(
        _numbered(other, "right", [right_on, *by_right]),
        left_on="left_key0",
        right_on="right_key0",
        by_left=[f"left_key{i + 1}" for i in range(len(by_left))],
        by_right=[f"right_key{i + 1}" for i in range(len(by_right))],
        strategy=strategy,
        how="left",
    )
    dropped = [*by_right, right_on] if left_on == right_on else by_right
    return _named(joined, self, other, dropped, suffix)


def explode(self: LazyFrame, columns: Sequence[str]) -> LazyFrame:
    lists, schema = self._find(columns), self.schema
    for name in columns:
        if not isinstance(schema[name], self._version.dtypes.List | self._version.dtypes.Array):
            raise InvalidOperationError(
                f"`explode` operation not supported for dtype `{schema[name]}`, expected List type"
            )
    first, *others = [each.list.len().fill_null(0) for each in lists]
    uneven = reduce(operator.or_, (first != length for length in others), lit(False))
    failure = call("error", lit("exploded columns must have matching element counts"))

    def elements(each: Expr) -> Expr:
        # A row whose list is empty or NULL stays, with a NULL.
        return call("unnest", when(uneven, failure).when(first > 0, each).otherwise([None]))

    exploded = dict(zip(columns, map(elements, lists), strict=True))
    return self._selected((self._columns | exploded).items())


def unpivot(
    self: LazyFrame,
    on: Sequence[str] | None,
    index: Sequence[str] | None,
    variable_name: str,
    value_name: str,
) -> LazyFrame:
    index = index or ()
    if on is None:
        on = [name for name in self.columns if name not in index]
    typed = self._typed(self._find(on))
    values = [x.value for x in typed]
    if len({x.type for x in typed}) > 1:
        has_text = any(dtypes.is_text(x.type) for x in typed)
        values = list(map(dtypes.as_text if has_text else operators.number, typed))
    return self._selected(
        [
            *zip(index, self._find(index), strict=True),
            (variable_name, call("unnest", lit(list(on)).cast("VARCHAR[]"))),
            (value_name, call("unnest", values)),
        ]
    )
