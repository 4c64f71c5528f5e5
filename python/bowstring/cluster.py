"""Running queries on a Dask cluster. This needs the package `distributed`.

Most programs need nothing from here: `to_arrow`, the writers and `explain` take a `client`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from bowstring import _distributed
from bowstring._distributed import Run
from bowstring._frame import DataFrame
from bowstring._session import SessionContext
from bowstring._worker import PieceRun, worker_session

if TYPE_CHECKING:
    from distributed import Client, Worker

__all__ = ["PieceRun", "Run", "run", "worker_context"]


def run(frame: DataFrame, client: Client) -> Run:
    """`frame.to_arrow(client=client)`, with an account of what ran where."""
    return _distributed.run(frame._frame, client)


def worker_context(worker: Worker) -> SessionContext:
    """The context in which a Dask worker runs its pieces, for registering functions and settings.

    It starts with the worker's threads and folder, and with half of its memory limit. The other
    half is for the rows between stages, which Dask holds and spills.
    """
    context = SessionContext()
    context._session = worker_session(worker)
    return context
