"""Passes over the blocks on a Dask cluster, through an actor on each worker that holds some.

A pass made of tasks waits on the scheduler several times, for tens of milliseconds in all. A call
to an actor goes straight to its worker. The blocks stay results of tasks, which the actor looks up
for each pass, so Dask still spills them and rebuilds them.
"""

import asyncio
import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from distributed import get_worker

from bigcomm.arrays import Array
from bigcomm.engine.mirror import Mirror
from bigcomm.engine.store import Block, Pass
from bigcomm.engine.versions import same_version

POLL = 0.1  # seconds between two looks at whether a silent worker is still there

Item = tuple[int, int, list[Array]]  # a block's place in its shard, its first row, its `rows`
Answer = tuple[Any, list[Array | None]]  # the task's result, and the `rows` that it changed


class WorkerLostError(Exception):
    """A worker is gone, or no longer has a shard."""


@dataclass
class Order:
    """One worker's part of a pass. Dask sends a dataclass as one pickle, not item by item."""

    task: Callable[..., Any]
    shared: Sequence[Any]
    marked: int  # the length of `marks`
    shards: dict[str, list[Item]]


@dataclass
class Reply:
    shards: dict[str, list[Answer]] = field(default_factory=dict)
    marks: Any = None  # packed bits
    error: Exception | None = None  # kept apart from the errors of the connection


class PassActor:
    """It lives on a worker for one call."""

    def __init__(self) -> None:
        self._mirror = Mirror()

    async def run(self, order: Order) -> Reply:
        worker, shared = get_worker(), self._mirror.apply(order.shared)
        marks = [np.zeros(order.marked, bool)] if order.marked else []
        reply, waiting = Reply(), iter(order.shards.items())

        def run_block(arrays: Sequence[Array], start: int, given: list[Array]) -> Answer:
            rows = [part.copy() for part in given]
            result = order.task(Block(start, *arrays), *shared, *rows, *marks)
            pairs = zip(rows, given, strict=True)
            return result, [new if new.tobytes() != old.tobytes() else None for new, old in pairs]

        def run_shard(shard: list[Any], items: list[Item]) -> list[Answer]:
            return [run_block(shard[place], start, rows) for place, start, rows in items]

        async def work() -> None:
            for key, items in waiting:
                if key not in worker.data:
                    raise WorkerLostError
                reply.shards[key] = await asyncio.to_thread(run_shard, worker.data[key], items)

        try:
            await asyncio.gather(*(work() for _ in range(worker.state.nthreads)))
        except Exception as error:
            return Reply(error=error)
        reply.marks = np.packbits(marks[0]) if marks else None
        return reply


class Actors:
    """One call's actors on a cluster, and what it knows of where the shards are."""

    def __init__(self, client: Any) -> None:
        self._client, self._was_direct = client, client.direct_to_workers
        self._lock = threading.Lock()
        if self._was_direct is None:  # else all the data would pass through the scheduler
            client.direct_to_workers = True
        self._forget()

    def close(self) -> None:
        self._forget()
        self._client.direct_to_workers = self._was_direct

    def _forget(self) -> None:
        self._holders: dict[str, str] = {}
        self._actors: dict[str, tuple[Any, Any]] = {}  # a worker's actor, and its future
        self._mirror = Mirror()
        self._current: set[str] = set()  # the workers that took part in the last pass

    def run(self, job: Pass, work: Sequence[tuple[Any, list[Item]]]) -> list[Reply]:
        """Run the job on these items of these shards, or raise `WorkerLostError`."""
        with self._lock:  # each pass builds on the one before
            try:
                self._locate([shard for shard, _ in work if shard.key not in self._holders])
                return self._send(job, work)
            except BaseException:
                self._forget()
                raise

    def _send(self, job: Pass, work: Sequence[tuple[Any, list[Item]]]) -> list[Reply]:
        owned: dict[str, dict[str, list[Item]]] = defaultdict(dict)
        for shard, items in work:
            owned[self._holders[shard.key]][shard.key] = items
        patches, marked = (
            self._mirror.patches(job.shared),
            0 if job.marks is None else len(job.marks),
        )
        calls = []
        for worker, shards in owned.items():
            order = Order(
                job.task, patches if worker in self._current else job.shared, marked, shards
            )
            actor, future = self._actors[worker]
            try:
                calls.append((actor.run(order), partial(self._is_held, future, worker)))
            except (RuntimeError, ValueError) as error:  # Dask's words for a lost actor
                raise WorkerLostError from error
        self._current = set(owned)
        replies = [_wait(*call) for call in calls]
        for reply in replies:
            if reply.error is not None:
                raise reply.error
        return replies

    def _locate(self, shards: list[Any]) -> None:
        if not shards:
            return
        for shard in shards:
            if (error := shard.exception()) is not None:  # it waits, and fetches no data
                raise error
        holders = self._client.who_has(shards)
        if not all(holders.get(shard.key) for shard in shards):
            raise WorkerLostError
        self._holders |= {shard.key: min(holders[shard.key]) for shard in shards}
        submit = partial(self._client.submit, same_version(PassActor), actor=True)
        futures = {
            worker: submit(key=f"bigcomm-actor-{uuid.uuid4().hex}", workers=[worker])
            for worker in set(self._holders.values()) - self._actors.keys()
        }
        with self._client.as_current():  # an actor belongs to the client that is current
            for worker, future in futures.items():
                self._actors[worker] = _wait(future, partial(self._has_worker, worker)), future

    def _has_worker(self, worker: str) -> bool:
        return worker in self._client.nthreads()

    def _is_held(self, future: Any, worker: str) -> bool:
        """A call to an actor that `rebalance` has moved never ends, nor raises."""
        return worker in self._client.who_has([future]).get(future.key, ())


def _wait(future: Any, alive: Callable[[], bool]) -> Any:
    """Its result, however long that takes. Dask would go on calling a dead worker for a while."""
    while True:
        try:
            return future.result(POLL)
        except TimeoutError:
            if not alive():
                raise WorkerLostError from None
        except OSError as error:
            raise WorkerLostError from error
