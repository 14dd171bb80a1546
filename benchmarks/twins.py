"""Race each named method against its twin in plain SciPy and scikit-learn.

`python -m benchmarks.twins main`; `tiny` is a 600-node graph in a loop. The directed methods read
each row as an arc. The mixed methods are scored by each node's largest share.
"""

import argparse

from benchmarks import by_hand, harness
from benchmarks.job import ESTIMATES

NAMES = [*by_hand.METHODS, *ESTIMATES]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    harness.add_options(parser)
    parser.add_argument("--methods", nargs="+", choices=NAMES, default=NAMES)
    args = parser.parse_args(arguments)
    names = [f"{side}:{method}" for method in args.methods for side in ("bigcomm", "scipy")]
    records = harness.race(names, args)
    score = "ARI" if any("ari" in record for record in records) else "modularity"
    rows = [
        [
            method,
            *(record.get("seconds") or record["error"] for record in pair),
            harness.ratio(pair[1], pair[0]),
            *map(harness.megabytes, pair),
            *(accuracy(record, score.lower()) for record in pair),
        ]
        for method, *pair in zip(args.methods, records[::2], records[1::2], strict=True)
    ]
    header = ["method", "seconds", "twin", "speed-up", "peak MB", "twin", score, "twin"]
    harness.print_table(header, rows)
    harness.save(args, records)


def accuracy(record: dict, score: str) -> object:
    return None if "error" in record else record.get(score, f"K = {record['K']}")


if __name__ == "__main__":
    main()
