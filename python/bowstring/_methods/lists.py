from __future__ import annotations

from collections.abc import Callable

from bowstring._builders import call, struct, when
from bowstring._expr import Expr, lit
from bowstring._methods.base import Namespace, position, size
from bowstring._values import is_null


class ListMethods(Namespace):
    """`Expr.list`. Positions count from 0, or from the end if negative, and a str is text."""

    __slots__ = ()

    def len(self) -> Expr:
        """The number of elements, NULLs included."""
        return self._call("array_length")

    def get(self, index: int | Expr) -> Expr:
        """One element. As in SQL it is NULL, and no error, if there is none."""
        if isinstance(index, Expr):
            return self._call("list_extract", when(index < 0, index).otherwise(index + 1))
        return self._call("list_extract", _from_one(position(index)))

    def first(self) -> Expr:
        """The first element, or NULL."""
        return self.get(0)

    def last(self) -> Expr:
        """The last element, or NULL."""
        return self.get(-1)

    def slice(self, offset: int, length: int | None = None) -> Expr:
        """The elements from `offset`: all of them, or at most `length`."""
        offset, last = position(offset), -1
        if length is not None:
            end = offset + size(length)
            last = end if offset >= 0 else min(end - 1, -1)
        return self._call("list_slice", _from_one(offset), last)

    def head(self, n: int = 5) -> Expr:
        """The first `n` elements."""
        return self.slice(0, n)

    def tail(self, n: int = 5) -> Expr:
        """The last `n` elements."""
        return self.slice(-size(n), n)

    def contains(self, item: object) -> Expr:
        """Whether the item is an element. NULL is found too."""
        has_null = self.len() > self._call("list_count")
        if is_null(item):
            return has_null
        found = self._call("list_contains", item)
        return found.fill_null(has_null) if isinstance(item, Expr) else found

    def sum(self) -> Expr:
        """The sum of the elements. As in SQL it is NULL, and not 0, if there are none."""
        return self._call("list_sum")

    def mean(self) -> Expr:
        """Their mean."""
        return self._call("list_avg")

    def median(self) -> Expr:
        """Their median."""
        return self._call("list_aggregate", "quantile_cont", 0.5)

    def min(self) -> Expr:
        """The smallest."""
        return self._call("list_min")

    def max(self) -> Expr:
        """The largest. As in SQL, NaN is greater than every number."""
        return self._call("list_max")

    def any(self) -> Expr:
        """Whether any is true. NULLs are skipped."""
        return self.contains(True)

    def all(self) -> Expr:
        """Whether all are true. NULLs are skipped."""
        return ~self.contains(False)

    def n_unique(self) -> Expr:
        """How many are distinct, with NULL as one."""
        return self.unique().list.len()

    def unique(self) -> Expr:
        """Each element once, NULL too, in the order in which they first come."""
        # `list_distinct` drops NULLs, but not structs that hold one.
        boxed = self.transform(lambda element: struct(element=element))
        return boxed._call("list_distinct").list.transform(lambda box: box.field("element"))

    def sort(self, *, descending: bool = False, nulls_last: bool = False) -> Expr:
        """The elements in order."""
        nulls = "NULLS LAST" if nulls_last else "NULLS FIRST"
        return self._call("list_sort", "DESC" if descending else "ASC", nulls)

    def reverse(self) -> Expr:
        """The elements backwards."""
        return self._call("list_reverse")

    def drop_nulls(self) -> Expr:
        """The elements that are not NULL."""
        return self.filter(lambda element: element.is_not_null())

    def join(self, separator: str | Expr) -> Expr:
        """The elements as one string, skipping NULLs."""
        return call("array_to_string", self._value, lit(separator))

    def transform(self, function: Callable[[Expr], object]) -> Expr:
        """The function's value for each element. It is called once, with an expression."""
        return call("list_transform", self._value, lambda element: function(element))

    def filter(self, function: Callable[[Expr], object]) -> Expr:
        """The elements for which the function is true. It is called once, with an expression."""
        return call("list_filter", self._value, lambda element: function(element))


def _from_one(index: int) -> int:
    return index if index < 0 else index + 1
