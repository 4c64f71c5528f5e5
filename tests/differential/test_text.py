"""Random formats, patterns, paths and pairs of strings, against DuckDB."""

from random import Random

import pyarrow as pa
import pytest

import bowstring
from tests.differential import dialect

ROWS = 1000
INTEGERS = [0, 1, -1, 7, 255, -1000, 123456, -1234567, 2**63 - 1, -(2**63)]
# DuckDB writes only the first digits of a larger one exactly.
FLOATS = [0.0, 1.0, -1.5, 0.1, 2.675, 1e-5, 1234.5, -999999.999, 1e15, 1e16]
TEXTS = ["", "a", "größe", "日本語", "a text that is not inline"]


def check(expression, draw):
    """`draw` gives the columns a, b and maybe c of one row."""
    random = Random(0)
    rows = pa.Table.from_pylist([dict(zip("abc", draw(random), strict=False)) for _ in range(ROWS)])
    context, peer = bowstring.SessionContext(), dialect.open_peer([])
    context.register("t", rows)
    peer.register("t", rows)
    ours, theirs = expression if isinstance(expression, tuple) else (expression, expression)
    found = context.sql(f"SELECT {ours} AS x FROM t").to_arrow()[0].to_pylist()
    expected = [value for (value,) in peer.execute(f"SELECT {theirs} FROM t").fetchall()]
    for row, own, other in zip(rows.to_pylist(), found, expected, strict=True):
        assert own == (pytest.approx(other) if isinstance(other, float) else other), row


def word(random, alphabet, longest, shortest=0):
    return "".join(random.choices(alphabet, k=random.randint(shortest, longest)))


def spelt(random, *choices):
    """One of each string's alternatives, which | separates."""
    return "".join(random.choice(alternatives.split("|")) for alternatives in choices)


@pytest.mark.parametrize(
    ("values", "parts"),
    [
        (INTEGERS, ["|+| ", "|-|0", "|1|8|25", "d|i|lld|hd|hhd"]),
        (INTEGERS, ["|#", "|-|0", "|8|25", "x|X|o|u|b|lx|hu|hhu"]),
        (INTEGERS, ["|+", "|12", ".1|.4|.9", "d"]),
        (INTEGERS, [",|_|'", "|-", "|12", "d"]),
        (FLOATS, ["|+| ", "|-|0", "|8|25", "|.1|.3|.12", "f|e|E|g|G"]),
        (TEXTS, ["|-", "|4|30", "|.0|.2", "s"]),
    ],
)
def test_printf(values, parts):
    check("printf(a, b)", lambda r: (f"<%{spelt(r, *parts)}>", r.choice(values)))


@pytest.mark.parametrize(
    ("values", "parts"),
    [
        (INTEGERS, ["|<|>|^|*^|=", "|+| ", "|#", "|9|25", "|d|x|X|o|b"]),
        (INTEGERS, ["|,|_|t.|t ", "|9|012", "|d"]),
        (FLOATS, ["|<|*>|^", "|+", "|9|25", "|f|.2f|e|.1E|g|.3g"]),
        (FLOATS, [",|_|t.", ".2f|f"]),
        (TEXTS, ["|<|>|^|-^", "|4|30", "|.0|.2", "|s"]),
    ],
)
def test_format(values, parts):
    check("format(a, b)", lambda r: (f"<{{:{spelt(r, *parts)}}}>", r.choice(values)))


@pytest.mark.parametrize(
    "name",
    ["levenshtein", "damerau_levenshtein", "jaccard", "jaro_similarity", "jaro_winkler_similarity"],
)
@pytest.mark.parametrize("longest", [6, 40])
def test_distances(name, longest):
    check(f"{name}(a, b)", lambda r: [word(r, "abcde", longest, shortest=1) for _ in range(2)])


def test_glob():
    pieces = ["a", "b", "*", "*", "?", "[ab]", "[!a]", "[a-c]", "[]a]", "\\*", "]"]
    check(("glob(a, b)", "a GLOB b"), lambda r: (word(r, "abc*]", 4), word(r, pieces, 4)))


@pytest.mark.parametrize("name", ["parse_path", "parse_dirname", "parse_dirpath", "parse_filename"])
@pytest.mark.parametrize("options", ["", ", 'backslash'"])
def test_paths(name, options):
    check(f"{name}(a{options})", lambda r: [word(r, "aé./\\", 6)])


@pytest.mark.parametrize("name", ["regexp_extract", "regexp_extract_all"])
@pytest.mark.parametrize("groups", ["2", "['x', 'y']", "['x'], 'i'"])
def test_groups(name, groups):
    check(f"{name}(a, '(a+|é)(b)?', {groups})", lambda r: [word(r, "aAbé ", 20)])


def test_graphemes():
    pieces = ["a", "é", "\u0301", "\u200d", "👩", "🇳", "🇴", "\n", "\u1100", "\u1161"]
    check(
        "[length_grapheme(a)::VARCHAR, left_grapheme(a, b), right_grapheme(a, b), "
        "substring_grapheme(a, b, c)]",
        lambda r: (word(r, pieces, 8), r.randint(-6, 6), r.randint(0, 4)),
    )
