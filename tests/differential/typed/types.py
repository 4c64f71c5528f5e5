"""Every SQL type, with everyday values and with the values at its edges."""

import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa

INTERVAL = pa.month_day_nano_interval()
INSTANT = pa.timestamp("us", "UTC")
NAMES = {
    pa.null(): "INTEGER",
    pa.bool_(): "BOOLEAN",
    pa.int8(): "TINYINT",
    pa.int16(): "SMALLINT",
    pa.int32(): "INTEGER",
    pa.int64(): "BIGINT",
    pa.uint8(): "UTINYINT",
    pa.uint16(): "USMALLINT",
    pa.uint32(): "UINTEGER",
    pa.uint64(): "UBIGINT",
    pa.float32(): "REAL",
    pa.float64(): "DOUBLE",
    pa.string(): "VARCHAR",
    pa.binary(): "BLOB",
    pa.date32(): "DATE",
    pa.time64("us"): "TIME",
    pa.timestamp("s"): "TIMESTAMP_S",
    pa.timestamp("ms"): "TIMESTAMP_MS",
    pa.timestamp("us"): "TIMESTAMP",
    pa.timestamp("ns"): "TIMESTAMP_NS",
    INTERVAL: "INTERVAL",
}


def name_of(type):
    if pa.types.is_decimal(type):
        return f"DECIMAL({type.precision},{type.scale})"
    if pa.types.is_list(type):
        return name_of(type.value_type) + "[]"
    if pa.types.is_map(type):
        return f"MAP({name_of(type.key_type)}, {name_of(type.item_type)})"
    if pa.types.is_struct(type):
        return f"STRUCT({', '.join(f'{field.name} {name_of(field.type)}' for field in type)})"
    return "TIMESTAMPTZ" if is_instant(type) else NAMES[type]


def is_instant(type):
    return pa.types.is_timestamp(type) and type.tz is not None


def is_number(type):
    return pa.types.is_integer(type) or pa.types.is_floating(type) or pa.types.is_decimal(type)


def holds(type, test):
    """Whether the type passes the test, or a type inside it does."""
    return test(type) or any(holds(type.field(i).type, test) for i in range(type.num_fields))


@dataclass(frozen=True)
class Domain:
    column: str
    type: pa.DataType
    everyday: list
    extreme: list


def integers(column, type):
    bits, is_signed = type.bit_width, pa.types.is_signed_integer(type)
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if is_signed else (0, 2**bits - 1)
    everyday = [n for n in (-7, -1, 0, 1, 2, 3, 5, 10, 49, 100) if n >= low]
    return Domain(column, type, everyday, [low, low + 1, high - 1, high, high // 3])


def decimals(column, precision, scale):
    texts = ["-2.5", "-0.1", "0", "0.1", "0.25", "0.3", "1", "1.5", "2.5", "7", "12.34"]
    largest = Decimal("9" * precision + f"e-{scale}")
    return Domain(
        column,
        pa.decimal128(precision, scale),
        [Decimal(text) for text in texts if -Decimal(text).as_tuple().exponent <= scale],
        [largest, largest.copy_negate(), Decimal(f"1e-{scale}")],
    )


FLOATS = [-2.5, -1.0, 0.0, 0.125, 0.5, 1.0, 1.5, 2.0, 2.75, 3.0, 10.0, 100.25]
NOT_FINITE = [math.nan, math.inf, -math.inf]
WORDS = ["a", "b", "ab", "A b", "1", "12", "a,b,c", " pad ", "a long text that is not inline"]
ODD_WORDS = ["", "é", "größe", "日本語", "😀x", "it's", "%_", "\t", "a long text, é, not inline"]
# Around the clock changes of New York, and at the ends of months and of ISO years.
MOMENTS = [
    datetime(2020, 2, 29, 12),
    datetime(2021, 1, 3, 13, 45, 7),
    datetime(2023, 1, 31, 23, 59, 59),
    datetime(2024, 3, 10, 6, 40),
    datetime(2024, 3, 10, 7, 10),
    datetime(2024, 11, 3, 5, 40),
    datetime(2024, 11, 3, 6, 40),
    datetime(2024, 12, 30),
]
FAR_MOMENTS = [datetime(1, 1, 3), datetime(1969, 12, 31, 23, 59, 59), datetime(9999, 12, 29, 23)]
FINE_MOMENTS = [moment.replace(microsecond=250_001) for moment in FAR_MOMENTS[1:]]
HOUR = 3_600_000_000_000

DOMAINS = [
    Domain("flag", pa.bool_(), [True, False], []),
    *(integers(f"i{bits}", pa.type_for_alias(f"int{bits}")) for bits in (8, 16, 32, 64)),
    *(integers(f"u{bits}", pa.type_for_alias(f"uint{bits}")) for bits in (8, 16, 32, 64)),
    Domain("f32", pa.float32(), FLOATS, [*NOT_FINITE, 2.0**127, 2.0**-149, 2.0**24]),
    Domain("f64", pa.float64(), FLOATS, [*NOT_FINITE, 2.0**1023, 5e-324, 2.0**53]),
    decimals("d4", 4, 2),
    decimals("d18", 18, 3),
    decimals("d38", 38, 10),
    decimals("whole", 30, 0),
    Domain("txt", pa.string(), WORDS, ODD_WORDS),
    Domain("word", pa.string(), WORDS[:4], ODD_WORDS),
    Domain("bytes", pa.binary(), [b"a", b"ab", b"some bytes, not inline"], [b"", b"\0", b"\xff"]),
    Domain("dt", pa.date32(), [m.date() for m in MOMENTS], [m.date() for m in FAR_MOMENTS]),
    Domain("tm", pa.time64("us"), [m.time() for m in MOMENTS], [time.max, time(0, 0, 0, 1)]),
    Domain("ts_s", pa.timestamp("s"), MOMENTS, FAR_MOMENTS),
    Domain("ts_ms", pa.timestamp("ms"), MOMENTS, FAR_MOMENTS),
    Domain("ts", pa.timestamp("us"), MOMENTS, FAR_MOMENTS + FINE_MOMENTS),
    Domain("ts_ns", pa.timestamp("ns"), MOMENTS, [FINE_MOMENTS[0], datetime(2262, 1, 1)]),
    Domain(
        "tz",
        INSTANT,
        [moment.replace(tzinfo=UTC) for moment in MOMENTS],
        [FINE_MOMENTS[0].replace(tzinfo=UTC)],
    ),
    # No two are equal, as 1 month and 30 days would be, of which a grouping may keep either.
    Domain(
        "gap",
        INTERVAL,
        [(0, 0, HOUR // 4), (0, 0, 2 * HOUR), (0, 1, 0), (0, 7, 0), (1, 0, 0), (14, 0, 0)],
        [(0, 0, 0), (-1, 0, 0), (0, -3, -HOUR), (2, 3, 4 * HOUR + 1000), (1200, 0, 0)],
    ),
    Domain("ints", pa.list_(pa.int32()), [[1], [3, 1, 2], [2, 2]], [[], [None], [2**31 - 1, None]]),
    Domain("words", pa.list_(pa.string()), [["a"], ["b", "a"]], [[], ["", None], ["é", "é"]]),
    Domain("grid", pa.list_(pa.list_(pa.int64())), [[[1], [2, 3]], [[4]]], [[], [[], None]]),
    Domain(
        "tags",
        pa.map_(pa.string(), pa.int32()),
        [[("a", 1)], [("a", 2)], [("b", 1), ("a", 1)], [("a", 1), ("b", 1)]],
        [[], [("", None), ("é", 2**31 - 1)]],
    ),
    Domain(
        "pair",
        pa.struct([("n", pa.int64()), ("w", pa.string())]),
        [{"n": 1, "w": "a"}, {"n": 1, "w": "b"}, {"n": 2, "w": "a"}],
        [{"n": None, "w": None}, {"n": -(2**63), "w": "é"}],
    ),
]


def literal(value, type):
    """The value as SQL that both engines read alike."""
    if value is None:
        text = "NULL"
    elif pa.types.is_list(type):
        text = f"[{', '.join(literal(item, type.value_type) for item in value)}]"
    elif pa.types.is_struct(type):
        text = "{" + ", ".join(f"'{f.name}': {literal(value[f.name], f.type)}" for f in type) + "}"
    elif pa.types.is_map(type):
        pairs = (f"{literal(k, type.key_type)}: {literal(v, type.item_type)}" for k, v in value)
        text = "MAP {" + ", ".join(pairs) + "}"
    elif isinstance(value, bytes):
        text = "'" + "".join(f"\\x{byte:02X}" for byte in value) + "'"
    elif type == INTERVAL:
        text = f"'{value[0]} months {value[1]} days {value[2] // 1000} microseconds'"
    else:
        spelt = format(value, "f") if isinstance(value, Decimal) else str(value)
        text = "'" + spelt.replace("'", "''") + "'"
    return f"CAST({text} AS {name_of(type)})"


def bare_literal(value, type):
    """As people write it beside a column, where its own type is another than the column's."""
    if isinstance(value, int | Decimal) and not isinstance(value, bool) and abs(value) < 10**9:
        return f"({value:f})" if isinstance(value, Decimal) else f"({value})"
    if isinstance(value, float) and value in FLOATS:
        return f"({value})"
    if isinstance(value, date | time) or (isinstance(value, str) and "'" not in value):
        return f"'{value}'"
    return literal(value, type)
