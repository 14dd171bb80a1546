"""`bigcomm detect`."""

import argparse
import os
import sys
from typing import Any

from bigcomm.cli.options import add_graph_arguments, as_json, given, graph_options, source_of
from bigcomm.errors import ParameterError, QualityError
from bigcomm.methods.table import METHODS

PARAMETERS = {name: kind for method in METHODS.values() for name, kind in method.parameters.items()}
KEYWORDS = (
    *("method", "seed", "solver", "previous", "min_component_size", "whole_graph"),
    *("min_coverage", "min_modularity", "require_signal", *PARAMETERS),
)
SWITCH: dict[str, Any] = {"action": "store_true", "default": None}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-K", "-k", "--K", type=int, help="the number of communities (default: estimated)")
    add("-o", "--output", default="-", help=".parquet, .csv or .tsv (default: CSV on stdout)")
    add("--report", metavar="FILE", help="write the record of the run as JSON")
    add("--method", help=", ".join(METHODS))
    add("--seed", type=int, help="default: 0")
    add("--solver", help="auto, arpack, lobpcg or chebyshev")
    add("--previous", metavar="FILE", help="an earlier result, whose community numbers are kept")
    add("--min-component-size", type=int, metavar="N", help="smaller components get -1")
    add("--whole-graph", **SWITCH, help="run the method on all nodes at once, as published")
    add_graph_arguments(parser)
    add = parser.add_argument_group("quality gates (exit code 6; no table is written)").add_argument
    add("--min-coverage", type=float, metavar="SHARE", help="least share of nodes with a label")
    add("--min-modularity", type=float, metavar="Q", help="least modularity")
    add("--require-signal", **SWITCH, help="the communities must stand out from the noise")
    add = parser.add_argument_group("parameters of single methods").add_argument
    for name, kind in PARAMETERS.items():
        owners = ", ".join(owner for owner, method in METHODS.items() if name in method.parameters)
        how = SWITCH if kind is bool else {"type": kind}
        add(f"--{name.replace('_', '-')}", **how, help=f"of {owners}")


def run(args: argparse.Namespace) -> None:
    _check_destinations(args)
    from bigcomm.api import detect
    from bigcomm.significance.signal import trust_sentence

    with graph_options(args) as options:
        try:
            result = detect(source_of(args), args.K, **options, **given(args, *KEYWORDS))
        except QualityError as error:
            _write_report(error.report, args.report)
            raise
    result.write(args.output)
    report = result.report
    _write_report(report, args.report)
    print(
        f"{result.K} communities in {len(result.ids):,} nodes and {report['input']['edges']:,} "
        f"edges: coverage {report['coverage']:.1%}, modularity {report['modularity']:.3f}.",
        file=sys.stderr,
    )
    if (sentence := trust_sentence(report["signal"])) not in report["warnings"]:
        print(sentence, file=sys.stderr)


def _check_destinations(args: argparse.Namespace) -> None:
    from bigcomm.io.output import check_destination
    from bigcomm.io.sources import input_files

    inputs = [*input_files(source_of(args)), *filter(None, [args.nodes])]
    check_destination(args.output, inputs)
    if args.report:
        check_destination(args.report, [*inputs, *filter(None, [args.previous])], table=False)
        if os.path.realpath(args.report) == os.path.realpath(args.output):
            raise ParameterError("--report and --output must differ")


def _write_report(report: object, path: str | None) -> None:
    from bigcomm.io.output import atomic_path

    if path == "-":
        print(as_json(report))
    elif path:
        with atomic_path(path) as draft:
            draft.write_text(as_json(report) + "\n", encoding="utf-8")
