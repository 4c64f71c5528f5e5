# What `./dev wheel` and `./dev conda-package` run in. The wheel bundles these builds of the libraries.
name: bowstring-packages
channels: [conda-forge]
dependencies:
  # The oldest glibc that the packages run on.
  - sysroot_linux-64=2.28
  - clangxx=22
  - libstdcxx-devel_linux-64=15
  - libgcc-devel_linux-64=15
  - cmake
  - ninja
  - ccache
  - libarrow=25
  - libarrow-compute=25
  - libparquet=25
  - libhwy
  - libiconv
  - libcurl
  - croaring
  - expat
  - minizip=4.0
  - nlohmann_json
  - openssl
  - re2
  - fmt
  - xxhash
  - fast_float
  - simdjson
  - libutf8proc
  # Arrow is built with these inside, and the wheel takes their licences from here.
  - mimalloc
  - xsimd
  - python=3.12
  - nanobind
  - scikit-build-core
  - python-build
  - auditwheel
  - patchelf
  - wheel
  - rattler-build
