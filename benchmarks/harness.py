"""Race contenders on one graph: in turn, each run in a fresh process, with medians of the rounds.

A process imports its libraries and solves a small graph before the clock starts. A job that takes
under half a second is repeated, as in a user's loop. Peak memory is the process's own high-water
mark after the first timed run, imports included.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median

import bigcomm
from benchmarks import graphs
from benchmarks.job import Job
from bigcomm import metrics
from bigcomm.cli.evaluate import Labelling, compare, read_labelling
from bigcomm.engine.machine import usable_cpus
from bigcomm.io.tables import match_ids

ROOT = Path(__file__).parent.parent


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", help=f"an edge file, or one of: {', '.join(graphs.GRAPHS)}")
    parser.add_argument("-K", "-k", type=int, help="communities (needed for an edge file)")
    parser.add_argument("--truth", type=Path, help="a table of true labels for an edge file")
    parser.add_argument("--loaded", action="store_true", help="time from the loaded graph on")
    parser.add_argument("--timeout", type=float, default=900, help="seconds allowed for one run")
    graphs.add_folder_option(parser)
    add_common_options(parser)


def add_common_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, default=usable_cpus())
    parser.add_argument("--rounds", type=int, default=3, help="runs of each contender")
    parser.add_argument("--json", type=Path, help="save the figures here")


def make_job(args: argparse.Namespace) -> tuple[Job, Path | None]:
    """The job that the options describe, and the file of its truth."""
    warm_up, _ = graphs.make("warm-up", args.folder)
    job = Job(args.graph, args.K, str(warm_up.resolve()), args.threads, args.loaded)
    path, truth = Path(args.graph), args.truth
    if args.graph in graphs.GRAPHS:
        path, truth = graphs.make(args.graph, args.folder)
        job = replace(job, K=args.K or graphs.GRAPHS[args.graph].K, planted=True)
    elif not path.exists() or not args.K:
        sys.exit("give the name of a planted graph, or an edge file that exists and -K")
    return replace(job, path=str(path.resolve())), truth


def race(names: list[str], args: argparse.Namespace) -> list[dict]:
    """A record for each contender: its figures, or `error` and the reason why it has none."""
    job, truth = make_job(args)
    runs: dict[str, list[dict]] = {name: [] for name in names}
    with tempfile.TemporaryDirectory() as folder:
        answers = {name: Path(folder, f"{number}.parquet") for number, name in enumerate(runs)}
        for _ in range(args.rounds):
            for name, earlier in runs.items():
                if not any("error" in run for run in earlier):
                    earlier.append(run_once(name, job, answers[name], args.timeout))
                    print(name, earlier[-1].get("seconds", "failed"), file=sys.stderr)
        # Only now, so that the graph takes no memory from the contenders.
        graph = bigcomm.load(job.path)
        return [
            {"contender": name} | summary(runs[name], answers[name], graph, truth) for name in runs
        ]


def run_once(name: str, job: Job, answer: Path, timeout: float) -> dict:
    command = [sys.executable, "-m", "benchmarks.job", name, json.dumps(asdict(job)), str(answer)]
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(job.threads))
    try:
        done = subprocess.run(
            command, cwd=ROOT, env=os.environ | limits, capture_output=True, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        return {"error": f"over {timeout:g} s"}
    if done.returncode:
        lines = done.stderr.decode().splitlines() if done.returncode > 0 else []
        return {"error": lines[-1] if lines else f"exit status {done.returncode}"}
    return json.loads(done.stdout.splitlines()[-1])


def summary(runs: list[dict], answer: Path, graph: "bigcomm.Graph", truth: Path | None) -> dict:
    if "error" in runs[-1]:
        return runs[-1]
    record = runs[-1] | {
        key: median(run[key] for run in runs) for key in ("seconds", "peak_memory")
    }
    record["rounds"] = [run["seconds"] for run in runs]
    record["stages"] = {
        stage: median(run["stages"].get(stage, 0) for run in runs) for stage in record["stages"]
    }
    if answer.exists():
        # All are scored on the nodes of the file; a peer may have labelled unused ids too.
        ids, labels, _ = read_labelling(str(answer))
        found = labels[match_ids(graph.ids, ids)]
        record["K"] = len(set(found.tolist()) - {-1})
        record["modularity"] = metrics.modularity(graph, found)
        if truth:
            record["ari"] = compare(Labelling(graph.ids, found), read_labelling(str(truth)))["ari"]
    return record


def time_in_turn(calls: dict[str, Callable], rounds: int, warm_up: bool = True) -> list[dict]:
    """Time functions in this process, after a round that is not counted."""
    records = [{"contender": name, "rounds": []} for name in calls]
    for _ in range(warm_up + rounds):
        for record, call in zip(records, calls.values(), strict=True):
            began = time.perf_counter()
            record["value"] = call()
            record["rounds"] = [*record["rounds"], time.perf_counter() - began][-rounds:]
    return [record | {"seconds": median(record["rounds"])} for record in records]


def note(*words: object) -> None:
    """Progress, apart from the results."""
    print(*words, file=sys.stderr, flush=True)


def print_table(header: list[str], rows: list[list]) -> None:
    """As Markdown, with floats to three digits."""
    cells = [[_cell(value) for value in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print("|", " | ".join(map(str.ljust, row, widths)), "|")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"
    return "" if value is None else str(value)


def ratio(record: dict, base: dict) -> float | None:
    """The median over the rounds of one contender's time over another's."""
    if "error" in record or "error" in base:
        return None
    return median(a / b for a, b in zip(record["rounds"], base["rounds"], strict=True))


def megabytes(record: dict) -> int | None:
    return round(record["peak_memory"] / 1e6) if "peak_memory" in record else None


def save(args: argparse.Namespace, results: object) -> None:
    if args.json:
        machine = {"platform": platform.platform(), "cpus": usable_cpus()}
        record = {"version": bigcomm.__version__, "machine": machine, "options": vars(args)}
        args.json.write_text(json.dumps(record | {"results": results}, indent=1, default=str))
