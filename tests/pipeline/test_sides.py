"""Graphs with two spaces of ids, through every method and from night to night."""

import numpy as np
import pyarrow as pa
import pytest

import bigcomm
from bigcomm.methods.table import METHODS
from bigcomm.metrics import ari

USERS, ITEMS = np.arange(240) // 80, np.arange(90) % 3  # so that one id has two communities


def ratings(seed=0, users=240):
    rates = np.where(USERS[:users, None] == ITEMS, 0.4, 0.015)
    return pa.table(
        list(np.nonzero(np.random.default_rng(seed).random(rates.shape) < rates)), ["user", "item"]
    )


def detect(edges, K=None, **options):
    return bigcomm.detect(edges, K, bipartite=True, **options)


def truth_of(result):
    is_user = np.array(result.to_arrow()["side"].to_pylist()) == "user"
    return np.where(is_user, USERS[result.nodes], result.nodes % 3)


@pytest.mark.parametrize("method", [name for name in METHODS if METHODS[name].kind != "directed"])
def test_communities_hold_both_sides(method):
    result = detect(ratings(), None if method == "leiden" else 3, method=method)
    assert result.to_arrow().column_names[:3] == ["node", "side", "community"]
    assert len(result.labels) == 330 and ari(truth_of(result), result.labels) > 0.95
    assert result.report["structure"] == "bipartite"


@pytest.mark.parametrize("method", ["di-sim", "d-score"])
def test_users_send_and_items_receive(method):
    result = detect(ratings(), 3, method=method)
    assert (result.sender >= 0).sum() == 240 and (result.receiver >= 0).sum() == 90
    for labels in (result.sender, result.receiver):
        assert ari(truth_of(result)[labels >= 0], labels[labels >= 0]) > 0.95


@pytest.mark.parametrize("role", ["previous", "fixed"])
@pytest.mark.parametrize("ending", ["parquet", "csv", None])
def test_an_earlier_result_is_matched_by_node_and_side(ending, role, tmp_path):
    earlier = first = detect(ratings(users=200), hierarchy=True)
    if ending:
        first.write(earlier := tmp_path / f"last.{ending}")
    result = detect(ratings(1), hierarchy=True, **{role: earlier})
    numbers = dict(zip(truth_of(first), first.labels, strict=True))
    assert result.labels.tolist() == [numbers[group] for group in truth_of(result)]


@pytest.mark.parametrize("role", ["previous", "fixed"])
def test_a_table_without_sides_is_refused(role):
    with pytest.raises(bigcomm.InputError, match="side"):
        detect(ratings(), **{role: pa.table({"node": [0, 1], "community": [0, 1]})})
