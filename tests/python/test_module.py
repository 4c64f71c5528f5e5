import datetime as dt

import pandas as pd
import pyarrow as pa
import pytest

import bowstring


@pytest.fixture
def context():
    context = bowstring.SessionContext(threads=2, memory_limit="1GiB")
    context.register("t1", pa.table({"id": ["aa", "bb"], "name": ["11", "22"]}))
    frame = context.from_arrow(pd.DataFrame({"id": ["aa", "bb"], "name": ["99", "88"]}))
    frame.create_or_replace_temp_view("t2")
    return context


def test_results_leave_in_each_form(context):
    frame = context.sql("SELECT t1.id, t2.name FROM t1 JOIN t2 ON t1.id = t2.id ORDER BY id")
    expected = {"id": ["aa", "bb"], "name": ["99", "88"]}
    assert frame.to_arrow().to_pydict() == expected
    assert pa.table(frame).to_pydict() == expected
    assert frame.to_pandas().to_dict("list") == expected
    assert frame.to_polars().to_dict(as_series=False) == expected


def test_an_error_has_a_code_and_fixes_that_run(context):
    with pytest.raises(bowstring.Error) as caught:
        context.sql("SELECT 'é' AS e, name FROM t1 JOIN t2 USING (id) ORDER BY id")
    assert caught.value.code == "ambiguous_column"
    names = [context.sql(fix).to_arrow()["name"][0].as_py() for fix in caught.value.fixes]
    assert names == ["11", "99"]


def test_parameters_are_values_and_never_sql(context):
    row = context.sql("SELECT ? AS a, ? + 1 AS b, ? AS c", ["'; --", dt.date(2020, 1, 1), None])
    assert row.to_arrow().to_pylist() == [{"a": "'; --", "b": dt.date(2020, 1, 2), "c": None}]
    assert (
        context.sql("FROM t1 WHERE id = $id LIMIT $n", {"id": "bb", "n": 5}).to_arrow().num_rows
        == 1
    )


@pytest.mark.parametrize(
    ("code", "call"),
    [
        ("unknown_setting", lambda _: bowstring.SessionContext(speed=11)),
        ("invalid_argument", lambda _: bowstring.SessionContext(threads=-1)),
        ("invalid_argument", lambda context: context.register("t", [1, 2])),
        ("invalid_argument", lambda context: context.sql("SELECT $1", [object()])),
        ("file_not_found", lambda context: context.register("t", "missing.csv")),
        ("duplicate_output", lambda context: context.sql("FROM t1, t2").to_arrow()),
    ],
)
def test_bad_input_is_coded(context, code, call):
    with pytest.raises(bowstring.Error) as caught:
        call(context)
    assert caught.value.code == code
