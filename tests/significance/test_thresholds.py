from math import log, nan, sqrt

import pytest

from bigcomm.errors import ParameterError
from bigcomm.theory import separation

UNIT = log(600) / 600


@pytest.mark.parametrize(("inside", "outside"), [(9, 1), (1, 9)])
def test_equations_1_and_2_for_both_kinds_of_network(inside, outside):
    found = separation(600, inside * UNIT, outside * UNIT)
    assert found.alternative == pytest.approx(8 / 3)
    assert found.separation == pytest.approx(8 / 3 * sqrt(UNIT))
    assert found.sharp_threshold == UNIT and found.connected


@pytest.mark.parametrize("K", [2, 5])
def test_exact_recovery_turns_at_the_limit(K):
    limit = (1 + sqrt(K)) ** 2 * UNIT
    assert separation(600, 1.001 * limit, UNIT, K).exact_recovery
    assert not separation(600, 0.999 * limit, UNIT, K).exact_recovery


def test_the_detection_limit_of_two_sparse_communities():
    # (a - b)^2 = 2 (a + b) at a = 6, b = 2.
    found = separation(10_000, 6e-4, 2e-4)
    assert found.signal_to_noise == pytest.approx(1) and not found.connected


@pytest.mark.parametrize("arguments", [(100, 0, 0), (100, 0.3, 0.3), (100, 0.9, 0.1, 1)])
def test_no_structure_has_no_separation(arguments):
    found = separation(*arguments)
    assert (found.separation, found.signal_to_noise, found.exact_recovery) == (0, 0, False)


@pytest.mark.parametrize("arguments", [(1, 0.5, 0.1), (9, 1.5, 0), (9, 0.5, nan), (9, 1, 0, 0)])
def test_impossible_networks_are_refused(arguments):
    with pytest.raises(ParameterError):
        separation(*arguments)
