"""The language server's protocol and workspace, through a small client."""

import json
import os
import random
import subprocess
from contextlib import ExitStack

import pytest
from faulty_server import FaultyServer

from benchmarks.lsp_client import Client

SHELL = os.environ["BOWSTRING_SHELL"]
IN_NO_FILE = "\nthis is in SQL that the statement runs"
NEW = "untitled:Untitled-1"


@pytest.fixture
def serve(here):
    """Writes the files, and starts a server on their folder."""
    with ExitStack() as stack:

        def start(files=(), *arguments, root=here, **capabilities):
            for name, text in dict(files).items():
                (here / name).parent.mkdir(parents=True, exist_ok=True)
                (here / name).write_bytes(text if isinstance(text, bytes) else text.encode())
            client = stack.enter_context(Client(*arguments))
            client.start(root, **capabilities)
            return client

        yield start


def corners(range_):
    return tuple(range_[end][part] for end in ("start", "end") for part in ("line", "character"))


def codes(client):
    return {
        uri.rsplit("/", 1)[-1]: [each["code"] for each in found]
        for uri, found in client.settle().items()
    }


def places(response):
    return [
        (each["uri"].rsplit("/", 1)[-1], *corners(each["range"])) for each in response["result"]
    ]


def renamed(client, path, line, character, name):
    """The files that a rename would change, with their new texts. They are ASCII."""
    response = client.ask("rename", path.as_uri(), line, character, newName=name)
    texts = {}
    for uri, edits in response["result"]["changes"].items():
        file = next(own for own in path.parent.rglob("*.sql") if own.as_uri() == uri)
        lines = file.read_text().split("\n")
        for edit in reversed(edits):
            row, begin, _, end = corners(edit["range"])
            lines[row] = lines[row][:begin] + edit["newText"] + lines[row][end:]
        texts[file.name] = "\n".join(lines)
    return texts


def test_the_life_of_a_server():
    with Client() as client:
        client.edit(NEW, "SELECT nope")
        assert client.request("textDocument/hover")["error"]["code"] == -32002
        assert client.start()["capabilities"]["renameProvider"] is True
        assert client.settle() == {}
        assert client.request("initialize", {})["error"]["code"] == -32600
        assert client.request("$/unheard")["error"]["code"] == -32601
        client.notify("unheard")
        assert client.request("shutdown")["result"] is None
        assert client.request("textDocument/hover")["error"]["code"] == -32600
        client.notify("exit")
        assert client.process.wait() == 0


@pytest.mark.parametrize(
    "last",
    [b"", b'Content-Length: 17\r\n\r\n{"method":"exit"}', b"Content-Length: 4000000000\r\n\r\n{"],
)
def test_leaving_without_a_shutdown(last):
    assert subprocess.run([SHELL, "--lsp"], input=last, capture_output=True).returncode == 1


@pytest.mark.parametrize("arguments", [["-c", "SELECT 1"], ["--table", "t=-"], ["--check"]])
def test_wrong_usage(arguments):
    assert (
        subprocess.run([SHELL, "--lsp", *arguments], input=b"", capture_output=True).returncode == 2
    )


def test_malformed_messages(serve):
    client = serve()
    client.edit(NEW, "SELECT nope")
    for header in (b"Content-Length: x", b"Content-Length: -1", b"Other: 2", b"x" * 100_000):
        client.write(header + b"\r\n\r\n{}")
        assert client.response()["error"]["code"] == -32700
        assert client.settle()
    deep = b"[" * 100_000 + b"]" * 100_000
    for content, code in {
        b"{": -32700,
        b"": -32700,
        b"\xff\xfe": -32700,
        b"7": -32600,
        deep: -32600,
        b'{"id":%s,"method":"shutdown"}' % deep: -32600,
        b'{"id":1,"method":7}': -32600,
        b'{"id":1,"method":"textDocument/hover","params":%s}' % deep: -32602,
    }.items():
        client.write_frame(content)
        assert client.response()["error"]["code"] == code, content[:40]
    assert client.ask("hover", NEW, "one", None)["error"]["code"] == -32602
    assert client.ask("rename", NEW, 0, 0, newName="x")["error"]["code"] == -32803
    client.change(NEW, {"range": 3})
    client.notify("textDocument/didOpen", [])
    client.write(b"content-length:21\nContent-Type: application/vscode-jsonrpc\n\n")
    client.write(b'{"id":"a","method":""}'.replace(b'"a"', b"42"))
    assert client.response()["id"] == 42
    assert codes(client) == {NEW: ["unknown_column"]}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_positions(serve, here, encoding, newline, mark):
    def units(text):
        return len(text.encode()) if encoding == "utf-8" else len(text.encode("utf-16-le")) // 2

    first, second = 'CREATE TABLE "😀" (größe INT, ', "SELECT '😀é中', "
    text = f'{mark}{first}b INT);{newline}{second}nope FROM "😀"'
    client = serve({"a b#%é.SQL": text}, general={"positionEncodings": [encoding]})
    uri, at = (here / "a b#%é.SQL").as_uri(), units(second)
    assert corners(client.settle()[uri][0]["range"]) == (1, at, 1, at + 4)
    # A client may spell the URI in another way.
    spelled = uri.replace("%C3%A9", "%c3%a9")
    client.edit(spelled, text)
    assert list(client.settle()) == [spelled]
    word = {"start": {"line": 1, "character": at}, "end": {"line": 1, "character": at + 4}}
    end = {"line": 99, "character": 99}
    client.change(
        spelled, {"range": word, "text": "b"}, {"range": {"start": end, "end": end}, "text": ";"}
    )
    assert client.settle() == {}
    declared = units(mark + first)
    assert places(client.ask("definition", spelled, 1, at))[0][1:] == (0, declared, 0, declared + 1)
    for line, character in [(1, 9), (1, 10**12), (10**12, 0), (-1, -1)]:
        assert "result" in client.ask("completion", spelled, line, character)


def test_text_that_is_not_unicode(serve):
    client = serve({"latin.sql": b"SELECT /* \xe9 */ nope"})
    client.edit(NEW, "SELECT /* \ud800 \\ud800 😀 */ nope")
    found = [corners(each[0]["range"]) for each in client.settle().values()]
    assert found == [(0, 15, 0, 19), (0, 25, 0, 29)]


def test_changes_on_the_disk(serve, here):
    watching = {"didChangeWatchedFiles": {"dynamicRegistration": True}}
    client = serve(
        {"q.sql": "SELECT t.a, d.x FROM t, 'd.csv' d", "d.csv": "x\n1\n"}, workspace=watching
    )

    def after_change():
        client.notify("workspace/didChangeWatchedFiles", {"changes": []})
        return codes(client)

    assert codes(client) == {"q.sql": ["unknown_table"]}
    assert client.notices[0]["method"] == "client/registerCapability"
    (here / "t.sql").write_text("CREATE TABLE t (a INT)")
    assert after_change() == {}
    (here / "d.csv").write_text("other\n1\n")
    assert after_change() == {"q.sql": ["unknown_column"]}
    client.edit((here / "q.sql").as_uri(), "SELECT a FROM t")
    assert codes(client) == {}
    client.close((here / "q.sql").as_uri())
    assert codes(client) == {"q.sql": ["unknown_column"]}
    (here / "q.sql").unlink()
    assert after_change() == {}


def test_folders_and_files_that_cannot_be_read(serve, here):
    (here / "gone.sql").symlink_to("nowhere")
    client = serve({"t.sql": "CREATE TABLE t (a INT)"}, root=None)
    client.edit(NEW, "SELECT a FROM t")
    assert codes(client) == {NEW: ["unknown_table"]}
    event = {"added": [{"uri": here.as_uri(), "name": ""}], "removed": []}
    client.notify("workspace/didChangeWorkspaceFolders", {"event": event})
    assert codes(client) == {}
    assert ["gone.sql" in notice["params"]["message"] for notice in client.notices] == [True]


def test_options(serve, here):
    files = {
        "main.sql": "CREATE TABLE t (a INT);\n.read more.sql\nSELECT b / 2 FROM v, staff, kept;",
        "more.sql": "CREATE TEMP VIEW v AS SELECT a AS b FROM t",
        "ignored.sql": "SELECT nope",
        "staff.csv": "name\nAda\n",
    }
    subprocess.run([SHELL, "--database", "db", "-c", "CREATE TABLE kept (k INT)"], check=True)
    options = ["--table", "staff=staff.csv", "--database", "db", "--set", "integer_division=false"]
    client = serve(files, "-f", "main.sql", *options)
    assert codes(client) == {"main.sql": ["unqualified_column"]}
    main = (here / "main.sql").as_uri()
    assert places(client.ask("definition", main, 2, 7)) == [("more.sql", 0, 34, 0, 35)]
    assert "not declared" in client.ask("prepareRename", main, 2, 22)["error"]["message"]
    client.edit((here / "more.sql").as_uri(), "CREATE TEMP VIEW v AS SELECT a FROM t")
    assert codes(client) == {"main.sql": ["unknown_column"]}
    assert os.listdir("db") == ["kept"]


def test_it_reaches_no_server_and_writes_nothing(serve, here):
    with FaultyServer() as server:
        script = f"""SELECT x FROM '{server.url}/a.csv';
            SET allowed_directories = '{server.url}';
            FROM read_csv('/dev/stdin');
            COPY (SELECT 1 AS a) TO 'out.csv'; ATTACH 'db'; CREATE TABLE db.t (a INT);"""
        found = serve({"a.sql": script}).settle()[(here / "a.sql").as_uri()]
        assert [(each["code"], each["severity"]) for each in found] == [
            ("access_denied", 3)
        ] * 2 + [("file_not_found", 1)]
        assert not server.requests
        assert os.listdir() == ["a.sql"]
        serve({}, "--set", f"allowed_directories=/,{server.url}").settle()
        assert server.requests
    assert codes(serve({"a.sql": ".read /dev/stdin\n"})) == {}


def test_unrelated_scripts(serve, here):
    files = {
        "a/query.sql": "SELECT twice(x) FROM v",
        "a/schema.sql": "CREATE SCHEMA s; CREATE TABLE t (x INT); CREATE VIEW v AS FROM t",
        "b/query.sql": "SELECT y FROM t",
        "b/schema.sql": "CREATE SCHEMA s; CREATE TABLE t (y INT)",
        "c.sql": "CREATE TABLE t (x INT); CREATE VIEW tmp AS SELECT id FROM shared; "
        "SELECT x FROM t",
        "d.sql": "CREATE TABLE t (x INT); CREATE TABLE tmp AS SELECT id FROM shared; SELECT nope",
        "z.sql": "CREATE MACRO twice(n) AS 2 * n; CREATE TABLE shared (id INT)",
    }
    client = serve(files)
    assert codes(client) == {"d.sql": ["unknown_column"]}
    uses = client.ask(
        "references", (here / "c.sql").as_uri(), 0, 16, context={"includeDeclaration": True}
    )
    assert places(uses) == [("c.sql", 0, 16, 0, 17), ("c.sql", 0, 73, 0, 74)]
    assert renamed(client, here / "c.sql", 0, 16, "w") == {
        "c.sql": files["c.sql"].replace("(x", "(w").replace("SELECT x", "SELECT w AS x")
    }
    assert renamed(client, here / "z.sql", 0, 53, "no") == {
        "c.sql": files["c.sql"].replace("id", "no AS id"),
        "d.sql": files["d.sql"].replace("id", "no AS id"),
        "z.sql": files["z.sql"].replace("id", "no"),
    }
    assert "error" in client.ask("rename", (here / "z.sql").as_uri(), 0, 46, newName="v")
    assert "already_exists" in codes(serve({}, "-f", "."))["d.sql"]


def test_a_rename_is_for_the_files_as_they_are_now(serve, here):
    client = serve({"t.sql": "CREATE TABLE t (a INT)", "q.sql": "SELECT a FROM t"})
    client.settle()
    (here / "q.sql").write_text("SELECT 1, a FROM t")
    assert renamed(client, here / "t.sql", 0, 16, "b")["q.sql"] == "SELECT 1, b AS a FROM t"
    client.edit((here / "q.sql").as_uri(), "SELECT a, FROM t WHERE")
    refusal = client.ask("rename", (here / "t.sql").as_uri(), 0, 16, newName="b")["error"]
    assert "q.sql:1: " in refusal["message"]


CAPTURE = "SELECT 1 FROM t ^x WHERE EXISTS (FROM t y WHERE y.a = x.a)"


# The cursor is at ^, and the new name is y.
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("WITH ^x AS (FROM t) SELECT x.a FROM x", "WITH y AS (FROM t) SELECT y.a FROM y"),
        ("WITH ^x AS (FROM t) FROM (WITH y AS (SELECT 1 a) FROM x)", None),
        ("SELECT sum(^x.a) FROM t x", 'SELECT sum(y.a) AS "sum(x.a)" FROM t y'),
        ("UPDATE t ^x SET a = x.y", "UPDATE t y SET a = y.y"),
        ("SELECT a AS ^x FROM t ORDER BY x, y", "SELECT a AS y FROM t ORDER BY y, t.y"),
        ("SELECT x FROM (SELECT a AS ^x FROM t)", "SELECT y AS x FROM (SELECT a AS y FROM t)"),
        ("SELECT x.a, x.* FROM read_csv($1) ^x", "SELECT y.a, y.* FROM read_csv($1) y"),
        (CAPTURE, None),
        (f"DESCRIBE {CAPTURE}", None),
        (f"WITH unused AS ({CAPTURE}) SELECT 1", None),
        (CAPTURE.replace("FROM t", "FROM read_csv($1)"), None),
    ],
)
def test_renaming_within_a_statement(serve, here, before, after):
    client = serve({"t.sql": "CREATE TABLE t (a INT, y INT)", "q.sql": before.replace("^", "")})
    path, at = here / "q.sql", before.index("^")
    if after is None:
        refusal = client.ask("rename", path.as_uri(), 0, at, newName="y")["error"]
        assert "keeps its meaning" in refusal["message"]
    else:
        assert renamed(client, path, 0, at, "y") == {"q.sql": after}


def test_an_error_in_a_view_points_to_it(serve, here):
    files = {
        "1.sql": "CREATE TABLE t (a INT); CREATE VIEW v AS SELECT a FROM t",
        "2.sql": "ALTER TABLE t RENAME a TO b; FROM v",
    }
    [found] = serve(files).settle()[(here / "2.sql").as_uri()]
    assert places({"result": [found["relatedInformation"][0]["location"]]}) == [
        ("1.sql", 0, 48, 0, 49)
    ]


def test_names_in_a_hover_stay_text(serve):
    client = serve(textDocument={"hover": {"contentFormat": ["markdown"]}})
    client.edit(NEW, 'CREATE TABLE t ("\n```\n<b>" INT)')
    assert client.ask("hover", NEW, 0, 13)["result"]["contents"]["value"].startswith("````sql\n")


def random_statement(rng):
    t, u, v = (rng.choice(["tab1", "tab2", "tab3", "view1", "view2", "view3"]) for _ in range(3))
    a, b = rng.sample("abc", 2)
    m, n = rng.sample(["mac1", "mac2"], 2)
    kind = rng.choice(["INT", "INT", "VARCHAR", "mood"])
    table, view, replace = (
        f"tab{rng.randint(1, 3)}",
        f"view{rng.randint(1, 3)}",
        rng.choice(["", "OR REPLACE"]),
    )
    query = rng.choice(
        [f"FROM {t}"] * 3
        + [
            f"SELECT {a}, {b} FROM {t}",
            f"SELECT {a} / 2 AS {b} FROM {t}",
            f"SELECT {m}({a}) AS {a} FROM {t}",
            f"SELECT {a} FROM {t} x, {u} y",
            f"FROM query('SELECT {m}({a}) AS a FROM {t}')",
            f"SELECT {a} FROM 'out.csv'",
            f"SELECT {a}, FROM {t} WHERE",
            "SELECT getvariable('x') + 1 AS a",
        ]
    )
    return rng.choice(
        [f"CREATE {replace} TABLE {table} (a INT, {b}{'' if b != 'a' else 'x'} {kind})"] * 4
        + [f"CREATE {replace} VIEW {view} AS {query}"] * 5
        + [query, f"SELECT {a} + 1 FROM {view}"] * 2
        + [
            f"CREATE {replace} TABLE {table} AS {query}",
            f"CREATE {replace} MACRO {m}(x) AS {rng.choice(['x + 1', 'upper(x)', f'{n}(x)'])}",
            f"CREATE {replace} MACRO {m}(x) AS (SELECT max({a}) FROM {t})",
            "CREATE TYPE mood AS " + rng.choice(["INT", "ENUM ('a')"]),
            f"ALTER TABLE {table} {rng.choice([f'ADD {a} INT', f'DROP {a}', f'RENAME TO {v}'])}",
            f"ALTER VIEW {view} RENAME TO {v}",
            f"DROP {rng.choice([f'TABLE {table}', f'VIEW {view}', f'MACRO {m}'])}",
            f"INSERT INTO {table} {query}",
            f"COPY ({query}) TO 'out.csv'",
            f"SET integer_division = {rng.choice(['true', 'false'])}",
            f"SET VARIABLE x = {rng.choice(['1', 'true'])}",
            rng.choice([f"PREPARE p AS {query}", "EXECUTE p"]),
        ]
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("LSP_SEEDS", "4"))))
def test_random_edits_give_what_a_full_check_gives(serve, here, seed):
    rng = random.Random(seed)
    start = [f"CREATE TABLE tab{i} (a INT, b INT, c INT)" for i in (1, 2, 3)]
    start += [f"CREATE VIEW view{i} AS FROM tab{i}" for i in (1, 2, 3)]
    # Numbered files keep their order.
    files = {f"{'' if seed % 2 else 'f'}{i}.sql": [first] for i, first in enumerate(start)}
    client = serve({name: lines[0] for name, lines in files.items()}, "-f", here)
    for _ in range(25):
        for _ in range(rng.randint(1, 3)):
            name, lines = rng.choice(list(files.items()))
            at = rng.randint(rng.random() < 0.9, max(len(lines), 1))
            lines[at : at + rng.randint(0, 1)] = [random_statement(rng)] * (rng.random() < 0.9)
            (here / name).write_text(";\n".join(lines))
            client.edit((here / name).as_uri(), ";\n".join(lines))
            client.settle()
        command = [SHELL, "--check", "--error-format", "json", "-f", here]
        full = map(json.loads, subprocess.run(command, capture_output=True).stderr.splitlines())
        wanted = [
            (os.path.basename(each["file"]), each["line"] - 1, each["column"] - 1, text_of(each))
            if each["file"]
            else ("", 0, 0, text_of(each))
            for each in full
        ]
        shown = [each | {"uri": uri} for uri, found in client.diagnostics.items() for each in found]
        assert sorted(map(where_it_points, shown)) == sorted(wanted), files


def text_of(finding):
    hint = finding.get("hint")
    return "\n".join(
        filter(None, [finding["message"], finding.get("detail"), hint and f"hint: {hint}"])
    )


def where_it_points(diagnostic):
    related = diagnostic.get("relatedInformation", [])
    if diagnostic["message"].endswith(IN_NO_FILE):
        return ("", 0, 0, diagnostic["message"].removesuffix(IN_NO_FILE))
    in_view = related and related[0]["message"].startswith("in this view")
    place = related[0]["location"] if in_view else diagnostic
    return (*places({"result": [place]})[0][:3], diagnostic["message"])
