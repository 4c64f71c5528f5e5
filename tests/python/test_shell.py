import json
import os
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

VALUES = """SELECT * FROM (VALUES (1, 'a,"b|'), (NULL, '')) t(n, s)"""


def shell(*arguments, input=b""):
    command = [os.environ["BOWSTRING_SHELL"], *map(str, arguments)]
    return subprocess.run(command, input=input, capture_output=True, env={})


def test_the_example_runs():
    output = shell("-f", "examples/aliases.sql", "--format", "csv").stdout
    assert output == b"id,name\naa,99\nbb,88\ncc,77\n"


def test_files_are_tables(tmp_path):
    (tmp_path / "a.csv").write_text("id,name\n1,x\n")
    pq.write_table(pa.table({"id": [1], "name": ["y"]}), tmp_path / "b.parquet")
    sql = f"SELECT t1.id, b.name FROM t1 JOIN '{tmp_path}/b.parquet' USING (id)"
    assert (
        shell("--table", f"t1={tmp_path}/a.csv", "-c", sql, "--format=tsv").stdout
        == b"id\tname\n1\ty\n"
    )


def test_commands_and_files_run_in_order_until_one_fails(tmp_path):
    (tmp_path / "f.sql").write_text("SELECT 2 AS b")
    result = shell(
        "--format=csv",
        "-c",
        "SELECT 1 AS a",
        "-f",
        tmp_path / "f.sql",
        "-c",
        "SELECT x",
        "-c",
        "SELECT 3",
    )
    assert (result.stdout, result.returncode) == (b"a\n1\nb\n2\n", 1)
    assert result.stderr.startswith(b"error[unknown_column]: ")


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("csv", 'n,s\n1,"a,""b|"\n,""\n'),
        ("json", '[{"n":1,"s":"a,\\"b|"},\n {"n":null,"s":""}]\n'),
        ("jsonl", '{"n":1,"s":"a,\\"b|"}\n{"n":null,"s":""}\n'),
        (
            "markdown",
            '|    n | s      |\n|-----:|--------|\n|    1 | a,"b\\| |\n| NULL |        |\n',
        ),
    ],
)
def test_formats(format, expected):
    assert shell("--format", format, input=VALUES.encode()).stdout.decode() == expected


def test_arrow_and_nested_json():
    assert pa.ipc.open_stream(shell("--format=arrow", "-c", VALUES).stdout).read_all().num_rows == 2
    output = shell(
        "--format=jsonl", "-c", "SELECT {'l': [1.5, NULL], 'd': 'inf'::DOUBLE} AS s"
    ).stdout
    assert json.loads(output) == {"s": {"l": [1.5, None], "d": "Infinity"}}


def test_a_piped_table_is_whole_lines_up_and_has_no_control_characters():
    sql = "SELECT '名前👩\u200d🔬' AS a, chr(27) || repeat('x', 200) AS b FROM range(100)"
    lines = shell("-c", sql).stdout.decode().splitlines()
    assert lines[4:-2] == ["│ 名前👩\u200d🔬  │ \\x1B" + "x" * 200 + " │"] * 100
    assert (lines[2][:11], lines[-1]) == ("│ VARCHAR │", "100 rows")


@pytest.mark.parametrize("format", ["csv", "jsonl", "json", "arrow"])
def test_standard_input_is_a_table_that_can_be_read_twice(format):
    data = shell("--format", format, "-c", "SELECT i FROM range(300000) t(i)").stdout
    sql = "SELECT count(*) AS n FROM t JOIN '/dev/stdin' USING (i)"
    assert shell("--table=t=-", "--format=csv", "-c", sql, input=data).stdout == b"n\n300000\n"


def test_endless_input_and_a_reader_that_leaves():
    pipeline = f"""yes 1,2 | {os.environ["BOWSTRING_SHELL"]} --format csv -c "FROM '-'" | head -2"""
    result = subprocess.run(pipeline, shell=True, capture_output=True, timeout=60)
    assert (result.stdout, result.stderr) == (b"column0,column1\n1,2\n", b"")


def test_a_script_has_commands_and_its_errors_their_lines():
    result = shell(input=b".format csv\nSELECT '\n.quit' AS a;\n.tables\nSELECT x;")
    assert result.stdout == b'a\n"\n.quit"\n'
    assert b"5 | SELECT x" in result.stderr


def test_an_error_as_json():
    error = json.loads(shell("--error-format=json", "-c", "SELECT 1 / 0").stderr)
    assert (error["code"], error["span"]) == ("division_by_zero", {"begin": 7, "end": 12})


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--nope"], 2),
        (["--format=xml"], 2),
        (["--table", "t"], 2),
        (["--threads=x"], 2),
        (["-f", "missing.sql"], 1),
        (["--table", "t=missing.csv"], 1),
        (["--version"], 0),
    ],
)
def test_exit_status(arguments, status):
    assert shell(*arguments).returncode == status
