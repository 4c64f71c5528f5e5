"""Every Arrow layout, as a value that passes through and as a key."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest

import bowstring

LONG = "a text too long to be inline"
TEXT_TYPES = [pa.string(), pa.large_string(), pa.string_view()]
INTEGER_TYPES = [pa.type_for_alias(f"{u}int{w}") for w in (8, 16, 32, 64) for u in ("", "u")]
LIST_TYPES = [pa.list_, pa.large_list, pa.list_view, pa.large_list_view, lambda t: pa.list_(t, 2)]
MOMENTS = dt.datetime(1969, 12, 31, 23, 59, 59), dt.datetime(2020, 2, 29)

# A type, and two of its values in ascending order.
COMPARABLE = [
    (pa.bool_(), False, True),
    *[(t, 1, 127) for t in INTEGER_TYPES],
    (pa.uint64(), 1, 2**64 - 1),
    (pa.int64(), -(2**63), 2**63 - 1),
    *[(t, -1.5, 2.0) for t in (pa.float16(), pa.float32(), pa.float64())],
    *[
        (t, Decimal("-1.5"), Decimal("2.0"))
        for t in (
            pa.decimal32(5, 1),
            pa.decimal64(15, 1),
            pa.decimal128(15, 1),
            pa.decimal128(38, 1),
            pa.decimal256(30, 1),
        )
    ],
    *[(t, LONG, LONG + "!") for t in TEXT_TYPES],
    *[(t, "", "b") for t in [*TEXT_TYPES, pa.dictionary(pa.int8(), pa.string())]],
    *[
        (t, b"\x00a", b"\xffb")
        for t in (pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(2))
    ],
    *[(t, dt.date(1900, 1, 1), dt.date(2020, 1, 1)) for t in (pa.date32(), pa.date64())],
    *[(t, dt.time(1), dt.time(23, 59)) for t in (pa.time32("s"), pa.time64("us"), pa.time64("ns"))],
    *[
        (pa.timestamp(u, z), *MOMENTS)
        for u in ("s", "ms", "us", "ns")
        for z in (None, "Asia/Tokyo")
    ],
    *[(pa.duration(u), dt.timedelta(-3, 1), dt.timedelta(400)) for u in ("s", "ns")],
    (pa.month_day_nano_interval(), (0, 1, 0), (1, 0, 5)),
    *[(make(pa.string()), ["a", LONG], ["a", None]) for make in LIST_TYPES],
    (
        pa.struct([("x", pa.int8()), ("l", pa.list_(pa.int8()))]),
        {"x": 1, "l": []},
        {"x": 1, "l": [2]},
    ),
]


def column(table, sql):
    context = bowstring.SessionContext(batch_size=2)
    context.register("t", table)
    result = context.sql(sql).to_arrow()
    result.validate(full=True)
    return result.column(0)


@pytest.mark.parametrize(("type", "low", "high"), COMPARABLE, ids=str)
def test_a_type_is_a_join_group_and_sort_key(type, low, high):
    values = pa.array([low, high, None, low, high], type).slice(1)
    table = pa.table({"c": pa.chunked_array([values.slice(0, 1), values.slice(1)])})
    high, _, low, _ = values.to_pylist()

    assert column(table, "FROM t").to_pylist() == [high, None, low, high]
    assert column(table, "FROM t ORDER BY c").to_pylist() == [low, high, high, None]
    assert column(table, "FROM t ORDER BY c DESC LIMIT 2").to_pylist() == [None, high]
    assert column(table, "SELECT count(*) FROM t GROUP BY c ORDER BY c").to_pylist() == [1, 2, 1]
    assert column(table, "SELECT max(c) = min(c) FROM t").to_pylist() == [False]
    joined = column(table, "SELECT b.c FROM t a LEFT JOIN t b USING (c) ORDER BY 1")
    assert joined.to_pylist() == [low, high, high, high, high, None]


@pytest.mark.parametrize(
    "values",
    [
        pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int8())),
        pa.array([Decimal(10**50), None, Decimal(1)], pa.decimal256(60, 0)),
        pa.array([b"0123456789abcdef", None, b"fedcba9876543210"], pa.uuid()),
        pa.nulls(3),
    ],
    ids=lambda values: str(values.type),
)
def test_other_types_pass_through(values):
    table = pa.table({"i": [0, 1, 2], "c": values})
    result = column(table, "SELECT b.c FROM t a LEFT JOIN t b ON b.i = a.i - 1 ORDER BY a.i DESC")
    assert result.type == values.type
    assert result.to_pylist() == [None, values[0].as_py(), None]


def test_fixed_width_columns_are_not_copied():
    values = pa.array(range(1000))
    assert (
        column(pa.table({"c": values}), "FROM t").chunk(0).buffers()[1].address
        == values.buffers()[1].address
    )


def test_a_dictionary_entry_that_no_row_uses_raises_no_error():
    values = pa.DictionaryArray.from_arrays([0, 0, 0, 0], ["7", "seven"])
    assert column(pa.table({"c": values}), "SELECT c::INT FROM t").to_pylist() == [7] * 4


@pytest.mark.parametrize("type", [pa.duration("s"), pa.duration("ms"), pa.date64()], ids=str)
def test_days_beyond_32_bits_do_not_wrap_round(refused, type):
    far = pa.array([86_400_000 * 10**10], type)
    sql = "SELECT c::INTERVAL FROM t" if pa.types.is_duration(type) else "FROM t"
    with refused("out_of_range"):
        column(pa.table({"c": far}), sql)
    hidden = pa.Array.from_buffers(type, 1, [pa.py_buffer(b"\0"), far.buffers()[1]])
    assert column(pa.table({"c": hidden}), sql).to_pylist() == [None]
