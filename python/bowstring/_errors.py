from collections.abc import Sequence


class Error(Exception):
    """A coded failure. `str(error)` shows the place in the SQL, if there is one.

    `code` is a name such as "ambiguous_column". If Python code that a query called has raised an
    exception, that is the `__cause__`. `step` names the DataFrame method that failed, if one did.
    Only `SessionContext.check` gives one that `is_warning`.
    """

    _source = b""
    _edits: Sequence[tuple[int, int, bytes]] = ()

    def __init__(
        self,
        text: str,
        code: str = "internal",
        hint: str = "",
        step: str = "",
        is_warning: bool = False,
    ) -> None:
        super().__init__(text)
        self.code = code
        self.hint = hint
        self.step = step
        self.is_warning = is_warning

    @property
    def fixes(self) -> list[str]:
        """The whole SQL rewritten, once for each way of mending the fault."""
        return [
            (self._source[:begin] + text + self._source[end:]).decode(errors="replace")
            for begin, end, text in self._edits
        ]


def refusal(message: str, hint: str = "", code: str = "invalid_argument") -> Error:
    """An error of the package's own, written as the engine writes its."""
    return Error(f"error[{code}]: {message}" + (f"\n  hint: {hint}" if hint else ""), code, hint)


def wrong_type(value: object, wanted: str, hint: str = "") -> Error:
    return refusal(f"expected {wanted}, not {type(value).__name__}", hint)
