"""What this process may use: processors and memory, container quotas included."""

import math
import os
import re
import sys
from functools import cache
from pathlib import Path

import psutil

from bigcomm.errors import ParameterError

CGROUP = Path("/sys/fs/cgroup")
STATUS = Path("/proc/self/status")


@cache
def _numbers(group: Path, *names: str) -> list[int]:
    """The numbers in these control-group files; none where there is no limit."""
    try:
        return [int(word) for name in names for word in (group / name).read_text().split()]
    except (OSError, ValueError):
        return []


def usable_cpus() -> int:
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    quota = _numbers(CGROUP, "cpu.max") or _numbers(
        CGROUP, "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"
    )
    if quota and quota[0] > 0:
        return min(count, math.ceil(quota[0] / quota[1]))
    return count


def free_memory() -> int:
    free = int(psutil.virtual_memory().available)
    for folder, limit, used in (
        ("", "memory.max", "anon"),
        ("memory/", "memory.limit_in_bytes", "total_rss"),
    ):
        if (quota := _numbers(CGROUP, folder + limit)) and quota[0] < 2**60:
            # The group's page cache gives way, so only its anonymous memory counts.
            words = (CGROUP / folder / "memory.stat").read_text().split()
            usage = dict(zip(words[::2], words[1::2], strict=True))
            return min(free, quota[0] - int(usage.get(used, 0)))
    return free


_process = cache(psutil.Process)


def resident_memory() -> int:
    return int(_process(os.getpid()).memory_info().rss)


def peak_memory() -> int:
    """The highest resident memory of this process so far, in bytes."""
    if sys.platform == "linux":  # where `ru_maxrss` can be the parent's
        return int(STATUS.read_bytes().partition(b"VmHWM:")[2].split()[0]) * 1024
    if sys.platform == "win32":
        return int(_process(os.getpid()).memory_info().peak_wset)
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def parse_size(size: float | str) -> int:
    """Bytes from a number or a text. kB, MB and GB are powers of 1000; KiB, MiB and GiB of 1024.

    >>> parse_size("1.5GB"), parse_size("2 MiB")
    (1500000000, 2097152)
    """
    match = re.fullmatch(r"(\d+\.?\d*(?:e\+?\d+)?) *(?:([kmgt])(i?))?b?", str(size).strip().lower())
    if not match or float(match[1]) == 0:
        raise ParameterError(f"memory_limit must be bytes or a text such as '2GB', not {size!r}")
    power = " kmgt".index(match[2] or " ")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)


def describe_size(size: float) -> str:
    return f"{size / 1e9:.2f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
