"""Runs clang-tidy on each source file, unless it has passed before with the same content.

Most of a file's time goes to the libraries' headers. So when many files are due, those of one unity
build are checked as one text. Only a file that is checked alone shows a missing #include.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import tempfile
from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path

from scripts.layers import INCLUDE, ROOT

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "bowstring", "tidy")
MOST_ALONE = 24
# A directive ends the run of #includes in which a repeated one is a fault.
BETWEEN_FILES = "\n#undef BOWSTRING_NEXT_FILE\n"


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
    """A unity build compiles a file that includes the sources."""
    names = INCLUDE.findall(unit.read_text()) if unit.parent.name == "Unity" else [unit]
    return [Path(name).resolve() for name in names]


def complaints(source: Path, flags: list[str]) -> str | None:
    options = ["--quiet", "--experimental-custom-checks", f"--config-file={ROOT}/.clang-tidy"]
    command = ["clang-tidy", *options, f"--header-filter=^{ROOT}/", str(source), "--", *flags]
    outcome = subprocess.run([*command, "-Werror"], capture_output=True, text=True, check=False)
    return None if outcome.returncode == 0 else outcome.stdout or outcome.stderr


def verdict(source: Path, flags: list[str], how: str) -> Path:
    return CACHE / f"{fingerprint(source, flags)}.{how}"


def check_alone(source: Path, flags: list[str]) -> bool:
    if (text := complaints(source, flags)) is None:
        verdict(source, flags, "alone").touch()
    else:
        print(text, flush=True)
    return text is None


def check_together(sources: list[Path], flags: list[str]) -> list[Path]:
    """Gives the files that have not passed. They are joined, as some checks skip included files."""
    texts = [source.read_text() for source in sources]
    folders = sorted({f"-iquote{source.parent}" for source in sources})
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as joined:
        joined.write(BETWEEN_FILES.join(texts))
        joined.flush()
        found = complaints(Path(joined.name), [*flags, *folders])
    suspects = []
    if found is not None:
        lines = re.findall(rf"^{re.escape(joined.name)}:(\d+):\d+: error", found, re.MULTILINE)
        # A fault in a header, or one that stops the compiler, leaves every file in doubt.
        if not lines or len(lines) < found.count(": error: ") or "clang-diagnostic-" in found:
            return sources
        ends = list(accumulate((text + BETWEEN_FILES).count("\n") for text in texts))
        suspects = sorted({sources[bisect_left(ends, int(line))] for line in lines})
    for source in set(sources) - set(suspects):
        verdict(source, flags, "together").touch()
    return suspects


def run(build: Path, sources: list[Path], each_alone: bool = False) -> bool:
    CACHE.mkdir(parents=True, exist_ok=True)
    # This notices files that were added or removed.
    subprocess.run(["ninja", "-C", build, "build.ninja"], check=True, stdout=subprocess.DEVNULL)
    units = [
        (sources_of(Path(entry["file"])), flags_of(entry["command"]))
        for entry in json.loads((build / "compile_commands.json").read_text())
    ]
    flags = {source: unit_flags for members, unit_flags in units for source in members}
    ways = ["alone"] if each_alone else ["alone", "together"]
    due = {s for s in sources if not any(verdict(s, flags[s], how).exists() for how in ways)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if not each_alone and len(due) > MOST_ALONE:
            groups = [[source for source in members if source in due] for members, _ in units]
            groups = sorted((group for group in groups if len(group) > 1), key=len, reverse=True)
            failed = pool.map(lambda group: check_together(group, flags[group[0]]), groups)
            due = due.difference(*groups).union(*failed)
        verdicts = list(pool.map(lambda source: check_alone(source, flags[source]), sorted(due)))
    return all(verdicts)
