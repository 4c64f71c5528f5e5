"""What the typed generator knows of each family of functions.

A module here has `PARAMETERS` and `SIGNATURES`, as `typed/functions.py` does, and `DIFFERENCES`,
as `dialect.py` does.
"""

import importlib
import pkgutil

FAMILIES = [
    importlib.import_module(f"{__name__}.{module.name}")
    for module in pkgutil.iter_modules(__path__)
]
