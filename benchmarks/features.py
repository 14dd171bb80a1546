"""Time what comes after detection: writing, metrics and plots, and each whole command."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure
from scipy.optimize import linear_sum_assignment
from sklearn import metrics as sklearn

import bigcomm
from benchmarks import harness
from benchmarks.startup import python
from bigcomm import metrics, plot


def matched(truth, labels) -> int:
    table = sklearn.cluster.contingency_matrix(truth, labels)
    return len(truth) - table[linear_sum_assignment(table, maximize=True)].sum()


def calls(path: str, K: int, folder: Path) -> dict[str, dict[str, Callable]]:
    """For each feature, bigcomm's call and then those of any peers."""
    graph = bigcomm.load(path)
    result, other = (bigcomm.detect(graph, K, method=name) for name in ("auto", "rsc"))
    pair, frame = (other.labels + 1, result.labels + 1), pl.from_arrow(result.to_arrow())
    network, members = graph.to_igraph(), pair[1].tolist()
    features = {
        "write Parquet": {
            "bigcomm": partial(result.write, folder / "ours.parquet"),
            "Polars": partial(frame.write_parquet, folder / "peer.parquet", compression="snappy"),
        },
        "write CSV": {
            "bigcomm": partial(result.write, folder / "ours.csv"),
            "Polars": partial(frame.write_csv, folder / "peer.csv"),
        },
        "modularity": {
            "bigcomm": partial(metrics.modularity, graph, pair[1]),
            "igraph": partial(network.modularity, members),
        },
    }
    for ours, peer in (
        (metrics.ari, sklearn.adjusted_rand_score),
        (metrics.nmi, sklearn.normalized_mutual_info_score),
        (metrics.misclassified, matched),
    ):
        features[ours.__name__] = {
            "bigcomm": partial(ours, *pair),
            "scikit-learn": partial(peer, *pair),
        }

    def draw(picture: Callable, *inputs) -> None:
        figure = Figure()
        picture(result, *inputs, ax=figure.subplots())
        figure.savefig(folder / "picture.png")

    features["plot.sizes"] = {"bigcomm": partial(draw, plot.sizes)}
    for picture in (plot.adjacency, plot.embedding, plot.spectrum):
        features[f"plot.{picture.__name__}"] = {"bigcomm": partial(draw, picture, graph)}
    return features


def commands(path: str, K: int, folder: Path) -> dict[str, dict[str, Callable]]:
    table, text, detect = folder / "out.parquet", folder / "out.csv", ["detect", path, "-K", K]
    lines = {
        "detect, to Parquet": [*detect, "-o", table],
        "detect, to CSV": [*detect, "-o", text],
        "detect --method rsc": [*detect, "--method", "rsc", "-o", text],
        "detect --method mixed": [*detect, "--method", "mixed", "-o", folder / "mixed.parquet"],
        "estimate-k": ["estimate-k", path],
        "info": ["info", path],
        "evaluate": ["evaluate", table, text],
        "plot": ["plot", path, table, "-o", folder / "summary.png"],
    }
    return {
        f"bigcomm {name}": {"bigcomm": partial(python, "-m", "bigcomm", *line)}
        for name, line in lines.items()
    }


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_options(parser)
    parser.add_argument("--python-only", action="store_true", help="skip the commands")
    args = parser.parse_args(arguments)
    job, _ = harness.make_job(args)
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        for make in (calls,) if args.python_only else (calls, commands):
            for name, contenders in make(job.path, job.K, Path(folder)).items():
                records = harness.time_in_turn(contenders, args.rounds)
                seconds[name] = {each["contender"]: each["seconds"] for each in records}
    rows = [
        [name, *(*times.values(), None)[:2], [*times, None][1]] for name, times in seconds.items()
    ]
    harness.print_table(["feature", "seconds", "peer's", "peer"], rows)
    harness.save(args, seconds)


if __name__ == "__main__":
    main()
