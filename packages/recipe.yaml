# The library, the shell, the ADBC driver and the Python module as one conda package.
# `./dev conda-package` runs rattler-build on this, with the version that CMakeLists.txt states.
package:
  name: bowstring
  version: ${{ env.get("BOWSTRING_VERSION") }}

source:
  path: ..

build:
  number: 0
  python:
    version_independent: true
  dynamic_linking:
    # CMake's run paths are relative already. rattler-build would rewrite the module's for its place
    # in the archive, which is not where it is installed.
    binary_relocation: false
  script:
    env:
      LAUNCHER: ${{ env.get("BOWSTRING_LAUNCHER", default="") }}
    content:
      # The compiler that the code is tested and measured with, and without conda's usual flags.
      - triplet=$(uname -m)-conda-linux-gnu
      - export CXX=$triplet-clang++ LDFLAGS="-Wl,-rpath-link,$PREFIX/lib"
      - export CXXFLAGS="-ffile-prefix-map=$SRC_DIR=. -ffile-prefix-map=$PREFIX=prefix"
      - export CXXFLAGS="$CXXFLAGS -isystem $PREFIX/include"
      - >-
        cmake -S . -B build -G Ninja
        -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib
        -DCMAKE_SYSROOT="$BUILD_PREFIX/$triplet/sysroot" -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
        -DCMAKE_CXX_COMPILER_LAUNCHER="$LAUNCHER" -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=OFF
        -DBOWSTRING_BUILD_PYTHON=ON -DPython_EXECUTABLE="$PYTHON"
      - cmake --build build --parallel "$CPU_COUNT"
      - cmake --install build --strip

requirements:
  build:
    - clangxx_impl_${{ target_platform }} 22.*
    - libgcc-devel_${{ target_platform }} 15.*
    - libstdcxx-devel_${{ target_platform }} 15.*
    # The oldest glibc that the package runs on.
    - sysroot_${{ target_platform }} 2.28.*
    - cmake
    - ninja
  host:
    - python 3.12.*
    - python-abi3 3.12.*
    - nanobind
    - scikit-build-core
    - libadbc-driver-manager
    - libarrow 25.*
    - libarrow-compute 25.*
    - libparquet 25.*
    - cli11
    - croaring
    - expat
    - fast_float
    - fmt
    - libcurl
    - libedit
    - libhwy
    - libiconv
    - libutf8proc
    - minizip 4.0.*
    - ncurses
    - nlohmann_json
    - openssl
    - re2
    - simdjson
    - xxhash
  run:
    - python >=3.12
    - pyarrow
    - libgcc >=15
    - libstdcxx >=15
  ignore_run_exports:
    # Only their headers are used.
    from_package: [cli11, libadbc-driver-manager, xxhash]

tests:
  - python:
      imports: [bowstring]
      pip_check: false
  - script:
      - bowstring -f examples/aliases.sql
      - python examples/aliases.py
    files:
      source: [examples/aliases.py, examples/aliases.sql]

about:
  summary: An embeddable query engine on Apache Arrow
  license: Apache-2.0
  license_file: LICENSE
