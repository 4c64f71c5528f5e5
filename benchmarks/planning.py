"""Queries whose cost is all in their names and their joins' order."""

import time
from collections.abc import Iterator

import pyarrow as pa

from benchmarks import answers
from benchmarks.worker import Query, open_bowstring, open_duckdb


def cases() -> Iterator[tuple[str, pa.Table, str]]:
    for width in (1000, 10_000):
        sums = ", ".join(f"a.c{i} + b.c{i} AS s{i}" for i in range(width))
        table = pa.table({f"c{i}": [i] for i in range(width)})
        yield f"{width} columns", table, f"SELECT {sums} FROM t a JOIN t b ON a.c0 = b.c0"
    for count in (50, 64):
        tables = ", ".join(f"t t{i}" for i in range(count))
        chain = " AND ".join(f"t{i}.k = t{i + 1}.v" for i in range(count - 1))
        sql = f"SELECT t0.k, t{count - 1}.v FROM {tables} WHERE {chain}"
        yield f"{count}-way join", pa.table({"k": [1], "v": [1]}), sql


def timed(query: Query, sql: str) -> tuple[float, pa.Table]:
    start = time.perf_counter()
    result = query(sql)
    return time.perf_counter() - start, result


def run(threads: int, runs: int) -> bool:
    """Whether every answer was right."""
    print(f"\n{'query':<18}{'bowstring ms':>13}{'DuckDB ms':>11}{'ratio':>7}")
    wrong = False
    for name, table, sql in cases():
        ours, peer = open_bowstring({"t": table}, threads), open_duckdb({"t": table}, threads)
        pairs = [(timed(ours, sql), timed(peer, sql)) for _ in range(runs)]
        seconds, peer_seconds = (min(pair[side][0] for pair in pairs) for side in (0, 1))
        problem = answers.difference(pairs[0][0][1], pairs[0][1][1], sql)
        wrong |= problem is not None
        print(
            f"{name:<18}{seconds * 1000:13.1f}{peer_seconds * 1000:11.1f}"
            f"{seconds / peer_seconds:7.3f}{f'  WRONG: {problem}' if problem else ''}"
        )
    return not wrong
