"""What a Python program pays at the edges of a query, beside DuckDB's Python module."""

import datetime as dt
import gc
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

import bowstring

IMPORTS = 10
LOOKUPS = 2_000
ROWS = 1_000_000
INSERTED_ROWS = 100_000

ORDERS = """CREATE TABLE orders AS
    SELECT i AS id, (i * 7919 % 1000)::INTEGER AS shop, (i % 9973)::DOUBLE / 8 AS price,
           CASE WHEN i % 10 > 0 THEN 'buyer ' || (i * 104729 % 50000)::VARCHAR END AS buyer,
           TIMESTAMP '2020-01-01' + to_seconds(i * 37) AS placed
    FROM range({rows}) t(i)"""
BY_CITY = """SELECT city, count(*), sum(amount), max(customer) FROM visits
    WHERE customer NOT LIKE '%7' GROUP BY city ORDER BY city"""


@dataclass
class Case:
    """`work` is timed. It gets a connection, and `answer` gets that and what `work` gave."""

    name: str
    work: Callable[[Any], Any]
    answer: Callable[[Any, Any], Any] = lambda _, result: result
    prepare: str = "SELECT 1"
    # The time is shown for one of this many repeats.
    repeats: int = 1
    most_runs: int = sys.maxsize


def look_up(connection: Any) -> list[Any]:
    sql = "SELECT name FROM shops WHERE id = ?"
    return [connection.execute(sql, [i % 100]).fetchall() for i in range(LOOKUPS)]


def to_pandas(connection: Any) -> Any:
    frame = connection.sql("FROM orders")
    return frame.to_pandas() if isinstance(frame, bowstring.DataFrame) else frame.df()


def visits(rows: int, dtype: str) -> pd.DataFrame:
    """The query leaves out `page`, as queries seldom use all of a frame."""
    random = np.random.default_rng(0)

    def texts(prefix: str, distinct: int) -> Any:
        return pd.Series(
            [f"{prefix}{n}" for n in random.integers(distinct, size=rows)], dtype=dtype
        )

    amounts = random.integers(1000, size=rows)
    names = {"city": 200, "customer": 100_000, "page": 5_000}
    return pd.DataFrame({name: texts(name, n) for name, n in names.items()} | {"amount": amounts})


def over_frame(frame: pd.DataFrame) -> Callable[[Any], Any]:
    def work(connection: Any) -> Any:
        connection.register("visits", frame)
        return connection.execute(BY_CITY).fetchall()

    return work


def cases(scale: float) -> Iterator[Case]:
    rows = int(ROWS * scale)
    orders = ORDERS.format(rows=rows)
    shops = (
        "CREATE TABLE shops AS SELECT i AS id, 'shop' || i::VARCHAR AS name FROM range(100) t(i)"
    )
    yield Case("tiny prepared query", look_up, prepare=shops, repeats=LOOKUPS)
    yield Case("fetchall", lambda c: c.execute("FROM orders").fetchall(), prepare=orders)
    first = dt.date(2020, 1, 1)
    inserted = [
        (i, f"item {i}" if i % 10 else None, i / 8, first + dt.timedelta(i % 1000))
        for i in range(int(INSERTED_ROWS * scale))
    ]
    yield Case(
        "executemany",
        lambda c: c.executemany("INSERT INTO items VALUES (?, ?, ?, ?)", inserted),
        lambda c, _: c.execute("FROM items ORDER BY id").fetchall(),
        "CREATE TABLE items (id INTEGER, name VARCHAR, price DOUBLE, added DATE)",
        most_runs=1,
    )
    for dtype in ("str", "object"):
        yield Case(f"pandas frame of {dtype}", over_frame(visits(rows, dtype)))
    yield Case("to_pandas", to_pandas, lambda _, frame: as_table(frame), orders)


def as_table(frame: pd.DataFrame) -> pa.Table:
    """The same for either of pandas' dtypes of strings."""
    table = pa.Table.from_pandas(frame.astype({"buyer": "str"}), preserve_index=False)
    return table.replace_schema_metadata(None)


def measure(case: Case, connect: Callable[[], Any]) -> tuple[float, Any]:
    with connect() as connection:
        connection.execute(case.prepare)
        gc.collect()
        start = time.perf_counter()
        result = case.work(connection)
        seconds = time.perf_counter() - start
        return seconds / case.repeats, case.answer(connection, result)


def import_times() -> tuple[float, float]:
    """Each in a new process, and with its bytecode compiled, as it is once installed."""

    def seconds(module: str) -> float:
        code = f"from time import perf_counter as now; t = now(); import {module}; print(now() - t)"
        return float(subprocess.check_output([sys.executable, "-c", code], env=environment))

    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        turns = [(seconds("bowstring"), seconds("duckdb")) for _ in range(1 + IMPORTS)]
    ours, theirs = map(statistics.median, zip(*turns[1:], strict=True))
    return ours, theirs


def report(name: str, ours: float, theirs: float, is_right: bool = True) -> None:
    note = "" if is_right else "  WRONG"
    print(f"{name:24} {ours * 1000:12.3f} {theirs * 1000:12.3f} {ours / theirs:6.3f}{note}")


def run(scale: float, threads: int, runs: int, only: list[str] | None) -> bool:
    """Whether every answer was right."""
    print(f"\nPython, beside DuckDB {duckdb.__version__}")
    print(f"{'':24} {'bowstring ms':>12} {'DuckDB ms':>12} {'ratio':>6}")
    if not only or "import" in only:
        report("import", *import_times())
    all_right = True
    for case in cases(scale):
        if only and not any(word in case.name for word in only):
            continue
        ours = theirs = float("inf")
        is_right = True
        for _ in range(min(runs, case.most_runs)):
            our_time, our_answer = measure(case, lambda: bowstring.connect(threads=threads))
            their_time, answer = measure(case, lambda: duckdb.connect(config={"threads": threads}))
            ours, theirs = min(ours, our_time), min(theirs, their_time)
            is_right &= our_answer == answer
            del our_answer, answer
        report(case.name, ours, theirs, is_right)
        all_right &= is_right
    return all_right
