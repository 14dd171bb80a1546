"""A weighted graph seen without its weights, at no copy of the edges."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bigcomm.engine.run import Run
from bigcomm.engine.store import Block, Pass, Store
from bigcomm.graph.adjacency import Adjacency


def pattern(graph: Adjacency) -> Adjacency:
    """The graph with a weight of 1 on every edge."""
    reverse = graph.reverse and pattern(graph.reverse)
    degrees = graph.counts.astype(float)
    return Adjacency(_Bare(graph.store), False, graph.counts, degrees, graph.entries, reverse)


@dataclass(frozen=True)
class _Bare:
    store: Store

    @property
    def engine(self) -> str:
        return self.store.engine

    @property
    def bounds(self) -> list[slice]:
        return self.store.bounds

    def map(self, run: Run, job: Pass) -> list[Any]:
        shared = (job.task, *job.shared)
        return self.store.map(run, replace(job, task=_without_weights, shared=shared))

    def derive(
        self, run: Run, task: Callable[..., Block], shared: Sequence[Any], bounds: list[slice]
    ) -> Store:
        return self.store.derive(run, _without_weights, (task, *shared), bounds)


def _without_weights(block: Block, task: Callable[..., Any], *arguments: Any) -> Any:
    return task(block._replace(weights=np.empty(0)), *arguments)
