"""A pyarrow Dataset as a table provider, with a partition for each of its fragments.

Arrow scans without threads of its own, as those would read all rows ahead of a slow query.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

from bowstring._lazy import pa, pc, types
from bowstring._scans import ColumnFilter, Partition, ScanRequest
from bowstring._types import holds, orders_as_in_sql


class DatasetProvider:
    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self.schema = dataset.schema

    def scan_partitions(self, request: ScanRequest) -> list[Partition]:
        conditions = [
            (each.column, condition)
            for each in request.filters
            if (condition := _condition(each, self.schema.field(each.column))) is not None
        ]
        fragments = self._fragments(_all_of([condition for _, condition in conditions]))
        # Arrow can pick files by any filter, but cannot pick rows out of every layout.
        if any(holds(field.type, _cannot_be_filtered) for field in request.schema):
            conditions = []
        # By reference, as Arrow would parse a bare name such as ".a" as a path.
        columns = {name: pc.field(name) for name in request.schema.names}
        options: dict[str, Any] = {"columns": columns or [], "use_threads": False}
        if fragments is None:
            condition = _all_of([condition for _, condition in conditions])
            return [partial(self._dataset.to_batches, filter=condition, **options)]
        return [partial(self._read, fragment, conditions, options) for fragment in fragments]

    def _fragments(self, condition: Any) -> list[Any] | None:
        """Those whose partition may hold a wanted row. None if it has to be scanned as a whole."""
        import pyarrow.dataset as ds

        # Another library's subclass may do more in a scan than read its fragments.
        if type(self._dataset) not in (ds.FileSystemDataset, ds.UnionDataset):
            return None
        try:
            fragments = list(self._dataset.get_fragments(condition))
        except ValueError:
            # It has a filter of its own, which its fragments do not apply.
            return None
        if len(fragments) < pa.cpu_count() and all(map(_is_parquet, fragments)):
            return [group for each in fragments for group in each.split_by_row_group()]
        return fragments

    def _read(
        self, fragment: Any, conditions: list[tuple[str, Any]], options: dict[str, Any]
    ) -> Iterator[pa.RecordBatch]:
        usable = [each for name, each in conditions if self._is_stored_alike(fragment, name)]
        yield from fragment.to_batches(schema=self.schema, filter=_all_of(usable), **options)

    def _is_stored_alike(self, fragment: Any, name: str) -> bool:
        """Arrow tests a Parquet file's statistics in the file's type, and not in the dataset's."""
        if (
            not _is_parquet(fragment)
            or (index := fragment.physical_schema.get_field_index(name)) < 0
        ):
            return True
        return bool(fragment.physical_schema.field(index).type == self.schema.field(name).type)


def _is_parquet(fragment: Any) -> bool:
    import pyarrow.dataset as ds

    return isinstance(fragment, ds.ParquetFileFragment)


def _cannot_be_filtered(given: pa.DataType) -> bool:
    if isinstance(given, pa.BaseExtensionType):
        return holds(given.storage_type, _cannot_be_filtered)
    tests = (types.is_string_view, types.is_binary_view, types.is_run_end_encoded)
    return any(test(given) for test in tests)


def _all_of(conditions: list[Any]) -> Any:
    return reduce(operator.and_, conditions) if conditions else None


def _condition(wanted: ColumnFilter, field: pa.Field) -> Any:
    """True of at least the wanted rows. None if Arrow cannot be trusted with the filter."""
    column, given = pc.field(field.name), field.type
    if types.is_dictionary(given):
        given = given.value_type
        column = column.cast(given)
    if not orders_as_in_sql(field.with_type(given)) or _cannot_be_filtered(given):
        return None
    low, high, one_of = wanted.min, wanted.max, wanted.one_of
    if types.is_floating(given):
        # Parquet's statistics leave NaN out, so Arrow skips row groups that hold it. And its sets
        # tell 0.0 from -0.0.
        numbers = [value.as_py() for value in one_of]
        if one_of and not any(map(math.isnan, numbers)):
            low, high = pa.scalar(min(numbers), given), pa.scalar(max(numbers), given)
        if high is None or math.isnan(high.as_py()):
            return None
        one_of = []
    terms = [] if low is None else [column >= low.cast(given)]
    if high is not None:
        terms.append(column <= high.cast(given))
    if one_of:
        terms.append(column.isin(pa.array(one_of).cast(given)))
    return _all_of(terms) | column.is_null() if wanted.keeps_nulls else _all_of(terms)
