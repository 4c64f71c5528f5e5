"""Input files for tests of folders."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def save(path, text=None, **columns):
    """Writes the text, or else the columns as Parquet, and makes the folders above."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if text is None:
        pq.write_table(pa.table(columns), path)
    else:
        Path(path).write_text(text)
