"""`bigcomm info`: how an edge table is read, and the shape of its graph."""

import argparse

from bigcomm.cli.options import add_graph_arguments, as_json, graph_options, source_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_graph_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from bigcomm.api import load

    with graph_options(args) as options:
        graph = load(source_of(args), **options)
    counts = graph.adjacency.counts
    shape = {
        "id_type": str(graph.ids.type).removeprefix("large_"),
        "mean_degree": float(counts.mean()),
        "max_degree": int(counts.max()),
        "largest_components": graph.component_sizes[:10].tolist(),
    }
    print(as_json({**graph.report, **shape}))
