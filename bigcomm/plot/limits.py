"""Phase diagrams: inside and outside rates against the limits of recovery."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from bigcomm.errors import ParameterError
from bigcomm.plot.canvas import prepare
from bigcomm.result import Result
from bigcomm.significance.signal import Signal
from bigcomm.significance.thresholds import separation

CAPTIONS = r"$\alpha_{in} = p_{in}\, n / \log n$", r"$\alpha_{out} = p_{out}\, n / \log n$"


def phase_diagram(result: Result | Signal, *, ax: Axes | None = None) -> Axes:
    """A result's fitted rates, or those of its `signal`, among the limits for its n and K.

    Parameters
    ----------
    result : a `Result`, or the `signal` of its report.
    ax : the axes to draw on, which are returned; by default those of a new figure.

    Returns
    -------
    The axes that it drew on.

    Examples
    --------
    >>> import bigcomm
    >>> graph = bigcomm.models.planted(300, 6000, K=3).sample()
    >>> phase_diagram(bigcomm.detect(graph, 3)).get_title()
    'Limits of recovery'
    """
    signal = result.report["signal"] if isinstance(result, Result) else result
    n, K, unit = signal["nodes"], max(signal["K"], 2), signal["sharp_threshold"]
    point = signal["p_in"] / unit, signal["p_out"] / unit
    top = min(1.3 * max(*point, K), 1 / unit)
    ax = prepare(ax, "Limits of recovery", *CAPTIONS)
    grid = np.linspace(0, math.sqrt(top), 70) ** 2
    rates = np.minimum(grid * unit, 1)
    ratios = [[separation(n, a, b, K).signal_to_noise for a in rates] for b in rates]
    ax.contourf(grid, grid, ratios, [-1, 1], colors=["0.85"])
    ax.fill([], [], color="0.85", label="undetectable")
    _limit(ax, top, 1, color="tab:red", label="separation = 1")
    _limit(ax, top, K, exact=True, color="tab:green", linestyle="--", label="exact recovery")
    ax.plot(*point, "k*", markersize=13, label="this graph", clip_on=False, zorder=3)
    ax.set(xlim=(0, top), ylim=(0, top))
    ax.legend(loc="upper left" if point[0] >= point[1] else "lower right", fontsize="small")
    return ax


def error_map(
    alpha_in: ArrayLike,
    alpha_out: ArrayLike,
    errors: ArrayLike,
    *,
    title: str = "Error rate",
    most: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The phase diagram of an experiment: `errors[i, j]` is at `alpha_in[i]`, `alpha_out[j]`.

    As in Qing's Figures 1 and 3, darker is better and the red lines are where the left side of
    equation 2 is 1.

    Parameters
    ----------
    alpha_in, alpha_out : the rates inside and between communities, in units of log n / n.
    errors : a row for each `alpha_in` and a column for each `alpha_out`.
    title : shown above it.
    most : the error shown as white; by default the largest.
    ax : the axes to draw on, which are returned; by default those of a new figure.

    Returns
    -------
    The axes that it drew on.

    Examples
    --------
    >>> error_map([5, 10], [1, 2, 3], [[0.1, 0.2, 0.4], [0, 0, 0.1]]).get_title()
    'Error rate'
    """
    x, y, values = (np.asarray(each, float) for each in (alpha_in, alpha_out, errors))
    if values.shape != x.shape + y.shape:
        raise ParameterError(
            "errors must have a row for each alpha_in and a column for each alpha_out"
        )
    ax = prepare(ax, title, *CAPTIONS)
    mesh = ax.pcolormesh(x, y, values.T, cmap="gray", vmin=0, vmax=most, shading="nearest")
    ax.figure.colorbar(mesh, ax=ax)
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    _limit(ax, max(*ax.get_xlim(), *ax.get_ylim()), 1, color="red")
    return ax


def _limit(ax: Axes, top: float, least: float, exact: bool = False, **style: Any) -> None:
    """A limit and its mirror, from where the larger rate is `least` and the smaller is 0."""
    larger = np.linspace(least, max(top, least), 200)
    smaller = (np.sqrt(larger) - math.sqrt(least)) ** 2 if exact else larger - np.sqrt(larger)
    ax.plot(np.r_[larger, np.nan, smaller], np.r_[smaller, np.nan, larger], **style)
