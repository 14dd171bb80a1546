"""Race on the large real networks, in one run: `python -m benchmarks.real leiden` or `auto`.

`leiden` is timed on loaded graphs against cluster_libreville. `auto` is timed from the path to the
labels, at about Leiden's K and without K, against the faster of that and PLM.
"""

import argparse
import tempfile
from statistics import geometric_mean, mean

import numpy as np
import pyarrow.parquet as pq

from benchmarks import graphs, hard_graphs, harness, networks

RACES = {
    "leiden": (["bigcomm:leiden"], ["libreville"], ["leiden,iterations=2", "plm"]),
    "auto": (["bigcomm", "bigcomm,free=true"], ["libreville", "plm"], []),
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=RACES)
    parser.add_argument("--networks", nargs="+", default=[*networks.TIMING, "challenge"])
    graphs.add_folder_option(parser)
    harness.add_common_options(parser)
    args = parser.parse_args(arguments)
    ours, rivals, others = RACES[args.method]
    names, rows, ratios, scores = [*ours, *rivals, *others], [], [], []
    with tempfile.TemporaryDirectory() as folder:
        for name in args.networks:
            if name != "challenge":
                path, K = networks.file_of(name), networks.TIMING[name]
            elif args.method == "auto":
                edges, truth = hard_graphs.challenge(4, np.random.default_rng(0))
                pq.write_table(edges, path := f"{folder}/challenge.parquet")
                K = int(truth.max()) + 1
            else:
                continue
            job = {"graph": str(path), "K": K, "truth": None, "loaded": args.method == "leiden"}
            records = harness.race(names, argparse.Namespace(**vars(args), **job, timeout=900))
            fastest = min(records[len(ours) :][: len(rivals)], key=lambda each: each["seconds"])
            ratios.append([harness.ratio(fastest, record) for record in records[: len(ours)]])
            scores.append([record["modularity"] for record in records])
            cells = (f"{each['seconds']:.3f} ({each['modularity']:.3f})" for each in records)
            rows.append([name, *cells, *ratios[-1]])
    means = [f"({mean(column):.4f})" for column in zip(*scores, strict=True)]
    rows.append(["mean", *means, *map(geometric_mean, zip(*ratios, strict=True))])
    harness.print_table(
        ["seconds (modularity)", *names, *(f"speed of {name}" for name in ours)], rows
    )
    harness.save(args, rows)


if __name__ == "__main__":
    main()
