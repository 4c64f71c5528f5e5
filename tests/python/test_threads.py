"""The GIL, Ctrl-C and the interpreter's exit. Queries that never end stand in for timing."""

import _thread
import operator
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import bowstring

ENDLESS = "SELECT i FROM range(1000000000000000) t(i) WHERE watch(i) < 0"


def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


def when_running(context, action):
    """Has the first call of the function `watch` do the action."""
    first = threading.Lock()

    def watch(values):
        if first.acquire(blocking=False):
            action()
        return values

    context.register_function("watch", watch, ["BIGINT"], "BIGINT")


@pytest.mark.parametrize(
    "run",
    [
        lambda c: c.sql(f"CREATE TABLE t AS {ENDLESS}"),
        lambda c: c.sql(ENDLESS).to_arrow(),
        lambda c: c.sql(ENDLESS).count(),
        lambda c: c.sql(ENDLESS).show(),
        lambda c: c.sql(ENDLESS)._repr_html_(),
        lambda c: c.sql(ENDLESS).cache(),
        lambda c: c.sql(ENDLESS).explain(analyze=True),
        lambda c: c.sql(ENDLESS).create_table("t"),
        lambda c: c.sql(ENDLESS).write_parquet("t.parquet"),
        lambda c: c.sql(ENDLESS).to_reader().read_all(),
    ],
)
def test_ctrl_c_cancels_and_leaves_nothing(context, here, rows, run):
    when_running(context, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        run(context)
    assert rows("SHOW TABLES") == list(here.iterdir()) == []


def test_ctrl_c_reaches_through_another_librarys_reader(context):
    def read():
        try:
            pa.table(context.sql(ENDLESS))
        except (OSError, pa.ArrowException):
            context.sql("SELECT 1")

    when_running(context, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        read()


def test_an_interrupted_reader_does_not_seem_finished(context, refused):
    gate = threading.Lock()
    gate.acquire()
    when_running(context, lambda: (gate.acquire(), _thread.interrupt_main()))
    reader = context.sql(ENDLESS).to_reader()
    # Called from C, the lock and the reader leave Python no moment to raise in between.
    with pytest.raises(KeyboardInterrupt):
        list(map(operator.call, [gate.release, reader.read_all]))
    with refused("cancelled"):
        reader.read_all()


def test_ctrl_c_spares_other_queries_and_the_frame(context):
    other = context.sql("FROM range(1000000)").to_reader()
    frame = context.sql("FROM range(3)")
    when_running(context, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        frame.union_all(context.sql(ENDLESS)).count()
    assert (other.read_all().num_rows, frame.count()) == (1000000, 3)


def test_another_ctrl_c_stops_waiting_for_a_function(context):
    given_up, handled = threading.Event(), threading.Event()

    def handler(*_):
        handled.set()
        raise KeyboardInterrupt

    when_running(context, lambda: (ctrl_c(), handled.wait(), ctrl_c(), given_up.wait()))
    previous = signal.signal(signal.SIGINT, handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            context.sql(ENDLESS).count()
    finally:
        given_up.set()
        signal.signal(signal.SIGINT, previous)


def test_a_handler_that_does_not_raise_cancels_nothing(context, rows):
    handled = threading.Event()
    previous = signal.signal(signal.SIGINT, lambda *_: handled.set())
    try:
        when_running(context, lambda: (ctrl_c(), handled.wait()))
        assert rows("SELECT count(watch(i)) FROM range(100000) t(i)") == [(100000,)]
    finally:
        signal.signal(signal.SIGINT, previous)


def test_another_thread_runs_meanwhile_and_can_interrupt(context, refused):
    running = threading.Event()
    when_running(context, running.set)
    with ThreadPoolExecutor() as pool:
        count = pool.submit(context.sql(ENDLESS).count)
        running.wait()
        context.interrupt()
        with refused("cancelled"):
            count.result()


def test_one_context_serves_many_threads(context):
    def work(n):
        context.register_function(f"f{n}", lambda x: x.to_numpy() + n, ["BIGINT"], "BIGINT")
        context.register(f"t{n}", pa.table({"x": range(10000)}).to_reader(1000))
        frame = context.sql(f"SELECT sum(f{n}(x) - x) FROM t{n}")
        return (frame.to_arrow() if n % 2 else frame.to_reader().read_all())[0][0].as_py()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(32))) == [10000 * n for n in range(32)]


def test_a_function_may_drop_the_reader_that_it_feeds():
    context, readers = bowstring.SessionContext(), []
    started, dropped = threading.Event(), threading.Event()
    when_running(context, lambda: (started.wait(), readers.clear(), dropped.set()))
    readers.append(context.sql(ENDLESS).to_reader())
    started.set()
    dropped.wait()
    assert context.sql("SELECT watch(1)").count() == 1


EXITING = f"""
import atexit, threading
atexit.register(lambda: print(context.sql("SELECT watch(7)").to_arrow()[0][0]))
import bowstring

context, running = bowstring.SessionContext(), threading.Semaphore(0)

def watch(values):
    running.release()
    return values if context else None

def stuck(values):
    threading.Event().wait()

context.register_function("watch", watch, ["BIGINT"], "BIGINT")
context.register_function("stuck", stuck, ["BIGINT"], "BIGINT")
frame = context.sql("{ENDLESS}")
readers = frame.to_reader(), context.sql("FROM range(100000000)").to_reader()
readers += (context.sql("SELECT stuck(i) FROM range(9) t(i)").to_reader(),)
threading.Thread(target=frame.count, daemon=True).start()
for _ in range(20):
    running.acquire()
"""


def test_python_exits_cleanly_while_queries_run():
    done = subprocess.run([sys.executable, "-c", EXITING], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "7\n", "")
