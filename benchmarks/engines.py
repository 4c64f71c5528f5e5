"""Each engine in a process of its own, so that its memory can be told from the other's."""

import multiprocessing
import re
import resource
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

import bowstring
from benchmarks import data

Tables = Mapping[str, Path | pa.Table]
Query = Callable[[str], pa.Table]


class EngineFailure(Exception):
    pass


@dataclass
class Run:
    seconds: float
    peak_mib: float


def open_bowstring(tables: Tables, threads: int) -> Query:
    context = bowstring.SessionContext(threads=threads, duplicate_output_names="suffix")
    for name, source in tables.items():
        context.register(name, source)
    return lambda sql: context.sql(sql).to_arrow()


def open_duckdb(tables: Tables, threads: int) -> Query:
    connection = data.connect()
    connection.execute(f"SET threads = {threads}")
    connection.execute("SET default_null_order = 'nulls_last_on_asc_first_on_desc'")
    for name, source in tables.items():
        if isinstance(source, Path):
            connection.read_parquet(str(source)).create_view(name)
        else:
            connection.register(name, source)
    # TPC-DS Q90 has an alias that is a keyword of DuckDB's.
    return lambda sql: connection.execute(re.sub(r"\) AT,", ') "AT",', sql)).to_arrow_table()


def peak_mib() -> float:
    """The process's resident peak, on Linux since the last call."""
    status = Path("/proc/self/status")
    if not status.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    kib = int(status.read_text().split("VmHWM:")[1].split()[0])
    Path("/proc/self/clear_refs").write_text("5")
    return kib / 1024


def serve(name: str, folder: Path, in_memory: bool, threads: int, pipe: Connection) -> None:
    tables = {p.stem: pq.read_table(p) if in_memory else p for p in folder.glob("*.parquet")}
    query = {"bowstring": open_bowstring, "duckdb": open_duckdb}[name](tables, threads)
    result = None
    pipe.send(None)
    while True:
        if (sql := pipe.recv()) is None:
            pipe.send(result)
            continue
        result = None
        peak_mib()
        start = time.perf_counter()
        try:
            result = query(sql)
            pipe.send(Run(time.perf_counter() - start, peak_mib()))
        except Exception as error:
            pipe.send(EngineFailure(f"{name}: {error}"))


class Engine:
    """`name` is bowstring or duckdb. Its tables are the Parquet files in `folder`."""

    def __init__(self, name: str, folder: Path, in_memory: bool, threads: int) -> None:
        self._pipe, self._their_end = multiprocessing.Pipe()
        arguments = (name, folder, in_memory, threads, self._their_end)
        self._process = multiprocessing.get_context("spawn").Process(target=serve, args=arguments)

    def __enter__(self) -> Self:
        self._process.start()
        self._their_end.close()
        self._pipe.recv()
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.terminate()
        self._process.join()

    def run(self, sql: str) -> Run:
        """From the SQL text to the whole result as an Arrow table."""
        self._pipe.send(sql)
        outcome: Run | EngineFailure = self._pipe.recv()
        if isinstance(outcome, EngineFailure):
            raise outcome
        return outcome

    def result(self) -> pa.Table:
        self._pipe.send(None)
        return self._pipe.recv()
