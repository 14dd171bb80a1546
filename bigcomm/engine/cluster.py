"""Row blocks on the workers of a Dask cluster.

A shard, which is a band of blocks, is the result of a task, so Dask's lineage rebuilds it when its
worker is lost. Per-node arrays stay with the client and travel for each pass: under a split by
rows every worker needs the whole of a product's input anyway.
"""

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import dask
import numpy as np
from distributed import Client, KilledWorker, wait

from bigcomm.engine.run import Run
from bigcomm.engine.store import Block, Pass
from bigcomm.errors import ResourceError

Value = TypeVar("Value")

ATTEMPTS = 4


def connect(address: str) -> Any:
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ResourceError(f"cannot reach a Dask scheduler at {address}: {error}") from error


def worker_threads(client: Any) -> int:
    if not (count := sum(client.nthreads().values())):
        raise ResourceError("the Dask cluster has no workers; start some and try again")
    return count


def submit_each(client: Any, name: str, function: Callable[..., Any], *columns: Any) -> list[Any]:
    """`client.map`, without hashing the arguments, and for data that must be in the lineage."""
    keys = [f"bigcomm-{name}-{uuid.uuid4().hex}" for _ in columns[0]]
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        return client.map(function, *columns, key=keys)


def call(function: Callable[..., Value], *args: Any) -> Value:
    """Arguments bound in a `partial` reach the worker as they are; Dask rewrites bare ones."""
    return function(*args)


@contextmanager
def cluster_errors() -> Iterator[None]:
    try:
        yield
    except (KilledWorker, CancelledError) as error:
        raise ResourceError(
            f"the Dask cluster lost a task for good; its workers may need more memory: {error}"
        ) from error


@dataclass(frozen=True)
class ClusterStore:
    client: Any
    bounds: list[slice]
    bands: list[range]
    shards: list[Any]  # futures of lists of (indptr, indices, weights)
    engine: str = "dask"

    def map(self, run: Run, job: Pass) -> list[Any]:
        with cluster_errors():
            # Data sent for a pass has no lineage, so a pass that loses a worker starts again.
            for attempt in range(1, ATTEMPTS + 1):
                try:
                    answers = self._pass(job)
                    break
                except (CancelledError, OSError, KeyError):
                    if attempt == ATTEMPTS:
                        raise
        results = []
        blocks = (answer for shard in answers for answer in shard.items)
        for index, (result, written) in zip(job.blocks, blocks, strict=True):
            results.append(result)
            for tall, part in zip(job.rows, written, strict=True):
                tall[self.bounds[index]] = part
        if job.marks is not None:
            for shard in answers:
                job.marks[np.unpackbits(shard.marks, count=len(job.marks)).view(bool)] = True
        return results

    def _pass(self, job: Pass) -> list["Parts"]:
        wait(self.shards)
        holders = self.client.who_has(self.shards)
        task = partial(_on_shared, job.task, job.shared)
        run_shard = partial(_run_shard, 0 if job.marks is None else len(job.marks))
        owned = defaultdict(list)
        for index, (shard, band) in enumerate(zip(self.shards, self.bands, strict=True)):
            cuts = [(at - band.start, self.bounds[at]) for at in job.blocks if at in band]
            items = [(at, cut.start, [tall[cut] for tall in job.rows]) for at, cut in cuts]
            if items:
                owned[min(holders[shard.key], default=None)].append((index, Parts(items)))
        answers: dict[int, Any] = {}
        for worker, work in owned.items():
            indices, parts = [index for index, _ in work], [parts for _, parts in work]
            sent, *parts = self.client.scatter(
                [task, *parts], workers=worker and [worker], direct=True, hash=False, timeout=5
            )
            shards = [self.shards[index] for index in indices]
            futures = submit_each(
                self.client, "pass", run_shard, shards, parts, [sent] * len(parts)
            )
            answers.update(zip(indices, futures, strict=True))
        return self.client.gather([answers[index] for index in sorted(answers)], direct=True)

    def derive(
        self,
        run: Run,
        task: Callable[..., Block],
        shared: Sequence[Any],
        bounds: list[slice],
        consume: bool,
    ) -> "ClusterStore":
        sent = submit_each(self.client, "shared", _same, [partial(_on_shared, task, shared)])
        starts = [[self.bounds[block].start for block in band] for band in self.bands]
        shards = submit_each(
            self.client, "derive", _derive_shard, self.shards, starts, sent * len(starts)
        )
        if consume:
            self.shards.clear()
        return replace(self, bounds=bounds, shards=shards)


@dataclass
class Parts:
    """One item for each block of a shard, which Dask sends as one pickle, not item by item."""

    items: list[Any]
    marks: Any = None  # packed bits


def _same(value: Value) -> Value:
    return value


def _on_shared(
    task: Callable[..., Value], shared: Sequence[Any], block: Block, *rows: Any
) -> Value:
    return task(block, *shared, *rows)


def _run_shard(marked: int, shard: list[Any], parts: Parts, task: Callable[..., Any]) -> Parts:
    answers, marks = [], np.zeros(marked, bool)
    for place, start, rows in parts.items:
        rows = [part.copy() for part in rows]  # Dask may run a task twice on the same input
        arguments = [*rows, marks] if marked else rows
        answers.append((task(Block(start, *shard[place]), *arguments), rows))
    return Parts(answers, np.packbits(marks))


def _derive_shard(shard: list[Any], starts: list[int], task: Callable[..., Block]) -> list[Any]:
    return [task(Block(start, *arrays))[1:] for arrays, start in zip(shard, starts, strict=True)]
