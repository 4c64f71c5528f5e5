"""Delta tables as `deltalake` sees them, and logs with features that it cannot write."""

import json
import struct
import uuid
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder

Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"


def in_order(rows):
    return sorted(rows, key=repr)


def rows_of(table):
    return in_order(tuple(row.values()) for row in table.to_pylist())


def theirs(path, version=None):
    """The rows that deltalake's reader on pyarrow gives."""
    return rows_of(DeltaTable(path, version=version).to_pyarrow_table())


def queried(path, sql="SELECT * FROM t"):
    """The rows that its reader on DataFusion gives, which knows more table features."""
    return rows_of(pa.table(QueryBuilder().register("t", DeltaTable(path)).execute(sql).read_all()))


def commit(table, version, *actions):
    log = Path(table, "_delta_log")
    log.mkdir(parents=True, exist_ok=True)
    (log / f"{version:020}.json").write_text("".join(json.dumps(own) + "\n" for own in actions))


def actions(table, version):
    lines = Path(table, "_delta_log", f"{version:020}.json").read_text().splitlines()
    return [json.loads(line) for line in lines]


def protocol(*features, writer_features=()):
    listed = {"readerFeatures": features, "writerFeatures": [*features, *writer_features]}
    return {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **listed}}


def field(name, kind, mapped=None, nullable=True, metadata=None):
    """`mapped` is the field's id, from which it also has its physical name."""
    ids = {"delta.columnMapping.id": mapped, "delta.columnMapping.physicalName": f"col-{mapped}"}
    own = ids if mapped else metadata or {}
    return {"name": name, "type": kind, "nullable": nullable, "metadata": own}


def struct_of(*fields):
    return {"type": "struct", "fields": fields}


def metadata(*fields, partitions=(), properties=None):
    action = {
        "id": "5b6c6f0e-0c0f-4a86-9d53-7f6f3d0c2a11",
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps(struct_of(*fields)),
        "partitionColumns": partitions,
        "configuration": properties or {},
    }
    return {"metaData": action}


def add(table, name, rows=None, stats=None, **more):
    """Writes the file too, if it is given rows."""
    path = Path(table, name)
    if rows is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(rows), path, row_group_size=1000)
    action = {"path": name, "partitionValues": {}, "size": path.stat().st_size}
    if stats is not None:
        action["stats"] = json.dumps(stats)
    return {"add": {**action, "modificationTime": 0, "dataChange": True, **more}}


def remove(name, **more):
    return {"remove": {"path": name, "dataChange": True, **more}}


def z85(data):
    data += b"\0" * (-len(data) % 4)
    words = struct.unpack(f">{len(data) // 4}I", data)
    return "".join(Z85[word // 85**power % 85] for word in words for power in range(4, -1, -1))


def bitmap(positions):
    """Roaring's portable form, for up to 4,096 positions in each 65,536."""
    groups = {}
    for position in sorted(positions):
        groups.setdefault(position >> 16, []).append(position & 0xFFFF)
    head, offsets, values = struct.pack("<II", 12346, len(groups)), b"", b""
    for key, lows in groups.items():
        head += struct.pack("<HH", key, len(lows) - 1)
        offsets += struct.pack("<I", 8 + 8 * len(groups) + len(values))
        values += struct.pack(f"<{len(lows)}H", *lows)
    return struct.pack("<IQI", 1681511377, 1, 0) + head + offsets + values


def deletion_vector(table, positions, storage="u"):
    data = bitmap(positions)
    vector = {"storageType": storage, "sizeInBytes": len(data), "cardinality": len(positions)}
    if storage == "i":
        return {**vector, "pathOrInlineDv": z85(data)}
    name = uuid.uuid4()
    path = Path(table, "ab", f"deletion_vector_{name}.bin").absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        b"\1" + struct.pack(">I", len(data)) + data + struct.pack(">I", zlib.crc32(data))
    )
    place = "ab" + z85(name.bytes) if storage == "u" else path.as_uri()
    return {**vector, "pathOrInlineDv": place, "offset": 1}
