"""How the SQLAlchemy dialect writes statements. Most of it is as for PostgreSQL."""

from __future__ import annotations

from typing import Any

from sqlalchemy import Column, Double, Integer, Interval, cast, exc
from sqlalchemy.dialects.postgresql.base import PGCompiler
from sqlalchemy.sql import compiler

# For what has nothing to do, as SQLAlchemy runs a statement in any case.
_NO_STATEMENT = "SELECT 'bowstring has no indexes' AS note"


def schema_parts(schema: str) -> list[str]:
    """`catalog.schema` has two, unless it is a `quoted_name` that asks for quotes."""
    return [schema] if getattr(schema, "quote", None) else schema.split(".", 1)


def _sequence(column: Column[Any]) -> Any:
    """Its Identity or Sequence, or None."""
    has_sequence = column.default is not None and column.default.is_sequence
    return column.default if has_sequence else column.identity


def numbering(key: Column[Any]) -> tuple[int, int]:
    """The start and the step of an incrementing key."""
    if (given := _sequence(key)) is None:
        return 1, 1
    step = 1 if given.increment is None else given.increment
    if step < 1 or given.cycle or given.maxvalue is not None:
        raise exc.CompileError(f"bowstring numbers {key.name!r} only upwards and without an end")
    return next(each for each in (given.start, given.minvalue, 1) if each is not None), step


class Preparer(compiler.IdentifierPreparer):
    def _requires_quotes(self, value: str) -> bool:
        """Quotes never change what a name means, so no list of keywords has to be kept."""
        return True

    def quote_schema(self, schema: str, force: Any = None) -> str:
        return ".".join(map(self.quote, schema_parts(schema)))


class Compiler(PGCompiler):
    _numbered_key: Any = None

    def visit_insert(self, insert_stmt: Any, *arguments: Any, **options: Any) -> Any:
        """Has the execution context asked for the value of an incrementing key that is left out."""
        key = None if self.stack else self._key_left_out(insert_stmt)
        insert = insert_stmt if key is None else insert_stmt.values({key: None})
        self._numbered_key = key if key is not None else self._numbered_key
        text = super().visit_insert(insert, *arguments, **options)  # type: ignore[no-untyped-call]
        if key is not None:
            self.insert_prefetch = [*self.insert_prefetch, key]
        return text

    def _key_left_out(self, insert: Any) -> Any:
        key = getattr(insert.table, "autoincrement_column", None)
        if key is None or self.column_keys is None:
            return None
        has_default = key.default is not None and not key.default.is_sequence
        if has_default or (key.server_default is not None and key.identity is None):
            return None
        if insert.select is not None or insert._multi_values:
            return None
        given = [getattr(each, "key", each) for each in insert._values or ()]
        return None if key.key in (*given, *self.column_keys) else key

    def _on_conflict_target(self, clause: Any, **options: Any) -> Any:
        """Another process may take the same number, and that must not pass for the same row."""
        key = self._numbered_key
        if key is not None and _may_be_about(clause, key):
            raise exc.CompileError(
                f"ON CONFLICT could lose a row, as {key.name!r} is left for bowstring to number: "
                "give its value, or name other columns in index_elements"
            )
        return super()._on_conflict_target(clause, **options)  # type: ignore[no-untyped-call]

    def visit_neg_unary_operator(self, unary: Any, operator: Any, **options: Any) -> str:
        """Before a negative literal, a bare minus would start a comment."""
        return f"-({self.process(unary.element, **options)})"

    def visit_truediv_binary(self, binary: Any, operator: Any, **options: Any) -> str:
        is_interval = binary.right.type._type_affinity is Interval
        divisor = binary.right if is_interval else cast(binary.right, Double)
        return f"{self.process(binary.left, **options)} / {self.process(divisor, **options)}"

    def visit_floordiv_binary(self, binary: Any, operator: Any, **options: Any) -> str:
        """On integers it truncates, as it does in SQLAlchemy for PostgreSQL and SQLite."""
        sides = binary.left, binary.right
        if all(side.type._type_affinity is Integer for side in sides):
            return " // ".join(self.process(side, **options) for side in sides)
        return f"floor({self.visit_truediv_binary(binary, operator, **options)})"

    def visit_bitwise_xor_op_binary(self, binary: Any, operator: Any, **options: Any) -> str:
        return (
            f"xor({self.process(binary.left, **options)}, {self.process(binary.right, **options)})"
        )

    def visit_json_getitem_op_binary(
        self, binary: Any, operator: Any, _cast_applied: bool = False, **options: Any
    ) -> str:
        document, path = (self.process(side, **options) for side in (binary.left, binary.right))
        if binary.type._type_affinity is binary.left.type._type_affinity:
            return f"json_extract({document}, {path})"
        wanted = self.dialect.type_compiler_instance.process(binary.type)
        return f"CAST(json_extract_string({document}, {path}) AS {wanted})"

    visit_json_path_getitem_op_binary = visit_json_getitem_op_binary


def _may_be_about(conflict: Any, key: Column[Any]) -> bool:
    if conflict.constraint_target is not None:
        return bool(conflict.constraint_target == key.table.primary_key.name)
    names = {str(getattr(each, "name", each)) for each in conflict.inferred_target_elements or ()}
    return {name.lower() for name in names} <= {key.name.lower(), key.key.lower()}


class DDLCompiler(compiler.DDLCompiler):
    def get_column_specification(self, column: Column[Any], **options: Any) -> Any:
        sequence = _sequence(column)
        if column is column.table.autoincrement_column:
            numbering(column)
        elif sequence is not None and not getattr(sequence, "optional", False):
            raise exc.CompileError("bowstring numbers only an integer primary key")
        return super().get_column_specification(column, **options)

    def visit_foreign_key_constraint(self, constraint: Any, **options: Any) -> Any:
        """Left out, since the ORM needs foreign keys for its joins but the engine has none."""
        for action in filter(None, (constraint.ondelete, constraint.onupdate)):
            # Rows that the program counts on to be deleted or changed would stay as they are.
            if action.upper() not in ("RESTRICT", "NO ACTION"):
                raise exc.CompileError(
                    f"bowstring has no foreign keys, so nothing would {action}: leave out "
                    "ondelete and onupdate, and give the relationship a cascade"
                )
        return None

    def visit_add_constraint(self, create: Any, **options: Any) -> Any:
        if create.element.__visit_name__ == "foreign_key_constraint":
            raise exc.CompileError("bowstring has no foreign keys")
        return super().visit_add_constraint(create, **options)  # type: ignore[no-untyped-call]

    def visit_computed_column(self, generated: Any, **options: Any) -> str:
        value = self.sql_compiler.process(
            generated.sqltext, include_table=False, literal_binds=True
        )
        return f"GENERATED ALWAYS AS ({value})"

    def visit_create_index(self, create: Any, *arguments: Any, **options: Any) -> str:
        """Only a unique index has an effect on answers, and that becomes a constraint."""
        index = create.element
        if not index.unique:
            return _NO_STATEMENT
        if not all(isinstance(each, Column) for each in index.expressions):
            raise exc.CompileError("in bowstring, a unique index can have only plain columns")
        columns = ", ".join(self.preparer.quote(each.name) for each in index.expressions)
        return f"{self._alter(index, 'ADD')} UNIQUE ({columns})"

    def visit_drop_index(self, drop: Any, **options: Any) -> str:
        return self._alter(drop.element, "DROP") if drop.element.unique else _NO_STATEMENT

    def _alter(self, index: Any, action: str) -> str:
        table = self.preparer.format_table(index.table)
        return f"ALTER TABLE {table} {action} CONSTRAINT {self.preparer.format_index(index)}"
