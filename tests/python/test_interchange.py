"""Arrow data in and out."""

import gc
import uuid

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bowstring
from bowstring import col

TABLE = pa.table({"n": range(6), "s": [*"abcde", None]})


def reader(table=TABLE):
    return pa.RecordBatchReader.from_batches(table.schema, table.to_batches(2))


class Foreign:
    def __init__(self):
        self.reader = reader()

    def __arrow_c_stream__(self, requested_schema=None):
        return self.reader.__arrow_c_stream__()


def address(column):
    first = column.chunk(0)
    return first.buffers()[1].address + first.offset * first.type.byte_width


@pytest.mark.parametrize(
    "given",
    [TABLE, TABLE.to_batches()[0], TABLE.to_pandas(), pl.DataFrame(TABLE)],
    ids=lambda given: type(given).__module__,
)
def test_data_in_memory_can_be_queried_again(context, tuples, given):
    context.register("t", given)
    for frame in (context.table("t"), context.from_arrow(given)) * 2:
        assert tuples(frame.filter(col("n") > 3)) == [(4, "e"), (5, None)]


@pytest.mark.parametrize(
    "give", [pa.table, lambda t: t.to_batches()[0], pa.Table.to_reader, pl.DataFrame]
)
@pytest.mark.parametrize(
    "take",
    [
        lambda frame: frame.to_arrow(),
        lambda frame: frame.to_reader().read_all(),
        lambda frame: frame.to_polars().to_arrow(),
        pa.table,
    ],
)
def test_buffers_are_not_copied(context, give, take):
    table = pa.table({"n": range(1000)}).slice(16)
    assert address(take(context.from_arrow(give(table)))["n"]) == address(table["n"])


def test_pandas_numbers_are_not_copied_in(context):
    frame = pd.DataFrame({"n": range(1000)})
    assert address(context.from_arrow(frame).to_arrow()["n"]) == frame["n"].to_numpy().ctypes.data


def test_row_numbers_are_not_data(context):
    frame = pd.DataFrame({"k": ["a", "b", "a"], "v": [1, 2, 3]})
    assert context.from_arrow(frame[frame.v != 2].iloc[::-1]).columns == ["k", "v"]
    sums = context.from_arrow(frame.groupby("k").sum()).to_pandas()
    assert sums.to_dict("list") == {"k": ["a", "b"], "v": [4, 2]}


VIEWS = TABLE.cast(pa.schema({"n": pa.int8(), "s": pa.string_view()}))


@pytest.mark.parametrize("give", [pa.table, reader])
@pytest.mark.parametrize(
    "table",
    [
        TABLE.slice(3, 2),
        TABLE.schema.empty_table(),
        pa.concat_tables([VIEWS.slice(1, 2), VIEWS.slice(6), VIEWS.slice(3)]),
        pa.Table.from_batches([], TABLE.schema),
    ],
)
def test_sliced_chunked_and_empty(context, give, table):
    assert context.from_arrow(give(table)).to_arrow() == table
    assert context.from_arrow(give(table)).to_reader().read_all() == table
    assert context.from_arrow(give(table)).to_polars().to_dicts() == table.to_pylist()


class Celsius(pa.ExtensionType):
    def __init__(self):
        super().__init__(pa.float64(), "test.celsius")

    def __arrow_ext_serialize__(self):
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage_type, serialized):
        return cls()


@pytest.mark.parametrize("give", [pa.table, reader])
def test_metadata_and_extension_types_survive(context, give):
    pa.register_extension_type(Celsius())
    try:
        schema = pa.schema(
            [pa.field("id", pa.uuid(), metadata={"a": "b"}), pa.field("heat", Celsius())]
        )
        table = pa.table({"id": [uuid.UUID(int=1).bytes], "heat": [1.5]}, schema)
        frame = context.from_arrow(give(table)).filter(col("heat") > 0).select("id", "heat")
        assert frame.schema.equals(schema, check_metadata=True)
        assert frame.to_arrow().equals(table, check_metadata=True)
    finally:
        pa.unregister_extension_type("test.celsius")


@pytest.mark.parametrize("make", [reader, Foreign])
def test_a_stream_serves_one_query(context, rows, failure, make):
    context.register("s", make())
    assert "Scan" in context.table("s").explain()
    assert rows("SELECT count(*) FROM s a JOIN s b ON a.n < b.n") == [(15,)]
    assert failure("FROM s")[0] == "stream_consumed"


def test_a_reader_is_handed_over_once(context, refused):
    rows = reader()
    with refused("unknown_schema"):
        context.register("nowhere.t", rows)
    kept = context.from_arrow(rows).cache()
    assert kept.count() == kept.count() == 6
    with refused("stream_consumed"):
        context.from_arrow(rows)


def test_a_preview_leaves_a_stream_unread(context):
    context.register("s", reader())
    context.register("t", TABLE)
    context.sql("CREATE VIEW v AS FROM s")
    table, stream = context.table("t"), context.table("s")
    for frame in (
        stream,
        table.join(stream, "n"),
        table.filter(col("n").isin(stream.select("n"))),
        context.sql("WITH w AS (FROM v) SELECT 1 + (SELECT max(n) FROM w)"),
    ):
        assert "use up a stream" in frame._repr_html_()
    assert "<td>e</td>" in table._repr_html_()
    assert stream.count() == 6


def test_a_failing_stream_keeps_its_exception(context, refused):
    def batches():
        yield from TABLE.to_batches()
        raise LookupError("gone")

    with refused("extension_failed") as caught:
        context.from_arrow(pa.RecordBatchReader.from_batches(TABLE.schema, batches())).count()
    assert isinstance(caught.value.__cause__, LookupError)


def test_a_frame_can_be_registered_in_any_session(context, rows):
    context.register("own", context.sql("FROM range(3)"))
    context.register("other", bowstring.SessionContext().sql("FROM range(2)"))
    assert rows("SELECT count(*) FROM own, other") * 2 == [(6,), (6,)]
    assert context.table("other").count() == 2


def test_a_reader_fails_with_a_code_and_stays_failed(context, refused):
    frame = context.sql("SELECT 1 // (50000 - i) FROM range(60000) t(i)")
    rows = frame.to_reader()
    for _ in range(2):
        with refused("division_by_zero"):
            rows.read_all()
    with pytest.raises(pa.ArrowException, match="division"):
        pa.table(frame)


def test_an_endless_query_streams(context):
    assert context.sql("FROM range(1000000000000000)").to_reader().read_next_batch().num_rows > 0


def test_results_outlive_their_context():
    context = bowstring.SessionContext()
    context.register_function("same", lambda x: x, ["BIGINT"], "BIGINT")
    frame = context.sql("SELECT same(i) AS i FROM range(100000) t(i)")
    rows = frame.to_reader()
    del context
    gc.collect()
    assert rows.read_all() == frame.to_arrow() == pa.table({"i": range(100000)})


@pytest.mark.parametrize(
    "given",
    [None, {"a": 1}, pa.array([1]), pa.chunked_array([[1]]), pd.DataFrame({"a": [1, "b"]})],
)
def test_what_is_not_a_table_is_refused(context, refused, given):
    with refused("invalid_argument"):
        context.from_arrow(given)


def test_any_stream_is_handed_over_once(context, refused):
    class Wrapper:
        reader = pa.table({"x": [1, 2]}).to_reader()

        def __arrow_c_stream__(self, requested_schema=None):
            return self.reader.__arrow_c_stream__()

    stream = Wrapper()
    assert context.from_arrow(stream).count() == 2
    with refused("stream_consumed"):
        context.from_arrow(stream)


def test_a_type_and_metadata_that_all_sides_have_survive_combining(context):
    schema = pa.schema([pa.field("id", pa.uuid(), metadata={"unit": "none"})])
    ids = context.from_arrow(pa.table([pa.array([b"0" * 16], pa.uuid())], schema=schema))
    for frame in (ids.union_all(ids), ids.intersect(ids), ids.join(ids, "id", "full")):
        assert frame.to_arrow().schema.equals(schema, check_metadata=True)
