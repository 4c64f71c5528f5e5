from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Self
from weakref import WeakSet

from bowstring import _errors, _native
from bowstring._cursor import Cursor, closed
from bowstring._errors import refusal
from bowstring._options import Path
from bowstring._session import SessionContext, Setting
from bowstring._values import Parameters

apilevel = "2.0"
threadsafety = 2
paramstyle = "qmark"

_KEPT_STATEMENTS = 64
_LONGEST_KEPT = 10_000


class Connection(SessionContext):
    """A session that is also a connection of PEP 249. `connect` makes one.

    There are no transactions: each statement has its whole effect at once, or fails and has none.
    """

    Warning = _errors.Warning
    Error = _errors.Error
    InterfaceError = _errors.InterfaceError
    DatabaseError = _errors.DatabaseError
    DataError = _errors.DataError
    OperationalError = _errors.OperationalError
    IntegrityError = _errors.IntegrityError
    InternalError = _errors.InternalError
    ProgrammingError = _errors.ProgrammingError
    NotSupportedError = _errors.NotSupportedError

    def __init__(self, **settings: Setting) -> None:
        super().__init__(**settings)
        self._open(self._session)

    def _open(self, session: _native.Session) -> None:
        self._session = session
        self.closed = False
        self._parse = lru_cache(_KEPT_STATEMENTS)(session.prepare)
        self._committed_changes = 0
        self._streaming: WeakSet[Cursor] = WeakSet()

    def cursor(self, *, stream: bool = False) -> Cursor:
        """A new cursor. With `stream`, its queries run only a little ahead of the fetches."""
        if self.closed:
            raise closed("connection")
        cursor = Cursor(self, stream=stream)
        if stream:
            self._streaming.add(cursor)
        return cursor

    def execute(self, operation: str, parameters: Parameters | None = None) -> Cursor:
        """`Cursor.execute`, on a new cursor."""
        return self.cursor().execute(operation, parameters)

    def executemany(self, operation: str, seq_of_parameters: Iterable[Parameters]) -> Cursor:
        """`Cursor.executemany`, on a new cursor."""
        return self.cursor().executemany(operation, seq_of_parameters)

    @property
    def autocommit(self) -> bool:
        """Always true."""
        return True

    @autocommit.setter
    def autocommit(self, is_on: bool) -> None:
        if not is_on:
            raise refusal("autocommit is always on: there are no transactions", "", "not_supported")

    def commit(self) -> None:
        """Accepts the changes so far, all of which have been committed already."""
        self._committed_changes = self._session.change_count()

    def rollback(self) -> None:
        """Fails if this connection has changed anything since `commit`, as that stays changed."""
        before = self._committed_changes
        self.commit()
        if count := self._committed_changes - before:
            changes = "1 statement has" if count == 1 else f"{count} statements have"
            raise refusal(
                f"cannot roll back, as there are no transactions: {changes} made changes that stay",
                "make changes that belong together in one statement, such as MERGE",
                "not_supported",
            )

    def duplicate(self) -> Self:
        """Another connection to the same tables, functions and settings."""
        other = type(self).__new__(type(self))
        other._open(self._session.new_connection())
        return other

    def close(self) -> None:
        """Ends the use of the connection and its cursors. Its DataFrames stay valid."""
        self.closed = True
        for cursor in list(self._streaming):
            cursor.close()
        with suppress(AttributeError):
            del self._session, self._parse

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name in ("_session", "_parse"):
                raise closed("connection")
            return super().__getattr__(name)

    def _prepare(self, text: str) -> _native.Prepared:
        try:
            return self._parse(text) if len(text) <= _LONGEST_KEPT else self._session.prepare(text)
        except TypeError as error:
            raise refusal("the SQL has a lone surrogate, and so is not valid Unicode") from error


def connect(
    database: Path | None = None, *, read_only: bool = False, **settings: Setting
) -> Connection:
    """A session that keeps its tables in a folder of Delta tables, or else in memory."""
    connection = Connection(**settings)
    if database and database != ":memory:":
        connection.attach(database, read_only=read_only)
    elif read_only:
        raise refusal("read_only is for a folder, and new tables in memory have none")
    return connection
