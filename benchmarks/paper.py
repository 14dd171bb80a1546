"""What the commands for the two papers share: options, worker processes, saved results, figures."""

import argparse
import json
import multiprocessing
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from tqdm import tqdm

import bigcomm
from bigcomm.engine.machine import usable_cpus


def reproduce(
    name: str, about: str, plan: Callable, show: Callable, arguments: list | None
) -> None:
    """Run the jobs that `plan(quick)` lists, save their results, and `show(results, folder)`.

    A job is a function and its keywords. Its record holds the keywords, `job` and `result`.
    """
    parser = argparse.ArgumentParser(prog=f"python -m benchmarks.{name}", description=about)
    parser.add_argument("--quick", action="store_true", help="a few small draws of everything")
    parser.add_argument("--folder", type=Path, default=Path("results"), help="for JSON and PNG")
    parser.add_argument("--redraw", action="store_true", help="show the saved results again")
    parser.add_argument("--workers", type=int, help="processes (default: one a CPU; 1 if quick)")
    args = parser.parse_args(arguments)
    path = args.folder / f"{name}{'-quick' * args.quick}.json"
    if not args.redraw:
        args.folder.mkdir(parents=True, exist_ok=True)
        workers = args.workers or (1 if args.quick else usable_cpus())
        path.write_text(json.dumps(_run_all(plan(args.quick), workers)))
    elif not path.exists():
        parser.error(f"there are no saved results in {path}")
    saved = json.loads(path.read_text())
    with warnings.catch_warnings(action="ignore", category=bigcomm.BigcommWarning):
        show(saved["records"], args.folder)
    cpu = sum(record["cpu_seconds"] for record in saved["records"])
    print(
        f"\n{saved['seconds']:.0f} s on {saved['workers']} workers, {cpu:.0f} CPU seconds: {path}"
    )


def _run_all(jobs: list[partial], workers: int) -> dict:
    began = time.perf_counter()
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        records = (pool.map if workers > 1 else map)(_run, jobs)
        records = list(tqdm(records, total=len(jobs), mininterval=5, disable=None))
    seconds = time.perf_counter() - began
    return {
        "version": bigcomm.__version__,
        "workers": workers,
        "seconds": seconds,
        "records": records,
    }


def _run(job: partial) -> dict:
    began = time.process_time()
    with warnings.catch_warnings(action="ignore", category=bigcomm.BigcommWarning):
        result = job()
    cpu = time.process_time() - began
    return {"job": job.func.__name__, **job.keywords, "result": result, "cpu_seconds": cpu}


def published(graph: bigcomm.Graph, K: int, method: str, **options: object) -> bigcomm.Result:
    """A method on the whole graph, small components included, as the papers run it."""
    return bigcomm.detect(graph, K, method=method, whole_graph=True, threads=1, **options)


def errors_by_method(
    draw: Callable, methods: list[str], error: Callable, draws: int, seed: int = 0
) -> dict[str, list]:
    """Each method's `error(model, result)` on the same graphs from the models `draw(rng)`.

    Where a method refuses a graph the error is None, which the tables count.
    """
    rng, errors = np.random.default_rng(seed), {method: [] for method in methods}
    for _ in range(draws):
        model = draw(rng)
        graph = model.sample(int(rng.integers(2**32)), threads=1)
        for method in methods:
            try:
                errors[method].append(error(model, published(graph, len(model.P), method)))
            except bigcomm.BigcommError:
                errors[method].append(None)
    return errors


def mean(errors: list) -> float:
    return float(np.nanmean(np.array(errors, float)))


def summary(errors: list) -> str:
    """The mean and, in brackets, the standard deviation over the draws."""
    refused = f", {errors.count(None)} refused" if None in errors else ""
    return f"{mean(errors):.4f} ({np.nanstd(np.array(errors, float)):.4f}){refused}"


def select(records: list[dict], job: Callable, **keywords: object) -> list[dict]:
    wanted = {"job": job.__name__, **keywords}
    return [record for record in records if wanted.items() <= record.items()]


def panels(rows: int, columns: int, width: float = 3.6, height: float = 3.0) -> tuple:
    figure = Figure((width * columns, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def save_figure(figure: Figure, path: Path) -> None:
    """With a palette, which makes the file a third of the size."""
    figure.savefig(path, dpi=80)
    with Image.open(path) as image:
        small = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    small.save(path, optimize=True)
