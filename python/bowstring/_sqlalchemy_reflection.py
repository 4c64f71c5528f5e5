"""What the SQLAlchemy dialect tells of a database, from `information_schema`."""

from __future__ import annotations

from typing import Any

from sqlalchemy import Connection, exc, quoted_name
from sqlalchemy.engine import default, reflection

from bowstring._sqlalchemy_compiler import schema_parts
from bowstring._sqlalchemy_types import reflected

_CATALOG = "bowstring"
_SCHEMA = "public"

type _Schema = str | None


class Reflection(default.DefaultDialect):
    def _get_default_schema_name(self, connection: Connection) -> str:
        return _SCHEMA

    @reflection.cache
    def _places(self, connection: Connection, **options: Any) -> list[Any]:
        sql = "SELECT catalog_name, schema_name FROM information_schema.schemata"
        return [tuple(row) for row in connection.exec_driver_sql(sql)]

    def _locate(self, connection: Connection, schema: _Schema, **options: Any) -> Any:
        """Its catalog and name, or None. As in SQL, a catalog stands for its default schema."""
        *catalog, name = schema_parts(schema or _SCHEMA)
        readings = [(catalog[0], name)] if catalog else [(_CATALOG, name), (name, _SCHEMA)]
        places = {
            (place[0].lower(), place[1].lower()): place
            for place in self._places(connection, info_cache=options.get("info_cache"))
        }
        found = (places.get((first.lower(), second.lower())) for first, second in readings)
        return next(filter(None, found), None)

    @reflection.cache
    def _by_table(
        self, connection: Connection, view: str, schema: _Schema, **options: Any
    ) -> dict[str, list[Any]]:
        """A view's rows about a whole schema, as listing the columns opens every table."""
        sql = f"FROM information_schema.{view} WHERE table_catalog = ? AND table_schema = ?"
        place = self._locate(connection, schema, **options)
        rows: dict[str, list[Any]] = {}
        for row in connection.exec_driver_sql(sql, place) if place else ():
            rows.setdefault(row.table_name.lower(), []).append(row)
        return rows

    def _about(
        self, connection: Connection, view: str, table: str, schema: _Schema, options: Any
    ) -> list[Any]:
        cache = options.get("info_cache")
        if not self.has_table(connection, table, schema, info_cache=cache):
            raise exc.NoSuchTableError(f"{schema}.{table}" if schema else table)
        return self._by_table(connection, view, schema, info_cache=cache).get(table.lower(), [])

    def _names(self, connection: Connection, kind: str, schema: _Schema, options: Any) -> list[str]:
        tables = self._by_table(connection, "tables", schema, info_cache=options.get("info_cache"))
        return sorted(rows[0].table_name for rows in tables.values() if rows[0].table_type == kind)

    def _keys(
        self, connection: Connection, kind: str, table: str, schema: _Schema, options: Any
    ) -> list[tuple[str | None, list[str]]]:
        keys: list[tuple[str | None, list[str]]] = []
        for row in self._about(connection, "constraints", table, schema, options):
            if row.constraint_type == kind:
                if row.ordinal_position == 1:
                    keys.append((row.constraint_name, []))
                keys[-1][1].append(row.key_column)
        return keys

    def get_schema_names(self, connection: Connection, **options: Any) -> list[str]:
        def written(catalog: str, name: str) -> str:
            if catalog != _CATALOG:
                return f"{catalog}.{name}"
            return quoted_name(name, True) if "." in name else name

        places = self._places(connection, info_cache=options.get("info_cache"))
        return [written(*place) for place in places]

    def has_schema(self, connection: Connection, schema_name: str, **options: Any) -> bool:
        return self._locate(connection, schema_name, **options) is not None

    def has_table(
        self, connection: Connection, table_name: str, schema: _Schema = None, **options: Any
    ) -> bool:
        tables = self._by_table(connection, "tables", schema, info_cache=options.get("info_cache"))
        return table_name.lower() in tables

    def get_table_names(
        self, connection: Connection, schema: _Schema = None, **options: Any
    ) -> list[str]:
        return self._names(connection, "BASE TABLE", schema, options)

    def get_view_names(
        self, connection: Connection, schema: _Schema = None, **options: Any
    ) -> list[str]:
        return self._names(connection, "VIEW", schema, options)

    def get_view_definition(
        self, connection: Connection, view_name: str, schema: _Schema = None, **options: Any
    ) -> Any:
        for row in self._about(connection, "views", view_name, schema, options):
            return row.view_definition
        raise exc.NoSuchTableError(view_name)

    def get_columns(
        self, connection: Connection, table_name: str, schema: _Schema = None, **options: Any
    ) -> list[Any]:
        rows = self._about(connection, "columns", table_name, schema, options)
        if not rows:
            raise exc.UnreflectableTableError(
                f"{table_name} cannot be read; a query of it says why"
            )
        return [_column(row) for row in rows]

    def get_pk_constraint(
        self, connection: Connection, table_name: str, schema: _Schema = None, **options: Any
    ) -> Any:
        keys = self._keys(connection, "PRIMARY KEY", table_name, schema, options)
        name, columns = keys[0] if keys else (None, [])
        return {"name": name, "constrained_columns": columns}

    def get_unique_constraints(
        self, connection: Connection, table_name: str, schema: _Schema = None, **options: Any
    ) -> list[Any]:
        keys = self._keys(connection, "UNIQUE", table_name, schema, options)
        return [{"name": name, "column_names": columns} for name, columns in keys]

    def get_check_constraints(
        self, connection: Connection, table_name: str, schema: _Schema = None, **options: Any
    ) -> list[Any]:
        return [
            {"name": row.constraint_name, "sqltext": row.check_clause}
            for row in self._about(connection, "constraints", table_name, schema, options)
            if row.constraint_type == "CHECK"
        ]

    def get_indexes(
        self, connection: Connection, table_name: str, schema: _Schema = None, **options: Any
    ) -> list[Any]:
        self._about(connection, "tables", table_name, schema, options)
        return []

    get_foreign_keys = get_indexes


def _column(row: Any) -> dict[str, Any]:
    column = {
        "name": row.column_name,
        "type": reflected(row.data_type),
        "nullable": row.is_nullable == "YES",
        "default": row.column_default,
    }
    if row.generation_expression is not None:
        column["computed"] = {"sqltext": row.generation_expression, "persisted": True}
    return column
