"""Makes a wheel that holds every native library it needs, the C++ runtime included.

auditwheel takes libstdc++ from the system. Libraries from conda-forge need a newer one than most
systems have, so on its own it would make a wheel that few of them can install.
"""

import argparse
import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile

RUNTIME = "libstdc++.so.6"
BINDING_WEAK, BINDING_UNIQUE = 2, 10
BINDING_OFFSET = 4  # Within a 64-bit symbol, whose byte there also has the type in its low half.


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def tool(module: str, *arguments: str | Path) -> None:
    run(sys.executable, "-m", module, *arguments)


def only(folder: Path, pattern: str) -> Path:
    (path,) = folder.glob(pattern)
    return path


def unpack(wheel: Path, folder: Path) -> Path:
    tool("wheel", "unpack", "--dest", folder, wheel)
    return only(folder, "*")


def find_runtime(library: Path) -> Path:
    found = re.search(rf"{re.escape(RUNTIME)} => (/.*) \(0x", run("ldd", library))
    if found is None:
        sys.exit(f"{library.name} does not find {RUNTIME}")
    return Path(found[1])


def make_symbols_private(library: Path) -> None:
    """The loader merges "unique" symbols across a process, whatever their library's name.

    Two runtimes that shared those, but not the rest, would corrupt each other's locales.
    """
    content = bytearray(library.read_bytes())
    with library.open("rb") as stream:
        table = ELFFile(stream).get_section_by_name(".dynsym")  # type: ignore[no-untyped-call]
        start, size, step = table["sh_offset"], table["sh_size"], table["sh_entsize"]
    for place in range(start + BINDING_OFFSET, start + size, step):
        if content[place] >> 4 == BINDING_UNIQUE:
            content[place] = BINDING_WEAK << 4 | content[place] & 0xF
    library.write_bytes(content)


def add_runtime(runtime: Path, tree: Path) -> None:
    """Under a name of its own, so that it neither replaces nor gives way to another package's."""
    libraries = only(tree, "*.libs")
    users = [path for path in tree.rglob("*.so*") if RUNTIME in needs(path)]
    name = f"libstdc++-{hashlib.sha256(runtime.read_bytes()).hexdigest()[:8]}.so.6"
    shutil.copy(runtime, libraries / name)
    make_symbols_private(libraries / name)
    run("patchelf", "--set-soname", name, "--remove-rpath", libraries / name)
    for user in users:
        way = libraries.relative_to(user.parent, walk_up=True)
        run("patchelf", "--replace-needed", RUNTIME, name, user)
        run("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN:$ORIGIN/{way}", user)


def needs(library: Path) -> list[str]:
    return run("patchelf", "--print-needed", library).split()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="as pip or build made it, on this machine")
    parser.add_argument("folder", type=Path, help="where the new wheel goes")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        runtime = find_runtime(only(unpack(options.wheel, work / "plain"), "*/libbowstring.so"))
        tool("auditwheel", "repair", "-z", "0", "--no-update-tags", "-w", work, options.wheel)
        tree = unpack(work / options.wheel.name, work / "bundled")
        add_runtime(runtime, tree)
        tool("wheel", "pack", "--dest-dir", work, tree)
        # Nothing is left to copy; this works out the oldest systems that the wheel now fits.
        tool("auditwheel", "repair", "-w", options.folder, work / options.wheel.name)


if __name__ == "__main__":
    main()
