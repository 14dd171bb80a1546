"""`bigcomm estimate-k`: the number of communities, with the evidence for it."""

import argparse

from bigcomm.cli.options import add_graph_arguments, as_json, given, graph_options, source_of

KEYWORDS = ("method", "max_k", "delta", "seed", "solver", "min_component_size")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--method", help="auto, bethe-hessian or eigengap")
    add("--max-k", type=int, metavar="K", help="look no further (default: 100; 30 for eigengap)")
    add("--delta", type=float, help="of eigengap (default: 0.03)")
    add("--seed", type=int, help="default: 0")
    add("--solver", help="of eigengap: auto, arpack, lobpcg or chebyshev")
    add("--min-component-size", type=int, metavar="N", help="smaller components do not count")
    add_graph_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from bigcomm.api import estimate_k

    with graph_options(args) as options:
        estimate = estimate_k(source_of(args), **options, **given(args, *KEYWORDS))
    record = {
        "K": estimate.K,
        "method": estimate.method,
        "reached_max_k": estimate.reached_max_k,
        "noise_edge": estimate.noise_edge,
        "eigenvalues": estimate.eigenvalues.tolist(),
    }
    if estimate.sweep:
        record["largest_delta_for_K"] = {K: delta for delta, K in estimate.sweep.items() if K}
    print(as_json(record))
