"""A project's lineage as the shell writes it: JSON, OpenLineage, DOT and HTML."""

import json
import os
import re
import subprocess
from datetime import datetime
from html.parser import HTMLParser
from pathlib import Path

import jsonschema
import pytest
from referencing import Registry, Resource

FILES = {
    "a_report.sql": """-- It comes first by name, and runs last.

CREATE TABLE report AS
SELECT buyer, sum(price * quantity) AS spent FROM orders WHERE paid GROUP BY buyer;
COPY report TO 's3://bucket/out/report.parquet'; COPY report TO 'report.csv';
SELECT count(*) AS n FROM report;
""",
    "orders.sql": "CREATE TABLE orders (buyer INT, price DOUBLE, quantity INT, paid BOOLEAN)",
}
AWKWARD = [
    "</script><b>x</b>",
    "<!--",
    'a"b',
    "back\\slash\\N",
    "two\nlines",
    "\u2028",
    "&amp;",
    "@DATA@",
]


def shell(*arguments):
    return subprocess.run([os.environ["BOWSTRING_SHELL"], *arguments], capture_output=True)


def written(format, *arguments):
    done = shell("--lineage", format, *(arguments or ("-f", "models")))
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


@pytest.fixture(autouse=True)
def models(here):
    (here / "models").mkdir()
    for name, text in FILES.items():
        (here / "models" / name).write_text(text)


@pytest.fixture
def awkward(here):
    """Arguments for a project with awkward names, in a file whose own name is not UTF-8."""
    quoted = ['"' + name.replace('"', '""') + '"' for name in AWKWARD]
    columns = ", ".join(f"{name} INTEGER" for name in quoted)
    path = os.fsdecode(b"<i>\xff.sql")
    Path(path).write_text(f"CREATE TABLE {quoted[0]} ({columns}); FROM {quoted[0]}")
    return "-f", path


def test_json():
    orders, report, _, file, query = json.loads(written("json"))["tables"]
    place = {"file": "models/a_report.sql", "line": 3}
    assert report["statements"] == [{"action": "create", **place, "incomplete": None}]

    def from_orders(column, kind):
        return {
            "table": "orders",
            "table_id": orders["id"],
            "column": column,
            "kinds": [kind],
            **place,
        }

    assert report["indirect"] == [from_orders("buyer", "group_by"), from_orders("paid", "filter")]
    assert report["columns"][1] == {
        "name": "spent",
        "type": "DOUBLE",
        "dropped": False,
        "sources": ["orders.price", "orders.quantity"],
        "direct": [from_orders("price", "aggregation"), from_orders("quantity", "aggregation")],
        "indirect": [],
    }
    assert (file["name"], file["kind"]) == ("'report.csv'", "file")
    assert (query["name"], query["reads"]) == ("query at models/a_report.sql:6", [report["id"]])


def validate(events):
    """Each event and facet, against the schema that it names. The copies of two schemas are one
    version older than those, so they are registered under both."""
    newer = {"/2-0-1/": "/2-0-2/", "/1-1-0/Column": "/1-2-0/Column"}
    registry = Registry()
    for path in (Path(__file__).parent / "openlineage").glob("*.json"):
        schema = json.loads(path.read_text())
        for old, new in newer.items():
            registry = registry.with_resource(
                schema["$id"].replace(old, new), Resource.from_contents(schema)
            )

    def check(value, url):
        jsonschema.Draft202012Validator({"$ref": url}, registry=registry).validate(value)

    for event in events:
        check(event, event["schemaURL"])
        check(event, event["schemaURL"].partition("#")[0])
        assert datetime.fromisoformat(event["eventTime"]).tzinfo is not None
        facets = event["job"]["facets"] | event["outputs"][0]["facets"]
        for facet in facets.values():
            check(facet, facet["_schemaURL"])
        # Version 1-2-0 adds `dataset`, a list of the same input fields.
        lineage = facets["columnLineage"]
        check(
            lineage | {"fields": {"": {"inputFields": lineage["dataset"]}}}, lineage["_schemaURL"]
        )


def test_openlineage(here):
    events = json.loads(written("openlineage"))
    validate(events)
    assert [
        (event["outputs"][0]["namespace"], event["outputs"][0]["name"]) for event in events
    ] == [
        ("bowstring", "orders"),
        ("bowstring", "report"),
        ("s3://bucket", "out/report.parquet"),
        ("file", str(here / "report.csv")),
        ("inmemory://", "query at models/a_report.sql:6"),
    ]
    orders = {"namespace": "bowstring", "name": "orders"}

    def field(name, type, subtype):
        return orders | {"field": name, "transformations": [{"type": type, "subtype": subtype}]}

    facet = events[1]["outputs"][0]["facets"]["columnLineage"]
    assert events[1]["inputs"] == [orders]
    assert facet["fields"]["buyer"] == {"inputFields": [field("buyer", "DIRECT", "IDENTITY")]}
    assert facet["dataset"] == [
        field("buyer", "INDIRECT", "GROUP_BY"),
        field("paid", "INDIRECT", "FILTER"),
    ]
    del facet["dataset"][0]["field"]
    with pytest.raises(jsonschema.ValidationError):
        validate(events)


def test_one_event_has_all_that_writes_a_name():
    script = """CREATE TABLE s (a INTEGER, b INTEGER); CREATE TABLE t AS SELECT a AS x FROM s;
        INSERT INTO t SELECT b FROM s; CREATE OR REPLACE TABLE t AS SELECT x AS y FROM t"""
    _, event = json.loads(written("openlineage", "-c", script))
    fields = event["outputs"][0]["facets"]["columnLineage"]["fields"]
    inputs = {
        name: [one["field"] for one in field["inputFields"]] for name, field in fields.items()
    }
    assert inputs == {"x": ["a", "b"], "y": ["x"]}


def test_dot():
    text = written("dot")
    labels = dict(re.findall(r'^    (\w+) \[label="(\w+)"', text, re.M))
    edges = re.findall(r"^  (t0\w+) -> (\w+)( \[style=dashed)?", text, re.M)
    assert [(labels[start], labels[end], bool(dashed)) for start, end, dashed in edges] == [
        ("buyer", "buyer", False),
        ("price", "spent", False),
        ("quantity", "spent", False),
        ("buyer", "rows", True),
        ("paid", "rows", True),
    ]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, attributes))

    def handle_data(self, data):
        self.texts.append(data)


def test_the_page_loads_nothing():
    text = written("html")
    assert not re.search(r"https?:|url\(|@import|\b(src|href)=|innerHTML", text)
    assert "default-src 'none'" in text


def test_names_stay_text(awkward):
    query = json.loads(written("json", *awkward))["tables"][1]
    assert [column["name"] for column in query["columns"]] == AWKWARD
    assert query["statements"][0]["file"] == "<i>\ufffd.sql"

    events = json.loads(written("openlineage", *awkward))
    validate(events)
    assert events[1]["outputs"][0]["facets"]["columnLineage"]["fields"].keys() == set(AWKWARD)

    page = Page(written("html", *awkward))
    assert page.tags == Page(written("html")).tags
    (data,) = (json.loads(text) for text in page.texts if text.startswith('{"kinds"'))
    assert [column[0] for column in data["tables"][1]["columns"]] == AWKWARD

    def statements(dot):
        return re.sub(r'"(\\.|[^"\\\n])*"', '""', dot)

    plain = ", ".join(f"c{i} INTEGER" for i in range(len(AWKWARD)))
    expected = written("dot", "-c", f"CREATE TABLE t ({plain}); FROM t")
    assert statements(written("dot", *awkward)) == statements(expected)


def test_an_error_gives_no_lineage(here):
    (here / "models/wrong.sql").write_text("SELECT 1;\nSELECT nope FROM report")
    done = shell("--lineage", "json", "-f", "models")
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"models/wrong.sql:2:8" in done.stderr
    assert b"openlineage" in shell("--lineage", "xml", "-f", "models").stderr
