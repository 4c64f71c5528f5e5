"""Functions of the program's own that have several signatures."""

import pyarrow.compute as pc
import pytest


def saying(text, *types):
    return (lambda *columns: [text] * len(columns[0]), types, "VARCHAR")


class Total:
    def __init__(self):
        self.values = []

    def update(self, values):
        self.values += values.to_pylist()

    def merge(self, other):
        self.values += other.values

    def finish(self):
        return sum(self.values)


class Joined(Total):
    def finish(self):
        return "".join(sorted(self.values))


OVERLOADS = [
    saying("double", "DOUBLE"),
    saying("bigint", "BIGINT"),
    saying("text", "VARCHAR"),
    saying("date", "DATE"),
    saying("left", "BIGINT", "DOUBLE"),
    saying("right", "DOUBLE", "BIGINT"),
]


@pytest.mark.parametrize("overloads", [OVERLOADS, OVERLOADS[::-1]])
def test_a_call_takes_the_signature_with_the_cheapest_casts(context, rows, failure, overloads):
    context.register_function("f", overloads)
    calls = "f(1), f(1::TINYINT), f(1.5), f(1::REAL), f('2024-01-01'), f(current_date), f(1, 1.5)"
    chosen = ("bigint", "bigint", "double", "double", "text", "date", "left")
    assert rows(f"SELECT {calls}") == [chosen]
    code, text = failure("SELECT f(1, 1)")
    assert code == "type_mismatch"
    assert all(part in text for part in ["ambiguous", "f(BIGINT, DOUBLE)", "f(DOUBLE, BIGINT)"])
    assert "ambiguous" in failure("SELECT f(NULL)")[1]
    assert [error.code for error in context.check("SELECT f(1, 1)")] == ["type_mismatch"]
    code, text = failure("SELECT f([1])")
    assert (code, "f(DATE)" in text, "ambiguous" in text) == ("type_mismatch", True, False)


def test_to_sql_keeps_the_signature(context, rows):
    context.register_function("f", OVERLOADS, takes_nulls=True)
    query = "SELECT f(x::DOUBLE) a, f(x, x::DOUBLE) b, f(NULL::DATE) c, f(x) d FROM range(1) t(x)"
    assert rows(context.sql(query).to_sql()) == [("double", "left", "date", "bigint")]


def test_aggregates_have_signatures_too(context, rows):
    context.register_aggregate("g", [(Total, ["BIGINT"], "BIGINT"), (Joined, ["TEXT"], "TEXT")])
    query = "SELECT g(x), g(x::VARCHAR), list_aggregate(['b', 'a'], 'g') FROM range(4) t(x)"
    assert rows(query) == [(6, "0123", "ab")]
    assert rows("SELECT g(x::TEXT) OVER (ORDER BY x) FROM range(2) t(x)") == [("0",), ("01",)]


def test_registering_again_replaces_every_signature(context, rows, failure, tuples):
    context.register_function("f", OVERLOADS)
    planned = context.sql("SELECT f('a')")
    assert "f(VARCHAR); f(DATE)" in str(rows("SHOW FUNCTIONS"))
    context.register_function("f", pc.negate, ["BIGINT"], "BIGINT")
    assert rows("SELECT f(1)") == [(-1,)]
    assert failure("SELECT f(current_date)")[0] == "type_mismatch"
    assert tuples(planned) == [("text",)]


@pytest.mark.parametrize(
    "arguments",
    [
        [[]],
        [[saying("a", "VARCHAR"), saying("b", "TEXT")]],
        [[pc.negate]],
        [[(None, ["BIGINT"], "BIGINT")]],
        [OVERLOADS, ["BIGINT"], "BIGINT"],
        [pc.negate],
        [pc.negate, ["BIGINT"]],
    ],
)
def test_bad_signatures_leave_the_function_as_it_was(context, rows, refused, arguments):
    context.register_function("f", OVERLOADS)
    with refused("invalid_argument"):
        context.register_function("f", *arguments)
    assert rows("SELECT f(1)") == [("bigint",)]
