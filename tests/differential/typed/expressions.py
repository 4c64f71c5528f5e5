"""Random calls, casts and conditions over the columns of every type."""

from dataclasses import dataclass, replace

import pyarrow as pa

import bowstring
from tests.differential import dialect
from tests.differential.scopes import Sql, joined, sql
from tests.differential.typed.functions import PARAMETERS
from tests.differential.typed.types import DOMAINS, bare_literal, holds, is_number, literal, name_of

COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]
ATTEMPTS = 60


@dataclass(frozen=True)
class Value:
    text: Sql
    type: pa.DataType
    # A float that has been computed may differ in its last bits.
    is_inexact: bool = False


class Expressions:
    def __init__(self, random, rows, functions, planner):
        self.random, self.pick = random, random.choice
        self.rows, self.functions, self.planner = rows, functions, planner

    def chance(self, probability):
        return self.random.random() < probability

    def type_of(self, text):
        """None if bowstring does not take the expression."""
        try:
            return self.planner.sql(f"SELECT {text} AS x FROM t").schema[0].type
        except bowstring.Error as error:
            if error.code == "internal":
                raise
            return None

    def domain(self, test=None):
        return self.pick([domain for domain in DOMAINS if not test or test(domain.type)])

    def column(self, domain):
        return Value(sql(domain.column), domain.type)

    def constant(self, domain, spell=literal):
        value = None if self.chance(0.05) else self.pick(self.rows.values[domain.column])
        return Value(sql("{}", spell(value, domain.type)), domain.type)

    def leaf(self, domain):
        return self.column(domain) if self.chance(0.8) else self.constant(domain)

    def argument(self, parameter, before, depth):
        if parameter == "divisor":
            value = self.argument("x", before, depth)
            guarded = replace(value, text=sql("nullif({}, 0)", value.text))
            return guarded if is_number(value.type) and self.chance(0.9) else value
        wanted = PARAMETERS.get(parameter)
        if isinstance(wanted, tuple):
            text = self.pick(wanted)
            return Value(sql("{}", text), self.type_of(text))
        if depth > 0 and self.chance(0.25):
            inner = self.value(depth - 1)
            if not inner.is_inexact and (not wanted or wanted(inner.type)):
                return inner
        if not wanted and before and self.chance(0.5):
            type = before[-1].type
            type = type.value_type if pa.types.is_list(type) and self.chance(0.7) else type
            if any(domain.type == type for domain in DOMAINS):
                return self.leaf(self.domain(type.equals))
        return self.leaf(self.domain(wanted))

    def call(self, function, depth, finish=lambda text: text):
        """None if no arguments were found that both engines take alike."""
        for _ in range(ATTEMPTS):
            arguments = []
            count = self.random.randint(function.required, len(function.parameters))
            for parameter in function.parameters[:count]:
                arguments.append(self.argument(parameter, arguments, depth))
            types = [argument.type for argument in arguments]
            if not dialect.is_comparable(function.name, types):
                continue
            template = function.template(count)
            twin, around = dialect.templates(function.name, template, types)
            ours = template.format(*(argument.text.ours for argument in arguments))
            text = finish(Sql(ours, twin.format(*(argument.text.twin for argument in arguments))))
            text = sql(around, text)
            if (type := self.type_of(text.ours)) is not None:
                return self.computed(text, type)
        return None

    @staticmethod
    def computed(text, type):
        """The peer's value is cast to our type, as the engines widen types differently."""
        return Value(
            replace(text, twin=f"CAST({text.twin} AS {name_of(type)})"),
            type,
            holds(type, pa.types.is_floating),
        )

    def cast(self, depth):
        source, target = self.argument("x", [], depth), self.domain().type
        if not dialect.is_comparable("cast", [source.type, target]):
            return None
        word = self.pick(["CAST", "TRY_CAST"])
        text = sql("{}({} AS {})", word, source.text, name_of(target))
        return self.type_of(text.ours) and self.computed(text, target)

    def choice(self, depth):
        first = self.argument("x", [], depth)
        parts = [first, self.argument("x", [first], 0)]
        if not dialect.is_comparable("coalesce", [part.type for part in parts]):
            return None
        if self.chance(0.5):
            text = sql("coalesce({})", joined(part.text for part in parts))
        else:
            test = self.condition(0)
            text = sql("CASE WHEN {} THEN {} ELSE {} END", test.text, *(p.text for p in parts))
        type = self.type_of(text.ours)
        return type and self.computed(text, type)

    def value(self, depth):
        while True:
            kind = self.random.random()
            if kind < 0.72:
                found = self.call(self.pick(self.functions["scalar"]), depth)
            elif kind < 0.87:
                found = self.cast(depth)
            else:
                found = self.choice(depth) if kind < 0.93 else self.condition(depth)
            if found:
                return found

    def condition(self, depth):
        while True:
            if depth > 0 and self.chance(0.3):
                parts = [self.condition(depth - 1) for _ in range(2)]
                word = self.pick(["AND", "OR", "AND NOT"])
                text = sql("({} {} {})", parts[0].text, word, parts[1].text)
                return self.computed(text, pa.bool_())
            domain = self.domain()
            left = self.column(domain)
            others = [
                self.constant(domain, bare_literal)
                if self.chance(0.7)
                else self.argument("x", [left], depth)
                for _ in range(3)
            ]
            first, second, _ = texts = [other.text for other in others]
            maybe_not = self.pick(["", "NOT "])
            form, text = self.pick(
                [("=", sql("({} {} {})", left.text, self.pick(COMPARISONS), first))] * 3
                + [
                    ("in", sql("({} {}IN ({}))", left.text, maybe_not, joined(texts))),
                    ("=", sql("({} {}BETWEEN {} AND {})", left.text, maybe_not, first, second)),
                    ("is null", sql("({} IS {}NULL)", left.text, maybe_not)),
                ]
            )
            types = [part.type for part in [left, *others]]
            if dialect.is_comparable(form, types) and self.type_of(text.ours):
                return Value(text, pa.bool_())
