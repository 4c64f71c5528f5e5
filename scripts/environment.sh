#!/usr/bin/env bash
# Prints the folder of the conda environment that FILE describes, and makes it if it is missing.
# Environments live in the user's cache folder, keyed by FILE's content, so clones share them.
#
# usage: environment.sh FILE
set -euo pipefail

readonly MICROMAMBA_VERSION=2.3.3-0
readonly MICROMAMBA_RELEASES=https://github.com/mamba-org/micromamba-releases/releases/download
readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/bowstring

fail() {
  echo "dev: $*" >&2
  exit 1
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

platform() {
  case "$(uname -s)-$(uname -m)" in
    Linux-x86_64) echo linux-64 ;;
    Linux-aarch64) echo linux-aarch64 ;;
    Darwin-x86_64) echo osx-64 ;;
    Darwin-arm64) echo osx-arm64 ;;
    *) fail "there is no micromamba for $(uname -sm); install conda and run again" ;;
  esac
}

fetch() {
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location "$1"
  elif command -v wget >/dev/null; then
    wget --quiet --output-document - "$1"
  else
    fail "downloading micromamba needs curl or wget"
  fi
}

download_micromamba() {
  local target=$1 partial=$1.$$ url published
  url=${BOWSTRING_MICROMAMBA_RELEASES:-$MICROMAMBA_RELEASES}/$MICROMAMBA_VERSION/micromamba-$(platform)
  echo "dev: downloading $url" >&2
  published=$(fetch "$url.sha256" | cut -d ' ' -f 1) || fail "cannot download $url.sha256"
  if ! fetch "$url" >"$partial" || [[ $(sha256 <"$partial") != "$published" ]]; then
    rm -f "$partial"
    fail "the download of $url does not match its published checksum"
  fi
  chmod +x "$partial"
  mv "$partial" "$target"
}

create() {
  local file=$1 prefix=$2 manager
  if ! manager=$(command -v micromamba || command -v mamba || command -v conda); then
    manager=$CACHE/micromamba-$MICROMAMBA_VERSION
    [[ -x $manager ]] || download_micromamba "$manager"
    export MAMBA_ROOT_PREFIX=$CACHE/mamba
  fi
  echo "dev: creating $prefix from ${file##*/}; this happens once"
  rm -rf "$prefix"
  "$manager" env create --yes --quiet --prefix "$prefix" --file "$file"
  touch "$prefix/.complete"
}

[[ $# -eq 1 ]] || fail "usage: environment.sh FILE"
key=$(sha256 <"$1")
prefix=$CACHE/envs/${key:0:16}
if [[ ! -e $prefix/.complete ]]; then
  mkdir -p "$CACHE/envs"
  (
    # Another clone may be making the same environment.
    if command -v flock >/dev/null; then flock 9; fi
    [[ -e $prefix/.complete ]] || create "$1" "$prefix"
  ) 9>"$prefix.lock" >&2 </dev/null
fi
echo "$prefix"
