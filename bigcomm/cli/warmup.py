"""`bigcomm warmup`: compile every kernel, by doing a little of every job.

A kernel is compiled for each set of argument types, so the jobs vary all that changes a type.
"""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

from bigcomm.methods.table import METHODS

TEXTS = ("1,2\n2,1\n2,5", "-1,2\n2,90000000000", "# ids\na b 1\nb  c 2", '"a,",b\nb,c')
WIDTHS = (3, 10, 20)  # a K for each width of the block product
TAIL = 12  # nodes on a path, at whose end the eigenvectors need float64


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Kernels go to NUMBA_CACHE_DIR if that is set, and otherwise into the package."


def run(args: argparse.Namespace) -> None:
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
        _read_each_kind_of_input(Path(folder))
        _run_each_solver()
        _run_each_method()
        _run_each_option()
    print("All kernels are compiled.", file=sys.stderr)


def _read_each_kind_of_input(folder: Path) -> None:
    from bigcomm.api import load

    for text in TEXTS:
        (folder / "edges.txt").write_text(text)
        load(load(folder / "edges.txt", header=False, count_repeats=True).to_scipy())


def _planted(K: int, **options: Any) -> Any:
    from bigcomm.models import planted

    return planted(400, 6000, K, 0.1, exponent=None, **options)


def _run_each_solver() -> None:
    from bigcomm.api import detect, estimate_k

    tail = [(0, 400), *((node, node + 1) for node in range(400, 400 + TAIL))]
    for K in WIDTHS:
        edges = [*zip(*_planted(K).edges().to_pydict().values(), strict=True), *tail]
        for solver in ("chebyshev", "arpack"):
            detect(edges, K, method="score", solver=solver)
    estimate_k(edges, method="eigengap", max_k=3, solver="arpack")


def _run_each_method() -> None:
    from bigcomm.api import detect

    for model in (_planted(3), _planted(3).weighted()):
        for method in METHODS:
            detect(model.edges(), method=method)
    detect(model.edges(), 3, method="spacl", prune=True)
    detect(model.expected(), 3, method="mixed")


def _run_each_option() -> None:
    from bigcomm.api import detect, load
    from bigcomm.metrics import modularity

    graph = load(_planted(6).edges(), nodes=[-1])
    earlier = detect(graph, hierarchy=True, max_size=40)
    modularity(graph, earlier.labels)
    for K in (2, 20):
        detect(graph, K)
        detect(graph, K, previous=earlier)
    detect(graph, fixed=earlier.to_arrow()[:50])
    detect(_planted(3, disassortative=True).edges(), 3)
