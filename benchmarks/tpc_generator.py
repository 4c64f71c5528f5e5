"""Writes a TPC database and its queries. Runs in the environment of tpc-environment.yml.

usage: tpc_generator.py tpch|tpcds SCALE DATABASE QUERY_FOLDER
"""

import sys
from pathlib import Path

import duckdb

GENERATORS = {"tpch": "dbgen", "tpcds": "dsdgen"}


def main(suite: str, scale: str, database: str, query_folder: str) -> None:
    with duckdb.connect(database) as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"CALL {GENERATORS[suite]}(sf = {float(scale)})")
        queries = connection.execute(f"SELECT query_nr, query FROM {suite}_queries()").fetchall()
    for number, text in queries:
        Path(query_folder, f"q{number:02}.sql").write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
