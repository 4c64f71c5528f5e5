"""Our spellings of the methods that people know from DuckDB, pandas, Polars and PySpark."""

from typing import TYPE_CHECKING

# For each class: ours, and then the others'. Case and underscores need no entry.
_SPELLINGS: dict[str, dict[str, str]] = {
    "DataFrame": {
        "agg(...)": "aggregate",
        "alias(name)": "set_alias",
        "cache()": "persist materialize",
        "columns": "names keys",
        "count()": "height num_rows shape len",
        "create_or_replace_temp_view(name)": "register_temp_table",
        "create_table(name)": "create to_table save_as_table write_database",
        "create_temp_view(name)": "create_view to_view",
        "distinct(), or distinct_on(*keys)": "unique drop_duplicates",
        "drop_nulls()": "dropna",
        "except_(other)": "subtract minus",
        "fill_null(value)": "fillna",
        "filter(condition)": "where query loc",
        "head(n)": "take first fetchmany fetchone",
        "insert_into(name)": "insert",
        "join(right, on)": "merge join_where",
        'join(right, how="cross")': "cross cross_join",
        "join_asof(right, on)": "merge_asof asof_join",
        "pivot(on, values=...)": "pivot_table",
        "rename(mapping)": "with_column_renamed with_columns_renamed rename_columns",
        "schema": "dtypes types print_schema collect_schema",
        "select(*columns)": "project",
        "select(sql_expr(text))": "select_expr",
        "sort(*keys)": "order order_by sort_values sort_by",
        "summary()": "summarize",
        "agg(selectors.numeric().mean()), or another aggregate": "mean sum min max median std",
        "group_by(*keys).agg(functions.count())": "value_counts",
        "to_arrow()": "arrow fetch_arrow_table to_arrow_table",
        "to_arrow(), to_pandas(), to_polars() or to_pylist()": "collect compute execute",
        "to_numpy()": "fetchnumpy values",
        "to_pandas()": "df fetchdf to_df",
        "to_polars()": "pl",
        "to_pylist()": "fetchall rows to_dicts iter_rows itertuples to_records",
        "to_reader()": "record_batch fetch_record_batch fetch_arrow_reader to_batches",
        "to_sql()": "sql_query",
        "union_all(other)": "concat vstack append",
        "unnest(*lists)": "explode",
        "unpivot(on)": "melt",
        "with_columns(...)": "assign mutate",
        "write_csv(path)": "to_csv sink_csv",
        "write_json(path)": "to_json write_ndjson",
        "write_parquet(path)": "to_parquet sink_parquet",
        "write_parquet(path), or write_file(path)": "write",
    },
    "GroupedFrame": {
        "agg(...)": "aggregate",
        'agg(col("x").sum()), or another aggregate': "sum mean avg min max median",
        "agg(functions.count())": "count len size",
        "DataFrame.pivot(on, index=keys, values=...)": "pivot",
    },
    "Cursor": {
        "to_arrow()": "arrow fetch_arrow_table to_arrow_table",
        "to_pandas()": "df fetchdf to_df fetch_pandas_all",
        "to_polars()": "pl fetch_polars",
        "connection.sql(text).to_numpy()": "fetchnumpy",
        "connection.sql(text).to_reader()": "fetch_record_batch to_arrow_reader",
    },
    "Connection": {
        "execute(text).description": "description",
        "execute(text).fetchall()": "fetchall",
        "execute(text).fetchmany(size)": "fetchmany",
        "execute(text).fetchone()": "fetchone",
        "execute(text).to_arrow()": "arrow fetch_arrow_table to_arrow_table",
        "execute(text).to_pandas()": "df fetchdf to_df",
        "execute(text).to_polars()": "pl",
        "execute(text), which takes several statements": "executescript",
        "sql(text).to_numpy()": "fetchnumpy",
        "sql(text).to_reader()": "fetch_record_batch to_arrow_reader",
    },
    "SessionContext": {
        "deregister(name)": "unregister drop_temp_view",
        "from_arrow(source)": "from_df from_pandas from_polars create_data_frame",
        "read_csv(path)": "scan_csv from_csv_auto read_csv_auto",
        "read_json(path)": "scan_ndjson read_ndjson",
        "read_parquet(path)": "scan_parquet from_parquet",
        "read_parquet(path), or read_file(path)": "read",
        "register_function(...)": "create_function register_udf udf",
        "sql(text)": "query from_query execute",
        "table(name)": "view",
    },
}
_SPELLINGS["bowstring"] = _SPELLINGS["SessionContext"]


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def missing_attribute(owner: object, name: str, hint: str = "") -> AttributeError:
    """What the `__getattr__` of an object or a module raises. `hint` is what to write."""
    module = getattr(owner, "__dict__", {}).get("__name__")
    kinds = [module] if module else [kind.__name__ for kind in type(owner).__mro__]
    message = f"{kinds[0]} has no attribute {name!r}"
    if name.startswith("_"):
        return AttributeError(message, name=name, obj=owner)
    own = [each for each in dir(owner) if not each.startswith("_") and _plain(each) == _plain(name)]
    listed = [
        ours
        for kind in kinds
        for ours, others in _SPELLINGS.get(kind, {}).items()
        if _plain(name) in map(_plain, others.split())
    ]
    if found := [hint] if hint else own or listed:
        return AttributeError(f"{message}: write {found[0]}")
    # Given the name and the object, Python's traceback suggests a near spelling.
    return AttributeError(message, name=name, obj=owner)


class OwnSpellings:
    """Answers a missing attribute with our spelling of it."""

    __slots__ = ()

    def _attribute_hint(self, name: str) -> str:
        return ""

    # A type checker would take it for a promise of any attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            hint = "" if name.startswith("_") else self._attribute_hint(name)
            raise missing_attribute(self, name, hint)
