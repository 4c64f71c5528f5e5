"""pyiceberg's catalog and manifest writers, arranged to commit what its own API cannot.

This runs in the environment of environment.yml beside it.
"""

import json
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import manifest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import DataFile, DataFileContent, ManifestEntry, ManifestEntryStatus
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema, prune_columns
from pyiceberg.table.snapshots import Operation, Snapshot, Summary
from pyiceberg.table.update import AddSnapshotUpdate, SetSnapshotRefUpdate
from pyiceberg.transforms import parse_transform
from pyiceberg.typedef import Record
from pyiceberg.types import LongType, NestedField, StringType

FILE_PATH_ID = 2147483546
POSITIONS = Schema(
    NestedField(FILE_PATH_ID, "file_path", StringType(), required=True),
    NestedField(2147483545, "pos", LongType(), required=True),
)


class Warehouse:
    """Each table is in folder/NAME, and the rows that it should give in folder/NAME.arrow."""

    def __init__(self, folder, root=None, **properties):
        self.folder = Path(folder)
        self.root = root or f"file://{folder}"
        uri = f"sqlite:///{folder}/catalog.db"
        self.catalog = SqlCatalog("tests", uri=uri, warehouse=self.root, **properties)
        self.catalog.create_namespace("db")
        self.facts = {}

    def create(self, name, schema, partition_by=(), **properties):
        """`partition_by` has pairs of a column and a transform."""
        if isinstance(schema, dict):
            schema = Schema(*(NestedField(i, *field) for i, field in enumerate(schema.items(), 1)))
        fields = [
            PartitionField(schema.find_field(column).field_id, i, parse_transform(how), f"p{i}")
            for i, (column, how) in enumerate(partition_by, 1000)
        ]
        return self.catalog.create_table(
            f"db.{name}",
            schema,
            f"{self.root}/{name}",
            PartitionSpec(*fields),
            properties=properties,
        )

    def expect(self, name, rows):
        with pa.ipc.new_file(self.folder / f"{name}.arrow", rows.schema) as file:
            file.write_table(rows)

    def finish(self):
        (self.folder / "facts.json").write_text(json.dumps(self.facts))


def arrow_of(schema, rows):
    """Rows are tuples in the order of the columns."""
    schema = schema_to_pyarrow(schema)
    columns = [pa.array([row[i] for row in rows], field.type) for i, field in enumerate(schema)]
    return pa.table(columns, schema=schema)


def append(table, rows, **options):
    table.append(arrow_of(table.schema(), rows), **options)


def write_file(table, schema, rows, partition, **described):
    path = f"{table.location()}/data/{uuid.uuid4()}.parquet"
    with table.io.new_output(path).create() as file:
        pq.write_table(arrow_of(schema, rows), file, row_group_size=max(len(rows) // 3, 4))
    return describe(table, path, len(rows), partition, **described)


def describe(table, path, count, partition, spec_id=None, **described):
    """The file gets no statistics, so that only its partition can rule it out."""
    described = {
        "content": DataFileContent.DATA,
        "file_format": manifest.FileFormat.PARQUET,
        "record_count": count,
    } | described
    file = DataFile.from_args(
        file_path=path,
        partition=Record(*partition),
        file_size_in_bytes=len(table.io.new_input(path)),
        **described,
    )
    file.spec_id = table.spec().spec_id if spec_id is None else spec_id
    return file


def data_file(table, rows, partition=(), **described):
    return write_file(table, table.schema(), rows, partition, **described)


def position_deletes(table, positions, partition=(), has_bounds=False):
    """`positions` has pairs of a data file and the positions in it."""
    rows = sorted((file.file_path, position) for file, some in positions for position in some)
    described = {"content": DataFileContent.POSITION_DELETES}
    if has_bounds:
        described["lower_bounds"] = {FILE_PATH_ID: rows[0][0].encode()}
        described["upper_bounds"] = {FILE_PATH_ID: rows[-1][0].encode()}
    return write_file(table, POSITIONS, rows, partition, **described)


def equality_deletes(table, key, rows, partition=(), **described):
    ids = [table.schema().find_field(name).field_id for name in key]
    described = {"content": DataFileContent.EQUALITY_DELETES, "equality_ids": ids} | described
    return write_file(table, prune_columns(table.schema(), set(ids)), rows, partition, **described)


class DeleteManifestWriter(manifest.ManifestWriterV2):
    def content(self):
        return manifest.ManifestContent.DELETES

    @property
    def _meta(self):
        return super()._meta | {"content": "deletes"}


def commit(table, *files, sequence_number=None):
    """Adds files of any content in one snapshot. They inherit its sequence number by default."""
    snapshot_id = table.metadata.new_snapshot_id()
    groups = {}
    for file in files:
        groups.setdefault((file.spec_id, file.content == DataFileContent.DATA), []).append(file)

    def new_output():
        return table.io.new_output(f"{table.location()}/metadata/{uuid.uuid4()}.avro")

    manifests = []
    for (spec_id, is_data), group in groups.items():
        kind = manifest.ManifestWriterV2 if is_data else DeleteManifestWriter
        spec = table.specs()[spec_id]
        with kind(spec, table.schema(), new_output(), snapshot_id, "deflate") as writer:
            for file in group:
                entry = ManifestEntry.from_args(
                    status=ManifestEntryStatus.ADDED,
                    snapshot_id=snapshot_id,
                    sequence_number=sequence_number,
                    data_file=file,
                )
                writer.add_entry(entry)
        manifests.append(writer.to_manifest_file())

    parent = table.current_snapshot()
    parent_id = parent and parent.snapshot_id
    number, output = table.metadata.next_sequence_number(), new_output()
    with manifest.write_manifest_list(2, output, snapshot_id, parent_id, number, "null") as writer:
        writer.add_manifests(manifests + (parent.manifests(table.io) if parent else []))
    snapshot = Snapshot(
        snapshot_id=snapshot_id,
        parent_snapshot_id=parent_id,
        manifest_list=output.location,
        sequence_number=number,
        summary=Summary(Operation.OVERWRITE),
        schema_id=table.schema().schema_id,
    )
    main = SetSnapshotRefUpdate(snapshot_id=snapshot_id, ref_name="main", type="branch")
    table._do_commit((AddSnapshotUpdate(snapshot=snapshot), main), ())
    return snapshot_id
