"""`bigcomm detect`."""

import argparse
import sys
from typing import Any

from bigcomm.cli.options import FLAG, add_graph_arguments, as_json, given, graph_options, source_of
from bigcomm.errors import ParameterError, QualityError
from bigcomm.methods.table import METHODS

PARAMETERS = {name: kind for method in METHODS.values() for name, kind in method.parameters.items()}
KEYWORDS = (
    *("method", "seed", "solver", "previous", "min_component_size", "whole_graph"),
    *("resolution", "hierarchy", "max_size", "warm_start", "fixed", "max_churn"),
    *("min_coverage", "min_modularity", "require_signal", *PARAMETERS),
)
EVENTS = ("new_communities", "retired", "merged", "split")
SWITCH: dict[str, Any] = {"action": "store_true", "default": None}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-K", "-k", "--K", type=int, help="the number of communities (default: chosen)")
    add("-o", "--output", default="-", help=".parquet, .csv or .tsv (default: CSV on stdout)")
    add("--report", metavar="FILE", help="write the record of the run as JSON")
    add("--method", help=", ".join(METHODS))
    add("--seed", type=int, help="default: 0")
    add("--solver", help="auto, arpack, lobpcg or chebyshev")
    add("--resolution", type=float, help="of modularity, for auto and leiden; higher is finer")
    add("--hierarchy", **SWITCH, help="add nested levels, coarsest first")
    add("--max-size", type=int, metavar="N", help="split communities with more nodes")
    add("--previous", metavar="FILE", help="an earlier result to start from; its numbers are kept")
    add("--warm-start", action=FLAG, help="with --no-warm-start, only the numbers are kept")
    add("--fixed", metavar="FILE", help="a table of nodes that keep their community")
    add("--min-component-size", type=int, metavar="N", help="smaller components get -1")
    add("--whole-graph", **SWITCH, help="run the method on all nodes at once, as published")
    add_graph_arguments(parser)
    add = parser.add_argument_group("quality gates (exit code 6; no table is written)").add_argument
    add("--min-coverage", type=float, metavar="SHARE", help="least share of nodes with a label")
    add("--min-modularity", type=float, metavar="Q", help="least modularity")
    add("--max-churn", type=float, metavar="SHARE", help="most nodes that may change community")
    add("--require-signal", **SWITCH, help="the communities must stand out from the noise")
    add = parser.add_argument_group("parameters of single methods").add_argument
    for name, kind in PARAMETERS.items():
        owners = ", ".join(owner for owner, method in METHODS.items() if name in method.parameters)
        how = SWITCH if kind is bool else {"type": kind}
        add(f"--{name.replace('_', '-')}", **how, help=f"of {owners}")


def run(args: argparse.Namespace) -> None:
    _check_destinations(args)
    from bigcomm.api import detect
    from bigcomm.io.locations import locate, shown
    from bigcomm.io.output import same_place, write_with_report
    from bigcomm.significance.signal import STRUCTURES, trust_sentence

    if (
        args.previous
        and same_place(args.previous, args.output)
        and not locate(args.output).info().is_file
    ):
        print(
            f"{shown(args.previous)} does not exist yet, so this is a first run.", file=sys.stderr
        )
        args.previous = None
    with graph_options(args) as options:
        try:
            result = detect(source_of(args), args.K, **options, **given(args, *KEYWORDS))
        except QualityError as error:
            _write_report(error.report, args.report)
            raise
    report = result.report
    write_with_report(result.write, args.output, as_json(report) + "\n", args.report)
    print(
        f"{result.K} {'community' if result.K == 1 else 'communities'} in {len(result.ids):,} "
        f"nodes and {report['input']['edges']:,} edges: coverage {report['coverage']:.1%}, "
        f"modularity {report['modularity']:.3f}.",
        file=sys.stderr,
    )
    if (sentence := trust_sentence(report["signal"])) not in report["warnings"]:
        print(sentence, file=sys.stderr)
    print(f"Structure: {report['structure']}. {STRUCTURES[report['structure']]}", file=sys.stderr)
    if changes := report.get("previous"):
        counts = (f"{len(changes[key])} {key.partition('_')[0]}" for key in EVENTS)
        print(f"Churn {changes['churn']:.2%}; communities: {', '.join(counts)}.", file=sys.stderr)


def _check_destinations(args: argparse.Namespace) -> None:
    from bigcomm.io.output import check_destination, same_place
    from bigcomm.io.sources import input_files

    inputs = [*input_files(source_of(args)), *filter(None, [args.nodes])]
    check_destination(args.output, inputs)
    if args.report:
        check_destination(args.report, [*inputs, *filter(None, [args.previous])], table=False)
        if same_place(args.report, args.output):
            raise ParameterError("--report and --output must differ")


def _write_report(report: object, path: str | None) -> None:
    from bigcomm.io.atomic import atomic_path

    if path:
        with atomic_path(path) as draft:
            draft.write_text(as_json(report) + "\n", encoding="utf-8")
