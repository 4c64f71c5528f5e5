"""JSON. The generator has no columns of that type, so its results are compared as text."""

from tests.differential.difference import Difference, is_decimal, is_floating, some

DOCUMENTS = (
    "json_object('a', i32, 'b', words, 'c', pair)",
    "json_array(txt, ints, d4, flag)",
    "to_json(grid)",
    "to_json(pair)",
    "to_json(i64)",
)
PARAMETERS = {
    "json": (*DOCUMENTS, "to_json(tags)::VARCHAR", """'{"a": [1.50, null, "é"]}'"""),
    "json object": ("json_object('a', i32, 'b', word)", "json_object('c', json_object('n', u8))"),
    "json column": DOCUMENTS,
    "json path": ("'a'", "'$.b[0]'", "'/c/w'", "'$[#-1]'", "'$'", "'/1/0'", "word"),
    "json root": ("'$'", "'$.b'", "'$[1]'"),
    "json needle": ("'1'", "'[1]'", "to_json(word)", "json_object('a', small)"),
    "json structure": ("""'{"a": "BIGINT", "b": ["VARCHAR"]}'""", """'["VARCHAR"]'"""),
    "json list": ("to_json(ints)", "to_json(words)"),
    "json list structure": ("""'["VARCHAR"]'""",),
}
SIGNATURES = {
    **dict.fromkeys(
        ["json_extract", "json_extract_string", "json_value", "json_exists"], "(json, json path)"
    ),
    **dict.fromkeys(["json_type", "json_keys", "json_array_length"], "(json[, json path])"),
    **dict.fromkeys(["json_each", "json_tree"], "(json[, json root])"),
    "json_contains": "(json, json needle)",
    "json_merge_patch": "(json object, json object[, json object])",
    "json_transform": "(json, json structure)",
    "json_transform_strict": "(json list, json list structure)",
    "json_object": "(key, x[, key, x])",
    "json_group_structure": "(json column)",
}
WRITERS = "to_json array_to_json row_to_json json_array json_object"
DIFFERENCES = [
    Difference(
        "NaN and the infinities are strings, as in PostgreSQL, since JSON has no such numbers",
        f"{WRITERS} json_group_array json_group_object",
        some(is_floating),
    ),
    Difference(
        "DuckDB's is a macro, which takes no ORDER BY, FILTER or OVER",
        "json_group_array",
        peer="list({0})",
        around="to_json({})::VARCHAR",
    ),
    Difference(
        "to_json, which stands round it here, drops the zeros at the end of a long decimal",
        "json_group_array",
        some(lambda type: is_decimal(type) and type.precision > 15),
    ),
    Difference(
        "it is a macro too",
        "json_group_object",
        peer="string_agg(to_json({0}) || ':' || coalesce(to_json({1}), 'null'))",
        around="translate({}, '{{}}', '')",
    ),
    *(
        Difference(
            "in DuckDB it is only a table function",
            name,
            lambda *types, count=count: len(types) == count,
            peer=f"(SELECT list(e ORDER BY e.id) FROM {name}({arguments}) e)",
            # DuckDB does not quote an empty key in a path.
            around="""replace(coalesce(to_json({})::VARCHAR, '[]'), '\\"\\"', '')""",
        )
        for name in ("json_each", "json_tree")
        for count, arguments in [(1, "{0}"), (2, "{0}, {1}")]
    ),
    Difference(
        "the generator has no type JSON",
        f"{WRITERS} json json_extract json_structure json_merge_patch json_group_structure",
        around="({})::VARCHAR",
    ),
    # These go by values. test_json.py draws none of them.
    Difference("DuckDB takes NaN, Infinity and trailing commas for JSON"),
    Difference("DuckDB rounds the numbers in a document to DOUBLE, where we keep their digits"),
    Difference("DuckDB does not quote the keys in json_each's paths, so that a.b is misread"),
]
