"""Every function of SQL, under each of its names. One that Python reserves ends in `_`.

A str argument is always a column's name, so text is written `lit("text")`. Any other value is a
literal.

    from bowstring import functions as F, lit

    orders.group_by(F.date_trunc(lit("month"), "day")).agg(F.sum("total"), F.count())
"""

import keyword as _keyword
from collections.abc import Callable as _Callable

from bowstring import _builders, _native
from bowstring._expr import Expr as _Expr


def _make(name: str, python_name: str, manual: str) -> _Callable[..., _Expr]:
    def function(*arguments: object) -> _Expr:
        return _builders.call(name, *arguments)

    function.__name__ = function.__qualname__ = python_name
    function.__doc__ = f"{manual}\n\nA str argument is a column's name; for text, use `lit`."
    return function


def _make_all() -> dict[str, _Callable[..., _Expr]]:
    made: dict[str, _Callable[..., _Expr]] = {}
    for names, signature, description, _ in _native.built_in_functions():
        for name in filter(str.isidentifier, names):
            python_name = name + "_" * _keyword.iskeyword(name)
            made[python_name] = _make(name, python_name, f"{signature}\n\n{description}")
    return made | {"struct_pack": _builders.struct}


# Last, as `filter`, `list` or `sorted` may be among the names.
_functions = _make_all()
__all__ = sorted(_functions)
globals().update(_functions)
