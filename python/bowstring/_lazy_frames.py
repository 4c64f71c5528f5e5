"""A Polars LazyFrame as a table provider. Each scan runs it anew, and streams its rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bowstring._errors import refusal
from bowstring._lazy import pa, types
from bowstring._polars import from_polars
from bowstring._scans import ColumnFilter, ScanRequest
from bowstring._types import orders_as_in_sql


class LazyFrameProvider:
    def __init__(self, frame: Any) -> None:
        import polars as pl

        self._frame = frame
        try:
            self._dtypes = frame.collect_schema()
            self.schema = from_polars(pl.DataFrame(schema=self._dtypes)).schema
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            message = f"Polars cannot plan this LazyFrame: {error}"
            raise refusal(message, code="extension_failed") from error
        except pa.ArrowException as error:
            raise refusal(f"this LazyFrame is not a table: {error}") from error

    def scan(self, request: ScanRequest) -> Iterator[pa.RecordBatch]:
        import polars as pl

        frame = self._frame
        for wanted in request.filters:
            if (condition := self._condition(wanted)) is not None:
                frame = frame.filter(condition)
        if request.limit is not None and request.limit < 2**32:
            frame = frame.head(request.limit)
        if not request.schema.names:
            count = frame.select(pl.len()).collect(engine="streaming").item()
            yield from _rows_without_columns(count)
            return
        for rows in _stream(frame, [*map(self._column, request.schema.names)]):
            yield from from_polars(rows).rename_columns(request.schema.names).to_batches()

    def _column(self, name: str) -> Any:
        """By position, as Polars takes a name such as "^a.*$" for a pattern."""
        import polars as pl

        return pl.nth(self.schema.get_field_index(name))

    def _condition(self, wanted: ColumnFilter) -> Any:
        """None if Polars cannot be trusted with the filter. It orders NaN as SQL does."""
        import polars as pl

        column, dtype = self._column(wanted.column), self._dtypes[wanted.column]
        field = self.schema.field(wanted.column)
        if types.is_dictionary(field.type):
            column, dtype = column.cast(pl.String), pl.String
        # In Parquet's statistics, Polars panics over a UUID, which it reads as binary, and takes
        # some times and durations in the wrong unit.
        elif dtype in (pl.Binary, pl.Time, pl.Duration) or not orders_as_in_sql(field):
            return None
        terms = [] if wanted.min is None else [column >= _literal(wanted.min, dtype)]
        if wanted.max is not None:
            terms.append(column <= _literal(wanted.max, dtype))
        if wanted.one_of and (len(wanted.one_of) > 1 or len(terms) < 2):
            terms.append(column.is_in(pl.Series(pa.array(wanted.one_of)).cast(dtype).implode()))
        condition = pl.all_horizontal(terms)
        return condition | column.is_null() if wanted.keeps_nulls else condition


def _stream(frame: Any, columns: list[Any]) -> Iterator[Any]:
    """If Polars panics, its batches just end. So a marked row is put last, and has to arrive."""
    import polars as pl

    named = [column.alias(str(i)) for i, column in enumerate(columns)]
    marked = [frame.select(named).with_columns(is_last=False), pl.LazyFrame({"is_last": [True]})]
    for rows in pl.concat(marked, how="diagonal").collect_batches():
        is_last = rows.drop_in_place("is_last").any()
        yield rows.head(-1) if is_last else rows
        if is_last:
            return
    raise RuntimeError("Polars stopped before the LazyFrame's last row")


def _literal(value: pa.Scalar, dtype: Any) -> Any:
    import polars as pl

    # As a count, since Python's own dates and times have a smaller range and no nanoseconds.
    if types.is_temporal(value.type):
        return pl.lit(value.value, pl.Int64).cast(dtype)
    return pl.lit(value.as_py(), dtype)


def _rows_without_columns(count: int) -> Iterator[pa.RecordBatch]:
    most = 2**20
    for start in range(0, count, most):
        yield pa.record_batch({"none": pa.nulls(min(most, count - start))}).select([])
