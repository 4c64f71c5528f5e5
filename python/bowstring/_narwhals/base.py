"""What Narwhals' SQL layer asks of an expression, and the means to translate by type."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa
from narwhals._compliant.window import WindowInputs
from narwhals._sql.expr import SQLExpr
from narwhals._utils import Implementation

from bowstring import Expr, SortKey, Window, call
from bowstring._narwhals.dtypes import Typed
from bowstring._narwhals.operators import adapted, unified

if TYPE_CHECKING:
    from narwhals._compliant.typing import AliasNames, EvalNames, EvalSeries, WindowFunction
    from narwhals._utils import _LimitedContext
    from narwhals.utils import Version

    from bowstring._narwhals.frame import LazyFrame
    from bowstring._narwhals.namespace import Namespace

Inputs = WindowInputs[Expr]


class BaseExpr(SQLExpr["LazyFrame", Expr]):
    _implementation = Implementation.UNKNOWN
    _window_function: WindowFunction[LazyFrame, Expr] | None = None
    # The value of a literal that was given no type, and may take that of its neighbour.
    _constant: object = None

    def __init__(
        self,
        call: EvalSeries[LazyFrame, Expr],
        window_function: WindowFunction[LazyFrame, Expr] | None = None,
        *,
        evaluate_output_names: EvalNames[LazyFrame],
        alias_output_names: AliasNames | None,
        version: Version,
        implementation: Implementation = Implementation.UNKNOWN,
    ) -> None:
        self._call = call
        self._window_function = window_function
        self._evaluate_output_names = evaluate_output_names
        self._alias_output_names = alias_output_names
        self._version = version

    def __narwhals_namespace__(self) -> Namespace:  # type: ignore[override]
        from bowstring._narwhals.namespace import Namespace

        return Namespace(version=self._version)

    @classmethod
    def from_column_names(
        cls, evaluate_column_names: EvalNames[LazyFrame], /, *, context: _LimitedContext
    ) -> Self:
        return cls(
            lambda df: df._find(evaluate_column_names(df)),
            evaluate_output_names=evaluate_column_names,
            alias_output_names=None,
            version=context._version,
        )

    @classmethod
    def from_column_indices(cls, *column_indices: int, context: _LimitedContext) -> Self:
        return cls.from_column_names(cls._eval_names_indices(column_indices), context=context)

    @classmethod
    def _alias_native(cls, expr: Expr, name: str, /) -> Expr:
        return expr.alias(name)

    def _derived(
        self,
        evaluate: EvalSeries[LazyFrame, Expr],
        in_window: WindowFunction[LazyFrame, Expr] | None = None,
    ) -> Self:
        """An expression with the same output names."""
        return type(self)(
            evaluate,
            in_window,
            evaluate_output_names=self._evaluate_output_names,
            alias_output_names=self._alias_output_names,
            version=self._version,
        )

    def _values(self, df: LazyFrame, inputs: Inputs | None) -> Sequence[Expr]:
        return self(df) if inputs is None else self.window_function(df, inputs)

    def _with_types(self, translate: Callable[..., Expr], *others: BaseExpr) -> Self:
        """An elementwise function of each output and of the `others`, which it gets as `Typed`."""
        sources: list[BaseExpr] = [self, *others]

        def evaluate(df: LazyFrame, inputs: Inputs | None = None) -> list[Expr]:
            own, *rest = [each._values(df, inputs) for each in sources]
            typed = df._typed([*own, *(value for (value,) in rest)])
            return [
                translate(*with_adapted_constants(sources, [first, *typed[len(own) :]]))
                for first in typed[: len(own)]
            ]

        return self._derived(evaluate, evaluate)

    def _aggregated(self, translate: Callable[[Typed], Expr]) -> Self:
        return self._derived(lambda df: [translate(x) for x in df._typed(self(df))])

    def _in_window(self, translate: Callable[[Typed, Inputs], Expr]) -> Self:
        return self._with_window_function(
            lambda df, inputs: [translate(x, inputs) for x in df._typed(self(df))]
        )

    def broadcast(self) -> Self:
        return self if self._constant is not None else self.over([], [])

    def over(self, partition_by: Sequence[Any], order_by: Sequence[Any]) -> Self:
        def evaluate(df: LazyFrame) -> Sequence[Expr]:
            # The shared layer only hands the keys back, so they can be resolved here.
            order: Any = df._find(order_by)
            return self.window_function(df, Inputs(df._find(partition_by), order))

        return self._derived(evaluate)

    def _count_star(self) -> Expr:
        return call("count")

    def _window_expression(
        self,
        expr: Expr,
        partition_by: Sequence[Any] = (),
        order_by: Sequence[Any] = (),
        rows_start: int | None = None,
        rows_end: int | None = None,
        *,
        descending: Sequence[bool] | None = None,
        nulls_last: Sequence[bool] | None = None,
    ) -> Expr:
        no = [False] * len(order_by)
        keys = list(map(sort_key, order_by, descending or no, nulls_last or no))
        return expr.over(Window(partition_by, keys, rows=(rows_start, rows_end) if keys else None))


def sort_key(value: Expr, descending: bool = False, nulls_last: bool = False) -> SortKey:
    """Says all of the order, so that no setting of the session changes it."""
    key = value.desc() if descending else value.asc()
    return key.nulls_last() if nulls_last else key.nulls_first()


def with_adapted_constants(sources: Sequence[BaseExpr], operands: list[Typed]) -> list[Typed]:
    """The operands, with each Python number among them in the type of a column beside it."""
    pairs = list(zip(sources, operands, strict=True))
    beside = next(
        (x.type for source, x in pairs if source._constant is None and x.type != pa.bool_()), None
    )
    if beside is None:
        return operands
    return unified([adapted(source._constant, x, beside) for source, x in pairs])
