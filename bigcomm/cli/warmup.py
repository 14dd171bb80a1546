"""`bigcomm warmup`: compile every kernel, by doing a little of every job."""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path

from bigcomm.methods.table import METHODS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Kernels go to NUMBA_CACHE_DIR if that is set, and otherwise into the package."


def run(args: argparse.Namespace) -> None:
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
        _read_each_kind_of_id(Path(folder))
        _run_each_method()
    print("All kernels are compiled.", file=sys.stderr)


def _read_each_kind_of_id(folder: Path) -> None:
    from bigcomm.api import load

    for text in ("1,2\n2,1\n2,5", "-1,2\n2,90000000000", "# ids\na b 1\nb  c 2", '"a,",b\nb,c'):
        (folder / "edges.txt").write_text(text)
        load(folder / "edges.txt", header=False).to_scipy()


def _run_each_method() -> None:
    from bigcomm.api import detect, load
    from bigcomm.models import planted

    for K in (3, 10, 20):  # one for each width of the block product
        matrix = planted(600, 15_000, K, 0.1).sample().to_scipy()
        for method in METHODS:
            detect(matrix, None if method == "leiden" else K, method=method)
    detect(matrix, 3, method="rsc", solver="arpack")
    detect(matrix, 3, method="spacl", prune=True)
    detect(load(matrix, nodes=[-1]))
