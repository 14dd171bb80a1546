"""A weighted graph seen without its weights, at no copy of the edges."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bigcomm.arrays import Array
from bigcomm.engine.run import Run
from bigcomm.engine.store import Block, Store, Value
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

    def map(
        self, run: Run, task: Callable[..., Value], shared: Sequence[Any], rows: Sequence[Array]
    ) -> list[Value]:
        return self.store.map(run, _without_weights, (task, *shared), rows)

    def derive(
        self,
        run: Run,
        task: Callable[..., Block],
        shared: Sequence[Any],
        bounds: list[slice],
        consume: bool,
    ) -> Store:
        return self.store.derive(run, _without_weights, (task, *shared), bounds, consume)


def _without_weights(block: Block, task: Callable[..., Value], *arguments: Any) -> Value:
    return task(block._replace(weights=np.empty(0)), *arguments)
