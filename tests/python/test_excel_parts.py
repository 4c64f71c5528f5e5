"""Workbooks put together from their XML: the forms that rarer writers use, damage and abuse."""

import datetime as dt
import random
import zipfile
from pathlib import Path

import pytest

import bowstring

pytestmark = pytest.mark.usefixtures("here")

STRICT = "http://purl.oclc.org/ooxml"
RELATED = f"{STRICT}/officeDocument/relationships"


def relationships(**targets):
    each = (
        f'<Relationship Id="{k}" Type="{RELATED}/{k}" Target="{v}"/>' for k, v in targets.items()
    )
    return f"<Relationships>{''.join(each)}</Relationships>"


def pack(parts, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("b.xlsx", "w", method, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def parts_of(cells, strings="", styles="", settings="", after="", prolog=""):
    """A strict workbook, with none of its parts under the usual name."""
    return {
        "_rels/.rels": relationships(officeDocument="/w/book.xml"),
        "w/_rels/book.xml.rels": relationships(
            worksheet="../My%20Sheet.xml", sharedStrings="/W/Texts.xml", styles="looks.xml"
        ),
        "w/book.xml": f'<x:workbook xmlns:x="{STRICT}/spreadsheetml/main" xmlns:q="{RELATED}">'
        f'{settings}<x:sheets><x:sheet name="S" sheetId="4" q:id="worksheet"/></x:sheets>'
        "</x:workbook>",
        "My Sheet.xml": f'{prolog}<worksheet xmlns:x="{STRICT}/spreadsheetml/main">'
        f'<dimension ref="A1"/><sheetData>{cells}</sheetData>{after}</worksheet>',
        "w/texts.xml": f"<sst>{strings}</sst>",
        "w/looks.xml": f"<styleSheet>{styles}</styleSheet>",
    }


def column(*cells):
    return "".join(f"<row>{cell}</row>" for cell in cells)


READ = "FROM read_xlsx('b.xlsx', header = false)"


def test_cells_need_not_say_where_they_are(rows):
    cells = (
        "<x:row><x:c><x:v>1</x:v></x:c><x:c/><x:c>\n <x:v> 3 </x:v>\n</x:c></x:row>"
        '<row><c r="B3"><v>4</v></c><c><v>5</v></c></row>'
        '<row xmlns:r="urn:x"><c r="C4"><v>7</v></c><c r="A4"><v>6</v></c></row>'
    )
    pack(parts_of(cells))
    assert rows(READ) == [(1, None, 3), (None, None, None), (None, 4, 5), (6, None, 7)]


def test_texts(rows):
    rich = '<r><t>東</t></r><r><rPr><b/></rPr><t>京</t></r><rPh sb="0" eb="2"><t>トウ</t></rPh>'
    strings = f"<si/><si>{rich}</si><si><t>_xD83D__xde00_ _xD83D_ _x005F_x000D_</t></si>"
    shared = (f'<c t="s"><v>{i}</v></c>' for i in [2, 0, 1])
    inline = f'<c t="inlineStr"><is>{rich}</is></c>'
    parts = parts_of(column(*shared, '<c t="str"><f>""</f><v/></c>', inline), strings)
    pack({name: text.encode("utf-16") for name, text in parts.items()})
    assert rows(READ) == [("😀 _xD83D_ _x000D_",), (None,), ("東京",), (None,), ("東京",)]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('<c t="d"><v>2024-01-31</v></c>', dt.date(2024, 1, 31)),
        ('<c t="d"><v>2024-01-31T09:59:59.99999979Z</v></c>', dt.datetime(2024, 1, 31, 10)),
        ('<c t="d"><v>2024-01-31T10:00:00.000001</v></c>', dt.datetime(2024, 1, 31, 10, 0, 0, 1)),
        ('<c t="d"><v>T13:45:00.00000000000319</v></c>', dt.time(13, 45)),
        ('<c t="d"><v>PT36H0M1.5S</v></c>', dt.timedelta(hours=36, seconds=1.5)),
        ('<c t="d"><v>2024-01-31T10:00:00+02:00</v></c>', "2024-01-31T10:00:00+02:00"),
        ('<c t="d"><v>2024-02-30</v></c>', "2024-02-30"),
        ("<c><v>9007199254740993</v></c>", 2**53 + 1),
        ("<c><v>1.5E+3</v></c>", 1500),
        ('<c t="d"><v>2024-01-31 10:00:00</v></c>', dt.datetime(2024, 1, 31, 10)),
        ('<c t="b"><v>True</v></c>', True),
        ("<c><is><t>007</t></is></c>", "007"),
        ("<c><v> </v></c><c><v>1</v></c>", 1),
        ("<c><f>A1</f><v>0</v></c>", 0),
        ('<c s="1"><v>45322</v></c>', dt.date(2024, 1, 31)),
        ('<c s="2"><v>45322</v></c>', 45322),
        ('<c s="3"><v>45322</v></c>', dt.date(2024, 1, 31)),
    ],
)
def test_values(rows, cell, expected):
    styles = (
        '<numFmts><numFmt numFmtId="15" formatCode="0.0"/></numFmts>'
        '<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/><xf numFmtId="31"/>'
        '<AlternateContent><Choice><xf/></Choice><Fallback><xf numFmtId="15"/></Fallback>'
        '</AlternateContent><xf numFmtId="14"/></cellXfs>'
        '<dxfs><dxf><numFmt numFmtId="14" formatCode="0"/></dxf></dxfs>'
    )
    pack(parts_of(column(cell), styles=styles))
    assert rows(READ) == [(expected,)]


@pytest.mark.parametrize(
    ("settings", "day"),
    [
        ('<workbookPr date1904="true"/><extLst><workbookPr date1904="0"/></extLst>', "1904-03-01"),
        ('<workbookPr dateCompatibility="0"/>', "1900-02-28"),
    ],
)
def test_date_systems(rows, settings, day):
    styles = '<cellXfs><xf numFmtId="14"/></cellXfs>'
    pack(parts_of(column("<c><v>60</v></c>"), styles=styles, settings=settings))
    assert rows(READ) == [(dt.date.fromisoformat(day),)]


def test_a_long_integer_is_not_rounded_to_join_fractions(rows):
    pack(parts_of(column("<c><v>9007199254740993</v></c>", "<c><v>0.5</v></c>")))
    assert rows(READ) == [("9007199254740993",), ("0.5",)]


def test_the_last_cell_of_the_grid(rows, failure):
    last = '<row r="1048576"><c r="XFD1048576"><v>9</v></c></row>'
    pack(parts_of(last))
    assert rows("FROM 'b.xlsx'") == [(9,)]
    pack(parts_of(column("<c><v>1</v></c>") + last))
    code, text = failure("FROM 'b.xlsx'")
    assert (code, "XFD1048576" in text, "range" in text) == ("limit_exceeded", True, True)
    assert rows("FROM read_xlsx('b.xlsx', range = 'A:A')") == [(1,)]


@pytest.mark.parametrize(
    "cells",
    [
        "<row><c><v>abc</v></c></row>",
        '<row><c t="s"><v>5</v></c></row>',
        '<row><c t="b"><v>2</v></c></row>',
        '<row><c t="what"><v>2</v></c></row>',
        '<row><c s="9"><v>2</v></c></row>',
        '<row><c r="XFE1"><v>2</v></c></row>',
        '<row r="1"><c r="A2"><v>2</v></c></row>',
        '<row><c r="A1"><v>1</v></c><c r="A1"><v>2</v></c></row>',
        '<row r="2"/><row r="1"/>',
        '<row r="0"/>',
        '<row r="1048577"/>',
        "<c><v>1</v></c>",
        "<row><c><v>1</v></row>",
        "<row><c><v>&nothing;</v></c></row>",
        "<row><c><f>1+1</f></c></row>",
    ],
)
def test_broken_sheets(failure, cells):
    pack(parts_of(cells))
    code, text = failure(READ)
    assert (code, "b.xlsx" in text) == ("invalid_file", True)


def test_a_damaged_byte_never_changes_the_answer(rows):
    cells = column(*(f'<c t="s"><v>{i}</v></c><c><v>{i}</v></c>' for i in range(9)))
    pack(parts_of(cells, "<si><t>text</t></si>" * 9), zipfile.ZIP_STORED)
    whole = Path("b.xlsx").read_bytes()
    right, codes = rows(READ), set()
    for at in range(0, len(whole), 3):
        Path("b.xlsx").write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        try:
            assert rows(READ) == right
        except bowstring.Error as error:
            codes.add(error.code)
    assert {"invalid_file"} <= codes <= {"invalid_file", "not_supported"}


@pytest.mark.parametrize("missing", ["My Sheet.xml", "w/texts.xml", "w/book.xml", "w/looks.xml"])
def test_missing_parts(failure, missing):
    parts = parts_of(column('<c t="s"><v>0</v></c><c><v>1</v></c>'), "<si><t>a</t></si>")
    del parts[missing]
    pack(parts)
    assert failure(READ)[0] == "invalid_file"


def test_a_part_is_known_by_any_spelling_of_its_name(rows, failure):
    parts = parts_of(column("<c><v>1</v></c>"))
    pack({name.replace(" ", "%20").replace("/", "\\"): text for name, text in parts.items()})
    assert rows(READ) == [(1,)]
    pack(parts | {"MY SHEET.xml": parts_of(column("<c><v>2</v></c>"))["My Sheet.xml"]})
    code, text = failure(READ)
    assert (code, "twice" in text) == ("invalid_file", True)


def test_one_sheet_among_many_empty_ones(rows):
    parts, names = parts_of(column("<c><v>1</v></c>")), [f"e{i}" for i in range(20_000)]
    sheets = "".join(f'<sheet name="{name}" id="{name}"/>' for name in names)
    links = "".join(f'<Relationship Id="{n}" Type="worksheet" Target="{n}"/>' for n in names)
    parts["w/book.xml"] = parts["w/book.xml"].replace("<x:sheets>", "<x:sheets>" + sheets)
    parts["w/_rels/book.xml.rels"] = parts["w/_rels/book.xml.rels"].replace("</", links + "</")
    pack(parts | {f"w/{name}": "<worksheet/>" for name in names})
    assert rows(READ) == [(1,)]


def test_entities_are_not_expanded(failure):
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
    prolog = f'<!DOCTYPE worksheet [<!ENTITY e0 "ha">{entities}]>'
    pack(parts_of(column('<c t="str"><v>&e9;</v></c>'), prolog=prolog))
    code, text = failure(READ)
    assert (code, "DTD" in text) == ("invalid_file", True)


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        (lambda: " " * (40 << 20), "inflates"),
        (lambda: "<a>" * 500_000, "tags"),
        (lambda: f'<row a="{"x" * (9 << 20)}"/>', "tags"),
        (lambda: column(f'<c t="str"><v>{"x" * (2 << 20)}</v></c>'), "cell is longer"),
    ],
)
def test_bombs(failure, cells, problem):
    with zipfile.ZipFile("b.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts_of(cells()).items():
            archive.writestr(name, content)
    code, text = failure(READ)
    assert (code, problem in text) == ("limit_exceeded", True)


def test_a_merged_area_as_large_as_the_grid(rows, failure):
    merged = '<mergeCells><mergeCell ref="A1:XFD1048576"/></mergeCells>'
    pack(parts_of(column("<c><v>1</v></c>"), after=merged))
    assert rows(READ) == [(1,)]
    assert failure("FROM read_xlsx('b.xlsx', fill_merged = true)")[0] == "limit_exceeded"


@pytest.mark.parametrize(
    ("parts", "word"),
    [
        ({"mimetype": "", "content.xml": "<a/>"}, ".ods"),
        ({"_rels/.rels": relationships(officeDocument="xl/workbook.bin")}, ".xlsb"),
        ({"_rels/.rels": relationships(officeDocument="d.xml"), "d.xml": "<document/>"}, "Office"),
        ({"a.csv": "a\n1\n"}, "unpack"),
        (None, "encrypted"),
    ],
)
def test_other_kinds_of_file_are_named(failure, parts, word):
    if parts:
        pack(parts)
    else:
        Path("b.xlsx").write_bytes(bytes.fromhex("D0CF11E0A1B11AE1") + bytes(600))
    Path("b.other").write_bytes(Path("b.xlsx").read_bytes())
    for source in ["'b.xlsx'", "'b.other'", "read_xlsx('b.other')"]:
        code, text = failure(f"FROM {source}")
        assert (code, word in text) == ("not_supported", True)


def test_a_sheet_larger_than_the_memory_limit(tuples, refused):
    pick = random.Random(1)
    texts = [pick.randbytes(20).hex() * 10 for _ in range(60_000)]
    order = pick.sample(range(len(texts)), len(texts))
    cells = column(*(f'<c t="s"><v>{i}</v></c><c><v>{i}</v></c>' for i in order))
    pack(parts_of(cells, "".join(f"<si><t>{text}</t></si>" for text in texts)))
    query = f"SELECT sum(ascii(column0) * column1), sum(length(column0)) {READ}"
    context = bowstring.SessionContext(memory_limit="8MB", threads=2)
    assert tuples(context.sql(query)) == [
        (sum(ord(text[0]) * i for i, text in enumerate(texts)), 400 * len(texts))
    ]
    context.sql("SET timeout = 0.001")
    with refused("timeout"):
        context.sql(query).to_arrow()
