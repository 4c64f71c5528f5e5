"""The package of `./dev conda-package`, in a new environment. `./dev test-installs` runs these."""

import pytest

from tests.install.support import (
    ROOT,
    check_app,
    check_python,
    check_shell,
    environment,
    follow,
    make_app,
    run,
    toolchain,
)

# Not the Python that the package is built with.
ENVIRONMENT = """
channels: ["{channel}", conda-forge]
dependencies: [bowstring, python=3.13]
"""


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("conda")


@pytest.fixture(scope="module")
def prefix(work):
    follow("A conda package", ROOT)
    file = work / "environment.yml"
    file.write_text(ENVIRONMENT.format(channel=(ROOT / "dist" / "channel").as_uri()))
    return environment(file, XDG_CACHE_HOME=work)


def test_python(prefix):
    check_python(prefix / "bin" / "python", prefix)


def test_the_shell(prefix):
    check_shell(prefix)


def test_a_cmake_project(work, prefix):
    app = make_app(work / "app", "With CMake")
    follow("With CMake", app, PREFIX=prefix, **toolchain(work))
    check_app(app / "build" / "app")


def test_every_library_comes_from_the_environment(prefix):
    (module,) = prefix.glob("lib/python3.13/site-packages/bowstring/_native.abi3.so")
    for binary in (module, prefix / "bin/bowstring", prefix / "lib/libadbc_driver_bowstring.so"):
        run_paths = run("patchelf", "--print-rpath", binary).strip().split(":")
        assert all(path.startswith("$ORIGIN") for path in run_paths)
        assert f"libstdc++.so.6 => {prefix}/" in run("ldd", binary)
