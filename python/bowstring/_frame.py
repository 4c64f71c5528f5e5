from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NoReturn, get_args

from bowstring import _native
from bowstring._errors import refusal, wrong_type
from bowstring._expr import Column, Columns, Expr, SortKeys, column, columns, flat, sort_keys
from bowstring._results import Results

How = Literal[
    "inner", "left", "right", "full", "semi", "anti", "cross", "natural",
    "natural_left", "natural_right", "natural_full", "natural_semi", "natural_anti",
]  # fmt: skip


class DataFrame(Results):
    """A query whose names are resolved. It runs each time that its rows are asked for.

    A frame is immutable, and may be shared between threads. Where a method takes a column, a str
    is a name, which may be dotted or quoted, and never an expression. A name that matches nothing,
    or several columns, is an error. Where it takes several, it also takes a list of them.
    """

    def _then(self, frame: _native.Frame) -> DataFrame:
        return DataFrame(frame, self._session)

    def __getitem__(self, name: str) -> Expr:
        """This frame's column of exactly that name, even after a join with one that has it too."""
        if not isinstance(name, str):
            raise wrong_type(name, "a column's name", "use select, filter or limit")
        return Expr(self._frame.handle(name))

    def __iter__(self) -> NoReturn:
        raise TypeError("a DataFrame is a query: iterate over its columns, or over to_reader()")

    def outer(self, name: Column) -> Expr:
        """A column of this frame, for the steps of a correlated subquery or a lateral join.

        `orders.filter(items.filter(col("order_id") == orders.outer("id")).exists())`
        """
        return Expr(self._frame.outer(column(name)))

    def exists(self) -> Expr:
        """As a subquery: whether this frame has any row."""
        return Expr(self._frame.exists())

    def scalar(self) -> Expr:
        """As a subquery: the value of its one column. NULL for no row, an error for several."""
        return Expr(self._frame.scalar())

    def alias(self, name: str, column_names: Iterable[str] = ()) -> DataFrame:
        """Qualifies every column, hiding any earlier qualifier, and renames the first columns."""
        return self._then(self._frame.alias(name, _names(column_names)))

    def select(self, /, *items: Columns, **named: Column) -> DataFrame:
        """These columns, `"*"` or `"t.*"`, or expressions. A keyword names its column."""
        return self._then(self._frame.select(columns(items, **named)))

    def filter(self, condition: Column) -> DataFrame:
        """The rows where the condition is true. For SQL text, use `sql_expr`."""
        return self._then(self._frame.filter(column(condition)))

    def with_column(self, name: str, value: Column) -> DataFrame:
        """Replaces the column that `name` refers to, or adds one if there is none."""
        return self._then(self._frame.with_column(name, column(value)))

    def rename(self, old: Column, new_name: str) -> DataFrame:
        """Gives one column a new name, which is taken verbatim."""
        return self._then(self._frame.rename(column(old), new_name))

    def drop(self, *items: Columns) -> DataFrame:
        """All columns but these."""
        return self._then(self._frame.drop(columns(items)))

    def unnest(self, *lists: Columns) -> DataFrame:
        """A row for each element, in place of each of these lists.

        They advance together, the shorter padded with NULL. A row with no element is dropped.
        """
        return self._then(self._frame.unnest(columns(lists)))

    def join(
        self, right: DataFrame, on: Expr | str | Iterable[str] | None = None, how: How = "inner"
    ) -> DataFrame:
        """Joins on a condition, or on key names, each pair of which is merged as by USING.

        A cross join takes no `on`, nor does a natural one, whose keys are all the shared names.
        """
        if how not in get_args(How):
            raise refusal(f"{how!r} is not a kind of join", f"use {', '.join(get_args(How))}")
        is_natural = how.startswith("natural")
        if (on is None) != (is_natural or how == "cross"):
            raise refusal(f"a join with how={how!r} {'needs' if on is None else 'takes no'} `on`")
        left, other = self._frame, _native_frame(right)
        if how == "cross":
            return self._then(left.cross_join(other))
        kind = _native.JoinType["inner" if how == "natural" else how.removeprefix("natural_")]
        if is_natural:
            return self._then(left.natural_join(other, kind))
        if isinstance(on, Expr):
            return self._then(left.join_on(other, on._expr, kind))
        return self._then(left.join_using(other, _names(on), kind))

    def group_by(self, /, *keys: Columns, **named: Column) -> GroupedFrame:
        """Groups the rows, for `agg`. A keyword names its key."""
        return GroupedFrame(self, self._frame.group_by(columns(keys, **named)))

    def rollup(self, *keys: Columns) -> GroupedFrame:
        """Groups by each leading part of the keys. A key that is not in a row's set is NULL."""
        return GroupedFrame(self, self._frame.rollup(columns(keys)))

    def cube(self, *keys: Columns) -> GroupedFrame:
        """Groups by each subset of the keys."""
        return GroupedFrame(self, self._frame.cube(columns(keys)))

    def grouping_sets(self, *sets: Columns) -> GroupedFrame:
        """Groups by each of these sets of keys: `grouping_sets(["a", "b"], ["a"], [])`."""
        return GroupedFrame(self, self._frame.grouping_sets([columns([keys]) for keys in sets]))

    def agg(self, /, *aggregates: Columns, **named: Column) -> DataFrame:
        """Aggregates all rows into one."""
        return self.group_by().agg(*aggregates, **named)

    def distinct(self) -> DataFrame:
        """Each row once."""
        return self._then(self._frame.distinct())

    def distinct_on(self, *keys: Columns, order_by: SortKeys = ()) -> DataFrame:
        """Of the rows with equal keys, the one that `order_by` puts first."""
        return self._then(self._frame.distinct_on(columns(keys), sort_keys([order_by])))

    def sort(self, *keys: SortKeys) -> DataFrame:
        """Sorts upwards, but by a key such as `col("total").desc()` downwards."""
        return self._then(self._frame.sort(sort_keys(keys)))

    def limit(self, count: int, offset: int = 0) -> DataFrame:
        """At most `count` rows, after skipping `offset`."""
        return self._then(self._frame.limit(count, offset))

    def union(self, other: DataFrame) -> DataFrame:
        """The distinct rows of both. Columns match by position, and take this frame's names."""
        return self._then(self._frame.union(_native_frame(other)))

    def union_all(self, other: DataFrame) -> DataFrame:
        """All rows of both."""
        return self._then(self._frame.union_all(_native_frame(other)))

    def union_by_name(self, other: DataFrame) -> DataFrame:
        """`union`, matching columns by name. One that a side lacks is NULL in its rows."""
        return self._then(self._frame.union_by_name(_native_frame(other)))

    def union_all_by_name(self, other: DataFrame) -> DataFrame:
        """`union_all`, matching columns by name."""
        return self._then(self._frame.union_all_by_name(_native_frame(other)))

    def intersect(self, other: DataFrame) -> DataFrame:
        """The distinct rows that both have."""
        return self._then(self._frame.intersect(_native_frame(other)))

    def intersect_all(self, other: DataFrame) -> DataFrame:
        """Each row as often as both have it."""
        return self._then(self._frame.intersect_all(_native_frame(other)))

    def except_(self, other: DataFrame) -> DataFrame:
        """The distinct rows that the other lacks."""
        return self._then(self._frame.except_(_native_frame(other)))

    def except_all(self, other: DataFrame) -> DataFrame:
        """Each row as many times as this frame has it more often than the other."""
        return self._then(self._frame.except_all(_native_frame(other)))

    def describe(self) -> DataFrame:
        """A row for each column: its name, type, count, null_count, min, max, mean and stddev."""
        return self._then(self._frame.describe())

    def cache(self) -> DataFrame:
        """Runs the query now, and keeps its rows in memory. Qualifiers and handles still hold."""
        return self._then(self._frame.cache())


class GroupedFrame:
    """A frame and the keys to group it by."""

    def __init__(self, source: DataFrame, grouped: _native.Grouped) -> None:
        self._source = source
        self._grouped = grouped

    def agg(self, /, *aggregates: Columns, **named: Column) -> DataFrame:
        """A row for each group: the keys, then the aggregates. A keyword names its column."""
        return self._source._then(self._grouped.aggregate(columns(aggregates, **named)))


def _native_frame(frame: object) -> _native.Frame:
    if isinstance(frame, DataFrame):
        return frame._frame
    raise wrong_type(frame, "a bowstring DataFrame", "make one with SessionContext.from_arrow")


def _names(given: object) -> list[str]:
    names = []
    for name in flat([given]):
        if not isinstance(name, str):
            raise wrong_type(name, "a column's name", "conditions are combined with &")
        names.append(name)
    return names
