"""Runs every formatter, linter and checker, and fails if any has a complaint."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts import layers, tidy
from scripts.layers import ROOT


def files(*patterns: str) -> list[Path]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    listing = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    return [Path(name) for name in listing.splitlines() if (ROOT / name).exists()]


def passes(*command: str | Path) -> bool:
    print(f"lint: {command[0]}", file=sys.stderr)
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def notebook_passes(notebook: Path) -> bool:
    cells = json.loads((ROOT / notebook).read_text())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    # mypy refuses `-c` where its configuration lists files.
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / f"{notebook.stem}.py"
        script.write_text(code)
        return passes("mypy", script)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--fix", action="store_true", help="reformat, and mend what ruff can")
    parser.add_argument("--quick", action="store_true", help="leave out clang-tidy")
    parser.add_argument("--each-file", action="store_true", help="run clang-tidy on each alone")
    options = parser.parse_args()

    cpp = files("*.h", "*.cc")
    layered = cpp + files(f"{layers.PACKAGE}/*.py", f"{layers.PACKAGE}/*.pyi")
    faults = [fault for p in layered for fault in layers.violations(p, (ROOT / p).read_text())]
    for fault in faults:
        print(fault)
    verdicts = [
        not faults,
        passes("clang-format", *(["-i"] if options.fix else ["--dry-run", "-Werror"]), *cpp),
        passes("ruff", "format", "--quiet", *([] if options.fix else ["--diff"])),
        passes("ruff", "check", "--quiet", *(["--fix"] if options.fix else [])),
        passes("mypy"),
        *(notebook_passes(notebook) for notebook in files("*.ipynb")),
        passes("shellcheck", "dev", ".ci/run", *files("*.sh")),
    ]
    if not options.quick:
        print("lint: clang-tidy", file=sys.stderr)
        sources = [ROOT / path for path in files("*.cc")]
        verdicts.append(tidy.run(options.build, sources, options.each_file))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
