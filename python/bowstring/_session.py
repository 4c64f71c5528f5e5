from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from bowstring import _extensions, _native, _plain_data
from bowstring._errors import Error, refusal, wrong_type
from bowstring._extensions import (
    AggregateState,
    Catalog,
    Overload,
    check_callable,
    native_overloads,
)
from bowstring._frame import DataFrame
from bowstring._options import Option, Path, native_options
from bowstring._progress import Progress
from bowstring._sources import NumpyArray, Source, native_source
from bowstring._spellings import OwnSpellings
from bowstring._values import Parameters, Type, native_parameters
from bowstring._variables import Variables

Setting = str | float | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(value, "SQL as a str")
    return value


def _script_or_path(script: str | os.PathLike[str]) -> str | bytes:
    return os.fsencode(script) if isinstance(script, os.PathLike) else _text(script)


class PreparedStatement:
    """SQL that has been parsed, to be run with one set of values after another."""

    def __init__(self, prepared: _native.Prepared, session: _native.Session) -> None:
        self._prepared = prepared
        self._session = session

    @property
    def parameter_names(self) -> list[str]:
        """Each once: "1", "2" and so on, then the names in lower case."""
        return self._prepared.parameter_names()

    def execute(self, parameters: Parameters | None = None) -> DataFrame:
        """What `SessionContext.sql` would give now."""
        with Variables(self._session) as variables, Progress(self._session):
            frame = self._prepared.execute(*native_parameters(parameters), variables)
        return DataFrame(frame, self._session)


class SessionContext(OwnSpellings):
    """Tables, views, functions and settings. Keywords are settings: `memory_limit="1GiB"`.

    Several threads may use it at once, and its frames and results stay valid when it is gone. A
    table's name is written as in SQL. Registering replaces whatever had the name.
    """

    def __init__(self, **settings: Setting) -> None:
        self._session = _native.Session()
        for name, value in settings.items():
            self.set(name, value)

    def set(self, name: str, value: Setting) -> None:
        """Changes a setting, for the queries that start from now on."""
        if value is None:
            raise wrong_type(value, f"a value for {name}")
        if isinstance(value, os.PathLike) and name.lower() == "allowed_directories":
            value = [value]
        if isinstance(value, Sequence) and not isinstance(value, str):
            items = [str(item).replace("\\", "\\\\").replace(",", "\\,") for item in value]
            value = "," if items == [""] else ",".join(items)
        self._session.set(name, str(value))

    def interrupt(self) -> None:
        """Makes all queries that are running in this session fail with `cancelled`."""
        self._session.interrupt()

    def sql(self, text: str, parameters: Parameters | None = None) -> DataFrame:
        """Plans a query, or runs any other statement. `parameters` fill `$1`, `?` or `$name`.

        A name that no table of the session has may be a variable of the caller's, such as a pandas
        frame.
        """
        return self.prepare(text).execute(parameters)

    def prepare(self, text: str) -> PreparedStatement:
        """Parses what `sql` takes. Nothing runs yet."""
        return PreparedStatement(self._session.prepare(text), self._session)

    def check(self, script: str | os.PathLike[str]) -> list[Error]:
        """Every error and warning in some SQL, which is resolved but not run.

        A `pathlib.Path` stands for a project: a file, a folder, a glob or dbt's manifest.
        """
        with Variables(self._session, runs=False) as variables:
            if isinstance(script, os.PathLike):
                return self._session.check_files(os.fsencode(script), variables)
            return self._session.check(script, variables)

    def impact(self, script: str | os.PathLike[str], change: str) -> list[Error]:
        """What an ALTER or a DROP would break or change in a script or a project. Nothing runs."""
        with Variables(self._session, runs=False) as variables:
            return self._session.impact(_script_or_path(script), change, variables)

    def lineage(
        self, script: str | os.PathLike[str], *, indirect: bool = False
    ) -> dict[str, list[str]]:
        """The ultimate sources of each column that a script or a project makes. Nothing runs.

        With `indirect`, the columns that only filter, join, group or sort are listed too.
        """
        with Variables(self._session, runs=False) as variables:
            return self._session.lineage(_script_or_path(script), indirect, variables)

    def lineage_as(self, script: str | os.PathLike[str], format: str) -> str:
        """The whole graph of columns, as "json", "openlineage", "dot" or "html". Nothing runs."""
        with Variables(self._session, runs=False) as variables:
            return self._session.lineage_as(_script_or_path(script), format, variables)

    def rename(self, script: str, old: str, new: str) -> str:
        """The SQL with a table or a column, such as "orders.buyer", renamed. Nothing runs."""
        with Variables(self._session, runs=False) as variables:
            return self._session.rename(_text(script), old, new, variables)

    def qualify(self, script: str) -> str:
        """The SQL with its columns' names qualified. Nothing runs."""
        with Variables(self._session, runs=False) as variables:
            return self._session.qualify(script, variables)

    def table(self, name: str) -> DataFrame:
        """A table or view, with its name as its columns' qualifier."""
        with Variables(self._session) as variables:
            return DataFrame(self._session.table(name, variables), self._session)

    def from_arrow(self, source: Source) -> DataFrame:
        """A frame of Arrow data, which is not copied, or of another source.

        That is a frame of pandas or Polars, a LazyFrame, a pyarrow Dataset, a table provider, or
        what `from_dict`, `from_rows` or `from_numpy` takes. All can be queried again and again.
        Any other stream serves one query, and later ones fail with `stream_consumed`.
        """
        if isinstance(source, DataFrame):
            if source._session is self._session:
                return source
            return DataFrame(self._session.adopt(source._frame), self._session)
        with native_source(source) as native:
            return DataFrame(self._session.open(native), self._session)

    def from_dict(self, columns: Mapping[str, Any]) -> DataFrame:
        """A frame of lists, arrays or series of one length, each under its column's name."""
        return self.from_arrow(_plain_data.from_dict(columns))

    def from_rows(self, rows: Iterable[Any], columns: Iterable[str] | None = None) -> DataFrame:
        """A frame of dicts, named tuples or dataclasses, or of tuples whose `columns` are named."""
        return self.from_arrow(_plain_data.from_rows(rows, columns))

    def from_numpy(self, array: NumpyArray, columns: Iterable[str] | None = None) -> DataFrame:
        """A frame of a vector, of a matrix's columns, or of a structured array's fields."""
        return self.from_arrow(_plain_data.from_rows(array, columns))

    def read_file(self, source: Path | Sequence[Path], **options: Option) -> DataFrame:
        """A file, a folder or a glob, or a list of them. Keywords are SQL's options."""
        paths = [source] if isinstance(source, str | os.PathLike) else source
        frame = self._session.read([*map(os.fsencode, paths)], native_options(options))
        return DataFrame(frame, self._session)

    def read_parquet(self, source: Path | Sequence[Path], **options: Option) -> DataFrame:
        """`read_file`, as Parquet."""
        return self.read_file(source, format="parquet", **options)

    def read_csv(self, source: Path | Sequence[Path], **options: Option) -> DataFrame:
        """`read_file`, as CSV."""
        return self.read_file(source, format="csv", **options)

    def read_json(self, source: Path | Sequence[Path], **options: Option) -> DataFrame:
        """`read_file`, as JSON."""
        return self.read_file(source, format="json", **options)

    def read_ipc(self, source: Path | Sequence[Path], **options: Option) -> DataFrame:
        """`read_file`, as Arrow IPC."""
        return self.read_file(source, format="arrow", **options)

    def read_xlsx(self, source: Path | Sequence[Path], **options: Option) -> DataFrame:
        """`read_file`, as Excel workbooks. `sheet` and `range` say which cells to read."""
        return self.read_file(source, format="xlsx", **options)

    read_excel = read_xlsx

    def read_delta(self, source: Path, **options: Option) -> DataFrame:
        """A Delta table, as it is now or at a `version` or a `timestamp`."""
        return self.read_file(source, format="delta", **options)

    def read_iceberg(self, source: Path, **options: Option) -> DataFrame:
        """An Iceberg table by its folder or its metadata file, as it is now or at a snapshot."""
        return self.read_file(source, format="iceberg", **options)

    def attach(self, folder: Path, name: str | None = None, *, read_only: bool = False) -> None:
        """Makes a folder of Delta tables a catalog. Without a name, it is the default one."""
        self._session.attach(os.fsencode(folder), name or "", read_only)

    def register(self, name: str, source: Path | Source, **options: Option) -> None:
        """Gives a name to a path with its options, or to what `from_arrow` takes."""
        if isinstance(source, str | os.PathLike):
            self._session.register_file(name, os.fsencode(source), native_options(options))
        elif options:
            raise refusal("options are for files, not for Arrow data")
        elif isinstance(source, DataFrame):
            self.from_arrow(source).create_or_replace_temp_view(name)
        else:
            with native_source(source) as native:
                self._session.register(name, native)

    def deregister(self, name: str) -> None:
        """Forgets a table or a view. The frames that use it still work."""
        self._session.deregister(name)

    def register_function(
        self,
        name: str,
        function: Callable[..., object] | Sequence[Overload[Callable[..., object]]],
        argument_types: Iterable[Type] | None = None,
        result_type: Type | None = None,
        *,
        takes_nulls: bool = False,
        volatile: bool = False,
    ) -> None:
        """Adds a scalar function, which any thread may call, with a batch of rows at a time.

        It gets a pyarrow array for each argument, or if there is none the number of rows, and
        returns an array, a list or a series of that length. Unless it `takes_nulls`, a row with a
        NULL argument is left out and gives NULL. It is `volatile` if equal arguments can give
        different results.

        For several signatures, pass a list of `(function, argument_types, result_type)`.
        """
        overloads = native_overloads(_extensions.evaluate, function, argument_types, result_type)
        self._session.register_function(name, overloads, takes_nulls, volatile)

    def register_aggregate(
        self,
        name: str,
        make_state: Callable[[], AggregateState] | Sequence[Overload[Callable[[], AggregateState]]],
        argument_types: Iterable[Type] | None = None,
        result_type: Type | None = None,
        *,
        takes_nulls: bool = False,
    ) -> None:
        """Adds an aggregate. `make_state`, such as a class, gives a state that has seen no rows.

        For several signatures, pass a list of `(make_state, argument_types, result_type)`.
        """
        overloads = native_overloads(_extensions.State, make_state, argument_types, result_type)
        self._session.register_aggregate(name, overloads, takes_nulls)

    def register_table_function(self, name: str, function: Callable[..., Source]) -> None:
        """Adds a function for FROM, which is called while a query is planned.

        It gets the arguments as Python values, and returns what `from_arrow` takes.
        """
        check_callable(function)
        self._session.register_table_function(name, partial(_extensions.open_table, function))

    def register_catalog(self, name: str, catalog: Catalog) -> None:
        """Adds a catalog, whose tables SQL writes as `name.table` or `name.schema.table`."""
        check_callable(getattr(catalog, "find_table", None), "a method `find_table`")
        find = partial(_extensions.find_table, catalog)
        self._session.register_catalog(name, find, partial(_extensions.list_tables, catalog))
