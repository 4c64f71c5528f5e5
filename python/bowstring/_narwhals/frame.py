from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self, TypeGuard

import pyarrow as pa
from narwhals._sql.dataframe import SQLLazyFrame
from narwhals._sql.group_by import SQLGroupBy
from narwhals._utils import (
    Implementation,
    check_column_names_are_unique,
    extend_bool,
    generate_temporary_column_name,
    parse_columns_to_drop,
)

import bowstring
from bowstring import DataFrame, Expr, SortKey, _native, call, lit
from bowstring._narwhals import dtypes, reshaping
from bowstring._narwhals.base import sort_key
from bowstring._narwhals.dtypes import Typed

if TYPE_CHECKING:
    from io import BytesIO
    from pathlib import Path

    from narwhals._utils import _LimitedContext
    from narwhals.dtypes import DType
    from narwhals.typing import UniqueKeepStrategy
    from narwhals.utils import Version

    from bowstring._narwhals.expr import LazyExpr
    from bowstring._narwhals.namespace import Namespace

Outputs = Iterable[tuple[str, Expr]]


class LazyFrame(SQLLazyFrame["LazyExpr", DataFrame, Any]):
    """Narwhals' names are verbatim and heed case, so each is checked here first."""

    _implementation = Implementation.UNKNOWN

    def __init__(self, native: DataFrame, *, version: Version) -> None:
        names = native.columns
        check_column_names_are_unique(names)
        if len({name.casefold() for name in names}) < len(names):
            # The engine tells `v` from `V` only among the columns of one relation.
            native = native.alias("narwhals")
        self._native_frame = native
        self._version = version
        self._columns = {name: Expr(_native.column([name])) for name in names}

    @staticmethod
    def _is_native(obj: object) -> TypeGuard[DataFrame]:  # type: ignore[override]
        return isinstance(obj, DataFrame)

    @classmethod
    def from_native(cls, data: DataFrame, /, *, context: _LimitedContext) -> Self:
        return cls(data, version=context._version)

    def to_narwhals(self) -> Any:
        return self._version.lazyframe(self, level="lazy")

    def __narwhals_lazyframe__(self) -> Self:
        return self

    def __native_namespace__(self) -> ModuleType:
        return bowstring

    def __narwhals_namespace__(self) -> Namespace:
        from bowstring._narwhals.namespace import Namespace

        return Namespace(version=self._version)

    def _with_native(self, df: DataFrame) -> Self:
        return type(self)(df, version=self._version)

    def _with_version(self, version: Version) -> Self:
        return type(self)(self.native, version=version)

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    @property
    def schema(self) -> dict[str, DType]:
        return {each.name: dtypes.to_narwhals(each, self._version) for each in self.native.schema}

    def collect_schema(self) -> dict[str, DType]:
        return self.schema

    def _iter_columns(self) -> Iterator[Expr]:
        return iter(self._columns.values())

    def _find(self, names: Sequence[str]) -> list[Expr]:
        if any(name not in self._columns for name in names):
            raise self._check_columns_exist(names) or AssertionError
        return [self._columns[name] for name in names]

    def _typed(self, values: Sequence[Expr]) -> list[Typed]:
        """Binds the expressions, without running anything."""
        if not values:
            return []
        bound = self.native.select(value.alias("_") for value in values)
        return list(map(Typed, values, map(dtypes.decoded, bound.schema.types)))

    def _outputs(self, exprs: Iterable[LazyExpr]) -> list[tuple[str, Expr]]:
        outputs = [
            output
            for expr in exprs
            for output in zip(expr._evaluate_aliases(self), expr(self), strict=True)
        ]
        check_column_names_are_unique([name for name, _ in outputs])
        return outputs

    def _selected(self, outputs: Outputs) -> Self:
        return self._with_native(self.native.select(value.alias(name) for name, value in outputs))

    def simple_select(self, *column_names: str) -> Self:
        return self._selected(zip(column_names, self._find(column_names), strict=True))

    def select(self, *exprs: LazyExpr) -> Self:
        return self._selected(self._outputs(exprs))

    def aggregate(self, *exprs: LazyExpr) -> Self:
        return self._with_native(self.native.agg(x.alias(name) for name, x in self._outputs(exprs)))

    def with_columns(self, *exprs: LazyExpr) -> Self:
        return self._selected((self._columns | dict(self._outputs(exprs))).items())

    def rename(self, mapping: Mapping[str, str]) -> Self:
        self._find(list(mapping))
        return self._selected((mapping.get(name, name), x) for name, x in self._columns.items())

    def drop(self, columns: Sequence[str], *, strict: bool) -> Self:
        dropped = set(parse_columns_to_drop(self, columns, strict=strict))
        return self.simple_select(*(name for name in self._columns if name not in dropped))

    def _filter(self, predicate: LazyExpr) -> Self:
        (condition,) = predicate(self)
        return self._with_native(self.native.filter(condition))

    def drop_nulls(self, subset: Sequence[str] | None) -> Self:
        kept = lit(True)
        for value in self._find(self.columns if subset is None else subset):
            kept &= value.is_not_null()
        return self._with_native(self.native.filter(kept))

    def head(self, n: int) -> Self:
        return self._with_native(self.native.limit(n))

    def _order(
        self, by: Sequence[str], descending: bool | Sequence[bool], nulls_last: bool
    ) -> list[SortKey]:
        keys = zip(self._find(by), extend_bool(descending, len(by)), strict=True)
        return [sort_key(value, down, nulls_last) for value, down in keys]

    def sort(self, *by: str, descending: bool | Sequence[bool], nulls_last: bool) -> Self:
        return self._with_native(self.native.sort(self._order(by, descending, nulls_last)))

    def top_k(self, k: int, *, by: Iterable[str], reverse: bool | Sequence[bool]) -> Self:
        names = list(by)
        descending = [not flag for flag in extend_bool(reverse, len(names))]
        return self.sort(*names, descending=descending, nulls_last=True).head(k)

    def with_row_index(self, name: str, order_by: Sequence[str]) -> Self:
        if not order_by:
            raise TypeError("a lazy frame's `with_row_index` needs `order_by`")
        index = call("row_number").over(order_by=self._order(order_by, False, False)) - 1
        return self._selected([(name, index), *self._columns.items()])

    def unique(
        self,
        subset: Sequence[str] | None,
        *,
        keep: UniqueKeepStrategy,
        order_by: Sequence[str] | None,
    ) -> Self:
        keys = self._find(subset or self.columns)
        if keep != "none":
            names = [order_by] if isinstance(order_by, str) else order_by or ()
            order = self._order(names, keep == "last", keep == "last")
            return self._with_native(self.native.distinct_on(keys, order_by=order))
        flag = generate_temporary_column_name(8, self.columns)
        counted = self._selected([*self._columns.items(), (flag, call("count").over(keys) == 1)])
        kept = counted._with_native(counted.native.filter(counted._columns[flag]))
        return kept.simple_select(*self._columns)

    def group_by(
        self, keys: Sequence[str] | Sequence[LazyExpr], *, drop_null_keys: bool
    ) -> GroupBy:
        return GroupBy(self, keys, drop_null_keys=drop_null_keys)

    join = reshaping.join
    join_asof = reshaping.join_asof
    explode = reshaping.explode
    unpivot = reshaping.unpivot

    def _as_reported(self) -> DataFrame:
        """The frame with the types that `schema` gives, where Arrow has another for the values."""
        types = [dtypes.decoded(given) for given in self.native.schema.types]
        if all(dtypes.plain(given) == given for given in types):
            return self.native
        return self._selected(
            (name, x if dtypes.plain(given) == given else x.cast(dtypes.plain(given)))
            for (name, x), given in zip(self._columns.items(), types, strict=True)
        ).native

    def collect(self, backend: Implementation | None, **kwargs: Any) -> Any:
        frame = self._as_reported()
        run = {
            Implementation.PYARROW: frame.to_arrow,
            Implementation.PANDAS: frame.to_pandas,
            Implementation.POLARS: frame.to_polars,
        }[backend or Implementation.PYARROW]
        rows = run(**kwargs)
        return self._version.namespace.from_native_object(rows).compliant.from_native(rows)

    def sink_parquet(self, file: str | Path | BytesIO) -> None:
        if isinstance(file, str | os.PathLike):
            self._as_reported().write_parquet(file)
            return
        from pyarrow.parquet import ParquetWriter

        batches: pa.RecordBatchReader = self._as_reported().to_reader()
        with ParquetWriter(file, batches.schema) as writer:
            for batch in batches:
                writer.write_batch(batch)


class GroupBy(SQLGroupBy[LazyFrame, "LazyExpr", Expr]):
    def __init__(
        self, df: LazyFrame, keys: Sequence[LazyExpr] | Sequence[str], /, *, drop_null_keys: bool
    ) -> None:
        names = [key for key in keys if isinstance(key, str)]
        # `_parse_keys` would take the name "" for an expression.
        parsed = (df, names, names) if names else self._parse_keys(df, keys)
        frame, self._keys, self._output_key_names = parsed
        self._compliant_frame = frame.drop_nulls(self._keys) if drop_null_keys else frame

    def agg(self, *exprs: LazyExpr) -> LazyFrame:
        frame = self.compliant
        keys = map(Expr.alias, frame._find(self._keys), self._output_key_names)
        return frame._with_native(frame.native.group_by(keys).agg(self._evaluate_exprs(exprs)))
