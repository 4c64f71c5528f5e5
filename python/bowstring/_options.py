import datetime
import os
from collections.abc import Mapping, Sequence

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
