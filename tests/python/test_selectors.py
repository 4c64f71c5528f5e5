"""Selectors choose what Polars' do, and keep to the rules for names."""

import datetime as dt
from decimal import Decimal

import polars as pl
import polars.selectors as cs
import pyarrow as pa
import pytest

from bowstring import functions as F
from bowstring import selectors as S

DATA = pl.DataFrame(
    {
        "shop_id": [1, 1, 2],
        "n": pl.Series([3, None, 5], dtype=pl.UInt8),
        "x": [0.5, 1.5, 2.5],
        "price (net)": [Decimal("1.50")] * 3,
        "name": ["a", "b", "c"],
        "ok": [True, False, True],
        "day": [dt.date(2024, 1, 1)] * 3,
        "took": [dt.timedelta(1)] * 3,
        "tags": [["p"], [], ["q", "r"]],
    }
)


@pytest.fixture
def frame(context):
    return context.from_arrow(DATA)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (S.all(), cs.all()),
        (S.numeric(), cs.numeric()),
        (S.integer(), cs.integer()),
        (S.floating(), cs.float()),
        (S.decimal(), cs.decimal()),
        (S.string(), cs.string()),
        (S.boolean(), cs.boolean()),
        (S.temporal(), cs.temporal()),
        (S.nested(), cs.nested()),
        (S.by_type("bigint", pa.large_string()), cs.by_dtype(pl.Int64, pl.String)),
        (S.starts_with("N", "t"), cs.starts_with("n", "t")),
        (S.ends_with("(net)"), cs.ends_with("(net)")),
        (S.contains("_"), cs.contains("_")),
        (S.matches("^.$|ay"), cs.matches("^.$|ay")),
        (S.numeric() - S.ends_with("_id"), cs.numeric() - cs.ends_with("_id")),
        (
            ~S.numeric() & S.contains("a") | S.by_name("x"),
            ~cs.numeric() & cs.contains("a") | cs.by_name("x"),
        ),
        (S.integer().exclude("n"), cs.integer().exclude("n")),
    ],
    ids=str,
)
def test_columns_chosen(frame, ours, theirs):
    chosen = DATA.select(theirs).columns
    assert frame.select(ours).columns == [name for name in DATA.columns if name in chosen]


def test_an_expression_is_repeated_for_each_column(frame, tuples):
    doubled = frame.with_columns(S.integer() * 2)
    assert tuples(doubled) == DATA.with_columns(cs.integer() * 2).rows()
    assert frame.with_columns((S.integer() * 2).alias(r"\0_2")).columns[-2:] == ["shop_id_2", "n_2"]
    sums = frame.group_by("shop_id").agg(F.sum(S.numeric())).sort("shop_id")
    expected = DATA.group_by("shop_id").agg(cs.numeric().sum()).sort("shop_id")
    assert (sums.columns, tuples(sums)) == (expected.columns, expected.rows())
    assert frame.filter(S.integer() > 1).count() == 1
    assert frame.drop(~S.string()).columns == ["name"]
    assert frame.unnest(S.nested()).count() == 3
    assert frame.group_by(S.boolean()).agg(n=F.count()).columns == ["ok", "n"]
    assert tuples(frame.sort(S.floating().desc()).select("name")) == [("c",), ("b",), ("a",)]
    assert tuples(frame.select(S.floating().as_expr() - 1).limit(1)) == [(-0.5,)]


def test_columns_that_share_a_name_stay_apart(frame, tuples, refused):
    few = frame.select("name", "x")
    joined = few.alias("a").join(few.with_column("x", -few["x"]).alias("b"), "name")
    doubled = joined.with_columns(S.floating() * 2).sort("name").limit(1)
    assert tuples(doubled.select(a="a.x", b="b.x")) == [(1.0, -1.0)]
    assert joined.select(S.by_name("b.x")).qualified_columns == ["b.x"]
    with refused("ambiguous_column"):
        joined.select(S.by_name("x"))


def test_choosing_nothing_is_an_error(frame, refused):
    for selector, code in [
        (S.starts_with("zz"), "unknown_column"),
        (S.all().exclude("nope"), "unknown_column"),
        (S.matches("("), "invalid_argument"),
        (S.by_type("nope"), "unknown_type"),
    ]:
        for step in (frame.select, frame.drop, frame.drop_nulls, frame.with_columns):
            with refused(code):
                step(selector)
    with refused("invalid_argument", "as_expr"):
        S.numeric() - 1


def test_a_selector_has_limits(frame, refused):
    many = S.starts_with(*(f"no{i}" for i in range(5000)), "pri")
    assert frame.select(many).columns == ["price (net)"]
    doubled = chained = S.numeric()
    for _ in range(60):
        doubled |= doubled
    for _ in range(30_000):
        chained |= S.boolean()
    for selector in (doubled, chained):
        with refused("limit_exceeded"):
            frame.select(selector)
