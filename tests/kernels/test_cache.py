"""The kernel cache, in real processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bigcomm

KERNEL = """
import logging, numpy as np
from bigcomm.kernels.rows import sum_squares
logging.basicConfig(level="INFO")
out = np.empty(1)
sum_squares(np.array([[3, 4]], "{}"), out)
assert out[0] == 25
"""


def start_kernel(cache, kind="float32", before=""):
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
    kinds = ["float32", "float32", "float64"]
    assert any([compiled(cold) for cold in [start_kernel(tmp_path, kind) for kind in kinds]])  # noqa: C419
    assert len(list(tmp_path.rglob("*.*"))) == 2
    # Permissions do not bind root, so refuse every write instead.
    read_only = "import pathlib; pathlib.Path.write_bytes = pathlib.Path.mkdir = None\n"
    assert not any(compiled(start_kernel(tmp_path, kind, read_only)) for kind in kinds[1:])


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert compiled(start_kernel(tmp_path / "file" / "cache"))


def test_an_entry_with_a_zeroed_sector_is_compiled_again_and_mended(tmp_path):
    assert compiled(start_kernel(tmp_path))
    (entry,) = tmp_path.rglob("*.kernel")
    content = bytearray(entry.read_bytes())
    content[512:1024] = bytes(512)
    entry.write_bytes(content)
    assert [compiled(start_kernel(tmp_path)) for _ in range(2)] == [True, False]


PROBE = """
from bigcomm.kernels.jit import kernel
from bigcomm.kernels.probed import stepped

@kernel
def twice(x):
    return stepped(stepped(x))
"""
PROBED = """
from bigcomm.kernels.jit import kernel
STEP = 1

@kernel
def stepped(x):
    return x + STEP
"""
UPGRADE = """
import pathlib, sys
from bigcomm.kernels import probe, probed
file = pathlib.Path(probed.__file__)
file.write_text(file.read_text().replace(*sys.argv[1:]))
print(probe.twice(3), probe.twice.stats.cache_hits.total())
"""


@pytest.mark.parametrize(("old", "new", "value"), [("= 1", "= 10", 23), ("x +", "2 * x +", 15)])
def test_an_upgrade_under_a_running_process_never_caches_old_code_as_new(old, new, value, tmp_path):
    package = shutil.copytree(
        Path(bigcomm.__file__).parent, tmp_path / "bigcomm", ignore=lambda *_: ["__pycache__"]
    )
    (package / "kernels/probe.py").write_text(PROBE)
    (package / "kernels/probed.py").write_text(PROBED)

    def upgrade_and_run(*change):
        command = [sys.executable, "-B", "-c", UPGRADE, *change]
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr
        return [int(word) for word in done.stdout.split()]

    assert upgrade_and_run(old, new) == [5, 0]
    assert [upgrade_and_run("", "") for _ in range(2)] == [[value, 0], [value, 1]]
