"""The tools on a generated project: beside sqlglot, after an edit, and at ten times the size."""

import json
import os
import re
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import median

import sqlglot
from sqlglot.optimizer.qualify import qualify

import bowstring
from benchmarks import models
from benchmarks.lsp_client import Client

SIZES = (1000, 10_000)
EDITS = 20
# As sqlglot is timed: without the start of a process.
IN_PROCESS = "check, in a running Python"
# Each is made in one model of thirty.
FAULTS = {
    "unknown_column": (r"(\w)\.account_id,", r"\1.acount_id AS account_id,"),
    "unknown_table": (r"FROM (\w)(\w)(\w+ AS)", r"FROM \2\1\3"),
    "unknown_function": (r"(\w)\.booked_on,", r"colesce(\1.booked_on) AS booked_on,"),
}


@dataclass
class Timing:
    ms: float
    is_right: bool


def best_of(runs: int, work: Callable[[], str], is_right: Callable[[str], bool]) -> Timing:
    times, answers = [], set()
    for _ in range(runs):
        start = time.perf_counter()
        answers.add(work())
        times.append((time.perf_counter() - start) * 1000)
    return Timing(min(times), all(map(is_right, answers)))


def shell(folder: Path, *arguments: str) -> str:
    command = [os.environ["BOWSTRING_SHELL"], *arguments, "--error-format", "json", "-f", "."]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr + ("" if done.returncode in (0, 1) else "it has crashed")


def findings(output: str) -> Counter[tuple[str, str]]:
    """Each one's model and code."""
    return Counter(
        (Path(each["file"]).stem, each["code"]) for each in map(json.loads, output.splitlines())
    )


class Project:
    def __init__(self, size: int, folder: Path) -> None:
        self.models = models.generate(size)
        self.folder, self.faulty_folder = folder / "sound", folder / "faulty"
        self.faults: Counter[tuple[str, str]] = Counter()
        models.write(self.models, self.folder)
        models.write(
            [self._with_fault(*each) for each in enumerate(self.models)], self.faulty_folder
        )

    def _with_fault(self, number: int, model: models.Model) -> models.Model:
        if number % 10 or not model.query:
            return model
        code = list(FAULTS)[number // 10 % len(FAULTS)]
        query, count = re.subn(*FAULTS[code], model.query, count=1)
        self.faults[model.name, code] += count
        return replace(model, query=query)

    def readers_of(self, table: models.Model) -> set[str]:
        return {model.name for model in self.models if any(own is table for own in model.inputs)}

    def downstream_of(self, tables: set[str]) -> set[str]:
        found: set[str] = set()
        for model in self.models:
            if any(own.name in tables or own.name in found for own in model.inputs):
                found.add(model.name)
        return found

    def has_the_faults(self, output: str) -> bool:
        """One downstream of another may go unreported, as its input's columns are not known."""
        excused = self.downstream_of({name for name, _ in +self.faults})
        found = findings(output)
        return found <= self.faults and all(name in excused for name, _ in self.faults - found)

    def time_tools(self, runs: int) -> dict[str, Timing]:
        source = max(self.models[:20], key=lambda model: len(self.readers_of(model)))
        column, readers = source.amounts[0], self.readers_of(source)
        downstream = self.downstream_of({source.name})

        def has_sources(output: str) -> bool:
            found = {
                (table["name"], own["name"]): set(own["sources"])
                for table in json.loads(output)["tables"]
                for own in table["columns"]
            }
            return all(
                found[model.name, amount] == origins
                for model in self.models
                for amount, origins in model.origins.items()
            )

        def measure(folder: Path, arguments: list[str], is_right: Callable[[str], bool]) -> Timing:
            return best_of(runs, partial(shell, folder, *arguments), is_right)

        return {
            IN_PROCESS: best_of(
                runs, lambda: str(bowstring.SessionContext().check(self.folder)), "[]".__eq__
            ),
            "--check": measure(self.folder, ["--check"], lambda output: not output),
            "--check, an error in every tenth": measure(
                self.faulty_folder, ["--check"], self.has_the_faults
            ),
            "--impact of dropping a column": measure(
                self.folder,
                ["--impact", f"ALTER TABLE {source.name} DROP COLUMN {column}"],
                lambda output: readers <= {name for name, _ in findings(output)} <= downstream,
            ),
            "--rename of a column": measure(
                self.folder,
                ["--rename", f"{source.name}.{column}=renamed"],
                lambda diff: (
                    set(re.findall(r"^\+\+\+ .*/(\w+)", diff, re.M)) == {source.name, *readers}
                ),
            ),
            "--lineage json": measure(self.folder, ["--lineage", "json"], has_sources),
        }

    def time_sqlglot(self, runs: int) -> Timing:
        made = [model for model in self.models if model.query]
        schemas = [{own.name: own.columns for own in model.inputs} for model in made]
        texts = [model.sql for model in made]

        def columns_of_all() -> str:
            trees = (
                qualify(
                    sqlglot.parse_one(sql, read="duckdb"), dialect="duckdb", schema=dict(schema)
                )
                for sql, schema in zip(texts, schemas, strict=True)
            )
            return str([tree.expression.named_selects for tree in trees])

        return best_of(runs, columns_of_all, str([list(model.columns) for model in made]).__eq__)

    def time_edits(self) -> dict[str, Timing]:
        """Each is the median over several staging models, which have the most downstream."""
        staging = [model for model in self.models if model.layer == models.LAYERS[0]]
        edited = [model for model in staging if self.readers_of(model)][:EDITS]
        with Client() as client:
            client.start(self.folder)

            def time_edit(model: models.Model, text: str, broken: set[str]) -> Timing:
                uri = model.path(self.folder).as_uri()
                client.edit(uri, model.sql)
                was_sound = not client.settle()
                start = time.perf_counter()
                client.edit(uri, text)
                found = client.settle()
                elapsed = (time.perf_counter() - start) * 1000
                is_right = was_sound and {Path(own).stem for own in found} == broken
                client.close(uri)
                return Timing(elapsed, is_right)

            kinds = {
                "an edit that changes no column": [
                    time_edit(model, model.sql.replace("'test'", "'tests'"), set())
                    for model in edited
                ],
                "an edit that renames a column": [
                    time_edit(
                        model,
                        model.sql.replace("s.account_id,", "s.account_id AS a,"),
                        self.readers_of(model),
                    )
                    for model in edited
                ],
            }
        return {
            name: Timing(median(each.ms for each in own), all(each.is_right for each in own))
            for name, own in kinds.items()
        }


def run(runs: int) -> bool:
    """Whether every answer was right."""
    sizes: list[dict[str, Timing]] = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            project = Project(size, Path(folder))
            if not sizes:
                peer = project.time_sqlglot(runs)
            sizes.append(project.time_tools(runs) | project.time_edits())
    small, large = sizes
    print(f"\n{'ms for':<36}{SIZES[0]:>10,}{SIZES[1]:>10,}{'growth':>9}")
    for name, first in small.items():
        second = large[name]
        mark = "" if first.is_right and second.is_right else "  WRONG"
        print(f"{name:<36}{first.ms:10.1f}{second.ms:10.1f}{second.ms / first.ms:9.1f}{mark}")
    print(
        f"{'sqlglot ' + version('sqlglot'):<36}{peer.ms:10.1f}{'' if peer.is_right else '  WRONG'}"
    )
    print(f"\n{'times as fast':<46}{'ratio':>10}{'goal':>9}")
    for name in (IN_PROCESS, "--check"):
        print(f"{name + ', beside sqlglot':<46}{peer.ms / small[name].ms:10.1f}{20:9}")
    for name in [own for own in small if own.startswith("an edit")]:
        print(f"{name + ', beside --check':<46}{small['--check'].ms / small[name].ms:10.1f}{10:9}")
    return peer.is_right and all(timing.is_right for own in sizes for timing in own.values())
