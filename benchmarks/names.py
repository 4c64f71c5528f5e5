"""How long it takes to check a long script or a project, and to suggest a name among very many."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

import bowstring
from benchmarks import projects

STATEMENTS = 1000
TABLES = 100
COLUMNS = 10_000
FAULTS = {"unknown_column": "a.amuont", "ambiguous_column": "id", "unknown_table": "z.id"}


def script() -> tuple[str, int]:
    """Tables, views and queries over three tables, and how many have a fault."""
    columns = "id BIGINT, parent BIGINT, amount DECIMAL(12,2), day DATE, note VARCHAR"
    statements = [f"CREATE TABLE t{i} ({columns}, own{i} INTEGER)" for i in range(TABLES)]
    faults = 0
    for i in range(STATEMENTS - TABLES):
        a, b, c = ((i + step) % TABLES for step in (0, 1, 7))
        is_faulty = i % 10 == 9
        faults += is_faulty
        counted = list(FAULTS.values())[faults % len(FAULTS)] if is_faulty else "a.id"
        query = f"""SELECT a.note, b.own{b}, count({counted}) AS n, sum(b.amount) AS total
            FROM t{a} a JOIN t{b} b ON b.parent = a.id LEFT JOIN t{c} c ON c.id = b.id
            WHERE a.day >= DATE '2024-01-01'
              AND EXISTS (SELECT 1 FROM t{c} d WHERE d.parent = c.id AND d.amount > {i})
            GROUP BY a.note, b.own{b} ORDER BY total DESC"""
        statements.append(f"CREATE VIEW v{i} AS {query}" if i % 10 == 0 else query)
    return ";\n".join(statements) + ";\n", faults


def report(what: str, goal_ms: int, runs: int, attempt: Callable[[], bool]) -> bool:
    times, all_right = [], True
    for _ in range(runs):
        start = time.perf_counter()
        all_right &= attempt()
        times.append((time.perf_counter() - start) * 1000)
    print(f"{what:<36}{min(times):10.1f}{goal_ms:9}{'' if all_right else '  WRONG'}")
    return all_right


def check_script(runs: int) -> bool:
    text, faults = script()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "script.sql")
        path.write_text(text)

        def finds_every_fault() -> bool:
            command = [os.environ["BOWSTRING_SHELL"], "--check", "-f", str(path)]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            return done.returncode == 1 and (done.stdout + done.stderr).count("error[") == faults

        return report(f"--check of {STATEMENTS:,} statements", 1000, runs, finds_every_fault)


def suggest_column(runs: int) -> bool:
    context = bowstring.SessionContext()
    context.register("wide", pa.table({f"measurement_{i:05}": [i] for i in range(COLUMNS)}))

    def names_the_column() -> bool:
        try:
            context.sql("SELECT maesurement_07351 FROM wide")
        except bowstring.Error as error:
            return error.code == "unknown_column" and "measurement_07351" in str(error.hint)
        return False

    return report(f"a suggestion among {COLUMNS:,} columns", 50, runs, names_the_column)


def run(runs: int) -> bool:
    """Whether every answer was right."""
    print(f"\n{'':<36}{'best ms':>10}{'goal ms':>9}")
    return check_script(runs) & suggest_column(runs) & projects.run(runs)
