from __future__ import annotations

import datetime as dt
from decimal import Decimal

from bowstring import _native
from bowstring._errors import refusal
from bowstring._expr import Columns, Expr, SortKeys, columns, sort_keys
from bowstring._values import one_value

Offset = int | float | Decimal | dt.timedelta | Expr | None


class Window:
    """The rows that a window function sees, for `Expr.over`.

    One of `rows`, `range` and `groups` gives the frame's start and end as offsets from the current
    row: negative before it, and None for no bound. `rows=(-2, 0)` is this row and the two before.
    Without any, the frame ends at the current row's last peer.
    """

    def __init__(
        self,
        partition_by: Columns = (),
        order_by: SortKeys = (),
        *,
        rows: tuple[int | None, int | None] | None = None,
        range: tuple[Offset, Offset] | None = None,
        groups: tuple[int | None, int | None] | None = None,
    ) -> None:
        self._window = _native.Window(columns([partition_by]), sort_keys([order_by]))
        given = {"rows": rows, "range": range, "groups": groups}
        match [(unit, frame) for unit, frame in given.items() if frame is not None]:
            case [(unit, (start, end))]:
                self._window.set_frame(_native.FrameUnit[unit], _offset(start), _offset(end))
            case [_, *_]:
                raise refusal("a window takes one of rows, range and groups, as a start and an end")


def _offset(offset: Offset) -> _native.Expr | None:
    if offset is None:
        return None
    return offset._expr if isinstance(offset, Expr) else _native.literal(one_value(offset))
