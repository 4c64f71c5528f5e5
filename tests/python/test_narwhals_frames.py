"""Narwhals' frame methods against Polars' answers, and the plugin against the DuckDB back end."""

import inspect
import io
import re
import subprocess
import sys
from pathlib import Path

import narwhals as nw
import narwhals.stable.v1 as v1
import narwhals.stable.v2 as v2
import polars as pl
import pyarrow as pa
import pytest
import test_narwhals_expressions as expressions
from awkward import POLARS, TABLE, assert_same, each
from narwhals.exceptions import ColumnNotFoundError, DuplicateError, InvalidOperationError

import bowstring

NAMES = ["a.b", 'say "hi"', "x", "X", "", "t.*", "left0", "select", "é '"]
TABLES = {
    "df": TABLE.select(["id", "k", "order", "i", "x", "odd", "b", "s", "paris", "l", "ls"]),
    "other": pa.table(
        {
            "k": ["a", "a", None, "z", "b"],
            "K": ["b", "c", "c", None, "a"],
            "i": [7, 0, None, 2, 25],
            "odd": [float("nan"), 0.0, None, 1.5, 9.0],
            "at": [1, 3, 4, 8, 20],
            "id": [0, 2, 5, 6, 30],
        }
    ),
    "named": pa.table({name: [i, None, 2 * i + 1, i] for i, name in enumerate(NAMES)}),
}
_HOWS = "inner left full semi anti"
ORDERED = [
    *each("df.sort(@, 'id', descending=@, nulls_last=@)", "'k' 'odd'", "True False", "True False"),
    "df.sort('b', 'order', descending=[True, False])",
    *each("df.sort('order').head(@)", "0 3 99"),
    *each("df.top_k(@, by=['k', 'id'], reverse=@)", "0 3 9", ["True", "False", "[True, False]"]),
    "df.sort('order').with_columns(nw.col('x').mean().over('k')).filter('b').drop('b')",
]
UNORDERED = [
    "df.select('s', 'id')",
    "df.select(nw.lit(1), nw.len())",
    "df.with_columns(nw.col('i') + 1, I=nw.col('i'), k=nw.lit(None, nw.Int8), n=nw.len())",
    "df.with_columns(i='x', x='i')",
    "df.with_columns(current_date='i').with_columns(nw.col('current_date') + 1)",
    "df.with_columns(element='i').with_columns(nw.col('l').list.unique(maintain_order=True))",
    "df.group_by(nw.col('b').alias('i')).agg(top=nw.col('i').max(), I=nw.col('i').min()).sort('I')",
    "df.rename({'i': 'x', 'x': 'i', 'k': 'K'})",
    "df.cast({'i': nw.String, 'x': nw.Int64})",
    "df.drop('k', 'l')",
    "df.drop('K', 'k', strict=False)",
    *each("df.filter(@)", ["'b'", "k='a', b=True", "nw.col('x') > nw.col('x').mean().over('k')"]),
    *each("df.drop_nulls(@)", ["", "'odd'", "['k', 'i']"]),
    "df.with_row_index('ID', order_by=['k', 'order'])",
    *each("df.select(@).unique()", ["'k', 'b'", "'odd'", "'l'"]),
    *each("df.unique(@, keep='@', order_by='order')", "'k' 'odd' ['k','b']", "first last none"),
    *each("df.group_by(@).agg(nw.col('i').sum(), n=nw.len())", ["'k'", "'odd', 'b'", "'paris'"]),
    "df.group_by('k', drop_null_keys=True).agg(nw.col('x').max())",
    "df.group_by('k').agg()",
    "df.select(nw.col('k').mode(keep='any'), n=nw.len()).filter(nw.col('n') > 0)",
    "df.group_by(nw.col('id') % 2, nw.col('k').is_null().alias('i')).agg(t=nw.col('i').sum())",
    "df.select('k', 'i', 'x').group_by('k').agg(nw.all().mean())",
    *each("df.join(other, on=@, how='@')", "'k' 'odd' ['k','i']", _HOWS),
    *each("df.join(other, left_on='k', right_on='K', how='@', suffix='.r')", _HOWS),
    *each("df.join(@, on='id', how='@')", "df other.head(0)", _HOWS),
    "df.join(other, how='cross')",
    *each(
        "df.join_asof(other, @, strategy='@')",
        [
            "on='id'",
            "left_on='id', right_on='at'",
            "on='id', by='k'",
            "left_on='id', right_on='at', by_left='k', by_right='K'",
        ],
        "backward forward",
    ),
    *each("df.explode(@)", "'l' 'ls'"),
    "df.with_columns(m='l').explode('l', 'm')",
    *each("df.unpivot(@, index='id')", "'i' ['i','x'] ['i','s'] ['b','i']"),
    "df.select('k', 'i', 'x').unpivot(index='k', variable_name='K', value_name='')",
    "df.select('i', 'x').unpivot()",
    "nw.concat([df, df.head(0), df])",
    "nw.concat([df, other], how='diagonal')",
    "named.select(nw.all() + 1)",
    "named.unpivot(index='X')",
    "named.join(named, on=['x', 'a.b'], how='full')",
    *(
        text.replace("@", repr(name))
        for name in NAMES
        for text in (
            "named.select(@)",
            "named.drop(@)",
            "named.rename({@: 'new'})",
            "named.with_columns(nw.col(@).sum().over(@)).drop_nulls(@)",
            "named.group_by(@).agg(nw.all().max())",
            "named.unique(@, keep='last', order_by=[@]).sort(@)",
            "named.join(named, on=@)",
        )
        if name or "group_by" not in text
    ),
]


@pytest.fixture(scope="module")
def ours():
    context = bowstring.SessionContext(default_order="desc", time_zone="Asia/Tokyo")
    return {name: nw.from_native(context.from_arrow(table)) for name, table in TABLES.items()}


def evaluate(text, frames):
    return eval(text, {"nw": nw, **frames})


def in_polars(table):
    # Polars would rename the column whose name is empty.
    frame = pl.LazyFrame(table)
    return frame.rename(dict(zip(frame.collect_schema(), table.column_names, strict=True)))


def in_order(frame):
    return frame[sorted(range(len(frame)), key=lambda i: repr(frame.row(i)).replace("-0.0", "0.0"))]


@pytest.mark.filterwarnings("ignore:Sortedness of columns")
@pytest.mark.parametrize("text", [*ORDERED, *UNORDERED])
def test_a_method_gives_polars_answer(ours, text):
    theirs = {name: nw.from_native(in_polars(table)) for name, table in TABLES.items()}
    for rows in (99, 0):
        own, other = (
            evaluate(text, frames | {"df": frames["df"].head(rows)}).collect("polars").to_native()
            for frames in (ours, theirs)
        )
        assert_same(*((own, other) if text in ORDERED else map(in_order, (own, other))))


@pytest.mark.parametrize("name", ["*", "", "^x$"])
def test_a_name_that_means_more_to_polars_is_a_name(context, name):
    frame = nw.from_native(context.from_arrow(pa.table({name: [1, 1], "x": [2, 3]})))
    totals = frame.group_by(name).agg(nw.col("x").sum()).with_columns(nw.col(name) + 1)
    assert totals.collect().rows(named=True) == [{name: 2, "x": 5}]


@pytest.mark.parametrize(
    ("error", "text"),
    [
        *(
            (ColumnNotFoundError, text)
            for text in (
                "df.select('K')",
                "df.select(nw.col('K') + 1)",
                "df.select(nw.col('x').sum().over('K'))",
                "df.select(nw.col('x').first(order_by='K'))",
                "df.select(nw.struct('x').struct.field('X'))",
                "df.sort('K')",
                "df.drop('K')",
                "df.rename({'K': 'z'})",
                "df.unique('K')",
                "df.group_by('K').agg(nw.len())",
                "df.join(other, on='K')",
                "df.explode('L')",
                "df.unpivot('K')",
            )
        ),
        *(
            (DuplicateError, text)
            for text in (
                "df.select('k', 'k')",
                "df.with_columns(nw.col('i'), nw.col('i') + 1)",
                "df.select(nw.struct('i', 'i'))",
                "df.rename({'k': 'i'})",
                "df.with_row_index('k', order_by='id')",
                "df.group_by('k').agg(nw.col('k').max())",
                "df.join(other, on='k', suffix='')",
                "df.unpivot('i', index='k', value_name='k')",
            )
        ),
        (InvalidOperationError, "df.explode('k')"),
        (InvalidOperationError, "df.filter(nw.col('paris') > '2024-01-01')"),
        (InvalidOperationError, "df.select(nw.col('paris') - nw.col('paris').cast(nw.Datetime))"),
        (TypeError, "nw.concat([df, other])"),
        (TypeError, "nw.concat([df.select('i', 'id'), df.select('id', 'i')])"),
        (ValueError, "df.select(nw.col('i').replace_strict([1, 1], [2, 3]))"),
        *(
            (NotImplementedError, text)
            for text in (
                "df.join_asof(other, on='id', strategy='nearest')",
                "df.select(nw.corr('i', 'x', method='spearman'))",
                "df.select(nw.col('s').str.replace('a', 'b', n=2))",
                "df.select(nw.col('i').rank().over(order_by='id'))",
                "df.select(nw.col('i').ewm_mean(com=1).over(order_by='id'))",
                *each("df.cast({'i': nw.@})", "UInt128 Categorical Float16"),
            )
        ),
        *(
            (bowstring.Error, text)
            for text in (
                "df.explode('l', 'ls')",
                "df.select(nw.col('i').replace_strict({7: 1}))",
                "df.select(nw.col('s') * 2)",
                "df.select(nw.col('i') * 2**62)",
                "df.select(nw.col('odd').cast(nw.Int64))",
                "df.select(nw.col('paris').dt.truncate('5ns'))",
                "df.group_by('k').agg((nw.col('x') - nw.col('x').mean()).max())",
                "df.drop(df.columns)",
            )
        ),
    ],
)
def test_misuse_is_an_error(ours, error, text):
    with pytest.raises(error):
        evaluate(text, ours).collect()


def test_the_differences_that_the_manual_states(context):
    frame = nw.from_native(context.sql("SELECT 3 AS n, 0.25 AS d, [1] AS l"))
    n, d = nw.col("n"), nw.col("d")
    result = frame.select(
        n**2, c=n.cum_prod().over(order_by="n"), q=d / 2, p=d * d, g=nw.col("l").list.get(5)
    )
    assert [str(value) for value in result.collect().row(0)] == [
        "9.0",
        "3.0",
        "0.125",
        "0.0625",
        "None",
    ]
    assert frame.select(n.cast(nw.UInt64) - n).collect_schema() == {"n": nw.Int128}


def test_two_columns_of_one_name_are_refused(context):
    with pytest.raises(DuplicateError, match="'n' 2 times"):
        nw.from_native(context.sql("FROM range(2) a(n), range(2) b(n)"))


def test_names_that_differ_in_case_across_a_join_are_told_apart(context):
    frame = nw.from_native(context.sql('FROM (SELECT 1 AS v) a, (SELECT 2 AS "V") b'))
    assert frame.select(nw.col("V") * 10 + nw.col("v")).collect().rows() == [(21,)]


def test_an_encoded_column_is_one_of_its_values(context):
    table = pa.table(
        {
            "text": pa.array(["a", "b"]).dictionary_encode(),
            "number": pa.array([1.5, float("nan")]).dictionary_encode(),
            "runs": pa.RunEndEncodedArray.from_arrays([2], [0.5]),
            "view": pa.array([[1], []], pa.list_view(pa.int8())),
        }
    )
    frame = nw.from_native(context.from_arrow(table))
    assert frame.collect_schema().dtypes() == [nw.String, nw.Float64, nw.Float64, nw.List(nw.Int8)]
    assert frame.collect_schema() == frame.collect().schema
    assert frame.select(nw.col("number", "runs").max()).collect().rows() == [(1.5, 0.5)]


def test_the_schema(context):
    schema = nw.from_native(context.from_arrow(TABLE)).collect_schema()
    assert schema == nw.from_native(POLARS).schema
    own = context.sql(
        "SELECT 1::HUGEINT AS h, ['a']::ENUM('b''', 'a')[] AS e, JSON '1' AS j,"
        " INTERVAL 1 DAY AS i, array_value(array_value(1, 2)) AS a"
    )
    frame = nw.from_native(own)
    assert frame.collect_schema().dtypes() == [
        nw.Int128,
        nw.List(nw.Enum(["b'", "a"])),
        nw.String,
        nw.Duration("us"),
        nw.Array(nw.Int32, (1, 2)),
    ]
    assert frame.collect("polars").schema == frame.collect_schema()
    unknown = nw.from_native(context.sql("SELECT uuid() AS u, MAP {1: 2} AS m"))
    assert unknown.collect_schema().dtypes() == [nw.Unknown, nw.Unknown]


@pytest.mark.parametrize("api", [nw, v1, v2])
@pytest.mark.parametrize(
    ("backend", "package"),
    [(None, "pyarrow"), *zip(*[["pyarrow", "pandas", "polars"]] * 2, strict=True)],
)
def test_a_frame_is_lazy_and_collects(context, api, backend, package):
    native = context.sql("FROM range(3) t(n)")
    frame = api.from_native(native)
    assert isinstance(frame, api.LazyFrame)
    assert frame.to_native() is native
    assert api.get_native_namespace(frame) is bowstring
    rows = frame.select(api.col("n") * 2).collect(backend)
    assert api.get_native_namespace(rows).__name__ == package
    assert rows["n"].to_list() == [0, 2, 4]


def test_nothing_runs_before_rows_are_asked_for(context):
    stream = context.from_arrow(pa.table({"x": [1.0, 2.0]}).to_reader())
    query = nw.from_native(stream).with_columns(nw.col("x") / nw.col("x").max())
    assert query.collect_schema() == {"x": nw.Float64}
    assert query.collect().rows() == [(0.5,), (1.0,)]


def test_the_result_is_an_ordinary_frame():
    context = bowstring.SessionContext(time_zone="Asia/Tokyo")
    context.register("awkward", TABLE)
    frame = nw.from_native(context.table("awkward"))
    assert frame.select(y=nw.col("x").abs()).to_native().lineage() == {"y": ["awkward.x"]}
    cases = [
        *expressions.ELEMENTWISE[::17],
        *expressions.NAMESPACES[::7],
        *expressions.WINDOWS[::9],
    ]
    query = frame.select("id", **{str(i): expressions.evaluate(c) for i, c in enumerate(cases)})
    native = query.sort("id").to_native()
    assert_same(context.sql(native.to_sql()).to_polars(), native.to_polars())


def test_sink_parquet(ours, here, refused):
    buffer = io.BytesIO()
    for target in ("rows", here / "rows.parquet", buffer):
        ours["df"].sink_parquet(target)
        assert_same(pl.read_parquet(target), pl.DataFrame(TABLES["df"]))
    confined = bowstring.SessionContext(file_access=False).sql("SELECT 1 AS n")
    with refused("access_denied"):
        nw.from_native(confined).sink_parquet("no.parquet")


def test_looking_at_the_plugin_loads_no_engine():
    script = (
        "import sys, narwhals; narwhals.from_native(object(), pass_through=True);"
        "print([name for name in sys.modules if name.startswith(('bowstring', 'pyarrow'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b"['bowstring_narwhals']\n"


def _parts(frame):
    """The class behind each kind of operation of a back end."""
    compliant = frame._compliant_frame
    namespace = compliant.__narwhals_namespace__()
    expr = namespace.all()
    grouped = compliant.group_by(["k"], drop_null_keys=False)
    accessors = [expr.str, expr.dt, expr.list, expr.struct, expr.name]
    return [*map(type, [compliant, grouped, namespace, namespace.selectors, expr, *accessors])]


def _operations(owner):
    """The public methods and the operators that are neither refused nor left as `...`."""
    return {
        name
        for name, method in inspect.getmembers(owner, inspect.isfunction)
        if re.fullmatch(r"[a-z]\w*|__(?!init|narwhals|native|class|subclass)\w+__", name)
        and not re.search(r":\s+\.\.\.\s*$", inspect.getsource(method))
    }


@pytest.fixture(scope="module")
def wanted(ours):
    """Each class of the plugin, and what its counterpart in the DuckDB back end can do."""
    import duckdb

    theirs = _parts(nw.from_native(duckdb.sql("SELECT 1 AS k")))
    return dict(zip(_parts(ours["df"]), map(_operations, theirs), strict=True))


def test_the_manual_lists_what_the_duckdb_back_end_has_and_the_plugin_lacks(wanted):
    manual = (Path(__file__).parents[2] / "docs/narwhals.md").read_text()
    cells = re.findall(r"^\| (`.*?) \|", manual.partition("## What is missing")[2], re.MULTILINE)
    missing = {name for owner, names in wanted.items() for name in names - _operations(owner)}
    assert missing == set(re.findall(r"`(\w+)`", " ".join(cells)))
    assert sum(map(len, wanted.values())) > 180


def test_every_operation_is_compared_with_polars(context, ours, wanted, monkeypatch):
    unused = {(own, name) for own, names in wanted.items() for name in names & _operations(own)}

    def spy(owner, name, method):
        def record(*arguments, **options):
            unused.discard((owner, name))
            return method(*arguments, **options)

        return record

    for owner, name in list(unused):
        monkeypatch.setattr(owner, name, spy(owner, name, getattr(owner, name)))
    frame = nw.from_native(context.from_arrow(TABLE))
    for text in [*expressions.CASES, *expressions.AGGREGATES]:
        expressions.evaluate(text)._to_compliant_expr(frame.__narwhals_namespace__())
    for text in [*ORDERED, *UNORDERED]:
        evaluate(text, ours).collect_schema()
    # These give no frame, and have tests of their own above.
    assert {name for _, name in unused} == {"collect", "sink_parquet", "is_native", "to_narwhals"}
