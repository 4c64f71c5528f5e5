"""What a query can read: data in memory, one-shot streams, and the program's own tables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol

from bowstring import _native, _pandas, _polars, _streams
from bowstring._datasets import DatasetProvider
from bowstring._errors import refusal, wrong_type
from bowstring._lazy import inspect, pa
from bowstring._lazy_frames import LazyFrameProvider
from bowstring._plain_data import from_plain_data, is_plain_data
from bowstring._results import Results
from bowstring._scans import (
    ArrowData,
    ColumnFilter,
    PartitionedProvider,
    ScanRequest,
    TableProvider,
)
from bowstring._values import is_instance


class NumpyArray(Protocol):
    def __array__(self) -> Any: ...


class LazyFrame(Protocol):
    def collect_schema(self) -> Any: ...


class Dataset(Protocol):
    def get_fragments(self) -> Any: ...


type PlainData = Mapping[str, Any] | Sequence[Any] | NumpyArray
type Source = ArrowData | PlainData | LazyFrame | Dataset | TableProvider | PartitionedProvider

_FRAME_CLASSES = (("pandas", "DataFrame"), ("polars", "LazyFrame"), ("pyarrow.dataset", "Dataset"))


@contextmanager
def native_source(source: object) -> Iterator[_native.Table | _native.OneShot | _native.Provider]:
    """If the block fails before it has read anything, a reader may be handed over again."""
    if (provider := _as_provider(source)) is not None:
        yield _provider(provider)
    elif (table := _source_table(source)) is not None:
        yield _native.Table(table)
    else:
        reader = _take_reader(source)
        batches, is_read = map(_checked, reader), False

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
    if (provider := _as_provider(source)) is not None:
        return _provider(provider)
    table = _source_table(source)
    return _native.Table(_take_reader(source).read_all() if table is None else table).provider()


def is_table_variable(value: object) -> bool:
    """Whether SQL may take a variable with this value for a table. It imports and runs nothing."""
    return _has_capsules(value) or any(is_instance(value, *kind) for kind in _FRAME_CLASSES)


def _has_capsules(value: object) -> bool:
    # Asking the class keeps out classes themselves, and objects that answer to every name.
    return any(hasattr(type(value), name) for name in ("__arrow_c_stream__", "__arrow_c_array__"))


def _as_provider(source: object) -> object | None:
    if is_instance(source, "polars", "LazyFrame"):
        return LazyFrameProvider(source)
    if is_instance(source, "pyarrow.dataset", "Dataset"):
        dataset = DatasetProvider(source)
        _check_no_periods(dataset.schema)
        return dataset
    if _declares(source, "scan") or _declares(source, "scan_partitions"):
        return source
    # A frame may answer to the names of its columns, but a proxy of a provider is one.
    is_data = is_table_variable(source) or is_plain_data(source)
    return source if not is_data and callable(getattr(source, "scan", None)) else None


def _declares(source: object, method: str) -> bool:
    """Whether it has the method without the help of a `__getattr__`."""
    is_declared = inspect.getattr_static(source, method, None) is not None
    return is_declared and callable(getattr(source, method))


def _source_table(data: Any) -> pa.Table | None:
    if is_plain_data(data) and not _has_capsules(data):
        return _pandas.with_periods_as_text(from_plain_data(data))
    return _table(data)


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
            return _polars.from_polars(data)
        if hasattr(data, "__arrow_c_array__"):
            return pa.Table.from_batches([pa.record_batch(data)])
    except (pa.ArrowException, OverflowError, TypeError, ValueError) as error:
        raise refusal(f"this {type(data).__name__} is not a table: {error}") from error
    return None


def _take_reader(data: object) -> pa.RecordBatchReader:
    if isinstance(data, Results):
        return data.to_reader()
    if not hasattr(data, "__arrow_c_stream__"):
        raise wrong_type(data, "Arrow data, a dict of columns, a list of rows or a table provider")
    reader = _streams.take(data)
    _check_no_periods(reader.schema)
    return reader


def _check_no_periods(schema: pa.Schema) -> None:
    for field in filter(_pandas.is_period, schema):
        raise _pandas.period_refusal(field)


def _checked(batch: object) -> pa.RecordBatch:
    if not isinstance(batch, pa.RecordBatch):
        raise TypeError(f"expected a pyarrow.RecordBatch, not {type(batch).__name__}")
    # Arrow imports an empty slice of views without its buffer, and then finds it invalid. The
    # engine skips an empty batch whatever its columns, and can be cancelled between two.
    return batch if len(batch) > 0 else pa.record_batch([])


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

    def scan(
        columns: list[int], filters: list[Any], limit: int | None
    ) -> list[Callable[[], _native.Rows]]:
        wanted = pa.schema([schema.field(index) for index in columns])
        conditions = [ColumnFilter(schema.field(index).name, *rest) for index, *rest in filters]
        partitions = _partitions(provider, ScanRequest(wanted, conditions, limit))
        return [partial(_open, partition, wanted) for partition in partitions]

    return _native.Provider(schema, scan, num_rows)


def _partitions(provider: Any, request: ScanRequest) -> list[Any]:
    if not _declares(provider, "scan_partitions"):
        return [partial(provider.scan, request)]
    given = provider.scan_partitions(request)
    if _has_capsules(given) or not isinstance(given, Iterable):
        raise TypeError(f"expected a list of partitions, not {type(given).__name__}")
    partitions = list(given)
    # The second use of a generator would find it empty.
    streams = [id(each) for each in partitions if isinstance(each, Iterator)]
    if len(set(streams)) < len(streams):
        raise ValueError("several partitions are the same iterator")
    return partitions


def _open(partition: Any, wanted: pa.Schema) -> _native.Rows:
    is_function = callable(partition) and not _has_capsules(partition)
    batches = map(_checked, _batches(partition() if is_function else partition))
    return wanted, partial(next, batches, None)
