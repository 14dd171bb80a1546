"""Quotas, as containers, systemd, Slurm and gVisor show them."""

import os
from pathlib import Path

import pytest

import bigcomm
from bigcomm.engine import machine

EDGES = Path(__file__).parents[2] / "data" / "planted.csv"
JOB = "system.slice/job/step"


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Lays out these files in place of /sys/fs/cgroup, for a process in these groups."""

    def lay_out(groups, files):
        for name, text in {"self/cgroup": groups, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    monkeypatch.setattr(machine, "CGROUP", tmp_path)
    monkeypatch.setattr(machine, "PROCESS", tmp_path / "self")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    return lay_out


def old_quota(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": f"{quota}\n", f"{folder}/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("groups", "files", "cpus"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        (f"0::/{JOB}", {f"{JOB}/cpu.max": "300000 100000"}, 3),
        (f"0::/{JOB}", {f"{JOB}/cpu.max": "max 100000", "system.slice/cpu.max": "4000 1000"}, 4),
        ("0::/elsewhere", {f"{JOB}/cpu.max": "300000 100000"}, 64),
        ("3:cpu,cpuacct:/docker/unseen", old_quota("cpu", 250000), 3),
        (f"4:memory:/\n3:cpu,cpuacct:/{JOB}\n0::/", old_quota(f"cpu/{JOB}", 500000), 5),
        ("3:cpu:/", old_quota("cpu", -1), 64),
        ("", old_quota("cpu", 200000), 2),
    ],
)
def test_the_least_cpu_quota_above_the_process_counts(system, groups, files, cpus):
    system(groups, files)
    assert machine.usable_cpus() == cpus


@pytest.mark.parametrize(
    ("groups", "folder", "limit", "used"),
    [
        ("0::/", ".", "memory.max", "anon"),
        (f"0::/{JOB}", "system.slice/job", "memory.max", "anon"),
        (f"4:memory:/{JOB}", f"memory/{JOB}", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_memory_quota_is_seen_and_held(system, groups, folder, limit, used):
    stat = f"inactive_anon 5\nfile 25000000\n{used} 20000000\n"
    system(groups, {f"{folder}/{limit}": "50000000\n", f"{folder}/memory.stat": stat})
    assert machine.free_memory() == 30_000_000
    with pytest.raises(bigcomm.ResourceError, match="needs about"):
        bigcomm.detect(EDGES, 4, method="rsc")


def test_a_job_runs_without_memory_stat_or_a_high_water_mark(system):
    limit = machine.resident_memory() + 500_000_000
    system("1:memory:/", {"memory/memory.limit_in_bytes": str(limit), "self/status": "VmRSS: 5 kB"})
    assert machine.free_memory() == pytest.approx(500_000_000, rel=0.01)
    resident = machine.resident_memory()
    assert resident <= bigcomm.detect(EDGES, 4, method="rsc").report["peak_memory"] < 1e12
