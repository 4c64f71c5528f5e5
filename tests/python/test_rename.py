"""What `rename` writes, and what it refuses."""

import pyarrow as pa
import pytest

import bowstring

TABLES = """CREATE TABLE orders (id INT PRIMARY KEY, buyer INT, price INT);
CREATE TABLE people (customer INT, name VARCHAR, id INT);
CREATE TABLE visits (day INT, buyer INT);
INSERT INTO orders VALUES (1, 10, 5), (2, 20, 7), (3, 10, 9), (4, NULL, 1);
INSERT INTO people VALUES (10, 'Ada', 3), (30, 'Bo', 2);
INSERT INTO visits VALUES (1, 10), (2, 40);
"""


def outcome(script):
    context = bowstring.SessionContext(threads=1)
    result = context.sql(script).to_arrow()
    stored = context.sql("FROM (FROM visits) ORDER BY ALL").to_arrow()
    return result.schema.names, sorted(map(str, result.to_pylist())), stored.num_rows


def renamed(sql, old="orders.buyer", new="customer"):
    """The statements after the tables. Their last result must stay what it was."""
    script = bowstring.SessionContext().rename(TABLES + sql, old, new)
    assert outcome(script) == outcome(TABLES + sql)
    return script.split("\n", TABLES.count("\n"))[-1]


def cases(text):
    """Pairs of lines, with a blank one between. A single line is left as it is."""
    blocks = [[line.strip() for line in block.splitlines()] for block in text.strip().split("\n\n")]
    return pytest.mark.parametrize(("sql", "expected"), [(own[0], own[-1]) for own in blocks])


@cases("""
    SELECT sum(price) AS s FROM orders WHERE buyer > 1 GROUP BY orders.BUYER
    SELECT sum(price) AS s FROM orders WHERE customer > 1 GROUP BY orders.customer

    SELECT 'buyer' AS buyer /* buyer */ FROM orders WHERE "buyer"=10 -- buyer
    SELECT 'buyer' AS buyer /* buyer */ FROM orders WHERE "customer"=10 -- buyer

    SELECT buyer FROM visits

    SELECT v.buyer FROM visits v JOIN orders o ON v.buyer = o.buyer
    SELECT v.buyer FROM visits v JOIN orders o ON v.buyer = o.customer

    WITH orders AS (SELECT 1 AS buyer) SELECT buyer FROM orders

    SELECT b FROM orders o(a, b)

    SELECT day FROM visits WHERE buyer IN (SELECT buyer FROM orders)
    SELECT day FROM visits WHERE buyer IN (SELECT customer FROM orders)

    SELECT day FROM visits UNION SELECT buyer FROM orders
    SELECT day FROM visits UNION SELECT customer FROM orders

    WITH c AS (SELECT * FROM orders) SELECT price FROM c

    SELECT * EXCEPT (buyer) FROM orders
    SELECT * EXCEPT (customer) FROM orders
""")
def test_only_what_must_change_does(sql, expected):
    assert renamed(sql) == expected


@cases("""
    SELECT buyer, max(buyer) + 1 FROM orders GROUP BY buyer ORDER BY buyer
    SELECT customer AS buyer, max(customer) + 1 AS "max(buyer) + 1" FROM orders GROUP BY customer ORDER BY buyer

    CREATE VIEW v AS SELECT (o.buyer) FROM orders o; SELECT buyer FROM v
    CREATE VIEW v AS SELECT (o.customer) AS buyer FROM orders o; SELECT buyer FROM v

    CREATE TABLE t AS SELECT * FROM orders; SELECT buyer FROM t
    CREATE TABLE t AS SELECT * RENAME (customer AS buyer) FROM orders; SELECT buyer FROM t

    FROM orders
    SELECT * RENAME (customer AS buyer) FROM orders

    TABLE orders
    TABLE (SELECT * RENAME (customer AS buyer) FROM orders) AS orders

    SELECT * RENAME (price AS cost) FROM orders
    SELECT * RENAME (price AS cost, customer AS buyer) FROM orders

    SELECT"buyer"FROM orders
    SELECT "customer" AS buyer FROM orders

    SELECT COLUMNS('^b') FROM orders
    SELECT COLUMNS('^b') FROM (SELECT * RENAME (customer AS buyer) FROM orders) AS orders

    SELECT o FROM orders o
    SELECT o FROM (SELECT * RENAME (customer AS buyer) FROM orders) o

    PIVOT orders ON id USING sum(price)
    PIVOT (SELECT * RENAME (customer AS buyer) FROM orders) AS orders ON id USING sum(price)

    PIVOT orders ON buyer USING sum(price) GROUP BY id
    PIVOT orders ON customer USING sum(price) GROUP BY id

    COPY orders TO 'o.csv'; FROM 'o.csv'
    COPY (SELECT * RENAME (customer AS buyer) FROM orders) TO 'o.csv'; FROM 'o.csv'

    COPY orders (buyer) TO 'o.csv'; FROM 'o.csv'
    COPY (SELECT buyer FROM (SELECT * RENAME (customer AS buyer) FROM orders)) TO 'o.csv'; FROM 'o.csv'
""")  # noqa: E501
def test_results_keep_their_names(sql, expected, here):
    assert renamed(sql) == expected


@cases("""
    SELECT name FROM orders JOIN people ON buyer = customer
    SELECT name FROM orders JOIN people ON orders.customer = people.customer

    SELECT name FROM people p WHERE EXISTS (FROM orders o WHERE price * 2 = customer)
    SELECT name FROM people p WHERE EXISTS (FROM orders o WHERE price * 2 = p.customer)

    SELECT price FROM orders WHERE EXISTS (FROM people WHERE people.customer = buyer)
    SELECT price FROM orders WHERE EXISTS (FROM people WHERE people.customer = orders.customer)

    SELECT price + buyer AS customer FROM orders WHERE customer * 2 > 35
    SELECT price + customer AS customer FROM orders WHERE (price + customer) * 2 > 35

    SELECT price AS customer FROM orders ORDER BY buyer, id LIMIT 1
    SELECT price AS customer FROM orders ORDER BY orders.customer, id LIMIT 1

    SELECT customer FROM orders, (SELECT 1 AS customer)
    SELECT q1.customer FROM orders, (SELECT 1 AS customer) AS q1

    SELECT list_transform([1], customer -> customer + buyer) AS l FROM orders
    SELECT list_transform([1], customer -> customer + orders.customer) AS l FROM orders

    SELECT name FROM orders NATURAL JOIN people
    SELECT name FROM orders JOIN people USING (id)

    CREATE MACRO m(customer) AS TABLE SELECT id FROM orders WHERE buyer = m.customer; FROM m(10)
    CREATE MACRO m(customer) AS TABLE SELECT id FROM orders WHERE orders.customer = m.customer; FROM m(10)

    PREPARE q AS SELECT name FROM people WHERE EXISTS (FROM orders WHERE price * $1 = customer); EXECUTE q(2)
    PREPARE q AS SELECT name FROM people WHERE EXISTS (FROM orders WHERE price * $1 = people.customer); EXECUTE q(2)
""")  # noqa: E501
def test_nothing_clashes_or_is_captured(sql, expected):
    assert renamed(sql) == expected


@cases("""
    SELECT day FROM orders o JOIN visits v USING (/* who */ buyer)
    SELECT day FROM orders o JOIN visits v ON o.customer = v.buyer/* who */

    SELECT buyer FROM orders o LEFT JOIN visits v USING (buyer)
    SELECT o.customer AS buyer FROM orders o LEFT JOIN visits v ON o.customer = v.buyer

    SELECT buyer FROM visits v LEFT JOIN orders o USING (buyer)
    SELECT buyer FROM visits v LEFT JOIN orders o ON v.buyer = o.customer

    SELECT buyer FROM orders o NATURAL FULL JOIN visits v
    SELECT coalesce(o.customer, v.buyer) AS buyer FROM orders o FULL JOIN visits v ON o.customer = v.buyer

    SELECT * FROM orders o JOIN visits v USING (buyer)
    SELECT o.customer AS buyer, o.* EXCEPT (customer), v.day FROM orders o JOIN visits v ON o.customer = v.buyer

    SELECT buyer FROM orders a JOIN orders b USING (buyer)
    SELECT customer AS buyer FROM orders a JOIN orders b USING (customer)

    SELECT w.day FROM orders o LEFT JOIN visits v USING (buyer) JOIN visits w USING (buyer)
    SELECT w.day FROM orders o LEFT JOIN visits v ON o.customer = v.buyer JOIN visits w ON o.customer = w.buyer

    SELECT name FROM orders o JOIN visits v USING (buyer) JOIN people USING (id)
    SELECT name FROM orders o JOIN visits v ON o.customer = v.buyer JOIN people USING (id)

    SELECT id FROM orders o ANTI JOIN visits USING (buyer)
    SELECT id FROM orders o ANTI JOIN visits ON o.customer = visits.buyer

    SELECT day FROM orders o ASOF JOIN visits v USING (buyer)
    SELECT day FROM orders o ASOF JOIN visits v ON o.customer >= v.buyer
""")  # noqa: E501
def test_using_becomes_on_where_it_has_to(sql, expected):
    assert renamed(sql) == expected.replace("*/", "*/ ")


@cases("""
    INSERT INTO orders (buyer, id) VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET buyer = excluded.buyer + buyer RETURNING buyer
    INSERT INTO orders (customer, id) VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET customer = excluded.customer + customer RETURNING customer AS buyer

    INSERT INTO orders BY NAME SELECT day + 4 AS id, buyer FROM visits RETURNING *
    INSERT INTO orders BY NAME SELECT day + 4 AS id, buyer AS customer FROM visits RETURNING * RENAME (customer AS buyer)

    UPDATE orders SET buyer = customer FROM people WHERE people.id = orders.id RETURNING price
    UPDATE orders SET customer = people.customer FROM people WHERE people.id = orders.id RETURNING price

    DELETE FROM visits USING orders o WHERE o.buyer = visits.buyer RETURNING buyer
    DELETE FROM visits USING orders o WHERE o.customer = visits.buyer RETURNING buyer

    MERGE INTO orders o USING visits v USING (buyer) WHEN NOT MATCHED THEN INSERT (id, buyer) VALUES (9, buyer) RETURNING id
    MERGE INTO orders o USING visits v ON o.customer = v.buyer WHEN NOT MATCHED THEN INSERT (id, customer) VALUES (9, buyer) RETURNING id

    PREPARE q AS UPDATE orders SET buyer = $2 WHERE buyer = $1 RETURNING id; EXECUTE q(10, 3)
    PREPARE q AS UPDATE orders SET customer = $2 WHERE customer = $1 RETURNING id; EXECUTE q(10, 3)

    CREATE TABLE IF NOT EXISTS visits AS SELECT id, buyer FROM orders; SELECT 1
    CREATE TABLE IF NOT EXISTS visits AS SELECT id, customer AS buyer FROM orders; SELECT 1

    ALTER TABLE orders ADD CHECK (buyer > 0); ALTER TABLE orders ALTER buyer SET DEFAULT 1; SELECT 1
    ALTER TABLE orders ADD CHECK (customer > 0); ALTER TABLE orders ALTER customer SET DEFAULT 1; SELECT 1
""")  # noqa: E501
def test_changes_of_the_table(sql, expected):
    assert renamed(sql) == expected


def test_a_definition_and_its_constraints(context):
    script = "CREATE TABLE t (a INT CHECK (a > 0), b AS (a * 2), UNIQUE (A, b))"
    assert context.rename(script, "t.a", "t.order") == (
        'CREATE TABLE t ("order" INT CHECK ("order" > 0), b AS ("order" * 2), UNIQUE ("order", b))'
    )


@cases("""
    AS SELECT -price AS x FROM orders ORDER BY x
    AS SELECT -price AS y FROM orders ORDER BY y

    (x) AS SELECT id FROM orders
    (y) AS SELECT id FROM orders

    AS SELECT x FROM orders o(x)
    AS SELECT x AS y FROM orders o(x)

    AS SELECT * FROM orders o(x)
    AS SELECT * RENAME (x AS y) FROM orders o(x)

    AS SELECT 1 AS x UNION SELECT 2 ORDER BY x
    AS SELECT 1 AS y UNION SELECT 2 ORDER BY y

    AS SELECT -y AS x FROM orders o(y) WHERE x < -1
    AS SELECT -y AS y FROM orders o(y) WHERE (-y) < -1
""")
@pytest.mark.parametrize("kind", ["VIEW", "TABLE"])
def test_a_column_that_a_query_makes(kind, sql, expected):
    assert renamed(f"CREATE {kind} v {sql}; SELECT x FROM v", "v.x", "y") == (
        f"CREATE {kind} v {expected}; SELECT y AS x FROM v"
    )


@cases("""
    SELECT orders.id, sum(public.orders.price) FROM orders GROUP BY ALL
    SELECT sales.id, sum(public.sales.price) AS "sum(public.orders.price)" FROM sales GROUP BY ALL

    SELECT orders.name FROM people orders

    SELECT orders.* FROM orders JOIN people sales ON sales.id = orders.id
    SELECT orders.* FROM sales AS orders JOIN people sales ON sales.id = orders.id

    WITH sales AS (SELECT 1) SELECT id FROM orders
    WITH sales AS (SELECT 1) SELECT id FROM public.sales

    DELETE FROM orders WHERE orders.id = 1; DROP TABLE orders; SELECT 1
    DELETE FROM sales WHERE sales.id = 1; DROP TABLE sales; SELECT 1
""")
def test_a_table(sql, expected):
    assert renamed(sql, "orders", "sales") == expected


def test_a_table_of_the_session_or_a_variable_is_taken_to_be_renamed_elsewhere(context):
    trips = pa.table({"km": [1], "é": [2]})
    assert context.rename("SELECT 'é', é FROM trips", "trips.é", "ü") == (
        "SELECT 'é', ü AS é FROM trips"
    )
    context.register("stored", trips)
    assert context.rename("FROM stored WHERE km > 0", "stored", "kept") == "FROM kept WHERE km > 0"
    assert context.table("stored").columns == ["km", "é"]


def test_a_name_beside_a_table_of_unknown_columns_is_left_as_it_is(context):
    sql = "SELECT id FROM orders o WHERE EXISTS (FROM read_csv($1) WHERE buyer = 1)"
    assert context.rename(TABLES + sql, "orders.buyer", "customer").endswith(
        sql.replace("orders", "(SELECT * RENAME (customer AS buyer) FROM orders)")
    )


@pytest.mark.parametrize("join", ["NATURAL JOIN {}", "JOIN {} USING (buyer)"])
def test_a_join_on_names_with_a_table_of_unknown_columns(here, join):
    (here / "in.csv").write_text("id,buyer\n1,10\n2,99\n")
    sql = "SET VARIABLE p = (SELECT 'in.csv' FROM people LIMIT 1); SELECT price FROM orders "
    assert "RENAME" in renamed(sql + join.format("read_csv(getvariable('p'))"))


LOADS = [
    "CREATE TABLE t (id BIGINT, buyer BIGINT); COPY t FROM '{path}'",
    "CREATE EXTERNAL TABLE t (id BIGINT, buyer BIGINT) STORED AS {format} LOCATION '{path}'",
]


@pytest.mark.parametrize("load", LOADS)
@pytest.mark.parametrize("text", ["id,buyer\n1,10\n", "1,10\n"])
def test_a_csv_file_is_read_by_position_from_then_on(here, load, text):
    (here / "in.csv").write_text(text)
    sql = load.format(path="in.csv", format="CSV") + "; SELECT buyer AS x FROM t"
    assert renamed(sql, "t.buyer") == sql.replace("buyer", "customer")


@pytest.mark.parametrize("load", [*LOADS, "CREATE EXTERNAL TABLE t LOCATION '{path}'"])
@pytest.mark.parametrize(
    ("path", "text"),
    [("in.json", '{"id": 1, "buyer": 10}'), ("in.csv", "id,buyer,customer\n1,10,20\n")],
)
def test_a_file_that_is_read_by_name_is_in_the_way(context, refused, here, load, path, text):
    (here / path).write_text(text)
    with refused("unsafe_rename" if "buyer" in load or "json" in path else "duplicate_column"):
        context.rename(load.format(path=path, format=path[3:]), "t.buyer", "customer")


def test_a_table_of_an_attached_folder(context, refused, here):
    script = "ATTACH 'w'; CREATE TABLE IF NOT EXISTS w.t (a INT CHECK (a > 0))"
    bowstring.SessionContext().sql(script)
    assert context.rename(script, "w.t.a", "b") == script.replace("(a", "(b")
    for old in ("w.t.a", "w.t"):
        with refused("unsafe_rename"):
            context.rename("ATTACH 'w'; SELECT a FROM 'w/t'", old, "b")


def test_a_huge_statement_gets_no_needless_edits(context):
    def query(key, last):
        branch = f"SELECT 1 AS x FROM orders, people WHERE {key} = 7 UNION ALL "
        return branch * 150 + f"SELECT {last} FROM orders o"

    script = context.rename(TABLES + query("buyer", "buyer"), "orders.buyer", "customer")
    assert script.endswith(query("orders.customer", "customer"))


@pytest.mark.parametrize(
    ("sql", "old", "new", "code"),
    [
        ("", "orders.nope", "x", "unknown_column"),
        ("", "nope.id", "x", "unknown_table"),
        ("", "nope", "x", "unknown_table"),
        ("", "orders.buyer", "PRICE", "duplicate_column"),
        ("ALTER TABLE orders ADD x INT", "orders.buyer", "x", "duplicate_column"),
        ("", "orders", "people", "already_exists"),
        ("", "orders.buyer", "a.b", "invalid_argument"),
        (
            "CREATE SCHEMA orders; CREATE VIEW orders.id AS SELECT 1",
            "orders.id",
            "y",
            "ambiguous_column",
        ),
        ("SELECT nope FROM people", "orders.buyer", "x", "unknown_column"),
        ("SELECT buyer FROM orders WHERE", "orders.buyer", "x", "syntax_error"),
        ("FROM query('SELECT buyer FROM orders')", "orders.buyer", "x", "unsafe_rename"),
        ("FROM query_table('orders')", "orders", "x", "unsafe_rename"),
        ("INSERT INTO orders BY NAME FROM read_csv($1)", "orders.buyer", "x", "unsafe_rename"),
        (
            "MERGE INTO orders USING read_csv($1) r USING (buyer) WHEN MATCHED THEN DELETE",
            "orders.buyer",
            "x",
            "unsafe_rename",
        ),
        (
            "CREATE TABLE n AS FROM orders; DROP TABLE orders; ALTER TABLE n RENAME TO orders",
            "orders.buyer",
            "x",
            "unsafe_rename",
        ),
        (
            "CREATE VIEW v AS SELECT buyer FROM orders, people; ALTER TABLE people ADD x INT",
            "orders.buyer",
            "x",
            "unsafe_rename",
        ),
        ("CREATE TABLE t (a INT, g AS (to_json(struct_pack(a))))", "t.a", "x", "unsafe_rename"),
    ],
)
def test_refusals(context, refused, sql, old, new, code):
    with refused(code):
        context.rename(TABLES + sql, old, new)
