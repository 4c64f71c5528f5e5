"""A query gives the same plan and the same rows from SQL and from a DataFrame."""

import datetime as dt
from decimal import Decimal
from types import SimpleNamespace

import pytest

import bowstring
from bowstring import Window, col, lit, sql_expr, star, when
from bowstring import functions as F

TABLES = {
    "a": "SELECT i AS id, i % 3 AS k, nullif(i * 7 % 5, 0) AS v, [i, -i] AS l FROM range(9) t(i)",
    "b": "SELECT i * 2 AS id, i % 2 AS w FROM range(7) t(i)",
    "nation": "SELECT i AS n_key, 'N' || i AS n_name FROM range(3) t(i)",
    "supplier": "SELECT i AS s_key, 'S' || i AS s_name, i % 3 AS s_nation FROM range(7) t(i)",
    "customer": """SELECT i AS c_key, i % 3 AS c_nation, i * 10.5 AS c_balance,
        ['AUTO', 'HOME'][1 + i % 2] AS c_segment FROM range(16) t(i)""",
    "part": """SELECT i AS p_key, 'B' || i % 2 AS p_brand,
        ['PROMO TIN', 'PLAIN TIN'][1 + i % 2] AS p_type FROM range(11) t(i)""",
    "orders": """SELECT i AS o_key, i % 13 AS o_customer, 'P' || i % 4 AS o_priority,
        DATE '1995-01-01' + i::INT * 3 AS o_date FROM range(40) t(i)""",
    "lineitem": """SELECT i // 3 AS l_order, i % 11 AS l_part, i % 7 AS l_supplier,
        1 + i * 7 % 20 AS l_quantity, (i * 3.25)::DECIMAL(15, 2) AS l_price,
        (i % 10 * 0.01)::DECIMAL(15, 2) AS l_discount, ['A', 'R'][1 + i % 2] AS l_flag,
        DATE '1995-01-01' + i::INT AS l_due, DATE '1995-01-01' + (i + i % 5 - 3)::INT AS l_shipped
        FROM range(120) t(i)""",
}
MARCH = dt.date(1995, 3, 1)
REVENUE = col("l_price") * (1 - col("l_discount"))
LATE = col("l_shipped") > col("l_due")
SAME_ID = col("a.id") == col("b.id")


def equal(left, right):
    return col(left) == col(right)


def waiting_suppliers(t):
    mine = t.supplier.join(t.lineitem.alias("l1"), equal("s_key", "l1.l_supplier"))

    def others(name):
        same_order = col(f"{name}.l_order") == mine.outer("l1.l_order")
        return same_order & (col(f"{name}.l_supplier") != mine.outer("l1.l_supplier"))

    shared = t.lineitem.alias("l2").filter(others("l2")).exists()
    also_late = t.lineitem.alias("l3").filter(others("l3") & LATE).exists()
    waiting = mine.filter(LATE & shared & ~also_late)
    return waiting.group_by("s_name").agg(n=F.count()).sort(col("n").desc(), "s_name").limit(5)


def small_orders(t):
    sold = t.lineitem.join(t.part, equal("p_key", "l_part"))
    usual = t.lineitem.filter(col("l_part") == sold.outer("p_key"))
    is_small = col("l_quantity") < usual.agg(Decimal("0.5") * F.avg("l_quantity")).scalar()
    return sold.filter((col("p_brand") == "B1") & is_small).agg(lost=F.sum("l_price"))


def idle_customers(t):
    is_rich = col("c_balance") > t.customer.agg(F.avg("c_balance")).scalar()
    has_orders = t.orders.filter(col("o_customer") == t.customer.outer("c_key")).exists()
    idle = t.customer.filter(is_rich & ~has_orders)
    return idle.group_by("c_nation").agg(n=F.count(), total=F.sum("c_balance")).sort("c_nation")


TPCH = {
    "q1": (
        """SELECT l_flag, sum(l_quantity) AS quantity, sum(l_price * (1 - l_discount)) AS revenue,
           avg(l_discount), count(*) FROM lineitem WHERE l_shipped <= DATE '1995-03-01'
           GROUP BY l_flag ORDER BY l_flag""",
        lambda t: (
            t.lineitem.filter(col("l_shipped") <= MARCH)
            .group_by("l_flag")
            .agg(
                F.sum("l_quantity").alias("quantity"),
                F.sum(REVENUE).alias("revenue"),
                F.avg("l_discount"),
                F.count(),
            )
            .sort("l_flag")
        ),
    ),
    "q3": (
        """SELECT l_order, o_date, sum(l_price * (1 - l_discount)) AS revenue
           FROM customer JOIN orders ON c_key = o_customer JOIN lineitem ON l_order = o_key
           WHERE c_segment = 'HOME' AND o_date < DATE '1995-03-01'
           GROUP BY l_order, o_date ORDER BY revenue DESC, o_date LIMIT 5""",
        lambda t: (
            t.customer.join(t.orders, equal("c_key", "o_customer"))
            .join(t.lineitem, equal("l_order", "o_key"))
            .filter((col("c_segment") == "HOME") & (col("o_date") < MARCH))
            .group_by("l_order", "o_date")
            .agg(revenue=F.sum(REVENUE))
            .sort(col("revenue").desc(), "o_date")
            .limit(5)
        ),
    ),
    "q4": (
        """SELECT o_priority, count(*) AS n FROM orders WHERE o_date >= DATE '1995-03-01'
           AND EXISTS (SELECT * FROM lineitem WHERE l_order = o_key AND l_shipped > l_due)
           GROUP BY o_priority ORDER BY o_priority""",
        lambda t: (
            t.orders.filter(
                (col("o_date") >= MARCH)
                & t.lineitem.filter((col("l_order") == t.orders.outer("o_key")) & LATE).exists()
            )
            .group_by("o_priority")
            .agg(n=F.count())
            .sort("o_priority")
        ),
    ),
    "q5": (
        """SELECT n_name, sum(l_price * (1 - l_discount)) AS revenue
           FROM customer, orders, lineitem, supplier, nation
           WHERE c_key = o_customer AND l_order = o_key AND l_supplier = s_key
           AND c_nation = s_nation AND s_nation = n_key GROUP BY n_name ORDER BY revenue DESC""",
        lambda t: (
            t.customer.join(t.orders, how="cross")
            .join(t.lineitem, how="cross")
            .join(t.supplier, how="cross")
            .join(t.nation, how="cross")
            .filter(
                equal("c_key", "o_customer")
                & equal("l_order", "o_key")
                & equal("l_supplier", "s_key")
                & equal("c_nation", "s_nation")
                & equal("s_nation", "n_key")
            )
            .group_by("n_name")
            .agg(revenue=F.sum(REVENUE))
            .sort(col("revenue").desc())
        ),
    ),
    "q6": (
        """SELECT sum(l_price * l_discount) AS gain FROM lineitem
           WHERE l_shipped < DATE '1995-03-01' + INTERVAL '30 days'
           AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 14""",
        lambda t: t.lineitem.filter(
            (col("l_shipped") < lit(MARCH) + dt.timedelta(30))
            & col("l_discount").between(Decimal("0.05"), Decimal("0.07"))
            & (col("l_quantity") < 14)
        ).agg(gain=F.sum(col("l_price") * col("l_discount"))),
    ),
    "q13": (
        """SELECT n, count(*) AS customers FROM (SELECT c_key, count(o_key) AS n FROM customer
           LEFT JOIN orders ON c_key = o_customer AND o_priority NOT LIKE '%3' GROUP BY c_key)
           GROUP BY n ORDER BY customers DESC, n""",
        lambda t: (
            t.customer.join(
                t.orders, equal("c_key", "o_customer") & ~col("o_priority").like("%3"), "left"
            )
            .group_by("c_key")
            .agg(n=F.count("o_key"))
            .group_by("n")
            .agg(customers=F.count())
            .sort(col("customers").desc(), "n")
        ),
    ),
    "q14": (
        """SELECT fdiv(100 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN l_price ELSE 0 END),
           sum(l_price)) AS share FROM lineitem JOIN part ON l_part = p_key""",
        lambda t: t.lineitem.join(t.part, equal("l_part", "p_key")).agg(
            share=100
            * F.sum(when(col("p_type").like("PROMO%"), col("l_price")).otherwise(0))
            / F.sum("l_price")
        ),
    ),
    "q17": (
        """SELECT sum(l_price) AS lost FROM lineitem JOIN part ON p_key = l_part
           WHERE p_brand = 'B1'
           AND l_quantity < (SELECT 0.5 * avg(l_quantity) FROM lineitem WHERE l_part = p_key)""",
        small_orders,
    ),
    "q18": (
        """SELECT o_key, o_date FROM orders WHERE o_key IN (SELECT l_order FROM
           (SELECT l_order, sum(l_quantity) AS q FROM lineitem GROUP BY l_order) WHERE q > 35)
           ORDER BY o_date LIMIT 9""",
        lambda t: (
            t.orders.filter(
                col("o_key").isin(
                    t.lineitem.group_by("l_order")
                    .agg(q=F.sum("l_quantity"))
                    .filter(col("q") > 35)
                    .select("l_order")
                )
            )
            .select("o_key", "o_date")
            .sort("o_date")
            .limit(9)
        ),
    ),
    "q21": (
        """SELECT s_name, count(*) AS n FROM supplier JOIN lineitem l1 ON s_key = l1.l_supplier
           WHERE l_shipped > l_due AND EXISTS (SELECT * FROM lineitem l2
             WHERE l2.l_order = l1.l_order AND l2.l_supplier <> l1.l_supplier)
           AND NOT EXISTS (SELECT * FROM lineitem l3
             WHERE l3.l_order = l1.l_order AND l3.l_supplier <> l1.l_supplier AND l_shipped > l_due)
           GROUP BY s_name ORDER BY n DESC, s_name LIMIT 5""",
        waiting_suppliers,
    ),
    "q22": (
        """SELECT c_nation, count(*) AS n, sum(c_balance) AS total FROM customer
           WHERE c_balance > (SELECT avg(c_balance) FROM customer)
           AND NOT EXISTS (SELECT * FROM orders WHERE o_customer = c_key)
           GROUP BY c_nation ORDER BY c_nation""",
        idle_customers,
    ),
}


def windowed(sql, expr):
    return f"SELECT id, {sql} FROM a", lambda t: t.a.select("id", expr)


def combined(sql, method):
    return (
        f"SELECT k FROM a {sql} SELECT w FROM b",
        lambda t: getattr(t.a.select("k"), method)(t.b.select("w")),
    )


def joins(how):
    yield f"FROM a {how} JOIN b ON a.id = b.id", lambda t: t.a.join(t.b, SAME_ID, how)
    yield f"FROM a {how} JOIN b USING (id)", lambda t: t.a.join(t.b, "id", how)
    natural = "natural" if how == "inner" else f"natural_{how}"
    yield f"FROM a NATURAL {how} JOIN b", lambda t: t.a.join(t.b, how=natural)


STEPS = [
    *(pair for how in ("inner", "left", "right", "full", "semi", "anti") for pair in joins(how)),
    ("FROM a CROSS JOIN b", lambda t: t.a.join(t.b, how="cross")),
    (
        "FROM a CROSS JOIN LATERAL (FROM b WHERE w = k)",
        lambda t: t.a.join(t.b.filter(col("w") == t.a.outer("k")), how="cross"),
    ),
    (
        "SELECT x.v + 1 AS u FROM a x WHERE k > 0",
        lambda t: t.a.alias("x").filter(col("k") > 0).select(u=col("x.v") + 1),
    ),
    ("SELECT * EXCEPT (l) FROM a", lambda t: t.a.select(star(exclude="l"))),
    ("SELECT * EXCEPT (k, l) FROM a", lambda t: t.a.drop("k", "l")),
    ("SELECT *, -id AS m FROM b", lambda t: t.b.with_column("m", -col("id"))),
    ("SELECT * REPLACE (-id AS id) FROM b", lambda t: t.b.with_column("id", -col("id"))),
    ("SELECT id, w AS z FROM b", lambda t: t.b.rename("w", "z")),
    ("SELECT id, unnest(l) AS e FROM a", lambda t: t.a.unnest("l").select("id", e="l")),
    ("SELECT DISTINCT k FROM a", lambda t: t.a.select("k").distinct()),
    (
        "SELECT DISTINCT ON (w) * FROM b ORDER BY id DESC",
        lambda t: t.b.distinct_on("w", order_by=col("id").desc()),
    ),
    (
        "FROM a ORDER BY v NULLS FIRST, id DESC LIMIT 3 OFFSET 1",
        lambda t: t.a.sort(col("v").asc().nulls_first(), col("id").desc()).limit(3, 1),
    ),
    (
        "FROM a WHERE id > (SELECT avg(id) FROM b)",
        lambda t: t.a.filter(sql_expr("id > (SELECT avg(id) FROM b)")),
    ),
    (
        "FROM a WHERE v NOT IN (SELECT id FROM b)",
        lambda t: t.a.filter(~col("v").isin(t.b.select("id"))),
    ),
    (
        "SELECT count(DISTINCT k), sum(v) FILTER (WHERE k = 1), list(id ORDER BY id DESC) FROM a",
        lambda t: t.a.agg(
            F.count("k").distinct(),
            F.sum("v").filter(col("k") == 1),
            F.list("id").order_by(col("id").desc()),
        ),
    ),
    (
        "SELECT k, v, grouping(k, v) FROM a GROUP BY ROLLUP (k, v)",
        lambda t: t.a.rollup("k", "v").agg(F.grouping("k", "v")),
    ),
    (
        "SELECT k, v, count(*) FROM a GROUP BY CUBE (k, v)",
        lambda t: t.a.cube("k", "v").agg(F.count()),
    ),
    (
        "SELECT k, v, count(*) FROM a GROUP BY GROUPING SETS ((k, v), (v), ())",
        lambda t: t.a.grouping_sets(["k", "v"], "v", []).agg(F.count()),
    ),
    windowed("sum(v) OVER ()", F.sum("v").over()),
    windowed("rank() OVER (PARTITION BY k ORDER BY v)", F.rank().over(Window("k", "v"))),
    windowed(
        "lag(v IGNORE NULLS) OVER (ORDER BY id)",
        F.lag("v").ignore_nulls().over(Window(order_by="id")),
    ),
    *(
        windowed(
            f"sum(v) OVER (ORDER BY id {unit} BETWEEN {bounds})",
            F.sum("v").over(Window(order_by="id", **{unit: frame})),
        )
        for unit, frame, bounds in [
            ("rows", (-2, 0), "2 PRECEDING AND CURRENT ROW"),
            ("range", (None, 1), "UNBOUNDED PRECEDING AND 1 FOLLOWING"),
            ("groups", (1, None), "1 FOLLOWING AND UNBOUNDED FOLLOWING"),
        ]
    ),
    combined("UNION", "union"),
    combined("UNION ALL", "union_all"),
    combined("UNION BY NAME", "union_by_name"),
    combined("UNION ALL BY NAME", "union_all_by_name"),
    combined("INTERSECT", "intersect"),
    combined("INTERSECT ALL", "intersect_all"),
    combined("EXCEPT", "except_"),
    combined("EXCEPT ALL", "except_all"),
]


@pytest.fixture(scope="module")
def context():
    context = bowstring.SessionContext(duplicate_output_names="qualify", verify_plans=True)
    for name, query in TABLES.items():
        context.sql(f"CREATE TABLE {name} AS {query}")
    return context


@pytest.mark.parametrize(
    ("sql", "build"), [*TPCH.values(), *STEPS], ids=[*TPCH, *(sql for sql, _ in STEPS)]
)
def test_plans_and_rows_are_equal(context, tuples, sql, build):
    written = context.sql(sql)
    built = build(SimpleNamespace(**{name: context.table(name) for name in TABLES}))
    assert built.schema == written.schema
    expected = sorted(tuples(written), key=repr)
    assert any(value is not None for row in expected for value in row)
    assert sorted(tuples(built), key=repr) == expected
    assert built.explain() == written.explain()
