"""Aggregates, those of a list, and window functions."""

import pyarrow as pa

from tests.differential.difference import Difference, is_decimal, is_floating, some

PARAMETERS = {
    "half": ("0.5",),
    # DuckDB sums the powers of the values themselves, and so loses digits to a large mean.
    "modest": ("(id * 7 % 5 - 2)", "nullif(id * 3 % 5 - 2, 1)"),
    "positive": ("(id + 1)", "(id % 7 + 0.5)", "nullif(id % 3, 0)"),
    "how many": ("1", "2", "5"),
    "unique key": ("id", "(-id)"),
    "quarters": ("0", "0.25", "0.5", "1", "[0.75, 0.25]"),
    "modest bins": ("[0]", "[2, -1, 0]", "[1, 7]"),
    "narrow": lambda type: (
        type in (pa.int8(), pa.int16(), pa.uint16(), pa.decimal128(4, 2), pa.timestamp("s"))
    ),
    "truths": ("[flag]", "[flag, id > 3, NULL]", "[nullif(flag, true)]"),
    "modest list": ("[id % 5, 2, NULL, -1, id % 3]", "[id % 2, 4]", "[id % 4 + 1, 0, 1]"),
    "aggregate name": ("'min'", "'max'", "'count'", "'first'", "'list'", "'sum'"),
    "gaps in order": ("nullif(id % 3, 1) * 1.5e0 ORDER BY id",),
}
SIGNATURES = {
    **dict.fromkeys(["min", "max"], "(x[, how many])"),
    # Rows whose keys tie come in no fixed order in DuckDB's lists.
    **dict.fromkeys(["arg_min", "arg_max"], "(x, key)"),
    **dict.fromkeys(["arg_min_null", "arg_max_null"], "(x, unique key)"),
    **dict.fromkeys(["arg_min_nulls_last", "arg_max_nulls_last"], "(x, unique key[, how many])"),
    **dict.fromkeys(["skewness", "kurtosis", "kurtosis_pop", "sem", "fsum", "favg"], "(modest)"),
    **dict.fromkeys(["regr_sxx", "regr_syy", "regr_sxy"], "(modest, modest)"),
    **dict.fromkeys(["regr_avgx", "regr_avgy"], "(modest, positive)"),
    **dict.fromkeys(["list_bool_and", "list_bool_or"], "(truths)"),
    **dict.fromkeys(["list_skewness", "list_kurtosis", "list_kurtosis_pop"], "(modest list)"),
    "geomean": "(positive)",
    "weighted_avg": "(modest, positive)",
    "mad": "(narrow)",
    "approx_top_k": "(x, how many)",
    "reservoir_quantile": "(modest, quarters)",
    **dict.fromkeys(["quantile_lower", "quantile_higher", "quantile_nearest"], "(x, half)"),
    "histogram": "(x)",
    "histogram_exact": "(modest, modest bins)",
    "list_aggregate": "(l, aggregate name)",
    "fill": "(gaps in order)",
}
DIFFERENCES = [
    Difference("DuckDB counts each NaN by itself", "entropy histogram", some(is_floating)),
    Difference(
        "of values that are as frequent we give the smallest",
        "approx_top_k",
        around="array_length({})",
    ),
    Difference("the same", "list_mode", peer="list_mode(list_sort({0}))"),
    Difference(
        "between two decimals we give a DOUBLE, where DuckDB keeps their places",
        "mad",
        is_decimal,
        peer="mad({0}::DOUBLE)",
    ),
    Difference(
        "DuckDB rounds a mean before 1970 upwards, and drops nanoseconds",
        "avg",
        lambda type: pa.types.is_timestamp(type) or pa.types.is_date(type),
        around="date_trunc('second', {})",
    ),
    Difference(
        "DuckDB interpolates times in DOUBLE, which loses microseconds",
        "quantile_cont",
        lambda value, _: pa.types.is_temporal(value),
    ),
    Difference(
        "DuckDB gives FALSE for a NULL that is not a constant",
        "is_histogram_other_bin",
        around="coalesce({}, false)",
    ),
    Difference("DuckDB loses the values that are in no bin if a bin is given twice"),
    Difference("DuckDB's fill truncates between whole numbers, where we round to the nearest"),
    Difference("DuckDB's ordered lag and lead miscount from a row that is not among those counted"),
]
