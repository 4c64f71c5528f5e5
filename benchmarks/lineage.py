"""Lineage beside sqlglot's, on TPC-DS.

Each cause of a disagreement is a rewrite of the query. It explains a disagreement only if sqlglot
gives exactly our answer for the rewritten query.
"""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import combinations

import pyarrow.parquet as pq
import sqlglot
from sqlglot import exp
from sqlglot.lineage import to_node
from sqlglot.optimizer.pushdown_projections import pushdown_projections
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import build_scope, traverse_scope

import bowstring
from benchmarks import suites

Rewrite = Callable[[exp.Expression], exp.Expression]
Answer = Callable[[exp.Expression], set[str]]


def without_grouping(query: exp.Expression) -> exp.Expression:
    for call in list(query.find_all(exp.Grouping)):
        call.replace(exp.Literal.number(0))
    return query


def without_lists_of_exists(query: exp.Expression) -> exp.Expression:
    for test in list(query.find_all(exp.Exists)):
        test.this.set("expressions", [exp.alias_(exp.Literal.number(1), "one")])
    return query


CAUSES: dict[str, Rewrite] = {
    "the arguments of grouping() are not its sources": without_grouping,
    "the select list of EXISTS has no effect": without_lists_of_exists,
    "a subquery selects a column that nothing uses": pushdown_projections,
}


def sources_of(position: int) -> Answer:
    def answer(query: exp.Expression) -> set[str]:
        scope = build_scope(query)
        assert scope is not None
        nodes = to_node(position, scope, "duckdb", trim_selects=False).walk()
        return {
            f"{node.expression.name}.{node.name.rpartition('.')[2]}"
            for node in nodes
            if isinstance(node.expression, exp.Table)
        }

    return answer


def columns_named(query: exp.Expression) -> set[str]:
    """sqlglot has no indirect lineage, but it knows the table of every name."""
    return {
        f"{table.name}.{column.name}"
        for scope in traverse_scope(query)
        for column in scope.columns
        if isinstance(table := scope.sources.get(column.table), exp.Table)
    }


def causes_of(ours: set[str], theirs: Answer, query: exp.Expression) -> tuple[str, ...] | None:
    """The fewest that make both agree, or None if none do."""
    for count in range(len(CAUSES) + 1):
        for causes in combinations(CAUSES, count):
            rewritten = query.copy() if causes else query
            for cause in causes:
                rewritten = CAUSES[cause](rewritten)
            if theirs(rewritten) == ours:
                return causes
    return None


@dataclass
class Comparison:
    title: str
    outcomes: Counter[str] = field(default_factory=Counter)
    cases: dict[str, list[str]] = field(default_factory=dict)

    def add(self, name: str, ours: set[str], theirs: Answer, query: exp.Expression) -> None:
        causes = causes_of(ours, theirs, query)
        if causes is None:
            other = theirs(query)
            print(f"{name}  WRONG: only ours {sorted(ours - other)}, theirs {sorted(other - ours)}")
        self.outcomes["unexplained" if causes is None else "explained" if causes else "same"] += 1
        for cause in causes or ():
            self.cases.setdefault(cause, []).append(name)

    def report(self) -> bool:
        counts = ", ".join(f"{count} {outcome}" for outcome, count in self.outcomes.items())
        print(f"{self.title}: {counts}")
        for cause, names in self.cases.items():
            print(f"  {len(names)} as {cause}: {' '.join(names)}")
        return self.outcomes["unexplained"] == 0


def our_lineage(context: bowstring.SessionContext, sql: str) -> tuple[list[set[str]], set[str]]:
    """The sources of each result column, and all columns that bear on the result in any way."""
    result = json.loads(context.lineage_as(sql, "json"))["tables"][-1]
    inputs = result["indirect"]
    for column in result["columns"]:
        inputs += column["direct"] + column["indirect"]
    used = {f"{one['table']}.{one['column']}" for one in inputs}
    return [set(column["sources"]) for column in result["columns"]], used


def run(scale: float) -> bool:
    """Whether every disagreement has a known cause."""
    suite = suites.load("tpcds", scale)
    context = bowstring.SessionContext()
    schema: dict[str, object] = {}
    for path in suite.tables.glob("*.parquet"):
        context.register(path.stem, path)
        schema[path.stem] = dict.fromkeys(pq.read_schema(path).names, "UNKNOWN")
    direct = Comparison("the sources of each result column")
    everything = Comparison("all direct and indirect inputs of each query")
    for name, sql in suite.queries.items():
        columns, used = our_lineage(context, sql)
        query = qualify(
            sqlglot.parse_one(sql, read="duckdb"), dialect="duckdb", schema=schema, identify=False
        )
        assert isinstance(query, exp.Query)
        for i, (sources, _) in enumerate(zip(columns, query.selects, strict=True)):
            direct.add(f"{name}#{i + 1}", sources, sources_of(i), query)
        everything.add(name, used, columns_named, query)
    print(f"\nTPC-DS's {len(suite.queries)} queries beside sqlglot {version('sqlglot')}")
    return direct.report() & everything.report()
