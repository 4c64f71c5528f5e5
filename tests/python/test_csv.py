import csv
import gzip
import io
from datetime import UTC, date, datetime, time
from decimal import Decimal
from random import Random

import pyarrow as pa
import pytest

import bowstring

pytestmark = pytest.mark.usefixtures("here")

CLEAN = (
    "id,name,zip,amount,day,note\n"
    '1,Zoë,00501,1234.5,2024-01-25,"a, b"\n'
    '2,Bo,10001,-0.75,2024-02-03,"say ""hi"""\n'
    "3,Cy,94105,17.0,2023-12-31,\n"
)
EXPECTED = pa.table(
    {
        "id": [1, 2, 3],
        "name": ["Zoë", "Bo", "Cy"],
        "zip": ["00501", "10001", "94105"],
        "amount": [1234.5, -0.75, 17.0],
        "day": [date(2024, 1, 25), date(2024, 2, 3), date(2023, 12, 31)],
        "note": ["a, b", 'say "hi"', None],
    }
)
CELLS = list(csv.reader(io.StringIO(CLEAN)))


def saved(cells=CELLS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(cells)
    return text.getvalue()


def respelt(column, values, **dialect):
    cells = [list(row) for row in CELLS]
    for row, value in zip(cells[1:], values, strict=True):
        row[CELLS[0].index(column)] = value
    return saved(cells, **dialect)


def write(content, name="t.csv"):
    with open(name, "wb") as file:
        file.write(content if isinstance(content, bytes) else content.encode())


SPELLINGS = {
    "clean": CLEAN,
    "semicolons": saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "pipes": saved(delimiter="|"),
    "sep line": "sep=:\r\n" + saved(delimiter=":"),
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "utf-32": ("\ufeff" + CLEAN).encode("utf-32-be"),
    "crlf": saved(lineterminator="\r\n"),
    "cr": saved(lineterminator="\r"),
    "no last line break": CLEAN.rstrip(),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "backslashes": CLEAN.replace('""hi""', r"\"hi\""),
    "title": "Sales, first quarter\n\n" + CLEAN,
    "title without gap": "Sales\n" + CLEAN,
    "padded title": "Sales,,,,,\n,,,,,\n" + CLEAN,
    "details": "Exported,2024-03-01\nBy,Ada\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n2,", "\n\n  \n,,,,,\n2,") + ",,,,,\n\n",
    "spaces": "\n".join(" , ".join(saved([[c]]).strip() if c else "" for c in r) for r in CELLS),
    "separator at the end": CLEAN.replace("\n", ",\n"),
    "separator at the end of rows": CLEAN.replace("\n", ",\n").replace("note,", "note"),
    "decimal commas": respelt("amount", ["1234,5", "-0,75", "17"], delimiter=";"),
    "thousands points": respelt("amount", ["1.234,5", "-0,75", "17"], delimiter=";"),
    "thousands spaces": respelt("amount", ["1\u00a0234,5", "-0,75", "17"], delimiter=";"),
    "thousands commas": respelt("amount", ["1,234.50", "-0.75", "17"]),
    "thousands apostrophes": respelt("amount", ["1'234.5", "\u22120.75", "17"]),
    "brackets": respelt("amount", ["1.2345e3", "(0.75)", "17"]),
    "minus last": respelt("amount", ["1234.5", "0.75-", "17"]),
    "day first": respelt("day", ["25/01/2024", "03/02/2024", "31/12/2023"]),
    "month first": respelt("day", ["1/25/24", "2/3/24", "12/31/23"]),
    "dotted dates": respelt("day", ["25.01.2024", "3.2.2024", "31.12.2023"]),
    "month names": respelt("day", ["25 Jan 2024", "03-Feb-24", "December 31, 2023"]),
    "gzip": gzip.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_a_file_as_people_save_it_gives_the_clean_result(context, content):
    write(content)
    assert context.read_csv("t.csv").to_arrow() == EXPECTED


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["007", "12"], None),
        (["+4420", "12"], None),
        (["12345678901234567890123", "1"], None),
        (["9007199254740993", "1.5"], None),
        (["555 123 456", "555 123 457"], None),
        (["192.168.100.200", "172.116.100.201"], None),
        (["1.2.10", "1.2.11"], None),
        (["2024-02-30", "2024-02-28"], None),
        (["1", "n/a"], None),
        (["2024-01-01 00:00:00.000000001"], None),
        (["-9223372036854775808", "1,234,567"], [-(2**63), 1234567]),
        (["0.125", "1.234"], [0.125, 1.234]),
        (["TRUE", "false"], [True, False]),
        (["13:45", "1:05:09 AM"], [time(13, 45), time(1, 5, 9)]),
        (
            ["2024-01-31", "1/31/2024 12:30 PM"],
            [datetime(2024, 1, 31), datetime(2024, 1, 31, 12, 30)],
        ),
        (["2024-01-31T10:00:00+02:00"], [datetime(2024, 1, 31, 8, tzinfo=UTC)]),
    ],
)
def test_a_type_keeps_what_each_cell_says(rows, cells, expected):
    write(saved([["k", "v"], *enumerate(cells)]))
    assert [v for (v,) in rows("SELECT v FROM 't.csv'")] == (expected or cells)


@pytest.mark.parametrize(
    ("content", "columns", "count"),
    [
        ("1,a\n2,b\n", ["column0", "column1"], 2),
        ("a,b\nc,d\n", ["a", "b"], 1),
        (",a\n0,x\n", ["column0", "a"], 1),
        ("country,2021,2022\nPeru,1,2\n", ["country", "2021", "2022"], 1),
        ("amount\n1,5\n2,05\n", ["amount"], 2),
        ("a,b\n", ["a", "b"], 0),
        ('a\tb\n"Weird" Al\t1\n', ["a", "b"], 1),
        ("Sales report;\n;\nname;city\nal;paris\nbo;rome\n", ["name", "city"], 2),
        ("Report\nGenerated,2024-01-01\nname,n\na,1\nb,2\n", ["name", "n"], 2),
        ("Account,123\nCurrency,USD\n,\nday,n\n2024-01-02,5.5\n", ["day", "n"], 1),
        ("Report,,2024-01-01\n,,\nid,name,n\n1,a,2\n", ["id", "name", "n"], 1),
        ("# by x, version 2\n# more\nid,n\n1,2\n3,4\n\x1a", ["id", "n"], 2),
        ("name,,\nal,paris,fr\nbo,rome,it\n", ["name", "column1", "column2"], 2),
        ("tags\na;b;c\nd;e;f\ng;h;i\n", ["tags"], 3),
        ("a,b\n1,2\n\nx,y\n3,4\n", ["a", "b"], 3),
        ("k,v\na,x\n\nb,y\nc,1\nd,2\n", ["k", "v"], 4),
        (",n\nx,y\n1,2\n3,4\n5,z\n", ["column0", "n"], 4),
        ("unit price\np|q\n", ["unit price"], 1),
        ("1,NA\n2,5\n3,6\n", ["column0", "column1"], 3),
        ("al,1990,2020\nbo,1985,1985\n", ["column0", "column1", "column2"], 2),
        ("item,2024-01-01\na,10\n", ["item", "2024-01-01"], 1),
        ("country,2023\nPeru,1.5\n", ["country", "2023"], 1),
        (",0,1\n0,1.5,2.5\n", ["column0", "0", "1"], 1),
        ('"a","b"\n"1",10,"x"\n', ["column0", "a", "b"], 1),
        ('id\td\n1\t"open\n2\t12" pipe\n', ["id", "d"], 2),
        ("a,b\n" + '1,"x"\n' * 999 + '2,"\\"y"\n', ["a", "b"], 1000),
        ("a,,,\n1,2,3,4\n", ["a", "column1", "column2", "column3"], 1),
    ],
)
def test_the_header_is_found(context, content, columns, count):
    write(content)
    table = context.read_csv("t.csv").to_arrow()
    assert (table.column_names, table.num_rows) == (columns, count)


def test_repeated_names_are_kept(rows, failure):
    write("id,id,x\n1,2,3\n")
    assert failure("SELECT id FROM 't.csv'")[0] == "ambiguous_column"
    assert failure("SELECT * FROM 't.csv'")[0] == "duplicate_output"
    assert rows("SELECT b, x FROM 't.csv' t(a, b)") == [(2, 3)]


@pytest.mark.parametrize(
    ("content", "option", "expected"),
    [
        ("k,v\n1,01/02/2024\n", "date_order = 'mdy'", date(2024, 1, 2)),
        ("k,v\n1,01/02/2024\n", "dateformat = '%d/%m/%Y'", date(2024, 2, 1)),
        ("k;v\n1;1.234\n", "decimal_separator = ','", 1234),
        ('k,v,w\n1,1.250,"1,2"\n', "decimal_separator = '.'", 1.25),
        ('k,v\n1,"1,234"\n', "decimal_separator = '.'", 1234),
    ],
)
def test_an_ambiguous_column_names_the_option(rows, failure, content, option, expected):
    write(content)
    code, text = failure("SELECT v FROM 't.csv'")
    assert code == "ambiguous_file"
    assert option.split()[0] in text
    assert rows("SELECT k FROM 't.csv'") == [(1,)]
    assert rows(f"SELECT v FROM read_csv('t.csv', {option})") == [(expected,)]


def test_other_columns_and_far_rows_settle_a_doubt(rows):
    write("a;b;c;d\n1.234;1,5;01/02/2024;13/02/2024\n")
    assert rows("SELECT a, c FROM 't.csv'") == [(1234, date(2024, 2, 1))]
    write("d\n" + "01/02/2024\n" * 200_000 + "01/13/2024\n")
    assert rows("SELECT min(d) FROM 't.csv'") == [(date(2024, 1, 2),)]


def test_a_row_of_units_is_neither_data_nor_dropped_unasked(rows, failure):
    write("name,weight\n,kg\na,5\nb,6\n")
    assert failure("FROM 't.csv'")[0] == "ambiguous_file"
    assert rows("SELECT sum(weight) FROM read_csv('t.csv', skip_units = true)") == [(11,)]
    assert rows("SELECT count(*) FROM read_csv('t.csv', skip_units = false)") == [(3,)]


@pytest.mark.parametrize(
    "content",
    ["id,n\n1,5\n2,6\nTotal,11\n", "k,n\na,5\nb,6\nSum,11\n", "i,k,n\n1,a,5\n2,b,6\n,Total,11"],
)
def test_a_row_of_totals_is_neither_summed_nor_dropped_unasked(rows, failure, content):
    write(content)
    assert failure("FROM 't.csv'")[0] == "ambiguous_file"
    assert rows("SELECT sum(n) FROM read_csv('t.csv', skip_total = true)") == [(11,)]
    assert rows("SELECT count(*) FROM read_csv('t.csv', skip_total = false)") == [(3,)]


def test_notes_do_not_hide_a_row_of_totals(rows, failure):
    write("item,n\na,5\nb,6\nTotal,11\n,\nSource: our shop,\nPrices in euros,\n")
    assert failure("FROM 't.csv'")[0] == "ambiguous_file"
    assert rows("FROM read_csv('t.csv', skip_total = true)") == [("a", 5), ("b", 6)]
    write("item,n\na,5\nTotal,5\nb,6\nc,\n")
    assert rows("SELECT count(*) FROM 't.csv'") == [(4,)]


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ("3,c,oops", ["column 3", "'oops'"]),
        ("3", ['column "name"', "'3'"]),
        ('3,"c"d', ['column "name"', '"c"d']),
        ('3,"c', ['column "name"', "never closed"]),
    ],
)
def test_a_broken_row_is_named_and_dropped_only_on_request(rows, failure, row, named):
    write('id,name\r\n1,"a\nb"\r\n' + "2,b\r\n" * 300_000 + row + "\r\n")
    code, text = failure("SELECT count(*) FROM 't.csv'")
    assert code == "invalid_file"
    assert all(part in text for part in ["line 300004 of 't.csv'", *named])
    assert rows("SELECT count(*) FROM read_csv('t.csv', ignore_errors = true)") == [(300_001,)]


def test_an_open_quote_does_not_take_good_rows_with_it(rows):
    write('id,name\n1,a\n2,"b\n3,c\n4,"d"\n')
    assert rows("SELECT id FROM read_csv('t.csv', ignore_errors = true)") == [(1,), (3,), (4,)]


@pytest.mark.parametrize(
    "content",
    ["id,name\nfoo,bar,baz\na,b,c\n", "a,b,c\n1,2,3\n4,5,6\n\nw,x,y,z\n" + "1,2,3,4\n" * 9],
)
def test_a_short_header_or_a_first_table_is_not_taken_for_a_title(failure, content):
    write(content)
    assert failure("FROM 't.csv'")[0] == "invalid_file"


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a,b\n1,NA\n2,3\n", {"nullstr": ["NA"]}, {"a": [1, 2], "b": [None, 3]}),
        ("a,b\n1\n", {"null_padding": True}, {"a": [1], "b": [None]}),
        ("a,b\n", {"header": False, "names": ["x"]}, {"x": ["a"], "column1": ["b"]}),
        ('x"\ny\na\n1\n', {"skip": 2}, {"a": [1]}),
        ("a\n 1\n", {"all_varchar": True, "trim": False}, {"a": [" 1"]}),
        ("a\n1\n\n2\n", {"skip_empty_rows": False}, {"a": [1, None, 2]}),
        ("a,b\n'x,y',1\n", {"quote": "'"}, {"a": ["x,y"], "b": [1]}),
        ("a\n007\n", {"types": {"A": "INTEGER"}}, {"a": [7]}),
        ("a;b\n1.234,50;x\n", {"columns": {"a": "DECIMAL(9,2)"}}, {"a": [Decimal("1234.50")]}),
        ("b,a\n1,2\n", {"columns": {"a": "INT", "b": "TEXT"}}, {"a": [2], "b": ["1"]}),
        ("1,2\n", {"columns": {"a": "INT", "b": "TEXT"}}, {"a": [1], "b": ["2"]}),
        ("a\n1\nx\n", {"types": {"a": "INT"}, "ignore_errors": True}, {"a": [1]}),
        ("a\n20240131\n", {"dateformat": "%Y%m%d"}, {"a": [date(2024, 1, 31)]}),
        ("a\n日本語\n".encode("shift_jis"), {"encoding": "shift_jis"}, {"a": ["日本語"]}),
        ("al,paris\n", {"names": ["a", "b"]}, {"a": ["al"], "b": ["paris"]}),
        (
            "a\n01/02/2024\n02/13/2024\n",
            {"dateformat": "%d/%m/%Y"},
            {"a": ["01/02/2024", "02/13/2024"]},
        ),
        ("", {"columns": {"a": "INT"}}, {"a": []}),
    ],
)
def test_options(context, content, options, expected):
    write(content)
    assert context.read_csv("t.csv", **options).to_arrow().to_pydict() == expected


@pytest.mark.parametrize(
    ("content", "options", "code"),
    [
        ("", "", "invalid_file"),
        ("a\n日本語\n".encode("shift_jis"), "", "invalid_file"),
        ("a\nZoë\n".encode() + b"x\xff\n", "", "invalid_file"),
        (gzip.compress(CLEAN.encode())[:-20], "", "invalid_file"),
        ("a\nx\n", ", types = {'a': 'INT'}", "invalid_cast"),
        ("a\nx\n", ", types = {'b': 'INT'}", "unknown_column"),
        ("a\nx\n", ", types = {'a': 'NOPE'}", "unknown_type"),
        ("a\nx\n", ", delimit = ';'", "invalid_argument"),
        ("a\nx\n", ", skip = -1", "invalid_argument"),
        ("a\nx\n", ", encoding = 'nope'", "invalid_argument"),
    ],
)
def test_refusals(failure, content, options, code):
    write(content)
    assert failure(f"FROM read_csv('t.csv'{options})")[0] == code


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_chunks_are_cut_between_rows(line_break, encoding):
    random = Random(1)
    pieces = ["a", "xéx", '"', ",", "\n", "\r", "\r\n", " ", "long enough to be on the heap"]
    texts = ["<" + "".join(random.choices(pieces, k=6)) + ">" for _ in range(50_000)]
    texts[7] = "<" + "x\n" * 600_000 + ">"
    cells = [["n", "text"], *enumerate(texts)]
    write(saved(cells, lineterminator=line_break, quoting=csv.QUOTE_NONNUMERIC).encode(encoding))
    options = {"encoding": encoding} if encoding == "cp1252" else {}
    table = bowstring.SessionContext(threads=3).read_csv("t.csv", **options).to_arrow()
    assert table.to_pydict() == {"n": list(range(50_000)), "text": texts}


class TestLateValues:
    ROWS = 400_000

    def late(self, value):
        write("k,v\n" + "1,2\n" * self.ROWS + f"3,{value}\n")

    @pytest.mark.parametrize(("text", "value"), [("2.5", 2.5), ("oops", "oops"), ("007", "007")])
    def test_the_type_is_widened(self, context, rows, text, value):
        self.late(text)
        assert rows("SELECT v FROM 't.csv' WHERE k = 3") == [(value,)]
        assert context.read_csv("t.csv").to_arrow()["v"][-1].as_py() == value

    def test_in_every_kind_of_statement(self, context, rows):
        self.late("2.5")
        context.register("file", "t.csv")
        context.read_csv("t.csv").create_or_replace_temp_view("frame")
        context.sql("CREATE VIEW view AS FROM 't.csv'; CREATE TABLE made AS FROM 't.csv'")
        context.sql("COPY (FROM 't.csv') TO 'copy.parquet'")
        for table in ["file", "frame", "view", "made", "'copy.parquet'"]:
            assert rows(f"SELECT (SELECT sum(v) FROM {table})") == [(2 * self.ROWS + 2.5,)]

    def test_the_new_plan_has_the_tables_of_the_old(self, context):
        self.late("2.5")
        context.sql("CREATE TABLE keys AS SELECT 3 AS k")
        frame = context.sql("SELECT v FROM 't.csv' JOIN keys USING (k)")
        context.sql("DROP TABLE keys")
        assert frame.to_arrow()["v"].to_pylist() == [2.5]

    def test_many_columns_in_turn(self, rows):
        blocks = [",".join("1.5" if i == late else "1" for i in range(9)) for late in range(9)]
        write("".join("1,1,1,1,1,1,1,1,1\n" * 40_000 + block + "\n" for block in blocks))
        assert rows(f"SELECT {', '.join(f'max(column{i})' for i in range(9))} FROM 't.csv'") == [
            (1.5,) * 9
        ]

    def test_a_stream_that_has_begun_names_value_and_option(self, context):
        self.late("oops")
        with pytest.raises(pa.ArrowInvalid, match=r"'oops' on line 400002"):
            pa.table(context.sql("FROM 't.csv'"))
        assert pa.table(context.sql("FROM 't.csv' WHERE k = 3")).num_rows == 1

    def test_a_query_that_needs_the_narrow_type(self, failure):
        self.late("oops")
        code, text = failure("SELECT sum(v) FROM 't.csv'")
        assert code == "wrong_guess"
        assert "'oops' on line 400002" in text
        assert "nullstr" in text

    def test_an_ambiguous_one_is_not_guessed(self, failure):
        self.late('"1,234"')
        assert failure("SELECT sum(v) FROM 't.csv'")[0] == "ambiguous_file"
