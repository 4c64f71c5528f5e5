"""file_access, allowed_directories and lock_settings."""

import os
import subprocess
import threading

import pytest

import bowstring


@pytest.fixture
def tree(here):
    """`in` is allowed. `out` and `in2`, whose name starts alike, are not."""
    for folder in ("in/sub", "in/links", "in2", "out"):
        (here / folder).mkdir(parents=True)
    (here / "in/a.csv").write_text("n\n1\n")
    (here / "in/sub/b.csv").write_text("n\n2\n")
    (here / "in2/secret.csv").write_text("n\n666\n")
    (here / "out/secret.csv").write_text("n\n666\n")
    (here / "in/links/near.csv").symlink_to("../a.csv")
    (here / "in/links/whole.csv").symlink_to(here / "in/sub/b.csv")
    (here / "in/leak.csv").symlink_to("../out/secret.csv")
    (here / "in/dangling.csv").symlink_to("../out/new.csv")
    (here / "in/door").symlink_to(here / "out")
    (here / "out/back").symlink_to(here / "in")
    return here


@pytest.fixture
def context(tree):
    return bowstring.SessionContext(allowed_directories=tree / "in")


def everything(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


OUTSIDE = [
    "out/secret.csv",
    "in2/secret.csv",
    "in/../out/secret.csv",
    "in/nothing/../../out/secret.csv",
    "in/leak.csv",
    "in/dangling.csv",
    "in/door/secret.csv",
    "in/door/../in2/secret.csv",
    "out/../in/a.csv",
    "out/back/a.csv",
    "out",
    ".",
    "/",
    "-",
    "/dev/stdin",
    "/dev/stdout",
    "~/a.csv",
]
PATTERNS = ["*/a.csv", "out/*.csv", "in/*.csv", "in/*/secret.csv", "in/s*/../../*/*.csv", "in"]


@pytest.mark.parametrize("path", OUTSIDE + PATTERNS)
def test_nothing_outside_is_read(context, failure, refused, path):
    context.sql("CREATE TABLE t (n INT)")
    for sql in (
        f"FROM '{path}'",
        f"DESCRIBE FROM read_csv(['in/a.csv', '{path}'])",
        f"FROM read_parquet('{path}')",
        f"COPY t FROM '{path}'",
        f"CREATE EXTERNAL TABLE e STORED AS CSV LOCATION '{path}'",
        f"CREATE VIEW v AS FROM read_json('{path}')",
    ):
        assert failure(sql)[0] == "access_denied", sql
        assert [error.code for error in context.check(sql)] == ["access_denied"], sql
    with refused("access_denied"):
        context.read_file(path).to_arrow()
    with refused("access_denied"):
        context.register("r", path)


@pytest.mark.parametrize("path", [*OUTSIDE, "in", "out/new/deep", "in/door/new"])
@pytest.mark.parametrize("options", ["FORMAT csv", "PARTITION_BY (k), OVERWRITE"])
def test_nothing_outside_is_written(tree, context, failure, refused, path, options):
    before = everything(tree)
    sql = f"COPY (SELECT 1 AS k, 2 AS v) TO '{path}' ({options})"
    assert failure(sql)[0] == "access_denied"
    assert [error.code for error in context.check(sql)] == ["access_denied"]
    with refused("access_denied"):
        context.sql("SELECT 1 AS k").write_parquet(path)
    assert everything(tree) == before


@pytest.mark.parametrize(
    ("path", "values"),
    [
        ("in/a.csv", [1]),
        ("./in/sub/../a.csv", [1]),
        ("in/../in/a.csv", [1]),
        ("in/sub", [2]),
        ("in/links/*.csv", [1, 2]),
        ("in/a*.csv", [1]),
        ("in/s*/**/*.csv", [2]),
    ],
)
def test_what_is_inside_is_read(rows, path, values):
    assert rows(f"FROM '{path}'") == [(value,) for value in values]


def test_what_is_inside_is_written(tree, rows, failure):
    rows("COPY (SELECT 5 AS n) TO 'in/links/near.csv'")
    assert (tree / "in/a.csv").read_text() == "n\n5\n"
    before = everything(tree / "out")
    keys = ["..", "../../../out", "/", "."]
    values = ", ".join(f"('{key}', 1)" for key in keys)
    for _ in range(2):
        source = f"""FROM (VALUES {values}) t("..", v)"""
        rows(f"""COPY ({source}) TO 'in/x/y' (PARTITION_BY (".."), OVERWRITE)""")
    assert sorted(rows("""SELECT ".." FROM 'in/x/y'""")) == sorted((key,) for key in keys)
    assert everything(tree / "out") == before
    assert failure("FROM 'in/nothing.csv'")[0] == "file_not_found"


@pytest.mark.parametrize(
    "sql",
    [
        "FROM 'probe'",
        "FROM 'probe/*'",
        "FROM 'probe/../in/a.csv'",
        "FROM 'probe/in/a.csv'",
        "FROM 'in/to_probe'",
        "FROM 'in/to_*'",
        "COPY (SELECT 1) TO 'probe/a.csv'",
        "SET allowed_directories = 'probe'",
    ],
)
def test_a_refusal_tells_nothing_of_what_is_outside(tree, failure, sql):
    probe = tree / "probe"
    (tree / "in/to_probe").symlink_to(probe)
    refusal = failure(sql)
    assert refusal[0] == "access_denied"
    for make, remove in (
        (probe.touch, probe.unlink),
        (probe.mkdir, probe.rmdir),
        (lambda: probe.symlink_to(tree), probe.unlink),
        (lambda: probe.symlink_to(probe), probe.unlink),
    ):
        make()
        assert failure(sql) == refusal
        remove()


def test_a_pipe_inside_is_not_opened(tree, failure):
    os.mkfifo(tree / "in/pipe.csv")
    assert failure("FROM 'in/pipe.csv'")[0] == "file_not_found"
    assert failure("COPY (SELECT 1) TO 'in/pipe.csv'")[0] == "access_denied"


def test_a_link_that_appears_after_planning_is_not_followed(tree, context, refused):
    (tree / "in/sub/secret.csv").write_text("n\n3\n")
    frame = context.sql("FROM 'in/sub'")
    context.register("t", "in/sub")
    (tree / "in/sub/secret.csv").unlink()
    (tree / "in/sub/secret.csv").symlink_to(tree / "out/secret.csv")
    with refused("access_denied"):
        frame.to_arrow()
    with refused("access_denied"):
        context.sql("FROM t").to_arrow()


def test_a_folder_that_keeps_turning_into_a_link_never_leads_out(tree, rows):
    (tree / "in/sub/secret.csv").write_text("n\n3\n")
    before, done = everything(tree / "out"), threading.Event()

    def swap():
        while not done.is_set():
            for name in ("in/sub", "in/door"):
                os.rename(name, "in/turns")
                os.rename("in/turns", name)

    swapper = threading.Thread(target=swap)
    swapper.start()
    outcomes = set()
    for sql in ("FROM 'in/turns/secret.csv'", "COPY (SELECT 1) TO 'in/turns/new.csv'") * 300:
        try:
            outcomes.update(rows(sql))
        except bowstring.Error as error:
            outcomes.add(error.code)
    done.set()
    swapper.join()
    assert outcomes <= {(3,), "access_denied", "file_not_found", "io_error"}
    assert everything(tree / "out") == before


def test_the_host_may_name_folders_through_links_and_with_commas(tree, tuples, monkeypatch):
    (tree / "x,out").mkdir()
    (tree / "x,out/c.csv").write_text("n\n3\n")
    context = bowstring.SessionContext(allowed_directories=["out/back/", "x,out"])
    monkeypatch.chdir(tree / "in2")
    for path in ("out/back/a.csv", "in/a*.csv", "x,out"):
        assert len(tuples(context.sql(f"FROM '../{path}'"))) == 1
    for path in ("secret.csv", "../out/secret.csv", "../out/*/a.csv"):
        assert context.check(f"FROM '{path}'")[0].code == "access_denied"
    with pytest.raises(bowstring.Error, match="cannot be"):
        context.set("allowed_directories", [""])
    with pytest.raises(bowstring.Error, match="not NoneType"):
        context.set("allowed_directories", None)


@pytest.mark.parametrize(
    "sql",
    [
        "RESET allowed_directories",
        "SET allowed_directories = ''",
        "SET allowed_directories = '/'",
        "SET ALLOWED_DIRECTORIES = 'in,out'",
        "SET allowed_directories = 'in/door'",
        "SET allowed_directories = 'in/..'",
        "SET temp_directory = 'in'",
        "SET file_access = false; SET file_access = true",
        "SET file_access = false; RESET file_access",
        "SET allowed_directories = 'in/sub'; SET allowed_directories = 'in'",
        "SET allowed_directories = 'in/sub'; FROM 'in/a.csv'",
        "SET lock_settings = true; SET lock_settings = false",
        "SET lock_settings = true; RESET timeout",
        "SET lock_settings = true; SET memory_limit = 0",
    ],
)
def test_sql_cannot_loosen_the_settings(failure, sql):
    assert failure(sql)[0] == "access_denied"
    assert failure("FROM 'out/secret.csv'")[0] == "access_denied"


def test_a_folder_that_sql_chose_cannot_be_moved_by_a_link(tree, context, rows, failure):
    rows("SET allowed_directories = 'in/later,in/sub'")
    (tree / "in/later").symlink_to(tree / "out")
    assert rows("FROM 'in/sub'") == [(2,)]
    for path in ("in/later/secret.csv", "out/secret.csv"):
        assert failure(f"FROM '{path}'")[0] == "access_denied"
        assert context.check(f"FROM '{path}'")[0].code == "access_denied"


def test_the_host_can_loosen_them(context, rows):
    rows("SET file_access = false; SET lock_settings = true")
    context.set("file_access", True)
    context.set("allowed_directories", [])
    assert rows("FROM 'out/secret.csv'") == [(666,)]


def test_tables_keep_the_access_that_they_were_made_under(context, rows, failure):
    context.register("t", "in/sub")
    rows("CREATE EXTERNAL TABLE e STORED AS CSV LOCATION 'in/a.csv'")
    rows("CREATE VIEW v AS FROM 'in/a.csv'")
    context.set("file_access", False)
    context.set("force_spilling", True)
    assert rows("FROM t UNION ALL FROM e ORDER BY n") == [(1,), (2,)]
    assert failure("FROM v")[0] == failure("FROM 'in/sub'")[0] == "access_denied"


def test_the_shell_keeps_to_the_settings(tree):
    def shell(script):
        options = ["--set=file_access=false", "--table=t=in/a.csv", "--format=csv"]
        command = [os.environ["BOWSTRING_SHELL"], *options]
        return subprocess.run(command, input=script, capture_output=True, text=True)

    assert shell("FROM t").stdout == "n\n1\n"
    assert "access_denied" in shell(".read out/secret.csv").stderr
