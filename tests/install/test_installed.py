"""Installs the build that ctest names, moves the tree, and uses it from outside the checkout."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.install import symbols
from tests.install.support import (
    ROOT,
    VERSION,
    check_app,
    check_python,
    check_shell,
    follow,
    make_app,
    run,
    toolchain,
)

BUILD = Path(os.environ["BOWSTRING_BUILD"])
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M))


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("install")


@pytest.fixture(scope="module")
def prefix(work):
    run("cmake", "--install", BUILD, "--prefix", work / "before-the-move")
    return (work / "before-the-move").rename(work / "prefix")


@pytest.fixture(scope="module")
def tools(work, prefix):
    """With the build's own flags, as a sanitized library needs a sanitized program."""
    flags = CACHE["CMAKE_CXX_FLAGS"]
    c_compiler = {"CC": "clang", "CFLAGS": flags}
    return toolchain(work, CACHE["CMAKE_CXX_COMPILER"], flags) | c_compiler | {"PREFIX": prefix}


@pytest.fixture(scope="module")
def examples(work, tools):
    folder = shutil.copytree(ROOT / "examples", work / "examples")
    follow("With CMake", folder, **tools)
    return folder / "build"


def test_every_example_runs(examples):
    report = run("ctest", "--test-dir", examples, "--output-on-failure")
    wanted = {source.stem for source in (ROOT / "examples").glob("*.cc")} | {"adbc"}
    assert set(re.findall(r"Test +#\d+: (\w+) \.* +Passed", report)) == wanted


def test_the_driver_is_found_by_its_manifest(examples, prefix):
    paths = {"ADBC_DRIVER_PATH": prefix / "etc/adbc/drivers", "LD_LIBRARY_PATH": prefix / "lib"}
    assert run(examples / "example_adbc", "bowstring", **paths) == "3 rows\n"


def test_a_cmake_project(work, tools):
    app = make_app(work / "cmake", "With CMake")
    follow("With CMake", app, **tools)
    check_app(app / "build" / "app")


@pytest.mark.parametrize(("version", "fits"), [("0.0.1", 1), (VERSION, 1), ("999", 0)])
def test_a_release_stands_in_for_any_earlier_one(prefix, tmp_path, version, fits):
    script = tmp_path / "ask.cmake"
    script.write_text(
        f"set(PACKAGE_FIND_VERSION {version})\n"
        f'include("{prefix}/lib/cmake/Bowstring/BowstringConfigVersion.cmake")\n'
        'message(STATUS "${PACKAGE_VERSION_COMPATIBLE}")\n'
    )
    assert run("cmake", "-P", script).split()[-1] == ("TRUE" if fits else "FALSE")


def test_pkg_config(work, tools):
    app = make_app(work / "pkg-config")
    follow("With pkg-config", app, **tools)
    check_app(app / "app")


def test_the_shell(prefix):
    check_shell(prefix)


@pytest.mark.skipif("BOWSTRING_INSTALL_PYTHONDIR" not in CACHE, reason="the build has no module")
def test_the_python_package(prefix):
    packages = prefix / CACHE["BOWSTRING_INSTALL_PYTHONDIR"]
    check_python(sys.executable, prefix, PYTHONPATH=packages)
    assert (packages / "bowstring" / "_native.pyi").is_file()


def test_nothing_points_at_the_build_or_the_prefix(work, prefix):
    texts = [p.read_text() for kind in ("cmake", "pc", "toml") for p in prefix.rglob(f"*.{kind}")]
    binaries = [prefix / "bin" / "bowstring", *prefix.rglob("*.so")]
    run_paths = [run("patchelf", "--print-rpath", path).strip() for path in binaries]
    for text in texts + run_paths:
        for place in (ROOT, BUILD, work, CACHE["CMAKE_INSTALL_PREFIX"]):
            assert f"{place}/" not in text
    for run_path in run_paths:
        assert run_path.startswith("$ORIGIN")
        assert "" not in run_path.split(":"), "an empty entry means the working folder"


def test_the_library_is_versioned(prefix):
    soname = run("patchelf", "--print-soname", prefix / "lib" / "libbowstring.so").strip()
    assert soname == "libbowstring.so." + VERSION.rpartition(".")[0]


def test_the_library_exports_what_the_headers_declare_and_no_more(prefix):
    symbols.check_library(prefix)


def test_the_driver_exports_only_its_entry_points(prefix):
    exported = symbols.exported(prefix / "lib" / "libadbc_driver_bowstring.so")
    assert exported == {"AdbcDriverInit", "AdbcDriverBowstringInit"}
