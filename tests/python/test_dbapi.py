"""PEP 249, beside Python's sqlite3 where the two should agree."""

import datetime as dt
import pickle
import re
import sqlite3
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bowstring

COUNT = "SELECT count(*) FROM t"


@pytest.fixture
def con():
    with bowstring.connect() as connection:
        yield connection


@pytest.fixture(params=["memory", "folder"])
def anywhere(request, tmp_path):
    return bowstring.connect(tmp_path / "db" if request.param == "folder" else None)


def test_the_module_has_what_the_pep_asks():
    assert (bowstring.apilevel, bowstring.threadsafety, bowstring.paramstyle) == ("2.0", 2, "qmark")
    for name in [each for each in dir(sqlite3) if each.endswith("Error") or each == "Warning"]:
        ours, theirs = getattr(bowstring, name), getattr(sqlite3, name)
        assert [c.__name__ for c in ours.__mro__] == [c.__name__ for c in theirs.__mro__]
        assert getattr(bowstring.connect(), name) is ours
    for name in ("DateFromTicks", "TimeFromTicks", "TimestampFromTicks"):
        assert getattr(bowstring, name)(1e9) == getattr(sqlite3, name)(1e9)


def test_cursors_behave_as_sqlites(anywhere):
    def story(connection):
        cursor = connection.cursor()
        yield cursor.description, cursor.rowcount, cursor.arraysize
        yield cursor.execute("CREATE TABLE t (n BIGINT, s VARCHAR)").rowcount, cursor.description
        rows = ((n, f"é'{n}" if n % 3 else None) for n in range(20_000))
        yield cursor.executemany("INSERT INTO t VALUES (?, ?)", rows).rowcount
        yield cursor.execute("INSERT INTO t SELECT -n, s FROM t WHERE n > 19990").rowcount
        yield cursor.execute("UPDATE t SET s = ? WHERE n % 7 = 0", ["x"]).rowcount
        yield cursor.executemany("DELETE FROM t WHERE n < ?", [[2], [1], [5]]).rowcount
        yield cursor.execute("DELETE FROM t WHERE n = $n", {"n": -1}).rowcount
        yield cursor.executemany("INSERT INTO t VALUES (?, ?)", []).rowcount
        cursor.execute("SELECT n, s AS text FROM t ORDER BY n")
        yield [column[0] for column in cursor.description], len(cursor.description[0])
        yield cursor.fetchone(), cursor.fetchmany(), cursor.fetchmany(9_000), next(cursor)
        yield cursor.fetchall(), cursor.fetchall(), cursor.fetchone(), cursor.fetchmany(5)
        yield list(connection.execute("SELECT n FROM t WHERE n < 9 ORDER BY n"))
        yield cursor.execute("DELETE FROM t").rowcount

    assert list(story(anywhere)) == list(story(sqlite3.connect(":memory:")))


def test_rowcount_counts_what_each_statement_changed(anywhere, tmp_path):
    (tmp_path / "more.csv").write_text("k,v\n10,0\n11,0\n")
    merge = """MERGE INTO t USING (VALUES (0), (1), (2), (9)) s(k) USING (k)
        WHEN MATCHED AND t.k = 0 THEN DELETE WHEN MATCHED AND t.k = 1 THEN UPDATE SET v = 1
        WHEN NOT MATCHED THEN INSERT VALUES (s.k, 0)"""
    for sql, expected in [
        ("CREATE TABLE t (k INTEGER PRIMARY KEY, v INTEGER)", -1),
        ("INSERT INTO t SELECT n, 0 FROM range(4) r(n)", 4),
        ("INSERT OR IGNORE INTO t VALUES (3, 0), (4, 0), (4, 1)", 1),
        ("INSERT INTO t VALUES (4, 5), (5, 5) ON CONFLICT DO UPDATE SET v = excluded.v", 2),
        (merge, 3),
        (f"COPY t FROM '{tmp_path}/more.csv'", 2),
        ("UPDATE t SET v = 7 WHERE k > 9 RETURNING k", 2),
        ("FROM t", 8),
        ("TRUNCATE t", 8),
    ]:
        assert anywhere.execute(sql).rowcount == expected, sql


def test_the_description_has_types_that_equal_the_type_objects(con):
    cursor = con.execute(
        """SELECT 1 AS a, 1.50 AS b, 'x' AS c, 'x'::ENUM('x') AS d, 'x'::BLOB AS e, now() AS f,
        [1] AS g, {'s': 'x'} AS h, [1.5] AS i, INTERVAL 1 DAY AS j, 1::HUGEINT AS k LIMIT 0"""
    )
    kinds = ["NUMBER", "STRING", "BINARY", "DATETIME", "ROWID"]
    found = [
        "".join(kind for kind in kinds if column[1] == getattr(bowstring, kind))
        for column in cursor.description
    ]
    assert found == [*["NUMBER"] * 2, *["STRING"] * 2, "BINARY", "DATETIME", *[""] * 4, "NUMBER"]
    assert cursor.description[1][:6] == ("b", "DECIMAL(3,2)", None, None, 3, 2)
    assert cursor.description[7].type_code == "STRUCT(s VARCHAR)"


def test_each_error_has_the_class_of_its_code(con):
    con.execute("CREATE TABLE t (n INTEGER NOT NULL)")
    for kind, call in [
        (bowstring.ProgrammingError, lambda: con.execute("SELECT n FROM t a, t b")),
        (bowstring.ProgrammingError, lambda: con.execute("SELECT ?")),
        (bowstring.ProgrammingError, lambda: con.execute("SELECT ?", "a")),
        (bowstring.ProgrammingError, lambda: con.execute("SELECT ?", ["\ud800"])),
        (bowstring.ProgrammingError, lambda: con.execute("SELECT '\ud800'")),
        (bowstring.ProgrammingError, lambda: con.execute(b"SELECT 1")),
        (bowstring.ProgrammingError, lambda: con.cursor().fetchall()),
        (bowstring.ProgrammingError, lambda: con.execute("FROM t").fetchmany(-1)),
        (bowstring.ProgrammingError, lambda: con.executemany("SELECT ?", [[1]])),
        (bowstring.ProgrammingError, lambda: con.executemany("INSERT INTO t VALUES (?)", [1])),
        (bowstring.ProgrammingError, lambda: con.executemany("INSERT INTO t VALUES (?)", None)),
        (bowstring.ProgrammingError, lambda: con.table("t").select("m")),
        (bowstring.DataError, lambda: con.execute("SELECT 1 / 0")),
        (bowstring.IntegrityError, lambda: con.execute("INSERT INTO t VALUES (NULL)")),
        (bowstring.OperationalError, lambda: con.read_csv("missing.csv")),
        (bowstring.NotSupportedError, lambda: con.execute("BEGIN")),
    ]:
        with pytest.raises(kind) as caught:
            call()
        copy = pickle.loads(pickle.dumps(caught.value))
        assert (type(copy), copy.code) == (kind, caught.value.code)


def test_the_manual_gives_each_code_its_class():
    docs = Path(__file__).parents[2] / "docs"
    codes = re.findall(r"^\| `(\w+)` \|", (docs / "errors.md").read_text(), re.MULTILINE)
    listed = {
        code: kind
        for kind, row in re.findall(
            r"^\| `(\w+Error)` \|(.*)", (docs / "dbapi.md").read_text(), re.M
        )
        for code in re.findall(r"`([a-z_]+)`", row)
    }
    assert set(listed) < set(codes)
    for code in codes:
        error = bowstring._errors.refusal("", code=code)
        assert type(error).__name__ == listed.get(code, "ProgrammingError")


def test_a_failure_leaves_no_earlier_result(con, refused):
    cursor = con.execute("SELECT 1")
    with refused("syntax_error"):
        cursor.execute("SELEC")
    assert (cursor.description, cursor.rowcount) == (None, -1)
    with refused("invalid_argument", "no result"):
        cursor.fetchone()


@pytest.mark.parametrize(
    "change",
    [
        lambda con: con.execute("INSERT INTO t VALUES (1)"),
        lambda con: con.executemany("INSERT INTO t VALUES (?)", [[1], [2]]),
        lambda con: con.sql("DROP TABLE t"),
        lambda con: con.sql("SELECT 1 AS n").insert_into("t"),
        lambda con: con.execute("CREATE VIEW v AS FROM t; FROM v"),
    ],
)
def test_rollback_fails_just_when_there_is_something_to_undo(con, refused, change):
    con.execute("CREATE TABLE t (n INTEGER NOT NULL)")
    con.commit()
    con.execute("SET threads = 1; DELETE FROM t WHERE n = 5; FROM t")
    with refused("not_null_violation"):
        con.execute("INSERT INTO t VALUES (1), (NULL)")
    con.duplicate().execute("INSERT INTO t VALUES (9)")
    con.rollback()
    change(con)
    with refused("not_supported", "1 statement has made changes"):
        con.rollback()
    con.rollback()
    with refused("not_supported"):
        con.autocommit = False


def test_what_is_closed_says_so():
    with bowstring.connect() as con:
        frame, other, cursor = con.sql("SELECT 1 AS n"), con.duplicate(), con.execute("SELECT 1")
        with con.execute("SELECT 1") as own:
            pass
        with pytest.raises(bowstring.InterfaceError, match="cursor is closed"):
            own.execute("SELECT 1")
    con.close()
    for call in (cursor.fetchall, con.cursor, con.commit, con.rollback, lambda: con.sql("FROM t")):
        with pytest.raises(bowstring.InterfaceError, match="connection is closed"):
            call()
    assert frame.to_pylist() == other.execute("SELECT 1 AS n").to_pylist() == [{"n": 1}]


def test_other_libraries_spellings_name_ours(con):
    cursor = con.execute("SELECT 1")
    for theirs, ours in [("fetchdf", "to_pandas"), ("arrow", "to_arrow"), ("pl", "to_polars")]:
        for owner in (con, cursor):
            with pytest.raises(AttributeError, match=ours):
                getattr(owner, theirs)


@pytest.mark.parametrize("stream", [False, True])
def test_the_rest_of_a_result_leaves_in_each_form(con, stream):
    def rest():
        cursor = con.cursor(stream=stream).execute("FROM range(20000) t(n)")
        cursor.fetchmany(9_000)
        return cursor

    expected = list(range(9_000, 20_000))
    assert rest().to_arrow()["n"].to_pylist() == rest().to_pandas()["n"].tolist() == expected
    assert rest().to_polars()["n"].to_list() == [row["n"] for row in rest().to_pylist()] == expected
    cursor = rest()
    cursor.to_arrow()
    assert (cursor.fetchall(), cursor.to_arrow().shape) == ([], (0, 1))


@pytest.mark.parametrize("stream", [False, True])
def test_a_result_is_of_the_moment_of_execute(con, stream):
    con.execute("CREATE TABLE t AS FROM range(300000)")
    cursor = con.cursor(stream=stream).execute("FROM t")
    con.execute("DELETE FROM t")
    assert len(cursor.fetchall()) == 300_000


def test_a_streamed_result_need_not_fit_in_memory(refused):
    con = bowstring.connect(memory_limit="20MB")
    with refused("out_of_memory"):
        con.execute("FROM range(999999999999)")
    cursor = con.cursor(stream=True).execute("FROM range(999999999999)")
    assert (cursor.fetchmany(2), cursor.rowcount) == ([(0,), (1,)], -1)
    con.interrupt()
    with refused("cancelled"):
        cursor.fetchall()


def test_a_repeated_statement_sees_the_tables_of_now(con):
    for value in ("1", "'one'"):
        con.execute(f"CREATE OR REPLACE TABLE t AS SELECT {value} AS x")
        assert con.execute("FROM t").fetchall() == con.execute(f"SELECT {value}").fetchall()


def test_a_variable_is_a_table(con):
    prices = pd.DataFrame({"n": [1, 2]})
    assert con.execute("SELECT n FROM prices").fetchall() == [(n,) for n in prices["n"]]
    con.execute("CREATE TABLE t (n BIGINT)")
    assert con.executemany("INSERT INTO t FROM prices WHERE n >= ?", [[1], [2]]).rowcount == 3


def test_a_confined_connection_stays_confined(refused):
    con = bowstring.connect(file_access=False, lock_settings=True).duplicate()
    with refused("access_denied"):
        con.execute("FROM read_csv(?)", [__file__])


def test_threads_share_a_connection(con):
    con.execute("CREATE TABLE t (n BIGINT)")

    def work(first):
        con.executemany("INSERT INTO t VALUES (?)", [[n] for n in range(first, first + 50)])
        return con.execute("SELECT count(*) FROM t WHERE n // 50 = ?", [first // 50]).fetchone()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(0, 1000, 50))) == [(50,)] * 20


def test_a_cursor_refuses_a_second_fetch_at_once(con, refused):
    started, may_go_on = threading.Event(), threading.Event()
    con.register_function("wait", lambda n: may_go_on.wait() and n, ["BIGINT"], "BIGINT")
    cursor = con.cursor(stream=True).execute("SELECT wait(n) FROM range(3) t(n)")

    def fetch():
        try:
            return cursor.fetchall()
        finally:
            started.set()

    with ThreadPoolExecutor(2) as pool:
        both = [pool.submit(fetch), pool.submit(fetch)]
        started.wait()
        may_go_on.set()
    failed, succeeded = sorted(both, key=lambda future: future.exception() is None)
    assert succeeded.result() == [(0,), (1,), (2,)]
    with refused("invalid_argument", "another fetch"):
        failed.result()


def test_plain_values_need_no_slow_import():
    code = """import bowstring, datetime, sys
row = 1, 'a', 0.5, None, datetime.datetime.now()
assert bowstring.connect().execute('SELECT ?, ?, ?, ?, ?', row).fetchone() == row
assert not {'pyarrow', 'inspect', 'uuid'} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


VALUES = [
    *[None, True, 0, 1, -7, 2**31, 2**53 + 1, -(2**63), 2**63, 10**40, 0.5, 1.0, float("inf")],
    *["", "12", "é\0'", "2024-02-29", b"\0\xff", bytearray(b"a"), np.int16(3), np.float32(0.1)],
    *map(Decimal, ["0", "-0.00", "1.50", "0.001", "-12.5", "100", "1E+3", "1E-9", "9" * 38]),
    *[dt.date.min, dt.date(2024, 2, 29), dt.datetime.max, dt.datetime(1969, 12, 31, 23, 59, 59, 1)],
    dt.datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Oslo")),
    *[dt.time(1, 2, 3, 4), dt.timedelta(hours=-1), uuid.UUID(int=5), pd.NaT],
    *[[1, None], [0.5], [], {"a": 1}, {"a": 1, "b": "x"}, pd.Timestamp(1, unit="ns")],
]


@pytest.mark.parametrize(
    "value", [each for each in VALUES if type(each) not in (int, list, dict)], ids=repr
)
def test_a_parameter_is_the_same_as_a_literal(con, value):
    literal = con.sql("SELECT 1").select(x=bowstring.lit(value)).to_arrow()["x"]
    assert con.execute("SELECT ? AS x", [value]).to_arrow()["x"].equals(literal)


@pytest.mark.parametrize("cell", ["?", "coalesce(?, NULL)"])
@pytest.mark.parametrize(
    "column",
    [
        *["VARCHAR", "BIGINT", "HUGEINT", "DOUBLE", "DECIMAL(38, 3)", "BOOLEAN", "BLOB", "JSON"],
        *["TIMESTAMPTZ", "DATE", "UUID", "INTERVAL", "DOUBLE[]", "INTEGER[2]", "STRUCT(a INTEGER)"],
        *["ENUM('12', '1', '')", "VARCHAR COLLATE NOCASE", "MAP(VARCHAR, INTEGER)"],
    ],
)
def test_a_batch_stores_what_single_inserts_store(column, cell):
    con = bowstring.connect(time_zone="Asia/Kolkata")
    con.execute(f"CREATE TABLE one (x {column}); CREATE TABLE t (x {column})")
    accepted, rejected = [], []
    for value in VALUES:
        try:
            con.execute(f"INSERT INTO one VALUES ({cell})", [value])
            accepted.append([value])
        except bowstring.Error as error:
            rejected.append((value, error.code))
    assert con.executemany(f"INSERT INTO t VALUES ({cell})", accepted * 2).rowcount > 4
    for value, code in rejected:
        with pytest.raises(bowstring.Error) as caught:
            con.executemany(f"INSERT INTO t VALUES ({cell})", [[None], [value]])
        assert caught.value.code == code, value
    texts = "SELECT x::VARCHAR FROM "
    assert con.execute(texts + "t").fetchall() == con.execute(texts + "one").fetchall() * 2


def test_a_batch_fills_names_defaults_and_several_rows(anywhere):
    anywhere.execute("CREATE TABLE t (a INTEGER, b INTEGER DEFAULT 7, c AS (a + b))")
    anywhere.executemany(
        "INSERT INTO t (b, a) VALUES ($y, $X)", [{"x": 1, "y": 2}, {"Y": 4, "x": 3}]
    )
    anywhere.executemany("INSERT INTO t VALUES ($2, DEFAULT), ($1, $1 + 1)", [(5, 6), (7, 8)])
    anywhere.executemany("INSERT INTO t DEFAULT VALUES", [(), ()])
    rows = anywhere.execute("SELECT a, b, c FROM t ORDER BY a").fetchall()
    expected = [(1, 2, 3), (3, 4, 7), (5, 6, 11), (6, 7, 13), (7, 8, 15), (8, 7, 15)]
    assert rows == [*expected, *[(None, 7, None)] * 2]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("INSERT INTO t VALUES ((SELECT count(*) FROM t), ?)", [(0, 5), (1, 5), (2, 6)]),
        ("INSERT INTO t VALUES (next_key(), ?)", [(0, 5), (1, 5), (2, 6)]),
        ("INSERT INTO t VALUES (?, 1) ON CONFLICT DO UPDATE SET v = v + 1", [(5, 2), (6, 1)]),
        ("INSERT OR IGNORE INTO t VALUES ($1, $1)", [(5, 5), (6, 6)]),
        ("INSERT OR IGNORE INTO t VALUES ($1, (SELECT $1))", [(5, 5), (6, 6)]),
        ("INSERT OR IGNORE INTO t VALUES ($1, 0) RETURNING $1", [(5, 0), (6, 0)]),
    ],
)
def test_each_set_sees_the_earlier_ones(anywhere, sql, expected):
    anywhere.execute("CREATE TABLE t (k INTEGER PRIMARY KEY, v INTEGER)")
    anywhere.execute("CREATE MACRO next_key() AS (SELECT count(*) FROM t)")
    anywhere.executemany(sql, [[5], [5], [6]])
    assert anywhere.execute("FROM t ORDER BY k").fetchall() == expected


def test_a_failed_executemany_leaves_what_the_manual_says(anywhere, refused):
    anywhere.execute("CREATE TABLE t (n INTEGER UNIQUE)")
    many = [[n] for n in range(10_000)]
    for last, code in [([0], "constraint_violation"), (["x"], "invalid_cast")]:
        with refused(code):
            anywhere.executemany("INSERT INTO t VALUES (?)", [*many, last])
    for last in ([], [1, 2], [object()]):
        with refused("invalid_argument"):
            anywhere.executemany("INSERT INTO t SELECT ?", [[1], last])
    assert anywhere.execute(COUNT).fetchone() == (0,)
    with refused("constraint_violation", "set 3 of the values, and the earlier ones have run"):
        anywhere.executemany("INSERT INTO t SELECT ?", [[1], [2], [1], [3]])
    assert anywhere.execute(COUNT).fetchone() == (2,)


def test_read_only_is_not_ignored():
    with pytest.raises(bowstring.ProgrammingError, match="for a folder"):
        bowstring.connect(read_only=True)


def test_a_generator_may_reuse_its_objects(con):
    def sets():
        buffer, seen = bytearray(1), []
        for buffer[0] in b"ab":
            seen.append(len(seen))
            yield buffer, seen

    con.execute("CREATE TABLE reused (b BLOB, seen INTEGER[])")
    con.executemany("INSERT INTO reused VALUES (?, ?)", sets())
    assert con.execute("FROM reused").fetchall() == [(b"a", [0]), (b"b", [0, 1])]


def test_the_rows_of_a_matrix_are_sets_of_parameters(con):
    con.execute("CREATE TABLE pairs (a BIGINT, b BIGINT)")
    con.executemany("INSERT INTO pairs VALUES (?, ?)", np.array([[1, 2**60 + 1], [3, 4]]))
    assert con.execute("FROM pairs").fetchall() == [(1, 2**60 + 1), (3, 4)]


def test_executemany_can_be_interrupted(con, refused):
    con.execute("CREATE TABLE t (n BIGINT)")
    con.register_function(
        "stop", lambda n: (n[0].as_py() == 2 and con.interrupt()) or n, ["BIGINT"], "BIGINT"
    )
    with refused("cancelled"):
        con.executemany("INSERT INTO t SELECT stop(?)", [[n] for n in range(50)])
    assert con.execute(COUNT).fetchone() in [(2,), (3,)]


def test_polars_reads_from_a_connection(con):
    sql = """SELECT n, n::VARCHAR AS s, {'a': n, 'd': 0.5::DOUBLE} AS t, [n, n]::BIGINT[2] AS l,
        1.50 AS d, DATE '2020-01-01' AS day, 'DOUBLE'::ENUM('DOUBLE') AS e FROM range(3) r(n)"""
    assert pl.read_database(sql, con).to_dicts() == pa.table(con.sql(sql)).to_pylist()
