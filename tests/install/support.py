"""Runs what docs/install.md says, as it is written there."""

import json
import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION = re.search(r"project\(Bowstring VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
DEPENDENCIES = Path(os.environ.get("CONDA_PREFIX", "/usr"))

JOIN_IN_SQL = """
SELECT t1.id, t2.name
FROM (VALUES (1, 'a'), (2, 'b')) t1(id, name) JOIN (VALUES (2, 'c')) t2(id, name) ON t1.id = t2.id
"""

REPORT_ON_IMPORT = """
import sys, bowstring
report = {"modules": list(sys.modules), "maps": open("/proc/self/maps").read(), "entry_points": {}}
import importlib.metadata, json
distribution = importlib.metadata.distribution("bowstring")
for point in distribution.entry_points:
    report["entry_points"].setdefault(point.group, {})[point.name] = point.value
print(json.dumps(report | {"versions": [bowstring.__version__, distribution.version]}))
"""
NOT_IMPORTED = {
    "IPython",
    "dask",
    "distributed",
    "narwhals",
    "numpy",
    "pandas",
    "polars",
    "pyarrow",
    "sqlalchemy",
}


def blocks(heading, language):
    page = (ROOT / "docs" / "install.md").read_text()
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.S)


def run(*command, cwd=None, **variables):
    """Nothing leads the command back to the checkout's build."""
    inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "LD_LIBRARY_PATH")}
    outcome = subprocess.run(
        command, cwd=cwd, env=inherited | variables, capture_output=True, text=True
    )
    assert outcome.returncode == 0, f"{command}\n{outcome.stdout}{outcome.stderr}"
    return outcome.stdout


def follow(heading, cwd, block=0, **variables):
    return run("bash", "-ec", blocks(heading, "sh")[block], cwd=cwd, **variables)


def toolchain(work, compiler="clang++", flags=""):
    """ccache takes paths under `work` as relative, so that its results outlast the folder."""
    return {
        "CXX": compiler,
        "CXXFLAGS": flags,
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CCACHE_BASEDIR": work,
        "CMAKE_PREFIX_PATH": DEPENDENCIES,
        "PKG_CONFIG_PATH": DEPENDENCIES / "lib" / "pkgconfig",
    }


def environment(file, **variables):
    """The folder of a conda environment, which is set up if it is missing."""
    return Path(run(ROOT / "scripts" / "environment.sh", ROOT / file, **variables).strip())


def make_venv(python, folder):
    """It sees the packages of `python`, so nothing is downloaded."""
    run(python, "-m", "venv", "--system-site-packages", folder)
    return {"PATH": f"{folder}/bin{os.pathsep}{os.environ['PATH']}"}


def make_app(folder, heading=None):
    """The aliased join as app.cc, with the CMakeLists.txt that the section shows."""
    folder.mkdir()
    shutil.copy(ROOT / "examples" / "aliases.cc", folder / "app.cc")
    if heading:
        (folder / "CMakeLists.txt").write_text(blocks(heading, "cmake")[0])
    return folder


def check_app(program):
    assert "error[ambiguous_column]" in run(program)


def check_shell(prefix):
    shell = prefix / "bin" / "bowstring"
    assert run(shell, "--format", "csv", "-c", JOIN_IN_SQL) == "id,name\n2,c\n"
    assert VERSION in run(shell, "--version")
    assert f"=> {prefix}/" in re.search(r"libbowstring\.so.*", run("ldd", shell))[0]


def check_python(python, home, **variables):
    """Runs the README's example and the aliased join, with a package that is all under `home`."""
    examples = shutil.copytree(ROOT / "examples", home / "examples", dirs_exist_ok=True)
    readme = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    run(python, "-c", readme, cwd=home, **variables)
    run(python, examples / "aliases.py", cwd=home, **variables)

    report = json.loads(run(python, "-c", REPORT_ON_IMPORT, cwd=home, **variables))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert report["versions"] == [VERSION, VERSION]
    assert report["entry_points"] == project.get("entry-points", {})
    assert not NOT_IMPORTED.intersection(report["modules"])
    ours = set(re.findall(r"/.*/(?:libbowstring|bowstring/_native)\..*", report["maps"]))
    assert len(ours) == 2
    assert all(Path(path).is_relative_to(home) for path in ours)
