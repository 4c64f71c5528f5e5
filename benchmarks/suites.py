"""The suites: their tables and their queries."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks import data, events

# What each suite reads unless told otherwise.
SOURCES = {"tpch": ["duckdb", "pyarrow", "arrow"], "tpcds": ["duckdb"], "events": ["duckdb"]}


@dataclass
class Suite:
    name: str
    scale: float
    tables: Path
    queries: dict[str, str]

    def folder(self, source: str) -> Path:
        return data.rewritten_by_pyarrow(self.tables) if source == "pyarrow" else self.tables


def load(name: str, scale: float) -> Suite:
    if name == "events":
        return Suite(name, scale, events.tables(scale), dict(events.QUERIES))
    folder = data.tpc(name, scale)
    queries = {path.stem: path.read_text() for path in sorted(folder.glob("queries/*.sql"))}
    return Suite(name, scale, folder / "duckdb", queries)
