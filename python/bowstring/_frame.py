from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal, NoReturn, overload

from bowstring import _native
from bowstring._builders import call
from bowstring._combining import Combining, names
from bowstring._errors import Error, refusal, wrong_type
from bowstring._expr import (
    Column,
    Columns,
    Expr,
    SortKey,
    SortKeys,
    argument,
    column,
    columns,
    flat,
    operand,
    sort_keys,
)
from bowstring._options import check_choice, whole_number
from bowstring._progress import Progress
from bowstring._spellings import OwnSpellings
from bowstring._values import is_instance

NullsIn = Literal["any", "all"]


class DataFrame(Combining):
    """A query whose names are resolved. It runs each time that its rows are asked for.

    A frame is immutable, and may be shared between threads. Where a method takes a column, a str
    is a name, which may be dotted or quoted, and never an expression. A name that matches nothing,
    or several columns, is an error. Where it takes several, it also takes a list of them.
    """

    @overload
    def __getitem__(self, name: str) -> Expr: ...
    @overload
    def __getitem__(self, name: list[str]) -> DataFrame: ...
    def __getitem__(self, name: str | list[str]) -> Expr | DataFrame:
        """This frame's column of exactly that name, even after a join with one that has it too.

        For a list of names, a frame of those columns.
        """
        if isinstance(name, list):
            return self.select([self[each] for each in names(name)])
        if not isinstance(name, str):
            raise wrong_type(name, "a column's name or a list of them", "use filter or limit")
        return Expr(self._frame.handle(name))

    def __setitem__(self, name: str, value: object) -> NoReturn:
        raise TypeError("a DataFrame is immutable: write frame = frame.with_column(name, value)")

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
        return self._then(self._frame.alias(name, names(column_names)))

    def select(self, /, *items: Columns, **named: Column) -> DataFrame:
        """These columns, `"*"` or `"t.*"`, or expressions. A keyword names its column."""
        return self._then(self._frame.select(columns(items, **named)))

    def filter(self, condition: Column, *more: Column) -> DataFrame:
        """The rows where every condition is true. For SQL text, use `sql_expr`."""
        try:
            frame = self._then(self._frame.filter(column(condition)))
        except Error as error:
            if isinstance(condition, str):
                error.add_note(f"a str is a column's name; for SQL, write sql_expr({condition!r})")
            raise
        return frame.filter(*more) if more else frame

    def with_column(self, name: str, value: Column) -> DataFrame:
        """Replaces the column that `name` refers to, or adds one if there is none."""
        return self._then(self._frame.with_column(name, column(value)))

    def with_columns(self, /, *items: Columns | Mapping[str, object], **named: object) -> DataFrame:
        """Replaces or adds several columns, each named by its keyword, its key or its alias.

        All are computed from this frame's. An expression of a selector replaces its own columns.
        """
        values = []
        for item in [*flat(items), named]:
            if isinstance(item, Mapping):
                values += [_new_column(value).alias(str(name)) for name, value in item.items()]
            else:
                values.append(column(item))
        return self._then(self._frame.with_columns(values))

    def rename(self, old: Column | Mapping[str, str], new_name: str | None = None) -> DataFrame:
        """Gives a column a new name, or with a mapping several. New names are taken verbatim."""
        if isinstance(old, Mapping) and new_name is not None:
            raise refusal("rename takes a mapping, or else a column and its new name")
        pairs = old.items() if isinstance(old, Mapping) else [(old, new_name)]
        renames = []
        for each, name in pairs:
            if not isinstance(name, str):
                raise wrong_type(name, "a new name", 'write rename({"old": "new"})')
            renames.append((column(each), name))
        return self._then(self._frame.rename(renames))

    def fill_null(self, value: object, subset: Columns | None = None) -> DataFrame:
        """Replaces NULL in these columns, or else in all of the value's kind, such as numbers.

        A str is text. A mapping gives a value for each of its columns.
        """
        if isinstance(value, Mapping) and subset is None:
            fills = [(column(name), operand(own)) for name, own in value.items()]
            return self._then(self._frame.fill_null_each(fills))
        chosen = [] if subset is None else columns([subset])
        if subset is not None and not chosen:
            return self
        return self._then(self._frame.fill_null(operand(value), chosen))

    def drop_nulls(self, subset: Columns | None = None, *, how: NullsIn = "any") -> DataFrame:
        """Without the rows that have a NULL in any, or in all, of these columns or the frame's."""
        check_choice("how", how, NullsIn)
        chosen = [] if subset is None else columns([subset])
        if subset is not None and not chosen:
            return self
        return self._then(self._frame.drop_nulls(chosen, _native.NullsIn[how]))

    def drop(self, *items: Columns) -> DataFrame:
        """All columns but these."""
        return self._then(self._frame.drop(columns(items)))

    def unnest(self, *lists: Columns) -> DataFrame:
        """A row for each element, in place of each of these lists.

        They advance together, the shorter padded with NULL. A row with no element is dropped.
        """
        return self._then(self._frame.unnest(columns(lists)))

    def pivot(
        self,
        on: Columns,
        on_values: Iterable[object] | None = None,
        *,
        index: Columns = (),
        values: Columns = (),
        aggregate_function: str | None = None,
    ) -> DataFrame:
        """A row for each `index`, and a column for each value of `on`, as SQL's PIVOT gives.

        `values` are aggregates, or columns for `aggregate_function`; without any, rows are counted.
        Unless `on_values` lists the values of one `on`, the query runs now to find them.
        """
        cells = [Expr(each) for each in columns([values])]
        if aggregate_function is not None:
            cells = _aggregated(self, aggregate_function, cells)
        headings = [] if on_values is None else [[operand(each) for each in flat([on_values])]]
        with Progress(self._session):
            return self._then(
                self._frame.pivot(columns([on]), columns(cells), columns([index]), headings)
            )

    def unpivot(
        self,
        on: Columns = (),
        *,
        index: Columns = (),
        variable_name: str = "variable",
        value_name: str = "value",
        keep_nulls: bool = True,
    ) -> DataFrame:
        """A row for each of the `on` columns, with the `index` columns, its name and its value.

        Either of `on` and `index` defaults to the columns that the other leaves.
        """
        variable, value = names([variable_name, value_name])
        chosen = columns([on]), columns([index])
        return self._then(self._frame.unpivot(*chosen, variable, value, bool(keep_nulls)))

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

    def sort(self, *keys: SortKeys, descending: bool | Iterable[bool] | None = None) -> DataFrame:
        """Sorts upwards, but by a key such as `col("total").desc()` downwards.

        `descending` gives the direction of all plain keys, or of each.
        """
        given = flat(keys)
        if descending is not None:
            flags = [*descending] if isinstance(descending, Iterable) else [descending] * len(given)
            if len(flags) != len(given) or any(isinstance(key, SortKey) for key in given):
                raise refusal("`descending` takes a direction for each key that has none")
            plain = [Expr(column(key)) for key in given]
            given = [k.desc() if down else k.asc() for k, down in zip(plain, flags, strict=True)]
        return self._then(self._frame.sort(sort_keys(given)))

    def limit(self, count: int, offset: int = 0) -> DataFrame:
        """At most `count` rows, after skipping `offset`."""
        return self._then(self._frame.limit(whole_number(count), whole_number(offset)))

    def head(self, n: int = 5) -> DataFrame:
        """The first rows, as a frame."""
        return self.limit(n)

    def sample(
        self, n: int | None = None, *, fraction: float | None = None, seed: int | None = None
    ) -> DataFrame:
        """So many rows, or this fraction of them, drawn at random without replacement.

        With a seed, the same input gives the same rows. Without, each run draws anew.
        """
        seed = None if seed is None else whole_number(seed)
        if n is not None and fraction is None:
            count = whole_number(n, "for a share of the rows, write fraction=")
            return self._then(self._frame.sample(count, seed))
        if n is not None or fraction is None or not 0 <= fraction <= 1:
            raise refusal("a sample takes a number of rows, or else a fraction from 0 to 1")
        return self._then(self._frame.sample_fraction(float(fraction), seed))

    def describe(self, quantiles: Iterable[float] = ()) -> DataFrame:
        """A row for each column: its name, type, count, null_count, min, max, mean and stddev.

        Each of the `quantiles` adds a column of exact ones, such as p25 for 0.25.
        """
        return self._then(self._frame.describe([float(each) for each in quantiles]))

    def summary(self) -> DataFrame:
        """SQL's SUMMARIZE, which also estimates quartiles and the number of distinct values."""
        return self._then(self._frame.summary())

    def cache(self) -> DataFrame:
        """Runs the query now, and keeps its rows in memory. Qualifiers and handles still hold."""
        with Progress(self._session):
            return self._then(self._frame.cache())


class GroupedFrame(OwnSpellings):
    """A frame and the keys to group it by."""

    def __init__(self, source: DataFrame, grouped: _native.Grouped) -> None:
        self._source = source
        self._grouped = grouped

    def agg(self, /, *aggregates: Columns, **named: Column) -> DataFrame:
        """A row for each group: the keys, then the aggregates. A keyword names its column."""
        return self._source._then(self._grouped.aggregate(columns(aggregates, **named)))


def _new_column(value: object) -> _native.Expr:
    """pandas and Polars give each row one value of an array, where a literal would be all of it."""
    kinds = ("numpy", "ndarray"), ("pandas", "Series"), ("polars", "Series")
    arrow_kinds = ("pyarrow", "Array"), ("pyarrow", "ChunkedArray")
    if any(is_instance(value, *kind) for kind in (*kinds, *arrow_kinds)):
        hint = (
            "add the values to the frame's source; for the same list in each row, write lit(list)"
        )
        raise wrong_type(value, "an Expr or one value", hint)
    return argument(value)


def _aggregated(frame: DataFrame, function: str, values: list[Expr]) -> list[Expr]:
    if not values:
        return [call("count" if function == "len" else function)]
    # Polars' `len` counts rows, where SQL's would measure a string.
    cells = [value.len() if function == "len" else call(function, value) for value in values]
    if len(cells) == 1:
        return cells
    chosen = [frame.select(value).columns for value in values]
    # In an alias, \0 is the name of each of a selector's columns.
    aliases = [own[0] if len(own) == 1 else r"\0" for own in chosen]
    return [cell.alias(alias) for cell, alias in zip(cells, aliases, strict=True)]
