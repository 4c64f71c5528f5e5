"""Paths, folders, globs, partitions and Arrow IPC."""

import gzip
import os
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bowstring

pytestmark = pytest.mark.usefixtures("here")


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        pq.write_table(pa.table(content), path)
    else:
        Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_a_file_is_qualified_by_its_stem(rows):
    put("x/orders.csv.gz", gzip.compress(b"id,name\n1,a\n"))
    put("people [2].JSONL", '{"id": 1, "name": "b"}')
    joined = "FROM 'x/orders.csv.gz' JOIN 'people [2].JSONL' USING (id)"
    assert rows(f'SELECT orders.name, "people [2]".name AS other {joined}') == [("a", "b")]
    assert rows("SELECT x.id FROM 'x/*.gz'") == rows("SELECT x.id FROM 'x/'") == [(1,)]


def test_columns_are_unified_by_name(context):
    put("d/1.parquet", {"a": pa.array([1], pa.int32()), "b": ["x"]})
    put("d/sub/2.parquet", {"c": [True], "A": [2**40]})
    put("d/_SUCCESS", "")
    put("d/README.md", "notes")
    expected = {"a": [1, 2**40], "b": ["x", None], "c": [None, True]}
    for source in ["d", "d/**/*.parquet", ["d/1.parquet", "d/s?b/[0-9].parquet"]]:
        assert context.read_parquet(source).to_arrow().to_pydict() == expected


def test_text_files_share_a_type_that_loses_nothing(rows):
    put("d/1.csv", "zip,n\n1.50,\n")
    put("d/2.csv", "n;zip\n7;007\n")
    put("d/3.csv", "")
    assert rows("FROM read_csv('d/*.csv', filename = true)") == [
        ("1.50", None, "d/1.csv"),
        ("007", 7, "d/2.csv"),
    ]


def test_each_kind_of_csv_keeps_its_decimal_mark(rows):
    put("d/a.csv", "id,v\n1,1.250\n")
    put("d/b.csv", "id;v\n2;1,5\n")
    put("d/part-3", "id,v\n3,7\n")
    put("d/README.txt", "notes")
    assert rows("FROM 'd'") == [(1, 1.25), (2, 1.5), (3, 7)]


def test_types_that_clash_are_an_error_until_one_is_declared(rows, failure):
    put("d/1.parquet", {"a": [1]})
    put("d/2.parquet", {"a": ["x"]})
    code, text = failure("FROM 'd'")
    assert (code, "d/2.parquet" in text) == ("type_mismatch", True)
    assert rows("FROM read_parquet('d', types = {'a': 'VARCHAR'})") == [("1",), ("x",)]


def test_partitions_are_columns_and_prune(context, rows):
    put("d/day=2024-01-01/code=007/p.csv", "v\n1\n")
    put("d/day=2024-01-02/code=a%2Fb/p.csv", "v\n2\n")
    put("d/day=__HIVE_DEFAULT_PARTITION__/code=8/p.csv", 'v\n3\n"broken\n')
    assert rows("FROM 'd' WHERE day < '2024-02-01'") == [
        (1, date(2024, 1, 1), "007"),
        (2, date(2024, 1, 2), "a/b"),
    ]
    assert "skipped 2 of 3 files" in context.sql("FROM 'd' WHERE code = '007'").explain(
        analyze=True
    )
    assert context.read_csv("d", hive_partitioning=False).columns == ["v"]


def test_many_files_keep_their_order_and_few_descriptors():
    for i in range(300):
        put(f"d/{i:03}.parquet", {"n": [2 * i, 2 * i + 1]})
    before = len(os.listdir("/dev/fd"))
    frame = bowstring.SessionContext(threads=4, batch_size=1).read_file("d")
    assert len(os.listdir("/dev/fd")) <= before
    assert frame.to_arrow()["n"].to_pylist() == list(range(600))


@pytest.mark.parametrize("name", ["t.arrow", "t.arrows", "t.feather", "t", "t.arrow.gz"])
def test_arrow_files_and_streams(context, name):
    table = pa.table({"a": range(10_000), "b": [[1]] * 10_000, "c": ["x", "y"] * 5000})
    encoded = table.set_column(2, "c", table["c"].dictionary_encode())
    new = pa.ipc.new_stream if name.endswith("s") else pa.ipc.new_file
    with new(name, encoded.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_table(encoded, 999)
    if name.endswith("gz"):
        put(name, gzip.compress(Path(name).read_bytes()))
    context.register("t", name)
    assert context.table("t").to_arrow() == table
    assert context.sql("SELECT c, a FROM t WHERE a = 9999").to_arrow() == table.select([2, 0])[-1:]
    assert context.sql("SELECT count(*) FROM t").to_arrow()[0][0].as_py() == 10_000


def test_an_external_table_follows_its_files(context, rows):
    put("d/k=1/a.txt", "1|x\n")
    context.sql(
        """CREATE EXTERNAL TABLE t (n SMALLINT, s VARCHAR, k VARCHAR) STORED AS CSV LOCATION 'd'
        OPTIONS ('format.delimiter' '|', header false)"""
    )
    put("d/k=2/a.txt", "2|y\n")
    os.chdir("/")
    assert rows("FROM t") == [(1, "x", "1"), (2, "y", "2")]


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("'missing.csv'", "file_not_found"),
        ("'d/*.parquet'", "file_not_found"),
        ("'d'", "ambiguous_file"),
        ("'ftp://127.0.0.1/a.csv'", "not_supported"),
        ("'book.xlsx'", "invalid_file"),
        ("read_parquet('d/a.csv')", "invalid_file"),
        ("read_arrow('d/a.csv')", "invalid_file"),
        ("read_parquet('d/a.csv', delim = ';')", "invalid_argument"),
        ("read_csv(1)", "type_mismatch"),
        ("''", "invalid_argument"),
    ],
)
def test_refusals(failure, source, code):
    put("d/a.csv", "a\n1\n")
    put("d/b.json", '{"a": 1}')
    put("book.xlsx", b"PK\x03\x04")
    assert failure(f"FROM {source}")[0] == code
