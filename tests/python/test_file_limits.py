"""Files that are beyond the limits, and files whose headers lie."""

import gzip
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

DEEPEST, WIDEST = 64, 100_000


def write_ipc(table, path, **options):
    with pa.ipc.new_stream(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as out:
        out.write(table)


def nested(depth, wrap):
    value = 7
    for _ in range(depth):
        value = wrap(value)
    return value


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def write_footer(path, footer):
    path.write_bytes(b"PAR1" + footer + struct.pack("<I", len(footer)) + b"PAR1")


def schema_of(groups, leaves=1, element_type=0x0C):
    """Thrift's list of SchemaElement: groups within one another, and the last one's integers."""

    def group(children):
        return b"\x35\x00\x18\x01g\x15" + varint(2 * children) + b"\x00"

    elements = group(1) * (groups - 1) + group(leaves) + b"\x15\x02\x25\x00\x18\x01v\x00" * leaves
    return bytes([0xF0 | element_type]) + varint(groups + leaves) + elements


def footer_of(schema):
    return b"\x15\x02\x19" + schema + b"\x16\x00\x19\x0c\x00"


@pytest.mark.parametrize("wrap", [lambda v: [v], lambda v: {"f": v}], ids=["list", "struct"])
def test_values_nest_up_to_the_limit(here, rows, failure, wrap):
    for name, depth in (("fits", DEEPEST), ("over", DEEPEST + 1)):
        value = nested(depth, wrap)
        (here / f"{name}.json").write_text(str({"v": value}).replace("'", '"'))
        pq.write_table(pa.table({"v": [value]}), f"{name}.parquet", store_schema=False)
        with pa.ipc.new_stream(f"{name}.arrows", pa.table({"v": [value]}).schema):
            pass
    for extension, count in (("json", 1), ("parquet", 1), ("arrows", 0)):
        assert rows(f"SELECT count(v) FROM 'fits.{extension}'") == [(count,)]
        code, text = failure(f"FROM 'over.{extension}'")
        assert code == "limit_exceeded"
        assert f"'over.{extension}'" in text


def test_json_of_any_depth_leaves_the_stack_alone(here, rows, failure):
    deep = '{"v": ' + "[" * 500_000 + "]" * 500_000 + "}\n"
    (here / "first.jsonl").write_text(deep)
    (here / "late.jsonl").write_text('{"v": [1]}\n' * 100_000 + deep)
    for name in ("first", "late"):
        assert failure(f"FROM '{name}.jsonl'")[0] == "limit_exceeded"
    assert rows("SELECT count(v) FROM read_json('late.jsonl', ignore_errors = true)") == [
        (100_000,)
    ]


def test_a_parquet_schema_of_any_depth_leaves_the_stack_alone(here, rows, failure):
    write_footer(here / "a.parquet", footer_of(schema_of(3)))
    assert rows("FROM 'a.parquet'") == []
    write_footer(here / "a.parquet", footer_of(schema_of(500_000)))
    assert failure("FROM 'a.parquet'")[0] == "limit_exceeded"
    # A second schema takes the place of the first.
    second = b"\x09\x04" + schema_of(500_000) + b"\x00"
    write_footer(here / "a.parquet", footer_of(schema_of(3))[:-1] + second)
    assert failure("FROM 'a.parquet'")[0] == "limit_exceeded"
    write_footer(here / "a.parquet", footer_of(schema_of(500_000, element_type=0x03)))
    assert failure("FROM 'a.parquet'")[0] == "invalid_file"


def test_files_have_columns_up_to_the_limit(here, rows, failure):
    def write_csv(name, columns):
        (here / name).write_text(",".join(columns) + "\n" + ",".join("1" * len(columns)) + "\n")

    names = [f"c{i}" for i in range(WIDEST + 1)]
    write_csv("fits.csv", ["a"] + ["same"] * (WIDEST - 1))
    assert rows("SELECT a FROM 'fits.csv'") == [(1,)]
    write_csv("over.csv", names)
    write_csv("more.csv", ["b", "c"])
    (here / "over.json").write_text("".join(f'{{"{name}": 1}}\n' for name in names))
    write_footer(here / "over.parquet", footer_of(schema_of(1, WIDEST + 1)))
    with pa.ipc.new_stream("over.arrows", pa.schema((name, pa.int8()) for name in names)):
        pass
    for source in (
        "'over.csv'",
        "read_csv(['fits.csv', 'more.csv'])",
        "read_json('over.json', sample_size = -1)",
        "'over.parquet'",
        "'over.arrows'",
    ):
        assert failure(f"SELECT count(*) FROM {source}")[0] == "limit_exceeded", source


@pytest.mark.parametrize(("name", "start"), [("a.csv.gz", b"a,b\n" * 9), ("a.json.gz", b'{"a": "')])
def test_a_record_without_end_is_refused(here, failure, name, start):
    (here / name).write_bytes(gzip.compress(start) + gzip.compress(b"x" * 2**20) * 4096)
    code, text = failure(f"SELECT count(*) FROM '{name}'")
    assert code == "limit_exceeded"
    assert "256 MiB" in text


def test_keys_that_records_lack_count_against_the_memory_limit(here, context, failure):
    keys = ", ".join(f'"k{i}": 1' for i in range(900))
    (here / "a.jsonl").write_text(f'{{"v": [{{{keys}}}' + ",{}" * 500_000 + "]}\n")
    context.set("memory_limit", "64MB")
    assert failure("SELECT count(v) FROM 'a.jsonl'")[0] == "out_of_memory"


def test_an_arrow_buffer_that_claims_too_much_is_not_allocated(here, failure):
    write_ipc(pa.table({"n": [5] * 1234}), "a.arrows", compression="zstd")
    before, _, after = (here / "a.arrows").read_bytes().rpartition(struct.pack("<q", 8 * 1234))
    (here / "a.arrows").write_bytes(before + struct.pack("<q", 2**42) + after)
    code, text = failure("FROM 'a.arrows'")
    assert code == "out_of_memory"
    assert f"claims {2**42}" in text


def test_parquet_counts_that_claim_too_much_are_not_allocated(here, context, failure):
    context.set("memory_limit", "256MB")
    context.set("threads", 4)
    table = pa.table({"n": pa.nulls(1234, pa.int64())})
    pq.write_table(table, "a.parquet", compression="none", use_dictionary=False)
    whole = (here / "a.parquet").read_bytes()
    split = len(whole) - 8 - struct.unpack("<I", whole[-8:-4])[0]
    # The page's count of values is an i32, and the footer's counts are i64.
    count, many = varint(2 * 1234), varint(2 * (2**31 - 1))
    pages = whole[4:split].replace(b"\x15" + count, b"\x15" + many)
    for rows, code in ((count, "invalid_file"), (varint(2**62), "out_of_memory")):
        footer = whole[split:-8].replace(b"\x16" + count, b"\x16" + rows)
        footer = footer.replace(b"\x16" + rows, b"\x16" + count, 1)
        trailer = struct.pack("<I", len(footer)) + b"PAR1"
        (here / "a.parquet").write_bytes(b"PAR1" + pages + footer + trailer)
        assert failure("SELECT sum(n) FROM 'a.parquet'")[0] == code
