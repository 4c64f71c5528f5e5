"""APPEND and OVERWRITE_PARTITIONS, and partitions in S3. pyarrow and DuckDB read the folders."""

import datetime as dt
import fcntl
import os
import random
import re
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import deltalake
import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from faulty_server import Response
from saving import save

import bowstring

pytestmark = pytest.mark.usefixtures("here")

MODES = ["APPEND", "OVERWRITE_PARTITIONS"]
FAILING = "SELECT i % 3 AS k, if(i < 9000, i, error('boom')::BIGINT) AS v FROM range(9999) t(i)"


def copy(values, mode="", to="d", columns="k, v", keys="k"):
    rows = (
        values if values.startswith(("SELECT", "FROM")) else f"FROM (VALUES {values}) t({columns})"
    )
    return f"COPY ({rows}) TO '{to}' (PARTITION_BY ({keys}){mode and ', '}{mode})"


def by_pyarrow(path="d", **options):
    table = ds.dataset(path, partitioning="hive", **options).to_table()
    return sorted(zip(table["k"].to_pylist(), table["v"].to_pylist(), strict=True), key=str)


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("form", ["parquet", "csv", "jsonl", "arrow"])
def test_each_mode_in_turn(context, rows, form):
    def check(mode, values, expected):
        context.sql(copy(values, f"FORMAT {form}, {mode}"))
        assert rows("SELECT k, v FROM 'd'") == expected
        assert by_pyarrow(format=form.replace("jsonl", "json")) == expected
        if form != "arrow":
            assert (
                duckdb.sql(f"SELECT k, v FROM 'd/**/*.{form}' ORDER BY ALL").fetchall() == expected
            )

    check("APPEND", "(1, 10), (2, 20)", [(1, 10), (2, 20)])
    check("APPEND", "(2, 21), (3, 30)", [(1, 10), (2, 20), (2, 21), (3, 30)])
    check("OVERWRITE_PARTITIONS", "(2, 22), (4, 40)", [(1, 10), (2, 22), (3, 30), (4, 40)])
    check("OVERWRITE", "(5, 50)", [(5, 50)])
    check("APPEND", "(5, 51)", [(5, 50), (5, 51)])
    assert os.listdir() == ["d"]


@pytest.mark.parametrize("form", ["parquet", "csv", "csv, HEADER false", "json, ARRAY", "arrow"])
@pytest.mark.parametrize("mode", MODES)
def test_no_rows(context, rows, form, mode):
    nothing = "SELECT 1 AS k, 2 AS v WHERE false"
    for first in ["OVERWRITE", mode]:
        context.sql(copy(nothing, f"FORMAT {form}, {first}", to=first))
        context.sql(copy(nothing, f"FORMAT {form}, {mode}", to=first))
        assert len(os.listdir(first)) == 1
        context.sql(copy("(1, 10)", f"FORMAT {form}, {mode}", to=first))
        context.sql(copy(nothing, f"FORMAT {form}, {mode}", to=first))
        assert (os.listdir(first), rows(f"FROM '{first}'")) == (["k=1"], [(10, 1)])
    context.sql(copy(nothing, mode))
    context.sql(copy("(1, 10)", "OVERWRITE"))


def test_a_query_reads_the_folder_that_it_writes(context):
    context.sql(copy("(1, 10), (2, 20)"))
    context.sql(copy("SELECT k, v + 1 AS v FROM 'd'", "APPEND"))
    context.sql("SELECT k, v * 2 AS v FROM 'd' WHERE k = 2").write_parquet(
        "d", partition_by="k", overwrite_partitions=True
    )
    assert by_pyarrow() == [(1, 10), (1, 11), (2, 40), (2, 42)]


@pytest.mark.parametrize("mode", MODES)
def test_no_kill_loses_an_acknowledged_row(context, mode):
    """Two shells write ever higher values to their own three partitions, and print each one."""
    rng = random.Random(0)
    for round_number in range(15):
        folder, shells = f"d{round_number}", []
        for own in range(2):
            rows = f"SELECT {3 * own} + i AS k, {{}} AS v FROM range(3) t(i)"
            lines = [f"{copy(rows.format(v), mode, folder)}; SELECT 'v{v}.';" for v in range(200)]
            command = [os.environ["BOWSTRING_SHELL"], "--format", "csv", "-c", "\n".join(lines)]
            with Path(f"{own}.out").open("w") as out:
                shells.append(subprocess.Popen(command, stdout=out))
        for own, shell in enumerate(shells):
            while shell.poll() is None and "v0." not in Path(f"{own}.out").read_text():
                time.sleep(0.002)
        for shell in shells:
            time.sleep(rng.random() / 100)
            shell.kill()
            assert shell.wait() <= 0
        found = Counter(by_pyarrow(folder))
        assert set(found.values()) == {1}
        for k in range(6):
            last = max(map(int, re.findall(r"v(\d+)\.", Path(f"{k // 3}.out").read_text())))
            values = {v for key, v in found if key == k}
            if mode == "APPEND":
                assert values - {last + 1} == set(range(last + 1))
            else:
                assert values in ({last}, {last + 1}, {last, last + 1})
        context.sql(copy("(0, -1)", "OVERWRITE_PARTITIONS", folder))
        assert [row for row in by_pyarrow(folder) if row[0] == 0] == [(0, -1)]


def test_writers_at_once_lose_nothing():
    def write(writer):
        context = bowstring.SessionContext(threads=1)
        for i in range(8):
            context.sql(copy(f"(0, {writer * 8 + i}), (1, 0)", "APPEND"))
            context.sql(copy(f"(2, {writer}), (3, {writer})", "OVERWRITE_PARTITIONS"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    found = by_pyarrow()
    last = found[-1][1]
    expected = [(0, i) for i in range(32)] + [(1, 0)] * 32 + [(2, last), (3, last)]
    assert sorted(found) == expected


@pytest.mark.parametrize("mode", MODES)
def test_a_failure_changes_nothing(context, refused, mode):
    context.sql(copy("(0, 1::BIGINT), (1, 2)"))
    # An empty file is no data, but it is in the way of the last partition.
    save("d/k=2.5", "")
    before = everything()
    for folder in ["d", "new/d"]:
        with pytest.raises(bowstring.Error, match="boom"):
            context.sql(copy(FAILING, mode, to=folder))
    assert everything() == before
    Path("d/k=2.5").unlink()
    context.sql(copy("('a', 1), ('b', 2)", to="e"))
    save("e/k=z.md", "in the way")
    before = everything()
    with refused("io_error"):
        context.sql(copy("('a', 3), ('c', 4), ('z.md', 5)", mode, to="e"))
    assert everything() == before


def test_the_wait_for_another_writer_can_be_cut_short(context, refused):
    context.sql(copy("(1, 10)"))
    held = os.open("d", os.O_RDONLY)
    fcntl.flock(held, fcntl.LOCK_EX)
    context.sql("SET timeout = '100ms'")
    with refused("timeout"):
        context.sql(copy("(1, 11)", "APPEND"))
    os.close(held)
    assert by_pyarrow() == [(1, 10)]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("path", "content", "code"),
    [
        ("d/j=1/a.parquet", {"v": [1]}, "already_exists"),
        ("d/k=1/j=1/a.parquet", {"v": [1]}, "already_exists"),
        ("d/k=1/old/a.parquet", {"v": [1]}, "already_exists"),
        ("d/data_00000.parquet", {"k": [1], "v": [1]}, "already_exists"),
        ("d/k=1/a.csv", {"text": "v\n1\n"}, "already_exists"),
        ("d/k=1/a.parquet.bak", {"v": [1]}, "already_exists"),
        ("d/k=1/budget.xlsx", {"text": "mine"}, "already_exists"),
        ("d/k=1/notes", {"text": "mine"}, "already_exists"),
        ("d/k=1/_delta_log/0.json", {"text": "{}"}, "already_exists"),
        ("d/k=1/a.parquet", {"w": [1]}, "type_mismatch"),
        ("d/k=1/a.parquet", {"v": [1], "w": [1]}, "type_mismatch"),
        ("d/k=1/a.parquet", {"v": ["x"]}, "type_mismatch"),
        ("d/k=1/a.parquet", {"v": pa.array([1], pa.int8())}, "type_mismatch"),
        ("d/k=1/a.parquet", {"text": "damaged"}, "invalid_file"),
        ("d/metadata/v1.metadata.json", {"text": "{}"}, "not_supported"),
        ("metadata/v1.metadata.json", {"text": "{}"}, "not_supported"),
        ("d", {"text": "a file"}, "io_error"),
    ],
)
def test_a_folder_of_something_else_is_refused(context, refused, mode, path, content, code):
    save(path, **content)
    before = everything()
    with refused(code):
        context.sql(copy("(1, 1000)", mode))
    assert everything() == before


@pytest.mark.parametrize("mode", [*MODES, "OVERWRITE"])
def test_a_delta_table_is_left_alone(context, refused, mode):
    deltalake.write_deltalake(
        "t", pa.table({"j": [1], "k": [1], "v": [1]}), partition_by=["j", "k"]
    )
    Path("link").symlink_to("t/j=1")
    before = everything()
    for folder in ["t", "t/j=1", "t/j=2/", "link"]:
        with refused("not_supported", "Delta"):
            context.sql(copy("(1, 2)", mode, to=folder))
    assert everything() == before


def test_other_mismatches(context, refused):
    context.sql(copy("(1, 2, 3)", columns="k, j, v", keys="k, j"))
    with refused("already_exists"):
        context.sql(copy("(1, 2, 3)", "APPEND", columns="k, j, v", keys="j, k"))
    with refused("type_mismatch"):
        context.sql(copy("('x', 2, 3)", "APPEND", columns="k, j, v", keys="k, j"))
    context.sql(copy("(1, 2, 3)", "FORMAT csv", to="c", columns="k, a, b"))
    for options, columns in [("DELIM ';', ", "a, b"), ("HEADER false, ", "a, b"), ("", "a, c")]:
        with refused("type_mismatch"):
            context.sql(copy("(1, 2, 3)", f"{options}FORMAT csv, APPEND", "c", f"k, {columns}"))
    for options in ["APPEND", "OVERWRITE_PARTITIONS", "PARTITION_BY (k), APPEND, OVERWRITE"]:
        statement = f"COPY (SELECT 1 AS k, 2 AS v) TO 'a.csv' ({options})"
        with refused("invalid_argument"):
            context.sql(statement)
        assert [finding.code for finding in context.check(statement)] == ["invalid_argument"]


def test_new_rows_take_the_order_spelling_and_types_of_the_old(context, refused):
    save("d/K=1/a.parquet", v=[2**40], x=[0.5])
    context.sql(copy("(7, 0, 8)", "APPEND", columns="X, k, V"))
    (added,) = Path("d/K=0").iterdir()
    assert pq.read_schema(added).equals(pq.read_schema("d/K=1/a.parquet"))
    assert duckdb.sql("FROM 'd/*/*.parquet' ORDER BY k").fetchall() == [(8, 7, 0), (2**40, 0.5, 1)]
    with refused("out_of_range"):
        context.sql(copy(f"({2**53 + 1}, 0, 8)", "APPEND", columns="x, k, v"))


@pytest.mark.parametrize("form", ["parquet", "arrow"])
def test_the_same_query_can_always_be_appended(context, rows, form):
    values = [
        "1::HUGEINT",
        "1::UTINYINT",
        "1.5",
        "1.5::FLOAT",
        "'a'::BLOB",
        "uuid()",
        "now()",
        "current_date",
        "NULL",
        "[1]",
        "[1,2]::INT[2]",
        "{'a':[NULL]}",
        "MAP{'a':1}",
        "row(1,2)",
        "'1'::JSON",
        "'a'::ENUM('a','b')",
        "to_days(1)",
        "'2024-01-01'::TIMESTAMP_S",
        "'2024-01-01'::TIMESTAMP_NS",
        "'10:00'::TIME",
        "'1:00'::DURATION",
    ]
    columns = ", ".join(f"{value} AS c{i}" for i, value in enumerate(values))
    for _ in range(3):
        query = f"SELECT {columns}, TIMESTAMPTZ '2024-01-01 10:00+02' AS k, 'a'::ENUM('a') AS j"
        context.sql(copy(query, f"FORMAT {form}, APPEND", keys="k, j"))
    assert (len(rows("SELECT c1, k, j FROM 'd'")), len(os.listdir("d"))) == (3, 1)


@pytest.mark.parametrize(
    ("value", "same", "others"),
    [
        ("1", ["01", "1.0"], ["1.2", "10", "one"]),
        ("1.50", ["1.5"], ["1.501"]),
        ("1e0", ["1"], ["1.5"]),
        ("true", ["True", "TRUE"], ["false"]),
        ("'a b/é'", ["a b%2fé", "a%20b%2F%C3%A9"], ["a+b%2Fé", "A b%2Fé"]),
        ("'1'", ["%31"], ["01"]),
        ("NULL::INT", ["NULL", "__HIVE_DEFAULT_PARTITION__"], ["0"]),
        ("DATE '2024-01-31'", ["2024-01-31 00%3A00%3A00"], ["2024-01-31 10%3A00%3A00"]),
        (
            "TIMESTAMP '2024-01-31 10:00'",
            ["2024-01-31%2010%3A00%3A00.000000000", "2024-01-31T10:00:00"],
            ["2024-01-31 10:00:00.000000001", "2024-01-31 10:00:00+02"],
        ),
        ("TIMESTAMPTZ '2024-01-31 10:00+00'", ["2024-01-31 12:00:00+02"], ["2024-01-31 12:00:00Z"]),
    ],
)
def test_a_partition_is_found_however_it_is_spelt(context, value, same, others):
    for spelling in same + others:
        save(f"d/k={spelling}/a.parquet", v=[1])
    context.sql(copy(f"({value}, 2)", "APPEND"))
    assert len(os.listdir("d")) == len(same + others)
    context.sql(copy(f"({value}, 3)", "OVERWRITE_PARTITIONS"))
    found = {
        path.parent.name[2:]: pq.ParquetFile(path).read()["v"].to_pylist()
        for path in Path("d").glob("*/*")
    }
    assert found == {min(same): [3]} | {other: [1] for other in others}
    assert len(list(Path("d").glob("*/*"))) == len(os.listdir("d")) == len(found)


@pytest.mark.parametrize("writer", ["pyarrow", "duckdb", "polars"])
def test_folders_of_other_writers(context, rows, writer):
    moments = [dt.datetime(2024, 1, 31, 10), dt.datetime(2024, 1, 31, 11)]
    old = pa.table({"k": ["a b:é", "a b:é", None], "j": [*moments, moments[0]], "v": [1, 2, 3]})
    if writer == "pyarrow":
        pq.write_to_dataset(old, "d", ["k", "j"])
    elif writer == "duckdb":
        duckdb.from_arrow(old).write_parquet("d", partition_by=["k", "j"])
    else:
        pl.DataFrame(old).write_parquet("d", partition_by=["k", "j"])
    context.register("new", old.set_column(2, "v", pa.array([4, 5, 6])).take([0, 2]))
    context.sql(copy("FROM new", "OVERWRITE_PARTITIONS", keys="k, j"))
    assert rows("SELECT k, v FROM 'd' ORDER BY v") == [("a b:é", 2), ("a b:é", 4), (None, 6)]


def test_only_the_data_of_the_partition_is_removed(context):
    kept = ["k=1/README.md", "k=1/_SUCCESS", "k=1/.hidden/a.parquet", "k=1/_tmp/b", "k=2/.a.crc"]
    for name in [*kept, "k=1/.a.parquet.crc"]:
        save(f"d/{name}", "words")
    for name in ["d/k=1/a.parquet", "d/k=1/000000_0", "elsewhere.parquet"]:
        save(name, v=[1])
    Path("d/k=1/link.parquet").symlink_to("../../elsewhere.parquet")
    context.sql(copy("(1, 2)", "OVERWRITE_PARTITIONS"))
    left = {str(p) for p in Path().rglob("*") if p.is_file() and not p.name.startswith("data_")}
    assert left == {"elsewhere.parquet", *(f"d/{name}" for name in kept)}
    assert by_pyarrow(exclude_invalid_files=True) == [(1, 2)]


@pytest.mark.parametrize("mode", MODES)
def test_confinement_check_mode_and_memory(here, refused, mode):
    save("out/a.parquet", v=[1])
    Path("in/linked").mkdir(parents=True)
    Path("in/linked/k=1").symlink_to("../../out")
    context = bowstring.SessionContext(allowed_directories=here / "in", memory_limit="16MB")
    before = everything()
    for folder in ["d", "in/linked"]:
        with refused("access_denied"):
            context.sql(copy("(1, 2)", mode, to=folder))
    assert not context.check(copy("(1, 2)", mode, to="in/d") + "; SELECT k, v FROM 'in/d'")
    assert everything() == before
    context.sql(copy("SELECT i % 2 AS k, i AS v FROM range(600000) t(i)", mode, to="in/d"))
    assert len(os.listdir("in/d/k=0")) > 1
    values = ds.dataset("in/d/k=0").to_table()["v"]
    assert values.to_pylist() == list(range(0, 600_000, 2))


def test_each_mode_in_s3(bucket, tuples, refused):
    Path("scratch").mkdir()
    context = bowstring.SessionContext(**bucket.settings, temp_directory="scratch")
    url = f"{bucket.url}/a/d"

    def check(mode, values, expected):
        context.sql(copy(values, mode, to=url))
        assert tuples(context.sql(f"SELECT k, v FROM '{url}'")) == expected
        assert by_pyarrow(f"{bucket.name}/a/d", filesystem=bucket.files) == expected

    bucket.put("a/d2/k=x/other.parquet", b"of a neighbour")
    check("", "SELECT 'x' AS k, 1 AS v WHERE false", [])
    check("APPEND", "('x', 1), ('y é/', 2)", [("x", 1), ("y é/", 2)])
    check(
        "APPEND",
        f"SELECT k, v + 2 AS v FROM '{url}' WHERE v = 1",
        [("x", 1), ("x", 3), ("y é/", 2)],
    )
    check("OVERWRITE_PARTITIONS", "('y é/', 4)", [("x", 1), ("x", 3), ("y é/", 4)])
    url += "/"
    check("OVERWRITE", f"SELECT 'z' AS k, max(v) AS v FROM '{url}'", [("z", 4)])
    bucket.put("a/d/README.md", b"mine")
    bucket.put("t/_delta_log/00000000000000000000.json", b"{}")
    before = bucket.keys()
    for statement, code in [
        (copy("('x', 1)", to=url), "already_exists"),
        (copy("('x', 1)", "OVERWRITE", to=url), "already_exists"),
        (copy("('x', 'text')", "APPEND", to=url), "type_mismatch"),
        (copy("('x', 1)", "APPEND", to=f"{bucket.url}/t/inner"), "not_supported"),
    ]:
        with refused(code):
            context.sql(statement)
    with pytest.raises(bowstring.Error, match="boom"):
        context.sql(copy(FAILING, to=f"{bucket.url}/new"))
    assert (bucket.keys(), len(before), os.listdir("scratch")) == (before, 4, [])


def test_failed_requests_to_s3(bucket, proxy, refused):
    context = bowstring.SessionContext(**bucket.settings | {"s3_endpoint": proxy.url})
    url = f"{bucket.url}/d"
    context.sql(copy("(1, 1), (2, 2)", to=url))
    before, forward = bucket.keys(), proxy.answer

    def refuse(method, path):
        proxy.answer = lambda request: (
            Response(403) if request.method == method and path in request.path else forward(request)
        )

    refuse("PUT", "k=2")
    for mode in [*MODES, "OVERWRITE"]:
        with pytest.raises(bowstring.Error, match="k=2"):
            context.sql(copy("(1, 3), (2, 4), (3, 5)", mode, to=url))
        assert bucket.keys() == before
    refuse("DELETE", "k=1")
    with refused("io_error", "has all the new rows"):
        context.sql(copy("(1, 3)", "OVERWRITE_PARTITIONS", to=url))
    assert by_pyarrow(f"{bucket.name}/d", filesystem=bucket.files) == [(1, 1), (1, 3), (2, 2)]
    proxy.answer = forward
    context.sql(copy("(1, 3)", "OVERWRITE_PARTITIONS", to=url))
    assert by_pyarrow(f"{bucket.name}/d", filesystem=bucket.files) == [(1, 3), (2, 2)]


def test_uploads_of_many_partitions_fit_the_memory_limit(bucket, proxy, tuples):
    settings = bucket.settings | {"s3_endpoint": proxy.url}
    context = bowstring.SessionContext(**settings, memory_limit="48MB")

    def slowly(request):
        time.sleep(0.1 if request.method != "GET" and "uploadId" not in request.query else 0)
        return proxy.usual(request)

    proxy.answer = slowly
    # As text, each file is several times the size of the rows that were buffered for it.
    rows = "SELECT i // 500000 AS k, hash(i) AS v FROM range(4500000) t(i)"
    context.sql(copy(rows, "APPEND, FORMAT jsonl", f"{bucket.url}/d"))
    assert tuples(context.sql(f"SELECT count(*) FROM '{bucket.url}/d'")) == [(4_500_000,)]
