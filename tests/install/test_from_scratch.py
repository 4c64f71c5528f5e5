"""Each way of installing from source, with a fresh copy of the checkout.

`./dev test-installs` runs these. Builds are two folders below their sources, as the presets' are,
so ccache serves them alike.
"""

import shutil
import sys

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
    make_venv,
    run,
    toolchain,
)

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
    follow("Python from source", work, SOURCE=source, **tools, **make_venv(sys.executable, venv))
    check_python(venv / "bin" / "python", venv)
    assert f"Version: {VERSION}\n" in run(venv / "bin" / "pip", "show", "bowstring")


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
