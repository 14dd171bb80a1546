"""From a source to a `Graph`, on this machine's threads or on a cluster."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from bigcomm.arrays import Array, Ints
from bigcomm.engine.run import Run
from bigcomm.engine.spill import Kept
from bigcomm.engine.store import LocalStore
from bigcomm.errors import InputError
from bigcomm.graph.adjacency import Adjacency
from bigcomm.graph.components import components
from bigcomm.graph.entries import Built, Layout, assemble_block, code_parts, split_chunk
from bigcomm.graph.graph import Graph
from bigcomm.io.ids.coding import merge_vocabularies
from bigcomm.io.sources import EdgeSource

MAX_READERS = 8  # each has its own table of ids
BANDS = 4
SMALL_BATCH = 50_000  # rows that are not worth any care for memory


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
        component, sizes = components(adjacency, run)
    edges = adjacency.entries // (1 if directed else 2)
    ledger = {
        "rows": built.rows,
        "missing": built.missing,
        "self_loops": built.loops,
        "duplicates": built.rows - built.missing - built.loops - edges,
        "edges": edges,
        "nodes": adjacency.n,
        "components": len(sizes),
    }
    report = {
        "source": source.name,
        "input": ledger,
        "directed": directed,
        "weighted": source.weighted,
        "warnings": list(source.warnings),
    }
    return Graph(built.ids, adjacency, component, sizes, report)


def _build_here(
    source: EdgeSource, directed: bool, nodes: Any, run: Run, reserve: Callable[[int], None]
) -> Built:
    # Coded edges, their entries and the blocks may all be on disk, two of them at a time.
    run.spill.require_disk((source.rows or 0) * (44 if source.weighted else 20))
    with run.stage("read"), run.bar("reading", source.rows, "rows") as advance:

        def keep(chunk: Sequence[Array]) -> Kept:
            if run.threads.stopping:  # a part may be a whole file, so do not wait for its end
                raise InterruptedError
            advance(len(chunk[0]))
            if len(chunk[0]) > SMALL_BATCH:
                run.reserve(run.taken // 8, "mapping the ids")  # the tables grow in steps
            return run.spill.keep(chunk)

        waiting = iter(source.parts)
        readers = range(min(run.threads.count, MAX_READERS, len(source.parts)))
        coded = run.threads.map(lambda _: code_parts(waiting, keep), readers)
    with run.stage("ids"):
        vocabularies = [vocabulary for _, vocabulary in coded]
        ids, lookups = merge_vocabularies(vocabularies, source.declared_nodes, nodes)
    built = Built(ids, sum(v.rows for v in vocabularies), sum(v.missing for v in vocabularies))
    if len(ids):
        reserve(len(ids))
        jobs = [
            [chunk, lookup] for one, lookup in zip(coded, lookups, strict=True) for chunk in one[0]
        ]
        del coded, vocabularies, lookups
        with run.stage("build"):
            layout = Layout(len(ids), BANDS if built.rows > SMALL_BATCH else 1)
            bands, built.loops = _split(jobs, layout, directed, run)
            built.stores = [_assemble(bands, layout, run) for _ in range(1 + directed)]
    return built


def _split(
    jobs: list[list[Any]], layout: Layout, directed: bool, run: Run
) -> tuple[list[list[Kept]], int]:
    """Each band's pieces, and the number of loops. A job is [chunk, lookup], emptied when used."""

    def split(job: list[Any]) -> tuple[list[Kept], int]:
        lookup: Ints = job.pop()
        pieces, loops = split_chunk(job.pop()(), lookup, layout, directed)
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
