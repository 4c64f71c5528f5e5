"""The functions that tell of the session."""

import bowstring
from tests.differential.difference import Difference

PARAMETERS = {
    "'variable'": ("'unset'", "''"),
    "'setting'": ("'integer_division'", "'default_null_order'"),
    "implicit": ("true", "false", "(small > 0)"),
    "catalog": ("'bowstring'", "'BOWSTRING'", "word"),
    "schema": ("'public'", "'main'", "word"),
}
SIGNATURES = {}
DIFFERENCES = [
    Difference(
        "the engine and its catalog have our name",
        "current_database current_user",
        peer="'bowstring'",
    ),
    Difference("the default schema is public, as in PostgreSQL", "current_schema", peer="'public'"),
    Difference(
        "only the default schema is searched",
        "current_schemas",
        peer="CASE WHEN {0} IS NOT NULL THEN ['public'] END",
    ),
    Difference(
        "only the default schema is searched",
        "in_search_path",
        peer="(lower({0}) || '.' || lower({1}) = 'bowstring.public')",
    ),
    Difference("each engine has its own", "version", peer=f"'v{bowstring.__version__}'"),
    Difference("each engine is given its own text", "current_query", around="left({}, 0)"),
    Difference(
        "a NULL without a type is no value to compare", "getvariable", around="({} IS NULL)"
    ),
]
