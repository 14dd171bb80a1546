"""Seconds by the number of threads, from the path to the labels: `python -m benchmarks.threads`.

The last column is the share of the time, on two threads, in which the pool has nothing to do.
"""

import argparse
import time
import warnings

import bigcomm
from benchmarks import graphs, harness
from bigcomm.engine.machine import usable_cpus
from bigcomm.engine.threads import Threads


def serial_share(call) -> float:
    plain, pooled = Threads.map, []

    def timed(pool, function, items):
        began, items = time.perf_counter(), list(items)
        results = plain(pool, function, items)
        pooled.append((time.perf_counter() - began) * (len(items) > 1))
        return results

    Threads.map = timed
    try:
        began = time.perf_counter()
        call()
        return 1 - sum(pooled) / (time.perf_counter() - began)
    finally:
        Threads.map = plain


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="+", help="planted graphs or edge files")
    parser.add_argument("--methods", nargs="+", default=["auto", "leiden"])
    parser.add_argument("--rounds", type=int, default=3)
    graphs.add_folder_option(parser)
    args = parser.parse_args(arguments)
    counts, rows = [2**power for power in range(usable_cpus().bit_length())], []
    warnings.simplefilter("ignore")
    for name in args.graphs:
        path = graphs.make(name, args.folder)[0] if name in graphs.GRAPHS else name
        for method in args.methods:
            K = None if method in ("auto", "leiden") else 10

            def on(threads, path=path, K=K, method=method):
                return lambda: bigcomm.detect(path, K, method=method, threads=threads).report

            records = harness.time_in_turn({n: on(n) for n in counts}, args.rounds)
            harness.note(name, method, records[-1]["value"]["seconds"])
            rows.append([name, method, *(each["seconds"] for each in records), serial_share(on(2))])
    harness.print_table(["graph", "method", *map(str, counts), "serial"], rows)


if __name__ == "__main__":
    main()
