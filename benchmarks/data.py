"""Benchmark data, generated on first use and kept in the user's cache folder."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import duckdb
import pyarrow.parquet as pq

HERE = Path(__file__).parent
PYARROW_ROW_GROUP = 1024 * 1024  # What pyarrow.parquet.write_table uses.


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base) / "bowstring" / "data"


def cached(folder: Path, generate: Callable[[Path], None]) -> Path:
    """Has `generate` fill `folder` unless it exists. An interrupted run leaves nothing."""
    if not folder.exists():
        print(f"generating {folder}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            staged = Path(scratch, folder.name)
            staged.mkdir()
            generate(staged)
            staged.rename(folder)
    return folder


def connect() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    return connection


def python_of(environment: str) -> Path:
    """The interpreter of `environment`-environment.yml, which is set up if it is missing."""
    command = [HERE.parent / "scripts" / "environment.sh", HERE / f"{environment}-environment.yml"]
    prefix = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return Path(prefix.strip(), "bin", "python")


def tpc(suite: str, scale: float) -> Path:
    """A folder with the tables in duckdb/*.parquet and the queries in queries/*.sql."""

    def generate(folder: Path) -> None:
        database, queries, tables = folder / "generated.db", folder / "queries", folder / "duckdb"
        queries.mkdir()
        tables.mkdir()
        generator = [python_of("tpc"), HERE / "tpc_generator.py"]
        subprocess.run([*generator, suite, str(scale), database, queries], check=True)
        # The generator's own Parquet has no dictionaries for numbers, unlike today's files.
        with duckdb.connect(database, read_only=True) as connection:
            connection.execute("SET enable_progress_bar = false")
            for (name,) in connection.execute("SHOW TABLES").fetchall():
                connection.table(name).write_parquet(str(tables / f"{name}.parquet"))
        database.unlink()

    return cached(cache_folder() / f"{suite}-{scale:g}", generate)


def rewritten_by_pyarrow(tables: Path) -> Path:
    """A sibling of the folder `tables`, with each file as pyarrow writes it by default."""

    def generate(folder: Path) -> None:
        for path in tables.glob("*.parquet"):
            source = pq.ParquetFile(path)
            with pq.ParquetWriter(folder / path.name, source.schema_arrow) as writer:
                for batch in source.iter_batches(PYARROW_ROW_GROUP):
                    writer.write_batch(batch)

    return cached(tables.with_name("pyarrow"), generate)


def rewritten_as_csv(table: Path) -> Path:
    """A sibling of the table's folder, with that one table."""

    def generate(folder: Path) -> None:
        connect().read_parquet(str(table)).write_csv(str(folder / f"{table.stem}.csv"))

    return cached(table.parent.with_name("csv"), generate)
