"""An embeddable query engine on Apache Arrow, in which a name never means the wrong column."""

import sys as _sys
from typing import TYPE_CHECKING as _TYPE_CHECKING

from bowstring import _native, _spellings, functions, selectors
from bowstring._builders import When, call, case, col, sql_expr, star, struct, when
from bowstring._connection import Connection, apilevel, connect, paramstyle, threadsafety
from bowstring._cursor import Cursor
from bowstring._dbapi_types import (
    BINARY,
    DATETIME,
    NUMBER,
    ROWID,
    STRING,
    Binary,
    Date,
    DateFromTicks,
    Time,
    TimeFromTicks,
    Timestamp,
    TimestampFromTicks,
)
from bowstring._default import (
    default_session,
    from_arrow,
    from_dict,
    from_numpy,
    from_rows,
    read_csv,
    read_delta,
    read_excel,
    read_file,
    read_iceberg,
    read_ipc,
    read_json,
    read_parquet,
    read_xlsx,
    register,
    sql,
    table,
)
from bowstring._errors import (
    DatabaseError,
    DataError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
)
from bowstring._errors import Warning as Warning  # Not in __all__, where it would hide Python's.
from bowstring._expr import Expr, SortKey, Window, lit
from bowstring._extensions import AggregateState, Catalog
from bowstring._frame import DataFrame, GroupedFrame
from bowstring._progress import show_progress
from bowstring._scans import ColumnFilter, PartitionedProvider, ScanRequest, TableProvider
from bowstring._session import PreparedStatement, SessionContext

__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "AggregateState",
    "Binary",
    "Catalog",
    "ColumnFilter",
    "Connection",
    "Cursor",
    "DataError",
    "DataFrame",
    "DatabaseError",
    "Date",
    "DateFromTicks",
    "Error",
    "Expr",
    "GroupedFrame",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "OperationalError",
    "PartitionedProvider",
    "PreparedStatement",
    "ProgrammingError",
    "ScanRequest",
    "SessionContext",
    "SortKey",
    "TableProvider",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "When",
    "Window",
    "apilevel",
    "call",
    "case",
    "col",
    "connect",
    "default_session",
    "from_arrow",
    "from_dict",
    "from_numpy",
    "from_rows",
    "functions",
    "lit",
    "paramstyle",
    "read_csv",
    "read_delta",
    "read_excel",
    "read_file",
    "read_iceberg",
    "read_ipc",
    "read_json",
    "read_parquet",
    "read_xlsx",
    "register",
    "selectors",
    "show_progress",
    "sql",
    "sql_expr",
    "star",
    "struct",
    "table",
    "threadsafety",
    "when",
]
__version__ = _native.version

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise _spellings.missing_attribute(_sys.modules[__name__], name)
