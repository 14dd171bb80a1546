"""What this process may use: processors and memory, the quotas of its control groups included."""

import math
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

from bigcomm.errors import ParameterError

CGROUP = Path("/sys/fs/cgroup")
PROCESS = Path("/proc/self")


def _text(file: Path) -> str:
    """Empty where the system has no such file."""
    try:
        return file.read_text(errors="replace")
    except OSError:
        return ""


def _numbers(group: Path, *names: str) -> list[int]:
    """The numbers in these files; a group without a limit has "max" or -1, or no file."""
    return [int(word) for name in names for word in _text(group / name).split() if word.isdigit()]


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's control group and of all above it, as each may set a limit.

    Version 1 has a tree for each controller, and version 2 has one without a name. A container
    may see its own group at the root, and none of the path that leads to it.
    """
    for line in _text(PROCESS / "cgroup").splitlines() or ["0::/", f"1:{controller}:/"]:
        _, names, path = line.split(":", 2)
        if not names or controller in names.split(","):
            own = PurePosixPath(path.lstrip("/"))
            yield from (CGROUP / (names and controller) / part for part in (own, *own.parents))


def usable_cpus() -> int:
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for group in _groups("cpu"):
        quota = _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if len(quota) == 2:
            count = min(count, math.ceil(quota[0] / quota[1]))
    return count


def free_memory() -> int:
    memory = psutil.virtual_memory()
    free = int(memory.available)
    for group in _groups("memory"):
        quota = _numbers(group, "memory.max", "memory.limit_in_bytes")
        if quota and quota[0] < memory.total:
            # The group's page cache gives way, so only its anonymous memory counts.
            used = re.search(r"^(?:anon|total_rss) (\d+)", _text(group / "memory.stat"), re.M)
            free = min(free, quota[0] - (int(used[1]) if used else resident_memory()))
    return free


def resident_memory() -> int:
    return int(psutil.Process().memory_info().rss)


def peak_memory() -> int:
    """The highest resident memory of this process so far, in bytes."""
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    # On Linux `ru_maxrss` can be the parent's, but gVisor has nothing else.
    if found := re.search(r"^VmHWM:\s*(\d+)", _text(PROCESS / "status"), re.M):
        return int(found[1]) * 1024
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return max(peak if sys.platform == "darwin" else peak * 1024, resident_memory())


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
