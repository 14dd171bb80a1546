"""Which components are large enough to be solved, and why a node has no label."""

from typing import NamedTuple

import numpy as np

from bigcomm.arrays import Ints
from bigcomm.engine.run import Run, whole_number
from bigcomm.errors import InputError
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.graph import Graph
from bigcomm.result import STATUSES

USUAL_K = 10  # stands in where K is still to be estimated


class Component(NamedTuple):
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


def largest_components(graph: Graph, count: int, run: Run) -> list[Component]:
    if len(graph.component_sizes) == 1:
        return [Component(slice(None), graph.adjacency)]
    with run.stage("components"):
        masks = (graph.component == number for number in range(count))
        return [Component(np.flatnonzero(m), graph.adjacency.subgraph(m, run)) for m in masks]


def statuses(graph: Graph, labels: Ints, large: int, least: int | None, run: Run) -> Ints:
    """Each node's place in `STATUSES`. It warns where many nodes lack a label."""
    codes, rest = np.zeros(len(labels), np.int8), np.flatnonzero(labels < 0)
    component = graph.component[rest]
    sizes = graph.component_sizes[component]
    surplus, linked = component < large, sizes > 1
    codes[rest] = STATUSES.index("isolated")
    codes[rest[linked]] = STATUSES.index("small_component")
    codes[rest[surplus]] = STATUSES.index("surplus_component")
    if np.count_nonzero(surplus & (sizes == np.bincount(component)[component])):
        run.warn(
            f"{large} components are large enough to be communities, but K covers only some of "
            f"them, and the other {np.count_nonzero(surplus)} nodes get -1 with the status "
            "surplus_component; leave K out with the method auto to cover them"
        )
    elif np.count_nonzero(linked) > len(labels) / 10:
        remedy = "lower min_component_size" if least else "leave K out with the method auto"
        run.warn(
            f"{np.count_nonzero(linked):,} of the {len(labels):,} nodes lie in small components "
            f"and have no community; {remedy} to cover them"
        )
    return codes
