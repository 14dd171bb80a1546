"""One graph on a local Dask cluster: time, agreement, traffic, and the loss of a worker."""

import argparse
import os
import signal
import threading
import time

import numpy as np
import psutil
from distributed import Client, LocalCluster

import bigcomm
from benchmarks import harness
from bigcomm.engine.machine import peak_memory
from bigcomm.engine.run import start_run
from bigcomm.linalg.operators import regularized_laplacian
from bigcomm.linalg.tall import tall_block


def loopback_bytes(call) -> tuple[int, object]:
    before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
    value = call()
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before, value


def product_bytes(path: str, client) -> float:
    """For each node, in one product of 16 columns."""
    graph = bigcomm.load(path, client=client).adjacency
    x, out = tall_block(graph.n, 16), tall_block(graph.n, 16)
    x[:] = 1
    with start_run() as run:
        return loopback_bytes(lambda: regularized_laplacian(graph).apply(x, out, run))[0] / graph.n


def touch(block, labels, totals, volumes, marks) -> int:
    marks[block.indices[:8]] = True
    return int(labels[block.start])


def pass_seconds(path: str, client, passes: int = 40) -> float:
    """For a pass like one of local moves, but without work: 1% of the labels change in between."""
    graph, rng = bigcomm.load(path, client=client).adjacency, np.random.default_rng(0)
    labels, totals = np.arange(graph.n, dtype=np.int32), graph.degrees.copy()
    marks, times = np.zeros(graph.n, bool), []
    with start_run() as run:
        for turn in range(passes):
            moved = rng.integers(graph.n, size=graph.n // 100)
            labels[moved], totals[moved] = turn, turn
            blocks, began = range(turn % 4, len(graph.store.bounds), 4), time.perf_counter()
            graph.map(run, touch, labels, totals, rows=(graph.degrees,), blocks=blocks, marks=marks)
            times.append(time.perf_counter() - began)
    return float(np.median(times))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_options(parser)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--worker-memory", help="limit each worker, and do only one run")
    args = parser.parse_args(arguments)
    job, _ = harness.make_job(args)

    def detect(path=job.path, K=job.K, **options):
        K = None if args.method == "leiden" else K
        return bigcomm.detect(path, K, method=args.method, **options).labels

    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    limit = args.worker_memory or "auto"
    with (
        LocalCluster(n_workers=args.workers, memory_limit=limit, **options) as c,
        Client(c) as client,
    ):
        detect(job.warm_up, 4, client=client)
        began = time.perf_counter()
        traffic, labels = loopback_bytes(lambda: detect(client=client))
        figures = {
            "first run, seconds": time.perf_counter() - began,
            "its traffic, MB": traffic / 1e6,
            "client and scheduler, peak MB": peak_memory() / 1e6,
            "largest worker, peak MB": max(client.run(peak_memory).values()) / 1e6,
            "ARI against one machine": bigcomm.metrics.ari(detect(), labels),
        }
        if not args.worker_memory:
            calls = {"one machine": detect, "cluster": lambda: detect(client=client)}
            for record in harness.time_in_turn(calls, args.rounds):
                figures[f"{record['contender']}, seconds"] = record["seconds"]
            figures["ratio"] = figures["cluster, seconds"] / figures["one machine, seconds"]
            figures["bytes a node in one product"] = product_bytes(job.path, client)
            figures["milliseconds for an empty pass"] = 1e3 * pass_seconds(job.path, client)
            victim = min(client.run(os.getpid).values())
            threading.Timer(record["seconds"] / 2, os.kill, (victim, signal.SIGKILL)).start()
            began = time.perf_counter()
            figures["ARI with a worker killed"] = bigcomm.metrics.ari(labels, detect(client=client))
            figures["seconds with a worker killed"] = time.perf_counter() - began
            assert victim not in client.run(os.getpid).values(), "the run ended before the kill"
    harness.print_table(["figure", "value"], list(figures.items()))
    harness.save(args, figures)


if __name__ == "__main__":
    main()
