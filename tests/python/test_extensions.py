"""Functions, tables and catalogs that are written in Python."""

import datetime as dt
import gc
import weakref
from types import SimpleNamespace

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import bowstring
from bowstring import call

TABLE = pa.table({"n": [1, None, 3], "s": ["a", "b", "c"]})


@pytest.fixture
def context():
    context = bowstring.SessionContext(threads=4, batch_size=100)
    context.register("t", TABLE)
    return context


def fail(*arguments):
    raise LookupError("gone")


class Total:
    def __init__(self):
        self.total = 0

    def update(self, values):
        self.total += pc.sum(values).as_py()

    def merge(self, other):
        self.total += other.total

    def finish(self):
        return self.total


class Numbers:
    schema = TABLE.schema
    num_rows = 3

    def __init__(self, rows=lambda request: TABLE):
        self.rows = rows
        self.requests = []

    def scan(self, request):
        self.requests.append(request)
        return self.rows(request)


@pytest.mark.parametrize(
    "double",
    [
        lambda x: pc.multiply(x, 2),
        lambda x: pa.chunked_array([pc.multiply(x, 2)]),
        lambda x: x.to_numpy() * 2,
        lambda x: x.to_numpy().astype(np.float32) * 2,
        lambda x: x.to_pandas() * 2,
        lambda x: pl.Series(x) * 2,
        lambda x: [2 * n for n in x.to_pylist()],
    ],
)
def test_a_function_returns_any_array(context, tuples, double):
    context.register_function("twice", double, [pa.int64()], "BIGINT")
    assert tuples(context.table("t").select(call("twice", "n"))) == [(2,), (None,), (6,)]


def test_nulls_text_and_no_arguments(context, rows):
    context.register_function("missing", pc.is_null, ["BIGINT"], "BOOLEAN", takes_nulls=True)
    context.register_function("loud", lambda s: pl.Series(s).str.to_uppercase(), ["TEXT"], "TEXT")
    context.register_function("place", np.arange, [], "INTEGER", volatile=True)
    found = rows("SELECT missing(n), loud(s), place() FROM t")
    assert found == [(False, "A", 0), (True, "B", 1), (False, "C", 2)]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: None,
        lambda x: 1,
        lambda x: x[1:],
        lambda x: x.cast(pa.string()),
        lambda x: ["1"] * len(x),
        lambda x: [1.5] * len(x),
        lambda x: [2**70] * len(x),
        lambda: 1,
    ],
)
def test_a_wrong_result_is_refused(context, failure, rows, function):
    context.register_function("f", function, ["BIGINT"], "BIGINT")
    assert failure("SELECT f(n) FROM t")[0] == "extension_failed"
    assert rows("SELECT count(*) FROM t") == [(3,)]


def test_a_struct_result_needs_the_declared_fields(context, rows, failure):
    def wrap(names):
        return [{"b": [], name: 1} for name in names.to_pylist()]

    context.register_function("f", wrap, ["TEXT"], "STRUCT(a INT, b TEXT[])")
    assert rows("SELECT f('a')") == [({"a": 1, "b": []},)]
    assert failure("SELECT f('z')")[0] == "extension_failed"


def test_an_aggregate_groups_merges_and_slides(context, rows):
    context.register_aggregate("total", Total, ["BIGINT"], "BIGINT")
    query = "SELECT i % 3 AS k, {}(i) FROM range(20000) t(i) GROUP BY k ORDER BY k"
    assert rows(query.format("total")) == rows(query.format("sum"))
    assert rows("SELECT total(n) OVER (ORDER BY s) FROM t ORDER BY s") == [(1,), (1,), (4,)]
    assert rows("SELECT total(n) FROM t WHERE false") == [(0,)]


def test_a_table_function_gets_python_values(context, rows):
    def repeat(text, times=1):
        return pa.table({"s": [text] * times}).to_reader()

    context.register_table_function("repeated", repeat)
    frame = context.sql("FROM repeated('a', Times := 1 + 1)")
    assert frame.count() == frame.count() == 2
    assert rows("FROM repeated(NULL)") == [(None,)]


@pytest.mark.parametrize(
    "answer",
    [
        lambda request: TABLE,
        lambda request: TABLE.select(request.schema.names),
        lambda request: TABLE.to_reader(),
        lambda request: (batch for batch in TABLE.to_batches(1)),
        lambda request: pl.DataFrame(TABLE),
    ],
)
def test_a_provider_may_ignore_its_request(context, rows, answer):
    context.register("p", Numbers(answer))
    assert rows("SELECT s FROM p WHERE n >= 2") == [("c",)]
    assert rows("SELECT count(*) FROM p a, p b") == [(9,)]


def test_a_provider_is_told_what_is_needed(context, rows):
    provider = Numbers(lambda request: [])
    context.register("p", provider)
    assert rows("SELECT n FROM p WHERE n BETWEEN 2 AND 5") == rows("SELECT s FROM p LIMIT 2") == []
    filtered, limited = provider.requests
    assert (limited.schema.names, limited.filters, limited.limit) == (["s"], [], 2)
    assert {condition.column for condition in filtered.filters} == {"n"}
    assert pa.scalar(2) in [condition.min for condition in filtered.filters]
    assert pa.scalar(5) in [condition.max for condition in filtered.filters]


@pytest.mark.parametrize("answer", [None, [1], [None], pa.table({"other": [1]})])
def test_wrong_rows_are_refused(context, failure, answer):
    context.register("p", Numbers(lambda request: answer))
    assert failure("FROM p")[0] == "extension_failed"


def test_a_provider_cannot_reuse_a_reader(context, rows, failure):
    reader = TABLE.to_reader()
    context.register("p", Numbers(lambda request: reader))
    assert len(rows("FROM p")) == 3
    assert "handed over already" in failure("FROM p")[1]


def test_a_catalog_is_asked_only_for_what_is_named(context, rows, failure):
    asked = []
    tables = {("public", "One"): TABLE, ("deep", "two"): Numbers()}

    def find_table(*name):
        asked.append(name)
        return tables.get(name)

    context.register_catalog("c", SimpleNamespace(find_table=find_table, list_tables=tables.keys))
    assert rows("SELECT count(*) FROM c.deep.two") == [(3,)]
    assert set(asked) == {("deep", "two")}
    assert rows("SELECT count(*) FROM c.one") == [(3,)]
    assert failure("FROM c.three")[0] == "unknown_table"


def aggregate(**broken):
    return lambda c: c.register_aggregate("f", type("State", (Total,), broken), ["BIGINT"], "INT")


def catalog(**methods):
    return lambda c: c.register_catalog("c", SimpleNamespace(**methods))


@pytest.mark.parametrize(
    ("register", "sql"),
    [
        (lambda c: c.register_function("f", fail, ["BIGINT"], "INT"), "SELECT f(n) FROM t"),
        (lambda c: c.register_function("f", fail, ["BIGINT"], "INT"), "SELECT f(1)"),
        (aggregate(__init__=fail), "SELECT f(n) FROM t"),
        (aggregate(update=fail), "SELECT f(n) FROM t"),
        (aggregate(finish=fail), "SELECT f(n) FROM t"),
        (lambda c: c.register_table_function("f", fail), "FROM f()"),
        (lambda c: c.register("p", Numbers(fail)), "FROM p"),
        (lambda c: c.register("p", Numbers(lambda _: map(fail, [1]))), "CREATE TABLE u AS FROM p"),
        (catalog(find_table=fail), "FROM c.t"),
        (catalog(find_table=lambda *name: None, list_tables=fail), "SHOW TABLES FROM c.public"),
    ],
)
@pytest.mark.parametrize("run", [lambda f: f.to_arrow(), lambda f: f.to_reader().read_all()])
def test_an_exception_is_the_cause(context, rows, refused, register, sql, run):
    register(context)
    with refused("extension_failed", "LookupError: gone") as caught:
        run(context.sql(sql))
    assert isinstance(caught.value.__cause__, LookupError)
    assert caught.value.__cause__.__traceback__ is not None
    assert rows("SELECT count(*) FROM t") == [(3,)]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda c: c.register_function("f", None, [], "INT"),
        lambda c: c.register_function("f", abs, "INT", "INT"),
        lambda c: c.register_function("f", abs, [int], "INT"),
        lambda c: c.register_aggregate("f", Total(), [], "INT"),
        lambda c: c.register_table_function("f", TABLE),
        lambda c: c.register_catalog("c", {}),
        lambda c: c.register("p", SimpleNamespace(scan=fail)),
    ],
)
def test_misuse_is_coded(context, refused, misuse):
    with refused("invalid_argument"):
        misuse(context)


def test_a_function_may_use_its_own_context(context, rows):
    def shifted(values):
        context.register("seen", pa.table({"v": values}))
        return pc.add(values, context.table("t").count())

    context.register_function("shifted", shifted, ["BIGINT"], "BIGINT")
    assert rows("SELECT sum(shifted(i) - i) FROM range(2000) t(i)") == [(6000,)]
    assert rows("SELECT shifted(1)") == [(4,)]


def test_a_context_lets_go_of_what_it_was_given():
    context, provider = bowstring.SessionContext(), Numbers()
    assert context.from_arrow(provider).count() == 3
    context.register("p", provider)
    watcher = weakref.ref(provider)
    del context, provider
    gc.collect()
    assert watcher() is None


@pytest.mark.parametrize(
    ("values", "result_type"), [({1: 2}, "BIGINT"), ([dt.datetime(2020, 1, 1, 12)], "DATE")]
)
def test_a_result_that_would_lose_something_is_refused(context, refused, values, result_type):
    context.register_function("f", lambda _: values, ["BIGINT"], result_type)
    with refused("extension_failed"):
        context.sql("SELECT f(1)").to_arrow()
