"""Queries on a Dask cluster of worker processes, on this machine."""

import gc
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from distributed import Client, WorkerPlugin

import bowstring
from benchmarks import answers, suites
from benchmarks.cluster import local_cluster
from bowstring import cluster, col

NAMES = Path(__file__).parents[1] / "names"
# A statement that changes a table does not run on a cluster.
NAME_CASES = sorted(set(NAMES.glob("*.slt")) - {NAMES / "changes.slt"})
ENDLESS = "SELECT max(x) FROM range(999999999999999) t(x)"
ROWS = 40_000


@pytest.fixture(scope="module")
def client():
    with local_cluster(workers=2, memory_limit="2GiB") as client:
        yield client


@pytest.fixture
def context(here):
    context = bowstring.SessionContext()
    context.sql(f"COPY (SELECT i, i % 7 AS k FROM range({ROWS}) t(i)) TO 'numbers.parquet'")
    context.register("numbers", "numbers.parquet")
    return context


def register_everywhere(context, client, name, function, **options):
    def register(own):
        own.register_function(name, function, ["BIGINT"], "BIGINT", **options)

    register(context)
    client.run(lambda dask_worker: register(cluster.worker_context(dask_worker)))


def until(is_so):
    deadline = time.monotonic() + 30
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def running(client):
    """A cancelled task counts for as long as its thread runs."""
    return sum(client.run(lambda dask_worker: len(dask_worker.state.executing)).values())


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def name_cases(path, folder):
    """Each query that has an answer: its text, its frame over Parquet, and if it is ordered."""
    memory, files, stored = bowstring.SessionContext(), bowstring.SessionContext(), {}
    for record in re.sub(r"^#.*\n", "", path.read_text(), flags=re.M).split("\n\n"):
        command, _, sql = record.split("\n----")[0].strip().partition("\n")
        if command.startswith("query"):
            yield sql, files.sql(sql), command.endswith("nosort")
        elif command == "statement ok":
            memory.sql(sql)
            if not re.match(r"INSERT|CREATE (OR REPLACE )?TABLE", sql):
                files.sql(sql)
                continue
            listing = "FROM information_schema.tables WHERE table_type <> 'VIEW'"
            for row in memory.sql(listing).to_arrow().to_pylist():
                name = ".".join('"' + part.replace('"', '""') + '"' for part in [*row.values()][:3])
                file = folder / f"{path.stem}{len(stored)}.parquet"
                stored[file] = name
                pq.write_table(memory.table(name).to_arrow(), file, row_group_size=2)
                files.register(name, file)


@pytest.mark.parametrize("path", NAME_CASES, ids=lambda path: path.stem)
def test_the_name_cases_give_the_local_answers(client, path, tmp_path):
    cases = 0
    for sql, frame, is_ordered in name_cases(path, tmp_path):
        ours, local = frame.to_arrow(client=client), frame.to_arrow()
        assert ours.schema == local.schema, sql
        arrange = list if is_ordered else sorted
        assert arrange(map(str, ours.to_pylist())) == arrange(map(str, local.to_pylist())), sql
        cases += 1
    assert cases > 0


@pytest.mark.parametrize("broadcast_limit", ["256MiB", "4kB"])
def test_tpch_gives_the_local_answers_with_every_worker(client, broadcast_limit):
    suite, context = suites.load("tpch", 0.02), bowstring.SessionContext()
    for path in suite.tables.glob("*.parquet"):
        context.register(path.stem, path)
    assert len(suite.queries) == 22
    with dask.config.set({"bowstring.broadcast_limit": broadcast_limit}):
        for name, sql in suite.queries.items():
            run = cluster.run(context.sql(sql), client)
            assert answers.difference(run.table, context.sql(sql).to_arrow(), sql) is None, name
            assert {piece.worker for piece in run.pieces} == set(client.nthreads()), name


def test_a_frame_joins_a_table_in_memory_and_keeps_columns_of_one_name(client, context):
    context.set("duplicate_output_names", "qualify")
    names = context.from_arrow(pa.table({"k": [1, 9], "i": ["one", "nine"]})).alias("b")
    numbers = context.table("numbers").filter(bowstring.col("i") < 9)
    frame = numbers.join(names, numbers["k"] == names["k"]).sort(numbers["i"])
    assert frame.to_pandas(client=client).to_dict("list") == {
        "numbers.i": [1, 8],
        "numbers.k": [1, 1],
        "b.k": [1, 1],
        "b.i": ["one", "one"],
    }


def test_explain_shows_the_stages(client, context):
    frame = context.sql("SELECT sum(i) FROM numbers")
    headings = re.findall(r"^Stage.*", frame.explain(client=client), re.M)
    assert headings == ["Stage 1, in 2 pieces", "Stage 2, in 1 piece"]
    assert "Stage 1" in context.sql("SELECT i, i FROM numbers").explain(client=client)
    assert re.search(r"1 piece .*fetched [1-9]", frame.explain(client=client, analyze=True))


def test_workers_write_their_own_files(client, context, here, refused):
    frame = context.table("numbers")
    frame.write_parquet("parts", client=client)
    assert files_in(here / "parts") == ["data_00000.parquet", "data_00001.parquet"]
    assert context.read_file("parts").to_arrow() == frame.to_arrow()
    with refused("already_exists"):
        frame.write_parquet("parts", client=client)

    frame.filter(bowstring.col("k") < 2).write_csv(
        "parts", client=client, partition_by="k", overwrite=True
    )
    assert files_in(here / "parts") == [f"k={k}/data_0000{n}.csv" for k in (0, 1) for n in (0, 1)]

    frame.limit(0).write_parquet("parts", client=client, overwrite=True)
    assert context.read_file("parts").to_arrow() == frame.limit(0).to_arrow()

    frame.write_file("one.csv.gz", client=client)
    assert context.read_file("one.csv.gz").to_arrow()["i"] == frame.to_arrow()["i"]
    assert sorted(os.listdir()) == ["numbers.parquet", "one.csv.gz", "parts"]


def test_workers_read_partition_keys_as_the_client_does(client, context):
    frame = context.sql("SELECT i, k::VARCHAR AS k, (k / 2)::DECIMAL(5, 2) AS d FROM numbers")
    frame.write_parquet("parts", client=client, partition_by=["k", "d"])
    assert context.read_file("parts").sort("i").to_arrow(client=client) == frame.to_arrow()
    pq.write_table(pa.table({"i": [ROWS], "k": ["own"]}), "parts/more.parquet")
    mixed = context.read_file("parts").sort("i")
    assert mixed.to_arrow(client=client) == mixed.to_arrow()
    assert mixed.to_arrow()["k"].to_pylist() == [*(str(i % 7) for i in range(ROWS)), "own"]


@pytest.mark.parametrize("target", ["out", "out.parquet"])
def test_a_failed_write_leaves_the_target_as_it_was(client, context, here, refused, target):
    context.sql("SELECT 1 AS old").write_parquet(target, client=client)
    before = files_in(here)
    with refused("division_by_zero"):
        frame = context.sql(f"SELECT 1 / (i - {ROWS - 1}) FROM numbers")
        frame.write_parquet(target, client=client, overwrite=True)
    assert files_in(here) == before
    assert context.read_file(target).columns == ["old"]


def test_an_engine_error_arrives_with_its_code_and_its_place(client, context, refused):
    with refused("division_by_zero", r"SELECT 1 / k FROM numbers\n.*\^"):
        context.sql("SELECT 1 / k FROM numbers").to_arrow(client=client)


def test_a_long_error_keeps_its_code(client, context, refused):
    def complain(values):
        raise ValueError("long " * 5000)

    register_everywhere(context, client, "complain", complain)
    with refused("extension_failed", "long long"):
        context.sql("SELECT complain(i) FROM numbers").to_arrow(client=client)


def test_a_function_has_to_be_on_the_workers(client, context, refused):
    context.register_function("twice", lambda x: pc.multiply(x, 2), ["BIGINT"], "BIGINT")
    sql = "SELECT max(twice(i)) AS x FROM numbers"
    with refused("not_on_worker", '"twice" is not registered'):
        context.sql(sql).to_arrow(client=client)
    register_everywhere(context, client, "twice", lambda x: pc.multiply(x, 2))
    assert context.sql(sql).to_arrow(client=client)["x"][0].as_py() == 2 * (ROWS - 1)
    context.register_function("twice", lambda x: x, ["BIGINT"], "BIGINT", volatile=True)
    with refused("not_on_worker", '"twice" is declared otherwise'):
        context.sql(sql).to_arrow(client=client)


def test_what_a_function_raises_is_the_cause(client, context, refused):
    register_everywhere(context, client, "broken", lambda x: 1 / 0)
    with refused("extension_failed") as caught:
        context.sql("SELECT broken(i) FROM numbers").to_arrow(client=client)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize("make", [lambda: ValueError(threading.Lock()), SystemExit])
def test_an_exception_that_cannot_travel_still_gives_an_error(client, context, refused, make):
    def fail(values):
        raise make()

    register_everywhere(context, client, "fail", fail)
    with refused("extension_failed"):
        context.sql("SELECT fail(i) FROM numbers").to_arrow(client=client)


def test_pieces_that_give_too_much_are_divided_further(client, context, refused):
    context.set("memory_limit", "24MiB")
    wide = "SELECT DISTINCT repeat('x', 1500) || i AS s FROM numbers"
    frame = context.sql(f"SELECT count(*) AS n FROM ({wide})")
    run = cluster.run(frame, client)
    assert run.table["n"].to_pylist() == [ROWS]
    assert max(piece.piece for piece in run.pieces) > 1
    with dask.config.set({"bowstring.pieces": 2}), refused("out_of_memory", "output of a piece"):
        frame.to_arrow(client=client)


def test_the_workers_keep_nothing_of_a_query_that_is_over(client, context):
    gc.disable()
    try:
        context.sql("SELECT max(x) FROM range(300000000) t(x)").to_arrow(client=client)
        until(lambda: not any(client.has_what().values()))
    finally:
        gc.enable()


def test_a_path_that_a_worker_cannot_see_is_named(client, context, refused):
    frame = context.table("numbers")
    os.remove("numbers.parquet")
    with refused("not_on_worker", "cannot see '/.*/numbers.parquet'"):
        frame.to_arrow(client=client)


def test_a_worker_of_another_version_is_refused(client, context, refused, monkeypatch):
    monkeypatch.setattr(bowstring._native, "version", "0.0.0")
    with refused("version_mismatch", "the client has 0.0.0"):
        context.table("numbers").to_arrow(client=client)


def test_a_wrong_guess_starts_the_query_over(client, context):
    Path("late.csv").write_text("x\n" + "1\n" * 600_000 + "0.5\n")
    table = context.sql("SELECT sum(x) AS x FROM 'late.csv'").to_arrow(client=client)
    assert table["x"].to_pylist() == [600_000.5]


def test_a_worker_has_half_of_its_memory_for_pieces(client):
    def limit(dask_worker):
        settings = cluster.worker_context(dask_worker).sql("SHOW memory_limit").to_arrow()
        return settings.columns[-1][0].as_py()

    assert set(client.run(limit).values()) == {str(1 << 30)}


def test_bad_arguments_are_refused(client, context, refused):
    with refused("invalid_argument", "distributed.Client"):
        context.table("numbers").to_arrow(client="cluster")
    with Client(client.scheduler.address, set_as_default=False) as closed:
        pass
    with refused("invalid_argument", "closed"):
        context.table("numbers").to_arrow(client=closed)
    for pieces in ("many", -1, float("inf")):
        with dask.config.set({"bowstring.pieces": pieces}), refused("invalid_argument", "pieces"):
            context.table("numbers").to_arrow(client=client)


def test_dask_is_optional():
    program = """
import sys
sys.modules["dask"] = sys.modules["distributed"] = None
import bowstring
frame = bowstring.SessionContext().sql("SELECT 1")
frame.to_arrow()
frame.to_arrow(client=object())
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install 'bowstring[cluster]'" in run.stderr


def test_workers_add_to_partitions(client, context, refused):
    def write(query, **mode):
        context.sql(query).write_parquet("parts", client=client, partition_by="k", **mode)

    write("FROM numbers", append=True)
    write("SELECT k, i::INT AS i FROM 'parts' WHERE k < 2", append=True)
    write("FROM numbers WHERE k IN (1, 2) AND i < 10", overwrite_partitions=True)
    write("FROM numbers WHERE i < 0", overwrite_partitions=True)
    with refused("type_mismatch"):
        write("SELECT k, i AS other FROM numbers", append=True)
    kept = [i for i in range(ROWS) if i % 7 not in (1, 2) or i < 10]
    assert sorted(pq.read_table("parts")["i"].to_pylist()) == sorted([*kept, *range(0, ROWS, 7)])
    assert {str(pq.read_schema(path).types) for path in Path("parts").glob("*/*")} == {
        str([pa.int64()])
    }
    assert sorted(os.listdir()) == ["numbers.parquet", "parts"]


def test_a_cluster_adds_to_partitions_in_s3(client, bucket):
    frame = bowstring.SessionContext(**bucket.settings).sql(
        "SELECT i % 2 AS k, i FROM range(4) t(i)"
    )
    for mode in ["overwrite", "overwrite_partitions", "append"]:
        frame.write_parquet(f"{bucket.url}/d", client=client, partition_by="k", **{mode: True})
    found = pq.read_table(f"{bucket.name}/d", filesystem=bucket.files)
    assert found.to_pydict() == {"i": [0, 2, 0, 2, 1, 3, 1, 3], "k": [0] * 4 + [1] * 4}


def test_workbooks_are_read_with_the_types_of_all(client, context):
    for k, columns in enumerate([{"a": [1, 2], "b": ["x", 7]}, {"A": [2.5]}, {"b": [8], "a": [4]}]):
        Path(f"books/k={k}").mkdir(parents=True)
        pd.DataFrame(columns).to_excel(f"books/k={k}/b.xlsx", sheet_name="S", index=False)
    frame = context.sql("FROM read_xlsx('books', sheet = 'S', types = {'k': 'INT'}) ORDER BY a")
    assert frame.to_arrow(client=client).to_pydict() == {
        "a": [1, 2, 2.5, 4],
        "b": ["x", "7", None, "8"],
        "k": [0, 0, 1, 2],
    }


def test_an_interrupt_stops_the_running_pieces(client, context, refused):
    with ThreadPoolExecutor() as pool:
        query = pool.submit(context.sql(ENDLESS).to_arrow, client=client)
        until(lambda: running(client) == 2)
        context.interrupt()
        with refused("cancelled"):
            query.result()
    until(lambda: running(client) == 0)


def test_ctrl_c_stops_the_running_pieces(client, context):
    def press():
        until(lambda: running(client) == 2)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=press).start()
    with pytest.raises(KeyboardInterrupt):
        context.sql(ENDLESS).to_arrow(client=client)
    until(lambda: running(client) == 0)


def test_a_timeout_or_a_failure_stops_the_running_pieces(client, context, refused):
    with refused("division_by_zero"):
        context.sql(ENDLESS.replace("max(x)", "max(1 / x)")).to_arrow(client=client)
    until(lambda: running(client) == 0)
    context.set("timeout", "200ms")
    with refused("timeout"):
        context.sql(ENDLESS).write_parquet("out", client=client)
    assert running(client) == 0
    assert os.listdir() == ["numbers.parquet"]


def dying_once(mark, is_time=lambda: True):
    """A function that gives its argument, but first ends one process that calls it."""

    def function(values):
        if is_time():
            try:
                mark.touch(exist_ok=False)
            except FileExistsError:
                return values
            os.kill(os.getpid(), signal.SIGKILL)
        return values

    return function


@pytest.fixture
def mortal(client, context, here):
    """Registers `mortal`, on workers that start later too, and sees that one has died of it."""

    def register(is_time=lambda: True):
        function = dying_once(here / "died", is_time)

        class Registration(WorkerPlugin):
            def setup(self, worker):
                own = cluster.worker_context(worker)
                own.register_function("mortal", function, ["BIGINT"], "BIGINT")

        context.register_function("mortal", lambda x: x, ["BIGINT"], "BIGINT")
        client.register_plugin(Registration(), name="mortal")

    yield register
    client.wait_for_workers(2, timeout=120)
    client.unregister_worker_plugin("mortal")
    assert (here / "died").exists()


def test_a_killed_worker_changes_no_answer_and_duplicates_no_file(client, context, here, mortal):
    # It dies in the last stage, once it has begun a file, and takes its partitions with it.
    mortal(lambda: any(path.is_file() for path in here.glob(".bowstring*/.attempts/*/*")))
    frame = context.sql("SELECT mortal(i) AS i, count(*) AS n FROM numbers GROUP BY numbers.i")
    context.set("batch_size", 100)
    frame.write_parquet("out", client=client)
    assert files_in(here / "out") == ["data_00000.parquet", "data_00001.parquet"]
    assert context.read_file("out").sort("i").to_arrow() == frame.sort("i").to_arrow()
    assert sorted(os.listdir()) == ["died", "numbers.parquet", "out"]


def test_a_killed_worker_loses_no_row_that_was_partitioned_at_random(client, context, here, mortal):
    # It dies once the other has read its share of rows that will be drawn anew.
    seen = here / "seen"

    def is_time():
        try:
            seen.touch(exist_ok=False)
        except FileExistsError:
            return seen.read_text() not in ("", str(os.getpid()))
        seen.write_text(str(os.getpid()))
        return False

    mortal(is_time)
    context.set("batch_size", 100)
    drawn = "SELECT i, count(*) AS n FROM (SELECT i, random() AS x FROM numbers) GROUP BY i, x"
    table = context.sql(f"SELECT i, mortal(n) FROM ({drawn})").to_arrow(client=client)
    assert sorted(table["i"].to_pylist()) == list(range(ROWS))


def test_a_query_outlives_all_its_workers(client, context, here, mortal):
    pids = list(client.run(os.getpid).values())

    def is_time():
        for pid in pids if os.getpid() in pids else []:
            if pid != os.getpid():
                os.kill(pid, signal.SIGKILL)
        return os.getpid() in pids

    mortal(is_time)
    context.set("timeout", "60s")
    frame = context.sql("SELECT mortal(count(*)) AS n FROM numbers")
    assert frame.to_arrow(client=client)["n"].to_pylist() == [ROWS]


def test_types_that_arrow_cannot_name_reach_the_workers(context, client):
    risk = pa.DictionaryArray.from_arrays([1, 0] * 50, ["z", "a"], ordered=True)
    pq.write_table(pa.table({"risk": risk, "k": range(100)}), "risks.parquet", row_group_size=10)
    frame = context.sql(
        """SELECT risk, MAP {risk: [k::HUGEINT << 120]} AS m, sum(i::HUGEINT << 90) AS total,
                  max(i * DURATION '1 hour') AS took, min(i::DECIMAL(60, 2)) AS least
           FROM 'risks.parquet' JOIN numbers USING (k)
           WHERE risk >= 'z' GROUP BY ALL ORDER BY ALL"""
    )
    assert frame.to_arrow(client=client).equals(frame.to_arrow(), check_metadata=True)


def test_workers_read_only_the_used_parts_of_nested_columns(context, client):
    row = "{'k': k, 'l': [{'a': i, 'm': MAP {k: {'x': i, 'y': 'z'}}}]}"
    context.sql(f"COPY (SELECT {row} AS s FROM numbers WHERE i < 99) TO 'nested.parquet'")
    frame = context.sql(
        """SELECT a.s.k, b.s.l[1].m[b.s.k].x FROM 'nested.parquet' a
           JOIN 'nested.parquet' b ON a.s.k = b.s.k + 1 WHERE a.s.l[1].a < 7 ORDER BY ALL"""
    )
    assert "[{m[{key, value{x}}]}]" in frame.explain()
    expected = sorted((i % 7 + 1, i) for i in range(99) if i % 7 < 6)
    assert [tuple(row.values()) for row in frame.to_arrow(client=client).to_pylist()] == expected


def test_workers_read_one_version_of_a_delta_table(client, context, refused):
    context.sql("ATTACH 'w' AS w")
    context.sql("CREATE TABLE w.t PARTITIONED BY (k) AS FROM numbers")
    grouped = "SELECT k, sum(i) AS s FROM {} WHERE k < 5 GROUP BY k ORDER BY k"
    attached, by_path = (context.sql(grouped.format(name)) for name in ("w.t", "'w/t'"))
    before = by_path.to_arrow()
    context.sql("DELETE FROM w.t WHERE i % 3 = 0")
    assert by_path.to_arrow(client=client) == before
    assert attached.to_arrow(client=client) == attached.to_arrow() != before
    context.sql("DROP TABLE w.t")
    context.sql("CREATE TABLE w.t AS FROM numbers")
    with refused("not_on_worker"):
        by_path.to_arrow(client=client)


def test_a_worker_calls_the_same_signature(context, client):
    def register(own):
        overloads = [(pc.negate, ["BIGINT"], "BIGINT"), (pc.utf8_length, ["VARCHAR"], "BIGINT")]
        own.register_function("either", overloads)

    register(context)
    client.run(lambda dask_worker: register(cluster.worker_context(dask_worker)))
    query = context.sql("SELECT min(either(i)) a, max(either(i::VARCHAR)) b FROM numbers")
    assert query.to_arrow(client=client).to_pylist() == [{"a": 1 - ROWS, "b": 5}]


def test_the_partitions_of_a_dataset_are_read_on_the_client(context, client):
    context.table("numbers").write_parquet("by_k", partition_by="k")
    context.register("parts", ds.dataset("by_k", partitioning="hive"))
    query = context.sql("SELECT sum(i) AS s FROM parts JOIN numbers USING (i) WHERE parts.k < 3")
    assert query.to_arrow(client=client)["s"][0].as_py() == sum(i for i in range(ROWS) if i % 7 < 3)


def test_rows_come_back_as_pythons_values(context, client):
    sums = context.sql("SELECT k, sum(i::HUGEINT) AS n FROM numbers GROUP BY k ORDER BY k")
    expected = [{"k": k, "n": sum(range(k, ROWS, 7))} for k in range(7)]
    assert repr(sums.to_pylist(client=client)) == repr(expected)


def test_a_narwhals_frame_is_collected_on_the_cluster(client, context):
    import narwhals as nw

    i = nw.col("i")
    hour = (i * 10**9).cast(nw.Datetime("us", "Asia/Kathmandu")).dt.truncate("2h").dt.hour()
    frame = nw.from_native(context.table("numbers")).with_columns(hour=hour, r=i / nw.col("k"))
    query = frame.group_by("hour").agg(i.quantile(0.3, "nearest"), nw.col("r").clip(1, 9).max())
    rows = query.sort("hour").collect(client=client).rows()
    assert [row[0] for row in rows] == list(range(0, 24, 2))
    assert rows == query.sort("hour").collect().rows()


VERBS = {
    "join_asof": lambda f: f.select("i", "k").join_asof(
        f.select("k", i=col("i") // 100 * 100, j="i"), "i", by="k", tolerance=30
    ),
    "pivot": lambda f: f.select("k", "i", g=col("i") % 5).pivot("k", values=col("i").sum()),
    "unpivot": lambda f: f.select("i", "k", n=-col("i")).unpivot(index="i"),
    "sample": lambda f: f.select("i").sample(100, seed=1),
    "fraction": lambda f: f.select("i").sample(fraction=0.01, seed=1),
    "first": lambda f: f.sort(-col("i")).group_by("k").agg(a=col("i").first(), z=col("i").last()),
    "over": lambda f: f.sort(-col("i")).select("i", a=col("i").first().over("k")),
}


@pytest.mark.parametrize("verb", VERBS)
def test_a_verb_gives_the_same_rows_on_the_cluster(context, client, verb):
    query = VERBS[verb](context.table("numbers"))
    keys = [(name, "ascending") for name in query.columns]
    assert query.to_arrow(client=client).sort_by(keys) == query.to_arrow().sort_by(keys)
