"""Random statements change a table here and in DuckDB, and the two must stay the same."""

import re
from collections import Counter
from random import Random

import duckdb
import pytest

import bowstring

STATEMENTS = 100


class Changes:
    """`t` has the key k, and the values of s.k are distinct, so that DuckDB never picks a match."""

    def __init__(self, random):
        self.random = random
        self.pick = lambda *choices: random.choice(choices)
        self.extra = None

    def small(self):
        return self.random.randrange(40)

    def number(self, *tables):
        column = f"{self.pick(*tables)}.{self.pick('k', 'n')}" if tables else self.small()
        return self.pick(
            self.small(),
            column,
            f"({column} + {self.small()}) % 45",
            f"nullif({column}, {self.small()})",
            f"(SELECT max(o.n) FROM s o WHERE o.k < {column})",
        )

    def value(self, column, *tables):
        if column != "k" and self.random.random() < 0.15:
            return self.pick("DEFAULT", "NULL")
        number = self.number(*tables)
        if column == "l":
            return f"[{number}, {self.small()}]"
        return f"repeat('ab', {self.pick(1, 9)}) || {number}" if column == "v" else number

    def condition(self, *tables):
        column = f"{self.pick(*tables)}.{self.pick('k', 'n')}"
        return self.pick(
            f"{column} % {self.pick(2, 3, 7)} = 0",
            f"{column} {self.pick('<', '=', '>')} {self.number(*tables)}",
            f"{column} IN (SELECT o.n FROM s o)",
            f"{column} IS NULL",
        )

    def columns(self):
        return self.random.sample(["n", "v", "l"], self.pick(1, 2, 3))

    def assignments(self, *tables):
        return "SET " + ", ".join(f"{c} = {self.value(c, *tables)}" for c in self.columns())

    def returning(self, *more):
        return self.pick("", " RETURNING " + ", ".join(["*", "n + 1 AS next", *more]))

    def insert(self):
        columns = ["k", *self.columns()]
        keys = self.random.sample(range(60), self.pick(1, 3, 12))
        rows = [[key, *(self.value(c) for c in columns[1:])] for key in keys]
        values = ", ".join(f"({', '.join(map(str, row))})" for row in rows)
        update = f"DO UPDATE SET n = {self.pick('excluded.n', '(t.n + excluded.k) % 45')}"
        verb, conflict = self.pick(
            ("INSERT", ""),
            ("INSERT OR IGNORE", ""),
            ("INSERT OR REPLACE", ""),
            ("INSERT", " ON CONFLICT (k) DO NOTHING"),
            ("INSERT", f" ON CONFLICT {update}{self.pick('', ' WHERE t.k > excluded.n')}"),
        )
        return f"{verb} INTO t ({', '.join(columns)}) VALUES {values}{conflict}{self.returning()}"

    def update(self):
        if self.pick(True, False):
            sql = f"UPDATE t {self.assignments('t')} WHERE {self.condition('t')}"
        else:
            sql = f"UPDATE t {self.assignments('t', 's')} FROM s WHERE s.k = t.k"
            sql += f" AND {self.condition('t', 's')}"
        return sql + self.returning()

    def delete(self):
        using = f"USING s WHERE s.n = t.k AND {self.condition('t', 's')}"
        where = f"WHERE {self.condition('t')}"
        return f"DELETE FROM t {self.pick(using, where)}{self.returning()}"

    def merge(self):
        columns = self.columns()
        row = ", ".join(str(self.value(column, "s")) for column in columns)
        kinds = [
            ("MATCHED", ["t", "s"], [f"UPDATE {self.assignments('t', 's')}", "DELETE"]),
            ("NOT MATCHED", ["s"], [f"INSERT (k, {', '.join(columns)}) VALUES (s.k, {row})"]),
            ("NOT MATCHED BY SOURCE", ["t"], [f"UPDATE {self.assignments('t')}", "DELETE"]),
        ]
        sql = f"MERGE INTO t USING s {self.pick('ON t.k = s.k', 'USING (k)')}"
        for kind, tables, actions in self.random.sample(kinds, self.pick(1, 2, 3)):
            for last in [False] * self.pick(0, 1, 2) + [self.pick(True, False)]:
                condition = "" if last else f" AND {self.condition(*tables)}"
                sql += f" WHEN {kind}{condition} THEN {self.pick(*actions, *actions, 'DO NOTHING')}"
        return sql + self.returning("merge_action")

    def alter(self):
        name = self.extra
        if name is None:
            self.extra = "x"
            return f"ALTER TABLE t ADD x INTEGER{self.pick('', ' DEFAULT 5')}"
        self.extra = self.pick(None, name, name, name + "x")
        if self.extra != name:
            action = f"RENAME {name} TO {self.extra}" if self.extra else f"DROP {name}"
        else:
            retype = f"TYPE {self.pick('BIGINT', 'DOUBLE', 'VARCHAR')}{self.pick('', ' USING k')}"
            action = f"ALTER {name} {self.pick(retype, 'SET DEFAULT 8', 'DROP DEFAULT')}"
        return "ALTER TABLE t " + action

    def statement(self):
        return self.pick(*[self.insert, self.update, self.merge] * 2, self.delete, self.alter)()


def without_subqueries(sql, source):
    """DuckDB fails on many subqueries in these statements. They only read s, which stays."""
    values = ", ".join("NULL" if n is None else str(n) for _, n in source)
    sql = sql.replace("SELECT o.n FROM s o", values)

    def greatest(match):
        cases = (f"CASE WHEN {k} < {match[1]} THEN {n} END" for k, n in source if n is not None)
        return f"greatest({', '.join(cases)})"

    return re.sub(r"\(SELECT max\(o.n\) FROM s o WHERE o.k < ([\w.]+)\)", greatest, sql)


def our_rows(context, sql):
    frame = context.sql(sql)
    if "RETURNING" not in sql and not sql.startswith("FROM"):
        return None
    return Counter(repr(tuple(row.values())) for row in frame.to_arrow().to_pylist())


@pytest.mark.parametrize("seed", range(6))
def test_random_changes_agree_with_duckdb(seed):
    ours = bowstring.SessionContext(batch_size=[2, 7, 4096][seed % 3], threads=2, verify_plans=True)
    peer = duckdb.connect(config={"threads": 1})
    for sql in [
        "CREATE TABLE t (k INTEGER PRIMARY KEY, n INTEGER DEFAULT 3 CHECK (n <> 44),"
        " v VARCHAR DEFAULT 'none', l INTEGER[])",
        f"CREATE TABLE s AS SELECT i * 2 AS k, nullif((i * 7 + {seed}) % 23, 3) AS n"
        " FROM range(25) r(i)",
        "INSERT INTO t (k, n) SELECT i, i % 9 FROM range(30) r(i)",
    ]:
        ours.sql(sql)
        peer.execute(sql)
    source = peer.execute("FROM s").fetchall()
    changes, outcomes = Changes(Random(seed)), Counter()
    for _ in range(STATEMENTS):
        sql = changes.statement()
        try:
            expected = Counter(map(repr, peer.execute(without_subqueries(sql, source)).fetchall()))
        except duckdb.ConstraintException:
            with pytest.raises(bowstring.Error) as caught:
                ours.sql(sql)
            assert caught.value.code == "constraint_violation", sql
        else:
            assert our_rows(ours, sql) in (None, expected), sql
            outcomes["agreed"] += 1
        table = Counter(map(repr, peer.execute("FROM t").fetchall()))
        assert our_rows(ours, "FROM t") == table, sql
    assert outcomes["agreed"] > STATEMENTS / 2
