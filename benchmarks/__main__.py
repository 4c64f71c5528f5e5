"""Runs a suite on bowstring and DuckDB in turn, checks the answers, and prints the figures."""

import argparse
import json
import statistics
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks import answers, planning, suites
from benchmarks.engines import Engine, EngineFailure


@dataclass
class Measurement:
    suite: str
    source: str
    query: str
    seconds: float
    peer_seconds: float
    peak_mib: float
    peer_peak_mib: float

    @property
    def ratio(self) -> float:
        return self.seconds / self.peer_seconds


def measure(suite: suites.Suite, source: str, options: argparse.Namespace) -> list[Measurement]:
    """Leaves out the queries that fail or give a wrong answer."""
    print(f"\n{suite.name} from {source}, {options.threads} threads, best of {options.runs}")
    print(f"{'query':<18}{'bowstring ms':>13}{'DuckDB ms':>11}{'ratio':>7}{'MiB':>7}{'DuckDB':>8}")
    measurements = []
    with (
        Engine("bowstring", suite.folder(source), source == "arrow", options.threads) as ours,
        Engine("duckdb", suite.folder(source), source == "arrow", options.threads) as peer,
    ):
        for name, sql in suite.queries.items():
            try:
                runs = [(ours.run(sql), peer.run(sql)) for _ in range(options.runs)]
                problem = answers.difference(ours.result(), peer.result(), sql)
            except EngineFailure as failure:
                problem = str(failure)
            if problem:
                print(f"{name:<18}WRONG: {problem}", flush=True)
                continue
            seconds, peer_seconds = (min(run[i].seconds for run in runs) for i in (0, 1))
            mib, peer_mib = (max(run[i].peak_mib for run in runs) for i in (0, 1))
            row = Measurement(suite.name, source, name, seconds, peer_seconds, mib, peer_mib)
            print(
                f"{name:<18}{seconds * 1000:13.1f}{peer_seconds * 1000:11.1f}{row.ratio:7.2f}"
                f"{mib:7.0f}{peer_mib:8.0f}",
                flush=True,
            )
            measurements.append(row)
    summarize(measurements, len(suite.queries))
    return measurements


def summarize(rows: list[Measurement], asked: int) -> None:
    print(f"{len(rows)} of {asked} answers agree")
    if not rows:
        return
    worst = max(rows, key=lambda row: row.ratio)
    print(
        f"geometric mean {statistics.geometric_mean(row.ratio for row in rows):.2f}, "
        f"worst {worst.ratio:.2f} ({worst.query}); "
        f"total {sum(row.seconds for row in rows):.2f} s "
        f"against {sum(row.peer_seconds for row in rows):.2f} s; "
        f"peak {max(row.peak_mib for row in rows):.0f} MiB "
        f"against {max(row.peer_peak_mib for row in rows):.0f} MiB"
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("suite", nargs="?", default="tpch", choices=[*suites.SOURCES, "planning"])
    parser.add_argument(
        "--source",
        nargs="+",
        choices=["duckdb", "pyarrow", "arrow"],
        help="Parquet as DuckDB or pyarrow writes it, or Arrow tables in memory",
    )
    parser.add_argument("--queries", nargs="+", help="only these, such as q01 q06")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    options = parser.parse_args()
    if options.suite == "planning":
        return planning.main(options.threads, options.runs)

    suite = suites.load(options.suite, options.scale)
    if unknown := set(options.queries or ()) - set(suite.queries):
        parser.error(f"{options.suite} has no query {', '.join(sorted(unknown))}")
    suite.queries = {name: suite.queries[name] for name in options.queries or suite.queries}
    sources = options.source or suites.SOURCES[options.suite]
    rows = [row for source in sources for row in measure(suite, source, options)]
    if options.json:
        options.json.write_text(json.dumps([asdict(row) for row in rows], indent=1))
    return 0 if len(rows) == len(sources) * len(suite.queries) else 1


if __name__ == "__main__":
    sys.exit(main())
