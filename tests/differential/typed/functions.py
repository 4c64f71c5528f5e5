"""The registry's functions, and what to draw for each parameter that their manual entries name."""

import re
from dataclasses import dataclass

import pyarrow as pa

import bowstring
from bowstring import _native
from tests.differential.families import FAMILIES
from tests.differential.typed.types import INTERVAL, is_number

TEXTS = "s part from to separator fill characters new message"
COUNTS = "n count start stop step places hour minute second"
# By a parameter's name: a test of its types, or the constants that it can be. Others take any type.
PARAMETERS = {
    **dict.fromkeys(TEXTS.split(), pa.types.is_string),
    **dict.fromkeys(COUNTS.split(), ("small", "small", "i8", "1", "2", "3", "(-1)", "(-2)", "0")),
    "l": pa.types.is_list,
    "m": pa.types.is_map,
    "key": ("'a'", "'b'", "''", "word"),
    "keys": ("['a', 'é']", "[2, 1]"),
    "values": ("[i32, NULL]", "[txt, word]"),
    "t": pa.types.is_temporal,
    "date": pa.types.is_date,
    "seconds": is_number,
    "width": lambda type: type == INTERVAL,
    "blob": pa.types.is_binary,
    "year": ("2020", "2023", "1"),
    "month": ("2", "12", "(small + 1)"),
    "day": ("1", "28", "(small + 1)"),
    "q": ("0", "0.25", "0.28", "0.5", "0.9", "1"),
    "place": ("1", "2", "3"),
    "group": ("0", "1"),
    "flags": ("'i'", "'s'", "'c'"),
    "pattern": ("'(a)'", "'([a-z]+)'", "'^(.)'", "'(é|,)'", "'(b*)$'", "'(\\d)'", "'(\\s)'"),
    # DuckDB matches ^ again after each split, and splits at an empty match at the end.
    "separators": ("'a'", "'[ ,]+'", "'é|b'"),
    "like": ("'a%'", "'%b%'", "'_'", "'%e'", "'__%'", "'%É%'", "''", "word"),
    "format": ("'%Y-%m-%d'", "'%d/%m/%y %H:%M:%S'", "'%j %a %b'", "'%I %p %f'", "'%G %V %u'"),
    "time text": ("strftime(ts, '%Y-%m-%d')", "strftime(ts, '%d/%m/%y %H:%M:%S')", "'2021-02-30'"),
    "'separator'": ("','", "''", "'é'"),
    "'zone'": ("'UTC'", "'America/New_York'", "'Asia/Kolkata'", "'Australia/Lord_Howe'"),
    "'part'": tuple(
        f"'{part}'"
        for part in ["year", "quarter", "month", "week", "day", "hour", "minute", "second"]
    ),
    # Of weeks, DuckDB counts the whole ones that have passed.
    "span": ("'year'", "'quarter'", "'month'", "'day'", "'hour'", "'minute'", "'second'"),
}
# For the entries that show a call in another syntax, or that use a name in another sense.
SIGNATURES = {
    "like": "(s, like)",
    "ilike": "(s, like)",
    "regexp_split_to_array": "(s, separators)",
    "overlay": "(s, new, start[, count])",
    "timezone": "('zone', t)",
    "list_value": "(a, ...)",
    "list_concat": "(l, l)",
    "map_extract_value": "(m, key)",
    "current_date": "()",
    "count": "([x])",
    "length": "(x)",
    "contains": "(a, b)",
    "octet_length": "(blob)",
    "epoch_ms": "(x)",
    "date_diff": "(span, t, t)",
    "date_add": "(t, b)",
    "strptime": "(time text, format)",
    "try_strptime": "(time text, format)",
    "range": "(start[, stop[, step]])",
    "generate_series": "(start[, stop[, step]])",
    "bit_count": "(x)",
    "chr": "(x)",
    "bit_and": "(x)",
    "bit_or": "(x)",
    "bit_xor": "(x)",
    "~": "(a)",
    "-": "(a[, b])",
    "<<": "(a, n)",
    ">>": "(a, n)",
    **dict.fromkeys(["/", "//", "%", "floor_div", "floor_mod", "fdiv"], "(a, divisor)"),
    "nth_value": "(x, place)",
    "ntile": "(place)",
}
for family in FAMILIES:
    assert not PARAMETERS.keys() & family.PARAMETERS.keys(), family.__name__
    PARAMETERS |= family.PARAMETERS
    SIGNATURES |= family.SIGNATURES


@dataclass(frozen=True)
class Function:
    name: str
    kind: str
    parameters: tuple[str, ...]
    # How many of them a call needs.
    required: int

    def template(self, count):
        """A call with a `{}` for each of so many arguments."""
        if not self.name.isidentifier():
            return f"({{}} {self.name} {{}})" if count == 2 else f"({self.name} {{}})"
        if self.name in ("like", "ilike"):
            return f"({{}} {self.name} {{}})"
        return f"{self.name}({', '.join(['{}'] * count)})"


def kind_of(name, context):
    """Told by where a call is refused, which is checked before its arguments are."""
    if not name.isidentifier():
        return "scalar"
    for kind, sql in [("window", "{}()"), ("aggregate", "1 WHERE {}() OVER ()")]:
        try:
            context.sql("SELECT " + sql.format(name))
        except bowstring.Error as error:
            if "needs an OVER clause" in str(error) or "is not allowed in WHERE" in str(error):
                return kind
    return "scalar"


def registry():
    context = bowstring.SessionContext(threads=1)
    functions = []
    for (name, *_), signature, _, is_special_form in _native.built_in_functions():
        if is_special_form:
            continue
        text = SIGNATURES.get(name) or (signature if name.isidentifier() else "(a, b)")
        inner = re.search(r"\((.*?)\)", text)[1].replace("...", "a[, a]")
        names = tuple(part.strip() for part in re.sub(r"[][]", "", inner).split(",") if part)
        required = len([part for part in inner.split("[")[0].split(",") if part])
        functions.append(Function(name, kind_of(name, context), names, required))
    return functions
