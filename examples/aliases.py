"""Joins two tables that share their column names, from a DataFrame and from SQL."""

import pyarrow as pa

import bowstring
from bowstring import col

ctx = bowstring.SessionContext()
ctx.register("t1", pa.table({"id": ["aa", "bb", "cc"], "name": ["11", "22", "33"]}))
ctx.register("t2", pa.table({"id": ["aa", "bb", "cc"], "name": ["99", "88", "77"]}))

joined = ctx.table("t1").alias("a").join(ctx.table("t2").alias("b"), col("a.id") == col("b.id"))
from_frames = joined.select("a.id", "b.name").sort("id")
from_sql = ctx.sql("SELECT a.id, b.name FROM t1 a JOIN t2 b ON a.id = b.id ORDER BY id")

from_frames.show()
expected = {"id": ["aa", "bb", "cc"], "name": ["99", "88", "77"]}
assert from_frames.to_arrow().to_pydict() == expected
assert from_sql.to_arrow().to_pydict() == expected

# Without a qualifier the name could be either column, so it is refused.
try:
    joined.select("id")
except bowstring.Error as error:
    print(error)
else:
    raise AssertionError("the name is ambiguous")
