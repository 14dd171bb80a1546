"""One contender's process. It imports that contender's libraries and no other's."""

import json
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import median
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bigcomm.engine.machine import peak_memory

DIRECTED = ("di-sim", "d-score")
ESTIMATES = {"estimate-k": "auto", "bethe-hessian": "bethe-hessian"}
LOOP_SECONDS = 0.5


@dataclass
class Job:
    path: str
    K: int
    warm_up: str
    threads: int
    loaded: bool = False
    planted: bool = False  # known to have no loops, repeats or gaps in its ids to look for
    stages: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.stages[name] = self.stages.get(name, 0) + time.perf_counter() - began


# A contender loads a job's graph and returns the function that solves it. That function gives
# the nodes and their labels, or only K.
Solve = Callable[[], tuple[Any, Any] | int]


def ours(job: Job, method: str = "auto", **options: Any) -> Solve:
    import bigcomm

    options.setdefault("threads", job.threads)
    source: Any = job.path
    K = None if options.pop("free", False) or method == "leiden" else job.K
    if job.loaded:
        engine = {key: options.get(key) for key in ("threads", "memory_limit", "client")}
        source = bigcomm.load(job.path, directed=method in DIRECTED, **engine)

    def solve() -> tuple[Any, Any] | int:
        if method in ESTIMATES:
            return bigcomm.estimate_k(source, method=ESTIMATES[method], **options).K
        result = bigcomm.detect(source, K, method=method, **options)
        job.stages.update(result.report["seconds"])
        return result.nodes, result.labels

    return solve


def contender(name: str) -> Callable[[Job], Solve]:
    """From a name such as `plm`, `scipy:score` or `bigcomm:rsc,memory_limit=2GB`.

    `bigcomm,free=true` is not told K.
    """
    name, *settings = name.split(",")
    family, _, method = name.partition(":")
    options: dict[str, Any] = dict(setting.split("=", 1) for setting in settings)
    for key, text in options.items():
        with suppress(ValueError):
            options[key] = json.loads(text)
    if method:
        options["method"] = method
    if family == "bigcomm":
        if workers := options.pop("workers", None):
            from distributed import Client

            options["client"] = Client(
                n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            )
        return partial(ours, **options)
    from benchmarks.peers import PEERS

    return partial(PEERS[family], **options)


def measure(load: Callable[[Job], Solve], job: Job) -> tuple[dict, Any]:
    load(replace(job, path=job.warm_up, K=4, planted=True, stages={}))()
    solve = load(job) if job.loaded else lambda: load(job)()
    times, peak = [], 0
    while sum(times) < LOOP_SECONDS:
        job.stages.clear()
        began = time.perf_counter()
        answer = solve()
        times.append(time.perf_counter() - began)
        peak = peak or peak_memory()
    return {"seconds": median(times), "peak_memory": peak, "stages": job.stages}, answer


def main() -> None:
    name, description, destination = sys.argv[1:]
    job = Job(**json.loads(description))
    warnings.simplefilter("ignore")
    pa.set_cpu_count(job.threads)
    record, answer = measure(contender(name), job)
    if isinstance(answer, tuple):
        pq.write_table(pa.table(list(answer), ["node", "community"]), destination)
    else:
        record["K"] = answer
    print(json.dumps(record))


if __name__ == "__main__":
    main()
