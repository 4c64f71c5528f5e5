"""Text, blob and pattern functions. `test_text.py` draws their formats and patterns at random."""

import pyarrow as pa

from tests.differential.difference import Difference

# Each character outside ASCII becomes one that no drawn text has.
IN_ASCII = "translate({}, 'éöß日本語😀', '!#$&*?@')"
BOTH_IN_ASCII = f"{IN_ASCII.format('{0}')}, {IN_ASCII.format('{1}')}"

PARAMETERS = {
    "string or blob": lambda type: type in (pa.string(), pa.binary()),
    "some text": ("(txt || 'a')", "('b' || word)", "'größe'"),
    "three characters": ("rpad(txt, 3, 'x')", "lpad(word, 3, 'é')", "'abc'"),
    "cutoff": ("0", "0.51", "0.81"),
    "uuid": (
        "'018cc251-f400-7000-8000-000000000000'",
        "CAST('018cc251-f400-7abc-8000-' || left(md5(txt), 12) AS UUID)",
    ),
    "on_error": ("'strict'", "'replace'"),
    "hex digits": ("hex(txt)", "lower(hex(i32))", "hex(bytes)"),
    "binary digits": ("bin(word)", "bin(i16)"),
    "base64": ("base64(bytes)", "base64(encode(txt))"),
    "url": ("url_encode(txt)", "txt", "'%41+%4'"),
    "natural": ("u8", "u32", "9223372036854775807"),
    "radix": ("2", "10", "16", "36"),
    "length": ("0", "3", "64"),
    "path": ("replace(txt, ' ', '/')", "('/' || word || '\\' || txt || '.csv')", "txt"),
    "slashes": ("'system'", "'both_slash'", "'forward_slash'", "'backslash'", "NULL"),
    "trim_extension": ("true", "false"),
    "printf format": ("'%s: %d'", "'%-5s|%+,d'", "'%2$05d %1$.2s'"),
    "fmt format": ("'{}: {}'", "'{:*^7}|{:,}'", "'{1:#x} {0:.2}'"),
    "integer": ("i8", "i32", "i64", "u64"),
    "byte count": ("i16", "i32", "i64", "u32"),
    "size": ("'1.5 KiB'", "(u8 || 'mb')", "(u16 || ' bytes')"),
    "bar end": ("0", "10", "(-3)", "small"),
    "bar width": ("1", "7.5", "20"),
    "escaped like": ("'a%'", "'!%!_'", "'%É%'", "word"),
    "escape": ("'!'", "''"),
    "glob": ("'a*'", "'*[b-e]*'", "'[!a]*'", "'*\\,*'", "word"),
}
SIGNATURES = {
    **dict.fromkeys(
        ["md5", "md5_number", "md5_number_lower", "md5_number_upper", "sha1", "sha256"],
        "(string or blob)",
    ),
    "damerau_levenshtein": "(s, s)",
    "hamming": "(three characters, three characters)",
    "jaccard": "(some text, some text)",
    "jaro_similarity": "(s, s[, cutoff])",
    "jaro_winkler_similarity": "(s, s[, cutoff])",
    "unhex": "(hex digits)",
    "unbin": "(binary digits)",
    "from_base64": "(base64)",
    "url_decode": "(url)",
    "to_base": "(natural, radix[, length])",
    **dict.fromkeys(["parse_path", "parse_dirname", "parse_dirpath"], "(path[, slashes])"),
    "parse_filename": "(path[, trim_extension[, slashes]])",
    "printf": "(printf format, s, integer)",
    "format": "(fmt format, s, integer)",
    "format_bytes": "(byte count)",
    "formatreadabledecimalsize": "(byte count)",
    "bar": "(seconds, bar end, bar end[, bar width])",
    "not_like_escape": "(s, escaped like, escape)",
    "not_ilike_escape": "(s, escaped like, escape)",
    "glob": "(s, glob)",
}
DIFFERENCES = [
    Difference("no two calls agree", "uuid uuidv7", around="uuid_extract_version({})"),
    Difference("we have no UHUGEINT", "md5_number", around="CAST({} AS VARCHAR)"),
    Difference(
        "DuckDB counts bytes",
        "damerau_levenshtein hamming jaccard jaro_similarity jaro_winkler_similarity",
        lambda *types: len(types) == 2,
        peer=f"{{name}}({BOTH_IN_ASCII})",
    ),
    Difference(
        "the same",
        "jaro_similarity jaro_winkler_similarity",
        lambda *types: len(types) == 3,
        peer=f"{{name}}({BOTH_IN_ASCII}, {{2}})",
    ),
    Difference("DuckDB has only the operator", "glob", peer="({0} GLOB {1})"),
    Difference(
        "DuckDB goes wrong backwards from either end of a text that is not ASCII",
        "substring_grapheme",
        lambda *types: len(types) == 3,
        peer="CASE WHEN {2} >= 0 THEN substring_grapheme({0}, {1}, {2}) ELSE right_grapheme("
        "left_grapheme({0}, {1}::BIGINT - ({1} > 0)::INTEGER), -{2}::BIGINT) END",
    ),
]
