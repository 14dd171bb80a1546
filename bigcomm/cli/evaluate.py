"""`bigcomm evaluate`: score a table of communities against true labels, joined by node and side."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bigcomm.cli.options import as_json
from bigcomm.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

    from bigcomm.arrays import Array


@dataclass(frozen=True)
class Labelling:
    ids: pa.ChunkedArray
    labels: Array
    memberships: Array | None = None
    sides: pa.Array | None = None

    def __iter__(self) -> Iterator[Any]:
        """It unpacks as ids, labels and memberships."""
        return iter((self.ids, self.labels, self.memberships))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("communities", help="a table from `bigcomm detect`, or of node and label")
    parser.add_argument("truth", help="a table of the same kinds; Parquet, CSV or TSV")


def run(args: argparse.Namespace) -> None:
    print(as_json(compare(read_labelling(args.communities), read_labelling(args.truth))))


def read_labelling(path: str) -> Labelling:
    """The rows that have a node and a label."""
    import numpy as np

    from bigcomm.io.columns import as_numpy
    from bigcomm.io.locations import shown
    from bigcomm.io.tables import by_side, read_table, sides_of

    table, path = read_table(path), shown(path)
    others = table.column_names
    node = others.pop(others.index("node") if "node" in others else 0)
    if not others:
        raise InputError(f"{path} has one column; it needs one for the node and one for its label")
    # A lone further column is the label, whatever its name.
    keys = (
        [node, others.pop(others.index("side"))] if "side" in others and len(others) > 1 else [node]
    )
    shares = [name for name in others if name.startswith("membership_")]
    label = next((name for name in ("community", "label") if name in others), others[0])
    table = table.select(list(dict.fromkeys([*keys, label, *shares]))).drop_null()
    sides = sides_of(table.select(keys))
    groups = [table[node]] if sides is None else list(by_side(table[node], sides).values())
    if repeats := table.num_rows - sum(len(ids.unique()) for ids in groups):
        raise InputError(f"{path} repeats a node in {repeats:,} rows; give one row for each node")
    if not shares:
        return Labelling(table[node], as_numpy(table[label]), None, sides)
    memberships = np.column_stack([as_numpy(table[name]) for name in shares])
    labels = memberships.argmax(axis=1) if label in shares else as_numpy(table[label])
    return Labelling(table[node], labels, memberships, sides)


def compare(found: Labelling, truth: Labelling) -> dict[str, float]:
    """The scores over the nodes that both have, and the counts of the others."""
    import numpy as np

    from bigcomm import metrics
    from bigcomm.io.tables import match_nodes

    positions = match_nodes(found.ids, found.sides, truth.ids, truth.sides)
    rows = np.flatnonzero(positions >= 0)
    if not rows.size:
        raise InputError("the two tables have no node in common; check their node columns")
    pair = truth.labels[positions[rows]], found.labels[rows]
    wrong = metrics.misclassified(*pair)
    scores = {
        "nodes": len(rows),
        "only_in_communities": len(found.ids) - len(rows),
        "only_in_truth": len(truth.ids) - len(rows),
        "unassigned": int((pair[1] == -1).sum()),
        "misclassified": wrong,
        "error_rate": wrong / len(rows),
        "nmi": metrics.nmi(*pair),
        "ari": metrics.ari(*pair),
    }
    if found.memberships is not None:
        shares = truth.labels if truth.memberships is None else truth.memberships
        scores["mixed_error"] = metrics.mixed_error(
            shares[positions[rows]], found.memberships[rows]
        )
    return scores
