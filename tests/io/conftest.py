import pickle
from collections import Counter
from types import SimpleNamespace

import pytest

from bigcomm.io.formats.typed import Batches
from bigcomm.io.ids.census import further_ids, review, take_census
from bigcomm.io.ids.coding import Coder
from bigcomm.io.options import ReadOptions
from bigcomm.io.sources import open_edges


def read_rows(source, *, nodes=None, coders=2, pickled=False, **options):
    """Everything that reading gives, with the rows as a multiset of tuples of ids."""
    opened = open_edges(source, ReadOptions(**options))
    parts = opened.parts
    if pickled:
        sent = [part.portable() if isinstance(part, Batches) else [part] for part in parts]
        parts = pickle.loads(pickle.dumps([part for group in sent for part in group]))
    workers = [Coder(sided=opened.sided) for _ in range(coders)]
    batches = [batch for part in parts for batch in part()]
    coded = [workers[at % coders].encode(batch) for at, batch in enumerate(batches)]
    vocabularies = pickle.loads(pickle.dumps([worker.finish() for worker in workers]))
    census, lookups = take_census(vocabularies, further_ids(opened, nodes))
    ids = census.ids
    names, edges = ids.to_pylist(), Counter()
    for at, (first, second, weights) in enumerate(coded):
        lookup = lookups[at % coders]
        ends = [
            [names[i] for i in (lookup[end] if len(lookup) else end)] for end in (first, second)
        ]
        edges.update(zip(*ends, *([weights.tolist()] if opened.weighted else []), strict=True))
    return SimpleNamespace(
        nodes=names,
        type=ids.type,
        edges=sorted(edges.elements()),
        rows=census.tally.rows,
        missing=census.tally.missing,
        warnings=opened.warnings + review(census, opened),
        parts=len(parts),
    )


@pytest.fixture
def read():
    return read_rows


@pytest.fixture
def read_text(tmp_path):
    """Read a file that holds the given text or bytes."""

    def read_text(text, name="edges.csv", **options):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_rows(path, **options)

    return read_text


@pytest.fixture
def small_blocks(monkeypatch):
    """Cut even small text files into many parts and blocks."""
    monkeypatch.setattr("bigcomm.io.text.delimited.BLOCK_BYTES", 301)
    monkeypatch.setattr("bigcomm.io.text.delimited._PART_BYTES", 997)
