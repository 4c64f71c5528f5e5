import datetime as dt
import itertools
import operator
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from bowstring import SessionContext, Window, call, case, col, lit, sql_expr, struct, when
from bowstring import functions as F

x = col("x")


@pytest.fixture
def one(context):
    context.sql("CREATE TABLE one AS SELECT 7 AS x, 'Ada' AS s, NULL::INT AS n, {'f': 1} AS r")
    return context.table("one")


@pytest.mark.parametrize(
    ("value", "sql"),
    [
        (None, "NULL"),
        (pd.NA, "NULL"),
        (pd.NaT, "NULL"),
        (True, "true"),
        (1, "1"),
        (-(2**31), "-2147483648"),
        (2**31, "2147483648"),
        (2**63, "9223372036854775808"),
        (1.5, "1.5e0"),
        (Decimal("1.50"), "1.50"),
        (Decimal("-0.05"), "-0.05"),
        ("it's", "'it''s'"),
        (b"\x00\xff", "X'00FF'"),
        (dt.date(2020, 2, 29), "DATE '2020-02-29'"),
        (dt.time(1, 2, 3, 500000), "TIME '01:02:03.5'"),
        (dt.datetime(2020, 2, 29, 1, 2, 3), "TIMESTAMP '2020-02-29 01:02:03'"),
        (
            dt.datetime(2020, 1, 1, 9, tzinfo=dt.timezone(dt.timedelta(hours=9))),
            "TIMESTAMPTZ '2020-01-01 00:00:00+00'",
        ),
        (pd.Timestamp(1), "TIMESTAMP_NS '1970-01-01 00:00:00.000000001'"),
        (dt.timedelta(days=2), "INTERVAL '2 days'"),
        (dt.timedelta(hours=-1), "INTERVAL '-01:00:00'"),
        ([1, None, 2**40], "[1, NULL, 1099511627776]"),
        ([], "[]"),
        ({"a": 1, "b": ["c"]}, "{'a': 1, 'b': ['c']}"),
        (np.int32(3), "3"),
        (np.bool_(False), "false"),
        (np.float64(0.5), "0.5e0"),
        (pa.scalar("a"), "'a'"),
    ],
)
def test_a_value_types_and_labels_as_its_sql_literal(context, one, value, sql):
    assert one.select(lit(value)).to_arrow() == context.sql(f"SELECT {sql}").to_arrow()


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.uint8(200), pa.scalar(200, pa.uint8())),
        (np.float32(0.5), pa.scalar(0.5, pa.float32())),
        (np.datetime64("2020-01-02"), pa.scalar(dt.date(2020, 1, 2))),
        (pa.scalar(None, pa.int16()), pa.scalar(None, pa.int16())),
        (Decimal("1E+3"), pa.scalar(Decimal(1000), pa.decimal128(4, 0))),
        (float("inf"), pa.scalar(float("inf"))),
    ],
)
def test_typed_scalars_keep_their_types(one, value, expected):
    assert one.select(lit(value)).to_arrow()[0][0] == expected


@pytest.mark.parametrize(
    "value", [object(), 10**76, Decimal("NaN"), "\ud800", {1, object()}, dt.time(tzinfo=dt.UTC)]
)
def test_other_values_are_refused(refused, value):
    with refused("invalid_argument"):
        lit(value)


@pytest.mark.parametrize(
    ("expr", "sql"),
    [
        ((x + 1) * 2 - -x, "(x + 1) * 2 - -x"),
        (1 + (2 - 3 * x), "1 + (2 - 3 * x)"),
        (np.int32(2) * x, "2 * x"),
        (x / 2, "fdiv(x, 2)"),
        (14 / x, "fdiv(14, x)"),
        (x**2 + 2**x, "power(x, 2) + power(2, x)"),
        (abs(x), "abs(x)"),
        ((x > 1) & ~(x >= 9) | (x != 7), "x > 1 AND NOT x >= 9 OR x <> 7"),
        (False | (True & (x <= 7)), "false OR true AND x <= 7"),
        (col("s") == "s", "s = 's'"),
        (col("n").is_null() & x.is_not_null(), "n IS NULL AND x IS NOT NULL"),
        (col("n").is_not_distinct_from(None), "n IS NOT DISTINCT FROM NULL"),
        (~x.isin(range(2)), "x NOT IN (0, 1)"),
        (x.between(1, x), "x BETWEEN 1 AND x"),
        (col("s").like("a%") | col("s").ilike("a%"), "s LIKE 'a%' OR s ILIKE 'a%'"),
        (x.cast("decimal(4, 1)"), "CAST(x AS DECIMAL(4,1))"),
        (x.cast(pa.string()), "CAST(x AS VARCHAR)"),
        (col("s").try_cast("int"), "TRY_CAST(s AS INTEGER)"),
        (struct(a="x", b=2).field("a"), "({'a': x, 'b': 2}).a"),
        (col("r.f"), "r.f"),
        (when(x < 0, "s"), "CASE WHEN x < 0 THEN 's' END"),
        (
            when(x < 0, 1).when(x < 9, 2).otherwise(3),
            "CASE WHEN x < 0 THEN 1 WHEN x < 9 THEN 2 ELSE 3 END",
        ),
        (case((x < 0, "a"), otherwise="s"), "CASE WHEN x < 0 THEN 'a' ELSE 's' END"),
        (call("lpad", "s", 5, lit("s")), "lpad(s, 5, 's')"),
        (F.if_(x > 0, "s", None), "if(x > 0, s, NULL)"),
        (F.count("*"), "count(*)"),
        (F.count(lit("*")), "count('*')"),
        (sql_expr("x / 2 AS half"), "x / 2 AS half"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_an_expression_is_its_sql(context, one, expr, sql):
    assert one.select(expr).to_arrow() == context.sql(f"SELECT {sql} FROM one").to_arrow()


@pytest.mark.parametrize("divide", [operator.floordiv, operator.mod, operator.truediv])
@pytest.mark.parametrize(
    "values", [[-7, -6, -2, 1, 2, 7, 2**53 - 1], [-7.5, -2.0, -0.1, 0.1, 1.0, 2.0, 7.5]]
)
def test_division_is_pythons(context, tuples, divide, values):
    pairs = list(itertools.product(values, repeat=2))
    frame = context.from_arrow(pa.table(list(zip(*pairs, strict=True)), names=["a", "b"]))
    found = tuples(frame.select(divide(col("a"), col("b")), divide(3, col("b"))))
    assert found == [(divide(a, b), divide(3, b)) for a, b in pairs]


def test_floor_division_is_exact_and_keeps_nulls(one, tuples, refused):
    frame = one.select(lit(-(2**63) + 1) // 10, lit(Decimal("-7.5")) % 2, col("n") // 2)
    assert tuples(frame) == [((-(2**63) + 1) // 10, Decimal("0.5"), None)]
    with refused("division_by_zero"):
        one.select(x // 0).to_arrow()


def test_floor_division_draws_no_value_twice(context, tuples):
    many = context.sql("FROM range(1000)").select(m=(F.random() - 0.5) % 1)
    assert tuples(many.agg(F.bool_and(col("m").between(0, 1)))) == [(True,)]


@pytest.mark.parametrize(
    ("misuse", "advice"),
    [
        (lambda: (x > 1) and (x < 3), "&"),
        (lambda: 1 < x < 3, "a < x"),
        (lambda: x in [1, 2], "isin"),
        (lambda: 1 in x, "isin"),
        (lambda: list(x), "iterate"),
    ],
)
def test_python_cannot_take_an_expression_for_a_value(misuse, advice):
    with pytest.raises(TypeError, match=advice):
        misuse()


@pytest.mark.parametrize("null", [None, pd.NA, pa.scalar(None, pa.int8())])
def test_comparing_with_none_is_refused(refused, null):
    for compare in (operator.eq, operator.ne, operator.lt, lambda a, b: a.isin([1, b])):
        with refused("invalid_argument", "is_null"):
            compare(x, null)


def test_nothing_is_in_an_empty_list(one, tuples):
    assert tuples(one.select(a=x.isin([]), b=~col("n").isin([]))) == [(False, True)]


@pytest.mark.parametrize(
    ("code", "misuse"),
    [
        ("unknown_type", lambda: SessionContext().sql("SELECT 1 x").select(x.cast("integr"))),
        ("unknown_type", lambda: SessionContext().sql("SELECT 1 x").select(x.cast("int) + (1"))),
        ("invalid_argument", lambda: x.cast(int)),
        ("invalid_argument", lambda: x.isin("abc")),
        ("invalid_argument", lambda: x.over("x", Window())),
        ("invalid_argument", lambda: case(x > 1, 2)),
        ("invalid_argument", lambda: Window(rows=(0, 1), range=(0, 1))),
        ("invalid_argument", lambda: Window(rows=3)),
    ],
)
def test_misuse_is_coded(refused, code, misuse):
    with refused(code):
        misuse()


def test_a_range_frame_takes_durations(context, tuples):
    days = context.from_arrow(pa.table({"d": [dt.datetime(2020, 1, n) for n in (1, 2, 5)]}))
    recent = Window(order_by="d", range=(dt.timedelta(days=-1), 0))
    counts = days.with_column("n", F.count().over(recent)).sort("d").select("n")
    assert tuples(counts) == [(1,), (2,), (1,)]


def test_distinct_counts_null_as_one_value(context, tuples):
    frame, x = context.from_dict({"x": [1, 1, 2, 3, None, None]}), col("x")
    counts = [x.len(), x.len().distinct(), x.n_unique().distinct(), x.null_count().distinct()]
    assert tuples(frame.agg(counts)) == [(6, 4, 4, 1)]
