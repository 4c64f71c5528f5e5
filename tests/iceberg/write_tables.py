"""Writes the tables that tests/python/test_iceberg*.py read, and what each should give.

usage: python -m tests.iceberg.write_tables FOLDER, in the environment of environment.yml beside it
"""

import json
import math
import shutil
import sys
import time
import uuid
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import types as t
from pyiceberg.conversions import to_bytes
from pyiceberg.manifest import FileFormat
from pyiceberg.transforms import IdentityTransform, parse_transform

from tests.iceberg import delete_tables
from tests.iceberg.warehouse import Warehouse, append, commit, data_file, describe

INT, LONG, TEXT = t.IntegerType(), t.LongType(), t.StringType()
HOUR = 3_600_000_000
DAY = 24 * HOUR
TIMES = [-366 * DAY, -DAY - 1, -1, 0, HOUR - 1, HOUR, 31 * DAY - 1, 31 * DAY, 19_782 * DAY + 5]
DIGITS = ["-1234567.89", "-1.29", "-1.28", "-0.01", "0.00", "1.27", "1.28", "14.20", "9999999.99"]
# Dates and times count from 1970, as pyiceberg's transforms take them.
VALUES = {
    "boolean": (t.BooleanType(), [False, True]),
    "int": (INT, [-(2**31) + 8, -11, -10, -1, 0, 9, 10, 34, 2**31 - 1]),
    "long": (LONG, [-(2**63) + 8, -(2**40), -1, 0, 9, 10, 34, 2**63 - 1]),
    "float": (t.FloatType(), [-math.inf, -1.5, 0.0, 0.1, 2.5, math.inf, math.nan]),
    "double": (t.DoubleType(), [-math.inf, -1.5, -0.0, 0.1, 1e300, math.inf, math.nan]),
    "decimal": (t.DecimalType(9, 2), [Decimal(text) for text in DIGITS]),
    "wide": (t.DecimalType(38, 2), [Decimal(text) for text in [*DIGITS, "9" * 25 + ".01"]]),
    "date": (t.DateType(), [-366, -365, -1, 0, 30, 31, 364, 365, 19_782]),
    "time": (t.TimeType(), [0, 1, HOUR, DAY - 1]),
    "timestamp": (t.TimestampType(), TIMES),
    "timestamptz": (t.TimestamptzType(), TIMES),
    "string": (TEXT, ["", "a", "a/b=%20'", "ice", "iceberg", "x" * 20, "x" * 20 + "y", "é😀é"]),
    "uuid": (t.UUIDType(), [uuid.UUID(int=n << 124 | n).bytes for n in (0, 1, 7, 8, 15)]),
    "fixed": (t.FixedType(3), [b"\0\0\0", b"abc", b"\x80\0\1", b"\xff\xff\xff"]),
    "binary": (t.BinaryType(), [b"", b"\0", b"abc", b"abd", b"\x80", b"\xff" * 20]),
}
TRANSFORMS = {
    "identity": list(VALUES),
    "bucket[7]": [name for name in VALUES if name not in ("boolean", "float", "double")],
    "truncate[10]": ["int", "long", "decimal", "wide"],
    "truncate[2]": ["string", "binary"],
    **dict.fromkeys(["year", "month", "day"], ("date", "timestamp", "timestamptz")),
    "hour": ["timestamp", "timestamptz"],
    "void": ["int"],
}


def struct(**fields):
    return t.StructType(*(t.NestedField(i, *field) for i, field in enumerate(fields.items(), 100)))


def rows_of_all_types():
    columns = [[*values, *[None] * (11 - len(values))] for _, values in VALUES.values()]
    return [(n, *row) for n, row in enumerate(zip(*columns, strict=True))]


def create_with_all_types(house, name, **options):
    return house.create(name, {"n": INT} | {k: type for k, (type, _) in VALUES.items()}, **options)


def bounds(house):
    for version in (1, 2):
        table = create_with_all_types(house, f"types_v{version}", **{"format-version": version})
        rows = rows_of_all_types()
        for begin, end in ((0, 2), (2, 4), (4, 7), (7, 10), (10, 11)):
            append(table, rows[begin:end])
        house.expect(f"types_v{version}", table.scan().to_arrow())


def transforms(house):
    """A table for each transform, partitioned by all types at once, with a file for each row."""
    for how, names in TRANSFORMS.items():
        name = how.replace("[", "").rstrip("]")
        table = create_with_all_types(house, name, partition_by=[(own, how) for own in names])
        files, partitions = [], {own: [] for own in names}
        for row in rows_of_all_types():
            values = dict(zip(VALUES, row[1:], strict=True))
            partition = [parse_transform(how).transform(VALUES[k][0])(values[k]) for k in names]
            files.append(data_file(table, [row], partition))
            for own, value in zip(names, partition, strict=True):
                partitions[own].append(None if value is None else repr(value))
        commit(table, *files)
        house.facts[name] = partitions


def evolution(house):
    """Each step is a snapshot, which has a tag and an answer."""
    point = struct(x=INT, y=t.FloatType())
    schema = {
        "id": INT,
        "a": TEXT,
        "b": TEXT,
        "price": t.DecimalType(5, 2),
        "point": point,
        "items": t.ListType(200, t.StructType(t.NestedField(201, "k", INT)), False),
        "sizes": t.MapType(300, TEXT, 301, t.StructType(t.NestedField(302, "w", INT)), False),
    }
    table = house.create("evolved", schema)
    steps = house.facts["evolved"] = []

    def step():
        snapshot, name = table.current_snapshot(), f"step{len(steps)}"
        table.manage_snapshots().create_tag(snapshot.snapshot_id, name).commit()
        house.expect(name, table.scan().to_arrow())
        steps.append({"id": snapshot.snapshot_id, "ms": table.history()[-1].timestamp_ms})
        time.sleep(0.003)

    first = (1, "a1", "b1", Decimal("1.50"), (1, 0.5), [(1,), None], [("s", (1,))])
    append(table, [first, (2, None, "b2", None, None, None, None)])
    step()
    table.manage_snapshots().create_branch(steps[0]["id"], "audit").commit()
    for old, new in (("a", "was_a"), ("b", "a"), ("was_a", "b"), ("point.x", "across")):
        table.update_schema().rename_column(old, new).commit()
    with table.update_schema() as update:
        update.update_column("id", LONG).update_column("price", t.DecimalType(20, 2))
        update.update_column("point.y", t.DoubleType()).update_column("items.element.k", LONG)
    append(table, [(2**40, "b3", "a3", Decimal(10**17), (3, 0.1), [(2**40,)], [])])
    step()
    with table.update_schema() as update:
        update.delete_column("a").add_column(("point", "x"), TEXT)
        update.add_column(("sizes", "value", "h"), INT).move_first("price")
    with table.update_schema() as update:
        update.add_column("a", TEXT).delete_column("sizes.value.w")
    with table.update_spec() as update:
        update.add_field("a", IdentityTransform(), "by_a")
    append(table, [(None, n, "b", (n, 1.0, "x"), [], [("t", (n,))], f"new{n}") for n in (4, 5)])
    step()
    table.delete("a = 'new5'")
    step()
    append(table, [(None, 6, None, None, None, None, "audited")], branch="audit")
    table.update_schema().rename_column("b", "last").commit()
    house.expect("evolved", table.scan().to_arrow())
    house.facts["current"] = table.metadata_location


def small_tables(house):
    house.create("empty", {"id": INT})
    table = house.create("plain", {"id": INT, "part": TEXT}, [("part", "identity")])
    for first in (0, 3):
        append(table, [(n, "ab"[n % 2]) for n in range(first, first + 3)])

    table = house.create("rolled_back", {"id": INT})
    for n in (1, 2):
        append(table, [(n,)])
        time.sleep(0.003)
    table.manage_snapshots().rollback_to_snapshot(table.snapshots()[0].snapshot_id).commit()

    table = house.create("upgraded", {"id": INT}, **{"format-version": 1})
    append(table, [(1,)])
    table.transaction().upgrade_table_version(2).commit_transaction()
    append(table, [(2,)])

    table = house.create("escaped", {"id": INT, "part": TEXT}, [("part", "identity")])
    append(table, [(1, "a b/c?%#")])
    append(house.create("cases", {"a": INT, "A": INT}), [(1, 2)])
    append(house.create("recreated", {"id": INT}), [(1,)])
    house.catalog.drop_table("db.recreated")
    house.create("recreated", {"id": INT})

    for kind in ("ORC", "AVRO"):
        table = house.create(kind.lower(), {"id": INT})
        commit(table, data_file(table, [(1,)], file_format=FileFormat(kind)))
    table = house.create("encrypted", {"id": INT})
    commit(table, data_file(table, [(1,)], key_metadata=b"key"))


def nested_bounds(house):
    """pyiceberg records no bounds of nested fields. Java does, and has let NaN spoil them."""
    table = house.create(
        "nested", {"id": INT, "s": struct(p=INT, f=t.FloatType())}, [("s.p", "identity")]
    )
    field = table.schema().find_field("s.f")

    def file(rows, partition, lower, upper):
        lower, upper = ({field.field_id: to_bytes(field.field_type, x)} for x in (lower, upper))
        counts = {"null_value_counts": {field.field_id: 0}, "nan_value_counts": {field.field_id: 0}}
        return data_file(table, rows, [partition], lower_bounds=lower, upper_bounds=upper, **counts)

    commit(
        table,
        file([(1, (1, 0.5))], 1, 0.5, 0.5),
        file([(2, (None, 2.5)), (3, None)], None, 2.5, 2.5),
        file([(4, (4, 0.5)), (5, (4, 9.0))], 4, math.nan, 0.5),
    )
    table.update_schema().update_column("s.f", t.DoubleType()).commit()


def imported(house):
    """Files without field ids from outside the table. One lacks its partition's column."""
    schema = {"id": LONG, "s": struct(x=INT), "day": TEXT}
    table = house.create("imported", schema, [("day", "identity")])
    outside = house.folder / "outside"
    outside.mkdir()
    nested = pa.array([(7,)], pa.struct({"x": pa.int32()}))
    pq.write_table(pa.table({"day": ["mon"], "s": nested, "id": [1]}), outside / "a.parquet")
    pq.write_table(pa.table({"id": [2]}), outside / "b.parquet")
    table.add_files([str(outside / "a.parquet")])
    commit(table, describe(table, str(outside / "b.parquet"), 1, ["tue"]))
    table.update_schema().rename_column("id", "key").rename_column("s.x", "y").commit()
    house.expect("imported", table.scan().to_arrow())


def rewritten(house):
    """Copies of a table whose Avro files are fastavro's, with a block for each record."""
    for codec in ("null", "deflate", "snappy", "zstandard", "bzip2"):
        copy = shutil.copytree(house.folder / "plain", house.folder / f"codec_{codec}")
        for path in copy.glob("metadata/*.avro"):
            with path.open("rb") as file:
                reader = fastavro.reader(file)
                schema, records = json.loads(reader.metadata["avro.schema"]), list(reader)
                header = {k: v for k, v in reader.metadata.items() if not k.startswith("avro.")}
            with path.open("wb") as file:
                fastavro.writer(file, schema, records, codec, sync_interval=1, metadata=header)


def main(folder):
    house = Warehouse(folder)
    for write in (bounds, transforms, evolution, small_tables, nested_bounds, imported, rewritten):
        write(house)
    delete_tables.write(house)
    house.finish()


if __name__ == "__main__":
    main(sys.argv[1])
