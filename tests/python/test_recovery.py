"""Checking goes on after a syntax error, and blames nothing else for it."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

import bowstring

TABLES = "CREATE TABLE a (id INT, name VARCHAR); CREATE TABLE b (id INT, total INT)"
TOKEN = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\w+|[-<>=!|:]+|\S""")
INSERTED = [",", ",", "(", ")", "=", "1", "zz", "'s'", "AS", "AND", "WHERE", "BY", "THEN", "\\"]
READING_CLAUSES = {"SELECT", "WHERE", "GROUP", "HAVING", "ORDER", "SET"}
CLAUSES = {*READING_CLAUSES, "FROM", "JOIN", "ON", "USING", "WHEN", "UNION", "RETURNING"}


def findings(sql):
    """Each as its code and the text that it points at, or just that text for a syntax error."""
    text = f"{TABLES};\n{sql}".encode()
    command = [os.environ["BOWSTRING_SHELL"], "--check", "--error-format=json"]
    run = subprocess.run(command, input=text, capture_output=True)
    assert run.returncode == 1
    return [
        f"{each['code']} ".removeprefix("syntax_error ")
        + text[each["span"]["begin"] : each["span"]["end"]].decode()
        for each in map(json.loads, run.stderr.splitlines())
    ]


X, Y = "unknown_column x", "unknown_column y"


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT a.nmae, , FROM a WHERE x > ", ["unknown_column nmae", ",", X, ">"]),
        ("SELECT id 1 2, x FROM a WHERE id > > y", ["1", X, ">", Y]),
        ("SELECT order, x, group FROM a", ["order", X, "group"]),
        ("SELECT upper(x, id FROM a WHERE y", [X, "FROM", Y]),
        ("SELECT coalesce(id 1, x) FROM a", ["1", X]),
        ("SELECT id) FROM a WHERE x", [")", X]),
        ("SELECT CASE WHEN x THEN 1 FROM a WHERE y", [X, "FROM", Y]),
        ("SELECT CAST(x + 1 INT), y FROM a", [X, "INT", Y]),
        ("SELECT x FORM a WHERE y", [X, "a", Y]),
        ("SELEC x FROM a", ["SELEC", X]),
        ("SELECT x FROM FROM a", [X, "FROM"]),
        ("SELECT a. FROM a JOIN b ON a.x", ["JOIN", X]),
        ("SELECT x FROM a JOIN b WHERE y", [X, "WHERE", Y]),
        ("SELECT a.x FROM a JOIN ON true JOIN b ON b.y", [X, "ON", Y]),
        ("FROM a WHERE id 1 AND x GROUP id ORDER BY , y", ["1", X, "GROUP", ",", Y]),
        ("SELECT name, count(*) FROM a WHERE id >", ["ungrouped_column name", ">"]),
        ("SELECT name FROM a, b WHERE a.id >", ["unqualified_column name", ">"]),
        ("SELECT x FROM a WHERE id IN (SELECT y FROM b", [X, Y, "b"]),
        ("WITH c AS (SELECT x, + FROM a) d AS (SELECT y FROM b) FROM c, d", [X, "FROM", "d", Y]),
        ("SELECT x FROM a UNION SELECT , y FROM b", [X, ",", Y]),
        ("SELECT 1x, x, 1 \\ 2 FROM a", ["1x", X, "\\"]),
        ("SELECT sum(*), x FROM a", ["invalid_query sum(*", X]),
        ("CREATE TABLE c (k INT,, v, w nope)", [",", ",", "unknown_type nope"]),
        ("CREATE VIEW v SELECT x FROM a", ["SELECT", X]),
        ("INSERT INTO a (id,, x) VALUES (1,, 2), (y, 3)", [",", X, ",", Y]),
        ("UPDATE a SET x = , name = y WHERE", [X, ",", Y, "WHERE"]),
        ("DELETE a WHERE x", ["a", X]),
        (
            "MERGE INTO a USING b ON a.x = WHEN MATCHED UPDATE SET y = 1",
            [X, "WHEN", "UPDATE", Y],
        ),
        ("CREATE MACRO m(p,, q) AS p + q + x", [",", X]),
        ("PREPARE p AS SELECT x, $1 + FROM a; EXECUTE p(1)", [X, "FROM"]),
    ],
)
def test_a_syntax_error_hides_no_other_finding(sql, expected):
    assert findings(sql) == expected


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id + 1 2 AS k FROM a WHERE k > 0 ORDER BY k",
        "SELECT name, count(*) FROM a GROUP BY 1 + ",
        "SELECT name, count(*) FROM a GRUOP BY name",
        "SELECT substr(name 1) FROM a",
        "SELECT total FROM a t b",
        "SELECT id FROM a JOIN b USING id",
        "SELECT q.k, z FROM (SELECT id k z FROM a) q",
        "SELECT id, FROM a UNION SELECT 1, , 2",
        "SELECT list_transform([1], e -> e + ) FROM a",
        "SELECT name FROM a JOIN b JOIN b c ON a.id = c.id",
        "SELECT (SELECT max(total) FROM b, name FROM a",
        "INSERT INTO a VALUES (1 'x')",
        "CREATE TABLE c (k INT v INT, CHECK (v > 0)); SELECT v, w FROM c",
        "CREAT TABLE c (k INT); FROM c",
        "CREATE VIEW v AS SELECT id 1 FROM a; SELECT w FROM v",
        "CREATE MACRO m(p) AS p +; SELECT m(1, 2)",
        "ALTER TABLE a ADD COLUMN k INT NOT; SELECT k FROM a",
        "ALTER TABLE a RENAME TO c d; FROM c",
        "CREATE SCHEMA s t; CREATE TABLE s.c (k INT)",
        "COPY (SELECT id, 1 2 AS k FROM a) TO 'o.csv'; SELECT k FROM 'o.csv'",
    ],
)
@pytest.mark.usefixtures("here")
def test_nothing_follows_from_it(context, sql):
    context.sql(TABLES)
    assert [each.code for each in context.check(sql)] == ["syntax_error"]
    with pytest.raises(bowstring.Error, match="syntax_error"):
        context.qualify(sql)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT x FROM a\nSELECT y FROM b", [X, "SELECT", Y]),
        ("CREATE TABLE c (k INT)\nINSERT INTO c (x) VALUES (1)", ["INSERT", X]),
        ("SELECT x FROM a\nUPDATE b SET y = 1\nDROP TABLE b", [X, "UPDATE", Y, "DROP"]),
        ("SELECT count(x FROM a;\nSELECT y FROM b", [X, "FROM", Y]),
        ("SELECT x FROM a WHERE name = 'n;\nSELECT y FROM b", [X, "'n", Y]),
        ("SELECT 'n\n, x FROM a;\nSELECT 'n', y FROM b;\nSELECT ';', ''", ["'n", X, Y]),
        ("SELECT 'two\nlines';\nSELECT \"n FROM a;\nSELECT y FROM b", ['"n FROM a', Y]),
        ("SELECT x FROM a WHERE true /* it's;\nSELECT y FROM b", [X, "/* it's", Y]),
        ("SELECT $$n;\nSELECT y FROM b", ["$$n", Y]),
        ("INSERT INTO a\nSELECT id, x FROM b\nUNION ALL\nSELECT 1,, y FROM b", [X, ",", Y]),
    ],
)
def test_a_slip_between_statements_hides_little(sql, expected, line_end):
    assert findings(sql.replace("\n", line_end)) == expected


def test_only_fixes_that_work_are_offered(context):
    context.sql(TABLES)

    def fixes(sql):
        return [each.fixes for each in context.check(sql)]

    assert fixes("SELECT nmae FORM a") == [["SELECT name FORM a"], ["SELECT nmae FROM a"]]
    assert fixes("FROM a WHERE id > ORDER BY name") == [[]]
    assert fixes('SELECT end FROM a t("end")') == [['SELECT "end" FROM a t("end")']]
    # The other side has no such column, so the join would fail.
    assert fixes("FROM a JOIN b USING (nmae) WHERE") == [[], []]


@pytest.mark.parametrize(
    "part", ["(", ")", ", ,", "f(1 ", "/* ;\n", "\\ ", "CASE ", "WHERE ", "SELECT ", "a JOIN "]
)
def test_findings_are_bounded(context, part):
    found = context.check("SELECT " + part * 20_000)
    assert 1 <= len(found) <= 21
    assert {each.code for each in found} <= {"syntax_error", "limit_exceeded"}


def sound_statements():
    """The statements of the name cases, each with a session in which it is about to run."""
    for path in sorted((Path(__file__).parents[1] / "names").glob("*.slt")):
        context = bowstring.SessionContext()
        text = re.sub(r"(?m)^#.*\n", "", path.read_text())
        for command, sql in re.findall(
            r"(?ms)^(statement ok|query)[^\n]*\n(.*?)\n(?:----|\n)", text
        ):
            if "--" not in sql and "/*" not in sql and not errors_of(context, sql):
                yield context, sql
            if command != "query" or not sql.lstrip("( ").upper().startswith(("SELECT", "WITH")):
                context.sql(sql)


def errors_of(context, sql):
    return [each for each in context.check(sql) if not each.is_warning]


def mutated(sql, token, chance):
    start, end = token.span()
    middle = chance.choice(["", f"{token[0]} {token[0]}", f"{chance.choice(INSERTED)} {token[0]}"])
    return f"{sql[:start]} {middle} {sql[end:]}"


def what_and_where(error):
    return [line for line in str(error).splitlines() if not line.lstrip().startswith("hint:")]


def syntax_error_of(context, sql):
    """What running says. The statement after it fails too, so that nothing runs."""
    with pytest.raises(bowstring.Error) as caught:
        context.sql(sql + "\n; BEGIN")
    return caught.value if caught.value.code == "syntax_error" else None


def test_one_wrong_token_gives_only_syntax_errors():
    chance = random.Random(1)
    tried, blamed = 0, []
    for context, sql in sound_statements():
        for token in chance.choices(list(TOKEN.finditer(sql)), k=4):
            broken = mutated(sql, token, chance)
            if (running := syntax_error_of(context, broken)) is None:
                continue
            tried += 1
            found = errors_of(context, broken)
            assert what_and_where(running) in map(what_and_where, found), broken
            blamed += [
                (what_and_where(each)[0], broken) for each in found if each.code != "syntax_error"
            ]
    assert tried > 2000
    # A few slips leave a part that reads well as something else, as `count , (*)` does.
    assert len(blamed) < tried / 100, "\n".join(map(str, [tried, *blamed]))


def tokens_of_other_clauses(sql, place):
    """Of the outermost query's clauses that define no table, without the one that has the place."""
    clauses, depth = [[]], 0
    for token in TOKEN.finditer(sql):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0 and token[0] in CLAUSES:
            clauses.append([])
        clauses[-1].append(token)
    return [
        token
        for own in clauses[1:]
        if own[0][0] in READING_CLAUSES and not own[0].start() <= place < own[-1].end()
        for token in own[1:]
    ]


def test_an_unknown_column_in_another_clause_is_still_reported():
    chance = random.Random(2)
    tried, missed = 0, []
    for context, sql in sound_statements():
        columns = list(re.finditer(r"(?<=\w\.)[a-z]\w*", sql))
        for column in chance.choices(columns, k=6) if columns else []:
            planted = f"{sql[: column.start()]}planted{sql[column.end() :]}"
            tokens = tokens_of_other_clauses(planted, column.start())
            if not tokens or [e.code for e in errors_of(context, planted)] != ["unknown_column"]:
                continue
            broken = mutated(planted, chance.choice(tokens), chance)
            if syntax_error_of(context, broken) is not None:
                tried += 1
                if not any("planted" in what_and_where(e)[0] for e in errors_of(context, broken)):
                    missed.append(broken)
    assert tried > 300
    # A few slips take the next clause with them, as in `SELECT * EXCEPT k) FROM t`.
    assert len(missed) < tried / 40, "\n".join(map(repr, [tried, *missed]))


def test_every_prefix_can_be_checked():
    chance = random.Random(3)
    for context, sql in sound_statements():
        for size in range(len(sql)) if chance.random() < 0.1 else []:
            assert "internal" not in [each.code for each in context.check(sql[:size])], sql[:size]
