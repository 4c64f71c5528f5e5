import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest

from benchmarks import answers
from scripts import layers, tidy

# Makes the folder that follows --prefix, as the real one would.
MICROMAMBA = b'#!/bin/sh\nwhile [ "$1" != --prefix ]; do shift; done\nmkdir -p "$2"\n'
TOOLS = "bash cat chmod curl cut mkdir mv rm sha256sum touch uname"


@pytest.mark.parametrize("is_intact", [True, False])
def test_micromamba_is_downloaded_and_checked_where_there_is_no_conda(tmp_path, is_intact):
    (tmp_path / "bin").mkdir()
    for tool in TOOLS.split():
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    release = tmp_path / "releases" / "2.3.3-0"
    release.mkdir(parents=True)
    for platform in ("linux-64", "linux-aarch64", "osx-64", "osx-arm64"):
        (release / f"micromamba-{platform}").write_bytes(MICROMAMBA + (b"" if is_intact else b"#"))
        (release / f"micromamba-{platform}.sha256").write_text(
            hashlib.sha256(MICROMAMBA).hexdigest()
        )

    environment = {
        "PATH": tmp_path / "bin",
        "XDG_CACHE_HOME": tmp_path / "cache",
        "BOWSTRING_MICROMAMBA_RELEASES": release.parent.as_uri(),
    }
    result = subprocess.run(
        ["scripts/environment.sh", "environment.yml"],
        env=environment,
        capture_output=True,
        text=True,
    )
    if is_intact:
        assert os.path.isdir(result.stdout.strip()), result.stderr
    else:
        assert "does not match its published checksum" in result.stderr
        assert not list((tmp_path / "cache").rglob("micromamba*"))


@pytest.mark.parametrize(
    ("path", "header", "is_allowed"),
    [
        ("src/sql/x.cc", "vector/vector.h", True),
        ("src/sql/x.cc", "optimizer/optimizer.h", False),
        ("src/vector/x.cc", "bowstring/expr.h", False),
        ("shell/x.cc", "bowstring/api.h", True),
        ("shell/x.cc", "common/error.h", False),
        ("src/statements/x.cc", "bowstring/session_context.h", False),
        ("src/unlisted/x.cc", "common/error.h", False),
        ("include/bowstring/data_frame.h", "bowstring/expr.h", True),
        ("include/bowstring/expr.h", "bowstring/data_frame.h", False),
        ("include/bowstring/data_frame.h", "common/error.h", False),
        ("include/bowstring/unlisted.h", "bowstring/export.h", False),
    ],
)
def test_the_layer_check(path, header, is_allowed):
    assert (not list(layers.violations(Path(path), f'#include "{header}"'))) == is_allowed


@pytest.mark.parametrize(
    ("module", "text", "is_allowed"),
    [
        ("_frame.py", "from bowstring._expr import Expr", True),
        ("_frame.py", "from bowstring import _native\nimport pyarrow", True),
        ("_expr.py", "from bowstring._frame import DataFrame", False),
        ("_expr.py", "from bowstring import _frame", False),
        ("_expr.py", "from . import _frame", False),
        ("_expr.py", "from ._frame import DataFrame", False),
        ("_expr.py", "def f():\n    import bowstring._frame", False),
        ("_expr.py", "if TYPE_CHECKING:\n    from bowstring._frame import DataFrame", False),
        ("_expr.py", "import bowstring", False),
        ("_expr.py", "from bowstring import Error", False),
        ("_native.pyi", "from bowstring._expr import Expr", False),
        ("_unlisted.py", "", False),
        ("_unlisted/_expr.py", "", False),
        ("_methods/lists.py", "from . import base\nfrom .._expr import Expr", True),
        ("_methods/lists.py", "from .._frame import DataFrame", False),
        ("_methods/__init__.py", "from bowstring import DataFrame", False),
        ("_narwhals/frame.py", "from bowstring import DataFrame", True),
        ("_frame.py", "from bowstring._narwhals import frame", False),
    ],
)
def test_the_layer_check_of_the_package(module, text, is_allowed):
    assert (not list(layers.violations(layers.PACKAGE / module, text))) == is_allowed


@pytest.mark.parametrize(
    ("ours", "theirs", "sql", "agrees"),
    [
        ([1, 2], [2, 1], "SELECT rank() OVER (ORDER BY x)", True),
        ([1, 2], [2, 1], "SELECT x ORDER BY x", False),
        ([1, None], [1, 2], "", False),
        ([2**60], [2**60 + 1], "", False),
        ([1.0], [1.0 + 1e-12], "", True),
        ([1.0], [1.0 + 1e-6], "", False),
    ],
)
def test_the_benchmarks_answer_check(ours, theirs, sql, agrees):
    assert (
        answers.difference(pa.table({"x": ours}), pa.table({"x": theirs}), sql) is None
    ) == agrees


def test_files_that_are_tidied_together_are_blamed_one_by_one(tmp_path, monkeypatch):
    monkeypatch.setattr(tidy, "CACHE", tmp_path)
    good = "#include <stddef.h>  // NOLINT(modernize-deprecated-headers)\nint Good{}();\n"
    unused_alias = "namespace a {}\nnamespace b = a;\n"
    sources = [tmp_path / f"{n}.cc" for n in range(4)]
    for n, source in enumerate(sources):
        source.write_text(unused_alias if n == 2 else good.format(n))
    assert tidy.check_together(sources, []) == [sources[2]]
    assert [tidy.verdict(s, [], "together").exists() for s in sources] == [True, True, False, True]
