"""How long the shell takes from being started to having answered and left."""

import os
import statistics
import subprocess
import time

STARTS = 20


def run() -> bool:
    """Whether every answer was right."""
    command = [os.environ["BOWSTRING_SHELL"], "--format", "csv", "-c", "SELECT 1 AS n"]
    times, outputs = [], set()
    for _ in range(STARTS):
        start = time.perf_counter()
        outputs.add(subprocess.run(command, capture_output=True, check=True).stdout)
        times.append((time.perf_counter() - start) * 1000)
    print(f"\nSELECT 1 from the shell: median {statistics.median(times):.0f} ms of {STARTS} starts")
    return outputs == {b"n\n1\n"}
