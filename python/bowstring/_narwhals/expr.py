from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa
from narwhals._utils import NO_DEFAULT

from bowstring import Expr, call, lit, when
from bowstring._narwhals import accessors, aggregates, dtypes, operators
from bowstring._narwhals.base import BaseExpr, Inputs, sort_key
from bowstring._narwhals.dtypes import Typed

if TYPE_CHECKING:
    from narwhals.typing import FillNullStrategy, IntoDType, RollingInterpolationMethod

    from bowstring._narwhals.frame import LazyFrame

_Binary = Callable[[Typed, Typed], Expr]


def _binary(translate: _Binary) -> Callable[[Any, Any], Any]:
    return lambda self, other: self._with_types(translate, other)


def _reflected(translate: _Binary) -> Callable[[Any, Any], Any]:
    return lambda self, other: self._with_types(lambda a, b: translate(b, a), other).alias(
        "literal"
    )


def _untyped(translate: Callable[[Expr, Expr], Expr]) -> Callable[[Any, Any], Any]:
    return _binary(lambda a, b: translate(a.value, b.value))


class LazyExpr(BaseExpr):
    """The operations that the shared layer lacks, or translates to another answer than Polars'."""

    __eq__ = _untyped(operator.eq)
    __ne__ = _untyped(operator.ne)
    __lt__ = _untyped(operator.lt)
    __le__ = _untyped(operator.le)
    __gt__ = _untyped(operator.gt)
    __ge__ = _untyped(operator.ge)
    __and__ = _binary(operators.both)
    __or__ = _binary(operators.either)
    __add__ = _binary(operators.add)
    __mul__ = _binary(operators.multiply)
    __sub__, __rsub__ = _binary(operators.subtract), _reflected(operators.subtract)
    __truediv__, __rtruediv__ = _binary(operators.divide), _reflected(operators.divide)
    __floordiv__ = _binary(operators.floor_divide)
    __rfloordiv__ = _reflected(operators.floor_divide)
    __mod__, __rmod__ = _binary(operators.modulo), _reflected(operators.modulo)
    __pow__, __rpow__ = _binary(operators.power), _reflected(operators.power)

    def __invert__(self) -> Self:
        return self._with_types(operators.invert)

    def __neg__(self) -> Self:
        return self._with_elementwise(operator.neg)

    def cast(self, dtype: IntoDType) -> Self:
        return self._with_types(lambda x: dtypes.cast(x, dtype, self._version))

    def clip(self, lower_bound: Self, upper_bound: Self) -> Self:
        return self._with_types(
            lambda x, low, high: x.value.clip(low.value, high.value), lower_bound, upper_bound
        )

    def clip_lower(self, lower_bound: Self) -> Self:
        return self._with_types(lambda x, low: x.value.clip(low.value), lower_bound)

    def clip_upper(self, upper_bound: Self) -> Self:
        return self._with_types(lambda x, high: x.value.clip(None, high.value), upper_bound)

    def round(self, decimals: int) -> Self:
        return self._with_types(lambda x: dtypes.round_to_even(x, decimals))

    def sqrt(self) -> Self:
        return self._with_elementwise(lambda x: call("ieee_sqrt", x))

    def exp(self) -> Self:
        return self._with_elementwise(lambda x: call("ieee_exp", x))

    def log(self, base: float) -> Self:
        return self._with_elementwise(
            lambda x: call("ieee_divide", call("ieee_ln", x), call("ieee_ln", base))
        )

    def is_nan(self) -> Self:
        return self._with_elementwise(Expr.is_nan)

    def is_finite(self) -> Self:
        return self._with_elementwise(Expr.is_finite)

    def fill_nan(self, value: float | None) -> Self:
        def fill(x: Typed) -> Expr:
            return x.value.fill_nan(lit(value).cast(x.type)) if x.is_float else x.value

        return self._with_types(fill)

    def is_in(self, other: Iterable[object]) -> Self:
        values = list(other)
        return self._with_elementwise(lambda x: x.is_in(values))

    def fill_null(
        self, value: Self | None, strategy: FillNullStrategy | None, limit: int | None
    ) -> Self:
        if value is not None:
            return self._with_types(lambda x, other: x.value.fill_null(other.value), value)
        rows: tuple[int | None, int | None] = (0, limit)
        nearest = "first_value"
        if strategy == "forward":
            nearest, rows = "last_value", (None if limit is None else -limit, 0)
        return self._in_window(
            lambda x, inputs: self._window_expression(
                call(nearest, x.value).ignore_nulls(), inputs.partition_by, inputs.order_by, *rows
            )
        )

    def replace_strict(
        self,
        default: Any,
        old: Sequence[Any],
        new: Sequence[Any],
        *,
        return_dtype: IntoDType | None,
    ) -> Self:
        if len(old) != len(new) or len(set(old)) != len(old):
            raise ValueError("`old` must have distinct values, and `new` one for each of them")
        pairs = dict(zip(old, new, strict=True))
        keys = [key for key in pairs if key is not None]

        def replace(x: Expr, otherwise: Expr | None = None) -> Expr:
            if otherwise is None:
                message = call("concat", lit("replace_strict has no replacement for "), x)
                otherwise = when(x.is_not_null(), call("error", message))
            if None in pairs:
                otherwise = when(x.is_null(), dtypes.literal(pairs[None])).otherwise(otherwise)
            place = call("list_position", dtypes.literal(keys), x)
            found = call("list_extract", dtypes.literal([pairs[key] for key in keys]), place)
            return when(place.is_null(), otherwise).otherwise(found)

        given = {} if default is NO_DEFAULT else {"otherwise": default}
        replaced = self._with_elementwise(replace, expression_args=given)
        return replaced if return_dtype is None else replaced.cast(return_dtype)

    def sum(self) -> Self:
        return self._aggregated(lambda x: aggregates.or_zero(x.value.sum(), x.type))

    def max(self) -> Self:
        return self._aggregated(aggregates.maximum)

    def median(self) -> Self:
        return self._aggregated(lambda x: operators.number(x).median())

    def len(self) -> Self:
        return self._with_callable(Expr.len)

    def null_count(self) -> Self:
        return self._with_callable(Expr.null_count)

    def n_unique(self) -> Self:
        return self._with_callable(Expr.n_unique)

    def std(self, *, ddof: int) -> Self:
        return self._aggregated(lambda x: operators.number(x).std(ddof))

    def var(self, *, ddof: int) -> Self:
        return self._aggregated(lambda x: operators.number(x).var(ddof))

    def skew(self) -> Self:
        return self._with_callable(aggregates.skew)

    def kurtosis(self) -> Self:
        return self._with_callable(aggregates.kurtosis)

    def quantile(self, quantile: float, interpolation: RollingInterpolationMethod) -> Self:
        def translate(x: Typed) -> Expr:
            value = x.value.quantile(quantile, interpolation)
            return value if pa.types.is_temporal(x.type) else value.cast("DOUBLE")

        return self._aggregated(translate)

    def _any_value(self, expr: Expr, *, ignore_nulls: bool) -> Expr:
        return call("any_value" if ignore_nulls else "first", expr)

    def _first(self, expr: Expr, *order_by: Any) -> Expr:
        return expr.first(map(sort_key, order_by))

    def _last(self, expr: Expr, *order_by: Any) -> Expr:
        return expr.last(map(sort_key, order_by))

    def first(self, order_by: Sequence[str] = ()) -> Self:
        return self._at_end(self._first, order_by)

    def last(self, order_by: Sequence[str] = ()) -> Self:
        return self._at_end(self._last, order_by)

    def _at_end(self, pick: Callable[..., Expr], order_by: Sequence[str]) -> Self:
        def evaluate(df: LazyFrame) -> list[Expr]:
            return [pick(x, *df._find(order_by)) for x in self(df)]

        def in_window(df: LazyFrame, inputs: Inputs) -> list[Expr]:
            order = inputs.order_by or df._find(order_by)
            return [self._window_expression(pick(x), inputs.partition_by, order) for x in self(df)]

        return self._derived(evaluate, in_window)

    def cum_max(self, *, reverse: bool) -> Self:
        def translate(x: Typed, inputs: Inputs) -> Expr:
            flags = [reverse for _ in inputs.order_by]
            running = self._window_expression(
                aggregates.maximum(x),
                inputs.partition_by,
                inputs.order_by,
                rows_end=0,
                descending=flags,
                nulls_last=flags,
            )
            return when(x.value.is_not_null(), running)

        return self._in_window(translate)

    def rolling_var(self, window_size: int, *, min_samples: int, center: bool, ddof: int) -> Self:
        after = (window_size - 1) // 2 if center else 0

        def translate(x: Typed, inputs: Inputs) -> Expr:
            variance = when(x.value.count() >= min_samples, x.value.var(ddof))
            return self._window_expression(
                variance, inputs.partition_by, inputs.order_by, after + 1 - window_size, after
            )

        return self._in_window(translate)

    def rolling_std(self, window_size: int, *, min_samples: int, center: bool, ddof: int) -> Self:
        return self.rolling_var(
            window_size, min_samples=min_samples, center=center, ddof=ddof
        ).sqrt()

    def is_unique(self) -> Self:
        def evaluate(df: LazyFrame, inputs: Inputs | None = None) -> list[Expr]:
            keys = inputs.partition_by if inputs else ()
            return [call("count").over(x, keys) == 1 for x in self(df)]

        return self._derived(evaluate, evaluate)

    def diff(self) -> Self:
        def translate(x: Typed, inputs: Inputs) -> Expr:
            if pa.types.is_uint64(x.type):
                x = Typed(x.value.cast("HUGEINT"), pa.int64())
            lag = self._window_expression(
                call("lag", x.value), inputs.partition_by, inputs.order_by
            )
            return operators.subtract(x, Typed(lag, x.type))

        return self._in_window(translate)

    @property
    def dt(self) -> accessors.Times:  # type: ignore[override]
        return accessors.Times(self)

    @property
    def struct(self) -> accessors.Structs:  # type: ignore[override]
        return accessors.Structs(self)

    @property
    def list(self) -> accessors.Lists:  # type: ignore[override]
        return accessors.Lists(self)

    @property
    def str(self) -> accessors.Strings:  # type: ignore[override]
        return accessors.Strings(self)
