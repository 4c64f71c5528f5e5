"""A generated project in the style of a data warehouse: sources, and layers of models on them.

The generator keeps track of each model's columns and of where they come from, so it knows the right
answer to every question that the benchmark asks.
"""

import random
from dataclasses import dataclass, field
from pathlib import Path

LAYERS = ("staging", "cleaned", "joined", "facts", "marts")
MODELS_PER_SOURCE = 10
# A model reads those near its own place in the layer below, as the models of one subject do.
NEIGHBOURS = 12
SUBJECTS = ("orders", "visits", "invoices", "tickets", "shipments", "refunds", "trials", "payouts")
AMOUNTS = ("price", "cost", "tax", "discount", "fee", "weight", "margin", "credit", "score", "tip")
LABELS = ("region", "channel", "status", "segment", "currency", "device", "plan", "carrier")


@dataclass
class Model:
    name: str
    amounts: list[str]
    labels: list[str]
    # For each amount, the columns of sources that it is computed from.
    origins: dict[str, set[str]]
    layer: str = "sources"
    query: str = ""
    is_view: bool = False
    inputs: list["Model"] = field(default_factory=list)

    @property
    def columns(self) -> dict[str, str]:
        keys = {"id": "BIGINT", "account_id": "BIGINT", "booked_on": "DATE"}
        return keys | dict.fromkeys(self.labels, "VARCHAR") | dict.fromkeys(self.amounts, "DOUBLE")

    @property
    def sql(self) -> str:
        if self.query:
            return f"CREATE {'VIEW' if self.is_view else 'TABLE'} {self.name} AS\n{self.query};\n"
        columns = ",\n".join(f"  {name} {type_}" for name, type_ in self.columns.items())
        return f"CREATE TABLE {self.name} (\n{columns}\n);\n"

    def path(self, folder: Path) -> Path:
        return folder / self.layer / f"{self.name}.sql"


def _select(items: list[str]) -> str:
    return "SELECT\n  " + ",\n  ".join(items)


def _source(name: str, rng: random.Random) -> Model:
    amounts = rng.sample(AMOUNTS, rng.randint(4, 7))
    labels = rng.sample(LABELS, rng.randint(3, 5))
    return Model(name, amounts, labels, {amount: {f"{name}.{amount}"} for amount in amounts})


def _cleaning(name: str, a: Model, _: Model) -> Model:
    items = ["s.id", "s.account_id", "s.booked_on"]
    items += [f"lower(trim(s.{label})) AS {label}" for label in a.labels]
    items += [f"coalesce(s.{amount}, 0) AS {amount}" for amount in a.amounts]
    query = f"""{_select(items)}
FROM {a.name} AS s
WHERE s.id IS NOT NULL AND s.booked_on >= DATE '2020-01-01' AND s.{a.labels[0]} <> 'test'"""
    return Model(name, a.amounts, a.labels, a.origins, query=query, inputs=[a])


def _ranking(name: str, a: Model, b: Model) -> Model:
    items = [f"r.{column}" for column in a.columns]
    query = f"""WITH ranked AS (
  SELECT s.*, row_number() OVER (PARTITION BY s.id ORDER BY s.booked_on DESC) AS recency
  FROM {a.name} AS s
)
{_select(items)}
FROM ranked AS r
WHERE r.recency = 1
  AND EXISTS (SELECT 1 FROM {b.name} AS k WHERE k.account_id = r.account_id)"""
    return Model(name, a.amounts, a.labels, a.origins, query=query, inputs=[a, b])


def _joining(name: str, a: Model, b: Model) -> Model:
    first, other = a.amounts[0], b.amounts[0]
    items = ["a.id", "a.account_id", "a.booked_on", *(f"a.{label}" for label in a.labels)]
    items.append(f"CASE WHEN t.entries > 1 THEN a.{first} + t.total ELSE a.{first} END AS {first}")
    items += [f"a.{amount}" for amount in a.amounts[1:]]
    query = f"""WITH totals AS (
  SELECT b.account_id, sum(b.{other}) AS total, count(*) AS entries
  FROM {b.name} AS b
  WHERE b.{b.labels[0]} NOT IN ('void', 'draft')
  GROUP BY b.account_id
)
{_select(items)}
FROM {a.name} AS a
LEFT JOIN totals AS t ON t.account_id = a.account_id"""
    origins = a.origins | {first: a.origins[first] | b.origins[other]}
    return Model(name, a.amounts, a.labels, origins, query=query, inputs=[a, b])


def _summing(name: str, a: Model, b: Model) -> Model:
    keys = ["a.account_id", "a.booked_on", *(f"a.{label}" for label in a.labels)]
    items = ["min(a.id) AS id", *keys]
    items += [f"round(sum(a.{amount}), 2) AS {amount}" for amount in a.amounts]
    query = f"""{_select(items)}
FROM {a.name} AS a
JOIN {b.name} AS b ON b.account_id = a.account_id AND b.booked_on <= a.booked_on
GROUP BY {", ".join(keys)}
HAVING count(*) > 1"""
    return Model(name, a.amounts, a.labels, a.origins, query=query, inputs=[a, b])


def generate(count: int) -> list[Model]:
    """The sources and then `count` models, each after those that it reads."""
    rng = random.Random(count)
    below = [
        _source(f"raw_{rng.choice(SUBJECTS)}_{i}", rng) for i in range(count // MODELS_PER_SOURCE)
    ]
    everything = list(below)
    width = count // len(LAYERS)
    for layer in LAYERS:
        made = []
        for i in range(width):
            start = i * len(below) // width
            a, b = (below[(start + step) % len(below)] for step in rng.sample(range(NEIGHBOURS), 2))
            shape = _cleaning if layer == LAYERS[0] else rng.choice([_ranking, _joining, _summing])
            model = shape(f"{layer}_{rng.choice(SUBJECTS)}_{i}", a, b)
            model.layer, model.is_view = layer, rng.random() < 0.6
            made.append(model)
        everything += made
        below = made
    return everything


def write(models: list[Model], folder: Path) -> None:
    for model in models:
        model.path(folder).parent.mkdir(parents=True, exist_ok=True)
        model.path(folder).write_text(model.sql)
