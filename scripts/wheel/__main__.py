"""Turns the wheel that the build backend made into one that runs on other machines.

It runs in the conda environment that built the wheel. auditwheel would leave the C++ runtime to the
system, but conda-forge's libraries need a newer one than manylinux promises. So the libraries are
copied here, and auditwheel checks the result and gives it its tag.
"""

import argparse
import platform
import sys
import tempfile
from pathlib import Path

from scripts.wheel import libraries, licenses
from scripts.wheel.elf import run

PLATFORM = f"manylinux_2_28_{platform.machine()}"


def tool(module: str, *arguments: str | Path) -> None:
    run(sys.executable, "-m", module, *arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="as the build backend made it")
    parser.add_argument("folder", type=Path, help="where the new wheel goes")
    options = parser.parse_args()

    prefix = Path(sys.prefix).resolve()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        tool("wheel", "unpack", "--dest", work, options.wheel)
        (tree,) = work.iterdir()
        (dist_info,) = tree.glob("*.dist-info")
        licenses.add(dist_info, libraries.bundle(tree, prefix), prefix)
        tool("wheel", "pack", "--dest-dir", work, tree)
        policy = ("--plat", PLATFORM, "--only-plat")
        tool("auditwheel", "repair", *policy, "-w", options.folder, work / options.wheel.name)


if __name__ == "__main__":
    main()
