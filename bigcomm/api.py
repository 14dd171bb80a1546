"""`load` and `detect`: check the arguments, open a run, and hand over."""

import os
from collections.abc import Sequence
from typing import Any

from bigcomm.engine.run import Run, start_run, whole_number
from bigcomm.errors import ParameterError, ResourceError
from bigcomm.graph.build import build_graph
from bigcomm.graph.graph import Graph
from bigcomm.io.options import ReadOptions
from bigcomm.io.sources import input_files, open_edges
from bigcomm.methods.table import Method, find_method
from bigcomm.pipeline.memory import memory_needed
from bigcomm.pipeline.report import Gates
from bigcomm.pipeline.solve import Job, solve
from bigcomm.result import Result, read_communities

MAX_K = 10_000


def load(
    source: Any,
    *,
    columns: Sequence[str | int] | None = None,
    weight: str | int | bool | None = None,
    directed: bool = False,
    nodes: Any = None,
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
    memory_limit: int | str | None = None,
    scratch: str | os.PathLike[str] | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> Graph:
    """Read a graph from files, a table, a sparse matrix, or an igraph or NetworkX graph.

    docs/inputs.md describes the sources and the options.

    >>> import pyarrow as pa
    >>> graph = load(pa.table({"from": ["a", "b", "c"], "to": ["b", "a", "a"]}))
    >>> graph.nodes.tolist(), graph.n_edges, graph.report["input"]["duplicates"]
    (['a', 'b', 'c'], 2, 1)
    """
    options = ReadOptions(columns, weight, directed, header, delimiter, encoding)
    with start_run(
        threads=threads,
        memory_limit=memory_limit,
        scratch=scratch,
        client=client,
        progress=progress,
    ) as run:
        return open_graph(source, options, nodes, run)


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
        if nodes is not None or options != ReadOptions(directed=options.directed):
            raise ParameterError("this Graph is loaded already; give reading options to load()")
        reserve(source.n_nodes)
        graph = source
    else:
        reserve(0)
        run.spill.budget //= 2  # the rest is for tables of ids, whose size is not known yet
        if run.client is not None:  # workers have their own working folder
            source = [os.path.abspath(path) for path in input_files(source)] or source
        graph = build_graph(open_edges(source, options), options.directed, nodes, run, reserve)
    for text in graph.report["warnings"]:
        run.warn(text)
    return graph


def detect(
    source: Any,
    K: int | None = None,
    *,
    method: str = "auto",
    seed: int = 0,
    threads: int | None = None,
    solver: str = "auto",
    previous: Any = None,
    memory_limit: int | str | None = None,
    scratch: str | os.PathLike[str] | None = None,
    client: Any = None,
    progress: bool | None = None,
    min_component_size: int | None = None,
    whole_graph: bool = False,
    min_coverage: float | None = None,
    min_modularity: float | None = None,
    require_signal: bool = False,
    columns: Sequence[str | int] | None = None,
    weight: str | int | bool | None = None,
    directed: bool = False,
    nodes: Any = None,
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8",
    **parameters: Any,
) -> Result:
    """Find K communities, or as many as stand out from the noise if K is left out.

    `source` is a `Graph` or anything that `load` takes, and `parameters` are the method's own.
    docs/reference.md describes every option.

    >>> import pyarrow as pa
    >>> edges = pa.table({"a": [1, 1, 2, 3, 4, 4, 5], "b": [2, 3, 3, 4, 5, 6, 6]})
    >>> labels = detect(edges, 2).labels
    >>> (labels == labels[0]).tolist()
    [True, True, True, False, False, False]
    """
    name = str(method).lower()
    chosen = find_method(name, parameters)
    if K is not None and (K := whole_number("K", K, 1)) > MAX_K:
        raise ResourceError(f"K = {K:,} is above the limit of {MAX_K:,} communities")
    if chosen.kind != "directed" and (directed or (isinstance(source, Graph) and source.directed)):
        raise ParameterError(
            f"{name} is for undirected graphs; leave out directed, or use di-sim or d-score"
        )
    gates = Gates(min_coverage, min_modularity, require_signal)
    options = ReadOptions(columns, weight, chosen.kind == "directed", header, delimiter, encoding)
    earlier = None if previous is None else read_communities(previous)
    job = Job(
        K, name, parameters, earlier, min_component_size, whole_graph, not isinstance(source, Graph)
    )
    with start_run(
        seed=seed,
        threads=threads,
        solver=solver,
        memory_limit=memory_limit,
        scratch=scratch,
        client=client,
        progress=progress,
    ) as run:
        result = solve(open_graph(source, options, nodes, run, K, chosen), job, run)
    gates.check(result.report)
    return result
