"""Reading and writing S3, against minio. pyarrow writes the objects and reads back ours."""

import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bowstring


@pytest.fixture
def context(bucket, proxy):
    return bowstring.SessionContext(**bucket.settings | {"s3_endpoint": proxy.url})


def parquet(columns, **options):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, **options)
    return out.getvalue()


@pytest.mark.parametrize("key", ["a b+c%20&=é#;:@,(1)~$.csv", "x/.y/..z/a.csv", "no_extension"])
def test_a_key_is_taken_as_it_is_written(context, bucket, rows, key):
    bucket.put(f"in/{key}", b"x\n1\n")
    context.sql(f"COPY (FROM '{bucket.url}/in/{key}') TO '{bucket.url}/out/{key}' (FORMAT csv)")
    assert bucket.get(f"out/{key}") == b"x\n1\n"
    folder = f"{bucket.url}/out/{key}".rpartition("/")[0]
    assert rows(f"FROM read_csv('{folder}/*', filename = true)") == [(1, f"{bucket.url}/out/{key}")]


def test_a_large_file_is_uploaded_in_parts(context, bucket, proxy):
    context.sql(f"COPY (SELECT i FROM range(2500000) t(i)) TO '{bucket.url}/big.arrow'")
    written = pa.ipc.open_file(bucket.get("big.arrow")).read_all()
    assert written["i"].equals(pa.chunked_array([pa.array(range(2_500_000))]))
    assert sum("partNumber" in request.query for request in proxy.requests) == 3
