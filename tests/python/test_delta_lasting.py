"""What is stored stays: through kills, in later versions, and on S3."""

import os
import random
import re
import shutil
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest
from delta_logs import rows_of, theirs
from deltalake import DeltaTable, write_deltalake
from faulty_server import Response

import bowstring

pytestmark = pytest.mark.usefixtures("here")
STORED = Path(__file__).parents[1] / "stored"


class Writer:
    """A shell that inserts three rows for each id, and prints the id once that has returned."""

    def __init__(self, number):
        lines = []
        for own in range(number * 1000, number * 1000 + 200):
            lines += [f"INSERT INTO t SELECT {own}, 0 FROM range(3);", f"SELECT {own} AS id;"]
            if own % 3 == number % 7:
                lines.append(
                    "OPTIMIZE t;" if number % 2 else f"UPDATE t SET n = 1 WHERE id = {own};"
                )
        self.output = Path(f"{number}.out")
        command = [
            os.environ["BOWSTRING_SHELL"],
            "--database",
            "w",
            "--format",
            "csv",
            "--threads",
            "1",
        ]
        with self.output.open("w") as out:
            self.process = subprocess.Popen(
                [*command, "-c", "\n".join(lines)], stdout=out, stderr=out
            )

    def wait_until_writing(self):
        while self.output.stat().st_size == 0:
            time.sleep(0.002)

    def acknowledged(self):
        text = self.output.read_text()
        # Two that rewrite the same file may conflict, which ends the shell.
        assert set(re.findall(r"error\[(\w+)\]", text)) <= {"write_conflict"}, text
        return {int(own) for own in re.findall(r"^(\d+)\n", text, re.M)}

    def kill(self):
        self.process.kill()
        self.process.wait()
        return self.acknowledged()


def test_no_kill_loses_or_repeats_a_row():
    """Each round kills two writers that run at once, each at a random point."""
    rng = random.Random(0)
    acknowledged = set()
    for round_number in range(100):
        if round_number % 20 == 0:
            bowstring.connect("w").sql("DROP TABLE IF EXISTS t")
            bowstring.connect("w").sql("CREATE TABLE t (id INTEGER, n INTEGER)")
            acknowledged.clear()
        writers = [Writer(2 * round_number + i) for i in range(2)]
        try:
            for writer in writers:
                writer.wait_until_writing()
            for writer in rng.sample(writers, 2):
                time.sleep(rng.random() / 100)
                acknowledged |= writer.kill()
                assert DeltaTable("w/t").version() > 0
        finally:
            for writer in writers:
                writer.kill()
        found = theirs("w/t")
        counts = Counter(row[0] for row in found)
        assert acknowledged <= set(counts)
        assert set(counts.values()) == {3}
        assert rows_of(bowstring.connect("w").table("t").to_arrow()) == found


@pytest.mark.parametrize("version", sorted(own.name for own in STORED.iterdir() if own.is_dir()))
def test_what_an_earlier_version_stored_opens(version, refused):
    shutil.copytree(STORED / version, "w")
    session, model = bowstring.connect("w"), bowstring.connect()
    script = (STORED / "warehouse.sql").read_text().replace("PARTITIONED BY (day)", "")
    for statement in script.split(";\n")[:-1]:
        model.sql(statement)
    for each in (session, model):
        each.sql("INSERT INTO orders (id, day) VALUES (6, '2026-02-01')")
    for table in ("orders", '"all types"'):
        found, expected = session.table(table).to_arrow(), model.table(table).to_arrow()
        assert rows_of(found) == rows_of(expected)
        assert rows_of(session.sql(f"DESCRIBE {table}").to_arrow()) == rows_of(
            model.sql(f"DESCRIBE {table}").to_arrow()
        )
    assert session.read_delta("w/orders", version=1).count() == 2
    for change in ("id = 1", "amount = 0", "note = 'first'"):
        with refused("constraint_violation"):
            session.sql(f"UPDATE orders SET {change}")


def on_s3(bucket, table="w/t"):
    return DeltaTable(f"{bucket.url}/{table}", storage_options=bucket.variables)


def test_a_database_on_s3(bucket, tuples, refused):
    rows = pa.table({"id": [1, 2], "p": ["a b%", None]})
    write_deltalake(f"{bucket.url}/w/t", rows, partition_by=["p"], storage_options=bucket.variables)
    session = bowstring.connect(f"{bucket.url}/w", **bucket.settings)
    for statement in [
        *(f"INSERT INTO t VALUES ({i}, 'é/+')" for i in range(3, 13)),
        "UPDATE t SET id = -id WHERE p = 'a b%'",
        "DELETE FROM t WHERE id BETWEEN 4 AND 11",
        "OPTIMIZE t",
        "VACUUM t RETAIN 0 HOURS",
        "CREATE TABLE u AS FROM T",
    ]:
        session.sql(statement)
    expected = [(-1, "a b%"), (12, "é/+"), (2, None), (3, "é/+")]
    assert rows_of(on_s3(bucket).to_pyarrow_table()) == expected
    assert rows_of(session.sql(f"FROM '{bucket.url}/w/u'").to_arrow()) == expected
    assert " ".join(bucket.keys()).count("w/t/p=") == 3
    assert tuples(session.sql("SHOW TABLES")) == [("t",), ("u",)]
    with refused("not_supported"):
        session.sql("ALTER TABLE t RENAME TO v")
    session.sql("DROP TABLE t, u")
    assert bucket.keys() == []


def test_concurrent_appends_on_s3(bucket):
    def append(writer):
        session = bowstring.connect(f"{bucket.url}/w", **bucket.settings)
        session.sql("CREATE TABLE IF NOT EXISTS t (id INTEGER)")
        for i in range(6):
            session.sql(f"INSERT INTO t VALUES ({i * 4 + writer})")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, range(4)))
    assert sorted(on_s3(bucket).to_pyarrow_table()["id"].to_pylist()) == list(range(24))


@pytest.mark.parametrize("lost", [None, Response(503)])
def test_a_commit_whose_answer_is_lost_is_made_once(bucket, proxy, lost):
    session = bowstring.connect(f"{bucket.url}/w", **bucket.settings | {"s3_endpoint": proxy.url})
    session.sql("CREATE TABLE t (id INTEGER)")
    forward, left = proxy.answer, [lost]

    def answer(request):
        response = forward(request)
        is_commit = request.method == "PUT" and request.path.endswith(".json")
        return left.pop() if is_commit and left else response

    proxy.answer = answer
    session.sql("INSERT INTO t VALUES (1)")
    assert not left
    assert rows_of(on_s3(bucket).to_pyarrow_table()) == [(1,)]


@pytest.mark.parametrize("replaced", [False, True])
def test_a_late_checkpoint_does_not_bring_a_dropped_table_back(bucket, proxy, tuples, replaced):
    session = bowstring.connect(f"{bucket.url}/w", **bucket.settings | {"s3_endpoint": proxy.url})
    other = bowstring.connect(f"{bucket.url}/w", **bucket.settings)
    session.sql("CREATE TABLE t AS SELECT 1 AS old")
    meanwhile = ["DROP TABLE t", *["CREATE TABLE t AS SELECT 2 AS new"] * replaced]
    forward = proxy.answer

    def answer(request):
        while request.method == "PUT" and ".checkpoint." in request.path and meanwhile:
            other.sql(meanwhile.pop(0))
        return forward(request)

    proxy.answer = answer
    session.sql("ALTER TABLE t RENAME old TO older")
    assert not meanwhile
    assert tuples(other.sql("SHOW TABLES")) == [("t",)] * replaced
    if replaced:
        assert on_s3(bucket).to_pyarrow_table().to_pylist() == [{"new": 2}]


def test_a_table_that_is_dropped_as_its_log_is_read_is_unknown(bucket, proxy, refused):
    write_deltalake(f"{bucket.url}/w/t", pa.table({"x": [1]}), storage_options=bucket.variables)
    session = bowstring.connect(f"{bucket.url}/w", **bucket.settings | {"s3_endpoint": proxy.url})
    other = bowstring.connect(f"{bucket.url}/w", **bucket.settings)
    forward, meanwhile = proxy.answer, ["DROP TABLE t"]

    def answer(request):
        if request.path.endswith(".json") and meanwhile:
            other.sql(meanwhile.pop())
        return forward(request)

    proxy.answer = answer
    with refused("unknown_table"):
        session.sql("FROM t")
