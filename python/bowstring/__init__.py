"""An embeddable query engine on Apache Arrow, in which a name never means the wrong column."""

from bowstring import _native
from bowstring._errors import Error
from bowstring._frame import DataFrame
from bowstring._session import SessionContext

__all__ = ["DataFrame", "Error", "SessionContext"]
__version__ = _native.version
