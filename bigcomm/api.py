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
    """Read a graph once, to run `detect`, `describe` or `estimate_k` on it many times.

    Loops are dropped. A repeated pair counts once without weights, and adds up with them.

    Parameters
    ----------
    source : a file, folder, glob or URL, or a list of them (Parquet, CSV and other text, Arrow,
        ORC, JSON lines, Matrix Market, GML, GraphML, Pajek); a table of edges from pyarrow, pandas,
        Polars, DuckDB or Dask; a list of pairs; an adjacency matrix; an igraph or NetworkX graph.
    nodes : further ids that must be in the graph, with or without an edge. For a bipartite graph,
        a dict from the name of a side to its ids.
    columns : the two columns of ids, by name or by position from 0. By default they are told by
        their usual names, such as `source` and `target`, or else are the first two.
    weight : the column of weights, by name or position. False ignores weights, and True takes the
        first further column. By default, a column with a name such as `weight` or `count`.
    directed : keep `a,b` and `b,a` apart.
    bipartite : True if the two columns hold two kinds of node, so that user 1 is not item 1; False
        if they hold one.
    count_repeats : take the number of rows for a pair as its weight, as for a log of events.
    header : whether the first row of a text file names the columns (default: detected).
    delimiter : the characters between the fields of a text file, or " " for any run of blanks
        (default: detected).
    encoding : of a text file.
    filesystem : a `pyarrow.fs` file system that holds the paths. A URL needs none.
    threads : the most to use (default: the CPUs that this process may use).
    memory_limit : for the whole process, in bytes or as a text such as "2GB" (default: what is
        free). Edges that do not fit go to disk.
    scratch : the folder where they go (default: the temporary folder).
    client : a Dask `Client` whose workers are to keep the edges.
    progress : show progress bars (default: on a terminal).

    Returns
    -------
    A `Graph`, whose `report` says how each row was counted.

    Examples
    --------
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
    """Find the communities of a graph.

    Parameters
    ----------
    source : a `Graph`, or anything that `load` takes, such as a path or a table of edges.
    K : the number of communities. Leave it out to have it chosen.
    method : `auto`, the default, suits nearly every graph. `leiden` is the Leiden algorithm on
        modularity, and takes no K. `mixed` gives each node a share in every community. The
        published spectral methods follow, each with its own further options in brackets.
        One label a node: `opca`, `npca`, `rsc` (`tau`), `rsc-tau` (`tau`), `score` (`threshold`),
        `score+` (`tau`, `gap`), `scdre`. Shares: `spacl` (`prune`), `svm-cone`, `mixed-score`
        (`threshold`), `occam` (`tau`). Directed: `di-sim` (`tau`), `d-score` (`threshold`).
    resolution : of modularity, as in igraph and scanpy; a higher one gives smaller communities.
        For `leiden` (default 1), and for `auto` without K in place of its own choice.
    hierarchy : also find nested coarser and finer `levels`. For `auto` and `leiden`.
    max_size : split communities until none has more nodes. For `auto` without K, and `leiden`.
    previous : an earlier `Result`, its table or its file. Communities keep their numbers, and
        `auto` and `leiden` start from it, so that few nodes move.
    warm_start : False solves afresh, and keeps only the numbers of `previous`.
    fixed : a `Result`, table or file with the columns `node` and `community`. These nodes keep
        these numbers, and the others are placed around them. For `auto` and `leiden`.
    min_component_size : the nodes of smaller connected components get the label -1.
    whole_graph : label every node, and run a spectral method on all components at once, as the
        papers do.
    min_coverage : fail if a smaller share of the nodes has a label.
    min_modularity : fail if the modularity is lower.
    max_churn : fail if a larger share of the nodes has changed community since `previous`.
    require_signal : fail if the communities are no clearer than those of a random graph.
    seed : of every random choice. The same graph, options and seed give the same result.
    solver : for eigenvectors: `auto`, `chebyshev`, `arpack` or `lobpcg`.
    nodes, columns, weight, directed, bipartite, count_repeats : as for `load`.
    header, delimiter, encoding, filesystem : as for `load`.
    threads, memory_limit, scratch, client, progress : as for `load`.

    Returns
    -------
    A `Result`, with `labels` beside `nodes`, a `report` of the run, and `write(path)`.

    Raises
    ------
    QualityError : if one of the four conditions to fail is met. It carries the `report`.
    InputError, ParameterError, ResourceError, ConvergenceError : with the cause and the remedy.

    Examples
    --------
    >>> from bigcomm import models
    >>> graph = models.sbm([60, 40], [[0.4, 0.02], [0.02, 0.4]]).sample()
    >>> result = detect(graph)
    >>> result.K, result.report["sizes"], result.labels[[0, 99]].tolist()
    (2, [60, 40], [0, 1])
    >>> detect(graph, 2, method="score+", previous=result).report["previous"]["moved"]
    0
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
    """Estimate the number of communities from the graph's eigenvalues.

    The spectral methods and `mixed` use this count where K is left out. The methods `auto` and
    `leiden` of `detect` do not: they choose their own K, which may differ.

    Parameters
    ----------
    source : a `Graph`, or anything that `load` takes.
    method : `auto` and `bethe-hessian` (Saade, Krzakala and Zdeborova, "Spectral Clustering of
        Graphs with the Bethe Hessian") count the eigenvalues that stand out from the noise in each
        large component. `eigengap` reconstructs formula 4.1 of Liu et al., "Community Detection
        Based on the L-infinity convergence of eigenvectors in DCBM", and takes the whole graph as
        they do; it suits dense graphs only.
    max_k : look no further (default: 100; 30 for `eigengap`).
    delta : for `eigengap`, a gap counts if it is above `delta * n^(3/4)`.
    min_component_size : smaller connected components do not count.
    seed, solver : as for `detect`; only `eigengap` uses the solver.
    nodes, columns, weight, directed, bipartite, count_repeats : as for `load`.
    header, delimiter, encoding, filesystem : as for `load`.
    threads, memory_limit, scratch, client, progress : as for `load`.

    Returns
    -------
    An object with `K`, which is 1 for a graph without structure, and with the evidence for it:
    `eigenvalues`, `noise_edge` and `reached_max_k`.

    Examples
    --------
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
