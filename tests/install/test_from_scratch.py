"""Each way of installing, from a fresh copy of the checkout. `./dev test-installs` runs these.

Builds are two folders below their sources, as the presets' are, so ccache serves them alike.
"""

import os
import re
import shutil
import sys
import sysconfig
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

# Has both copies of Arrow and of the C++ runtime format numbers, read Parquet, and fail.
BESIDE_PYARROW = """
import {first}, {second}
import pyarrow.parquet
pyarrow.parquet.write_table(pyarrow.table({{"x": [1.5, 2.0]}}), "t.parquet")
context = bowstring.SessionContext()
context.register("t", pyarrow.parquet.read_table("t.parquet"))
result = context.sql("SELECT sum(t.x) AS s FROM t JOIN 't.parquet' f USING (x)").to_arrow()
assert "3.5" in str(result)
try:
    context.sql("SELECT s FROM t")
except bowstring.Error as error:
    print(error.code)
print(open("/proc/self/maps").read())
"""

# Fails if bowstring changes a setting of the project that includes it.
WATCH_THE_PARENT = """
function(settings out)
  get_directory_property(options COMPILE_OPTIONS)
  get_directory_property(link_options LINK_OPTIONS)
  set(all "${options} ${link_options}")
  foreach(name BUILD_TYPE CXX_FLAGS CXX_FLAGS_RELEASE CXX_STANDARD CXX_VISIBILITY_PRESET
               RUNTIME_OUTPUT_DIRECTORY LIBRARY_OUTPUT_DIRECTORY INSTALL_RPATH)
    string(APPEND all " ${name}=${CMAKE_${name}}")
  endforeach()
  set(${out} "${all}" PARENT_SCOPE)
endfunction()
settings(before)
add_subdirectory(bowstring)
settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "${before} became ${after}")
endif()
"""


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture(scope="module")
def source(work):
    """A repository of the checkout's files as they are now, committed or not."""
    copy = work / "source"
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        run("git", *command, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def tools(work):
    # pip clones into TMPDIR, and must take nothing from an index.
    return toolchain(work) | {"TMPDIR": work, "PIP_NO_INDEX": "1"}


def make_venv(folder, *options):
    run(sys.executable, "-m", "venv", *options, folder)
    return {"PATH": f"{folder}/bin{os.pathsep}{os.environ['PATH']}"}


def test_the_library_and_its_archive(work, source, tools):
    follow("The library", source, PREFIX=work / "prefix", **tools)
    follow("An archive", source, **tools)
    check_shell(work / "prefix")

    (archive,) = (source / "dist").glob(f"bowstring-{VERSION}-*.tar.gz")
    shutil.unpack_archive(archive, work / "archive", filter="data")
    (unpacked,) = (work / "archive").iterdir()
    check_shell(unpacked)
    symbols.check_library(unpacked)
    app = make_app(work / "on-the-archive", "With CMake")
    follow("With CMake", app, PREFIX=unpacked, **tools)
    check_app(app / "build" / "app")


def test_pip_from_git(work, source, tools):
    venv = work / "with-dependencies"
    follow("Python", work, SOURCE=source, **tools, **make_venv(venv, "--system-site-packages"))
    check_python(venv / "bin" / "python", venv)
    assert f"Version: {VERSION}\n" in run(venv / "bin" / "pip", "show", "bowstring")


@pytest.fixture(scope="module")
def plain_venv(work, source, tools):
    """Has the wheel, and links to this environment's pyarrow in place of a download."""
    follow("A wheel", source, **tools)
    venv = work / "plain"
    path = make_venv(venv)
    (packages,) = venv.glob("lib/python*/site-packages")
    for folder in Path(sysconfig.get_path("platlib")).glob("pyarrow*"):
        (packages / folder.name).symlink_to(folder)
    follow("A wheel", source, block=1, **tools, **path)
    return venv


def test_the_wheel_needs_only_the_system(plain_venv):
    check_python(plain_venv / "bin" / "python", plain_venv)
    (module,) = plain_venv.glob("lib/*/site-packages/bowstring/_native*.so")
    libraries = run("ldd", module)
    assert "not found" not in libraries
    outside = re.findall(rf"(lib[\w+]+)\S* => (?!{re.escape(str(plain_venv))})(\S+)", libraries)
    system = {"libc", "libdl", "libgcc_s", "libm", "libpthread", "libresolv", "librt", "libz"}
    assert {name for name, _ in outside} <= system
    assert not [path for _, path in outside if path.startswith(sys.prefix + "/lib/")]


@pytest.mark.parametrize(("first", "second"), [("bowstring", "pyarrow"), ("pyarrow", "bowstring")])
def test_the_wheel_runs_beside_pyarrows_own_arrow(plain_venv, tmp_path, first, second):
    program = BESIDE_PYARROW.format(first=first, second=second)
    output = run(plain_venv / "bin" / "python", "-c", program, cwd=tmp_path)
    assert output.startswith("unknown_column\n")
    for library in ("libarrow", "libparquet", r"libstdc\+\+"):
        assert len(set(re.findall(rf"/.*/{library}(?:-\w+)?\.so.*", output))) == 2


def test_as_a_subdirectory(work, source):
    # This build has paths and flags of its own, so it may as well try the other compiler.
    tools = toolchain(work, "g++", "-fpch-preprocess")
    app = make_app(work / "parent", "As a subdirectory")
    run("git", "clone", source, app / "bowstring")
    project = app / "CMakeLists.txt"
    project.write_text(project.read_text().replace("add_subdirectory(bowstring)", WATCH_THE_PARENT))
    run("cmake", "-S", ".", "-B", "build", "-G", "Ninja", cwd=app, **tools)
    run("cmake", "--build", "build", cwd=app, **tools)
    check_app(app / "build" / "app")

    run("cmake", "--install", "build", "--prefix", work / "nothing", cwd=app)
    assert not (work / "nothing").exists()
    assert not list((app / "build").glob("CPack*"))
