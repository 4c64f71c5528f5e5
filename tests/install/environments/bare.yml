# The newest Python, and none of the optional libraries.
name: bowstring-bare
channels: [conda-forge]
dependencies:
  - python=3.14
  - python-gil
  - pyarrow=24
