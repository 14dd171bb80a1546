"""The flags of every subcommand that reads a graph. Each is a keyword of the same name."""

import argparse
import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from bigcomm.errors import ParameterError

FLAG = argparse.BooleanOptionalAction
KEYWORDS = (
    *("columns", "weight", "directed", "header", "delimiter", "encoding"),
    *("bipartite", "count_repeats"),
    *("threads", "memory_limit", "scratch", "progress"),
)


def add_graph_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "edges",
        nargs="+",
        metavar="EDGES",
        help="files, folders, globs or URLs; - is standard input",
    )
    add = parser.add_argument_group("reading").add_argument
    add("--columns", action=_Columns, nargs="+", help="the two id columns: names, or places from 0")
    add("--weight", type=_column, help="the column of weights")
    add("--no-weight", dest="weight", action="store_false", default=None, help="ignore weights")
    add("--directed", action="store_true", default=None, help="keep the direction of edges")
    add("--bipartite", action=FLAG, help="whether the two columns are separate spaces of ids")
    add("--count-repeats", action="store_true", default=None, help="weigh a pair by its rows")
    add("--nodes", metavar="FILE", help="a table of further ids that must appear in the output")
    add("--header", action=FLAG, help="whether the first line names the columns")
    add("--delimiter", help="the characters between fields")
    add("--encoding", help="of text files (default: utf-8)")
    add = parser.add_argument_group("resources").add_argument
    add("--threads", type=int, help="default: the CPUs that this process may use")
    add("--memory-limit", metavar="SIZE", help="such as 2GB; edges beyond it go to disk")
    add("--scratch", metavar="FOLDER", help="where they go (default: the temporary folder)")
    add("--scheduler", metavar="ADDRESS", help="keep the edges on this Dask cluster")
    add("--progress", action=FLAG, help="show progress bars (default: on a terminal)")


def _column(text: str) -> str | int | bool:
    return {"false": False, "true": True}.get(text.lower(), int(text) if text.isdigit() else text)


class _Columns(argparse.Action):
    """`--columns a b` or `--columns a,b`."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        if namespace.edges is None and len(values) > (1 if "," in values[0] else 2):
            parser.error("--columns takes all the words that follow it, so put EDGES before it")
        names = values[0].split(",") if len(values) == 1 else values
        namespace.columns = [_column(name) for name in names]


def source_of(args: argparse.Namespace) -> str | list[str]:
    return args.edges[0] if len(args.edges) == 1 else args.edges


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The named flags that the user set, so that defaults stand in one place."""
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


@contextmanager
def graph_options(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """The keywords for `load`, `detect` or `estimate_k`; a Dask client lasts for the block."""
    options = given(args, *KEYWORDS)
    if args.nodes is not None:
        options["nodes"] = _further_nodes(args.nodes, bipartite=bool(args.bipartite))
    with _connect(args.scheduler) if args.scheduler else nullcontext() as client:
        yield {**options, "client": client}


def _further_nodes(path: str, *, bipartite: bool) -> Any:
    from bigcomm.io.tables import by_side, read_table, sides_of

    table = read_table(path)
    ids = table["node" if "node" in table.column_names else 0]
    sides = sides_of(table) if bipartite else None
    return ids if sides is None else by_side(ids, sides)


def _connect(address: str) -> Any:
    try:
        from bigcomm.engine.cluster import connect
    except ImportError as error:
        raise ParameterError(
            "--scheduler needs Dask: install bigcomm with the extra dask"
        ) from error
    return connect(address)


def as_json(record: object) -> str:
    return json.dumps(record, indent=2, ensure_ascii=False)
