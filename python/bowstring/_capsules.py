"""Between pyarrow's objects and the capsules that the native module takes and gives."""

from __future__ import annotations

from types import SimpleNamespace

from bowstring._lazy import pa


def _offering(method: str, capsules: object) -> object:
    return SimpleNamespace(**{method: lambda requested_schema=None: capsules})


def schema(capsule: object) -> pa.Schema:
    return pa.schema(_offering("__arrow_c_schema__", capsule))


def array(*capsules: object) -> pa.Array:
    return pa.array(_offering("__arrow_c_array__", capsules))


def batch(*capsules: object) -> pa.RecordBatch:
    return pa.record_batch(_offering("__arrow_c_array__", capsules))


def table(capsule: object) -> pa.Table:
    return pa.RecordBatchReader.from_stream(_offering("__arrow_c_stream__", capsule)).read_all()


def stream_of(rows: pa.Table) -> object:
    """A table without rows is sent as one batch, since only a batch has an ENUM's labels."""
    if rows.num_rows > 0:
        return rows.__arrow_c_stream__()
    columns = [c.chunk(0) if c.num_chunks > 0 else pa.nulls(0, c.type) for c in rows.columns]
    none = pa.record_batch(columns, schema=rows.schema)
    return pa.RecordBatchReader.from_batches(rows.schema, [none]).__arrow_c_stream__()
