"""Each known difference between bowstring and DuckDB, with its reason."""

import re

import duckdb
import pyarrow as pa

from tests.differential.difference import (
    Difference,
    both,
    is_decimal,
    is_floating,
    is_real,
    is_text,
    is_wider_than_double,
    some,
)
from tests.differential.families import FAMILIES
from tests.differential.typed.types import holds, is_instant, is_number


def is_written_differently(type):
    if pa.types.is_map(type):
        return False
    return holds(type, is_floating) or (type.num_fields > 0 and holds(type, is_text))


IN_ASCII = "translate({}, 'éöß日本語😀', '!#$&*?@')"
DIFFERENCES = [
    Difference("integers divide to integers, as in PostgreSQL", setting="integer_division = true"),
    Difference(
        "NULLs sort as the largest values, as in PostgreSQL",
        setting="default_null_order = 'nulls_last_on_asc_first_on_desc'",
    ),
    Difference(
        "we give an error where DuckDB gives NULL, infinity, NaN or a wider type",
        refusal=r"division_by_zero|out of range for|not a finite real|cannot shift|factorial of",
    ),
    Difference("no two calls agree", "random now current_date"),
    Difference(
        "hashes and sketches are each engine's own", "hash approx_count_distinct approx_quantile"
    ),
    Difference("it fails in both engines", "error"),
    Difference("the engines widen types differently", "typeof"),
    Difference(
        "DuckDB wraps round in the unsigned type, where we widen",
        "~ -",
        lambda *types: len(types) == 1 and pa.types.is_unsigned_integer(types[0]),
        peer="{name} CAST({0} AS HUGEINT)",
    ),
    Difference("DuckDB does not truncate these", "//", some(is_floating), peer="trunc({0} / {1})"),
    Difference("DuckDB divides them as DOUBLE", "// floor_div", some(is_decimal)),
    Difference(
        "DuckDB's fdiv computes in DOUBLE",
        "floor_div",
        peer="({0} - ({0} % {1} + {1}) % {1}) / {1}",
    ),
    Difference("no formula for these is exact", "floor_div floor_mod", some(is_floating)),
    Difference("DuckDB's fmod computes in DOUBLE", "floor_mod", peer="({0} % {1} + {1}) % {1}"),
    Difference("DuckDB's fdiv rounds down", "fdiv", peer="{0}::DOUBLE / {1}"),
    Difference(
        "a step of zero and a negative length are errors, as in PostgreSQL",
        refusal="cannot be zero|negative length",
    ),
    Difference(
        "a statistic without a value is NULL, as in PostgreSQL",
        "corr regr_slope regr_intercept regr_r2",
        around="nullif({}, 'NaN'::DOUBLE)",
    ),
    Difference(
        "the variance of one infinity is NaN, as in PostgreSQL",
        "var_pop stddev_pop",
        some(is_floating),
        around="coalesce(nullif({}, 'NaN'::DOUBLE), 0)",
    ),
    Difference(
        "among the largest numbers it is all rounding error, which goes by the rows' order",
        "regr_intercept",
        some(lambda type: is_number(type) and type.bit_width > 16),
    ),
    Difference(
        "DuckDB computes in DOUBLE, and so loses digits to a large mean",
        "var_pop var_samp stddev_pop stddev_samp covar_pop covar_samp corr regr_slope regr_r2",
        some(lambda type: is_wider_than_double(type) or type in (pa.int32(), pa.uint32())),
    ),
    Difference(
        "whether it overflows before it meets a zero goes by the rows' order",
        "product",
        around="CASE WHEN isfinite({0}) THEN {0} ELSE 0 END",
    ),
    Difference(
        "DuckDB carries six digits of a month's fraction, and leaves whole days among the hours",
        "avg",
        some(pa.types.is_interval),
    ),
    Difference("DuckDB adds the offset in REAL, which rounds", "range_frame", some(is_real)),
    Difference(
        "DuckDB computes in REAL, which overflows",
        "+ - * / %",
        lambda *types: len(types) == 2 and some(is_real)(*types),
        peer="({0}::DOUBLE {name} {1})",
    ),
    Difference(
        "DuckDB scales in REAL, which rounds",
        "cast",
        lambda source, target: some(is_real)(source) and some(is_decimal)(target),
    ),
    Difference(
        "an interval's days are added before its hours whatever its sign, as in PostgreSQL",
        "+ date_add",
        lambda *types: some(is_instant)(*types[:1]) and some(pa.types.is_interval)(*types),
        peer="({0} + date_trunc('day', {1}) + ({1} - date_trunc('day', {1})))",
    ),
    Difference(
        "the same",
        "+ date_add",
        lambda *types: some(is_instant)(*types[1:]) and some(pa.types.is_interval)(*types),
        peer="({1} + date_trunc('day', {0}) + ({0} - date_trunc('day', {0})))",
    ),
    Difference("DuckDB takes a repeated hour for its later reading", "date_diff", some(is_instant)),
    Difference(
        "DuckDB rounds a whole list to DOUBLE, where we compare each item as = does",
        "in",
        both(is_floating, is_wider_than_double),
    ),
    Difference(
        "halfway from an infinity to itself is that infinity",
        "quantile_cont median",
        lambda value, *_: is_floating(value),
        around="CASE WHEN isfinite({0}) THEN {0} END",
    ),
    Difference("DuckDB counts each NaN by itself", "mode", some(is_floating)),
    Difference(
        "DuckDB wraps round in a narrow type, where we widen",
        "round",
        lambda value, *places: places and pa.types.is_integer(value),
        peer="round({0}::HUGEINT, {1})",
    ),
    Difference(
        "an infinity makes a covariance NaN, as in PostgreSQL",
        "covar_pop covar_samp",
        some(is_floating),
        around="CASE WHEN isfinite({0}) THEN {0} END",
    ),
    Difference(
        "a difference of instants is the time that has passed, as in PostgreSQL",
        "-",
        lambda *types: len(types) == 2 and is_instant(types[1]),
    ),
    Difference(
        "DuckDB takes a remainder of over 38 digits in DOUBLE",
        "%",
        lambda *types: all(is_decimal(type) and type.precision > 18 for type in types),
    ),
    Difference("DuckDB joins lists, where we join their texts", "concat", some(pa.types.is_list)),
    Difference("a count of no rows is 0", "count_if", around="coalesce({}, 0)"),
    Difference("of several modes we give the smallest", "mode", peer="mode({0} ORDER BY {0})"),
    Difference("DuckDB's elements have no order", "list_distinct", around="list_sort({})"),
    Difference(
        "two NULL lists make NULL, as in PostgreSQL",
        "list_concat",
        peer="CASE WHEN coalesce({0}, {1}) IS NOT NULL THEN list_concat({0}, {1}) END",
    ),
    Difference(
        "a NULL list is empty beside another, as in PostgreSQL", "||", some(pa.types.is_list)
    ),
    Difference(
        "NULL is found nowhere",
        "list_position",
        peer="CASE WHEN {1} IS NOT NULL THEN list_position({0}, {1}) END",
    ),
    Difference(
        "a list of only NULLs joins to nothing, as in PostgreSQL",
        "array_to_string",
        peer="CASE WHEN {0} IS NOT NULL THEN coalesce(array_to_string({0}, {1}), '') END",
    ),
    Difference(
        "we write Infinity and NaN as PostgreSQL does, and quote the text in lists and structs",
        "|| concat concat_ws string_agg array_to_string",
        lambda *types: any(is_written_differently(type) for type in types),
    ),
    Difference(
        "the same",
        "cast",
        lambda source, target: is_text(target) and is_written_differently(source),
    ),
    Difference(
        "DuckDB counts bytes",
        "levenshtein",
        peer=f"levenshtein({IN_ASCII.format('{0}')}, {IN_ASCII.format('{1}')})",
    ),
    Difference("DuckDB counts in the type's own width", "bit_count", peer="bit_count({0}::BIGINT)"),
    Difference(
        "DuckDB finds an empty match at the end twice",
        "regexp_extract_all",
        around="array_to_string({}, '')",
    ),
    Difference(
        "we round down before 1970 too",
        "epoch_ms",
        some(pa.types.is_temporal),
        peer="(epoch_us({0}) - (epoch_us({0}) % 1000 + 1000) % 1000) // 1000",
    ),
    Difference("DuckDB's buckets are in UTC", "time_bucket", some(is_instant)),
    Difference(
        "only numbers are interpolated",
        "median",
        lambda value: not is_number(value),
        peer="quantile_disc({0}, 0.5)",
    ),
    Difference(
        "a NULL separator gives NULL, and the empty text has no characters",
        "string_split",
        peer="CASE WHEN {0} || {1} = '' THEN [] "
        "WHEN {1} IS NOT NULL THEN string_split({0}, {1}) END",
    ),
    Difference(
        "between two decimals we give a DOUBLE, where DuckDB keeps their places",
        "quantile_cont",
        lambda value, _: is_decimal(value),
        peer="quantile_cont({0}::DOUBLE, {1})",
    ),
    Difference("the same", "median", is_decimal, peer="median({0}::DOUBLE)"),
    Difference(
        "a position before the text is not one from its end, as in PostgreSQL",
        "substring",
        lambda *types: len(types) == 2,
        peer="substring({0}, greatest({1}, 1) + 0 * {1})",
    ),
    Difference(
        "the same",
        "substring",
        lambda *types: len(types) == 3,
        peer="substring(left({0}, greatest({1} + {2} - 1, 0) + 0 * ({1} + {2})), greatest({1}, 1))",
    ),
    Difference(
        "DuckDB casts the default to the value's type, and we both to a common one",
        "lag lead",
        lambda *types: len(types) == 3 and types[0] != types[2],
    ),
    Difference(
        "DuckDB takes only ASCII", "cast", lambda *types: types == (pa.string(), pa.binary())
    ),
    Difference(
        "DuckDB lacks these casts",
        "cast",
        lambda source, target: (
            pa.types.is_timestamp(source)
            and pa.types.is_temporal(target)
            and pa.timestamp("us") not in (source, target)
        ),
    ),
    Difference("DuckDB lacks it", "initcap"),
    Difference(
        "DuckDB lacks it",
        "ieee_divide",
        peer="CASE WHEN {1} = 0 THEN {0} * pow({1}, -1) ELSE {0}::DOUBLE / {1} END",
    ),
    Difference("DuckDB's own is IEEE's", "ieee_power", peer="pow({0}, {1})"),
    Difference("the same", "ieee_exp", peer="exp({0})"),
    Difference(
        "DuckDB lacks it",
        "ieee_sqrt",
        peer="CASE WHEN {0} < 0 THEN 'NaN'::DOUBLE ELSE sqrt({0}) END",
    ),
    Difference(
        "DuckDB lacks it",
        "ieee_ln",
        peer="CASE WHEN {0} < 0 THEN 'NaN' WHEN {0} = 0 THEN '-inf'::DOUBLE ELSE ln({0}) END",
    ),
    Difference(
        "DuckDB lacks it", "nanvl", peer="CASE WHEN isnan({0}::DOUBLE) THEN {1} ELSE {0} END"
    ),
    Difference(
        "DuckDB lacks it",
        "clip",
        peer="CASE WHEN {0}::VARCHAR = 'nan' THEN {0} "
        "WHEN {0} < {1} AND {1}::VARCHAR <> 'nan' THEN {1} "
        "WHEN {0} > {2} THEN {2} ELSE {0} END",
    ),
    Difference("DuckDB has it only for a half", "quantile_lower", peer="quantile_disc({0}, 0.5)"),
    Difference("the same", "quantile_higher quantile_nearest", peer="quantile_disc({0}, -0.5)"),
    Difference("DuckDB lacks it", "add_months", peer="({0} + to_months({1}))::DATE"),
    Difference(
        "DuckDB lacks it",
        "overlay",
        lambda *types: len(types) == 4,
        peer="(left({0}, {2} - 1) || {1} || substring({0}, {2} + greatest({3}, 0) + 0 * {3}))",
    ),
    Difference("DuckDB lacks it", "overlay", lambda *types: len(types) == 3),
    Difference("positions count from 1, as in PostgreSQL", refusal="positions count from 1"),
    # These go by values, not by types. They are still drawn, and a long run shows a few of each.
    Difference("DuckDB rounds 64-bit integers through DOUBLE in ceil, floor and quantiles"),
    Difference("DuckDB's sum of floats overflows on the way to an average, as does its REAL //"),
    Difference("where adding a RANGE offset leaves a float as it is, the frame has its peers"),
    Difference("DuckDB rounds NaN, and a NULL decimal, to 0 at negative places"),
    Difference("DuckDB finds that 99.900 does not fit DECIMAL(4,2)"),
    Difference("DuckDB casts more texts: a fraction to an integer, a date with more after it"),
    Difference("a text that does not convert is an error even where DuckDB has no need of it"),
    Difference("DuckDB writes a year before 1 with (BC), and quotes the times in a list"),
    Difference("DuckDB scales an interval to microseconds, and we to nanoseconds"),
    Difference("DuckDB loses the row of GROUP BY () in a correlated subquery that has no rows"),
    *(known for family in FAMILIES for known in family.DIFFERENCES),
]


def open_peer(statements):
    peer = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    settings = [f"SET {known.setting}" for known in DIFFERENCES if known.setting]
    peer.execute(";".join([*settings, *statements]))
    return peer


def matching(name, types):
    return [k for k in DIFFERENCES if name in k.names.split() and (not k.when or k.when(*types))]


def is_comparable(name, types):
    return all(known.peer or known.around for known in matching(name, types))


def is_left_out(name):
    return any(name in k.names.split() and not (k.when or k.peer or k.around) for k in DIFFERENCES)


def templates(name, ours, types):
    """How DuckDB writes the call that we write as `ours`, and what goes round it in both."""
    matches = matching(name, types)
    peer = next((known.peer.replace("{name}", name) for known in matches if known.peer), ours)
    return peer, next((known.around for known in matches if known.around), "{}")


def refuses_on_purpose(error):
    return any(known.refusal and re.search(known.refusal, str(error)) for known in DIFFERENCES)
