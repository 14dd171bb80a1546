"""Building on a real cluster on the loopback address."""

import os

import dask.dataframe as dd
import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster

import bigcomm
from bigcomm.errors import InputError

ENDS = np.random.default_rng(0).integers(300, size=(2, 3000))
EDGES = pa.table({"source": ENDS[0], "target": ENDS[1]})


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as connected:
        yield connected


def assert_same(first, second):
    assert (first.ids, first.sides) == (second.ids, second.sides)
    assert (first.to_scipy() != second.to_scipy()).nnz == 0
    assert first.report["input"] == second.report["input"]


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: duckdb.from_arrow(table).filter("source >= 0"),
        pa.Table.to_reader,
        ds.dataset,
        lambda table: pl.from_arrow(table).lazy(),
        lambda table: dd.from_pandas(table.to_pandas(), 11).persist(),
    ],
    ids=["DuckDB", "stream", "dataset", "Polars", "Dask"],
)
def test_lazy_sources(client, convert):
    assert_same(bigcomm.load(convert(EDGES), client=client), bigcomm.load(EDGES))


@pytest.mark.parametrize("kind", [pa.int64(), pa.string()], ids=str)
def test_sides_and_counts(client, tmp_path, kind):
    table = pa.table({"user_id": EDGES[0].cast(kind), "item_id": EDGES[1].cast(kind)})
    for part in range(3):
        pq.write_table(table.slice(1000 * part, 1000), tmp_path / f"{part}.parquet")
    options = {"bipartite": True, "count_repeats": True, "nodes": {"item_id": [999]}}
    assert_same(bigcomm.load(tmp_path, client=client, **options), bigcomm.load(table, **options))


def test_what_only_all_parts_together_show(client, tmp_path):
    (tmp_path / "a.csv").write_text("user_id,item_id\n1,2\n3,4\n")
    (tmp_path / "b.csv").write_text("user_id,item_id\n5,1\n6,7\n")
    with pytest.raises(InputError, match="bipartite=True"):
        bigcomm.load(tmp_path, client=client)
    (tmp_path / "c.csv").write_text("user_id,item_id\n5,1\n6,7\nNaN,7\n")
    with pytest.warns(bigcomm.BigcommWarning, match=r"c\.csv, line 4: the id 'NaN'"):
        bigcomm.load(tmp_path, client=client, bipartite=True)


def test_a_lost_workers_blocks_are_not_rebuilt_from_another_input(client, tmp_path):
    kept, replaced = tmp_path / "kept.csv", tmp_path / "replaced.csv"
    for path in (kept, replaced):
        path.write_text("1,2\n2,3\n3,4\n")
    graphs = [bigcomm.load(path, client=client) for path in (kept, replaced)]
    before = replaced.stat()
    replaced.write_text("1,2\n2,4\n3,4\n")  # of the same size, ids and time
    os.utime(replaced, ns=(before.st_atime_ns, before.st_mtime_ns))
    client.restart_workers(list(client.nthreads()))
    assert_same(graphs[0], bigcomm.load(kept))
    with pytest.raises(InputError, match="has changed since it was first read"):
        graphs[1].to_scipy()
