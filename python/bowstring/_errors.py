from collections.abc import Sequence


class Error(Exception):
    """A coded failure. `str(error)` shows the place in the SQL, if there is one.

    `code` is a name such as "ambiguous_column". `fixes` has the whole SQL rewritten, once for
    each way of mending the fault. If Python code that a query called has raised an exception, that
    is the `__cause__`. `step` names the DataFrame method that failed, if one did. Only
    `SessionContext.check` gives one that `is_warning`.
    """

    def __init__(
        self,
        text: str,
        code: str = "internal",
        hint: str = "",
        fixes: Sequence[str] = (),
        step: str = "",
        is_warning: bool = False,
    ) -> None:
        super().__init__(text)
        self.code = code
        self.hint = hint
        self.fixes = list(fixes)
        self.step = step
        self.is_warning = is_warning


def refusal(message: str, hint: str = "", code: str = "invalid_argument") -> Error:
    """An error of the package's own, written as the engine writes its."""
    return Error(f"error[{code}]: {message}" + (f"\n  hint: {hint}" if hint else ""), code, hint)


def wrong_type(value: object, wanted: str, hint: str = "") -> Error:
    return refusal(f"expected {wanted}, not {type(value).__name__}", hint)
