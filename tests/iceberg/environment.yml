# pyiceberg writes the Iceberg tables of the tests. Its package needs an older Python than bowstring's.
name: bowstring-iceberg
channels: [conda-forge]
dependencies:
  - python=3.13
  - pyiceberg
  - pyarrow
  - sqlalchemy
  - fastavro
  - cramjam
  - zstandard
