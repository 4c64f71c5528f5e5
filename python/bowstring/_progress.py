"""A progress bar for the main thread's long queries, in a terminal or a notebook."""

from __future__ import annotations

import os
import sys
import threading
import time
from contextlib import suppress
from typing import Any, ClassVar

from bowstring import _native

_DELAY = 1.0
_INTERVAL = 0.1
_CLEAR_LINE = "\r\x1b[K"


def show_progress(enabled: bool) -> None:
    """Turns the progress bar on or off, for all sessions. It is on at first."""
    Progress.is_enabled = enabled


class Progress:
    """Surrounds a call of the engine, which calls `tick` while the main thread waits."""

    __slots__ = ("_drawn_at", "_line", "_session", "_start")
    is_enabled: ClassVar[bool] = True
    current: ClassVar[Progress | None] = None

    def __init__(self, session: _native.Session) -> None:
        self._session = session
        self._start = self._drawn_at = time.monotonic()
        self._line: _TerminalLine | _NotebookLine | None = None

    def __enter__(self) -> None:
        if Progress.current is None and threading.current_thread() is threading.main_thread():
            Progress.current = self

    def __exit__(self, *_: object) -> None:
        if Progress.current is self:
            Progress.current = None
        if self._line is not None:
            with suppress(OSError, ValueError):
                self._line.clear()

    def draw(self) -> None:
        now = time.monotonic()
        if now - self._start < _DELAY or now - self._drawn_at < _INTERVAL:
            return
        self._drawn_at = now
        self._line = self._line or _open_line()
        if self._line is not None:
            # What is left after reading the input cannot be told.
            self._line.draw(min(int(self._session.progress() * 100), 99), now - self._start)


def tick() -> None:
    if Progress.current is not None and Progress.is_enabled:
        # A closed terminal is no reason to stop the query.
        with suppress(OSError, ValueError):
            Progress.current.draw()


class _TerminalLine:
    def draw(self, percent: int, seconds: float) -> None:
        width = max(0, min(40, (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 18))
        bar = ("█" * (width * percent // 100)).ljust(width, "░")
        print(
            f"{_CLEAR_LINE}{percent:3}% {bar} {seconds:.1f} s", end="", file=sys.stderr, flush=True
        )

    def clear(self) -> None:
        print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)


class _NotebookLine:
    def __init__(self, ipython: Any) -> None:
        self._output = ipython.display.display({}, raw=True, display_id=True)

    def draw(self, percent: int, seconds: float) -> None:
        text = f"{percent}% {seconds:.1f} s"
        html = f'<progress max="100" value="{percent}"></progress> {text}'
        self._output.update({"text/html": html, "text/plain": text}, raw=True)

    def clear(self) -> None:
        self._output.update({"text/html": "", "text/plain": ""}, raw=True)


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _open_line() -> _TerminalLine | _NotebookLine | None:
    if in_notebook():
        return _NotebookLine(sys.modules["IPython"])
    is_terminal = hasattr(sys.stderr, "isatty") and sys.stderr.isatty()
    return _TerminalLine() if is_terminal and os.environ.get("TERM") != "dumb" else None
