"""The named methods are the papers' methods on large real networks too."""

import numpy as np
import pytest

from benchmarks import definitions
from benchmarks.by_hand import METHODS
from benchmarks.job import DIRECTED
from bigcomm import ConvergenceError, detect

slow = pytest.mark.slow
LARGER = ["cora_full", "as_internet", "fashion_knn", "gowalla", "ego_twitter", "com_dblp"]
CLUSTERED = [name for name in METHODS if name not in ("mixed-score", "occam")]


def compare(folder, name, method):
    matrix = definitions.network(folder, name, method in DIRECTED)
    return definitions.compare(method, matrix, definitions.NETWORKS[name], twice=False)


@pytest.mark.parametrize("method", METHODS)
def test_the_labels_are_those_of_the_definition(shared_data, method):
    assert compare(shared_data, "facebook_pages", method).ari > 0.97


@pytest.mark.parametrize("method", CLUSTERED)
@pytest.mark.parametrize("name", [pytest.param(name, marks=slow) for name in LARGER])
def test_where_kmeans_has_many_optima_ours_is_as_good_on_the_true_rows(shared_data, name, method):
    found = compare(shared_data, name, method)
    assert found.ari > 0.99 or (found.cost < 1.02 and found.nearest > 0.99)


def test_a_web_graph_on_which_float64_has_no_ratios_is_refused(shared_data):
    edges = next((shared_data / "networks/cnr_2000").glob("edges.*"))
    with pytest.raises(ConvergenceError, match="too small even for float64"):
        detect(edges, 8, method="score")


@pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")
@pytest.mark.parametrize("method", ["opca", "rsc", "score"])
def test_arpack_is_seeded_where_K_is_above_the_rank(method):
    biclique = np.argwhere(np.ones((150, 200))) + np.array([0, 150])
    first, second = (detect(biclique, 5, method=method, solver="arpack") for _ in range(2))
    assert first.to_arrow() == second.to_arrow()
