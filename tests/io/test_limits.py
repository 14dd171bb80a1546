"""Small files that unfold into gigabytes are refused within the limit on resident memory."""

import gzip
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import bigcomm

LIMIT = 400_000_000
SCRIPT = f"""
import sys
from bigcomm.engine.machine import peak_memory
from bigcomm.engine.run import start_run
from bigcomm.errors import ResourceError
from bigcomm.graph.build import read_graph
from bigcomm.io.options import ReadOptions
try:
    with start_run(memory_limit={LIMIT}, threads=2) as run:
        print(read_graph(sys.argv[1], ReadOptions(), None, run, int).n_nodes, "nodes")
except ResourceError as error:
    print(error)
print(peak_memory())
"""
BANNER = b"%%MatrixMarket matrix coordinate pattern general\n"


def with_a_gigabyte(start):
    return gzip.compress(start) + gzip.compress(b"1" * 2**22, 1) * 256


def write_long_text(path):
    with pa.output_stream(path) as file:
        for at in range(30_000):
            file.write(b"a%d%b,b\n" % (at, b"x" * 10_000))


def write_long_parquet(path, count, length):
    """300 MB of ids, which take little space in the file."""
    with pq.ParquetWriter(
        path, pa.schema(dict.fromkeys("uv", pa.string())), compression="zstd"
    ) as file:
        ids = pa.array([f"{at}{'x' * length}" for at in range(count)])
        file.write_table(
            pa.table(
                {
                    "u": pa.chunked_array([ids] * (300_000_000 // length // count)),
                    "v": ["b"] * (300_000_000 // length),
                }
            )
        )


FILES = {
    "nodes.mtx": (
        lambda path: path.write_bytes(BANNER + b"30000000 30000000 1\n1 2\n"),
        "30,000,000 nodes",
    ),
    "nodes.net": (
        lambda path: path.write_bytes(b"*Vertices 30000000\n*Edges\n1 2\n"),
        "30,000,000 nodes",
    ),
    "line.mtx.gz": (
        lambda path: path.write_bytes(with_a_gigabyte(BANNER + b"3 3 1\n")),
        "line 3 is longer",
    ),
    "line.gml.gz": (lambda path: path.write_bytes(with_a_gigabyte(b"graph [")), "is read whole"),
    "ids.csv.zst": (write_long_text, "mapping the ids"),
    "ids.parquet": (lambda path: write_long_parquet(path, 100_000, 3000), "mapping the ids"),
    "repeats.parquet": (lambda path: write_long_parquet(path, 20, 20_000), "21 nodes"),
}


@pytest.mark.parametrize("name", FILES)
def test_the_limit_holds(tmp_path, name):
    # Compiling takes memory of its own.
    (tmp_path / "warm.csv").write_text("from,to\na,b\n")
    bigcomm.load(tmp_path / "warm.csv")
    write, outcome = FILES[name]
    write(tmp_path / name)
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT, tmp_path / name], text=True)
    said, peak = printed.splitlines()
    assert outcome in said
    assert int(peak) < LIMIT
