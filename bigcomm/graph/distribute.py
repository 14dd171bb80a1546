"""The build on a Dask cluster: workers read parts, map ids, shuffle entries and keep the blocks."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import getitem
from typing import Any

import pyarrow as pa

from bigcomm.arrays import Array
from bigcomm.engine.cluster import (
    ClusterStore,
    call,
    cluster_errors,
    submit_each,
    submit_evenly,
    worker_threads,
)
from bigcomm.engine.run import Run
from bigcomm.graph.entries import Built, Layout, assemble_block, code_parts, split_chunk
from bigcomm.io.ids.coding import Vocabulary, merge_vocabularies
from bigcomm.io.sources import EdgeSource

Coded = tuple[list[Sequence[Array]], Vocabulary]
Census = tuple[pa.Array, int, int]  # ids, rows, and rows that are missing

TASK_ROWS = 4_000_000  # results of some tens of megabytes, which a worker can spill one by one
FAN_IN = 8


def build_on_cluster(
    source: EdgeSource, directed: bool, nodes: Any, run: Run, reserve: Callable[[int], None]
) -> Built:
    submit = partial(submit_each, run.client)
    tasks = max(worker_threads(run.client), (source.rows or 0) // TASK_ROWS)
    groups = [source.parts[first::tasks] for first in range(min(tasks, len(source.parts)))] or [[]]
    with cluster_errors(), run.stage("read"):
        coded = submit("read", call, [partial(code_parts, group, list) for group in groups])
        census = submit("ids", _census, coded)
        while len(census) > FAN_IN:
            merges = -(-len(census) // FAN_IN)
            census = submit("merge", _merge, [census[first::merges] for first in range(merges)])
        census = submit("merge", partial(_merge, extra=(source.declared_nodes, nodes)), [census])
        built = Built(*census[0].result())
    if not len(built.ids):
        return built
    reserve(len(built.ids))
    layout = Layout(len(built.ids), tasks)
    with cluster_errors(), run.stage("build"):
        split = submit("split", partial(_split, layout, directed), coded, census * len(coded))
        del coded, census
        loops = submit("loops", getitem, split, [-1] * len(split))
        bands = layout.bands * (1 + directed)
        cuts = [(one, band) for band in range(len(bands)) for one in split]
        pieces = submit("shuffle", getitem, *zip(*cuts, strict=True))
        inputs = [pieces[first : first + len(split)] for first in range(0, len(cuts), len(split))]
        sorts = [partial(_assemble, layout, band) for band in bands]
        shards = submit_evenly(run.client, "sort", call, sorts, inputs)
        del split, cuts, pieces, inputs  # Dask keeps a result while its future lives
        built.loops = sum(run.client.gather(loops))
    count = len(layout.bands)
    built.stores = [
        ClusterStore(run.client, layout.bounds, layout.bands, shards[first : first + count])
        for first in range(0, len(shards), count)
    ]
    return built


def _census(coded: Coded) -> Census:
    vocabulary = coded[1]
    return merge_vocabularies([vocabulary])[0], vocabulary.rows, vocabulary.missing


def _merge(counts: list[Census], extra: Sequence[Any] = ()) -> Census:
    ids, rows, missing = zip(*counts, strict=True)
    return merge_vocabularies([], *filter(len, ids), *extra)[0], sum(rows), sum(missing)


def _split(layout: Layout, directed: bool, coded: Coded, census: Census) -> list[Any]:
    """Each band's pieces, and last the number of loops."""
    chunks, vocabulary = coded
    _, (lookup,) = merge_vocabularies([vocabulary], census[0])
    done = [split_chunk(chunk, lookup, layout, directed) for chunk in chunks]
    bands = range(len(layout.bands) * (1 + directed))
    return [*([pieces[band] for pieces, _ in done] for band in bands), sum(n for _, n in done)]


def _assemble(layout: Layout, band: range, groups: list[list[Any]]) -> list[Any]:
    pieces: list[Any] = [partial(list, piece) for group in groups for piece in group]
    bounds = layout.bounds
    return [assemble_block(pieces, i - band.start, bounds[i], layout)[1:] for i in band]
