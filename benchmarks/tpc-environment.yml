# This build of DuckDB has the TPC-H and TPC-DS generators and queries built in.
name: bowstring-tpc
channels: [conda-forge]
dependencies:
  - python=3.12
  - python-duckdb=1.1.3
