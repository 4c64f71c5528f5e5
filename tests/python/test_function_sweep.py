"""Calls every function with arguments of every type, and needs no oracle.

A result must be valid Arrow of its type, an error must be one that TRY catches or that names a
limit, and neither may depend on the encoding, the size of a batch, or on constant folding.
"""

import math
import os
import random
import re

import pyarrow as pa
import pytest

import bowstring

ROWS = 24
# About how many calls of each function are run, for each number of arguments.
EFFORT = int(os.environ.get("BOWSTRING_SWEEP_EFFORT", "3"))
LIMITS = {"limit_exceeded", "out_of_memory", "not_supported"}
BAD_VALUES = {"invalid_cast", "out_of_range", "division_by_zero", "invalid_argument"}
# Volatile, or making rows.
LEFT_OUT = {
    "random",
    "uuid",
    "uuidv7",
    "ago",
    "alias",
    "unnest",
    "regexp_split_to_table",
    "generate_subscripts",
}

VALUES = {
    "BOOLEAN": "true;false",
    "TINYINT": "0;1;2;3;-1;-2",
    "SMALLINT": "-32768;32767;4",
    "INTEGER": "1;2;10;-2147483648;2147483647",
    "BIGINT": "0;2;-9223372036854775808;9223372036854775807",
    "UBIGINT": "0;1;18446744073709551615",
    "HUGEINT": f"1;{2**127 - 1};{-(2**127)}",
    "REAL": "0.5;-0.0;3e38;NaN",
    "DOUBLE": "0;0.25;-1.5;1.7e308;-1.7e308;5e-324;Infinity;NaN",
    "DECIMAL(3,1)": "0.5;99.9;-99.9;0",
    "DECIMAL(38,0)": f"1;{10**38 - 1};{1 - 10**38}",
    "DECIMAL(38,38)": f"0.5;-0.{'9' * 38}",
    "DECIMAL(50,2)": f"1;{10**48 - 1}",
    "VARCHAR": ";a;aéb🇳🇴 and a longer text;%s %é;{:é^5};\\B;(\\C)?;$.a;day;%Y%z;FM9V9TH;[1, {}];ff",
    "VARCHAR COLLATE NOCASE": "a;A;é",
    "BLOB": ";a;\\xFF\\x00\\xC3",
    "UUID": "00000000-0000-0000-0000-000000000000;ffffffff-ffff-7fff-ffff-ffffffffffff",
    "JSON": 'null;1e308;"é";[];{"a": [1, {"a": null}], "": 2}',
    "ENUM('b', 'day', 'é')": "b;day;é",
    "DATE": "2020-02-29;0001-01-01;5000000-12-31;-5000000-01-01",
    "TIME": "00:00:00;23:59:59.999999",
    "TIME_NS": "00:00:00.000000001;23:59:59.999999999",
    "TIMESTAMP": "2020-02-29 12:00:00.5;294247-01-10 04:00:54;-290307-01-01",
    "TIMESTAMP_S": "2020-02-29 12:00:00;-290307-01-01",
    "TIMESTAMP_NS": "2262-04-11 23:47:16.854775807;1677-09-22 00:00:00.000000001",
    "TIMESTAMPTZ": "2021-03-28 01:00:00+00;294247-01-10 04:00:54+00;-290307-01-01",
    "INTERVAL": "0 days;1 month;-1 day;2147483647 months -2147483647 days;2562047 hours",
    "DURATION": "0 days;1 hour;-100000000 days",
    "INTEGER[]": "[];[NULL];[1, 2, 2];[3, NULL, -2147483648];[2, 1, 0]",
    "DOUBLE[]": "[];[0.5];[0, NaN, 1.7e308];[1, 2, -1.7e308]",
    "BOOLEAN[]": "[];[true, false];[NULL]",
    "VARCHAR[]": "[];[''];[a, é, NULL];[day, year]",
    "DURATION[]": "[106751991 days, -106751991 days];[1 day]",
    "INTERVAL[]": "[2147483647 months 2562047 hours, -2147483647 months -2562047 hours];[]",
    "INTEGER[3]": "[1, 2, 3];[NULL, 0, 0]",
    "INTEGER[][]": "[];[[], NULL];[[1], [2, 3]]",
    "INTEGER[2][]": "[];[[1, 2], NULL];[[1, 2], [3, 4]]",
    "JSON[2]": "[1, {}];[NULL, [1]]",
    "STRUCT(a INTEGER, b VARCHAR[2])": "(1, [a, b]);(NULL, NULL)",
    "STRUCT(INTEGER, VARCHAR)[]": "[];[(1, a), (2, NULL)];[NULL];[(1, a), (1, b)]",
    "MAP(VARCHAR, INTEGER[1])": "{};{a=[1], é=NULL}",
    "MAP(INTEGER, DOUBLE)": "{};{2=NaN, 1=0}",
}


def cast(text, name):
    quoted = "NULL" if text is None else "'" + text.replace("'", "''") + "'"
    return f"({quoted}::{name})"


# Each kind of argument, with the SQL of its values.
KINDS = [[cast(text, name) for text in [*texts.split(";"), None]] for name, texts in VALUES.items()]
KINDS += [
    ["NULL"],
    ["[]", "[NULL]", "[NULL, NULL]"],
    ["row(1, 'a')", "row(NULL::INTEGER, NULL::VARCHAR)"],
    ["MAP {}"],
    [f"[{cast(text, 'VARCHAR COLLATE NOCASE')}, 'A']" for text in "ab"],
]
OPAQUE = len(KINDS)
# What some functions take only as constants.
CONSTANTS = """NULL;1;2;0.5;true;'';'a';'month';'DESC';'$.a[*]';'%c %n';'mad';'median';'histogram'
'Asia/Kolkata';'["INTEGER"]';'{"a": "JSON"}';['a'];['day', 'epoch'];[0.5, 1];[[1, 2, 3]]"""
CONSTANTS = re.split("[;\n]", CONSTANTS)


def encoded(column):
    """The same values as a slice, and a dictionary where the type allows one."""
    array = column.combine_chunks()
    if pa.types.is_string(array.type) or pa.types.is_int64(array.type):
        array = array.dictionary_encode()
    return pa.concat_arrays([array[5:12], array])[7:]


class Sweep:
    """An argument is the index of a kind, which stands for a column, or the SQL of a constant."""

    def __init__(self):
        options = {"threads": 1, "memory_limit": "64MiB", "time_zone": "Europe/Paris"}
        self.plain = bowstring.SessionContext(**options)
        self.other = bowstring.SessionContext(batch_size=5, **options)
        pick = random.Random(0)
        self.cells, self.tables = {}, {}
        union = pa.UnionArray.from_sparse(pa.array([0] * ROWS, pa.int8()), [pa.array(range(ROWS))])
        columns = {"i": pa.array(range(ROWS))} | {f"c{OPAQUE}_{p}": union for p in range(4)}
        fields = [pa.field(name, column.type) for name, column in columns.items()]
        arrays = [pa.chunked_array([column]) for column in columns.values()]
        for kind, values in enumerate(KINDS):
            for place in range(4):
                cells = self.cells[kind, place] = pick.choices(values, k=ROWS)
                sql = f"SELECT unnest([{', '.join(cells)}]) AS c{kind}_{place}"
                table = self.plain.sql(sql).to_arrow()
                fields.append(table.schema.field(0))
                arrays.append(table.column(0))
        schema = pa.schema(fields)
        self.plain.register("t", pa.table(arrays, schema=schema))
        arrays = [encoded(array) for array in arrays]
        schema = pa.schema(f.with_type(a.type) for f, a in zip(fields, arrays, strict=True))
        self.other.register("t", pa.table(arrays, schema=schema))
        self.problems = []
        self.answered = 0

    def call(self, name, arguments):
        texts = []
        for place, argument in enumerate(arguments):
            if isinstance(argument, str):
                texts.append(argument)
            elif argument < OPAQUE and KINDS[argument][0].endswith("NOCASE)"):
                texts.append(f"(c{argument}_{place} COLLATE NOCASE)")
            else:
                texts.append(f"c{argument}_{place}")
        if "{}" in name:
            return name.format(*texts)
        if name[0].isalpha():
            return f'"{name}"({", ".join(texts)})'
        return f" {name} ".join(["", *texts] if len(texts) == 1 else texts)

    def binds(self, function, arguments):
        over = " OVER ()" if function["kind"] == "window" else ""
        sql = f"SELECT {self.call(function['name'], arguments)}{over} FROM t"
        try:
            return bool(self.plain.sql(sql).columns)
        except bowstring.Error as error:
            if error.code == "internal":
                self.problems.append(f"{sql}: {error}")
            return False

    def run(self, context, query, allowed):
        """The texts of the query's values, or None after an error."""
        sql = f"SELECT x, x::VARCHAR AS text FROM ({query})"
        try:
            frame = context.sql(sql)
        except bowstring.Error as error:
            if error.code == "internal":
                self.problems.append(f"{query}: {error}")
            return None
        try:
            table = frame.to_arrow()
            table.validate(full=True)
            self.answered += 1
            return table.column(1).to_pylist()
        except (bowstring.Error, pa.ArrowInvalid) as error:
            if getattr(error, "code", None) not in allowed:
                self.problems.append(f"{query}: {error}")
            return None

    def compare(self, query, ours, theirs):
        def same(a, b):
            try:
                return a == b or math.isclose(float(a), float(b), abs_tol=1e-9)
            except (TypeError, ValueError):
                return False

        if ours and theirs and not all(map(same, ours, theirs)):
            self.problems.append(f"{query}: {ours} != {theirs}")

    def check_scalar(self, name, arguments, pick):
        query = f"SELECT TRY({self.call(name, arguments)}) AS x FROM t"
        answers = self.run(self.plain, query, LIMITS)
        self.compare(query, answers, self.run(self.other, query, LIMITS))
        places = [p for p, a in enumerate(arguments) if not isinstance(a, str) and a != OPAQUE]
        for fixed in [places, places[:1], places[1:]] if len(places) > 1 else [places]:
            row = pick.randrange(ROWS)
            given = [self.cells[a, p][row] if p in fixed else a for p, a in enumerate(arguments)]
            query = f"SELECT TRY({self.call(name, given)}) AS x FROM t"
            constant = self.run(self.plain, query, LIMITS)
            self.compare(query, answers and [answers[row]], constant and [constant[row]])

    def check_over_rows(self, function, arguments):
        def answers(query):
            ours = self.run(self.plain, query, LIMITS | BAD_VALUES)
            self.compare(query, ours, self.run(self.other, query, LIMITS | BAD_VALUES))
            return ours

        call = self.call(function["name"], arguments)
        frame = "PARTITION BY i // 3 ORDER BY i ROWS BETWEEN 2 PRECEDING AND CURRENT ROW"
        frames = answers(f"SELECT {call} OVER ({frame}) AS x FROM t ORDER BY i")
        if function["kind"] == "aggregate":
            answers(f"SELECT {call} AS x FROM t WHERE i < 0")
            groups = answers(f"SELECT {call} AS x FROM t GROUP BY i // 3 ORDER BY i // 3")
            self.compare(f"{call} in a window", frames and frames[2::3], groups)

    def calls(self, function, count, pick):
        """Finds arguments that bind by chance, and then changes them one at a time."""
        pool = [*range(OPAQUE + 1), *CONSTANTS]
        tries = [(kind,) * count for kind in ["NULL", *pick.sample(pool, min(EFFORT, len(pool)))]]
        tries += [tuple(pick.choices(pool, k=count)) for _ in range(EFFORT * (count - 1))]
        found = [a for a in dict.fromkeys(tries) if self.binds(function, a)]
        for _ in range(EFFORT * 2 * (count - 1) if found else 0):
            changed = list(pick.choice(found))
            changed[pick.randrange(count)] = pick.choice(pool)
            if tuple(changed) not in found and self.binds(function, changed):
                found.append(tuple(changed))
        return pick.sample(found, min(len(found), EFFORT))

    def check(self, function):
        name, signature = function["name"], function["signature"]
        pick = random.Random(name)
        most = max(form.count(",") for form in signature.split(";")) + 1 + ("..." in signature)
        for count in range(1, (min(most, 4) if name[0].isalpha() else 2) + 1):
            for arguments in self.calls(function, count, pick):
                if function["kind"] == "scalar":
                    self.check_scalar(name, arguments, pick)
                else:
                    self.check_over_rows(function, arguments)

    def functions(self):
        listed = self.plain.sql("SHOW FUNCTIONS").to_arrow().to_pylist()
        wanted = [f for f in listed if f["kind"] != "table" and f["name"] not in LEFT_OUT]
        return [f for f in wanted if not f["alias_of"]]

    def casts(self):
        names = [f"{word}({{}} AS {name})" for word in ("CAST", "TRY_CAST") for name in VALUES]
        return [{"name": name, "kind": "scalar", "signature": "x"} for name in names]


@pytest.mark.parametrize("family", [Sweep.functions, Sweep.casts])
def test_answers_are_valid_and_the_same_however_they_are_computed(family):
    sweep = Sweep()
    for function in family(sweep):
        sweep.check(function)
    assert sweep.problems == []
    assert sweep.answered > len(family(sweep))
