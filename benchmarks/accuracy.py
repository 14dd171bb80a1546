"""Accuracy on labelled networks and LFR graphs, beside the peers and the named methods.

`python -m benchmarks.accuracy`. The networks are read from BIGCOMM_DATA. Every contender gets the
largest component, and the true K if it takes one. The classic networks are scored by misclassified
nodes, the others by adjusted mutual information (AMI). Each figure is a mean over the seeds.
"""

import argparse
import os
import random
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_mutual_info_score

import bigcomm
from benchmarks import harness, peers
from benchmarks.job import Job
from bigcomm import metrics
from bigcomm.cli.evaluate import read_labelling
from bigcomm.io.tables import match_ids
from bigcomm.methods.table import METHODS

GROUPS = {
    "classic": "karate dolphins football polbooks ukfaculty polblogs simmons caltech",
    "larger": "email_eu_core cora pubmed lastfm_asia facebook_pages fb100_rice31 cora_full",
    "other": "as_internet polblogs_directed ukfaculty_directed email_eu_core_directed",
    "lfr": "lfr-0.2 lfr-0.4 lfr-0.5 lfr-0.6 lfr-0.7",
}
PEERS = {
    "leiden": partial(peers.leiden, iterations=2),  # igraph's default
    "plm": peers.plm,
    "scikit-learn": peers.scikit_learn,
}
NAMED = [name for name, method in METHODS.items() if method.kind == "labels"]
CONTENDERS = ["auto", *PEERS, *NAMED]


def network(name: str, folder: Path):
    """The largest component, its labels (-1 where there is none), and the number of labels."""
    graph = bigcomm.load(folder / name / "edges.tsv")
    ids, labels, _ = read_labelling(str(folder / name / "labels.tsv"))
    rows = match_ids(graph.ids, ids)
    names, labels = np.unique(labels, return_inverse=True)
    truth = np.where(rows >= 0, labels[rows], -1)
    return (*largest_component(graph.to_scipy(), truth), len(names))


def lfr(mixing: float):
    """Lancichinetti, Fortunato and Radicchi, "Benchmark graphs for testing community detection
    algorithms": 5,000 nodes of mean degree 20 in communities of 30 to 500."""
    import networkit

    networkit.setNumberOfThreads(1)
    networkit.setSeed(0, False)
    generator = networkit.generators.LFRGenerator(5000)
    generator.generatePowerlawDegreeSequence(20, 100, -2)
    generator.generatePowerlawCommunitySizeSequence(30, 500, -1)
    generator.setMu(mixing)
    ends = np.array(list(generator.generate().iterEdges())).T
    matrix = sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(5000, 5000))
    truth = np.array(generator.getPartition().getVector())
    return (*largest_component(matrix + matrix.T, truth), len(np.unique(truth)))


def largest_component(matrix, truth):
    component = connected_components(matrix)[1]
    kept = component == np.bincount(component).argmax()
    return sparse.csr_array(matrix)[kept][:, kept], truth[kept]


def write_edges(matrix, path: str) -> None:
    upper = sparse.triu(matrix).tocoo()
    weights = {"weight": upper.data} if (upper.data != 1).any() else {}
    pq.write_table(pa.table({"source": upper.row, "target": upper.col} | weights), path)


def solve(contender: str, path: str, K: int, seed: int):
    if contender not in PEERS:
        return bigcomm.detect(path, K, method=contender, seed=seed, threads=1).labels
    random.seed(seed)  # igraph's source of chance
    return PEERS[contender](Job(path, K, warm_up="", threads=1, planted=True))()[1]


def scores(group: str, name: str, contenders: list[str], seeds: int) -> list[float]:
    if group == "lfr":
        matrix, truth, K = lfr(float(name.removeprefix("lfr-")))
    else:
        matrix, truth, K = network(name, Path(os.environ["BIGCOMM_DATA"], "networks"))
    measure = metrics.misclassified if group == "classic" else adjusted_mutual_info_score
    known = truth >= 0
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        write_edges(matrix, path := f"{folder}/edges.parquet")

        def score(contender: str, seed: int) -> float:
            return float(measure(truth[known], solve(contender, path, K, seed)[known]))

        print(name, file=sys.stderr)
        return [mean(score(contender, seed) for seed in range(seeds)) for contender in contenders]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--contenders", nargs="+", choices=CONTENDERS, default=CONTENDERS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--json", type=Path, help="save the figures here")
    args = parser.parse_args(arguments)
    if args.groups != ["lfr"] and "BIGCOMM_DATA" not in os.environ:
        sys.exit("set BIGCOMM_DATA to the folder that holds networks/, or give --groups lfr")
    results = {}
    for group in args.groups:
        rows = {
            name: scores(group, name, args.contenders, args.seeds) for name in GROUPS[group].split()
        }
        total, combine, digits = ("sum", sum, 1) if group == "classic" else ("mean", mean, 3)
        rows[total] = [combine(column) for column in zip(*rows.values(), strict=True)]
        cells = [[name, *(f"{value:.{digits}f}" for value in row)] for name, row in rows.items()]
        harness.print_table([group, *args.contenders], cells)
        print(flush=True)
        results[group] = rows
    harness.save(args, results)


if __name__ == "__main__":
    main()
