"""Night after night: `python -m benchmarks.nightly replay`, `stream`, `speed` or `fixed`.

The peer is igraph's Leiden with `initial_membership`; for `fixed`, label propagation.
"""

import argparse
import time
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import scipy.sparse as sp

import bigcomm
from benchmarks import graphs, harness, networks
from bigcomm import metrics

NIGHTS = 30


def nights(name: str, sliding: bool):
    """Each night adds a hundredth of the log; a sliding window holds two fifths of it."""
    log = pq.read_table(networks.file_of(name)).sort_by("time").select([0, 1])
    for night in range(NIGHTS + 1):
        stop = len(log) * (100 - NIGHTS + night) // 100
        yield bigcomm.load(log[stop - len(log) * 2 // 5 if sliding else 0 : stop])


def _carried(nodes, labels, graph):
    """Yesterday's labels beside today's nodes, each new one alone; and which are not new."""
    rows = np.minimum(nodes.searchsorted(graph.nodes), len(nodes) - 1)
    old = nodes[rows] == graph.nodes
    start = np.where(old, labels[rows], len(nodes) + np.arange(len(old)))
    return np.unique(start, return_inverse=True)[1], old


def replay(args: argparse.Namespace) -> None:
    """The mean share of the nodes that move in a night, and the last night's modularity."""
    rows = []
    for name, sliding in ((name, sliding) for name in networks.TIMED for sliding in (False, True)):
        series, figures = list(nights(name, sliding)), []
        for seed in range(args.seeds):
            result, labels, churns = None, None, []
            for before, graph in zip([None, *series], series, strict=False):
                result = bigcomm.detect(graph, method=args.method, previous=result, seed=seed)
                start, old = _carried(before.nodes, labels, graph) if before else (None, None)
                labels = networks.igraph_leiden(graph, seed, start)
                if before:
                    moved = metrics.misclassified(start[old], labels[old]) / old.sum()
                    churns.append([result.report["previous"]["churn"], moved])
            fresh = bigcomm.detect(graph, method=args.method, seed=seed)
            scores = [each.report["modularity"] for each in (result, fresh)]
            figures.append([*np.mean(churns, 0), *scores, metrics.modularity(graph, labels)])
        rows.append([name, "sliding" if sliding else "growing", *np.mean(figures, 0).tolist()])
    header = ["log", "window", "moved", "the peer's", "modularity", "fresh", "the peer's"]
    harness.print_table(header, rows)


def stream(args: argparse.Namespace) -> None:
    """The ARI at each stage of the Graph Challenge's streaming set."""
    log = pq.read_table(networks.file_of("challenge_50k_stream"))
    whole, truth = networks.labelled("challenge_50k_stream")
    result, rows = None, []
    for stage in range(1, 11):
        graph = bigcomm.load(log.filter(pc.field("time") <= stage).select([0, 1]))
        result = bigcomm.detect(graph, method=args.method, previous=result)
        known = truth[whole.nodes.searchsorted(graph.nodes)]
        both = result, bigcomm.detect(graph, method=args.method)
        rows.append([stage, *(f"{metrics.ari(known, each.labels):.4f}" for each in both)])
    harness.print_table(["stage", "followed", "fresh"], rows)


def _seconds(call, rounds: int = 3) -> float:
    return harness.time_in_turn({"": call}, rounds, warm_up=False)[0]["seconds"]


def speed(args: argparse.Namespace) -> None:
    """Seconds on loaded graphs, after a hundredth of the edges has been moved at random."""
    rows = []
    for name in [*networks.TIMING, "main"]:
        before = bigcomm.load(
            graphs.make(name, args.folder)[0] if name == "main" else networks.file_of(name)
        )
        rng, ends = np.random.default_rng(0), np.array(sp.triu(before.to_scipy()).nonzero())
        moved = rng.random(ends.shape[1]) < 0.01
        ends[1, moved] = rng.permutation(ends[1, moved])
        graph = bigcomm.load(pa.table(list(before.nodes[ends]), ["source", "target"]))
        previous, network = bigcomm.detect(before, method=args.method), graph.to_igraph()
        start = _carried(before.nodes, networks.igraph_leiden(before), graph)[0].tolist()
        began = time.perf_counter()
        networks.igraph_leiden(network, 0, start)
        peer = time.perf_counter() - began
        warm, fresh = (
            _seconds(lambda g=graph, p=each: bigcomm.detect(g, method=args.method, previous=p))
            for each in (previous, None)
        )
        rows.append([name, warm, fresh, peer, peer / warm])
    harness.print_table(["network", "followed", "fresh", "peer", "speed"], rows)


def fixed(args: argparse.Namespace) -> None:
    """The share of the other nodes that get their true label, given a fiftieth of the labels."""
    import networkx
    from networkx.algorithms.node_classification import harmonic_function
    from sknetwork.classification import Propagation

    rows = []
    for name in (*networks.CLASSIC, *networks.LARGER):
        graph, truth = networks.labelled(name)
        matrix, known, scores = sp.csr_matrix(graph.to_scipy()), np.flatnonzero(truth >= 0), []
        network = networkx.from_scipy_sparse_array(matrix)
        for seed in range(args.seeds):
            order = np.random.default_rng(seed).permutation(known)
            firsts = order[np.unique(truth[order], return_index=True)[1]]  # one of each label
            given = np.union1d(firsts, order[: max(len(order) // 50 - len(firsts), 0)])
            table = pa.table({"node": graph.nodes[given], "community": truth[given]})
            seeds = dict(zip(given.tolist(), truth[given].tolist(), strict=True))
            networkx.set_node_attributes(network, seeds, f"seed {seed}")
            found = (
                bigcomm.detect(graph, method=args.method, fixed=table, seed=seed).labels,
                np.array(harmonic_function(network, label_name=f"seed {seed}")),
                Propagation().fit_predict(matrix, seeds),
            )
            rest = np.setdiff1d(known, given)
            scores.append([(labels[rest] == truth[rest]).mean() for labels in found])
        rows.append([name, *np.mean(scores, 0).tolist()])
    rows.append(["mean", *np.mean([row[1:] for row in rows], 0).tolist()])
    harness.print_table(["network", "bigcomm", "NetworkX", "scikit-network"], rows)


def main(arguments: list[str] | None = None) -> None:
    parts = {part.__name__: part for part in (replay, stream, speed, fixed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--method", default="auto", choices=["auto", "leiden"])
    parser.add_argument("--seeds", type=int, default=5)
    graphs.add_folder_option(parser)
    args = parser.parse_args(arguments)
    with warnings.catch_warnings(action="ignore"):
        parts[args.part](args)


if __name__ == "__main__":
    main()
