"""The public call `describe`, and what it returns."""

import os
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from bigcomm.api import open_graph
from bigcomm.description import tables
from bigcomm.description.communities import Communities, measure_levels, weight_between
from bigcomm.description.inputs import Joined, implied_options, report_of
from bigcomm.engine.run import Run, start_run
from bigcomm.errors import ParameterError
from bigcomm.graph.graph import Graph
from bigcomm.io.locations import STANDARD_STREAM, File, locate
from bigcomm.io.options import ReadOptions
from bigcomm.io.output import atomic_path, write_table
from bigcomm.options import pick, refuse_rest, takes_options_of
from bigcomm.stored import read_stored

ENDINGS = (".html", ".graphml", ".parquet", ".csv", ".tsv")
NODE_BYTES, LEVEL_BYTES = 64, 16  # for each node; the second on each level


@dataclass(frozen=True, eq=False, repr=False)
class Description:
    """What `describe` returns: three Arrow tables, and `write`.

    Attributes
    ----------
    communities : `community`, `size`, `inner_weight`, `outer_weight`, `conductance` and
        `key_members`; of a bipartite graph also `key_sides`; with levels, their rows too, and
        `level` and `parent`.
    links : `source`, `target` and `weight`, once for each linked pair of different communities.
    nodes : the result's table, with `degree` and `inner_degree`.

    Examples
    --------
    >>> result = pa.table({"node": list("abcd"), "community": [0, 0, 1, 1]})
    >>> describe(result, [("a", "b"), ("b", "c"), ("c", "d")])
    Description(communities=2, links=1, nodes=4)
    """

    communities: pa.Table
    links: pa.Table
    nodes: pa.Table
    _joined: Joined
    _levels: list[Communities]
    _own_level: int
    _report: dict[str, Any]  # empty unless it is of this graph
    _warnings: list[str]
    _resources: dict[str, Any]

    def __repr__(self) -> str:
        counts = (
            f"{name}={len(getattr(self, name))}" for name in ("communities", "links", "nodes")
        )
        return f"Description({', '.join(counts)})"

    def write(
        self, path: str | os.PathLike[str], *, title: str | None = None, filesystem: Any = None
    ) -> None:
        """Write a page, the graph or the table of communities. A failure leaves `path` as it was.

        Parameters
        ----------
        path : a file or URL. `.html` is a page that needs no network; `.graphml` is the graph with
            the columns of `nodes`; `.parquet`, `.csv` and `.tsv` are `communities`.
        title : of the page. By default it names the edge file.
        filesystem : a `pyarrow.fs` file system that holds `path`.

        Examples
        --------
        >>> import bigcomm, tempfile
        >>> graph = bigcomm.models.planted(300, 3000, K=3).sample()
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     describe(bigcomm.detect(graph), graph).write(f"{folder}/report.html", title="Trial")
        ...     os.listdir(folder)
        ['report.html']
        """
        ending = ending_of(locate(path, filesystem))
        if ending == ".html":
            from bigcomm.description.page import render_page

            with start_run(**self._resources) as run:
                facts = self._joined, self._levels, self._own_level, self._report, self._warnings
                page = render_page(*facts, title, run)
            with atomic_path(path, filesystem) as draft:
                draft.write_bytes(page)
        elif ending == ".graphml":
            from bigcomm.description.graphml import graphml_chunks

            with (
                start_run(**self._resources) as run,
                atomic_path(path, filesystem) as draft,
                draft.open("wb") as file,
            ):
                file.writelines(graphml_chunks(self._joined, self.nodes, run))
        elif ending == ".parquet":
            write_table(self.communities, path, filesystem=filesystem)
        else:
            write_table(tables.with_lists_as_json(self.communities), path, filesystem=filesystem)


def ending_of(place: File) -> str:
    ending = ".csv" if place == STANDARD_STREAM else PurePosixPath(place.path).suffix.lower()
    if ending not in ENDINGS:
        raise ParameterError(f"the output {place} must end in one of {', '.join(ENDINGS)}")
    return ending


@takes_options_of(ReadOptions, start_run, but=("seed", "solver"))
def describe(result: Any, graph: Any, *, nodes: Any = None, **options: Any) -> Description:
    """Say what each community is: its size, its key members, and what it links to.

    Parameters
    ----------
    result : a `Result` of any method, its table or its file; or any table with the columns `node`
        and `community`. It is joined to the graph by node id.
    graph : a `Graph`, or anything that `load` takes.
    nodes, options : as for `load`. Give the reading options that `detect` had; `directed` and
        `bipartite` are known from the result's columns.

    Returns
    -------
    An object with the Arrow tables `communities`, `links` and `nodes`, and with `write(path)`,
    which makes a page to send to a colleague. docs/describe.md explains each column.

    Examples
    --------
    >>> edges = pa.table({"from": list("aabcdde"), "to": list("bccdeff")})
    >>> result = pa.table({"node": list("abcdef"), "community": [0, 0, 0, 1, 1, 1]})
    >>> found = describe(result, edges)
    >>> found.communities["key_members"].to_pylist()
    [['c', 'a', 'b'], ['d', 'e', 'f']]
    >>> found.links.to_pylist()
    [{'source': 0, 'target': 1, 'weight': 1.0}]
    """
    given, resources = pick(options, ReadOptions), pick(options, start_run)
    refuse_rest(options, "describe")
    reading = ReadOptions(**given)
    stored = read_stored(result, filesystem=reading.filesystem)
    if not isinstance(graph, Graph):
        reading = replace(reading, **implied_options(stored) | given)
    with start_run(**resources) as run:
        graph = open_graph(graph, reading, nodes, run)
        each = NODE_BYTES + LEVEL_BYTES * len(stored.levels)
        run.reserve(each * max(graph.n_nodes, len(stored.labels)), "the description")
        with run.stage("describe"):
            joined = Joined.of(stored, graph, run)
            levels, own = measure_levels(joined, run)
            communities = tables.communities_table(joined, levels)
            links = tables.links_table(levels[own], weight_between(joined, levels[own], run))
        report = report_of(result, stored)
        notes = report.get("warnings", [])
        if report and not _same_edges(report, graph, run):
            report = {}
    found = communities, links, tables.nodes_table(joined, levels[own])
    return Description(*found, joined, levels, own, report, [*notes, *run.warnings], resources)


def _same_edges(report: dict[str, Any], graph: Graph, run: Run) -> bool:
    then, now = (
        f"{each['input']['edges']:,} {'weighted ' * each['weighted']}"
        f"{'directed ' * each['directed']}edges"
        for each in (report, graph.report)
    )
    if then != now:
        run.warn(
            f"the result was found on {then}, but is described on {now}; unless that is meant, "
            "give describe the source and the reading options that detect had"
        )
    return then == now
