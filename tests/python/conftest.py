import pytest

import bowstring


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
    def run(sql):
        columns = context.sql(sql).to_arrow().columns
        return list(zip(*(column.to_pylist() for column in columns), strict=True))

    return run


@pytest.fixture
def failure(context):
    """The code and the text of the error that some SQL gives."""

    def run(sql):
        with pytest.raises(bowstring.Error) as caught:
            context.sql(sql).to_arrow()
        return caught.value.code, str(caught.value)

    return run
