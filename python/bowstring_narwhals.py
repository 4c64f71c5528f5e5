"""The entry point of bowstring's Narwhals plugin.

Narwhals loads every installed plugin when it meets an object that it does not know. This module is
outside the package so that programs that do not use bowstring never load the engine.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from narwhals.utils import Version

    from bowstring._narwhals.namespace import Namespace

NATIVE_PACKAGE = "bowstring"


def is_native(native_object: object, /) -> bool:
    from bowstring import DataFrame

    return isinstance(native_object, DataFrame)


def __narwhals_namespace__(version: Version) -> Namespace:
    from bowstring._narwhals.namespace import Namespace

    return Namespace(version=version)
