"""Writes a TPC database and its queries. Runs in the environment of tpc-environment.yml.

usage: tpc_generator.py tpch|tpcds SCALE DATABASE QUERY_FOLDER
"""

import math
import sys
from pathlib import Path

import duckdb

GENERATORS = {"tpch": "dbgen", "tpcds": "dsdgen"}


def steps(suite: str, scale: float) -> list[str]:
    """dbgen holds what it makes in memory, so a large scale is made a piece at a time."""
    if suite != "tpch" or scale <= 1:
        return [f"sf = {scale}"]
    count = math.ceil(scale)
    return [f"sf = {scale}, children = {count}, step = {step}" for step in range(count)]


def main(suite: str, scale: str, database: str, query_folder: str) -> None:
    with duckdb.connect(database) as connection:
        connection.execute("SET enable_progress_bar = false")
        for arguments in steps(suite, float(scale)):
            connection.execute(f"CALL {GENERATORS[suite]}({arguments})")
        queries = connection.execute(f"SELECT query_nr, query FROM {suite}_queries()").fetchall()
    for number, text in queries:
        Path(query_folder, f"q{number:02}.sql").write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
