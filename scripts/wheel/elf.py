"""Reading and editing 64-bit shared libraries, where patchelf has no command for it."""

import re
import subprocess
import sys
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.hash import ELFHashTable

BINDING_WEAK, BINDING_UNIQUE = 2, 10
SYMBOL_SIZE = 24
BINDING_OFFSET = 4  # Within a symbol, whose byte there also has the type in its low half.


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed(library: Path) -> list[str]:
    return run("patchelf", "--print-needed", library).split()


def loaded_with(library: Path) -> dict[str, Path]:
    """What it needs, directly or not, by soname."""
    listing = run("ldd", library)
    if "not found" in listing:
        sys.exit(f"{library.name} does not find all of its libraries:\n{listing}")
    return {name: Path(path) for name, path in re.findall(r"(\S+) => (/.*) \(0x", listing)}


def imported_symbols(library: Path) -> list[str]:
    """Each as name@version."""
    return run("nm", "--dynamic", "--undefined-only", "--just-symbols", library).split()


def defined_versions(library: Path) -> list[str]:
    with library.open("rb") as stream:
        section = ELFFile(stream).get_section_by_name(".gnu.version_d")
        # The first is the library's own name.
        return [next(names).name for _, names in section.iter_versions()][1:]


def section_ranges(library: Path) -> dict[str, slice]:
    with library.open("rb") as stream:
        return {
            section.name: slice(section["sh_offset"], section["sh_offset"] + section["sh_size"])
            for section in ELFFile(stream).iter_sections()
        }


def weaken_unique_symbols(library: Path) -> None:
    """The loader merges "unique" symbols across a process, whatever their library's name.

    Two copies of Arrow or of the C++ runtime that shared those, but not the rest, would corrupt
    each other's state.
    """
    content = bytearray(library.read_bytes())
    table = section_ranges(library)[".dynsym"]
    for place in range(table.start + BINDING_OFFSET, table.stop, SYMBOL_SIZE):
        if content[place] >> 4 == BINDING_UNIQUE:
            content[place] = BINDING_WEAK << 4 | content[place] & 0xF
    library.write_bytes(content)


def make_versions_private(library: Path, versions: list[str]) -> None:
    """Respells symbol versions in lower case, where the library defines them or asks for them.

    The loader matches a symbol by its name and version, in whichever library it meets first. So
    this keeps our libraries from the system's runtime, even when the program has already loaded it.
    """

    def hash_of(version: str) -> bytes:
        return int(ELFHashTable.elf_hash(version)).to_bytes(4, sys.byteorder)

    content = bytearray(library.read_bytes())
    ranges = section_ranges(library)
    names = ranges[".dynstr"]
    tables = [ranges[name] for name in (".gnu.version_d", ".gnu.version_r") if name in ranges]
    for old in versions:
        new = old.lower()
        content[names] = content[names].replace(f"\0{old}\0".encode(), f"\0{new}\0".encode())
        for table in tables:
            content[table] = content[table].replace(hash_of(old), hash_of(new))
    library.write_bytes(content)


def forget_prefix(library: Path, prefix: Path) -> None:
    """conda writes its folder into OpenSSL and Kerberos, as the place of settings and plugins.

    On another machine, anyone might own a folder of that name.
    """
    old = bytes(prefix)
    nowhere = b"/nonexistent".ljust(len(old), b"/")[: len(old)]
    library.write_bytes(library.read_bytes().replace(old, nowhere))
