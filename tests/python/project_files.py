"""Projects on the disk, and the shell that reads them."""

import json
import os
import subprocess
from pathlib import Path

from saving import save


def shell(*arguments, input=b""):
    command = [os.environ["BOWSTRING_SHELL"], *map(str, arguments)]
    return subprocess.run(command, input=input, capture_output=True, timeout=60)


def project(**files):
    """Writes each as p/NAME.sql."""
    for name, text in files.items():
        save(f"p/{name}.sql", text)


def named(*names):
    return [part for name in names for part in ("-f", f"p/{name}.sql")]


def findings(*arguments):
    run = shell("--error-format=json", *arguments)
    found = [json.loads(line) for line in run.stderr.splitlines()]
    assert run.returncode == any(finding["severity"] == "error" for finding in found)
    return found


def faults(*arguments):
    """The code and the file of what checking finds."""
    return [(finding["code"], finding["file"]) for finding in findings("--check", *arguments)]


def printed(*arguments):
    """The words that running prints. Checking must accept what runs."""
    assert [
        found for found in findings("--check", *arguments) if found["severity"] == "error"
    ] == []
    run = shell("--format=csv", *arguments)
    assert (run.returncode, run.stderr) == (0, b"")
    return run.stdout.decode().split()


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}
