"""How a known difference from DuckDB is described."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from tests.differential.typed.types import holds


@dataclass(frozen=True)
class Difference:
    reason: str
    # Functions, and the forms "cast", "coalesce", "=", "in" and "range_frame".
    names: str = ""
    # It holds for calls with these types of arguments, or else for all.
    when: Callable | None = None
    # How to ask DuckDB for our meaning. Without this or `around`, such calls are not drawn.
    peer: str | None = None
    # What to put round the call in both engines, so that the difference does not show.
    around: str | None = None
    setting: str | None = None
    # The errors that we give where DuckDB gives a value.
    refusal: str | None = None


def some(test):
    """Holds if the type of any argument passes the test, or a type inside it does."""
    return lambda *types: any(holds(type, test) for type in types)


def both(first, second):
    return lambda *types: some(first)(*types) and some(second)(*types)


is_decimal, is_floating, is_text = pa.types.is_decimal, pa.types.is_floating, pa.types.is_string


is_real = pa.types.is_float32


def is_wider_than_double(type):
    return type.precision > 15 if is_decimal(type) else type in (pa.int64(), pa.uint64())
