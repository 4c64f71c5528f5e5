"""Whether random renames keep every answer, and `impact` names just the queries that change.

The judge is the engine itself, after a real ALTER TABLE.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import bowstring
from benchmarks import suites

# Large enough for most of TPC-DS's queries to give rows.
SCALE = 0.1
ROUNDS = 60


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def words_of(sql: str) -> list[str]:
    return re.findall(r"[^\W\d]\w*", sql.lower())


def result_of(context: bowstring.SessionContext, sql: str) -> tuple[list[str], list[str]]:
    """Its columns and its rows."""
    table = context.sql(sql).to_arrow()
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    return [f"{own.name} {own.type}" for own in table.schema], sorted(map(repr, rows))


def plan_of(context: bowstring.SessionContext, sql: str) -> tuple[str, str] | None:
    """Its plan, with columns numbered as they appear, and its result's columns."""
    try:
        frame = context.sql(sql)
        plan, columns = frame.explain(), str(frame.limit(0).to_arrow().schema)
    except bowstring.Error:
        return None
    numbers: dict[str, int] = {}
    return re.sub(r"#\d+", lambda id: f"#{numbers.setdefault(id[0], len(numbers))}", plan), columns


@dataclass
class Trials:
    """Random changes to the tables of a session, under queries that all run."""

    context: bowstring.SessionContext
    # Each table's name, as SQL spells it.
    tables: Sequence[str]
    queries: Sequence[str]
    seed: int
    counts: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.random = random.Random(self.seed)
        self.expected = {sql: result_of(self.context, sql) for sql in self.queries}
        self.plans = {sql: plan_of(self.context, sql) for sql in self.queries}
        self.readers: dict[str, list[str]] = {}
        for table in self.tables:
            words = set(words_of(table.rpartition(".")[2]))
            if queries := [sql for sql in self.queries if words <= set(words_of(sql))]:
                self.readers[table] = queries

    def columns(self, table: str) -> list[str]:
        return self.context.table(table).columns

    def draw(self) -> tuple[str, str, list[str]]:
        """A table, a name that it lacks but a query of it may use, and those queries."""
        table, queries = self.random.choice(list(self.readers.items()))
        near = set(words_of(self.random.choice(queries)))
        names = {name.lower() for other in self.tables for name in self.columns(other)}
        aliases = set(re.findall(r"(?i)\bas (\w+)", " ".join(queries).lower()))
        free = (near & (names | aliases)) - {name.lower() for name in self.columns(table)}
        return table, self.random.choice([*sorted(free), "a new name"]), queries

    @contextmanager
    def altered(self, table: str, change: str, undo: str) -> Iterator[None]:
        self.context.sql(f"ALTER TABLE {table} {change}")
        yield
        self.context.sql(f"ALTER TABLE {table} {undo}")

    def rename(self) -> None:
        table, new, queries = self.draw()
        used = set(words_of(" ".join(queries)))
        columns = self.columns(table)
        old = self.random.choice([name for name in columns if name.lower() in used] or columns)
        if [name.lower() for name in columns].count(old.lower()) > 1:
            return
        edited = {}
        for sql in queries:
            try:
                edited[sql] = self.context.rename(sql, f"{table}.{quoted(old)}", quoted(new))
            except bowstring.Error as error:
                self.problems.append(f"{table}.{old}={new}: {error}")
        there, back = f"{quoted(old)} TO {quoted(new)}", f"{quoted(new)} TO {quoted(old)}"
        with self.altered(table, f"RENAME COLUMN {there}", f"RENAME COLUMN {back}"):
            for sql, now in edited.items():
                self.counts["edited" if now != sql else "left alone"] += 1
                if result_of(self.context, now) != self.expected[sql]:
                    self.problems.append(f"{table}.{old}={new}:\n{sql}\n{now}")

    def add_column(self) -> None:
        table, new, _ = self.draw()
        change = f"ADD COLUMN {quoted(new)} {self.random.choice(['INTEGER', 'VARCHAR'])}"
        before = self.plans
        found = {sql: self.context.impact(sql, f"ALTER TABLE {table} {change}") for sql in before}
        with self.altered(table, change, f"DROP COLUMN {quoted(new)}"):
            for sql, findings in found.items():
                after = plan_of(self.context, sql)
                truth = "fails" if after is None else "same" if after == before[sql] else "changes"
                codes = {finding.code for finding in findings}
                runs = codes <= {"changed_meaning", "changed_result"}
                said = "same" if not codes else "changes" if runs else "fails"
                self.counts[truth] += 1
                if said != truth:
                    self.problems.append(f"{table} {change}: {truth}, but {codes}\n{sql}")


def run() -> bool:
    """Whether every answer was right."""
    suite = suites.load("tpcds", SCALE)
    # With one thread, rows that tie come in one order.
    context = bowstring.SessionContext(threads=1, duplicate_output_names="suffix")
    tables = []
    for path in sorted(suite.tables.glob("*.parquet")):
        context.sql(f"CREATE TABLE {path.stem} AS FROM read_parquet($path)", {"path": str(path)})
        tables.append(path.stem)
    trials = Trials(context, tables, list(suite.queries.values()), seed=1)
    for what, trial in [("renames", Trials.rename), ("added columns", Trials.add_column)]:
        trials.counts.clear()
        for _ in range(ROUNDS):
            trial(trials)
        counts = ", ".join(f"{kind} {count}" for kind, count in sorted(trials.counts.items()))
        print(f"TPC-DS under {ROUNDS} {what}: {counts}")
    for problem in trials.problems:
        print(f"WRONG: {problem}")
    return not trials.problems
