from contextlib import contextmanager

import pytest
from faulty_server import FaultyServer

import bowstring
from benchmarks.s3_server import isolate_environment, run_minio
from tests.iceberg import run_with_pyiceberg

isolate_environment()


def _tuples(frame):
    return list(zip(*(column.to_pylist() for column in frame.to_arrow().columns), strict=True))


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def context():
    return bowstring.SessionContext()


@pytest.fixture
def rows(context):
    return lambda sql: _tuples(context.sql(sql))


@pytest.fixture
def failure(context):
    """The code and the text of the error that some SQL gives."""

    def run(sql):
        with pytest.raises(bowstring.Error) as caught:
            context.sql(sql).to_arrow()
        return caught.value.code, str(caught.value)

    return run


@pytest.fixture
def refused():
    """A block that must fail with this code. It gives pytest's record of the error."""

    @contextmanager
    def block(code, match=None):
        with pytest.raises(bowstring.Error, match=match) as caught:
            yield caught
        assert caught.value.code == code, str(caught.value)

    return block


@pytest.fixture
def tuples():
    """The rows of a frame."""
    return _tuples


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with run_minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def bucket(minio):
    """An empty bucket: `SessionContext(**bucket.settings)` reaches it at `bucket.url`."""
    return minio.new_bucket()


@pytest.fixture
def proxy(minio):
    """Stands in front of minio: give its `url` as s3_endpoint to see requests and inject faults."""
    with FaultyServer(minio.port) as server:
        yield server


@pytest.fixture(scope="session")
def iceberg_tables(tmp_path_factory):
    """The folder of the tables that tests/iceberg/write_tables.py describes. Leave it unchanged."""
    folder = tmp_path_factory.mktemp("iceberg")
    run_with_pyiceberg("write_tables", folder)
    return folder
