"""Tables that other libraries hold or compute."""

import dask.dataframe as dd
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from bigcomm.errors import InputError
from bigcomm.io.options import ReadOptions
from bigcomm.io.sources import open_edges

LOG = pd.DataFrame({"day": [1, 2, 2], "to": [*"bcd"], "from": [*"abc"], "weight": [1, 2, 3]})
LAZY = {
    "dataset": lambda path: ds.dataset(path).filter(ds.field("day") > 1),
    "scanner": lambda path: ds.dataset(path).scanner(filter=ds.field("day") > 1),
    "polars": lambda path: pl.scan_parquet(path).filter(pl.col("day") > 1),
    "dask": lambda path: dd.read_parquet(path, split_row_groups=True).query("day > 1"),
}


@pytest.mark.parametrize("library", LAZY)
def test_a_lazy_table_keeps_its_filter(read, tmp_path, library):
    LOG.to_parquet(tmp_path / "log.parquet", row_group_size=1)
    assert read(LAZY[library](tmp_path / "log.parquet")).edges == [("b", "c", 2), ("c", "d", 3)]
    LOG[:1].to_parquet(tmp_path / "old.parquet")
    assert read(LAZY[library](tmp_path / "old.parquet")).rows == 0


@pytest.mark.parametrize("library", LAZY)
def test_a_lazy_table_comes_in_batches(tmp_path, library):
    ids = np.arange(600_000)
    table = pa.table({"day": ids, "who": ids, "whom": ids * 2})
    pq.write_table(table, tmp_path / "log.parquet", row_group_size=100_000)
    parts = open_edges(LAZY[library](tmp_path / "log.parquet"), ReadOptions((1, 2))).parts
    sizes = [len(batch.source) for part in parts for batch in part()]
    assert (sum(sizes), max(sizes) < 250_000) == (len(ids) - 2, True)


@pytest.mark.parametrize("library", [*LAZY, "parquet", "pandas", "arrow"])
def test_doubtful_columns_of_typed_tables(read, tmp_path, library):
    frame = pd.DataFrame({"p": [0.5, 0.25], "one": [1, 2], "other": [2, 3], "day": 2})
    frame.to_parquet(path := tmp_path / "log.parquet")
    opener = {**LAZY, "parquet": str, "pandas": pd.read_parquet, "arrow": pq.read_table}[library]
    with pytest.raises(InputError, match=r"(?s)holds fractions.*columns=.*0\.25 +2 +3"):
        read(opener(path))
    assert read(opener(path), columns=("one", "other")).edges == [(1, 2), (2, 3)]


def test_a_failing_polars_query(read, monkeypatch):
    with pytest.raises(InputError, match="Polars query"):
        read(pl.LazyFrame({"from": ["x"], "to": [1]}).cast({"from": pl.Int64}))
    monkeypatch.setattr(pl, "__version__", "1.36.1")
    with pytest.raises(InputError, match=r"1\.38 or later"):
        read(pl.from_pandas(LOG).lazy())


@pytest.mark.parametrize("ends", [["from", "to"], ["who", "whom"]])
def test_named_index_levels_are_columns(read, tmp_path, ends):
    log = LOG.rename(columns=dict(zip(["from", "to"], ends, strict=True)))
    totals = log.groupby(ends).agg(first=("day", "min"), last=("day", "max"))
    totals.to_parquet(tmp_path / "totals.parquet")
    lazy = dd.from_pandas(log, 2).groupby(ends).agg({"day": ["min", "max"]})
    for source in (totals, tmp_path / "totals.parquet", lazy):
        assert read(source).edges == [("a", "b"), ("b", "c"), ("c", "d")]
    assert read(log.groupby(ends).size()).edges == [("a", "b", 1), ("b", "c", 1), ("c", "d", 1)]
    assert read(totals, columns=(0, 1)).edges == [(1, 1), (2, 2), (2, 2)]


def test_one_named_level_is_an_end_only_by_its_name(read):
    assert read(LOG.set_index("from")).edges == read(LOG).edges
    assert read(pd.DataFrame({"row": [7], "a": [1], "b": [2]}).set_index("row")).edges == [(1, 2)]
    with pytest.raises(InputError, match="the index 'who' may be an end"):
        read(pd.DataFrame({"who": [1], "whom": [2], "n": [3]}).set_index("who"))


@pytest.mark.parametrize("labels", [range(4), "abcd"])
def test_a_frame_that_is_an_adjacency_matrix(read, labels):
    frame = nx.to_pandas_adjacency(nx.path_graph(labels))
    for source in (frame, frame.reset_index(drop=True), pl.from_numpy(frame.to_numpy())):
        with pytest.raises(InputError, match="adjacency matrix"):
            read(source)
    assert len(read(frame.to_numpy()).edges) == 3
    assert len(read(frame.stack()).edges) == 6


def test_negative_values_are_seen_anywhere_in_a_typed_column(read, tmp_path):
    table = pa.table({"src": range(999), "dst": range(999), "sign": [1] * 998 + [-1]})
    pq.write_table(table, tmp_path / "e.parquet", row_group_size=100)
    for source in (table, table.to_pandas(), tmp_path / "e.parquet"):
        assert "'sign' is left out. It has negative" in read(source).warnings[0]


def test_lists_of_pairs(read):
    assert read([(1, 2), [2, 2**60 + 1], (3, None)]).edges == [(1, 2), (2, 2**60 + 1)]
    assert read([("a", "b", 0.5), ("b", "c", 2)]).edges == [("a", "b", 0.5), ("b", "c", 2)]
    with pytest.raises(InputError, match="only pairs"):
        read([(1, 2), (1, 2, 3)])
    with pytest.raises(InputError, match="adjacency matrix"):
        read(np.eye(4).tolist())


def test_chunks_whose_narrow_dictionaries_differ(read):
    kind = pa.dictionary(pa.int8(), pa.string())
    ids = pa.chunked_array([[f"{side}{at}" for at in range(100)] for side in "ab"]).cast(kind)
    assert len(read(pa.table({"source": ids, "target": ids})).nodes) == 200


@pytest.mark.parametrize("kind", [int, float, str])
def test_masked_ids_are_missing(read, kind):
    found = read(np.ma.masked_array([[1, 2], [2, 9], [3, 1]], [0, 0, 0, 1, 0, 0]).astype(kind))
    assert (list(map(int, found.nodes)), found.missing) == ([1, 2, 3], 1)


def test_masked_entries_of_a_matrix_are_no_edges(read):
    assert read(np.ma.masked_equal([[0, 1, 9], [1, 0, 0], [9, 0, 0]], 9)).edges == [(0, 1)]
