"""The SQLAlchemy dialect for `bowstring://` and `bowstring:///folder`."""

from __future__ import annotations

import re
import threading
from typing import Any, ClassVar

from sqlalchemy import URL, Column, exc, func, select, util
from sqlalchemy.engine import default

import bowstring
from bowstring import _sqlalchemy_types
from bowstring._sqlalchemy_compiler import Compiler, DDLCompiler, Preparer, numbering
from bowstring._sqlalchemy_reflection import Reflection

# Other connections see a change before its commit, which is all that this level admits to.
_DEFAULT_LEVEL = "READ UNCOMMITTED"


class KeyCounters:
    """Numbers the rows of tables whose integer key increments, as the engine has no sequences."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: dict[object, int] = {}

    def take(self, table: object, column: Column[Any], stored: int | None, count: int) -> range:
        """Numbers that are neither in the table nor on their way there from another thread."""
        start, step = numbering(column)
        with self._lock:
            taken = [last for last in (self._last.get(table), stored) if last is not None]
            first = max([start, *(last + step for last in taken)])
            keys = range(first, first + count * step, step)
            self._last[table] = keys[-1]
        return keys

    def forget(self, table: object) -> None:
        with self._lock:
            self._last.pop(table, None)


class ExecutionContext(default.DefaultExecutionContext):
    dialect: Dialect
    _keys: Any = None

    def create_server_side_cursor(self) -> Any:
        return self._dbapi_connection.cursor(stream=True)

    def get_insert_default(self, column: Column[Any]) -> Any:
        if column.default is not None and not column.default.is_sequence:
            return super().get_insert_default(column)  # type: ignore[no-untyped-call]
        if self._keys is None:
            options = {"schema_translate_map": self.execution_options.get("schema_translate_map")}
            stored = self.root_connection.scalar(
                select(func.max(column)), execution_options=options
            )
            table, count = self._identity(column.table), len(self.compiled_parameters)
            self._keys = iter(self.dialect.key_counters.take(table, column, stored, count))
        return next(self._keys)

    def post_exec(self) -> None:
        statement: Any = self.compiled and self.compiled.statement
        if self.isddl and statement.__visit_name__ == "create_table":
            self.dialect.key_counters.forget(self._identity(statement.element))

    def _identity(self, table: Any) -> tuple[str | None, str]:
        translations = self.execution_options.get("schema_translate_map") or {}
        return translations.get(table.schema, table.schema), table.name.lower()


class Dialect(Reflection):
    name = "bowstring"
    driver = "bowstring"
    statement_compiler = Compiler
    ddl_compiler = DDLCompiler
    type_compiler_cls = _sqlalchemy_types.TypeCompiler
    preparer = Preparer
    execution_ctx_cls = ExecutionContext
    colspecs: ClassVar[Any] = _sqlalchemy_types.ADAPTED  # type: ignore[misc]

    supports_statement_cache = True
    supports_server_side_cursors = True
    supports_native_boolean = True
    supports_native_decimal = True
    supports_native_uuid = True
    supports_default_values = True
    supports_default_metavalue = True
    supports_empty_insert = False
    supports_multivalues_insert = True
    # Only foreign keys would be added by ALTER.
    supports_alter = False
    postfetch_lastrowid = False
    insert_returning = update_returning = delete_returning = True
    use_insertmanyvalues = True
    insertmanyvalues_implicit_sentinel = default.InsertmanyvaluesSentinelOpts.ANY_AUTOINCREMENT  # type: ignore[attr-defined]
    _backslash_escapes = False

    def __init__(
        self, json_serializer: Any = None, json_deserializer: Any = None, **options: Any
    ) -> None:
        super().__init__(**options)
        self._json_serializer = json_serializer
        self._json_deserializer = json_deserializer
        self.key_counters = KeyCounters()
        self._lock = threading.Lock()
        self._database: bowstring.Connection | None = None

    @classmethod
    def import_dbapi(cls) -> Any:
        return bowstring

    def create_connect_args(self, url: URL) -> tuple[list[Any], dict[str, Any]]:
        if url.host or url.port or url.username or url.password:
            raise exc.ArgumentError(
                "bowstring has no server: write bowstring:// for tables in memory, "
                "bowstring:///relative/folder or bowstring:////absolute/folder"
            )
        settings: dict[str, Any] = dict(url.query)
        if "read_only" in settings:
            settings["read_only"] = util.asbool(settings["read_only"])
        return [url.database], settings

    def connect(self, *arguments: Any, **settings: Any) -> Any:
        """All of an engine's connections are to one session, and so have the same tables."""
        with self._lock:
            if self._database is None:
                self._database = bowstring.connect(*arguments, **settings)
        return self._database.duplicate()

    def is_disconnect(self, e: Any, connection: Any, cursor: Any) -> bool:
        return isinstance(e, bowstring.InterfaceError) and getattr(connection, "closed", False)

    def _get_server_version_info(self, connection: Any) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", bowstring.__version__)))

    def get_isolation_level_values(self, dbapi_conn: Any) -> Any:
        return [_DEFAULT_LEVEL, "AUTOCOMMIT"]

    def get_isolation_level(self, dbapi_connection: Any) -> Any:
        return getattr(dbapi_connection, "_isolation_level", _DEFAULT_LEVEL)

    def set_isolation_level(self, dbapi_connection: Any, level: str) -> None:
        dbapi_connection.commit()
        dbapi_connection._isolation_level = level

    def detect_autocommit_setting(self, dbapi_conn: Any) -> bool:
        return bool(self.get_isolation_level(dbapi_conn) == "AUTOCOMMIT")

    def do_rollback(self, dbapi_connection: Any) -> None:
        """With AUTOCOMMIT, the program expects nothing to be undone."""
        if not self.detect_autocommit_setting(dbapi_connection):
            dbapi_connection.rollback()
