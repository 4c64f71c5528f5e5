"""Times as text by Polars' `%` codes, which are those of Rust's chrono and differ from SQL's."""

import re
from itertools import product

from bowstring._builders import call, when
from bowstring._errors import refusal, wrong_type
from bowstring._expr import Expr, lit

_CODE = re.compile(r"(%(?:[-:#]?[A-Za-z%+]|\.?[369]?f|))", re.DOTALL)
_COMMON = "YCymbBhdeaAwuUWGVjDFHkIlPpMSRTrt%"
_SQL_CODES = {
    **{f"%{letter}": f"%{letter}" for letter in _COMMON},
    **{f"%-{letter}": f"%-{letter}" for letter in "ymdejUWVHkIlMS"},
    "%c": "%a %b %e %T %Y",
    "%x": "%D",
    "%X": "%T",
    "%v": "%e-%b-%Y",
    "%n": "\n",
    "%f": "%n",
    "%3f": "%g",
    "%6f": "%f",
    "%9f": "%n",
    "%.3f": ".%g",
    "%.6f": ".%f",
    "%.9f": ".%n",
}
# What may stand for each code when text is read. chrono's fractions are optional.
_READ_AS = {
    **{code: [own] for code, own in _SQL_CODES.items() if code != "%f"},
    **{code: ["%z"] for code in ("%z", "%:z", "%#z")},
    "%s": ["%s"],
    "%.f": [".%f", ""],
    "%.3f": [".%f", ""],
    "%.6f": [".%f", ""],
    "%.9f": [".%n", ""],
}
_ISO_8601 = [
    *(f"%Y-%m-%d{gap}%H:%M{rest}" for rest in (":%S", ":%S.%f", "") for gap in "T "),
    "%Y-%m-%d",
]
_MOST_FRACTIONS = 4


def _split(format: str) -> list[str]:
    """The codes, and the text between them."""
    if not isinstance(format, str):
        raise wrong_type(format, "a format as a str")
    pieces = _CODE.split(format)
    spelled = (_split("%Y-%m-%dT%H:%M:%S%.f%:z") if each == "%+" else [each] for each in pieces)
    return [piece for each in spelled for piece in each if piece]


def _unknown(code: str, format: str) -> Exception:
    hint = "for a fraction of a second, write %.f" if code == "%f" else ""
    return refusal(f"the code {code} in {format!r} is not supported", hint, "not_supported")


def parse(text: Expr, format: str | None, strict: bool) -> Expr:
    function = "strptime" if strict else "try_strptime"
    if format is None:
        return text._call(function, _ISO_8601)
    pieces = _split(format)
    for piece in pieces:
        if piece.startswith("%") and piece not in _READ_AS:
            raise _unknown(piece, format)
    readings = [_READ_AS.get(piece, [piece]) for piece in pieces]
    if sum(len(each) > 1 for each in readings) > _MOST_FRACTIONS:
        raise refusal(f"{format!r} has too many fractions of a second")
    time = text._call(function, ["".join(each) for each in product(*readings)])
    if ["%z"] in readings:
        return time.dt.convert_time_zone("UTC")
    return time.dt.convert_time_zone("UTC").dt.replace_time_zone(None) if "%s" in pieces else time


def to_string(time: Expr, format: str) -> Expr:
    local = time._call("wall_clock")
    texts: list[Expr] = []
    run = ""
    for piece in _split(format):
        if piece in _SQL_CODES or not piece.startswith("%"):
            run += _SQL_CODES.get(piece, piece)
        else:
            texts += [local._call("strftime", run), _computed(piece, time, format)]
            run = ""
    text = local._call("strftime", run)
    for before in reversed(texts):
        text = before._call("||", text)
    return text


def _computed(code: str, time: Expr, format: str) -> Expr:
    """The text of a code that SQL's `strftime` lacks."""
    local = time._call("wall_clock")
    if code == "%.f":
        return local._call("strftime", ".%n").str.replace(r"\.0+$|(000)+$", "")
    if code == "%s":
        return time.dt.epoch("s").cast("VARCHAR")
    if code not in ("%z", "%:z"):
        raise _unknown(code, format)
    minutes = (local.dt.epoch("s") - time.dt.epoch("s") + 30) // 60
    sign = when(minutes < 0, "-").otherwise("+")
    layout = "%s%02d%02d" if code == "%z" else "%s%02d:%02d"
    return call("printf", lit(layout), sign, abs(minutes) // 60, abs(minutes) % 60)
