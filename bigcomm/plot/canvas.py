"""What all pictures share: axes, colours, and text that is shown as it is written."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from bigcomm.arrays import Floats, Ints
from bigcomm.description.text import printable

MAX_CAPTIONS = 30  # more community numbers than this would overlap
GREY = (0.75, 0.75, 0.75)
# Matplotlib would read a name with two dollar signs as mathematics.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def prepare(ax: Axes | None, title: str, x: str = "", y: str = "") -> Axes:
    """The caller's axes, or those of a new figure, with their captions."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.set_title(printable(title), **LITERAL)
    ax.set(xlabel=x, ylabel=y)
    return ax


def colours(labels: Ints) -> Floats:
    """An RGB row for each label: strong colours first, repeating after 18, and grey for -1."""
    pairs = colormaps["tab20"](np.arange(20))[:, :3].reshape(10, 2, 3)
    palette = np.delete(pairs, 7, axis=0).transpose(1, 0, 2).reshape(-1, 3)  # 7 is grey
    return np.where(labels[:, None] < 0, GREY, palette[labels % len(palette)])


def whole_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
