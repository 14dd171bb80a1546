"""What a recipe returns."""

from dataclasses import dataclass

from bigcomm.arrays import Floats, Ints
from bigcomm.linalg.pairs import Eigenpairs


@dataclass
class Fit:
    labels: Ints  # 0..K-1 in any order, or -1
    pairs: Eigenpairs
    memberships: Floats | None = None  # n x K
    confidence: Floats | None = None
    corners: Ints | None = None  # for each community, the row of a pure node
    P: Floats | None = None  # K x K
    theta: Floats | None = None
    sender: Ints | None = None
    receiver: Ints | None = None
