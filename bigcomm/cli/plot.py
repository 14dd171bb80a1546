"""`bigcomm plot`: one page of pictures of a result."""

import argparse
from pathlib import Path

from bigcomm.cli.options import add_graph_arguments, graph_options, source_of
from bigcomm.errors import ParameterError

ENDINGS = (".png", ".pdf", ".svg", ".jpg")
RESOURCES = ("threads", "memory_limit", "scratch", "client", "progress")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_graph_arguments(parser)
    parser.add_argument("communities", help="the table that `bigcomm detect` wrote")
    parser.add_argument("-o", "--output", required=True, help=", ".join(ENDINGS))
    parser.add_argument("--title", help="default: the name of the edge table")


def run(args: argparse.Namespace) -> None:
    from bigcomm.api import load
    from bigcomm.description.inputs import implied_options
    from bigcomm.io.output import atomic_path, check_destination
    from bigcomm.io.sources import input_files
    from bigcomm.stored import read_stored

    if Path(args.output).suffix.lower() not in ENDINGS:
        raise ParameterError(f"the output {args.output} must end in one of {', '.join(ENDINGS)}")
    check_destination(args.output, [*input_files(source_of(args)), args.communities], table=False)
    try:
        from bigcomm.plot import summary
    except ModuleNotFoundError as error:
        raise ParameterError(str(error)) from error
    stored = read_stored(args.communities)
    with graph_options(args) as options:
        graph = load(source_of(args), **implied_options(stored) | options)
        resources = {name: options[name] for name in RESOURCES if name in options}
        page = summary(stored.table, graph, title=args.title, **resources)
    with atomic_path(args.output) as draft:
        page.savefig(draft)
