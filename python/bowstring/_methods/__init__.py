"""The methods of `Expr` that call functions, and its namespaces, under Polars' names."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, SupportsFloat

from bowstring._errors import refusal
from bowstring._options import check_choice
from bowstring._spellings import OwnSpellings

if TYPE_CHECKING:
    from bowstring._expr import Expr, SortKeys
    from bowstring._methods.json import JsonMethods
    from bowstring._methods.lists import ListMethods
    from bowstring._methods.strings import StringMethods
    from bowstring._methods.times import TimeMethods

Closed = Literal["both", "left", "right", "none"]
Interpolation = Literal["nearest", "lower", "higher", "midpoint", "linear", "equiprobable"]
RoundMode = Literal["half_away_from_zero", "half_to_even"]


class Methods(OwnSpellings):
    """The half of `Expr` that calls functions."""

    __slots__ = ()

    def _plain(self) -> Expr:
        """The same value with `Expr`'s own operators, which a selector redefines."""
        raise NotImplementedError

    def _call(self, function: str, *operands: object) -> Expr:
        """The function of this value and the operands, of which a str is text."""
        raise NotImplementedError

    def sum(self) -> Expr:
        """The sum. As in SQL it is NULL, and not 0, if there are no values."""
        return self._call("sum")

    def mean(self) -> Expr:
        """The mean."""
        return self._call("avg")

    def min(self) -> Expr:
        """The smallest value."""
        return self._call("min")

    def max(self) -> Expr:
        """The largest value. As in SQL, NaN is greater than every number."""
        return self._call("max")

    def count(self) -> Expr:
        """How many values are not NULL."""
        return self._call("count")

    def len(self) -> Expr:
        """How many values there are, NULLs included."""
        # A struct is never NULL, and keeps the values apart for `distinct`.
        return self._call("row").count()

    def null_count(self) -> Expr:
        """How many values are NULL."""
        return self.len() - self.count()

    def n_unique(self) -> Expr:
        """How many distinct values there are. NULL is one, unlike in `count().distinct()`."""
        return self.count().distinct() + self.null_count()._call("least", 1)

    def std(self, ddof: int = 1) -> Expr:
        """The standard deviation: of a sample, or with `ddof=0` of a population."""
        if ddof in (0, 1):
            return self._call("stddev_samp" if ddof else "stddev_pop")
        return self.var(ddof).sqrt()

    def var(self, ddof: int = 1) -> Expr:
        """The variance, whose divisor is the count less `ddof`. NULL unless that is positive."""
        if ddof in (0, 1):
            return self._call("var_samp" if ddof else "var_pop")
        return rescaled(self.var(0), self.count(), ddof)

    def median(self) -> Expr:
        """The middle value, or the mean of the middle two, of numbers or of times."""
        return self.quantile(0.5, "linear")

    def quantile(self, quantile: float, interpolation: Interpolation = "nearest") -> Expr:
        """The value that this share of the values lies below.

        `interpolation` says what to give between two values. Polars' default is the nearest of
        them, where that of pandas and numpy is "linear".
        """
        check_choice("interpolation", interpolation, Interpolation)
        if not isinstance(quantile, SupportsFloat) or not 0 <= quantile <= 1:
            raise refusal(f"a quantile must be between 0 and 1, not {quantile!r}")
        if interpolation == "midpoint":
            return self.quantile(quantile, "lower") / 2 + self.quantile(quantile, "higher") / 2
        suffix = {"linear": "cont", "equiprobable": "disc"}.get(interpolation, interpolation)
        return self._call(f"quantile_{suffix}", quantile)

    def first(self, order_by: SortKeys = ()) -> Expr:
        """The value in the first row, even if it is NULL."""
        return self._call("first").order_by(order_by)

    def last(self, order_by: SortKeys = ()) -> Expr:
        """The value in the last row, even if it is NULL."""
        return self._call("last").order_by(order_by)

    def any(self) -> Expr:
        """Whether any value is true. NULLs are skipped, and of no values it is false."""
        return self._call("bool_or").fill_null(False)

    def all(self) -> Expr:
        """Whether all values are true. NULLs are skipped, and of no values it is true."""
        return self._call("bool_and").fill_null(True)

    def implode(self) -> Expr:
        """The values as a list, NULLs included."""
        return self._call("array_agg").fill_null([])

    def fill_null(self, value: object) -> Expr:
        """This value, or in place of a NULL that one."""
        return self._call("coalesce", value)

    def fill_nan(self, value: object) -> Expr:
        """This value, or in place of a NaN that one, which may be None."""
        return self._call("nanvl", value)

    def is_nan(self) -> Expr:
        """Whether the number is NaN. NULL is not a NaN, and gives NULL."""
        return self._call("isnan")

    def is_not_nan(self) -> Expr:
        """Whether the number is not NaN."""
        return ~self.is_nan()

    def is_finite(self) -> Expr:
        """Whether the number is neither infinite nor NaN."""
        return self._call("isfinite")

    def is_infinite(self) -> Expr:
        """Whether the number is infinite."""
        return self._call("isinf")

    def is_between(self, lower_bound: object, upper_bound: object, closed: Closed = "both") -> Expr:
        """Whether the value is between the bounds. `closed` says which of them are included."""
        check_choice("closed", closed, Closed)
        value = self._plain()
        above = value >= lower_bound if closed in ("both", "left") else value > lower_bound
        below = value <= upper_bound if closed in ("both", "right") else value < upper_bound
        return above & below

    def clip(self, lower_bound: object = None, upper_bound: object = None) -> Expr:
        """The value, or the bound that it is beyond. NULL and NaN stay as they are."""
        return self._call("clip", lower_bound, upper_bound)

    def abs(self) -> Expr:
        """The absolute value."""
        return self._call("abs")

    def sign(self) -> Expr:
        """-1, 0 or 1."""
        return self._call("sign")

    def round(self, decimals: int = 0, mode: RoundMode = "half_away_from_zero") -> Expr:
        """Rounds as SQL does. Polars' default, "half_to_even", gives a DOUBLE here."""
        check_choice("mode", mode, RoundMode)
        return self._call("round_even" if mode == "half_to_even" else "round", decimals)

    def floor(self) -> Expr:
        """Rounds down."""
        return self._call("floor")

    def ceil(self) -> Expr:
        """Rounds up."""
        return self._call("ceil")

    def pow(self, exponent: object) -> Expr:
        """The same as `**`."""
        return self._call("power", exponent)

    def sqrt(self) -> Expr:
        """The square root. As in SQL, a negative number is an error."""
        return self._call("sqrt")

    def exp(self) -> Expr:
        """e to this power."""
        return self._call("exp")

    def log(self, base: float | None = None) -> Expr:
        """The logarithm, by default the natural one. As in SQL, 0 or less is an error."""
        from bowstring._expr import lit

        return self._call("ln") if base is None else lit(base)._call("log", self)

    def log10(self) -> Expr:
        """The logarithm to base 10."""
        return self._call("log10")

    # Last, as they hide `str` and `list` from the annotations after them.
    @property
    def dt(self) -> TimeMethods:
        """The methods of dates, times and durations."""
        from bowstring._methods.times import TimeMethods

        return TimeMethods(self._plain())

    @property
    def json(self) -> JsonMethods:
        """The methods of JSON, and of text that holds it."""
        from bowstring._methods.json import JsonMethods

        return JsonMethods(self._plain())

    @property
    def list(self) -> ListMethods:
        """The methods of lists."""
        from bowstring._methods.lists import ListMethods

        return ListMethods(self._plain())

    @property
    def str(self) -> StringMethods:
        """The methods of text."""
        from bowstring._methods.strings import StringMethods

        return StringMethods(self._plain())


def rescaled(of_population: Expr, count: Expr, ddof: int) -> Expr:
    """A variance or covariance with the divisor `count - ddof` in place of `count`."""
    return of_population * count / (count - ddof).clip(0)._call("nullif", 0)
