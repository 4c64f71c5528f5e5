"""Checks that includes point one way, from each layer to those that it may use."""

import re
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^#include ["<]([^">]+)[">]', re.MULTILINE)
LAYER = re.compile(r"^bowstring_layer\((\w+)(?: COLD)?(?: USES (.*))?\)", re.MULTILINE)
FRONT_ENDS = ("shell", "python", "adbc", "examples", "include")

# A public header belongs to the layer that implements it.
PUBLIC_HEADERS = {
    "common": "diagnostic export file_options format options parameters table_provider",
    "functions": "functions",
    "syntax": "expr join_type",
    "plan": "lineage sql_schema",
    "binder": "logical_plan_builder",
    "distributed": "stages",
    "api": "api checker data_frame logical_plan session_context version",
}


def allowed_layers() -> dict[str, set[str]]:
    """What each layer may use, itself included, as src/CMakeLists.txt declares it."""
    declarations = (ROOT / "src" / "CMakeLists.txt").read_text()
    allowed: dict[str, set[str]] = {}
    for name, uses in LAYER.findall(declarations):
        allowed[name] = {name}.union(*(allowed[used] for used in uses.split()))
    return allowed


def layer_of(header: str) -> str:
    folder, _, rest = header.partition("/")
    if folder != "bowstring":
        return folder
    stem = rest.removesuffix(".h")
    return next(layer for layer, stems in PUBLIC_HEADERS.items() if stem in stems.split())


def violations(path: Path, text: str) -> Iterator[str]:
    """`path` is relative to the root of the checkout."""
    allowed = allowed_layers()
    for header in INCLUDE.findall(text):
        if "/" not in header:
            continue
        used = layer_of(header)
        if used not in allowed:
            continue
        if path.parts[0] in FRONT_ENDS and not header.startswith("bowstring/"):
            yield f"{path}: may use only the public API, not {header}"
        elif path.parts[0] == "src" and used not in allowed[path.parts[1]]:
            yield f"{path}: {path.parts[1]} may not use {header}"
