"""Lists, maps, structs and ENUMs. `test_nested.py` draws deeper values for them."""

import pyarrow as pa

from tests.differential.difference import Difference

LEVELS = "ENUM('low', 'mid', 'high')"
PARAMETERS = {
    "sequence": lambda type: pa.types.is_list(type) or pa.types.is_string(type),
    "slice step": ("1", "2", "(-1)", "(-2)", "nullif(small, 0)"),
    "list length": ("0", "1", "5", "abs(small)"),
    "list dimension": ("1",),
    "list positions": ("[1]", "[2, 2, 1]", "[0, -1, 9]", "[coalesce(small, 1)]"),
    "list mask": ("[true]", "[false, true, true]", "[coalesce(flag, true), true]"),
    "list order": ("'ASC'", "'desc'"),
    "list nulls": ("'NULLS FIRST'", "'nulls last'"),
    "coordinates": ("[1, 2, 3]::DOUBLE[]", "[coalesce(small, 0), 0.5, -4]::DOUBLE[]"),
    "map entries": ("map_entries(tags)", "[(1, txt), (2, word)]"),
    "map value": ("1", "2", "small", "i32"),
    "named struct": pa.types.is_struct,
    "other struct": ("{'z': i32}", "{'z': words}"),
    "changed field": ("{'n': txt}", "{'n': ints}"),
    "unnamed struct": ("row(small, i32)", "row(txt, small, word)"),
    "field position": ("1", "2"),
    "field value": ("small", "word", "1"),
    "enum label": (f"(['low', 'mid', 'high'][small])::{LEVELS}", f"'mid'::{LEVELS}"),
    "enum bound": (f"NULL::{LEVELS}", f"'mid'::{LEVELS}", f"'low'::{LEVELS}"),
}
MEASURES = "distance inner_product negative_inner_product cosine_similarity cosine_distance"
SIGNATURES = {
    "array_length": "(l[, list dimension])",
    "array_to_string": "(l, 'separator')",
    "list_extract": "(sequence, n)",
    "list_slice": "(sequence, start, stop[, slice step])",
    "element_at": "(m, key)",
    "list_resize": "(l, list length[, x])",
    "list_select": "(l, list positions)",
    "list_where": "(l, list mask)",
    "list_zip": "(l, l)",
    "list_sort": "(l[, list order[, list nulls]])",
    "list_grade_up": "(l[, list order[, list nulls]])",
    "list_reverse_sort": "(l[, list nulls])",
    **{f"list_{name}": "(coordinates, coordinates)" for name in MEASURES.split()},
    "array_cross_product": "(coordinates, coordinates)",
    "map_concat": "(m, m[, m])",
    "map_from_entries": "(map entries)",
    "map_contains_value": "(m, map value)",
    "map_contains_entry": "(m, key, map value)",
    "struct_extract": "(unnamed struct, field position)",
    "struct_extract_at": "(named struct, field position)",
    "struct_insert": "(named struct, other struct)",
    "struct_update": "(named struct, changed field)",
    "struct_concat": "(named struct, other struct)",
    "struct_keys": "(named struct)",
    "struct_values": "(named struct)",
    "struct_contains": "(unnamed struct, field value)",
    "struct_position": "(unnamed struct, field value)",
    **dict.fromkeys(["enum_code", "enum_first", "enum_last", "enum_range"], "(enum label)"),
    "enum_range_boundary": "(enum bound, enum bound)",
}
DIFFERENCES = [
    Difference(
        "the generator has no name for a fixed size",
        "array_value array_cross_product",
        around="list_slice({}, 1, -1)",
    ),
    Difference("nor for fields without names", "list_zip", around="({})[-1][2]"),
    Difference("the same", "struct_values", around="({})[1]"),
    Difference(
        "DuckDB may crash if one side has no element in a whole batch",
        "list_zip",
        peer="list_zip(list_append({0}, NULL)[:-2], list_append({1}, NULL)[:-2])",
    ),
    Difference("DuckDB has only the other name", "list_repeat", peer="repeat({0}, {1})"),
    Difference(
        "a list's NULLs sort last whatever default_null_order is",
        "list_sort list_grade_up",
        lambda *types: len(types) == 2,
        peer="{name}({0}, {1}, 'NULLS LAST')",
    ),
    Difference(
        "the same",
        "list_reverse_sort",
        lambda *types: len(types) == 1,
        peer="list_reverse_sort({0}, 'NULLS LAST')",
    ),
    Difference(
        "DuckDB casts the filler to the elements' type, and we both to a common one",
        "list_resize",
        lambda *types: len(types) == 3 and types[0].value_type != types[2],
    ),
    Difference(
        "DuckDB takes only named arguments", "struct_insert", peer="struct_concat({0}, {1})"
    ),
    Difference("the same", "struct_update", peer="struct_update({0}, n := ({1}).n)"),
    Difference("a vector of zeros has no cosine, where DuckDB gives -1"),
    Difference("DuckDB sums the coordinates of REALs in REAL, and lets their squares overflow"),
]
