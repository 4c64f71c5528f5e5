"""The caller's Python variables, as tables for the names that a session lacks."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import ExitStack
from types import FrameType, TracebackType

from bowstring import _native, _streams
from bowstring._errors import Error, refusal
from bowstring._results import Results
from bowstring._sources import is_table_variable, native_source


class Variables:
    """Surrounds one call of the engine, which asks it for names from any thread.

    Unless the call `runs` its SQL, a stream that it has looked at can be used again.
    """

    def __init__(self, session: _native.Session, *, runs: bool = True) -> None:
        self._session = session
        self._runs = runs
        self._frame: FrameType | None = sys._getframe(1)
        self._opened: dict[int, tuple[object, _native.Frame]] = {}
        self._sources: ExitStack | None = None

    def __enter__(self) -> Variables:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._frame = None
        if self._sources is not None:
            self._sources.__exit__(kind, error, traceback)
        for value, _ in () if self._runs else self._opened.values():
            _streams.give_back(value)
        self._opened.clear()
        # The engine takes a refusal of `__call__` for a failure of the program's own code.
        cause = error.__cause__ if isinstance(error, Error) else None
        if isinstance(cause, Error) and getattr(cause, "_is_of_variable", False):
            raise cause from cause.__cause__

    def __call__(self, name: str) -> _native.Frame | None:
        try:
            value = self._find(name)
            return None if value is None else self._open(value)
        except Error as error:
            setattr(error, "_is_of_variable", True)  # noqa: B010
            raise

    def _find(self, name: str) -> object | None:
        frame = self._frame
        while frame is not None and _is_ours(frame):
            frame = frame.f_back
        if frame is None:
            return None
        if not _tables_named(name, frame.f_locals):
            _check_not_enclosing(name, frame)
        found = _tables_named(name, {**frame.f_globals, **frame.f_locals})
        if len(found) > 1:
            names = " and ".join(own for own, _ in found.values())
            message = f"the variables {names} both have this name, as names match in any case"
            raise refusal(message, "register one of them", "duplicate_alias")
        return next((value for _, value in found.values()), None)

    def _open(self, value: object) -> _native.Frame:
        if isinstance(value, Results):
            return value._frame
        if id(value) not in self._opened:
            self._sources = self._sources or ExitStack()
            source = self._sources.enter_context(native_source(value))
            self._opened[id(value)] = value, self._session.open(source)
        return self._opened[id(value)][1]


def _tables_named(name: str, variables: Mapping[str, object]) -> dict[int, tuple[str, object]]:
    return {
        id(value): (own, value)
        for own, value in list(variables.items())
        if isinstance(own, str) and own.lower() == name.lower() and is_table_variable(value)
    }


def _check_not_enclosing(name: str, inner: FrameType) -> None:
    """Python gives a nested function or a generator only the outer variables that its code names.

    A global must not stand in for the others. The stack's may be of another call of the function.
    """
    code, frame = inner.f_code, inner.f_back
    while frame is not None and "<locals>" in code.co_qualname:
        if any(constant is code for constant in frame.f_code.co_consts):
            if _tables_named(name, frame.f_locals):
                message = f"the variable {name} belongs to the enclosing {frame.f_code.co_name}()"
                raise refusal(message, "pass it as an argument, or register it", "unknown_table")
            code = frame.f_code
        frame = frame.f_back


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] == "bowstring"
