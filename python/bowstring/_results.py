from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any, Literal

from bowstring import _html, _matrix, _native, _pandas, _polars
from bowstring._lazy import pa
from bowstring._options import Option, Path, check_choice, native_options
from bowstring._progress import Progress, in_notebook
from bowstring._spellings import OwnSpellings

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from distributed import Client
    from numpy.typing import NDArray

IfExists = Literal["fail", "replace", "ignore"]


class Results(OwnSpellings):
    """The half of `DataFrame` that describes a query, runs it or gives it a name."""

    def __init__(self, frame: _native.Frame, session: _native.Session | None = None) -> None:
        if session is None:
            raise TypeError("a session makes frames: write bowstring.from_dict or from_arrow")
        self._frame = frame
        self._session = session

    @property
    def schema(self) -> pa.Schema:
        """The columns without their qualifiers, so names may repeat."""
        return self._frame.schema()

    @property
    def columns(self) -> list[str]:
        """The names of the columns, without their qualifiers."""
        return list(self.schema.names)

    @property
    def qualified_columns(self) -> list[str]:
        """The names of the columns as a query would write them, such as `t1.id`."""
        return self._frame.qualified_names()

    def to_arrow(self, *, client: Client | None = None) -> pa.Table:
        """Runs the query, on a Dask cluster if given its `client`.

        By default it fails if two columns share a name.
        """
        if client is None:
            with Progress(self._session):
                return self._frame.collect()
        from bowstring import _distributed

        return _distributed.run(self._frame, client).table

    def to_pandas(self, *, client: Client | None = None) -> pd.DataFrame:
        """Runs the query into a pandas frame. No column becomes its index.

        A column of integers that has a NULL gets a nullable type, such as `Int64`.
        """
        return _pandas.to_pandas(self.to_arrow(client=client))

    def to_polars(self, *, client: Client | None = None) -> pl.DataFrame:
        """Runs the query into a Polars frame."""
        return _polars.to_polars(self.to_arrow(client=client))

    def to_pylist(self, *, client: Client | None = None) -> list[dict[str, Any]]:
        """Runs the query, and gives each row as a dict of Python's values."""
        if client is None:
            with Progress(self._session):
                rows = _native.ResultRows.collected(self._frame)
        else:
            rows = _native.ResultRows.of_table(self.to_arrow(client=client))
        return rows.fetch(sys.maxsize, True)

    def to_numpy(self, *, client: Client | None = None) -> NDArray[Any]:
        """Runs the query into an array of two dimensions.

        Integers beside floats or NULL become floats, with NULL as NaN. Where no type of numpy's
        holds every value unchanged, the array holds Python's objects.
        """
        array: NDArray[Any] = _matrix.to_matrix(self.to_arrow(client=client))
        return array

    def to_reader(self) -> pa.RecordBatchReader:
        """Runs the query a little ahead of the reader. Dropping the reader stops it."""
        batches = self._frame.batches()
        return pa.RecordBatchReader.from_batches(batches.schema(), batches)

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        """The same as `to_reader`, for any library. A failure reaches it as text only."""
        return self._frame.stream()

    def count(self) -> int:
        """Runs the query, and gives the number of its rows."""
        with Progress(self._session):
            return self._frame.count()

    def show(self, max_rows: int = 20) -> None:
        """Prints the first rows. Columns that share a name are shown with their qualifiers."""
        with Progress(self._session):
            text = self._frame.show(max_rows)
        print(text, end="")

    def explain(self, *, analyze: bool = False, client: Client | None = None) -> str:
        """The optimized plan; with `analyze`, as it ran, with rows, time and memory.

        With a `client`, its stages on that cluster, and with `analyze` their times and bytes.
        """
        if client is None:
            with Progress(self._session):
                return self._frame.explain(analyze)
        from bowstring import _distributed

        return _distributed.explain(self._frame, client, analyze)

    def explain_graphviz(self) -> str:
        """The optimized plan as a picture, in Graphviz's DOT language."""
        return self._frame.explain_graphviz()

    def to_sql(self) -> str:
        """A query that gives this frame's names, types and rows when its session runs it.

        Data that has no name in the session is written out if it is small, and otherwise fails
        with `not_supported`.
        """
        return self._frame.to_sql()

    def lineage(self) -> dict[str, list[str]]:
        """Each column's sources, by table name and not by alias: `{"name": ["t2.name"]}`."""
        return self._frame.lineage()

    def lineage_graphviz(self) -> str:
        """The lineage as a picture, in Graphviz's DOT language."""
        return self._frame.lineage_graphviz()

    def write_file(self, path: Path, *, client: Client | None = None, **options: Option) -> None:
        """Runs the query into a file, as COPY does. The extension or `format` tells the format.

        With `partition_by`, the path is a folder, which `append` or `overwrite_partitions` adds to.
        After a failure the target is as it was.
        With a `client`, the workers write, and a path without a format's extension is a folder too.
        """
        if client is None:
            with Progress(self._session):
                self._frame.write(os.fsencode(path), native_options(options))
            return
        from bowstring import _distributed

        _distributed.write(self._frame, client, path, native_options(options))

    def write_parquet(self, path: Path, *, client: Client | None = None, **options: Option) -> None:
        """`write_file`, as Parquet."""
        self.write_file(path, client=client, format="parquet", **options)

    def write_csv(self, path: Path, *, client: Client | None = None, **options: Option) -> None:
        """`write_file`, as CSV."""
        self.write_file(path, client=client, format="csv", **options)

    def write_json(self, path: Path, *, client: Client | None = None, **options: Option) -> None:
        """`write_file`, as a line of JSON for each row."""
        self.write_file(path, client=client, format="jsonl", **options)

    def write_ipc(self, path: Path, *, client: Client | None = None, **options: Option) -> None:
        """`write_file`, as an Arrow IPC file."""
        self.write_file(path, client=client, format="arrow", **options)

    def create_table(self, name: str, *, if_exists: IfExists = "fail") -> None:
        """Runs the query into a new table of the session. The name is written as in SQL."""
        with Progress(self._session):
            self._frame.create_table(name, _choice(if_exists))

    def insert_into(self, name: str) -> None:
        """Adds the rows to a table of the session, matching columns by name."""
        with Progress(self._session):
            self._frame.insert_into(name)

    def create_temp_view(self, name: str, *, if_exists: IfExists = "fail") -> None:
        """Lets SQL and `SessionContext.table` use this frame under a name, written as in SQL."""
        self._frame.create_view(name, _choice(if_exists))

    def create_or_replace_temp_view(self, name: str) -> None:
        """`create_temp_view`, in place of any table or view of that name."""
        self.create_temp_view(name, if_exists="replace")

    def __repr__(self) -> str:
        return f"<bowstring.DataFrame {self.columns}>"

    def __str__(self) -> str:
        """The first rows; but only the columns if they would use up a stream."""
        if not self._frame.has_result() or self._frame.reads_stream():
            return repr(self)
        with Progress(self._session):
            return self._frame.show(_html.ROWS).rstrip()

    def _repr_html_(self) -> str | None:
        """The same, for a notebook."""
        with Progress(self._session):
            return _html.preview(self._frame) if self._frame.has_result() else None

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        """The same, for IPython's prompt. A notebook asks for this too, and need not run twice."""
        printer.text(repr(self) if in_notebook() else str(self))

    def _attribute_hint(self, name: str) -> str:
        return f"frame[{name!r}]" if name in self._frame.schema().names else ""

    def _ipython_key_completions_(self) -> list[str]:
        return self.columns


def _choice(if_exists: IfExists) -> _native.IfExists:
    check_choice("if_exists", if_exists, IfExists)
    return _native.IfExists[if_exists]
