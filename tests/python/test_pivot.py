"""What a PIVOT without a list of values does to learn its columns."""

import pyarrow as pa
import pytest

import bowstring

ROWS = pa.table({"g": [1, 1, 2], "k": ["a", "b", "a"], "v": [10, 20, 30]})
PIVOT = "PIVOT t ON k USING sum(v)"


def code_of(context, sql):
    with pytest.raises(bowstring.Error) as caught:
        context.sql(sql)
    return caught.value.code


def with_rows(rows=ROWS, **settings):
    context = bowstring.SessionContext(**settings)
    context.register("t", rows)
    return context


def test_a_stream_is_refused_and_left_unread():
    context = with_rows(ROWS.to_reader())
    assert code_of(context, PIVOT) == "not_supported"
    listed = context.sql("PIVOT t ON k IN ('a') USING sum(v) ORDER BY g")
    assert listed.to_arrow().to_pydict() == {"g": [1, 2], "a": [10, 30]}


def test_the_search_can_time_out():
    context = bowstring.SessionContext(timeout="50ms")
    assert code_of(context, "PIVOT range(1000000000000) r(i) ON i % 2") == "timeout"


def test_too_many_values_are_refused():
    assert code_of(bowstring.SessionContext(), "PIVOT range(200000) r(i) ON i") == "limit_exceeded"


def test_files_are_confined(tmp_path):
    (tmp_path / "t.csv").write_text("k\na\n")
    context = bowstring.SessionContext(file_access=False)
    assert code_of(context, f"PIVOT '{tmp_path}/t.csv' ON k") == "access_denied"


def test_a_wrong_guess_of_a_type_is_retried(tmp_path):
    (tmp_path / "t.csv").write_text("k,note\n" + f"1,{'n' * 100}\n" * 50_000 + "x,n\n")
    context = bowstring.SessionContext()
    rows = f"(SELECT k FROM read_csv('{tmp_path}/t.csv', sample_size = 10))"
    assert context.sql(f"DESCRIBE {rows}").to_arrow()["column_type"].to_pylist() == ["BIGINT"]
    assert context.sql(f"PIVOT {rows} ON k").to_arrow().to_pydict() == {"1": [50_000], "x": [1]}


def test_to_sql_has_the_columns_that_were_found():
    context = with_rows()
    text = context.sql(PIVOT).to_sql()
    context.sql("CREATE OR REPLACE TABLE t AS SELECT 1 AS g, 'c' AS k, 5 AS v")
    assert context.sql(text).columns == ["g", "a", "b"]


def test_checking_reads_no_rows_and_blames_no_found_column():
    context = with_rows()
    context.sql(f"CREATE VIEW known AS SELECT a FROM ({PIVOT})")
    script = f"""
        SELECT a, anything FROM ({PIVOT});
        SELECT a FROM known;
        CREATE TABLE wide AS {PIVOT} ORDER BY b;
        SELECT b FROM wide UNION ALL {PIVOT};
        PIVOT t ON error('read') || k;
        SELECT a FROM (PIVOT t ON k IN ($1));
    """
    assert context.check(script) == []
    wrong = "PIVOT t ON kk USING sum(vv); SELECT c FROM t PIVOT (sum(v) FOR k IN ('a'))"
    assert [error.code for error in context.check(wrong)] == ["unknown_column"] * 3


@pytest.mark.parametrize(
    "sql",
    [
        "PIVOT (FROM t) ON k IN (a, b) USING sum(v), (max(v)) GROUP BY g ORDER BY g",
        "SELECT g, a FROM t PIVOT (sum(v) FOR k IN ('a')) ORDER BY g",
        "UNPIVOT t ON g, 'v' ORDER BY value, k",
        "SELECT v FROM (FROM t) TABLESAMPLE 100% ORDER BY v",
    ],
)
def test_qualifying_keeps_the_result(sql):
    context = with_rows()
    qualified = context.qualify(sql)
    assert qualified != sql
    assert context.sql(qualified).to_arrow() == context.sql(sql).to_arrow()
