"""Iceberg tables as they lie on a disk: moved, without a catalog, confined and damaged."""

import gzip
import json
import random
import shutil
import zlib
from pathlib import Path

import pytest

import bowstring

ALL = [(n,) for n in range(6)]
FIRST = ALL[:3]
IDS = "SELECT id FROM 't' ORDER BY id"


@pytest.fixture
def copy(iceberg_tables, here):
    """Copies a table to the folder t. The original stays where the metadata says that it is."""
    return lambda name: Path(shutil.copytree(iceberg_tables / name, here / "t"))


@pytest.fixture
def table(copy):
    return copy("plain")


def metadata_files(table):
    return sorted(table.glob("metadata/*.metadata.json"))


def edit(table, change):
    path = metadata_files(table)[-1]
    metadata = json.loads(path.read_text())
    change(metadata)
    path.write_text(json.dumps(metadata))


def manifest_list(table):
    snapshot = json.loads(metadata_files(table)[-1].read_text())["snapshots"][-1]
    return table / "metadata" / Path(snapshot["manifest-list"]).name


def long(number):
    """In Avro's encoding."""
    bits, encoded = (number << 1) ^ (number >> 63), b""
    while bits > 127:
        bits, encoded = bits >> 7, encoded + bytes([bits & 127 | 128])
    return encoded + bytes([bits])


def sized(data):
    return long(len(data)) + data


def avro(schema, block, count=1, codec=b"null"):
    header = [b"avro.schema", json.dumps(schema).encode(), b"avro.codec", codec]
    start = b"Obj\1" + long(2) + b"".join(map(sized, header)) + long(0)
    return start + bytes(16) + long(count) + sized(block) + bytes(16)


def record(name, **fields):
    return {"type": "record", "name": name, "fields": [{"name": k, **v} for k, v in fields.items()]}


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard"])
def test_avro_codecs(copy, rows, codec):
    copy(f"codec_{codec}")
    assert rows(IDS) == ALL


def test_avro_with_named_types_and_sized_blocks(table, rows):
    schema = record(
        "ns.entry",
        hash={"type": {"type": "fixed", "name": "h", "size": 2}},
        more={"type": {"type": "map", "values": ["null", "ns.h"]}},
        same={"type": {"type": "array", "items": "h"}},
        kind={"type": {"type": "enum", "name": "e", "symbols": ["a", "b"]}},
        renamed={"type": "string", "field-id": 500},
        length={"type": ["long", "null"], "field-id": 501},
        spec={"type": {"type": "int"}, "field-id": 502},
    )
    more = long(-1) + sized(sized(b"key") + long(1) + b"xy") + long(0)
    start = b"ab" + more + long(1) + b"cd" + long(1) + b"ef" + long(0) + long(1)
    manifests = list(table.glob("metadata/*-m0.avro"))
    block = b"".join(start + sized(bytes(path)) + long(0) + long(1) + long(0) for path in manifests)
    manifest_list(table).write_bytes(avro(schema, block, len(manifests)))
    assert rows(IDS) == ALL


def test_a_copy_reads_only_its_own_files(table, rows, failure):
    assert rows(IDS) == ALL
    lost = next(table.glob("data/*=a/*.parquet"))
    lost.unlink()
    code, text = failure(IDS)
    assert code == "file_not_found"
    assert str(lost) in text
    assert rows("SELECT id FROM 't' WHERE part = 'b' ORDER BY id") == [(1,), (3,), (5,)]


def test_a_copy_keeps_its_deletes(copy, rows, iceberg_tables):
    copy("positions")
    assert rows(IDS) == rows(f"SELECT id FROM '{iceberg_tables}/positions.arrow' ORDER BY id")


@pytest.mark.parametrize(
    ("location", "prefix"),
    [
        ("s3://old/t/", "s3a://old/t"),
        ("file:/old/t", "file:///old/t"),
        ("/old/t", "file://localhost/old/t"),
        ("hdfs://old:8020/t", "hdfs://old:8020/t"),
        ("warehouse/t", "warehouse/t"),
    ],
)
def test_spellings_of_the_old_location(copy, rows, iceberg_tables, location, prefix):
    table = copy("codec_null")
    old = f"file://{iceberg_tables}/plain"
    # Padded to the same length, so that the Avro files stay valid.
    padding = "/" + "x" * (len(old) - len(prefix) - 1)
    for path in table.glob("metadata/*"):
        path.write_bytes(path.read_bytes().replace(old.encode(), (prefix + padding).encode()))
    edit(table, lambda metadata: metadata.update(location=location.rstrip("/") + padding + "/"))
    assert rows(IDS) == ALL


def test_a_metadata_file_away_from_its_table_reads_the_recorded_paths(table, here, rows):
    shutil.copy(metadata_files(table)[-1], here / "saved.json")
    shutil.rmtree(table)
    assert rows("SELECT id FROM read_iceberg('saved.json') ORDER BY id") == ALL


def test_confinement_holds_for_the_files_that_a_table_names(copy, here, iceberg_tables, refused):
    table = copy("imported")
    context = bowstring.SessionContext(allowed_directories=[str(here)])
    for sql in ("FROM 't'", f"FROM read_iceberg('{iceberg_tables}/plain')"):
        with refused("access_denied"):
            context.sql(sql).to_arrow()
    # Another session has read the manifests, which are links to the outside.
    for path in table.glob("metadata/*-m0.avro"):
        path.unlink()
        path.symlink_to(iceberg_tables / "imported" / "metadata" / path.name)
    assert bowstring.SessionContext().sql("FROM 't'").to_arrow().num_rows == 2
    with refused("access_denied"):
        context.sql("SELECT count(*) FROM 't'").to_arrow()
    with refused("access_denied"):
        bowstring.SessionContext(file_access=False).sql("FROM read_iceberg('t')")


def test_a_copy_within_the_allowed_folders(table, tuples):
    assert tuples(bowstring.SessionContext(allowed_directories=[str(table)]).sql(IDS)) == ALL


@pytest.mark.parametrize("hint", [None, "8", "10\r\n", "", "77"])
@pytest.mark.parametrize("suffix", [".metadata.json", ".gz.metadata.json", ".metadata.json.gz"])
def test_the_highest_version_that_was_committed_by_rename(table, rows, hint, suffix):
    for version, path in enumerate(metadata_files(table), 8):
        data = path.read_bytes()
        path.with_name(f"v{version}{suffix}").write_bytes(
            gzip.compress(data) if "gz" in suffix else data
        )
        path.unlink()
    (table / "metadata/12345678-0000-4000-8000-000000000000.metadata.json").write_text("{")
    if hint is not None:
        (table / "metadata/version-hint.text").write_text(hint)
    assert rows(IDS) == ALL


@pytest.mark.parametrize("name", ["v170552123172800000{}", "v0000{}-34e20dae-5c6f"])
def test_other_writers_names_of_metadata_files(table, rows, name):
    for version, path in enumerate(metadata_files(table)):
        path.rename(path.with_name(name.format(version) + ".metadata.json"))
    assert rows(IDS) == ALL


def test_rival_metadata_files(table, rows, failure):
    _, older, newest = metadata_files(table)
    # The loser of an earlier race does no harm.
    shutil.copy(older, older.with_name("00001-loser.metadata.json"))
    assert rows(IDS) == ALL
    shutil.copy(older, older.with_name("00002-rival.metadata.json"))
    code, text = failure(IDS)
    assert code == "ambiguous_file"
    assert newest.name in text
    assert "00002-rival" in text
    assert rows(f"SELECT id FROM read_iceberg('{newest}') ORDER BY id") == ALL
    hint = table / "metadata/version-hint.text"
    for name, expected in ((newest.name, ALL), ("00002-rival\n", FIRST)):
        hint.write_text(name)
        assert rows(IDS) == expected
    hint.write_text(older.name)
    assert "names the older one" in failure(IDS)[1]


def test_metadata_files_of_both_kinds(table, failure):
    shutil.copy(metadata_files(table)[1], table / "metadata/v9.metadata.json")
    assert failure(IDS)[0] == "ambiguous_file"


def test_a_view_sees_new_commits(context, table, rows, here):
    newest = metadata_files(table)[-1]
    newest.rename(here / "aside")
    context.sql(f"CREATE VIEW v AS {IDS}")
    assert rows("FROM v") == FIRST
    (here / "aside").rename(newest)
    assert rows("FROM v") == ALL


def test_the_oldest_form_of_metadata(copy, rows):
    table = copy("types_v1")

    def strip(metadata):
        for key in ("schemas", "current-schema-id", "partition-specs", "table-uuid", "refs"):
            del metadata[key]
        del metadata["schema"]["schema-id"]
        snapshot = metadata["snapshots"][-1]
        del snapshot["manifest-list"], snapshot["schema-id"], snapshot["summary"]
        snapshot["manifests"] = [str(path) for path in table.glob("metadata/*-m0.avro")]

    edit(table, strip)
    assert rows("SELECT count(*), sum(n) FROM 't'") == [(11, 55)]


def test_an_unknown_transform_rules_nothing_out(table, rows):
    edit(table, lambda it: it["partition-specs"][0]["fields"][0].update(transform="zorder"))
    assert rows("SELECT id FROM 't' WHERE part = 'a' ORDER BY id") == [(0,), (2,), (4,)]


def change_column(**changes):
    return lambda metadata: metadata["schemas"][0]["fields"][0].update(changes)


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        (lambda it: it.update({"format-version": 3}), "not_supported", "format version 3"),
        (change_column(type="variant"), "not_supported", "type variant"),
        (change_column(type="timestamp_ns"), "not_supported", "type timestamp_ns"),
        (change_column(**{"initial-default": 1}), "not_supported", "initial default"),
        (change_column(id=2), "invalid_file", "two fields"),
        (change_column(id=1.5), "invalid_file", '"id" is not an integer'),
        (change_column(id=9, required=True), "invalid_file", 'lacks "id"'),
        (change_column(type="string"), "invalid_file", "VARCHAR in the table, but INTEGER"),
        (lambda it: it.update({"current-schema-id": 5}), "invalid_file", "current schema"),
        (lambda it: it.update({"current-snapshot-id": 5}), "invalid_file", "current snapshot"),
        (lambda it: it.update({"snapshots": []}), "invalid_file", "current snapshot"),
        (lambda it: it["partition-specs"][0].update({"spec-id": 4}), "invalid_file", "spec 0"),
        (lambda it: it.pop("location"), "invalid_file", '"location" is missing'),
    ],
)
def test_metadata_that_is_refused(table, failure, change, code, message):
    edit(table, change)
    found, text = failure(IDS)
    assert found == code
    assert message in text


def test_a_data_file_that_was_replaced(table, failure):
    first, second = sorted(table.glob("data/*=a/*.parquet"))
    shutil.copy(first, second)
    assert failure(IDS)[0] == "invalid_file"


def test_a_manifest_that_ends_after_a_whole_block(copy, rows, failure):
    table = copy("codec_null")
    assert rows(IDS) == ALL
    path = next(table.glob("metadata/*-m0.avro"))
    data = path.read_bytes()
    path.write_bytes(data[: data.rindex(data[-16:], 0, -1) + 16])
    assert "shorter than its manifest list says" in failure(IDS)[1]
    data = manifest_list(table).read_bytes()
    manifest_list(table).write_bytes(data[: data.index(data[-16:]) + 16])
    assert "it is empty, but its snapshot has files" in failure(IDS)[1]


def doubling_schema():
    schema = record("r0", a={"type": "null"})
    for n in range(1, 20):
        schema = record(f"r{n}", a={"type": schema}, b={"type": f"r{n - 1}"})
    return schema


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (avro("long", b"\xff" * 11), "invalid_file"),
        (avro("long", b"\0", count=2**60), "invalid_file"),
        (avro("bytes", long(2**60)), "invalid_file"),
        (avro("bytes", long(-5)), "invalid_file"),
        (avro({"type": "array", "items": "null"}, long(2**60) + long(0)), "invalid_file"),
        (avro(["null", "int"], long(2)), "invalid_file"),
        (avro(record("loop", a={"type": "loop"}), b"\0"), "invalid_file"),
        (avro(doubling_schema(), b"\0"), "limit_exceeded"),
        (avro(json.loads("[" * 200 + "]" * 200), b"\0"), "limit_exceeded"),
        (avro("long", b"\xff\xff\xff\xff\x0f" + bytes(9), codec=b"snappy"), "limit_exceeded"),
        (avro("long", b"\1\0\0" + bytes(4), codec=b"snappy"), "invalid_file"),
        (avro("long", zlib.compress(bytes(999))[2:8], codec=b"deflate"), "invalid_file"),
        (b"", "invalid_file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_avro(table, failure, content, code):
    manifest_list(table).write_bytes(content)
    found, text = failure(IDS)
    assert found == code
    assert manifest_list(table).name in text


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard"])
def test_damage_gives_a_coded_error(copy, context, codec):
    table, chance, codes = copy(f"codec_{codec}"), random.Random(codec), set()
    for path in (metadata_files(table)[-1], manifest_list(table), *table.glob("metadata/*m0.avro")):
        whole = path.read_bytes()
        for _ in range(60):
            at = chance.randrange(chance.choice([0, len(whole) - 400]), len(whole))
            rest = whole[at + 1 :] if chance.random() < 0.8 else b""
            path.write_bytes(whole[:at] + chance.randbytes(1) + rest)
            try:
                context.sql("FROM 't' WHERE id > 0 AND part >= 'a'").to_arrow()
            except bowstring.Error as error:
                codes.add(error.code)
        path.write_bytes(whole)
    assert "invalid_file" in codes
    assert codes <= {
        "invalid_file",
        "file_not_found",
        "not_supported",
        "unknown_column",
        "io_error",
    }
