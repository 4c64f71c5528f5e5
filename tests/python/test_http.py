"""Reading from web servers, good and bad, and keeping secrets out of what is shown."""

import gzip
import io
import os
import random
import subprocess
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from faulty_server import FaultyServer, Response

from benchmarks.s3_server import free_port

NUMBERS = random.Random(0).choices(range(1 << 40), k=120_000)
TOTAL = [(sum(NUMBERS),)]
SECRET = "hunter2"


def parquet(numbers):
    out = io.BytesIO()
    pq.write_table(pa.table({"x": numbers}), out, row_group_size=40_000, use_dictionary=False)
    return out.getvalue()


CSV = ("x\n" + "".join(f"{number}\n" for number in NUMBERS)).encode()
FILES = {"/t.parquet": parquet(NUMBERS), "/t.csv": CSV, "/t.csv.gz": gzip.compress(CSV, 1)}


@pytest.fixture
def web():
    with FaultyServer() as server:
        server.files = FILES | {"/a.csv": b"x\n1\n"}
        yield server


def is_later_range(request):
    return not request.headers.get("Range", "bytes=0-").startswith(("bytes=0-", "bytes=-"))


def redirect(location):
    return Response(302, headers={"Location": location})


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize(
    "server", ["usual", "no ranges", "no suffix ranges", "short ranges", "no ETag", "weak ETag"]
)
def test_any_kind_of_server_gives_the_rows(web, rows, path, server):
    def answer(request):
        wanted = request.headers.get("Range", "")
        if server == "no ranges":
            del request.headers["Range"]
        if server == "no suffix ranges" and wanted.startswith("bytes=-"):
            return Response(416)
        if server == "short ranges" and is_later_range(request):
            first, last = map(int, wanted.removeprefix("bytes=").split("-"))
            request.headers.replace_header("Range", f"bytes={first}-{min(last, first + 99_999)}")
        response = web.usual(request)
        if server == "no ETag":
            del response.headers["ETag"]
        if server == "weak ETag":
            response.headers["ETag"] = 'W/"1"'
        return response

    web.answer = answer
    assert rows(f"SELECT sum(t.x) FROM '{web.url}{path}?a=b*#c'") == TOTAL
    if server == "no ranges":
        assert len(web.requests) == 1
    if server.endswith("ETag"):
        assert not any(map(is_later_range, web.requests))


def test_a_url_may_be_pasted_or_encoded_and_need_not_name_a_format(web, rows):
    web.files = {"/é b.csv": b"x\n1\n", "/download": FILES["/t.parquet"], "/": b'{"x": 1}'}
    for path in ("/é b.csv", "/%C3%A9%20b.csv", "/", ""):
        assert rows(f"FROM '{web.url}{path}'") == [(1,)]
    assert rows(f"SELECT sum(x) FROM '{web.url}/download?id=3'") == TOTAL


def test_an_empty_file_fails_as_a_local_one_does(web, here, failure):
    for name in ("e.csv", "e.parquet"):
        web.files[f"/{name}"] = b""
        (here / name).touch()
        assert failure(f"FROM '{web.url}/{name}'")[0] == failure(f"FROM '{name}'")[0]


@pytest.mark.parametrize("when", [lambda request: True, is_later_range], ids=["first", "later"])
@pytest.mark.parametrize("fault", ["500", "503", "429", "closed", "cut", "silent"])
def test_a_passing_fault_is_retried(context, web, rows, fault, when):
    def fail(request):
        if fault == "cut":
            response = web.usual(request)
            return Response(response.status, response.body[::-1], response.headers, cut_at=5000)
        if fault == "silent":
            return web.hang(request)
        return None if fault == "closed" else Response(int(fault), b"oops")

    web.fail_first(1, fail, when)
    context.sql("SET http_timeout = '500ms'")
    assert rows(f"SELECT sum(x) FROM '{web.url}/t.parquet'") == TOTAL
    assert len(web.requests) >= 1 + 3 + 1


@pytest.mark.parametrize(
    ("status", "code", "requests"),
    [
        (503, "io_error", 3),
        (404, "file_not_found", 1),
        (403, "access_denied", 1),
        (418, "io_error", 1),
    ],
)
def test_retries_are_bounded(context, web, failure, status, code, requests):
    web.answer = lambda request: Response(status)
    context.sql("SET http_retries = 2")
    assert failure(f"FROM '{web.url}/a.csv'")[0] == code
    assert len(web.requests) == requests


def test_a_server_that_is_down_or_silent_is_named(context, web, failure):
    context.sql("SET http_retries = 0; SET http_timeout = '50ms'")
    web.answer = web.hang
    for server in (web.url, f"http://127.0.0.1:{free_port()}"):
        code, text = failure(f"FROM '{server}/a.csv'")
        assert code == "io_error"
        assert f"cannot reach '{server}/a.csv'" in text


@pytest.mark.parametrize("when", [lambda request: True, is_later_range], ids=["first", "later"])
@pytest.mark.parametrize("wait", ["response", "retry"])
def test_a_query_is_cancelled_in_mid_request(context, web, failure, when, wait):
    def stall(request):
        threading.Timer(0.05, context.interrupt).start()
        return web.hang(request) if wait == "response" else Response(503, b"", {"Retry-After": 999})

    web.fail_first(1000, stall, when)
    context.sql("SET http_timeout = 0; SET http_retries = 100")
    assert failure(f"SELECT sum(x) FROM '{web.url}/t.parquet'")[0] == "cancelled"


def test_a_query_that_has_its_rows_does_not_wait_for_the_rest(context, web, rows):
    web.files["/t.parquet"] = parquet(NUMBERS * 2)
    web.fail_first(1000, web.hang, lambda r: is_later_range(r) and "=4-" not in r.headers["Range"])
    context.sql("SET http_timeout = 0; SET threads = 1")
    assert rows(f"FROM '{web.url}/t.parquet' WHERE x % 1 = 0 LIMIT 1") == [(NUMBERS[0],)]


@pytest.mark.parametrize("change", ["bytes", "time", "size", "removal", "offset"])
def test_a_file_that_changes_is_an_error(web, failure, change):
    def answer(request):
        is_changed = is_later_range(request)
        if is_changed and change == "removal":
            return Response(404)
        if is_changed and change in ("bytes", "size"):
            web.files["/t.csv"] = CSV[:-2] + b"9\n" if change == "size" else CSV[:-3] + b"00\n"
            web.files["/t.csv"] += b"1\n" if change == "size" else b""
        if is_changed and change == "offset":
            request.headers.replace_header("Range", "bytes=1-100")
        response = web.usual(request)
        if change == "size":
            response.headers["ETag"] = '"always"'
        if change == "time":
            del response.headers["ETag"]
            response.headers["Last-Modified"] = f"Sat, 01 Jan 2000 00:00:0{is_changed:d} GMT"
        return response

    web.answer = answer
    code, text = failure(f"SELECT sum(x) FROM '{web.url}/t.csv'")
    assert code == "io_error"
    assert ("other bytes" if change == "offset" else "has changed") in text


def test_redirects(web, rows, failure):
    with FaultyServer() as other:
        other.files = FILES
        places = {"/t.parquet": "/b", "/b": f"{other.url}/t.parquet", "/loop": "/loop"}
        places["/local"] = "file:///dev/null"
        web.answer = lambda request: redirect(places[request.path])
        with_user = web.url.replace("://", f"://me:{SECRET}@")
        assert rows(f"SELECT sum(x) FROM '{with_user}/t.parquet'") == TOTAL
        assert all("Authorization" in request.headers for request in web.requests)
        assert not any("Authorization" in request.headers for request in other.requests)
    assert "more than 10 times" in failure(f"FROM '{web.url}/loop'")[1]
    assert "away from HTTP" in failure(f"FROM '{web.url}/local'")[1]


def test_tls_is_verified(context, web, here, rows, failure):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    command += " -keyout key.pem -out cert.pem -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(command.split(), check=True, capture_output=True)
    with FaultyServer(certificate=("cert.pem", "key.pem")) as secure:
        secure.files = FILES
        sql = f"SELECT sum(x) FROM '{secure.url}/t.parquet'"
        code, text = failure(sql)
        assert code == "io_error"
        assert "ca_cert_file" in text
        assert not secure.requests
        context.sql(f"SET ca_cert_file = '{here}/cert.pem'")
        assert rows(sql) == TOTAL
        assert failure(sql.replace("127.0.0.1", "localhost"))[0] == "io_error"
        context.sql("RESET ca_cert_file")
        assert failure(sql)[0] == "io_error"
        context.sql(f"SET ca_cert_file = '{here}/cert.pem'")
        secure.answer = lambda request: redirect(f"{web.url}/t.parquet")
        assert "from HTTPS to HTTP" in failure(sql)[1]


@pytest.mark.parametrize("setting", ["file_access = false", "allowed_directories = '.'"])
def test_a_confined_program_has_no_network(context, web, here, failure, setting):
    context.sql(f"SET s3_endpoint = '{web.url}'; SET gcs_endpoint = '{web.url}'")
    context.sql(f"SET azure_storage_connection_string = 'BlobEndpoint={web.url}/a'; SET {setting}")
    for url in (f"{web.url}/a.csv", "s3://b/a.csv", "s3://b/t/", "gs://b/t", "az://b/*.csv"):
        for sql in (
            f"FROM '{url}'",
            f"FROM read_delta('{url}')",
            f"COPY (SELECT 1 AS x) TO '{url}'",
            f"SET allowed_directories = '{url}'",
        ):
            assert failure(sql)[0] == "access_denied", sql
    assert not web.requests


def test_a_web_folder_confines_urls_and_redirects(context, web, rows, failure):
    web.files["/in/a.csv"] = b"x\n1\n"
    with FaultyServer() as other:
        places = {"/in/ok": "a.csv", "/in/up": "../a.csv", "/in/out": f"{other.url}/in/a.csv"}
        web.answer = lambda r: redirect(places[r.path]) if r.path in places else web.usual(r)
        context.sql(f"SET allowed_directories = '{web.url}/in'")
        assert rows(f"FROM '{web.url}/in/ok?next=../x'") == [(1,)]
        for path in (
            *("/in/up", "/in/out", "/a.csv", "/inner/a.csv", "/in/../a.csv", "/in/%2e%2e/a.csv"),
            *("/in/..%2fa.csv", "/in/..;/a.csv", "/in/..\\a.csv", "/a.csv?/in/", "/a.csv#/in/"),
            f"@{other.url.removeprefix('http://')}/in/a.csv",
        ):
            assert failure(f"FROM '{web.url}{path}'")[0] == "access_denied", path
        assert not other.requests
    assert {request.path for request in web.requests} == {*places, "/in/a.csv"}


def test_a_web_server_is_not_written_to(web, failure):
    assert failure(f"COPY (SELECT 1 AS x) TO '{web.url}/a.csv'")[0] == "not_supported"


@pytest.mark.parametrize(
    "name",
    [
        *("s3_access_key_id", "s3_secret_access_key", "s3_session_token", "gcs_access_token"),
        "azure_storage_connection_string",
    ],
)
def test_a_secret_setting_is_never_shown(context, rows, failure, name):
    context.sql(f"SET {name} = '{SECRET}'")
    assert rows(f"SELECT current_setting('{name}')") == [("********",)]
    assert SECRET not in str(rows("SHOW ALL")) + repr(context)
    for sql in (
        f"SET {name} = '{SECRET}'; SELECT nothing",
        f"SET {name} TO '{SECRET}\n'",
        f"SET {name} '{SECRET}'",
        f"SET {name} = {SECRET} x",
        f'SET {name.upper()} = /* mine */ "{SECRET}" x',
        f"SET {name} = '{SECRET}",
        f"SET {name}x = '{SECRET}'",
        f"SET lock_settings = true; SET {name} = $${SECRET}$$",
    ):
        assert SECRET not in failure(sql)[1], sql


@pytest.mark.parametrize(
    "form",
    [
        "http://me:{}@{}/a.csv",
        "http://me:x={}@{}/a.csv",
        "http://{1}/a.csv?v=1&X-Amz-Signature={0}",
        "http://{1}/a.csv?sig={0}",
        "http://me:my {}@{}/a.csv",
        "http://{1}/my a.csv?q=a b&api_key={0}",
    ],
)
def test_a_secret_in_a_url_is_sent_but_never_shown(context, web, rows, failure, form):
    url = form.format(SECRET, web.url.removeprefix("http://"))
    web.files["/my a.csv"] = web.files["/a.csv"]
    sql = f"SELECT * FROM read_csv('{url}', filename = true)"
    context.sql(f"CREATE VIEW v AS {sql}")
    context.sql(f"CREATE MACRO m() AS TABLE {sql}")
    context.register("t", url)
    shown = [
        rows("SHOW FUNCTIONS LIKE 'm'"),
        *(rows(f"{verb} {sql}") for verb in ("", "EXPLAIN", "EXPLAIN ANALYZE", "EXPLAIN LINEAGE")),
        *(rows(f"{verb} FROM {name}") for verb in ("EXPLAIN", "EXPLAIN LINEAGE") for name in "vt"),
        rows("FROM information_schema.tables"),
        context.sql(sql).to_sql(),
        context.sql(sql).lineage(),
        [str(finding) for finding in context.check(f"SELECT y FROM '{url}'")],
        failure(f"SELECT y FROM '{url}'"),
        failure(f"SELECT 1 '{url}'"),
        failure(f"FROM read_parquet('{url}')"),
        failure(f"FROM '{url.replace('a.csv', 'b.csv')}'"),
    ]
    assert SECRET not in str(shown)
    assert SECRET in web.requests[0].query or "Authorization" in web.requests[0].headers


@pytest.mark.parametrize(
    "form",
    [
        "http://me:a/{}@127.0.0.1/a.csv",
        "http://me:a#{}@127.0.0.1/a.csv",
        "postgres://me:{}@127.0.0.1/db",
        "abfss://127.0.0.1/a.csv?sig={}",
        "https://127.0.0.1/it''s.csv?q=''a''&token={}",
    ],
)
def test_a_secret_in_a_url_that_is_refused_is_not_shown(context, failure, form):
    context.sql("SET file_access = false")
    text = failure(f"FROM '{form.format(SECRET)}'")[1]
    assert SECRET not in text
    assert "127.0.0.1/" in text


def test_a_port_and_an_at_sign_are_no_password(web, rows):
    web.files["/@me/a.csv"] = b"x\n1\n"
    url = f"{web.url}/@me/a.csv"
    assert rows(f"FROM read_csv('{url}', filename = true)") == [(1, url)]


def test_a_web_page_is_not_taken_for_csv(web, rows, failure):
    html = {"Content-Type": "text/html; charset=utf-8"}
    web.answer = lambda request: Response(200, b"\n<!DOCTYPE html>\n<p>Sign in</p>\n", html)
    code, text = failure(f"FROM '{web.url}/a.csv'")
    assert code == "not_supported"
    assert "is a web page" in text
    web.answer = lambda request: Response(200, b"x\n1\n", html)
    assert rows(f"FROM '{web.url}/a.csv'") == [(1,)]


def test_a_whole_body_must_be_as_long_as_a_range_has_told(web, failure):
    def answer(request):
        if "Range" in request.headers:
            return Response(206, CSV[:10], {"Content-Range": f"bytes 0-9/{len(CSV)}"})
        return Response(200, CSV[: len(CSV) // 2])

    web.answer = answer
    assert failure(f"FROM '{web.url}/t.csv'")[0] == "io_error"


def test_the_shell_reads_a_url(web):
    command = [os.environ["BOWSTRING_SHELL"], "-c", f"SELECT sum(x) FROM '{web.url}/t.csv.gz'"]
    assert str(sum(NUMBERS)) in subprocess.run(command, capture_output=True, text=True).stdout
