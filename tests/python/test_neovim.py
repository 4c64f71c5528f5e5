"""The language server through a real client: headless Neovim, set up as the docs say."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHELL = Path(os.environ["BOWSTRING_SHELL"])
FILES = {
    "schema.sql": """CREATE TABLE orders (id INT, buyer INT, price DECIMAL(10,2), größe INT,
  tags VARCHAR[], ship STRUCT(city VARCHAR, zip INT));
CREATE TABLE people (id INT, name VARCHAR);
CREATE MACRO taxed(x) AS x * 1.2;
""",
    "models/spent.sql": """CREATE VIEW spent AS
SELECT /* 😀 */ o.buyer, sum(taxed(o.price) * o.größe) AS total FROM orders o GROUP BY o.buyer;
""",
    "report.sql": """WITH best AS (SELECT buyer, total FROM spent)
SELECT p.name, b.total FROM best b JOIN people p ON p.id = b.buyer;
""",
}
QUERIES = [
    "SELECT o.id, o.ship.city FROM orders AS o WHERE o.größe > 1",
    "WITH c(n) AS (SELECT id FROM people) SELECT n FROM c",
    "WITH RECURSIVE r AS (SELECT 1 n UNION ALL SELECT n + 1 FROM r) FROM r",
    "SELECT name FROM people p WHERE EXISTS (FROM spent WHERE buyer = p.id)",
    "SELECT * EXCLUDE (id) REPLACE (price * 2 AS price) FROM orders",
    "SELECT buyer, count(*) n FROM orders GROUP BY ROLLUP (buyer) ORDER BY n",
    "SELECT rank() OVER w FROM orders WINDOW w AS (ORDER BY price)",
    "SELECT id FROM orders FULL JOIN people USING (id) LIMIT $n",
    "SELECT list_transform(tags, t -> upper(t) || '😀') FROM orders",
    'SELECT CASE WHEN id IN (1, 2) THEN id::VARCHAR END AS "a b" FROM people',
    "FROM orders o, LATERAL unnest(o.tags) AS u(tag) SELECT u.tag",
    "PIVOT orders ON buyer IN (1, 2) USING sum(price) GROUP BY id",
    "SELECT COLUMNS('i.*') FROM people /* é */ EXCEPT SELECT 1 -- end",
    "INSERT INTO people (id, name) VALUES (1, 'Ada') RETURNING id",
    "UPDATE orders SET price = taxed(price) FROM spent s WHERE s.buyer = id",
    "MERGE INTO people p USING spent s ON id = buyer WHEN MATCHED THEN DELETE",
    "CREATE TABLE n (a INT PRIMARY KEY, b INT CHECK (b > a)); FROM n",
    "CREATE MACRO top(k) AS TABLE FROM spent LIMIT k; FROM top(3)",
    "ALTER TABLE people RENAME name TO nick; SELECT nick FROM people",
    "CREATE VIEW w AS FROM spent; COPY w TO 'w.csv'; FROM 'w.csv'",
]


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """What neovim_session.lua has recorded."""
    folder, home = tmp_path_factory.mktemp("a project é"), tmp_path_factory.mktemp("home")
    for name in (".git", "models"):
        (folder / name).mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    setup = re.search(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text(), re.S)[1]
    (home / "init.lua").write_text(setup)
    script = Path(__file__).with_name("neovim_session.lua")
    command = [
        "nvim",
        "--headless",
        "-n",
        "-u",
        home / "init.lua",
        "-l",
        script,
        json.dumps(QUERIES),
    ]
    environment = {"HOME": home, "PATH": f"{SHELL.parent}:{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()
    assert all((folder / name).read_text() == text for name, text in FILES.items())
    return json.loads((home / "seen.json").read_text())


def test_diagnostics_follow_an_edit_downstream(seen):
    assert seen["at_start"] == []
    assert seen["downstream"] == [["report.sql", "unknown_column", "total"]]
    assert seen["undone"] == []


def test_fixes(seen):
    assert seen["ambiguous"] == [["scratch.sql", "ambiguous_column", "id"]]
    assert seen["related"] == ["o.id is from here", "p.id is from here"]
    assert seen["fixed"] == "SELECT '😀', p.id FROM orders o, people p"


def test_qualifying(seen):
    assert seen["qualified"] == "SELECT '😀', people.name FROM people"


def test_completion(seen):
    assert seen["completed"] == ["id", "name"]


def test_hover(seen):
    assert "spent.total DECIMAL" in seen["hover_column"]
    assert "Sources:\n  orders.größe,\n  orders.price\n" in seen["hover_column"]
    assert "VIEW spent (\n  buyer INTEGER,\n  total DECIMAL" in seen["hover_view"]
    assert "MACRO taxed(x) AS x * 1.2" in seen["hover_macro"]
    assert "people AS p (\n  id INTEGER" in seen["hover_alias"]


def test_definitions(seen):
    assert seen["definitions"] == [
        [["spent.sql", 2, "total"]],
        [["report.sql", 1, "best"]],
        [["schema.sql", 1, "größe"]],
        [["schema.sql", 4, "taxed"]],
    ]


def test_references(seen):
    assert seen["references"] == [
        ["spent.sql", 2, "total"],
        ["report.sql", 1, "total"],
        ["report.sql", 2, "total"],
    ]


def test_renames(seen):
    assert seen["placeholder"] == "buyer"
    assert seen["renamed"] == {
        "schema.sql": FILES["schema.sql"].replace("buyer", "customer").replace("people", "folk"),
        "models/spent.sql": FILES["models/spent.sql"]
        .replace("o.buyer,", "o.customer AS buyer,")
        .replace("o.buyer;", "o.customer;")
        .replace("total", "amount"),
        "report.sql": FILES["report.sql"]
        .replace("best", "leaders")
        .replace("people", "folk")
        .replace("buyer, total", "buyer, amount AS total"),
    }
    assert seen["after_renames"] == []


def test_every_prefix_of_twenty_queries(seen):
    assert len(QUERIES) == 20
    assert seen["prefixes"] == sum(map(len, QUERIES))
    assert "syntax_error" in seen["codes_while_typing"]
    assert "internal" not in seen["codes_while_typing"]
    assert seen["errors_in_whole_queries"] == []
    assert seen["hovers"] > 100
    assert seen["exit_status"] == 0
