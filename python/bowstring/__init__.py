"""An embeddable query engine on Apache Arrow, in which a name never means the wrong column."""

from bowstring import _native, functions
from bowstring._builders import When, call, case, col, sql_expr, star, struct, when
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
from bowstring._scans import ColumnFilter, PartitionedProvider, ScanRequest, TableProvider
from bowstring._session import PreparedStatement, SessionContext, connect

__all__ = [
    "AggregateState",
    "Catalog",
    "ColumnFilter",
    "DataError",
    "DataFrame",
    "DatabaseError",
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
    "When",
    "Window",
    "call",
    "case",
    "col",
    "connect",
    "functions",
    "lit",
    "sql_expr",
    "star",
    "struct",
    "when",
]
__version__ = _native.version
