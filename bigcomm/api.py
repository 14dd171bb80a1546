"""The public calls: check the arguments, open a run, and hand over."""

from dataclasses import replace
from typing import Any

from bigcomm.engine.run import Run, start_run
from bigcomm.errors import ParameterError
from bigcomm.graph.build import read_graph
from bigcomm.graph.graph import Graph
from bigcomm.io.options import ReadOptions
from bigcomm.methods.table import METHODS, Method
from bigcomm.options import pick, refuse_rest, takes_options_of
from bigcomm.pipeline.components import count_large, largest_components
from bigcomm.pipeline.gates import Gates
from bigcomm.pipeline.job import Job
from bigcomm.pipeline.memory import memory_needed
from bigcomm.pipeline.solve import solve
from bigcomm.result import Result
from bigcomm.significance.estimate_k import KEstimate, add_up, check_choice, choose_k
from bigcomm.stored import read_stored


@takes_options_of(ReadOptions, start_run, but=("seed", "solver"))
def load(source: Any, *, nodes: Any = None, **options: Any) -> Graph:
    """Read a graph from files, a table, a sparse matrix, or an igraph or NetworkX graph.

    docs/inputs.md describes the sources and the options.

    >>> import pyarrow as pa
    >>> graph = load(pa.table({"from": ["a", "b", "c"], "to": ["b", "a", "a"]}))
    >>> graph.nodes.tolist(), graph.n_edges, graph.report["input"]["duplicates"]
    (['a', 'b', 'c'], 2, 1)
    """
    reading, resources = ReadOptions(**pick(options, ReadOptions)), pick(options, start_run)
    refuse_rest(options, "load")
    with start_run(**resources) as run:
        return open_graph(source, reading, nodes, run)


def open_graph(
    source: Any,
    options: ReadOptions,
    nodes: Any,
    run: Run,
    K: int | None = None,
    method: Method | None = None,
) -> Graph:
    """The source as a `Graph`, once there is known to be memory for `method` on its nodes."""

    def reserve(n: int) -> None:
        needed = memory_needed(n, K and min(K, n), method, run.threads.count)
        run.reserve(needed, f"a graph of {n:,} nodes" + (f" at K = {K}" if K else ""))

    if isinstance(source, Graph):
        if nodes is not None or options != ReadOptions(
            directed=options.directed, filesystem=options.filesystem
        ):
            raise ParameterError("this Graph is loaded already; give reading options to load()")
        reserve(source.n_nodes)
        graph = source
    else:
        reserve(0)
        run.spill.budget //= 2  # the rest is for tables of ids, whose size is not known yet
        graph = read_graph(source, options, nodes, run, reserve)
    for text in graph.report["warnings"]:
        run.warn(text)
    return graph


@takes_options_of(Job, Gates, ReadOptions, start_run)
def detect(source: Any, K: int | None = None, *, nodes: Any = None, **options: Any) -> Result:
    """Find K communities, or as many as stand out from the noise if K is left out.

    `source` is a `Graph` or anything that `load` takes, and further options are the method's own.
    docs/reference.md describes every option.

    >>> import pyarrow as pa
    >>> edges = pa.table({"a": [1, 1, 2, 3, 4, 4, 5], "b": [2, 3, 3, 4, 5, 6, 6]})
    >>> labels = detect(edges, 2).labels
    >>> (labels == labels[0]).tolist()
    [True, True, True, False, False, False]
    """
    gates, resources = Gates(**pick(options, Gates)), pick(options, start_run)
    reading = ReadOptions(**pick(options, ReadOptions))
    job = Job(K, **pick(options, Job))
    chosen = job.check(options)
    if chosen.kind != "directed" and (
        reading.directed or (isinstance(source, Graph) and source.directed)
    ):
        raise ParameterError(
            f"{job.method} is for undirected graphs; leave out directed, or use di-sim or d-score"
        )
    reading = replace(reading, directed=chosen.kind == "directed")
    for role in ("previous", "fixed"):
        if getattr(job, role) is not None:
            setattr(job, role, read_stored(getattr(job, role), role, reading.filesystem))
    with start_run(**resources) as run:
        result = solve(open_graph(source, reading, nodes, run, job.K, chosen), job, options, run)
    gates.check(result.report)
    return result


@takes_options_of(ReadOptions, start_run)
def estimate_k(
    source: Any,
    *,
    method: str = "auto",
    max_k: int | None = None,
    delta: float = 0.03,
    min_component_size: int | None = None,
    nodes: Any = None,
    **options: Any,
) -> KEstimate:
    """Estimate the number of communities; a graph without structure has 1.

    `auto` and `bethe-hessian` (Saade, Krzakala and Zdeborova, "Spectral Clustering of Graphs with
    the Bethe Hessian") count the eigenvalues that stand out from the noise in each large
    component. `eigengap` reconstructs formula 4.1 of Liu et al., "Community Detection Based on the
    L-infinity convergence of eigenvectors in DCBM", and takes the whole graph as they do.
    docs/choosing-k.md compares them. The other options are those of `detect`.

    >>> from bigcomm import models
    >>> estimate_k(models.planted(2000, 20_000, K=5).sample()).K
    5
    """
    method, max_k = check_choice(method, max_k, delta)
    reading, resources = ReadOptions(**pick(options, ReadOptions)), pick(options, start_run)
    refuse_rest(options, "estimate_k")
    with start_run(**resources) as run:
        K, like = (max_k if method == "eigengap" else None), "di-sim" if reading.directed else "rsc"
        graph = open_graph(source, reading, nodes, run, K, METHODS[like])
        large = min(count_large(graph, None, min_component_size), max_k)
        if method == "eigengap":
            parts = [graph.adjacency]
        else:
            parts = [part.adjacency for part in largest_components(graph, large, run)]
        with run.stage("estimate K"):
            found = [choose_k(part, run, method=method, max_k=max_k, delta=delta) for part in parts]
            return add_up(found, max_k, run)
