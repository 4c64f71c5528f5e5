# The pyarrow whose Arrow is also the one that the wheel bundles.
name: bowstring-newest
channels: [conda-forge]
dependencies:
  - python=3.13
  - python-gil
  - pyarrow=25
