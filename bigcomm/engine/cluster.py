"""Row blocks on the workers of a Dask cluster.

A shard, which is a band of blocks, is the result of a task, so Dask's lineage rebuilds it when its
worker is lost. Per-node arrays stay with the client and travel for each pass: under a split by
rows every worker needs the whole of a product's input anyway.
"""

import logging
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import cycle
from typing import Any, TypeVar

import dask
import numpy as np
from distributed import Client, KilledWorker

from bigcomm.engine.actors import Actors, Item, Reply, WorkerLostError
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block, Pass
from bigcomm.engine.versions import same_version
from bigcomm.errors import ResourceError

Value = TypeVar("Value")

ATTEMPTS = 8  # at one pass; a worker's death can cost two, as the scheduler learns of it late
PATIENCE = 300  # seconds that a cluster may take to start its first worker


def connect(address: str) -> Any:
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ResourceError(f"cannot reach a Dask scheduler at {address}: {error}") from error


def worker_threads(client: Any) -> int:
    """Their number, once there is a worker and all are known to have this version."""
    while not (count := sum(client.nthreads().values())):
        logging.getLogger("bigcomm").warning("waiting for the Dask cluster's first worker")
        try:  # a waiting task is what makes an adaptive cluster grow
            client.submit(int, pure=False).result(PATIENCE)
        except TimeoutError:
            raise ResourceError(
                f"the Dask cluster had no workers for {PATIENCE} s; start some and try again"
            ) from None
    # A worker that has just died fails with an error of another kind, and is no obstacle.
    for outcome in client.run(same_version(int), on_error="return").values():
        if isinstance(outcome, ResourceError):
            raise outcome
        if isinstance(outcome, ImportError):
            raise ResourceError(f"a Dask worker cannot import bigcomm: {outcome}")
    return count


def submit_each(client: Any, name: str, function: Callable[..., Any], *columns: Any) -> list[Any]:
    """`client.map`, without hashing the arguments, and for data that must be in the lineage."""
    keys = [_key(name) for _ in columns[0]]
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        return client.map(same_version(function), *columns, key=keys)


def submit_evenly(client: Any, name: str, function: Callable[..., Any], *columns: Any) -> list[Any]:
    """For shards: tasks dealt to the workers' threads in turn.

    Dask would put each near its inputs, and so may put all on one worker, which then does every
    pass alone.
    """
    counts = client.nthreads()
    turns = sorted((turn, worker) for worker, count in counts.items() for turn in range(count))
    places = cycle([worker for _, worker in turns] or [None])
    submit = partial(client.submit, same_version(function))
    return [
        submit(*arguments, key=_key(name), workers=place, allow_other_workers=bool(place))
        for place, *arguments in zip(places, *columns, strict=False)
    ]


def _key(name: str) -> str:
    return f"bigcomm-{name}-{uuid.uuid4().hex}"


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
        work = [
            (shard, items)
            for shard, band in zip(self.shards, self.bands, strict=True)
            if (items := [self._item(job, at, band) for at in job.blocks if at in band])
        ]
        replies = self._pass(run, job, work)
        by_shard = {key: answers for reply in replies for key, answers in reply.shards.items()}
        answers = [answer for shard, _ in work for answer in by_shard[shard.key]]
        for index, (_, written) in zip(job.blocks, answers, strict=True):
            for tall, part in zip(job.rows, written, strict=True):
                if part is not None:
                    tall[self.bounds[index]] = part
        if job.marks is not None and replies:
            bits = reduce(np.bitwise_or, [reply.marks for reply in replies])
            job.marks[:] |= np.unpackbits(bits, count=len(job.marks)).view(bool)
        return [result for result, _ in answers]

    def _item(self, job: Pass, block: int, band: range) -> Item:
        rows = self.bounds[block]
        return block - band.start, rows.start, [tall[rows] for tall in job.rows]

    def _pass(self, run: Run, job: Pass, work: list[tuple[Any, list[Item]]]) -> list[Reply]:
        """Nothing is written until all have replied, so a pass that loses a worker starts again."""
        if self.client not in run.actors:
            run.actors[self.client] = run.exits.enter_context(closing(Actors(self.client)))
        with cluster_errors():
            for _ in range(ATTEMPTS):
                with suppress(WorkerLostError):
                    return run.actors[self.client].run(job, work)
        raise ResourceError("the Dask cluster keeps losing workers; they may need more memory")

    def derive(
        self, run: Run, task: Callable[..., Block], shared: Sequence[Any], bounds: list[slice]
    ) -> "ClusterStore":
        sent = submit_each(self.client, "shared", _same, [partial(_on_shared, task, shared)])
        starts = [[self.bounds[block].start for block in band] for band in self.bands]
        shards = submit_each(
            self.client, "derive", _derive_shard, self.shards, starts, sent * len(starts)
        )
        return replace(self, bounds=bounds, shards=shards)


def _same(value: Value) -> Value:
    return value


def _on_shared(task: Callable[..., Value], shared: Sequence[Any], block: Block) -> Value:
    return task(block, *shared)


def _derive_shard(shard: list[Any], starts: list[int], task: Callable[..., Block]) -> list[Any]:
    return [task(Block(start, *arrays))[1:] for arrays, start in zip(shard, starts, strict=True)]
