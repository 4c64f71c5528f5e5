"""What runs on a Dask worker: a task for each piece of a stage."""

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

from bowstring import _native
from bowstring._errors import Error, refusal


@dataclass(frozen=True)
class PieceRun:
    """One run of one piece. Stages count from 1, as `explain` shows them."""

    stage: int
    piece: int
    worker: str
    seconds: float
    bytes_fetched: int
    bytes_out: int
    # Tells runs apart if they may have from_client different rows.
    variant: str


History = dict[tuple[int, int], PieceRun]


@dataclass(frozen=True)
class Partition:
    """One output of a task, where it was made, and all the runs that went into it."""

    rows: pa.Buffer
    worker: str | None
    history: History

    def __sizeof__(self) -> int:
        return int(self.rows.size)


@dataclass(frozen=True)
class TaskSpec:
    """All that a task is told. It is no tuple, as Dask would look into that for tasks."""

    fragment: bytes
    stage: int
    piece: int
    is_repeatable: bool
    # How many partitions each input has.
    input_sizes: tuple[int, ...]


class Diverged(Exception):
    """Rows have met that came from different runs of a task that is not repeatable."""


class TaskFailed(Exception):
    """Carries the engine's error to the client.

    Its own text is short, as Dask replaces the arguments of an exception whose text is long.
    """

    def __init__(self, error: Error, cause: BaseException | None) -> None:
        self.error = error
        self.cause = cause

    def __str__(self) -> str:
        return self.error.code


def _failed(error: Error, spec: TaskSpec, worker: Worker) -> TaskFailed:
    """Without the cause if that cannot travel, as Dask would then lose the error too."""
    error.add_note(f"in stage {spec.stage}, on worker {worker.address}")
    cause, error.__cause__, error.__context__ = error.__cause__, None, None
    try:
        pickle.loads(pickle.dumps(cause))
    except Exception:
        cause = None
    return TaskFailed(error, cause)


def merged_history(partitions: Iterable[Partition]) -> History:
    history: History = {}
    for partition in partitions:
        for place, run in partition.history.items():
            if history.setdefault(place, run).variant != run.variant:
                raise Diverged
    return history


_sessions: WeakKeyDictionary[Worker, _native.Session] = WeakKeyDictionary()
_sessions_lock = threading.Lock()


def worker_session(worker: Worker) -> _native.Session:
    """The session of `bowstring.cluster.worker_context`."""
    with _sessions_lock:
        if worker not in _sessions:
            session = _native.Session()
            session.set("threads", str(worker.state.nthreads))
            session.set("temp_directory", str(worker.local_directory))
            if limit := worker.memory_manager.memory_limit:
                session.set("memory_limit", str(limit // 2))
            _sessions[worker] = session
        return _sessions[worker]


class TaskCanceller(WorkerPlugin):
    """Stops a task that Dask has cancelled, whose thread Dask would leave running."""

    name = "bowstring-task-canceller"
    idempotent = True

    def setup(self, worker: Worker) -> None:
        self._tasks = worker.state.tasks
        self._running: dict[Key, _native.Task] = {}

    def transition(self, key: Key, start: str, finish: str, **kwargs: Any) -> None:
        # `finish` is only what was asked for: a running task that is released becomes cancelled.
        self._stop_if_cancelled(key)

    def _stop_if_cancelled(self, key: Key) -> None:
        task, state = self._running.get(key), self._tasks.get(key)
        if task is not None and state is not None and state.state == "cancelled":
            task.stop()

    @contextmanager
    def watching(self, key: Key) -> Iterator[_native.Task]:
        task = self._running[key] = _native.Task()
        try:
            self._stop_if_cancelled(key)
            yield task
        finally:
            del self._running[key]


async def wait_for_tasks(query: str, seconds: float, dask_worker: Worker) -> None:
    """Returns when none of the query's tasks runs here, or after that long."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and any(
        query in str(task.key) for task in dask_worker.state.executing
    ):
        await asyncio.sleep(0.01)


def run_task(version: str, spec: TaskSpec, *partitions: Partition) -> list[Partition]:
    """Every version has this function, with this first argument."""
    worker = get_worker()
    if version != _native.version:
        raise refusal(
            f"worker {worker.address} has bowstring {_native.version}, "
            f"and the client has {version}",
            "install the same version of bowstring everywhere",
            "version_mismatch",
        )
    history = merged_history(partitions)
    left = iter(partitions)
    inputs = [[next(left).rows for _ in range(size)] for size in spec.input_sizes]
    started = time.perf_counter()
    outputs = _run(worker, spec, inputs)
    fetched = {id(p): p.rows.size for p in partitions if p.worker not in (worker.address, None)}
    history[spec.stage, spec.piece] = PieceRun(
        spec.stage,
        spec.piece,
        worker.address,
        time.perf_counter() - started,
        sum(fetched.values()),
        sum(output.size for output in outputs),
        "" if spec.is_repeatable else uuid.uuid4().hex,
    )
    return [Partition(output, worker.address, history) for output in outputs]


def _run(worker: Worker, spec: TaskSpec, inputs: list[list[pa.Buffer]]) -> list[pa.Buffer]:
    canceller = worker.plugins[TaskCanceller.name]
    assert isinstance(canceller, TaskCanceller)
    try:
        with canceller.watching(worker.get_current_task()) as task:
            return task.run(worker_session(worker), spec.fragment, spec.piece, inputs)
    except Error as error:
        # Dask may want a task again that it has cancelled, as when another worker is lost.
        if error.code == "cancelled" and task.was_stopped():
            raise Reschedule from None
        raise _failed(error, spec, worker) from None
    except (SystemExit, KeyboardInterrupt) as stop:
        # Dask would end the worker, and then each one that it tried the task on.
        failure = refusal(f"a function has raised {stop!r}", code="extension_failed")
        raise _failed(failure, spec, worker) from None
    finally:
        # Dask counts what Arrow's allocator keeps for reuse, and would pause the worker for it.
        limit = worker.memory_manager.memory_limit
        if limit and worker.monitor.get_process_memory() > limit / 3:
            pa.default_memory_pool().release_unused()


def run_task_with_one_output(version: str, spec: TaskSpec, *partitions: Partition) -> Partition:
    """For a task with one output, which needs no further task to take it out of its list."""
    return run_task(version, spec, *partitions)[0]


def from_client(partition: Partition) -> Partition:
    """Rows from the client. As a task, unlike scattered data, they outlive any worker."""
    return partition
