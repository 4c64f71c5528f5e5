"""Inputs large enough for partitions, parallel builds and parallel sorts, against DuckDB."""

import pyarrow as pa
import pytest

import bowstring
from benchmarks import answers, data
from benchmarks.worker import open_bowstring

TABLE = """
    SELECT i, hash(i // 3)::HUGEINT::DOUBLE AS real, (hash(i // 2) >> 1)::BIGINT AS sparse,
           nullif(hash(i) % 90000, 7)::INT AS dense, nullif(i % 5, 4) AS few,
           'a shared beginning ' || hash(i % 70000) AS text
    FROM range(200000) t(i)"""


@pytest.fixture(scope="module")
def engines():
    peer = data.connect()
    peer.execute("SET default_null_order = 'nulls_last_on_asc_first_on_desc'")
    peer.execute(f"CREATE TABLE t AS {TABLE}")
    ours = open_bowstring({"t": peer.table("t").to_arrow_table()}, 4)
    return ours, lambda sql: peer.execute(sql).to_arrow_table()


@pytest.mark.parametrize(
    "sql",
    [
        *(
            f"SELECT {k}, count(*), min(text), sum(i) FROM t GROUP BY {k}"
            for k in ("sparse", "dense", "text, few", "i // 4")
        ),
        """SELECT few, dense, count(*), median(i), count(DISTINCT text) FROM t
        GROUP BY ROLLUP (few, dense)""",
        "SELECT count(DISTINCT dense), count(DISTINCT text), avg(i), arg_max(text, i) FROM t",
        *(
            f"SELECT a.i, b.i FROM t a FULL JOIN (FROM t WHERE few = 1) b USING ({k})"
            for k in ("sparse", "dense", "text", "dense, few")
        ),
        """SELECT i FROM t a
        WHERE EXISTS (FROM t b WHERE a.text = b.text AND b.dense < a.dense) AND few = 2""",
        *(
            f"SELECT i FROM t ORDER BY {k}, i"
            for k in ("real DESC", "few DESC, text", "dense NULLS FIRST")
        ),
        "SELECT i FROM t ORDER BY few DESC, dense, i LIMIT 5000 OFFSET 10",
        """SELECT i, rank() OVER w, max(i) OVER (w RANGE 500 PRECEDING) FROM t
        WINDOW w AS (PARTITION BY few ORDER BY dense)""",
        """SELECT i, count(DISTINCT text) OVER w, median(dense) OVER w, quantile_disc(text, 0.3)
        OVER (PARTITION BY few ORDER BY i ROWS BETWEEN 90 PRECEDING AND 9 FOLLOWING EXCLUDE GROUP),
        mode(greatest(dense % 50, 40)) OVER (ORDER BY i ROWS BETWEEN 99 PRECEDING AND 99 FOLLOWING)
        FROM t WHERE i < 40000 WINDOW w AS (ORDER BY i // 3)""",
        *(
            f"""SELECT a.i, b.i FROM (FROM t WHERE i < 9000) a
            {kind} JOIN (FROM t WHERE i % 300 = 0) b ON {condition}"""
            for kind, condition in [
                ("FULL", "a.dense BETWEEN b.dense AND b.dense + b.few * 50"),
                ("INNER", "b.dense > a.dense - 9 AND b.dense < a.dense + a.few"),
                ("LEFT", "a.text < b.text AND a.dense >= b.i * 9"),
                ("RIGHT", "a.i > b.dense * 7"),
            ]
        ),
    ],
)
def test_agrees_with_duckdb(engines, sql):
    ours, peer = engines
    assert answers.difference(ours(sql), peer(sql), sql) is None


@pytest.mark.parametrize("keys", [3, 4096, 4097])
@pytest.mark.parametrize(
    ("kind", "bits"),
    [("SMALLINT", 16), ("INT", 32), ("UINTEGER", 32), ("BIGINT", 64), ("UBIGINT", 64)],
)
def test_joins_few_keys_that_lie_far_apart(kind, bits, keys):
    least = 0 if kind.startswith("U") else -(2 ** (bits - 1))
    peer = data.connect()
    peer.execute(f"""CREATE TABLE t AS SELECT i, CASE WHEN i % 11 > 0 THEN
        ((hash(i % 50000) >> {64 - bits})::HUGEINT + {least})::{kind} END AS k
        FROM range(200000) t(i)""")
    ours = open_bowstring({"t": peer.table("t").to_arrow_table()}, 2)
    sql = f"SELECT a.i, b.i FROM t a JOIN (FROM t ORDER BY i LIMIT {keys}) b USING (k)"
    assert answers.difference(ours(sql), peer.execute(sql).to_arrow_table(), sql) is None


@pytest.mark.parametrize(
    "query",
    [
        "SELECT {} FROM t",
        "SELECT sum({}) FROM t",
        "SELECT {} FROM t GROUP BY 1",
        "SELECT CASE WHEN x > 0 THEN {} END FROM t",
    ],
)
def test_the_longest_chain_of_operators_fits_an_ordinary_stack(query):
    context = bowstring.SessionContext()
    context.register("t", pa.table({"x": [1]}))
    chain = " + ".join(["x", *map(str, range(10_000))])
    assert context.sql(query.format(chain)).to_arrow()[0].to_pylist() == [1 + sum(range(10_000))]
