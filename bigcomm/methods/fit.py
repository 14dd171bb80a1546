"""What a recipe is asked, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass

from bigcomm.arrays import Floats, Ints
from bigcomm.linalg.pairs import Eigenpairs


@dataclass(frozen=True)
class Goal:
    """What the multilevel methods take beside K. Labels are -1 where a node has none."""

    resolution: float | None = None
    hierarchy: bool = False
    max_size: int | None = None
    start: Ints | None = None  # the labels of the previous result
    start_levels: Sequence[Ints] = ()
    fine: bool = False  # that result is at the likelihood's scale
    fixed: Ints | None = None  # from 0 without gaps, and kept


NO_GOAL = Goal()


@dataclass
class Fit:
    labels: Ints  # 0..K-1 in any order, or -1
    pairs: Eigenpairs | None = None
    memberships: Floats | None = None  # n x K
    confidence: Floats | None = None
    corners: Ints | None = None  # for each community, the row of a pure node
    P: Floats | None = None  # K x K
    theta: Floats | None = None
    sender: Ints | None = None
    receiver: Ints | None = None
    levels: Sequence[Ints] = ()  # coarsest first; one of them is `labels` itself
    detectable: bool | None = None  # where the method has made the test itself
    disassortative: bool = False  # where it has looked for such groups, and found them
    fine: bool = False  # it chose the likelihood's scale, tonight or earlier
