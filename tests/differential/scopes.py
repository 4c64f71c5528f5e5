"""SQL written twice, and the names that reach a column in the first of the two."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Sql:
    """`ours` uses names that clash and shadow; in `twin` every column has a name of its own."""

    ours: str
    twin: str


def sql(template, *parts):
    both = [part if isinstance(part, Sql) else Sql(str(part), str(part)) for part in parts]
    return Sql(template.format(*(p.ours for p in both)), template.format(*(p.twin for p in both)))


def joined(parts, separator=", "):
    parts = list(parts)
    return sql(separator.join(["{}"] * len(parts)), *parts)


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    twin: str
    table: str | None = None
    # A side of a USING key is reached only through its table.
    bare: bool = True


@dataclass
class Scope:
    columns: list[Column]
    outer: "Scope | None" = None
    # After GROUP BY, the columns that may still be used. The others go on shadowing.
    grouped: list[Column] | None = None
    aliases: list[tuple[str, str, Sql]] = field(default_factory=list)

    def chain(self):
        scope = self
        while scope:
            yield scope
            scope = scope.outer

    def out_of_use(self):
        """The same names, which go on shadowing though none may be used."""
        return Scope(self.columns, self.outer and self.outer.out_of_use(), [])

    def bare_matches(self, name):
        for scope in self.chain():
            if matches := [c for c in scope.columns if c.name == name and c.bare]:
                return matches
        return []

    def qualified_matches(self, table, name):
        for scope in self.chain():
            if any(c.table == table for c in scope.columns):
                return [c for c in scope.columns if c.table == table and c.name == name]
        return []

    def spellings(self, column):
        found = [column.name] if self.bare_matches(column.name) == [column] else []
        if column.table and self.qualified_matches(column.table, column.name) == [column]:
            found.append(f"{column.table}.{column.name}")
        return found

    def usable(self, type, local=False):
        return [
            column
            for scope in ([self] if local else self.chain())
            for column in (scope.columns if scope.grouped is None else scope.grouped)
            if column.type == type and self.spellings(column)
        ]

    def usable_aliases(self, type):
        names = [name for name, _, _ in self.aliases]
        return [
            sql("({})", Sql(name, value.twin))
            for name, own_type, value in self.aliases
            if own_type == type and names.count(name) == 1 and not self.bare_matches(name)
        ]
