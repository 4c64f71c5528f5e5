"""The conversions that only conditions, comparisons and INSERT make, against DuckDB."""

from itertools import product

import bowstring
from tests.differential import dialect
from tests.differential.compare import answer_through_to_sql, our_answer, peer_answer

INTEGERS = ["TINYINT", "INTEGER", "BIGINT", "HUGEINT", "UTINYINT", "UBIGINT"]
SETUP = [
    """CREATE TABLE t AS
    FROM (VALUES (0, '0'), (1, '1'), (2, '2'), (NULL, NULL)) a(n, s),
         (VALUES (true), (false), (NULL)) b(flag)"""
]
CONDITIONS = [
    "SELECT s FROM t WHERE {}",
    "SELECT s FROM t WHERE NOT {}",
    "SELECT CASE WHEN {0} THEN 1 ELSE 2 END AS a, {0} IS NOT FALSE AS b FROM t",
    "SELECT count(*) FILTER ({}) AS a FROM t",
    "SELECT s, k FROM t LEFT JOIN range(2) r(k) ON {}",
]
TESTS = ["flag = {}", "{} <> flag", "flag IS DISTINCT FROM {}", "flag IN ({}, 2)", "{} = true"]
STORED = [
    *product(["s", "flag", "s::JSON"], [*INTEGERS, "DOUBLE", "DECIMAL(4, 1)"]),
    *product(["n", "flag::VARCHAR"], ["BOOLEAN", "JSON"]),
    ("'2024-02-1' || s", "DATE"),
    ("s || ' days'", "INTERVAL"),
    ("'[' || s || ']'", "INTEGER[]"),
    ("TIMESTAMP '2024-01-01' + to_hours(n)", "TIME"),
]


def check(queries, statements=()):
    statements = [*SETUP, *statements]
    context, peer = bowstring.SessionContext(threads=1), dialect.open_peer(statements)
    context.sql(";".join(statements))
    for query in queries:
        expected = peer_answer(statements, query, peer)
        assert our_answer(context, query) == expected, query
        assert answer_through_to_sql(context, query) == expected, query


def test_integers_as_conditions():
    check(form.format(f"n::{type}") for form, type in product(CONDITIONS, INTEGERS))


def test_booleans_beside_integers():
    values = ["0", "1", "-1", "300", *(f"n::{type}" for type in INTEGERS)]
    check(f"SELECT s, flag, {test.format(n)} AS a FROM t" for test, n in product(TESTS, values))


def test_json_beside_literals():
    pairs = [*product(["=", "<>", "<", ">="], ["1", "1.5", "2e0"]), ("=", "true")]
    check(f"SELECT s, s::JSON {op} {literal} AS a FROM t" for op, literal in pairs)


def test_inserting_from_a_query():
    statements = [
        f"CREATE TABLE c{i}(x {type}); INSERT INTO c{i} SELECT {value} FROM t"
        for i, (value, type) in enumerate(STORED)
    ]
    check((f"SELECT x::VARCHAR AS x FROM c{i}" for i in range(len(STORED))), statements)
