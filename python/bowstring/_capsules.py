"""Makes pyarrow's objects of the capsules that the native module exports."""

from types import SimpleNamespace

import pyarrow as pa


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
