"""Forks, threads, quotas and kernel caches."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from threadpoolctl import threadpool_info

import bigcomm
from bigcomm.engine import machine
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


@pytest.mark.parametrize(
    ("files", "cpus"),
    [
        ({"cpu.max": "200000 100000"}, 2),
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu.max": "max 100000"}, 64),
        ({"cpu/cpu.cfs_quota_us": "250000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_container_cpu_quotas(files, cpus, tmp_path, monkeypatch):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    assert machine.usable_cpus() == cpus


def test_container_memory_quota(tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text("50000000\n")
    (tmp_path / "memory.stat").write_text("anon 20000000\nfile 25000000\n")
    monkeypatch.setattr(machine, "CGROUP", tmp_path)
    assert machine.free_memory() == 30_000_000
    with pytest.raises(bigcomm.ResourceError, match="needs about"):
        labels()


def test_threads_keep_order_nest_and_pass_on_the_first_error():
    threads = Threads(3)
    assert threads.map(lambda n: sum(threads.map(abs, range(n))), range(5)) == [0, 0, 1, 3, 6]
    with pytest.raises(ZeroDivisionError):
        threads.map(lambda n: 1 / n, range(-50, 50))
    assert threads.map(abs, [-1, -2]) == [1, 2]
    threads.close()


KERNEL = """
import logging, numpy as np
from bigcomm.kernels.components import flatten_trees
logging.basicConfig(level="INFO")
parents = np.array([0, 0, 1], "{}")
flatten_trees(parents)
assert not parents.any()
"""


def start_kernel(cache, kind="int32", before=""):
    return subprocess.Popen(
        [sys.executable, "-c", before + KERNEL.format(kind)],
        env={**os.environ, "NUMBA_CACHE_DIR": str(cache)},
        stderr=subprocess.PIPE,
        text=True,
    )


def compiled(process):
    messages = process.communicate()[1]
    assert process.returncode == 0, messages
    return "compiling" in messages


def test_cold_processes_share_a_cache_that_then_works_read_only(tmp_path):
    kinds = ["int32", "int32", "int64"]
    assert any([compiled(cold) for cold in [start_kernel(tmp_path, kind) for kind in kinds]])  # noqa: C419
    assert len(list(tmp_path.rglob("*.*"))) == 2
    # Permissions do not bind root, so refuse every write instead.
    read_only = "import pathlib; pathlib.Path.write_bytes = pathlib.Path.mkdir = None\n"
    assert not any(compiled(start_kernel(tmp_path, kind, read_only)) for kind in kinds[1:])


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert compiled(start_kernel(tmp_path / "file" / "cache"))


@pytest.mark.parametrize(("n", "count"), [(1, 1), (8192, 1), (8193, 2), (17_000, 4), (70_000, 9)])
def test_row_blocks_cover_the_rows_and_share_a_few_evenly(n, count):
    blocks = row_blocks(n)
    assert len(blocks) == count
    assert [row for block in blocks for row in range(n + 1)[block]] == list(range(n))
