"""`estimate_k`: check the arguments, open a run, and count over the large components."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bigcomm.api import open_graph
from bigcomm.engine.run import Run, start_run
from bigcomm.io.options import ReadOptions
from bigcomm.methods.table import METHODS
from bigcomm.pipeline.components import count_large, largest_components
from bigcomm.significance.estimate_k import KEstimate, check_choice, choose_k, warn_of_max_k


def estimate_k(
    source: Any,
    *,
    method: str = "auto",
    max_k: int | None = None,
    delta: float = 0.03,
    seed: int = 0,
    threads: int | None = None,
    solver: str = "auto",
    memory_limit: int | str | None = None,
    scratch: str | os.PathLike[str] | None = None,
    client: Any = None,
    progress: bool | None = None,
    min_component_size: int | None = None,
    columns: Sequence[str | int] | None = None,
    weight: str | int | bool | None = None,
    directed: bool = False,
    nodes: Any = None,
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str = "utf-8",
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
    options = ReadOptions(columns, weight, directed, header, delimiter, encoding)
    with start_run(
        seed=seed,
        threads=threads,
        solver=solver,
        memory_limit=memory_limit,
        scratch=scratch,
        client=client,
        progress=progress,
    ) as run:
        K, like = (max_k if method == "eigengap" else None), "di-sim" if directed else "rsc"
        graph = open_graph(source, options, nodes, run, K, METHODS[like])
        large = min(count_large(graph, None, min_component_size), max_k)
        if method == "eigengap":
            parts = [graph.adjacency]
        else:
            parts = [component.adjacency for component in largest_components(graph, large, run)]
        with run.stage("estimate K"):
            found = (choose_k(part, run, method=method, max_k=max_k, delta=delta) for part in parts)
            return _join([replace(estimate, pairs=None) for estimate in found], max_k, run)


def _join(estimates: list[KEstimate], max_k: int, run: Run) -> KEstimate:
    """Add up the components. Eigenvalues are scaled to share the first one's noise edge."""
    first, K = estimates[0], sum(estimate.K for estimate in estimates)
    if len(estimates) == 1:
        return first
    if max_k <= K:
        warn_of_max_k(max_k, run)
    edges = np.array([estimate.noise_edge for estimate in estimates])
    values = np.concatenate(
        [part.eigenvalues * scale for part, scale in zip(estimates, edges[0] / edges, strict=True)]
    )
    values = values[np.argsort(-np.abs(values), kind="stable")]
    return replace(first, K=min(K, max_k), eigenvalues=values, reached_max_k=max_k <= K)
