"""Table providers that give several streams."""

import itertools
import threading
from functools import partial
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bowstring

SCHEMA = pa.schema({"n": pa.int64()})


@pytest.fixture
def context():
    return bowstring.SessionContext(threads=4)


def batch(numbers):
    return pa.record_batch({"n": numbers}, SCHEMA)


def counting(start, stop, step=100):
    for first in range(start, stop, step):
        yield batch(range(first, min(first + step, stop)))


def endless(started=None):
    while True:
        if started:
            started.set()
        yield batch([-1] * 100)


def provider(partitions):
    return SimpleNamespace(schema=SCHEMA, scan_partitions=lambda request: partitions())


def test_partitions_are_read_at_once_and_keep_their_order(context, rows):
    def partitions():
        all_open, ended = threading.Barrier(4, timeout=30), [threading.Event() for _ in range(4)]

        def read(index):
            all_open.wait()
            # The last one ends first.
            assert index == 3 or ended[index + 1].wait(30)
            yield from counting(index * 250, index * 250 + 250)
            ended[index].set()

        return map(read, range(4))

    context.register("t", provider(partitions))
    assert rows("FROM t") == [(n,) for n in range(1000)]
    assert context.table("t").to_reader().read_all()["n"].to_pylist() == list(range(1000))


@pytest.mark.parametrize("threads", [1, 3])
def test_every_operator_sees_the_rows_as_those_of_one_table(here, threads):
    context = bowstring.SessionContext(threads=threads, batch_size=64)
    bounds = [0, 0, 700, 701, 701, 3000, 3100, 3100]
    context.register("t", provider(lambda: itertools.starmap(counting, itertools.pairwise(bounds))))
    context.register("whole", batch(range(3100)))
    for query in [
        "SELECT count(*) FROM {}",
        "FROM {} LIMIT 5 OFFSET 698",
        "FROM {} WHERE n % 9 = 0 LIMIT 5 OFFSET 76",
        "SELECT list(n), first(n), last(n) FROM {}",
        "SELECT n, row_number() OVER () FROM {}",
        "FROM {} ORDER BY n % 3",
        "SELECT count(*) FROM {0} a JOIN {0} b USING (n)",
    ]:
        found, expected = (context.sql(query.format(name)).to_arrow() for name in ("t", "whole"))
        assert found.columns == expected.columns, query
    context.table("t").write_parquet("t.parquet")
    assert pq.read_table("t.parquet")["n"].to_pylist() == list(range(3100))


def test_a_partition_is_data_or_a_function_that_gives_it(context, rows):
    table = pa.table(batch([2]))
    forms = [batch([1]), table, table.to_reader(), [batch([3])], partial(counting, 4, 5), []]
    context.register("t", provider(lambda: forms))
    assert rows("FROM t") == [(1,), (2,), (2,), (3,), (4,)]
    context.register("t", provider(list))
    assert rows("SELECT count(*) FROM t") == [(0,)]


def test_a_limit_opens_no_more_partitions_than_it_needs(context, rows):
    opened = []

    def read(index):
        opened.append(index)
        return batch([index, index])

    context.register("t", provider(lambda: [partial(read, index) for index in range(100)]))
    assert rows("FROM t LIMIT 3") == [(0,), (0,), (1,)]
    assert opened == [0, 1]


def test_a_limit_or_a_failure_stops_partitions_that_pass_no_rows(context, rows, refused):
    def partitions(first):
        started = threading.Event()
        return [lambda: started.wait(30) and first(), endless(started)]

    context.register("t", provider(partial(partitions, lambda: batch([1, 2]))))
    assert rows("FROM t WHERE n > 0 LIMIT 1") == [(1,)]
    context.register("t", provider(partial(partitions, lambda: 1 / 0)))
    with refused("extension_failed") as caught:
        rows("SELECT count(*) FROM t WHERE n > 0")
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_cancelling_stops_and_closes_every_partition(context, rows, refused):
    all_open, closed = threading.Barrier(3, context.interrupt, 30), threading.Semaphore(0)

    def read():
        try:
            all_open.wait()
            yield from endless()
        finally:
            closed.release()

    context.register("t", provider(lambda: [read] * 3))
    with refused("cancelled"):
        rows("SELECT sum(n) FROM t")
    assert all(closed.acquire(timeout=30) for _ in range(3))


def test_a_source_of_empty_batches_can_be_cancelled(context, rows, refused):
    def read():
        yield batch([])
        context.interrupt()
        yield from itertools.repeat(batch([]))

    for source in (provider(lambda: [read]), pa.RecordBatchReader.from_batches(SCHEMA, read())):
        context.register("t", source)
        with refused("cancelled"):
            rows("SELECT sum(n) FROM t")


def test_later_partitions_wait_for_a_slow_reader_of_the_result():
    context = bowstring.SessionContext(threads=4, memory_limit="32MiB")
    rows = batch(range(100_000))
    context.register("t", provider(lambda: [itertools.repeat(rows, 30) for _ in range(4)]))
    assert sum(map(len, context.table("t").to_reader())) == 12_000_000


@pytest.mark.parametrize(
    "partitions",
    [
        lambda: None,
        lambda: pa.table(batch([1])),
        lambda: [batch([1]), None],
        lambda: [batch([1]), pa.table({"n": ["x"]})],
        lambda: [counting(0, 5)] * 2,
        lambda: [batch([1]).to_struct_array().to_pylist()],
    ],
)
def test_misuse_is_the_providers_failure(context, failure, partitions):
    context.register("t", provider(partitions))
    assert failure("FROM t")[0] == "extension_failed"
