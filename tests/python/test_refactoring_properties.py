"""Random renames and added columns over the name cases, judged by running them."""

import random
import re
from collections import Counter
from pathlib import Path

import pytest

import bowstring
from benchmarks.refactoring import Trials, plan_of, quoted, result_of, words_of

CASES = sorted(Path(__file__).parent.parent.glob("names/*.slt"))
SEPARATOR = "\n;-- next\n"


def statements_of(path):
    """Those that are meant to succeed."""
    pattern = r"^(?:statement ok|query .*)\n((?:.+\n)+?)(?=----$|$)"
    return [sql.strip() for sql in re.findall(pattern, path.read_text() + "\n", re.MULTILINE)]


def run_all(statements):
    context = bowstring.SessionContext(threads=1)
    return context, [result_of(context, sql) for sql in statements]


def tables_of(context, kind="%"):
    listed = context.sql(
        "SELECT table_catalog, table_schema, table_name FROM information_schema.tables "
        f"WHERE table_schema <> 'information_schema' AND table_type LIKE '{kind}' ORDER BY ALL"
    )
    return [".".join(map(quoted, row.values())) for row in listed.to_arrow().to_pylist()]


def all_trials(trial, rounds, seed=1):
    """Over the queries that still run at the end of their files."""
    counts = Counter()
    for path in CASES:
        statements = statements_of(path)
        context, _ = run_all(statements)
        queries = [sql for sql in statements if re.match(r"(?i)select|with|from|\(", sql)]
        queries = [sql for sql in queries if plan_of(context, sql)]
        # The optimizer carries all of this star's columns along, also those that nothing uses.
        queries = [sql for sql in queries if "LATERAL (SELECT a.*)" not in sql]
        if trial is Trials.rename:
            # The session's views and macros are no part of a query, and would be left broken.
            kept = re.findall(
                r"(?i)CREATE (?:OR REPLACE )?(?:VIEW|MACRO) (\w+)", " ".join(statements)
            )
            queries = [sql for sql in queries if not set(kept) & set(words_of(sql))]
        trials = Trials(context, tables_of(context, "BASE TABLE"), queries, seed)
        for _ in range(rounds if trials.readers else 0):
            trial(trials)
        assert trials.problems == [], path.name
        counts += trials.counts
    return counts


def test_impact_names_just_the_queries_whose_plans_change():
    counts = all_trials(Trials.add_column, 12)
    assert min(counts["fails"], counts["changes"], counts["same"]) > 30


def test_a_renamed_query_gives_the_same_result():
    counts = all_trials(Trials.rename, 12)
    assert counts["edited"] > 500


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_a_renamed_script_gives_the_same_results(path):
    statements = statements_of(path)
    context, expected = run_all(statements)
    script = SEPARATOR.join(statements)
    draw = random.Random(path.name)
    columns = {table: context.table(table).columns for table in tables_of(context)}
    names = sorted({name.lower() for own in columns.values() for name in own})
    names += sorted(set(re.findall(r"(?i)\bas (\w+)", script)) & set(words_of(script)))
    renamed = 0
    for _ in range(10):
        table, own = draw.choice(list(columns.items()))
        old = draw.choice([table, *(f"{table}.{quoted(c)}" for c in own if own.count(c) == 1)])
        new = quoted(draw.choice([*names, "a new name"]))
        try:
            edited = bowstring.SessionContext().rename(script, old, new).split(SEPARATOR)
        except bowstring.Error as error:
            if error.code in ("duplicate_column", "already_exists"):
                continue
            raise
        renamed += 1
        for sql, before, after in zip(edited, expected, run_all(edited)[1], strict=True):
            assert after == before, (old, new, sql)
    assert renamed >= 3
