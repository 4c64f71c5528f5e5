"""Random renames and added columns over the name cases, judged by running them."""

import random
import re
from pathlib import Path

import pytest

import bowstring
from benchmarks import answers
from benchmarks.refactoring import Trials, plan_of, quoted, words_of

CASES = sorted(Path(__file__).parent.parent.glob("names/*.slt"))
each_file = pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
SEPARATOR = "\n;-- next\n"


def statements_of(path):
    """Those that are meant to succeed."""
    pattern = r"^(?:statement ok|query .*)\n((?:.+\n)+?)(?=----$|$)"
    return [sql.strip() for sql in re.findall(pattern, path.read_text() + "\n", re.MULTILINE)]


def run_all(statements):
    context = bowstring.SessionContext(threads=1)
    return context, [context.sql(sql).to_arrow() for sql in statements]


def tables_of(context, kind="%"):
    listed = context.sql(
        "SELECT table_catalog, table_schema, table_name FROM information_schema.tables "
        f"WHERE table_schema <> 'information_schema' AND table_type LIKE '{kind}' ORDER BY ALL"
    )
    return [".".join(map(quoted, row.values())) for row in listed.to_arrow().to_pylist()]


def test_impact_names_just_the_queries_whose_plans_change():
    counts = None
    for path in CASES:
        statements = statements_of(path)
        context, _ = run_all(statements)
        queries = [sql for sql in statements if re.match(r"(?i)select|with|from|\(", sql)]
        queries = [
            sql for sql in queries if plan_of(context, sql) and not context_errors(context, sql)
        ]
        tables = tables_of(context, "BASE TABLE")
        if not tables or not queries:
            continue
        trials = Trials(context, tables, queries, seed=len(queries))
        for _ in range(12):
            trials.add_column()
        assert trials.problems == [], path.name
        counts = trials.counts + (counts or trials.counts - trials.counts)
    assert counts["fails"] > 50 and counts["changes"] > 50


def context_errors(context, sql):
    return [finding for finding in context.check(sql) if not finding.is_warning]


@each_file
def test_a_renamed_script_gives_the_same_results(path):
    statements = statements_of(path)
    context, expected = run_all(statements)
    script = SEPARATOR.join(statements)
    draw = random.Random(path.name)
    tables = tables_of(context)
    columns = {table: context.table(table).columns for table in tables}
    names = sorted({name for own in columns.values() for name in own} & set(words_of(script)))
    names += re.findall(r"(?i)\bas (\w+)", script)
    renamed = 0
    for _ in range(25):
        table = draw.choice(tables)
        old = draw.choice([*(f"{table}.{quoted(name)}" for name in columns[table]), table])
        new = quoted(draw.choice([*names, "a new name"]))
        try:
            edited = bowstring.SessionContext().rename(script, old, new).split(SEPARATOR)
        except bowstring.Error as error:
            print(old, new, error)
            assert error.code in ("duplicate_column", "already_exists", "unsafe_rename"), error
            continue
        renamed += 1
        for sql, before, after in zip(edited, expected, run_all(edited)[1], strict=True):
            assert after.schema.names == before.schema.names, (old, new, sql)
            assert before.num_columns == 0 or not answers.difference(after, before, sql), (old, new)
    assert renamed >= 10
