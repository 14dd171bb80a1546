"""Race bigcomm against other libraries, from the path to the labels.

    python -m benchmarks.race main --json main.json
    python -m benchmarks.race edges.csv -K 16 --contenders bigcomm bigcomm:rsc scipy plm

A bigcomm contender takes a method and options: `bigcomm:auto,memory_limit=1.5GB,threads=1`.
`workers=2` runs it on a local Dask cluster, whose workers' memory is not counted.
"""

import argparse

from benchmarks import harness
from benchmarks.peers import PEERS


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    harness.add_options(parser)
    parser.add_argument(
        "--contenders",
        nargs="+",
        default=["bigcomm", "bigcomm:rsc", *PEERS],
        metavar="NAME",
        help="ratios are to the first (default: %(default)s)",
    )
    args = parser.parse_args(arguments)
    for name in args.contenders:
        if name.replace(":", ",").split(",")[0] not in ("bigcomm", *PEERS):
            parser.error(f"unknown contender {name}; choose from bigcomm, {', '.join(PEERS)}")
    records = harness.race(args.contenders, args)
    harness.print_table(
        ["contender", "seconds", "ratio", "peak MB", "ARI", "modularity", "K", "stages"],
        [row(record, records[0]) for record in records],
    )
    harness.save(args, records)


def row(record: dict, first: dict) -> list:
    stages = (f"{name} {seconds:.2f}" for name, seconds in record.get("stages", {}).items())
    return [
        record["contender"],
        record.get("seconds"),
        harness.ratio(record, first),
        harness.megabytes(record),
        *(record.get(key) for key in ("ari", "modularity", "K")),
        record.get("error") or ", ".join(stages),
    ]


if __name__ == "__main__":
    main()
