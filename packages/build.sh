#!/usr/bin/env bash
# Builds a package for other machines, with the tools and libraries of packages/environment.yml.
#
# usage: build.sh wheel|conda-package [FOLDER]
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CONDA_PREFIX=$("$root/scripts/environment.sh" "$root/packages/environment.yml")
export CONDA_PREFIX PATH=$CONDA_PREFIX/bin:$PATH
unset PYTHONPATH LD_LIBRARY_PATH LDFLAGS CCACHE_BASEDIR CMAKE_CXX_COMPILER_LAUNCHER

# A CMake list. The settings are arguments, as rattler-build keeps variables from the recipe. CMake
# gets it with -D, so that its probes of the compiler, which do depend on the paths, are not cached.
launcher="$CONDA_PREFIX/bin/ccache;cache_dir=$(ccache --get-config cache_dir);compiler_check=content"
launcher+=";direct_mode=false;prefix_command_cpp=$root/packages/preprocess.sh"
launcher+=";ignore_options=--sysroot=*;sloppiness=locale,time_macros"

wheel() {
  local build=$root/build/wheel
  rm -rf "$build/plain"
  # The compiler and its flags are those of recipe.yaml. Here clang finds headers by way of bin/.
  CXX=$(uname -m)-conda-linux-gnu-clang++ CMAKE_PREFIX_PATH=$CONDA_PREFIX \
    CXXFLAGS="-ffile-prefix-map=$root=. -ffile-prefix-map=$CONDA_PREFIX/bin/..=prefix" \
    python -m build --wheel --no-isolation --outdir "$build/plain" "$root" \
    -Cbuild-dir="$build" -Ccmake.args=--fresh \
    -Ccmake.define.CMAKE_CXX_COMPILER_LAUNCHER="$launcher" \
    -Ccmake.define.CMAKE_DISABLE_PRECOMPILE_HEADERS=ON \
    -Ccmake.define.BOWSTRING_SYSTEM_CERTIFICATES=ON
  PYTHONPATH=$root python -m scripts.wheel "$build"/plain/*.whl "$1"
}

conda_package() {
  mkdir -p "$1"
  # Each build gets a higher number. conda would take a file of the same name from its cache.
  BOWSTRING_VERSION=$(sed -n 's/^project(Bowstring VERSION \([0-9.]*\).*/\1/p' "$root/CMakeLists.txt") \
    BOWSTRING_LAUNCHER=$launcher rattler-build build --recipe "$root/packages/recipe.yaml" \
    --channel conda-forge --output-dir "$1" --no-build-id --build-num "$(date +%s)" \
    --package-format conda:9
}

case $1 in
  wheel) wheel "${2:-$root/dist}" ;;
  conda-package) conda_package "${2:-$root/dist/channel}" ;;
esac
