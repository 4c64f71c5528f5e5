"""Lists of a fixed size, in and out of Arrow and files."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

PAIR = pa.list_(pa.int32(), 2)


def only_column(context, sql):
    table = context.sql(sql).to_arrow()
    table.validate(full=True)
    return table.column(0)


def test_the_size_is_part_of_the_type_both_ways(context):
    context.register("t", pa.table({"c": pa.array([[1, 2], None, [3, None]], PAIR).slice(1)}))
    assert only_column(context, "SELECT typeof(c) FROM t").to_pylist() == ["INTEGER[2]"] * 2
    made = only_column(
        context, "SELECT CASE WHEN c IS NOT NULL THEN array_value(c, NULL) END FROM t"
    )
    assert made.type == pa.list_(PAIR, 2)
    assert made.to_pylist() == [None, [[3, None], None]]


@pytest.mark.parametrize(
    ("call", "expected"),
    [("c[2:]", [2]), ("list_distinct(c)", [2]), ("c || [5]", [2, 2, 5]), ("flatten([c])", [2, 2])],
)
def test_a_list_function_gives_a_list_of_any_size(context, call, expected):
    context.register("t", pa.table({"c": pa.array([[2, 2]], PAIR)}))
    result = only_column(context, f"SELECT {call} FROM t")
    assert (result.type, result.to_pylist()) == (pa.list_(pa.int32()), [expected])


def test_files_of_different_sizes_make_a_list(context, tmp_path):
    for name, values in [("a", [1, 2]), ("b", [3])]:
        column = pa.array([values], pa.list_(pa.int32(), len(values)))
        pq.write_table(pa.table({"c": column}), tmp_path / f"{name}.parquet")
    assert only_column(context, f"FROM '{tmp_path}/*.parquet'").to_pylist() == [[1, 2], [3]]


@pytest.mark.parametrize("format", ["csv", "json", "parquet"])
def test_a_declared_size_is_checked(context, refused, tmp_path, format):
    path = tmp_path / f"rows.{format}"
    context.sql(f"COPY (SELECT [1, 2] AS c, 0 AS d) TO '{path}'")
    declare = (
        "CREATE OR REPLACE EXTERNAL TABLE t (c INTEGER[{}], d INTEGER) STORED AS {} LOCATION '{}'"
    )
    context.sql(declare.format(2, format, path))
    assert only_column(context, "FROM t").to_pylist() == [[1, 2]]
    context.sql(declare.format(3, format, path))
    with refused("invalid_cast"):
        only_column(context, "SELECT c[1] FROM t")


def test_nulls_cannot_take_unbounded_memory(context, refused):
    with refused("limit_exceeded"):
        only_column(context, "SELECT NULL::INTEGER[100000][100000]")
