"""Benchmarks and answer checks against DuckDB. Run them with `./dev bench`."""
