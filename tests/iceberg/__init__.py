"""Iceberg tables for the tests, written by pyiceberg in an environment of its own."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run_with_pyiceberg(module, *arguments):
    command = [ROOT / "scripts" / "environment.sh", Path(__file__).parent / "environment.yml"]
    prefix = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    python = Path(prefix.strip(), "bin", "python")
    subprocess.run([python, "-B", "-m", f"{__name__}.{module}", *arguments], check=True, cwd=ROOT)
