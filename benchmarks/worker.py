"""Serves one engine's queries over a pipe. It imports no other engine, as they need not be there.

usage: python -m benchmarks.worker ENGINE FOLDER files|memory THREADS LIMIT_MIB PIPE
"""

import os
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

Tables = Mapping[str, Path | pa.Table]
Query = Callable[[str], pa.Table]


def open_bowstring(tables: Tables, threads: int, limit_mib: int = 0) -> Query:
    bowstring = import_module("bowstring")
    context = bowstring.SessionContext(threads=threads, duplicate_output_names="suffix")
    if limit_mib:
        context.sql(f"SET memory_limit = '{limit_mib}MiB'")
    for name, source in tables.items():
        context.register(name, source)
    return lambda sql: context.sql(sql).to_arrow()


def open_duckdb(tables: Tables, threads: int, limit_mib: int = 0) -> Query:
    connection = import_module("duckdb").connect()
    connection.execute("SET enable_progress_bar = false")
    connection.execute(f"SET threads = {threads}")
    connection.execute("SET default_null_order = 'nulls_last_on_asc_first_on_desc'")
    if limit_mib:
        connection.execute(f"SET memory_limit = '{limit_mib}MiB'")
        connection.execute(f"SET temp_directory = '{tempfile.gettempdir()}/duckdb-{os.getpid()}'")
    for name, source in tables.items():
        if isinstance(source, Path):
            connection.execute(f"CREATE VIEW {name} AS FROM '{source}'")
        else:
            connection.register(name, source)
    # TPC-DS Q90 has an alias that is a keyword of DuckDB's.
    return lambda sql: connection.execute(re.sub(r"\) AT,", ') "AT",', sql)).to_arrow_table()


def open_polars(tables: Tables, threads: int) -> Query:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    polars = import_module("polars")
    scans = {
        ".parquet": polars.scan_parquet,
        ".csv": partial(polars.scan_csv, try_parse_dates=True),
    }
    context = polars.SQLContext(
        {
            name: scans[source.suffix](source)
            if isinstance(source, Path)
            else polars.from_arrow(source)
            for name, source in tables.items()
        }
    )
    return lambda sql: context.execute(sql).collect().to_arrow()


def open_datafusion(tables: Tables, threads: int) -> Query:
    os.environ["TOKIO_WORKER_THREADS"] = str(threads)
    datafusion = import_module("datafusion")
    context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(threads))
    for name, source in tables.items():
        if isinstance(source, Path):
            getattr(context, f"register_{source.suffix[1:]}")(name, str(source))
        else:
            batches = source.to_batches()
            context.register_record_batches(name, [batches[i::threads] for i in range(threads)])
    return lambda sql: context.sql(sql).to_arrow_table()


OPENERS: dict[str, Callable[..., Query]] = {
    "bowstring": open_bowstring,
    "duckdb": open_duckdb,
    "polars": open_polars,
    "datafusion": open_datafusion,
}


def peak_mib() -> float:
    """The process's resident peak, on Linux since the last call."""
    status = Path("/proc/self/status")
    if not status.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    kib = int(status.read_text().split("VmHWM:")[1].split()[0])
    Path("/proc/self/clear_refs").write_text("5")
    return kib / 1024


def cap_memory() -> None:
    """An engine that plans a join as a cross product should fail, and leave the machine up."""
    half = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2
    resource.setrlimit(resource.RLIMIT_DATA, (half, half))


def serialized(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def serve(query: Query, pipe: Connection) -> None:
    """Answers SQL with (seconds, MiB) or an error's text, and None with the last result."""
    result = None
    pipe.send(None)
    while True:
        if (sql := pipe.recv()) is None:
            pipe.send(serialized(result))
            continue
        result = None
        peak_mib()
        start = time.perf_counter()
        try:
            result = query(sql)
            pipe.send((time.perf_counter() - start, peak_mib()))
        except Exception as error:
            pipe.send(str(error))


def main(engine: str, folder: str, place: str, threads: str, limit_mib: str, pipe: str) -> None:
    cap_memory()
    paths = Path(folder).iterdir()
    tables = {path.stem: pq.read_table(path) if place == "memory" else path for path in paths}
    limit = {"limit_mib": int(limit_mib)} if int(limit_mib) else {}
    serve(OPENERS[engine](tables, int(threads), **limit), Connection(int(pipe)))


if __name__ == "__main__":
    main(*sys.argv[1:])
