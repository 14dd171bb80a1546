"""`bigcomm generate`: write a graph with planted communities, and its true labels."""

import argparse

from bigcomm.errors import ParameterError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-n", "--nodes", type=float, required=True, help="the number of nodes, such as 1e6")
    add("--edges", type=float, help="the mean number of edges (default: 10 a node)")
    add("-K", "-k", type=int, required=True, help="the number of communities")
    add("--mix", type=float, default=0.3, help="the share of edges that go anywhere (default: 0.3)")
    degrees = parser.add_mutually_exclusive_group()
    degrees.add_argument(
        "--exponent", type=float, default=2.5, help="of the degrees' power law (default: 2.5)"
    )
    degrees.add_argument("--equal-degrees", action="store_true", help="no power law")
    add("--disassortative", action="store_true", help="join each community to a partner instead")
    add("--directed", action="store_true", help="draw arcs")
    add("--weights", metavar="LAW", help="constant, exponential, poisson or uniform, of mean 1")
    add("--seed", type=int, default=0, help="of the communities and the edges (default: 0)")
    add("--threads", type=int, help="default: all that this process may use")
    add("-o", "--output", default="-", help=".parquet, .csv or .tsv (default: standard output)")
    add("--labels", metavar="PATH", help="write each node's true community here")


def run(args: argparse.Namespace) -> None:
    import numpy as np
    import pyarrow as pa

    from bigcomm.io.columns import as_arrow
    from bigcomm.io.output import check_destination, same_place, write_table
    from bigcomm.models import planted

    check_destination(args.output)
    if args.labels:
        check_destination(args.labels)
        if same_place(args.labels, args.output):
            raise ParameterError("the edges and the labels need different paths")
    model = planted(
        args.nodes,
        10 * args.nodes if args.edges is None else args.edges,
        args.K,
        args.mix,
        exponent=None if args.equal_degrees else args.exponent,
        disassortative=args.disassortative,
        directed=args.directed,
        seed=args.seed,
    )
    if args.weights:
        model = model.weighted(1, args.weights)
    model.write(args.output, args.seed, threads=args.threads)
    if args.labels:
        truth = {"node": as_arrow(np.arange(model.n)), "community": as_arrow(model.labels)}
        write_table(pa.table(truth), args.labels)
