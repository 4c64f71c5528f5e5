"""gs:// and az://, against small stand-ins for the two services' documented requests."""

import hashlib
import io
import json
from urllib.parse import parse_qsl

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from faulty_server import FaultyServer, Response

import bowstring

CHANGED_AT = "Sat, 01 Jan 2000 00:00:00 GMT"


def version_of(data):
    return int(hashlib.sha1(data).hexdigest()[:12], 16)


def part_of(data, wanted, headers):
    first, _, last = wanted.removeprefix("bytes=").partition("-")
    part = data[int(first) : int(last) + 1 if last else None]
    whole = f"bytes {first}-{int(first) + len(part) - 1}/{len(data)}"
    return Response(206, part, headers | {"Content-Range": whole})


def listing(files, query):
    """The files and the folders."""
    prefix = query.get("prefix", "")
    names = sorted(name for name in files if name.startswith(prefix))
    deep = [name for name in names if "delimiter" in query and "/" in name[len(prefix) :]]
    folders = {name[: name.index("/", len(prefix)) + 1] for name in deep}
    return [name for name in names if name not in deep], sorted(folders)


def google(files, request):
    def describe(name):
        data = files[name]
        numbers = {"size": str(len(data)), "generation": str(version_of(data))}
        return {"bucket": "b", "name": name, "updated": "2000-01-01T00:00:00Z"} | numbers

    def reply(value):
        return Response(200, json.dumps(value).encode())

    query = dict(parse_qsl(request.query))
    name = request.path.partition("/b/b/o/")[2]
    if request.headers["Authorization"] != "Bearer hunter2":
        return Response(403)
    if request.path.startswith("/upload/") and request.method == "POST":
        name = query.get("name") or json.loads(request.body)["name"]
        files[name] = b""
        return Response(200, headers={"Location": f"http://{request.headers['Host']}/b/b/o/{name}"})
    if request.method == "PUT":
        files[name] += request.body
        if not request.headers["Content-Range"].endswith("*"):
            return reply(describe(name))
        return Response(308, headers={"Range": f"bytes=0-{len(files[name]) - 1}"})
    if "/rewriteTo/" in name:
        source, target = name.split("/rewriteTo/b/b/o/")
        files[target] = files[source]
        return reply({"done": True, "resource": describe(target)})
    if request.path.endswith("/b/b"):
        return reply({"name": "b"})
    if not name:
        names, folders = listing(files, query)
        return reply({"items": [describe(name) for name in names], "prefixes": folders})
    if name not in files or query.get("generation") not in (None, describe(name)["generation"]):
        return Response(404)
    if request.method == "DELETE":
        del files[name]
        return Response(204)
    if query.get("alt") == "media":
        return part_of(files[name], request.headers.get("Range", "0-"), {})
    return reply(describe(name))


def azure(files, request):
    query = dict(parse_qsl(request.query))
    name = request.path.removeprefix("/devstoreaccount1/b").removeprefix("/")
    if query.get("sig") != "hunter2":
        return Response(403, headers={"x-ms-error-code": "AuthenticationFailed"})
    if query.get("comp") == "list":
        names, folders = listing(files, query)
        blobs = "".join(
            f"<Blob><Name>{name}</Name><Properties><Last-Modified>{CHANGED_AT}</Last-Modified>"
            f"<Content-Length>{len(files[name])}</Content-Length></Properties></Blob>"
            for name in names
        ) + "".join(f"<BlobPrefix><Name>{folder}</Name></BlobPrefix>" for folder in folders)
        body = f"<EnumerationResults><Blobs>{blobs}</Blobs></EnumerationResults>"
        return Response(200, body.encode())
    if name and name not in files:
        return Response(404, headers={"x-ms-error-code": "BlobNotFound"})
    data = files.get(name, b"")
    headers = {
        "ETag": f'"{version_of(data)}"',
        "Last-Modified": CHANGED_AT,
        "x-ms-creation-time": CHANGED_AT,
        "x-ms-blob-type": "BlockBlob",
        "x-ms-server-encrypted": "true",
        "x-ms-lease-state": "available",
        "x-ms-lease-status": "unlocked",
        "x-ms-has-immutability-policy": "false",
        "x-ms-has-legal-hold": "false",
    }
    wanted = request.headers.get("x-ms-range")
    return part_of(data, wanted, headers) if wanted else Response(200, data, headers)


@pytest.fixture(params=["gs", "az"])
def scheme(request):
    return request.param


@pytest.fixture
def store(scheme):
    with FaultyServer() as server:
        server.answer = lambda request: (google if scheme == "gs" else azure)(server.files, request)
        yield server


@pytest.fixture
def context(store):
    account = f"BlobEndpoint={store.url}/devstoreaccount1;SharedAccessSignature=sv=1&sig=hunter2"
    return bowstring.SessionContext(
        gcs_endpoint=store.url, gcs_access_token="hunter2", azure_storage_connection_string=account
    )


def parquet(values):
    out = io.BytesIO()
    pq.write_table(pa.table({"x": values}), out)
    return out.getvalue()


def test_files_folders_and_globs(store, scheme, rows, failure):
    store.files |= {f"t/k={k}/a b.parquet": parquet([k * 10]) for k in (1, 2)}
    store.files["a.csv"] = b"x\n7\n"
    assert rows(f"FROM '{scheme}://b/a.csv'") == [(7,)]
    for path in ("t", "t/", "t/k=*/*.parquet"):
        assert rows(f"FROM '{scheme}://b/{path}'") == [(10, 1), (20, 2)]
    for path in ("z.csv", "z/", "t/z*"):
        assert failure(f"FROM '{scheme}://b/{path}'")[0] == "file_not_found"


def test_an_object_that_changes_is_an_error(context, store, scheme, refused):
    store.files["a.parquet"] = parquet([1, 2])
    frame = context.sql(f"FROM '{scheme}://b/a.parquet'")
    store.files["a.parquet"] = parquet([3, 4])
    with refused("io_error", "has changed since"):
        frame.to_arrow()


def test_a_refusal_shows_no_secret(store, scheme, failure):
    store.answer = lambda request: Response(403)
    code, text = failure(f"FROM '{scheme}://b/a.csv'")
    assert (code, "hunter2" in text) == ("access_denied", False)


def test_a_silent_server_is_not_waited_for(context, store, scheme, failure):
    def late(request):
        context.interrupt()
        store.ended.wait()
        return Response(403)

    store.answer = late
    assert failure(f"FROM '{scheme}://b/a.csv'")[0] == "cancelled"


@pytest.mark.parametrize("scheme", ["gs"])
def test_a_delta_table_is_not_written_without_conditional_writes(context, store, failure):
    context.sql("ATTACH 'gs://b/w' AS w")
    assert failure("CREATE TABLE w.t AS SELECT 1 AS x")[0] == "not_supported"
    assert not store.files


@pytest.mark.parametrize("scheme", ["gs"])
def test_a_file_is_replaced_only_by_a_whole_one(context, store, failure):
    store.files["t/a.csv"] = b"old"
    assert (
        failure("COPY (SELECT 1 / i FROM range(2) t(i)) TO 'gs://b/t/a.csv'")[0]
        == "division_by_zero"
    )
    assert store.files == {"t/a.csv": b"old"}
    context.sql("COPY (SELECT 1 AS x) TO 'gs://b/t/a.csv'")
    assert store.files == {"t/a.csv": b"x\n1\n"}
