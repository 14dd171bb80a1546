"""From a source to a `Graph`, on this machine's threads or on a cluster."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from bigcomm.arrays import Array
from bigcomm.engine.buffers import release_unused
from bigcomm.engine.machine import resident_memory
from bigcomm.engine.run import Run
from bigcomm.engine.spill import Kept
from bigcomm.engine.store import LocalStore
from bigcomm.errors import InputError
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.components import find_components
from bigcomm.graph.entries import Built, Layout, assemble_block, code_batches, split_chunk
from bigcomm.graph.graph import Graph
from bigcomm.io.ids.census import further_ids, node_lookups, take_census
from bigcomm.io.ids.coding import Coder, Vocabulary
from bigcomm.io.options import ReadOptions
from bigcomm.io.sources import EdgeSource, check_unchanged, open_edges

MAX_READERS = 8  # each has its own table of ids
BANDS = 4
SMALL_BATCH = 50_000  # rows that are not worth any care for memory
IN_FLIGHT = 1 << 25  # bytes that readers may take between two looks at the memory
COMPILED_CODE = 90_000_000  # bytes that the first kernels and late imports take


def read_graph(
    source: Any, options: ReadOptions, nodes: Any, run: Run, reserve: Callable[[int], None]
) -> Graph:
    """Open any source that `load` takes, and build its graph within the run's memory."""
    opened = open_edges(source, options, run.room - COMPILED_CODE)
    graph = build_graph(opened, options.directed, nodes, run, reserve)
    check_unchanged(source, opened, options.filesystem)
    return graph


def build_graph(
    source: EdgeSource, directed: bool, nodes: Any, run: Run, reserve: Callable[[int], None]
) -> Graph:
    """`reserve(n)` is called as soon as the nodes are counted, and may refuse the job."""
    if run.client is None:
        built = _build_here(source, directed, nodes, run, reserve)
    else:
        from bigcomm.graph.distribute import build_on_cluster

        built = build_on_cluster(source, directed, nodes, run, reserve)
    if not built.stores:
        raise InputError(f"{source.name} has no edges and no nodes; check that it is the right one")
    with run.stage("components"):
        reverse = Adjacency.measure(built.stores[1], source.weighted, run) if directed else None
        adjacency = Adjacency.measure(built.stores[0], source.weighted, run, reverse)
        adjacency = replace(adjacency, sided=built.sides is not None and not directed)
        component, sizes, two_coloured = find_components(adjacency, run)
    edges = adjacency.entries // (1 if directed else 2)
    ledger = {
        "rows": built.tally.rows,
        "missing": built.tally.missing,
        "self_loops": built.loops,
        "duplicates": built.tally.rows - built.tally.missing - built.loops - edges,
        "edges": edges,
        "nodes": adjacency.n,
        "components": len(sizes),
    }
    report = {
        "source": source.name,
        "input": ledger,
        "directed": directed,
        "bipartite": source.bipartite,
        "weighted": source.weighted,
        "warnings": [*source.warnings, *built.warnings],
    }
    return Graph(built.ids, adjacency, component, sizes, two_coloured, report, built.sides)


def _build_here(
    source: EdgeSource, directed: bool, nodes: Any, run: Run, reserve: Callable[[int], None]
) -> Built:
    # Coded edges, their entries and the blocks may all be on disk, two of them at a time.
    run.spill.require_disk((source.rows or 0) * (44 if source.weighted else 20))
    further = further_ids(source, nodes)

    afford = partial(_afford, run)
    with run.stage("read"), run.bar("reading", source.rows, "rows") as advance:

        def keep(chunk: Sequence[Array]) -> Kept:
            if run.threads.stopping:  # a part may be a whole file, so do not wait for its end
                raise InterruptedError
            advance(len(chunk[0]))
            if len(chunk[0]) > SMALL_BATCH:
                run.reserve(run.taken // 8, "mapping the ids")  # the tables grow in steps
            return run.spill.keep(chunk)

        def read(_: int) -> tuple[list[Kept], Vocabulary]:
            batches = (batch for part in waiting for batch in part())
            return code_batches(batches, Coder(afford, sided=source.sided), source.counted, keep)

        waiting = iter(source.parts)
        coded = run.threads.map(read, range(min(run.threads.count, MAX_READERS, len(source.parts))))
    with run.stage("ids"):
        census, codes = take_census([vocabulary for _, vocabulary in coded], further, afford)
        if source.sides:
            afford(2 * census.ids.nbytes)
        built = Built.of(census, source)
        lookups = node_lookups(census, source.sides is not None, codes)
        del census, codes
    if len(built.ids):
        reserve(len(built.ids))
        jobs = [
            [chunk, lookup] for one, lookup in zip(coded, lookups, strict=True) for chunk in one[0]
        ]
        del coded, lookups
        with run.stage("build"):
            layout = Layout(len(built.ids), BANDS if built.tally.rows > SMALL_BATCH else 1)
            bands, built.loops = _split(jobs, layout, directed, run)
            built.stores = [_assemble(bands, layout, run) for _ in range(1 + directed)]
    return built


def _afford(run: Run, size: int) -> None:
    """Refuse before the tables of ids take `size` bytes that would pass the limit."""

    def needed() -> int:
        return resident_memory() - run.resident + size + IN_FLIGHT

    if needed() > run.room:
        release_unused()
        if (bytes_needed := needed()) > run.room:
            run.reserve(bytes_needed, "mapping the ids")


def _split(
    jobs: list[list[Any]], layout: Layout, directed: bool, run: Run
) -> tuple[list[list[Kept]], int]:
    """Each band's pieces, and the number of loops. A job is [chunk, lookups], emptied when used."""

    def split(job: list[Any]) -> tuple[list[Kept], int]:
        lookups = job.pop()
        pieces, loops = split_chunk(job.pop()(), lookups, layout, directed)
        advance(1)
        return [run.spill.keep(piece) for piece in pieces], loops

    run.spill.end_file()
    with run.bar("splitting", len(jobs), "batches") as advance:
        done = run.threads.map(split, jobs)
    run.spill.end_file()
    count = len(layout.bands) * (1 + directed)
    return [[kept[band] for kept, _ in done] for band in range(count)], sum(n for _, n in done)


def _assemble(bands: list[list[Kept]], layout: Layout, run: Run) -> LocalStore:
    """Use up one matrix's bands. Each is freed with the last block that needs it."""
    bounds = layout.bounds
    jobs = []
    for band in layout.bands:
        pieces = bands.pop(0)
        jobs += [[partial(assemble_block, pieces, i - band.start, bounds[i], layout)] for i in band]

    def assemble(job: list[Any]) -> Kept:
        advance(1)
        return run.spill.keep(job.pop()()[1:])

    with run.bar("sorting", len(jobs), "blocks") as advance:
        return LocalStore(bounds, run.threads.map(assemble, jobs))
