# The oldest Python, pyarrow and SQLAlchemy that pyproject.toml allows, and what tests/python imports.
name: bowstring-oldest
channels: [conda-forge]
dependencies:
  - python=3.12
  - pyarrow=24.0.0
  - pytest
  - narwhals
  - pandas
  - polars
  - python-duckdb=1.5
  - sqlalchemy=2.0
