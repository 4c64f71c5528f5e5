"""Random tables that share column names, and random queries over them."""

import itertools
from dataclasses import dataclass, replace

from tests.differential.expressions import INT, TEXT, WORDS, Expressions
from tests.differential.scopes import Column, Scope, Sql, joined, sql

NAMES = {"k": INT, "v": INT, "w": INT, "x": INT, "s": TEXT, "u": TEXT}
TABLES = ["a", "b", "c", "d"]
ALIASES = [*TABLES, "p", "q", "r", "t", "y", "z"]


@dataclass
class Relation:
    text: Sql
    columns: list[Column]


def random_tables(random):
    """The columns of each table, and the statements that make them."""
    tables, statements = {}, []
    for table in TABLES:
        names = tables[table] = ["k", *random.sample(list(NAMES)[1:], random.randint(1, 4))]
        random.shuffle(names)
        statements.append(f"CREATE TABLE {table} ({', '.join(f'{n} {NAMES[n]}' for n in names)})")

        def cell(name):
            if random.random() < 0.15:
                return "NULL"
            return str(random.randint(0, 4)) if NAMES[name] == INT else f"'{random.choice(WORDS)}'"

        rows = [
            f"({', '.join(map(cell, names))})" for _ in range(random.choice([0, 1, 3, 5, 6, 8]))
        ]
        if rows:
            statements.append(f"INSERT INTO {table} VALUES {', '.join(rows)}")
    return tables, statements


class Queries(Expressions):
    def __init__(self, random, tables):
        super().__init__(random)
        # By the name that we use: the twin's name, and the columns.
        self.tables = {
            name: (name, [(n, NAMES[n]) for n in names]) for name, names in tables.items()
        }
        self.numbers = itertools.count()

    def unique(self):
        return f"n{next(self.numbers)}"

    def random_types(self):
        return [self.pick([INT, INT, INT, TEXT]) for _ in range(self.random.randint(1, 3))]

    def statement(self):
        return self.query(self.random_types(), None, self.pick([1, 2, 2, 3])).text

    def query(self, types, outer, depth):
        if depth > 0 and self.chance(0.08):
            return self.with_cte(types, outer, depth)
        relation = self.select(types, outer, depth)
        if self.chance(0.12):
            operator = self.pick(["UNION", "INTERSECT", "EXCEPT"]) + self.pick(["", " ALL"])
            other = self.select(types, outer, depth - 1)
            relation.text = sql("({}) {} ({})", relation.text, operator, other.text)
        if self.chance(0.12):
            order = ", ".join(f"{i + 1} {self.pick(['ASC', 'DESC'])}" for i in range(len(types)))
            count, offset = self.random.randint(0, 4), self.pick([0, 0, 1])
            relation.text = sql(
                "{} ORDER BY {} LIMIT {} OFFSET {}", relation.text, order, count, offset
            )
        return relation

    def with_cte(self, types, outer, depth):
        definition = self.query(self.random_types(), outer and outer.out_of_use(), depth - 1)
        name, before = Sql(self.pick(TABLES), self.unique()), self.tables
        self.tables = before | {
            name.ours: (name.twin, [(c.name, c.type) for c in definition.columns])
        }
        body = self.select(types, outer, depth - 1)
        self.tables = before
        return Relation(sql("WITH {} AS ({}) {}", name, definition.text, body.text), body.columns)

    def select(self, types, outer, depth):
        source = self.tables_joined(outer, depth)
        rows = Scope(source.columns, outer)
        scope, clauses = Scope(source.columns, outer), sql("")
        groups = self.chance(0.25)
        if groups:
            keys = rows.usable(INT, local=True) + rows.usable(TEXT, local=True)
            scope.grouped = self.random.sample(keys, min(len(keys), self.random.randint(0, 2)))
            if outer and not scope.grouped:
                # Above an aggregate of no rows, DuckDB can take an outer column for NULL.
                scope.outer = outer.out_of_use()
            clauses = sql(" GROUP BY {}", self.grouping(rows, scope.grouped))
            if self.chance(0.3):
                clauses = sql(
                    "{} HAVING {} > 1 OR {}",
                    clauses,
                    self.aggregate(INT, rows),
                    self.condition(self.for_subquery(scope), 0),
                )

        items, columns = [], []
        for type in types:
            name = self.pick([name for name in NAMES if NAMES[name] == type])
            column = Column(name, type, self.unique())
            is_plain = False
            if groups and self.chance(0.6):
                value = self.aggregate(type, rows)
            elif not groups and type == INT and rows.usable(INT, local=True) and self.chance(0.08):
                value = self.window(rows)
            else:
                value, is_plain = self.value(type, scope, 0 if groups else depth), not groups
            # An alias that WHERE could not use still makes its name a repeated one.
            scope.aliases.append((name, type if is_plain else None, value))
            items.append(sql("{} AS {}", value, Sql(name, column.twin)))
            columns.append(column)
        if self.chance(0.65):
            clauses = sql(" WHERE {}{}", self.condition(rows if groups else scope, depth), clauses)
        distinct = "DISTINCT " if self.chance(0.1) else ""
        return Relation(
            sql("SELECT {}{} FROM {}{}", distinct, joined(items), source.text, clauses), columns
        )

    def grouping(self, rows, columns):
        if not columns:
            return "()"
        forms = ["ROLLUP ({0})", "CUBE ({0})"]
        if rows.outer:
            # DuckDB can lose the grand total of a correlated subquery that has no rows.
            forms = ["{1}, ROLLUP ({0})", "GROUPING SETS (({0}), ({1}))"]
        keys = [self.refer(rows, column) for column in columns]
        return sql(self.pick(["{0}", "{0}", "{0}", *forms]), joined(keys), keys[0])

    def table(self, alias, outer, depth):
        if depth > 0 and self.chance(0.25):
            inner = self.query(self.random_types(), outer, depth - 1)
            text, shape = sql("({})", inner.text), [(c.name, c.type) for c in inner.columns]
        else:
            name = self.pick(TABLES)
            twin, shape = self.tables[name]
            text = Sql(name, twin)
        columns = [Column(name, type, self.unique(), alias) for name, type in shape]
        twin_alias = f" AS {self.unique()}({', '.join(c.twin for c in columns)})"
        return Relation(
            sql("{}{}", text, Sql("" if text.ours == alias else f" AS {alias}", twin_alias)),
            columns,
        )

    def tables_joined(self, outer, depth):
        aliases = self.random.sample(ALIASES, self.pick([1, 1, 1, 2, 2, 3]))
        left = self.table(aliases[0], outer, depth)
        for alias in aliases[1:]:
            kind = self.pick(
                ["INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "CROSS"]
            )
            if depth > 0 and kind in ("INNER", "LEFT") and self.chance(0.25):
                right = self.table(alias, Scope(left.columns, outer), depth + 1)
                lateral = "LATERAL " if right.text.ours.startswith("(") else ""
                text = sql("{} {} JOIN {}{} ON true", left.text, kind, lateral, right.text)
                left = Relation(text, left.columns + right.columns)
            else:
                left = self.join(left, kind, self.table(alias, outer, depth), outer, depth)
        return left

    def join(self, left, kind, right, outer, depth):
        text = sql("{} {} JOIN {}", left.text, kind, right.text)
        columns = left.columns + ([] if kind in ("SEMI", "ANTI") else right.columns)
        if kind == "CROSS":
            return Relation(text, columns)
        name = self.pick(right.columns).name
        sides = Scope(left.columns).bare_matches(name), Scope(right.columns).bare_matches(name)
        if self.chance(0.35) and [len(side) for side in sides] == [1, 1]:
            (a,), (b,) = sides
            if kind not in ("SEMI", "ANTI"):
                merged = {"RIGHT": b.twin, "FULL": f"coalesce({a.twin}, {b.twin})"}.get(
                    kind, a.twin
                )
                columns = [replace(c, bare=False) if c in (a, b) else c for c in columns]
                columns.insert(0, Column(name, a.type, merged))
            return Relation(
                sql("{} {}", text, Sql(f"USING ({name})", f"ON {a.twin} = {b.twin}")), columns
            )

        # DuckDB takes outer columns and subqueries only in the condition of an inner join.
        scope = Scope(left.columns + right.columns, outer if kind == "INNER" else None)
        keys = [
            [c for c in scope.usable(INT, local=True) if c in side.columns]
            for side in (left, right)
        ]
        terms = []
        if all(keys) and self.chance(0.8):
            terms.append(sql("{} = {}", *(self.refer(scope, self.pick(side)) for side in keys)))
        if not terms or self.chance(0.4):
            terms.append(self.condition(scope, depth - 1 if kind == "INNER" else 0))
        return Relation(sql("{} ON {}", text, joined(terms, " AND ")), columns)
