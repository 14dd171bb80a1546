"""After `bigcomm warmup`, no job needs a kernel with other argument types.

The jobs run in a fresh process, which is this file as a script.
"""

import json
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, LocalCluster
from numba.core.dispatcher import Dispatcher
from scipy import sparse

import bigcomm
from benchmarks import hard_graphs
from bigcomm import models
from bigcomm.cli.main import COMMANDS, main
from bigcomm.engine.spill import Spill
from bigcomm.methods.table import METHODS
from bigcomm.spectral_embedding import embed

LINES = {
    "generate": "-n 3000 -K 4 --weights poisson -o e.csv --labels truth.csv",
    "info": "e.csv",
    "estimate-k": "e.csv --directed",
    "detect": "e.csv --hierarchy -o c.parquet --previous c.parquet",
    "evaluate": "c.parquet truth.csv",
    "plot": "e.csv c.parquet -o page.png",
    "describe": "e.csv c.parquet -o page.html",
}


def signatures():
    modules = [each for name, each in list(sys.modules.items()) if "bigcomm.kernels." in name]
    kernels = (each for module in modules for each in vars(module).values())
    return {
        f"{kernel.__name__}{types}"
        for kernel in kernels
        if isinstance(kernel, Dispatcher)
        for types in kernel.signatures
    }


def read_sources():
    edges = models.planted(500, 4000, 3).weighted().edges()
    for kind in (pa.int32(), pa.uint64(), pa.float64(), pa.string()):
        table = edges.cast(pa.schema({"source": kind, "target": kind, "weight": pa.float64()}))
        pq.write_table(table, "e.parquet")
        for source in (table, table.to_pandas(), "e.parquet"):
            bigcomm.load(source, bipartite=True)
    matrix = bigcomm.load(edges).to_scipy()
    for source in (matrix > 0, matrix[:100].toarray(), sparse.coo_array(matrix, dtype=np.float32)):
        bigcomm.load(source)
    bigcomm.load(bigcomm.load(edges).to_igraph())
    star = np.column_stack([np.zeros(50_000, int), np.arange(50_000, 0, -1)])
    bigcomm.load(np.vstack([star, star]))
    models.mmsb(np.full((50, 2), 0.5), [[0.9, 0.1], [0.1, 0.9]], directed=True).sample()


def run_methods(**options):
    edges = models.planted(2000, 20_000, 5).weighted().edges()
    for method in METHODS:
        bigcomm.detect(edges, None if method == "leiden" else 5, method=method, **options)
    earlier = bigcomm.detect(edges[1000:], hierarchy=True, max_size=200, **options)
    for method in ("auto", "leiden"):
        for option in ({"previous": earlier}, {"fixed": earlier.to_arrow()[:99]}):
            bigcomm.detect(edges, method=method, hierarchy=True, **option, **options)


def run_solvers():
    graph = models.planted(1500, 40_000, 40, 0.1).sample()
    for K in (1, 2, 9, 40):
        embed(graph, K, "score+")
        for method in ("mixed", "svm-cone", "occam"):
            bigcomm.detect(graph, K, method=method)
    graph = models.planted(900, 20_000, 10, 0.1).sample()
    for solver in ("arpack", "lobpcg"):
        bigcomm.detect(graph, 10, method="rsc-tau", solver=solver)
        bigcomm.estimate_k(graph, method="eigengap", max_k=10, solver=solver)
    bigcomm.estimate_k(graph, method="bethe-hessian")


def run_hard_graphs():
    for draw in (*hard_graphs.NEEDED, hard_graphs.noise, hard_graphs.lattice):
        edges, truth = draw(0.1, np.random.default_rng(0))
        for K in (None, int(truth.max()) + 1):
            bigcomm.detect(edges, K, bipartite=False)


def compiled_after_warmup():
    assert main(["warmup"]) == 0
    warmed = signatures()
    for command in sorted(COMMANDS.keys() - {"warmup"}, key=list(LINES).index):
        assert main([command, *LINES[command].split()]) == 0
    for job in (read_sources, run_methods, run_solvers, run_hard_graphs):
        job()
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster) as client:
        run_methods(client=client)
        (on_worker,) = client.run(signatures).values()
    Spill.budget = property(lambda _: 0, lambda *_: None)  # all edges go to disk
    run_methods()
    assert on_worker
    return sorted((signatures() | on_worker) - warmed)


def test_no_job_compiles_after_warmup(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    done = subprocess.run([sys.executable, __file__], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1]) == []


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(compiled_after_warmup()))
