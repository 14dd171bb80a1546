"""Pictures of eigenvalues and eigenvectors."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bigcomm.arrays import Floats, Ints, Mask
from bigcomm.engine.run import start_run
from bigcomm.errors import ParameterError
from bigcomm.plot.canvas import MAX_CAPTIONS, colours, prepare, whole_ticks
from bigcomm.plot.inputs import SHOWN, Partition, labelled_graph
from bigcomm.result import Result
from bigcomm.significance.estimate_k import KEstimate

MAX_POINTS = 20_000


def spectrum(result: Any, graph: Any = None, *, ax: Axes | None = None) -> Axes:
    """The leading eigenvalues and the noise edge: of a `KEstimate`, or of a result's graph.

    Parameters
    ----------
    result : what `estimate_k` returned; or a `Result`, its table or file, or labels.
    graph : a `Graph`, or anything that `load` takes; not for an estimate.
    ax : the axes to draw on, which are returned; by default those of a new figure.

    Returns
    -------
    The axes that it drew on.

    Examples
    --------
    >>> import bigcomm
    >>> graph = bigcomm.models.planted(300, 6000, K=3).sample()
    >>> spectrum(bigcomm.estimate_k(graph)).get_ylabel()
    '|eigenvalue| / noise edge'
    """
    if isinstance(result, KEstimate):
        return draw_spectrum(result.eigenvalues, result.noise_edge, result.K, ax)
    with start_run() as run:
        found = Partition.of(*labelled_graph(result, graph), run).spectrum(run)
    return draw_spectrum(found.values, found.edge, found.K, ax, found.scope)


def draw_spectrum(
    values: Floats, edge: float | None, K: int, ax: Axes | None, scope: str = ""
) -> Axes:
    ax = prepare(ax, f"Spectrum{scope}", "rank", "|eigenvalue|" + (" / noise edge" if edge else ""))
    ranks, sizes = np.arange(1, len(values) + 1), np.abs(values) / (edge or 1)
    if edge:
        ax.axhspan(0, 1, color="0.85", label="noise")
    for name, marker, chosen in (("positive", "o", values >= 0), ("negative", "v", values < 0)):
        if chosen.any():
            size = 6 if len(values) < 40 else 2
            ax.plot(ranks[chosen], sizes[chosen], marker, markersize=size, label=name)
    if len(values) > K:
        ax.axvline(K + 0.5, color="black", linestyle=":", label=f"K = {K}")
    ax.set(xlim=(0.5, len(values) + 0.5), ylim=(0, 1.1 * max(sizes.max(), bool(edge))))
    whole_ticks(ax.xaxis)
    ax.legend(loc="lower left", fontsize="small")
    return ax


def k_against_delta(estimate: KEstimate, *, ax: Axes | None = None) -> Axes:
    """The `eigengap` estimate at each delta, as in Liu et al.'s Figure 1. Trust wide steps.

    Parameters
    ----------
    estimate : what `estimate_k(..., method="eigengap")` returned.
    ax : the axes to draw on, which are returned; by default those of a new figure.

    Returns
    -------
    The axes that it drew on.

    Examples
    --------
    >>> import bigcomm
    >>> graph = bigcomm.models.planted(300, 6000, K=3).sample()
    >>> k_against_delta(bigcomm.estimate_k(graph, method="eigengap")).get_ylabel()
    'K'
    """
    if not isinstance(estimate, KEstimate) or estimate.delta is None:
        raise ParameterError('this picture needs the result of estimate_k(..., method="eigengap")')
    ax = prepare(ax, "K against delta", r"$\delta$", "K")
    ax.step(list(estimate.sweep), list(estimate.sweep.values()), where="mid")
    chosen = estimate.sweep[estimate.delta]
    ax.plot(estimate.delta, chosen, "ko", label=rf"K = {chosen} at $\delta$ = {estimate.delta:g}")
    ax.set_xscale("log")
    whole_ticks(ax.yaxis)
    ax.grid(alpha=0.3)
    ax.legend()
    return ax


def embedding(
    result: Any, graph: Any = None, *, cone: bool = False, ax: Axes | None = None
) -> Axes:
    """Rows of the leading vectors in the simplex of the communities or, with `cone`, in its cone.

    The corners lie on a regular polygon, so that any K can be seen; two communities always show as
    a cone. A `Result` that kept its vectors needs no `graph`.

    Parameters
    ----------
    result : a `Result`, its table or file, or labels beside the graph's nodes.
    graph : a `Graph`, or anything that `load` takes.
    cone : keep the degrees, so that hubs lie far out along their rays.
    ax : the axes to draw on, which are returned; by default those of a new figure.

    Returns
    -------
    The axes that it drew on.

    Examples
    --------
    >>> import bigcomm
    >>> graph = bigcomm.models.planted(300, 6000, K=3).sample()
    >>> embedding(bigcomm.detect(graph, 3, method="spacl")).get_title()
    'Embedding and its simplex'
    """
    if isinstance(result, Result) and len(result.embedding.rows):
        rows, vectors = result.embedding
        labels = (result.labels if result.receiver is None else result.receiver)[rows]
        corners = None if result.corner_rows is None else np.isin(rows, result.corner_rows)
        return draw_embedding(vectors, labels, corners, cone, ax)
    with start_run() as run:
        found = Partition.of(*labelled_graph(result, graph), run).spectrum(run)
    return draw_embedding(found.vectors, found.labels, None, cone, ax, found.scope)


def draw_embedding(
    vectors: Floats, labels: Ints, pure: Mask | None, cone: bool, ax: Axes | None, scope: str = ""
) -> Axes:
    """`pure` marks the corner rows; without it, corners are fitted to the labels."""
    # The order is random so that no community is painted over the others.
    rng, kept = np.random.default_rng(0), np.flatnonzero(labels >= 0)
    shown = rng.choice(kept, min(len(kept), MAX_POINTS), replace=False)
    if pure is None:
        numbers, counts = np.unique(labels[shown], return_counts=True)
        numbers = np.sort(
            numbers[np.argsort(-counts, kind="stable")[: max(vectors.shape[1], SHOWN)]]
        )
        weights = _fitted_weights(vectors[shown], labels[shown, None] == numbers)
    else:
        corners = np.flatnonzero(pure)[np.argsort(labels[pure])]
        numbers, weights = labels[corners], vectors[shown] @ np.linalg.pinv(vectors[corners])
    cone = cone or len(numbers) < 3
    if not cone:
        # Dividing by the sum removes the degrees. The floor bounds rows far outside the cone.
        weights /= np.maximum(weights.sum(axis=1), np.abs(weights).sum(axis=1) / 2 + 1e-12)[:, None]
    turns = np.arange(len(numbers)) / len(numbers) if len(numbers) != 2 else np.array([-1, 1]) / 8
    polygon = np.column_stack([np.sin(2 * np.pi * turns), np.cos(2 * np.pi * turns)])
    points = weights @ polygon
    # A few hubs lie far out along a cone, and would leave the rest a dot.
    reach = max(float(np.quantile(np.hypot(*points.T), 0.99)), 1)
    ax = prepare(ax, f"Embedding and its {'cone' if cone else 'simplex'}{scope}")
    size = np.clip(6000 / len(shown), 1, 25)
    ax.scatter(
        points[:, 0], points[:, 1], s=size, c=colours(labels[shown]), linewidths=0, rasterized=True
    )
    _outline(ax, polygon * (reach if cone else 1), cone)
    if len(numbers) * max(len(str(numbers.max())) / 4, 1) <= MAX_CAPTIONS:
        for number, (x, y) in zip(numbers, 1.1 * reach * polygon, strict=True):
            ax.text(x, y, str(number), ha="center", va="center", fontsize="small")
    bottom = -0.25 if len(numbers) < 3 else -1.2
    ax.set(xlim=(-1.2 * reach, 1.2 * reach), ylim=(bottom * reach, 1.2 * reach), aspect="equal")
    ax.set(xticks=[], yticks=[])
    return ax


def _fitted_weights(rows: Floats, members: Mask) -> Floats:
    """The linear image of the rows that best tells the communities apart; a typical member has 1.

    Inverting the communities' centres would fail where the vectors hardly part two of them.
    """
    lengths = np.linalg.norm(rows, axis=1, keepdims=True) + 1e-30
    weights = rows @ np.linalg.lstsq(rows / lengths, members.astype(rows.dtype))[0]
    return weights / (np.abs(weights * members).sum(axis=0) / members.sum(axis=0) + 1e-30)


def _outline(ax: Axes, ends: Floats, cone: bool) -> None:
    path = np.stack([0 * ends, ends], axis=1).reshape(-1, 2) if cone else np.vstack([ends, ends[0]])
    ax.plot(*path.T, color="0.2", linewidth=min(0.8, 8 / len(ends)))
