"""Random frames with offsets from columns, ORDER BY in window calls, and aggregates over both."""

from random import Random

import pyarrow as pa
import pytest

import bowstring
from tests.differential import dialect
from tests.differential.compare import CLUSTERS
from tests.differential.stages import in_stages
from tests.differential.typed.compare import difference

QUERIES = 30
DIRECTIONS = ["", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
AGGREGATES = [
    "sum(x)",
    "count(DISTINCT x)",
    "sum(DISTINCT x)",
    "min(word, 3)",
    "max(x, 2)",
    "arg_min(word, id * 37 % 1009, 3)",
    "arg_max(x, id * 37 % 1009, 2)",
    "mad(x)",
    "mad(x / 4e0)",
    "mad(day)",
    "entropy(word)",
    "quantile_cont(x, [0.75, 0, 0.25])",
    "quantile_cont(day, 0.25)",
    "quantile_disc(word, [-0.5, -0.25])",
    "histogram(word)",
    "histogram(x, [5, -3, 0])",
    "histogram_exact(word, ['b', 'é'])",
    "regr_avgx(k, x)",
]


def rows(random):
    size = random.choice([1, 30, 300])

    def column(values):
        return [random.choice([*values, None]) for _ in range(size)]

    return pa.table(
        {
            "id": pa.array(range(size), pa.int32()),
            "part": pa.array(column([1, 2]), pa.int32()),
            "k": pa.array(column(range(8)), pa.int32()),
            "x": pa.array(column(range(-9, 10)), pa.int32()),
            "word": pa.array(column(["", "b", "é", "a text that is not inline"]), pa.string()),
            "day": pa.array(column(range(19000, 19009)), pa.date32()),
            "reach": pa.array([random.choice([0, 1, 2, 40]) for _ in range(size)], pa.int32()),
        }
    )


def over(random, units, has_own_row=False, may_exclude=False):
    pick = random.choice
    unit = pick(units)
    offsets = ["reach", "id % 4", "3", "(SELECT 2)", "reach + 30"]
    if unit == "ROWS" and not has_own_row:
        offsets.append("reach - 2")
    start = pick(["UNBOUNDED PRECEDING", "CURRENT ROW", *[f"{pick(offsets)} PRECEDING"] * 3])
    end = pick(["UNBOUNDED FOLLOWING", "CURRENT ROW", *[f"{pick(offsets)} FOLLOWING"] * 3])
    order = pick(["k", "x"]) + pick(DIRECTIONS) + (", id" if unit == "ROWS" else "")
    exclude = pick(["", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP"]) if may_exclude else ""
    partition = pick(["", "PARTITION BY part "])
    return f" OVER ({partition}ORDER BY {order} {unit} BETWEEN {start} AND {end}{exclude})"


def query(random):
    pick = random.choice
    order = f"ORDER BY {pick(['word', 'x', 'day'])}{pick(DIRECTIONS)}"
    form = pick(["group", "frame", "frame", "rank", "value", "fill"])
    if form in ("group", "frame"):
        call = pick(AGGREGATES)
        call += pick(["", "", " FILTER (WHERE id % 3 > 0)"])
        if form == "group":
            return f"SELECT min(id) AS id, {call} AS v FROM t GROUP BY part, k ORDER BY 1"
        call += over(random, ["ROWS", "RANGE", "GROUPS"])
    elif form == "rank":
        # DuckDB fails on an empty frame, and miscounts from a row that is outside its frame.
        ranks = [f"{name}({order})" for name in ("rank", "percent_rank", "cume_dist")]
        heads = ["row_number(", "ntile(3 ", "lag(id ", "lead(x, reach + 1, -1 "]
        call = pick([*ranks, *(f"{head}{order}, id)" for head in heads)])
        call += over(random, ["ROWS"], has_own_row=True)
    elif form == "value":
        head = pick(["first_value(x", "last_value(word", "nth_value(x, reach + 1", "last(x"])
        call = f"{head} {order}, id{pick(['', ' IGNORE NULLS'])})"
        # Where a frame that is beside its row has only NULLs, DuckDB takes a value from outside it.
        call += over(random, ["ROWS", "GROUPS"], has_own_row=True, may_exclude=True)
    else:
        call = f"fill(x / 2e0) OVER ({pick(['', 'PARTITION BY k '])}ORDER BY id * id)"
    return f"SELECT id, {call} AS v FROM t ORDER BY id"


@pytest.mark.parametrize("seed", range(8))
def test_random_frames_and_aggregates_agree_with_duckdb(seed):
    random = Random(seed)
    table = rows(random)
    peer = dialect.open_peer([])
    peer.from_arrow(table).create("t")
    plain = bowstring.SessionContext(threads=1, verify_plans=True)
    spilling = bowstring.SessionContext(threads=3, batch_size=7, force_spilling=True)
    for session in (plain, spilling):
        session.register("t", table)
    for _ in range(QUERIES):
        text = query(random)
        expected = peer.execute(text).to_arrow_table()
        answers = {
            "plain": plain.sql(text).to_arrow(),
            "spilling": spilling.sql(text).to_arrow(),
            "to_sql": plain.sql(plain.sql(text).to_sql()).to_arrow(),
            "stages": in_stages(plain.sql(text), **random.choice(CLUSTERS)),
        }
        for way, answer in answers.items():
            fault = difference(answer, expected, 1e-9)
            assert not fault, f"{text}\n{way}: {fault}"
