# DataFusion's package needs an older Arrow than bowstring does.
name: bowstring-datafusion
channels: [conda-forge]
dependencies:
  - python=3.12
  - datafusion
  - pyarrow
