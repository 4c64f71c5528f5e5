import os
import resource
import subprocess
import time
from datetime import date, datetime
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset as ds
import pyarrow.json
import pyarrow.parquet as pq
import pytest

pytestmark = pytest.mark.usefixtures("here")

TEXTS = ['a,"b"', " padded ", "two\nlines", "", None, "=1+1", "名前\x1b\\", "a;b|c\td", "NULL"]
TABLE = pa.table(
    {
        "n": [*range(8), None],
        "text": TEXTS,
        "x": [0.1, -1e300, float("inf"), None, 1.0, 2.0, 3.0, 4.0, 5.0],
        "day": [date(2024, 1, 31)] * 9,
        "at": [datetime(2024, 1, 31, 1, 2, 3, 4)] * 9,
        'odd, "name"': [True] * 9,
    }
)


def read_csv(path):
    parse = pyarrow.csv.ParseOptions(
        delimiter="\t" if ".tsv" in path else ",", newlines_in_values=True
    )
    convert = pyarrow.csv.ConvertOptions(
        strings_can_be_null=True, quoted_strings_can_be_null=False, null_values=[""]
    )
    return pyarrow.csv.read_csv(path, parse_options=parse, convert_options=convert)


READERS = {
    "t.parquet": pq.read_table,
    "t.parquet.gz": pq.read_table,
    "t.csv": read_csv,
    "t.tsv": read_csv,
    "t.csv.gz": read_csv,
    "t.jsonl": pyarrow.json.read_json,
    "t.json.zst": pyarrow.json.read_json,
    "t.arrow": lambda path: pa.ipc.open_file(path).read_all(),
    "t.arrows": lambda path: pa.ipc.open_stream(path).read_all(),
}


@pytest.fixture(autouse=True)
def table(context):
    context.register("t", TABLE)


@pytest.mark.parametrize("name", READERS)
def test_others_read_back_equal_data(context, name):
    # Other readers do not undo the escape of a formula, or take "Infinity" for a number.
    plain = "escape_formulas" if "sv" in name else "quote_non_finite" if "json" in name else None
    context.sql(f"COPY t TO '{name}'")
    assert context.read_file(name).to_arrow() == TABLE
    if plain:
        context.sql(f"COPY t TO '{name}' ({plain} false)")
    assert os.listdir() == [name]
    assert context.read_file(name).to_arrow() == TABLE
    assert READERS[name](name).cast(TABLE.schema) == TABLE
    if "arrow" not in name:
        source = f"read_csv('{name}', allow_quoted_nulls = false)" if "sv" in name else f"'{name}'"
        source = f"read_parquet({source})" if "parquet" in name else source
        assert duckdb.sql(f"FROM {source}").to_arrow_table().cast(TABLE.schema) == TABLE


@pytest.mark.parametrize("name", ["t.parquet", "t.jsonl", "t.arrow"])
def test_nested_values(context, name):
    frame = context.sql("SELECT [{'a': n, 'b': [text]}, NULL] AS v FROM t")
    frame.write_file(name)
    assert READERS[name](name).to_pylist() == frame.to_arrow().to_pylist()


def test_a_row_of_nulls_survives_csv(context, rows):
    context.sql("COPY (VALUES ('a', 1), (NULL, NULL)) TO 't.csv'")
    assert rows("FROM 't.csv'") == [("a", 1), (None, None)]
    context.sql("COPY (VALUES ('a'), (NULL)) TO 't.csv'")
    assert rows("SELECT count(*) FROM 't.csv'") == [(2,)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("FORMAT csv, DELIMITER ';', HEADER false, NULL 'NA'", '-1;"\'=A1";NA\n'),
        ("FORMAT csv, escape_formulas", 'n,"\'@s",z\n-1,"\'=A1",\n'),
        ("format = 'json', array = true", '[{"n":-1,"@s":"=A1","z":null}]\n'),
    ],
)
def test_options(context, options, expected):
    context.sql(f"""COPY (SELECT -1 AS n, '=A1' AS "@s", NULL AS z) TO 'out' ({options})""")
    assert Path("out").read_text() == expected


def test_no_value_leaves_its_partition(context):
    keys = [text for text in TEXTS if text != ""]
    keys += ["..", "../../x", "a=b", "a\0b", "%41", "a+b c", "__HIVE_DEFAULT_PARTITION__"]
    table = pa.table({"n": range(len(keys)), "k": keys})
    context.from_arrow(table).write_parquet("d", partition_by=["k"])
    assert (os.listdir(), len(os.listdir("d"))) == (["d"], len(keys))
    assert context.sql("FROM 'd' ORDER BY n").to_arrow() == table
    assert duckdb.sql("FROM 'd/*/*.parquet' ORDER BY n").to_arrow_table() == table
    # pyarrow looks for the word that means NULL only after unescaping.
    assert ds.dataset("d", partitioning="hive").to_table().sort_by("n")[:-1] == table[:-1]


def test_a_folder_is_replaced_only_on_request_and_only_if_it_is_partitions(context, rows, failure):
    copy = "COPY ({}) TO 'd' (FORMAT csv, PARTITION_BY (k){})".format
    context.sql(copy("SELECT n % 2 AS k, n FROM t WHERE n < 4", ""))
    assert failure(copy("FROM 'd'", ""))[0] == "already_exists"
    context.sql(copy("FROM 'd' WHERE k = 1", ", OVERWRITE"))
    assert (os.listdir(), rows("FROM 'd'")) == (["d"], [(1, 1), (3, 1)])
    Path("d/k=1/notes.txt").write_text("mine")
    assert failure(copy("FROM 'd'", ", OVERWRITE"))[0] == "already_exists"
    assert Path("d/k=1/notes.txt").read_text() == "mine"


def test_the_target_may_be_an_input_and_keeps_its_mode_and_links(context):
    Path("t.csv").write_text("n\n1\n")
    Path("t.csv").chmod(0o600)
    Path("link.csv").symlink_to("t.csv")
    context.sql("COPY (SELECT n + 1 AS n FROM 't.csv') TO 'link.csv'")
    assert (Path("t.csv").read_text(), Path("t.csv").stat().st_mode & 0o777) == ("n\n2\n", 0o600)


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("(SELECT 1 / (99999 - i) FROM range(100000) t(i)) TO 'old.csv'", "division_by_zero"),
        ("(SELECT a.n, b.n FROM t a, t b) TO 'old.csv'", "duplicate_output"),
        ("t TO 'old.csv' (nope 1)", "invalid_argument"),
        ("t TO 'old.csv' (PARTITION_BY (n))", "io_error"),
        ("t TO 'new' (PARTITION_BY (nope))", "unknown_column"),
        ("t TO 'new'", "invalid_argument"),
        ("t TO 'missing/new.csv'", "io_error"),
        ("t TO '/dev/full' (FORMAT parquet)", "io_error"),
        ("(SELECT INTERVAL -1 MONTH AS i) TO 'new.parquet'", "out_of_range"),
    ],
)
def test_a_failure_leaves_what_was_there(failure, statement, code):
    Path("old.csv").write_text("old")
    assert failure(f"COPY {statement}")[0] == code
    assert (os.listdir(), Path("old.csv").read_text()) == (["old.csv"], "old")


ENDLESS = [os.environ.get("BOWSTRING_SHELL"), "-c", "COPY (FROM range(1e15::BIGINT)) TO 'old.csv'"]


def test_so_does_running_out_of_room():
    Path("old.csv").write_text("old")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert (
        b"error[io_error]" in subprocess.run(ENDLESS, capture_output=True, preexec_fn=limit).stderr
    )
    assert (os.listdir(), Path("old.csv").read_text()) == (["old.csv"], "old")


def test_and_a_kill():
    Path("old.csv").write_text("old")
    with subprocess.Popen(ENDLESS) as process:
        while len(os.listdir()) == 1 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert (process.returncode, Path("old.csv").read_text()) == (-9, "old")


def test_copy_from_adds_rows_by_the_headers_names(context, rows):
    Path("in.csv").write_text("zip,n\n007,1\n")
    context.sql("CREATE TABLE u (n INT, zip TEXT, other DATE); COPY u (n, zip) FROM 'in.csv'")
    assert rows("FROM u") == [(1, "007", None)]


def test_fields_without_names_get_keys_that_read_back(context, rows):
    context.sql("COPY (SELECT [row(1, 'a')] AS r) TO 'rows.json'")
    assert Path("rows.json").read_text() == '{"r":[{"f1":1,"f2":"a"}]}\n'
    assert rows("SELECT r::STRUCT(INT, TEXT)[]::VARCHAR FROM 'rows.json'") == [("[(1, 'a')]",)]


def test_an_instant_in_a_list_is_written_in_its_zone(context):
    context.sql("SET time_zone = 'Asia/Tokyo'")
    context.sql("COPY (SELECT [TIMESTAMPTZ '2024-01-01 00:00:00+00'] AS t) TO 'instants.csv'")
    assert Path("instants.csv").read_text() == "t\n[2024-01-01 09:00:00+09]\n"
