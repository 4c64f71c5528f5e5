"""Runs a query's stages in this process, which tries the planner and the fragments without Dask."""

import bowstring
from bowstring import _native


def _read(stage, read, piece):
    if read == _native.Read.partition:
        return [outputs[piece] for outputs in stage]
    pieces = stage if read == _native.Read.all else stage[piece : piece + 1]
    return [output for outputs in pieces for output in outputs]


def in_stages(frame, worker=None, **settings):
    """The frame's rows. Keywords are those of StageOptions."""
    session = (worker or bowstring.SessionContext(threads=1))._session

    def schedule(query):
        done = []
        for stage in query.stages:
            pieces = [] if stage.rows is None else [[stage.rows]]
            for piece in range(len(pieces), stage.pieces):
                inputs = [_read(done[source], read, piece) for source, read in stage.inputs]
                pieces.append(_native.Task().run(session, stage.fragment, piece, inputs))
            done.append(pieces)
        return _read(done[-1], _native.Read.all, 0)

    options = _native.StageOptions()
    for name, value in settings.items():
        setattr(options, name, value)
    return _native.collect_in_stages(frame._frame, options, schedule)


def over_parquet(context, folder, **settings):
    """A context with the same tables, as files."""
    copy = bowstring.SessionContext(**settings)
    tables = context.sql("SELECT table_name FROM information_schema.tables").to_arrow()
    for name in tables.column(0).to_pylist():
        context.table(name).write_parquet(f"{folder}/{name}.parquet")
        copy.register(name, f"{folder}/{name}.parquet")
    return copy
