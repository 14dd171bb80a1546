"""Race the sampler against igraph's, from a block model's parameters to a graph in memory."""

import argparse
from functools import partial

import igraph
import numpy as np

from benchmarks import harness
from bigcomm import models


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=float, default=1e7)
    parser.add_argument("--degree", type=float, default=20, help="the mean degree")
    parser.add_argument("-K", "-k", type=int, default=10)
    harness.add_common_options(parser)
    args = parser.parse_args(arguments)
    K, threads = args.K, args.threads
    sizes = [round(2 * args.edges / args.degree / K)] * K
    n = sum(sizes)
    P = args.degree / n * (0.3 + 0.7 * K * np.eye(K))
    # igraph 1.0 dropped the first argument, the number of nodes.
    older = igraph.__version_info__ < (1, 0)
    theirs = partial(igraph.Graph.SBM, n) if older else igraph.Graph.SBM
    planted = partial(models.planted, n, args.edges, K)
    records = harness.time_in_turn(
        {
            "igraph: a graph": lambda: theirs(P.tolist(), sizes).ecount(),
            "sbm: a graph": lambda: models.sbm(sizes, P).sample(threads=threads).n_edges,
            "sbm: an edge table": lambda: len(models.sbm(sizes, P).edges(threads=threads)),
            "heavy tails: a graph": lambda: planted().sample(threads=threads).n_edges,
            "heavy tails: an edge table": lambda: len(planted().edges(threads=threads)),
        },
        args.rounds,
    )
    rows = [
        [each["contender"], each["value"], each["seconds"], harness.ratio(records[0], each)]
        for each in records
    ]
    harness.print_table(["sampler", "edges", "seconds", "speed-up"], rows)
    harness.save(args, records)


if __name__ == "__main__":
    main()
