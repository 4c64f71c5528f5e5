"""Parquet on an S3 server that is 30 ms away: the time of TPC-H, and what a query fetches."""

import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import bowstring
from benchmarks import answers, suites
from benchmarks.cluster import best_of
from benchmarks.s3_server import Bucket, run_minio
from benchmarks.slow_proxy import SlowProxy, slow_proxy

DELAY = 0.03
MOST_RATIO, MOST_EXTRA_SECONDS = 1.5, 0.3
MOST_BYTES_RATIO = 1.2
PARTITIONS = 1000
MIB = 1 << 20

type Connect = Callable[[], bowstring.SessionContext]


def answer(context: bowstring.SessionContext, sql: str) -> pa.Table:
    return context.sql(sql).to_arrow()


def time_queries(
    queries: dict[str, str],
    local: bowstring.SessionContext,
    remote: bowstring.SessionContext,
    proxy: SlowProxy,
    runs: int,
) -> bool:
    print("query  local s  S3 s  target s  requests  fetched MiB")
    all_right, local_total, remote_total, missed = True, 0.0, 0.0, 0
    for name, sql in queries.items():
        local_seconds, expected = best_of(runs, partial(answer, local, sql))
        proxy.take_traffic()
        seconds, table = best_of(runs, partial(answer, remote, sql))
        traffic = proxy.take_traffic()
        target = MOST_RATIO * local_seconds + MOST_EXTRA_SECONDS
        problem = answers.difference(table, expected, sql)
        print(
            f"{name:5}  {local_seconds:7.2f}  {seconds:4.2f}  {target:8.2f}  "
            f"{len(traffic.targets) // runs:8}  {traffic.received / runs / MIB:11.1f}"
            + (f"  WRONG: {problem}" if problem else ""),
            flush=True,
        )
        all_right &= problem is None
        local_total += local_seconds
        remote_total += seconds
        missed += seconds > target
    target = MOST_RATIO * local_total + MOST_EXTRA_SECONDS * len(queries)
    print(f"total  {local_total:7.2f}  {remote_total:4.2f}  {target:8.2f}")
    print(f"{missed} of {len(queries)} queries take longer than their own target")
    return all_right


def count_column_bytes(path: Path, url: str, connect: Connect, proxy: SlowProxy) -> bool:
    """The footer and the responses' headers count as fetched."""
    footer = pq.read_metadata(path)
    print(f"\none column of {path.stem}, with a target of {MOST_BYTES_RATIO} times its bytes")
    print("column           stored MiB  fetched MiB  ratio")
    all_right = True
    for column in ("l_comment", "l_extendedprice", "l_quantity", "l_returnflag"):
        index = footer.schema.names.index(column)
        groups = map(footer.row_group, range(footer.num_row_groups))
        stored = sum(group.column(index).total_compressed_size for group in groups)
        sql = f"SELECT count(DISTINCT hash({column}) % 1000) FROM '{{}}'"
        proxy.take_traffic()
        table = answer(connect(), sql.format(url))
        fetched = proxy.take_traffic().received
        all_right &= table.equals(answer(connect(), sql.format(path)))
        print(f"{column:15}  {stored / MIB:10.2f}  {fetched / MIB:11.2f}  {fetched / stored:5.2f}")
    return all_right


def count_opened_files(bucket: Bucket, connect: Connect, proxy: SlowProxy) -> bool:
    def put(day: int) -> None:
        out = pa.BufferOutputStream()
        pq.write_table(pa.table({"x": [day] * 100}), out)
        bucket.put(f"days/day={day}/part.parquet", out.getvalue().to_pybytes())

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(put, range(PARTITIONS)))
    url, context = f"{bucket.url}/days/", connect()
    context.register("days", url)
    context.table("days")
    print(f"\none of {PARTITIONS:,} partitions")
    print("table          s  requests  its files  other files")
    all_right = True
    for label, table in (("registered", "days"), ("by its URL", f"'{url}'")):
        proxy.take_traffic()
        sql = f"SELECT sum(x) AS total FROM {table} WHERE day = 500"
        seconds, found = best_of(1, partial(answer, context, sql))
        targets = proxy.take_traffic().targets
        files = {target for target in targets if target.endswith(".parquet")}
        own = sum("day%3D500/" in file for file in files)
        print(f"{label:10}  {seconds:4.2f}  {len(targets):8}  {own:9}  {len(files) - own:11}")
        all_right &= found["total"].to_pylist() == [50_000]
    return all_right


def run(scale: float, threads: int, runs: int, only: list[str] | None) -> bool:
    """Whether every answer was the local one."""
    suite = suites.load("tpch", scale)
    queries = {name: sql for name, sql in suite.queries.items() if not only or name in only}
    with (
        tempfile.TemporaryDirectory() as folder,
        run_minio(Path(folder)) as server,
        slow_proxy(server.port, DELAY) as proxy,
    ):
        bucket = server.new_bucket()
        bucket.upload(suite.tables, "tpch")

        def connect() -> bowstring.SessionContext:
            context = bowstring.SessionContext(threads=threads)
            for name, value in (bucket.settings | {"s3_endpoint": proxy.url}).items():
                context.sql(f"SET {name} = '{value}'")
            return context

        local, remote = connect(), connect()
        for path in suite.tables.glob("*.parquet"):
            local.register(path.stem, path)
            remote.register(path.stem, f"{bucket.url}/tpch/{path.name}")
        print(f"TPC-H at scale {scale:g} on {threads} threads, {DELAY * 1000:g} ms a request")
        all_right = time_queries(queries, local, remote, proxy, runs)
        url = f"{bucket.url}/tpch/lineitem.parquet"
        all_right &= count_column_bytes(suite.tables / "lineitem.parquet", url, connect, proxy)
        all_right &= count_opened_files(bucket, connect, proxy)
    return all_right
