"""The default method on the hard graphs, at three sizes: `python -m benchmarks.hard`.

Each figure is a mean over the seeds, which change the graph too. It is the ARI, except for `noise`
(communities in the largest component) and `lattice` (modularity).
"""

import argparse
import time
import warnings

import numpy as np

import bigcomm
from benchmarks import hard_graphs, harness
from benchmarks.networks import igraph_leiden
from bigcomm import metrics

KINDS = {
    kind.__name__: kind for kind in (*hard_graphs.NEEDED, hard_graphs.noise, hard_graphs.lattice)
}
SCALES = {
    "challenge": (0.4, 2, 9),
    "blobs": (0.3, 3, 30),
}  # the one is dense, the other slow to draw


def trial(name: str, scale: float, seed: int) -> list[float]:
    """The edges, the need with K and without, and the score and the seconds of each."""
    edges, truth = KINDS[name](scale, np.random.default_rng(seed))
    graph = bigcomm.load(edges)
    truth, figures = truth[graph.nodes], []
    for K in (len(np.unique(truth)), None):
        began = time.perf_counter()
        result = bigcomm.detect(graph, K, seed=seed)
        seconds, score = time.perf_counter() - began, metrics.ari(truth, result.labels)
        if name == "noise":
            score = len(np.unique(result.labels[result.component == 0]))
        figures += [result.report["modularity"] if name == "lattice" else score, seconds]
    needs = [hard_graphs.NEEDED.get(KINDS[name], 1)] * 2
    if name == "lattice":
        # Ten equal tiles, in two rows of five, have five borders of a side's length.
        tiles = 0.9 - 5 * graph.n_nodes**0.5 / graph.n_edges
        needs = [tiles - 0.02, metrics.modularity(graph, igraph_leiden(graph, seed)) - 0.015]
    elif needs[0] is None:
        needs = [metrics.ari(truth, igraph_leiden(graph, seed)) - 0.03] * 2
    return [graph.n_edges, needs[0], *figures[:2], needs[1], *figures[2:]]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--scales", nargs="+", type=float, help="default: 0.1, 3 and 110")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args(arguments)
    rows = []
    with warnings.catch_warnings(action="ignore"):
        for name in args.kinds:
            for scale in args.scales or SCALES.get(name, (0.1, 3, 110)):
                edges, *means = np.mean([trial(name, scale, seed) for seed in range(args.seeds)], 0)
                rows.append([name, f"{edges:,.0f}", *(f"{mean:.3f}" for mean in means)])
                harness.note(*rows[-1])
    header = ["graph", "edges", "needed", "with K", "seconds", "needed", "without K", "seconds"]
    harness.print_table(header, rows)


if __name__ == "__main__":
    main()
