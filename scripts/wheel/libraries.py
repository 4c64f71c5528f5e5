"""Copies into a wheel the libraries that it needs, so that no other copy can take their place."""

import re
import shutil
import sys
from pathlib import Path

from scripts.wheel import elf

FOLDER = "bowstring.libs"
# conda-forge's C++ runtime looks for these from its own folder, so they keep their places.
TIME_ZONES = ("share/zoneinfo/tzdata.zi", "share/zoneinfo/leapseconds")
CXX_RUNTIME, GCC_RUNTIME = "libstdc++.so.6", "libgcc_s.so.1"
# Wherever Python runs, these are there. manylinux also lists Expat, which small images lack.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|dl|m|pthread|resolv|rt|util|z))\.so\.\d")
# manylinux_2_28 promises the symbols of libgcc up to this version.
NEWEST_SYSTEM_GCC = 7


def private_name(soname: str) -> str:
    """The loader takes two libraries of one name for the same, and pyarrow has many of ours."""
    return soname.replace(".so", "-bowstring.so", 1)


def needs_newer_gcc(library: Path) -> bool:
    """Only such a library gets our libgcc, as a process must have just one stack unwinder."""
    symbols = " ".join(elf.imported_symbols(library))
    if all(int(major) <= NEWEST_SYSTEM_GCC for major in re.findall(r"@GCC_(\d+)", symbols)):
        return False
    if "_Unwind_" in symbols:
        sys.exit(f"{library.name} needs both the system's unwinder and a newer libgcc")
    return True


def relink(library: Path, folder: Path, bundled: set[str], versions: dict[str, list[str]]) -> None:
    """Leads `library` to the copies in `folder`. `versions` are those that each runtime defines."""
    private = bundled.intersection(elf.needed(library))
    if not needs_newer_gcc(library):
        private.discard(GCC_RUNTIME)
    for runtime, defined in versions.items():
        if runtime in private or library.name == private_name(runtime):
            elf.make_versions_private(library, defined)
    elf.weaken_unique_symbols(library)
    renames = [word for n in sorted(private) for word in ("--replace-needed", n, private_name(n))]
    elf.run("patchelf", *renames, "--set-soname", library.name, library)
    way = folder.relative_to(library.parent, walk_up=True)
    search = "$ORIGIN" if library.parent == folder else f"$ORIGIN:$ORIGIN/{way}"
    elf.run("patchelf", "--force-rpath", "--set-rpath", search, library)


def bundle(tree: Path, prefix: Path) -> dict[str, Path]:
    """Gives the file in the environment at `prefix` that each new file of the wheel came from."""
    own = sorted(tree.rglob("*.so"))
    originals = {
        soname: path.resolve()
        for library in own
        for soname, path in elf.loaded_with(library).items()
        if not SYSTEM.fullmatch(soname) and not path.resolve().is_relative_to(tree.resolve())
    }
    folder = tree / FOLDER / "lib"
    folder.mkdir(parents=True)
    for soname, original in originals.items():
        shutil.copy(original, folder / private_name(soname))
    versions = {name: elf.defined_versions(originals[name]) for name in (CXX_RUNTIME, GCC_RUNTIME)}
    for library in [*own, *folder.iterdir()]:
        elf.run("strip", "--strip-unneeded", library)
        elf.forget_prefix(library, prefix)
        relink(library, folder, set(originals), versions)
    for name in TIME_ZONES:
        (tree / FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(prefix / name, tree / FOLDER / name)
    data = {name: prefix / name for name in TIME_ZONES}
    return data | {f"lib/{private_name(soname)}": path for soname, path in originals.items()}
