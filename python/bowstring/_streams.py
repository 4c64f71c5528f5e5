"""Which streams have been handed over. One that is read twice would seem empty the second time."""

from __future__ import annotations

import sys
import threading
import weakref
from collections.abc import Iterator, Sized

from bowstring._errors import Error, refusal
from bowstring._lazy import pa


class _Handover:
    def __init__(self, held: object = None) -> None:
        # Only a stream that takes no weak reference. Holding it keeps its id from being used again.
        self.held = held
        self.has_given_rows = False


# By the streams' ids.
_handovers: dict[int, _Handover] = {}
_lock = threading.RLock()


def take(stream: object) -> pa.RecordBatchReader:
    """What has a length is a table, which may be taken again and should give its rows each time."""
    with _lock:
        _forget_unused()
        handover = _handovers.get(id(stream))
        if handover is None:
            handover = _handovers[id(stream)] = _Handover()
            try:
                weakref.finalize(stream, _handovers.pop, id(stream), None)
            except TypeError:
                handover.held = stream
        elif not isinstance(stream, Sized):
            raise _consumed()
    if isinstance(stream, pa.RecordBatchReader):
        return stream
    try:
        reader = pa.RecordBatchReader.from_stream(stream)
    except pa.ArrowException as error:
        raise refusal(f"this {type(stream).__name__} is not a table: {error}") from error
    if not isinstance(stream, Sized):
        return reader
    return pa.RecordBatchReader.from_batches(reader.schema, _watched(reader, stream, handover))


def give_back(stream: object) -> None:
    """For one that was taken and not read."""
    if not isinstance(stream, Sized):
        _handovers.pop(id(stream), None)


def _watched(
    reader: pa.RecordBatchReader, table: Sized, handover: _Handover
) -> Iterator[pa.RecordBatch]:
    is_empty = True
    for batch in filter(len, reader):
        is_empty, handover.has_given_rows = False, True
        yield batch
    if is_empty and handover.has_given_rows and len(table) > 0:
        raise _consumed()


def _forget_unused() -> None:
    """Lets go of the streams that nothing else refers to."""
    probe = _Handover(object())
    for key, handover in _handovers.copy().items():
        if handover.held is not None and sys.getrefcount(handover.held) <= sys.getrefcount(
            probe.held
        ):
            _handovers.pop(key, None)


def _consumed() -> Error:
    hint = "use the frame or the name that it was given first, or pass pyarrow.table of it"
    return refusal("this stream has been handed over already", hint, "stream_consumed")
