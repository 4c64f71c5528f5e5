import datetime
import operator
import os
from collections.abc import Mapping, Sequence
from typing import SupportsIndex, get_args

from bowstring._errors import refusal, wrong_type

Path = str | os.PathLike[str]
Option = str | bool | int | datetime.date | Sequence[str] | Mapping[str, str] | None
NativeOptions = dict[str, tuple[list[str], list[str]]]


def native_options(options: Mapping[str, Option]) -> NativeOptions:
    """Each option as its values and their names. None stands for the default."""
    native: NativeOptions = {}
    for name, value in options.items():
        if isinstance(value, Mapping):
            native[name] = [str(item) for item in value.values()], [str(key) for key in value]
        elif isinstance(value, Sequence) and not isinstance(value, str):
            native[name] = [str(item) for item in value], []
        elif value is not None:
            native[name] = [str(value)], []
    return native


def check_choice(name: str, given: object, choices: object) -> None:
    """`choices` is a Literal."""
    if given not in get_args(choices):
        raise refusal(f"{name} cannot be {given!r}", f"use {', '.join(get_args(choices))}")


def whole_number(given: object, hint: str = "") -> int:
    if not isinstance(given, SupportsIndex):
        raise wrong_type(given, "an int", hint)
    if not -(2**63) <= operator.index(given) < 2**63:
        raise refusal(f"{given} does not fit in 64 bits", code="out_of_range")
    return operator.index(given)
