"""Compiled dbt projects. The artifacts have the fields that we read, as dbt 1.11 writes them."""

import json
from pathlib import Path

import pytest
from project_files import contents, faults, findings, shell
from saving import save

pytestmark = pytest.mark.usefixtures("here")

ORDERS = "source.shop.raw.orders"


def node(kind, name, sql=None, parents=(), materialized="view", **fields):
    return {
        f"{kind}.shop.{name}": {
            "resource_type": kind,
            "name": name,
            "alias": name,
            "database": "my-shop",
            "schema": "main",
            "relation_name": f'"my-shop"."main"."{name}"',
            "original_file_path": f"{kind}s/{name}.{'csv' if kind == 'seed' else 'sql'}",
            "compiled_path": sql and f"target/compiled/shop/{kind}s/{name}.sql",
            "compiled_code": sql,
            "config": {"materialized": materialized},
            "depends_on": {"nodes": list(parents)},
            **fields,
        }
    }


def ref(name):
    return f'"my-shop"."main"."{name}"'


def cataloged(**types):
    # Their order is that of their indexes.
    columns = reversed(list(enumerate(types.items())))
    return {
        "columns": {name: {"name": name, "type": kind, "index": i} for i, (name, kind) in columns}
    }


def artifact(kind, version, nodes, sources):
    metadata = {"dbt_schema_version": f"https://schemas.getdbt.com/dbt/{kind}/v{version}.json"}
    save(
        f"target/{kind}.json",
        json.dumps({"metadata": metadata, "nodes": nodes, "sources": sources}),
    )


def compile_project(*nodes, version=12, tables=None, **types):
    staging = node("model", "stg", 'select * from `my-shop`.raw."Order List"', [ORDERS])
    source = {"database": "my-shop", "schema": "raw", "name": "orders", "identifier": "Order List"}
    sources = {ORDERS: source, "source.shop.raw.unused": {"schema": "raw", "name": "unused"}}
    merged = {key: value for own in [*nodes, staging] for key, value in own.items()}
    save("dbt_project.yml", "name: shop")
    save("models/stg.sql", "select * from {{ source('raw', 'orders') }}")
    artifact("manifest", version, merged, sources)
    columns = cataloged(**types or {"id": "integer", "total": "numeric(9,2)"})
    artifact("catalog", 1, tables or {}, {ORDERS: columns})


def columns_of(name):
    """Checking has no rows to show, but names the columns when one is not found."""
    (found,) = findings("--check", "-f", ".", "-c", f"SELECT no_such_column FROM {ref(name)}")
    return found["detail"].removeprefix("the columns are ").split(", ")


@pytest.mark.parametrize("path", [".", "target", "target/manifest.json"])
def test_a_fault_is_in_the_compiled_file(path):
    compile_project(node("model", "a", f"select id,\n  totl from {ref('stg')}"))
    (found,) = findings("--check", "-f", path)
    assert (found["file"], found["line"]) == ("target/compiled/shop/models/a.sql", 2)
    assert found["hint"] == "did you mean total?"


def test_a_project_below_the_folder(here, monkeypatch):
    (here / "shop").mkdir()
    monkeypatch.chdir("shop")
    compile_project(node("model", "a", f"select totl from {ref('stg')}"))
    monkeypatch.chdir(here)
    save("report.sql", f"SELECT id FROM {ref('stg')}")
    assert faults("-f", ".") == [("unknown_column", "shop/target/compiled/shop/models/a.sql")]


def test_lineage(context):
    newer = f"select id from {ref('stg')} where id > (select max(id) from {ref('inc')})"
    compile_project(
        node("model", "a", f"select total * 2 as twice from {ref('stg')}", materialized="table"),
        node("model", "inc", newer, materialized="incremental"),
        tables={"model.shop.inc": cataloged(id="int")},
    )
    found = context.lineage(Path("."))
    assert found['"my-shop".main.a.twice'] == ['"my-shop".raw."Order List".total']
    assert found['"my-shop".main.inc.id'] == ['"my-shop".raw."Order List".id']


def test_each_kind_of_node():
    save("seeds/codes.csv", "code,label\n1,a\n")
    inlined = "with __dbt__cte__e as (select 1 as n) select n from __dbt__cte__e"
    config = {"materialized": "snapshot", "snapshot_meta_column_names": {"dbt_valid_to": "until"}}
    increment = (
        f"select s.id from {ref('stg')} s where s.id > (select max(i.id) from {ref('inc')} i)"
    )
    compile_project(
        node("model", "a", f"select upper(code) as c from {ref('codes')}", ["seed.shop.codes"]),
        node("seed", "codes", config={"column_types": {"code": "text"}}),
        node("model", "b", inlined, ["model.shop.e"], "table"),
        node("model", "e", "select 1 as n", materialized="ephemeral", relation_name=None),
        node("model", "inc", increment, materialized="incremental"),
        node("model", "py", "def model(dbt, session): ...", language="python"),
        node("snapshot", "history", f"select id from {ref('stg')}", config=config),
        node("test", "unique_id", "not read"),
        tables={
            "model.shop.inc": cataloged(id="int", old="int"),
            "model.shop.py": cataloged(p="int"),
        },
    )
    assert faults("-f", ".") == []
    assert [columns_of(name) for name in ["stg", "inc", "py"]] == [["id", "total"], ["id"], ["p"]]
    assert columns_of("history") == [
        "id",
        "dbt_scd_id",
        "dbt_updated_at",
        "dbt_valid_from",
        "until",
    ]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("character varying(256)", "VARCHAR"),
        ("timestamp without time zone", "TIMESTAMP"),
        ("double precision", "DOUBLE"),
        ("NUMBER", "DECIMAL(38,9)"),
        ("NUMBER(10,2)", "DECIMAL(10,2)"),
        ("TIMESTAMP_NTZ(9)", "TIMESTAMP_NS"),
        ("int unsigned", "INTEGER"),
        ("ARRAY<STRUCT<number INT64, `b c` FLOAT64>>", 'STRUCT(number BIGINT, "b c" DOUBLE)[]'),
        ("struct<bytes:string>", "STRUCT(bytes VARCHAR)"),
        ("VARIANT", "JSON"),
        ("USER-DEFINED", "VARCHAR"),
        ("INT); DROP TABLE t; --", "VARCHAR"),
    ],
)
def test_a_warehouses_type(theirs, ours):
    compile_project(x=theirs)
    (found,) = findings(
        "-f", ".", '--impact=ALTER TABLE "my-shop".raw."Order List" ALTER x TYPE DATE[][]'
    )
    assert found["message"].endswith((f"but the value is {ours}", f"instead of {ours}"))


def test_the_fields_of_a_struct_are_no_columns():
    compile_project(**{"a": "STRUCT<b INT64>", "a.b": "INT64", "c.d": "INT64"})
    assert columns_of("stg") == ["a", '"c.d"']


def test_what_is_missing_is_reported_once():
    reader = node("model", "a", f"select x from {ref('stg')}, {ref('late')}")
    compile_project(reader, node("model", "late"), node("model", "wrong", "select nope"))
    others = [("unknown_column", "target/compiled/shop/models/wrong.sql")]
    uncompiled = [("invalid_file", "models/late.sql")]
    artifact("catalog", 1, {}, {})
    assert faults("-f", ".") == [*uncompiled, ("unknown_table", "./target/manifest.json"), *others]
    Path("target/catalog.json").unlink()
    assert faults("-f", ".") == [*uncompiled, ("file_not_found", "./target/manifest.json"), *others]
    assert "dbt docs generate" in findings("--check", "-f", ".")[1]["hint"]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda text: text.replace("v12", "v99"), "not_supported"),
        (lambda text: text.replace("manifest/", "run-results/"), "invalid_file"),
        (lambda text: text.replace("compiled_code", "raw_code"), "invalid_file"),
        (lambda text: text[:-9], "invalid_file"),
        (lambda _: "[]", "invalid_file"),
        (lambda _: "[" * 100_000, "invalid_file"),
    ],
)
def test_a_manifest_that_cannot_be_used(change, code):
    compile_project()
    manifest = Path("target/manifest.json")
    manifest.write_text(change(manifest.read_text()))
    assert faults("-f", ".") == [(code, None)]


@pytest.mark.parametrize("mode", ["", "--check --fix", '--rename="my-shop".main.a.total=t --write'])
def test_it_is_neither_run_nor_edited(mode):
    column = "totl" if "fix" in mode else "total"
    compile_project(node("model", "a", f"select {column} from {ref('stg')}"))
    before = contents()
    run = shell(*mode.split(), "-f", ".")
    assert run.stderr.startswith(b"error[not_supported]")
    assert (run.returncode, contents()) == (1, before)
