"""What someone at a prompt or in a notebook meets first."""

import datetime as dt
import os
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import nbformat
import numpy as np
import pexpect
import pytest
from nbclient import NotebookClient

import bowstring
from bowstring._spellings import _SPELLINGS

ROOT = Path(__file__).parents[2]
TUTORIAL = ROOT / "examples/tutorial/tutorial.ipynb"
# The function waits until the bar has been drawn, so no test depends on a speed.
SLOW_QUERY = """
import time, bowstring
from bowstring._progress import Progress

def wait(x):
    deadline = time.monotonic() + 30
    while Progress.current._line is None and time.monotonic() < deadline:
        time.sleep(0.01)
    return x

bowstring.default_session.register_function("wait", wait, ["BIGINT"], "BIGINT", volatile=True)
print(bowstring.sql("SELECT sum(wait(n)) AS s FROM range(4) t(n)").to_arrow().to_pylist())
"""


def test_the_default_session_reads_files_and_keeps_tables():
    bowstring.read_csv(ROOT / "examples/data/teams.csv").create_table("default_teams")
    assert bowstring.sql("FROM default_teams").head(2).count() == 2
    bowstring.default_session.deregister("default_teams")


@pytest.mark.parametrize(
    ("name", "ours"),
    [
        ("groupBy", "group_by"),
        ("withColumn", "with_column"),
        ("fetchdf", "to_pandas"),
        ("toPandas", "to_pandas"),
        ("dropDuplicates", "distinct"),
    ],
)
def test_another_spelling_names_ours(context, name, ours):
    with pytest.raises(AttributeError, match=f"write {ours}"):
        getattr(context.sql("SELECT 1"), name)


def test_a_column_is_no_attribute(context):
    with pytest.raises(AttributeError, match=re.escape("write frame['total']")):
        _ = context.sql("SELECT 1 AS total").total
    with pytest.raises(AttributeError, match="write sql"):
        _ = bowstring.query


@pytest.mark.parametrize("owner", ["DataFrame", "SessionContext"])
def test_the_spellings_are_true(owner):
    own = dir(getattr(bowstring, owner))
    for ours, others in _SPELLINGS[owner].items():
        assert re.match(r"\w+", ours)[0] in own
        assert set(others.split()).isdisjoint(own)


@pytest.mark.parametrize(
    ("select", "dtype", "expected"),
    [
        ("1::TINYINT, 2::TINYINT AS b", "int8", [1, 2]),
        ("1, 9007199254740993", "int64", [1, 2**53 + 1]),
        ("1, 0.5::DOUBLE, NULL::INT", "float64", [1, 0.5, np.nan]),
        ("9007199254740993, 0.5::DOUBLE", "object", [2**53 + 1, 0.5]),
        ("18446744073709551615::UBIGINT, -1", "object", [2**64 - 1, -1]),
        ("[1, 2], 1.10, NULL::BOOLEAN", "object", [[1, 2], Decimal("1.10"), None]),
        ("DATE '2024-02-29'", "datetime64[D]", [dt.date(2024, 2, 29)]),
    ],
)
def test_to_numpy_changes_no_value(context, select, dtype, expected):
    frame = context.sql(f"SELECT {select}")
    array = frame.to_numpy()
    assert (array.dtype, array.shape) == (dtype, (1, len(expected)))
    np.testing.assert_equal(array.tolist(), [expected])
    assert frame.limit(0).to_numpy().shape == (0, len(expected))


def test_printing_shows_rows_but_uses_no_stream_up(context):
    frame = context.sql("SELECT 42 AS answer")
    assert "42" in str(frame)
    stream = context.from_arrow(frame.to_reader())
    assert "42" not in str(stream)
    assert stream.count() == 1


def test_a_terminal_shows_progress_and_clears_it():
    printed = pexpect.run(
        "python -c 'import os; exec(os.environ[\"CODE\"])'",
        env={**os.environ, "TERM": "xterm", "CODE": SLOW_QUERY},
        timeout=60,
    ).decode()
    assert re.fullmatch(r"(\r\x1b\[K *\d+% [█░]+ [\d.]+ s)+\r\x1b\[K\[\{'s': 6\}\]\r\n", printed)


def test_a_pipe_gets_no_progress():
    code = SLOW_QUERY.replace("+ 30", "+ 1.5")
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (run.stdout, run.stderr) == ("[{'s': 6}]\n", "")


def run_notebook(notebook, folder):
    NotebookClient(
        notebook, resources={"metadata": {"path": folder}}, record_timing=False
    ).execute()
    return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]


def test_a_notebook_shows_progress_and_completes_columns(tmp_path):
    complete = """
from IPython.core.completer import provisionalcompleter
frame = bowstring.sql('SELECT 1 AS "unit price", 2 AS units, 3 AS x')
with provisionalcompleter():
    found = get_ipython().Completer.completions('frame["un', 9)
    print(sorted(each.text for each in found if each.type == "dict key"))
"""
    cells = [nbformat.v4.new_code_cell(code) for code in (SLOW_QUERY, complete)]
    slow, completed = run_notebook(nbformat.v4.new_notebook(cells=cells), tmp_path)
    assert [output.get("text") or output.data["text/plain"] for output in slow] == [
        "",
        "[{'s': 6}]\n",
    ]
    assert completed[0].text == "['unit price', 'units']\n"


def test_the_tutorial_gives_the_outputs_that_it_shows(tmp_path):
    def texts(outputs):
        return [
            o.get("text") or o.data.get("text/html") or sorted(o.data)
            for each in outputs
            for o in each
        ]

    for data in TUTORIAL.parent.glob("*.csv"):
        (tmp_path / data.name).write_bytes(data.read_bytes())
    notebook = nbformat.read(TUTORIAL, 4)
    shown = texts(cell.outputs for cell in notebook.cells if cell.cell_type == "code")
    given = texts(run_notebook(notebook, tmp_path))
    if os.environ.get("BOWSTRING_UPDATE_DOCS"):
        nbformat.write(notebook, TUTORIAL)
    else:
        assert given == shown
    assert any("image/png" in output for output in given)
    assert (tmp_path / "warehouse/daily/_delta_log").is_dir()
