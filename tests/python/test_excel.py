"""Workbooks that openpyxl, XlsxWriter, pandas and Polars write, against what openpyxl reads."""

import datetime as dt
import random
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from openpyxl.chart import BarChart, Reference
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.worksheet.formula import ArrayFormula

import bowstring

pytestmark = pytest.mark.usefixtures("here")

NAMES = ["id", "price", "zip", "note", "paid", "day", "moment", "clock", "span"]
TYPES = [
    "int64",
    "double",
    "string",
    "string",
    "bool",
    "date32[day]",
    "timestamp[us]",
    "time64[us]",
    "duration[us]",
]


def awkward_rows(count=300):
    pick = random.Random(7)
    notes = ["Åse 😀", " padded ", "a\nb", "<&>\"'", "x" * 3000, "NA", "1,5", None]
    rows = []
    for i in range(count):
        span = dt.timedelta(milliseconds=pick.randrange(86_400_000 * 50_000))
        moment = dt.datetime(1904, 1, 2) + span
        price = None if i % 11 == 5 else round(pick.uniform(-1e6, 1e6), i % 4)
        head = (i - 5, price, f"{i:05}", notes[i % len(notes)], i % 3 == 0)
        rows.append((*head, moment.date(), moment, moment.time(), span % dt.timedelta(days=9)))
    return rows


def book(*rows, path="b.xlsx", at=(1, 1), formats=None):
    workbook = openpyxl.Workbook()
    for r, row in enumerate(rows, at[0]):
        for c, value in enumerate(row, at[1]):
            if value is not None:
                workbook.active.cell(r, c, value)
    for cell, code in (formats or {}).items():
        workbook.active[cell].number_format = code
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    workbook.save(path)
    return workbook


def by_openpyxl(rows, epoch=None, iso_dates=False):
    workbook = openpyxl.Workbook(iso_dates=iso_dates)
    workbook.epoch = epoch or workbook.epoch
    for row in [NAMES, *rows]:
        workbook.active.append(row)
    workbook.save("b.xlsx")


def by_xlsxwriter(rows, **options):
    codes = [None] * 5 + ["d mmm yy", "yyyy-mm-dd hh:mm:ss.000", "h:mm AM/PM", "[h]:mm"]
    with xlsxwriter.Workbook("b.xlsx", options) as workbook:
        formats = [code and workbook.add_format({"num_format": code}) for code in codes]
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, NAMES)
        for r, row in enumerate(rows, 1):
            for c, value in enumerate(row):
                sheet.write(r, c, value, formats[c])


@pytest.mark.parametrize(
    "write",
    [
        by_openpyxl,
        lambda rows: by_openpyxl(rows, epoch=CALENDAR_MAC_1904),
        lambda rows: by_openpyxl(rows, iso_dates=True),
        by_xlsxwriter,
        lambda rows: by_xlsxwriter(rows, constant_memory=True, use_zip64=True),
    ],
)
@pytest.mark.parametrize("settings", [{}, {"batch_size": 7, "threads": 3, "force_spilling": True}])
def test_every_type_comes_back(tuples, write, settings):
    write(awkward_rows())
    frame = bowstring.SessionContext(**settings).sql("FROM 'b.xlsx'")
    assert [(f.name, str(f.type)) for f in frame.to_arrow().schema] == [
        *zip(NAMES, TYPES, strict=True)
    ]
    assert tuples(frame) == awkward_rows()


@pytest.mark.parametrize("writer", ["openpyxl", "xlsxwriter", "polars"])
def test_data_frames_read_as_openpyxl_reads_them(rows, writer):
    data = [row[:7] for row in awkward_rows()]
    data[20] = (None,) * 7
    if writer == "polars":
        pl.DataFrame(data, schema=NAMES[:7], orient="row").write_excel("b.xlsx")
    else:
        pd.DataFrame(data, columns=NAMES[:7]).to_excel("b.xlsx", engine=writer, index=False)
    expected = list(openpyxl.load_workbook("b.xlsx").active.values)[1:]
    assert len(expected) == len(data)
    assert rows("SELECT * REPLACE (day::TIMESTAMP AS day) FROM 'b.xlsx'") == expected


@pytest.mark.parametrize(
    ("code", "serial", "expected"),
    [
        ("yyyy-mm-dd", 1, dt.date(1900, 1, 1)),
        ("yyyy-mm-dd", 59, dt.date(1900, 2, 28)),
        ("yyyy-mm-dd", 60, "1900-02-29"),
        ("yyyy-mm-dd", 61, dt.date(1900, 3, 1)),
        ("yyyy-mm-dd", 0, "1900-01-00"),
        ("yyyy-mm-dd", -1, dt.date(1899, 12, 29)),
        ("yyyy-mm-dd", 2958465, dt.date(9999, 12, 31)),
        ("yyyy-mm-dd", 20240131, 20240131),
        ("mm-dd-yy", 45322.75, dt.datetime(2024, 1, 31, 18)),
        ("mm-dd-yy", 45322.9999999999, dt.date(2024, 2, 1)),
        ("m/d/yy h:mm", 45322.41666666666, dt.datetime(2024, 1, 31, 10)),
        ("m/d/yy h:mm", 45322, dt.datetime(2024, 1, 31)),
        ("[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", 45322, dt.date(2024, 1, 31)),
        ('[$-411]ggge"年"m"月"d"日";@', 45322, dt.date(2024, 1, 31)),
        ("MMM", 45322, dt.date(2024, 1, 31)),
        ('[=0]"";dd/mm/yyyy', 45322, dt.date(2024, 1, 31)),
        ("yyyy-mm-dd 00:00:00", 45322, dt.date(2024, 1, 31)),
        ("yyyy-mm-dd hh:mm:ss\\.000", 45322.5, dt.datetime(2024, 1, 31, 12)),
        ("yyyy-mm-dd h:mm:ss", dt.datetime.max, dt.datetime(9999, 12, 31, 23, 59, 59, 999000)),
        ("mm:ss\\,00", 0.5, dt.time(12)),
        ("hh:00", 0.5, dt.time(12)),
        ("h:mm", 0, dt.time()),
        ("mm:ss.0", 0.5, dt.time(12)),
        ("[$-409]h:mm:ss\\ AM/PM;@", 0.75, dt.time(18)),
        ("h:mm", 1.25, dt.timedelta(hours=30)),
        ("h:mm", 45322.5, dt.datetime(2024, 1, 31, 12)),
        ("[h]:mm:ss", 0.5, dt.timedelta(hours=12)),
        ("[mm]:ss", -1.5, dt.timedelta(hours=-36)),
        *[
            (code, 45322, 45322)
            for code in [
                '0 "days"',
                "0.0\\ \\m",
                "0.00E+00",
                "[Red]General",
                '#,##0.00 [$USD];[Red]"d"0',
                "#,##0 DM",
                "_(* #,##0_)",
                "@",
                "00000000",
                "Standard",
                "Currency",
                '[=0]"";0.0',
            ]
        ],
    ],
)
def test_the_format_says_what_a_number_is(rows, code, serial, expected):
    book(["x"], [serial], formats={"A2": code})
    assert rows("FROM 'b.xlsx'") == [(expected,)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([1, 2.0, 1e15], [1, 2, 10**15]),
        ([1, 2.5, 1e300], [1.0, 2.5, 1e300]),
        ([0.5, 9.5e15], [0.5, 9.5e15]),
        (["007", "12", "2024-01-31"], ["007", "12", "2024-01-31"]),
        ([7, "007", 0.1, True], ["7", "007", "0.1", "true"]),
        ([1, True], ["1", "true"]),
        ([1, " ", 3], [1, None, 3]),
        ([1, "#DIV/0!", 3], ["1", "#DIV/0!", "3"]),
        ([dt.date(2024, 1, 31), 5], ["2024-01-31", "5"]),
        ([dt.time(9), dt.datetime(2024, 1, 1, 9)], ["09:00:00", "2024-01-01 09:00:00"]),
        (
            [dt.date(2024, 1, 31), dt.datetime(2024, 1, 1, 9)],
            [dt.datetime(2024, 1, 31), dt.datetime(2024, 1, 1, 9)],
        ),
        ([dt.time(9), dt.timedelta(days=2)], [dt.timedelta(hours=9), dt.timedelta(days=2)]),
        ([1] * 3000 + ["late"], ["1"] * 3000 + ["late"]),
    ],
)
def test_a_column_loses_no_value(rows, cells, expected):
    book(["x"], *([cell] for cell in cells))
    found = [x for (x,) in rows("FROM 'b.xlsx'")]
    assert [(x, type(x)) for x in found] == [(x, type(x)) for x in expected]


def test_rich_and_escaped_text(rows):
    texts = ["bell\x07\r", "_x0041_", "_x005F_", "_x12", "tab\t"]
    with xlsxwriter.Workbook("b.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column(0, 0, ["text", *texts])
        sheet.write_rich_string(6, 0, "one ", workbook.add_format({"bold": True}), "two", " 3")
    assert rows("FROM 'b.xlsx'") == [(text,) for text in [*texts, "one two 3"]]


def test_formulas_give_their_stored_results(rows):
    with xlsxwriter.Workbook("b.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["n", "s", "b", "e"])
        for c, value in enumerate([2.5, "ab", True, "#N/A"]):
            sheet.write_formula(1, c, "=X1", None, value)
    assert rows("FROM 'b.xlsx'") == [(2.5, "ab", True, "#N/A")]
    assert rows("FROM read_xlsx('b.xlsx', nullstr = '#N/A')") == [(2.5, "ab", True, None)]


@pytest.mark.parametrize(("engine", "stored"), [("openpyxl", None), ("xlsxwriter", 0)])
def test_a_formula_that_was_never_computed(rows, failure, engine, stored):
    pd.DataFrame({"a": [1, 2], "b": [5, "=A3*2"]}).to_excel("b.xlsx", engine=engine, index=False)
    code, text = failure("SELECT sum(b) FROM 'b.xlsx'")
    assert (code, "cell B3" in text, "uncomputed" in text) == ("invalid_file", True, True)
    assert rows("SELECT sum(a) FROM 'b.xlsx'") == [(3,)]
    assert rows("FROM read_xlsx('b.xlsx', uncomputed = 'null')") == [(1, 5), (2, None)]
    assert rows("FROM read_xlsx('b.xlsx', uncomputed = 'stored')") == [(1, 5), (2, stored)]
    book(["a", "=Z1"], [1, 2])
    assert "cell B1" in failure("SELECT a FROM 'b.xlsx'")[1]


def test_an_array_formula_that_was_never_computed(rows, failure):
    with xlsxwriter.Workbook("b.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for r, row in enumerate([["a", "b", "c"], [1], [2], [3, 0, 0]]):
            sheet.write_row(r, 0, row)
        sheet.write_array_formula("B2:C3", "{=A2:A3*2}")
    assert "cell C2" in failure("SELECT c FROM 'b.xlsx'")[1]
    assert rows("SELECT c FROM read_xlsx('b.xlsx', uncomputed = 'null')") == [
        (None,),
        (None,),
        (0,),
    ]
    book(["a", "b", "c"], [1, ArrayFormula("B2:C2", "=A2*2")])
    assert "cell C2" in failure("SELECT sum(c) FROM 'b.xlsx'")[1]


def test_merged_cells(rows):
    workbook = book(["k", "a", "b"], ["x", 1, 2], [None, 3], ["y", 5, 6])
    for area in ["A2:A3", "B3:C3", "A4:A5"]:
        workbook.active.merge_cells(area)
    workbook.save("b.xlsx")
    assert rows("FROM 'b.xlsx'") == [("x", 1, 2), (None, 3, None), ("y", 5, 6)]
    filled = [("x", 1, 2), ("x", 3, 3), ("y", 5, 6), ("y", None, None)]
    assert rows("FROM read_xlsx('b.xlsx', fill_merged = true)") == filled
    assert rows("FROM read_xlsx('b.xlsx', fill_merged = true, range = 'A3:C3')") == [filled[1]]


def test_a_merged_formula_that_was_never_computed(failure):
    workbook = book(["a", "b", "c"], [1, 2, 3], [4, "=A3"])
    workbook.active.merge_cells("B3:C3")
    workbook.save("b.xlsx")
    code, text = failure("SELECT c FROM read_xlsx('b.xlsx', fill_merged = true)")
    assert (code, "cell C3" in text) == ("invalid_file", True)


def test_choosing_a_sheet(rows, failure):
    workbook = openpyxl.Workbook()
    for name in ["secret", "It's Ål", "1"]:
        sheet = workbook.create_sheet(name)
        sheet.append(["name"])
        sheet.append([f"in {name}!"])
    workbook["secret"].sheet_state = "veryHidden"
    chart = BarChart()
    chart.add_data(Reference(sheet, 1, 1, 1, 2))
    workbook.create_chartsheet("plot", 0).add_chart(chart)
    workbook.save("b.xlsx")
    code, text = failure("FROM 'b.xlsx'")
    assert (code, "sheet = 'It''s Ål'" in text) == ("ambiguous_file", True)
    for sheet, name in [("'it''s ål'", "It's Ål"), ("3", "secret"), ("'1'", "1")]:
        assert rows(f"FROM read_excel('b.xlsx', sheet = {sheet}, header = true)") == [
            (f"in {name}!",)
        ]
    for sheet in ["'plot'", "'other'", "0", "6"]:
        assert failure(f"FROM read_xlsx('b.xlsx', sheet = {sheet})")[0] == "invalid_argument"
    assert failure("FROM read_xlsx('b.xlsx', sheet = 'Sheet')")[0] == "invalid_file"
    assert rows("FROM read_xlsx('b.xlsx', sheet = 'Sheet', columns = {'a': 'INT'})") == []
    del workbook["1"]
    workbook.save("b.xlsx")
    assert rows("FROM 'b.xlsx'") == [("in It's Ål!",)]


DATA = [["Ada", 1, 2.5], ["Bo", 2, 3.5], ["Cy", 3, 4.5]]
HEADER = ["name", "n", "x"]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (DATA, ""),
        (DATA, "header = true"),
        (DATA, "names = ['a', 'b']"),
        (DATA, "columns = {'a': 'VARCHAR', 'b': 'TINYINT', 'c': 'DECIMAL(4, 1)'}"),
        ([HEADER], ""),
        ([HEADER, *DATA], "header = false"),
        ([HEADER, *DATA], "all_varchar = true"),
        ([HEADER, *DATA], "columns = {'x': 'FLOAT', 'name': 'VARCHAR'}"),
        ([HEADER, *DATA], "columns = {'n': 'INT', 'b': 'INT', 'c': 'INT'}"),
        ([HEADER, *DATA], "types = {'name': 'INT'}"),
        ([HEADER, *DATA], "types = {'nope': 'INT'}"),
        ([HEADER, *DATA], "nullstr = ['Bo', '3']"),
        ([["Staff report"], [], HEADER, *DATA], ""),
        ([["Staff report"], ["Made on", dt.date(2024, 1, 31)], [], HEADER, *DATA], ""),
        ([["Staff"], HEADER, *DATA], ""),
        ([["Staff"], HEADER, *DATA], "skip = 1"),
        ([[], [], HEADER, *DATA], ""),
        ([[None, "n", " x "], *DATA], ""),
        ([["name", None, "x"], ["Ada", None, 1], ["Bo", None, 2]], ""),
        ([["name", "n", "N"], *DATA], ""),
        ([["name", 2023, 2024], *DATA], ""),
        ([["id", 1, 2], *DATA], ""),
        ([["Rent", 1950], ["Food", 300], ["Bus", 120]], ""),
        ([HEADER, DATA[0], [], DATA[1], [], []], ""),
        ([HEADER, DATA[0], [], DATA[1]], "skip_empty_rows = true"),
        ([HEADER, [None, "kg", "EUR"], *DATA], ""),
        ([HEADER, [None, "kg", "EUR"], *DATA], "skip_units = true"),
        ([HEADER, *DATA, ["Total", 6, 10.5]], ""),
        ([HEADER, *DATA, ["Total", 6, "-"]], "skip_total = true"),
        ([HEADER, *DATA, ["Total", 6, 10.5]], "skip_total = false"),
    ],
)
def test_a_sheet_reads_as_its_csv_export_does(table, options):
    book(*table)
    width = max(map(len, table))
    padded = [[*row, *[None] * (width - len(row))] for row in table]
    lines = [",".join("" if cell is None else str(cell) for cell in row) for row in padded]
    Path("b.csv").write_text("\r\n".join(lines) + "\r\n")

    def outcome(path):
        context = bowstring.SessionContext()
        source = f"read_file('{path}'{options and ', '}{options})"
        try:
            columns = context.sql(f"DESCRIBE FROM {source}").to_arrow().to_pylist()
            return columns, context.sql(f"FROM {source} t(c0, c1)").to_arrow().to_pylist()
        except bowstring.Error as error:
            return error.code, error.hint if error.code == "ambiguous_file" else None

    assert outcome("b.xlsx") == outcome("b.csv")


@pytest.mark.parametrize("area", ["A1:C1", "A1:F2"])
def test_a_merged_title_is_no_header(context, area):
    workbook = book(["Staff report"], [], [], HEADER, *DATA)
    workbook.active.merge_cells(area)
    workbook.save("b.xlsx")
    table = context.read_xlsx("b.xlsx", fill_merged=True).to_arrow()
    assert table.to_pylist() == [dict(zip(HEADER, row, strict=True)) for row in DATA]


@pytest.mark.parametrize("fill", ["true", "false"])
def test_notes_do_not_hide_a_row_of_totals(rows, failure, fill):
    workbook = book(HEADER, *DATA, ["Total", 6, 10.5], [], ["Source: payroll"], ["Made in May"])
    workbook.active.merge_cells("A7:C7")
    workbook.save("b.xlsx")
    read = f"FROM read_xlsx('b.xlsx', fill_merged = {fill}"
    code, text = failure(read + ")")
    assert (code, "row 5" in text) == ("ambiguous_file", True)
    assert rows(read + ", skip_total = true)") == [*map(tuple, DATA)]
    kept = rows(f"SELECT name {read}, skip_total = false)")
    assert kept[3:] == [("Total",), (None,), ("Source: payroll",), ("Made in May",)]
    book(HEADER, *DATA, ["Total", 6, 10.5], ["Guests"], ["Di", 4, 5.5])
    assert len(rows(read + ", skip_total = true)")) == 6


@pytest.mark.parametrize(
    ("formula", "is_total"),
    [
        ("=SUM(B2:B4)", True),
        ("=SUBTOTAL(9,$B$2:$B$4)", True),
        ("=SUBTOTAL(109,Staff[n])", True),
        ("=SUM(C$2:C4)", False),
        ("=SUM(C5:D5)", False),
        ("=SUM(Other!B2:B4)", False),
    ],
)
def test_a_formula_marks_a_row_of_totals(rows, failure, formula, is_total):
    with xlsxwriter.Workbook("b.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for r, row in enumerate([HEADER, *DATA, ["Ergebnis"]]):
            sheet.write_row(r, 0, row)
        sheet.write_formula("B5", formula, None, 6)
    read = "SELECT sum(n) FROM read_xlsx('b.xlsx'"
    assert rows(read + ", skip_total = true)") == [(6 if is_total else 12,)]
    assert rows(read + ", skip_total = false)") == [(12,)]
    if is_total:
        code, text = failure(read + ")")
        assert (code, "cell B5" in text) == ("ambiguous_file", True)


def test_the_totals_that_polars_adds(rows):
    pl.DataFrame(DATA, schema=HEADER, orient="row").write_excel("b.xlsx", column_totals=True)
    assert rows("FROM read_xlsx('b.xlsx', skip_total = true)") == [*map(tuple, DATA)]


def test_a_table_anywhere_in_the_sheet(context, rows, failure):
    workbook = book(HEADER, *DATA, at=(4, 3))
    workbook.active["A1"] = "Staff report"
    workbook.active["K40"].number_format = "0.00"
    workbook.save("b.xlsx")
    assert context.read_xlsx("b.xlsx").to_arrow().column_names == HEADER
    for cells in ["C4:E7", "$c$4:$e$99", "C4", "C:E", "4:7", "C4:H"]:
        assert rows(f"FROM read_xlsx('b.xlsx', range = '{cells}')") == [*map(tuple, DATA)]
    assert rows("FROM read_xlsx('b.xlsx', range = 'D5:F6')") == [(1, 2.5, None), (2, 3.5, None)]
    assert rows("FROM read_xlsx('b.xlsx', range = 'D7:D8', skip_empty_rows = false)") == [
        (3,),
        (None,),
    ]
    for cells in ["", "C", "E7:C4", "A0:B2", "XFE1", "A1:B2:C3", "A1048577"]:
        assert failure(f"FROM read_xlsx('b.xlsx', range = '{cells}')")[0] == "invalid_argument"


def test_declared_types_read_typed_text(rows, failure):
    book(["n", "day"], [1.5, dt.date(2024, 3, 4)], ["1.234,5", "01/02/2024"])
    typed = "FROM read_xlsx('b.xlsx', types = {'n': 'DOUBLE', 'day': 'DATE'}, "
    assert rows(typed + "decimal_separator = ',', date_order = 'dmy')") == [
        (1.5, dt.date(2024, 3, 4)),
        (1234.5, dt.date(2024, 2, 1)),
    ]
    assert failure(typed + "decimal_separator = ',')")[0] == "ambiguous_file"
    code, text = failure(typed + "date_order = 'dmy')")
    assert (code, "cell A3" in text) == ("invalid_cast", True)


def test_several_workbooks(rows, failure):
    book(["a", "b"], [1, "x"], path="d/k=1/one.xlsx")
    book(["B", "c", "A"], ["y", True, 2.5], path="d/k=2/two.xlsx")
    Path("d/k=1/~$one.xlsx").write_bytes(b"\x05owner")
    Path("d/README.md").write_text("notes")
    both = [(1, "x", None, 1), (2.5, "y", True, 2)]
    assert rows("FROM 'd'") == rows("FROM 'd/*/*.xlsx'") == both
    book(["a"], [3], path="d/_three.xlsx")
    assert failure("FROM 'd'")[0] == "ambiguous_file"
    Path("d/_three.xlsx").unlink()
    Path("d/k=1/other.csv").write_text("a\n9\n")
    assert rows("FROM read_xlsx('d')") == both
    for source in ["'d'", "read_csv('d')"]:
        code, text = failure(f"FROM {source}")
        assert (code, "cannot tell whether 'd/k=1/one.xlsx'" in text) == ("ambiguous_file", True)


def test_the_content_counts_and_not_the_name(rows):
    book(["a"], [1], path="export")
    Path("text.xlsx").write_text("a\n1\n")
    assert rows("FROM 'export'") == rows("FROM 'text.xlsx'") == [(1,)]


def test_workbooks_in_s3(bucket, tuples):
    book(HEADER, *DATA)
    for name in ["d/a.xlsx", "d/b.xlsx", "d/~$a.xlsx"]:
        bucket.put(name, Path("b.xlsx").read_bytes())
    context = bowstring.SessionContext(**bucket.settings)
    for path, count in [("d/a.xlsx", 1), ("d", 2), ("d/*.xlsx", 2)]:
        assert tuples(context.sql(f"FROM '{bucket.url}/{path}'")) == [*map(tuple, DATA)] * count


def test_tools_and_confinement(context, tuples, rows, failure, refused, here):
    book(HEADER, *DATA, path="in/b.xlsx")
    query = "SELECT b.name FROM read_xlsx('in/b.xlsx', sheet = 'Sheet', range = 'A1:B2')"
    assert rows(context.sql(query).to_sql()) == [("Ada",)]
    assert [f.code for f in context.check("SELECT nam FROM 'in/b.xlsx'")] == ["unknown_column"]
    assert context.sql(query).lineage() == {"name": ["'in/b.xlsx'.name"]}
    context.sql("CREATE EXTERNAL TABLE e STORED AS XLSX LOCATION 'in/b.xlsx'")
    assert rows("SELECT sum(n) FROM e") == [(6,)]
    assert failure("COPY e TO 'out.xlsx'")[0] == "not_supported"
    assert not Path("out.xlsx").exists()
    book(HEADER, *DATA)
    confined = bowstring.SessionContext(allowed_directories=[str(here / "in")])
    assert len(tuples(confined.read_excel("in/b.xlsx"))) == 3
    with refused("access_denied"):
        confined.read_excel("b.xlsx").to_arrow()
