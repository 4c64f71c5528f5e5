import os
from collections.abc import Mapping, Sequence
from typing import Protocol

import pyarrow as pa

from bowstring import _native
from bowstring._errors import Error
from bowstring._frame import DataFrame
from bowstring._options import Option, Path, native_options


class ArrowData(Protocol):
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...


def _invalid(message: str) -> Error:
    return Error(f"error[invalid_argument]: {message}", "invalid_argument")


def _stream_of(data: ArrowData) -> object:
    if not hasattr(data, "__arrow_c_stream__"):
        raise _invalid(f"a {type(data).__name__} is not Arrow data: it has no __arrow_c_stream__")
    return data.__arrow_c_stream__()


def _row_of(parameters: Sequence[object] | Mapping[str, object]) -> object:
    if isinstance(parameters, str | bytes):
        raise _invalid("parameters are a list or a dict, not a string")
    named = parameters.items() if isinstance(parameters, Mapping) else enumerate(parameters, 1)
    try:
        return _stream_of(pa.table({str(name): pa.repeat(value, 1) for name, value in named}))
    except (pa.ArrowException, OverflowError, TypeError) as error:
        raise _invalid(f"a parameter has no Arrow type: {error}") from error


class SessionContext:
    """Tables, views and settings. Keywords are settings, such as `memory_limit="1GiB"`."""

    def __init__(self, **settings: str | float | os.PathLike[str]) -> None:
        self._session = _native.Session()
        for name, value in settings.items():
            self._session.set(name, str(value))

    def register(self, name: str, source: Path | ArrowData, **options: Option) -> None:
        """Gives a name to what `read_file` takes, or to Arrow data, which is not copied."""
        if isinstance(source, str | os.PathLike):
            self._session.register_file(name, os.fsencode(source), native_options(options))
        elif options:
            raise _invalid("options are for files, not for Arrow data")
        else:
            self._session.register_stream(name, _stream_of(source))

    def read_file(self, source: Path | Sequence[Path], **options: Option) -> DataFrame:
        """A file, a folder or a glob, or a list of them. Keywords are SQL's options."""
        paths = [source] if isinstance(source, str | os.PathLike) else source
        return DataFrame(self._session.read([*map(os.fsencode, paths)], native_options(options)))

    def read_parquet(self, source: Path | Sequence[Path], **options: Option) -> DataFrame:
        return self.read_file(source, format="parquet", **options)

    def read_csv(self, source: Path | Sequence[Path], **options: Option) -> DataFrame:
        return self.read_file(source, format="csv", **options)

    def read_json(self, source: Path | Sequence[Path], **options: Option) -> DataFrame:
        return self.read_file(source, format="json", **options)

    def read_ipc(self, source: Path | Sequence[Path], **options: Option) -> DataFrame:
        return self.read_file(source, format="arrow", **options)

    def sql(
        self, text: str, parameters: Sequence[object] | Mapping[str, object] | None = None
    ) -> DataFrame:
        """Plans a query, or runs any other statement. `parameters` fill `$1`, `?` or `$name`."""
        return DataFrame(self._session.sql(text, _row_of(parameters) if parameters else None))

    def table(self, name: str) -> DataFrame:
        return DataFrame(self._session.table(name))

    def from_arrow(self, data: ArrowData) -> DataFrame:
        return DataFrame(self._session.from_stream(_stream_of(data)))
