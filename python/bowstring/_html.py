"""A frame as a notebook shows it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from bowstring import _native
from bowstring._lazy import html, pa

ROWS = 10
_CHARACTERS = 200


def preview(frame: _native.Frame) -> str:
    schema = frame.schema()
    if frame.reads_stream():
        return _table(frame, schema, [], "No rows are shown, as that would use up a stream.")
    # Names of its own let a frame run whose columns share a name.
    numbered = frame.alias("preview", [str(index) for index in range(len(schema))])
    first = numbered.limit(ROWS + 1, 0).collect()
    texts = [
        [text for chunk in column.chunks for text in _native.format_values(chunk).to_pylist()]
        for column in first.slice(0, ROWS).columns
    ]
    note = f"The first {ROWS} rows." if first.num_rows > ROWS else ""
    return _table(frame, first.schema, zip(*texts, strict=True), note)


def _table(
    frame: _native.Frame, types: pa.Schema, rows: Iterable[Iterable[str | None]], note: str
) -> str:
    names = frame.schema().names
    uses = Counter(names)
    head = "".join(
        f"<th>{html.escape(qualified if uses[name] > 1 else name)}<br>"
        f"<small>{html.escape(_native.format_type(field))}</small></th>"
        for name, qualified, field in zip(names, frame.qualified_names(), types, strict=True)
    )
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>\n" for row in rows)
    # The classes keep a notebook from reading text between dollar signs as mathematics.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">\n'
        f"<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody>\n</table>"
        + (f"\n<p>{note}</p>" if note else "")
    )


def _cell(text: str | None) -> str:
    if text is None:
        return "<td><i>NULL</i></td>"
    return f"<td>{html.escape(text[:_CHARACTERS])}{'…' * (len(text) > _CHARACTERS)}</td>"
