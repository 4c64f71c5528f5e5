"""Random expressions. None can fail, and each has one right value."""

from tests.differential.scopes import Scope, Sql, joined, sql

INT, TEXT = "INTEGER", "VARCHAR"
COMPARISONS = ["=", "=", "=", "<>", "<", "<=", ">", ">="]
WORDS = ["a", "b", "ab", "", "a long text that is not inline", "a long text that is another"]


class Expressions:
    def __init__(self, random):
        self.random = random
        self.pick = random.choice
        # Whether the query has been given a name that is ambiguous on purpose.
        self.is_ambiguous = False

    def query(self, types, outer, depth):
        raise NotImplementedError

    def chance(self, probability):
        return self.random.random() < probability

    def literal(self, type):
        if self.chance(0.05):
            return sql("CAST(NULL AS {})", type)
        return sql("{}", self.random.randint(0, 4) if type == INT else f"'{self.pick(WORDS)}'")

    def refer(self, scope, column):
        name = self.pick(scope.spellings(column))
        if self.chance(0.01) and len(scope.bare_matches(column.name)) > 1:
            name, self.is_ambiguous = column.name, True
        return Sql(name.upper() if self.chance(0.1) else name, column.twin)

    def column(self, type, scope, local=False):
        columns = scope.usable(type, local or self.chance(0.5))
        return self.refer(scope, self.pick(columns)) if columns else self.literal(type)

    def value(self, type, scope, depth):
        def part(of=type):
            return self.value(of, scope, depth - 1)

        if self.chance(0.2) and (aliases := scope.usable_aliases(type)):
            return self.pick(aliases)
        if depth <= 0 or self.chance(0.55):
            return self.column(type, scope) if self.chance(0.9) else self.literal(type)
        forms = [
            lambda: sql("coalesce({}, {})", part(), part()),
            lambda: sql("nullif({}, {})", part(), self.literal(type)),
            lambda: sql(
                "CASE WHEN {} THEN {} ELSE {} END", self.condition(scope, depth - 1), part(), part()
            ),
            lambda: self.scalar_subquery(type, scope, depth - 1),
        ]
        if type == TEXT:
            return self.pick([*forms, lambda: sql("({} || {})", part(), part())])()
        return self.pick(
            [
                *forms,
                lambda: sql("({} {} {})", part(), self.pick("+-"), part()),
                lambda: sql("({} {} nullif({}, 0))", part(), self.pick("/%"), part()),
                lambda: sql("length({})", part(TEXT)),
            ]
        )()

    def scalar_subquery(self, type, scope, depth):
        query = self.query([type], self.for_subquery(scope), depth).text
        if self.chance(0.3):
            return sql("(SELECT * FROM ({}) ORDER BY 1 LIMIT 1)", query)
        function = self.pick(["min", "max", "count", "sum"] if type == INT else ["min", "max"])
        return sql("(SELECT {}(only_one) FROM ({}) AS one(only_one))", function, query)

    @staticmethod
    def for_subquery(scope):
        return Scope(scope.columns, scope.outer, scope.grouped)

    def condition(self, scope, depth):
        type = INT if self.chance(0.8) else TEXT

        def value():
            return self.value(type, scope, depth - 1)

        def condition():
            return self.condition(scope, depth - 1)

        def subquery():
            return self.query([type], self.for_subquery(scope), depth - 1).text

        maybe_not = self.pick(["", "NOT "])
        comparison = self.pick(COMPARISONS)
        forms = [lambda: sql("({} {} {})", value(), comparison, value())] * 4 + [
            lambda: sql("({} {} {})", value(), comparison, self.literal(type)),
            lambda: sql("({} IS {}NULL)", value(), maybe_not),
            lambda: sql("({} IS {}DISTINCT FROM {})", value(), maybe_not, value()),
            lambda: sql("({} {}BETWEEN {} AND {})", value(), maybe_not, value(), value()),
            lambda: sql(
                "({} {}IN ({}))", value(), maybe_not, joined(self.literal(type) for _ in range(3))
            ),
        ]
        if depth > 0:
            forms += 2 * [
                lambda: sql("({} {} {})", condition(), self.pick(["AND", "OR"]), condition()),
                lambda: sql("(NOT {})", condition()),
                lambda: sql("({}EXISTS ({}))", maybe_not, subquery()),
                lambda: sql("({} {}IN ({}))", value(), maybe_not, subquery()),
            ] + [
                lambda: sql(
                    "({} {} {} ({}))", value(), comparison, self.pick(["ANY", "ALL"]), subquery()
                )
            ]
        return self.pick(forms)()

    def aggregate(self, type, scope):
        # Without a column of this query, the aggregate would be an outer query's.
        if not scope.usable(type, local=True) or (type == INT and self.chance(0.17)):
            return sql("count(*)") if type == INT else self.literal(type)
        function = self.pick(["min", "max", "count", "sum"] if type == INT else ["min", "max"])
        distinct = "DISTINCT " if self.chance(0.2) else ""
        call = sql("{}({}{})", function, distinct, self.column(type, scope, local=True))
        if self.chance(0.15):
            return sql("{} FILTER (WHERE {})", call, self.condition(Scope(scope.columns), 0))
        return call

    def window(self, scope):
        def key():
            return self.column(INT, scope, local=True)

        partition = sql("PARTITION BY {} ", key()) if self.chance(0.6) else ""
        order = sql(
            "ORDER BY {} {}", key(), self.pick(["", "DESC", "NULLS FIRST", "DESC NULLS LAST"])
        )
        if self.chance(0.3):
            return sql("{}() OVER ({}{})", self.pick(["rank", "dense_rank"]), partition, order)
        frame = ""
        if self.chance(0.6):
            start = self.pick(["UNBOUNDED PRECEDING", "1 PRECEDING", "CURRENT ROW"])
            end = self.pick(["UNBOUNDED FOLLOWING", "2 FOLLOWING", "CURRENT ROW"])
            exclude = self.pick(["", "", "EXCLUDE CURRENT ROW", "EXCLUDE GROUP", "EXCLUDE TIES"])
            frame = f"{self.pick(['RANGE', 'GROUPS'])} BETWEEN {start} AND {end} {exclude}"
        function = self.pick(["sum", "count", "min"])
        return sql("{}({}) OVER ({}{} {})", function, key(), partition, order, frame)
