"""Accuracy on labelled networks, beside the peers: `python -m benchmarks.accuracy`.

Each figure is a mean over the seeds. `free` gives the adjusted mutual information (AMI) without K,
and `given` that and the misclassified nodes with the true K, both on the largest component. `fine`
gives the ARI without K on graphs with many small communities.
"""

import argparse
import tempfile
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_mutual_info_score

import bigcomm
from benchmarks import harness, networks, peers
from benchmarks.job import Job
from benchmarks.networks import CLASSIC, HELD_OUT, LARGER, igraph_leiden
from bigcomm import metrics

FINE = ["challenge_5k_easy", "challenge_5k_hard", "challenge_50k_stream", "record_pairs"]


def largest_component(matrix, truth):
    component = connected_components(matrix)[1]
    kept = component == np.bincount(component).argmax()
    return sparse.csr_array(matrix)[kept][:, kept], truth[kept]


def network(name: str):
    """The largest component, its labels (-1 where there is none), and the number of labels."""
    graph, truth = networks.labelled(name)
    matrix, kept = largest_component(graph.to_scipy(), truth)
    return bigcomm.load(matrix), kept, int(truth.max()) + 1


def lfr(mixing: float, n: int = 50_000):
    """Lancichinetti, Fortunato and Radicchi, "Benchmark graphs for testing community detection
    algorithms", with mean degree 20 and communities of 20 to 500."""
    import networkit

    networkit.setNumberOfThreads(1)
    networkit.setSeed(0, False)
    generator = networkit.generators.LFRGenerator(n)
    generator.generatePowerlawDegreeSequence(20, 100, -2)
    generator.generatePowerlawCommunitySizeSequence(20, 500, -1)
    generator.setMu(mixing)
    graph = bigcomm.load(np.array(list(generator.generate().iterEdges())))
    return graph, np.array(generator.getPartition().getVector())[graph.nodes]


def _ami(truth, labels) -> float:
    return adjusted_mutual_info_score(truth[truth >= 0], labels[truth >= 0])


def free(name: str, seeds: int) -> list[float]:
    graph, truth, _ = network(name)
    scores = []
    for seed in range(seeds):
        result = bigcomm.detect(graph, hierarchy=True, seed=seed)
        found = result.labels, bigcomm.detect(graph, method="leiden", seed=seed).labels
        best = max(_ami(truth, level) for level in result.levels)
        scores.append([best, *(_ami(truth, each) for each in (*found, igraph_leiden(graph, seed)))])
    return np.mean(scores, 0).tolist()


def given(name: str, seeds: int, methods=("auto", "rsc", "score+")) -> list[float]:
    graph, truth, K = network(name)
    scores = []
    for seed in range(seeds):
        found = [bigcomm.detect(graph, K, method=method, seed=seed).labels for method in methods]
        wrong = metrics.misclassified(truth[truth >= 0], found[0][truth >= 0])
        scores.append([wrong, *(_ami(truth, labels) for labels in found)])
    return np.mean(scores, 0).tolist()


def fine(name: str, seeds: int) -> list[float]:
    graph, truth = lfr(float(name[4:])) if name.startswith("lfr") else networks.labelled(name)
    with tempfile.TemporaryDirectory() as folder:
        ends = sparse.triu(graph.to_scipy()).nonzero()
        pq.write_table(
            pa.table(list(ends), ["source", "target"]), path := f"{folder}/edges.parquet"
        )
        modules = peers.infomap(Job(path, 0, warm_up="", threads=1, planted=True))()[1]
    found = [
        (bigcomm.detect(graph, seed=seed).labels, igraph_leiden(graph, seed), modules)
        for seed in range(seeds)
    ]
    return np.mean([[metrics.ari(truth, labels) for labels in each] for each in found], 0).tolist()


PARTS = {
    "free": (free, [*CLASSIC, *LARGER], ["best level", "auto", "leiden", "igraph's Leiden"]),
    "given": (given, [*CLASSIC, *LARGER], ["misclassified", "auto", "rsc", "score+"]),
    "fine": (fine, [*FINE, *(f"lfr-0.{m}" for m in (3, 4, 5, 6))], ["auto", "Leiden", "Infomap"]),
}
MEANS = {
    "classic": set(CLASSIC),
    "larger": set(LARGER),
    "all": {*CLASSIC, *LARGER},
    "held out": HELD_OUT,
    "tuned on": {*CLASSIC, *LARGER} - HELD_OUT,
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--networks", nargs="+", help="only these")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args(arguments)
    for part in args.parts:
        score, names, header = PARTS[part]
        with warnings.catch_warnings(action="ignore"):
            rows = {name: score(name, args.seeds) for name in args.networks or names}
        means = {
            f"mean, {group}": np.mean([rows[name] for name in members], 0)
            for group, members in MEANS.items()
            if members <= rows.keys()
        }
        cells = [[name, *(f"{value:.3f}" for value in row)] for name, row in (rows | means).items()]
        harness.print_table([part, *header], cells)
        print(flush=True)


if __name__ == "__main__":
    main()
