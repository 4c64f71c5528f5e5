from __future__ import annotations

import datetime as dt
import re
from typing import Literal

from bowstring._errors import refusal, wrong_type
from bowstring._expr import Expr, lit
from bowstring._lazy import pa
from bowstring._methods import formats
from bowstring._methods.base import Namespace
from bowstring._options import check_choice

TimeUnit = Literal["ns", "us", "ms"]
EpochUnit = Literal["ns", "us", "ms", "s", "d"]

_MONTHS = {"y": 12, "q": 3, "mo": 1}
_DAYS = {"w": 7, "d": 1}
_NANOSECONDS = {"h": 3600 * 10**9, "m": 60 * 10**9, "s": 10**9, "ms": 10**6, "us": 1000, "ns": 1}
_TERM = r"([0-9]{1,19})(y|q|mo|w|d|h|ms|m|s|us|ns)"
_FIRST_MONDAY = dt.datetime(1970, 1, 5)


class TimeMethods(Namespace):
    """`Expr.dt`. An instant is read in its column's own zone, where SQL takes the session's."""

    __slots__ = ()

    def _local(self) -> Expr:
        return self._call("wall_clock")

    def _part(self, function: str) -> Expr:
        return self._local()._call(function)

    def year(self) -> Expr:
        """The year."""
        return self._part("year")

    def iso_year(self) -> Expr:
        """The year of the ISO week."""
        return self._part("isoyear")

    def quarter(self) -> Expr:
        """The quarter, 1 to 4."""
        return self._part("quarter")

    def month(self) -> Expr:
        """The month, 1 to 12."""
        return self._part("month")

    def week(self) -> Expr:
        """The ISO week, 1 to 53."""
        return self._part("week")

    def day(self) -> Expr:
        """The day of the month."""
        return self._part("day")

    def weekday(self) -> Expr:
        """1 for Monday to 7 for Sunday."""
        return self._part("isodow")

    def ordinal_day(self) -> Expr:
        """The day of the year, from 1."""
        return self._part("dayofyear")

    def days_in_month(self) -> Expr:
        """How many days the month has."""
        return self._part("days_in_month")

    def hour(self) -> Expr:
        """The hour."""
        return self._part("hour")

    def minute(self) -> Expr:
        """The minute."""
        return self._part("minute")

    def second(self) -> Expr:
        """The whole seconds."""
        return self._part("second")

    def millisecond(self) -> Expr:
        """The fraction of the second, in milliseconds."""
        return self._part("millisecond") % 10**3

    def microsecond(self) -> Expr:
        """The fraction of the second, in microseconds."""
        return self._part("microsecond") % 10**6

    def nanosecond(self) -> Expr:
        """The fraction of the second, in nanoseconds."""
        return self._part("nanosecond") % 10**9

    def date(self) -> Expr:
        """The date."""
        return self._local().cast("DATE")

    def time(self) -> Expr:
        """The time of day."""
        return self._local().cast("TIME_NS")

    def epoch(self, time_unit: EpochUnit = "us") -> Expr:
        """The whole units since 1970 began in UTC."""
        check_choice("time_unit", time_unit, EpochUnit)
        if time_unit in ("s", "d"):
            return self.epoch("ms") // (1000 if time_unit == "s" else 86_400_000)
        return self._call(f"epoch_{time_unit}")

    def timestamp(self, time_unit: TimeUnit = "us") -> Expr:
        """The same as `epoch`."""
        return self.epoch(time_unit)

    def to_string(self, format: str) -> Expr:
        """As text, by Polars' `%` codes. `%.f` is the fraction of a second, if there is one."""
        return formats.to_string(self._value, format)

    def strftime(self, format: str) -> Expr:
        """The same as `to_string`."""
        return self.to_string(format)

    def truncate(self, every: str | dt.timedelta) -> Expr:
        """The start of its span of a length such as "15m", "1w" or "3mo", counted from 1970."""
        months, days, nanoseconds = _span(every)
        in_weeks = isinstance(every, str) and "w" in every
        origin = _FIRST_MONDAY if in_weeks else _FIRST_MONDAY.replace(day=1)
        start = _interval(months, days, nanoseconds)._call("time_bucket", self._local(), origin)
        return self._call("with_wall_clock", start)

    def offset_by(self, by: str) -> Expr:
        """Later by a span such as "1mo2d" or "-90m". Days and longer units follow the calendar."""
        months, days, nanoseconds = _span(by)
        moved = self._value
        if months or days:
            moved = self._call("with_wall_clock", self._local() + _interval(months, days, 0))
        if nanoseconds:
            moved = (moved + _interval(0, 0, nanoseconds))._call("cast_to_type", self._value)
        return moved

    def month_start(self) -> Expr:
        """The same time of day, on the first of the month."""
        return self._later_by_days(1 - self.day())

    def month_end(self) -> Expr:
        """The same time of day, on the last of the month."""
        return self._later_by_days(self.days_in_month() - self.day())

    def _later_by_days(self, days: Expr) -> Expr:
        return self._call("with_wall_clock", self._local() + days._call("to_days"))

    def convert_time_zone(self, time_zone: str) -> Expr:
        """The same instant in another zone. A timestamp without one counts as UTC."""
        return self._call("with_time_zone", time_zone)

    def replace_time_zone(self, time_zone: str | None) -> Expr:
        """The same wall clock in another zone, or in none. Of two such instants, the later."""
        if time_zone is None:
            return self._local()
        return lit(time_zone)._call("timezone", self._local()).dt.convert_time_zone(time_zone)

    def total_days(self) -> Expr:
        """The whole days of 24 hours in a duration or an interval."""
        return self.total_hours()._call("/", 24)

    def total_hours(self) -> Expr:
        """The whole hours in a duration or an interval."""
        return self.total_minutes()._call("/", 60)

    def total_minutes(self) -> Expr:
        """The whole minutes in a duration or an interval."""
        return self.total_seconds()._call("/", 60)

    def total_seconds(self) -> Expr:
        """The whole seconds in a duration or an interval."""
        return self.total_milliseconds()._call("/", 1000)

    def total_milliseconds(self) -> Expr:
        """The whole milliseconds in a duration or an interval."""
        return self._value.cast("INTERVAL")._call("epoch_ms")

    def total_microseconds(self) -> Expr:
        """The whole microseconds in a duration or an interval."""
        return self._value.cast("INTERVAL")._call("epoch_us")

    def total_nanoseconds(self) -> Expr:
        """The nanoseconds in a duration or an interval."""
        return self._value.cast("INTERVAL")._call("epoch_ns")


def _span(given: str | dt.timedelta) -> tuple[int, int, int]:
    """The months, days and nanoseconds of a span in Polars' notation."""
    if isinstance(given, dt.timedelta):
        return 0, 0, given // dt.timedelta(microseconds=1) * 1000
    if not isinstance(given, str):
        raise wrong_type(given, 'a span such as "1d"')
    if not re.fullmatch(f"[-+]?({_TERM})+", given):
        raise refusal(
            f"{given!r} is not a span of time",
            'write numbers with the units y, q, mo, w, d, h, m, s, ms, us or ns, as in "1h30m"',
        )
    sign = -1 if given.startswith("-") else 1

    def total(units: dict[str, int]) -> int:
        return sign * sum(int(n) * units.get(unit, 0) for n, unit in re.findall(_TERM, given))

    return total(_MONTHS), total(_DAYS), total(_NANOSECONDS)


def _interval(months: int, days: int, nanoseconds: int) -> Expr:
    return lit(pa.MonthDayNano([months, days, nanoseconds]))
