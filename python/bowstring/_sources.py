"""What a query can read: Arrow data, one-shot streams, and the program's own tables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Protocol

from bowstring import _native, _pandas, _polars, _streams
from bowstring._errors import refusal, wrong_type
from bowstring._lazy import pa
from bowstring._results import Results
from bowstring._values import is_instance


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class ArrowBatch(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> object: ...


ArrowData = ArrowStream | ArrowBatch


@dataclass(frozen=True)
class ColumnFilter:
    """Something true of every row that a query wants. The values are pyarrow scalars.

    The column is from `min` to `max`, either of which may be None, and if `one_of` is not empty,
    among those. With `keeps_nulls`, the rows where it is NULL are wanted as well.
    """

    column: str
    min: pa.Scalar | None
    max: pa.Scalar | None
    one_of: list[pa.Scalar]
    keeps_nulls: bool


@dataclass(frozen=True)
class ScanRequest:
    """What a query needs of a table: the columns of `schema`, and no row after `limit`.

    Any of it may be ignored, as the engine picks the columns, and tests and counts the rows.
    """

    schema: pa.Schema
    filters: list[ColumnFilter]
    limit: int | None


class TableProvider(Protocol):
    """A table of the program's own. If it has a `num_rows`, that helps to order joins."""

    @property
    def schema(self) -> pa.Schema:
        """The columns, which never change."""

    def scan(self, request: ScanRequest, /) -> ArrowData | Iterable[pa.RecordBatch]:
        """Rows with the request's schema, or else with the table's. Called for each use."""


Source = ArrowData | TableProvider

_FRAME_CLASSES = (("pandas", "DataFrame"), ("polars", "LazyFrame"), ("pyarrow.dataset", "Dataset"))


@contextmanager
def native_source(source: object) -> Iterator[_native.Table | _native.OneShot | _native.Provider]:
    """If the block fails before it has read anything, a reader may be handed over again."""
    if _is_provider(source):
        yield _provider(source)
    elif (table := _table(source)) is not None:
        yield _native.Table(table)
    else:
        reader = _take_reader(source)
        batches, is_read = _filled(reader), False

        def read() -> pa.RecordBatch | None:
            nonlocal is_read
            is_read = True
            return next(batches, None)

        try:
            yield _native.OneShot(reader.schema, read)
        except BaseException:
            if not is_read:
                _streams.give_back(source)
            raise


def native_provider(source: object) -> _native.Provider:
    """For what a catalog or a table function returns. A stream is read to its end."""
    if _is_provider(source):
        return _provider(source)
    table = _table(source)
    return _native.Table(_take_reader(source).read_all() if table is None else table).provider()


def is_table_variable(value: object) -> bool:
    """Whether SQL may take a variable with this value for a table. It imports and runs nothing."""
    return _has_capsules(value) or any(is_instance(value, *kind) for kind in _FRAME_CLASSES)


def _has_capsules(value: object) -> bool:
    # Asking the class keeps out classes themselves, and objects that answer to every name.
    return any(hasattr(type(value), name) for name in ("__arrow_c_stream__", "__arrow_c_array__"))


def _is_provider(source: object) -> bool:
    return callable(getattr(source, "scan", None))


def _table(data: Any) -> pa.Table | None:
    """The data, if it is known to be all in memory."""
    table = _convert(data)
    return None if table is None else _pandas.with_periods_as_text(table)


def _convert(data: Any) -> pa.Table | None:
    if isinstance(data, pa.Table):
        return data
    try:
        if is_instance(data, "pandas", "DataFrame"):
            return _pandas.from_pandas(data)
        if is_instance(data, "polars", "DataFrame"):
            check_no_objects(data)
            return _polars.from_polars(data)
        if hasattr(data, "__arrow_c_array__"):
            return pa.Table.from_batches([pa.record_batch(data)])
    except (pa.ArrowException, OverflowError, TypeError, ValueError) as error:
        raise refusal(f"this {type(data).__name__} is not a table: {error}") from error
    return None


def check_no_objects(frame: Any) -> None:
    """Polars exports a column of Python objects as their addresses."""
    for name, dtype in frame.schema.items():
        if dtype.is_object():
            hint = f"convert it, as with polars.Series(frame[{name!r}].to_list())"
            raise refusal(f"column {name!r} holds Python objects", hint, "not_supported")


def _take_reader(data: object) -> pa.RecordBatchReader:
    if isinstance(data, Results):
        return data.to_reader()
    if not hasattr(data, "__arrow_c_stream__"):
        raise wrong_type(data, "Arrow data or a table provider", "pyarrow.table can make a table")
    reader = _streams.take(data)
    for field in filter(_pandas.is_period, reader.schema):
        raise _pandas.period_refusal(field)
    return reader


def _checked(batch: object) -> pa.RecordBatch:
    if not isinstance(batch, pa.RecordBatch):
        raise TypeError(f"expected a pyarrow.RecordBatch, not {type(batch).__name__}")
    return batch


def _filled(batches: Iterable[object]) -> Iterator[pa.RecordBatch]:
    # Arrow imports an empty slice of views without its buffer, and then finds it invalid.
    return filter(len, map(_checked, batches))


def _batches(rows: Any) -> Iterable[object]:
    if (table := _table(rows)) is not None:
        return list(table.to_batches())
    is_stream = hasattr(rows, "__arrow_c_stream__")
    batches: Iterable[object] = _take_reader(rows) if is_stream else rows
    return batches


def _provider(provider: Any) -> _native.Provider:
    schema = getattr(provider, "schema", None)
    if not isinstance(schema, pa.Schema):
        raise wrong_type(schema, "a pyarrow.Schema as the provider's `schema`")
    num_rows = getattr(provider, "num_rows", None)
    if not isinstance(num_rows, int | None):
        raise wrong_type(num_rows, "an int as the provider's `num_rows`")

    def scan(columns: list[int], filters: list[Any], limit: int | None) -> _native.Rows:
        wanted = pa.schema([schema.field(index) for index in columns])
        conditions = [ColumnFilter(schema.field(index).name, *rest) for index, *rest in filters]
        batches = _filled(_batches(provider.scan(ScanRequest(wanted, conditions, limit))))
        # Only a batch tells which of the two schemas the provider has chosen.
        if (first := next(batches, None)) is None:
            return wanted, lambda: None
        return first.schema, partial(next, chain([first], batches), None)

    return _native.Provider(schema, scan, num_rows)
