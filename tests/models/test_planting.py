import numpy as np
import pytest

from bigcomm import models
from bigcomm.errors import ParameterError


@pytest.mark.parametrize("K", [1, 3, 40])
@pytest.mark.parametrize(
    "options", [{}, {"exponent": None}, {"directed": True}, {"disassortative": True}]
)
def test_the_mean_number_of_edges_is_as_asked_even_where_hubs_saturate(K, options):
    model = models.planted(800, 12_000, K, **options)
    mean = model.expected()
    entries = mean.sum() - mean.trace()
    assert entries / (1 if model.directed else 2) == pytest.approx(12_000, rel=2e-4)
    assert len(set(model.labels)) == K


@pytest.mark.parametrize("disassortative", [False, True])
def test_mix_is_the_share_of_edges_that_go_anywhere(disassortative):
    model = models.planted(20_000, 200_000, 4, 0.4, exponent=None, disassortative=disassortative)
    source, target = (model.labels[column.to_numpy()] for column in model.edges().columns)
    home = 3 - source if disassortative else source
    assert np.mean(target == home) == pytest.approx(0.6 + 0.4 / 4, abs=0.015)


def test_theta_is_a_capped_power_law():
    theta = models.planted(100_000, 500_000, 2).theta
    assert theta.max() == 100_000**0.5 / 2
    assert np.mean(theta > 4) == pytest.approx(4**-1.5, rel=0.03)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((10, 46, 2), {}, "too many edges"),
        ((100, 4000, 4, 0), {}, "too many edges"),
        ((1, 1, 1), {}, "too many edges"),
        ((3, 2, 4), {}, "more than the 3 nodes"),
        ((10, 0, 2), {}, "positive"),
        ((10, 10, 2, 1.5), {}, "mix"),
        ((10, 10, 2), {"exponent": 1}, "exponent"),
    ],
)
def test_impossible_figures_are_refused(arguments, options, message):
    with pytest.raises(ParameterError, match=message):
        models.planted(*arguments, **options)
