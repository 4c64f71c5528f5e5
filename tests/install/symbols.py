"""What the headers declare and what a library exports, as demangled names."""

import json
import re

from tests.install.support import DEPENDENCIES, run

FUNCTIONS = {
    "FunctionDecl",
    "CXXMethodDecl",
    "CXXConstructorDecl",
    "CXXDestructorDecl",
    "CXXConversionDecl",
}
SCOPES = {"NamespaceDecl", "CXXRecordDecl", "FriendDecl"}
NEEDS_NO_SYMBOL = ("isImplicit", "explicitlyDefaulted", "explicitlyDeleted", "pure")


def demangled(names):
    return set(run("c++filt", *names).splitlines())


def exported(library):
    return demangled(run("nm", "--dynamic", "--defined-only", "--just-symbols", library).split())


def functions(node):
    if node["kind"] in FUNCTIONS and "mangledName" in node:
        yield node
    elif node["kind"] in SCOPES:
        for child in node.get("inner", []):
            yield from functions(child)


def is_inline(function):
    has_body = any(child.get("kind") == "CompoundStmt" for child in function.get("inner", []))
    return has_body or any(function.get(flag) for flag in NEEDS_NO_SYMBOL)


def declared(include):
    """The functions that the public headers leave to the library, according to the compiler."""
    dump = run(
        *("clang++", "-std=c++20", "-fsyntax-only", "-xc++-header", include / "bowstring/api.h"),
        *("-I", include, "-isystem", DEPENDENCIES / "include"),
        *("-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=bowstring"),
    )
    found = [f for text in re.split(r"(?m)^(?=\{)", dump)[1:] for f in functions(json.loads(text))]
    inline = {function["mangledName"] for function in found if is_inline(function)}
    return demangled({function["mangledName"] for function in found} - inline)


def check_library(prefix):
    found = exported(prefix / "lib" / "libbowstring.so")
    wanted = declared(prefix / "include")
    bases = ("TableProvider", "CatalogProvider", "AggregateState")
    kinds = ("vtable", "typeinfo", "typeinfo name")
    for_deriving = {f"{kind} for bowstring::{base}" for kind in kinds for base in bases}
    assert "bowstring::Version()" in wanted
    assert not wanted - found, f"not exported: {wanted - found}"
    assert found - wanted == for_deriving, f"astray: {(found - wanted) ^ for_deriving}"
