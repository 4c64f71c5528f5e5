"""Random macros, named types, variables and settings against DuckDB.

DuckDB substitutes a macro's arguments into its text, so each name here is used for one thing only.
"""

from collections import Counter
from random import Random

import duckdb
import pytest

import bowstring

SETUP = [
    "CREATE TYPE size AS ENUM ('small', 'medium', 'large')",
    "CREATE TYPE amount AS BIGINT",
    "CREATE TABLE t (id amount, a amount, b amount, s size)",
    "CREATE TABLE u (k amount, v amount)",
]
NULL_ORDERS = ["nulls_first", "nulls_last", "sqlite", "postgres"]


class Script:
    def __init__(self, seed):
        self.random = Random(seed)
        # Each macro's name, its parameters, and how many of them have no default.
        self.macros = []

    def number(self):
        return self.random.choice(["NULL", *map(str, range(-3, 6))])

    def call(self, macro, names, depth):
        name, parameters, required = macro
        given = parameters[: self.random.randint(required, len(parameters))]
        positional = self.random.randint(0, len(given))
        named = self.random.sample(given[positional:], len(given) - positional)
        arguments = [self.value(names, depth) for _ in range(positional)]
        arguments += [f"{parameter} := {self.value(names, depth)}" for parameter in named]
        return f"{name}({', '.join(arguments)})"

    def value(self, names, depth):
        if depth == 0:
            other = self.random.choice([f"({self.number()})::amount", "getvariable('most')"])
            return self.random.choice([*names, *names, other])
        if self.macros and self.random.random() < 0.5:
            return self.call(self.random.choice(self.macros), names, depth - 1)
        form = self.random.choice(
            [
                "({} + {})",
                "({} - {})",
                "coalesce({}, {})",
                "CASE WHEN {} > 1 THEN {} END",
                "({} * {} % 7)",
                "floor({} * 4 / (abs({}) + 1))::amount",
            ]
        )
        return form.format(self.value(names, depth - 1), self.value(names, depth - 1))

    def macro(self, name):
        parameters = [f"{name}_{i}" for i in range(self.random.randint(1, 3))]
        required = self.random.randint(0, len(parameters))
        declared = [
            parameter
            + self.random.choice(["", " BIGINT"])
            + (f" := {self.random.randint(0, 3)}::BIGINT" if i >= required else "")
            for i, parameter in enumerate(parameters)
        ]
        body = f"({self.value(parameters, 2)})::BIGINT"
        return (name, parameters, required), f"CREATE MACRO {name}({', '.join(declared)}) AS {body}"

    def statements(self):
        pick = self.random.choice
        sizes = ["'small'", "'medium'", "'large'", "NULL"]
        rows = [f"({i}, {self.number()}, {self.number()}, {pick(sizes)})" for i in range(12)]
        yield from SETUP
        yield f"INSERT INTO t VALUES {', '.join(rows)}"
        yield "INSERT INTO u SELECT b, id FROM t"
        yield f"SET integer_division = {pick(['true', 'false'])}"
        yield f"SET default_null_order = '{pick(NULL_ORDERS)}'"
        yield f"SET default_order = '{pick(['asc', 'desc'])}'"
        yield "SET VARIABLE most = (SELECT max(a) FROM t)"
        for i in range(3):
            macro, statement = self.macro(f"m{i}")
            self.macros.append(macro)
            yield statement
        yield f"CREATE MACRO total(x) AS sum({self.value(['x'], 1)})::BIGINT"
        most = f"max({self.value(['v'], 1)})"
        yield f"CREATE MACRO looked_up(x) AS (SELECT {most} FROM u WHERE k < x)"
        yield (
            "CREATE MACRO some_rows(x, y := 1) AS TABLE "
            f"SELECT {self.value(['v', 'y'], 1)} AS w FROM u WHERE k >= x"
        )

    def queries(self):
        def value():
            return self.value(["a", "b"], 2)

        def order():
            return self.random.choice(["", " ASC", " DESC", " DESC NULLS LAST", " NULLS FIRST"])

        yield f"SELECT {value()} AS x, id FROM t ORDER BY x{order()}, s{order()}, id"
        yield f"SELECT s::VARCHAR AS n, total({value()}) AS x FROM t GROUP BY s ORDER BY s{order()}"
        yield f"SELECT total(a) OVER (ORDER BY b{order()}) AS x FROM t ORDER BY id"
        yield f"SELECT list({value()} ORDER BY a{order()}, id) AS x FROM t"
        yield f"SELECT looked_up({value()}) AS x FROM t ORDER BY id"
        yield f"SELECT w FROM some_rows({self.number()}, y := {self.value([], 1)}) ORDER BY w"
        yield f"SELECT id, w FROM t, some_rows(a, {value()}) ORDER BY id, w{order()}"
        yield "SELECT a / (abs(b) + 1) AS x FROM t ORDER BY id"


def rows_of(frame):
    return [tuple(row.values()) for row in frame.to_arrow().to_pylist()]


@pytest.mark.parametrize("seeds", [range(start, start + 10) for start in range(0, 40, 10)])
def test_definitions_and_settings_agree_with_duckdb(seeds):
    outcomes = Counter()
    for seed in seeds:
        script = Script(seed)
        ours = bowstring.SessionContext(threads=1, verify_plans=True)
        # It has the same tables, but the default settings and no macros.
        plain = bowstring.SessionContext(threads=1)
        peer = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        statements = list(script.statements())
        for statement in statements:
            ours.sql(statement)
            peer.execute(statement)
            if not statement.startswith(("SET", "CREATE MACRO")):
                plain.sql(statement)
        for query in script.queries():
            frame = ours.sql(query)
            report = ";\n".join([*statements, query])
            assert rows_of(plain.sql(frame.to_sql())) == rows_of(frame), report
            try:
                expected = peer.execute(query).fetchall()
            except duckdb.Error:
                outcomes["skipped"] += 1
                continue
            assert rows_of(frame) == expected, report
            outcomes["agreed"] += 1
    assert outcomes["agreed"] > 4 * outcomes["skipped"]
