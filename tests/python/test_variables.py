"""A Python variable is a table by its name."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bowstring

shared = pa.table({"n": [7]})


def values(frame):
    return frame.to_arrow().column(0).to_pylist()


@pytest.mark.parametrize(
    "make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch]
)
def test_each_kind_of_table(make):
    orders = make({"id": [1, 2], "next": [2, 3]})  # noqa: F841
    joined = bowstring.sql("SELECT Orders.id FROM ORDERS JOIN orders b ON orders.next = b.id")
    assert values(joined) == [1]
    assert joined.lineage()["id"][0].lower() == "orders.id"
    assert bowstring.table("orders").count() == 2


def test_a_frame_keeps_the_data_that_it_was_made_with(context):
    step = bowstring.sql("SELECT 1 AS n")
    for _ in range(3):
        step = context.sql("SELECT n + 1 AS n FROM step")
    assert values(step) == [4]
    find = context.prepare("FROM step")
    step = pa.table({"n": [9]})
    assert values(find.execute()) == [9]


def test_to_sql_writes_a_small_variable_out(context):
    sql = context.sql("FROM shared").to_sql()
    assert values(bowstring.SessionContext(file_access=False).sql(sql)) == [7]


def test_the_session_comes_first_and_locals_hide_globals(context, refused):
    assert values(context.sql("FROM shared")) == [7]

    def with_local(shared):
        return values(context.sql("FROM shared"))

    assert with_local(pa.table({"n": [1]})) == [1]
    with refused("unknown_table"):
        with_local([1])
    assert values(context.sql("WITH shared AS (SELECT 2) FROM shared")) == [2]
    context.sql("CREATE TABLE shared AS SELECT n + 1 FROM shared")
    assert values(context.sql("FROM shared")) == [8]


def test_only_a_bare_name_that_a_query_reads(context, refused):
    for sql in (
        "FROM public.shared",
        "INSERT INTO shared VALUES (1)",
        "DELETE FROM shared",
        "UPDATE shared SET n = 1",
    ):
        with refused("unknown_table"):
            context.sql(sql)


def test_two_variables_of_one_name_are_an_error(context, refused):
    x, X = pa.table({"n": [1]}), pa.table({"n": [2]})
    with refused("duplicate_alias", "x and X"):
        context.sql("FROM x")
    X = x  # noqa: F841
    assert values(context.sql("FROM X")) == [1]


def test_views_and_macros_capture_no_variable(context, refused):
    with refused("unknown_table", "register it"):
        context.sql("CREATE VIEW v AS FROM shared")
    context.sql("""
        CREATE TABLE shared (n INT);
        CREATE VIEW v AS FROM shared;
        CREATE MACRO rows_of() AS TABLE FROM shared;
        CREATE MACRO first_of() AS (SELECT n FROM shared);
        DROP TABLE shared""")
    for sql in ("FROM shared, v", "FROM shared, rows_of()", "SELECT first_of() FROM shared"):
        with refused("unknown_table"):
            context.sql(sql)


@pytest.mark.parametrize(
    "setting", [{"file_access": False}, {"allowed_directories": ["."]}, {"lock_settings": True}]
)
def test_a_confined_session_sees_no_variables(setting, refused):
    context = bowstring.SessionContext(**setting)
    with refused("unknown_table"):
        context.sql("FROM shared")
    assert [error.code for error in context.check("FROM shared")] == ["unknown_table"]


def test_a_stream_is_not_lost_to_a_check_or_a_mistake(context, refused):
    stream = shared.to_reader()  # noqa: F841
    assert [error.code for error in context.check("SELECT m FROM stream")] == ["unknown_column"]
    assert context.qualify("SELECT n FROM stream") == "SELECT stream.n FROM stream"
    with refused("unknown_column"):
        context.sql("SELECT m FROM stream")
    assert values(context.sql("SELECT a.n + b.n FROM stream a, stream b")) == [14]
    with refused("stream_consumed"):
        context.sql("FROM stream")


def test_a_wrong_guess_keeps_the_variable(context, here):
    (here / "a.csv").write_text("k\n" + "1\n" * 300_000 + "late\n")
    sql = "SELECT max(k) || max(n) FROM shared, read_csv('a.csv', sample_size = 10)"
    assert values(context.sql(sql)) == ["late7"]


def test_each_thread_sees_its_own(context):
    def run(n):
        own = pa.table({"n": [n]})  # noqa: F841
        return values(context.sql("FROM own"))[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(40))) == list(range(40))


def test_a_frame_keeps_no_other_variable_alive(context):
    def make():
        unused = pd.DataFrame()
        return context.sql("FROM shared"), weakref.ref(unused)

    gc.disable()
    try:
        frame, unused = make()
        assert (values(frame), unused()) == ([7], None)
    finally:
        gc.enable()


hidden = pa.table({"a": ["global"]})


def test_a_global_does_not_stand_in_for_an_enclosing_functions_variable(context, refused):
    hidden = pa.table({"a": ["local"]})
    with refused("unknown_table", "enclosing"):
        list(context.sql("FROM hidden") for _ in range(1))  # noqa: C400
    with refused("unknown_table", "enclosing"):
        (lambda: next(context.table("hidden") for _ in range(1)))()

    def uses_it():
        return context.sql("FROM hidden").to_arrow() == hidden

    assert uses_it()


def test_a_nested_function_sees_globals(context):
    assert next(context.table("hidden") for _ in range(1)).to_pylist() == [{"a": "global"}]
