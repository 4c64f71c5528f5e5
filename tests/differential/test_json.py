"""Random documents, paths and types, against DuckDB and Python's json module."""

import json
from random import Random

import duckdb
import pyarrow as pa
import pytest

import bowstring

KEYS = ["a", "b", "c", "é", "two words", "0", "a/b"]
NUMBERS = ["0", "-0", "1", "-1", "2", "300", str(2**64 - 1)]
NUMBERS += ["2.5", "3.50", "-0.0", "1e2", "1E-7", "1.25e+21"]
WORDS = ["null", "true", "false", '""', '"a"', '"7"', r'"q\"\\\/\n\u0001\u00e9"', '"😀 and so on"']
QUERIES = "json_extract json_extract_string json_value json_exists json_type json_array_length"
SCALAR_TYPES = ["BOOLEAN", "SMALLINT", "UBIGINT", "DOUBLE", "DECIMAL(9,2)", "VARCHAR", "JSON"]
SEEDS = range(6)


def document(random, depth=3):
    kind, space = random.random(), random.choice(["", " ", "\n\t"])
    if depth == 0 or kind < 0.25:
        return random.choice(NUMBERS + WORDS) + space
    count = random.randrange(5)
    if kind < 0.55:
        return f"[{space}{','.join(document(random, depth - 1) for _ in range(count))}]"
    members = (
        f'"{key}"{space}:{document(random, depth - 1)}' for key in random.sample(KEYS, count)
    )
    return f"{{{','.join(members)}}}{space}"


def path(random, wildcards=False):
    keys = random.choices(KEYS, k=random.choice([1, 1, 2]))
    if not wildcards and random.random() < 0.3:
        pointer = "".join("/" + key.replace("/", "~1") for key in keys)
        return f"'{random.choice([pointer, keys[0], '', '$'])}'"
    steps = [random.choice([f".{k}", f'."{k}"', "[0]", "[1]", "[-1]", "[#-2]"]) for k in keys]
    if wildcards:
        wildcard = random.choice([".*", "[*]", ".**", "..a", "..[0]"])
        steps.insert(random.randint(0, len(steps)), wildcard)
    return f"'${''.join(steps)}'"


def query(random, source="j"):
    name = random.choice(QUERIES.split())
    kind = random.random()
    if kind < 0.2:
        return query(random, f"json_extract({source}, {path(random)})")
    if kind < 0.3:
        return f"json_keys({source}, {path(random)})"
    if kind < 0.4:
        return f"{name}({source}, [{path(random)}, {path(random)}])"
    if kind < 0.5:
        return f"{name}({source}, p)"
    if kind < 0.6:
        return f"({source} {random.choice(['->', '->>'])} (id % 5 - 2))"
    return f"{name}({source}, {path(random, wildcards=kind < 0.8)})"


def structure(random, depth=2):
    kind = random.random()
    if depth == 0 or kind < 0.3:
        return random.choice(SCALAR_TYPES)
    if kind < 0.6:
        return [structure(random, depth - 1)]
    return {key: structure(random, depth - 1) for key in random.sample(KEYS, 3)}


class Engines:
    def __init__(self, seed):
        self.random = random = Random(seed)
        ids = range(150)
        rows = pa.table(
            {
                "id": ids,
                "s": [document(random) if id % 20 else None for id in ids],
                "needle": [document(random, 1) for _ in ids],
                "p": [path(random)[1:-1] if id % 30 else None for id in ids],
            }
        )
        self.ours = bowstring.SessionContext(threads=2, batch_size=64, verify_plans=True)
        self.peer = duckdb.connect(config={"threads": 1})
        for engine in self.ours, self.peer:
            engine.register("source", rows)
            engine.sql("CREATE TABLE t AS SELECT *, s::JSON AS j FROM source")

    def check(self, text):
        expected = self.peer.execute(text).to_arrow_table().to_pylist()
        assert self.ours.sql(text).to_arrow().to_pylist() == expected, text

    def select(self, *items, where="true"):
        named = ", ".join(f"{item} AS x{i}" for i, item in enumerate(items))
        self.check(f"SELECT s, {named} FROM t WHERE {where} ORDER BY id")


@pytest.fixture(params=SEEDS)
def engines(request):
    return Engines(request.param)


def test_paths(engines):
    random = engines.random
    for _ in range(20):
        items = [query(random, random.choice("js")) for _ in range(random.choice([1, 6]))]
        terms = ["id % 7 > 0", "id > 9", f"{query(random)} IS NULL", f"{query(random)} IS NULL"]
        engines.select(*items, where=" AND ".join(random.sample(terms, random.randint(1, 3))))


def test_whole_documents(engines):
    engines.select("json(s)", "json_pretty(j)", "json_structure(s)", "to_json([j])", "j.a.b")
    engines.select("json_contains(j, needle)", "j['é']", "j[1]", "j[-1].a")
    # DuckDB keeps the nulls of a patch that replaces something other than an object.
    engines.select("json_merge_patch(j, replace(needle, 'null', '0'), '{\"c\": 1}')")
    engines.select("json_merge_patch(j, needle)", where="json_type(j) = 'OBJECT'")
    # DuckDB writes the documents out first, which takes the sign off -0.
    engines.check(
        "SELECT json_group_structure(json(j)) AS x FROM t GROUP BY id % 50 ORDER BY min(id)"
    )


def test_transforms(engines):
    # As VARCHAR, DuckDB spells an exponent in another way than it does in JSON.
    where = "s NOT LIKE '%E-7%' AND s NOT LIKE '%e+21%' OR s IS NULL"
    for _ in range(15):
        engines.select(f"json_transform(j, '{json.dumps(structure(engines.random))}')", where=where)
    for type in SCALAR_TYPES:
        casts = f"TRY_CAST(j AS {type})", f"TRY_CAST(j AS MAP(VARCHAR, {type}[]))"
        engines.select(*casts, where=where)


def test_table_functions(engines):
    for name in "json_each", "json_tree":
        for root in "", ", '$.a'", ", '$[#-1]'":
            engines.check(f"SELECT t.id AS n, e.* FROM t, {name}(j{root}) e ORDER BY t.id, e.id")


def is_json(text):
    def refuse(word):
        raise ValueError(word)

    try:
        # Halves of surrogate pairs and numbers beyond a DOUBLE fail on the way back.
        value = json.loads(text, parse_constant=refuse, object_pairs_hook=list)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        return False
    return True


def test_damaged_documents_are_valid_just_where_a_cast_and_python_take_them():
    random = Random(0)
    texts = []
    for _ in range(20_000):
        text = document(random, 2)
        for _ in range(random.randint(1, 2)):
            at = random.randint(0, len(text))
            added = random.choice([*'[]{}:,"\\ 0e.-x\0', "", "", '"a":', "],["])
            text = text[:at] + added + text[at + random.randrange(3) :]
        texts.append(text)
    context = bowstring.SessionContext(threads=1)
    context.register("t", pa.table({"s": texts}))
    rows = context.sql("SELECT s, json_valid(s) AS a, TRY_CAST(s AS JSON) IS NOT NULL AS b FROM t")
    for row in rows.to_arrow().to_pylist():
        assert row["a"] == row["b"] == is_json(row["s"]), row
