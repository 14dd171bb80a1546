"""`bigcomm describe`: a page or a table that says what each community is."""

import argparse

from bigcomm.cli.options import add_graph_arguments, graph_options, source_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_graph_arguments(parser)
    add = parser.add_argument
    add("communities", help="the table that `bigcomm detect` wrote")
    add(
        "-o",
        "--output",
        default="-",
        help=".html for a page, .graphml for the graph, .parquet, .csv or .tsv for the table of "
        "communities (default: CSV on stdout)",
    )
    add("--title", help="of the page (default: it names the edge table)")


def run(args: argparse.Namespace) -> None:
    from bigcomm.description.api import describe, ending_of
    from bigcomm.io.locations import locate
    from bigcomm.io.output import check_destination
    from bigcomm.io.sources import input_files

    ending_of(locate(args.output))
    inputs = [*input_files(source_of(args)), args.communities, *filter(None, [args.nodes])]
    check_destination(args.output, inputs, table=False)
    with graph_options(args) as options:
        describe(args.communities, source_of(args), **options).write(args.output, title=args.title)
