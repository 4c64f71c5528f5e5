from __future__ import annotations

import sys
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, Self

from bowstring import _native, _pandas, _polars
from bowstring._dbapi_types import Column, describe
from bowstring._errors import InterfaceError, refusal, wrong_type
from bowstring._lazy import pa
from bowstring._progress import Progress
from bowstring._spellings import OwnSpellings
from bowstring._values import Parameters, native_parameters
from bowstring._variables import Variables

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Row = tuple[Any, ...]


def closed(what: str) -> InterfaceError:
    return InterfaceError(f"error[invalid_argument]: the {what} is closed", "invalid_argument")


class CursorOwner(Protocol):
    """What a cursor needs of its connection."""

    closed: bool
    _session: _native.Session

    def _prepare(self, text: str) -> _native.Prepared: ...


class Cursor(OwnSpellings):
    """Runs statements, and holds the latest one's rows. It is for one thread at a time.

    `rowcount` is the number of rows that the statement changed or else gave, or -1 if that is not
    known. `arraysize` is how many rows `fetchmany` gives by default.
    """

    lastrowid = None

    def __init__(self, connection: CursorOwner, *, stream: bool = False) -> None:
        self.connection = connection
        self.arraysize = 1
        self.rowcount = -1
        self._streams = stream
        self._rows: _native.ResultRows | None = None
        self._is_closed = False

    @property
    def description(self) -> list[Column] | None:
        """The columns of the result, or None if the statement had none."""
        return None if self._rows is None else [describe(*each) for each in self._rows.columns()]

    def execute(self, operation: str, parameters: Parameters | None = None) -> Self:
        """Runs some SQL. `parameters` fill `?`, `$1` or `$name`."""
        prepared = self._start(operation)
        values, session = native_parameters(parameters), self.connection._session
        with Variables(session) as variables, Progress(session):
            self._rows, self.rowcount = prepared.run(*values, variables, self._streams)
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[Parameters]) -> Self:
        """Runs a statement that is not a query for each set of values.

        A plain INSERT of VALUES stores all of its rows or none. Any other statement stops at the
        first set that fails, and the earlier ones have had their effect.
        """
        prepared = self._start(operation)
        if not isinstance(seq_of_parameters, Iterable):
            raise wrong_type(seq_of_parameters, "sets of parameters in a list")
        # Each set is converted before the next is asked for, as a generator may reuse its objects.
        next_set = partial(next, map(native_parameters, seq_of_parameters), None)
        session = self.connection._session
        with Variables(session) as variables, Progress(session):
            count = prepared.run_many(next_set, variables)
        self.rowcount = -1 if count is None else count
        return self

    def fetchone(self) -> Row | None:
        """The next row, or None after the last."""
        rows = self._result().fetch(1, False)
        return rows[0] if rows else None

    def fetchmany(self, size: int | None = None) -> list[Row]:
        """The next `size` rows, or fewer at the end."""
        size = self.arraysize if size is None else size
        if not isinstance(size, int) or size < 0:
            raise refusal(f"cannot fetch {size!r} rows")
        return self._result().fetch(min(size, sys.maxsize), False)

    def fetchall(self) -> list[Row]:
        """The rows that have not been fetched."""
        return self._result().fetch(sys.maxsize, False)

    def to_pylist(self) -> list[dict[str, Any]]:
        """The rows that have not been fetched, each as a dict."""
        return self._result().fetch(sys.maxsize, True)

    def to_arrow(self) -> pa.Table:
        """The rows that have not been fetched, as a pyarrow table."""
        return self._result().take_table()

    def to_pandas(self) -> pd.DataFrame:
        """The rows that have not been fetched, as a pandas frame."""
        return _pandas.to_pandas(self.to_arrow())

    def to_polars(self) -> pl.DataFrame:
        """The rows that have not been fetched, as a Polars frame."""
        return _polars.to_polars(self.to_arrow())

    def close(self) -> None:
        """Drops the rows, and stops a streamed query. The cursor cannot be used again."""
        self._rows, self._is_closed = None, True

    def setinputsizes(self, sizes: object) -> None:
        """Does nothing, as PEP 249 allows."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Does nothing, as PEP 249 allows."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Row:
        if (row := self.fetchone()) is None:
            raise StopIteration
        return row

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._is_closed or self.connection.closed:
            raise closed("connection" if self.connection.closed else "cursor")

    def _start(self, operation: str) -> _native.Prepared:
        self._check_open()
        self._rows, self.rowcount = None, -1
        if not isinstance(operation, str):
            raise wrong_type(operation, "SQL in a str")
        return self.connection._prepare(operation)

    def _result(self) -> _native.ResultRows:
        self._check_open()
        if self._rows is None:
            raise refusal("there is no result to fetch", "execute a query first")
        return self._rows
