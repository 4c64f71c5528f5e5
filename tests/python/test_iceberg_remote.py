"""Iceberg tables on S3 and on a web server, and the requests that reading them takes."""

import shutil

import pyarrow.parquet as pq
import pytest
from faulty_server import FaultyServer

import bowstring

ALL = [(n,) for n in range(6)]


@pytest.fixture
def settings(bucket, proxy):
    return bucket.settings | {"s3_endpoint": proxy.url}


@pytest.fixture
def context(settings):
    return bowstring.SessionContext(**settings)


@pytest.fixture
def upload(bucket, iceberg_tables):
    def run(name):
        bucket.upload(iceberg_tables / name, name)
        return f"{bucket.url}/{name}"

    return run


def fetched(server, suffix):
    paths = [request.path for request in server.requests if request.method == "GET"]
    return [path for path in paths if path.endswith(suffix)]


@pytest.mark.parametrize("table", ["evolved", "positions", "equalities", "empty"])
def test_a_table_on_s3(upload, rows, iceberg_tables, table):
    local = rows(f"FROM '{iceberg_tables / table}' ORDER BY id")
    assert rows(f"FROM '{upload(table)}' ORDER BY id") == local


def test_only_the_files_of_the_partition_are_fetched(upload, rows, proxy):
    url = upload("plain")
    assert rows(f"SELECT id FROM '{url}' WHERE part = 'a' ORDER BY id") == [(0,), (2,), (4,)]
    assert {path.split("/")[-2] for path in fetched(proxy, ".parquet")} == {"p1000=a"}
    assert len(fetched(proxy, "-m0.avro")) == 2
    proxy.requests.clear()
    assert rows(f"SELECT count(*) FROM '{url}'") == [(6,)]
    assert fetched(proxy, ("-m0.avro", ".parquet")) == []


def test_a_delete_file_is_fetched_once_for_all_its_data_files(upload, rows, proxy, iceberg_tables):
    rows(f"FROM '{upload('equalities')}'")
    names = [path.rpartition("/")[2] for path in fetched(proxy, ".parquet")]
    folder = iceberg_tables / "equalities" / "data"
    deletes = [name for name in names if "id" not in pq.read_schema(folder / name).names]
    assert len(deletes) == len(set(deletes)) > 20


def test_recorded_urls_are_read_and_confined(
    bucket, settings, iceberg_tables, here, rows, tuples, refused
):
    table = shutil.copytree(iceberg_tables / "codec_null", here / "t")
    old = f"file://{iceberg_tables}/plain"
    # Of the same length, so that the Avro files stay valid.
    url = f"s3a://{bucket.name}/".ljust(len(old), "x")
    for path in table.glob("metadata/*"):
        path.write_bytes(path.read_bytes().replace(old.encode(), url.encode()))
    bucket.upload(table, url.rpartition("/")[2])
    shutil.copy(max(table.glob("metadata/*.json")), "saved.json")
    sql = "SELECT id FROM read_iceberg('saved.json') ORDER BY id"
    assert rows(sql) == ALL
    with refused("access_denied"):
        bowstring.SessionContext(**settings, allowed_directories=[str(here)]).sql(sql)
    both = bowstring.SessionContext(**settings, allowed_directories=[str(here), bucket.url])
    assert tuples(both.sql(sql)) == ALL


def test_a_remote_table_cannot_name_local_files(upload, failure):
    code, text = failure(f"FROM '{upload('imported')}'")
    assert code == "invalid_file"
    assert "cannot have local files" in text


def test_there_is_no_table(bucket, failure):
    assert failure(f"FROM read_iceberg('{bucket.url}/nothing')")[0] == "file_not_found"


def test_a_table_on_a_web_server(iceberg_tables, rows, failure):
    table = iceberg_tables / "escaped"
    with FaultyServer() as server:
        for path in filter(lambda path: path.is_file(), table.rglob("*")):
            server.files[f"/t/{path.relative_to(table)}"] = path.read_bytes()
        sql = f"FROM read_iceberg('{server.url}/t{{}}')"
        names = sorted(path.name for path in table.glob("metadata/*.json"))
        assert rows(sql.format(f"/metadata/{names[-1]}")) == [(1, "a b/c?%#")]
        assert "version-hint.text" in failure(sql.format(""))[1]
        # The hint lags behind the last commit.
        server.files["/t/metadata/version-hint.text"] = b"1\n"
        for version, name in enumerate(names, 1):
            server.files[f"/t/metadata/v{version}.metadata.json"] = server.files[
                f"/t/metadata/{name}"
            ]
        assert rows(sql.format("")) == [(1, "a b/c?%#")]
