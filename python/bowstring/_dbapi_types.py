"""The constructors and type objects of PEP 249, and a cursor's description of a column."""

import datetime as dt
import re
from collections import UserString
from typing import NamedTuple

Date = dt.date
Time = dt.time
Timestamp = dt.datetime
Binary = bytes


def DateFromTicks(ticks: float) -> dt.date:
    """The local date, that many seconds after the epoch."""
    return dt.date.fromtimestamp(ticks)


def TimeFromTicks(ticks: float) -> dt.time:
    """The local time of day, that many seconds after the epoch."""
    return dt.datetime.fromtimestamp(ticks).time()


def TimestampFromTicks(ticks: float) -> dt.datetime:
    """The local date and time, that many seconds after the epoch."""
    return dt.datetime.fromtimestamp(ticks)


class TypeObject:
    """Equal to the `type_code` of each SQL type of one kind."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str | UserString):
            return re.fullmatch(self._pattern, str(other), re.DOTALL) is not None
        return self is other

    __hash__ = object.__hash__


STRING = TypeObject(r"VARCHAR( COLLATE [\w.]+)?|JSON|ENUM\(.*\)")
BINARY = TypeObject("BLOB")
NUMBER = TypeObject(r"U?((TINY|SMALL|BIG|HUGE)INT|INTEGER)|REAL|DOUBLE|DECIMAL\(.*\)")
DATETIME = TypeObject(r"DATE|TIME\w*")
ROWID = TypeObject("(?!)")


class Column(NamedTuple):
    """An item of `Cursor.description`. `type_code` equals the SQL type's name."""

    name: str
    type_code: str | UserString
    display_size: None
    internal_size: None
    precision: int | None
    scale: int | None
    null_ok: bool


def describe(name: str, sql_type: str, is_nullable: bool) -> Column:
    if digits := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", sql_type):
        return Column(name, sql_type, None, None, int(digits[1]), int(digits[2]), is_nullable)
    # Polars guesses a type from the words in a str, and takes a STRUCT for a STRING.
    code = sql_type if sql_type.isidentifier() else UserString(sql_type)
    return Column(name, code, None, None, None, None, is_nullable)
