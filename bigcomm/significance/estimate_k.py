"""The number of communities in one connected graph, from its spectrum."""

from dataclasses import dataclass, field, replace

import numpy as np

from bigcomm.arrays import Floats
from bigcomm.engine.run import Run, whole_number
from bigcomm.errors import ParameterError
from bigcomm.graph.adjacency import Adjacency
from bigcomm.linalg.leading import leading_eigenpairs
from bigcomm.linalg.operators import adjacency
from bigcomm.significance.counting import Counted, count_past_edge
from bigcomm.significance.hub_correction import corrected_noises
from bigcomm.significance.noise_edge import Noise, Weights, published_noise

# Each method's own max_k. Liu et al. call more than 30 meaningless for theirs.
MAX_K = {"auto": 100, "bethe-hessian": 100, "eigengap": 30}
FINE = 0.004  # the published count has no margin, so its search must reach this near the edge
DELTAS = np.geomspace(1e-4, 1, 401)


@dataclass(frozen=True, eq=False)
class KEstimate:
    """What `bigcomm.estimate_k` returns: the number of communities, with the evidence for it.

    Attributes
    ----------
    K : at least 1.
    method, delta : as used; `delta` is None except for `eigengap`.
    eigenvalues : largest magnitude first: those past the noise edge or, for `eigengap`, those
        compared.
    reached_max_k : whether the search stopped at `max_k`, so that there may be more communities.
    noise_edge : the magnitude above which an eigenvalue counts; None for `eigengap`.
    sweep : for `eigengap`, the formula's value (which can be 0) at each delta from 0.0001 to 1.

    Examples
    --------
    >>> import bigcomm
    >>> estimate = bigcomm.estimate_k(bigcomm.models.planted(2000, 20_000, K=5).sample())
    >>> estimate.K, len(estimate.eigenvalues), estimate.reached_max_k
    (5, 5, False)
    """

    K: int
    method: str
    eigenvalues: Floats
    reached_max_k: bool
    noise_edge: float | None = None
    delta: float | None = None
    sweep: dict[float, int] = field(default_factory=dict, repr=False)


def check_choice(method: str, max_k: int | None, delta: float) -> tuple[str, int]:
    """The method's plain name and its `max_k`."""
    name = str(method).lower()
    if name not in MAX_K:
        raise ParameterError(f"unknown method {method!r} for K; choose from {', '.join(MAX_K)}")
    if not isinstance(delta, int | float | np.number) or not 0 < delta < np.inf:
        raise ParameterError(f"delta must be a positive number, not {delta!r}")
    return name, MAX_K[name] if max_k is None else whole_number("max_k", max_k, 1)


def choose_k(
    graph: Adjacency,
    run: Run,
    *,
    method: str = "auto",
    max_k: int | None = None,
    delta: float = 0.03,
) -> KEstimate:
    """Estimate K, which is at least 1, and warn where the search stopped at `max_k`."""
    method, max_k = check_choice(method, max_k, delta)
    if graph.reverse and method != "auto":
        raise ParameterError(
            f'{method} is for undirected graphs; leave out directed, or use "auto"'
        )
    if method == "eigengap":
        estimate = _eigengap(graph, max_k, float(delta), run)
    else:
        estimate = (_auto if method == "auto" else _bethe_hessian)(graph, max_k, run)
    if estimate.reached_max_k:
        warn_of_max_k(max_k, run)
    return estimate


def warn_of_max_k(max_k: int, run: Run) -> None:
    run.warn(
        f"the estimate of K stopped at max_k = {max_k}, and there may be more communities; "
        "estimate_k with a larger max_k looks further"
    )


def _auto(graph: Adjacency, max_k: int, run: Run) -> KEstimate:
    """Count the eigenvalues past the calibrated edge, with or without weights if that has more."""
    noises, strong = corrected_noises(graph, max_k, run)
    estimates = (
        _estimate(count_past_edge(noise, max_k, run, mirrors=False, guess=strong), noise, max_k)
        for noise in noises
    )
    return max(estimates, key=lambda found: found.K)


def _bethe_hessian(graph: Adjacency, max_k: int, run: Run) -> KEstimate:
    """Count the negative eigenvalues of H(r) and H(-r) (Saade et al.; Le and Levina)."""
    noise = published_noise(graph, Weights.measure(graph, run))
    found = count_past_edge(noise, max_k, run, resolution=FINE)
    return replace(_estimate(found, noise, max_k), method="bethe-hessian")


def _estimate(found: Counted, noise: Noise, max_k: int) -> KEstimate:
    # The communities of a bipartite graph span both sides; with only one, the sides are two.
    K = min(max(found.number, min(len(found.pairs.values), 2)), max_k)
    return KEstimate(K, "auto", found.pairs.values, max_k == K, noise.edge)


def _eigengap(graph: Adjacency, max_k: int, delta: float, run: Run) -> KEstimate:
    """The largest k with |λ_k| - |λ_k+1| > delta n^(3/4): a reconstruction of Liu et al.'s 4.1."""
    pairs = leading_eigenpairs(adjacency(graph), min(max_k + 1, graph.n), run, tolerance=0.01)
    gaps = -np.diff(np.abs(pairs.values)) / graph.n**0.75
    sweep = {
        scale: int(np.flatnonzero(gaps > scale).max(initial=-1)) + 1
        for scale in sorted({*DELTAS.tolist(), delta})
    }
    if sweep[delta] == 0:
        run.warn(
            f"no eigengap passes delta n^(3/4) at delta = {delta}, so K is given as 1; "
            'a sparse graph needs a smaller delta, or method "auto"'
        )
    K = max(sweep[delta], 1)
    return KEstimate(K, "eigengap", pairs.values, max_k == K, None, delta, sweep)


def add_up(estimates: list[KEstimate], max_k: int, run: Run) -> KEstimate:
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
