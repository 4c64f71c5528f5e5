"""Random times, intervals, formats and bins, with each part, overload and spelling."""

from datetime import datetime, timedelta
from random import Random

import pyarrow as pa
import pytest

import bowstring
from tests.differential import dialect
from tests.differential.typed.compare import difference
from tests.differential.typed.types import INSTANT, INTERVAL

ROWS = 200
CLOCK = ["hour", "minute", "second", "millisecond", "microsecond"]
OF_INTERVALS = ["millennium", "century", "decade", "year", "quarter", "month", "day", *CLOCK]
SPANS = [*OF_INTERVALS, "week", "yearweek", "isoyear", "dow", "isodow", "doy"]
OFFSETS = ["timezone", "timezone_hour", "timezone_minute"]
SHORT = [
    "y",
    "yrs",
    "mons",
    "d",
    "decs",
    "c",
    "cent",
    "mil",
    "w",
    "weekday",
    "hr",
    "hrs",
    "m",
    "mins",
    "s",
    "secs",
    "ms",
    "msecs",
    "us",
    "useconds",
]
# As in PostgreSQL, ours start in a year that ends in 1.
FROM_YEAR_ONE = {"century", "millennium"}
ZONES = ["UTC", "America/St_Johns", "Asia/Kathmandu", "Europe/Oslo"]


def random_rows(random):
    def moment():
        start = datetime(random.choice([1975, 1999, 2000, 2020, 2021]), random.randint(1, 12), 1)
        days = random.choice([-2, -1, 0, 1, random.randint(0, 30)])
        # Hours at which no zone's clock changes.
        time = random.choice([12 * 3600e6, random.randrange(9 * 3600 * 10**6, 17 * 3600 * 10**6)])
        return start + timedelta(days=days, microseconds=time)

    def interval():
        return tuple(
            random.choice([0, random.randint(-most, most)]) * unit
            for most, unit in [(30_000, 1), (100, 1), (10**12, 1000)]
        )

    def column(draw, type=None):
        return pa.array([None if random.random() < 0.05 else draw() for _ in range(ROWS)], type)

    return pa.table(
        {
            "id": range(ROWS),
            **{name: column(moment) for name in ("a", "b")},
            **{name: column(moment, INSTANT) for name in ("za", "zb")},
            **{name: column(lambda: moment().date()) for name in ("da", "db")},
            **{name: column(lambda: moment().time()) for name in ("ta", "tb")},
            "gap": column(interval, INTERVAL),
            "part": column(lambda: random.choice([*SPANS, "era", *SHORT])),
            "span": column(lambda: random.choice(["year", "quarter", "month", "day", *CLOCK])),
            "zone": column(lambda: random.choice(ZONES)),
            "format": column(lambda: random_format(random)),
            "low": column(lambda: random.randint(-(10 ** random.randint(0, 6)), 100)),
            "width": column(lambda: random.randint(1, 10 ** random.randint(1, 6))),
            "n": column(lambda: random.randint(1, 28), pa.int32()),
        }
    )


def random_format(random):
    # DuckDB garbles what follows %n.
    codes = [*"aAbBcdfgGhHIjmMpSTuUVwWxXyYz%", *(f"-{code}" for code in "dHIjmMSy")]
    return " ".join(f"%{code}" for code in random.sample(codes, 4))


def parts(random):
    for value in ("a", "za", "da"):
        names = [*SPANS, "era", "epoch", "julian", *(OFFSETS if value != "da" else [])]
        yield from (f"date_part('{name}', {value})" for name in names + random.sample(SHORT, 4))
        # DuckDB's lists take no parts of the clock from a date.
        listed = [name for name in names if value != "da" or name not in CLOCK]
        yield f"date_part({random.sample(listed, 3)}, {value})"
        yield f"date_part(part, {value})"
    for value, names in [("gap", OF_INTERVALS), ("ta", CLOCK)]:
        yield from (f"{name}({value})" for name in [*names, "epoch"])
        yield f"date_part({random.sample(names, 2)}, {value})"
    yield "date_part(span, gap)"
    for value in ("a", "za", "da", "ta"):
        yield from (
            f"{name}({value})" for name in ("epoch_ms", "epoch_us", "epoch_ns", "nanosecond")
        )
    yield from (f"{name}(gap)" for name in ("epoch_ms", "epoch_us", "nanosecond"))


def spans(random):
    for name in [*SPANS, "epoch", "julian"]:
        yield f"date_trunc('{name}', gap)"
        for a, b in [("a", "b"), ("da", "db"), ("za", "zb"), *[("ta", "tb")] * (name in CLOCK)]:
            if a != "za":
                yield f"date_sub('{name}', {a}, {b})"
            elif name != "isoyear":
                # Of instants, DuckDB counts months backwards by another rule than forwards.
                yield f"date_sub('{name}', least(za, zb), greatest(za, zb))"
            if name not in FROM_YEAR_ONE and a != "ta":
                yield f"date_trunc('{name}', {a})"
            # Of weeks, DuckDB counts the whole ones that have passed, and so it does of instants.
            if name not in {*FROM_YEAR_ONE, "week", "yearweek"} and a != "za":
                yield f"date_diff('{name}', {a}, {b})"
    yield from ("date_trunc(span, za)", "date_diff(span, a, b)", "date_sub(span, a, b)")
    yield from ("age(a, b)", "age(za, zb)", "age(da, db)", "normalized_interval(gap)")
    for width in ("to_months(n)", "to_days(n)", "to_minutes(7 * n)", "INTERVAL 2 WEEKS"):
        yield from (f"time_bucket({width}, {rest})" for rest in ("a", "a, b", "a, gap", "da, db"))
    for width in ("to_months(n)", "to_days(n)"):
        yield from (f"time_bucket({width}, {rest})" for rest in ("da", "da, to_days(low % 50)"))
        # There midnight has come twice, and DuckDB starts the day at the second.
        yield f"time_bucket({width}, za, nullif(zone, 'America/St_Johns'))"


def constructors(random):
    units = "millennia centuries decades years quarters months weeks days hours minutes"
    yield from (f"to_{unit}(n - 9)" for unit in units.split())
    yield from ("to_seconds(low / 8e0)", "to_milliseconds(low / 8e0)", "to_microseconds(low)")
    yield from ("make_date(n * 99)", "make_date({'day': n, 'year': 2000 + n, 'month': 2})")
    yield from (f"make_timestamp{kind}(low)" for kind in ("", "_ms", "_ns", "tz"))
    yield from (f"make_timestamptz(2020, 7, n, 12, n, 1.5{zone})" for zone in ("", ", zone"))
    yield from ("timezone(zone, a)", "timezone(zone, za)", "days_in_month(za)", "isfinite(a)")
    yield from ("gap + ta", "ta + da", "n + da", "gap + a")
    for name in ("range", "generate_series"):
        yield f"{name}(a, a + INTERVAL 9 DAYS, to_hours(5 * n))"
        yield f"{name}(za, za - INTERVAL 90 DAYS, -to_days(n))"
    # DuckDB rounds a negative highest bound up by one step too many.
    yield "equi_width_bins(low, abs(low) + width, n, true)"
    yield "equi_width_bins(low, low + width, n, false)"
    yield "equi_width_bins(abs(low) / 7.31e0, (abs(low) + width) / 7.31e0, n, true)"
    yield "equi_width_bins(a, a + to_days(n), n, false)"


def formats(random):
    for _ in range(15):
        yield f"strftime({random.choice(['a', 'za', 'da'])}, '{random_format(random)}')"
        yield f"strftime('{random_format(random)}', a)"
    for codes in [
        "G V u",
        "G V",
        "G",
        "G u",
        "Y U w",
        "Y W w",
        "Y U",
        "Y W",
        "Y j",
        "c",
        "x X",
        "Y m d T n",
        "x T g",
        "x I M p",
    ]:
        format = " ".join(f"%{code}" for code in codes.split())
        yield f"strptime(strftime(a, '{format}'), '{format}')"
    yield "strptime(strftime(a, '%c ') || zone, '%c %Z')"
    either = "CASE WHEN n > 14 THEN strftime(a, '%x') ELSE strftime(a, '%d/%m/%Y %H') END"
    yield f"strptime({either}, ['%d/%m/%Y %H', '%x'])"
    yield f"try_strptime({either}, ['%H', '%x'])"
    for format in ("%Y %m %d", "%Y/%-m/%-d", "%Y-%m-15 (BC)", "%x   %X", "%x 24:00:00"):
        yield f"strftime(a, '{format}')::TIMESTAMP"
    yield from (f"strftime(a, '{format}')::TIME" for format in ("%c", "%X+02"))
    for unit in SHORT:
        if unit != "weekday":
            yield f"('@ ' || n || ' {unit} {random.choice(['', 'ago'])}')::INTERVAL"


@pytest.mark.parametrize("family", [parts, spans, constructors, formats])
@pytest.mark.parametrize("seed", range(len(ZONES)))
def test_random_times_agree_with_duckdb(seed, family):
    random = Random(seed)
    rows = random_rows(random)
    context = bowstring.SessionContext(threads=1, time_zone=ZONES[seed], batch_size=64)
    context.register("t", rows)
    peer = dialect.open_peer([f"SET TimeZone = '{ZONES[seed]}'"])
    peer.from_arrow(rows).create("t")
    faults = []
    for expression in family(random):
        query = f"SELECT id, {expression} AS x FROM t"
        ours, theirs = context.sql(query).to_arrow(), peer.execute(query).to_arrow_table()
        if fault := difference(ours, theirs, 1e-12):
            faults.append(f"{expression}: {fault}")
    assert not faults, "\n".join(faults)


def test_a_format_that_is_a_column_acts_as_a_constant():
    context = bowstring.SessionContext(threads=1, time_zone="Europe/Oslo")
    context.register("t", rows := random_rows(Random(0)).drop_null().slice(0, 30))
    peer = dialect.open_peer(["SET TimeZone = 'Europe/Oslo'"])
    ours = context.sql("SELECT strftime(za, format) AS x FROM t").to_arrow()["x"].to_pylist()
    for found, row in zip(ours, rows.select(["za", "format"]).to_pylist(), strict=True):
        query = f"SELECT strftime(TIMESTAMPTZ '{row['za']}', '{row['format']}')"
        assert (found,) == peer.execute(query).fetchone()
