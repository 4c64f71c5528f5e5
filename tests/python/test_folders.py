"""Many files as one table: no file is passed over, and no value changes."""

import os
import re
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from saving import save

import bowstring

pytestmark = pytest.mark.usefixtures("here")


def hinted_types(text):
    return re.search(r"types = \{.*\}", text)[0]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"x": 1}, {"Y": "new", "X": 2.5}, [{"x": 1, "Y": None}, {"x": 2.5, "Y": "new"}]),
        ([{"x": 1}, None], [{"y": [2]}], [[{"x": 1, "y": None}, None], [{"x": None, "y": [2]}]]),
        ({"s": {"x": 1}}, {"s": None, "t": 2}, [{"s": {"x": 1}, "t": None}, {"s": None, "t": 2}]),
        ([], [{"x": 1}], [[], [{"x": 1}]]),
        (2**60, 0.5, [2**60, 0.5]),
        (2**53 + 1, Decimal("0.5"), [2**53 + 1, Decimal("0.5")]),
        (date(2024, 1, 2), datetime(1, 1, 1, 1), [datetime(2024, 1, 2), datetime(1, 1, 1, 1)]),
    ],
)
def test_types_widen_between_files(rows, first, second, expected):
    save("d/1.parquet", c=[first, None])
    save("d/2.parquet", c=[second])
    assert rows("FROM 'd'") == [(expected[0],), (None,), (expected[1],)]


@pytest.mark.parametrize("wrap", [lambda v: v, lambda v: [v], lambda v: {"x": v}])
@pytest.mark.parametrize("exact", [2**53 + 1, 2**63 - 1, Decimal("0.12345678901234567891")])
def test_a_number_is_not_rounded_to_fit_another_files_double(rows, failure, wrap, exact):
    save("d/1.parquet", c=[wrap(exact)])
    save("d/2.parquet", c=[wrap(0.5)])
    code, text = failure("FROM 'd'")
    assert (code, "DOUBLE" in text, "d/1.parquet" in text) == ("out_of_range", True, True)
    assert str(exact) in rows(f"FROM read_parquet('d', {hinted_types(text)})")[0][0]


def test_the_keys_and_values_of_maps_widen(rows):
    narrow = pa.map_(pa.int8(), pa.field("value", pa.struct({"x": pa.int8()}), nullable=False))
    wide = pa.map_(pa.int64(), pa.struct({"X": pa.int64(), "y": pa.string()}))
    save("d/1.parquet", c=pa.array([[(1, {"x": 2})], None], narrow))
    save("d/2.parquet", c=pa.array([[(2**40, None), (3, {"X": 4, "y": "new"})]], wide))
    assert rows("FROM 'd'") == [
        ([(1, {"x": 2, "y": None})],),
        (None,),
        ([(2**40, None), (3, {"x": 4, "y": "new"})],),
    ]


def test_a_declared_type_may_round(rows):
    save("d/1.parquet", c=[2**53 + 1])
    save("d/2.parquet", c=[0.5])
    assert rows("FROM read_parquet('d', types = {'c': 'DOUBLE'})") == [(2**53,), (0.5,)]


@pytest.mark.parametrize("wrap", [lambda v: v, lambda v: [{"at": v}]])
def test_a_zone_is_not_made_up_for_one_file(rows, failure, wrap):
    moment = datetime(2024, 3, 1, 12, tzinfo=UTC)
    save("d/1.parquet", c=[wrap(moment.replace(tzinfo=None))])
    save("d/2.parquet", c=[wrap(moment)])
    code, text = failure("FROM 'd'")
    assert code == "type_mismatch"
    assert rows(f"FROM read_parquet('d', {hinted_types(text)})") == [(wrap(moment),)] * 2


@pytest.mark.parametrize("own", [1, "1", 1.0, Decimal("1.0")])
def test_a_folders_value_fills_in_for_a_file_that_lacks_the_column(rows, own):
    save("d/k=1/a.parquet", v=[10], K=[own])
    save("d/k=2/a.parquet", v=[20])
    save("d/z.parquet", v=[30])
    assert rows("FROM 'd'") == [(10, own), (20, type(own)(2)), (30, None)]
    assert rows("SELECT v FROM 'd' WHERE k = '2'") == [(20,)]


def test_a_folders_value_fills_in_for_json_too(rows):
    for key, record in ((1, '{"v": 1, "k": 1}'), (2, '{"v": 2}')):
        save(f"d/k={key}/a.json", record)
    assert rows("FROM 'd'") == [(1, 1), (2, 2)]
    assert rows("SELECT v FROM 'd' WHERE k = 2") == [(2,)]


def test_a_json_file_may_have_no_column_but_its_folders(rows):
    save("d/k=1/a.json", '{"k": 1}')
    save("d/k=2/a.json", "{}\n{}")
    assert rows("FROM 'd'") == [(1,), (2,), (2,)]
    save("value=x/a.json", "{}")
    assert rows("SELECT value FROM 'value=x/a.json'") == [("x",)]


def test_a_late_json_key_is_not_hidden_by_its_folders_value(rows):
    save("d/k=1/a.json", '{"k": 1}')
    save("d/k=2/a.json", f'{{"v": "{"x" * 1000}"}}\n' * 600 + '{"k": 7}')
    assert rows("SELECT max(k) FROM read_json('d', sample_size = 1)") == [(7,)]


@pytest.mark.skipif(not Path("/proc/self/comm").exists(), reason="needs /proc")
def test_a_file_that_claims_to_be_empty_is_read_all_the_same(rows):
    text = rows("FROM read_csv('/proc/self/comm', header = false, delim = '|')")[0][0]
    assert text == Path("/proc/self/comm").read_text().strip()


def test_data_in_a_hidden_folder_is_named_unless_it_is_unfinished(rows, failure):
    save("d/a.parquet", v=[1])
    save("d/_temporary/0/b.parquet", v=[2])
    assert rows("FROM 'd'") == [(1,)]
    save("d/_2024/c.parquet", v=[3])
    code, text = failure("FROM 'd'")
    assert (code, "d/_2024/c.parquet" in text) == ("ambiguous_file", True)
    assert rows("FROM 'd/**/[!_.]*.parquet'") == [(1,)]


def test_no_glob_is_advised_that_would_leave_data_out(failure):
    for name in ("a.parquet", "b.pq", "c.tmp"):
        save(f"d/{name}", v=[1])
    code, text = failure("FROM 'd'")
    assert (code, "move it" in text, "glob" in text) == ("ambiguous_file", True, False)


def test_a_folders_value_is_not_rounded_to_fill_in(rows, failure):
    save("d/k=1.0/a.parquet", v=[10], k=[1])
    save("d/k=2.5/a.parquet", v=[20])
    code, text = failure("FROM 'd'")
    assert code == "out_of_range"
    assert rows(f"SELECT k FROM read_parquet('d', {hinted_types(text)})") == [("1",), ("2.5",)]


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["1", "NULL"], [1, None]),
        (["2024-01-31", "null"], [date(2024, 1, 31), None]),
        (["NULL", "x"], ["NULL", "x"]),
        # As earlier releases wrote them.
        (["%4EULL", "1"], ["NULL", "1"]),
        (["", "1"], ["", "1"]),
        (["Z%C3%BCrich", "__HIVE_DEFAULT_PARTITION__", "a%20b"], ["Zürich", None, "a b"]),
        (["1.50"], ["1.50"]),
        (["2024-03-01%2010%3A00%3A00"], [datetime(2024, 3, 1, 10)]),
        (["2024-03-01%2010%3A00%3A00%2B00"], ["2024-03-01 10:00:00+00"]),
    ],
)
def test_keys_that_no_file_records_are_guessed(rows, folders, expected):
    for i, folder in enumerate(folders):
        save(f"d/k={folder}/data_00000.parquet", v=[i])
    assert [k for (k,) in rows("SELECT k FROM 'd' ORDER BY v")] == expected


def test_a_recorded_type_gives_way_to_values_that_it_would_change(context, rows):
    context.sql("COPY (SELECT 7::TINYINT AS k, 1 AS v) TO 'd' (PARTITION_BY (k))")
    save("d/k=8/other.parquet", v=[2])
    assert rows("SELECT DISTINCT typeof(k) FROM 'd'") == [("TINYINT",)]
    save("d/k=900/other.parquet", v=[3])
    assert rows("SELECT k FROM 'd'") == [(7,), (8,), (900,)]


@pytest.mark.parametrize("name", ["b.snappy", "B", "b.orc", "a.parquet.bak", "_b.parquet"])
def test_a_file_that_may_be_data_is_named(rows, failure, name):
    save("d/k=1/a.parquet", v=[1])
    save(f"d/k=1/{name}", v=[2])
    code, text = failure("FROM 'd'")
    assert (code, f"'d/k=1/{name}'" in text) == ("ambiguous_file", True)
    assert rows("FROM " + re.search("glob ('.*')", text)[1]) == [(1, 1)]


@pytest.mark.parametrize("name", ["b.txt", "b.dat", "b.csv.bz2", "b.xlsx"])
def test_so_is_one_beside_text_files(failure, name):
    save("d/a.csv", "v\n1\n")
    save(f"d/{name}", "v\n2\n")
    assert name in failure("FROM read_csv('d')")[1]


def test_notes_and_markers_are_left_out(rows):
    for i, name in enumerate(["a.parquet", "b.parq", "c.PQ", "part-3"]):
        save(f"d/{name}", v=[i])
    for name in ["README", "about.md", "job.log", "x.txt", "_SUCCESS", "._a.parquet", ".a.crc"]:
        save(f"d/{name}", "words")
    save("d/DONE", "")
    save("d/_temporary/0/a.parquet", v=[9])
    save("d/_metadata", v=[9])
    assert rows("FROM 'd'") == [(0,), (1,), (2,), (3,)]


@pytest.mark.parametrize("source", ["d", "d/*.parquet"])
def test_a_link_that_leads_nowhere_is_named(failure, source):
    save("d/a.parquet", v=[1])
    Path("d/b.parquet").symlink_to("unmounted/b.parquet")
    code, text = failure(f"FROM '{source}'")
    assert (code, "d/b.parquet" in text) == ("file_not_found", True)


def test_a_table_does_not_pass_over_a_later_file_of_another_format(context, failure):
    save("d/a.parquet", v=[1])
    context.register("t", "d")
    save("d/b.csv", "v\n2\n")
    assert "d/b.csv" in failure("FROM t")[1]


@pytest.mark.parametrize(
    ("marker", "name"),
    [
        ("_delta_log/00000000000000000000.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
        ("metadata/00001-9a10.gz.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
    ],
)
@pytest.mark.parametrize("confined", [False, True])
def test_a_table_format_is_not_read_as_its_files(here, refused, tuples, marker, name, confined):
    save("all/t/data/k=1/a.parquet", v=[1])
    save(f"all/t/{marker}", '{"a": 1}')
    Path("link").symlink_to("all/t/data")
    context = bowstring.SessionContext(**({"allowed_directories": here} if confined else {}))
    for source in ["all/t", "all", "all/t/data/k=1", "all/**/*.parquet", "*/t/*/*/*", "link"]:
        with refused("not_supported", name):
            context.read_parquet(source)
    assert tuples(context.read_parquet(["all/t/data/k=1/a.parquet"])) == [(1, 1)]


def test_a_glob_reads_a_tables_log_and_other_metadata_is_no_table(rows):
    save("t/_delta_log/0.json", '{"a": 1}')
    assert rows("FROM 't/_delta_log/*.json'") == [(1,)]
    save("d/metadata/about.md", "words")
    save("d/a.parquet", v=[1])
    assert rows("FROM 'd'") == [(1,)]


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.arrows", "a.csv.gz", "a.jsonl"])
def test_a_frame_holds_no_file_and_does_not_mix_versions(context, refused, name):
    context.sql(f"COPY (SELECT 1 AS v) TO '{name}'")
    before = len(os.listdir("/dev/fd"))
    frames = [context.read_file(name) for _ in range(20)]
    assert [frame.count() for frame in frames] == [1] * 20
    assert len(os.listdir("/dev/fd")) <= before
    context.sql(f"COPY (SELECT 'other' AS w) TO '{name}'")
    with refused("io_error", "has changed"):
        frames[0].to_arrow()


@pytest.mark.parametrize("name", ["k=1/budget.csv", "mine=1/a.parquet", "k=1/sums.crc"])
def test_overwrite_removes_nothing_but_one_table(context, failure, name):
    copy = "COPY (SELECT 1 AS k, 2 AS v) TO 'd' (PARTITION_BY (k), OVERWRITE)"
    context.sql(copy)
    save(f"d/{name}", "mine")
    assert failure(copy)[0] == "already_exists"
    assert Path("d", name).read_text() == "mine"


def test_overwrite_spares_a_file_that_appears_while_it_writes(context, failure):
    def leave_note(values):
        save("d/notes.txt", "mine")
        return values

    os.mkdir("d")
    context.register_function("note", leave_note, ["BIGINT"], "BIGINT", volatile=True)
    source = "SELECT 1 AS k, i, CASE WHEN i = 999999 THEN note(i) END AS v FROM range(1000000) t(i)"
    assert failure(f"COPY ({source}) TO 'd' (PARTITION_BY (k), OVERWRITE)")[0] == "already_exists"
    assert os.listdir("d") == ["notes.txt"]


@pytest.mark.parametrize(
    ("columns", "code"),
    [
        ("'' AS k", "invalid_argument"),
        ("''::BLOB AS k", "invalid_argument"),
        ('1 AS k, 2 AS "K"', "invalid_argument"),
        ("[1] AS k", "not_supported"),
        ("repeat('x', 300) AS k", "io_error"),
    ],
)
def test_a_key_that_no_folder_can_hold_is_refused_and_leaves_nothing(failure, columns, code):
    assert failure(f"COPY (SELECT {columns}, 1 AS v) TO 'a/b/c' (PARTITION_BY (k))")[0] == code
    assert os.listdir() == []


def test_a_frame_keeps_its_files_as_a_subquery_and_in_a_new_table(here, context, rows):
    (here / "1.csv").write_text("a\n1\n")
    frame = context.read_csv("*.csv")
    (here / "2.csv").write_text("a\n2\n")
    frame.create_table("t")
    assert rows("FROM t") == [(1,)]
    among = context.sql("FROM range(3) r(n)").filter(bowstring.col("n").isin(frame))
    assert among.to_arrow().to_pydict() == {"n": [1]}
