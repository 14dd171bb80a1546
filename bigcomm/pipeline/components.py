"""Which components are large enough to be solved."""

from dataclasses import dataclass

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.engine.run import Run, whole_number
from bigcomm.errors import InputError
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.graph import Graph

USUAL_K = 10  # stands in where K is still to be estimated


@dataclass(frozen=True)
class Component:
    """A part of the graph that is solved by itself."""

    rows: Ints | slice
    adjacency: Adjacency


def count_large(graph: Graph, K: int | None, min_component_size: int | None = None) -> int:
    """How many components could be communities.

    One must have a tenth of the size that a community of the largest would have, and ten nodes
    unless all components are about that small.
    """
    if graph.n_edges == 0:
        ledger = graph.report["input"]
        raise InputError(
            f"{graph.report['source']} has no edge between two nodes: of its {ledger['rows']} "
            f"rows, {ledger['self_loops']} are loops and {ledger['missing']} lack an id or a weight"
        )
    largest = int(graph.component_sizes[0])
    least = max(largest / (10 * (K or USUAL_K)), min(10, largest / 4))
    if min_component_size is not None:
        least = min(whole_number("min_component_size", min_component_size, 1), largest)
    return int((graph.component_sizes >= max(least, 2)).sum())


def largest_components(
    graph: Graph, count: int, run: Run, *, consume: bool = False
) -> list[Component]:
    """With `consume`, the graph is left without its edges."""
    if len(graph.component_sizes) == 1:
        return [Component(slice(None), graph.adjacency)]
    with run.stage("components"):
        components = []
        for number in reversed(range(count)):
            mask = graph.component == number
            part = graph.adjacency.subgraph(mask, run, consume=consume and number == 0)
            components.append(Component(np.flatnonzero(mask), part))
        return components[::-1]
