import math
import random

import pytest

from bigcomm.errors import ParameterError
from bigcomm.theory import BOUNDS, Verdict, criterion
from bigcomm.theory.formulas import read

# The two bounds on the spectral norm of the noise that each row of the tables may use.
REGULARIZED, PLAIN = "C * sqrt(rho * n)", "C * sqrt(rho * n * log(n))"

# The earlier bounds, put together from Remarks 5, 11 and 12 and section 4 (d). The powers of K
# do not matter to the criterion.
JIN = "theta_max * K^1.5 * sqrt(theta_max * theta_l1 * log(n) * n) / (sigma * theta_l2^3)"
MAO_MMSB = (
    "min(K^2, kappa_Omega^2) * noise * log(n)^xi * sqrt(K * lambda_1 / lambda_K) / sigma_Omega"
)
MAO_DCMM = "K^6 * theta_max * noise * log(n)^xi * sqrt(n) / (theta_min^3 * sigma * lambda_K^1.5)"
LEI = "K * noise^2 / sigma_Omega^2"

CLASSICAL = "sqrt(log(n))/sqrt(n)", "log(n)/n", "1", Verdict.OPTIMAL
MAO_REGULARIZED = "log(n)^xi/sqrt(n)", "log(n)^(2*xi)/n", "log(n)^(xi-0.5)", Verdict.SUB_OPTIMAL
MAO_PLAIN = "log(n)^(xi+0.5)/sqrt(n)", "log(n)^(2*xi+1)/n", "log(n)^xi", Verdict.SUB_OPTIMAL


def row(found):
    return str(found.separation), str(found.sharp_threshold), str(found.alternative), found.verdict


@pytest.mark.parametrize(
    ("bound", "noise", "expected"),
    [
        *[
            (bound, noise, CLASSICAL)
            for bound in (BOUNDS["theorem 1"], BOUNDS["theorem 2"], JIN)
            for noise in (REGULARIZED, PLAIN)
        ],
        (MAO_MMSB, REGULARIZED, MAO_REGULARIZED),
        (MAO_DCMM, REGULARIZED, MAO_REGULARIZED),
        (MAO_MMSB, PLAIN, MAO_PLAIN),
        (MAO_DCMM, PLAIN, MAO_PLAIN),
        (LEI, REGULARIZED, ("1/sqrt(n)", "1/n", "1/sqrt(log(n))", Verdict.REGULARIZED)),
        (LEI, PLAIN, CLASSICAL),
    ],
)
def test_every_row_of_tables_1_and_2(bound, noise, expected):
    assert row(criterion(bound, noise=noise)) == expected


@pytest.mark.parametrize("name", ["theorem 1", "theorem 2", "corollary 2"])
def test_the_theorems_reduce_to_corollary_1(name):
    assert criterion(BOUNDS[name]).bound == criterion(BOUNDS["corollary 1"]).bound


def test_score_in_remark_8():
    found = criterion("log(n)^3 * err", err="(1 + log(n) / (rho * n)) / (theta_min^4 * n)")
    assert str(found.bound) == "log(n)^3/(rho^2*n)"
    assert row(found) == ("None", "log(n)^1.5/sqrt(n)", "None", Verdict.NO_SEPARATION)
    lei = criterion(LEI, noise=PLAIN, sigma_Omega="rho * n").bound
    assert lei <= found.bound and not found.bound <= lei


@pytest.mark.parametrize(("T", "logs"), [(3, "log(n)"), ("log(n)", "log(n)^3")])
def test_d_score_in_remark_8(T, logs):
    found = criterion("T^2 * log(n) * err / n", T=T, err="1 / theta_min^2")
    assert str(found.bound) == f"{logs}/(rho*n)"
    assert row(found) == ("None", f"{logs}/n", "None", Verdict.NO_SEPARATION)


@pytest.mark.parametrize(
    ("bound", "verdict"),
    [
        ("log(n) / (sigma^2 * n)", Verdict.NO_SPARSITY),
        ("sqrt(log(n) / (rho * n)) / sigma^2", Verdict.SUB_OPTIMAL),
        ("sqrt(log(n) / (rho * n)) / sigma + K", Verdict.SUB_OPTIMAL),
        ("sqrt(log(n) / (rho * n)) / sigma + 1 / log(n)", Verdict.OPTIMAL),
        ("log(n) / (sigma * rho * n) + sqrt(log(n) / (rho * n)) / sigma", Verdict.OPTIMAL),
        ("1 / (sigma^2 * rho * n) + log(n)^2 / (rho * n)", Verdict.SUB_OPTIMAL),
        ("O(max(log(2 * n^3), K) / (sigma ** 2 * rho * n))", Verdict.OPTIMAL),
        ("0.5", Verdict.NO_SEPARATION),
    ],
)
def test_bounds_that_are_in_no_table(bound, verdict):
    assert criterion(bound).verdict is verdict


def test_xi_can_be_fixed():
    assert criterion(MAO_MMSB, noise=REGULARIZED, xi=0.5).verdict is Verdict.OPTIMAL


def test_a_bound_is_constant_at_its_own_thresholds():
    """The derivation, checked with numbers; it also reads back what orders print."""
    rng = random.Random(0)
    for _ in range(100):
        a, b, c, d = (rng.randint(1, 9) for _ in range(4))
        bound = f"log(n)^({a}/3 + xi) / (sigma^({b}/2) * rho^({c}/7) * n^({d}/4))"
        found = criterion(bound)
        values = {"n": 1e6, "xi": 1.3, "rho": 0.01}
        sigma = read(str(found.separation), values) / math.sqrt(values["rho"])
        assert read(bound, values | {"sigma": sigma}) == pytest.approx(1)
        rho = read(str(found.sharp_threshold), values)
        assert read(bound, values | {"sigma": 1.0, "rho": rho}) == pytest.approx(1)


@pytest.mark.parametrize(
    ("bound", "message"),
    [
        ("", "syntax"),
        ("n +", "syntax"),
        ("tau / n", "define tau"),
        ("n.real", "not allowed"),
        ("exp(-n)", "not allowed"),
        ("'n'", "not allowed"),
        ("n - 1", "positive"),
        ("n / 0", "divides by zero"),
        ("n^n", "only numbers and xi"),
        ("xi * n", "exponent"),
        ("xi", "exponent"),
        ("n^(xi * xi)", "linear in xi"),
        ("1 / sigma^xi", "linear in xi"),
        ("log(rho)", "log takes"),
        ("1 / (sigma + rho)", "no one term is the largest"),
        ("9^9^9^9", "range"),
        ("n^1e999", "[Ii]nfinity"),
        ("n+" * 2000, "characters"),
        (None, "as text"),
    ],
)
def test_bad_bounds_get_a_clear_error(bound, message):
    with pytest.raises(ParameterError, match=message):
        criterion(bound)


def test_text_never_runs(tmp_path):
    with pytest.raises(ParameterError, match="not allowed"):
        criterion("x", x=f"open({str(tmp_path / 'made')!r}, 'w')")
    assert not list(tmp_path.iterdir())
