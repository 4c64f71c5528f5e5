"""The SQLAlchemy dialect, beside SQLAlchemy's own for SQLite."""

import datetime as dt
import enum
import uuid
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
import sqlalchemy as sa
from sqlalchemy import orm
from sqlalchemy.dialects import postgresql

import bowstring


@pytest.fixture
def engine():
    return sa.create_engine("bowstring://")


@pytest.fixture(params=["memory", "folder"])
def anywhere(request, tmp_path):
    return sa.create_engine(
        "bowstring://" + (f"/{tmp_path}/db" if request.param == "folder" else "")
    )


def run(engine, *statements):
    with engine.begin() as connection:
        for statement in statements:
            result = connection.execute(sa.text(statement) if type(statement) is str else statement)
        return result.all() if result.returns_rows else None


def test_urls(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(sa.create_engine("bowstring:///my db"), "CREATE TABLE t AS SELECT 1 AS n")
    reader = sa.create_engine(f"bowstring:///{tmp_path}/my db?read_only=true&threads=1")
    assert run(reader, "FROM t") == [(1,)]
    assert run(reader, "SHOW threads") == [("threads", "1")]
    with pytest.raises(sa.exc.DBAPIError, match="READ_ONLY"):
        run(reader, "DROP TABLE t")
    with pytest.raises(sa.exc.ArgumentError, match="no server"):
        sa.create_engine("bowstring://folder")


def test_an_engines_connections_share_tables_and_two_engines_do_not(engine):
    with engine.connect() as first, engine.connect() as second:
        first.exec_driver_sql("CREATE TABLE t AS SELECT 1 AS n")
        assert second.exec_driver_sql("FROM t").all() == [(1,)]
        second.rollback()
        first.commit()
    engine.dispose()
    assert sa.inspect(engine).has_table("T")
    assert not sa.inspect(sa.create_engine("bowstring://")).has_table("t")


def test_an_engine_can_use_a_session_of_the_programs():
    con = bowstring.connect()
    con.register("t", pd.DataFrame({"n": [1]}))
    assert run(sa.create_engine("bowstring://", creator=con.duplicate), "FROM t") == [(1,)]


def test_rollback_does_not_pretend(engine):
    run(engine, "CREATE TABLE t (n INTEGER PRIMARY KEY)")
    with pytest.raises(sa.exc.IntegrityError):
        run(engine, "INSERT INTO t VALUES (1), (1)")
    with pytest.raises(sa.exc.NotSupportedError, match="changes that stay"):
        run(engine, "INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (1)")
    with pytest.raises(sa.exc.NotSupportedError), engine.connect() as connection:
        connection.exec_driver_sql("INSERT INTO t VALUES (2)")
    with engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
        connection.exec_driver_sql("INSERT INTO t VALUES (3)")
    assert run(engine, "FROM t") == [(1,), (2,), (3,)]


def test_a_streamed_result_is_not_collected(engine):
    with engine.connect() as connection:
        result = connection.execution_options(yield_per=10).exec_driver_sql(
            "FROM range(99999999999)"
        )
        assert result.fetchmany(2) == [(0,), (1,)]


@pytest.mark.parametrize("method", [None, "multi"])
def test_pandas_round_trip(anywhere, method):
    frame = pd.DataFrame(
        {
            "select": [2**53 + 1, 2, 3],
            'a "b" ?': ["x'; --", None, "%s :n"],
            "Price": [0.1, None, 1e300],
            "ok": [True, False, True],
            "at": pd.to_datetime(["2020-01-01 01:02:03.000004", None, "1900-01-01 00:00:00.0"]),
            "zoned": pd.date_range("2020-01-01", periods=3, tz="UTC", unit="us"),
        }
    )
    assert frame.to_sql("Order Lines", anywhere, method=method) == 3
    frame.to_sql("Order Lines", anywhere, if_exists="replace", index=False, method=method)
    pd.testing.assert_frame_equal(pd.read_sql("Order Lines", anywhere), frame)
    frame.to_sql("Order Lines", anywhere, if_exists="append", index=False, chunksize=2)
    query = sa.text('SELECT "select" FROM "Order Lines" WHERE ok = :ok ORDER BY 1')
    chunks = pd.read_sql(query, anywhere, params={"ok": True}, chunksize=3)
    assert [chunk["select"].tolist() for chunk in chunks] == [[3, 3, 2**53 + 1], [2**53 + 1]]


def test_polars_round_trip(engine):
    frame = pl.DataFrame({"n": [1, 2], "s": ["a", None], "day": [dt.date(2020, 1, 1), None]})
    frame.write_database("t", engine)
    assert pl.read_database("FROM t", engine).equals(frame)
    query = sa.text("SELECT s FROM t WHERE n = :n").bindparams(n=1)
    assert pl.read_database(query, engine).rows() == [("a",)]


class Mood(enum.Enum):
    glad = 1


def test_each_type_round_trips_and_is_reflected(engine):
    cases = [
        (sa.SmallInteger(), -3, "SMALLINT"),
        (sa.BigInteger(), 2**62, "BIGINT"),
        (sa.Float(), 0.1, "DOUBLE"),
        (sa.Numeric(), Decimal("0.12345678"), "DECIMAL(38, 10)"),
        (sa.Numeric(30, 2), Decimal("1234567890123456789012345678.91"), "DECIMAL(30, 2)"),
        (sa.String(5), "é\\'", "VARCHAR"),
        (sa.UnicodeText(), "x", "VARCHAR"),
        (sa.Enum(Mood), Mood.glad, "VARCHAR"),
        (sa.Boolean(), False, "BOOLEAN"),
        (sa.LargeBinary(), b"\0\xff", "BLOB"),
        (sa.PickleType(), {1, 2}, "BLOB"),
        (sa.Date(), dt.date.min, "DATE"),
        (sa.Time(), dt.time.max, "TIME"),
        (sa.DateTime(), dt.datetime.max, "TIMESTAMP"),
        (sa.DateTime(timezone=True), dt.datetime.now(dt.UTC), "TIMESTAMPTZ"),
        (sa.Interval(), dt.timedelta(-1, 2, 3), "INTERVAL"),
        (sa.Uuid(), uuid.uuid4(), "UUID"),
        (sa.Uuid(as_uuid=False), str(uuid.uuid4()), "UUID"),
        (sa.JSON(), {"a": [1, None]}, "JSON"),
        (sa.ARRAY(sa.Integer, dimensions=2), [[1], [2, None]], "INTEGER[][]"),
    ]
    kinds, values, names = zip(*cases, strict=True)
    table = sa.Table("t", sa.MetaData(), *(sa.Column(f"c{i}", k) for i, k in enumerate(kinds)))
    table.create(engine)
    assert run(engine, table.insert().values(values), table.select()) == [values]
    columns = sa.inspect(engine).get_columns("t")
    assert tuple(column["type"].compile(engine.dialect) for column in columns) == names


def test_reflection(engine):
    run(
        engine,
        """CREATE SCHEMA "My Shop"; CREATE CATALOG other; CREATE TABLE other.public.t (n INTEGER);
        CREATE TABLE "My Shop"."it's" (
          a INTEGER, b VARCHAR DEFAULT 'x', c AS (a + 1), d ENUM('p', 'q''s') UNIQUE,
          e STRUCT(x INTEGER[]), f HUGEINT, PRIMARY KEY (b, a), UNIQUE (f, a),
          CONSTRAINT positive CHECK (a > 0));
        CREATE VIEW v AS SELECT a FROM "My Shop"."it's" ORDER BY a""",
    )
    found, table = sa.inspect(engine), ("it's", "my shop")
    assert {"My Shop", "public", "other.public"} == set(found.get_schema_names())
    assert (found.get_table_names(), found.get_view_names()) == ([], ["v"])
    assert found.get_table_names("other") == found.get_table_names("other.public") == ["t"]
    assert found.get_view_definition("v") == """SELECT a FROM "My Shop"."it's" ORDER BY a"""
    assert found.get_pk_constraint(*table) == {"name": None, "constrained_columns": ["b", "a"]}
    unique = [each["column_names"] for each in found.get_unique_constraints(*table)]
    assert unique == [["d"], ["f", "a"]]
    assert found.get_check_constraints(*table) == [{"name": "positive", "sqltext": "a > 0"}]
    a, b, c, d, *_ = found.get_columns(*table)
    assert (a["nullable"], a["default"], b["default"], d["nullable"]) == (False, None, "'x'", True)
    assert (c["computed"]["sqltext"], d["type"].enums) == ("a + 1", ["p", "q's"])
    with pytest.raises(sa.exc.NoSuchTableError):
        sa.Table("it's", sa.MetaData(), autoload_with=engine)

    for schema in ("other", "other.public"):
        other = sa.Table("t", sa.MetaData(), schema=schema, autoload_with=engine)
        assert run(engine, other.select().where(other.c.n > 0)) == []
    metadata = sa.MetaData()
    metadata.reflect(engine, schema="My Shop")
    copy = metadata.tables["My Shop.it's"].to_metadata(sa.MetaData(), schema=None)
    copy.create(engine)
    insert = copy.insert().values(a=1, e={"x": [1]}, f=2**100).returning(copy)
    assert run(engine, insert) == [(1, "x", 2, None, {"x": [1]}, 2**100)]


def test_core_agrees_with_sqlite(engine):
    t = sa.Table(
        "group",
        sa.MetaData(),
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("n", sa.Integer, index=True),
        sa.Column("s%", sa.String, key="s"),
        sa.Column("doc", sa.JSON),
    )
    u, chain = t.alias(), sa.select(sa.literal(1).label("k")).cte(recursive=True)
    chain = chain.union_all(sa.select(chain.c.k + 1).where(chain.c.k < 4))
    ids = sa.select(t.c.id).order_by(t.c.id)
    statements = [
        t.insert().values(n=50, s="last").returning(t.c.id),
        sa.select(t.c.n / 4, t.c.n // 4, t.c.n % 4, t.c.s + "!").order_by(t.c.id),
        ids.offset(7),
        ids.limit(2).offset(1),
        ids.where(t.c.n.in_([])),
        ids.where(t.c.s.not_in([]), sa.tuple_(t.c.id, t.c.n).in_([(1, -5), (2, 0)])),
        ids.where(t.c.s.contains("%1", autoescape=True) | t.c.s.ilike("LA%")),
        ids.where(t.c.s.regexp_match("[23]$"), t.c.n.is_distinct_from(None)),
        ids.where(sa.exists().where(u.c.n == t.c.id)),
        ids.where(t.c.doc["a b"][0].as_integer() > 1),
        sa.select(t.c.doc["$x"], t.c.doc["a b", 0], t.c.doc["$x"].as_string()).order_by(t.c.id),
        sa.select(t.c.id, u.c.id).join(u, u.c.n == t.c.id, isouter=True).order_by(t.c.id),
        sa.select(t.c.n > 0, sa.func.count()).group_by(t.c.n > 0).order_by(sa.func.count()),
        sa.select(sa.func.sum(t.c.n).over(order_by=t.c.id, rows=(-1, 0))).order_by(t.c.id),
        sa.select(sa.case((t.c.n > 0, "up"), else_=None), sa.cast(t.c.n, sa.Text)).order_by(t.c.id),
        sa.union(sa.select(t.c.n), sa.select(chain.c.k)).order_by("n"),
        t.update().where(t.c.id == u.c.n, u.c.id == 8).values(s="hit").returning(t.c.id),
        t.delete().where(t.c.id == 2).returning(t.c.s),
    ]
    rows = [{"n": n, "s": f"%{n}", "doc": {"a b": [n], "$x": "y"}} for n in range(-5, 4)]
    sqlite = sa.create_engine("sqlite://")
    for each in (engine, sqlite):
        t.create(each)
        with each.begin() as connection:
            assert connection.execute(t.insert(), rows).rowcount == len(rows)
    for statement in statements:
        assert run(engine, statement) == run(sqlite, statement), statement


@pytest.mark.parametrize("key", ['a"b', "a\\b", "*", "a.b", "/a", "é\n", "", "0", "it's"])
def test_a_json_key_stays_a_key(engine, key):
    document = sa.cast({"a": {"b": 0}, key: 7}, sa.JSON)
    assert run(engine, sa.select(document[key], document[(key,)].as_integer())) == [(7, 7)]


def test_a_unique_index_is_kept_and_an_upsert_uses_it(engine):
    t = sa.Table("t", sa.MetaData(), sa.Column("k", sa.Text), sa.Column("n", sa.Integer))
    index = sa.Index("one_each", t.c.k, unique=True)
    t.create(engine)
    add = postgresql.insert(t).values(k="a", n=2)
    upsert = add.on_conflict_do_update(index_elements=["k"], set_={"n": t.c.n + add.excluded.n})
    assert run(engine, upsert, upsert, t.select()) == [("a", 4)]
    with pytest.raises(sa.exc.IntegrityError):
        run(engine, add)
    index.drop(engine)
    assert len(run(engine, add, t.select())) == 2


@pytest.mark.parametrize(
    "value", [b"", b"\\x41", b"\xff\0'", dt.timedelta(hours=-25), dt.timedelta(10**6, 0, 1)]
)
def test_a_value_stays_the_same_as_a_literal(engine, value):
    assert run(engine, sa.select(sa.literal(value, literal_execute=True))) == [(value,)]


def test_a_minus_before_a_negative_literal_starts_no_comment(engine):
    number, text = (sa.literal(each, literal_execute=True) for each in (-1, "\n2 --"))
    assert run(engine, sa.select(-number, text)) == [(1, "\n2 --")]


def numbered(*options, **more):
    key = sa.Column("id", sa.Integer, *options, **({"primary_key": True} | more))
    return sa.Table("t", sa.MetaData(), key, sa.Column("k", sa.Text, unique=True))


@pytest.mark.parametrize("kind", [sa.Identity, lambda **options: sa.Sequence("s", **options)])
def test_keys_have_the_start_and_the_step_that_were_asked_for(engine, kind):
    t = numbered(kind(start=100, increment=5))
    t.create(engine)
    with engine.begin() as connection:
        connection.execute(t.insert(), [{"k": "a"}, {"k": "b"}])
    rows = run(engine, t.insert().values(k="c"), t.select().order_by("id"))
    assert rows == [(100, "a"), (105, "b"), (110, "c")]
    for other in numbered(kind(increment=-1)), numbered(kind(), primary_key=False):
        with pytest.raises(sa.exc.CompileError, match="bowstring numbers"):
            other.create(engine)


def test_a_clash_of_numbers_cannot_pass_for_a_conflict(engine):
    t = numbered()
    t.create(engine)
    add = postgresql.insert(t).values(k="a")
    for risky in (
        add.on_conflict_do_nothing(),
        add.on_conflict_do_update(index_elements=[t.c.id], set_={"k": "b"}),
        add.on_conflict_do_update(constraint=t.primary_key, set_={"k": "b"}),
    ):
        with pytest.raises(sa.exc.CompileError, match="could lose a row"):
            run(engine, risky)
    by_name = add.on_conflict_do_nothing(index_elements=["k"])
    given = add.values(id=1).on_conflict_do_nothing()
    assert run(engine, by_name, by_name, given, t.select()) == [(1, "a")]


@pytest.mark.parametrize("action", [{"ondelete": "CASCADE"}, {"onupdate": "set null"}])
def test_a_foreign_key_cannot_promise_an_action(engine, action):
    with pytest.raises(sa.exc.CompileError, match="no foreign keys"):
        numbered(sa.ForeignKey("t.id", **action)).create(engine)
    numbered(sa.ForeignKey("t.id", ondelete="RESTRICT")).create(engine)


class Base(orm.DeclarativeBase):
    pass


class User(Base):
    __tablename__ = "user"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    name: orm.Mapped[str] = orm.mapped_column(unique=True)
    level: orm.Mapped[int] = orm.mapped_column(server_default="3")
    posts: orm.Mapped[list["Post"]] = orm.relationship(cascade="all, delete", order_by="Post.id")


class Post(Base):
    __tablename__ = "post"
    id: orm.Mapped[int] = orm.mapped_column("post id", primary_key=True)
    user_id: orm.Mapped[int] = orm.mapped_column(sa.ForeignKey("user.id"), index=True)
    title: orm.Mapped[str | None]


def test_the_orm_agrees_with_sqlite(anywhere):
    def story(engine):
        Base.metadata.create_all(engine)
        with orm.Session(engine) as session:
            users = [User(name=name, posts=[Post(title=name), Post()]) for name in "abc"]
            session.add_all([*users, User(id=10, name="given")])
            session.commit()
            yield [(user.id, user.level, [post.id for post in user.posts]) for user in users]
            session.add(User(name="next"))
            users[0].level = users[2].level = 5
            session.delete(users[1])
            session.execute(sa.insert(User), [{"name": "x"}, {"name": "y"}])
            yield session.scalars(sa.insert(User).returning(User.id), [{"name": "z"}]).all()
            yield session.execute(sa.update(User).where(User.id > 10).values(level=0)).rowcount
            session.commit()
            session.add(User(name="a"))
            with pytest.raises(sa.exc.IntegrityError):
                session.commit()
            session.rollback()
            query = sa.select(User).options(orm.joinedload(User.posts)).order_by(User.id).limit(6)
            for user in session.scalars(query).unique():
                yield user.id, user.name, user.level, [post.title for post in user.posts]
        Base.metadata.drop_all(engine)
        yield sa.inspect(engine).get_table_names()

    expected = list(story(sa.create_engine("sqlite://")))
    assert list(story(anywhere)) == expected
    assert list(story(anywhere)) == expected


def test_threads_get_different_keys(engine):
    Base.metadata.create_all(engine)

    def add(name):
        with orm.Session(engine) as session, session.begin():
            session.add(User(name=str(name)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(60)))
    assert run(engine, sa.select(User.id).order_by(User.id)) == [(n,) for n in range(1, 61)]
