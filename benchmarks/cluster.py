"""TPC-H on a Dask cluster of one-thread workers, beside one context with as many threads."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from distributed import Client, LocalCluster

import bowstring
from benchmarks import answers, suites
from bowstring import cluster

MOST_RATIO = 2.5
MIB = 1 << 20


@contextmanager
def local_cluster(workers: int, memory_limit: str = "auto") -> Iterator[Client]:
    """Worker processes that only this machine can reach, with no dashboard."""
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=memory_limit,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address=None,
            # Dask's page of metrics is served even without a dashboard.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as processes,
        Client(processes, set_as_default=False) as client,
    ):
        yield client


def best_of[T](runs: int, query: Callable[[], T]) -> tuple[float, T]:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = query()
        times.append(time.perf_counter() - start)
    return min(times), result


def run(scale: float, workers: int, runs: int, only: list[str] | None) -> bool:
    """Whether every answer was the local one."""
    suite = suites.load("tpch", scale)
    context = bowstring.SessionContext(threads=workers)
    for path in suite.tables.glob("*.parquet"):
        context.register(path.stem, path)

    def here(sql: str) -> object:
        return context.sql(sql).to_arrow()

    def there(sql: str) -> cluster.Run:
        return cluster.run(context.sql(sql), client)

    print(f"TPC-H at scale {scale:g}: {workers} threads, and {workers} workers of one thread")
    print("query  local s  cluster s  ratio  stages  shuffled MiB  to client KiB")
    all_right, local_total, cluster_total, shuffled = True, 0.0, 0.0, 0
    with local_cluster(workers) as client:
        for name, sql in suite.queries.items():
            if only and name not in only:
                continue
            local_seconds, expected = best_of(runs, partial(here, sql))
            seconds, outcome = best_of(runs, partial(there, sql))
            stages = outcome.pieces[-1].stage
            to_client = sum(piece.bytes_out for piece in outcome.pieces if piece.stage == stages)
            problem = answers.difference(outcome.table, expected, sql)
            print(
                f"{name:5}  {local_seconds:7.2f}  {seconds:9.2f}  {seconds / local_seconds:5.2f}  "
                f"{stages:6}  {outcome.bytes_shuffled / MIB:12.1f}  {to_client / 1024:13.1f}"
                + (f"  WRONG: {problem}" if problem else ""),
                flush=True,
            )
            all_right &= problem is None
            local_total += local_seconds
            cluster_total += seconds
            shuffled += outcome.bytes_shuffled
    ratio = cluster_total / local_total
    print(f"total  {local_total:7.2f}  {cluster_total:9.2f}  {ratio:5.2f}  {shuffled / MIB:20.1f}")
    print(f"the target at scale 10 is a ratio of at most {MOST_RATIO}")
    return all_right
