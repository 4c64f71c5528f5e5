"""A frame's actions on a Dask cluster. Importing this fails with a hint where Dask is missing."""

from __future__ import annotations

import os
from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from bowstring import _native
from bowstring._errors import refusal
from bowstring._options import NativeOptions, Path

try:
    from bowstring._scheduling import Scheduler
    from bowstring._worker import PieceRun
except ModuleNotFoundError as missing:
    raise refusal(
        f"a cluster needs the package {missing.name}",
        "pip install 'bowstring[cluster]'",
        "not_supported",
    ) from missing

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True)
class Run:
    """A query's result, and the runs of pieces that went into it, in order of stage."""

    table: pa.Table
    pieces: list[PieceRun]

    @property
    def bytes_shuffled(self) -> int:
        """What the pieces read of the outputs of other workers."""
        return sum(piece.bytes_fetched for piece in self.pieces)


def run(frame: _native.Frame, client: Client) -> Run:
    scheduler = Scheduler(client)
    table = scheduler.with_enough_pieces(
        lambda: _native.collect_in_stages(frame, scheduler.options, scheduler.run)
    )
    return Run(table, scheduler.pieces)


def write(frame: _native.Frame, client: Client, path: Path, options: NativeOptions) -> None:
    scheduler = Scheduler(client, waits_for_stop=True)
    target = os.fsencode(path)
    scheduler.with_enough_pieces(
        lambda: _native.write_in_stages(frame, target, options, scheduler.options, scheduler.run)
    )


def explain(frame: _native.Frame, client: Client, analyze: bool) -> str:
    by_stage = defaultdict(list)
    for piece in run(frame, client).pieces if analyze else []:
        by_stage[piece.stage].append(piece)
    lines = _native.explain_stages(frame, Scheduler(client).options).splitlines()
    headings = (number for number, line in enumerate(lines) if line.startswith("Stage "))
    for stage, number in enumerate(headings, 1):
        if pieces := by_stage[stage]:
            slowest = max(piece.seconds for piece in pieces)
            given = sum(piece.bytes_out for piece in pieces)
            fetched = sum(piece.bytes_fetched for piece in pieces)
            lines[number] += (
                f"  (slowest {slowest * 1000:.0f} ms, gave {given} bytes, fetched {fetched})"
            )
    return "".join(f"{line}\n" for line in lines)
