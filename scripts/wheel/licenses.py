"""Puts into a wheel the licences of what it bundles, from the conda packages that it came from."""

import json
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

PERMISSIVE = {
    "0BSD",
    "Apache-2.0",
    "Apache-2.0 OR BSD-3-Clause",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "LicenseRef-Public-Domain",
    "MIT",
    "Zlib",
    "bzip2-1.0.6",
    "curl",
}
GCC_RUNTIME = "GPL-3.0-only WITH GCC-exception-3.1"
# These allow a program under any licence to link the library, if users can get its source.
COPYLEFT = {GCC_RUNTIME, "LGPL-2.1-only", "LGPL-2.1-or-later"}
# Code inside our libraries, and code inside Arrow's that Arrow's own licence file leaves out.
COMPILED_IN = ("fast_float", "nanobind", "nlohmann_json", "xxhash", "mimalloc", "xsimd")
# The packages of GCC's runtime hold its exception, but not the licence that it is an exception to.
GPL_PACKAGE, GPL_FILE = "ld_impl_linux-", "COPYING3"

INTRODUCTION = """\
This wheel contains the software below, as conda-forge built it. The folder of each name holds its
licence. The libraries in bowstring.libs were stripped and renamed, and the paths and symbol
versions in them were changed. They are linked dynamically, so you can replace them. For those under
the GPL or LGPL, the folder "recipe" holds the address of the source, the patches and the build.
"""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    license: str
    files: frozenset[Path]
    # In conda's package cache.
    info: Path


def installed(prefix: Path) -> list[Package]:
    records = [json.loads(path.read_bytes()) for path in sorted(prefix.glob("conda-meta/*.json"))]
    return [
        Package(
            record["name"],
            record["version"],
            record.get("license", ""),
            frozenset(prefix / name for name in record["files"]),
            Path(record["extracted_package_dir"]) / "info",
        )
        for record in records
    ]


def owner(packages: list[Package], file: Path) -> Package:
    for package in packages:
        if file in package.files:
            return package
    sys.exit(f"{file} is of no conda package, so its licence is unknown")


def copy_texts(package: Package, folder: Path) -> None:
    if package.license not in PERMISSIVE | COPYLEFT:
        sys.exit(f"{package.name} is under {package.license!r}, which is not known to allow this")
    if not package.info.is_dir():
        sys.exit(f"conda's cache has lost {package.info}; remove {sys.prefix} and run again")
    folder.mkdir()
    if (package.info / "licenses").is_dir():
        shutil.copytree(package.info / "licenses", folder, dirs_exist_ok=True)
    for file in package.files:
        if re.search(r"/share/(licenses/.*|doc/.*/NOTICE[^/]*)$", str(file)):
            shutil.copy(file, folder)
    if not any(folder.iterdir()):
        sys.exit(f"{package.name} comes without the text of its licence")
    if package.license in COPYLEFT:
        shutil.copytree(package.info / "recipe", folder / "recipe")


def declare(dist_info: Path, expressions: set[str]) -> None:
    """The metadata names the licences of all that the wheel holds, and the files with the texts."""
    metadata = dist_info / "METADATA"
    head, description = metadata.read_text().split("\n\n", 1)
    own = re.findall(r"(?m)^License-Expression: (.*)", head)
    terms = [f"({term})" if " " in term else term for term in sorted(expressions.union(own))]
    lines = [line for line in head.splitlines() if not line.startswith("License-")]
    lines.append("License-Expression: " + " AND ".join(terms))
    folder = dist_info / "licenses"
    texts = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    lines += [f"License-File: {path}" for path in texts if "recipe" not in path.parts]
    metadata.write_text("\n".join(lines) + "\n\n" + description)


def add(dist_info: Path, originals: dict[str, Path], prefix: Path) -> None:
    """`originals` has the file in the environment at `prefix` for each that was bundled."""
    packages = installed(prefix)
    by_name = {package.name: package for package in packages}
    contents: dict[Package, list[str]] = {by_name[name]: [] for name in COMPILED_IN}
    for name, original in sorted(originals.items()):
        contents.setdefault(owner(packages, original), []).append(name)

    (with_gpl,) = (package for package in packages if package.name.startswith(GPL_PACKAGE))
    folder = dist_info / "licenses" / "bundled"
    folder.mkdir()
    index = [INTRODUCTION]
    for package in sorted(contents, key=lambda package: package.name):
        copy_texts(package, folder / package.name)
        if package.license == GCC_RUNTIME:
            shutil.copy(with_gpl.info / "licenses" / GPL_FILE, folder / package.name)
        version = package.version if contents[package] else "(compiled in)"
        index.append(f"{package.name} {version}: {package.license}")
        index += [f"    {name}" for name in contents[package]]
    (folder / "README.txt").write_text("\n".join(index) + "\n")
    declare(dist_info, {package.license for package in contents})
