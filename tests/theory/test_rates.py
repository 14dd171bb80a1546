from dataclasses import astuple

import numpy as np
import pytest

from bigcomm.errors import ParameterError
from bigcomm.theory import error_rates

PURE = np.repeat(np.eye(2), 200, axis=0)
P = np.array([[0.4, 0.1], [0.1, 0.4]])


def test_the_standard_network_by_hand():
    rate = np.sqrt(np.log(400) / (0.4 * 400)) / 0.75
    plain, corrected = error_rates(PURE, P), error_rates(PURE, P, np.ones(400))
    assert [plain.corollary, corrected.corollary] == pytest.approx([rate, rate])
    assert plain.eigenspace == pytest.approx(corrected.eigenspace)  # Remark 10
    assert plain.theorem == pytest.approx(2**2 * rate)  # Table 3
    assert corrected.theorem == pytest.approx(2**6 * rate)  # Table 4
    assert plain.density == pytest.approx(160 / np.log(400))
    assert plain.signal == pytest.approx(0.3 * 200 / np.sqrt(160 * np.log(400)))


def test_the_rates_depend_on_the_model_and_not_on_how_it_is_written():
    rng = np.random.default_rng(0)
    memberships, theta = rng.dirichlet([0.3, 0.3], 400), rng.uniform(0.5, 1, 400)
    scale = np.array([0.5, 2.0])
    lengths = memberships @ scale
    other = memberships * scale / lengths[:, None], P / np.outer(scale, scale), theta * lengths
    rates = error_rates(memberships, P, theta)
    assert astuple(error_rates(*other)) == pytest.approx(astuple(rates))
    X = memberships * theta[:, None]
    second = np.linalg.eigvalsh(X @ P @ X.T)[-2]
    assert rates.signal == pytest.approx(second / (theta.max() * np.sqrt(160 * np.log(400))))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((PURE, np.ones((2, 2))), "rank K"),
        ((PURE * 2, P), "sum to 1"),
        ((PURE, np.eye(3)), "K x K"),
        ((PURE, -P), "non-negative"),
        ((PURE, P, np.zeros(400)), "theta must be positive"),
        ((PURE, 1 - np.eye(2), np.ones(400)), "positive diagonal"),
    ],
)
def test_bad_models_get_a_clear_error(arguments, message):
    with pytest.raises(ParameterError, match=message):
        error_rates(*arguments)
