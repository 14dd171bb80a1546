"""The block product's rate, against the machine's rate of random cache-line reads."""

import argparse

import numba
import numpy as np

import bigcomm
from benchmarks import harness
from bigcomm.engine.run import start_run
from bigcomm.kernels.intrinsics import prefetch
from bigcomm.linalg.operators import regularized_laplacian
from bigcomm.linalg.tall import tall_block


@numba.njit(nogil=True)
def read_lines(lines, order, ahead):
    """One word of each line, and nothing else."""
    total = 0
    for place in range(len(order) - ahead):
        prefetch(lines, order[np.uint64(place + ahead)] * 16)
        total ^= lines[np.uint32(order[place]), 0]
    return total


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_options(parser)
    args = parser.parse_args(arguments)
    graph = bigcomm.load(harness.make_job(args)[0].path).adjacency
    x, out = tall_block(graph.n, 16), tall_block(graph.n, 16)
    x[:] = 1
    order = np.random.default_rng(0).integers(graph.n, size=graph.entries, dtype=np.int32)
    with start_run(threads=args.threads) as run:
        operator, shares = regularized_laplacian(graph), np.array_split(order, args.threads)
        calls = {"block product, 16 columns": lambda: operator.apply(x, out, run)}
        for ahead in (16, 32, 64, 128):
            calls[f"random reads, prefetched {ahead} ahead"] = lambda ahead=ahead: run.threads.map(
                lambda share: read_lines(x.view(np.int32), share, ahead), shares
            )
        records = harness.time_in_turn(calls, args.rounds)
    best = min(record["seconds"] for record in records[1:])
    harness.print_table(
        ["pass", "seconds", "million lines a second", "time over the best reads"],
        [
            [r["contender"], r["seconds"], graph.entries / r["seconds"] / 1e6, r["seconds"] / best]
            for r in records
        ],
    )
    harness.save(args, records)


if __name__ == "__main__":
    main()
