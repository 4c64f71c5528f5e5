"""The aggregates whose answer in Polars is not SQL's."""

from __future__ import annotations

import math
from collections.abc import Callable

import pyarrow as pa

from bowstring import Expr, when
from bowstring._methods import rescaled
from bowstring._narwhals.dtypes import Typed, plain


def or_zero(total: Expr, of: pa.DataType) -> Expr:
    # A text literal takes the type beside it, and so widens nothing.
    return total.fill_null("0 seconds" if pa.types.is_duration(plain(of)) else "0")


def maximum(x: Typed, largest: Callable[[Expr], Expr] = Expr.max) -> Expr:
    """NaN is the answer only if there is no number."""
    if not x.is_float:
        return largest(x.value)
    return largest(x.value._call("nullif", math.nan)).fill_null(largest(x.value))


def _shape(x: Expr, statistic: Expr) -> Expr:
    """A ratio of moments, which is NaN if the values are all equal."""
    variance = x.var(0)
    return when((variance == 0) | variance.is_nan(), math.nan).when(variance > 0, statistic)


def skew(x: Expr) -> Expr:
    """That of the population, from the engine's estimate for a sample."""
    n = x.count()
    biased = x._call("skewness") * (n - 2) / (n * (n - 1.0)).sqrt()
    return _shape(x, when(n == 2, 0.0).otherwise(biased))


def kurtosis(x: Expr) -> Expr:
    return _shape(x, x._call("kurtosis_pop"))


def correlation(a: Expr, b: Expr) -> Expr:
    return a._call("corr", b).fill_null(math.nan)


def covariance(a: Expr, b: Expr, ddof: int) -> Expr:
    if ddof in (0, 1):
        return a._call("covar_samp" if ddof else "covar_pop", b)
    return rescaled(a._call("covar_pop", b), a._call("regr_count", b), ddof)
