"""`memory_limit`, held against the real resident memory of a fresh process."""

import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bigcomm
from bigcomm.cli.main import main
from bigcomm.engine.run import start_run
from bigcomm.engine.store import LocalStore
from bigcomm.methods.table import METHODS
from bigcomm.pipeline.memory import memory_needed

QUICK = [("auto", None), ("mixed", 20), ("rsc", None)]
JOB = """
import json, sys, warnings
import bigcomm
from bigcomm.engine.machine import peak_memory

warnings.simplefilter("ignore")
path, options = sys.argv[1], json.loads(sys.argv[2])
try:
    result = bigcomm.detect(path, **options)
    result.write(path + ".out.parquet")
    outcome = result.report["engine"]
except bigcomm.ResourceError as error:
    outcome = str(error)
print(json.dumps([outcome, peak_memory()]))
"""


def weighted(folder, n, edges, K, text=False):
    rng, table = np.random.default_rng(0), bigcomm.models.planted(n, edges, K, 0.2).edges()
    ends = table.take(rng.permutation(len(table))).columns
    if text:
        ends = map(pa.array([f"customer-{node:012}" for node in range(n)]).take, ends)
    columns = [*ends, rng.uniform(1, 2, len(table))]
    pq.write_table(pa.table(columns, ["source", "target", "weight"]), folder / "edges.parquet")
    return folder / "edges.parquet"


def run_within(limit, path, K, method):
    """The engine that served, or the refusal; either way the limit must have held."""
    options = json.dumps({"K": K, "method": method, "memory_limit": limit})
    done = subprocess.run([sys.executable, "-c", JOB, path, options], capture_output=True)
    assert done.returncode == 0, done.stderr
    outcome, peak = json.loads(done.stdout)
    assert peak <= limit, outcome
    return outcome


@pytest.fixture(scope="module")
def compiled():
    """The limit does not count compiling."""
    assert main(["warmup"]) == 0


@pytest.fixture(scope="module")
def customers(tmp_path_factory, compiled):
    return weighted(tmp_path_factory.mktemp("text"), 200_000, 2_000_000, 20, text=True)


@pytest.fixture(scope="module")
def eight_million(tmp_path_factory, compiled):
    return weighted(tmp_path_factory.mktemp("large"), 400_000, 8_000_000, 40)


@pytest.mark.parametrize(
    ("method", "K"),
    [
        pytest.param(method, K, marks=() if (method, K) in QUICK else pytest.mark.slow)
        for method in METHODS
        for K in ([None] if method == "leiden" else [20, None])
    ],
)
def test_the_limit_holds_with_weights_and_text_ids(customers, method, K):
    limit = 700_000_000 if METHODS[method].kind == "directed" else 450_000_000
    assert run_within(limit, customers, K, method) in ("memory", "disk")


def test_a_job_that_cannot_fit_is_refused_within_the_limit(customers):
    assert "needs about" in run_within(450_000_000, customers, 200, "score+")


@pytest.mark.parametrize(("method", "K"), [("rsc", 10), ("auto", 10), ("leiden", None)])
def test_eight_million_weighted_edges_in_400_megabytes(eight_million, method, K):
    assert run_within(400_000_000, eight_million, K, method) == "disk"


def test_thousands_of_communities_need_no_block_where_the_method_holds_none():
    assert memory_needed(32_000, 4000, METHODS["auto"], 2) < 100_000_000
    assert memory_needed(32_000, 4000, METHODS["rsc"], 2) > 2 * 4 * 32_000 * 4000


def test_a_claim_moves_edges_to_disk_and_leaves_them_as_they_were():
    with start_run(threads=2) as run:
        groups = [[np.full(1_000_000, number)] for number in range(4)]
        store = LocalStore([], [run.spill.keep(group) for group in groups])
        assert store.engine == "memory"
        run.reserve(run.room - run.taken - 60_000_000, "a test")
        assert store.engine == "disk" and run.spill.held < 32_000_000
        run.reserve(0, "a smaller claim")
        assert run.spill.budget < 60_000_000
        for kept, group in zip(store.kept, groups, strict=True):
            np.testing.assert_array_equal(kept(), group)
        with pytest.raises(bigcomm.ResourceError, match="too much needs about"):
            run.reserve(run.room, "too much")
