"""Random queries over one table of every type: each operator, with keys of any type.

No ORDER BY leaves two rows tied that differ, so results are compared in order.
"""

import pyarrow as pa

from tests.differential import dialect
from tests.differential.scopes import Sql, joined, sql
from tests.differential.typed.expressions import Expressions
from tests.differential.typed.types import is_number

DIRECTIONS = ["", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
# Their values depend on the order of the rows.
ORDERED = {"first", "last", "any_value", "array_agg", "string_agg", "arg_min", "arg_max"}
ORDERED |= {"json_group_array", "json_group_object"}
RANKS = {"rank", "dense_rank", "percent_rank", "cume_dist"}
# With more rows, a value for each that has all the others in it takes too long.
LARGEST_SQUARED = 300


class Queries(Expressions):
    def statement(self):
        forms = [self.scalar] * 10 + [self.grouping] * 3 + [self.window] * 3 + [self.filter] * 2
        while not (query := self.pick([*forms, self.join, self.combination, self.top])()):
            pass
        return query

    def source(self):
        return sql("t WHERE {}", self.condition(1).text) if self.chance(0.2) else sql("t")

    def key(self):
        return self.column(self.domain()).text

    def sort_key(self):
        return sql("{}{}", self.key(), self.pick(DIRECTIONS))

    def calling(self, function):
        """None if no query was found this time."""
        if function.kind == "scalar":
            value = self.call(function, 0)
            return value and self.scalar(value)
        return self.window(function) if function.kind == "window" else self.grouping(function)

    def scalar(self, value=None):
        value = value or self.value(self.pick([0, 0, 1, 2]))
        return sql("SELECT id, {} AS x FROM {} ORDER BY id", value.text, self.source())

    def filter(self):
        text = "SELECT id, {} AS x FROM t WHERE {} ORDER BY id"
        return sql(text, self.key(), self.condition(2).text)

    def aggregate(self, function, over=""):
        """With any of DISTINCT, FILTER and, where the answer needs it, ORDER BY."""
        is_ordered = function.name in ORDERED and not over
        distinct = function.name not in ORDERED and self.chance(0.2)
        order = sql(" ORDER BY {}, id)", self.sort_key()) if is_ordered else sql(")")
        test = sql(" FILTER (WHERE {})", self.condition(0).text) if self.chance(0.2) else ""

        def finish(call):
            head = Sql(call.ours[:-1], call.twin[:-1])
            if distinct:
                head = Sql(*(text.replace("(", "(DISTINCT ", 1) for text in (head.ours, head.twin)))
            return sql("{}{}{}{}", head, order, test, over)

        return self.call(function, 0, finish)

    def grouping(self, function=None):
        chosen = self.random.sample(self.functions["aggregate"], self.pick([1, 1, 2]))
        values = [self.aggregate(function or drawn) for drawn in chosen]
        if not all(values):
            return None
        keys = joined(self.key() for _ in range(self.random.randint(1, 2)))
        groups = self.pick(["", "GROUP BY {}", "GROUP BY {}", "GROUP BY ROLLUP ({})"])
        items = joined(sql("{} AS x{}", value.text, i) for i, value in enumerate(values))
        # Groups that start with the same row differ in their size, or else are the same rows.
        text = "SELECT min(id) * 100000 + count(*) AS id, {} FROM {} {} ORDER BY 1"
        return sql(text, items, self.source(), sql(groups, keys))

    def frame(self, unit, steps):
        starts = ["UNBOUNDED PRECEDING", f"{steps[1]} PRECEDING", "CURRENT ROW"]
        ends = ["UNBOUNDED FOLLOWING", f"{steps[1]} FOLLOWING", "CURRENT ROW"]
        beside = [
            (f"{steps[1]} PRECEDING", f"{steps[0]} PRECEDING"),
            (f"{steps[0]} FOLLOWING", f"{steps[1]} FOLLOWING"),
        ]
        start, end = self.pick(beside) if self.chance(0.2) else (self.pick(starts), self.pick(ends))
        exclude = self.pick(["", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"])
        return f"{unit} BETWEEN {start} AND {end}{exclude}"

    def window(self, function=None):
        function = function or self.pick(self.functions[self.pick(["window", "aggregate"])])
        is_large = self.rows.size > LARGEST_SQUARED
        by_row = function.name in ORDERED or function.kind == "window" or is_large
        unit = "ROWS" if by_row else self.pick(["ROWS", "GROUPS", "RANGE"])
        steps = ["1", self.pick(["1", "2", "5"])]
        order = self.sort_key()
        if unit == "RANGE":
            domain = self.domain(lambda type: is_number(type) or pa.types.is_timestamp(type))
            if not dialect.is_comparable("range_frame", [domain.type]):
                return None
            order = sql("{}{}", domain.column, self.pick(DIRECTIONS))
            steps = steps if is_number(domain.type) else [f"INTERVAL {n} HOUR" for n in steps]
        elif unit == "ROWS" and function.name not in RANKS:
            order = sql("{}, id", order)
        frame = self.frame(unit, steps) if function.name not in RANKS else ""
        if is_large and function.kind == "aggregate" and "UNBOUNDED" in frame:
            return None
        partition = sql("PARTITION BY {} ", self.key()) if self.chance(0.6) else ""
        over = sql(" OVER ({}ORDER BY {} {})", partition, order, frame)
        if function.kind == "aggregate":
            value = self.aggregate(function, over)
        else:
            value = self.call(function, 0, lambda call: sql("{}{}", call, over))
        text = "SELECT id, {} AS x FROM {} ORDER BY id"
        return value and sql(text, value.text, self.source())

    def join(self):
        left = self.column(self.domain())
        right = self.argument("x", [left], 0)
        operator = self.pick(["=", "=", "IS NOT DISTINCT FROM", "<"])
        if not dialect.is_comparable("=", [left.type, right.type]):
            return None
        # Only as a literal does text compare with any type, and here it becomes a column.
        if pa.types.is_string(right.type) and right.type != left.type:
            return None
        if not self.type_of(f"{left.text.ours} = {right.text.ours}"):
            return None
        return sql(
            "SELECT coalesce(a.id, -1) AS id, count(*) AS n, CAST(sum(b.id) AS BIGINT) AS total "
            "FROM (SELECT id, {} AS k FROM t) a "
            "{} JOIN (SELECT id, {} AS k FROM t WHERE id < 12) b "
            "ON a.k {} b.k GROUP BY 1 ORDER BY 1",
            left.text,
            self.pick(["INNER", "LEFT", "RIGHT", "FULL"]),
            right.text,
            operator,
        )

    def combination(self):
        operator = self.pick(["UNION", "INTERSECT", "EXCEPT"]) + self.pick(["", " ALL"])
        return sql(
            "SELECT row_number() OVER (ORDER BY a, b) AS id, a, b FROM "
            "(SELECT {0} AS a, {1} AS b FROM t WHERE id % 3 > 0 {2} "
            "SELECT {0}, {1} FROM t WHERE {3}) ORDER BY id",
            self.key(),
            self.key(),
            operator,
            self.condition(0).text,
        )

    def top(self):
        keys = joined(self.sort_key() for _ in range(self.random.randint(1, 3)))
        limit = self.pick(["", "LIMIT 1", "LIMIT 5 OFFSET 2", "LIMIT 200"])
        text = "SELECT id, {} AS x FROM {} ORDER BY {}, id {}"
        return sql(text, self.key(), self.source(), keys, limit)
