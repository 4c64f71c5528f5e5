from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from bowstring._options import Option, Path, native_options

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from bowstring import _native


@dataclass
class _Stream:
    capsule: object

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self.capsule


class DataFrame:
    """A query whose names are resolved. It runs each time that its rows are asked for."""

    def __init__(self, frame: _native.Frame) -> None:
        self._frame = frame

    @property
    def columns(self) -> list[str]:
        """The names of the columns, without their qualifiers."""
        return self._frame.columns()

    def to_arrow(self) -> pa.Table:
        return pa.RecordBatchReader.from_stream(_Stream(self._frame.collect())).read_all()

    def to_pandas(self) -> pd.DataFrame:
        return self.to_arrow().to_pandas()

    def to_polars(self) -> pl.DataFrame:
        import polars as pl

        return pl.DataFrame(self.to_arrow())

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        """Runs the query a little ahead of whoever reads it."""
        return self._frame.stream()

    def write_file(self, path: Path, **options: Option) -> None:
        """Runs the query into a file, as COPY does. The extension or `format` tells the format.

        With `partition_by`, the path is a folder. After a failure the target is as it was.
        """
        self._frame.write(os.fsencode(path), native_options(options))

    def write_parquet(self, path: Path, **options: Option) -> None:
        self.write_file(path, format="parquet", **options)

    def write_csv(self, path: Path, **options: Option) -> None:
        self.write_file(path, format="csv", **options)

    def write_json(self, path: Path, **options: Option) -> None:
        self.write_file(path, format="jsonl", **options)

    def write_ipc(self, path: Path, **options: Option) -> None:
        self.write_file(path, format="arrow", **options)

    def explain(self, *, analyze: bool = False) -> str:
        """The optimized plan; with `analyze`, as it ran, with rows, time and memory."""
        return self._frame.explain(analyze)

    def create_or_replace_temp_view(self, name: str) -> None:
        self._frame.create_view(name)

    def __repr__(self) -> str:
        return f"<bowstring.DataFrame {self.columns}>"
