"""Findings for GitHub Actions, and as SARIF."""

import json

import pytest
from project_files import project, shell

pytestmark = pytest.mark.usefixtures("here")


def sarif(*arguments):
    log = json.loads(shell("--error-format=sarif", *arguments).stderr)
    (run,) = log["runs"]
    assert (log["version"], run["columnKind"]) == ("2.1.0", "unicodeCodePoints")
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {
        result["ruleId"] for result in run["results"]
    }
    return run["results"]


def test_a_workflow_command_is_one_line_whatever_the_names(here):
    project(**{"a,b:%": "SELECT 'é', \"5%\r\n::stop\";\nSELECT uper('é')"})
    lines = shell("--check", "--error-format=github", "-f", here / "p").stderr.decode().split("\n")
    assert lines[0].startswith(
        "::error file=p/a%2Cb%3A%25.sql,line=1,endLine=2,title=unknown_column::"
        'no column is named "5%25%0D%0A::stop"'
    )
    assert lines[1:] == [
        "::error file=p/a%2Cb%3A%25.sql,line=3,endLine=3,col=8,endColumn=12,"
        'title=unknown_function::no function is named "uper"%0Ahint: did you mean upper?',
        "",
    ]


def test_an_error_of_a_run_has_the_formats_too():
    run = shell("--error-format=github", "-c", "SELECT 1 / 0")
    assert run.stderr.startswith(b"::error title=division_by_zero::")
    project(a="SELECT 1 / 0")
    assert [result["ruleId"] for result in sarif("-f", "p")] == ["division_by_zero"]
    assert [result["ruleId"] for result in sarif("--check", "-f", "none")] == ["file_not_found"]
    assert sarif("--check", "-c", "SELECT 1") == sarif("-c", "SELECT 1") == []


def test_sarif_has_places_and_fixes():
    line = "SELECT '😀é', range FROM range(1) a(range), range(1) b(range)"
    project(**{"a b#é": f"\ufeff{line}"})
    (result,) = sarif("--check", "-f", "./p")
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"] == {"uri": "p/a%20b%23%C3%A9.sql"}
    assert line[place["region"]["startColumn"] - 1 : place["region"]["endColumn"] - 1] == "range"
    assert len(result["relatedLocations"]) == 2
    edits = [fix["artifactChanges"][0]["replacements"][0] for fix in result["fixes"]]
    assert edits == [
        {"deletedRegion": place["region"], "insertedContent": {"text": text}}
        for text in ("a.range", "b.range")
    ]


def test_a_name_in_sarif_is_no_link_or_placeholder():
    (result,) = sarif("--check", "-c", 'FROM "{0}[a](1)"')
    assert r'"{{0}}[a\](1)"' in result["message"]["text"]
