import sys
from importlib import import_module

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsTransformer, kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import bigcomm
from bigcomm.sklearn import CommunityDetection

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")
CANNOT_APPLY = {"check_clustering": "it passes points, whatever the tag pairwise says"}


@parametrize_with_checks([CommunityDetection()], expected_failed_checks=lambda _: CANNOT_APPLY)
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def blobs():
    return make_blobs(400, centers=[[0, 0], [8, 0], [0, 8]], random_state=0)


@pytest.mark.parametrize("method", ["auto", "rsc"])
def test_it_ends_a_pipeline(blobs, method):
    neighbours = KNeighborsTransformer(mode="connectivity", n_neighbors=15)
    labels = make_pipeline(neighbours, CommunityDetection(3, method)).fit_predict(blobs[0])
    assert adjusted_rand_score(blobs[1], labels) > 0.98


def test_the_labels_are_those_of_detect_and_a_row_without_neighbours_has_none(blobs):
    matrix = np.pad(kneighbors_graph(blobs[0], 10).toarray(), (1, 0))
    model = CommunityDetection(None, "leiden", 5, resolution=2, options={"hierarchy": True})
    expected = bigcomm.detect(matrix, method="leiden", seed=5, resolution=2, hierarchy=True)
    np.testing.assert_array_equal(model.fit(matrix).labels_, expected.labels)
    assert model.labels_[0] == -1 and model.n_clusters_ == expected.K and model.result_.levels


def test_a_random_state_gives_the_seed(blobs):
    matrix = kneighbors_graph(blobs[0], 10)
    models = [CommunityDetection(random_state=np.random.RandomState(seed)) for seed in (1, 1, 2)]
    first, again, other = (model.fit(matrix).result_.report["seed"] for model in models)
    assert first == again != other


def test_bad_input_is_a_value_error(blobs):
    for matrix, message in [
        (abs(blobs[0]), "square"),
        (-np.eye(3), "Negative"),
        (np.eye(3), "no edge"),
    ]:
        with pytest.raises(ValueError, match=message):
            CommunityDetection().fit(matrix)


def test_missing_scikit_learn_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    monkeypatch.delitem(sys.modules, "bigcomm.sklearn")
    with pytest.raises(ModuleNotFoundError, match="extra sklearn"):
        import_module("bigcomm.sklearn")
