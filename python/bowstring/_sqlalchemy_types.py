"""SQLAlchemy's types as bowstring's, and back."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from typing import Any

from sqlalchemy import types
from sqlalchemy.dialects.postgresql import INTERVAL
from sqlalchemy.sql import compiler

from bowstring._types import enum_labels


class Native(types.UserDefinedType[Any]):
    """A type that SQLAlchemy has no class for, such as STRUCT. Its values pass unchanged."""

    cache_ok = True

    def __init__(self, name: str) -> None:
        self.name = name

    def get_col_spec(self, **options: Any) -> str:
        return self.name


class _Numeric(types.Numeric[Any]):
    """A quotient or a mean of decimals is a DOUBLE, where SQLAlchemy expects a Decimal."""

    def result_processor(self, dialect: Any, coltype: Any) -> Callable[[Any], Any]:
        convert = (lambda value: Decimal(str(value))) if self.asdecimal else float
        return lambda value: None if value is None else convert(value)


class _Binary(types.LargeBinary):
    """SQLAlchemy would write the bytes as a string, in which a backslash starts an escape."""

    def bind_processor(self, dialect: Any) -> None:
        return None

    def literal_processor(self, dialect: Any) -> Callable[[Any], str]:
        return lambda value: f"from_hex('{value.hex()}')"


class _Interval(INTERVAL):
    @classmethod
    def adapt_emulated_to_native(cls, interval: Any, **options: Any) -> Any:  # type: ignore[override]
        return cls()

    def literal_processor(self, dialect: Any) -> Callable[[Any], str]:
        def written(value: timedelta) -> str:
            sign, size = "-" if value.days < 0 else "", abs(value)
            microseconds = size.seconds * 10**6 + size.microseconds
            return f"(to_days({sign}{size.days}) + to_microseconds({sign}{microseconds}))"

        return written


def _json_path(*steps: str | int) -> str:
    def written(step: str | int) -> str:
        if isinstance(step, int):
            return f"[{step}]"
        return '."' + re.sub(r'["\\]', r"\\\g<0>", step) + '"'

    return "$" + "".join(map(written, steps))


class _JsonIndex(types.JSON.JSONIndexType):
    """As a path, in which a key that starts with $ or / is still a key."""

    def bind_processor(self, dialect: Any) -> Callable[[Any], str]:
        return _json_path

    def literal_processor(self, dialect: Any) -> Callable[[Any], str]:
        path = self.bind_processor(dialect)
        return lambda value: "'" + path(value).replace("'", "''") + "'"


class _JsonPath(_JsonIndex, types.JSON.JSONPathType):
    def bind_processor(self, dialect: Any) -> Callable[[Any], str]:
        return lambda steps: _json_path(*steps)


ADAPTED = {
    types.Numeric: _Numeric,
    types.Float: types.Float,
    types.Interval: _Interval,
    types._Binary: _Binary,
    types.JSON.JSONIndexType: _JsonIndex,
    types.JSON.JSONPathType: _JsonPath,
}


class TypeCompiler(compiler.GenericTypeCompiler):
    def visit_TIMESTAMP(self, type_: Any, **options: Any) -> str:
        return "TIMESTAMPTZ" if type_.timezone else "TIMESTAMP"

    visit_DATETIME = visit_TIMESTAMP

    def visit_TIME(self, type_: Any, **options: Any) -> str:
        return "TIMETZ" if type_.timezone else "TIME"

    def visit_NUMERIC(self, type_: Any, **options: Any) -> str:
        # DECIMAL alone would have only three places.
        if type_.precision is None:
            return f"DECIMAL(38, {10 if type_.scale is None else type_.scale})"
        return f"DECIMAL({type_.precision}, {type_.scale or 0})"

    visit_DECIMAL = visit_NUMERIC

    def visit_CLOB(self, type_: Any, **options: Any) -> str:
        return "VARCHAR"

    def visit_BINARY(self, type_: Any, **options: Any) -> str:
        return "BLOB"

    visit_VARBINARY = visit_BINARY

    def visit_INTERVAL(self, type_: Any, **options: Any) -> str:
        return "INTERVAL"

    def visit_JSON(self, type_: Any, **options: Any) -> str:
        return "JSON"

    def visit_ARRAY(self, type_: Any, **options: Any) -> str:
        return self.process(type_.item_type, **options) + "[]" * int(type_.dimensions or 1)


_PLAIN: dict[str, Callable[[], types.TypeEngine[Any]]] = {
    "BOOLEAN": types.BOOLEAN,
    "TINYINT": types.SMALLINT,
    "UTINYINT": types.SMALLINT,
    "SMALLINT": types.SMALLINT,
    "USMALLINT": types.INTEGER,
    "INTEGER": types.INTEGER,
    "UINTEGER": types.BIGINT,
    "BIGINT": types.BIGINT,
    "REAL": types.REAL,
    "DOUBLE": types.DOUBLE,
    "VARCHAR": types.VARCHAR,
    "BLOB": types.BLOB,
    "UUID": types.UUID,
    "JSON": types.JSON,
    "DATE": types.DATE,
    "TIME": types.TIME,
    "TIMESTAMP": types.TIMESTAMP,
    "TIMESTAMP_S": types.TIMESTAMP,
    "TIMESTAMP_MS": types.TIMESTAMP,
    "TIMESTAMP_NS": types.TIMESTAMP,
    "TIMESTAMPTZ": lambda: types.TIMESTAMP(timezone=True),
    "INTERVAL": types.Interval,
}


def reflected(name: str) -> types.TypeEngine[Any]:
    """The type that has this name in `information_schema.columns`."""
    if name in _PLAIN:
        return _PLAIN[name]()
    if found := re.fullmatch(r"(.*?)((?:\[\d*\])+)", name, re.DOTALL):
        return types.ARRAY(reflected(found[1]), dimensions=found[2].count("["))
    if found := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", name):
        return types.DECIMAL(int(found[1]), int(found[2]))
    if found := re.fullmatch(r"VARCHAR COLLATE (.*)", name):
        return types.VARCHAR(collation=found[1])
    if name.startswith("ENUM("):
        return types.Enum(*enum_labels(name))
    return Native(name)
