"""Random lambdas, COLUMNS, TRY, UNNEST, collations and subqueries as lists, against DuckDB."""

from random import Random

import duckdb
import pytest

import bowstring
from tests.differential import dialect
from tests.differential.stages import in_stages

QUERIES = 120
WORDS = ["a", "A", "á", "Á", "b", "B", "12", "-7", "", "zebra"]
# They capture nothing, since in list_reduce DuckDB 1.5 gives a lambda another row's columns.
STEPS = ["p + q", "(p * 3 + n) % 1000", "coalesce(q, p) - n", "CASE WHEN p > q THEN p ELSE q END"]


class Forms:
    def __init__(self, random):
        self.random, self.pick = random, random.choice

    def cell(self, make):
        return "NULL" if self.random.random() < 0.15 else make()

    def small(self):
        return self.cell(lambda: str(self.random.randint(-9, 9)))

    def items(self, make):
        count = self.pick([0, 1, 2, 3, 9])
        return self.cell(lambda: f"[{', '.join(make() for _ in range(count))}]")

    def table(self):
        rows = [
            f"({id}, {self.small()}, {self.small()}, {self.cell(lambda: repr(self.pick(WORDS)))}, "
            f"{self.items(self.small)}, {self.items(lambda: self.items(self.small))})"
            for id in range(40)
        ]
        return [
            "CREATE TABLE t (id BIGINT, x BIGINT, y BIGINT, s VARCHAR, l BIGINT[], g BIGINT[][])",
            f"INSERT INTO t VALUES {', '.join(rows)}",
        ]

    def number(self, names, depth):
        if depth == 0:
            return self.pick([*names, *names, "t.x", "y", "3"])
        a, b = (self.number(names, depth - 1) for _ in range(2))
        return self.pick(
            [
                lambda: f"({a} {self.pick('+-*')} {b}) % 1000",
                lambda: f"coalesce({a}, {b})",
                lambda: f"CASE WHEN {a} > 0 THEN 60 // {a} ELSE {b} END",
                lambda: f"len({self.list(names, depth - 1)})",
                lambda: f"({self.list(names, depth - 1)})[2]",
                lambda: (
                    f"list_reduce({self.list(names, depth - 1)}, "
                    f"lambda p, q, n: {self.pick(STEPS)}, {b}::BIGINT)"
                ),
            ]
        )()

    def list(self, names, depth):
        source = self.pick(["l", "l", "flatten(g)", "[t.x, y]"])
        if depth == 0:
            return source
        if self.random.random() < 0.3:
            source = self.list(names, depth - 1)
        # `x` hides the column, and perhaps an enclosing parameter.
        own = self.pick([["x"], ["e"], ["x", "i"]])
        value, other = (self.number([*names, *own], depth - 1) for _ in range(2))
        head = ", ".join(own)
        return self.pick(
            [
                f"list_transform({source}, lambda {head}: ({value})::BIGINT)",
                f"list_filter({source}, lambda {head}: {value} <= {other})",
                f"({source}).list_transform(({head}) -> ({value})::BIGINT)",
                f"[({value})::BIGINT FOR {head} IN {source} IF {other} > 0]",
            ]
        )

    def query(self):
        columns = self.pick(["'^[xy]$'", "['y', 'id']", "* EXCLUDE (s, l, g)", "c -> c > 'w'"])
        collation = self.pick(["NOCASE", "NOACCENT", "NOCASE.NOACCENT"])
        word, compare = repr(self.pick(WORDS)), self.pick(["=", "<", ">=", "<>"])
        direction = self.pick(["ASC", "DESC"])
        return self.pick(
            [
                *[f"SELECT id, {self.list([], 2)} AS v FROM t"] * 4,
                f"SELECT id FROM t WHERE {self.number([], 2)} > 0",
                f"SELECT {self.pick(['min', 'max', 'count'])}(COLUMNS({columns})) FROM t",
                f"SELECT id, coalesce(*COLUMNS({columns})) AS v FROM t",
                f"SELECT id FROM t WHERE COLUMNS({columns}) > -5",
                f"SELECT id, TRY(s::INTEGER * {self.pick([2, 2**30])}) AS v FROM t",
                f"SELECT id, unnest(g, {self.pick(['recursive := true', 'max_depth := 1'])}) AS a, "
                "unnest(l) AS b FROM t",
                "SELECT unnest([{'p': x, 'q': {'r': l}}, NULL], recursive := true) FROM t",
                f"SELECT id, ARRAY(SELECT u.y FROM t u WHERE u.x {compare} t.x "
                f"ORDER BY u.s {direction}, u.id) AS v FROM t",
                f"SELECT id FROM t WHERE s COLLATE {collation} {compare} {word}",
                f"SELECT id, rank() OVER (ORDER BY s COLLATE {collation} {direction}) AS v FROM t",
                f"SELECT min(id) AS v, count(*) AS n FROM t GROUP BY s COLLATE {collation}",
            ]
        )


def rows_of(table):
    return sorted(map(str, zip(*(column.to_pylist() for column in table.columns), strict=True)))


@pytest.mark.parametrize("seed", range(4))
def test_random_forms_agree_with_duckdb(seed):
    forms = Forms(Random(seed))
    statements = forms.table()
    peer = dialect.open_peer(statements)
    session = bowstring.SessionContext(batch_size=[4096, 7][seed % 2], verify_plans=True)
    for statement in statements:
        session.sql(statement)
    compared = 0
    for number in range(QUERIES):
        query = forms.query()
        frame = session.sql(query)
        found = rows_of(frame.to_arrow())
        assert rows_of(session.sql(frame.to_sql()).to_arrow()) == found, query
        if number % 10 == 0:
            assert rows_of(in_stages(frame, workers=2)) == found, query
        try:
            expected = rows_of(peer.execute(query).to_arrow_table())
        except duckdb.BinderException:
            continue
        assert found == expected, query
        compared += 1
    assert compared > QUERIES * 0.8
