"""Means and quantiles against exact fractions, for groups and for sliding frames."""

import bisect
import math
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import pyarrow as pa
import pytest

TYPES = {
    "bigint": (pa.int64(), -(2**63), 2**63 - 1),
    "ubigint": (pa.uint64(), 0, 2**64 - 1),
    "money": (pa.decimal128(18, 2), 1 - 10**18, 10**18 - 1),
    "wide": (pa.decimal128(38, 0), 1 - 10**38, 10**38 - 1),
    "fine": (pa.decimal128(38, 30), 1 - 10**38, 10**38 - 1),
}
FRACTIONS = ["0", "0.07", "0.28", "0.5", "0.333333333333333333333333333333333333", "1"]
FRAME = 25


def draw(name, count):
    """Values of every size, many near the type's ends, and some that repeat."""
    kind, low, high = TYPES[name]
    rng = random.Random(name)
    digits = [
        rng.choice(
            [low + rng.randrange(9), high - rng.randrange(9), rng.randint(low, high) >> shift]
        )
        for shift in (rng.randrange(high.bit_length()) for _ in range(count))
    ]
    if pa.types.is_decimal(kind):
        return [Decimal(f"{each}e-{kind.scale}") for each in digits]
    return digits


def expected(values, fraction, descending):
    ordered = sorted(values, reverse=descending)
    exact = [Fraction(value) for value in ordered]
    below, part = divmod(Fraction(fraction) * (len(values) - 1), 1)
    between = exact[below] + (exact[below + 1] - exact[below]) * part if part else exact[below]
    return (
        float(sum(exact) / len(values)),
        float(between),
        ordered[max(math.ceil(Fraction(fraction) * len(values)), 1) - 1],
        Counter(ordered).most_common(1)[0][0],
    )


@pytest.mark.parametrize("direction", ["ASC", "DESC"])
@pytest.mark.parametrize("name", TYPES)
def test_groups_and_frames_are_correctly_rounded(context, rows, name, direction):
    values = draw(name, 200)
    context.register("t", pa.table({"i": range(200), "x": pa.array(values, TYPES[name][0])}))
    for fraction in FRACTIONS:
        within = f"WITHIN GROUP (ORDER BY x {direction})"
        calls = [
            "avg(x)",
            f"percentile_cont({fraction}) {within}",
            f"percentile_disc({fraction}) {within}",
            f"mode() {within}",
        ]
        frames = [values[max(i + 1 - FRAME, 0) : i + 1] for i in range(len(values))]
        right = [expected(frame, fraction, direction == "DESC") for frame in frames]
        sliding = f"""SELECT {", ".join(f"{call} OVER w" for call in calls)} FROM t
            WINDOW w AS (ORDER BY i ROWS {FRAME - 1} PRECEDING) ORDER BY i"""
        grouped = f"""SELECT {", ".join(calls)} FROM t JOIN range(200) e(last)
            ON i BETWEEN last - {FRAME - 1} AND last GROUP BY last ORDER BY last"""
        assert rows(sliding) == right
        assert rows(grouped) == right


@pytest.mark.parametrize(
    "value",
    [
        "i",
        "-i",
        "i * 7919 % 100003",
        "i % 4096",
        "i % 3",
        "'word ' || i",
        "sqrt(i) % 1",
        "if(i % 9 = 0, 'inf'::DOUBLE, -i)",
    ],
)
def test_approx_quantile_is_within_its_stated_error(context, rows, value):
    context.sql(f"CREATE TABLE t AS SELECT {value} AS x FROM range(300000) t(i)")
    ordered = sorted(context.sql("FROM t").to_arrow()["x"].to_pylist())
    fractions = [0, 0.001, 0.25, 0.5, 0.99, 1]
    (found,) = rows(f"SELECT {', '.join(f'approx_quantile(x, {q})' for q in fractions)} FROM t")
    assert (found[0], found[-1]) == (ordered[0], ordered[-1])
    for fraction, each in zip(fractions, found, strict=True):
        first, end = bisect.bisect_left(ordered, each), bisect.bisect_right(ordered, each)
        assert first < end
        assert first / len(ordered) - 0.01 <= fraction <= end / len(ordered) + 0.01


@pytest.mark.parametrize("kind", [pa.int32(), pa.uint32(), pa.int64()], ids=str)
def test_a_variance_of_integers_loses_no_digits_to_a_large_mean(context, rows, kind):
    context.register("t", pa.table({"x": pa.array([2**31 - 2, 2**31 - 1, 2**31 - 1], kind)}))
    assert rows("SELECT var_pop(x), covar_pop(x, x) FROM t") == [pytest.approx((2 / 9,) * 2, 1e-14)]
