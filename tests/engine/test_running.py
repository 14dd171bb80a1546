"""Forks and threads."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from threadpoolctl import threadpool_info

import bigcomm
from bigcomm.engine.threads import Threads, row_blocks


def labels(_=None):
    edges = bigcomm.models.planted(20_000, 150_000, 4, 0.2).edges(seed=0)
    return bigcomm.detect(edges, 4, threads=2).labels.tolist()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_and_two_threads_agree_with_the_parent():
    expected = labels()
    settings = pa.cpu_count(), threadpool_info()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(labels).get(60) == expected
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(labels, range(4))) == [expected] * 4
    assert (pa.cpu_count(), threadpool_info()) == settings


def test_threads_keep_order_nest_and_pass_on_the_first_error():
    threads = Threads(3)
    assert threads.map(lambda n: sum(threads.map(abs, range(n))), range(5)) == [0, 0, 1, 3, 6]
    with pytest.raises(ZeroDivisionError):
        threads.map(lambda n: 1 / n, range(-50, 50))
    assert threads.map(abs, [-1, -2]) == [1, 2]
    threads.close()


@pytest.mark.parametrize(("n", "count"), [(1, 1), (8192, 1), (8193, 2), (17_000, 3), (70_000, 9)])
def test_row_blocks_cover_the_rows(n, count):
    blocks = row_blocks(n)
    assert len(blocks) == count
    assert [row for block in blocks for row in range(n + 1)[block]] == list(range(n))
