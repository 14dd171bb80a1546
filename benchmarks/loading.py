"""Race `bigcomm.load` against a reader, id mapping and a SciPy CSR: `python -m benchmarks.loading`.

Every contender runs in its own process, with imports done and caches warm, and ends with the
symmetric adjacency matrix. The peers leave their ids unsorted and keep loops, which spares them
work. `--scaling` compares ten times the rows instead. `--store` loads Parquet from a mock S3
server, against `pyarrow.parquet.read_table` there plus a load of the local files.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from bigcomm.engine.machine import peak_memory

CASES = ("main", "hashed", "text", "csv", "hashed-csv", "text-csv")


def small_integer_codes(source, target):
    """Number small integers with a look-up table, which beats any hashing; None for other ids."""
    if source.dtype.kind != "i" or min(source.min(), target.min()) < 0:
        return None
    size = int(max(source.max(), target.max())) + 1
    if size > len(source):
        return None
    seen = np.zeros(size, bool)
    seen[source] = seen[target] = True
    lookup = np.cumsum(seen, dtype=np.int32) - 1
    return lookup[source], lookup[target]


def pandas_codes(path):
    import pandas as pd

    frame = pd.read_csv(path, engine="pyarrow") if path.suffix == ".csv" else pd.read_parquet(path)
    ends = frame["source"], frame["target"]
    if ends[0].dtype.kind == "i" and (codes := small_integer_codes(*(e.to_numpy() for e in ends))):
        return codes
    return np.split(pd.factorize(pd.concat(ends))[0].astype(np.int32), 2)


def polars_codes(path):
    import polars as pl

    frame = pl.read_csv(path) if path.suffix == ".csv" else pl.read_parquet(path)
    ends = frame["source"], frame["target"]
    if ends[0].dtype == pl.Int64 and (codes := small_integer_codes(*(e.to_numpy() for e in ends))):
        return codes
    both = pl.concat(ends).rename("id").to_frame()
    numbers = both.lazy().unique().with_row_index("code")
    codes = both.lazy().join(numbers, on="id", how="left", maintain_order="left").select("code")
    return np.split(codes.collect()["code"].to_numpy().view(np.int32), 2)


def pyarrow_codes(path):
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    table = (pyarrow.csv.read_csv if path.suffix == ".csv" else pyarrow.parquet.read_table)(path)
    ends = table["source"], table["target"]
    if ends[0].type == pa.int64() and (codes := small_integer_codes(*(e.to_numpy() for e in ends))):
        return codes
    both = pa.chunked_array(ends[0].chunks + ends[1].chunks).dictionary_encode()
    return np.split(np.concatenate([chunk.indices.to_numpy() for chunk in both.chunks]), 2)


PEERS = {"pandas": pandas_codes, "polars": polars_codes, "pyarrow": pyarrow_codes}


def load(contender, path):
    """The number of edges, after loading the graph."""
    if contender == "bigcomm":
        import bigcomm

        return bigcomm.load(path).n_edges
    from scipy import sparse

    source, target = PEERS[contender](path)
    n = int(max(source.max(), target.max())) + 1
    matrix = sparse.csr_array((np.ones(len(source), bool), (source, target)), shape=(n, n))
    return (matrix + matrix.T).nnz // 2


def measure_here(contender, path, warm_up):
    load(contender, warm_up)
    start = time.perf_counter()
    edges = load(contender, path)
    seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "peak_mb": peak_memory() / 1e6, "edges": edges}))


def measure(contender, path, warm_up):
    command = [sys.executable, "-m", "benchmarks.loading", "--child", contender, path, warm_up]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def first_rows(path):
    """A small file like `path`, on which a contender does its imports."""
    import pyarrow.csv
    import pyarrow.parquet as pq

    from benchmarks.graphs import write

    small = path.with_name(f"first-rows-{path.name}")
    if not small.exists():
        is_csv = path.suffix == ".csv"
        rows = pyarrow.csv.open_csv(path) if is_csv else pq.ParquetFile(path).iter_batches()
        write(pyarrow.Table.from_batches([next(rows)]), small)
    return small


def race(entries, repeats):
    """The median seconds and peak memory of each (contender, path), run in turn."""
    rounds = [
        [measure(who, path, first_rows(path)) for who, path in entries] for _ in range(repeats)
    ]
    return [
        {key: statistics.median(run[key] for run in runs) for key in runs[0]}
        for runs in zip(*rounds, strict=True)
    ]


def compare_with_peers(name, path, peers, repeats):
    contenders = ("bigcomm", *peers)
    results = dict(zip(contenders, race([(who, path) for who in contenders], repeats), strict=True))
    if len({result["edges"] for result in results.values()}) > 1:
        raise SystemExit(f"{name}: the contenders disagree on the number of edges: {results}")
    ratio = min(results[peer]["seconds"] for peer in peers) / results["bigcomm"]["seconds"]
    cells = [f"{who} {r['seconds']:.2f} s {r['peak_mb']:.0f} MB" for who, r in results.items()]
    print(f"{name:11}", *cells, f"{ratio:.1f}x the fastest peer", sep=" | ", flush=True)


def compare_sizes(paths, repeats):
    small, large = race([("bigcomm", path) for path in paths], repeats)
    for key, unit in (("edges", "edges"), ("seconds", "s"), ("peak_mb", "MB")):
        print(f"{small[key]:.4g} -> {large[key]:.4g} {unit}: {large[key] / small[key]:.1f}x")


def compare_on_store(name, path, counts, repeats):
    """For the graph cut into each of `counts` files. All run in this process, in turn."""
    import pyarrow.parquet as pq
    from pyarrow.fs import copy_files

    import bigcomm
    from benchmarks import mock_store
    from benchmarks.harness import time_in_turn

    table = pq.read_table(path)
    with mock_store.serve() as endpoint:
        os.environ.update(mock_store.environment(endpoint))
        store = mock_store.file_system(endpoint)
        for count in counts:
            with tempfile.TemporaryDirectory() as folder:
                bucket, rows = f"parts-{count}", -(-len(table) // count)
                for part in range(count):
                    pq.write_table(table.slice(part * rows, rows), f"{folder}/{part}.parquet")
                store.create_dir(bucket)
                copy_files(folder, bucket, destination_filesystem=store)
                calls = {
                    "store": lambda url=f"s3://{bucket}": bigcomm.load(url).n_edges,
                    "read_table": lambda url=f"s3://{bucket}": len(pq.read_table(url)),
                    "local": lambda folder=folder: bigcomm.load(folder).n_edges,
                }
                ours, fetch, local = results = time_in_turn(calls, repeats)
            if ours["value"] != local["value"]:
                raise SystemExit(f"{name}: the store gave another number of edges: {results}")
            ratio = ours["seconds"] / (fetch["seconds"] + local["seconds"])
            cells = [f"{each['contender']} {each['seconds']:.2f} s" for each in results]
            print(
                f"{name:7} {count:5} files",
                *cells,
                f"{ratio:.2f}x their sum",
                sep=" | ",
                flush=True,
            )


def main():
    if sys.argv[1:2] == ["--child"]:
        return measure_here(sys.argv[2], *map(Path, sys.argv[3:]))
    from benchmarks.graphs import add_folder_option, make

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=CASES, metavar="GRAPH", help="%(default)s")
    parser.add_argument("--peers", nargs="+", default=list(PEERS), choices=PEERS)
    parser.add_argument("--scaling", nargs=2, metavar="GRAPH", help="such as: main large")
    parser.add_argument("--store", nargs="+", type=int, metavar="FILES", help="such as: 1 32 1100")
    parser.add_argument("--repeats", type=int, default=3)
    add_folder_option(parser)
    args = parser.parse_args()
    if args.scaling:
        return compare_sizes([make(name, args.folder)[0] for name in args.scaling], args.repeats)
    for name in args.names:
        path = make(name, args.folder)[0]
        if not args.store:
            compare_with_peers(name, path, args.peers, args.repeats)
        elif path.suffix == ".parquet":
            compare_on_store(name, path, args.store, args.repeats)
    return None


if __name__ == "__main__":
    main()
