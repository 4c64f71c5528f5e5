"""What `Expr.str`, `Expr.dt`, `Expr.list` and `Expr.json` share."""

from bowstring._errors import refusal, wrong_type
from bowstring._expr import Expr
from bowstring._spellings import OwnSpellings

_LARGEST = 2**62


class Namespace(OwnSpellings):
    __slots__ = ("_value",)

    def __init__(self, value: Expr) -> None:
        self._value = value

    def _call(self, function: str, *operands: object) -> Expr:
        return self._value._call(function, *operands)


def position(given: int) -> int:
    """An offset, cut to a size that still is past every end, and that a BIGINT can add to."""
    if not hasattr(given, "__index__"):
        raise wrong_type(given, "an int")
    return max(-_LARGEST, min(int(given), _LARGEST - 1))


def size(given: int) -> int:
    if position(given) < 0:
        raise refusal(f"a length cannot be negative, as {given} is")
    return position(given)
