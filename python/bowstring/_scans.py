"""What a table of the program's own is asked for, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol

from bowstring._lazy import pa


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class ArrowBatch(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> object: ...


type ArrowData = ArrowStream | ArrowBatch
type Batches = ArrowData | Iterable[pa.RecordBatch]
# A function is called only when a thread is ready to read its rows.
type Partition = Batches | Callable[[], Batches]


class ColumnFilter(NamedTuple):
    """Something true of every row that a query wants. The values are pyarrow scalars.

    The column is from `min` to `max`, either of which may be None, and if `one_of` is not empty,
    among those. With `keeps_nulls`, the rows where it is NULL are wanted as well.
    """

    column: str
    min: pa.Scalar | None
    max: pa.Scalar | None
    one_of: list[pa.Scalar]
    keeps_nulls: bool


class ScanRequest(NamedTuple):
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

    def scan(self, request: ScanRequest, /) -> Batches:
        """Rows with the request's schema, or else with the table's. Called for each use."""


class PartitionedProvider(Protocol):
    """A `TableProvider` that gives several streams, which are read in parallel."""

    @property
    def schema(self) -> pa.Schema:
        """The columns, which never change."""

    def scan_partitions(self, request: ScanRequest, /) -> Iterable[Partition]:
        """The table's rows are those of the first partition, then the second's, and so on."""
