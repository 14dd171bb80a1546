"""Random graphs in random dialects are read back equal; damaged files end in clear errors."""

import gzip
import os
import random

import igraph
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse

from bigcomm.errors import InputError, ResourceError

# BIGCOMM_FUZZ=100 makes the search a hundred times as long.
SEEDS = range(5 * int(os.environ.get("BIGCOMM_FUZZ", "1")))


def random_ids(rng):
    match rng.randrange(4):
        case 0:
            return rng.sample(range(300), 40)
        case 1:
            return [rng.randrange(-(2**63), 2**63) for _ in range(40)]
        case 2:
            return [rng.choice(["n", "00", "é北", "x#"]) + str(i) for i in range(40)]
    return ["".join(rng.choices("ab,;|\t \"\n\r#%'", k=rng.randint(1, 9))) for _ in range(40)]


def random_file(rng):
    """The text of an edge list, and its rows."""
    ids, weighted = random_ids(rng), rng.random() < 0.4
    edges = [
        (rng.choice(ids), rng.choice(ids), *[rng.randint(1, 40) / 4] * weighted)
        for _ in range(rng.choice([3, 30, 200]))
    ]
    delimiter, ending = rng.choice(",;|\t "), rng.choice(["\n", "\r\n", "\r"])
    awkward = any(set(str(each)) & set(',;|\t "\n\r%') for each in ids)
    quoting, padding = rng.choice([0, 0, 0.5, 1]), rng.choice([0, 0, 2])

    def line(cells):
        cells = [
            '"' + str(cell).replace('"', '""') + '"' if awkward or rng.random() < quoting else cell
            for cell in cells
        ]
        return delimiter.join(f"{cell}{' ' * rng.randint(0, padding)}" for cell in cells)

    rows = [[*edge[:2], *map(str, edge[2:])] for edge in edges]
    if weighted and delimiter == ";":
        rows = [[*row[:2], row[2].replace(".", ",")] for row in rows]
    title = []
    if weighted or awkward or rng.random() < 0.5:
        names = rng.choice([["source", "target"], ["From", "To"], ["SRC_ID", "DST_ID"]])
        rows = [[*names, *["weight"] * weighted], *rows]
        rows = [[at or "id", *row] for at, row in enumerate(rows)] if rng.random() < 0.3 else rows
        order = rng.sample(range(len(rows[0])), len(rows[0]))
        rows = [[row[at] for at in order] for row in rows]
        title = rng.choice([[], ["Edges"], ["An export of all our edges", ""]])
    lines, gaps = (
        [*rng.choice([[], ["# made by, a tool"], ["%", "% 5 5"]]), *title],
        rng.random() < 0.3,
    )
    for row in rows:
        lines += [
            line(row),
            *[rng.choice(["", "  ", '# a "remark'])] * (gaps and rng.random() < 0.1),
        ]
    return rng.choice(["", "\ufeff"]) + ending.join(lines) + rng.choice(["", ending]), edges


@pytest.mark.parametrize("seed", SEEDS)
def test_dialects_round_trip(read_text, small_blocks, seed):
    rng = random.Random(seed)
    for _ in range(30):
        text, edges = random_file(rng)
        packed = rng.random() < 0.2
        data = gzip.compress(text.encode()) if packed else text
        found = read_text(data, "edges.gz" if packed else "edges", pickled=True)
        assert found.edges == sorted(edges), text[:300]


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(min(len(data), rng.choice([40, 10**6])) + 1)
        pieces = [
            b"",
            rng.randbytes(1),
            b"9" * 12,
            data[at // 2 : at],
            *b'" , \n \r # - \0 \t'.split(b" "),
        ]
        data[at : at + rng.choice([0, 1, 1, 5, 10**6] if rng.random() < 0.5 else [1])] = rng.choice(
            pieces
        )
    return bytes(data)


def outcome(read_text, data, name, **options):
    try:
        found = read_text(data, name, **options)
    except (InputError, ResourceError) as error:
        assert name in str(error) or "not UTF-8" in str(error)
        return "refused"
    assert found.rows == found.missing + len(found.edges)
    assert found.nodes == sorted(set(found.nodes))
    return "read"


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_text(read_text, small_blocks, seed):
    rng = random.Random(seed)
    choices = [{}] * 6 + [
        {"header": True},
        {"header": False},
        {"weight": True},
        {"columns": (2, 0)},
    ]
    choices += [{"delimiter": " "}, {"delimiter": "#"}, {"encoding": "utf-16"}]
    outcomes = {
        outcome(
            read_text, damaged(random_file(rng)[0].encode(), rng), "edges", **rng.choice(choices)
        )
        for _ in range(50)
    }
    assert outcomes == {"read", "refused"}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    table = pa.table({"source": list("abcd"), "target": list("bcda"), "weight": [1.0, 2, 3, 4]})
    pq.write_table(table, folder / "edges.parquet")
    with pa.ipc.new_file(folder / "edges.arrow", table.schema) as writer:
        writer.write(table)
    matrix = scipy.sparse.csr_array(np.arange(16.0).reshape(4, 4))
    scipy.io.mmwrite(folder / "edges.mtx", matrix)
    scipy.sparse.save_npz(folder / "edges.npz", matrix, compressed=False)
    graph = igraph.Graph.TupleList(zip(*table.to_pydict().values(), strict=True), weights=True)
    for ending in ("gml", "graphml", "net"):
        graph.write(str(folder / f"edges.{ending}"))
    (folder / "edges.gz").write_bytes(gzip.compress(b"a,b\nb,c\n"))
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_formats(read_text, samples, seed):
    rng = random.Random(seed)
    for name, data in samples.items():
        assert outcome(read_text, data, name) == "read"
        for _ in range(10):
            outcome(read_text, damaged(data, rng), name)
