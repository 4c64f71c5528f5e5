"""Checks that includes and imports point one way, from each layer to those that it may use."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^#include ["<]([^">]+)[">]', re.MULTILINE)
LAYER = re.compile(r"^bowstring_layer\((\w+)(?: COLD| BY_FOLDER)*(?: USES (.*))?\)", re.MULTILINE)
FRONT_ENDS = ("shell", "python", "adbc", "examples", "include")
PACKAGE = Path("python/bowstring")

# A public header belongs to the lowest layer that uses it, and keeps to that layer's rules.
PUBLIC_HEADERS = {
    "common": (
        "diagnostic export file_options format options parameters secrets table_provider version"
    ),
    "functions": "functions",
    "syntax": "expr join_type step_options",
    "plan": "lineage sql_schema",
    "distributed": "stages",
    "tools": "completion project_lineage reports",
    "api": (
        "api checker data_frame logical_plan logical_plan_builder project selector session_context"
    ),
}

# A module of the Python package may import only those before it, also within a function or under
# TYPE_CHECKING. A subpackage counts as one module.
PYTHON_MODULES = [
    # The native module, and what it needs.
    *("_lazy", "_spellings", "_errors", "_options", "_capsules", "_native"),
    # Conversions of values and tables.
    *("_objects", "_values", "_types", "_pandas", "_polars", "_matrix", "_html", "_streams"),
    # Python's own data, and other libraries' tables, as sources.
    *("_numpy_times", "_columns", "_numpy", "_plain_data", "_scans", "_datasets", "_lazy_frames"),
    # Dask.
    *("_worker", "_scheduling", "_distributed"),
    # Frames and expressions.
    *("_progress", "_results", "_methods", "_expr", "_builders", "_combining", "_frame"),
    # Sessions, and what a program adds to them.
    *("_sources", "_extensions", "_variables", "_session", "_default"),
    # PEP 249.
    *("_dbapi_types", "_cursor", "_connection"),
    # The public modules.
    *("cluster", "functions", "selectors", "__init__"),
    # The SQLAlchemy dialect, for which the package is a driver.
    *("_sqlalchemy_types", "_sqlalchemy_compiler", "_sqlalchemy_reflection", "_sqlalchemy"),
    # The Narwhals plugin.
    "_narwhals",
]
# The package _methods is half of Expr, and so refers back to what makes one.
BACK_REFERENCES = {"_methods": ["_expr", "_builders"]}


@cache
def allowed_layers() -> dict[str, set[str]]:
    """What each layer may use, itself included, as src/CMakeLists.txt declares it."""
    declarations = (ROOT / "src" / "CMakeLists.txt").read_text()
    allowed: dict[str, set[str]] = {}
    for name, uses in LAYER.findall(declarations):
        allowed[name] = {name}.union(*(allowed[used] for used in uses.split()))
    return allowed


def layer_of(file: str) -> str | None:
    """For a path below `src` or `include`. None if it is in no layer."""
    folder, _, rest = file.partition("/")
    if folder != "bowstring":
        return folder if rest and folder in allowed_layers() else None
    stem = rest.removesuffix(".h")
    return next((layer for layer, stems in PUBLIC_HEADERS.items() if stem in stems.split()), None)


def include_violations(path: Path, text: str) -> Iterator[str]:
    top, _, below = path.as_posix().partition("/")
    own = layer_of(below) if top in ("src", "include") else None
    if top in ("src", "include") and own is None:
        yield f"{path}: is in no layer of src/CMakeLists.txt or scripts/layers.py"
    for header in INCLUDE.findall(text):
        if (used := layer_of(header)) is None:
            continue
        if top in FRONT_ENDS and not header.startswith("bowstring/"):
            yield f"{path}: may use only the public API, not {header}"
        elif own is not None and used not in allowed_layers()[own]:
            yield f"{path}: {own} may not use {header}"


def imported_names(path: Path, text: str) -> Iterator[str]:
    """Dotted and absolute, for a module of the package."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            folders = path.relative_to(PACKAGE.parent).parts[: -node.level] if node.level else ()
            prefix = ".".join(filter(None, [*folders, node.module]))
            yield from (f"{prefix}.{alias.name}" for alias in node.names)


def import_violations(path: Path, text: str) -> Iterator[str]:
    own = Path(path.relative_to(PACKAGE).parts[0]).stem
    if own not in PYTHON_MODULES:
        yield f"{path}: is not among PYTHON_MODULES in scripts/layers.py"
        return
    allowed = PYTHON_MODULES[: PYTHON_MODULES.index(own)] + BACK_REFERENCES.get(own, [])
    if path.parent != PACKAGE:
        allowed.append(own)
    for name in imported_names(path, text):
        package, *rest = name.split(".")
        module = rest[0] if rest and rest[0] in PYTHON_MODULES else "__init__"
        if package == PACKAGE.name and module not in allowed:
            yield f"{path}: may not import {name}"


def violations(path: Path, text: str) -> Iterator[str]:
    """For a C++ file or a module of the package. `path` is relative to the root of the checkout."""
    check = import_violations if path.is_relative_to(PACKAGE) else include_violations
    return check(path, text)
