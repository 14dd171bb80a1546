"""The error of each mixed-membership method on sparse graphs with heavy-tailed degrees."""

from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse as sp

import bigcomm
from benchmarks import paper
from benchmarks.harness import print_table
from bigcomm import metrics

METHODS = ["mixed", "spacl", "svm-cone", "mixed-score", "occam"]
USUAL = {"sizes": [1, 1, 1], "pure": 0.6, "degree": 15, "outside": 0.1, "cliques": 0}
CHANGES = {
    "none": {},
    "mean degree 8": {"degree": 8},
    "mean degree 40": {"degree": 40},
    "10% pure": {"pure": 0.1},
    "1% pure": {"pure": 0.01},
    "K = 8, mean degree 40, outside 0.05": {"sizes": [1] * 8, "degree": 40, "outside": 0.05},
    "K = 4, sizes 8:4:2:1": {"sizes": [8, 4, 2, 1]},
    "disassortative, mean degree 30": {"outside": 5, "degree": 30},
    "10 hung cliques of 30": {"cliques": 10},
}


def draw(n: int, seed: int, sizes: list, pure: float, degree: float, outside: float, cliques: int):
    """A DCMM graph and its memberships. Hubs' probabilities are clipped at 1."""
    rng, K, count = np.random.default_rng(seed), len(sizes), round(pure * n)
    truth = rng.dirichlet(np.ones(K), n)
    truth[:count] = np.eye(K)[rng.choice(K, count, p=np.divide(sizes, sum(sizes)))]
    rows = truth * np.minimum(1 + rng.pareto(1.5, (n, 1)), np.sqrt(n) / 2)
    expected = rows @ np.where(np.eye(K), 1, outside) @ rows.T
    body = sp.csr_array(np.triu(rng.random((n, n)) < expected * (degree * n / expected.sum())))
    matrix = sp.block_diag([body, *[np.ones((30, 30), bool)] * cliques], format="lil")
    matrix[n + 30 * np.arange(cliques), rng.integers(n, size=cliques)] = True
    return bigcomm.load(matrix, weight=False, threads=1), truth


def errors(change: str, n: int, draws: int) -> dict:
    found = {method: [] for method in METHODS}
    for seed in range(draws):
        graph, truth = draw(n, seed, **USUAL | CHANGES[change])
        for method in METHODS:
            result = bigcomm.detect(graph, truth.shape[1], method=method, threads=1)
            solved = np.flatnonzero(result.labels[:n] >= 0)
            found[method].append(metrics.mixed_error(truth[solved], result.memberships[solved]))
    return found


def plan(quick: bool) -> list[partial]:
    n, draws = (1000, 1) if quick else (4000, 10)
    return [partial(errors, change=change, n=n, draws=draws) for change in CHANGES]


def show(records: list[dict], folder: Path) -> None:
    rows = [[r["change"], *(f"{paper.mean(r['result'][m]):.3f}" for m in METHODS)] for r in records]
    print_table(["change", *METHODS], rows)


def main(arguments: list[str] | None = None) -> None:
    paper.reproduce("memberships", __doc__, plan, show, arguments)


if __name__ == "__main__":
    main()
