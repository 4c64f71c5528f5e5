"""Our Parquet scan against Arrow's reader, over the ways that a file can be written."""

import datetime as dt
import math
from decimal import Decimal
from random import Random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bowstring

COLUMNS = {
    "i8": (pa.int8(), lambda n: n % 256 - 128),
    "u32": (pa.uint32(), lambda n: n * 4_000_000),
    "i64": (pa.int64(), lambda n: (n - 500) * 10**15),
    "u64": (pa.uint64(), lambda n: n * 18 * 10**15),
    "f32": (pa.float32(), lambda n: n / 4),
    "f64": (pa.float64(), lambda n: n / 3 if n % 50 else math.nan),
    "d9": (pa.decimal128(9, 2), lambda n: Decimal(n - 500) / 4),
    "d30": (pa.decimal128(30, 0), lambda n: Decimal(n - 500) * 10**20),
    "day": (pa.date32(), lambda n: dt.date(1969, 1, 1) + dt.timedelta(n)),
    "moment": (pa.timestamp("ms"), lambda n: dt.datetime(1969, 12, 31) + dt.timedelta(hours=n)),
    "text": (pa.string(), lambda n: "é" * (n % 20) + str(n)),
    "flag": (pa.bool_(), lambda n: n % 3 == 0),
    "list": (pa.list_(pa.int32()), lambda n: [n] * (n % 3)),
}
RARE_ENCODINGS = {
    "i64": "DELTA_BINARY_PACKED",
    "text": "DELTA_BYTE_ARRAY",
    "f64": "BYTE_STREAM_SPLIT",
}


def random_file(random, path):
    rows = random.choice([1, 100, 3000])
    columns = {}
    for name, (type, make) in COLUMNS.items():
        numbers = [random.randrange(random.choice([3, 1000])) for _ in range(rows)]
        if random.random() < 0.5:
            numbers.sort()
        nulls = random.choice([0, 0, 0.05, 0.9, 1])
        columns[name] = pa.array(
            [make(n) if random.random() >= nulls else None for n in numbers], type
        )
    rare = random.random() < 0.2
    pq.write_table(
        pa.table(columns),
        path,
        row_group_size=random.choice([70, 1000, 10_000]),
        data_page_size=random.choice([64, 1000, 1 << 20]),
        write_batch_size=random.choice([7, 1024]),
        data_page_version=random.choice(["1.0", "2.0"]),
        compression=random.choice(["none", "snappy", "zstd", "gzip", "lz4"]),
        use_dictionary=not rare and random.random() < 0.7,
        dictionary_pagesize_limit=random.choice([100, 1 << 20]),
        column_encoding=RARE_ENCODINGS if rare else None,
        store_decimal_as_integer=random.random() < 0.5,
        write_page_index=random.random() < 0.5,
    )
    return columns


@pytest.mark.parametrize("seed", range(40))
def test_the_scan_equals_arrows_reader(seed, tmp_path):
    random = Random(seed)
    columns = random_file(random, tmp_path / "t.parquet")
    ours = bowstring.SessionContext(batch_size=random.choice([5, 64, 2048]), threads=3)
    ours.register("t", tmp_path / "t.parquet")
    oracle = bowstring.SessionContext()
    oracle.register("t", pq.read_table(tmp_path / "t.parquet"))

    queries = [("FROM t", None)]
    for name, values in columns.items():
        operator = random.choice(["=", "<", ">=", ">"])
        queries.append((f"FROM t WHERE {name} {operator} $1", [random.choice(values)]))
        queries.append((f"FROM t ORDER BY {name} {random.choice(['ASC', 'DESC'])} LIMIT 3", None))
    for sql, parameters in queries:
        # As text, so that NaN equals itself.
        sql = f"SELECT [{', '.join(f'{name}::VARCHAR' for name in columns)}] FROM ({sql})"
        assert ours.sql(sql, parameters).to_arrow() == oracle.sql(sql, parameters).to_arrow(), sql


def test_statistics_and_bloom_filters_skip_row_groups(tmp_path):
    path = tmp_path / "t.parquet"
    rows = duckdb.sql("SELECT i, i % 10 * 2 AS even, printf('n%04d', i) AS s FROM range(8192) t(i)")
    rows.write_parquet(str(path), row_group_size=2048)
    context = bowstring.SessionContext()
    for condition, skipped, count in [
        ("i = 5000", 3, 1),
        ("even = 3", 4, 0),
        ("even = 4", 0, 819),
        ("i < 9 OR i = 2050", 2, 10),
        ("i < 9 OR even = 3", 0, 9),
        ("s LIKE 'n3_0%'", 3, 100),
    ]:
        frame = context.sql(f"FROM '{path}' WHERE {condition}")
        assert f"skipped {skipped} of 4 row groups" in frame.explain(analyze=True)
        assert frame.to_arrow().num_rows == count


def test_bounds_from_before_column_orders_drop_no_decimal(tmp_path):
    path = tmp_path / "t.parquet"
    table = pa.table({"d": pa.array([100, 200, 300]).cast(pa.decimal128(19, 0))})
    pq.write_table(table, path, store_schema=False, use_dictionary=False)
    whole = path.read_bytes()
    start = len(whole) - 8 - int.from_bytes(whole[-8:-4], "little")
    # As an old writer left it: no order is stated, and with signed bytes 200 is below 100.
    footer = whole[start:-8].removesuffix(b"\x19\x1c\x1c\0\0\0") + b"\0"
    footer = footer.replace((100).to_bytes(9), (200).to_bytes(9))
    path.write_bytes(whole[:start] + footer + len(footer).to_bytes(4, "little") + b"PAR1")
    assert pq.read_metadata(path).row_group(0).column(0).statistics.min == 200
    assert bowstring.SessionContext().sql(f"FROM '{path}' WHERE d = 100").to_arrow().num_rows == 1


def test_the_page_index_skips_pages_but_never_a_nan(tmp_path):
    path = tmp_path / "t.parquet"
    table = pa.table({"i": range(1000), "x": [math.nan if i == 5 else i for i in range(1000)]})
    pq.write_table(table, path, max_rows_per_page=100, write_page_index=True)
    context = bowstring.SessionContext()
    frame = context.sql(f"SELECT i FROM '{path}' WHERE i IN (150, 720)")
    assert "800 rows by the page index" in frame.explain(analyze=True)
    assert frame.to_arrow()["i"].to_pylist() == [150, 720]
    frame = context.sql(f"SELECT i FROM '{path}' WHERE x > 998")
    assert frame.to_arrow()["i"].to_pylist() == [5, 999]


@pytest.mark.parametrize("codec", ["none", "snappy"])
def test_a_damaged_file_gives_a_coded_error_or_rows(codec, tmp_path):
    random = Random(3)
    path = tmp_path / "t.parquet"
    table = pa.table({"n": [None, *range(99)] * 5, "s": [f"text number {i}" for i in range(500)]})
    pq.write_table(table, path, compression=codec, use_dictionary=["n"])
    whole = path.read_bytes()
    codes = set()
    for _ in range(300):
        damaged = bytearray(whole)
        for _ in range(4):
            damaged[random.randrange(len(damaged))] = random.randrange(256)
        path.write_bytes(damaged)
        try:
            bowstring.SessionContext().sql(
                f"SELECT count(*) FROM (SELECT DISTINCT * FROM '{path}')"
            ).to_arrow()
        except bowstring.Error as error:
            codes.add(error.code)
    assert codes == {"invalid_file"}
