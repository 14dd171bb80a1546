"""Time the whole command on a small file, against only importing the usual libraries."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import harness

IMPORTS = "import pyarrow.csv, scipy.sparse.linalg, sklearn.cluster"


def python(*arguments: object, **environment: str) -> None:
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", nargs="?", default=harness.ROOT / "data" / "planted.csv")
    parser.add_argument("-K", "-k", type=int, default=4)
    parser.add_argument("--warm-only", action="store_true", help="skip the run that compiles")
    harness.add_common_options(parser)
    args = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        detect = ["-m", "bigcomm", "detect", args.edges, "-K", args.K, "--threads", args.threads]
        detect += ["-o", Path(folder, "communities.parquet")]
        commands = {
            IMPORTS: lambda: python("-c", IMPORTS),
            "bigcomm --help": lambda: python("-m", "bigcomm", "--help"),
            "bigcomm detect": lambda: python(*detect),
        }
        records = harness.time_in_turn(commands, args.rounds)
        if not args.warm_only:
            cold = {"bigcomm detect, first run": lambda: python(*detect, NUMBA_CACHE_DIR=folder)}
            records += harness.time_in_turn(cold, rounds=1, warm_up=False)
    base = records[0]["seconds"]
    rows = [[each["contender"], each["seconds"], each["seconds"] / base] for each in records]
    harness.print_table(["command", "seconds", "ratio"], rows)
    harness.save(args, records)


if __name__ == "__main__":
    main()
