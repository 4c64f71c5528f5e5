"""Random PIVOTs, UNPIVOTs, ASOF and POSITIONAL joins and LIMITs against DuckDB."""

from collections import Counter
from random import Random

import pytest

import bowstring
from tests.differential.compare import SETTINGS, answer_through_to_sql, rows_of
from tests.differential.dialect import open_peer

QUERIES_PER_SEED = 40


def tables(random):
    def cell(values):
        return random.choice([*values, "NULL"])

    statements = []
    for name in "lr":
        # Which of several equally near rows matches is not specified, so times are distinct.
        times = random.sample(range(150), random.choice([1, 8, 100]))
        rows = [
            f"({cell('123')}, {cell([repr(s) for s in 'abé'])}, {t}, {cell('159')}, {cell('27')})"
            for t in times
        ]
        statements += [
            f"CREATE TABLE {name} (k INTEGER, s VARCHAR, t INTEGER, v INTEGER, w BIGINT)",
            f"INSERT INTO {name} VALUES {', '.join(rows)}",
        ]
    return statements


def some(random, choices, least=1):
    return random.sample(choices, random.randint(least, min(2, len(choices))))


def pivot(random):
    measures = ["sum(v)", "count(*)", "count(DISTINCT w)", "max(v) + 1", "coalesce(min(w), 0)"]
    using = ", ".join(f"{m} AS m{i}" for i, m in enumerate(some(random, measures)))
    listed = ["k IN (3, 1 AS one, NULL)", "s IN ('é', 'z', a)"]
    groups = random.choice(["", " GROUP BY w", " GROUP BY v, w"])
    if random.random() < 0.3:
        return f"FROM l PIVOT ({using} FOR {' '.join(some(random, listed))}{groups})"
    on = random.choice([listed, ["k", "s"], ["t", "k % 2"], ["s || k", "t IN (FROM range(70))"]])
    return f"PIVOT l ON {', '.join(some(random, on))} USING {using}{groups or ' GROUP BY w'}"


def unpivot(random):
    nulls = random.choice(["", "INCLUDE NULLS", "EXCLUDE NULLS"])
    columns = ", ".join(some(random, ["k", "v AS vee", "w + 1", "t"]))
    return random.choice(
        [
            f"UNPIVOT l ON {columns}",
            "UNPIVOT l ON * EXCLUDE (s, t) INTO NAME n VALUE x",
            f"FROM l UNPIVOT {nulls} (x FOR n IN ({columns}))",
            f"FROM l UNPIVOT {nulls} ((x, y) FOR n IN ((k, v), (t, w) AS other))",
        ]
    )


def asof(random):
    """DuckDB's ASOF join mismatches NULLs and can hang, so it is given the join's definition."""
    kind = random.choice(["", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"])
    columns = "l.t, l.s" if kind in ("SEMI", "ANTI") else "l.t, l.v, r.t AS rt, r.s"
    op, mirrored = random.choice([(">=", "<="), (">", "<"), ("<=", ">="), ("<", ">")])
    with_nulls = f"l.v * 9 {op} CASE WHEN r.t % 5 > 0 THEN r.t END"
    terms = [random.choice([f"l.t {op} r.t", f"r.t {mirrored} l.t", with_nulls])]
    keys = ["l.k = r.k", "r.s = l.s", "l.v + 1 = r.w", "l.k IS NOT DISTINCT FROM r.k"]
    terms += some(random, keys, least=0)
    others = ["r.v > 1", "l.w = 2"] + ([] if kind in ("RIGHT", "FULL") else ["l.v <> r.v"])
    terms += some(random, others, least=0)
    random.shuffle(terms)
    condition = " AND ".join(terms)
    written = f"ON {condition}"
    if op == ">=" and random.random() < 0.5:
        condition, written = "l.k = r.k AND l.t >= r.t", "USING (k, t)"
    nearest = f"(SELECT {'max' if '>' in op else 'min'}(r.t) FROM r WHERE {condition})"
    return (
        f"SELECT {columns} FROM l ASOF {kind} JOIN r {written}",
        f"SELECT {columns} FROM (SELECT *, {nearest} AS n FROM l) l {kind} JOIN r ON r.t = l.n",
    )


def positional(random):
    side = random.choice(["r", "(FROM r WHERE v > 1) r", "(FROM r ORDER BY t DESC) r"])
    return f"SELECT l.t, r.t AS rt FROM l POSITIONAL JOIN {side}"


def limit(random):
    counts = ["(SELECT min(v) FROM r)", "(SELECT count(*) FROM r WHERE k = 1)", "2.5", "NULL"]
    count = random.choice([*counts, "50%", "25 PERCENT", "(SELECT 75)%"])
    offset = "" if "%" in count or "PERCENT" in count else f"OFFSET {random.choice(counts)}"
    return f"SELECT t, s FROM l ORDER BY t {random.choice(['', 'DESC'])} LIMIT {count} {offset}"


@pytest.mark.parametrize("seed", range(4))
def test_query_forms_agree(seed):
    random = Random(seed)
    statements = tables(random)
    peer = open_peer(statements)
    context = bowstring.SessionContext(verify_plans=True, **SETTINGS[seed % len(SETTINGS)])
    for statement in statements:
        context.sql(statement)
    for _ in range(QUERIES_PER_SEED):
        made = random.choice([pivot, pivot, unpivot, asof, asof, positional, limit])(random)
        text, peer_text = made if isinstance(made, tuple) else (made, made)
        theirs = peer.execute(peer_text)
        names = [column[0] for column in theirs.description]
        expected = Counter(theirs.fetchall())
        ours = context.sql(text).to_arrow()
        assert (ours.column_names, rows_of(ours)) == (names, expected), text
        assert answer_through_to_sql(context, text) == expected, text
