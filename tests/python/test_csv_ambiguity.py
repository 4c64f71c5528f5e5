"""A CSV file with two readings is refused, and each option in the hint gives one of them."""

import re
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("here")


def save(content, name="t.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize(
    ("content", "readings"),
    [
        (
            "name\nHolt,Ada\nMarsh,Bo\n",
            {"skip = 0": [("Holt,Ada",), ("Marsh,Bo",)], "skip = 1": [("Marsh", "Bo")]},
        ),
        ("tag\nplain\nred,green\n", {"skip = 0": [("plain",), ("red,green",)], "skip = 2": []}),
        (
            "name,city,\nAda,Leeds,absent\nBo,York,3\n",
            {
                "skip = 0": [("Ada", "Leeds", "absent"), ("Bo", "York", "3")],
                "skip = 1": [("Bo", "York", 3)],
            },
        ),
        (
            "Sales report;\nname;city\nal;paris\n",
            {"skip = 0": [("name", "city"), ("al", "paris")], "skip = 1": [("al", "paris")]},
        ),
        (
            "a@x.org,$5.00\nb@y.org,$16.50\n",
            {
                "header = true": [("b@y.org", "$16.50")],
                "header = false": [("a@x.org", "$5.00"), ("b@y.org", "$16.50")],
            },
        ),
        (
            "item\nbolt,M6\nnut,8\n",
            {"skip = 0": [("bolt,M6",), ("nut,8",)], "skip = 1": [("nut", 8)]},
        ),
        (
            "rent,1950\nfood,312.5\n",
            {
                "header = true": [("food", 312.5)],
                "header = false": [("rent", 1950), ("food", 312.5)],
            },
        ),
        (
            "shop,1,2\na,0.5,1.5\n",
            {
                "header = true": [("a", 0.5, 1.5)],
                "header = false": [("shop", 1, 2), ("a", 0.5, 1.5)],
            },
        ),
        (
            "r,False,True\na,3,4\n",
            {
                "header = true": [("a", 3, 4)],
                "header = false": [("r", "False", "True"), ("a", "3", "4")],
            },
        ),
        (
            'k\td\nx\t"a\nb\tc"\ny\t""\n',
            {
                "quote = ''": [("x", '"a'), ("b", 'c"'), ("y", '""')],
                "quote = '\"'": [("x", "a\nb\tc"), ("y", "")],
            },
        ),
        ("A001\nA002\n", {"header = true": [("A002",)], "header = false": [("A001",), ("A002",)]}),
        (
            "nut,2000\nbolt,15\n",
            {"header = true": [("bolt", 15)], "header = false": [("nut", 2000), ("bolt", 15)]},
        ),
        (
            "id,1,2\n7,8,9\n",
            {"header = true": [(7, 8, 9)], "header = false": [("id", 1, 2), ("7", 8, 9)]},
        ),
        (
            'k,v\na,"1,2"\nb,3\n',
            {
                "decimal_separator = ','": [("a", 1.2), ("b", 3.0)],
                "decimal_separator = '.'": [("a", "1,2"), ("b", "3")],
            },
        ),
        (
            'v\n"101,102,103"\n',
            {
                "decimal_separator = '.'": [(101102103,)],
                "decimal_separator = ','": [("101,102,103",)],
            },
        ),
        (
            "k\tv\na\t2,4\n",
            {"decimal_separator = ','": [("a", 2.4)], "decimal_separator = '.'": [("a", "2,4")]},
        ),
        (
            "day\n24/01/29\n",
            {
                "date_order = 'dmy'": [(date(2029, 1, 24),)],
                "date_order = 'ymd'": [(date(2024, 1, 29),)],
            },
        ),
        (
            "day\n01/02/18\n",
            {
                "date_order = 'dmy'": [(date(2018, 2, 1),)],
                "date_order = 'mdy'": [(date(2018, 1, 2),)],
                "date_order = 'ymd'": [(date(2001, 2, 18),)],
            },
        ),
        (
            'id\td\n1\t"open\n2\t12"\n',
            {"quote = ''": [(1, '"open'), (2, '12"')], "quote = '\"'": [(1, "open\n2\t12")]},
        ),
    ],
)
def test_each_hinted_option_gives_its_reading(context, refused, rows, content, readings):
    save(content)
    with refused("ambiguous_file") as caught:
        context.read_csv("t.csv").to_arrow()
    options = re.findall(r"\w+ = (?:'[^']*'|\w+)", caught.value.hint)
    assert {option: rows(f"FROM read_csv('t.csv', {option})") for option in options} == readings


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("col1,col2\nval1,val2\n", "", [("val1", "val2")]),
        ("email,cost\na@x.org,$5.00\n", "", [("a@x.org", "$5.00")]),
        ("A/5 21171,1,2\n113803,3,4\nPC 17599,5,6\n373450,7,8\n", "", 4),
        ("Sales report\n\nname,city\nal,paris\n", "", [("al", "paris")]),
        ("Sales report,,\nid,name,n\n1,a,2\n", "", [(1, "a", 2)]),
        ('k,v\na,"1,2"\nb,"3,05"\n', "", [("a", 1.2), ("b", 3.05)]),
        ('x,v\n0.5,"1,2"\n', "", [(0.5, "1,2")]),
        ("k;v\na;1,2\n", "", [("a", 1.2)]),
        ("day\n24/01/29\n30/01/99\n", "", [(date(2029, 1, 24),), (date(1999, 1, 30),)]),
        ('id\td\n1\t"two\nlines"\n', "", [(1, "two\nlines")]),
        ('id\td\n1\t"two\nlines\tlong"\n', "", [(1, "two\nlines\tlong")]),
        ('k\td\nx\t"a\nb\tc"\ny\t""""\n', "", [("x", "a\nb\tc"), ("y", '"')]),
        ("Who,,Sums,,\nid,name,a,b,c\n1,x,2,3,4\n", "", [(1, "x", 2, 3, 4)]),
        ("a,b\n1,2\n,\n3,4\n,\n,\n", "", [(1, 2), (None, None), (3, 4)]),
        ("a,b\nx,y\n,\nz,w\n", "skip_empty_rows = true", [("x", "y"), ("z", "w")]),
        ("a,b\r\nx,y\r\n,\r\nz,w\r\n,\r\n,\r\n", "", [("x", "y"), (None, None), ("z", "w")]),
        ("a\nx\n\n", "", [("x",)]),
        ("a,b\nx,y\n,\n", "", [("x", "y")]),
        ('"a","b"\n"x","y"\n,\n', "", [("x", "y")]),
        ('b,"a|b",c\n', "types = {'a|b': 'INT'}", []),
        ("day\n24-Jan-29\n", "date_order = 'ymd'", [(date(2024, 1, 29),)]),
        ("a\n1.00000005960464478\n", "types = {'a': 'REAL'}", [(1 + 2**-23,)]),
        ("\n1\n2\n", "", [(1,), (2,)]),
        ("\n1\n", "header = false", [(None,), (1,)]),
        ("a\nx\n \n", "trim = false", [("x",), (" ",)]),
        ("a,b,\nx,y,z\nv,w,3\n", "header = true", [("x", "y", "z"), ("v", "w", "3")]),
        ("Sales\n\nid,n\n1,2\n", "header = true", [(1, 2)]),
        ("Sales report\nname,city\nal,paris\n", "names = ['name', 'city']", [("al", "paris")]),
        ("k,n\nTotal,5\n", "skip_total = true", []),
        ("day\n01.02.2024\n", "date_order = 'mdy'", [(date(2024, 1, 2),)]),
        ("day\n01/02/18\n", "dateformat = '%d/%m/%Y'", [(date(2018, 2, 1),)]),
        ("t\n24/01/29 10:00\n", "dateformat = '%y/%m/%d'", [(datetime(2024, 1, 29, 10),)]),
        (
            "day\n2024-01-02\n2024-01-31\n",
            "dateformat = '%Y-%d-%m'",
            [("2024-01-02",), ("2024-01-31",)],
        ),
        (
            "day\n01/02/2024\nsoon\n01/13/2024\n",
            "types = {'day': 'DATE'}, ignore_errors = true",
            [(date(2024, 1, 2),), (date(2024, 1, 13),)],
        ),
    ],
)
def test_a_file_with_one_reading(rows, content, options, expected):
    save(content)
    found = rows(f"FROM read_csv('t.csv'{options and ', '}{options})")
    assert (len(found) if isinstance(expected, int) else found) == expected


@pytest.mark.parametrize(
    ("written", "options"),
    [
        ("2024-03-01 23:30:00-05:00", ""),
        ("1 Mar 2024 11:30 PM -05:00", ""),
        ("2024|03|01 23:30 -0500", ", timestampformat = '%Y|%m|%d %H:%M %z'"),
    ],
)
@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ("DATE", date(2024, 3, 1)),
        ("TIMESTAMP", datetime(2024, 3, 1, 23, 30)),
        ("TIMESTAMPTZ", datetime(2024, 3, 2, 4, 30, tzinfo=UTC)),
    ],
)
def test_a_declared_type_takes_an_offset_as_cast_does(rows, written, options, declared, expected):
    save(f"k,t\n1,{written}\n")
    sql = f"SELECT t FROM read_csv('t.csv', types = {{'t': '{declared}'}}{options})"
    assert rows(sql) == [(expected,)]


@pytest.mark.parametrize(
    ("usual", "late", "declared"),
    [("2024-01-31", "01/02/2024", "DATE"), ("5", '"1,234"', "DOUBLE")],
)
def test_a_late_value_in_a_declared_column_is_not_guessed(failure, usual, late, declared):
    save("k,v\n" + f"1,{usual}\n" * 300_000 + f"2,{late}\n")
    assert failure(f"FROM read_csv('t.csv', types = {{'v': '{declared}'}})")[0] == "ambiguous_file"


def test_late_numbers_in_an_empty_column_are_numbers(rows):
    save("k,v\n" + f"{'x' * 1000},\n" * 35_000 + "a,9\nb,10\n")
    assert rows("SELECT max(v) FROM 't.csv'") == [(10,)]


def test_declared_columns_are_not_swapped(context, refused, rows):
    save("high,low,vol\n9,1,500\n")
    sql = "FROM read_csv('t.csv', columns = {'low': 'INT', 'high': 'INT', 'volume': 'INT'}"
    with refused("ambiguous_file", "position") as caught:
        context.sql(sql + ")").to_arrow()
    assert rows(f"{sql}, {re.search('names = .*', caught.value.hint)[0]})") == [(9, 1, 500)]


def test_a_header_of_one_file_is_a_header_in_the_others(rows):
    save("town,2023,2024\nYork,1950,2010\n", "a.csv")
    save("town,2023,2024\nLeeds,5,6\n", "b.csv")
    save("Town,2023,2024\n", "c.csv")
    assert rows("FROM '*.csv'") == [("York", 1950, 2010), ("Leeds", 5, 6)]


def test_late_stray_quotes_in_a_tsv_swallow_no_rows(rows, failure):
    save("id\tnote\n" + "1\tplain\n" * 200_000 + '2\t"Best\n3\tbolt\n4\tpipe of 12"\n', "t.tsv")
    code, text = failure("SELECT count(*) FROM 't.tsv'")
    assert (code, "line 200002" in text) == ("ambiguous_file", True)
    assert rows("SELECT count(*) FROM read_csv('t.tsv', quote = '')") == [(200_003,)]


def test_many_unused_rows_of_a_spreadsheet_are_no_data(rows):
    save("a,b\r\n1,2\r\n" + ",\r\n" * 1_000_000)
    assert rows("FROM 't.csv'") == [(1, 2)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("content", ["town\nKöln\n", '{"town": "Köln"}'], ids=["csv", "json"])
def test_an_encoding_is_not_guessed(context, refused, rows, encoding, content):
    name = "t.json" if "{" in content else "t.csv"
    save(content.encode(encoding), name)
    with refused("invalid_file", "not UTF-8") as caught:
        context.read_file(name).to_arrow()
    option = re.search("encoding = '.*?'", caught.value.hint)[0]
    assert rows(f"FROM read_file('{name}', {option})") == [("Köln",)]


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1255", "תודה"), ("cp1258", "ba"), ("cp1250", "Wrocław")]
)
def test_the_last_letter_is_kept(rows, encoding, word):
    save(f"id,word\n1,{word}".encode(encoding))
    assert rows(f"FROM read_csv('t.csv', encoding = '{encoding}')") == [(1, word)]
