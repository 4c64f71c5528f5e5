"""Narwhals' expressions on a bowstring frame, against the same on a Polars frame."""

import datetime as dt
import math
from decimal import Decimal
from zoneinfo import ZoneInfo

import narwhals as nw
import narwhals.selectors as ncs
import pytest
from awkward import POLARS, TABLE, assert_same, each

import bowstring

_NUMBERS = "i x odd real"
_COMPARISONS = "== != < <= > >="
_INSTANTS = "t ms ns paris nepal"
_ORDERS = ["order_by='order'", "'k', order_by=['b', 'order']"]
ELEMENTWISE = [
    *each("@ @ @", _NUMBERS, "+ - * / // %", "j x odd 2 -0.5 0"),
    *each("@ @ @", "3 -1.5", "+ - * / // %", "j odd"),
    *each("@ @ @", "i odd real", _COMPARISONS, "x odd 0.1 2 None"),
    *each("@ @ @", "s", _COMPARISONS, "part 'k'"),
    *each("@ ** @", "x odd 2.0", "j x odd"),
    *each("u @ 2", "+ * / // %"),
    *each("cents @ @", "+ - > ==", "cents 2"),
    *each("b @ @", "& |", "(i>0) True False"),
    *each("@ @ b", "True False", "& |"),
    *each("i @ j", "& |"),
    *each("b @ @", "+ *", "i x 2"),
    *each("~@", "b i u"),
    *each("-@", "i odd cents span"),
    "t - t.max()",
    *(f"{name} - {name}.min()" for name in ("ms", "ns", "paris", "day", "span")),
    *each("@ @ dt.timedelta(days=1, hours=@)", "t paris day", "+ -", "0 5"),
    "ms + span",
    "span + ms",
    "span / span.max()",
    "s + part",
    "s + 'k'",
    "t > dt.datetime(2021, 1, 3)",
    "day <= dt.date(2021, 1, 3)",
    *each("@ > dt.date(@)", "paris nepal", "2020,3,1 2021,1,3 2000,1,1 2024,10,27"),
    "paris - day",
    "span > dt.timedelta(0)",
    "paris >= dt.datetime(2024, 3, 31, 3, 30, tzinfo=ZoneInfo('Europe/Paris'))",
    *each("@.@()", _NUMBERS, "abs floor ceil sqrt exp log sin cos is_null is_nan is_finite"),
    *each("@.round(@)", "i x odd real cents", "0 1"),
    *each("@.clip(@)", "i x odd", ["0", "None, 2", "-1, 3", "j", "'j', 9"]),
    *each("i.is_between(0, j + 5, '@')", "both left right none"),
    *each("i.is_in(@)", ["[2, 7]", "[2, None]", "[]", "(25,)"]),
    *each("@.fill_null(@)", "i x real", "0 j"),
    "u.fill_null(0)",
    *each("@.fill_nan(@)", "odd real i", "None 1"),
    *each("x.is_close(@)", ["odd", "3.4, abs_tol=0.2", "i, rel_tol=0.5"]),
    *each("i.replace_strict(@)", ["{2: 'two', 7: None}, default='k'", "{None: 0}, default=j"]),
    "odd.is_close(odd, nans_equal=True)",
    "x.log(2)",
    "s.fill_null('k')",
    "s.is_in(['k', ''])",
    "odd.is_in([math.nan, 0.0])",
    "real.is_in([0.1])",
    "day.is_in([dt.date(2021, 1, 3)])",
    "k.replace_strict(list('abcd'), [1, 2, 3, 4], return_dtype=nw.Float64)",
    "record.struct.field('a.b')",
    "record.struct.field('V')",
]
CASTS = [
    *each("@.cast(nw.@)", "i x b cents", "Int16 Int64 Int128 Float32 Float64 String"),
    *each("@.cast(nw.@)", "i odd", "Boolean String"),
    *each("@.cast(nw.@)", "u", "UInt64 Float64"),
    *each("j.abs().cast(nw.@)", "Int8 Int32 UInt8 UInt16 UInt32"),
    *each("@.cast(nw.Decimal(9, @))", "i cents x", "1 3"),
    *each("@.cast(nw.@)", f"{_INSTANTS} day", "Date Int64 String Datetime Datetime('ns')"),
    *each("@.cast(nw.Datetime('@', 'Asia/Tokyo'))", "t paris day i", "ms us"),
    *each("@.cast(nw.Time)", "t paris"),
    *each("i.cast(nw.@)", "Date Datetime Datetime('ns') Duration Duration('ms') Duration('ns')"),
    *each("span.cast(nw.@)", "Int64 Duration('ns')"),
    "t.dt.to_string('%FT%T%.f').cast(nw.Datetime)",
    "paris.dt.to_string('%+').cast(nw.Datetime('us', 'UTC'))",
    "(t - t.max()).cast(nw.Duration('ms'))",
    "clock.cast(nw.Int64)",
    "i.cast(nw.String).cast(nw.Int32)",
    "s.cast(nw.Binary)",
    "k.cast(nw.Enum(list('dcba'))).cast(nw.UInt32)",
    "k.cast(nw.Enum(['d', 'c', \"'\", 'b', 'a']))",
    "l.cast(nw.List(nw.Float64))",
    "nw.list(x, x).cast(nw.List(nw.Int64))",
    "nw.list(i, j).cast(nw.Array(nw.Int64, 2))",
    "nw.struct(i, s).cast(nw.Struct({'i': nw.Float64, 's': nw.String}))",
    "nw.struct(x).cast(nw.Struct({'x': nw.Int64}))",
]
NAMESPACES = [
    *each("s.str.@()", "len_chars to_lowercase to_uppercase to_titlecase head tail"),
    *each("s.str.@(@)", "starts_with ends_with", "'a' '' part"),
    *each("s.str.strip_chars@(@)", ["", "_start", "_end"], ["", "'ab'"]),
    *each("s.str.contains(@, literal=@)", "'a.' 'k'", "True False"),
    *each("s.str.slice(@, @)", "1 -3 -5", "None 2"),
    *each("s.str.@(@)", "pad_start pad_end", ["2", "6, 'é'"]),
    *each("s.str.@('(.)b', @, literal=@)", "replace replace_all", "'$1\\\\' 'k'", "True False"),
    *each("s.str.replace('a', '-', n=@)", "0 -1"),
    *each("s.str.split(@)", "'.' ''"),
    "s.str.zfill(5)",
    "s.str.contains(part, literal=True)",
    "s.str.replace_all('a', k.fill_null(''), literal=True)",
    "t.dt.to_string('%F %T').str.to_datetime()",
    "paris.dt.to_string('%F %T%z').str.to_datetime('%F %T%z')",
    "day.dt.to_string('%d/%m/%Y').str.to_date('%d/%m/%Y')",
    "day.dt.to_string('%F').str.to_date()",
    "clock.dt.to_string('%H.%M').str.to_time('%H.%M')",
    "clock.dt.to_string('%T').str.to_time()",
    *each("@.dt.@()", _INSTANTS, "date year month day hour minute second ordinal_day weekday"),
    *each("@.dt.@()", "ms nepal", "millisecond microsecond nanosecond"),
    *each("@.dt.timestamp('@')", "t nepal day", "ms us ns"),
    *each("@.dt.truncate('@')", _INSTANTS, "1y 2q 3mo 2d 1h 15m 1s 5ms 1us"),
    *each("@.dt.offset_by('@')", f"{_INSTANTS} day", "1y -1q 1mo -1d 24h 5m 7s"),
    *each("@.dt.convert_time_zone('America/St_Johns')@", "t paris", ["", ".dt.day()"]),
    *each("@.dt.replace_time_zone(@)", _INSTANTS, "None 'Asia/Tokyo'"),
    *each("span.dt.total_@()", "minutes seconds milliseconds microseconds nanoseconds"),
    "ns.dt.offset_by('7ns')",
    *each("@.list.@()", "l lx", "len min max mean median sum"),
    *each("@.list.unique(maintain_order=True)", "l ls lx"),
    *each("l.list.contains(@)", "1 8 None"),
    *each("@.list.sort(descending=@, nulls_last=@)", "l lx", "True False", "True False"),
    "nw.list(i, j).list.get(1)",
    "ls.list.contains('a')",
]
FUNCTIONS = [
    *each("nw.@_horizontal(@)", "sum mean min max", ["i, j", "x, odd, 1", "'i', 'x'"]),
    *each("nw.@_horizontal(b, i > 0, ignore_nulls=@)", "any all", "True False"),
    *each("nw.concat_str(s, i, odd, b, t, paris, separator='k', ignore_nulls=@)", "True False"),
    *each("nw.lit(@)", ["1", "1.5", "'k'", "True", "b'\\xff'", "Decimal('1.50')", "[1, None]"]),
    *each("nw.lit(@)", ["dt.date(1, 1, 1)", "dt.timedelta(-1.5)", "{'a': 1, 'A': 'k'}"]),
    *each("nw.lit(@)", ["None, nw.Int8", "1, nw.Float32", "[], nw.List(nw.String)"]),
    "nw.lit(dt.datetime(2024, 1, 1, tzinfo=ZoneInfo('Asia/Tokyo')))",
    "nw.sum_horizontal(b, i > 0)",
    "nw.sum_horizontal(s, part)",
    "nw.coalesce(i, 'j', nw.lit(0))",
    "nw.coalesce(u, nw.lit(0))",
    "nw.format('{}: {}', 'k', x)",
    "nw.when(b).then(i)",
    "nw.when(b, i > 0).then(x).otherwise(x.mean())",
    "nw.when(b).then(u).otherwise(0)",
    "nw.when(i > 5).then(nw.lit('k')).when(b).then('s').otherwise(nw.lit(''))",
    "nw.struct(i, 'x', other=s)",
    "nw.struct(i.max(), j)",
    "nw.list('i', j, 1)",
    "nw.nth(3)",
    "nw.nth(-4, 4)",
    "nw.exclude('id', 'k')",
    "nw.col('i', 'x').fill_null(0) * 2",
    *each("nw.col('i', 'x').name.@", "prefix('a.') suffix('*') to_uppercase() map(str.title)"),
    "i.alias('OTHER').name.to_lowercase()",
    "i.alias('other').name.keep()",
    *each("ncs.@", "string() boolean() categorical() enum() datetime() matches('^l.?$')"),
    *each("ncs.@", ["by_dtype(nw.Int8, nw.Date)", "datetime('ns', '*')", "datetime(None, None)"]),
    "ncs.numeric() & ~ncs.matches('^i')",
    "~(ncs.numeric() | ncs.string())",
    "ncs.all()",
    "ncs.boolean() | ncs.matches('^[sb]$')",
    "ncs.by_dtype(nw.Float64) - 1",
    "ncs.by_dtype(nw.Float64).min() - x",
]
WINDOWS = [
    *each("@.cum_@(reverse=@).over(@)", "i odd", "sum min max count", "True False", _ORDERS),
    *each("x.cum_prod(reverse=@).over(@)", "True False", _ORDERS),
    *each("@.@.over(@)", "i u t day", "diff() shift(1) shift(-2) shift(0)", _ORDERS),
    *each("@.is_@_distinct().over(@)", "i odd", "first last", _ORDERS),
    *each("i.fill_null(strategy='@', limit=@).over(@)", "forward backward", "None 0 1", _ORDERS),
    *each(
        "x.rolling_@(@).over(@)",
        "sum mean var std",
        ["2", "3, min_samples=1", "4, min_samples=2, center=True"],
        _ORDERS,
    ),
    *each("x.rolling_@(4, min_samples=1, ddof=@).over(order_by='id')", "var std", "0 2"),
    *each(
        "@.rank('@', descending=@)@",
        "i odd",
        "average min max dense",
        "True False",
        ["", ".over('k')"],
    ),
    *each("@.is_@()@", "i odd", "unique duplicated", ["", ".over('k')"]),
    *each("s.@().over(@)", "first last", _ORDERS),
    "s.rank('ordinal')",
    "i.is_unique().over('k', order_by='id')",
    "(x - x.mean()).over('k', 'b')",
    "(x / x.sum()).abs().over('k')",
    "(i.cum_sum() + j.shift(1)).over(order_by='order')",
    "x.shift(1).fill_null(x.max()).over('k', order_by='order')",
    "nw.sum_horizontal(i.max(), j).over('k')",
    "nw.col('i', 'x').cum_max().over(order_by='id')",
]
AGGREGATES = [
    *each("@.@()", "i x odd b", "sum mean min max count len null_count n_unique"),
    *each("@.@()", "i x odd", "median std var skew kurtosis"),
    *each("@.@()", "s day paris span cents", "min max n_unique"),
    *each("@.sum()", "span cents u"),
    *each("@.@()", "cents t", "mean median"),
    "span.mean().dt.total_seconds()",
    *each("x.@(ddof=@)", "std var", "0 2"),
    *each("@.quantile(0.3, '@')", "i x", "nearest lower higher midpoint linear"),
    *each("s.@(order_by=@)", "first last", ["'order'", "['b', 'order']"]),
    *each("b.@()", "any all"),
    *each("nw.@('x')", "sum mean median min max"),
    *each("nw.cov(i, 'j', ddof=@)", "0 1 2"),
    *each("(id * 0).any_value(ignore_nulls=@)", "True False"),
    "nw.corr(i, j)",
    "nw.len()",
    "(x.max() - x.min()) / nw.len()",
    "(x * 2).sum().round(1).cast(nw.String).str.pad_start(7).str.pad_end(9)",
    "nw.when(b).then(i).sum()",
    "nw.col('i', 'x').max()",
]
CASES = [*ELEMENTWISE, *CASTS, *NAMESPACES, *FUNCTIONS, *WINDOWS]


def evaluate(text):
    names = {name: nw.col(name) for name in TABLE.column_names}
    modules = {"nw": nw, "ncs": ncs, "dt": dt, "math": math}
    return eval(text, {"Decimal": Decimal, "ZoneInfo": ZoneInfo, **modules, **names})


@pytest.fixture(scope="module")
def frame():
    # No answer may depend on these.
    context = bowstring.SessionContext(
        time_zone="America/Los_Angeles", default_order="desc", default_null_order="nulls_last"
    )
    return nw.from_native(context.from_arrow(TABLE))


def check(frame, query):
    ours, theirs = query(frame), query(nw.from_native(POLARS.lazy()))
    rows = ours.collect("polars")
    assert_same(rows.to_native(), theirs.collect().to_native())
    assert ours.collect_schema() == rows.schema


@pytest.mark.filterwarnings("ignore:Casting from String to DateTime")
@pytest.mark.parametrize("text", CASES)
def test_an_expression_gives_polars_answer(frame, text):
    check(frame, lambda df: df.select(evaluate(text), row="id").sort("row"))


@pytest.mark.parametrize("text", AGGREGATES)
def test_an_aggregate_gives_polars_answer(frame, text):
    expr = evaluate(text)
    check(frame, lambda df: df.select(expr))
    check(frame, lambda df: df.filter(nw.col("id") < 0).select(expr))
    check(frame, lambda df: df.group_by("k").agg(expr).sort("k"))
    check(frame, lambda df: df.select(expr, row="id").sort("row"))
    check(frame, lambda df: df.select(expr.over("k"), row="id").sort("row"))


def test_expressions_take_an_empty_frame(frame):
    for text in CASES[::11]:
        check(frame, lambda df, text=text: df.head(0).select(evaluate(text), row="id"))
