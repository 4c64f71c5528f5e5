"""Modules that are imported at their first use, as together they take longer than bowstring."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["dataclasses", "html", "inspect", "pa", "pc", "types", "uuid"]


class _Module:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> object:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        value = getattr(import_module(self._name), attribute)
        setattr(self, attribute, value)
        return value


if TYPE_CHECKING:
    import dataclasses
    import html
    import inspect
    import uuid

    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import types
else:
    dataclasses, html, inspect, uuid = map(_Module, ["dataclasses", "html", "inspect", "uuid"])
    pa, pc, types = map(_Module, ["pyarrow", "pyarrow.compute", "pyarrow.types"])
