"""Random graphs with known communities.

>>> from bigcomm import models
>>> model = models.sbm([3, 2], [[1, 0], [0, 1]])
>>> model.sample(seed=0).n_edges
4
"""

from bigcomm.models.families import coblock, dcmm, dcsbm, erdos_renyi, general, mmsb, sbm
from bigcomm.models.model import Model
from bigcomm.models.planting import planted

__all__ = ["Model", "coblock", "dcmm", "dcsbm", "erdos_renyi", "general", "mmsb", "planted", "sbm"]
