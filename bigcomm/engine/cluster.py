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
from distributed import Client, KilledWorker, wait

from bigcomm.arrays import Array
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block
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

    def map(
        self, run: Run, task: Callable[..., Value], shared: Sequence[Any], rows: Sequence[Array]
    ) -> list[Value]:
        with cluster_errors():
            # Data sent for a pass has no lineage, so a pass that loses a worker starts again.
            for attempt in range(1, ATTEMPTS + 1):
                try:
                    answers = self._pass(partial(_on_shared, task, shared), rows)
                    break
                except (CancelledError, OSError, KeyError):
                    if attempt == ATTEMPTS:
                        raise
        results = []
        for bounds, (result, written) in zip(self.bounds, answers, strict=True):
            results.append(result)
            for tall, part in zip(rows, written, strict=True):
                tall[bounds] = part
        return results

    def _pass(self, task: Any, rows: Sequence[Array]) -> list[Any]:
        wait(self.shards)
        holders = self.client.who_has(self.shards)
        owned = defaultdict(list)
        for index, shard in enumerate(self.shards):
            owned[min(holders[shard.key], default=None)].append(index)
        answers: dict[int, Any] = {}
        for worker, indices in owned.items():
            cuts = [[self.bounds[block] for block in self.bands[index]] for index in indices]
            parts = [Parts([(b.start, [tall[b] for tall in rows]) for b in cut]) for cut in cuts]
            sent, *parts = self.client.scatter(
                [task, *parts], workers=worker and [worker], direct=True, hash=False, timeout=5
            )
            shards = [self.shards[index] for index in indices]
            futures = submit_each(
                self.client, "pass", _run_shard, shards, parts, [sent] * len(parts)
            )
            answers.update(zip(indices, futures, strict=True))
        gathered = self.client.gather([answers[index] for index in sorted(answers)], direct=True)
        return [answer for shard in gathered for answer in shard.items]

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


def _same(value: Value) -> Value:
    return value


def _on_shared(
    task: Callable[..., Value], shared: Sequence[Any], block: Block, *rows: Any
) -> Value:
    return task(block, *shared, *rows)


def _run_shard(shard: list[Any], parts: Parts, task: Callable[..., Any]) -> Parts:
    answers = []
    for arrays, (start, rows) in zip(shard, parts.items, strict=True):
        rows = [part.copy() for part in rows]  # Dask may run a task twice on the same input
        answers.append((task(Block(start, *arrays), *rows), rows))
    return Parts(answers)


def _derive_shard(shard: list[Any], starts: list[int], task: Callable[..., Block]) -> list[Any]:
    return [task(Block(start, *arrays))[1:] for arrays, start in zip(shard, starts, strict=True)]
