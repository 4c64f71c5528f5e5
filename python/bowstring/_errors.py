from collections.abc import Sequence


class Error(Exception):
    """A coded failure. `str(error)` shows the place in the SQL, if there is one.

    `code` is a name such as "ambiguous_column". If Python code that a query called has raised an
    exception, that is the `__cause__`. `step` names the DataFrame method that failed, if one did.
    Only `SessionContext.check` and `SessionContext.impact` give one that `is_warning`.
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


class Warning(Exception):
    """PEP 249 asks for this class. Nothing raises it, as bowstring cuts no value short."""


class InterfaceError(Error):
    """A connection or a cursor was used after it was closed."""


class DatabaseError(Error):
    """Any failure but an `InterfaceError`. Its code decides which subclass it has."""


class DataError(DatabaseError):
    """A value or a file's content is at fault, as with `division_by_zero`."""


class OperationalError(DatabaseError):
    """The circumstances are at fault, as with `timeout`, `io_error` or `write_conflict`."""


class IntegrityError(DatabaseError):
    """A row would break a constraint."""


class InternalError(DatabaseError):
    """bowstring has a bug."""


class ProgrammingError(DatabaseError):
    """The SQL or the call is at fault, as with `syntax_error` or `ambiguous_column`."""


class NotSupportedError(DatabaseError):
    """bowstring lacks the feature."""


# Every other code is a ProgrammingError.
_CODES: dict[type[DatabaseError], str] = {
    DataError: "invalid_cast out_of_range division_by_zero too_many_rows invalid_file "
    "ambiguous_file wrong_guess",
    OperationalError: "limit_exceeded file_not_found io_error out_of_memory cancelled timeout "
    "extension_failed access_denied not_on_worker version_mismatch write_conflict",
    IntegrityError: "not_null_violation constraint_violation",
    InternalError: "internal",
    NotSupportedError: "not_supported",
}
_CLASSES = {code: kind for kind, codes in _CODES.items() for code in codes.split()}


def coded(text: str, code: str, hint: str = "", step: str = "", is_warning: bool = False) -> Error:
    """An error of the class that goes with its code."""
    return _CLASSES.get(code, ProgrammingError)(text, code, hint, step, is_warning)


def refusal(message: str, hint: str = "", code: str = "invalid_argument") -> Error:
    """An error of the package's own, written as the engine writes its."""
    return coded(f"error[{code}]: {message}" + (f"\n  hint: {hint}" if hint else ""), code, hint)


def wrong_type(value: object, wanted: str, hint: str = "") -> Error:
    return refusal(f"expected {wanted}, not {type(value).__name__}", hint)
