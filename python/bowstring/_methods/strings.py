from __future__ import annotations

import re

from bowstring._builders import call, when
from bowstring._errors import refusal
from bowstring._expr import Expr, lit
from bowstring._methods import formats
from bowstring._methods.base import Namespace, position, size

Text = str | Expr

# Unicode's White_Space. SQL's `trim` removes only the space.
_WHITESPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_REFERENCE = re.compile(r"\\|\$\$|\$\{(\w+)\}|\$(\w+)", re.ASCII)
_OPERATOR = re.compile(r"[\\.+*?()|\[\]{}^$]")


class StringMethods(Namespace):
    """`Expr.str`. Offsets count characters from 0, a pattern is RE2's, and a str is text."""

    __slots__ = ()

    def len_chars(self) -> Expr:
        """The number of code points."""
        return self._call("length")

    def len_bytes(self) -> Expr:
        """The number of bytes in UTF-8."""
        return self._call("octet_length")

    def to_lowercase(self) -> Expr:
        """In lower case, a character for a character."""
        return self._call("lower")

    def to_uppercase(self) -> Expr:
        """In upper case, a character for a character."""
        return self._call("upper")

    def to_titlecase(self) -> Expr:
        """With each run of letters capitalised."""
        runs = self.extract_all(r"[\pL\pM]+|[^\pL\pM]+")
        return runs.list.transform(lambda run: run._call("initcap")).list.join("")

    def contains(self, pattern: Text, *, literal: bool = False) -> Expr:
        """Whether the pattern matches anywhere, or with `literal` whether that text is there."""
        return self._call("contains" if literal else "regexp_matches", pattern)

    def starts_with(self, prefix: Text) -> Expr:
        """Whether it starts with this text."""
        return self._call("starts_with", prefix)

    def ends_with(self, suffix: Text) -> Expr:
        """Whether it ends with this text."""
        return self._call("ends_with", suffix)

    def count_matches(self, pattern: Text, *, literal: bool = False) -> Expr:
        """How often the pattern matches, without overlaps."""
        return self.extract_all(_escaped(pattern) if literal else pattern).list.len()

    def extract(self, pattern: Text, group_index: int = 1) -> Expr:
        """A group of the first match, or with 0 all of it. NULL if there is none."""
        return self._call("regexp_extract_all", pattern, group_index).list.first()

    def extract_all(self, pattern: Text) -> Expr:
        """Every match, as a list."""
        return self._call("regexp_extract_all", pattern)

    def replace(self, pattern: Text, value: Text, *, literal: bool = False) -> Expr:
        """Replaces the first match. In a str `value`, `$1` or `${1}` is a group and `$$` a `$`."""
        return self._call("regexp_replace", *_substitution(pattern, value, literal))

    def replace_all(self, pattern: Text, value: Text, *, literal: bool = False) -> Expr:
        """The same as `replace`, for every match."""
        if isinstance(pattern, str) and pattern and (literal or _is_plain(pattern)):
            return self._call("replace", pattern, value)
        return self._call("regexp_replace", *_substitution(pattern, value, literal), "g")

    def slice(self, offset: int, length: int | None = None) -> Expr:
        """The characters from `offset`, which counts from the end if it is negative."""
        offset = position(offset)
        if offset >= 0:
            return self._call("substring", offset + 1, *([] if length is None else [size(length)]))
        rest = self._call("right", -offset)
        if length is None or offset + size(length) >= 0:
            return rest
        return rest._call("left", offset + length)

    def head(self, n: int | Expr) -> Expr:
        """The first `n` characters, or all but the last `-n`."""
        return self._call("left", n)

    def tail(self, n: int | Expr) -> Expr:
        """The last `n` characters, or all but the first `-n`."""
        return self._call("right", n)

    def split(self, by: Text) -> Expr:
        """The parts between this text, which is no pattern, as a list."""
        return self._call("string_split", by)

    def strip_chars(self, characters: Text | None = None) -> Expr:
        """Without any of these characters, or by default white space, at either end."""
        return self._strip("trim", characters)

    def strip_chars_start(self, characters: Text | None = None) -> Expr:
        """The same as `strip_chars`, at the start only."""
        return self._strip("ltrim", characters)

    def strip_chars_end(self, characters: Text | None = None) -> Expr:
        """The same as `strip_chars`, at the end only."""
        return self._strip("rtrim", characters)

    def _strip(self, function: str, characters: Text | None) -> Expr:
        return self._call(function, _WHITESPACE if characters is None else characters)

    def strip_prefix(self, prefix: Text) -> Expr:
        """Without this text at its start, if it is there."""
        return self.replace(call("||", lit("^"), _escaped(prefix)), "")

    def strip_suffix(self, suffix: Text) -> Expr:
        """Without this text at its end, if it is there."""
        return self.replace(call("||", _escaped(suffix), lit("$")), "")

    def pad_start(self, length: int, fill_char: str = " ") -> Expr:
        """Filled on the left to `length` characters. Longer text is kept whole."""
        return self._pad("lpad", length, fill_char)

    def pad_end(self, length: int, fill_char: str = " ") -> Expr:
        """The same as `pad_start`, on the right."""
        return self._pad("rpad", length, fill_char)

    def _pad(self, function: str, length: int, fill_char: str) -> Expr:
        if not isinstance(fill_char, str) or len(fill_char) != 1:
            raise refusal(f"fill_char must be one character, not {fill_char!r}")
        return self._call(function, self.len_chars().clip(size(length)), fill_char)

    def zfill(self, length: int) -> Expr:
        """Filled to `length` bytes with zeros, which go after any sign."""
        return self._with_zeros(size(length) - self.len_bytes())

    def _with_zeros(self, count: Expr) -> Expr:
        zeros = call("repeat", lit("0"), count.clip(0))
        has_sign = self.head(1).isin(["+", "-"])
        signed = self.head(1)._call("concat", zeros, self.slice(1))
        return when(has_sign, signed).otherwise(zeros._call("||", self._value))

    def to_datetime(self, format: str | None = None, *, strict: bool = True) -> Expr:
        """Reads a timestamp by Polars' `%` codes, or by default as ISO 8601 without an offset.

        With an offset it is an instant in UTC. Unless `strict`, other text gives NULL.
        """
        return formats.parse(self._value, format, strict)

    def to_date(self, format: str | None = None, *, strict: bool = True) -> Expr:
        """The same as `to_datetime`, for a date."""
        return self.to_datetime("%Y-%m-%d" if format is None else format, strict=strict).dt.date()

    def to_time(self, format: str | None = None, *, strict: bool = True) -> Expr:
        """The same as `to_datetime`, for a time of day."""
        if format is None:
            return self._value.cast("TIME") if strict else self._value.try_cast("TIME")
        return self.to_datetime(format, strict=strict).dt.time()


def _escaped(text: Text) -> Expr:
    return lit(text)._call("regexp_escape")


def _is_plain(pattern: Text) -> bool:
    """Polars takes such a pattern as literal, and then a `$` in the replacement as well."""
    return isinstance(pattern, str) and not _OPERATOR.search(pattern)


def _substitution(pattern: Text, value: Text, literal: bool) -> tuple[Text, Text]:
    """The pattern and the replacement as `regexp_replace` takes them."""
    found = _escaped(pattern) if literal else pattern
    if not isinstance(value, str):
        return found, lit(value)._call("replace", "\\", "\\\\")
    if literal or _is_plain(pattern):
        return found, value.replace("\\", "\\\\")
    return found, _REFERENCE.sub(_group, value)


def _group(reference: re.Match[str]) -> str:
    name = reference[1] or reference[2]
    if name is None:
        return "$" if reference[0] == "$$" else "\\\\"
    if len(name) > 1 or not name.isdigit():
        raise refusal(
            f"{reference[0]} is not a group from 0 to 9",
            "write ${1}x for a group before a letter or digit, and $$ for a dollar sign",
        )
    return "\\" + name
