"""Whether TPC-H and TPC-DS give the same answers when they are written back as SQL."""

import bowstring
from benchmarks import answers, suites


def problem_with(context: bowstring.SessionContext, sql: str) -> str | None:
    frame = context.sql(sql)
    expected = frame.to_arrow()
    try:
        actual = context.sql(frame.to_sql()).to_arrow()
    except bowstring.Error as error:
        return str(error)
    if (actual.schema.names, actual.schema.types) != (expected.schema.names, expected.schema.types):
        return "the columns differ"
    return answers.difference(actual, expected, sql)


def run(scale: float) -> bool:
    """Whether every answer was right."""
    wrong = 0
    for name in ("tpch", "tpcds"):
        suite = suites.load(name, scale)
        # With one thread, rows that tie come in one order.
        context = bowstring.SessionContext(threads=1, duplicate_output_names="suffix")
        for path in suite.tables.glob("*.parquet"):
            context.register(path.stem, path)
        problems = {query: problem_with(context, sql) for query, sql in suite.queries.items()}
        for query, problem in problems.items():
            if problem:
                wrong += 1
                print(f"{name} {query}  WRONG: {problem}")
        right = list(problems.values()).count(None)
        print(f"{name} at scale {scale:g}: {right} of {len(problems)} the same through to_sql")
    return wrong == 0
