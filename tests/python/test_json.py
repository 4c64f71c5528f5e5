import gzip
import json
from datetime import date
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("here")

RECORDS = [
    {"id": 1, "name": 'Zoë "]}\\', "tags": ["a", None], "at": {"x": 1.5, "y": [{"z": True}]}},
    {"id": 2, "name": "", "tags": [], "at": None},
    {"id": None, "name": None, "tags": None, "at": {"x": 2.0, "y": []}},
]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
SPELLINGS = {
    "lines": LINES.encode(),
    "crlf and blank lines": LINES.replace("\n", "\r\n  \r\n").encode(),
    "cr": LINES.replace("\n", "\r").encode(),
    "commas": LINES.replace("\n", ",\n").encode(),
    "array": json.dumps(RECORDS).encode(),
    "indented array": json.dumps(RECORDS, indent=2).encode(),
    "comma after the last": json.dumps(RECORDS).removesuffix("]").encode() + b",]",
    "one after another": "".join(json.dumps(r, indent=1) for r in RECORDS).encode(),
    "bom": LINES.encode("utf-8-sig"),
    "utf-16": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "windows-1252": LINES.encode("cp1252"),
    "gzip": gzip.compress(LINES.encode()),
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_every_layout_gives_the_records(context, content):
    Path("t.json").write_bytes(content)
    assert context.read_json("t.json").to_arrow().to_pylist() == RECORDS


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1", "2.5"], [1.0, 2.5]),
        (["1", '"007"', '{"a": [1]}', "true"], ["1", "007", '{"a": [1]}', "true"]),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["-Infinity", '"Infinity"', "1"], [float("-inf"), float("inf"), 1.0]),
        (['"2024-01-31"', "null"], [date(2024, 1, 31), None]),
        (['"01/02/2024"', '"13/02/2024"'], ["01/02/2024", "13/02/2024"]),
        (['"1"', '"2"'], ["1", "2"]),
        (["{}", "null"], ["{}", None]),
        (['{"a": 1}', '{"b": 2}'], [{"a": 1, "b": None}, {"a": None, "b": 2}]),
    ],
)
def test_a_type_keeps_every_value(rows, values, expected):
    Path("t.jsonl").write_text("".join(f'{{"v": {value}}}\n' for value in values))
    assert [v for (v,) in rows("FROM 't.jsonl'")] == expected


def test_items_that_are_no_objects(rows):
    Path("t.json").write_text("[1, 2,\n3]")
    assert rows("SELECT sum(value) FROM 't.json'") == [(6,)]


@pytest.mark.parametrize("indent", [None, 1, "lines"])
def test_late_values_and_keys_widen_the_table(context, indent):
    records = [{"a": i, "b": {"c": "]"}} for i in range(80_000)]
    records.append({"a": 0.5, "b": {"c": "x", "d": 1}, "e": True})
    text = (
        "\n".join(map(json.dumps, records))
        if indent == "lines"
        else json.dumps(records, indent=indent)
    )
    Path("t.json").write_text(text)
    table = context.read_json("t.json").to_arrow()
    assert table.num_rows == len(records)
    assert table.slice(80_000).to_pylist() == records[-1:]


@pytest.mark.parametrize("line", ['{"a": }', '{"a": 1', '{"a": 1} x', '{"a": 1x}', '{"a":1,"a":2}'])
def test_a_broken_record_is_named_and_dropped_only_on_request(rows, failure, line):
    Path("t.jsonl").write_text(f'{{"a": 1}}\n{line}\n{{"a": 3}}\n')
    code, text = failure("FROM 't.jsonl'")
    assert (code, "line 2 of 't.jsonl'" in text) == ("invalid_file", True)
    assert rows("FROM read_json('t.jsonl', ignore_errors = true)") == [(1,), (3,)]


@pytest.mark.parametrize("text", ["", '[{"a": 1}', '[{"a": 1}, {"a', "[]"])
def test_refusals(failure, text):
    Path("t.json").write_text(text)
    assert failure("FROM 't.json'")[0] == "invalid_file"


def test_declared_columns(rows):
    Path("t.json").write_text('{"a": "7", "b": [1], "c": 0}')
    declared = "{'b': 'DOUBLE[]', 'a': 'INT', 'z': 'DATE'}"
    assert rows(f"FROM read_json('t.json', columns = {declared})") == [([1.0], 7, None)]
