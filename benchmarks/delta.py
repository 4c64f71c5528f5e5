"""A local Delta table beside its own Parquet files, and how planning grows with its files."""

import json
import os
import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

import pyarrow as pa

import bowstring
from benchmarks import answers, suites
from benchmarks.planning import fastest


def collect(session: bowstring.SessionContext, sql: str) -> pa.Table:
    return session.sql(sql).to_arrow()


def compare_scans(folder: Path, scale: float, threads: int, runs: int) -> bool:
    suite = suites.load("tpch", scale)
    database = bowstring.connect(folder / "delta", threads=threads)
    plain = bowstring.SessionContext(threads=threads)
    for path in suite.tables.glob("*.parquet"):
        database.read_parquet(path).create_table(path.stem)
        shutil.copytree(
            folder / "delta" / path.stem,
            folder / "plain" / path.stem,
            ignore=shutil.ignore_patterns("_delta_log"),
            copy_function=os.link,
        )
        plain.register(path.stem, folder / "plain" / path.stem)
    print(f"\n{'TPC-H, ms':<12}{'Delta':>9}{'Parquet':>9}{'ratio':>7}")
    all_right, delta_total, plain_total = True, 0.0, 0.0
    for name, sql in suite.queries.items():
        ours = base = float("inf")
        # They take turns, so that a slow spell of the machine falls on both.
        for _ in range(runs):
            took, found = fastest(partial(collect, database, sql), 1)
            ours = min(ours, took)
            took, expected = fastest(partial(collect, plain, sql), 1)
            base = min(base, took)
        difference = answers.difference(found, expected, sql)
        all_right &= difference is None
        delta_total, plain_total = delta_total + ours, plain_total + base
        print(f"{name:<12}{ours:>9.1f}{base:>9.1f}{ours / base:>7.2f}  {difference or ''}")
    print(f"{'all':<12}{delta_total:>9.1f}{plain_total:>9.1f}{delta_total / plain_total:>7.2f}")
    return all_right


def write_many_files(table: Path, count: int) -> None:
    """A file for each id, with the ids as partitions and in the statistics."""
    rows = f"SELECT range AS p, range AS id, range::VARCHAR AS s FROM range({count})"
    create = f"CREATE TABLE {table.name} PARTITIONED BY (p) AS {rows}"
    bowstring.connect(table.parent).sql(create)
    added = (table / "_delta_log" / f"{0:020}.json").read_text().splitlines()
    if sum("add" in json.loads(line) for line in added) != count:
        raise RuntimeError("the table does not have a file for each id")


def planning_growth(folder: Path, threads: int, runs: int) -> bool:
    print(f"\n{'One row by statistics, ms':<28}{'first':>9}{'again':>9}")
    all_right, times = True, []
    for count in (1000, 10_000):
        table = folder / "many" / f"t{count}"
        write_many_files(table, count)
        session, first = bowstring.SessionContext(threads=threads), float("inf")
        for run in range(runs):
            # Under a new name, the process has not read its log before.
            table = table.rename(table.with_name(f"t{count}_{run}"))
            sql = f"SELECT s FROM '{table}' WHERE id = 77"
            start = time.perf_counter()
            all_right &= collect(session, sql)["s"].to_pylist() == ["77"]
            first = min(first, (time.perf_counter() - start) * 1000)
        again, _ = fastest(partial(collect, session, sql), runs)
        times.append((first, again))
        print(f"{f'{count} files':<28}{first:>9.1f}{again:>9.1f}")
    (first, again), (more_first, more_again) = times
    print(f"{'growth':<28}{more_first / first:>9.1f}{more_again / again:>9.1f}")
    return all_right


def run(scale: float, threads: int, runs: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        scans_are_right = compare_scans(Path(folder), scale, threads, runs)
        return planning_growth(Path(folder), threads, runs) and scans_are_right
