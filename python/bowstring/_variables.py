"""The caller's Python variables, as tables for the names that a session lacks."""

from __future__ import annotations

import sys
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
        visible = {} if frame is None else {**frame.f_globals, **frame.f_locals}
        found = {
            id(value): (own, value)
            for own, value in visible.items()
            if isinstance(own, str) and own.lower() == name.lower() and is_table_variable(value)
        }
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


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] == "bowstring"
