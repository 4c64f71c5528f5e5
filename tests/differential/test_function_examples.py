"""The names and the examples that DuckDB's duckdb_functions() lists."""

import re

import duckdb
import pyarrow as pa
import pytest

import bowstring
from tests.differential.typed.compare import difference

LEAST_KNOWN_NAMES = 490
LEAST_AGREEING_EXAMPLES = 400
# Distances of REALs are summed in DOUBLE, which changes their last digits.
TOLERANCE = 1e-6
SETUP = """
    SET TimeZone = 'UTC';
    SET integer_division = false;
    CREATE TABLE numbers AS
    FROM (VALUES (1, 2, 3, 4), (2, 5, 1, 1), (4, 4, 9, 2), (7, 1, 10, 5)) t(A, B, x, y);
    CREATE TABLE flags AS FROM (VALUES (true), (false), (NULL)) t(A)
"""
# An example does not say what its columns are, so it gets the first of these that DuckDB takes.
SOURCES = ["", "FROM numbers", "FROM flags"]

# Why the examples of these functions give another value.
DIFFERENCES = {
    "alias": "an expression's label has no parentheses round it",
    "approx_quantile": "it gives one of the inputs",
    "approx_top_k": "values that are as frequent come smallest first",
    "array_distinct list_distinct": "the elements keep their order",
    "concat": "it joins the texts of lists, as in PostgreSQL",
    "current_database current_schema current_schemas in_search_path": "our names are PostgreSQL's",
    "gen_random_uuid random uuid uuidv4 uuidv7": "it is random",
    "get_current_timestamp now transaction_timestamp": "it reads the clock",
    "hash version": "each engine has its own",
    "md5_number": "it is a DECIMAL(39,0), as there is no UHUGEINT",
    "ord unicode": "the empty string gives 0, as in PostgreSQL's ascii",
}
# The examples of known functions that are refused have one of these in their error.
REFUSALS = ["the type BIT", 'no setting is named "access_mode"']


@pytest.fixture(scope="module")
def engines():
    context = bowstring.SessionContext(threads=1)
    peer = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    context.sql(SETUP)
    peer.execute(SETUP)
    return context, peer


@pytest.fixture(scope="module")
def known_examples(engines):
    """The examples of each of DuckDB's names that we know too."""
    context, peer = engines
    known = set(context.sql("SHOW FUNCTIONS").to_arrow()["name"].to_pylist())
    listed = peer.execute("""
        SELECT lower(function_name), list_distinct(flatten(list(examples)))
        FROM duckdb_functions() WHERE function_type IN ('scalar', 'aggregate', 'macro')
        GROUP BY ALL ORDER BY ALL
    """).fetchall()
    counted = re.compile(r"(?!icu_|pg_|duckdb_|has_)[a-z]\w*")
    return {name: texts for name, texts in listed if counted.fullmatch(name) and name in known}


def peer_answer(peer, example):
    """The query and its rows. Nothing for the few examples that DuckDB cannot run itself."""
    for source in SOURCES:
        query = f"SELECT {example} AS value {source}".strip()
        try:
            return query, peer.execute(query).to_arrow_table()
        except duckdb.Error:
            continue
    return None


def fault_of(ours, theirs):
    try:
        return difference(ours, theirs, TOLERANCE)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return f"{ours.schema.types}, not {theirs.schema.types}"


def test_most_names_are_known(known_examples):
    assert len(known_examples) >= LEAST_KNOWN_NAMES


def test_each_example_gives_duckdbs_value_or_is_a_listed_difference(engines, known_examples):
    context, peer = engines
    agreed, faults = 0, {}
    for name, examples in known_examples.items():
        for query, theirs in filter(None, (peer_answer(peer, text) for text in examples)):
            try:
                fault = fault_of(context.sql(query).to_arrow(), theirs)
            except bowstring.Error as error:
                if not any(reason in str(error) for reason in REFUSALS):
                    pytest.fail(f"{query}: {error}")
                continue
            agreed += not fault
            if fault:
                faults[name] = f"{query}: {fault}"
    listed = {name for names in DIFFERENCES for name in names.split()}
    assert {name: fault for name, fault in faults.items() if name not in listed} == {}
    assert listed - faults.keys() == set(), "these no longer differ"
    assert agreed >= LEAST_AGREEING_EXAMPLES
