"""`Expr`'s methods and namespaces. Each case is run as it is written, here and in Polars."""

import datetime as dt
import math
from decimal import Decimal

import polars as pl
import pytest
from awkward import POLARS, TABLE, assert_same, each

import bowstring
from bowstring import Window, call, col, lit, selectors
from bowstring import functions as F

SCALARS = [
    *each("@.@()", "i x odd", "abs floor ceil is_nan is_not_nan is_finite is_infinite"),
    *each("@.sign()", "i x"),
    *each("@.clip(@)", "i x odd cents", ["0", "None, 2", "-1, 3", "j", "None, j"]),
    *each("@.round(@, mode='half_@')", "x odd", "0 1", "to_even away_from_zero"),
    *each("i.is_between(0, j + 5, '@')", "both left right none"),
    *each("i.is_in(@)", ["[2, 7]", "[2, None]", "[None]", "[]", "{25}"]),
    *each("odd.fill_nan(@)", "None 0 x"),
    *each("(x.abs() + 1).@", "sqrt() exp() log() log(2) log10() pow(2) pow(x)"),
    "odd.is_in([math.nan])",
    "odd.is_in([])",
    "s.is_in(['k', ''])",
    "s.fill_null('k')",
    "i.fill_null(j)",
    "day.clip(dt.date(2000, 1, 1), dt.date(2023, 1, 1))",
]
STRINGS = [
    *each("s.str.@()", "len_chars len_bytes to_lowercase to_uppercase to_titlecase"),
    *each("s.str.@(@)", "starts_with ends_with strip_prefix strip_suffix split", "'a' '.' '' part"),
    *each("s.str.strip_chars@(@)", ["", "_start", "_end"], ["", "'ab'", "''", "'🎉b'"]),
    *each("s.str.@(@, literal=@)", "contains count_matches", "'.' 'a.' 'k' ''", "True False"),
    *each("s.str.slice(@, @)", "0 1 9 -1 -3 -5 -50", "None 0 2 4"),
    *each("s.str.@(@)", "head tail", "0 2 -2 50 -50 j"),
    *each("s.str.@(@)", "pad_start pad_end", ["0", "4", "6, 'é'"]),
    *each("s.str.zfill(@)", "0 1 5 9"),
    *each("s.str.extract(@)", ["'a(.)'", "'(x)?b'", "'(a)(.)', 2", "'[0-9]+', 0"]),
    *each(
        "s.str.@(@, @, literal=@)",
        "replace replace_all",
        "'a' '(.)b' '.'",
        ["''", "'<$0>'", "'$$\\\\1'", "'k'"],
        "True False",
    ),
    "s.str.replace_all('(a)(.)', '${2}x$1')",
    "s.str.replace_all('', '-')",
    "s.str.replace('a', part.fill_null(''), literal=True)",
    "s.str.contains(part, literal=True)",
    "s.str.extract_all('[a-z]+')",
]
_INSTANTS = "t ms ns paris nepal"
_PARTS = "year iso_year quarter month week day weekday ordinal_day days_in_month"
_FORMATS = [
    "'%F %T%.f'",
    "'%-d/%-m/%y %l%P, %j %U %W %V %G %u %w %C %%'",
    "'%a %A %b %B %e %D %R %r %I%p %k'",
    "'%c|%x|%X|%v|%s|%t%n'",
    "'%.3f %.6f %.9f %3f %6f %9f %f'",
]
TIMES = [
    *each("@.dt.@()", f"{_INSTANTS} day", f"{_PARTS} month_start month_end"),
    *each(
        "@.dt.@()", f"{_INSTANTS} clock", "hour minute second millisecond microsecond nanosecond"
    ),
    *each("@.dt.@()", _INSTANTS, "date time"),
    *each("@.dt.epoch('@')", "t ns paris day", "ns us ms s d"),
    *each("@.dt.to_string(@)", "t ns paris", _FORMATS),
    *each("@.dt.strftime(@)", "paris nepal", "'%z' '%+' 'at%:z.'"),
    *each("@.dt.truncate('@')", _INSTANTS, "1y 2y 1q 5mo 1w 2w 1d 3d 1h 7m 1h30m 1s 250ms"),
    *each("day.dt.truncate('@')", "1y 1mo 1w 3d"),
    *each("@.dt.offset_by('@')", f"{_INSTANTS} day", "1y -1mo 1q 1d -1w 24h -90m 1mo2d3h 0d"),
    *each("@.dt.convert_time_zone('America/St_Johns')@", _INSTANTS, ["", ".dt.hour()"]),
    *each("@.dt.replace_time_zone(@)", "t ns paris nepal", "None 'UTC' 'Asia/Tokyo'"),
    *each("span.dt.total_@()", "days hours minutes seconds milliseconds microseconds nanoseconds"),
    *each("(@ - t.max().over(id * 0)).dt.total_@()", "t", "days seconds microseconds"),
    *each("t.dt.to_string(@).str.to_datetime()", ["'%F %T'", "'%FT%T%.f'"]),
    *(f"paris.dt.to_string({f}).str.to_datetime({f})" for f in ("'%+'", "'%d.%m.%Y %T%.f %z'")),
    *(f"ns.dt.to_string({f}).str.to_datetime({f})" for f in ("'%F %T%.9f'", "'%c'")),
    "ns.clip(dt.datetime(1971, 1, 1)).dt.to_string('%s').str.to_datetime('%s')",
    "t.dt.truncate(dt.timedelta(minutes=15))",
    "t.dt.timestamp()",
    "day.dt.to_string('%d %b %Y').str.to_date('%d %b %Y')",
    "day.dt.to_string('%F').str.to_date()",
    "t.dt.to_string('%H.%M').str.to_time('%H.%M')",
    "t.dt.to_string('%T').str.to_time()",
    "s.str.to_date('%F', strict=False)",
]
LISTS = [
    *each("@.list.@()", "l ls lx", "len first last min n_unique reverse drop_nulls sort"),
    *each("l.list.@()", "max mean median"),
    *each("lb.list.@()", "any all"),
    *each("l.list.slice(@, @)", "0 1 9 -1 -3 -7", "None 0 2 4"),
    *each("l.list.@(@)", "head tail", "0 2 9"),
    *each("l.list.contains(@)", "1 8 None j"),
    *each("l.list.sort(descending=@, nulls_last=@)", "True False", "True False"),
    "ls.list.contains('a')",
    "ls.list.join('k')",
]
AGGREGATES = [
    *each("@.@()", "i x", "mean min max count len null_count n_unique std var median first last"),
    *each("@.@()", "s day odd", "min n_unique"),
    *each("x.@(ddof=@)", "std var", "0 2 3"),
    *each("x.quantile(@, '@')", "0 0.25 0.5 0.7 1", "nearest lower higher midpoint linear"),
    "x.quantile(0.4, 'equiprobable')",
    "x.quantile(0.5)",
    "t.median()",
    "b.any()",
    "b.all()",
    "x.sum().fill_null(0)",
    "(x.max() - x.min()) / x.count().clip(1)",
]


def evaluate(text, column):
    names = {name: column(name) for name in TABLE.column_names}
    return eval(text, {"dt": dt, "math": math, **names})


@pytest.fixture(scope="module")
def frame():
    # No answer may depend on the session's zone.
    return bowstring.SessionContext(time_zone="America/Los_Angeles").from_arrow(TABLE)


def values(frame, expr):
    return frame.select(v=expr).to_arrow()["v"].to_pylist()


@pytest.mark.parametrize("text", [*SCALARS, *STRINGS, *TIMES, *LISTS])
def test_a_method_gives_polars_answer(frame, text):
    ours = frame.select(v=evaluate(text, frame.__getitem__)).to_polars()
    assert_same(ours, POLARS.select(v=evaluate(text, pl.col)), types=text not in SCALARS)


@pytest.mark.parametrize("text", AGGREGATES)
def test_an_aggregate_gives_polars_answer(frame, text):
    ours, theirs = evaluate(text, frame.__getitem__), evaluate(text, pl.col)
    assert_same(frame.agg(v=ours).to_polars(), POLARS.select(v=theirs))
    assert_same(frame.limit(0).agg(v=ours).to_polars(), POLARS.head(0).select(v=theirs))
    assert_same(
        frame.group_by("k").agg(v=ours).to_polars().sort("k"),
        POLARS.group_by("k").agg(v=theirs).sort("k"),
    )
    assert_same(
        frame.select("id", v=ours.over("k")).sort("id").to_polars(),
        POLARS.select("id", v=theirs.over("k")),
    )


@pytest.mark.parametrize(
    "text",
    [
        "(x - x.mean()).over('k')",
        "x.n_unique().over('k', 'b')",
        "x.n_unique().over(['k', 'b'])",
        "x.count().over(id % 2)",
        "x.mean().round(1, 'half_to_even').alias('other').over('k')",
        "x.mean().over('k', order_by='id')",
        "x.first().over('k', order_by=-id)",
        "x.last().over('k', order_by=-id)",
    ],
)
def test_over_takes_plain_keys(frame, text):
    ours = frame.select("id", v=evaluate(text, col)).sort("id").to_polars()
    assert_same(ours, POLARS.select("id", v=evaluate(text, pl.col)))


def test_a_clause_reaches_every_aggregate(frame):
    x, running = col("x"), Window(order_by="id", rows=(None, 0))
    assert values(frame, (x.max() - x.min()).filter(x > 0)) == [98.75]
    assert values(frame, x.n_unique().filter(col("k") == "b")) == [2]
    assert values(frame.sort("id"), x.null_count().over(running)) == [0] * 4 + [1] * 3 + [2] * 3
    assert values(frame, x.count().over()) == values(frame, x.count().over(window=None)) == [8] * 10
    assert values(frame, x.first(order_by=col("id").desc())) == [100]
    assert values(frame.limit(0), x.implode()) == [[]]


def test_a_clause_on_an_aggregate_leaves_those_inside_it(frame):
    total = frame.group_by("k").agg(v=col("id").sum().sum().over())
    assert values(total, "v") == [45] * 5


def test_own_functions_take_clauses_as_before(context):
    class Total:
        n = 0

        def update(self, numbers):
            self.n += sum(numbers.to_pylist())

        def merge(self, other):
            self.n += other.n

        def finish(self):
            return self.n

    context.register_aggregate("total", Total, ["BIGINT"], "BIGINT")
    context.register_function("twice", lambda n: n.to_numpy() * 2, ["BIGINT"], "BIGINT")
    numbers = context.sql("FROM range(3) t(n)")
    assert values(numbers.group_by("n").agg(v=call("total", F.sum("n")).over()), "v") == [3] * 3
    assert values(numbers.sort("n"), (call("twice", "n") - F.max("n")).over()) == [-2, 0, 2]


def test_the_differences_that_the_manual_states(frame, refused):
    none = frame.limit(0)
    assert values(none, col("i").sum()) == [None]
    assert values(frame, col("l").list.sum())[:4] == [7, None, None, None]
    assert values(frame, col("l").list.get(1))[4:6] == [None, 1]
    assert math.isnan(values(frame, col("odd").max())[0])
    one = frame.limit(1)
    assert values(one, lit(Decimal("2.5")).round()) == [3]
    assert values(one, lit("é").str.contains(r"\w")) == [False]
    assert values(one, lit("ß").str.to_uppercase()) == ["ẞ"]
    twice = lit(dt.datetime(2024, 10, 27, 2, 30)).dt.replace_time_zone("Europe/Paris")
    assert values(one, twice.dt.to_string("%z")) == ["+0100"]
    for undefined in (lit(-1).sqrt(), lit(0).log()):
        with refused("out_of_range"):
            values(one, undefined)


def test_the_methods_of_lists_that_polars_spells_otherwise(frame):
    own, other = col("l").list, pl.col("l").list
    for ours, theirs in [
        *((own.get(i), other.get(i, null_on_oob=True)) for i in (0, 2, -1, -4, 2**40)),
        (own.get(col("j")), other.get(pl.col("j"), null_on_oob=True)),
        (own.unique(), other.unique(maintain_order=True)),
        (col("lx").list.unique(), pl.col("lx").list.unique(maintain_order=True)),
        (own.transform(lambda e: e * 2), other.eval(pl.element() * 2)),
        (own.filter(lambda e: e > 1), other.filter(pl.element() > 1)),
    ]:
        assert_same(frame.select(v=ours).to_polars(), POLARS.select(v=theirs))


def test_json(context):
    text = '{"a": [1, {"b c": "é"}], "n": null}'
    documents = context.sql("SELECT unnest([?, '[]', NULL]) AS doc", [text])
    json = col("doc").json
    for expr, expected in [
        (json.extract("a").json.extract(1), ['{"b c":"é"}', None, None]),
        (json.extract_string('$.a[1]."b c"'), ["é", None, None]),
        (json.extract_string("doc"), [None, None, None]),
        (json.exists("n"), [True, False, None]),
        (json.type(), ["OBJECT", "ARRAY", None]),
        (json.keys(), [["a", "n"], [], None]),
        (json.array_length("/a"), [2, None, None]),
        (col("doc").str.head(2).json.is_valid(), [False, True, None]),
        (json.extract("a").json.decode("INT[]", strict=False), [[1, None], None, None]),
        (json.keys().json.encode(), ['["a","n"]', "[]", None]),
    ]:
        assert values(documents, expr) == expected, expr


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("invalid_argument", "x.quantile(-0.5)"),
        ("invalid_argument", "x.quantile(0.5, 'cubic')"),
        ("invalid_argument", "x.round(1, 'up')"),
        ("invalid_argument", "x.is_between(0, 1, 'open')"),
        ("invalid_argument", "s.is_in('abc')"),
        ("invalid_argument", "x.over('k')"),
        ("invalid_argument", "(x.sum().over('k') - x.mean()).over('b')"),
        ("invalid_argument", "x.filter(b).sum()"),
        ("invalid_query", "x.abs().over('k')"),
        ("invalid_argument", "s.str.slice(0, -1)"),
        ("invalid_argument", "s.str.slice('k')"),
        ("invalid_argument", "s.str.pad_start(3, 'ab')"),
        ("invalid_argument", "s.str.replace('(a)', '$1x')"),
        ("invalid_argument", "s.str.contains('(')"),
        ("invalid_cast", "s.str.to_date()"),
        ("invalid_cast", "paris.dt.to_string('%+').str.to_datetime()"),
        ("not_supported", "s.str.to_datetime('%S.%f')"),
        ("not_supported", "paris.dt.to_string('%Z')"),
        ("not_supported", "t.dt.to_string('100%')"),
        ("invalid_argument", "t.dt.truncate('1 day')"),
        ("invalid_argument", "t.dt.truncate('0d')"),
        ("invalid_argument", "t.dt.truncate('1mo1d')"),
        ("invalid_argument", "t.dt.offset_by('9999999999y')"),
        ("invalid_argument", "t.dt.convert_time_zone('Mars/Olympus')"),
        ("type_mismatch", "t.dt.total_seconds()"),
        ("type_mismatch", "i.dt.year()"),
        ("type_mismatch", "i.str.len_chars()"),
        ("invalid_cast", "s.json.decode('INT')"),
    ],
)
def test_misuse_is_coded(frame, refused, code, text):
    with refused(code):
        values(frame, evaluate(text, col))


@pytest.mark.parametrize(
    ("text", "ours"),
    [
        ("x.isNull", "is_null"),
        ("x.notna", "is_not_null"),
        ("x.astype", "cast"),
        ("x.nunique", "n_unique"),
        ("x.cumsum", "Window"),
        ("s.str.lower", "to_lowercase"),
        ("s.str.startswith", "starts_with"),
        ("t.dt.dayofweek", "1 for Monday"),
        ("l.list.eval", "transform"),
    ],
)
def test_another_spelling_names_ours(text, ours):
    with pytest.raises(AttributeError, match=f"write .*{ours}"):
        evaluate(text, col)


def test_a_selector_takes_methods(frame):
    numbers, same = selectors.by_name("i", "x"), pl.col("i", "x")
    assert_same(frame.agg(numbers.n_unique()).to_polars(), POLARS.select(same.n_unique()))
    ours = frame.sort("id").select(numbers.fill_nan(0).is_between(0, 3).null_count().over("k"))
    assert_same(ours.to_polars(), POLARS.select(same.is_between(0, 3).null_count().over("k")))


def test_to_sql_keeps_the_answers():
    context = bowstring.SessionContext(time_zone="Asia/Tokyo")
    context.register("awkward", TABLE)
    texts = [*SCALARS[::9], *STRINGS[::9], *TIMES[::9], *LISTS[::9]]
    query = context.table("awkward").select(
        evaluate(text, col).alias(str(i)) for i, text in enumerate(texts)
    )
    assert_same(context.sql(query.to_sql()).to_polars(), query.to_polars())
