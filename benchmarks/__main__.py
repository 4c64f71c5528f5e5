"""Measures bowstring beside DuckDB and checks the answers."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks import (
    chart,
    cluster,
    delta,
    lake,
    lineage,
    measure,
    memory,
    names,
    planning,
    python_module,
    refactoring,
    startup,
    stopping,
    suites,
    sweep,
    to_sql,
)


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    others = [
        "sweep",
        "planning",
        "memory",
        "stopping",
        "startup",
        "python",
        "names",
        "lineage",
        "refactoring",
        "to_sql",
        "cluster",
        "lake",
        "all",
    ]
    parser.add_argument("suite", nargs="?", default="tpch", choices=[*suites.SOURCES, *others])
    parser.add_argument(
        "--source",
        nargs="+",
        choices=["duckdb", "pyarrow", "arrow"],
        help="Parquet as DuckDB or pyarrow writes it, or Arrow tables in memory",
    )
    parser.add_argument(
        "--queries",
        nargs="+",
        help="only these, such as q01 q06; in the sweep, regular expressions",
    )
    parser.add_argument(
        "--also",
        nargs="+",
        default=[],
        choices=measure.EXTRAS,
        help="other engines, or bowstring on one thread, in the same run",
    )
    parser.add_argument(
        "--scale", nargs="+", type=float, default=[1], help="two scales show how the time grows"
    )
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    parser.add_argument("--chart", type=Path, help="also draw the ratios in this image")
    return parser


def run_suite(name: str, options: argparse.Namespace) -> list[measure.Result]:
    scales = [suites.load(name, scale) for scale in options.scale]
    for suite in scales:
        if unknown := set(options.queries or ()) - set(suite.queries):
            sys.exit(f"{name} has no query {', '.join(sorted(unknown))}")
        suite.queries = {query: suite.queries[query] for query in options.queries or suite.queries}
    results = []
    for source in options.source or suites.SOURCES[name]:
        first, *others = (
            measure.measure(suite, source, options.also, options.threads, options.runs)
            for suite in scales
        )
        for other in others:
            measure.print_growth(first, other)
        results += [first, *others]
    return results


def main() -> int:
    options = argument_parser().parse_args()
    chosen = [name for name in suites.SOURCES if options.suite in (name, "all")]
    results = [result for name in chosen for result in run_suite(name, options)]
    all_right = all(result.all_right for result in results)
    if options.suite in ("sweep", "all"):
        swept, is_right = sweep.run(
            options.scale[0], options.queries, options.threads, options.runs
        )
        results.append(swept)
        all_right &= is_right
    if options.suite in ("planning", "all"):
        all_right &= planning.run(options.threads, options.runs)
    if options.suite in ("memory", "all"):
        all_right &= memory.run(options.scale[0], options.queries, options.threads, options.runs)
    if options.suite in ("stopping", "all"):
        stopping.run(options.queries, options.threads)
    if options.suite in ("startup", "all"):
        all_right &= startup.run()
    if options.suite in ("python", "all"):
        all_right &= python_module.run(
            options.scale[0], options.threads, options.runs, options.queries
        )
    if options.suite in ("names", "all"):
        all_right &= names.run(options.runs)
    if options.suite in ("lineage", "all"):
        all_right &= lineage.run(options.scale[0])
    if options.suite in ("refactoring", "all"):
        all_right &= refactoring.run()
    if options.suite in ("to_sql", "all"):
        all_right &= to_sql.run(options.scale[0])
    if options.suite in ("cluster", "all"):
        all_right &= cluster.run(options.scale[0], options.threads, options.runs, options.queries)
    if options.suite in ("lake", "all"):
        all_right &= lake.run(options.scale[0], options.threads, options.runs, options.queries)
        all_right &= delta.run(options.scale[0], options.threads, options.runs)
    if options.json:
        options.json.write_text(json.dumps([asdict(result) for result in results], indent=1))
    if options.chart and results:
        chart.draw(results, options.chart)
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
