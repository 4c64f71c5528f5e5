"""Reading Iceberg tables that pyiceberg has written: rows, snapshots, skipped files and deletes."""

import json
import re
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

import bowstring
from benchmarks.cluster import local_cluster

TRANSFORMS = [
    *["identity", "bucket7", "truncate10", "truncate2"],
    *["year", "month", "day", "hour", "void"],
]


@pytest.fixture(autouse=True)
def warehouse(iceberg_tables, monkeypatch):
    monkeypatch.chdir(iceberg_tables)


@pytest.fixture
def facts(iceberg_tables):
    return json.loads((iceberg_tables / "facts.json").read_text())


@pytest.fixture
def check_rows(context):
    """Compares a table with pyiceberg's scan, which is in NAME.arrow."""

    def check(source, name):
        ours = context.sql(f"FROM {source}").to_arrow()
        theirs = pa.ipc.open_file(f"{name}.arrow").read_all()
        assert ours.column_names == theirs.column_names
        assert sorted(map(repr, ours.to_pylist())) == sorted(map(repr, theirs.to_pylist()))

    return check


def files_skipped(context, sql):
    found = re.search(r"skipped (\d+) of \d+ files", context.sql(sql).explain(analyze=True))
    return int(found[1])


def time_of(millis, offset=""):
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=millis)).strftime(
        f"%Y-%m-%d %H:%M:%S.%f{offset}"
    )


@pytest.mark.parametrize("table", ["types_v1", "types_v2", *TRANSFORMS])
def test_every_type_keeps_its_values(check_rows, table):
    check_rows(f"'{table}'", "types_v2")


def test_types(rows):
    assert [row[1] for row in rows("DESCRIBE FROM 'types_v2'")] == [
        *["INTEGER", "BOOLEAN", "INTEGER", "BIGINT", "REAL", "DOUBLE", "DECIMAL(9,2)"],
        *["DECIMAL(38,2)", "DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "VARCHAR", "UUID", "BLOB"],
        "BLOB",
    ]


def test_the_ways_to_name_a_table(context, rows, tuples, facts, check_rows):
    expected = [(n,) for n in range(6)]
    for source in ("'plain'", "'plain/'", "read_iceberg('plain')", "iceberg_scan('./plain')"):
        assert rows(f"SELECT plain.id FROM {source} ORDER BY id") == expected
    assert sorted(tuples(context.read_file("plain", format="iceberg").select("id"))) == expected
    check_rows(f"read_iceberg('{facts['current']}')", "evolved")


def test_small_tables(rows):
    assert rows("FROM 'empty'") == rows("FROM read_iceberg('empty', branch = 'main')") == []
    assert rows("SELECT count(*), max(id) FROM 'empty'") == [(0, None)]
    assert rows("FROM 'escaped'") == [(1, "a b/c?%#")]
    assert rows("FROM 'upgraded'") == [(1,), (2,)]
    assert rows("SELECT A, a FROM 'cases' WHERE A = 2") == [(2, 1)]


def test_columns_are_matched_by_id_through_every_change(check_rows, rows):
    check_rows("'evolved'", "evolved")
    assert rows("SELECT id, last, a, point.across, point.x FROM 'evolved' ORDER BY id") == [
        (1, "a1", None, 1, None),
        (2, None, None, None, None),
        (4, "b", "new4", 4, "x"),
        (2**40, "b3", None, 3, None),
    ]


def test_files_without_ids_are_matched_by_the_name_mapping(check_rows, rows):
    check_rows("'imported'", "imported")
    assert rows("SELECT key, s.y, day FROM 'imported'") == [(1, 7, "mon"), (2, None, "tue")]


def test_the_past_has_the_schema_of_its_time(check_rows, facts):
    for number, step in enumerate(facts["evolved"]):
        for option in (
            f"snapshot_id = {step['id']}",
            f"tag = 'step{number}'",
            f"timestamp = '{time_of(step['ms'])}'",
            f"timestamp = TIMESTAMPTZ '{time_of(step['ms'] + 3_600_001, '+01')}'",
        ):
            check_rows(f"read_iceberg('evolved', {option})", f"step{number}")


def test_a_time_without_a_zone_is_in_the_sessions(context, check_rows, facts):
    context.sql("SET time_zone = 'Asia/Tokyo'")
    local = time_of(facts["evolved"][1]["ms"] + 9 * 3_600_000 - 1)
    check_rows(f"read_iceberg('evolved', timestamp = '{local}')", "step0")


def test_a_branch_has_the_current_schema(rows):
    sql = "SELECT id, last, a FROM read_iceberg('evolved', branch = 'audit')"
    assert rows(sql) == [(1, "a1", None), (2, None, None), (6, None, "audited")]


def test_a_rollback_is_part_of_the_history(rows):
    assert rows("FROM 'rolled_back'") == [(1,)]
    assert rows("FROM read_iceberg('rolled_back', timestamp = '9999-01-01')") == [(1,)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("snapshot_id = 12", "no snapshot 12"),
        ("snapshot_id = 'x'", "whole number"),
        ("timestamp = '2001-01-01'", "history starts at 20"),
        ("timestamp = 'noon'", "a date or a timestamp"),
        ("tag = 'audit'", "write branch = 'audit'"),
        ("branch = 'Audit'", "its branches are audit, main"),
        ("tag = 'step0', snapshot_id = 1", "only one of"),
        ("version = 1", "the options are snapshot_id"),
    ],
)
def test_a_snapshot_that_cannot_be_found(failure, options, message):
    code, text = failure(f"FROM read_iceberg('evolved', {options})")
    assert code == "invalid_argument"
    assert message in text


def literals_of(rows, column):
    sql = (
        f'SELECT "{column}"::VARCHAR, typeof("{column}"), n FROM expected WHERE "{column}" NOTNULL'
    )
    return [
        ("CAST('{}' AS {})".format(text.replace("'", "''"), type), n) for text, type, n in rows(sql)
    ]


def check_filters(rows, table, column):
    """No filter loses a row, next to a table in memory."""
    literals = [literal for literal, _ in literals_of(rows, column)]
    tests = [f"{operator} {literal}" for literal in literals for operator in ("=", "<=", ">=")]
    tests += [f"IN ({literals[0]}, {literals[-1]})", f"IS DISTINCT FROM {literals[0]}", "IS NULL"]
    tests += [f'= {literals[-1]} OR "{column}" IS NULL']
    for test in tests:
        ours, expected = (
            rows(f'SELECT n FROM {source} WHERE "{column}" {test} ORDER BY n')
            for source in (f"'{table}'", "expected")
        )
        assert ours == expected, f"{column} {test}"


@pytest.mark.parametrize("table", TRANSFORMS)
def test_partitions_rule_out_the_right_files(context, rows, facts, table):
    context.sql("CREATE TABLE expected AS FROM 'types_v2.arrow'")
    for column, partitions in facts[table].items():
        check_filters(rows, table, column)
        for literal, n in literals_of(rows, column):
            skipped = files_skipped(context, f"""FROM '{table}' WHERE "{column}" = {literal}""")
            others = sum(partition != partitions[n] for partition in partitions)
            # Files are kept that may hold a time before 1970 by mistake, or a longer string.
            slack = 2 if table == "truncate2" else 0
            if table in ("year", "month", "day", "hour") and int(partitions[n]) < 0:
                slack = partitions.count(str(int(partitions[n]) + 1))
            assert others - slack <= skipped <= others, f"{column} = {literal}"


def test_bounds_rule_out_the_right_files(context, rows, facts):
    context.sql("CREATE TABLE expected AS FROM 'types_v2.arrow'")
    for column in facts["identity"]:
        check_filters(rows, "types_v2", column)
        first = literals_of(rows, column)[0][0]
        skipped = files_skipped(context, f"""FROM 'types_v2' WHERE "{column}" = {first}""")
        # A UUID's bounds are not used, so only the files that are all NULL are skipped.
        assert skipped == (2 if column == "uuid" else 4), column


@pytest.mark.parametrize(
    ("condition", "ids", "skipped"),
    [
        ("id = 2", [2], 3),
        ("id > 100", [2**40], 3),
        ("price = 1.5", [1], 3),
        ("a = 'new5'", [5], 1),
    ],
)
def test_files_are_skipped_after_promotions_and_renames(context, rows, condition, ids, skipped):
    sql = f"SELECT id FROM read_iceberg('evolved', tag = 'step2') WHERE {condition}"
    assert rows(sql) == [(id,) for id in ids]
    assert files_skipped(context, sql) == skipped


@pytest.mark.parametrize(
    ("condition", "ids", "skipped"),
    [
        ("s.p = 4", [4, 5], 2),
        ("s.f = 0.5", [1, 4], 1),
        ("s.f > 3", [5], 2),
        ("s.f IS NULL OR s.f = 7", [3], 0),
    ],
)
def test_files_are_skipped_by_nested_fields(context, rows, condition, ids, skipped):
    sql = f"SELECT id FROM 'nested' WHERE {condition}"
    assert rows(sql) == [(id,) for id in ids]
    assert files_skipped(context, sql) == skipped


@pytest.mark.parametrize("settings", ["threads = 1", "threads = 4", "batch_size = 7"])
def test_position_deletes(context, check_rows, rows, settings):
    context.sql(f"SET {settings}")
    check_rows("'positions'", "positions")
    for query in (
        "SELECT count(*), min(id), max(id), count(part) FROM {}",
        "SELECT id FROM {} WHERE id BETWEEN 1990 AND 7010 OR id > 8990 ORDER BY id",
        "SELECT id FROM {} WHERE id >= 7000 AND part = 'a' ORDER BY id DESC LIMIT 20 OFFSET 5",
        "SELECT count(*) FROM (FROM {} LIMIT 3000 OFFSET 1000)",
    ):
        assert rows(query.format("'positions'")) == rows(query.format("'positions.arrow'"))


@pytest.mark.parametrize("settings", ["threads = 1", "threads = 4", "batch_size = 7"])
def test_equality_deletes(context, rows, facts, settings):
    context.sql(f"SET {settings}")
    for step in facts["equalities"]:
        source = f"read_iceberg('equalities', snapshot_id = {step['id']})"
        assert rows(f"SELECT id FROM {source} ORDER BY id") == [(id,) for id in step["live"]]
    assert 100 < 12 * 3 * 40 - len(step["live"]) < 1000, "many rows are deleted, and many are not"
    # One key has been dropped since, one has taken its name, and one has been promoted.
    assert rows("SELECT id FROM 'equalities' ORDER BY id") == [(id,) for id in step["live"]]
    assert rows("SELECT count(*) FROM 'equalities'") == [(len(step["live"]),)]


def test_special_cases_of_deletes(rows):
    assert rows("FROM 'late_key' ORDER BY id") == [(4, 6), (5, 5), (7, 8)]
    assert rows("SELECT id FROM 'out_of_scope' ORDER BY id") == [(1,), (2,), (2,), (3,), (3,)]
    assert rows("SELECT id, d::VARCHAR, f FROM 'promoted'") == [(2, "-1.50", 0.5)]


def test_deleted_keys_count_against_the_memory_limit(context, rows, failure):
    held = context.sql("SELECT count(*) FROM 'many_keys'")
    context.sql("SET memory_limit = '8MiB'")
    code, text = failure("FROM 'many_keys'")
    assert code == "out_of_memory"
    assert "equality deletes" in text
    # A frame keeps none of them once its query has run.
    context.sql("SET memory_limit = '64MiB'")
    frames = [held, *(context.sql("SELECT count(*) FROM 'many_keys'") for _ in range(5))]
    assert [frame.to_arrow()[0][0].as_py() for frame in frames] == [5] * 6


@pytest.mark.parametrize(
    ("table", "code", "message"),
    [
        ("orc", "not_supported", "which is ORC"),
        ("avro", "not_supported", "which is AVRO"),
        ("encrypted", "not_supported", "encryption"),
        ("codec_bzip2", "not_supported", "'bzip2'"),
        ("keyless", "invalid_file", 'lacks "k"'),
        ("past_the_end", "invalid_file", "a row is deleted that it does not have"),
        ("recreated", "ambiguous_file", "they belong to two tables"),
        ("outside", "file_not_found", "no Iceberg table"),
        ("nowhere", "file_not_found", "no Iceberg table"),
        ("facts.json", "invalid_file", "not the metadata file of an Iceberg table"),
        ("outside/a.parquet", "invalid_file", "valid JSON"),
    ],
)
def test_tables_that_are_refused(failure, table, code, message):
    found, text = failure(f"FROM read_iceberg('{table}')")
    assert found == code
    assert message in text


def test_the_tools_know_the_table(context, rows):
    frame = context.sql("SELECT a FROM read_iceberg('evolved', tag = 'step0') WHERE id = 1")
    assert rows(frame.to_sql()) == [("a1",)]
    assert [source.split(".")[-1] for source in frame.lineage()["a"]] == ["a"]
    assert context.check("SELECT last FROM 'evolved'") == []
    assert [error.code for error in context.check("SELECT b FROM 'evolved'")] == ["unknown_column"]


def test_a_scan_of_deletes_can_be_stopped(refused):
    context = bowstring.SessionContext()
    frame = context.sql(" UNION ALL ".join(["FROM 'many_keys'"] * 500))
    context.sql("SET timeout = '50ms'")
    with refused("timeout"):
        frame.to_arrow()


def test_on_a_cluster(context, facts):
    step = facts["evolved"][1]
    with local_cluster(workers=2, memory_limit="2GiB") as client:
        for source in (
            "'positions'",
            "'equalities'",
            "'empty'",
            "read_iceberg('evolved', branch = 'audit')",
            f"read_iceberg('evolved', timestamp = '{time_of(step['ms'])}')",
        ):
            frame = context.sql(f"FROM {source} WHERE id <> 2 ORDER BY id")
            assert frame.to_arrow(client=client).to_pylist() == frame.to_arrow().to_pylist()
