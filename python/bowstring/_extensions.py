"""The program's functions and catalogs, as the native module calls them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Set
from functools import partial
from typing import Any, Protocol

from bowstring import _native
from bowstring._errors import refusal, wrong_type
from bowstring._lazy import pa, types
from bowstring._objects import check_unchanged
from bowstring._polars import check_no_objects
from bowstring._sources import Source, native_provider
from bowstring._values import Type, arrow_type, checked_type, is_instance


class AggregateState(Protocol):
    """What an aggregate has seen of one group's rows."""

    def update(self, *arguments: Any, **kwargs: Any) -> object:
        """Adds rows, given as a pyarrow array for each argument."""

    def merge(self, other: Any, /) -> object:
        """Adds the rows that another state of the same function has seen, without changing it."""

    def finish(self) -> object:
        """The result so far. There may have been no rows, and more may follow."""


class Catalog(Protocol):
    """Tables that are looked up only when a query names them.

    If it has a `list_tables()` that gives pairs of a schema's and a table's name, SHOW TABLES lists
    them, and their names match in any case.
    """

    def find_table(self, schema: str, table: str, /) -> Source | None:
        """The table, or None. The schema of one that is written `catalog.table` is "public"."""


# One signature: the code, the arguments' types and the result's.
type Overload[Code] = tuple[Code, Iterable[Type], Type]

_FAMILIES = (
    ("integer", "floating", "decimal"),
    ("string", "large_string", "string_view"),
    ("binary", "large_binary", "binary_view", "fixed_size_binary"),
    ("list", "large_list", "fixed_size_list"),
    ("date",),
    ("time",),
    ("timestamp",),
    ("duration",),
    ("struct",),
)


def _are_one_family(*given: pa.DataType) -> bool:
    def belongs(each: pa.DataType, family: tuple[str, ...]) -> bool:
        return any(getattr(types, f"is_{kind}")(each) for kind in family)

    return any(all(belongs(each, family) for each in given) for family in _FAMILIES)


def _converts(found: pa.DataType, wanted: pa.DataType) -> bool:
    if found == wanted or types.is_null(found):
        return True
    if not _are_one_family(found, wanted):
        return False
    if types.is_struct(found):
        return sorted(found.names) == sorted(wanted.names) and all(
            _converts(field.type, wanted.field(field.name).type) for field in found
        )
    return found.num_fields == 0 or _converts(found.value_type, wanted.value_type)


def _as_array(values: Any, wanted: pa.DataType) -> pa.Array:
    """Converts among types of one kind, if no value is cut. The engine refuses any other type."""
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise TypeError(f"expected an array with a value for each row, not {type(values).__name__}")
    if is_instance(values, "polars", "Series"):
        check_no_objects(values.to_frame())
        values = values.to_arrow()
    elif isinstance(values, list | tuple):
        values = _from_list(values, wanted)
    array = values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values)
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if types.is_null(array.type):
        return pa.nulls(len(array), wanted)
    if array.type != wanted and _converts(array.type, wanted):
        return array.cast(wanted)
    if types.is_duration(array.type) and wanted == pa.month_day_nano_interval():
        nanoseconds = array.cast(pa.duration("ns")).cast(pa.int64()).to_pylist()
        return pa.array([None if n is None else (0, 0, n) for n in nanoseconds], wanted)
    return array


def _from_list(values: Iterable[object], wanted: pa.DataType) -> pa.Array:
    # Told the type, pyarrow would cut 1.5 to an integer, and drop a struct's misspelt field.
    try:
        inferred = pa.array(values)
    except (pa.ArrowException, OverflowError):
        return pa.array(values, wanted)
    check_unchanged(values, inferred.type)
    is_usable = _are_one_family(inferred.type, wanted) or types.is_duration(inferred.type)
    would_be_cut = types.is_timestamp(inferred.type) and types.is_date(wanted)
    return inferred if is_usable or would_be_cut else pa.array(values, wanted)


def _arguments(rows: pa.RecordBatch) -> list[object]:
    return list(rows.columns) or [rows.num_rows]


def check_callable(function: object, wanted: str = "a function") -> None:
    if not callable(function):
        raise wrong_type(function, wanted)


def native_overloads(
    adapter: Callable[..., object], given: object, arguments: object, result: object
) -> list[_native.Overload]:
    """Of a function and its types, or of a list of such triples."""
    if callable(given) or not isinstance(given, list | tuple):
        return [_native_overload(adapter, given, arguments, result)]
    if arguments is not None or result is not None:
        raise refusal("with a list of signatures, each has its own types")
    for overload in given:
        if not isinstance(overload, list | tuple) or len(overload) != 3:
            raise wrong_type(overload, "a signature as (function, argument_types, result_type)")
    return [_native_overload(adapter, *overload) for overload in given]


def _native_overload(
    adapter: Callable[..., object], code: object, arguments: Any, result: Any
) -> _native.Overload:
    check_callable(code)
    if isinstance(arguments, str) or not isinstance(arguments, Iterable):
        raise wrong_type(arguments, "a list of the arguments' types")
    return partial(adapter, code, arrow_type(result)), [*map(checked_type, arguments)], result


def evaluate(
    function: Callable[..., object], result: pa.DataType, rows: pa.RecordBatch
) -> pa.Array:
    return _as_array(function(*_arguments(rows)), result)


class State:
    def __init__(self, make: Callable[[], AggregateState], result: pa.DataType) -> None:
        self._state = make()
        self._result = result

    def update(self, rows: pa.RecordBatch) -> None:
        self._state.update(*_arguments(rows))

    def merge(self, other: State) -> None:
        self._state.merge(other._state)

    def finish(self) -> pa.Array:
        return _as_array([self._state.finish()], self._result)


def open_table(
    function: Callable[..., Source], positional: list[pa.Scalar], named: dict[str, pa.Scalar]
) -> _native.Provider:
    def plain(value: pa.Scalar | None) -> object:
        return None if value is None else value.as_py()

    keywords = {name: plain(value) for name, value in named.items()}
    return native_provider(function(*map(plain, positional), **keywords))


def find_table(catalog: Catalog, schema: str, table: str) -> _native.Provider | None:
    found = catalog.find_table(schema, table)
    return None if found is None else native_provider(found)


def list_tables(catalog: Catalog) -> list[tuple[str, str]]:
    names = list(getattr(catalog, "list_tables", list)())
    for name in names:
        if not isinstance(name, tuple | list) or [*map(type, name)] != [str, str]:
            raise TypeError(f"expected the names of a schema and a table, not {name!r}")
    return names
