"""What runs on a Dask worker."""

from __future__ import annotations

import asyncio
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import pyarrow as pa
from dask.typing import Key
from distributed import Reschedule, Worker, WorkerPlugin, get_worker
from distributed.protocol import pickle

import bowstring
from bowstring import _native
from bowstring._errors import Error, refusal
from bowstring._session import SessionContext


@dataclass(frozen=True)
class PieceRun:
    """One run of one piece. Stages count from 1, as `explain` shows them."""

    stage: int
    piece: int
    worker: str
    seconds: float
    bytes_fetched: int
    bytes_out: int
    # Tells runs apart if they may have given different rows.
    variant: str


History = dict[tuple[int, int], PieceRun]


@dataclass(frozen=True)
class Part:
    """One output of a piece, where it was made, and all the runs that went into it."""

    rows: pa.Buffer
    worker: str | None
    history: History

    def __sizeof__(self) -> int:
        return int(self.rows.size)


@dataclass(frozen=True)
class Order:
    """All that a piece is told. It is no tuple, as Dask would look into that for tasks."""

    fragment: bytes
    stage: int
    piece: int
    is_repeatable: bool
    # How many parts each input has.
    input_sizes: tuple[int, ...]


class Diverged(Exception):
    """Rows have met that came from different runs of a piece that is not repeatable."""


class Failed(Exception):
    """Carries the engine's error, or else a lesson, after which the query is planned again.

    Its own text is short, as Dask replaces the arguments of an exception whose text is long.
    """

    def __init__(self, outcome: Error | bytes, cause: BaseException | None = None) -> None:
        self.outcome = outcome
        self.cause = cause

    def __str__(self) -> str:
        return self.outcome.code if isinstance(self.outcome, Error) else "wrong_guess"


def _failed(error: Error, order: Order, worker: Worker) -> Failed:
    """Without the cause if that cannot travel, as Dask would then lose the error too."""
    error.add_note(f"in stage {order.stage}, on worker {worker.address}")
    cause, error.__cause__, error.__context__ = error.__cause__, None, None
    try:
        pickle.loads(pickle.dumps(cause))
    except Exception:
        cause = None
    return Failed(error, cause)


def merged_history(parts: Iterable[Part]) -> History:
    history: History = {}
    for part in parts:
        for place, run in part.history.items():
            if history.setdefault(place, run).variant != run.variant:
                raise Diverged
    return history


_contexts: WeakKeyDictionary[Worker, SessionContext] = WeakKeyDictionary()
_contexts_lock = threading.Lock()


def worker_context(worker: Worker) -> SessionContext:
    """The context in which a Dask worker runs its pieces, for registering functions and settings.

    It starts with the worker's threads and folder, and with half of its memory limit. The other
    half is for the rows between stages, which Dask holds and spills.
    """
    with _contexts_lock:
        if worker not in _contexts:
            context = SessionContext(
                threads=worker.state.nthreads, temp_directory=worker.local_directory
            )
            if limit := worker.memory_manager.memory_limit:
                context.set("memory_limit", limit // 2)
            _contexts[worker] = context
        return _contexts[worker]


class Stopper(WorkerPlugin):
    """Stops a piece when Dask cancels its task, whose thread Dask would leave running."""

    name = "bowstring-stopper"
    idempotent = True

    def setup(self, worker: Worker) -> None:
        self._tasks = worker.state.tasks
        self._running: dict[Key, _native.Piece] = {}

    def transition(self, key: Key, start: str, finish: str, **kwargs: Any) -> None:
        # `finish` is only what was asked for: a running task that is released becomes cancelled.
        self._stop_if_cancelled(key)

    def _stop_if_cancelled(self, key: Key) -> None:
        piece, task = self._running.get(key), self._tasks.get(key)
        if piece is not None and task is not None and task.state == "cancelled":
            piece.stop()

    @contextmanager
    def watching(self, key: Key) -> Iterator[_native.Piece]:
        piece = self._running[key] = _native.Piece()
        try:
            self._stop_if_cancelled(key)
            yield piece
        finally:
            del self._running[key]


async def wait_for_pieces(query: str, seconds: float, dask_worker: Worker) -> None:
    """Returns when none of the query's tasks runs here, or after that long."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and any(
        query in str(task.key) for task in dask_worker.state.executing
    ):
        await asyncio.sleep(0.01)


def run_piece(version: str, order: Order, *parts: Part) -> list[Part]:
    """Every version has this function, with this first argument."""
    worker = get_worker()
    if version != bowstring.__version__:
        raise refusal(
            f"worker {worker.address} has bowstring {bowstring.__version__}, "
            f"and the client has {version}",
            "install the same version of bowstring everywhere",
            "version_mismatch",
        )
    history = merged_history(parts)
    left = iter(parts)
    inputs = [[next(left).rows for _ in range(size)] for size in order.input_sizes]
    started = time.perf_counter()
    outputs = _run(worker, order, inputs)
    history[order.stage, order.piece] = PieceRun(
        order.stage,
        order.piece,
        worker.address,
        time.perf_counter() - started,
        sum({id(p): p.rows.size for p in parts if p.worker not in (worker.address, None)}.values()),
        sum(output.size for output in outputs),
        "" if order.is_repeatable else uuid.uuid4().hex,
    )
    return [Part(output, worker.address, history) for output in outputs]


def _run(worker: Worker, order: Order, inputs: list[list[pa.Buffer]]) -> list[pa.Buffer]:
    stopper = worker.plugins[Stopper.name]
    assert isinstance(stopper, Stopper)
    try:
        with stopper.watching(worker.get_current_task()) as piece:
            session = worker_context(worker)._session
            outputs = piece.run(session, order.fragment, order.piece, inputs)
    except Error as error:
        # Dask may want a task again that it has cancelled, as when another worker is lost.
        if error.code == "cancelled" and piece.was_stopped():
            raise Reschedule from None
        raise _failed(error, order, worker) from None
    except (SystemExit, KeyboardInterrupt) as stop:
        # Dask would end the worker, and then each one that it tried the piece on.
        failure = refusal(f"a function has raised {stop!r}", code="extension_failed")
        raise _failed(failure, order, worker) from None
    finally:
        # Dask counts what Arrow's allocator keeps for reuse, and would pause the worker for it.
        limit = worker.memory_manager.memory_limit
        if limit and worker.monitor.get_process_memory() > limit / 3:
            pa.default_memory_pool().release_unused()
    if isinstance(outputs, bytes):
        raise Failed(outputs)
    return outputs


def run_whole_piece(version: str, order: Order, *parts: Part) -> Part:
    """For a piece with one output, which needs no task to take it out of its list."""
    return run_piece(version, order, *parts)[0]


def given(part: Part) -> Part:
    """Rows from the client. As a task, unlike scattered data, they outlive any worker."""
    return part
