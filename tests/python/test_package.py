"""What the package tells of itself: docstrings, stubs and the example."""

import inspect
import os
import re
import runpy
from pathlib import Path

import pytest

import bowstring
from bowstring import functions, lit

ROOT = Path(__file__).parents[2]
STUB_HEAD = """# Generated: BOWSTRING_UPDATE_DOCS=1 ./dev test

from bowstring._expr import Expr

"""


def test_everything_public_has_a_docstring():
    public = [getattr(module, name) for module in (bowstring, functions) for name in module.__all__]
    for owner in filter(inspect.isclass, public.copy()):
        public += [
            member
            for name, member in inspect.getmembers(owner)
            if not name.startswith("_") and isinstance(member, property | type(lit))
        ]
    assert [item for item in public if not item.__doc__] == []
    assert "Rounds half away from zero" in functions.round.__doc__


def test_the_stub_lists_every_function():
    takes = {"struct_pack": "**fields"}
    lines = [
        f"def {name}({takes.get(name, '*arguments')}: object) -> Expr: ...\n"
        for name in functions.__all__
    ]
    stub = ROOT / "python/bowstring/functions.pyi"
    if os.environ.get("BOWSTRING_UPDATE_DOCS"):
        stub.write_text(STUB_HEAD + "".join(lines))
    assert stub.read_text() == STUB_HEAD + "".join(lines)
    assert Path(bowstring.__file__).with_name("py.typed").exists()


def test_every_function_of_the_manual_is_callable():
    documented = re.findall(r"^\| `(\w+)\(", (ROOT / "docs/functions.md").read_text(), re.MULTILINE)
    assert len(documented) > 150
    assert (
        set(map(str.lower, documented)) - {name.rstrip("_") for name in functions.__all__} == set()
    )


def test_a_str_argument_is_a_name(context, tuples, refused):
    frame = context.sql("SELECT 'a' AS s")
    assert tuples(frame.select(functions.upper("s"), functions.upper(lit("s")))) == [("A", "S")]
    with refused("unknown_column"):
        frame.select(functions.concat("s", "text"))
    with pytest.raises(AttributeError):
        _ = functions.uper


def test_a_python_function_is_a_lambda_that_captures_no_name(context, tuples):
    frame = context.sql("SELECT [1, 2] AS l, 10 AS x")

    def plus(outer):
        return functions.list_transform("l", lambda x: x + outer + bowstring.col("x"))

    nested = functions.list_transform("l", lambda x: plus(x * 100))
    assert tuples(frame.select(nested)) == [([[111, 112], [211, 212]],)]
    odd = functions.list_filter("l", lambda _, i: i % 2 == 1)
    assert tuples(frame.select(odd, functions.list_reduce("l", lambda a, b: a - b))) == [([1], -1)]


def test_the_example_runs(capsys):
    runpy.run_path(ROOT / "examples/aliases.py")
    assert "ambiguous_column" in capsys.readouterr().out
