"""Stages as Dask tasks."""

from __future__ import annotations

import operator
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

import dask
import pyarrow as pa
from dask.utils import parse_bytes
from distributed import Client, Future, KilledWorker
from distributed.client import FutureCancelledError

from bowstring import _native, _worker
from bowstring._errors import Error, refusal, wrong_type
from bowstring._worker import Partition, PieceRun, TaskSpec

SECONDS_BETWEEN_CHECKS = 0.05
SECONDS_TO_STOP = 10
SECONDS_OF_IDLENESS = 2
SECONDS_OF_STALL = 20
MOST_STARTS = 4
MOST_PIECES_PER_WORKER = 32

ONE_WORKER = "one worker takes all the rows of a sort without LIMIT, and of a single file"

# By piece, and then by output.
Outputs = list[list["Future[Partition]"]]


class _Stranded(Exception):
    """Tasks wait for a worker that is gone."""


class Scheduler:
    """Runs one query's stages on the workers that a client has now."""

    def __init__(self, client: Client, *, waits_for_stop: bool = False) -> None:
        if not isinstance(client, Client):
            raise wrong_type(client, "a distributed.Client")
        if client.asynchronous:
            raise refusal("the client is asynchronous", "use a blocking one", "not_supported")
        if client.scheduler is None:
            raise refusal("the client is closed")
        self._client = client
        self._waits_for_stop = waits_for_stop
        self._workers = sorted(client.nthreads())
        self.options = _options(len(self._workers))
        self.pieces: list[PieceRun] = []
        self._most_pieces = 0

    def with_enough_pieces[T](self, run_query: Callable[[], T]) -> T:
        """Estimates can be far too low, so a query whose pieces give too much starts over."""
        is_ours_to_choose = self.options.pieces == 0
        most = MOST_PIECES_PER_WORKER * self.options.workers
        while True:
            self._most_pieces = 0
            try:
                return run_query()
            except Error as error:
                is_full = error.code == "out_of_memory" and "output of a piece" in str(error)
                if not (is_full and is_ours_to_choose and 0 < self._most_pieces < most):
                    raise
                self.options.pieces = min(4 * self._most_pieces, most)

    def run(self, query: _native.StagedQuery) -> list[pa.Buffer]:
        """The outputs of the last stage."""
        self._most_pieces = max(self.options.pieces, *(stage.pieces for stage in query.stages))
        try:
            self._client.register_plugin(_worker.TaskCanceller())
        except ImportError as error:
            problem = f"the scheduler or a worker cannot load this version of bowstring: {error}"
            hint = "install the same version of bowstring everywhere"
            raise refusal(problem, hint, "version_mismatch") from error
        for _ in range(MOST_STARTS):
            try:
                partitions = self._run_once(query)
                history = _worker.merged_history(partitions)
            except (_worker.Diverged, _Stranded):
                self._workers = sorted(self._client.nthreads())
                continue
            except _worker.TaskFailed as failed:
                raise failed.error from failed.cause
            except FutureCancelledError as error:
                raise refusal(f"Dask has cancelled the query: {error}", code="cancelled") from error
            except MemoryError as error:
                raise refusal(str(error), ONE_WORKER, "out_of_memory") from error
            except KilledWorker as killed:
                problem = f"every worker that ran {killed.task} has died"
                hint = "see the workers' logs; if they ran out of memory, raise bowstring.pieces"
                raise refusal(problem, hint, "not_on_worker") from killed
            self.pieces = [history[place] for place in sorted(history)]
            return [partition.rows for partition in partitions]
        problem = f"workers were lost in each of {MOST_STARTS} runs of the query"
        raise refusal(problem, f"they may lack memory: {ONE_WORKER}", "not_on_worker")

    def _run_once(self, query: _native.StagedQuery) -> list[Partition]:
        name = uuid.uuid4().hex
        last = self._submit(query, name)
        stall = _Stall(self._client, self._workers)
        try:
            while pending := [future for future in last if future.status != "finished"]:
                query.check_running()
                stall.check()
                for future in pending:
                    if future.status in ("error", "cancelled"):
                        future.result()
                with suppress(TimeoutError):
                    pending[0].exception(SECONDS_BETWEEN_CHECKS)
            partitions: list[Partition] = self._client.gather(last)
            return partitions
        except BaseException:
            self._stop(last, name)
            raise
        finally:
            # The tracebacks of timeouts keep the futures until the garbage collector runs.
            for future in last:
                future.release()

    def _stop(self, last: list[Future[Partition]], name: str) -> None:
        # Nothing else holds the earlier tasks, so Dask cancels them too. The first failure is the
        # one to report, even if the cluster is gone.
        with suppress(Exception):
            self._client.cancel(last)
            if self._waits_for_stop:
                self._client.run(_worker.wait_for_tasks, name, SECONDS_TO_STOP, on_error="ignore")

    def _submit(self, query: _native.StagedQuery, name: str) -> list[Future[Partition]]:
        """Keeps only the last stage's futures, so that Dask frees rows once they have been read."""
        stages: list[Outputs] = []
        for number, stage in enumerate(query.stages, 1):
            stages.append([])
            for piece in range(stage.pieces):
                query.check_running()
                stages[-1].append(self._submit_task(stage, number, piece, stages, name))
        return [outputs[0] for outputs in stages[-1]]

    def _submit_task(
        self, stage: _native.Stage, number: int, piece: int, earlier: list[Outputs], name: str
    ) -> list[Future[Partition]]:
        # A task uses all of a worker's threads, so each worker should get as many as the next.
        turn = piece if stage.pieces > 1 else number
        worker = self._workers[turn % len(self._workers)] if self._workers else None

        def submit[T](
            function: Callable[..., T], *arguments: object, suffix: str = ""
        ) -> Future[T]:
            return self._client.submit(
                function,
                *arguments,
                key=f"bowstring_stage{number}{suffix}-{name}{piece:08x}",
                workers=worker,
                allow_other_workers=worker is not None,
                priority=1 if suffix else 0,
            )

        if (rows := stage.rows) is not None:
            return [submit(_worker.from_client, Partition(rows, None, {}))]
        inputs = [_read(earlier[source], read, piece) for source, read in stage.inputs]
        spec = TaskSpec(stage.fragment, number, piece, stage.is_repeatable, tuple(map(len, inputs)))
        arguments = [_native.version, spec, *(partition for each in inputs for partition in each)]
        if stage.outputs == 1:
            return [submit(_worker.run_task_with_one_output, *arguments)]
        # A task for each output, so that a worker fetches only its own partition.
        whole = submit(_worker.run_task, *arguments)
        return [
            submit(operator.getitem, whole, i, suffix=f"_part{i}") for i in range(stage.outputs)
        ]


class _Stall:
    """Notices the two ways in which Dask waits for ever.

    It pauses a worker that is nearly full, though nothing may ever free memory. And a task that
    once had no worker to run on waits for the one that it was meant for, even if that has died.
    """

    def __init__(self, client: Client, placed_on: list[str]) -> None:
        self._client = client
        self._placed_on = set(placed_on)
        self._looked = self._moved = time.monotonic()

    def check(self) -> None:
        if (now := time.monotonic()) < self._looked + 1:
            return
        self._looked = now
        workers = self._client.scheduler_info(n_workers=-1)["workers"]
        paused = [address for address, own in workers.items() if own["status"] == "paused"]
        counts = [own["metrics"]["task_counts"] for own in workers.values()]
        if not workers or any(own.get("executing") or own.get("flight") for own in counts):
            self._moved = now
        elif not self._placed_on <= workers.keys() and now > self._moved + SECONDS_OF_IDLENESS:
            raise _Stranded
        elif paused and now > self._moved + SECONDS_OF_STALL:
            problem = f"worker {paused[0]} is out of memory, and the query cannot go on"
            raise refusal(problem, ONE_WORKER, "out_of_memory")


def _read(stage: Outputs, read: _native.Read, piece: int) -> list[Future[Partition]]:
    if read == _native.Read.partition:
        return [outputs[piece] for outputs in stage]
    pieces = stage if read == _native.Read.all else stage[piece : piece + 1]
    return [output for outputs in pieces for output in outputs]


def _options(workers: int) -> _native.StageOptions:
    """From Dask's configuration. A cluster that has no workers yet may be about to get some."""
    options = _native.StageOptions()
    options.workers = max(workers, 1)
    for name in ("pieces", "broadcast_limit", "send_limit"):
        value = dask.config.get(f"bowstring.{name}", None)
        try:
            if value is not None:
                setattr(options, name, int(value) if name == "pieces" else parse_bytes(value))
        except (TypeError, ValueError, OverflowError, AttributeError) as error:
            raise refusal(f"Dask's setting bowstring.{name} cannot be {value!r}") from error
    return options
