"""DataFrames: how names resolve in them, and what runs them."""

import pyarrow as pa
import pytest

from bowstring import Error, col, lit, sql_expr, star
from bowstring import functions as F


@pytest.fixture
def staff(context):
    columns = {"id": [1, 2, 3], "name": ["Ada", "Bo", "Cy"], "boss": [None, 1, 1], "pay": [5, 9, 4]}
    context.register("staff", pa.table(columns))
    return context.table("staff")


@pytest.fixture
def pairs(staff):
    return staff.alias("a").join(staff.alias("b"), col("a.boss") == col("b.id"))


def test_handles_tell_the_sides_of_a_self_join_apart(staff, tuples):
    a, b = staff.alias("a"), staff.alias("b")
    richer = a.join(b, (a["boss"] == b["id"]) & (a["pay"] > b["pay"]))
    assert tuples(richer.select(a["name"], b["name"].alias("boss"))) == [("Bo", "Ada")]
    assert a.join(b, a["pay"] > b["pay"]).count() == 3


def test_a_handle_that_could_be_either_side_is_ambiguous(staff, refused):
    with refused("ambiguous_column"):
        staff.join(staff, staff["pay"] > staff["pay"])
    with refused("ambiguous_column"):
        staff.join(staff.filter(col("pay") > 4), how="cross").select(staff["pay"])


def test_a_handle_of_another_frame_is_not_matched_by_name(context, staff, refused):
    with refused("unknown_column"):
        staff.select(context.sql("SELECT 1 AS id")["id"])


EDITS = {
    "drop": lambda frame, name: frame.drop(name),
    "rename": lambda frame, name: frame.rename(name, "new"),
    "select": lambda frame, name: frame.select(name),
    "sort": lambda frame, name: frame.sort(name),
    "group_by": lambda frame, name: frame.group_by(name).agg(),
    "distinct_on": lambda frame, name: frame.distinct_on(name),
    "unnest": lambda frame, name: frame.unnest(name),
    "outer": lambda frame, name: frame.outer(name),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("pay", "ambiguous_column"),
        ("pya", "unknown_column"),
        ("a.pya", "unknown_column"),
        ("staff.pay", "unknown_table"),
    ],
)
def test_a_name_must_match_one_column(pairs, refused, edit, name, code):
    with refused(code):
        EDITS[edit](pairs, name)


def test_a_qualified_name_edits_just_its_column(pairs, tuples, refused):
    both = pairs.select("a.pay", "b.pay").sort("a.pay")
    assert tuples(both.drop("a.pay")) == [(5,), (5,)]
    assert both.rename("b.pay", "top").to_arrow().to_pydict() == {"pay": [4, 9], "top": [5, 5]}
    raised = both.with_column("b.pay", col("b.pay") + 1)
    assert tuples(raised.select(mine="a.pay", theirs="b.pay")) == [(4, 6), (9, 6)]
    assert both.with_column("new", lit(0)).qualified_columns == ["a.pay", "b.pay", "new"]
    with refused("ambiguous_column"):
        both.with_column("pay", lit(0))
    with refused("unknown_column"):
        both.with_column("b.pya", lit(0))
    with refused("duplicate_output"):
        both.to_arrow()


def test_a_union_drops_qualifiers(staff, refused):
    both = staff.alias("a").union_all(staff.alias("b"))
    assert both.select("id").count() == 6
    for name in ("a.id", "b.id"):
        with refused("unknown_table"):
            both.select(name)


def test_dots_in_names(context, tuples, refused):
    frame = context.from_arrow(pa.table({"a.b": [1], "b": [2], "a-b": [3]})).alias("a")
    for name in (frame["a.b"], '"a.b"', 'a."a.b"', col("a", "a.b")):
        assert tuples(frame.select(name)) == [(1,)]
    assert tuples(frame.select("a.b")) == [(2,)]
    assert frame.drop('"a.b"').rename("b", "c.d").columns == ["c.d", "a-b"]
    assert tuples(frame.select(frame["a-b"])) == [(3,)]
    with refused("unknown_column"):
        frame["a.c"]


def test_a_string_is_never_an_expression(staff, refused):
    for step in (lambda: staff.select("pay-id"), lambda: staff.filter("pay > 4")):
        with refused("unknown_column"):
            step()


def test_a_frame_joins_its_own_summary(staff, tuples):
    top = staff.group_by("boss").agg(top=F.max("pay"))
    joined = staff.join(top, "boss").filter(col("pay") == col("top"))
    assert joined.columns == ["boss", "id", "name", "pay", "top"]
    assert tuples(joined.select("name")) == [("Bo",)]


def test_columns_come_singly_in_lists_or_by_keyword(staff):
    assert staff.select(["id", col("name")], "pay", self=lit(1)).columns == [
        *("id", "name", "pay", "self")
    ]
    assert staff.select(star("staff", exclude=["id", "pay"])).columns == ["name", "boss"]
    assert staff.alias("s", ["key"]).qualified_columns[:2] == ["s.key", "s.name"]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda f: f.select(1),
        lambda f: f.filter(True),
        lambda f: f.select(col("id").desc()),
        lambda f: f[0],
        lambda f: f.join(f),
        lambda f: f.join(f, []),
        lambda f: f.join(f, "id", how="outer"),
        lambda f: f.join(f, "id", how="cross"),
        lambda f: f.join(f, [col("id") == 1]),
        lambda f: f.union(f.to_arrow()),
        lambda f: f.create_table("t", if_exists="append"),
    ],
)
def test_misuse_is_coded(staff, refused, misuse):
    with refused("invalid_argument"):
        misuse(staff)


def test_tables_and_views(context, staff, rows, refused):
    staff.select("id", "name").create_table("kept")
    staff.select("name", "id").limit(1).insert_into("kept")
    staff.create_table("kept", if_exists="ignore")
    assert rows("SELECT count(*), sum(id) FROM kept") == [(4, 7)]
    for create in (staff.create_table, staff.create_temp_view):
        with refused("already_exists"):
            create("kept")
    frame = context.table("kept")
    context.deregister("kept")
    assert frame.count() == 4
    with refused("unknown_table"):
        context.table("kept")


def test_a_cached_frame_runs_once(staff, tuples):
    drawn = staff.select("id", r=F.random()).cache()
    assert tuples(drawn) == tuples(drawn)
    assert tuples(drawn.select("staff.id", again=staff["id"])) == [(1, 1), (2, 2), (3, 3)]


def test_describe(staff):
    pay = staff.describe().filter(col("column_name") == "pay").to_arrow().to_pylist()[0]
    assert (pay["count"], pay["min"], pay["max"], pay["mean"]) == (3, "4", "9", 6)


def test_show_prints_clashing_columns_with_qualifiers(pairs, capsys):
    pairs.select("a.name", "b.name").sort("a.name").show(1)
    shown = capsys.readouterr().out
    assert all(part in shown for part in ("a.name", "b.name", "Bo"))
    assert "Cy" not in shown
    assert shown.endswith("\n")


def test_html_is_escaped_and_short(context, pairs):
    hostile = pa.table({"<b>": ["<script>&", None] * 20, "s": [{"<i>": 1}] * 40})
    html = context.from_arrow(hostile)._repr_html_()
    assert html.count("<td>&lt;script&gt;&amp;</td>") == html.count("<i>NULL</i>") == 5
    assert "<b>" not in html
    assert html.count("<i>") == 5
    assert "<th>b.name<br>" in pairs._repr_html_()
    assert context.sql("SET threads = 1")._repr_html_() is None


def test_prepared_statements_and_settings(context, staff, tuples, rows, refused):
    find = context.prepare("SELECT name FROM staff WHERE id = $Id")
    assert find.parameter_names == ["id"]
    assert [tuples(find.execute({"id": n})) for n in (1, 3)] == [[("Ada",)], [("Cy",)]]
    assert tuples(context.sql("SELECT $1 * $1", [10**5])) == [(10**10,)]
    with refused("invalid_argument"):
        find.execute()
    context.set("duplicate_output_names", "suffix")
    assert context.sql("SELECT 1 AS a, 2 AS a").to_arrow().column_names == ["a", "a_1"]


def test_with_column_on_a_wide_frame(context):
    frame = context.sql("SELECT i AS c0 FROM range(3) t(i)")
    first = frame["c0"]
    for n in range(40):
        frame = frame.with_column(f"c{n + 1}", col(f"c{n}") + 1)
    frame = frame.with_column("copy", first).with_column("c0", col("c40") * 2)
    frame = frame.with_column("total", sql_expr("sum(c1) OVER ()"))
    rows = frame.sort("copy").to_arrow()
    assert rows.column_names == [*(f"c{n}" for n in range(41)), "copy", "total"]
    assert rows.select(["c0", "c17", "copy", "total"]).to_pydict() == {
        "c0": [80, 82, 84],
        "c17": [17, 18, 19],
        "copy": [0, 1, 2],
        "total": [6, 6, 6],
    }
    with pytest.raises(Error, match="takes no aggregate"):
        frame.with_column("bad", sql_expr("sum(c1)"))
