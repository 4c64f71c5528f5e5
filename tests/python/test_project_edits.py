"""--fix, and the fronts of impact and rename."""

import _thread
import os
import subprocess
import time
from pathlib import Path

import pyarrow as pa
import pytest
from project_files import contents, faults, findings, named, project, shell
from saving import save

pytestmark = pytest.mark.usefixtures("here")

TABLES = """CREATE TABLE orders (id INT, buyer INT, total DOUBLE);
CREATE TABLE people (id INT, name TEXT);"""


def test_fixes_are_applied_until_none_is_left():
    Path("real.sql").write_bytes(b"\xef\xbb\xbfSELECT nmae, totl, id\r\nFROM ordrs o, people p")
    os.chmod("real.sql", 0o640)
    project(tables=TABLES)
    os.symlink("../real.sql", "p/a.sql")
    untouched = os.stat("p/tables.sql").st_ino
    assert faults("--fix", "-f", "p") == [("ambiguous_column", "p/a.sql")]
    fixed = b"\xef\xbb\xbfSELECT p.name, o.total, id\r\nFROM orders o, people p"
    assert contents() == {"real.sql": fixed, "p/a.sql": fixed, "p/tables.sql": TABLES.encode()}
    assert Path("p/a.sql").is_symlink()
    assert (os.stat("real.sql").st_mode & 0o777, os.stat("p/tables.sql").st_ino) == (
        0o640,
        untouched,
    )


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT buyer, sum(total) FROM orders",
        "DROP TABLE order2",
        "DELETE FROM order2",
        "INSERT INTO order2 VALUES (1, 2, 3)",
        "ALTER TABLE orders DROP COLUMN totals",
    ],
)
def test_a_bold_fix_is_left_to_the_user(sql):
    project(tables=TABLES, a=sql)
    assert len(findings("--check", "--fix", "-f", "p")) == 1
    assert Path("p/a.sql").read_text() == sql


@pytest.mark.parametrize("padding", [20_000, 21_000, 22_000, 23_000])
def test_a_fix_is_not_the_only_one_because_trying_has_stopped(padding):
    items = ", ".join(f"id AS c{i}" for i in range(40))
    sql = f"SELECT {items} /*{' ' * padding}*/ FROM orders, people"
    project(tables=TABLES, a=sql)
    assert len(faults("--fix", "-f", "p")) == 40
    assert Path("p/a.sql").read_text() == sql


def test_fixing_a_warning_keeps_the_names_of_results():
    view = "CREATE VIEW v AS SELECT sum(total + buyer) FROM orders o, people"
    project(tables=TABLES, a=view, b='SELECT "sum(total + buyer)" FROM v')
    assert faults("--fix", "-f", "p") == []
    assert Path("p/a.sql").read_text() == view.replace(
        "sum(total + buyer)", 'sum(o.total + o.buyer) AS "sum(total + buyer)"'
    )


def test_a_fixed_text_is_printed():
    project(tables=TABLES)
    run = shell("--check", "--fix", *named("tables"), "-c", "SELECT nmae FROM people")
    assert (run.stdout, run.stderr, run.returncode) == (b"SELECT name FROM people", b"", 0)
    assert shell("--check", "--fix", input=b"SELECT uper('a')\n").stdout == b"SELECT upper('a')\n"
    assert shell("--check", "--fix", input=b"SELECT 1\n").stdout == b"SELECT 1\n"


def test_a_file_that_changed_meanwhile_stops_all_writing():
    project(a="SELECT uper('a')", b="SELECT uper('b')")
    os.mkfifo("pipe")
    command = [os.environ["BOWSTRING_SHELL"], "--check", "--fix", "-f", "p", "-f", "pipe"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        # The shell opens the pipe once it has read the files.
        with open("pipe", "w"):
            project(b="SELECT 'new'")
        assert process.stderr.read().startswith(b"error[write_conflict]: 'p/b.sql' has changed")
    assert contents() == {"p/a.sql": b"SELECT uper('a')", "p/b.sql": b"SELECT 'new'"}


def test_a_file_that_cannot_be_written_stops_all_writing():
    project(a=TABLES, b="SELECT buyer FROM orders -- " + "x" * 5000)
    before = contents()
    command = 'ulimit -f 2; "$BOWSTRING_SHELL" --rename orders.buyer=b --write -f p'
    run = subprocess.run(command, shell=True, capture_output=True)
    assert run.stderr.startswith(b"error[io_error]: cannot write 'p/b.sql'")
    assert contents() == before


@pytest.mark.parametrize("apply", ["git apply --whitespace=nowarn", "patch -p1 --binary"])
def test_the_diff_does_what_writing_does(here, apply):
    filler = "-- nothing\n" * 7
    files = {
        "tables": f"\ufeff{TABLES}\nCREATE TABLE visits (buyer INT);",
        "two words": f"SELECT buyer FROM orders;\n{filler}FROM orders\nWHERE buyer > 0;\n{filler}",
        'é"\\\t': "-- a\r\nSELECT 1\r\nFROM orders\r\nORDER BY buyer",
        "using": f"SELECT 1 FROM orders o JOIN visits v USING (\nbuyer\n);\n{filler}"
        ".read other.txt\nSELECT max(buyer) AS m FROM orders",
    }
    results = []
    for writes in (False, True):
        project(**files)
        save("other.txt", "DELETE FROM orders WHERE buyer = 1\n")
        before = contents()
        run = shell("--rename", "orders.buyer=who", "-f", here / "p", *["--write"] * writes)
        assert (run.returncode, run.stderr, run.stdout == b"") == (0, b"", writes)
        if not writes:
            assert contents() == before
            assert b"--- nothing" not in run.stdout
            subprocess.run(apply.split(), input=run.stdout, check=True)
        results.append(contents())
    assert results[0] == results[1]
    assert all(b"who" in text for text in results[0].values())
    assert faults("-f", "p") == []


def test_quoted_names_may_hold_an_equals_sign():
    run = shell('--rename=t."a=b"="c=d"', "--write", input=b'CREATE TABLE t ("a=b" INT)')
    assert run.stdout == b'CREATE TABLE t ("c=d" INT)'


def test_a_file_that_runs_twice_is_edited_once_or_not_at_all():
    project(tables=TABLES, twice="DELETE FROM orders WHERE buyer > 0")
    assert findings("--rename=orders.buyer=b", "--write", *named("tables", "twice", "twice")) == []
    assert Path("p/twice.sql").read_text() == "DELETE FROM orders WHERE b > 0"
    project(
        old="CREATE VIEW v AS SELECT 1 AS b",
        new="DROP VIEW v; CREATE TABLE u (b INT); ALTER TABLE u RENAME TO v",
    )
    project(twice="FROM v WHERE b > 0")
    before = contents()
    (found,) = findings("--rename=u.b=c", "--write", *named("old", "twice", "new", "twice"))
    assert (found["code"], contents()) == ("unsafe_rename", before)


@pytest.mark.parametrize(
    "arguments",
    ["--fix", "--write", "--check --write", "--rename=a", '--rename="a=b"', "--check --rename=a=b"],
)
def test_wrong_usage(arguments):
    assert shell(*arguments.split()).returncode == 2


def test_warnings_fail_only_if_denied():
    project(tables=TABLES, a="SELECT name FROM people, orders; FROM orders")
    for tool in ["--check", "--impact=ALTER TABLE orders ADD COLUMN z INT"]:
        allowed, denied = shell(tool, "-f", "p"), shell(tool, "--deny-warnings", "-f", "p")
        assert (allowed.returncode, denied.returncode) == (0, 1)
        assert allowed.stderr == denied.stderr
        assert allowed.stderr.startswith(b"warning[")
    assert shell("--check", "--deny-warnings", *named("tables")).returncode == 0


def test_python_takes_variables_and_paths(context, refused):
    sales = pa.table({"price": [1]})  # noqa: F841
    script = "\ufeffCREATE TABLE t AS SELECT price FROM sales; SELECT price AS p FROM t"
    renamed = context.rename(script, "sales.price", "cost")
    assert renamed == script.replace("SELECT price FROM", "SELECT cost AS price FROM")
    project(a="SELECT price FROM sales")
    (found,) = context.impact(Path("p"), "ALTER TABLE sales RENAME price TO c")
    assert (found.code, "--> p/a.sql:1:8" in str(found)) == ("unknown_column", True)
    assert context.check(Path("p")) == context.impact(script, "ALTER TABLE t ADD z INT") == []
    with refused("not_supported"):
        context.rename(".read p/a.sql", "sales.price", "cost")
    with refused("invalid_argument"):
        context.rename(Path("p"), "sales.price", "cost")


@pytest.mark.parametrize("tool", ["check", "impact", "rename"])
def test_ctrl_c_stops_a_tool(context, tool):
    calls = []

    def slow():
        if not calls:
            _thread.interrupt_main()
        calls.append(time.sleep(0.01))
        return pa.table({"x": [1]})

    context.register_table_function("slow", slow)
    script = TABLES + "FROM slow(), orders o WHERE o.buyer > 0;" * 1000
    project(a=script)
    arguments = {
        "check": [Path("p")],
        "impact": [script, "DROP TABLE orders"],
        "rename": [script, "orders.buyer", "b"],
    }
    with pytest.raises(KeyboardInterrupt):
        getattr(context, tool)(*arguments[tool])
    assert len(calls) < 1000
