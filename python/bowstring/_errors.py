from collections.abc import Sequence


class Error(Exception):
    """A coded failure. `str(error)` shows the place in the SQL, if there is one.

    `code` is a name such as "ambiguous_column". `fixes` has the whole SQL rewritten, once for
    each way of mending the fault.
    """

    def __init__(
        self, text: str, code: str = "internal", hint: str = "", fixes: Sequence[str] = ()
    ) -> None:
        super().__init__(text)
        self.code = code
        self.hint = hint
        self.fixes = list(fixes)
