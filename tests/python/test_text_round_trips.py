"""What is written as CSV or JSON reads back the same, here and in other programs."""

import csv
import json
import os
import struct
import subprocess
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

pytestmark = pytest.mark.usefixtures("here")

PIECES = [
    *",;|\t\n\r\"' \\#=+-@\0\x1a\x1b\ufeff\u2028",
    *["\r\n", "a", "Zoë", "名前", "😀", "1", "007", "1.50", "1,2", "1e5", "true", "NULL", "NA"],
    *["NaN", "2024-01-31", "01/02/03", "12:30", "[1]", "{}", "sep=;", "long enough for the heap"],
]


def text(random):
    return "".join(random.choices(PIECES, k=random.choice([0, 1, 1, 2, 3, 6])))


def real(code):
    def draw(random):
        edges = [0.0, -0.0, 1.0, 0.125, 2.0**53 + 2, float("nan"), float("inf"), float("-inf")]
        bits = struct.unpack(code, random.randbytes(struct.calcsize(code)))[0]
        return random.choice([bits, bits, random.choice(edges)])

    return draw


def integer(least, most):
    return lambda random: random.choice(
        [least, most, 0, min(2024, most), random.randint(least, most)]
    )


def moment(random):
    return datetime(1, 1, 2) + timedelta(microseconds=random.randrange(315 * 10**15))


def decimal(digits, scale):
    return lambda random: Decimal(f"{random.randrange(1 - 10**digits, 10**digits)}e-{scale}")


def interval(random):
    return pa.MonthDayNano(
        [random.randint(-30, 30) for _ in "md"] + [random.randint(-9, 9) * 10**8]
    )


def maybe(draw):
    return lambda random: None if random.random() < 0.2 else draw(random)


def several(draw):
    return lambda random: [maybe(draw)(random) for _ in range(random.randrange(4))]


SCALARS = {
    "BOOLEAN": (pa.bool_(), lambda random: random.random() < 0.5),
    "TINYINT": (pa.int8(), integer(-128, 127)),
    "SMALLINT": (pa.int16(), integer(-(2**15), 2**15 - 1)),
    "INTEGER": (pa.int32(), integer(-(2**31), 2**31 - 1)),
    "BIGINT": (pa.int64(), integer(-(2**63), 2**63 - 1)),
    "UBIGINT": (pa.uint64(), integer(0, 2**64 - 1)),
    "REAL": (pa.float32(), real("f")),
    "DOUBLE": (pa.float64(), real("d")),
    "DECIMAL(6,3)": (pa.decimal128(6, 3), decimal(6, 3)),
    "DECIMAL(38,10)": (pa.decimal128(38, 10), decimal(38, 10)),
    "VARCHAR": (pa.string(), text),
    "BLOB": (pa.binary(), lambda random: text(random).encode() + random.randbytes(2)),
    "DATE": (pa.date32(), lambda random: moment(random).date()),
    "TIME": (pa.time64("us"), lambda random: moment(random).time()),
    "TIMESTAMP": (pa.timestamp("us"), moment),
    "TIMESTAMPTZ": (pa.timestamp("us", "UTC"), lambda random: moment(random).replace(tzinfo=UTC)),
    "INTERVAL": (pa.month_day_nano_interval(), interval),
}
NESTED = {f"{name}[]": (pa.list_(kind), several(draw)) for name, (kind, draw) in SCALARS.items()}
NESTED["STRUCT(a VARCHAR, b DOUBLE[])"] = (
    pa.struct({"a": pa.string(), "b": pa.list_(pa.float64())}),
    lambda random: {"a": maybe(text)(random), "b": maybe(several(real("d")))(random)},
)
# Those that a reader finds without being told. Text is, once it has a word.
GUESSED = {name: SCALARS[name] for name in ["BOOLEAN", "BIGINT", "DOUBLE", "DATE", "TIMESTAMP"]}
GUESSED |= {"TIMESTAMPTZ": SCALARS["TIMESTAMPTZ"], "VARCHAR": SCALARS["VARCHAR"]}


def random_table(random, kinds):
    """The table, and the SQL type of each column."""
    count = random.choice([1, 2, 5, 40])
    is_null = [random.random() < 0.15 for _ in range(count)]
    columns, types = {}, {}
    for _ in range(random.choice([1, 1, 2, 3, 6])):
        # Numbers get their own test as names, and a first line sep=; is a spreadsheet's hint.
        name = text(random).replace("\0", "").replace("sep=", "")
        name += "z" if any(map(str.isdigit, name)) or name.strip() in ("true", "NaN") else ""
        if not name.strip() or name.casefold() in map(str.casefold, columns):
            name = f"column {'x' * len(columns)}y"
        types[name] = random.choice([*kinds, "VARCHAR", "VARCHAR"])
        kind, draw = kinds[types[name]]
        values = [None if null else maybe(draw)(random) for null in is_null]
        if kinds is GUESSED and types[name] == "VARCHAR":
            values[0] = "word"
            values[-1] = values[-1] and values[-1] + "word"
        # In JSON, nothing but a number tells "NaN" from text.
        if kinds is GUESSED and types[name] == "DOUBLE":
            values[0] = 0.5
        columns[name] = pa.array(values, kind)
    return pa.table(columns), types


def same(a, b):
    """By text, as NaN is not equal to itself, and -0.0 is equal to 0.0."""
    assert repr(a.to_pydict()).replace("zoneinfo.ZoneInfo(key='UTC')", "datetime.timezone.utc") == (
        repr(b.to_pydict()).replace("zoneinfo.ZoneInfo(key='UTC')", "datetime.timezone.utc")
    )


def strict_json(line):
    return json.loads(line, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "t.jsonl", "t.json"])
@pytest.mark.parametrize("declares", [True, False], ids=["declared", "guessed"])
def test_a_random_table_reads_back(context, name, declares):
    kinds = (SCALARS | NESTED if "json" in name else SCALARS) if declares else GUESSED
    # Without it, some cells of several lines are refused, as they could be rows.
    quote = {"quote": '"'} if name == "t.tsv" else {}
    for seed in range(int(os.environ.get("BOWSTRING_ROUND_TRIPS", "150"))):
        table, types = random_table(Random(f"{name} {seed}"), kinds)
        context.from_arrow(table).write_file(name, **({"array": True} if name == "t.json" else {}))
        options = {"columns": types} if declares else {"skip_units": False} if "sv" in name else {}
        same(context.read_file(name, **options, **quote).to_arrow(), table)


def test_other_programs_read_random_text(context):
    for seed in range(40):
        random = Random(seed)
        texts = [maybe(text)(random) for _ in range(20)]
        texts = [value and value.replace("\0", "0") for value in texts]
        numbers = [None if value is None else i for i, value in enumerate(texts)]
        table = pa.table({"n": numbers, "s": texts})
        context.from_arrow(table).write_csv("t.csv", escape_formulas=False)
        context.from_arrow(table).write_json("t.jsonl")
        with open("t.csv", newline="") as file:
            assert [row["s"] for row in csv.DictReader(file)] == [value or "" for value in texts]
        frame = pd.read_csv("t.csv", dtype=str, keep_default_na=False)
        assert list(frame["s"]) == [value or "" for value in texts]
        dialect = "delim = ',', quote = '\"', escape = '\"', allow_quoted_nulls = false"
        found = duckdb.sql(f"SELECT s FROM read_csv('t.csv', all_varchar = true, {dialect})")
        assert [value for (value,) in found.fetchall()] == texts
        lines = Path("t.jsonl").read_bytes().splitlines()
        assert list(map(strict_json, lines)) == table.to_pylist()
        assert duckdb.sql("FROM 't.jsonl'").fetchall() == list(zip(numbers, texts, strict=True))


def write(writer, query, format="csv", *flags):
    if writer == "shell":
        command = [os.environ["BOWSTRING_SHELL"], "--format", format, *flags, "-c", query]
    else:
        command = [os.environ["BOWSTRING_SHELL"], "-c", f"COPY ({query}) TO 't.{format}'"]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    if writer == "shell":
        Path(f"t.{format}").write_bytes(output)


@pytest.mark.parametrize("writer", ["copy", "shell"])
@pytest.mark.parametrize(
    "values",
    [
        "(NULL), ('a'), (NULL), (''), (NULL)",
        "(NULL), (1), (NULL), (2), (NULL)",
        "(NULL, NULL), ('a', 'b'), (NULL, NULL), ('', ''), ('', NULL), (NULL, NULL)",
        "(NULL, NULL), ('a', 1), (NULL, NULL), ('b', 2), (NULL, NULL)",
        "('a', NULL::INT), (NULL, NULL)",
        "(NULL::INT), (NULL)",
        "(NULL::VARCHAR), (NULL)",
        "(NULL::INT, NULL::INT)",
    ],
)
def test_rows_of_nulls_survive(rows, writer, values):
    write(writer, f"VALUES {values}")
    expected = rows(f"VALUES {values}")
    assert rows("FROM 't.csv'") == expected
    assert duckdb.sql("SELECT count(*) FROM 't.csv'").fetchall() == [(len(expected),)]


def test_last_rows_of_nulls_survive_whatever_type_is_guessed(context, rows):
    context.sql("COPY (VALUES ('10115', 'a'), (NULL, NULL)) TO 't.csv'")
    assert rows("FROM 't.csv'") == [(10115, "a"), (None, None)]
    values = "(VALUES ('a', NULL, NULL), ('b', 1, 2)) t(k, v, w)"
    for number, columns in enumerate(["k, v", "k, v, w"]):
        context.sql(
            f"COPY (SELECT {columns} FROM {values}) TO 'p{number}' (PARTITION_BY k, FORMAT csv)"
        )
        assert rows(f"SELECT k, v FROM 'p{number}'") == [("a", None), ("b", 1)]


@pytest.mark.parametrize("count", [104_855, 104_856, 104_857, 104_858])
def test_last_rows_of_nulls_survive_at_the_end_of_a_chunk(context, rows, count):
    context.sql(
        f"COPY (SELECT if(i < {count}, 'abcd', NULL) AS s FROM range({count + 9}) t(i)) TO 't.csv'"
    )
    assert rows("SELECT count(*), count(s) FROM 't.csv'") == [(count + 9, count)]


def test_pandas_reads_the_nulls_of_a_lone_column_of_numbers(context):
    context.sql("COPY (SELECT if(i >= 5000, i, NULL) AS v FROM range(6000) t(i)) TO 't.csv'")
    assert len(pd.read_csv("t.csv")) == 6000


def test_long_runs_of_nulls_survive(context, rows):
    query = (
        "SELECT s, s AS t FROM (SELECT if(i % 700000 = 5, 'a', NULL) AS s FROM range(1400000) t(i))"
    )
    context.sql(f"COPY ({query}) TO 't.csv'")
    assert rows("SELECT count(*), count(t) FROM 't.csv'") == [(1_400_000, 2)]


@pytest.mark.parametrize(
    "name", ["1", "2024", "true", "2024-01-31", " a ", "# a", "=a", "\ufeffa", "1.50"]
)
@pytest.mark.parametrize("values", [[1, 2], ["x", "y"]])
def test_a_name_stays_a_name(context, name, values):
    table = pa.table({name: values})
    context.from_arrow(table).write_csv("t.csv")
    assert context.read_csv("t.csv").to_arrow() == table


FORMULAS = [
    "=1+1",
    "+A1",
    "-A1",
    "@SUM(A1)",
    "-1+2",
    "+1-1",
    "=a,b",
    '="a"',
    " =1",
    "\t1",
    "\uff1d1",
]
HARMLESS = ["-5", "+1.5e3", "-1,234.5", "-", "+44 20 7946 0958", "+1 (555) 123-4567", "'a", "'-5"]


@pytest.mark.parametrize("writer", ["copy", "shell"])
@pytest.mark.parametrize(("format", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_formulas_are_escaped_and_come_back(context, writer, format, delimiter):
    escaped = [*FORMULAS, "'=1", "''@a"]
    texts = [*escaped, *HARMLESS]
    context.from_arrow(pa.table({"=name": texts, "n": [-5] * len(texts)})).write_parquet("t.pq")
    write(writer, "FROM 't.pq'", format)
    with open(f"t.{format}", newline="") as file:
        cells = list(csv.reader(file, delimiter=delimiter))
    as_written = [f"'{value}" for value in escaped] + HARMLESS
    assert cells == [["'=name", "n"], *([value, "-5"] for value in as_written)]
    assert context.read_csv(f"t.{format}").to_arrow().to_pydict()["=name"] == texts
    kept = context.read_csv(f"t.{format}", escape_formulas=False).to_arrow()
    assert kept.to_pydict()["'=name"] == as_written


def test_escaping_can_be_turned_off(context):
    query = "SELECT '=1' AS \"@a\""
    write("shell", query, "csv", "--no-escape-formulas")
    context.sql(f"COPY ({query}) TO 'copy.csv' (escape_formulas false)")
    assert Path("t.csv").read_text() == Path("copy.csv").read_text() == "@a\n=1\n"


@pytest.mark.parametrize("writer", ["copy", "shell"])
def test_json_has_no_bare_nan(rows, writer):
    write(writer, "SELECT ['nan'::DOUBLE, '-inf', 1.5] AS v", "jsonl")
    assert strict_json(Path("t.jsonl").read_text()) == {"v": ["NaN", "-Infinity", 1.5]}
    assert repr(rows("FROM 't.jsonl'")) == "[([nan, -inf, 1.5],)]"


def test_what_the_last_release_wrote(rows):
    Path("t.csv").write_text('s,n,t\n=1,1,10:00:00\n,"",\n"\'a",,\n"",2,\n')
    expected = [("=1", 1, time(10)), (None, None, None), ("'a", None, None), ("", 2, None)]
    assert rows("FROM 't.csv'") == expected
    Path("t.jsonl").write_text('{"x":-Infinity,"d":"2024-01-31"}\n')
    assert rows("FROM 't.jsonl'") == [(float("-inf"), date(2024, 1, 31))]
