"""Tables with delete files. pyiceberg reads position deletes, and a model here equality deletes."""

import random
from decimal import Decimal

from pyiceberg import types as t

from tests.iceberg.warehouse import commit, data_file, equality_deletes, position_deletes

INT, LONG, TEXT = t.IntegerType(), t.LongType(), t.StringType()


def positions(house, name="positions"):
    table = house.create(name, {"id": LONG, "part": TEXT}, [("part", "identity")])

    def numbers(first, count, part):
        return data_file(table, [(n, part) for n in range(first, first + count)], [part])

    a1, a2, b = numbers(0, 9000, "a"), numbers(10_000, 10, "a"), numbers(20_000, 10, "b")
    nulls, untouched = numbers(30_000, 10, None), numbers(40_000, 3, "c")
    commit(table, a1, a2, b, nulls, untouched)
    commit(
        table,
        position_deletes(table, [(a1, [0, *range(2000, 7000), 8999]), (a2, [3, 3])], ["a"]),
        position_deletes(table, [(b, range(10))], ["b"], has_bounds=True),
        position_deletes(table, [(nulls, [9])], [None], has_bounds=True),
    )
    a3 = numbers(50_000, 5, "a")
    commit(
        table,
        a3,
        position_deletes(table, [(a3, [1]), (a2, [3, 4])], ["a"], has_bounds=True),
        position_deletes(table, [(a1, range(0, 9000, 7))], ["a"], has_bounds=True),
    )
    house.expect(name, table.scan().to_arrow())


def equalities(house):
    """Random commits of rows and deletes, under a partition spec that changes."""
    inner = t.StructType(t.NestedField(10, "other", INT), t.NestedField(11, "x", INT))
    table = house.create("equalities", {"id": LONG, "k": INT, "s": TEXT, "in": inner, "part": INT})
    chance = random.Random(5)
    choices = {"k": [None, *range(25)], "s": [None, "", "a", "b" * 30], "in.x": [None, *range(25)]}
    live, ids, steps = [], iter(range(10**6)), []

    def new_row(part):
        row = {name: chance.choice(values) for name, values in choices.items()}
        return row | {"id": next(ids), "part": part}

    def stored(row):
        inner = None if row["in.x"] is None and row["id"] % 2 else (0, row["in.x"])
        return row["id"], row["k"], row["s"], inner, row["part"]

    def delete(spec_id, part):
        key = chance.choice([["k"], ["k", "s"], ["in.x"], ["s", "in.x"]])
        keys = {tuple(chance.choice(choices[name]) for name in key) for _ in range(2)}
        scope = (spec_id, part)
        live[:] = [
            (row, where)
            for row, where in live
            if tuple(row[name] for name in key) not in keys or (spec_id != 0 and where != scope)
        ]
        rows = [(*own[:-1], own[-1:]) if key[-1] == "in.x" else own for own in keys]
        return equality_deletes(table, key, rows, [part][:spec_id], spec_id=spec_id)

    for step in range(12):
        if step == 3:
            table.update_spec().add_identity("part").commit()
        spec_id = table.spec().spec_id
        # The deletes do not apply to the rows of their own commit.
        files = [delete(spec_id, part) for part in chance.sample([None, 1, 2], 2)]
        files += [delete(0, None)] if step % 4 == 3 else []
        for part in (None, 1, 2):
            rows = [new_row(part) for _ in range(40)]
            live += [(row, (spec_id, part)) for row in rows]
            files.append(data_file(table, [stored(row) for row in rows], [part][:spec_id]))
        steps.append({"id": commit(table, *files), "live": [row["id"] for row, _ in live]})
    with table.update_schema() as update:
        update.delete_column("k").rename_column("s", "k").update_column("in.x", LONG)
    house.facts["equalities"] = steps


def special_cases(house):
    # The key is added after the first file, so it is NULL there. 3 is rewritten with its old age.
    table = house.create("late_key", {"id": INT})
    commit(table, data_file(table, [(1,)]))
    table.update_schema().add_column("k", INT).commit()
    file = data_file(table, [(2, 5), (4, 6), (6, 7), (7, 8)])
    commit(table, file)
    commit(table, equality_deletes(table, ["k"], [(None,), (5,)]))
    commit(table, data_file(table, [(3, 5)]), sequence_number=2)
    commit(table, data_file(table, [(5, 5)]), position_deletes(table, [(file, [0, 2])]))

    # Position deletes do not apply to a file that is newer, or in another partition.
    table = house.create("out_of_scope", {"id": INT, "part": INT}, [("part", "identity")])
    early, late, other = (data_file(table, [(n, n // 3)] * 2, [n // 3]) for n in (1, 2, 3))
    deletes = [position_deletes(table, [(file, [0])], [0], True) for file in (late, other)]
    shared = position_deletes(table, [(file, [1]) for file in (early, late, other)], [0])
    commit(table, early, other, shared, *deletes)
    commit(table, late)

    # A partition stays the same when its column is promoted, although its bytes change.
    schema = {"id": INT, "d": t.DecimalType(4, 2), "f": t.FloatType()}
    table = house.create("promoted", schema, [("d", "identity"), ("f", "identity")])
    partition = [Decimal("-1.50"), 0.5]
    commit(table, data_file(table, [(1, *partition), (2, *partition)], partition))
    with table.update_schema() as update:
        update.update_column("d", t.DecimalType(30, 2)).update_column("f", t.DoubleType())
    commit(table, equality_deletes(table, ["id"], [(1,)], partition))

    table = house.create("keyless", {"id": INT, "k": INT})
    commit(table, data_file(table, [(1, None)]))
    commit(table, equality_deletes(table, ["id"], [(9,)], equality_ids=[2]))

    table = house.create("past_the_end", {"id": INT})
    file = data_file(table, [(1,)])
    commit(table, file, position_deletes(table, [(file, [1])]))

    table = house.create("many_keys", {"id": LONG})
    commit(table, data_file(table, [(n,) for n in range(-5, 5)]))
    commit(table, equality_deletes(table, ["id"], [(n,) for n in range(600_000)]))


def write(house):
    positions(house)
    equalities(house)
    special_cases(house)
