from __future__ import annotations

from bowstring._expr import Expr
from bowstring._methods.base import Namespace
from bowstring._values import Type

Path = str | int | Expr


class JsonMethods(Namespace):
    """`Expr.json`. A path is a key, an index from 0, a JSONPath such as "$.a[0]" or a pointer."""

    __slots__ = ()

    def extract(self, path: Path) -> Expr:
        """The JSON at the path, or NULL."""
        return self._call("json_extract", path)

    def extract_string(self, path: Path = "$") -> Expr:
        """The same as text: a string has no quotes, and null is NULL."""
        return self._call("json_extract_string", path)

    def exists(self, path: Path) -> Expr:
        """Whether there is a value at the path, even null."""
        return self._call("json_exists", path)

    def type(self, path: Path = "$") -> Expr:
        """OBJECT, ARRAY, VARCHAR, UBIGINT, BIGINT, DOUBLE, BOOLEAN or NULL, as text."""
        return self._call("json_type", path)

    def keys(self, path: Path = "$") -> Expr:
        """An object's keys, as a list. Anything else has none."""
        return self._call("json_keys", path)

    def array_length(self, path: Path = "$") -> Expr:
        """How many elements an array has. Anything else has 0."""
        return self._call("json_array_length", path)

    def is_valid(self) -> Expr:
        """Whether the text is JSON."""
        return self._call("json_valid")

    def decode(self, to: Type, *, strict: bool = True) -> Expr:
        """As a value of a type such as "STRUCT(a INT[])".

        Unless `strict`, a part that is missing or does not convert is NULL, and extra keys are
        ignored. To VARCHAR it stays JSON text: use `extract_string` for a string's own text.
        """
        if strict:
            return self._value.cast("JSON").cast(to)
        return self._value.try_cast("JSON").try_cast(to)

    def encode(self) -> Expr:
        """Any value as JSON. Text becomes a JSON string."""
        return self._call("to_json")
