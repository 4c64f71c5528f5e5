from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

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

    def explain(self, *, analyze: bool = False) -> str:
        """The optimized plan; with `analyze`, as it ran, with rows, time and memory."""
        return self._frame.explain(analyze)

    def create_or_replace_temp_view(self, name: str) -> None:
        self._frame.create_view(name)

    def __repr__(self) -> str:
        return f"<bowstring.DataFrame {self.columns}>"
