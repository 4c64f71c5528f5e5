"""What SQL alone cannot show of UPDATE, DELETE, MERGE and ALTER: memory, threads and tools."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import bowstring
from tests.python.test_stored_rows import sources


def layouts():
    labels = pa.array(["lo", "mid", "hi"])
    return sources() | {
        "enum": pa.DictionaryArray.from_arrays([2, 0, 1], labels, ordered=True),
        "runs": pa.RunEndEncodedArray.from_arrays([1, 3], [7, 8]),
        "union": pa.UnionArray.from_sparse(
            pa.array([0, 1, 0], pa.int8()), [labels, pa.array([1, 2, 3])]
        ),
        "null": pa.nulls(3),
    }


@pytest.mark.parametrize("name", layouts())
def test_every_layout_can_be_changed_and_the_programs_data_is_not(context, name):
    values = layouts()[name]
    _, b, c = before = values.to_pylist()
    context.sql("SET batch_size = 2")
    context.register("t", pa.table({"i": [0, 1, 2], "v": values}))
    context.sql("UPDATE t SET v = o.v FROM t o WHERE t.i = 0 AND o.i = 2")
    context.sql("INSERT INTO t SELECT 3, v FROM t WHERE i = 1")
    context.sql("INSERT INTO t SELECT 4, v FROM t WHERE i = 2")
    context.sql("DELETE FROM t WHERE i = 1")
    context.sql("ALTER TABLE t DROP i")
    assert context.table("t").to_arrow()["v"].to_pylist() == [c, c, b, c]
    assert values.to_pylist() == before


def test_only_the_changed_rows_and_columns_are_copied(context):
    size = 100_000
    data = pa.table({"i": pa.array(range(size)), "n": pa.array(range(size))})
    context.register("t", data)
    context.sql("UPDATE t SET n = -1 WHERE i = 50000")

    def copied(column):
        own = data[column].chunk(0).buffers()[1]
        chunks = context.table("t").to_arrow()[column].chunks
        return sum(
            len(c) for c in chunks if not 0 <= c.buffers()[1].address - own.address < own.size
        )

    assert (copied("i"), copied("n")) == (0, 8192)
    context.sql("DELETE FROM t WHERE i = 7")
    assert (copied("i"), copied("n")) == (8191, 8191 + 8192)


def test_single_rows_are_merged_into_few_chunks(context):
    context.sql("CREATE TABLE t (i INTEGER PRIMARY KEY)")
    for i in range(255):
        context.sql("INSERT INTO t VALUES ($1)", [i])
    column = context.table("t").to_arrow()["i"]
    assert column.to_pylist() == list(range(255))
    assert column.num_chunks <= 8


def test_a_running_query_keeps_its_snapshot(context):
    context.sql("CREATE TABLE t AS FROM range(500000) r(i)")
    reader = pa.RecordBatchReader.from_stream(context.sql("FROM t UNION ALL FROM t"))
    first = reader.read_next_batch()
    context.sql("DELETE FROM t WHERE i > 0; ALTER TABLE t ALTER i TYPE VARCHAR")
    assert first.num_rows + reader.read_all().num_rows == 1_000_000


def test_threads_lose_no_update(context, rows):
    context.sql("CREATE TABLE t (k INTEGER PRIMARY KEY, n INTEGER); INSERT INTO t VALUES (0, 0)")

    def work(thread):
        for i in range(15):
            context.sql("INSERT INTO t VALUES ($1, 0)", [-thread])
            context.sql("UPDATE t SET n = n + 1 WHERE k = 0")
            context.sql("INSERT INTO t VALUES ($1, 1) ON CONFLICT DO UPDATE SET n = n + 1", [i + 1])
            context.sql("DELETE FROM t WHERE k = $1", [-thread])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(1, 5)))
    assert rows("FROM t ORDER BY k") == [(0, 60), *((k, 4) for k in range(1, 16))]


def test_rows_for_a_table_that_was_altered_meanwhile_are_refused(context, rows, refused):
    def alter(values):
        context.sql("ALTER TABLE t ADD COLUMN IF NOT EXISTS b INTEGER")
        return values

    context.sql("CREATE TABLE t (a BIGINT)")
    context.register_function("altering", alter, ["BIGINT"], "BIGINT")
    with refused("write_conflict"):
        context.sql("INSERT INTO t SELECT altering(i) FROM range(2) r(i)")
    assert rows("FROM t") == []


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE t SET i = meddle(i)",
        "DELETE FROM t WHERE meddle(i) > 0",
        "ALTER TABLE t ALTER i TYPE BIGINT USING meddle(i)",
    ],
)
def test_a_function_cannot_change_the_table_that_is_being_changed(context, rows, failure, sql):
    def meddle(values):
        context.sql("INSERT INTO log VALUES (1)")
        context.sql("INSERT INTO t VALUES (1)")
        return values

    context.sql("CREATE TABLE t AS FROM range(200) r(i); CREATE TABLE log (i INTEGER)")
    context.sql("SET threads = 4; SET batch_size = 2")
    context.register_function("meddle", meddle, ["BIGINT"], "BIGINT")
    code, text = failure(sql)
    assert code == "extension_failed"
    assert "a change of the same table" in text
    assert rows("SELECT count(*), (SELECT count(*) > 0 FROM log) FROM t") == [(200, True)]


def test_a_frame_from_before_an_alter_fails_and_gives_no_old_rows(context, rows, refused):
    context.sql("CREATE TABLE t AS SELECT 1 AS a")
    frame = context.table("t")
    frame.create_temp_view("v")
    context.sql("ALTER TABLE t RENAME TO u; INSERT INTO u VALUES (2)")
    assert frame.count() == 2
    context.sql("ALTER TABLE u ADD b INTEGER; DELETE FROM u WHERE a = 1")
    for use in [frame.to_arrow, frame.count, lambda: rows("FROM v")]:
        with refused("write_conflict"):
            use()
    context.sql("DROP VIEW v")
    with refused("not_supported"):
        frame.to_sql()
    assert rows("FROM u") == [(2, None)]


def test_keys_hold_while_a_table_is_filled_by_many_statements(context, rows, failure):
    def fill(keys):
        for k in keys:
            context.sql("INSERT INTO t VALUES ($1, nullif($1 % 2, 0) * $1)", [k])

    def is_taken(row):
        return failure(f"INSERT INTO t VALUES {row}")[0] == "constraint_violation"

    context.sql("CREATE TABLE t (k INTEGER PRIMARY KEY, s VARCHAR UNIQUE)")
    fill(range(20))
    assert all(map(is_taken, ["(0, NULL)", "(19, NULL)", "(-1, '1')", "(-1, '19')"]))
    context.sql("UPDATE t SET k = -5 WHERE k = 4")
    assert is_taken("(-5, NULL)")
    fill([4, *range(20, 40)])
    context.sql("INSERT INTO t SELECT i, NULL FROM range(100, 3000) r(i)")
    fill(range(40, 60))
    assert all(map(is_taken, ["(-5, NULL)", "(100, NULL)", "(2999, NULL)", "(59, NULL)"]))
    context.sql(
        "INSERT INTO t VALUES (60, NULL), (1, 'one') ON CONFLICT (k) DO UPDATE SET s = 'one'"
    )
    assert all(map(is_taken, ["(60, NULL)", "(-1, 'one')"]))
    context.sql("DELETE FROM t WHERE k = 7")
    fill([7])
    assert rows("SELECT count(*), count(DISTINCT k) FROM t") == [(2962, 2962)]


def test_a_writer_that_waits_can_time_out_and_a_reader_does_not_wait(context, rows, refused):
    entered, released = threading.Event(), threading.Event()

    def hold(values):
        entered.set()
        released.wait()
        return values

    context.sql("CREATE TABLE t AS FROM range(2) r(i)")
    context.register_function("hold", hold, ["BIGINT"], "BIGINT")
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(context.sql, "UPDATE t SET i = hold(i) + 10")
        try:
            entered.wait()
            assert rows("FROM t") == [(0,), (1,)]
            context.sql("SET timeout = '200ms'")
            with refused("timeout"):
                context.sql("DELETE FROM t")
        finally:
            released.set()
        first.result()
    context.sql("RESET timeout")
    assert rows("FROM t") == [(10,), (11,)]


def test_a_change_keeps_to_the_memory_limit(context, rows, failure):
    context.sql("CREATE TABLE t AS FROM range(1000000) r(i); SET memory_limit = '2MB'")
    assert failure("UPDATE t SET i = i + 1")[0] == "out_of_memory"
    assert failure("DELETE FROM t WHERE i % 1000 = 0")[0] == "out_of_memory"
    context.sql("UPDATE t SET i = -1 WHERE i = 5")
    assert rows("SELECT count(*), min(i), max(i) FROM t") == [(1_000_000, -1, 999_999)]


def test_copy_applies_defaults_and_constraints(context, rows, failure, here):
    (here / "a.csv").write_text("k\n1\n2\n")
    context.sql("CREATE TABLE t (k INTEGER UNIQUE, d INTEGER DEFAULT 7, g AS (k + d))")
    context.sql("COPY t (k) FROM 'a.csv'")
    assert failure("COPY t (k) FROM 'a.csv'")[0] == "constraint_violation"
    assert rows("FROM t") == [(1, 7, 8), (2, 7, 9)]


def test_what_cannot_be_changed_says_what_to_do(context, failure, here):
    (here / "a.csv").write_text("k\n1\n")
    context.register("file", "a.csv")
    context.register("stream", pa.table({"k": [1]}).to_reader())
    for table in ["file", "stream", "'a.csv'"]:
        for sql in ["DELETE FROM {}", "UPDATE {} SET k = 1", "ALTER TABLE {} DROP k"]:
            code, text = failure(sql.format(table))
            assert code == "not_supported"
            assert "CREATE TABLE" in text


SCRIPT = "CREATE TABLE t (id INTEGER, n INTEGER); CREATE TABLE s (id INTEGER, m INTEGER);"


def test_checking_follows_alter_finds_every_error_and_changes_nothing(context, rows):
    context.sql(SCRIPT + "INSERT INTO t VALUES (1, 2)")
    script = """
        DELETE FROM t; ALTER TABLE t RENAME n TO k; ALTER TABLE t RENAME TO u;
        UPDATE u SET n = 1, k = nope WHERE k > 0 RETURNING gone;
        MERGE INTO lost USING s ON lost.a = s.b WHEN MATCHED THEN UPDATE SET x = 1
        WHEN NOT MATCHED THEN INSERT VALUES (s.m, DEFAULT) RETURNING y;
        INSERT INTO lost VALUES (DEFAULT)"""
    codes = [finding.code for finding in context.check(script)]
    assert codes == ["unknown_column"] * 3 + ["unknown_table", "unknown_column", "unknown_table"]
    context.sql("UPDATE t SET n = 3")
    assert rows("FROM t") == [(1, 3)]


def test_checking_accepts_a_default_among_labels_that_come_from_a_query(context):
    script = "CREATE TYPE e AS ENUM (SELECT 'a'); CREATE TABLE t (x e DEFAULT 'a')"
    assert not context.check(script)


def test_qualifying_leaves_the_columns_that_are_set(context):
    context.sql(SCRIPT)
    assert (
        context.qualify("UPDATE t SET n = n + m FROM s WHERE s.id = t.id RETURNING n + 1")
        == 'UPDATE t SET n = t.n + s.m FROM s WHERE s.id = t.id RETURNING t.n + 1 AS "n + 1"'
    )
    merge = "MERGE INTO t USING s ON {} WHEN NOT MATCHED THEN INSERT (n) VALUES ({}) RETURNING {}"
    assert context.qualify(merge.format("n = m", "id", "merge_action, id")) == merge.format(
        "t.n = s.m", "s.id", "merge_action, t.id"
    )


def test_the_fixes_of_an_ambiguous_name_run(context):
    context.sql(SCRIPT)
    with pytest.raises(bowstring.Error) as caught:
        context.sql("DELETE FROM t USING s WHERE id = 1")
    assert sorted(caught.value.fixes) == [f"DELETE FROM t USING s WHERE {q}.id = 1" for q in "st"]


def test_returned_rows_have_lineage(context):
    context.sql(SCRIPT)
    returned = context.sql("UPDATE t SET n = m FROM s RETURNING *")
    assert returned.lineage() == {"id": ["t.id"], "n": ["s.m"]}
