"""The default method on planted graphs over sizes, K and tails: `python -m benchmarks.sweep`.

It is timed from the path to the labels with the right K, a wrong one and none, beside the faster of
PLM and cluster_libreville. A peer is stopped after `--patience` times bigcomm's slowest run.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks import graphs, harness
from benchmarks.job import Job
from bigcomm import metrics, models
from bigcomm.cli.evaluate import read_labelling

TAILS = {"heavy": 2.5, "light": None}
WAYS = ("right K", "half as many", "twice as many", "no K")


def point(edges: float, K: int, tail: str, args: argparse.Namespace, folder: Path) -> dict:
    model = models.planted(int(edges / 10), edges, K, exponent=TAILS[tail])
    graphs.write(
        graphs.shuffled(model, pa.array(np.arange(model.n))), path := folder / "edges.parquet"
    )
    warm_up, answer = graphs.make("warm-up", args.folder)[0], folder / "answer.parquet"

    def run(name: str, given: int, timeout: float) -> tuple[float, float | None]:
        job = Job(str(path), given, str(warm_up), args.threads, planted=True)
        record = harness.run_once(name, job, answer, timeout)
        if "error" in record:
            return timeout, None
        ids, labels, _ = read_labelling(str(answer))
        return record["seconds"], metrics.ari(model.labels[ids.to_numpy()], labels)

    asked = [
        ("bigcomm", K),
        ("bigcomm", max(K // 2, 2)),
        ("bigcomm", 2 * K),
        ("bigcomm,free=true", K),
    ]
    record = {way: run(*job, 900) for way, job in zip(WAYS, asked, strict=True)}
    limit = 5 + args.patience * max(seconds for seconds, _ in record.values())
    record["peer"] = min((run(name, K, limit) for name in args.peers), key=lambda each: each[0])
    return record


def plot(points: dict, path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 6), layout="constrained")
    axes = figure.subplots(2, 4, sharey="row")
    for column, (tail, along) in enumerate((tail, along) for tail in TAILS for along in (1, 0)):
        line = {key[along]: value for key, value in points.items() if key[2:] == (tail, along)}
        for way in (*WAYS, "peer"):
            seconds, scores = np.array([line[x][way] for x in line], float).T
            style = {"color": "0.5", "linestyle": "--"} if way == "peer" else {}
            axes[0, column].loglog(list(line), seconds, marker=".", label=way, **style)
            axes[1, column].semilogx(list(line), scores, marker=".", **style)
        axes[0, column].set_title(f"{tail} tails, " + ("10 M edges" if along else "K = 50"))
        axes[1, column].set_xlabel("true K" if along else "edges")
    axes[0, 0].set_ylabel("seconds")
    axes[1, 0].set_ylabel("ARI")
    axes[0, 0].legend(fontsize="small")
    figure.savefig(path, dpi=90)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", nargs="+", type=float, default=[5e6, 7e6, 1e7, 1.4e7, 2e7])
    parser.add_argument("-K", nargs="+", type=int, default=[2, 5, 15, 50, 200, 1000, 5000])
    parser.add_argument("--peers", nargs="+", default=["plm", "libreville"])
    parser.add_argument("--patience", type=float, default=8)
    parser.add_argument("--plot", help="a picture to write")
    graphs.add_folder_option(parser)
    harness.add_common_options(parser)
    args = parser.parse_args(arguments)
    middle = args.edges[len(args.edges) // 2], args.K[len(args.K) // 2]
    keys = [(middle[0], K, tail, 1) for tail in TAILS for K in args.K]
    keys += [(edges, middle[1], tail, 0) for tail in TAILS for edges in args.edges]
    points, rows = {}, []
    with tempfile.TemporaryDirectory() as folder:
        for key in keys:
            points[key] = found = points.get((*key[:3], 1)) or point(*key[:3], args, Path(folder))
            cells = [
                f"{s:.2f} ({ari:.3f})" if ari is not None else f"over {s:.0f}"
                for s, ari in found.values()
            ]
            rows.append(
                [
                    f"{key[0]:,.0f}",
                    *key[1:3],
                    *cells,
                    found["peer"][0] / max(found[w][0] for w in WAYS),
                ]
            )
            harness.note(*rows[-1])
    harness.print_table(["edges", "K", "tails", *WAYS, "peer", "least speed"], rows)
    harness.save(args, rows)
    if args.plot:
        plot(points, args.plot)


if __name__ == "__main__":
    main()
