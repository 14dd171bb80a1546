"""Time `describe` against `detect`, and weigh and open its page: `python -m benchmarks.describing`.

The tables should take no longer than `detect`, both from the path. The page should stay under
5 MB and open in two seconds. The graphs are planted ones by name, edge files, or `groups`, which
has 100,000 communities of ten nodes.
"""

import argparse
import shutil
import tempfile
import time
import warnings
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import bigcomm
from benchmarks import graphs, harness
from benchmarks.browser import chromium

GROUPS = 100_000


def small_groups(path: Path, count: int = GROUPS, size: int = 10) -> Path:
    """Each node has six edges to its own group for every one to any node."""
    rng, n = np.random.default_rng(0), count * size
    source = rng.integers(n, size=7 * n)
    near = source // size * size + rng.integers(size, size=len(source))
    target = np.where(rng.random(len(source)) < 6 / 7, near, rng.integers(n, size=len(source)))
    ids = rng.permutation(n)
    pq.write_table(pa.table({"source": ids[source], "target": ids[target]}), path)
    return path


def open_and_search(page_path: Path, node: str, rounds: int) -> tuple[float, float]:
    """Seconds until a new tab has painted the map, and then until its first search answers."""
    times = []
    with chromium() as browser:
        for _ in range(rounds):
            with browser.new_page() as page:
                began = time.perf_counter()
                page.goto(page_path.as_uri())
                page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
                opened = time.perf_counter()
                assert page.locator("#map circle").count()
                page.fill("#search", node)
                page.wait_for_selector("#matches")
                times.append((opened - began, time.perf_counter() - opened))
    return median(each[0] for each in times), median(each[1] for each in times)


def measure(name: str, folder: Path, args: argparse.Namespace) -> dict:
    path, K = Path(name), None
    if name == "groups":
        path, K = small_groups(folder / "groups.parquet"), GROUPS
    elif name in graphs.GRAPHS:
        path, K = graphs.make(name, args.folder)[0], graphs.GRAPHS[name].K
    options, page = {"threads": args.threads}, folder / "page.html"
    result = bigcomm.detect(path, K, **options)
    found = bigcomm.describe(result, path, **options)
    calls = {
        "detect": lambda: bigcomm.detect(path, K, **options),
        "describe": lambda: bigcomm.describe(result, path, **options),
        "write": lambda: found.write(page),
    }
    detect, describe, write = harness.time_in_turn(calls, args.rounds, warm_up=False)
    opens, searches = None, None
    if shutil.which("chromium"):
        opens, searches = open_and_search(page, str(result.nodes[-1]), args.rounds)
    return {
        "graph": name,
        "edges": result.report["input"]["edges"],
        "K": result.K,
        "detect, s": detect["seconds"],
        "tables, s": describe["seconds"],
        "ratio": harness.ratio(describe, detect),
        "writing the page, s": write["seconds"],
        "page, MB": page.stat().st_size / 1e6,
        "opens, s": opens,
        "first search, s": searches,
    }


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=["main", "groups"])
    graphs.add_folder_option(parser)
    harness.add_common_options(parser)
    args = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        records = [measure(name, Path(folder), args) for name in args.graphs]
    harness.print_table(list(records[0]), [list(record.values()) for record in records])
    harness.save(args, records)


if __name__ == "__main__":
    main()
