"""The page: one HTML file that says what was found, and lets its reader look around."""

import base64
import hashlib
import math
import re
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Any

import jinja2
import numpy as np

from bigcomm import __version__
from bigcomm.description.communities import Communities
from bigcomm.description.excerpt import (
    MAX_COMMUNITIES,
    MAX_ID_LENGTH,
    MAX_NODES,
    Candidates,
    count_for_each,
    directory,
    excerpt,
)
from bigcomm.description.inputs import Joined
from bigcomm.description.text import printable, printable_array
from bigcomm.engine.run import Run
from bigcomm.graph.mixing import modularity, weight_inside
from bigcomm.io.tables import sides_of
from bigcomm.significance.signal import assess, trust_sentence

MAX_BYTES = 4_800_000
SCRIPTS = ("layout.js", "page.js")


def render_page(
    joined: Joined,
    levels: list[Communities],
    own: int,
    report: dict[str, Any],
    warnings: list[str],
    title: str | None,
    run: Run,
) -> bytes:
    """`own` is the level of the result's labels, and `report` is empty if there is none."""
    script = "".join(
        (files(__package__) / "templates" / name).read_text("utf-8") for name in SCRIPTS
    )
    report = _verified(report, joined, levels[own], run)
    trust = trust_sentence(report["signal"])
    context = {
        **_summary(joined, levels[own], report),
        "title": title or _default_title(joined.graph.report["source"]),
        "report": report,
        "trust": trust,
        "warnings": [text for text in dict.fromkeys(warnings) if text != trust],
        "version": __version__,
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    settings = {"own": own, "weighted": joined.graph.adjacency.weighted, "idLength": MAX_ID_LENGTH}
    count = count_for_each([len(level.sizes) for level in levels], MAX_COMMUNITIES)
    candidates = [Candidates.of(joined, level, count, run) for level in levels]
    template = _template()

    def render(room: int, packed: str) -> bytes:
        data = excerpt(joined, candidates, room) | settings
        return template.render(context, data=data, directory=packed).encode()

    room = len(joined.degrees)
    if room <= MAX_NODES and len(page := render(room, "")) <= MAX_BYTES:
        return page
    room, packed = min(room, MAX_NODES), directory(joined)
    while len(page := render(room, packed)) > MAX_BYTES and room > 100:
        room = int(0.95 * room * (MAX_BYTES - len(packed)) / (len(page) - len(packed)))
    return page


def _verified(
    report: dict[str, Any], joined: Joined, level: Communities, run: Run
) -> dict[str, Any]:
    """The report, unless it is missing or the labels were edited since; then a new verdict."""
    graph, labels = joined.graph, joined.beside_nodes(level.codes)
    score = modularity(graph.adjacency, labels, weight_inside(graph.adjacency, labels, run))
    if "structure" in report and math.isclose(score, report["modularity"], abs_tol=1e-9):
        return report
    return assess(graph.adjacency, labels, graph.two_coloured, run)


def _summary(joined: Joined, level: Communities, report: dict[str, Any]) -> dict[str, Any]:
    inside = 2 * level.inner.sum() / joined.volume
    sides = sides_of(joined.stored.table)
    return {
        "graph": joined.graph,
        "sides": [] if sides is None else printable_array(sides).value_counts().to_pylist()[:2],
        "K": len(level.sizes),
        "nodes": len(level.codes),
        "unplaced": len(level.codes) - level.sizes.sum(),
        "largest": level.sizes.max(),
        "smallest": level.sizes.min(),
        "median": int(np.median(level.sizes)),
        "inside": inside,
        "by_chance": max(inside - report["modularity"], 0),
    }


def _default_title(source: str) -> str:
    """Folders, and "the table" or "the matrix", mean nothing to whoever gets the page."""
    name = PurePosixPath(source).name
    return f"Communities in {'this network' if name.startswith('the ') else name or source}"


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {
        "number": "{:,}".format,
        "percent": _percent,
        "printable": printable,
        "sentence": _sentence,
    }
    return environment.get_template("page.html")


def _sentence(warning: str) -> str:
    """A capital, unless it may start with a file's name, and a full stop."""
    return re.sub("^[a-z]+ ", lambda word: word[0].capitalize(), warning).rstrip(".") + "."


def _percent(share: float) -> str:
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"
