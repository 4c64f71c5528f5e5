"""Dates, times and maths."""

import pyarrow as pa

from tests.differential.difference import Difference, is_floating, some
from tests.differential.typed.types import is_instant

PARAMETERS = {
    "interval": pa.types.is_interval,
    "origin": ("ts", "dt", "INTERVAL 3 HOURS", "INTERVAL '-1 month'"),
    "plain time": ("ts",),
    "ticks": ("i32", "small", "1600000000123", "(-1)"),
    "whole number": pa.types.is_integer,
    "exact fraction": ("d4", "i32", "small", "0.25e0"),
    "low": ("0", "(-small)", "(-977)"),
    "high": ("10", "(small * 31)", "12345"),
    "bins": ("1", "7", "(small + 1)"),
    "nice": ("true", "false", "flag"),
    "tie places": ("0", "(-1)", "2"),
    "template": ("'YYYY-MM-DD'",),
    "inside one": ("0.5", "(small / 5e0)", "(-0.99)"),
}
SIGNATURES = {
    "with_wall_clock": "(plain time, plain time)",
    "with_time_zone": "(plain time, 'zone')",
    "date_sub": "('part', t, t)",
    "age": "(t[, t])",
    "make_timestamp_ms": "(ticks)",
    "make_timestamp_ns": "(ticks)",
    "to_seconds": "(exact fraction)",
    "to_milliseconds": "(exact fraction)",
    "fmod": "(exact fraction, divisor)",
    "round_even": "(exact fraction, tie places)",
    "gcd": "(whole number, whole number)",
    "lcm": "(whole number, whole number)",
    "atanh": "(inside one)",
}
DIFFERENCES = [
    Difference(
        "no two calls agree",
        "current_localtime current_localtimestamp",
        around="({} IS NULL)",
    ),
    Difference("the same", "ago", around="(now() - {} > INTERVAL 1 HOUR)"),
    Difference(
        "DuckDB lacks it, and tests/sql/functions/to_char.slt has PostgreSQL's answers",
        "to_char",
        lambda value, _: not pa.types.is_date(value),
    ),
    Difference("the same", "to_char", peer="strftime({0}, '%Y-%m-%d')"),
    Difference("DuckDB counts back from an instant by another rule", "date_sub", some(is_instant)),
    Difference(
        "DuckDB's make_timestamptz carries a part that is out of range", refusal="there is no time"
    ),
    Difference("DuckDB's types have no zone of their own", "wall_clock", some(is_instant)),
    Difference("the same", "wall_clock", peer="{0}"),
    Difference("the same", "with_wall_clock", peer="CASE WHEN {0} IS NOT NULL THEN {1} END"),
    Difference("the same", "with_time_zone", peer="timezone('UTC', {0})", around="epoch_us({})"),
    Difference(
        "today is the day in the session's zone, as in PostgreSQL",
        "age",
        lambda *types: len(types) == 1,
        peer="age(current_date::TIMESTAMP, {0})",
    ),
    Difference("DuckDB's formula rounds", "fmod", some(is_floating)),
]
