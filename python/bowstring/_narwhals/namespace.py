from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from narwhals._compliant import CompliantSelector, LazySelectorNamespace
from narwhals._expression_parsing import combine_alias_output_names, combine_evaluate_output_names
from narwhals._sql.namespace import SQLNamespace
from narwhals._utils import Implementation, check_column_names_are_unique, not_implemented

from bowstring import DataFrame, Expr, call, lit, when
from bowstring._narwhals import aggregates, dtypes, operators
from bowstring._narwhals.base import Inputs, with_adapted_constants
from bowstring._narwhals.dtypes import Typed
from bowstring._narwhals.expr import LazyExpr
from bowstring._narwhals.frame import LazyFrame

if TYPE_CHECKING:
    from narwhals.typing import ConcatMethod, CorrelationMethod, IntoDType
    from narwhals.utils import Version

# The functions that the shared layer calls by a name that means nothing, or something else, here.
_FUNCTIONS: dict[str, Callable[..., Expr]] = {
    "divide": operator.truediv,
    "isnull": Expr.is_null,
    "isnotnull": Expr.is_not_null,
}


class Selector(CompliantSelector[LazyFrame, Expr], LazyExpr):  # type: ignore[misc]
    def _to_expr(self) -> LazyExpr:
        return self._derived(self._call)

    def __new__(cls, *arguments: Any, **options: Any) -> Any:
        # What a method computes from a selector is no selector, so `-` subtracts again.
        return LazyExpr(*arguments, **options) if arguments else super().__new__(cls)


class Selectors(LazySelectorNamespace[LazyFrame, Expr]):
    @property
    def _selector(self) -> type[Selector]:
        return Selector


class Namespace(SQLNamespace[LazyFrame, LazyExpr, DataFrame, Expr]):
    _implementation = Implementation.UNKNOWN

    def __init__(self, *, version: Version) -> None:
        self._version = version

    @property
    def _expr(self) -> type[LazyExpr]:
        return LazyExpr

    @property
    def _lazyframe(self) -> type[LazyFrame]:
        return LazyFrame

    @property
    def selectors(self) -> Selectors:
        return Selectors.from_namespace(self)

    def _function(self, name: str, *args: object) -> Expr:
        operands = [lit(each) for each in args]
        return _FUNCTIONS[name](*operands) if name in _FUNCTIONS else call(name, *operands)

    def _lit(self, value: object) -> Expr:
        return lit(value)

    def _when(self, condition: Expr, value: Expr, otherwise: Expr | None = None) -> Expr:
        return when(condition, value).otherwise(otherwise)

    def _coalesce(self, *exprs: Expr) -> Expr:
        return call("coalesce", *exprs)

    def _named(self, name: str, value: Expr, *, is_constant: bool) -> LazyExpr:
        return LazyExpr(
            lambda df: [value],
            (lambda df, inputs: [value]) if is_constant else None,
            evaluate_output_names=lambda df: [name],
            alias_output_names=None,
            version=self._version,
        )

    def _combined(
        self,
        translate: Callable[[list[Typed]], Expr],
        exprs: Sequence[LazyExpr],
        *,
        aggregates: bool = False,
        unifies: bool = True,
    ) -> LazyExpr:
        """One function of all the outputs of these expressions, under the name of the first."""

        def evaluate(df: LazyFrame, inputs: Inputs | None = None) -> list[Expr]:
            outputs = [(expr, value) for expr in exprs for value in expr._values(df, inputs)]
            typed = df._typed([value for _, value in outputs])
            if unifies:
                typed = with_adapted_constants([expr for expr, _ in outputs], typed)
            return [translate(typed)]

        return LazyExpr(
            evaluate,
            None if aggregates else evaluate,
            evaluate_output_names=combine_evaluate_output_names(*exprs),
            alias_output_names=combine_alias_output_names(*exprs),
            version=self._version,
        )

    def lit(self, value: object, dtype: IntoDType | None) -> LazyExpr:
        if isinstance(value, dict) and not value:
            raise NotImplementedError("bowstring has no struct without fields")
        constant = self._named("literal", dtypes.literal(value), is_constant=True)
        constant._constant = value
        return constant if dtype is None else constant.cast(dtype)

    def len(self) -> LazyExpr:
        return self._named("len", call("count"), is_constant=False)

    def coalesce(self, *exprs: LazyExpr) -> LazyExpr:
        return self._combined(lambda xs: self._coalesce(*(x.value for x in xs)), exprs)

    def when_then(
        self, predicate: LazyExpr, then: LazyExpr, otherwise: LazyExpr | None = None
    ) -> LazyExpr:
        def choose(xs: list[Typed]) -> Expr:
            result, *rest = operators.unified([xs[0], *xs[2:]])
            return self._when(xs[1].value, result.value, rest[0].value if rest else None)

        return self._combined(
            choose, (then, predicate, *([] if otherwise is None else [otherwise]))
        )

    def sum_horizontal(self, *exprs: LazyExpr) -> LazyExpr:
        return self._combined(_total, exprs)

    def mean_horizontal(self, *exprs: LazyExpr) -> LazyExpr:
        def mean(xs: list[Typed]) -> Expr:
            return lit([operators.number(x).cast("DOUBLE") for x in xs]).list.mean()

        return self._combined(mean, exprs)

    def max_horizontal(self, *exprs: LazyExpr) -> LazyExpr:
        def maximum(xs: list[Typed]) -> Expr:
            largest = call("greatest", *(x.value for x in xs))
            if not any(x.is_float for x in xs):
                return largest
            numbers = (call("nullif", x.value, math.nan) for x in xs)
            return call("greatest", *numbers).fill_null(largest)

        return self._combined(maximum, exprs)

    def concat_str(self, *exprs: LazyExpr, separator: str, ignore_nulls: bool) -> LazyExpr:
        def joined(xs: list[Typed]) -> Expr:
            texts = [dtypes.as_text(x) for x in xs]
            if ignore_nulls:
                return call("concat_ws", lit(separator), *texts)
            return reduce(lambda a, b: a._call("||", separator)._call("||", b), texts)

        return self._combined(joined, exprs, unifies=False)

    def corr(self, a: LazyExpr, b: LazyExpr, *, method: CorrelationMethod) -> LazyExpr:
        if method != "pearson":
            raise NotImplementedError("bowstring has only Pearson's correlation")
        return self._combined(
            lambda xs: aggregates.correlation(*map(operators.number, xs)), (a, b), aggregates=True
        )

    def cov(self, a: LazyExpr, b: LazyExpr, *, ddof: int) -> LazyExpr:
        def covariance(xs: list[Typed]) -> Expr:
            return aggregates.covariance(operators.number(xs[0]), operators.number(xs[1]), ddof)

        return self._combined(covariance, (a, b), aggregates=True)

    def struct(self, *exprs: LazyExpr) -> LazyExpr:
        values = self.list(*exprs)

        def evaluate(df: LazyFrame, inputs: Inputs | None = None) -> list[Expr]:
            names = [name for expr in exprs for name in expr._evaluate_aliases(df)]
            check_column_names_are_unique(names)
            outputs = (expr._values(df, inputs) for expr in exprs)
            return [lit(dict(zip(names, (x for each in outputs for x in each), strict=True)))]

        return values._derived(evaluate, evaluate)

    def concat(self, items: Iterable[LazyFrame], *, how: ConcatMethod) -> LazyFrame:
        frames = tuple(items)
        if how == "vertical":
            first = tuple(frames[0].schema.items())
            if any(tuple(frame.schema.items()) != first for frame in frames[1:]):
                raise TypeError("inputs should all have the same schema")
        names = dict.fromkeys(name for frame in frames for name in frame.columns)
        aligned = (
            frame._selected((name, frame._columns.get(name, lit(None))) for name in names).native
            for frame in frames
        )
        return frames[0]._with_native(reduce(DataFrame.union_all, aligned))

    def list(self, *exprs: LazyExpr) -> LazyExpr:
        return self._combined(lambda xs: lit([x.value for x in xs]), exprs)

    # Narwhals calls these only on the back ends that it has itself.
    scan_csv = not_implemented()
    scan_parquet = not_implemented()


def _total(xs: list[Typed]) -> Expr:
    if any(dtypes.is_text(x.type) for x in xs):
        return call("concat", *map(dtypes.as_text, xs))
    return reduce(operator.add, (aggregates.or_zero(operators.number(x), x.type) for x in xs))
