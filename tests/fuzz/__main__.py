"""Runs libFuzzer, with ASan and UBSan, on each target in turn until it finds a fault."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from tests.fuzz import seeds

TARGETS = {"sql": seeds.sql, "csv": seeds.csv, "json": seeds.json, "parquet": seeds.parquet}


def fuzz(build, target, minutes, flags):
    """The corpus stays in the build folder, so each run goes on from the last."""
    folder = build / "fuzz" / target
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[target]()):
        (corpus / f"seed-{number}").write_bytes(seed)
    command = [
        build / "bin" / "bowstring_fuzz",
        f"-max_total_time={minutes * 60:.0f}",
        f"-artifact_prefix={folder}/",
        "-max_len=4096",
        "-timeout=10",
        "-print_final_stats=1",
        *flags,
        corpus,
    ]
    return subprocess.run(command, env=os.environ | {"BOWSTRING_FUZZ": target}).returncode == 0


def main():
    parser = argparse.ArgumentParser(
        prog="./dev fuzz",
        description=__doc__,
        epilog="Other flags, such as -fork=2, go to libFuzzer. See also ./dev fuzz answers --help.",
        allow_abbrev=False,
    )
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("target", nargs="?", choices=TARGETS, help="all, if none is given")
    parser.add_argument("--minutes", type=float, default=15, help="for each target")
    options, flags = parser.parse_known_args()
    targets = [options.target] if options.target else TARGETS
    return 0 if all(fuzz(options.build, t, options.minutes, flags) for t in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
