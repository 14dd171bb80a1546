"""Make the planted benchmark graphs: `python -m benchmarks.graphs small main`.

Each is `bigcomm.models.planted` with its rows and the ends of its edges shuffled. It is kept as
NAME.parquet (or .csv) beside NAME.truth.parquet, and made again only if those are missing.
"""

import argparse
import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from bigcomm import models
from bigcomm.io.output import atomic_path


@dataclass(frozen=True)
class Recipe:
    nodes: int
    rows: int
    K: int
    mix: float = 0.3
    exponent: float | None = 2.5
    disassortative: bool = False
    directed: bool = False
    weighted: bool = False
    ids: str = "dense"
    ending: str = "parquet"
    streamed: bool = False  # too large to shuffle: the rows stay grouped by source


MAIN = Recipe(1_000_000, 10_000_000, K=10)
GRAPHS = {
    "tiny": Recipe(600, 9_000, K=3),
    "warm-up": Recipe(30_000, 300_000, K=4),
    "small": Recipe(100_000, 1_000_000, K=8),
    "main": MAIN,
    "sparse": replace(MAIN, rows=5_000_000, mix=0.45),
    "many": replace(MAIN, nodes=500_000, K=50),
    "large": Recipe(5_000_000, 100_000_000, K=12),
    "billion": Recipe(20_000_000, 1_100_000_000, K=12, streamed=True),
    **{f"equal-{K}": replace(MAIN, K=K, exponent=None) for K in (5, 10, 25)},
    **{f"k{K}": replace(MAIN, K=K) for K in (2, 200)},
    "light-tails": replace(MAIN, nodes=600_000, K=4, exponent=3.5),
    "disassortative": replace(MAIN, disassortative=True),
    "weighted": replace(MAIN, weighted=True),
    "directed": replace(MAIN, directed=True),
    "hashed": replace(MAIN, ids="hashed"),
    "text": replace(MAIN, ids="text"),
    "csv": replace(MAIN, ending="csv"),
    "hashed-csv": replace(MAIN, ids="hashed", ending="csv"),
    "text-csv": replace(MAIN, ids="text", ending="csv"),
}


def add_folder_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--folder",
        type=Path,
        default=os.environ.get("BIGCOMM_GRAPHS", Path(tempfile.gettempdir(), "bigcomm-graphs")),
        help="where the planted graphs are kept (default: $BIGCOMM_GRAPHS, now %(default)s)",
    )


def make(name: str, folder: Path) -> tuple[Path, Path]:
    """The paths of a graph's edges and truth, which are written if they are missing."""
    recipe = GRAPHS[name]
    edges, truth = folder / f"{name}.{recipe.ending}", folder / f"{name}.truth.parquet"
    if edges.exists() and truth.exists():
        return edges, truth
    folder.mkdir(parents=True, exist_ok=True)
    model = models.planted(
        recipe.nodes,
        recipe.rows,
        recipe.K,
        recipe.mix,
        exponent=recipe.exponent,
        disassortative=recipe.disassortative,
        directed=recipe.directed,
    )
    if recipe.weighted:
        model = model.weighted()
    ids = node_ids(recipe)
    if recipe.streamed:
        model.write(edges)
    else:
        write(shuffled(model, ids), edges)
    write(pa.table({"node": ids, "community": model.labels}), truth)
    return edges, truth


def node_ids(recipe: Recipe) -> pa.Array:
    if recipe.ids == "dense":
        return pa.array(np.arange(recipe.nodes))
    rng = np.random.default_rng(1)
    if recipe.ids == "hashed":
        return pa.array(rng.choice(2**63 - 1, recipe.nodes, replace=False))
    return pa.array(f"user-{x:010x}" for x in rng.choice(2**40, recipe.nodes, replace=False))


def shuffled(model: models.Model, ids: pa.Array) -> pa.Table:
    rng = np.random.default_rng(2)
    table = model.edges().combine_chunks()
    table = table.take(rng.permutation(table.num_rows))
    ends = [table[end].to_numpy() for end in (0, 1)]
    flip = not model.directed and rng.random(table.num_rows) < 0.5
    for end, name in enumerate(("source", "target")):
        table = table.set_column(end, name, ids.take(np.where(flip, ends[1 - end], ends[end])))
    return table


def write(table: pa.Table, path: Path) -> None:
    """With pyarrow's defaults, so that no setting of ours shapes the file."""
    with atomic_path(path) as partial:
        (pyarrow.csv.write_csv if path.suffix == ".csv" else pq.write_table)(table, partial)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=GRAPHS, metavar="NAME", help="%(choices)s")
    add_folder_option(parser)
    args = parser.parse_args()
    for name in args.names:
        print(*make(name, args.folder))


if __name__ == "__main__":
    main()
