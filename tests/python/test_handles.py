"""Handles in subqueries and after joins, and the order of a sorted frame."""

import pyarrow as pa
import pytest

import bowstring
from bowstring import Window, col
from bowstring import functions as F

PEOPLE = {"id": [1, 2, 3], "boss": [None, 1, 2], "pay": [50, 90, 40], "team": [7, 7, 8]}


@pytest.fixture
def staff(context):
    context.register("staff", pa.table(PEOPLE))
    return context.table("staff")


def ids(frame):
    return sorted(frame.select("id").to_arrow()["id"].to_pylist())


@pytest.mark.parametrize(
    "condition",
    [
        lambda s, rich: rich.filter(rich["boss"] == s["id"]).exists(),
        lambda s, rich: s.filter(s["team"] == s["team"]).exists(),
        lambda s, rich: s.filter(col("boss") == s["id"]).exists(),
        lambda s, rich: rich.filter((col("boss") == s.outer("id")) & (s["pay"] > 60)).exists(),
        lambda s, rich: rich.filter(col("team") == s["team"]).agg(F.count()).scalar() > 0,
        lambda s, rich: rich.agg(F.count().filter(col("team") == s["team"])).scalar() > 0,
        lambda s, rich: rich.select(rich["pay"] - s["pay"]).scalar() > 0,
        lambda s, rich: col("id").isin(rich.filter(rich["team"] == s["team"]).select("boss")),
        lambda s, rich: rich.union(rich.filter(col("id") == s["id"])).exists(),
        lambda s, rich: rich.with_column("m", s["id"]).filter(col("boss") == col("m")).exists(),
        # The outer column could be that of `rich`, which is in between.
        lambda s, rich: rich.filter(s.filter(col("boss") == s.outer("id")).exists()).exists(),
    ],
)
def test_a_handle_that_could_be_a_correlation_is_ambiguous(staff, refused, condition):
    rich = staff.filter(col("pay") > 60)
    with refused("ambiguous_column"):
        staff.filter(condition(staff, rich))


def test_a_lateral_join_encloses_its_right_side(staff, refused):
    richer = staff.filter(col("pay") > 60).filter(col("pay") > staff.outer("pay"))
    with refused("ambiguous_column"):
        staff.join(richer.filter(richer["team"] == staff["team"]).select(top="pay"), how="cross")
    mates = richer.filter(col("team") == staff.outer("team")).select(top="pay")
    assert ids(staff.join(mates, how="cross")) == [1]


def test_the_hint_for_such_a_handle_can_be_followed(staff):
    rich = staff.filter(col("pay") > 60)
    assert ids(staff.filter(rich.filter(col("boss") == staff.outer("id")).exists())) == [1]
    assert ids(staff.filter(rich.filter(rich["boss"] == staff.outer("id")).exists())) == [1]


def test_a_handle_that_is_alone_in_its_term_is_the_subquerys_own(staff):
    assert ids(staff.filter(staff["pay"] > staff.agg(F.avg(staff["pay"])).scalar())) == [2]
    rich = staff.filter((staff["pay"] > 60) & (staff["id"] > 0))
    assert ids(staff.filter(staff["boss"].isin(rich.select(staff["id"])))) == [3]


@pytest.mark.parametrize("how", ["inner", "left", "right", "full"])
def test_the_handle_to_a_merged_key_outlasts_steps_that_edit_columns(context, tuples, how):
    a = context.from_arrow(pa.table({"id": [2], "name": ["y"]}))
    b = context.from_arrow(pa.table({"id": [2], "total": [20]}))
    edited = a.join(b, "id", how).with_column("twice", col("total") * 2).rename("name", "n")
    picked = edited.drop("total").select(left=a["id"], right=b["id"], id="id", twice="twice")
    assert tuples(picked) == tuples(context.sql(picked.to_sql())) == [(2, 2, 2, 40)]


@pytest.mark.parametrize("settings", [{}, {"threads": 3, "batch_size": 7, "force_spilling": True}])
@pytest.mark.parametrize(
    "step",
    [
        lambda f, t: f.with_column("n", F.row_number().over(Window(order_by="id"))),
        lambda f, t: (
            f.drop("pay").alias("x").select("id", F.count().over(Window(partition_by="team")))
        ),
        lambda f, t: f.limit(50).with_column("n", F.rank().over(Window(order_by="team"))),
        lambda f, t: f.filter(col("id").isin(t.select("id").union_all(t.select("id")))),
        lambda f, t: f.with_column("has", t.filter(col("team") == f.outer("id")).exists()),
    ],
)
def test_a_sorted_frame_stays_sorted_through_windows_and_subqueries(settings, step):
    context = bowstring.SessionContext(**settings)
    rows = "SELECT i AS id, i * 37 % 101 AS pay, i % 5 AS team FROM range(101) t(i)"
    context.sql(f"CREATE TABLE t AS {rows}")
    first = step(context.table("t").sort(col("pay").desc()), context.table("t")).limit(20)
    expected = sorted(range(101), key=lambda i: -(i * 37 % 101))[:20]
    assert first.to_arrow()["id"].to_pylist() == expected
    assert context.sql(first.to_sql()).to_arrow()["id"].to_pylist() == expected


@pytest.mark.parametrize("text", ["month", "a.b", "."])
def test_text_that_a_function_takes_for_a_name_hints_at_lit(staff, text):
    with pytest.raises(bowstring.Error) as caught:
        staff.select(F.concat("id", text))
    assert f"lit('{text}')" in caught.value.hint
