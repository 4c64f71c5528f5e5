"""Random nested values through slices, set functions, fixed sizes, struct casts and text."""

from random import Random

import duckdb
import pytest

import bowstring

ROWS = 40
TEXTS = ["", "a", "b", "é", " a", "null", "it's", 'a"b', "a,b", "[", ")", "{a=1}", "a:b", "x y"]
TEXTS += ["\\", "a\\b", "\\\\,", "\\'", '\\"', "a text that is too long to be inline"]


def draw_type(random, depth):
    kind = random.choice(["INTEGER", "VARCHAR", *["list", "array", "struct", "map"][: 4 * depth]])
    if kind == "struct":
        return kind, [(name, draw_type(random, depth - 1)) for name in random.sample("abc", 2)]
    return (kind, None) if kind.isupper() else (kind, draw_type(random, depth - 1))


def name_of(type):
    kind, part = type
    if kind == "struct":
        return f"STRUCT({', '.join(f'{name} {name_of(field)}' for name, field in part)})"
    forms = {"list": "{}[]", "array": "{}[2]", "map": "MAP(VARCHAR, {})"}
    return forms[kind].format(name_of(part)) if part else kind


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def draw_value(random, type):
    kind, part = type
    if random.random() < 0.12:
        return "NULL"
    if kind == "INTEGER":
        return str(random.randint(-2, 4))
    if kind == "VARCHAR":
        return quoted(random.choice(TEXTS))
    if kind == "struct":
        return "{" + ", ".join(f"{name}: {draw_value(random, field)}" for name, field in part) + "}"
    values = [
        draw_value(random, part) for _ in range(2 if kind == "array" else random.randint(0, 5))
    ]
    if kind != "map":
        return f"[{', '.join(values)}]"
    keys = map(quoted, random.sample(TEXTS, len(values)))
    return "MAP {" + ", ".join(f"{k}: {v}" for k, v in zip(keys, values, strict=True)) + "}"


class Engines:
    """A table with these columns in both, and small integers i, j and k."""

    def __init__(self, random, **types):
        self.ours = bowstring.SessionContext(threads=1, batch_size=random.choice([7, 4096]))
        self.peer = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        types |= dict.fromkeys("ijk", ("INTEGER", None))
        rows = [
            ", ".join(f"({draw_value(random, type)})::{name_of(type)}" for type in types.values())
            for _ in range(ROWS)
        ]
        values = ", ".join(f"({id}, {row})" for id, row in enumerate(rows))
        create = f"CREATE TABLE t AS FROM (VALUES {values}) v(id, {', '.join(types)})"
        self.ours.sql(create)
        self.peer.execute(create)

    def values(self, expression):
        frame = self.ours.sql(f"SELECT {expression} AS x FROM t ORDER BY id")
        found = frame.to_arrow()["x"].to_pylist()
        assert self.ours.sql(frame.to_sql()).to_arrow()["x"].to_pylist() == found, expression
        return found

    def peer_values(self, expression):
        query = f"SELECT {expression} AS x FROM t ORDER BY id"
        return self.peer.execute(query).to_arrow_table()["x"].to_pylist()

    def check(self, *expressions):
        for expression in expressions:
            assert self.values(expression) == self.peer_values(expression), expression


@pytest.mark.parametrize("seed", range(12))
def test_list_functions_agree_at_any_depth(seed):
    random = Random(seed)
    element = draw_type(random, seed % 3)
    engines = Engines(random, a=("list", element), b=("list", element), x=element)
    engines.check(
        "a[i:j]",
        "a[i:j:nullif(k, 0)]",
        "a[:j:nullif(k, 0)]",
        "a[i:-:nullif(k, 0)]",
        "list_reverse(a[2:])[i]",
        "list_resize(a, abs(i), x)",
        "list_select(a, [coalesce(i, 1), 2])",
        "list_zip(a, b, i > 0)[j][1]",
        "list_zip(a, b)[-1][2]",
        "list_concat(a[2:], [x], b)",
        "repeat(a, i)",
        "list_intersect(a, b)",
        "list_unique(list_concat(a, b, [x]))",
        "a && b",
        "list_has_all(a, b[:1])",
        "list_sort(a, 'DESC')",
        # DuckDB's ties are in any order.
        "list_select(a, list_grade_up(a, 'ASC', 'NULLS FIRST'))",
        f"TRY_CAST(a AS {name_of(element)}[3])",
        "array_value(x, a[1])",
    )


@pytest.mark.parametrize("seed", range(4))
def test_map_and_struct_functions_agree(seed):
    random = Random(seed)
    value = draw_type(random, seed % 2)
    first, second = (("struct", [(name, value) for name in names]) for names in ("ab", "cb"))
    engines = Engines(
        random, m=("map", value), n=("map", value), w=("VARCHAR", None), s=first, u=second
    )
    engines.check(
        "w[i]",
        "w[i:j]",
        "map_concat(m, n)",
        "map_extract(m, w)",
        "map_contains(m, w)",
        "map_contains_value(m, s.a)",
        "map_from_entries(map_entries(m)[2:])",
        "struct_update(struct_insert(s, w, z := i), b := j)",
        "[s, u]",
        f"s::{name_of(second)}",
        f"s::{name_of(('map', value))}",
    )


@pytest.mark.parametrize("seed", range(16))
def test_the_text_of_either_engine_reads_back(seed):
    random = Random(seed)
    type = random.choice(["list", "array", "map"]), draw_type(random, seed % 3)
    engines = Engines(random, x=type)
    expected = engines.values("x")
    assert engines.values(f"x::VARCHAR::{name_of(type)}") == expected
    # DuckDB quotes nothing in a list of a fixed size, so that text cannot be read back.
    written = engines.peer_values(f"x::{name_of(type).replace('[2]', '[]')}::VARCHAR")
    texts = ", ".join(quoted(text) if text else "NULL" for text in written)
    assert engines.values(f"([{texts}])[id + 1]::{name_of(type)}") == expected
