"""The build on a Dask cluster: workers read parts, map ids, shuffle entries and keep the blocks."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from operator import getitem
from typing import Any, NamedTuple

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
from bigcomm.errors import InputError
from bigcomm.graph.entries import Built, Layout, assemble_block, code_batches, split_chunk
from bigcomm.io.formats.frames import Partition
from bigcomm.io.formats.typed import Batches
from bigcomm.io.ids.census import Census, Listed, further_ids, node_lookups, take_census
from bigcomm.io.ids.coding import Coder, Vocabulary, merge_vocabularies, vocabulary_of
from bigcomm.io.sources import EdgeSource, Part

TASK_ROWS = 4_000_000  # results of some tens of megabytes, which a worker can spill one by one
FAN_IN = 8


class Coded(NamedTuple):
    """What one task read. Dask reads it again for a lost worker, and `checksum` tells if alike."""

    chunks: Sequence[Sequence[Array]]
    vocabulary: Vocabulary
    checksum: int


class Counted(NamedTuple):
    census: Census
    checksum: int  # the sum of its tasks'


def build_on_cluster(
    source: EdgeSource, directed: bool, nodes: Any, run: Run, reserve: Callable[[int], None]
) -> Built:
    submit = partial(submit_each, run.client)
    further = further_ids(source, nodes)
    parts = [
        each
        for part in source.parts
        for each in (part.portable() if isinstance(part, Batches) else [part])
    ]
    tasks = max(worker_threads(run.client), (source.rows or 0) // TASK_ROWS)
    with cluster_errors(), run.stage("read"):
        read = partial(_read, source.sided, source.counted)
        if partitions := [part for part in parts if isinstance(part, Partition)]:
            frames = run.client.compute([part.delayed for part in partitions])
            readers = [partial(_read_frame, read, part.read) for part in partitions]
            coded = submit("read", call, readers, frames)
            del frames
        else:
            groups = [parts[first::tasks] for first in range(min(tasks, len(parts)))] or [[]]
            coded = submit("read", call, [partial(read, group) for group in groups])
        counts = submit("ids", _count, coded)
        sums = submit("checksum", getitem, counts, [-1] * len(counts))
        while len(counts) > FAN_IN:
            merges = -(-len(counts) // FAN_IN)
            counts = submit("merge", _merge, [counts[first::merges] for first in range(merges)])
        counts = submit("merge", partial(_merge, further=further), [counts])
        census, checksum = counts[0].result()
        checksums = run.client.gather(sums)
    built = Built.of(census, source)
    if not len(built.ids):
        return built
    reserve(len(built.ids))
    layout = Layout(len(built.ids), tasks)
    with cluster_errors(), run.stage("build"):
        plan = source.name, layout, directed, source.sides is not None
        splits = [partial(_split, *plan, (each, checksum)) for each in checksums]
        split = submit("split", call, splits, coded, counts * len(coded))
        del coded, counts, sums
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


def _read(sided: bool, counted: bool, parts: Sequence[Part]) -> Coded:
    batches = (batch for part in parts for batch in part())
    chunks, vocabulary = code_batches(batches, Coder(sided=sided), counted, list)
    hashed = [ids for ids in (vocabulary.integers, vocabulary.texts) if ids]
    contents: list[Any] = [vocabulary.seen, *chain(*chunks)]
    contents += [buffer for ids in hashed for buffer in ids.buffers() if buffer]
    checksum = 0
    for data in contents:
        checksum = zlib.crc32(data, checksum)
    return Coded(chunks, vocabulary, checksum)


def _read_frame(
    read: Callable[[Sequence[Part]], Coded], batches: Callable[[Any], Any], frame: Any
) -> Coded:
    return read([partial(batches, frame)])


def _count(coded: Coded) -> Counted:
    return Counted(take_census([coded.vocabulary])[0], coded.checksum)


def _merge(counts: list[Counted], further: Sequence[Listed] = ()) -> Counted:
    census, _ = take_census([count.census.vocabulary() for count in counts], further)
    return Counted(census, sum(count.checksum for count in counts))


def _split(
    name: str,
    layout: Layout,
    directed: bool,
    two_sided: bool,
    checksums: tuple[int, int],
    coded: Coded,
    count: Counted,
) -> list[Any]:
    """Each band's pieces, and last the number of loops."""
    if (coded.checksum, count.checksum) != checksums:
        raise InputError(
            f"{name} has changed since it was first read, so the blocks of a lost worker cannot "
            "be rebuilt; run again on input that stays as it is"
        )
    _, codes = merge_vocabularies([coded.vocabulary, vocabulary_of(count.census.ids)])
    (lookups,) = node_lookups(count.census, two_sided, codes[:1])
    done = [split_chunk(chunk, lookups, layout, directed) for chunk in coded.chunks]
    bands = range(len(layout.bands) * (1 + directed))
    return [*([pieces[band] for pieces, _ in done] for band in bands), sum(n for _, n in done)]


def _assemble(layout: Layout, band: range, groups: list[list[Any]]) -> list[Any]:
    pieces: list[Any] = [partial(list, piece) for group in groups for piece in group]
    bounds = layout.bounds
    return [assemble_block(pieces, i - band.start, bounds[i], layout)[1:] for i in band]
