"""pyarrow, imported at its first use. It takes longer than bowstring, and loads numpy."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["pa", "pc", "types"]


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
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import types
else:
    pa, pc, types = map(_Module, ["pyarrow", "pyarrow.compute", "pyarrow.types"])
