"""Our spellings of the methods that people know from DuckDB, pandas, Polars and PySpark."""

from types import ModuleType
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
        "sort(*keys, descending=True).head(n)": "tail top_k nlargest",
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
    "Expr": {
        "alias(name)": "name rename as_",
        "cast(type)": "astype",
        "count()": "size",
        "dt.year(), or another method of dt": "year month day hour minute second date",
        "field(name)": "struct get_field",
        "fill_null(value)": "fillna coalesce ifnull nvl",
        "functions.first_value(x).ignore_nulls().over(Window(...))": "backward_fill bfill",
        "functions.lag(x, n).over(order_by=...)": "shift lag diff",
        "functions.last_value(x).ignore_nulls().over(Window(...))": "forward_fill ffill",
        "functions.mode(x)": "mode",
        "functions.product(x)": "product prod",
        "functions.rank().over(order_by=x)": "rank",
        "implode()": "collect_list array_agg",
        "is_not_distinct_from(other)": "eq_null_safe eq_missing",
        "is_not_null()": "notna notnull",
        "is_null()": "isna",
        "list.get(index), or field(name)": "get_item",
        "mean()": "avg",
        "n_unique()": "count_distinct",
        "std()": "stddev",
        "str.contains(pattern)": "contains rlike",
        "str.ends_with(text)": "endswith",
        "str.slice(offset, length)": "substr substring",
        "str.starts_with(text)": "startswith",
        "sum().over(Window(order_by=..., rows=(None, 0))), or another aggregate": (
            "cum_sum cum_min cum_max cum_count"
        ),
        "sum().over(Window(order_by=..., rows=(-6, 0))), or another aggregate": (
            "rolling rolling_sum rolling_mean rolling_min rolling_max"
        ),
        "var()": "variance",
        "when(condition, result).otherwise(result)": "replace replace_strict where mask",
        "asc().nulls_first()": "asc_nulls_first",
        "asc().nulls_last()": "asc_nulls_last",
        "desc().nulls_first()": "desc_nulls_first",
        "desc().nulls_last()": "desc_nulls_last",
        "~x": "not_",
        "~x.is_in(values)": "is_not_in not_in",
        "DataFrame.unnest(x)": "explode",
        "DataFrame.select(x).distinct()": "unique",
        "SessionContext.register_function(...), and call(name, x)": (
            "apply map map_elements map_batches"
        ),
    },
    "StringMethods": {
        "cast(type) on the expression": "to_integer to_decimal",
        "extract_all(pattern)": "findall",
        "json.decode(type) on the expression": "json_decode",
        "json.extract_string(path) on the expression": "json_path_match",
        "len_chars()": "len length",
        "pad_end(length)": "ljust rpad",
        "pad_start(length)": "rjust lpad",
        "strip_chars()": "strip trim",
        "strip_chars_end()": "rstrip rtrim",
        "strip_chars_start()": "lstrip ltrim",
        "strip_prefix(text)": "removeprefix",
        "strip_suffix(text)": "removesuffix",
        "to_datetime(format)": "strptime",
        "to_lowercase()": "lower",
        "to_titlecase()": "title",
        "to_uppercase()": "upper",
    },
    "TimeMethods": {
        "convert_time_zone(zone)": "tz_convert",
        "ordinal_day()": "day_of_year",
        "replace_time_zone(zone)": "tz_localize",
        "truncate(every)": "floor normalize",
        "weekday(), which is 1 for Monday": "day_of_week isoweekday",
    },
    "ListMethods": {
        "DataFrame.unnest(x)": "explode",
        "len()": "length lengths size",
        "transform(lambda element: ...)": "eval map apply",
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
    module = owner.__name__ if isinstance(owner, ModuleType) else None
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
