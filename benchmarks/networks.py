"""The public networks under BIGCOMM_DATA, in their groups. data/README.md credits them."""

import os
import sys
from pathlib import Path

import numpy as np

import bigcomm
from bigcomm.cli.evaluate import read_labelling
from bigcomm.io.tables import match_ids

CLASSIC = [
    "karate",
    "dolphins",
    "football",
    "polbooks",
    "ukfaculty",
    "polblogs",
    "simmons",
    "caltech",
]
LARGER = [
    *[
        "email_eu_core",
        "cora",
        "pubmed",
        "lastfm_asia",
        "facebook_pages",
        "fb100_rice31",
        "cora_full",
    ],
    *("as_internet", "fashion_knn"),
]
# With about the number of communities that Leiden finds.
TIMING = {
    "com_dblp": 250,
    "cnr_2000": 270,
    "road_moscow": 790,
    "subreddits": 3500,
    "ego_twitter": 74,
    "gowalla": 18,
    "fashion_knn": 18,
    "fb100_schools": 242,
}
TIMED = ["college_messages", "bitcoin_otc", "email_eu_timed"]
# The default method's constants were chosen without a look at its accuracy on these.
HELD_OUT = {"football", "polblogs", "email_eu_core", "lastfm_asia", "cora_full"}


def file_of(name: str, kind: str = "edges") -> Path:
    if "BIGCOMM_DATA" not in os.environ:
        sys.exit("set BIGCOMM_DATA to the folder that holds networks/")
    return next(Path(os.environ["BIGCOMM_DATA"], "networks", name).glob(f"{kind}.*"))


def labelled(name: str):
    """The graph, and each node's true label from 0, or -1."""
    graph = bigcomm.load(file_of(name), columns=(0, 1))
    ids, labels, _ = read_labelling(str(file_of(name, "labels")))
    rows = match_ids(graph.ids, ids)
    return graph, np.where(rows >= 0, np.unique(labels, return_inverse=True)[1][rows], -1)


def igraph_leiden(graph: "bigcomm.Graph", seed: int = 0, start=None, weighted: bool = False):
    """Its labels after two iterations on modularity."""
    import random

    random.seed(seed)  # igraph's source of chance
    network = graph if hasattr(graph, "community_leiden") else graph.to_igraph()
    options = {"initial_membership": start, "weights": "weight" if weighted else None}
    return np.array(network.community_leiden("modularity", n_iterations=2, **options).membership)
