"""The interactive shell, on a pseudo-terminal whose screen is emulated."""

import os
import time

import pexpect
import pyte
import pytest

pytestmark = pytest.mark.filterwarnings("ignore:.*forkpty:DeprecationWarning")

UP, LEFT, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x03", "\x04"
TABLES = """CREATE TABLE orders (id INT, total INT, "Ship to" TEXT);
CREATE TABLE people (id INT, town TEXT)"""


class Terminal:
    def __init__(self, home, columns=60, **variables):
        self.screen = pyte.Screen(columns, 60)
        self.stream = pyte.ByteStream(self.screen)
        self.raw = b""
        self.process = pexpect.spawn(
            os.environ["BOWSTRING_SHELL"],
            env={"TERM": "xterm", "HOME": str(home), **variables},
            dimensions=(60, columns),
            cwd=home,
        )
        self.process.delaybeforesend = None
        self.wait_for("sql>")

    @property
    def lines(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip().split("\n")

    def wait_until(self, holds):
        deadline = time.monotonic() + 30
        while not holds():
            assert time.monotonic() < deadline, "\n".join(self.lines)
            try:
                data = self.process.read_nonblocking(65536, 0.1)
            except pexpect.TIMEOUT:
                continue
            self.raw += data
            self.stream.feed(data)

    def wait_for(self, text):
        self.wait_until(lambda: text in "\n".join(self.lines))

    def type(self, keys, until):
        self.process.send(keys.encode())
        self.wait_for(until)

    def run(self, keys):
        """The lines that appear before the next prompt."""
        self.screen.reset()
        self.process.send(keys.encode() + b"\r")
        self.wait_until(lambda: len(self.lines) > 1 and self.lines[-1] == "sql>")
        return self.lines[1:-1]


@pytest.fixture
def start(tmp_path):
    started = []

    def new(**options):
        started.append(Terminal(tmp_path, **options))
        return started[-1]

    yield new
    for terminal in started:
        terminal.process.close(force=True)


def test_a_table_has_types_a_count_and_no_control_characters(start):
    lines = start().run("SELECT 12 AS n, 'é' || chr(27) || '[2J' AS s, NULL::DATE AS d;")
    assert lines[-7:] == [
        "┌─────────┬──────────┬──────┐",
        "│       n │ s        │ d    │",
        "│ INTEGER │ VARCHAR  │ DATE │",
        "├─────────┼──────────┼──────┤",
        "│      12 │ é\\x1B[2J │ NULL │",
        "└─────────┴──────────┴──────┘",
        "1 row",
    ]


def test_a_long_and_wide_result_is_elided(start):
    terminal = start()
    terminal.run(".maxrows 4")
    texts = ", ".join(f"repeat('x', 99) AS c{i}" for i in range(9))
    lines = terminal.run(f"SELECT i, {texts} FROM range(100000) t(i);")[-11:]
    assert [line.split()[1] for line in lines[4:9]] == ["0", "1", "⋮", "99998", "99999"]
    assert {len(line) for line in lines[:-1]} == {60}
    assert lines[-1] == "100000 rows (4 shown), 10 columns (4 shown)"


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour(start, variables, coloured):
    terminal = start(**variables)
    terminal.run("SELECT 1; SELECT nope;")
    assert (b"\x1b[0m" in terminal.raw) == coloured


def test_csv_on_a_terminal_is_harmless_too(start):
    terminal = start()
    terminal.run(".format csv")
    assert terminal.run("SELECT chr(27) AS e;") == ["e", "\\x1B"]


def test_an_earlier_line_can_be_edited_and_the_whole_recalled_later(start):
    terminal = start()
    terminal.run(".format csv")
    assert terminal.run(f"SELECT 1\r+ 10 AS n;{UP}0")[-2:] == ["n", "20"]
    terminal.process.send(CTRL_D)
    terminal.process.expect(pexpect.EOF)
    assert terminal.process.wait() == 0
    assert "│      20 │" in start().run(UP)


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ("SEL\t", "sql> SELECT"),
        ("FROM pe\t", "FROM people"),
        ("FROM orders o JOIN people p ON p.t\t", "ON p.town"),
        ("SELECT o.t FROM people p, orders o" + LEFT * 24 + "\t", "SELECT o.total FROM"),
        ("FROM orders o WHERE o.s\t", 'o."Ship to"'),
        ("FROM orders o, people p WHERE p.\t", "id    town"),
        ("FROM 'd\t", "FROM 'data.csv"),
        (".sc\t", ".schema"),
        ("SUMM\t pe\t", "SUMMARIZE people"),
        ("FROM people ASO\t", "people ASOF"),
        ("MERGE INTO orders o USING peo\t p ON p.t\t", "USING people p ON p.town"),
        ("DELETE FROM orders USING people p WHERE p.t\t", "p.town"),
        ("ALTER TABLE orders DROP tot\t", "DROP total"),
        ("PIVOT people ON tow\t", "ON town"),
        ("SELECT current_times\t", "SELECT current_timestamp"),
        ("SELECT list_tra\t", "list_transform"),
    ],
)
def test_completion(start, tmp_path, keys, shown):
    (tmp_path / "data.csv").touch()
    terminal = start()
    terminal.run(TABLES.replace("\n", " ") + "; SELECT 1;")
    terminal.type(keys, until=shown)
    assert shown in "\n".join(terminal.lines)


def test_ctrl_c_cancels_the_query_or_the_input_and_not_the_shell(start):
    terminal = start()
    terminal.type("SELECT sum(i % 7) FROM range(1e13::BIGINT) t(i);\r", until="0% ░")
    terminal.type(CTRL_C, until="error[cancelled]")
    terminal.wait_until(lambda: terminal.lines[-1] == "sql>")
    assert not any("░" in line for line in terminal.lines)
    terminal.type("SELECT half", until="half")
    terminal.process.send(CTRL_C)
    terminal.wait_until(lambda: terminal.lines[-1] == "sql>")
    assert terminal.run("SELECT 1;")[-1] == "1 row"


def test_ctrl_c_is_not_lost_while_keys_are_echoed(start):
    terminal = start()
    for _ in range(10):
        terminal.screen.reset()
        terminal.process.send("x" * 500)
        terminal.process.expect("x")
        terminal.process.send(CTRL_C)
        terminal.wait_until(lambda: terminal.lines[-1] == "sql>")
    assert terminal.run("SELECT 1;")[-1] == "1 row"


@pytest.mark.parametrize("marks", ["\x1b[200~{}\x1b[201~", "{}"])
def test_a_paste_goes_in_as_it_is(start, marks):
    terminal = start(TERM="xterm-of-tomorrow")
    terminal.run(".format jsonl")
    pasted = marks.format(f"SELECT\t'a\tb' AS s,\r\tlength('{'x' * 2500}') AS n;")
    assert terminal.run(pasted)[-1] == '{"s":"a\\u0009b","n":2500}'


def test_ctrl_c_leaves_a_search(start):
    terminal = start()
    terminal.type("\x12", until="bck:")
    terminal.screen.reset()
    terminal.type(CTRL_C, until="sql>")
    assert terminal.run("SELECT 1;")[-1] == "1 row"


def test_two_shells_keep_one_history(start, tmp_path):
    for number, terminal in enumerate([start(), start()]):
        terminal.run(f"SELECT {number}{number}{number};")
    assert all(n in (tmp_path / ".bowstring_history").read_text() for n in ["000", "111"])


def test_the_history_keeps_no_secret(start, tmp_path):
    terminal = start(columns=100)
    for sql in ("SET s3_secret_access_key = 'hunter2';", "SELECT 'https://me:hunter2@host';"):
        terminal.run(sql)
    terminal.run("SELECT 777;")
    history = (tmp_path / ".bowstring_history").read_text()
    assert "777" in history
    assert "hunter2" not in history


def test_commands(start, tmp_path):
    (tmp_path / "make.sql").write_text(TABLES + ";\n.format csv\n")
    terminal = start(columns=100)
    terminal.run(".read make.sql")
    assert terminal.run(".tables") == ["orders", "people"]
    assert terminal.run(".schema people") == ["people (", "  id INTEGER,", "  town VARCHAR", ")"]
    terminal.run(".timer on")
    assert terminal.run("FROM people;")[1].startswith("time: ")
    assert terminal.run(".help")[0].startswith(".tables")
    assert terminal.run(".nope")[0].startswith("error[syntax_error]")
