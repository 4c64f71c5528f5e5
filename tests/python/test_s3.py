"""Reading and writing S3, against minio. pyarrow writes the objects and reads back ours."""

import gzip
import io
import os
import random
import re
import subprocess
import sys
import threading
from urllib.parse import parse_qs

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from faulty_server import FaultyServer, Response

import bowstring
from benchmarks.cluster import local_cluster
from benchmarks.s3_server import KEY_ID, SECRET
from bowstring import cluster

NUMBERS = "(SELECT i FROM range(2500000) t(i))"


@pytest.fixture
def context(bucket, proxy):
    return bowstring.SessionContext(**bucket.settings | {"s3_endpoint": proxy.url})


def parquet(columns, **options):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, **options)
    return out.getvalue()


def noise(rows, seed=0):
    """Numbers that do not compress."""
    data = pa.py_buffer(random.Random(seed).randbytes(4 * rows))
    return pa.Array.from_buffers(pa.int32(), rows, [None, data])


def opened(proxy):
    return {request.path.split("/", 2)[2] for request in proxy.requests if not request.query}


def put_days(bucket, name, content):
    for day in range(10, 30):
        bucket.put(f"t/day={day}/{name}", content(day))


@pytest.mark.parametrize("key", ["a b+c%20&=é#;:@,(1)~$.csv", "x/.y/..z/a.csv", "no_extension"])
def test_a_key_is_taken_as_it_is_written(context, bucket, rows, key):
    bucket.put(f"in/{key}", b"x\n1\n")
    context.sql(f"COPY (FROM '{bucket.url}/in/{key}') TO '{bucket.url}/out/{key}' (FORMAT csv)")
    assert bucket.get(f"out/{key}") == b"x\n1\n"
    folder = f"{bucket.url}/out/{key}".rpartition("/")[0]
    assert rows(f"FROM read_csv('{folder}/*', filename = true)") == [(1, f"{bucket.url}/out/{key}")]


@pytest.mark.parametrize("name", ["t.parquet", "t.csv", "t.csv.gz", "t.jsonl", "t.arrow"])
def test_a_small_file_takes_one_request(context, bucket, proxy, rows, name):
    context.sql(f"COPY (FROM range(2) t(x)) TO '{bucket.url}/{name}'")
    proxy.requests.clear()
    assert rows(f"SELECT t.x FROM '{bucket.url}/{name}'") == [(0,), (1,)]
    assert len(proxy.requests) == 1


def test_folders_and_globs_find_what_they_find_on_a_disk(context, bucket, here, tuples):
    names = ["a.csv", "b.csv", "k=1/c.csv", "k=1/d/e.csv", "k=2/c.csv", "[x]/f.csv", "[y].csv"]
    for number, name in enumerate([*names, "_SUCCESS", ".hidden/g.csv", "README.md"]):
        (here / "t" / name).parent.mkdir(parents=True, exist_ok=True)
        (here / "t" / name).write_text(f"n\n{number}\n")
    bucket.upload(here / "t", "t")
    bucket.put("t2/other.csv", b"n\n99\n")
    bucket.files.create_dir(f"{bucket.name}/t/empty")

    def outcome(path):
        try:
            return tuples(context.sql(f"FROM '{path}'"))
        except bowstring.Error as error:
            return error.code

    for pattern in [
        *("t", "t/", "t/*.csv", "t/**/*.csv", "t/**", "t/k=*/c.csv", "t/k=1", "t/k=1/c.csv"),
        *("t/?.csv", "t/[ab].csv", "t/[x]", "t/[y].csv", "t/*/d/*", "t/.*/*", "t/*", "t/k=*/"),
        *("t/z*", "t/z.csv", "t/z/", "t/empty", "t/a.csv/b"),
    ]:
        assert outcome(f"{bucket.url}/{pattern}") == outcome(pattern), pattern
    assert outcome(f"{bucket.url}/t/*.csv") == [(6,), (0,), (1,)]
    assert len(outcome(bucket.url)) == len(names) + 1


def serve_keys(proxy, files):
    """Amazon allows keys that minio does not."""

    def answer(request):
        if request.method != "GET":
            return Response(404 if request.method == "HEAD" else 200)
        if not request.query:
            data = files.get(request.path.split("/", 2)[2])
            return Response(404) if data is None else Response(200, data, {"ETag": '"1"'})
        prefix = parse_qs(request.query).get("prefix", [""])[0]
        entries = "".join(
            f"<Contents><Key>{key}</Key><ETag>1</ETag><Size>{len(data)}</Size></Contents>"
            for key, data in sorted(files.items())
            if key.startswith(prefix)
        )
        return Response(200, f"<ListBucketResult>{entries}</ListBucketResult>".encode())

    proxy.answer = answer


def test_a_file_and_a_folder_of_one_name_are_both_found(context, proxy, rows):
    files = {"t/a.csv": b"x\n1\n", "t/a.csv/b.csv": b"x\n2\n", "t//b.csv": b"x\n3\n"}
    serve_keys(proxy, files | {"t/c": b"", "t/c/b.csv": b"x\n4\n", "t/c/": b""})
    for pattern, expected in [
        ("t/", [1, 2, 3, 4]),
        ("t/*.csv", [1]),
        ("t/**/b.csv", [2, 3, 4]),
        ("t*/a.csv/*", [2]),
    ]:
        assert rows(f"FROM 's3://b/{pattern}' ORDER BY x") == [(x,) for x in expected], pattern


@pytest.mark.parametrize(("folder", "key"), [("t", "t/k=1//a.csv"), ("t//", "t//k=1/a.csv")])
def test_a_replaced_key_may_have_two_slashes(context, proxy, folder, key):
    serve_keys(proxy, {key: b"x\n1\n"})
    options = "FORMAT csv, PARTITION_BY (k), OVERWRITE_PARTITIONS"
    context.sql(f"COPY (SELECT 1 AS k, 2 AS x) TO 's3://b/{folder}' ({options})")
    assert [r.path for r in proxy.requests if r.method == "DELETE"] == [f"/b/{key}"]


def test_status_400_is_told_apart_by_its_code(context, bucket, proxy, rows, failure):
    def error(code):
        return lambda request: Response(400, f"<Error><Code>{code}</Code></Error>".encode())

    proxy.fail_first(1, error("RequestTimeout"))
    context.sql(f"COPY (SELECT 1 AS x) TO '{bucket.url}/a.csv'")
    assert bucket.get("a.csv") == b"x\n1\n"
    proxy.answer = error("ExpiredToken")
    assert failure(f"FROM '{bucket.url}/a.csv'")[0] == "access_denied"


def test_a_listing_has_many_pages_and_no_request_for_each_folder(bucket, proxy, rows, minio):
    put_days(bucket, "a.csv", lambda day: b"x\n1\n")
    listings = []

    def in_small_pages(request):
        """Unsigned, as the signature covers the query."""
        if not request.query.endswith("prefix=t%2F"):
            return proxy.usual(request)
        listings.append(request)
        start = re.search(r"continuation-token=(\d+)", request.query)
        first = int(start[1]) if start else 10
        entries = "".join(
            f"<Contents><Key>t/day={day}/a.csv</Key><Size>4</Size></Contents>"
            for day in range(first, min(first + 7, 30))
        )
        more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{first + 7}"
        more = f"{more}</NextContinuationToken>" if first + 7 < 30 else ""
        return Response(200, f"<ListBucketResult>{entries}{more}</ListBucketResult>".encode())

    proxy.answer = in_small_pages
    assert rows(f"SELECT count(*), sum(day) FROM '{bucket.url}/t/'") == [(20, 390)]
    assert len(listings) == 3
    assert sum(bool(request.query) for request in proxy.requests) < 12


@pytest.mark.parametrize(
    "body",
    [
        b"<html>Please sign in</html>",
        b"<ListBucketResult><Contents><Key>t/a.csv",
        b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>",
        b"<ListBucketResult><IsTruncated>true</IsTruncated>"
        b"<NextContinuationToken>again</NextContinuationToken></ListBucketResult>",
    ],
)
def test_a_broken_listing_is_not_taken_for_a_short_one(bucket, proxy, failure, body):
    proxy.answer = lambda request: Response(200, body)
    assert failure(f"FROM '{bucket.url}/t/'")[0] == "io_error"


@pytest.mark.parametrize("path", ["t/k=1/", "t/k=1/*.parquet", "t/**/*.parquet", "t/k*/p*"])
def test_the_files_of_a_lake_table_are_not_read_as_a_folder(bucket, failure, path):
    bucket.put("t/k=1/part.parquet", parquet({"x": [1]}))
    bucket.put("t/_delta_log/00000000000000000000.json", b"{}")
    code, text = failure(f"FROM '{bucket.url}/{path}'")
    assert code == "not_supported"
    assert "is a Delta Lake table" in text


def test_a_failed_look_for_a_lake_table_is_not_taken_for_none(context, bucket, proxy, failure):
    bucket.put("t/k=1/part.parquet", parquet({"x": [1]}))
    proxy.fail_first(100, lambda request: Response(500), lambda r: "_delta_log" in r.query)
    context.sql("SET http_retries = 0")
    assert failure(f"FROM '{bucket.url}/t/k=1/'")[0] == "io_error"
    copy = f"COPY (SELECT 1 AS j, 2 AS x) TO '{bucket.url}/t/k=2' (PARTITION_BY (j), OVERWRITE)"
    assert failure(copy)[0] == "io_error"


def test_only_the_wanted_chunks_are_fetched(bucket, proxy, rows):
    count = 800_000
    columns = {"i": pa.array(range(count)), "a": noise(count), "b": noise(count, 1)}
    bucket.put("t.parquet", parquet(columns, row_group_size=200_000, use_dictionary=False))
    total = sum(columns["a"].to_pylist())
    assert rows(f"SELECT sum(a) FROM '{bucket.url}/t.parquet'") == [(total,)]
    assert sum(request.sent for request in proxy.requests) < 1.1 * 4 * count
    assert len(proxy.requests) == 1 + 4
    proxy.requests.clear()
    assert rows(f"SELECT a FROM '{bucket.url}/t.parquet' WHERE i = 7") == [
        (columns["a"][7].as_py(),)
    ]
    assert len(proxy.requests) == 1 + 1


@pytest.mark.parametrize("what", ["footers", "tables", "row groups"])
def test_requests_are_in_flight_together_on_one_thread(context, bucket, proxy, rows, what):
    if what != "row groups":
        for i in range(8):
            bucket.put(f"t/{i}.parquet", parquet({"a": noise(10)}))
    else:
        bucket.put("t/a.parquet", parquet({"a": noise(400_000)}, row_group_size=40_000))
    together = threading.Barrier(8, timeout=20)

    def when_all_have_come(request):
        together.wait()
        return proxy.usual(request)

    mark = "bytes=-" if what != "row groups" else r"bytes=\d"
    proxy.fail_first(8, when_all_have_come, lambda r: re.match(mark, r.headers.get("Range", "")))
    context.sql("SET threads = 1; SET http_retries = 0")
    tables = [f"'{bucket.url}/t/{i}.parquet' t{i}" for i in range(8)]
    source = " NATURAL JOIN ".join(tables) if what == "tables" else f"'{bucket.url}/t/'"
    assert len(rows(f"SELECT sum(a) FROM {source}")) == 1
    assert not together.broken
    assert len(proxy.requests) >= 8


def test_a_row_group_larger_than_the_memory_limit_is_fetched_once(context, bucket, proxy, rows):
    columns = {name: noise(2_000_000, seed) for seed, name in enumerate("abc")}
    data = parquet(columns, row_group_size=2_000_000, use_dictionary=False, data_page_size=1 << 14)
    bucket.put("t.parquet", data)
    context.sql("SET memory_limit = '20MB'; SET threads = 1")
    expected = tuple(pa.compute.sum(values).as_py() for values in columns.values())
    assert rows(f"SELECT sum(a), sum(b), sum(c) FROM '{bucket.url}/t.parquet'") == [expected]
    assert sum(request.sent for request in proxy.requests) < 1.02 * len(data)
    assert len(proxy.requests) < 80


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.parquet", lambda day: parquet({"x": [day]})),
        ("a.csv.gz", lambda day: gzip.compress(b"x\n%d\n" % day)),
        ("a.jsonl", lambda day: b'{"x": %d}' % day),
    ],
)
def test_other_partitions_are_not_opened(context, bucket, proxy, rows, name, content):
    put_days(bucket, name, content)
    context.register("t", f"{bucket.url}/t")
    assert rows("FROM t WHERE day = 15") == [(15, 15)]
    assert opened(proxy) - {"t"} == {f"t/day={day}/{name}" for day in (10, 15, 29)}
    proxy.requests.clear()
    assert rows("FROM t WHERE day = 16") == [(16, 16)]
    days = (16,) if name == "a.parquet" else (10, 16, 29)
    assert opened(proxy) - {"t"} == {f"t/day={day}/{name}" for day in days}


@pytest.mark.parametrize(
    ("name", "usual", "odd"),
    [
        ("a.parquet", parquet({"x": [1]}), parquet({"x": [1], "y": ["new"]})),
        ("a.parquet", parquet({"x": pa.array([1], "int8")}), parquet({"x": [1 << 40]})),
        ("a.parquet", parquet({"x": [1], "y": [2]}), parquet({"X": pa.array([3], "int8")})),
        ("a.parquet", parquet({"x": [{"a": 1}]}), parquet({"x": [{"a": 1, "b": 2}]})),
        ("a.csv", b"x\n1\n", b"x\n1.5\n"),
        ("a.csv", b"x\nabc\n", b"x\n1.50\n"),
        ("a.jsonl", b'{"x": 1}', b'{"x": 1, "y": 2}'),
    ],
    ids=["column", "wider", "narrower", "field", "csv wider", "csv narrower", "json key"],
)
def test_a_file_unlike_the_first_and_the_last_gives_the_local_answer(
    context, bucket, here, name, usual, odd
):
    for day in range(10, 30):
        (here / f"t/day={day}").mkdir(parents=True)
        (here / f"t/day={day}" / name).write_bytes(odd if day == 20 else usual)
    bucket.upload(here / "t", "t")
    expected = context.sql("FROM 't/'").to_arrow()
    assert context.sql(f"FROM '{bucket.url}/t/'").to_arrow() == expected
    united = context.sql(f"FROM read_file('{bucket.url}/t/', union_by_name = true) LIMIT 0")
    assert united.to_arrow().schema == expected.schema


@pytest.mark.parametrize("path", ["t/a.parquet", "t/"])
def test_an_object_that_changes_is_never_a_mixture(context, bucket, refused, path):
    bucket.put("t/a.parquet", parquet({"a": noise(100_000)}, write_statistics=False))
    frame = context.sql(f"SELECT sum(a) FROM '{bucket.url}/{path}'")
    bucket.put("t/a.parquet", parquet({"a": noise(100_000, 1)}, write_statistics=False))
    with refused("io_error", "has changed since"):
        frame.to_arrow()


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("s3://no-such-bucket/a.csv", "file_not_found"),
        ("s3://no-such-bucket/", "file_not_found"),
        ("s3://", "invalid_argument"),
        ("s3:///a.csv", "invalid_argument"),
        ("s3://key:secret@bucket/a.csv", "invalid_argument"),
        ("s3://bucket/a/../b.csv", "invalid_argument"),
        ("s3://buck*/a.csv", "invalid_argument"),
    ],
)
def test_bad_urls(failure, url, code):
    assert failure(f"FROM '{url}'")[0] == code


def test_the_region_is_learnt_from_the_server(context, bucket, rows):
    bucket.put("a.csv", b"x\n1\n")
    context.sql("SET s3_region = 'eu-north-1'")
    assert rows(f"FROM '{bucket.url}/a.csv'") == [(1,)]


def test_a_wrong_key_is_denied_and_half_a_key_is_named(context, bucket, failure):
    context.sql("SET s3_secret_access_key = 'wrong'")
    for path in ("a.csv", "t/", "*.csv"):
        code, text = failure(f"FROM '{bucket.url}/{path}'")
        assert code == "access_denied"
        assert "SignatureDoesNotMatch" in text
        assert KEY_ID not in text
    context.sql("RESET s3_secret_access_key")
    code, text = failure(f"FROM '{bucket.url}/a.csv'")
    assert code == "invalid_argument"
    assert "only half of the key" in text


def test_credentials_come_from_variables_or_a_profile(bucket, here):
    bucket.put("a.csv", b"x\n42\n")
    profile = f"[mine]\naws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET}\n"
    (here / "credentials").write_text(profile)
    none = {"AWS_ENDPOINT_URL": bucket.endpoint}
    in_profile = none | {"AWS_PROFILE": "mine", "AWS_SHARED_CREDENTIALS_FILE": "credentials"}
    sql = f"FROM '{bucket.url}/a.csv'"
    shell = [os.environ["BOWSTRING_SHELL"], "-c", sql]
    script = (
        f"import bowstring, pyarrow.fs; print(bowstring.SessionContext().sql({sql!r}).to_arrow())"
    )

    def run(command, variables):
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

    for command, variables in [
        (shell, bucket.variables),
        (shell, in_profile),
        ([sys.executable, "-c", script], in_profile),
    ]:
        done = run(command, variables)
        assert (done.returncode, done.stderr, "42" in done.stdout) == (0, "", True)
    assert "error[access_denied]" in run(shell, none).stderr


def test_a_large_file_is_uploaded_in_parts_within_the_memory_limit(context, bucket, proxy):
    proxy.fail_first(1, lambda request: Response(503), lambda r: "partNumber=2" in r.query)
    context.sql(f"SET memory_limit = '16MB'; COPY {NUMBERS} TO '{bucket.url}/big.arrow'")
    written = pa.ipc.open_file(bucket.get("big.arrow")).read_all()
    assert written["i"].equals(pa.chunked_array([pa.array(range(2_500_000))]))
    assert sum("partNumber" in request.query for request in proxy.requests) == 3 + 1


@pytest.mark.parametrize("fault", ["query", "part", "completion"])
def test_a_failed_upload_is_aborted_and_keeps_the_old_object(
    context, bucket, proxy, failure, fault
):
    bucket.put("big.arrow", b"old")
    source = f"(SELECT i + 1 / (2400000 - i) FROM {NUMBERS})" if fault == "query" else NUMBERS
    if fault == "part":
        proxy.fail_first(1, lambda request: Response(400), lambda r: "partNumber=2" in r.query)
    if fault == "completion":
        late = Response(200, b" <Error><Code>InternalError</Code></Error>")
        proxy.fail_first(1, lambda request: late, lambda r: b"<Complete" in r.body[:9])
    context.sql("SET http_retries = 0")
    code, _ = failure(f"COPY {source} TO '{bucket.url}/big.arrow'")
    assert code == ("division_by_zero" if fault == "query" else "io_error")
    assert bucket.get("big.arrow") == b"old"
    assert sum(r.method == "DELETE" and "uploadId" in r.query for r in proxy.requests) == 1


def test_an_upload_whose_last_response_is_lost_succeeds(context, bucket, proxy):
    proxy.fail_first(1, lambda r: proxy.usual(r) and None, lambda r: b"<Complete" in r.body[:9])
    context.sql(f"COPY {NUMBERS} TO '{bucket.url}/big.arrow'")
    assert pa.ipc.open_file(bucket.get("big.arrow")).read_all().num_rows == 2_500_000


def is_commit(request):
    return request.method == "PUT" and "/_delta_log/0" in request.path


@pytest.mark.parametrize("lost", ["our response", "our request", "our request, and another wins"])
def test_an_exclusive_write_knows_its_own_object_after_a_retry(context, bucket, proxy, rows, lost):
    other = bowstring.SessionContext(**bucket.settings)
    for session in (context, other):
        session.sql(f"ATTACH '{bucket.url}/w' AS w")
    context.sql("CREATE TABLE w.t AS SELECT 1 AS x")

    def lose(request):
        if lost == "our response":
            proxy.usual(request)
        if lost.endswith("wins"):
            other.sql("INSERT INTO w.t VALUES (3)")
        return Response(503)

    proxy.fail_first(1, lose, is_commit)
    context.sql("INSERT INTO w.t VALUES (2)")
    expected = [(1,), (2,), (3,)] if lost.endswith("wins") else [(1,), (2,)]
    assert rows("FROM w.t ORDER BY x") == expected
    assert sum("/_delta_log/0" in key for key in bucket.keys()) == len(expected)  # noqa: SIM118


def test_a_server_that_ignores_conditions_gets_no_commit(context, bucket, failure):
    with FaultyServer() as careless:
        empty = {"GET": Response(200, b"<ListBucketResult/>"), "HEAD": Response(404)}
        careless.answer = lambda r: (
            Response(404)
            if r.method == "GET" and not r.query
            else empty.get(r.method, Response(200))
        )
        context.sql(f"SET s3_endpoint = '{careless.url}'; ATTACH '{bucket.url}/w' AS w")
        assert failure("CREATE TABLE w.t AS SELECT 1 AS x")[0] == "not_supported"
        assert not any(map(is_commit, careless.requests))


def test_a_bucket_is_not_written_as_a_file(bucket, proxy, failure):
    for url in ("s3://new-bucket", "s3://new-bucket/", f"{bucket.url}/folder/"):
        assert failure(f"COPY (SELECT 1 AS x) TO '{url}' (FORMAT csv)")[0] == "io_error"
    assert not proxy.requests


def test_urls_are_confined(context, bucket, proxy, rows, failure):
    for key in ("in/a.csv", "inner/a.csv", "a.csv"):
        bucket.put(key, b"x\n1\n")
    context.sql(f"SET allowed_directories = '{bucket.url}/in/'")
    for path in ("in", "in/", "in/a.csv", "in/*.csv"):
        assert rows(f"FROM '{bucket.url}/{path}'") == [(1,)]
    context.sql(f"COPY (SELECT 1 AS x) TO '{bucket.url}/in/b.csv'")
    proxy.requests.clear()
    for path in ("", "a.csv", "inner/a.csv", "in*/a.csv", "in/../a.csv", "in/*/../../a.csv"):
        assert failure(f"FROM '{bucket.url}/{path}'")[0] == "access_denied"
        assert failure(f"COPY (SELECT 1 AS x) TO '{bucket.url}/{path}'")[0] == "access_denied"
    for sql in (
        f"FROM '{proxy.url}/{bucket.name}/in/a.csv'",
        "FROM 'a.csv'",
        f"SET allowed_directories = '{bucket.url}'",
        f"SET s3_endpoint = '{bucket.endpoint}'",
        "RESET s3_endpoint",
        f"SET gcs_endpoint = '{proxy.url}'",
        f"SET azure_storage_connection_string = 'BlobEndpoint={proxy.url}/a'",
        "SET ca_cert_file = 'a.pem'",
    ):
        assert failure(sql)[0] == "access_denied", sql
    assert failure("SET s3_region = 'x@127.0.0.1/'")[0] == "invalid_argument"
    assert not proxy.requests


def test_a_redirect_from_s3_is_not_followed(bucket, proxy, failure):
    with FaultyServer() as other:
        proxy.answer = lambda request: Response(307, headers={"Location": f"{other.url}/a.csv"})
        assert failure(f"FROM '{bucket.url}/a.csv'")[0] == "io_error"
        assert not other.requests


def test_a_forked_child_has_connections_of_its_own(bucket):
    bucket.put("t.parquet", parquet({"a": noise(200_000)}, row_group_size=50_000))
    script = f"""
import os, bowstring
context = bowstring.SessionContext(**{bucket.settings})
total = lambda: context.sql("SELECT sum(a) FROM '{bucket.url}/t.parquet'").to_arrow()
first, child = total(), os.fork()
assert all(total() == first for _ in range(5))
assert child == 0 or os.waitpid(child, 0)[1] == 0
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True, timeout=60)


def test_workers_read_with_the_clients_settings(context, bucket, proxy, refused):
    put_days(bucket, "a.parquet", lambda day: parquet({"x": [0.5 if day == 20 else day]}))
    bucket.put("a.csv", b"x\n1\n")
    with local_cluster(workers=1) as client:
        frame = context.sql(f"SELECT sum(x) AS x FROM '{bucket.url}/t/'")
        assert frame.to_arrow(client=client)["x"].to_pylist() == [370.5]
        frame.write_csv(f"{bucket.url}/sum.csv", client=client)
        assert bucket.get("sum.csv") == b"x\n370.5\n"
        stale = context.sql(f"FROM '{bucket.url}/a.csv'")
        bucket.put("a.csv", b"x\n2\n")
        with refused("io_error", "has changed since"):
            stale.to_arrow(client=client)
        confine = "SET file_access = false"
        client.run(lambda dask_worker: cluster.worker_context(dask_worker).sql(confine) and None)
        with refused("access_denied"):
            frame.to_arrow(client=client)
