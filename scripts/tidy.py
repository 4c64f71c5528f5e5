"""Runs clang-tidy on each source file, unless it has passed before with the same content."""

import functools
import hashlib
import json
import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scripts.layers import INCLUDE, ROOT

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "bowstring", "tidy")


@functools.cache
def own_includes(path: Path) -> list[Path]:
    folders = (path.parent, ROOT / "src", ROOT / "include", ROOT / "tests")
    candidates = (folder / name for name in INCLUDE.findall(path.read_text()) for folder in folders)
    return [candidate for candidate in candidates if candidate.is_file()]


def fingerprint(source: Path, flags: list[str]) -> str:
    """Covers the file, our headers that it reaches, the checks, and the libraries' versions."""
    reached, pending = set(), [source]
    while pending:
        if (path := pending.pop()) not in reached:
            reached.add(path)
            pending += own_includes(path)
    digest = hashlib.sha256(" ".join(flags).replace(str(ROOT), "").encode())
    for path in [ROOT / ".clang-tidy", ROOT / "environment.yml", *sorted(reached)]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def flags_of(command: str) -> list[str]:
    """Without the precompiled header, so that a file must include what it uses."""
    words = iter(shlex.split(command)[1:])
    flags = []
    for word in words:
        if word in ("-Xclang", "-o", "-c"):
            next(words)
        elif "pch" not in word:
            flags.append(word)
    return flags


def sources_of(unit: Path) -> list[Path]:
    """A unity build compiles a file that includes the sources, and each is checked alone."""
    names = INCLUDE.findall(unit.read_text()) if unit.parent.name == "Unity" else [unit]
    return [Path(name).resolve() for name in names]


def check(source: Path, flags: list[str]) -> bool:
    verdict = CACHE / fingerprint(source, flags)
    if verdict.exists():
        return True
    options = ["--quiet", "--experimental-custom-checks", f"--header-filter=^{ROOT}/"]
    command = ["clang-tidy", *options, str(source), "--", *flags]
    outcome = subprocess.run([*command, "-Werror"], capture_output=True, text=True, check=False)
    if outcome.returncode == 0:
        verdict.touch()
    else:
        print(outcome.stdout or outcome.stderr, flush=True)
    return outcome.returncode == 0


def run(build: Path, sources: list[Path]) -> bool:
    CACHE.mkdir(parents=True, exist_ok=True)
    # This notices files that were added or removed.
    subprocess.run(["ninja", "-C", build, "build.ninja"], check=True, stdout=subprocess.DEVNULL)
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {
        source: entry["command"] for entry in entries for source in sources_of(Path(entry["file"]))
    }
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda path: check(path, flags_of(commands[path])), sources))
    return all(verdicts)
